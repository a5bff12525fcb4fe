"""The best split of a presorted category among many classes, from its runs of equal values.

A histogram of categories by classes would be far larger than the node, so each run is summarised
in a few numbers, and cuts are scored from the rows themselves.
"""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import class_cost, term
from gaintree.kernels.histogram import clear, slot_of, weigh
from gaintree.kernels.histogram_splitter import (
    KEY,
    START,
    STOP,
    begin_bins,
    largest_class_key,
    order_categories,
    score_multiway,
)
from gaintree.kernels.records import (
    IS_FRESH,
    IS_MISSING,
    NO_GAIN,
    Criterion,
    CurrentNode,
    GrowthParams,
    Scratch,
    SplitInfo,
    Targets,
)
from gaintree.kernels.sorted_splitter import walk_classes
from gaintree.kernels.split_info import LEFT, MISSING, finish_split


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
    """Fill a bin per run, and `sums[MISSING]`. Returns the summed cost of the known runs."""
    counts, start, n_bins, cost = sums[LEFT], 0, 0, 0.0
    clear(counts, width)
    clear(sums[MISSING], width)
    summaries[0, 0] = summaries[0, 1] = 0.0
    while start < len(entries):
        is_missing, stop = entries[start] & IS_MISSING, start + 1
        while stop < len(entries) and (is_missing or not entries[stop] & (IS_FRESH | IS_MISSING)):
            stop += 1
        for place in range(start, stop):
            counts[slot_of(targets, entries[place])] += weigh(targets, entries[place])
        largest, most, weight, terms = 0, 0.0, 0.0, 0.0
        for place in range(start, stop):  # a class is taken, and cleared, at its first row
            slot = int(np.int64(slot_of(targets, entries[place])))
            amount, counts[slot] = counts[slot], 0.0
            if amount > most or (amount == most and slot < largest):
                largest, most = slot, amount
            weight += amount
            terms += term(criterion, amount)
            if is_missing:
                sums[MISSING, slot] += amount
        if not is_missing:
            n_bins += 1
            cost += class_cost(criterion, weight, terms)
        summary = summaries[0 if is_missing else n_bins]
        summary[0], summary[1], summary[START], summary[STOP] = weight, 0.0, start, stop
        summary[KEY] = largest_class_key(total, largest, most, weight)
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
    """Find the split that `search_histogram` would."""
    sums, width = scratch.sums, current.width
    cost = summarise_runs(criterion, targets, width, total, entries, sums, summaries, split)
    split.is_summarised = True
    is_subset = not params.is_multiway
    if not begin_bins(criterion, params, current, total, is_subset, summaries, scratch, split):
        return
    order = scratch.order[: split.n_present]
    if not is_subset:
        score_multiway(criterion, params, current, summaries, order, split)
        if split.gain > NO_GAIN:  # a summary looks like a single class, which costs nothing
            split.gain -= cost
        return
    scan = int(np.int64(0))  # a plain 0 would compile the callees once more
    order_categories(criterion, params, current, total, summaries, scan, order, scratch.keys, split)
    lined_up, count = scratch.spare, np.int64(0)
    for bin in order:
        start = int(summaries[bin, START])
        for place in range(start, int(summaries[bin, STOP])):
            lined_up[count] = (entries[place] | IS_FRESH) - (0 if place == start else IS_FRESH)
            count += 1
    clear(sums[LEFT], width)
    walk_classes(criterion, targets, current, lined_up[:count], scan, sums, scan, split)
    rows_left, n_left = split.position, 0
    while rows_left > 0:  # the cut's position is in rows, and must be in bins
        rows_left -= int(summaries[order[n_left], STOP] - summaries[order[n_left], START])
        split.position = n_left = n_left + 1
    finish_split(criterion, current, split)
