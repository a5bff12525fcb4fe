"""The best split of a column from its count table: row 0 is missing, and then come the levels."""

import numpy as np

from gaintree.kernels.candidates import (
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
from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import C45, EVERY_BRANCH, NO_BRANCH, NO_GAIN, Measure, Record, Scratch
from gaintree.kernels.scoring import SQUARED_ERROR, cost_of, rest_cost, weight_of, xlogx


@inlined
def list_present(
    measure: Measure, table: np.ndarray, first: int, last: int, width: int, order: np.ndarray
) -> int:
    """Put the table rows from `first` to `last` that have weight into `order`, and count them."""
    count = 0
    for level in range(first, last + 1):
        order[count] = level
        count += 1 if weight_of(measure, table[level], width) > 0 else 0
    return count


@kernel
def order_by_rate(
    measure: Measure,
    prior: float,
    focus: Record,
    total: np.ndarray,
    table: np.ndarray,
    slot: int,
    order: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Sort levels by their mean, or their rate of one class; equal rates stay in level order."""
    pull = prior * total[slot] / focus.weight
    for level in order:
        weight = weight_of(measure, table[level], focus.width)
        keys[level] = (table[level, slot] + pull) / (weight + prior)
    gap = len(order)
    while gap > 1:  # Shell's sort, which needs no memory
        gap = 1 if gap < 12 else (gap * 4 // 9) | 1
        for place in range(gap, len(order)):
            level, hole = order[place], place
            while hole >= gap:
                other = order[hole - gap]
                if keys[other] < keys[level] or (keys[other] == keys[level] and other < level):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = level


@kernel
def scan_prefixes(
    measure: Measure,
    focus: Record,
    table: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    variant: int,
    missing_is_left: bool,
    found: Record,
) -> None:
    """Offer each cut of the levels, taken in this order."""
    left, scanned, width = sums[LEFT], sums[SCANNED], focus.width
    for slot in range(width):
        left[slot] = table[0, slot] if missing_is_left else 0.0
    lightest, heaviest = found.min_side, found.scanned_weight - found.min_side
    for position in range(1, len(order)):
        for slot in range(width):
            left[slot] += table[order[position - 1], slot]
        weight = weight_of(measure, left, width)
        if lightest < weight < heaviest:
            found.tried += 1
            cost = cost_of(measure, left, width) + rest_cost(measure, scanned, left, width)
            offer(found, focus.tolerance, cost, position, variant, weight)


@kernel
def score_multiway(
    measure: Measure,
    rule: Record,
    focus: Record,
    table: np.ndarray,
    order: np.ndarray,
    found: Record,
) -> None:
    """One branch per level. C4.5 needs two that are heavy enough; ID3 needs all to be."""
    n_branches, heavy = len(order), 0
    for level in order:
        heavy += 1 if weight_of(measure, table[level], focus.width) > found.min_side else 0
    if rule.learner != C45 and found.missing_weight > 0:
        n_branches += 1
        heavy += 1 if found.missing_weight > found.min_side else 0
    if heavy < 2 or (rule.learner != C45 and heavy < n_branches):
        return
    sizes = terms = 0.0  # both learners use entropy, whose sum over branches has these two parts
    for level in order:
        sizes += xlogx(measure, weight_of(measure, table[level], focus.width))
        for slot in range(focus.width):
            terms += xlogx(measure, table[level, slot])
    found.gain = found.baseline - (sizes - terms)
    found.split_cost = focus.size_cost - xlogx(measure, found.missing_weight) - sizes


@kernel
def search_table(
    measure: Measure,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    is_category: bool,
    table: np.ndarray,
    scratch: Scratch,
    found: Record,
) -> None:
    """Fill in the candidate of a column whose table has `found.n_known` rows of levels."""
    sums, width = scratch.sums, focus.width
    for slot in range(width):
        sums[MISSING, slot] = table[0, slot]
    is_subset = is_category and not is_multiway(rule)
    count = list_present(measure, table, 0 if is_subset else 1, found.n_known, width, scratch.order)
    order = scratch.order[:count]
    found.gain = NO_GAIN
    if count == 0 or (count == 1 and (is_subset or rule.learner == C45)):
        return
    open_candidate(measure, rule, focus, total, sums, found)
    if count == 1 and found.missing_weight == 0:
        return
    if is_category and not is_subset:
        score_multiway(measure, rule, focus, table, order, found)
        return
    first, stop = 0, width
    if not is_category:
        stop = open_threshold(measure, rule, focus, total, sums, found)
    elif width == 2 or count == 2:
        first = 1 if measure.criterion == SQUARED_ERROR else 0
        stop = first + 1
    for variant in range(first, stop):
        if is_subset:
            prior = rule.level_prior
            order_by_rate(measure, prior, focus, total, table, variant, order, scratch.keys)
        missing_is_left = variant == 1 and not is_subset
        scan_prefixes(measure, focus, table, order, sums, variant, missing_is_left, found)
    if is_subset:
        found.tried = count
    close_cut(measure, focus, found)


@kernel
def assign_branches(
    measure: Measure,
    rule: Record,
    focus: Record,
    total: np.ndarray,
    is_category: bool,
    table: np.ndarray,
    scratch: Scratch,
    found: Record,
) -> int:
    """Write the candidate's branch for each table row to `scratch.branch_of`; count branches."""
    branch_of = scratch.branch_of
    for level in range(found.n_known + 1):
        branch_of[level] = NO_BRANCH
    is_subset = is_category and not is_multiway(rule)
    first = 0 if is_subset else 1
    count = list_present(measure, table, first, found.n_known, focus.width, scratch.order)
    order = scratch.order[:count]
    if is_category and not is_subset:
        for place in range(count):
            branch_of[order[place]] = place
        if found.missing_weight > 0:
            branch_of[0] = EVERY_BRANCH if rule.learner == C45 else count
        return max(count, branch_of[0] + 1)
    earliest = order[1] if order[0] == 0 else order[0]
    if is_subset:
        prior = rule.level_prior
        order_by_rate(measure, prior, focus, total, table, found.variant, order, scratch.keys)
    else:
        branch_of[0] = missing_branch(rule, found)
    for place in range(count):
        branch_of[order[place]] = 1 if 0 < found.position <= place else 0
    if branch_of[earliest] == 1:  # the side with the earliest level reads first
        for level in order:
            branch_of[level] = 1 - branch_of[level]
    return max(2, branch_of[0] + 1)
