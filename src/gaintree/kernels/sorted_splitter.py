"""Finding the best threshold of a numeric column from its presorted list.

The plain method moves rows from the right side to the left one by one, and scores a cut wherever
the value changes. This module finds the same cut by branch and bound, so that in a large node few
cuts are scored:

1. `add_blocks` divides the list into blocks and sums each, which is much quicker than scoring.
2. `best_between_blocks` scores some cuts between blocks, which gives a cost to beat.
3. `least_cost_within` gives a lower bound for the cuts inside a span of blocks, which is skipped if
   the bound is worse than the cost to beat. The span doubles after a skip, and otherwise shrinks.
4. `walk_pair` or `walk_classes` applies the plain method to each block that remains.

In the arguments, `size` is the number of entries per block, and `sums`, `before` and `blocks` are
the arrays of `Scratch`. The `width` of a node is its number of statistics, and a `direction`
is that of a monotone constraint. `records` defines the other terms.
"""

import math

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import (
    cheapest_corners,
    class_cost,
    cost_of,
    is_bounded_at_the_ends,
    least_row_cost,
    pair_cost,
    pair_weight,
    rest_cost,
    term,
    weight_of,
)
from gaintree.kernels.histogram import add_row, clear, pair_of, row_of, row_weight, slot_of
from gaintree.kernels.records import (
    FLAG_BITS,
    IS_MISSING,
    STARTS_RUN,
    Criterion,
    CurrentNode,
    GrowthParams,
    Scratch,
    SplitInfo,
    Targets,
)
from gaintree.kernels.split_info import (
    LEFT,
    MISSING_SUM,
    OFFSET,
    SCANNED,
    begin_split,
    begin_threshold,
    consider_cut,
    consider_evenly,
    finish_split,
    is_barred,
    uneven_penalty,
)
from gaintree.kernels.split_selection import gain_to_compete

MIN_BLOCK, MAX_BLOCKS = 16, 4096
CUTS, LEAST, GREATEST = range(3)  # columns of `Scratch.blocks`

# Which of several nearly tied cuts wins depends on the order in which they are seen. So a block is
# skipped only if its bound is worse by this many tolerances.
_TIES_OF_SLACK = 64


@inlined
def block_size(n_entries: int, width: int, most_blocks: int) -> int:
    """The number of entries per block. A short list is a single block."""
    size = max(MIN_BLOCK, 4 * width)
    if n_entries < 3 * size:
        return n_entries
    return max(size if n_entries < 8192 else 4 * size, n_entries // most_blocks + 1)


@kernel
def add_blocks(
    targets: Targets,
    current: CurrentNode,
    entries: np.ndarray,
    size: int,
    before: np.ndarray,
    blocks: np.ndarray,
) -> None:
    """Sum the entries in blocks, and fill `before` and `blocks`.

    `before[b]` gets the statistics of all entries before block b, for b up to the number of blocks.
    `blocks[b]` gets the number of runs that start in the block (CUTS) and, if there are two
    statistics, the range of the running sum of the second within it (LEAST and GREATEST).
    """
    width, centre = current.width, current.centre
    # With two classes and no weights, counting the second class's entries gives both sums.
    is_plain_pair = width == 2 and targets.class_mask != 0 and len(targets.weights) == 0
    mask = np.uint32(targets.class_mask << FLAG_BITS)
    second_class = np.uint32(current.second_class << FLAG_BITS)
    clear(before[0], width)
    for block in range((len(entries) + size - 1) // size):
        members = entries[block * size : (block + 1) * size]
        first, second = before[block, 0], before[block, 1]
        least = greatest = second
        cuts = seconds = np.uint32(0)
        for place in range(len(members)):  # in 32 bits, which vectorises best
            cuts = np.uint32(cuts + (members[place] & STARTS_RUN))
            seconds = np.uint32(seconds + (np.uint32(members[place] & mask) == second_class))
        if is_plain_pair:
            first += len(members) - float(seconds)
            greatest = second = second + seconds
        elif width == 2:
            for entry in members:
                more_first, more_second = pair_of(targets, entry, centre)
                first += more_first
                second += more_second
                least = second if second < least else least
                greatest = second if second > greatest else greatest
        after = before[block + 1]
        after[0], after[1] = first, second
        if width > 2:
            for slot in range(2, width):
                after[slot] = before[block, slot]
            for entry in members:
                after[slot_of(targets, entry)] += row_weight(targets, entry)
        blocks[block, CUTS], blocks[block, LEAST], blocks[block, GREATEST] = cuts, least, greatest


@inlined
def cut_cost(criterion: Criterion, scanned: np.ndarray, first: float, second: float) -> float:
    """The cost of both sides of a cut of `scanned`, given the left side's two statistics."""
    left = pair_cost(criterion, first, second)
    return left + pair_cost(criterion, scanned[0] - first, scanned[1] - second)


@kernel
def least_cost_within(
    criterion: Criterion,
    width: int,
    sums: np.ndarray,
    before: np.ndarray,
    blocks: np.ndarray,
    block: int,
    stop: int,
) -> float:
    """A lower bound on the cost of every cut inside the blocks from `block` up to `stop`."""
    scanned, offset = sums[SCANNED], sums[OFFSET]
    if width == 2:  # cost is concave, so over a box it is least at a corner
        least, low, high = np.inf, np.inf, -np.inf
        for each in range(block, stop):
            low, high = min(low, blocks[each, LEAST]), max(high, blocks[each, GREATEST])
        for corner in cheapest_corners(criterion):
            first = offset[0] + before[stop if corner // 2 else block, 0]
            second = offset[1] + (high if corner % 2 else low)
            least = min(least, cut_cost(criterion, scanned, first, second))
        return least
    # The rows on either side of the span cost at least what they would cost alone. Each row inside
    # adds at least what it would add to the side that suits its class better.
    n_left = n_right = n_inside = left_terms = right_terms = 0.0
    for slot in range(width):
        left = offset[slot] + before[block, slot]
        right = max(scanned[slot] - offset[slot] - before[stop, slot], 0.0)
        n_left, left_terms = n_left + left, left_terms + term(criterion, left)
        n_right, right_terms = n_right + right, right_terms + term(criterion, right)
        n_inside += before[stop, slot] - before[block, slot]
    least = class_cost(criterion, n_left, left_terms) + class_cost(criterion, n_right, right_terms)
    for slot in range(width):
        inside = before[stop, slot] - before[block, slot]
        if inside > 0:
            left = offset[slot] + before[block, slot]
            right = max(scanned[slot] - offset[slot] - before[stop, slot], 0.0)
            share = max((left + inside) / (n_left + inside), (right + inside) / (n_right + inside))
            others = min(  # used only for Gini, whose terms are squares
                (left_terms - left * left) / (n_left + n_inside) ** 2,
                (right_terms - right * right) / (n_right + n_inside) ** 2,
            )
            least += inside * least_row_cost(criterion, share, others)
    return least


@kernel
def walk_pair(
    criterion: Criterion,
    targets: Targets,
    current: CurrentNode,
    members: np.ndarray,
    start: int,
    sums: np.ndarray,
    scan: int,
    split: SplitInfo,
) -> None:
    """Consider the cut before each entry of a block, in a node with two statistics.

    - `members`: the block's entries, which begin at position `start` of the node's list.
    - `sums`: `sums[LEFT]` holds the statistics left of the block.
    - `scan`: 0 if missing values go right, or 1 if left. The best cut records it in `split.scan`.
    """
    first, second, scanned = sums[LEFT, 0], sums[LEFT, 1], sums[SCANNED]
    lightest, heaviest = split.min_side, split.scanned_weight - split.min_side
    centre, tolerance, n_cuts = current.centre, current.tolerance, 0
    ceiling = split.cost + tolerance
    for place in range(len(members)):
        entry, weight = members[place], pair_weight(criterion, first, second)
        if entry & STARTS_RUN and start + place > 0 and lightest < weight < heaviest:
            n_cuts += 1
            cost = cut_cost(criterion, scanned, first, second)
            if cost <= ceiling and not (
                split.is_constrained
                and is_barred(
                    current, split, scanned, second if current.monotone_slot else first, weight
                )
            ):
                consider_cut(split, tolerance, cost, start + place, scan, weight)
                ceiling = split.cost + tolerance
        more_first, more_second = pair_of(targets, entry, centre)
        first += more_first
        second += more_second
    split.n_cuts += n_cuts


@kernel
def walk_classes(
    criterion: Criterion,
    targets: Targets,
    current: CurrentNode,
    members: np.ndarray,
    start: int,
    sums: np.ndarray,
    scan: int,
    split: SplitInfo,
) -> None:
    """Do as `walk_pair` does, for any number of classes. `sums[LEFT]` is updated as rows move.

    Among many classes, ties go to the more even cut: see `consider_evenly`.

    Cost is computed from a sum with one term per class. Moving a row changes one term on each side,
    so the work per row does not grow with the number of classes.
    """
    left, scanned, whole = sums[LEFT], sums[SCANNED], split.scanned_weight
    weight = left_terms = right_terms = 0.0
    for slot in range(current.width):
        weight += left[slot]
        left_terms += term(criterion, left[slot])
        right_terms += term(criterion, scanned[slot] - left[slot])
    lightest, heaviest = split.min_side, whole - split.min_side
    tolerance, n_cuts = current.tolerance, 0
    ceiling = split.cost + tolerance
    for place in range(len(members)):
        entry = members[place]
        if entry & STARTS_RUN and start + place > 0 and lightest < weight < heaviest:
            n_cuts += 1
            cost = class_cost(criterion, weight, left_terms)
            cost += class_cost(criterion, whole - weight, right_terms)
            if cost <= ceiling and not (
                split.is_constrained
                and is_barred(current, split, scanned, left[current.monotone_slot], weight)
            ):
                consider_evenly(split, tolerance, cost, start + place, scan, weight)
                ceiling = split.cost + tolerance
        moved, amount = slot_of(targets, entry), row_weight(targets, entry)
        had, rest = left[moved], scanned[moved] - left[moved]
        left_terms += term(criterion, had + amount) - term(criterion, had)
        right_terms += term(criterion, rest - amount) - term(criterion, rest)
        left[moved] = had + amount
        weight += amount
    split.n_cuts += n_cuts


@inlined
def cuts_within(blocks: np.ndarray, block: int, stop: int) -> float:
    """The number of cuts in the blocks from `block` up to `stop`."""
    count = 0.0
    for each in range(block, stop):
        count += blocks[each, CUTS]
    return count


@inlined
def start_block(sums: np.ndarray, before: np.ndarray, block: int, width: int) -> None:
    """Set `sums[LEFT]` to the statistics of all that lies left of this block."""
    for slot in range(width):
        sums[LEFT, slot] = sums[OFFSET, slot] + before[block, slot]


@kernel
def best_between_blocks(
    criterion: Criterion,
    current: CurrentNode,
    entries: np.ndarray,
    size: int,
    sums: np.ndarray,
    before: np.ndarray,
    split: SplitInfo,
) -> float:
    """The cost of a good cut between two blocks, if any is allowed.

    It tries every so many blocks, and then each block near the best of those.
    """
    least, left, width = np.inf, sums[LEFT], current.width
    n_blocks = (len(entries) + size - 1) // size
    step = int(math.sqrt(n_blocks))
    block, stop, best = step, n_blocks, 0
    while block < stop:
        if entries[block * size] & STARTS_RUN:
            start_block(sums, before, block, width)
            weight = weight_of(criterion, left, width)
            if split.min_side < weight < split.scanned_weight - split.min_side and not (
                split.is_constrained
                and is_barred(current, split, sums[SCANNED], left[current.monotone_slot], weight)
            ):
                cost = cost_of(criterion, left, width) + uneven_penalty(split, weight)
                cost += rest_cost(criterion, sums[SCANNED], left, width)
                if cost < least:
                    least, best = cost, block
        block += step
        if block >= stop and step > 1:
            # Among equal values few blocks begin with a cut, so then all are tried.
            block, stop = max(best - step + 1, 1), min(best + step, stop) if best else stop
            step = 1
    return least


@kernel
def search_sorted(
    criterion: Criterion,
    params: GrowthParams,
    targets: Targets,
    current: CurrentNode,
    total: np.ndarray,
    entries: np.ndarray,
    scratch: Scratch,
    score: float,
    split: SplitInfo,
) -> None:
    """Find the best threshold of a numeric column, and write it to `split`.

    - `total`: (width,) the node's statistics.
    - `entries`: the node's range of the column's list.
    - `score`: what this column must score to be selected, or NO_GAIN. If it cannot, or cannot gain
      `params.min_gain`, `split` may be left with a cut that is not its best. NaN asks for the best.
    """
    sums, before, blocks, width = scratch.sums, scratch.before, scratch.blocks, current.width
    n_known = len(entries)
    clear(sums[MISSING_SUM], width)
    while n_known and entries[n_known - 1] & IS_MISSING:
        n_known -= 1
        add_row(targets, entries[n_known], current.centre, sums[MISSING_SUM])
    begin_split(criterion, params, current, total, sums, split)
    split.n_known = n_known
    if n_known == 0:
        return
    known, size = entries[:n_known], block_size(n_known, width, len(before) - 2)
    n_blocks = 1 if size == n_known else (n_known + size - 1) // size
    clear(before[0], width)
    if n_blocks > 1:
        add_blocks(targets, current, known, size, before, blocks)
        blocks[0, CUTS] -= known[0] & STARTS_RUN  # no cut falls before the first entry
    slack, cost_to_beat = _TIES_OF_SLACK * current.tolerance, np.inf
    for scan in range(begin_threshold(criterion, params, current, total, sums, split)):
        for slot in range(width):
            sums[OFFSET, slot] = sums[MISSING_SUM, slot] if scan else 0.0
        # The cuts of these blocks leave enough weight on both sides, and so all count in `n_cuts`,
        # the number of cuts tried. Only such blocks can be skipped.
        first = 0 if is_bounded_at_the_ends(criterion) and n_blocks > 1 else 1
        last = n_blocks - first
        aside, heaviest = split.missing_weight * scan, split.scanned_weight - split.min_side
        while first < last and weight_of(criterion, before[first], width) + aside <= split.min_side:
            first += 1
        while first < last and weight_of(criterion, before[last], width) + aside >= heaviest:
            last -= 1
        if first < last and not np.isnan(score):
            n_cuts = cuts_within(blocks, first, last)
            gain = gain_to_compete(criterion, params, current, score, split.prior_bits, n_cuts)
            cost_to_beat = min(cost_to_beat, split.baseline - gain)
        if first < last:
            least = best_between_blocks(criterion, current, known, size, sums, before, split)
            cost_to_beat = min(cost_to_beat, least)
        block, span = 0, 2
        while block < n_blocks:
            stop = min(block + span, last)
            if first <= block < stop:
                least = least_cost_within(criterion, width, sums, before, blocks, block, stop)
                if least > min(cost_to_beat, split.cost) + slack:
                    split.n_cuts += int(cuts_within(blocks, block, stop))
                    block, span = stop, 2 * span
                    continue
                if stop > block + 1:
                    span = max((stop - block) // 3, 1)
                    continue
            if n_blocks == 1 or blocks[block, CUTS] > 0:
                start_block(sums, before, block, width)
                start = block * size
                members = known[start : start + size]
                if width == 2:
                    walk_pair(criterion, targets, current, members, start, sums, scan, split)
                else:
                    walk_classes(criterion, targets, current, members, start, sums, scan, split)
            block += 1
    finish_split(criterion, current, split)


@kernel
def forbid_close_cuts(
    targets: Targets, entries: np.ndarray, values: np.ndarray, min_gap: float
) -> None:
    """Set STARTS_RUN only on entries whose value exceeds the one before by more than `min_gap`.

    `values` is the column, of shape (n_rows,). No cut is then tried between closer neighbours.
    """
    for place in range(1, len(entries)):
        entry = entries[place]
        is_apart = (
            values[row_of(targets, entries[place - 1])] + min_gap < values[row_of(targets, entry)]
        )
        entries[place] = (entry | STARTS_RUN) - (0 if is_apart else STARTS_RUN)
