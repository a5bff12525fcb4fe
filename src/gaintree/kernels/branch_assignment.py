"""Marking each row of a node with its branch under the chosen split.

There is one function for each way in which a column is stored. They record the split in the node,
and the branch of each row in `branch`, of shape (n_rows,); `growing.mark_rows` marks the rows of a
coded column itself. `lay_out_children` then counts the marks to find each child's range of the
lists.

`branch_of` gives the branch of each histogram bin, with missing values at index 0, and `categories`
is room for the `CategoryBranch` records of the split.
"""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import EPS
from gaintree.kernels.histogram import row_of, row_weight
from gaintree.kernels.records import (
    EVERY_BRANCH,
    IS_MISSING,
    NO_BRANCH,
    STARTS_RUN,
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
    """Mark rows for a split on a presorted numeric column. Returns the number of branches."""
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
    """Mark rows for a split on a presorted categorical column, whose `codes` are (n_rows,).

    Lists the categories present in `categories`, and returns their number.
    """
    run = 0
    for entry in entries:
        row = row_of(targets, entry)
        if entry & IS_MISSING:
            branch[row] = branch_of[0]
            continue
        if entry & STARTS_RUN or run == 0:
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
    """Record a split on a coded column, and return the number of categories listed.

    A categorical split lists its categories. A numeric one lists none, and sets `node.below` and
    `node.above` to the bins on either side of its threshold.
    """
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
    """Set `buffers.bounds` to the children's ranges of the lists, beginning at `start`.

    `members` are the node's entries, already marked in `buffers.branch`. A plain two-way split also
    fills `buffers.side`. If rows are spread, `buffers.shares` gets each child's share of the weight
    of the rows with a known value, and its range includes room for the spread rows.
    """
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
            shares[chosen] += row_weight(targets, entry)
            known_weight += row_weight(targets, entry)
    bounds[0] = start
    for child in range(n_branches):
        share = shares[child] / known_weight if is_spread else 0.0
        shares[child] = share if share > EPS else 0.0
        bounds[child + 1] += bounds[child] + (n_spread if share > EPS else 0)
