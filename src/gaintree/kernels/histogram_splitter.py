"""The best split of a column from its histogram: row 0 is missing, and then come the categories."""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import SQUARED_ERROR, cost_of, rest_cost, weight_of, xlogx
from gaintree.kernels.records import (
    C45,
    EVERY_BRANCH,
    NO_BRANCH,
    NO_GAIN,
    Criterion,
    Record,
    Scratch,
)
from gaintree.kernels.split_info import (
    LEFT,
    MISSING,
    SCANNED,
    close_cut,
    is_multiway,
    missing_branch,
    offer,
    open_candidate,
    open_threshold,
)


@inlined
def list_present(
    criterion: Criterion, table: np.ndarray, first: int, last: int, width: int, order: np.ndarray
) -> int:
    """Put the table rows from `first` to `last` that have weight into `order`, and count them."""
    count = 0
    for category in range(first, last + 1):
        order[count] = category
        count += 1 if weight_of(criterion, table[category], width) > 0 else 0
    return count


@kernel
def order_by_rate(
    criterion: Criterion,
    prior: float,
    focus: Record,
    total: np.ndarray,
    table: np.ndarray,
    slot: int,
    order: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Sort categories by their mean, or their rate of one class; equal rates keep their order."""
    pull = prior * total[slot] / focus.weight
    for category in order:
        weight = weight_of(criterion, table[category], focus.width)
        keys[category] = (table[category, slot] + pull) / (weight + prior)
    gap = len(order)
    while gap > 1:  # Shell's sort, which needs no memory
        gap = 1 if gap < 12 else (gap * 4 // 9) | 1
        for place in range(gap, len(order)):
            category, hole = order[place], place
            while hole >= gap:
                other = order[hole - gap]
                if keys[other] < keys[category] or (
                    keys[other] == keys[category] and other < category
                ):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = category


@kernel
def scan_prefixes(
    criterion: Criterion,
    focus: Record,
    table: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    variant: int,
    missing_is_left: bool,
    found: Record,
) -> None:
    """Offer each cut of the categories, taken in this order."""
    left, scanned, width = sums[LEFT], sums[SCANNED], focus.width
    for slot in range(width):
        left[slot] = table[0, slot] if missing_is_left else 0.0
    lightest, heaviest = found.min_side, found.scanned_weight - found.min_side
    for position in range(1, len(order)):
        for slot in range(width):
            left[slot] += table[order[position - 1], slot]
        weight = weight_of(criterion, left, width)
        if lightest < weight < heaviest:
            found.tried += 1
            cost = cost_of(criterion, left, width) + rest_cost(criterion, scanned, left, width)
            offer(found, focus.tolerance, cost, position, variant, weight)


@kernel
def score_multiway(
    criterion: Criterion,
    rule: Record,
    focus: Record,
    table: np.ndarray,
    order: np.ndarray,
    found: Record,
) -> None:
    """One branch per category. C4.5 needs two that are heavy enough; ID3 needs all to be."""
    n_branches, heavy = len(order), 0
    for category in order:
        heavy += 1 if weight_of(criterion, table[category], focus.width) > found.min_side else 0
    if rule.learner != C45 and found.missing_weight > 0:
        n_branches += 1
        heavy += 1 if found.missing_weight > found.min_side else 0
    if heavy < 2 or (rule.learner != C45 and heavy < n_branches):
        return
    sizes = terms = 0.0  # both learners use entropy, whose sum over branches has these two parts
    for category in order:
        sizes += xlogx(criterion, weight_of(criterion, table[category], focus.width))
        for slot in range(focus.width):
            terms += xlogx(criterion, table[category, slot])
    found.gain = found.baseline - (sizes - terms)
    found.split_cost = focus.size_cost - xlogx(criterion, found.missing_weight) - sizes


@kernel
def search_table(
    criterion: Criterion,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    is_categorical: bool,
    table: np.ndarray,
    scratch: Scratch,
    found: Record,
) -> None:
    """Fill in the candidate of a column whose table has `found.n_known` rows of categories."""
    sums, width = scratch.sums, focus.width
    for slot in range(width):
        sums[MISSING, slot] = table[0, slot]
    is_subset = is_categorical and not is_multiway(rule)
    count = list_present(
        criterion, table, 0 if is_subset else 1, found.n_known, width, scratch.order
    )
    order = scratch.order[:count]
    found.gain = NO_GAIN
    if count == 0 or (count == 1 and (is_subset or rule.learner == C45)):
        return
    open_candidate(criterion, rule, focus, total, sums, found)
    if count == 1 and found.missing_weight == 0:
        return
    if is_categorical and not is_subset:
        score_multiway(criterion, rule, focus, table, order, found)
        return
    first, stop = 0, width
    if not is_categorical:
        stop = open_threshold(criterion, rule, focus, total, sums, found)
    elif width == 2 or count == 2:
        first = 1 if criterion.criterion == SQUARED_ERROR else 0
        stop = first + 1
    for variant in range(first, stop):
        if is_subset:
            prior = rule.category_prior
            order_by_rate(criterion, prior, focus, total, table, variant, order, scratch.keys)
        missing_is_left = variant == 1 and not is_subset
        scan_prefixes(criterion, focus, table, order, sums, variant, missing_is_left, found)
    if is_subset:
        found.tried = count
    close_cut(criterion, focus, found)


@kernel
def assign_branches(
    criterion: Criterion,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    is_categorical: bool,
    table: np.ndarray,
    scratch: Scratch,
    found: Record,
) -> int:
    """Write the candidate's branch for each table row to `scratch.branch_of`; count branches."""
    branch_of = scratch.branch_of
    for category in range(found.n_known + 1):
        branch_of[category] = NO_BRANCH
    is_subset = is_categorical and not is_multiway(rule)
    first = 0 if is_subset else 1
    count = list_present(criterion, table, first, found.n_known, focus.width, scratch.order)
    order = scratch.order[:count]
    if is_categorical and not is_subset:
        for place in range(count):
            branch_of[order[place]] = place
        if found.missing_weight > 0:
            branch_of[0] = EVERY_BRANCH if rule.learner == C45 else count
        return max(count, branch_of[0] + 1)
    earliest = order[1] if order[0] == 0 else order[0]
    if is_subset:
        prior = rule.category_prior
        order_by_rate(criterion, prior, focus, total, table, found.variant, order, scratch.keys)
    else:
        branch_of[0] = missing_branch(rule, found)
    for place in range(count):
        branch_of[order[place]] = 1 if 0 < found.position <= place else 0
    if branch_of[earliest] == 1:  # the side with the earliest category reads first
        for category in order:
            branch_of[category] = 1 - branch_of[category]
    return max(2, branch_of[0] + 1)
