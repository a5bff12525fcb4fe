"""What a column's candidate means to each learner, however its cuts are scanned."""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import cost_of, rest_cost, weight_of, xlogx
from gaintree.kernels.records import (
    C45,
    EVERY_BRANCH,
    ID3,
    NO_BRANCH,
    NO_GAIN,
    Criterion,
    Record,
)

EPS = 1e-6
"""C4.5's tolerance, which also serves wherever a weight must reach a limit."""

# Rows of `Scratch.sums`.
MISSING, SCANNED, LEFT, OFFSET = range(4)
N_SUMS = 4


@inlined
def is_multiway(rule: Record) -> bool:
    return rule.learner <= C45


@inlined
def offer(
    found: Record, tolerance: float, cost: float, position: int, variant: int, left_weight: float
) -> None:
    """Keep a cut that beats the record, or ties with it further left."""
    if cost < found.cost - tolerance or (
        position < found.position and cost <= found.cost + tolerance
    ):
        found.cost, found.left_weight = cost, left_weight
        found.position, found.variant = position, variant


@kernel
def open_candidate(
    criterion: Criterion,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    sums: np.ndarray,
    found: Record,
) -> None:
    """Given `sums[MISSING]`, settle which rows the cuts divide and what gain is measured from.

    Two-way learners divide all rows. ID3 gives the missing rows a branch; C4.5 sets them aside.
    """
    missing, width = sums[MISSING], focus.width
    found.missing_weight = weight_of(criterion, missing, width)
    set_aside = is_multiway(rule) and found.missing_weight > 0
    for slot in range(width):
        sums[SCANNED, slot] = total[slot] - missing[slot] if set_aside else total[slot]
    found.scanned_weight = focus.weight - found.missing_weight if set_aside else focus.weight
    found.baseline = focus.cost
    if set_aside and rule.learner == C45:
        found.baseline = rest_cost(criterion, total, missing, width)
    elif set_aside:
        found.baseline -= cost_of(criterion, missing, width)
    found.gain, found.cost, found.position, found.tried = NO_GAIN, np.inf, -1, 0
    found.min_side = rule.min_leaf - EPS


@kernel
def open_threshold(
    criterion: Criterion,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    sums: np.ndarray,
    found: Record,
) -> int:
    """Prepare to scan a number. Returns the scans needed: a second has missing on the left."""
    if rule.learner == C45:
        min_side = 0.1 * found.scanned_weight / rule.n_classes
        if min_side - rule.min_leaf >= EPS:
            found.min_side = (25.0 if min_side - 25 > EPS else min_side) - EPS
        found.cost = found.baseline
        return 1
    if found.missing_weight == 0:
        return 1
    known_weight = focus.weight - found.missing_weight
    if min(known_weight, found.missing_weight) > found.min_side:
        cost = rest_cost(criterion, total, sums[MISSING], focus.width)
        if rule.learner != ID3:
            cost += cost_of(criterion, sums[MISSING], focus.width)
        offer(found, focus.tolerance, cost, 0, 0, known_weight)
        found.tried = 1
    elif rule.learner == ID3:
        return 0
    return 1 if rule.learner == ID3 else 2


@kernel
def close_cut(criterion: Criterion, focus: Record, found: Record) -> None:
    """Turn the best cut, if there is one, into gain and split information."""
    if found.position >= 0:
        found.gain = found.baseline - found.cost
        found.split_cost = (
            focus.size_cost
            - xlogx(criterion, found.left_weight)
            - xlogx(criterion, found.scanned_weight - found.left_weight)
            - xlogx(criterion, focus.weight - found.scanned_weight)
        )


@inlined
def missing_branch(rule: Record, found: Record) -> int:
    """Where a threshold sends the node's rows with a missing value."""
    if found.missing_weight == 0:
        return NO_BRANCH
    if rule.learner == C45:
        return EVERY_BRANCH
    if found.position == 0:
        return 1
    return 2 if rule.learner == ID3 else 1 - found.variant
