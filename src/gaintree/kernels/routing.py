"""Sending rows down a tree, with each split's policy for missing and unseen values."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.kernels.compiler import EntryPoint, inlined, kernel
from gaintree.kernels.record import Int32, Record
from gaintree.kernels.records import EVERY_BRANCH, MISSING_CODE, NO_BRANCH

LANES, CACHE_LINE = 1024, 64
_STEPS_PER_ROUND = 3
"""Rows that have come to a leaf leave their lanes only so often, which costs more than a step."""


class Link(Record):
    """A node's test, as the kernels read it."""

    threshold: float  # NaN for a split on categories
    column: Int32
    first_child: Int32
    n_children: Int32
    missing_to: Int32
    absent_to: Int32
    unseen_to: Int32
    category_start: Int32
    category_stop: Int32


class Routes(NamedTuple):
    links: Any
    categories: Any
    category_branch: Any


class RowBlock(NamedTuple):
    """Some rows' values, in either order: see `value_at`."""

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
    if link.threshold == link.threshold:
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
    while count > 1:
        half = count >> 1
        place += half if routes.categories[place + half] <= code else 0
        count -= half
    return routes.category_branch[place] if routes.categories[place] == code else link.absent_to


@EntryPoint
def take_branches(routes: Routes, node: int, values: np.ndarray, branches: np.ndarray) -> None:
    for row in range(len(values)):
        branches[row] = branch_for(routes, routes.links[node], values[row])


@inlined
def read_ahead(block: RowBlock, columns: np.ndarray, start: int, stop: int) -> bool:
    """Bring these cells into the cache in order, which is far quicker than as a tree asks for them.

    The result only keeps the reads from being optimised away.
    """
    step, has_gap = max(CACHE_LINE // (block.values.itemsize * block.row_step), 1), False
    for column in columns:
        for row in range(start, stop, step):
            has_gap ^= np.isnan(value_at(block, row, column))
    return has_gap


@inlined
def step_down(
    routes: Routes, block: RowBlock, nodes: np.ndarray, lanes: np.ndarray, turns: np.ndarray
) -> None:
    """Move each lane's row one split on. One that stops or is blended keeps that as its turn."""
    for lane in range(len(lanes)):
        node = turns[lane]
        if node >= 0:
            link = routes.links[np.uint64(node)]
            branch = branch_for(routes, link, value_at(block, lanes[lane], link.column))
            turns[lane] = link.first_child + branch
            if branch < 0:
                turns[lane], nodes[lanes[lane]] = branch, -1 if branch == EVERY_BRANCH else node


@EntryPoint
def descend(
    routes: Routes,
    block: RowBlock,
    ahead: np.ndarray,
    nodes: np.ndarray,
    lanes: np.ndarray,
    turns: np.ndarray,
) -> int:
    """Move each row from its split in `nodes` to its end; -1 if it is blended. Counts those.

    Rows go down in step, so the processor overlaps them and no step depends on a guess.
    """
    n_blended = 0
    for start in range(0, block.n_rows, len(lanes)):
        moving = min(len(lanes), block.n_rows - start)
        turns[0] = read_ahead(block, ahead, start, start + moving)
        for lane in range(moving):
            lanes[lane], turns[lane] = start + lane, nodes[start + lane]
        while moving:
            for _step in range(_STEPS_PER_ROUND):
                step_down(routes, block, nodes, lanes[:moving], turns)
            still_moving = np.uint64(0)
            for lane in range(moving):
                row, node = lanes[lane], turns[lane]
                if node >= 0:
                    nodes[row], lanes[still_moving], turns[still_moving] = node, row, node
                    still_moving += np.uint64(routes.links[np.uint64(node)].n_children > 0)
                else:
                    n_blended += node == EVERY_BRANCH
            moving = int(still_moving)
    return n_blended


class Blender(NamedTuple):
    """A classification tree's weights, and room for a stack as long as its nodes."""

    weight: np.ndarray
    class_start: np.ndarray
    classes: np.ndarray
    amounts: np.ndarray
    nodes: np.ndarray
    shares: np.ndarray


@kernel
def blend_row(
    routes: Routes, blender: Blender, block: RowBlock, row: int, probabilities: np.ndarray
) -> int:
    """Add up the answers of every node that a row reaches. Returns the heaviest of them."""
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
    for place in range(len(rows)):
        nodes[rows[place]] = blend_row(routes, blender, block, rows[place], probabilities[place])
