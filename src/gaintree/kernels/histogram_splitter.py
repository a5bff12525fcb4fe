"""Finding a column's best split from its histogram.

The histogram has shape (bins, width), and bin 0 holds the missing values. There are three cases:

- A numeric column: try a cut between each two neighbouring bins.
- Categories in two groups: sort the categories by their mean target or by the rate of a class, and
  try each cut of that order. With two classes or a numeric target, one order contains the best
  grouping. With more classes, one order per class is tried, which is a heuristic. Missing values
  count as one more category.
- One branch per category: there is only one split to score.

In the arguments, `total` is the node's statistics, `order` holds bin numbers, and `is_subset` means
the second case. The result is written to `split`. `records` defines the other terms.
"""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import (
    class_cost,
    cost_of,
    ordering_slot,
    rest_cost,
    term,
    weight_of,
    xlogx,
)
from gaintree.kernels.records import (
    AS_C45,
    EVERY_BRANCH,
    MANY_CLASSES,
    NO_BRANCH,
    NO_GAIN,
    OWN_BRANCH,
    SPREAD,
    Criterion,
    CurrentNode,
    GrowthParams,
    Scratch,
    SplitInfo,
)
from gaintree.kernels.split_info import (
    LEFT,
    MISSING_SUM,
    SCANNED,
    begin_split,
    begin_threshold,
    consider_evenly,
    finish_split,
    is_barred,
    missing_branch,
)

# Positions in a bin that `run_splitter` filled. They follow the run's weight and a zero.
RUN_KEY, RUN_START, RUN_STOP = range(2, 5)
# With many classes, the limit on width**2 * bins, which is the work of one order per class.
_MAX_ORDERING_STEPS = 48 * MANY_CLASSES**2


@inlined
def list_present(
    criterion: Criterion,
    histogram: np.ndarray,
    first: int,
    last: int,
    width: int,
    order: np.ndarray,
) -> int:
    """Write the bins that have weight to `order`, and return their number.

    Bins `first` to `last` are looked at, both included.
    """
    count = 0
    for bin in range(first, last + 1):
        order[count] = bin
        count += 1 if weight_of(criterion, histogram[bin], width) > 0 else 0
    return count


@inlined
def width_of(current: CurrentNode, split: SplitInfo) -> int:
    """How many of a bin's statistics add up to its weight."""
    return 2 if split.is_weight_only else current.width


@inlined
def has_one_order(current: CurrentNode, split: SplitInfo) -> bool:
    """Whether to try one order of the categories, because one per class would be too slow."""
    is_slow = current.width * current.width * split.n_bins > _MAX_ORDERING_STEPS
    return split.is_weight_only or (current.width > MANY_CLASSES and is_slow)


@inlined
def largest_class_key(total: np.ndarray, slot: int, amount: float, weight: float) -> float:
    """A sort key that brings together the categories that have the same largest class.

    That class has `slot`, and `amount` of the category's `weight`. Keys compare by the class's
    weight in the node, then by its slot, and then by its rate in the category.
    """
    return total[slot] * (1 + (slot + amount / weight / 2) * 2.0**-32)


@kernel
def order_categories(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    histogram: np.ndarray,
    slot: int,
    order: np.ndarray,
    keys: np.ndarray,
    split: SplitInfo,
) -> None:
    """Sort the bins in `order` in place. Bins with equal keys stay in the order of their numbers.

    The key is a smoothed mean or class rate, unless `has_one_order` calls for `largest_class_key`:

        (bin's statistic in `slot` + prior * node's rate) / (bin's weight + prior)

    `keys` is scratch space with one element per bin.
    """
    prior, is_by_largest = params.category_prior, has_one_order(current, split)
    pull = prior * total[slot] / current.weight
    for bin in order:
        weight = weight_of(criterion, histogram[bin], width_of(current, split))
        if not is_by_largest:
            keys[bin] = (histogram[bin, slot] + pull) / (weight + prior)
        elif split.is_weight_only:
            keys[bin] = histogram[bin, RUN_KEY]
        else:
            largest = 0
            for other in range(current.width):
                largest = other if histogram[bin, other] > histogram[bin, largest] else largest
            keys[bin] = largest_class_key(total, largest, histogram[bin, largest], weight)
    gap = len(order)
    while gap > 1:  # Shell's sort, which needs no memory
        gap = 1 if gap < 12 else (gap * 4 // 9) | 1
        for place in range(gap, len(order)):
            bin, hole = order[place], place
            while hole >= gap:
                other = order[hole - gap]
                if keys[other] < keys[bin] or (keys[other] == keys[bin] and other < bin):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = bin


@kernel
def scan_prefixes(
    criterion: Criterion,
    current: CurrentNode,
    histogram: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    scan: int,
    missing_is_left: bool,
    split: SplitInfo,
) -> None:
    """Consider each cut between two neighbouring bins of `order`.

    - `scan`: the number to record in `split.scan` if one of these cuts is the best.
    - `missing_is_left`: whether the left side starts with bin 0 in it.
    """
    left, scanned, width = sums[LEFT], sums[SCANNED], current.width
    for slot in range(width):
        left[slot] = histogram[0, slot] if missing_is_left else 0.0
    lightest, heaviest = split.min_side, split.scanned_weight - split.min_side
    for position in range(1, len(order)):
        for slot in range(width):
            left[slot] += histogram[order[position - 1], slot]
        weight = weight_of(criterion, left, width)
        if lightest < weight < heaviest:
            split.n_cuts += 1
            if split.is_constrained and is_barred(
                current, split, scanned, left[current.monotone_slot], weight
            ):
                continue
            cost = cost_of(criterion, left, width) + rest_cost(criterion, scanned, left, width)
            consider_evenly(split, current.tolerance, cost, position, scan, weight)


@kernel
def score_multiway(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    histogram: np.ndarray,
    order: np.ndarray,
    split: SplitInfo,
) -> None:
    """Score the split with one branch for each category in `order`, if it is allowed.

    C4.5 needs two branches that weigh more than `split.min_side`; ID3 needs all of them to.
    """
    n_branches, heavy, width = len(order), 0, width_of(current, split)
    for bin in order:
        heavy += 1 if weight_of(criterion, histogram[bin], width) > split.min_side else 0
    if params.missing_policy == OWN_BRANCH and split.missing_weight > 0:
        n_branches += 1
        heavy += 1 if split.missing_weight > split.min_side else 0
    if heavy < 2 or (params.selection != AS_C45 and heavy < n_branches):
        return
    sizes = cost = 0.0
    for bin in order:
        weight, terms = weight_of(criterion, histogram[bin], width), 0.0
        for slot in range(width):
            terms += term(criterion, histogram[bin, slot])
        sizes += xlogx(criterion, weight)
        cost += class_cost(criterion, weight, terms)
    split.gain = split.baseline - cost
    split.split_cost = current.weight_xlogx - xlogx(criterion, split.missing_weight) - sizes


@inlined
def begin_bins(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    is_subset: bool,
    histogram: np.ndarray,
    scratch: Scratch,
    split: SplitInfo,
) -> bool:
    """List the bins that have weight in `scratch.order`, and prepare `split` for a search.

    Returns False if the column has too few distinct values to split the node.
    """
    first, width = 0 if is_subset else 1, width_of(current, split)
    count = list_present(criterion, histogram, first, split.n_bins, width, scratch.order)
    split.gain, split.n_present = NO_GAIN, count
    if count == 0 or (count == 1 and (is_subset or params.missing_policy == SPREAD)):
        return False
    begin_split(criterion, params, current, total, scratch.sums, split)
    return count > 1 or split.missing_weight != 0


@kernel
def search_histogram(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    is_categorical: bool,
    histogram: np.ndarray,
    scratch: Scratch,
    split: SplitInfo,
) -> None:
    """Find the best split of a column whose histogram has `split.n_bins` bins of known values.

    A numeric column is scanned with missing values on the right and then, if the policy allows, on
    the left. Categories are scanned in order of each class's rate, and the scan's number is that
    class's slot. They are scanned only once if there are two statistics or two categories, or if
    `has_one_order` says so.
    """
    sums, width = scratch.sums, current.width
    for slot in range(width):
        sums[MISSING_SUM, slot] = histogram[0, slot]
    is_subset = is_categorical and not params.is_multiway
    split.is_weight_only = False
    if not begin_bins(criterion, params, current, total, is_subset, histogram, scratch, split):
        return
    order = scratch.order[: split.n_present]
    if is_categorical and not is_subset:
        score_multiway(criterion, params, current, histogram, order, split)
        return
    first, stop = 0, width
    if not is_categorical:
        stop = begin_threshold(criterion, params, current, total, sums, split)
    elif width == 2 or len(order) == 2 or has_one_order(current, split):
        first = ordering_slot(criterion)
        stop = first + 1
    for scan in range(first, stop):
        if is_subset:
            order_categories(
                criterion, params, current, total, histogram, scan, order, scratch.keys, split
            )
        missing_is_left = scan == 1 and not is_subset
        scan_prefixes(criterion, current, histogram, order, sums, scan, missing_is_left, split)
    finish_split(criterion, current, split)


@kernel
def assign_branches(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    total: np.ndarray,
    is_categorical: bool,
    histogram: np.ndarray,
    scratch: Scratch,
    split: SplitInfo,
) -> int:
    """Write each bin's branch to `scratch.branch_of`, and return the number of branches.

    `split` holds only the position and scan of the best cut, so the order of the bins is worked out
    again. A bin without weight gets NO_BRANCH.
    """
    branch_of = scratch.branch_of
    for bin in range(split.n_bins + 1):
        branch_of[bin] = NO_BRANCH
    is_subset = is_categorical and not params.is_multiway
    first, width = 0 if is_subset else 1, width_of(current, split)
    count = list_present(criterion, histogram, first, split.n_bins, width, scratch.order)
    order = scratch.order[:count]
    if is_categorical and not is_subset:
        for place in range(count):
            branch_of[order[place]] = place
        if split.missing_weight > 0:
            branch_of[0] = EVERY_BRANCH if params.missing_policy == SPREAD else count
        return max(count, branch_of[0] + 1)
    earliest = order[1] if order[0] == 0 else order[0]
    if is_subset:
        scan = split.scan
        order_categories(
            criterion, params, current, total, histogram, scan, order, scratch.keys, split
        )
    else:
        branch_of[0] = missing_branch(params, split)
    for place in range(count):
        branch_of[order[place]] = 1 if 0 < split.position <= place else 0
    if branch_of[earliest] == 1:  # make branch 0 the side with the earliest category
        for bin in order:
            branch_of[bin] = 1 - branch_of[bin]
    return max(2, branch_of[0] + 1)
