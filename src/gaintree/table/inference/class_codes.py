"""Deciding whether a target of a few whole numbers holds class codes, a quantity or a count."""

import numpy as np

from gaintree.table.inference.column_types import FEW_VALUES

_MOST_GRADES, _MOST_DIGITS = 5, 10
_LEAST_ROWS_PER_CLASS = 5
_SMALL_COUNTS, _LEAST_ONES, _LEAST_SKEWNESS = 0.1, 0.03, 1.0


def needs_regression(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the values are counts or measurements, to be predicted by regression.

    `values` are the distinct whole numbers in rising order, and `counts` the rows of each.
    """
    # Ratings and class codes from 1 to 10 can have any shape, so theirs proves nothing.
    if len(values) <= _MOST_GRADES or (values[0] >= 1 and values[-1] <= _MOST_DIGITS):
        return False
    if _tails_off(values, counts):
        return True
    if len(values) <= _MOST_DIGITS:
        return False
    # So many classes are numbered in turn, have several rows each, and seldom have a majority.
    return not (
        values[0] in (0, 1)
        and values[-1] <= FEW_VALUES
        and counts.mean() >= _LEAST_ROWS_PER_CLASS
        and 2 * counts.max() <= counts.sum()
    )


def is_skewed_count(values: np.ndarray, row_counts: np.ndarray | None) -> bool:
    """Whether a numeric target counts events, such as claims, and so is better learned as a rate.

    It does if it holds whole numbers from 0 on, often 0 and 1, with a long tail to the right. An
    amount, such as a sum spent, is often 0 too, but seldom 1. `values` has NaN for missing, and
    `row_counts` says how many rows each stands for.
    """
    has_fractions = any((some > np.floor(some)).any() for some in (values[:100], values))
    if has_fractions or np.fmin.reduce(values) != 0:
        return False
    is_known = ~np.isnan(values)
    values, counts = values[is_known], None if row_counts is None else row_counts[is_known]
    zeros, ones, mean = (
        np.average(each, None, counts) for each in (values == 0, values == 1, values)
    )
    deviations = (values - mean) / (values.max() or 1)
    variance, third = (np.average(deviations**power, None, counts) for power in (2, 3))
    is_common = zeros + ones >= _SMALL_COUNTS and ones >= _LEAST_ONES * (1 - zeros)
    return bool(is_common and third > _LEAST_SKEWNESS * variance**1.5)


def _tails_off(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the frequencies fall steadily from the mode to a thin upper tail.

    Counts do so. The sizes of classes are unrelated to their codes, so they go up and down.
    """
    # An even spread would put a quarter of the rows here; a thin tail has a third of that.
    in_top_quarter = values > values[-1] - (values[-1] - values[0]) / 4
    if counts[in_top_quarter].sum() >= counts.sum() / 12:
        return False
    gaps = np.diff(values)
    before = np.where(gaps == gaps.min(), counts[:-1], 0)  # a skipped value has no rows
    # A rise within three standard errors, or of under 1% of the rows, is only a ragged tail.
    allowed = np.maximum(3 * np.sqrt(counts[1:] + before), counts.sum() / 100)
    return bool((counts[1:] - before <= allowed)[counts.argmax() :].all())
