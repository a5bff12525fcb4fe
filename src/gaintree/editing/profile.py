"""The rate by value of one column, among a node's rows."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.learn.growth.thresholds import round_between
from gaintree.model.dataset import Dataset

_MOST_BINS, _FEWEST_BINS, _ROWS_PER_BIN, _VALUES_SAMPLED = 40, 12, 20, 20_000


class Profile(NamedTuple):
    """The arrays have an entry per bin, and before those one for the missing values."""

    cuts: list[float]
    """Between the bins of a number, date or time. A category is a bin of its own."""
    rows: np.ndarray
    rates: np.ndarray
    """Bins by classes, or by the one mean."""


def profile_of(rows: Dataset, wanted: Iterable[float] = ()) -> Profile:
    """`rows` have one column. The `wanted` thresholds are among the cuts."""
    (column,), values = rows.schema.columns, rows.cells.columns[0]
    if column.has_categories:
        cuts, bins, n_bins = [], values + 1, len(column.categories) + 1
    else:
        cuts = _cuts(values, column.kind, [cut for cut in wanted if np.isfinite(cut)])
        places = np.searchsorted(cuts, values.astype(np.float64, copy=False))
        bins, n_bins = np.where(np.isnan(values), 0, places + 1), len(cuts) + 2
    kind = rows.schema.target_kind
    rates = kind.rates_of(kind.statistics(bins, n_bins, rows.target, rows.weights, origin=0.0))
    return Profile(cuts, np.bincount(bins, minlength=n_bins), rates)


def _cuts(values: np.ndarray, kind: str, wanted: list[float]) -> list[float]:
    """Round thresholds that part the rows about evenly, and leave no bin empty but for `wanted`."""
    known = values[np.isfinite(values)]
    sample = np.sort(known[:: len(known) // _VALUES_SAMPLED + 1])
    if not len(sample):
        return wanted
    marks = np.unique(sample)
    n_bins = min(max(len(sample) // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    if len(marks) > _MOST_BINS:
        marks = np.unique(sample[np.linspace(0, len(sample) - 1, n_bins + 1).astype(int)])
    rounded = [round_between(low, high, kind) for low, high in pairwise(marks)]
    cuts = np.array(rounded + wanted)
    by_rows_below = dict(
        zip(sample.searchsorted(cuts, "right").tolist(), cuts.tolist(), strict=True)
    )
    return sorted({*by_rows_below.values(), *wanted})
