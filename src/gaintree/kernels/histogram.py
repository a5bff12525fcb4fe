"""Adding up the statistics of listed rows."""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import (
    FLAG_BITS,
    IS_FRESH,
    IS_MISSING,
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
    return u64(targets.slot_of[class_of(targets, entry)])


@inlined
def weigh(targets: Targets, entry: int) -> float:
    return targets.weights[row_of(targets, entry)] if len(targets.weights) else 1.0


@inlined
def has_whole_counts(targets: Targets) -> bool:
    """Whether every statistic is a count of rows, so that histograms can be subtracted exactly."""
    return len(targets.weights) == 0 and len(targets.values) == 0


@inlined
def pair_of(targets: Targets, entry: int, centre: float) -> tuple[float, float]:
    """A row's two statistics, in regression or in a node with two classes."""
    weight = weigh(targets, entry)
    if len(targets.values):
        return weight, weight * (targets.values[row_of(targets, entry)] - centre)
    second = weight * targets.slot_of[class_of(targets, entry)]
    return weight - second, second


@inlined
def add_row(targets: Targets, entry: int, centre: float, stats: np.ndarray) -> None:
    if len(targets.values):
        weight, amount = pair_of(targets, entry, centre)
        stats[0] += weight
        stats[1] += amount
    else:
        stats[slot_of(targets, entry)] += weigh(targets, entry)


@inlined
def clear(stats: np.ndarray, width: int) -> None:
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
    """Add rows to the histograms of coded columns, from `first` on. Classes take a `sign`.

    Going row by row reads one cache line of codes, and keeps successive additions apart.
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
            weight, slot = sign * weigh(targets, entry), slot_of(targets, entry)
            for column in range(len(histogram_starts)):
                histogram[u64(histogram_starts[column] + row_codes[column]), slot] += weight


@kernel
def count_runs(
    targets: Targets, current: CurrentNode, entries: np.ndarray, histogram: np.ndarray
) -> int:
    """Fill the histogram of a presorted category with a bin per value present; count those."""
    bin, width, centre = 0, current.width, current.centre
    clear(histogram[0], width)
    for entry in entries:
        if entry & IS_MISSING:
            add_row(targets, entry, centre, histogram[0])
            continue
        if entry & IS_FRESH or bin == 0:
            bin += 1
            clear(histogram[bin], width)
        add_row(targets, entry, centre, histogram[bin])
    return bin
