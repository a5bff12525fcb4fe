"""A table after it is typed and encoded, which is all that learning and prediction see of it.

`Cells` is scikit-learn's X, stored by column. Numbers, dates and times are floats, with NaN for a
missing value. Categories are integer codes, with negative codes for missing and unseen values.
`Dataset` adds y, the sample weights, and the `Schema` that says what the columns and codes mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.model.schema import Schema
from gaintree.model.targets.records import Extras

_CELLS_IN_CACHE = 1 << 16


def is_missing(encoded: np.ndarray) -> np.ndarray:
    """Mark the missing values of an encoded column. A category unseen in training counts as one."""
    return np.asarray(np.isnan(encoded) if encoded.dtype.kind == "f" else encoded < 0)


@dataclass(frozen=True)
class Cells:
    """Encoded predictors. The arrays may be the user's own, so nothing writes to them."""

    n_rows: int
    columns: Sequence[np.ndarray]
    """An array of shape (n_rows,) per schema column: float32 or float64, or int32 category codes.

    For prediction, a column that the model does not use may be empty.
    """
    matrix: np.ndarray | None = None
    """If all the columns are views of one float array of shape (n_rows, n_columns), that array."""

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> "Cells":
        """Wrap a float array of shape (n_rows, n_columns), without copying it."""
        return cls(len(matrix), list(matrix.T), matrix)

    def stack(
        self, columns: Sequence[int], rows: slice = slice(None), dtype: Any = np.float64
    ) -> np.ndarray:
        """Copy some columns into a new array of shape (len(columns), number of rows picked).

        `columns` must be in increasing order.
        """
        first, stop, step = rows.indices(self.n_rows)
        stacked = np.empty((len(columns), len(range(first, stop, step))), dtype)
        matrix = self.matrix
        if matrix is None or not matrix.flags.c_contiguous or len(columns) < 2:
            for place, column in enumerate(columns):
                stacked[place] = self.columns[column][rows]
            return stacked
        # Consecutive columns can be picked by a slice, which makes no copy of its own.
        is_run = columns[-1] - columns[0] + 1 == len(columns)
        picked: Any = slice(columns[0], columns[-1] + 1) if is_run else list(columns)
        # A few rows at a time, which stay in the cache while each column is taken from them.
        matrix, count = matrix[rows], _CELLS_IN_CACHE // matrix.shape[1] + 64
        for start in range(0, len(matrix), count):
            stacked[:, start : start + count] = matrix[start : start + count, picked].T
        return stacked

    def block(self, columns: Sequence[int], rows: slice) -> Sequence[np.ndarray]:
        """Some rows of some columns, as one array per column that keeps the column's dtype.

        Unlike `stack`, it copies only where that is needed to make each column contiguous.
        """
        if self.matrix is None or self.matrix.flags.f_contiguous:
            return [self.columns[column][rows] for column in columns]
        return list(self.stack(columns, rows, self.matrix.dtype))

    def take(self, rows: np.ndarray | slice) -> "Cells":
        """The rows picked by a slice or by an array of row numbers."""
        if (matrix := self.matrix) is not None:
            return Cells.of_matrix(
                matrix[rows]
                if isinstance(rows, slice) or not matrix.flags.c_contiguous
                else matrix.take(rows, axis=0)
            )
        n_rows = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        return Cells(n_rows, [column[rows] if len(column) else column for column in self.columns])


@dataclass(frozen=True)
class Dataset:
    """Encoded rows with their target and weights, each of shape (n_rows,)."""

    schema: Schema
    cells: Cells
    target: np.ndarray
    """int32 class codes, or finite float64 numbers. Never missing."""
    weights: np.ndarray | None = None
    """float64, finite and not negative, as the user gave them; None if every row counts once."""
    extras: Extras = field(default_factory=dict)
    """By role, further arrays with one entry per row.

    - "groups": an int64 key, not negative, that the rows of one subject share.
    - "time": a float64 that orders the rows; -inf where it is missing.
    - "subjects": keys as for "groups", where subjects seem to repeat but no groups are used.
    - "recorded", "companion" and "own_weights": for survival and uplift, the target, the event or
      treatment, and the weights as the table had them. See `targets/companions.py`.
    """

    @property
    def is_dependent(self) -> bool:
        """Whether validation must respect groups or time."""
        return "groups" in self.extras or "time" in self.extras

    @property
    def n_rows(self) -> int:
        return self.cells.n_rows

    @property
    def row_weights(self) -> np.ndarray:
        """`weights`, with ones for None."""
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @cached_property
    def origin(self) -> float:
        """What `statistics` measures a numeric target from."""
        return self.schema.target_kind.origin(self.target, self.weights)

    def statistics(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Groups by statistics, as in `targets/numbers/statistics.py`. Each row has a group."""
        kind = self.schema.target_kind
        return kind.statistics(groups, n_groups, self.target, self.weights, self.origin)

    def with_working_target(self, companion: np.ndarray) -> "Dataset":
        """These rows, whose target is as the table had it, in the form that a tree is grown on."""
        kind = self.schema.target_kind
        if not self.n_rows:
            return replace(self, weights=self.row_weights)
        column, target, weights, extras = kind.working(self.target, companion, self.row_weights)
        is_plain = not kind.has_exposure and (weights == 1).all()
        schema = replace(self.schema, target=column)
        return Dataset(
            schema, self.cells, target, None if is_plain else weights, {**self.extras, **extras}
        )

    def reworked(self) -> "Dataset":
        """Some rows of a table, with the working target that they would have had on their own."""
        if "recorded" not in self.extras:
            return self
        recorded = replace(self, target=self.extras["recorded"], weights=self.extras["own_weights"])
        return recorded.with_working_target(self.extras["companion"])

    def only(self, column: int) -> "Dataset":
        """The same rows with this column as their only predictor."""
        schema = replace(self.schema, columns=(self.schema.columns[column],))
        cells = Cells(self.n_rows, [np.ascontiguousarray(self.cells.columns[column])])
        return replace(self, schema=schema, cells=cells)

    def take(self, rows: np.ndarray | slice) -> "Dataset":
        """The rows picked by a slice or by an array of row numbers."""
        weights = None if self.weights is None else self.weights[rows]
        extras = {role: values[rows] for role, values in self.extras.items()}
        return Dataset(self.schema, self.cells.take(rows), self.target[rows], weights, extras)


def concatenated(parts: Sequence[Dataset]) -> Dataset:
    """The rows of several datasets with one schema, end to end."""
    first = parts[0]
    columns = [*map(np.concatenate, zip(*(part.cells.columns for part in parts), strict=True))]
    target = np.concatenate([part.target for part in parts])
    weights = None if first.weights is None else np.concatenate([p.row_weights for p in parts])
    extras = {role: np.concatenate([part.extras[role] for part in parts]) for role in first.extras}
    return Dataset(first.schema, Cells(len(target), columns), target, weights, extras)
