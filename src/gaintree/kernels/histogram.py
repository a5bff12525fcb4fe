"""Reading a row's statistics from its entry, and adding rows up into histograms.

A histogram is an array of shape (bins, width). Each bin holds the statistics of the node's rows
that have one value, and bin 0 those of the rows with a missing value. `records` shows the layout of
an entry.
"""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import (
    FLAG_BITS,
    IS_MISSING,
    STARTS_RUN,
    CurrentNode,
    Targets,
)

u64 = np.uint64  # an unsigned index spares Numba its test for a negative one


@inlined
def row_of(targets: Targets, entry: int) -> np.uint64:
    return u64(entry >> targets.shift)


@inlined
def class_of(targets: Targets, entry: int) -> np.uint64:
    if targets.class_mask:
        return u64((entry >> FLAG_BITS) & targets.class_mask)
    return u64(targets.labels[row_of(targets, entry)])


@inlined
def slot_of(targets: Targets, entry: int) -> np.uint64:
    """The slot of the entry's class among the statistics of the current node."""
    return u64(targets.class_slots[class_of(targets, entry)])


@inlined
def row_weight(targets: Targets, entry: int) -> float:
    return targets.weights[row_of(targets, entry)] if len(targets.weights) else 1.0


@inlined
def has_whole_counts(targets: Targets) -> bool:
    """Whether every statistic is a count of rows, so that histograms can be subtracted exactly."""
    return len(targets.weights) == 0 and len(targets.values) == 0


@inlined
def pair_of(targets: Targets, entry: int, centre: float) -> tuple[float, float]:
    """A row's two statistics, for a numeric target or in a node with two classes.

    numeric target    (weight, weight * (target - centre))
    two classes       (weight, 0) or (0, weight)
    """
    weight = row_weight(targets, entry)
    if len(targets.values):
        return weight, weight * (targets.values[row_of(targets, entry)] - centre)
    second = weight * targets.class_slots[class_of(targets, entry)]
    return weight - second, second


@inlined
def add_row(targets: Targets, entry: int, centre: float, stats: np.ndarray) -> None:
    """Add a row's statistics to `stats`, of shape (width,)."""
    if len(targets.values):
        weight, amount = pair_of(targets, entry, centre)
        stats[0] += weight
        stats[1] += amount
    else:
        stats[slot_of(targets, entry)] += row_weight(targets, entry)


@inlined
def clear(stats: np.ndarray, width: int) -> None:
    """Set the first `width` statistics to zero, and always at least two."""
    stats[0] = stats[1] = 0.0
    for slot in range(2, width):
        stats[slot] = 0.0


@kernel
def count_codes(
    targets: Targets,
    centre: float,
    sign: float,
    entries: np.ndarray,
    codes: np.ndarray,
    first: int,
    histogram_starts: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Add rows to the histograms of some consecutive coded columns.

    - `centre`: what is subtracted from a numeric target.
    - `sign`: 1 to add class weights, or -1 to subtract them. A numeric target is always added.
    - `codes`: (n_rows, n_coded) bin numbers, which are read from column `first` on.
    - `histogram_starts`: for each column to count, its bin 0 in `histogram`.

    Going row by row reads one cache line of codes at a time, and successive additions go to
    different bins, so none waits for the one before.
    """
    for entry in entries:
        row_codes = codes[row_of(targets, entry), first:]
        if len(targets.values):
            weight, amount = pair_of(targets, entry, centre)
            for column in range(len(histogram_starts)):
                bin = u64(histogram_starts[column] + row_codes[column])
                histogram[bin, 0] += weight
                histogram[bin, 1] += amount
        else:
            weight, slot = sign * row_weight(targets, entry), slot_of(targets, entry)
            for column in range(len(histogram_starts)):
                histogram[u64(histogram_starts[column] + row_codes[column]), slot] += weight


@kernel
def count_runs(
    targets: Targets, current: CurrentNode, entries: np.ndarray, histogram: np.ndarray
) -> int:
    """Fill the histogram of a presorted categorical column, with one bin per run.

    Returns the number of bins, not counting bin 0.
    """
    bin, width, centre = 0, current.width, current.centre
    clear(histogram[0], width)
    for entry in entries:
        if entry & IS_MISSING:
            add_row(targets, entry, centre, histogram[0])
            continue
        if entry & STARTS_RUN or bin == 0:
            bin += 1
            clear(histogram[bin], width)
        add_row(targets, entry, centre, histogram[bin])
    return bin
