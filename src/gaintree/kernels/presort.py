"""Turning columns into presorted lists, and selecting rows from such lists.

Sorting integers is much quicker than `argsort`. So `pack_keys` turns each number into an int64 key
that sorts as the number does, and overwrites the key's lowest bits with a tag that says whose it
is:

    |    leading bits of the number    |   row   | class |
                                       ^ tag_bits        ^ 0

NumPy sorts the keys, and `unpack_keys` turns them into the entries that `records` describes.
Numbers that differ only in the overwritten bits may come out in the wrong order, which
`repair_order` corrects.
"""

import numpy as np

from gaintree.kernels.compiler import EntryPoint, kernel
from gaintree.kernels.records import FLAG_BITS, IS_MISSING, STARTS_RUN

# Bit patterns of float64: all but the sign, infinity, and a NaN, which sorts after all numbers.
_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_INFINITY = 0x7FF0_0000_0000_0000
MISSING_KEY = 0x7FF8_0000_0000_0000


@EntryPoint
def pack_keys(
    bits: np.ndarray, tags: np.ndarray, tag_bits: int, keys: np.ndarray, is_exact: np.ndarray
) -> None:
    """Write the sort keys of some columns to `keys`.

    - `bits`, `keys`: (n_columns, n_rows) int64. `bits` is a view of the float64 values.
    - `tags`: (n_rows,) each row's entry, without flags.
    - `is_exact`: (n_columns,) set to whether the tags overwrote only zeros, so that the keys alone
      give the column's order.
    """
    low = (1 << tag_bits) - 1
    for column in range(len(bits)):
        source, packed, dropped = bits[column], keys[column], np.int64(0)
        for row in range(len(source)):
            magnitude = source[row] & _MAGNITUDE
            key = -magnitude if source[row] < 0 else magnitude
            key = MISSING_KEY if magnitude > _INFINITY else key
            dropped |= key & low
            packed[row] = (key & ~low) | (np.int64(tags[row]) >> FLAG_BITS)
        is_exact[column] = dropped == 0


@kernel
def repair_order(keys: np.ndarray, values: np.ndarray, tag_bits: int, class_bits: int) -> bool:
    """Finish sorting one column's `keys` by their true `values`, with an insertion sort.

    Returns False, leaving the sort unfinished, if that would take more than four moves per key.
    """
    low, moves_left = (1 << tag_bits) - 1, 4 * len(keys)
    for place in range(1, len(keys)):
        key, hole = keys[place], place
        if (key ^ keys[place - 1]) >> tag_bits:
            continue
        value = values[(key & low) >> class_bits]
        while hole > 0 and values[(keys[hole - 1] & low) >> class_bits] > value:
            keys[hole] = keys[hole - 1]
            hole -= 1
        keys[hole] = key
        moves_left -= place - hole
        if moves_left < 0:
            return False
    return True


@EntryPoint
def unpack_keys(
    keys: np.ndarray,
    values: np.ndarray,
    tag_bits: int,
    class_bits: int,
    is_exact: np.ndarray,
    lists: np.ndarray,
    first: int,
) -> int:
    """Turn sorted keys into the entries of `lists`, from column `first` on.

    `keys`, `values` and `lists` have shape (n_columns, n_rows), and `is_exact` is from `pack_keys`.
    Returns n_columns when all are done. If `repair_order` gives up on a column, returns that
    column, which the caller must sort exactly before calling again.
    """
    low = (1 << tag_bits) - 1
    for column in range(first, len(keys)):
        packed, numbers, entries = keys[column], values[column], lists[column]
        if not is_exact[column] and not repair_order(packed, numbers, tag_bits, class_bits):
            return column
        for place in range(len(packed)):
            key = packed[place]
            flags = IS_MISSING if key >= MISSING_KEY else 0
            flags |= STARTS_RUN if place == 0 or (key ^ packed[place - 1]) >> tag_bits else 0
            entries[place] = (key & low) << FLAG_BITS | flags
        # If bits were lost, equal keys may hide different numbers, so compare the numbers.
        for place in range(1, 0 if is_exact[column] else len(packed)):
            if not entries[place] & (STARTS_RUN | IS_MISSING):
                row, previous = packed[place] & low, packed[place - 1] & low
                if numbers[row >> class_bits] != numbers[previous >> class_bits]:
                    entries[place] |= STARTS_RUN
    return len(keys)


@EntryPoint
def select_rows(
    lists: np.ndarray, n_rows: int, shift: int, moves: np.ndarray, kept: np.ndarray
) -> None:
    """Copy the entries of some rows from `lists` to `kept`, in order and with correct flags.

    - `n_rows`: the number of entries in each of `lists`.
    - `shift`: entry >> shift is the row.
    - `moves`: uint32 per row. The lowest bit says whether to keep the row. The other bits are
      subtracted from its entries, which lets the caller renumber the rows.
    - `kept`: (n_lists, rows kept + 1). The spare place is needed because, to avoid an `if`, every
      entry is written and only a kept one advances the position.
    """
    for column in range(len(lists)):
        # `pending` carries a dropped entry's STARTS_RUN flag on to the next entry kept.
        selected, count, pending = kept[column], np.uint64(0), np.uint32(0)
        for entry in lists[column, :n_rows]:
            move = moves[np.uint64(entry >> shift)]
            keep = np.uint32(move & 1)
            selected[count] = np.uint32(entry - (move ^ keep)) | pending
            pending = np.uint32((entry | pending) & (keep ^ STARTS_RUN))
            count += np.uint64(keep)
