"""Contingency tables: each column cross-tabulated against the target, for ranking columns.

A categorical column has a row of the table per category. A numeric column is first cut into
intervals by `mdl.py`. Scores such as information gain are then computed from the table alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.mdl import cut_settings, find_cuts
from gaintree.learn.training import training_on
from gaintree.model.column import Column
from gaintree.model.dataset import Dataset
from gaintree.options.calls import RankCuts

MAX_CELLS = 1 << 27
"""The most cells, categories × classes, that one table may have."""


@dataclass(frozen=True)
class Contingency:
    """One column's contingency table. Those of a table's parts can be added together."""

    column: Column
    table: np.ndarray
    """The target's statistics for each value, of shape (1 + n_values, n_statistics).

    Row 0 is for missing values, and then comes each category or interval. The statistics are the
    weight of each class or, for a numeric target, additive sums measured from any one origin.
    """
    cuts: Sequence[float] = ()
    """The rising boundaries between the intervals of a number or a date."""
    is_constant: bool = False
    """Whether a number or a date is known to take one value only."""
    best_of: int = 0
    """If `cuts` is the best single cut, the number of cuts that it was chosen from; else 0."""


def intervals_of(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Each value's interval, from 0, or -1 if missing. A value equal to a cut falls below it."""
    return np.where(np.isnan(values), -1, cuts.searchsorted(values))


def contingency_tables(
    dataset: Dataset, rule: RankCuts, n_jobs: int | None = None
) -> list[Contingency]:
    """A table for each column. `rule` says how numbers are cut: see `mdl.find_cuts`."""
    schema = dataset.schema
    steps = 8 * dataset.n_rows * sum(not column.has_categories for column in schema.columns)
    with training_on(dataset, cut_settings(schema).changed(n_jobs=n_jobs)) as training:
        return training.threads.map(
            lambda index: _contingency(training.dataset.only(index), rule, steps),
            range(len(schema.columns)),
        )


def _contingency(dataset: Dataset, rule: RankCuts, steps: float) -> Contingency:
    (column,), codes = dataset.schema.columns, dataset.cells.columns[0]
    cuts, best_of, n_categories, is_constant = np.empty(0), 0, len(column.categories), False
    if not column.has_categories:
        is_constant = bool(codes[0] == codes[-1] and (codes == codes[0]).all())
        cuts, best_of = find_cuts(dataset, rule, steps)
        codes, n_categories = intervals_of(codes, cuts), len(cuts) + 1
    if n_categories * (n_classes := len(dataset.schema.classes)) > MAX_CELLS:
        raise GaintreeError(
            _(
                "Column {column!r} has {values:,} distinct values and the target has {classes:,} "
                "classes. That is too many: their product must not exceed {limit:,}. Leave the "
                "column out with `ignore`."
            ).format(column=column.name, values=n_categories, classes=n_classes, limit=MAX_CELLS)
        )
    table = dataset.statistics(codes + 1, n_categories + 1)
    return Contingency(column, table, cuts.tolist(), is_constant, best_of)
