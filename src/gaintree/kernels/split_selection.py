"""Selecting a column, given each one's best split."""

import math

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import EPS, gain_for_bits, gain_in_bits, minority_weight
from gaintree.kernels.records import (
    AS_C45,
    BY_GAIN,
    BY_GAIN_RATIO,
    NO_GAIN,
    PENALISED,
    Criterion,
    CurrentNode,
    GrowthParams,
    SplitInfo,
)
from gaintree.kernels.split_info import charged_gain

RATIO_TIE = 1e-10
AVERAGE_SLACK = 1e-3
"""How far below the average gain a C4.5 split may be."""


@kernel
def select_as_c45(current: CurrentNode, columns: np.ndarray, splits: np.ndarray) -> int:
    """The best gain ratio among the columns with at least average gain."""
    gains, count = 0.0, 0
    for column in range(len(columns)):
        split: SplitInfo = splits[column]
        split.score, split.penalty = NO_GAIN, 0.0
        if split.gain == NO_GAIN:
            continue
        if abs(split.gain * split.scanned_weight / current.weight) < EPS:
            split.gain = 0.0
        if not columns[column].is_categorical:
            split.penalty = math.log2(split.n_cuts)
            if (split.gain - split.penalty) / current.weight < EPS:
                continue
        split.score = 0.0
        if not columns[column].is_many_valued:
            gains += (split.gain - split.penalty) / current.weight
            count += 1
    chosen, record = -1, 0.0
    for column in range(len(columns)):
        split = splits[column]
        if split.score == NO_GAIN:
            continue
        gain = split.gain - split.penalty
        if count == 0 or gain / current.weight < gains / count - AVERAGE_SLACK:
            split.score = NO_GAIN
        elif abs(split.split_cost) >= EPS:
            split.score = gain / split.split_cost
        if split.score - record > EPS:
            chosen, record = column, split.score
    return chosen


@inlined
def category_reliability(
    bits: float, n_categories: float, weight: float, errors: float, category_bits: float
) -> float:
    """The share of a split's gain, in bits, that is not due to grouping categories by their labels.

    New rows show only this share of the difference between the two groups. It is negative if the
    gain is less than noise would give. Per category, noise gives the larger of:

    - `category_bits`, rising to twice that when each category is a single row;
    - r * log2(1 / (1 - exp(-r))), for setting apart the categories that happen to have no row
      outside the largest class. `errors` is the weight of such rows, or 0 for a numeric target,
      and r is its mean per category.

    The arguments may also be arrays, with one entry per split.
    """
    rare = errors / n_categories + EPS
    by_chance = np.maximum(
        category_bits * (1 + n_categories / weight), -rare * np.log2(1 - np.exp(-rare))
    )
    return 1 - by_chance * (n_categories - 2) / bits


@kernel
def penalised_score(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    is_categorical: bool,
    split: SplitInfo,
) -> float:
    """Score a split by its gain in bits, less what the search for it would gain on noise.

    A positive net gain is divided by the split information plus `ratio_damping`, as in C4.5's
    gain ratio.
    """
    bits = gain_in_bits(criterion, charged_gain(split), current.errors, current.weight)
    split.penalty = split.prior_bits
    if is_categorical:
        gained, errors = max(bits, EPS), minority_weight(criterion, current.errors)
        kept = category_reliability(
            gained, split.n_present, current.weight, errors, params.category_bits
        )
        # Gain grows with the square of the difference between the two sides.
        split.penalty += gained * (1 - (kept * kept if kept > 0 else kept))
    else:
        split.penalty += params.cut_bits * math.log2(split.n_cuts)
    split.net_bits = bits - split.penalty
    net = split.net_bits / current.weight
    return net / (split.split_cost / current.weight + params.ratio_damping) if net > 0 else net


@kernel
def gain_to_rival(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    is_categorical: bool,
    split: SplitInfo,
) -> float:
    """A column that gains less than this cannot be selected in place of this split."""
    if split.gain < params.min_gain:
        return NO_GAIN
    if params.selection != PENALISED:
        return charged_gain(split) if params.selection == BY_GAIN else NO_GAIN
    score = penalised_score(criterion, params, current, is_categorical, split) - 2 * RATIO_TIE
    bits = score * params.ratio_damping * current.weight  # with no charge and no split information
    return gain_for_bits(criterion, bits, current.errors, current.weight)


@kernel
def select_column(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    columns: np.ndarray,
    splits: np.ndarray,
) -> int:
    """The column to split on, or -1. Each split is left with its score."""
    if params.selection == AS_C45:
        return select_as_c45(current, columns, splits)
    best = NO_GAIN
    for column in range(len(columns)):
        split: SplitInfo = splits[column]
        split.score, split.penalty = charged_gain(split), 0.0
        if split.gain == NO_GAIN or (params.min_gain > 0 and split.gain < params.min_gain):
            split.score = NO_GAIN
            continue
        if params.selection == PENALISED:
            is_categorical = columns[column].is_categorical
            split.score = penalised_score(criterion, params, current, is_categorical, split)
        elif params.selection == BY_GAIN_RATIO:
            split.score = split.gain / split.split_cost if split.gain > current.tolerance else 0.0
        best = max(best, split.score)
    tolerance = current.tolerance if params.selection == BY_GAIN else RATIO_TIE
    if best > NO_GAIN:
        for column in range(len(columns)):
            if splits[column].score >= best - tolerance:
                return column
    return -1


@kernel
def forced_or_selected(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    columns: np.ndarray,
    splits: np.ndarray,
) -> int:
    """As `select_column`, but the root takes the user's first column if that can split it."""
    if current.depth == 0 and params.first_column >= 0:
        return params.first_column if splits[params.first_column].gain > NO_GAIN else -1
    index = select_column(criterion, params, current, columns, splits)
    if index >= 0 and params.min_doubtful_gain > 0 and splits[index].score <= 0:
        return index if splits[index].gain >= params.min_doubtful_gain else -1
    return index
