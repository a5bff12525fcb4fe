"""Dividing a node's lists among its children, so that each child's lists stay sorted.

Entries keep their order within each child, so nothing is sorted again. Only the STARTS_RUN flags
need repair: when the first entry of a run goes to one child, the first entry of that run in every
other child must get the flag. Here `*` is the flag:

    value   *1  *2   2  *3          left    *1  *2
    side     L   R   L   R    ->    right   *2  *3
"""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.histogram import u64
from gaintree.kernels.records import EVERY_BRANCH, STARTS_RUN, CurrentNode, NodeBuffers, Scratch


@kernel
def partition_in_two(
    entries: np.ndarray, shift: int, side: np.ndarray, sides: np.ndarray, spare: np.ndarray
) -> None:
    """Reorder `entries` in place, with those of the left child before those of the right.

    - `shift`: entry >> shift is the row.
    - `side`: (n_rows,) 0 for a row that goes left, and 1 for right.
    - `sides`, `spare`: scratch space, for a batch of sides and for the right child's entries.

    The loop has no `if` for the processor to mispredict: each entry is written to both sides, and
    only its own side advances. `left_flag` and `right_flag` carry the STARTS_RUN flag of an entry
    that went the other way on to that side's next entry.
    """
    one = u64(1)
    left = right = left_flag = right_flag = u64(0)
    for start in range(0, len(entries), len(sides)):
        batch = entries[start : start + len(sides)]
        # Looking up the sides in a loop of their own lets their cache misses overlap.
        for place in range(len(batch)):
            sides[place] = side[u64(batch[place]) >> u64(shift)]
        for place in range(len(batch)):
            entry, goes_right = u64(batch[place]), u64(sides[place])
            goes_left = goes_right ^ one
            entries[left] = as_left = entry | left_flag
            spare[right] = as_right = entry | right_flag
            left_flag, right_flag = as_left & goes_right, as_right & goes_left
            left += goes_left
            right += goes_right
    for place in range(right):
        entries[left + u64(place)] = spare[place]


@kernel
def partition_in_many(
    entries: np.ndarray, shift: int, current: CurrentNode, buffers: NodeBuffers, scratch: Scratch
) -> None:
    """Divide the current node's range of the whole list `entries` among any number of children.

    Each row goes to the child that `buffers.branch` gives, within that child's `buffers.bounds`. A
    spread row is copied to every child that has a share, which makes the list longer.
    """
    n_branches, length = current.n_branches, current.stop - current.start
    branch, bounds, shares = buffers.branch, buffers.bounds, buffers.shares
    spare, free, last_run = scratch.spare, scratch.next_free, scratch.last_run
    for place in range(length):
        spare[place] = entries[bounds[0] + place]
    for child in range(n_branches):
        free[child], last_run[child] = bounds[child], -1
    run = np.int64(0)
    for entry in spare[:length]:
        run += np.int64(entry & STARTS_RUN)
        chosen = branch[u64(entry >> shift)]
        if chosen != EVERY_BRANCH:
            target = u64(chosen)
            entries[u64(free[target])] = entry | np.uint32(last_run[target] != run)
            free[target] += 1
            last_run[target] = run
            continue
        for child in range(n_branches):
            if shares[child] > 0:
                entries[free[child]] = entry | np.uint32(last_run[child] != run)
                free[child] += 1
                last_run[child] = run
