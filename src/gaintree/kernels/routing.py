"""Sending rows down a tree, with each split's policy for missing and unseen values.

`branch_for` gives the branch that one value takes at one node. `descend` applies it to many rows,
until each reaches a leaf or a split that has no branch for it.

A row that must go down every branch, as C4.5 does with a missing value, is called blended. `blend`
gives it the weighted average of the class probabilities of the nodes where it ends.

All values are floats. A numeric column has NaN for a missing value. A categorical one has the
category's code, MISSING_CODE, or another negative code for a category unseen in training.
"""

from typing import Any, NamedTuple

import numpy as np

from gaintree.kernels.compiler import EntryPoint, inlined, kernel
from gaintree.kernels.record import Int32, Record
from gaintree.kernels.records import EVERY_BRANCH, MISSING_CODE, NO_BRANCH

# The number of rows that are processed side by side in one batch, and the bytes in a cache line.
LANES, CACHE_LINE = 1024, 64
# Rows that have finished are removed from a batch only after this many steps, since removing them
# costs more than a step.
_STEPS_PER_ROUND = 3


class Link(Record):
    """A node's test. The three `_to` fields hold a branch, NO_BRANCH or EVERY_BRANCH."""

    threshold: float  # greater values take branch 1, and others branch 0; NaN for categories
    column: Int32
    first_child: Int32  # branch b leads to node first_child + b
    n_children: Int32
    missing_to: Int32  # for a missing value
    absent_to: Int32  # for a category that training had, but that this node does not list
    unseen_to: Int32  # for a category that training did not have
    category_start: Int32  # its part of `Routes.categories` and `Routes.category_branch`
    category_stop: Int32


class Routes(NamedTuple):
    """A tree's tests. The fields are arrays, or Python lists when single rows are predicted."""

    links: Any  # (n_nodes,) Link
    categories: Any  # the codes that each node lists, rising within a node
    category_branch: Any  # the branch of each of those


class RowBlock(NamedTuple):
    """Some rows' values in a flat array, in row-major or column-major order.

    A cell is at `values[row * row_step + column * column_step]`.
    """

    values: np.ndarray
    n_rows: int
    row_step: int
    column_step: int


@inlined
def value_at(block: RowBlock, row: int, column: int) -> float:
    place = np.int64(row) * block.row_step + np.int64(column) * block.column_step
    return np.float64(block.values[np.uint64(place)])


@inlined
def branch_for(routes: Routes, link: Link, value: float) -> int:
    """The branch that a value takes, or NO_BRANCH or EVERY_BRANCH."""
    if link.threshold == link.threshold:  # not NaN, so the column is numeric
        if value != value:
            return link.missing_to
        return 1 if value > link.threshold else 0
    if value < 0:
        return link.missing_to if value == MISSING_CODE else link.unseen_to
    code, place, count = (
        int(value),
        int(link.category_start),
        link.category_stop - link.category_start,
    )
    if code < count and routes.categories[place + code] == code:  # no earlier category is absent
        return routes.category_branch[place + code]
    # Otherwise find the code by binary search.
    while count > 1:
        half = count >> 1
        place += half if routes.categories[place + half] <= code else 0
        count -= half
    return routes.category_branch[place] if routes.categories[place] == code else link.absent_to


@EntryPoint
def take_branches(routes: Routes, node: int, values: np.ndarray, branches: np.ndarray) -> None:
    """Write to `branches` the branch that each of `values` takes at one node."""
    for row in range(len(values)):
        branches[row] = branch_for(routes, routes.links[node], values[row])


@inlined
def read_ahead(block: RowBlock, columns: np.ndarray, start: int, stop: int) -> bool:
    """Prefetch rows `start` up to `stop` of these columns into the processor's cache.

    Reading cells in memory order is far quicker than in the order in which a tree asks for them.
    The result means nothing; it only keeps the reads from being optimised away.
    """
    step, has_gap = max(CACHE_LINE // (block.values.itemsize * block.row_step), 1), False
    for column in columns:
        for row in range(start, stop, step):
            has_gap ^= np.isnan(value_at(block, row, column))
    return has_gap


@inlined
def step_down(
    routes: Routes, block: RowBlock, nodes: np.ndarray, rows: np.ndarray, reached: np.ndarray
) -> None:
    """Move each row of a batch down by one split.

    `reached[i]` is the node that row `rows[i]` has come to. If the row can take no single branch,
    `reached[i]` becomes NO_BRANCH or EVERY_BRANCH, and its final result is written to `nodes`.
    """
    for place in range(len(rows)):
        node = reached[place]
        if node >= 0:
            link = routes.links[np.uint64(node)]
            branch = branch_for(routes, link, value_at(block, rows[place], link.column))
            reached[place] = link.first_child + branch
            if branch < 0:
                reached[place], nodes[rows[place]] = branch, -1 if branch == EVERY_BRANCH else node


@EntryPoint
def descend(
    routes: Routes,
    block: RowBlock,
    ahead: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
    reached: np.ndarray,
) -> int:
    """Move every row of `block` to the node where it ends. Returns the number of blended rows.

    - `ahead`: the columns to prefetch, which may be none.
    - `nodes`: (n_rows,) on entry, the split at which each row starts. On return, the node where it
      ends, or -1 if it is blended.
    - `rows`, `reached`: (LANES,) scratch space for one batch.

    The rows of a batch go down one level at a time, so the processor overlaps their memory reads
    and has no jump to mispredict.
    """
    n_blended = 0
    for start in range(0, block.n_rows, len(rows)):
        moving = min(len(rows), block.n_rows - start)
        reached[0] = read_ahead(block, ahead, start, start + moving)
        for place in range(moving):
            rows[place], reached[place] = start + place, nodes[start + place]
        while moving:
            for _step in range(_STEPS_PER_ROUND):
                step_down(routes, block, nodes, rows[:moving], reached)
            still_moving = np.uint64(0)
            for place in range(moving):
                row, node = rows[place], reached[place]
                if node >= 0:
                    nodes[row], rows[still_moving], reached[still_moving] = node, row, node
                    still_moving += np.uint64(routes.links[np.uint64(node)].n_children > 0)
                else:
                    n_blended += node == EVERY_BRANCH
            moving = int(still_moving)
    return n_blended


class Blender(NamedTuple):
    """A classification tree's weights, and room for the stack that `blend_row` needs."""

    weight: np.ndarray  # (n_nodes,) training weight
    class_start: np.ndarray  # (n_nodes + 1,) where each node's part of the next two begins
    classes: np.ndarray  # the classes present in each node
    amounts: np.ndarray  # their weights
    nodes: np.ndarray  # (n_nodes,) the stack of nodes to visit
    shares: np.ndarray  # (n_nodes,) the share of the row that reaches each of those


@kernel
def blend_row(
    routes: Routes, blender: Blender, block: RowBlock, row: int, probabilities: np.ndarray
) -> int:
    """Add one row's class probabilities to `probabilities`, of shape (n_classes,).

    Where the row goes down every branch, it is shared out in proportion to the children's training
    weights. Returns the node at which the largest share ends.
    """
    nodes, shares, weight = blender.nodes, blender.shares, blender.weight
    nodes[0], shares[0], waiting = 0, 1.0, 1
    heaviest, greatest = 0, 0.0
    while waiting:
        waiting -= 1
        node, share = nodes[waiting], shares[waiting]
        link, branch = routes.links[node], NO_BRANCH
        if link.n_children:
            branch = branch_for(routes, link, value_at(block, row, link.column))
        if branch >= 0:
            nodes[waiting] = link.first_child + branch
            waiting += 1
        elif branch == EVERY_BRANCH:
            for child in range(link.first_child + link.n_children - 1, link.first_child - 1, -1):
                nodes[waiting], shares[waiting] = child, share * weight[child] / weight[node]
                waiting += 1
        else:
            for place in range(blender.class_start[node], blender.class_start[node + 1]):
                rate = blender.amounts[place] / weight[node]
                probabilities[blender.classes[place]] += share * rate
            if share > greatest * (1 + 1e-9):
                heaviest, greatest = node, share
    return heaviest


@EntryPoint
def blend(
    routes: Routes,
    blender: Blender,
    block: RowBlock,
    rows: np.ndarray,
    nodes: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Apply `blend_row` to these rows of `block`.

    `probabilities`, of shape (len(rows), n_classes), must start at zero. `nodes`, of shape
    (n_rows,), gets the node with the largest share of each of these rows.
    """
    for place in range(len(rows)):
        nodes[rows[place]] = blend_row(routes, blender, block, rows[place], probabilities[place])
