"""Dividing a node's lists among its children, so that each child's lists stay sorted."""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.histogram import u64
from gaintree.kernels.records import EVERY_BRANCH, IS_FRESH, CurrentNode, NodeBuffers, Scratch


@kernel
def partition_in_two(
    entries: np.ndarray, shift: int, side: np.ndarray, sides: np.ndarray, spare: np.ndarray
) -> None:
    """Stable and branch-free. A side that misses a fresh entry owes the flag to its next one."""
    one = u64(1)
    left = right = left_owes = right_owes = u64(0)
    for start in range(0, len(entries), len(sides)):
        batch = entries[start : start + len(sides)]
        for place in range(len(batch)):  # apart from the stores, these cache misses overlap
            sides[place] = side[u64(batch[place]) >> u64(shift)]
        for place in range(len(batch)):
            entry, goes_right = u64(batch[place]), u64(sides[place])
            goes_left = goes_right ^ one
            entries[left] = as_left = entry | left_owes
            spare[right] = as_right = entry | right_owes
            left_owes, right_owes = as_left & goes_right, as_right & goes_left
            left += goes_left
            right += goes_right
    for place in range(right):
        entries[left + u64(place)] = spare[place]


@kernel
def partition_in_many(
    entries: np.ndarray, shift: int, current: CurrentNode, buffers: NodeBuffers, scratch: Scratch
) -> None:
    """Divide the current node's range. Rows that go down every branch make the list longer."""
    n_branches, length = current.n_branches, current.stop - current.start
    branch, bounds, shares = buffers.branch, buffers.bounds, buffers.shares
    spare, free, last_run = scratch.spare, scratch.next_free, scratch.last_run
    for place in range(length):
        spare[place] = entries[bounds[0] + place]
    for child in range(n_branches):
        free[child], last_run[child] = bounds[child], -1
    run = np.int64(0)
    for entry in spare[:length]:
        run += np.int64(entry & IS_FRESH)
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
