"""Finding two flaws of a table that would mislead a tree.

A near-identifier is a column, such as a name, whose categories are mostly rare and say little about
the target. Splits on it only memorise the training rows.

A numeric target may have extreme values, which would dominate squared error. "Wild" values are a
few that lie far beyond all the others, such as typing errors or 99999 for "unknown". A "long tail"
is real, but holds much of the squared error in few rows. Both are clipped (winsorised).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.model.column import MISSING
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema

MANY_CATEGORIES = 20
_RARE = 5
"""A category is rare if its number of rows and its weight are both below this."""
_LEAST_AGREEMENT = 0.3
"""A column that explains this share of the target's spread is kept, however rare its categories."""
_WILD = 10
"""A wild value is over this many times as far from the median as the next value inward."""
_TAIL_SHARE = 0.3
"""A tail is long if the farthest 1% of the rows hold more than this share of the squared error."""
_ROWS_TO_SHOW_A_TAIL = 250

Bounds = tuple[float, float]
"""The lowest and highest values to which a target is clipped."""


def altered(rows: Dataset, ignored: frozenset[int], bounds: Bounds | None) -> Dataset:
    """The rows with the `ignored` categorical columns all missing, and the target clipped."""
    if ignored:
        missing = np.full(rows.n_rows, MISSING, np.int32)
        columns = [missing if at in ignored else own for at, own in enumerate(rows.cells.columns)]
        rows = replace(rows, cells=Cells(rows.n_rows, columns))
    return replace(rows, target=rows.target.clip(*bounds)) if bounds else rows


def near_identifiers(
    schema: Schema, n_rows: float, excerpt: Callable[[int], Dataset]
) -> frozenset[int]:
    """The indices of the columns whose categories are mostly rare and say little about the target.

    `excerpt(index)` gives rows with that column alone and the target.
    """
    return frozenset(
        index
        for index, column in enumerate(schema.columns)
        if len(column.categories) > max(MANY_CATEGORIES, n_rows / 1000)
        and not column.ordered
        and _is_near_identifier(excerpt(index))
    )


def _is_near_identifier(rows: Dataset) -> bool:
    rows = rows.take((rows.cells.columns[0] >= 0).nonzero()[0])
    codes = rows.cells.columns[0]
    weights = rows.row_weights
    sizes, amounts = np.bincount(codes), np.bincount(codes, weights)
    if not are_mostly_rare(sizes, amounts):
        return False
    spreads = rows.schema.target_kind.spreads
    within, whole = (spreads(each, rows.target, weights) for each in (codes, np.zeros_like(codes)))
    return explain_little_spread(sizes, amounts, within, whole[0])


def are_mostly_rare(sizes: np.ndarray, amounts: np.ndarray) -> bool:
    """Whether there are many categories, and over half the rows are in rare ones.

    `sizes` is each category's number of rows, and `amounts` its weight.
    """
    in_rare = sizes[np.maximum(sizes, amounts) < _RARE].sum()
    return bool(np.count_nonzero(sizes) > MANY_CATEGORIES and in_rare > sizes.sum() / 2)


def explain_little_spread(
    sizes: np.ndarray, amounts: np.ndarray, within: np.ndarray, whole: float
) -> bool:
    """Whether the target varies nearly as much within the categories as in the whole table.

    Per category, `sizes` is its number of rows, `amounts` its weight, and `within` the spread of
    its target, summed over its rows. `whole` is that spread for all the rows together. Categories
    of one row show no spread, and are left out.
    """
    has_company = sizes > 1
    unbiased = within[has_company] * sizes[has_company] / (sizes[has_company] - 1)
    explained = amounts[has_company].sum() / amounts.sum() * whole - unbiased.sum()
    return bool(explained < _LEAST_AGREEMENT * whole)


class Tails(NamedTuple):
    """Where a numeric target is clipped, if at all."""

    for_growth: Bounds | None
    """The bounds while splits are chosen, so that a few rows do not hold most of the error."""
    for_estimates: Bounds | None
    """The bounds while the leaves' means are estimated; None unless some values are wild."""
    wild: np.ndarray
    """The wild values, in rising order."""


def tails_of(target: np.ndarray) -> Tails:
    """Find a numeric target's wild values and long tail, by their distances from its median."""
    centre = float(np.median(target))
    distances = np.abs(target - centre)
    # Half the rows may share one value, as where most claims are zero; those set no scale.
    away = np.sort(distances[distances > 0])
    if len(away) < _ROWS_TO_SHOW_A_TAIL // 10:
        return Tails(None, None, np.empty(0))
    top = away[-max(3, len(away) // 50) - 1 :]
    jumps = (top[1:] > _WILD * top[:-1]).nonzero()[0]
    for_growth, wild = None, np.empty(0)
    if len(jumps):
        reach = top[jumps[0]]
        for_growth, away = (centre - reach, centre + reach), np.minimum(away, reach)
        wild = np.sort(target[distances > reach])
        if len(wild) > max(3, len(away) // 500) and len(np.unique(wild)) > 2:
            wild = wild[:0]  # so many, and so varied, are neither typos nor a code for missing
    for_estimates = for_growth if len(wild) else None
    squares, n_tail = (away / away[-1]) ** 2, len(away) // 100
    if len(away) >= _ROWS_TO_SHOW_A_TAIL and squares[-n_tail:].sum() > _TAIL_SHARE * squares.sum():
        for_growth = centre - away[-3 * n_tail], centre + away[-3 * n_tail]
    return Tails(for_growth, for_estimates, wild)
