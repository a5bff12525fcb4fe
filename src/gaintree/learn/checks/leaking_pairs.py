"""Two columns whose sum, difference, product or ratio gives the target away.

A formula gives the target away if sorting the rows by it also sorts them by the target. That
covers a number computed from two columns, and classes that are ranges of such a number, as
"late" is a range of arrival time minus scheduled time. Every formula is tried on a few rows, and
the best are checked on the whole sample.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from gaintree.learn.training import MIN_ROWS_TO_VALIDATE
from gaintree.model.cautions import Caution
from gaintree.model.dataset import Dataset
from gaintree.model.schema import Schema
from gaintree.table.inference.column_types import FEW_VALUES

_MOST_COLUMNS, _ROWS_FOR_FIRST_LOOK, _FORMULAS_CHECKED = 8, 200, 3
_ERROR_LEFT = 0.03
"""The most `_error_left` of a leak. It is above 0, since a few rows may be mistyped or rounded."""
_LEAST_ROWS = 10
"""At least this many rows must need the formula to explain them, or it could be chance."""
_DAY = 86_400


def pair_candidates(schema: Schema, suspects: Sequence[int]) -> list[int]:
    """The first numbers, dates and times that a model tests; none unless there are two."""
    columns = [index for index in suspects if not schema.columns[index].has_categories]
    return columns[:_MOST_COLUMNS] if len(columns) > 1 else []


def leaking_pair(rows: Dataset, rates: np.ndarray, candidates: Sequence[int]) -> list[Caution]:
    """A list of one caution, for a pair of columns that rebuilds the target, or an empty list.

    `rows` are a sample, `rates` the rate at which each class was sampled, and `candidates` the
    indices of the columns to combine.
    """
    kept = rows.row_weights.nonzero()[0]
    if not candidates or len(kept) < MIN_ROWS_TO_VALIDATE:
        return []
    # Shuffled, so that a table sorted by its target does not settle ties in a formula's favour.
    kept = np.random.default_rng(0).permutation(kept)
    schema, target = rows.schema, rows.target[kept]
    is_number = not schema.target_kind.has_classes
    weights = np.ones(len(kept)) if is_number else 1 / rates[target]
    values = {index: rows.cells.columns[index][kept].astype(np.float64) for index in candidates}
    with np.errstate(all="ignore"):
        formulas = list(_formulas(schema, values, is_number))
        if not formulas:
            return []
        few = slice(_ROWS_FOR_FIRST_LOOK)
        results = np.stack([result[few] for _pair, result in formulas])
        first_look = _error_left(results, target[few], weights[few], is_number)
        for place in first_look.argsort(kind="stable")[:_FORMULAS_CHECKED]:
            if first_look[place] * len(results[0]) > _ERROR_LEFT * len(kept):
                break  # those few rows alone have more errors than the whole sample may
            pair, result = formulas[place]
            is_known = ~np.isnan(result)
            if is_known.sum() < max(len(kept) / 2, MIN_ROWS_TO_VALIDATE):
                continue
            series = np.stack([result, *(values[index] for index in pair)])[:, is_known]
            if _gives_away(series, target[is_known], weights[is_known], is_number):
                return [Caution("pair", *(schema.columns[index].name for index in pair))]
    return []


def _formulas(
    schema: Schema, values: dict[int, np.ndarray], is_number: bool
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """Each pair of columns, with the result of each formula for every row.

    `values` maps a column's index to its values, and `is_number` says that the target is numeric.
    """
    n_values = {index: len(np.unique(own)) for index, own in values.items()}
    changes_sign = {index: (own < 0).any() and (own > 0).any() for index, own in values.items()}
    clocks = {
        index: own if schema.columns[index].kind == "time" else _clock_seconds(own)
        for index, own in values.items()
    }
    for pair in combinations(sorted(values), 2):
        # Arithmetic on a flag, or on two short scales, only spells out a rule.
        fewer, more = sorted(n_values[index] for index in pair)
        if fewer <= 2 or more <= FEW_VALUES:
            continue
        first, second = (values[index] for index in pair)
        yield pair, first + second
        yield pair, first - second
        # Where signs change, a class of the product is the rule "both have the same sign" (XOR).
        if is_number or not any(changes_sign[index] for index in pair):
            yield pair, first * second
            yield pair, first / second
            if is_number and any(changes_sign[index] for index in pair):
                yield pair, second / first  # otherwise it sorts as its reciprocal does
        start, end = (clocks[index] for index in pair)
        if start is not None and end is not None:
            yield pair, (start - end + _DAY / 2) % _DAY  # the shorter way round the clock


def _clock_seconds(values: np.ndarray) -> np.ndarray | None:
    """Seconds since midnight, if the numbers could all be times of day such as 1745."""
    if np.any((values < 0) | (values > 2400)):
        return None
    hours, minutes = np.divmod(values, 100)
    return None if np.any(minutes >= 60) else hours * 3600 + minutes * 60


def _gives_away(
    series: np.ndarray, target: np.ndarray, weights: np.ndarray, is_number: bool
) -> bool:
    """Whether a formula predicts the target almost perfectly, while neither of its columns does.

    `series` has shape (3, n_rows): the formula's results, and then the two columns.
    """
    together, *alone = _error_left(series, target, weights, is_number)
    if not together <= _ERROR_LEFT < min(alone) / 3:
        return False
    if is_number:
        return bool(len(target) - np.unique(target, return_counts=True)[1].max() >= _LEAST_ROWS)
    return not _fits_in_rectangles(series[1:], target)


def _fits_in_rectangles(columns: np.ndarray, target: np.ndarray) -> bool:
    """Whether all classes but one are rules such as `a > 0.9 and b < 0.1`, which need no formula.

    The smallest rectangle around such a class holds hardly a row of another class.
    """
    n_mixed = 0
    for code in np.unique(target):
        own, others = columns[:, target == code], columns[:, target != code]
        low, high = own.min(axis=1, keepdims=True), own.max(axis=1, keepdims=True)
        n_mixed += ((low <= others) & (others <= high)).all(axis=0).sum() >= _LEAST_ROWS
    return n_mixed < 2


def _error_left(
    series: np.ndarray, target: np.ndarray, weights: np.ndarray, is_number: bool
) -> np.ndarray:
    """For each row of `series`, how far sorting by it is from sorting by the target.

    Sorted by the target, the rows of each distinct value fill one stretch of the interval 0 to 1.
    The error is the share of rows that `series` puts outside their class's stretch; for numbers,
    the mean distance from it. About 1 means no better than a constant, and NaN undefined.

    `series` has shape (n_series, n_rows), and the result (n_series,).
    """
    order = series.argsort(axis=1)
    row_shares = np.take_along_axis(np.where(np.isnan(series), 0, weights), order, axis=1)
    row_shares /= row_shares.sum(axis=1, keepdims=True)
    positions = row_shares.cumsum(axis=1) - row_shares / 2
    distinct, codes = np.unique(target, return_inverse=True)
    shape = len(series), len(distinct)
    keys = codes[order] + len(distinct) * np.arange(len(series))[:, None]

    def sum_by_value(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(keys.ravel(), amounts.ravel(), shape[0] * shape[1]).reshape(shape)

    def distances(positions: np.ndarray, ends: np.ndarray) -> np.ndarray:
        from_middle = np.abs(positions - (ends - widths / 2).ravel()[keys])
        return np.asarray(np.maximum(from_middle - widths.ravel()[keys] / 2, 0))

    widths = sum_by_value(row_shares)
    outside_commonest = 1 - widths.max(axis=1)
    if is_number:
        rising, falling = (
            (row_shares * distances(each, widths.cumsum(axis=1))).sum(axis=1)
            for each in (positions, 1 - positions)
        )
        # Two random points of the interval are a third apart on average.
        return np.asarray(3 * np.minimum(rising, falling) / outside_commonest)
    # Classes have no order of their own, so they take that of their mean positions.
    sequence, ends = (sum_by_value(row_shares * positions) / widths).argsort(axis=1), widths.copy()
    np.put_along_axis(ends, sequence, np.take_along_axis(widths, sequence, 1).cumsum(axis=1), 1)
    is_misplaced = distances(positions, ends) > 0
    return np.asarray((row_shares * is_misplaced).sum(axis=1) / outside_commonest)
