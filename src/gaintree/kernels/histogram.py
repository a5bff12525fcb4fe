"""Adding up the statistics of listed rows."""

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import FLAG_BITS, IS_FRESH, IS_MISSING, Record, Targets

u64 = np.uint64  # an unsigned index spares Numba its test for a negative one


@inlined
def row_of(rows: Targets, entry: int) -> np.uint64:
    return u64(entry >> rows.shift)


@inlined
def class_of(rows: Targets, entry: int) -> np.uint64:
    if rows.class_mask:
        return u64((entry >> FLAG_BITS) & rows.class_mask)
    return u64(rows.labels[row_of(rows, entry)])


@inlined
def slot_of(rows: Targets, entry: int) -> np.uint64:
    return u64(rows.slot_of[class_of(rows, entry)])


@inlined
def weigh(rows: Targets, entry: int) -> float:
    return rows.weights[row_of(rows, entry)] if len(rows.weights) else 1.0


@inlined
def pair_of(rows: Targets, entry: int, mean: float) -> tuple[float, float]:
    """A row's two statistics, in regression or in a node with two classes."""
    weight = weigh(rows, entry)
    if len(rows.target):
        return weight, weight * (rows.target[row_of(rows, entry)] - mean)
    second = weight * rows.slot_of[class_of(rows, entry)]
    return weight - second, second


@inlined
def add_row(rows: Targets, entry: int, mean: float, stats: np.ndarray) -> None:
    if len(rows.target):
        weight, amount = pair_of(rows, entry, mean)
        stats[0] += weight
        stats[1] += amount
    else:
        stats[slot_of(rows, entry)] += weigh(rows, entry)


@inlined
def clear(stats: np.ndarray, width: int) -> None:
    stats[0] = stats[1] = 0.0
    for slot in range(2, width):
        stats[slot] = 0.0


@kernel
def count_codes(
    rows: Targets,
    mean: float,
    entries: np.ndarray,
    codes: np.ndarray,
    first: int,
    table_starts: np.ndarray,
    table: np.ndarray,
) -> None:
    """Add rows to the tables of counted columns, from `first` on.

    Going row by row reads one cache line of codes, and keeps successive additions apart.
    """
    for entry in entries:
        row_codes = codes[row_of(rows, entry), first:]
        if len(rows.target):
            weight, amount = pair_of(rows, entry, mean)
            for column in range(len(table_starts)):
                category = u64(table_starts[column] + row_codes[column])
                table[category, 0] += weight
                table[category, 1] += amount
        else:
            weight, slot = weigh(rows, entry), slot_of(rows, entry)
            for column in range(len(table_starts)):
                table[u64(table_starts[column] + row_codes[column]), slot] += weight


@kernel
def count_runs(rows: Targets, focus: Record, entries: np.ndarray, table: np.ndarray) -> int:
    """Fill the table of a sorted category with a row per category present, and count those."""
    category, width, mean = 0, focus.width, focus.centre
    clear(table[0], width)
    for entry in entries:
        if entry & IS_MISSING:
            add_row(rows, entry, mean, table[0])
            continue
        if entry & IS_FRESH or category == 0:
            category += 1
            clear(table[category], width)
        add_row(rows, entry, mean, table[category])
    return category
