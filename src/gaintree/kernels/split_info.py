"""What a column's split means to each learner, whether a histogram or a sorted list is scanned."""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import EPS, cost_of, rest_cost, weight_of, xlogx
from gaintree.kernels.records import (
    AS_C45,
    EITHER_SIDE,
    EVERY_BRANCH,
    MANY_CLASSES,
    NO_BRANCH,
    NO_GAIN,
    OWN_BRANCH,
    SPREAD,
    VERY_MANY_CLASSES,
    Criterion,
    CurrentNode,
    GrowthParams,
    SplitInfo,
)

# Rows of `Scratch.sums`.
MISSING, SCANNED, LEFT, OFFSET = range(4)
N_SUMS = 4

_FAIR_SHARE = 1 / 8  # of the weight outside a node's largest class


@inlined
def lopsidedness(split: SplitInfo, left_weight: float) -> float:
    """What a cut is charged among very many classes; otherwise 0.

    Gini would peel off a class or two at a time, in a chain as deep as the classes are many.
    """
    if split.fair_side == 0:
        return 0.0
    return max(split.fair_side - min(left_weight, split.scanned_weight - left_weight), 0.0)


@inlined
def charged_gain(split: SplitInfo) -> float:
    return split.gain - lopsidedness(split, split.left_weight)


@inlined
def runs_wrong(
    current: CurrentNode, split: SplitInfo, scanned: np.ndarray, left: float, left_weight: float
) -> bool:
    """Whether a cut breaks its column's direction. `left` is its left side's held statistic."""
    if current.held_slot < 0:
        return False
    rise = scanned[current.held_slot] * left_weight - left * split.scanned_weight
    return split.direction * rise < 0


@inlined
def offer(
    split: SplitInfo, tolerance: float, cost: float, position: int, scan: int, left_weight: float
) -> None:
    """Keep a cut that beats the record, or ties with it further left."""
    if cost < split.cost - tolerance or (
        position < split.position and cost <= split.cost + tolerance
    ):
        split.cost, split.left_weight = cost, left_weight
        split.position, split.scan = position, scan


@inlined
def offer_evenly(
    split: SplitInfo, tolerance: float, cost: float, position: int, scan: int, left_weight: float
) -> None:
    """As `offer`; but among many classes a cut pays its charge, and the more even wins a tie."""
    if split.prefers_even:
        cost += lopsidedness(split, left_weight)
        half = split.scanned_weight / 2
        is_more_even = abs(left_weight - half) < abs(split.left_weight - half) - tolerance
        if cost > split.cost + (tolerance if is_more_even else -tolerance):
            return
        split.cost = np.inf
    offer(split, tolerance, cost, position, scan, left_weight)


@kernel
def begin_split(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    sums: np.ndarray,
    split: SplitInfo,
) -> None:
    """Given `sums[MISSING]`, settle which rows the cuts divide and what gain is measured from.

    Missing rows are left out of the scan if they will have their own branch, or be spread.
    """
    missing, width = sums[MISSING], current.width
    split.missing_weight = weight_of(criterion, missing, width)
    set_aside = params.missing_policy != EITHER_SIDE and split.missing_weight > 0
    for slot in range(width):
        sums[SCANNED, slot] = total[slot] - missing[slot] if set_aside else total[slot]
    split.scanned_weight = current.weight - split.missing_weight if set_aside else current.weight
    split.baseline = current.cost
    if set_aside and params.missing_policy == SPREAD:
        split.baseline = rest_cost(criterion, total, missing, width)
    elif set_aside:
        split.baseline -= cost_of(criterion, missing, width)
    split.gain, split.cost, split.position, split.n_cuts = NO_GAIN, np.inf, -1, 0
    split.min_side = params.min_leaf - EPS
    split.prefers_even = width > MANY_CLASSES and not params.is_multiway
    is_charged = split.prefers_even and width > VERY_MANY_CLASSES
    split.fair_side = _FAIR_SHARE * current.errors if is_charged else 0.0


@kernel
def begin_threshold(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    sums: np.ndarray,
    split: SplitInfo,
) -> int:
    """Prepare to scan a number. Returns the scans needed: a second has missing on the left."""
    if params.selection == AS_C45:
        min_side = 0.1 * split.scanned_weight / params.n_classes
        if min_side - params.min_leaf >= EPS:
            split.min_side = (25.0 if min_side - 25 > EPS else min_side) - EPS
        split.cost = split.baseline
    if split.missing_weight == 0 or params.missing_policy == SPREAD:
        return 1
    known_weight = current.weight - split.missing_weight
    if min(known_weight, split.missing_weight) > split.min_side:
        cost = rest_cost(criterion, total, sums[MISSING], current.width)
        if params.missing_policy == EITHER_SIDE:
            cost += cost_of(criterion, sums[MISSING], current.width)
        offer_evenly(split, current.tolerance, cost, 0, 0, known_weight)
        split.n_cuts = 1
    elif params.missing_policy == OWN_BRANCH:
        return 0
    return 1 if params.missing_policy == OWN_BRANCH else 2


@kernel
def finish_split(criterion: Criterion, current: CurrentNode, split: SplitInfo) -> None:
    """Turn the best cut, if there is one, into gain and split information."""
    if split.position >= 0:
        split.gain = split.baseline - split.cost + lopsidedness(split, split.left_weight)
        split.split_cost = (
            current.size_cost
            - xlogx(criterion, split.left_weight)
            - xlogx(criterion, split.scanned_weight - split.left_weight)
            - xlogx(criterion, current.weight - split.scanned_weight)
        )


@inlined
def missing_branch(params: GrowthParams, split: SplitInfo) -> int:
    """Where a threshold sends the node's rows with a missing value."""
    if split.missing_weight == 0:
        return NO_BRANCH
    if params.missing_policy == SPREAD:
        return EVERY_BRANCH
    if split.position == 0:
        return 1
    return 2 if params.missing_policy == OWN_BRANCH else 1 - split.scan
