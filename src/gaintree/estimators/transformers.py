"""Choosing columns by gain, and cutting numbers into intervals, as scikit-learn transformers."""

from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from numbers import Real
from typing import Any, Literal, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted

from gaintree.errors import notices_once
from gaintree.estimators.inputs import (
    check_same_rows,
    checked_table,
    checked_target,
    checked_weights,
    refuse_missing_labels,
    taking_raw_tables,
)
from gaintree.explain.ranking import Scoring, rank_dataset
from gaintree.forks import require_polars
from gaintree.learn.contingency import contingency_tables, intervals_of
from gaintree.model.column import Column
from gaintree.model.dataset import Dataset
from gaintree.model.text.wording import show_threshold
from gaintree.options.calls import RankCuts, RankMissing, RankOrder
from gaintree.options.checks import non_negative, one_of, whole_number
from gaintree.options.reading import Bins, Columns, Task
from gaintree.table import read_cells, read_dataset
from gaintree.table.inference.identifiers import ROW_COUNTER
from gaintree.table.io.arrays import library_of

_Encoding = Literal["ordinal", "label"]


@dataclass(kw_only=True, repr=False, eq=False)
class _Supervised(BaseEstimator):
    categorical: Columns | None = None
    numeric: Columns | None = None
    task: Task | None = None
    n_jobs: int | None = None

    def _read(
        self, X: Any, y: Any, sample_weight: Any, **options: Any
    ) -> tuple[Dataset, tuple[str, ...]]:
        """The rows, and the names of any identifiers among the columns."""
        check_same_rows(X, y, sample_weight)
        y = checked_target(self, y)
        X = checked_table(self, X, reset=True)
        options |= {"categorical": self.categorical, "numeric": self.numeric, "task": self.task}
        dataset, reading = read_dataset(
            X, y, keep_identifiers=True, weights=checked_weights(sample_weight), **options
        )
        refuse_missing_labels(X.shape[0] - dataset.n_rows)
        # Rows may be sorted by a predictor that runs 0, 1, 2, so that alone proves nothing.
        return dataset, tuple(n for n in reading.identifiers if reading.useless[n] != ROW_COUNTER)

    def _checked(self, X: Any) -> Any:
        """X for transforming. A frame stays one if its names are those of the fit."""
        table = checked_table(self, X, reset=False)
        if isinstance(X, list | tuple) and all(isinstance(cell, Real) for cell in table.flat):
            return np.array(X)
        return table if hasattr(self, "feature_names_in_") else np.asanyarray(table)

    def __sklearn_tags__(self) -> Tags:
        tags = taking_raw_tables(super().__sklearn_tags__())
        tags.target_tags.required = True
        return tags


@dataclass(repr=False, eq=False)
class GainSelector(SelectorMixin, _Supervised):
    """Select the columns that best predict the target, as ranked by `gaintree.rank`.

    A DataFrame stays a DataFrame, with its types.

    Parameters
    ----------
    k : int or "all", default 10
        The maximum number of columns to keep. Identifier columns are never kept.
    threshold : float, optional
        Keep only columns that score at least this; with `by="p_value"`, at most this. Selection
        stops at the first column in the ranking that fails.
    by, missing, cuts : str
        The score, the treatment of missing values and the binning, as for `gaintree.rank`.
    bins : dict, optional
        Cut points for numeric columns, such as `{"age": [18, 65]}`.
    categorical, numeric : str, int or list, optional
        Columns to treat as categories, and columns to read as numbers.
    task : str, optional
        The kind of target, such as "classification" or "regression". By default it is detected.
    n_jobs : int, optional
        The number of threads. By default all cores.

    Attributes
    ----------
    ranking_ : Ranking
        The full ranking. Only the kept columns have `bins` and `cuts`, since those reveal values.
    scores_, pvalues_ : ndarray
        One per column of X, in its order.
    """

    k: int | Literal["all"] = 10
    threshold: float | None = None
    by: RankOrder = "gain"
    missing: RankMissing = "value"
    bins: Bins | None = None
    cuts: RankCuts | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rank the columns of X, which may contain text and missing values."""
        scoring = Scoring(self.by, self.missing, self.cuts)
        whole_number(0, "all")("k", self.k)
        limit = None if self.threshold is None else non_negative("threshold", self.threshold)
        with notices_once():
            dataset, identifiers = self._read(
                X, y, sample_weight, bins=self.bins, needs_classes=scoring.needs_classes
            )
            ranking = rank_dataset(dataset, identifiers, scoring, self.n_jobs)
        names, scores = (
            dataset.schema.source_names,
            {s.column: getattr(s, self.by) for s in ranking},
        )
        p_values, sign = {s.column: s.p_value for s in ranking}, -1 if self.by == "p_value" else 1
        good = [name for name in ranking.columns if name not in identifiers]
        if limit is not None:
            good = list(takewhile(lambda name: sign * scores[name] >= sign * limit, good))
        kept = set(good[: None if self.k == "all" else self.k])
        entries = (s if s.column in kept else replace(s, bins=[], cuts=None) for s in ranking)
        self.ranking_ = replace(ranking, entries=tuple(entries))
        self.support_ = np.array([name in kept for name in names])
        self.scores_ = np.array([scores.get(name, np.nan) for name in names])
        self.pvalues_ = np.array([p_values.get(name, np.nan) for name in names])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """Return the selected columns, unchanged and in their original order."""
        kept = self.get_support(indices=True)
        return _safe_indexing(self._checked(X), kept.tolist(), axis=1)


@dataclass(repr=False, eq=False)
class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, _Supervised):
    """Bin numbers and dates by Fayyad and Irani's minimum description length (MDL) rule.

    Cuts are placed where the target changes. Other columns pass through, missing values stay
    missing, and a DataFrame stays a DataFrame.

    Parameters
    ----------
    encode : {"ordinal", "label"}, default "ordinal"
        How to write each interval: as its number, from 0, or as text, such as "(2.45, 4.75]".
    categorical, numeric : str, int or list, optional
        Columns to treat as categories, and columns to read as numbers.
    task : str, optional
        The kind of target, such as "classification" or "regression". By default it is detected.
    n_jobs : int, optional
        The number of threads. By default all cores.

    Attributes
    ----------
    cuts_ : dict
        The cut points of each binned column, by name and in increasing order; for dates, in
        seconds since 1970. A value equal to a cut belongs to the interval below it.
    """

    encode: _Encoding = "ordinal"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the cut points."""
        one_of("encode", self.encode, get_args(_Encoding))
        with notices_once():
            dataset, _ = self._read(X, y, sample_weight)
            contingencies = contingency_tables(dataset, "mdl", self.n_jobs)
        self.schema_ = dataset.schema.without_unused_values(used=())  # categories pass through
        self.cuts_ = {
            t.column.name: np.array(t.cuts) for t in contingencies if not t.column.has_categories
        }
        return self

    def transform(self, X: Any) -> Any:
        """Return X with each number or date replaced by its interval."""
        check_is_fitted(self, "cuts_")
        X, schema = self._checked(X), self.schema_
        indices = [schema.index_of[name] for name in self.cuts_]
        with notices_once():
            cells = read_cells(X, schema, indices)
        place_of, replaced = {name: at for at, name in enumerate(schema.source_names)}, {}
        for index, (name, cuts) in zip(indices, self.cuts_.items(), strict=True):
            codes = intervals_of(cells.columns[index], cuts)
            values = np.append(np.arange(len(cuts) + 1), np.nan)
            if self.encode == "label":
                values = np.array([*_interval_labels(schema.columns[index], cuts), None], object)
            replaced[place_of[name]] = values[codes]
        return _with_columns(X, replaced)


def _interval_labels(column: Column, cuts: np.ndarray) -> list[str]:
    shown = [show_threshold(column, cut) for cut in cuts.tolist()]
    if not shown:
        return ["all"]
    return [f"<={shown[0]}", *(f"({a}, {b}]" for a, b in pairwise(shown)), f">{shown[-1]}"]


def _with_columns(X: Any, replaced: dict[int, np.ndarray]) -> Any:
    """A copy of X, of its own kind, with the columns at these places replaced."""
    library = library_of(X)
    if library == "polars":
        import polars as pl

        require_polars()
        return X.with_columns(
            pl.Series(X.columns[place], values.tolist(), pl.String)
            if values.dtype == object
            else pl.Series(X.columns[place], values, nan_to_null=True)
            for place, values in replaced.items()
        )
    if library == "pyarrow":
        import pyarrow as pa

        for place, values in replaced.items():
            X = X.set_column(place, X.column_names[place], pa.array(values, from_pandas=True))
        return X
    if library == "pandas":
        X = X.copy()
        for place, values in replaced.items():
            X.isetitem(place, values)
        return X
    are_numbers = X.dtype.kind in "fiub" or len(replaced) == X.shape[1]
    is_plain = are_numbers and all(values.dtype != object for values in replaced.values())
    result = np.empty(X.shape, np.float64 if is_plain else object)
    for place in range(X.shape[1]):
        result[:, place] = replaced[place] if place in replaced else X[:, place]
    return result
