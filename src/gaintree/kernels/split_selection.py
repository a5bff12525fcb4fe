"""Selecting the column to split on, given each column's best split.

`GrowthParams.selection` names the score that is compared:

- BY_GAIN: the gain, as in ID3 and CART.
- BY_GAIN_RATIO: the gain divided by the split information.
- AS_C45: the gain ratio, among the columns with at least average gain.
- PENALISED: a damped gain ratio, after subtracting the gain that the search would find by chance.

The first column wins a tie. In the arguments, `columns` and `splits` hold one `ColumnInfo` and one
`SplitInfo` per column.
"""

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
from gaintree.kernels.split_info import adjusted_gain

# Scores other than plain gains are tied if they differ by no more than this.
RATIO_TIE = 1e-10
# How far below the average gain a C4.5 split may be, in bits per unit of weight.
AVERAGE_SLACK = 1e-3


@kernel
def select_as_c45(current: CurrentNode, columns: np.ndarray, splits: np.ndarray) -> int:
    """Return the column with the best gain ratio among those with at least average gain, or -1.

    A numeric column's gain is first reduced by log2(number of cuts), the bits needed to name its
    threshold, and the column is dropped if nothing is left. Many-valued columns do not count toward
    the average, but may be selected.
    """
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

        penalty = prior_bits + cut_bits * log2(n_cuts)          for a numeric column
        net     = (gain in bits - penalty) / weight
        score   = net / (split information + ratio_damping)     if net > 0, otherwise net

    For a categorical column, the second term of the penalty comes from `category_reliability`. The
    division is as in C4.5's gain ratio. Also sets `split.penalty` and `split.net_bits`.
    """
    bits = gain_in_bits(criterion, adjusted_gain(split), current.errors, current.weight)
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
def score_to_beat(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    is_categorical: bool,
    split: SplitInfo,
) -> float:
    """The score that another column needs in order to be selected instead of this split.

    Returns NO_GAIN if that says nothing of the gain that it needs, as with gain ratios.
    """
    if split.gain < params.min_gain:
        return NO_GAIN
    if params.selection != PENALISED:
        return adjusted_gain(split) if params.selection == BY_GAIN else NO_GAIN
    return penalised_score(criterion, params, current, is_categorical, split) - 2 * RATIO_TIE


@kernel
def gain_to_compete(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    score: float,
    prior_bits: float,
    n_cuts: float,
) -> float:
    """The least gain with which a numeric column of at least `n_cuts` cuts could reach `score`."""
    if params.selection == PENALISED:
        # Its best case is a split without any split information.
        bits = score * current.weight * (params.ratio_damping if score > 0 else 1.0)
        bits += prior_bits + params.cut_bits * math.log2(max(n_cuts, 1.0))
        score = gain_for_bits(criterion, bits, current.errors, current.weight)
    return max(score, params.min_gain) if params.min_gain > 0 else score


@kernel
def select_column(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    columns: np.ndarray,
    splits: np.ndarray,
) -> int:
    """Return the column to split on, or -1 if there is none. Sets every split's `score`."""
    if params.selection == AS_C45:
        return select_as_c45(current, columns, splits)
    best = NO_GAIN
    for column in range(len(columns)):
        split: SplitInfo = splits[column]
        split.score, split.penalty = adjusted_gain(split), 0.0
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
    """Return the column that growth splits on, or -1 to leave the node a leaf.

    This is the choice of `select_column`, with two exceptions. A root with a forced `first_column`
    splits on that column or not at all. A split whose score is not positive must gain at least
    `min_gain_if_penalised`.
    """
    if current.depth == 0 and params.first_column >= 0:
        return params.first_column if splits[params.first_column].gain > NO_GAIN else -1
    index = select_column(criterion, params, current, columns, splits)
    if index >= 0 and params.min_gain_if_penalised > 0 and splits[index].score <= 0:
        return index if splits[index].gain >= params.min_gain_if_penalised else -1
    return index
