"""Marking each row of a node with its branch under the chosen split."""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import EPS
from gaintree.kernels.histogram import row_of, weigh
from gaintree.kernels.records import (
    EVERY_BRANCH,
    IS_FRESH,
    IS_MISSING,
    NO_BRANCH,
    GrowthParams,
    Node,
    NodeBuffers,
    SplitInfo,
    Targets,
)
from gaintree.kernels.split_info import missing_branch


@kernel
def mark_by_position(
    params: GrowthParams,
    targets: Targets,
    entries: np.ndarray,
    split: SplitInfo,
    branch: np.ndarray,
    node: Node,
) -> int:
    """A presorted number. Returns the number of branches."""
    n_known, missing_child = split.n_known, missing_branch(params, split)
    cut = split.position if split.position else n_known
    for place in range(len(entries)):
        chosen = missing_child if place >= n_known else 0 if place < cut else 1
        branch[row_of(targets, entries[place])] = chosen
    node.missing_to, node.below, node.above = missing_child, -1, -1
    if split.position:
        node.below = int(row_of(targets, entries[cut - 1]))
        node.above = int(row_of(targets, entries[cut]))
    return max(2, missing_child + 1)


@kernel
def mark_by_run(
    targets: Targets,
    entries: np.ndarray,
    codes: np.ndarray,
    branch_of: np.ndarray,
    branch: np.ndarray,
    categories: np.ndarray,
) -> int:
    """A presorted category. Lists those present and returns their number."""
    run = 0
    for entry in entries:
        row = row_of(targets, entry)
        if entry & IS_MISSING:
            branch[row] = branch_of[0]
            continue
        if entry & IS_FRESH or run == 0:
            categories[run].code, categories[run].branch = int(codes[row]), branch_of[run + 1]
            run += 1
        branch[row] = branch_of[run]
    return run


@kernel
def record_histogram_split(
    is_categorical: bool,
    n_bins: int,
    branch_of: np.ndarray,
    categories: np.ndarray,
    node: Node,
) -> int:
    """List the categories of a coded column and return their number, or note a threshold's bins."""
    count, below, above = 0, -1, -1
    for code in range(n_bins):
        chosen = branch_of[code + 1]
        if is_categorical and chosen != NO_BRANCH:
            categories[count].code, categories[count].branch = code, chosen
            count += 1
        below = code if chosen == 0 else below
        above = code if chosen == 1 and above < 0 else above
    node.below, node.above = below if above >= 0 else -1, above
    return count


@kernel
def lay_out_children(
    targets: Targets,
    members: np.ndarray,
    start: int,
    n_branches: int,
    is_spread: bool,
    buffers: NodeBuffers,
) -> None:
    """Find each child's range in the lists and, if rows are spread, its share of them."""
    bounds, shares, branch = buffers.bounds, buffers.shares, buffers.branch
    if n_branches == 2 and not is_spread:
        n_right = np.int64(0)
        for entry in members:
            row = row_of(targets, entry)
            buffers.side[row] = branch[row]
            n_right += np.int64(branch[row])
        bounds[0], bounds[2] = start, start + len(members)
        bounds[1] = bounds[2] - n_right
        return
    for child in range(n_branches):
        bounds[child + 1], shares[child] = 0, 0.0
    n_spread, known_weight = 0, 0.0
    for entry in members:
        chosen = branch[row_of(targets, entry)]
        if chosen == EVERY_BRANCH:
            n_spread += 1
            continue
        bounds[chosen + 1] += 1
        if is_spread:
            shares[chosen] += weigh(targets, entry)
            known_weight += weigh(targets, entry)
    bounds[0] = start
    for child in range(n_branches):
        share = shares[child] / known_weight if is_spread else 0.0
        shares[child] = share if share > EPS else 0.0
        bounds[child + 1] += bounds[child] + (n_spread if share > EPS else 0)
