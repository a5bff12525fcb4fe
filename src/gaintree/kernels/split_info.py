"""The rules for scoring cuts that all splitters share.

A splitter searches one column by filling in its `SplitInfo`:

1. `begin_split` decides which rows the cuts divide, and which cost gain is measured from.
2. `begin_threshold`, for a numeric column, says how many scans its missing values call for.
3. `consider_cut` or `consider_evenly` is given each cut, and keeps the best.
4. `finish_split` turns the best cut's cost into gain and split information.

The learners' policies for missing values, leaf sizes and ties are applied here. In the arguments,
`total` is the node's statistics and `sums` is `Scratch.sums`.
"""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import EPS, POISSON, cost_of, rest_cost, weight_of, xlogx
from gaintree.kernels.records import (
    AS_C45,
    BY_GAIN,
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

# The rows of `Scratch.sums`, which hold the statistics of:
# - MISSING_SUM: the rows with a missing value;
# - SCANNED: the rows that the cuts divide;
# - LEFT: the rows left of the cut being scored;
# - OFFSET: the rows that a scan starts with on its left, which are the missing ones or none.
MISSING_SUM, SCANNED, LEFT, OFFSET = range(4)
N_SUMS = 4

_BALANCED_SHARE = 1 / 8  # of the weight outside a node's largest class
_NO_EVENTS = 1e-11  # a smaller share of a node's events is only rounding


@inlined
def uneven_penalty(split: SplitInfo, left_weight: float) -> float:
    """The cost added to an uneven cut in a node with very many classes; otherwise 0.

        penalty = max(balanced_side - weight of the lighter side, 0)

    Without it, Gini would split off a class or two at a time, and the tree would be about as deep
    as there are classes.
    """
    if split.balanced_side == 0:
        return 0.0
    return max(split.balanced_side - min(left_weight, split.scanned_weight - left_weight), 0.0)


@inlined
def adjusted_gain(split: SplitInfo) -> float:
    """The gain of the best cut, less its `uneven_penalty`."""
    return split.gain - uneven_penalty(split, split.left_weight)


@inlined
def is_barred(
    current: CurrentNode, split: SplitInfo, scanned: np.ndarray, left: float, left_weight: float
) -> bool:
    """Whether a cut leaves a side without events, or violates its column's monotone constraint.

    It does the latter if the mean target, or the constrained class's rate, moves against
    `split.direction` from the left side to the right. `left` is the left side's statistic in
    `current.monotone_slot`, and `scanned` holds the statistics of both sides together.
    """
    if current.monotone_slot < 0:
        return False
    if lacks_events(split, scanned, left):
        return True
    # This has the sign of (right side's rate - left side's rate), and needs no division.
    rise = scanned[current.monotone_slot] * left_weight - left * split.scanned_weight
    return split.direction * rise < 0


@inlined
def lacks_events(split: SplitInfo, scanned: np.ndarray, one_side: float) -> bool:
    """Whether the targets of either side add up to less than `min_sum`, given one side's sum."""
    return split.min_sum > 0 and min(one_side, scanned[1] - one_side) < split.min_sum


@inlined
def consider_cut(
    split: SplitInfo, tolerance: float, cost: float, position: int, scan: int, left_weight: float
) -> None:
    """Keep a cut in `split` if it costs less than the best so far, or ties and lies further left.

    `cost` is that of both sides together. `position` and `scan` are as in `SplitInfo`.
    """
    if cost < split.cost - tolerance or (
        position < split.position and cost <= split.cost + tolerance
    ):
        split.cost, split.left_weight = cost, left_weight
        split.position, split.scan = position, scan


@inlined
def consider_evenly(
    split: SplitInfo, tolerance: float, cost: float, position: int, scan: int, left_weight: float
) -> None:
    """Do as `consider_cut` does, but favour even cuts if `split.prefers_even` is set.

    The cut's `uneven_penalty` is then added to its cost, and the more even cut wins a tie.
    """
    if split.prefers_even:
        cost += uneven_penalty(split, left_weight)
        half = split.scanned_weight / 2
        is_more_even = abs(left_weight - half) < abs(split.left_weight - half) - tolerance
        if cost > split.cost + (tolerance if is_more_even else -tolerance):
            return
        split.cost = np.inf
    consider_cut(split, tolerance, cost, position, scan, left_weight)


@kernel
def begin_split(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    sums: np.ndarray,
    split: SplitInfo,
) -> None:
    """Reset `split` and fill `sums[SCANNED]`, given `sums[MISSING_SUM]`.

    The policy for missing values decides which rows are scanned, and the baseline that the cost of
    a cut is subtracted from:

        policy         scanned rows    baseline
        EITHER_SIDE    all             cost(all)
        OWN_BRANCH     known           cost(all) - cost(missing)
        SPREAD         known           cost(known)
    """
    missing, width = sums[MISSING_SUM], current.width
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
    # As in scikit-learn, CART makes no leaf whose rate would be 0. The default learner may, since
    # it shrinks its estimates.
    needs_events = criterion.kind == POISSON and params.selection == BY_GAIN
    split.min_sum = _NO_EVENTS * total[1] if needs_events else 0.0
    split.is_constrained = needs_events or split.direction != 0
    split.prefers_even = width > MANY_CLASSES and not params.is_multiway
    has_penalty = split.prefers_even and width > VERY_MANY_CLASSES
    split.balanced_side = _BALANCED_SHARE * current.errors if has_penalty else 0.0


@kernel
def begin_threshold(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    sums: np.ndarray,
    split: SplitInfo,
) -> int:
    """Prepare to scan a numeric column, and return the number of scans that it needs.

    That is 2 if missing values may go to either side, and the second scan has them on the left. It
    is 0 if they need a branch of their own and they, or the known values, are too light for one.
    Otherwise it is 1. Unless missing values are spread, the split of known from missing values is
    considered here.
    """
    # C4.5 wants 0.1 * weight / n_classes on each side if that exceeds `min_leaf`, but at most 25.
    # It also wants a cut to cost less than the baseline.
    if params.selection == AS_C45:
        min_side = 0.1 * split.scanned_weight / params.n_classes
        if min_side - params.min_leaf >= EPS:
            split.min_side = (25.0 if min_side - 25 > EPS else min_side) - EPS
        split.cost = split.baseline
    if split.missing_weight == 0 or params.missing_policy == SPREAD:
        return 1
    known_weight = current.weight - split.missing_weight
    is_allowed = not lacks_events(split, total, sums[MISSING_SUM, 1])
    if is_allowed and min(known_weight, split.missing_weight) > split.min_side:
        cost = rest_cost(criterion, total, sums[MISSING_SUM], current.width)
        if params.missing_policy == EITHER_SIDE:
            cost += cost_of(criterion, sums[MISSING_SUM], current.width)
        consider_evenly(split, current.tolerance, cost, 0, 0, known_weight)
        split.n_cuts = 1
    elif params.missing_policy == OWN_BRANCH:
        return 0
    return 1 if params.missing_policy == OWN_BRANCH else 2


@kernel
def finish_split(criterion: Criterion, current: CurrentNode, split: SplitInfo) -> None:
    """Set the gain and split information of the best cut, if there is one.

        split_cost = W * log2(W) - sum(w * log2(w))

    W is the node's weight, and w is that of the left side, the right side and the rows not scanned.
    """
    if split.position >= 0:
        split.gain = split.baseline - split.cost + uneven_penalty(split, split.left_weight)
        split.split_cost = (
            current.weight_xlogx
            - xlogx(criterion, split.left_weight)
            - xlogx(criterion, split.scanned_weight - split.left_weight)
            - xlogx(criterion, current.weight - split.scanned_weight)
        )


@inlined
def missing_branch(params: GrowthParams, split: SplitInfo) -> int:
    """The branch that a split on a numeric column gives the node's rows with a missing value.

    It is NO_BRANCH if there are no such rows, and 2 if they get a third branch of their own.
    """
    if split.missing_weight == 0:
        return NO_BRANCH
    if params.missing_policy == SPREAD:
        return EVERY_BRANCH
    if split.position == 0:
        return 1
    return 2 if params.missing_policy == OWN_BRANCH else 1 - split.scan
