"""Finding the best split of a presorted categorical column in a node with many classes.

A histogram of categories by classes would be far larger than the node. So each category, which is
one run of the list, gets a bin with a summary of five numbers in place of its class weights:

    | weight | 0 | RUN_KEY | RUN_START | RUN_STOP |

These are its weight, a zero so that the first two sum to the weight as class weights would, its
sort key, and its range of the entries. The categories are sorted by key, their entries are lined up
in that order, and the cuts are scored from the rows themselves, as for a numeric column.
"""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import class_cost, term
from gaintree.kernels.histogram import clear, row_weight, slot_of
from gaintree.kernels.histogram_splitter import (
    RUN_KEY,
    RUN_START,
    RUN_STOP,
    begin_bins,
    largest_class_key,
    order_categories,
    score_multiway,
)
from gaintree.kernels.records import (
    IS_MISSING,
    NO_GAIN,
    STARTS_RUN,
    Criterion,
    CurrentNode,
    GrowthParams,
    Scratch,
    SplitInfo,
    Targets,
)
from gaintree.kernels.sorted_splitter import walk_classes
from gaintree.kernels.split_info import LEFT, MISSING_SUM, finish_split


@kernel
def summarise_runs(
    criterion: Criterion,
    targets: Targets,
    width: int,
    total: np.ndarray,
    entries: np.ndarray,
    sums: np.ndarray,
    summaries: np.ndarray,
    split: SplitInfo,
) -> float:
    """Write one bin of `summaries` per run, with the missing values in bin 0.

    Also sets `split.n_bins`, and puts the class weights of the missing values in
    `sums[MISSING_SUM]`. Returns the summed cost of the other runs.
    """
    counts, start, n_bins, cost = sums[LEFT], 0, 0, 0.0
    clear(counts, width)
    clear(sums[MISSING_SUM], width)
    summaries[0, 0] = summaries[0, 1] = 0.0
    while start < len(entries):
        is_missing, stop = entries[start] & IS_MISSING, start + 1
        while stop < len(entries) and (is_missing or not entries[stop] & (STARTS_RUN | IS_MISSING)):
            stop += 1
        for place in range(start, stop):
            counts[slot_of(targets, entries[place])] += row_weight(targets, entries[place])
        largest, most, weight, terms = 0, 0.0, 0.0, 0.0
        for place in range(start, stop):  # a class is taken, and cleared, at its first row
            slot = int(np.int64(slot_of(targets, entries[place])))
            amount, counts[slot] = counts[slot], 0.0
            if amount > most or (amount == most and slot < largest):
                largest, most = slot, amount
            weight += amount
            terms += term(criterion, amount)
            if is_missing:
                sums[MISSING_SUM, slot] += amount
        if not is_missing:
            n_bins += 1
            cost += class_cost(criterion, weight, terms)
        summary = summaries[0 if is_missing else n_bins]
        summary[0], summary[1], summary[RUN_START], summary[RUN_STOP] = weight, 0.0, start, stop
        summary[RUN_KEY] = largest_class_key(total, largest, most, weight)
        start = stop
    split.n_bins = n_bins
    return cost


@kernel
def search_runs(
    criterion: Criterion,
    params: GrowthParams,
    targets: Targets,
    current: CurrentNode,
    total: np.ndarray,
    entries: np.ndarray,
    summaries: np.ndarray,
    scratch: Scratch,
    split: SplitInfo,
) -> None:
    """Find the split that `search_histogram` would with one order, and write it to `split`.

    - `total`: (width,) the node's class weights.
    - `entries`: the node's range of the column's list.
    - `summaries`: room for one bin per category, and one for missing values.
    """
    sums, width = scratch.sums, current.width
    cost = summarise_runs(criterion, targets, width, total, entries, sums, summaries, split)
    split.is_weight_only = True
    is_subset = not params.is_multiway
    if not begin_bins(criterion, params, current, total, is_subset, summaries, scratch, split):
        return
    order = scratch.order[: split.n_present]
    if not is_subset:
        score_multiway(criterion, params, current, summaries, order, split)
        if split.gain > NO_GAIN:  # each summary looked like one class, which has no cost
            split.gain -= cost
        return
    scan = int(np.int64(0))  # for a literal 0, Numba would compile the callees again
    order_categories(criterion, params, current, total, summaries, scan, order, scratch.keys, split)
    lined_up, count = scratch.spare, np.int64(0)
    for bin in order:
        start = int(summaries[bin, RUN_START])
        for place in range(start, int(summaries[bin, RUN_STOP])):
            lined_up[count] = (entries[place] | STARTS_RUN) - (0 if place == start else STARTS_RUN)
            count += 1
    clear(sums[LEFT], width)
    walk_classes(criterion, targets, current, lined_up[:count], scan, sums, scan, split)
    rows_left, n_left = split.position, 0
    while rows_left > 0:  # the cut's position is in rows, and must be in bins
        rows_left -= int(summaries[order[n_left], RUN_STOP] - summaries[order[n_left], RUN_START])
        split.position = n_left = n_left + 1
    finish_split(criterion, current, split)
