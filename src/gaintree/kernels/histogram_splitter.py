"""The best split of a column from its histogram, whose bin 0 holds the missing values."""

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
    MISSING,
    SCANNED,
    begin_split,
    begin_threshold,
    finish_split,
    missing_branch,
    offer_evenly,
    runs_wrong,
)

KEY, START, STOP = range(2, 5)  # of a run's summary, after its weight and a zero
_MOST_STEPS = 48 * MANY_CLASSES**2


@inlined
def list_present(
    criterion: Criterion,
    histogram: np.ndarray,
    first: int,
    last: int,
    width: int,
    order: np.ndarray,
) -> int:
    """Put the bins from `first` to `last` that have weight into `order`, and count them."""
    count = 0
    for bin in range(first, last + 1):
        order[count] = bin
        count += 1 if weight_of(criterion, histogram[bin], width) > 0 else 0
    return count


@inlined
def width_of(current: CurrentNode, split: SplitInfo) -> int:
    """How many of a bin's statistics add up to its weight."""
    return 2 if split.is_summarised else current.width


@inlined
def has_one_order(current: CurrentNode, split: SplitInfo) -> bool:
    """Whether an order of the categories for each class would cost too much."""
    is_dear = current.width * current.width * split.n_bins > _MOST_STEPS
    return split.is_summarised or (current.width > MANY_CLASSES and is_dear)


@inlined
def largest_class_key(total: np.ndarray, slot: int, amount: float, weight: float) -> float:
    """Orders categories by their largest class: its weight in the node, its slot, its rate."""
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
    """Sort by mean, by the rate of one class, or by largest class. Equals keep their order."""
    prior, is_by_largest = params.category_prior, has_one_order(current, split)
    pull = prior * total[slot] / current.weight
    for bin in order:
        weight = weight_of(criterion, histogram[bin], width_of(current, split))
        if not is_by_largest:
            keys[bin] = (histogram[bin, slot] + pull) / (weight + prior)
        elif split.is_summarised:
            keys[bin] = histogram[bin, KEY]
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
    """Offer each cut of the bins, taken in this order."""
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
            if split.direction and runs_wrong(
                current, split, scanned, left[current.held_slot], weight
            ):
                continue
            cost = cost_of(criterion, left, width) + rest_cost(criterion, scanned, left, width)
            offer_evenly(split, current.tolerance, cost, position, scan, weight)


@kernel
def score_multiway(
    criterion: Criterion,
    params: GrowthParams,
    current: CurrentNode,
    histogram: np.ndarray,
    order: np.ndarray,
    split: SplitInfo,
) -> None:
    """One branch per category. C4.5 needs two that are heavy enough; ID3 needs all to be."""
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
    split.split_cost = current.size_cost - xlogx(criterion, split.missing_weight) - sizes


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
    """List the bins present in `scratch.order` and begin the split. False if there can be none."""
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

    A number is scanned with missing on the right, then on the left. Categories are scanned in
    order of each class's rate, and the scan's number is that class's slot; or, among many
    classes, in one order.
    """
    sums, width = scratch.sums, current.width
    for slot in range(width):
        sums[MISSING, slot] = histogram[0, slot]
    is_subset = is_categorical and not params.is_multiway
    split.is_summarised = False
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
    """Write the split's branch for each bin to `scratch.branch_of`; count branches."""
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
    if branch_of[earliest] == 1:  # the side with the earliest category reads first
        for bin in order:
            branch_of[bin] = 1 - branch_of[bin]
    return max(2, branch_of[0] + 1)
