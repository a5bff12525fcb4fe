"""Each learner's rule for choosing among the columns' candidates."""

import math

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import SQUARED_ERROR
from gaintree.kernels.records import C45, COMPACT, NO_GAIN, Criterion, Record
from gaintree.kernels.split_info import EPS

RATIO_TIE = 1e-10
AVERAGE_SLACK = 1e-3
"""How far below the average gain a C4.5 candidate may be."""


@kernel
def choose_c45(focus: Record, columns: np.ndarray, candidates: np.ndarray) -> int:
    """The best gain ratio among the columns with at least average gain."""
    gains, count = 0.0, 0
    for column in range(len(columns)):
        found = candidates[column]
        found.score, found.penalty = NO_GAIN, 0.0
        if found.gain == NO_GAIN:
            continue
        if abs(found.gain * found.scanned_weight / focus.weight) < EPS:
            found.gain = 0.0
        if not columns[column].is_categorical:
            found.penalty = math.log2(found.tried)
            if (found.gain - found.penalty) / focus.weight < EPS:
                continue
        found.score = 0.0
        if not columns[column].is_many_valued:
            gains += (found.gain - found.penalty) / focus.weight
            count += 1
    chosen, record = -1, 0.0
    for column in range(len(columns)):
        found = candidates[column]
        if found.score == NO_GAIN:
            continue
        gain = found.gain - found.penalty
        if count == 0 or gain / focus.weight < gains / count - AVERAGE_SLACK:
            found.score = NO_GAIN
        elif abs(found.split_cost) >= EPS:
            found.score = gain / found.split_cost
        if found.score - record > EPS:
            chosen, record = column, found.score
    return chosen


@kernel
def compact_score(
    criterion: Criterion, rule: Record, focus: Record, is_categorical: bool, found: Record
) -> float:
    """Bits saved, less the bits that name the cut; if any are left, as a damped gain ratio."""
    bits = found.gain
    if criterion.criterion == SQUARED_ERROR:
        bits = focus.weight * found.gain / focus.errors / math.log(4.0)
    if is_categorical:
        found.penalty = rule.category_bits * (found.tried - 2)
    else:
        found.penalty = rule.cut_bits * math.log2(found.tried)
    net = (bits - found.penalty) / focus.weight
    return net / (found.split_cost / focus.weight + rule.ratio_damping) if net > 0 else net


@kernel
def choose(
    criterion: Criterion, rule: Record, focus: Record, columns: np.ndarray, candidates: np.ndarray
) -> int:
    """The column to split on, or -1. Each candidate is left with its score."""
    if rule.learner == C45:
        return choose_c45(focus, columns, candidates)
    best = NO_GAIN
    for column in range(len(columns)):
        found = candidates[column]
        found.score, found.penalty = found.gain, 0.0
        if found.gain == NO_GAIN:
            continue
        if rule.learner == COMPACT:
            is_categorical = columns[column].is_categorical != 0
            found.score = compact_score(criterion, rule, focus, is_categorical, found)
        elif rule.by_ratio:
            found.score = found.gain / found.split_cost if found.gain > focus.tolerance else 0.0
        best = max(best, found.score)
    tolerance = RATIO_TIE if rule.learner == COMPACT or rule.by_ratio else focus.tolerance
    if best > NO_GAIN:
        for column in range(len(columns)):
            if candidates[column].score >= best - tolerance:
                return column
    return -1
