"""Building a `Tree` from the node records that the growth kernels wrote.

Each thread writes its nodes to its own buffers, in the order that it grew them. Here the buffers
are joined and the nodes renumbered breadth first, so the tree is the same for any number of
threads. Each cut then gets its threshold, and each split its branches for missing and unseen
values.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gaintree.kernels.records import NO_BRANCH
from gaintree.learn.growth.presort import NO_INTS, Presorted
from gaintree.learn.growth.worker import Worker
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Cells
from gaintree.model.ragged import owners, spans
from gaintree.model.schema import Schema
from gaintree.model.tree import BLEND, STOP, Tree

Neighbours = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Looks up the training value on one side of each cut.

It takes two arrays: each cut's column, and the bin or row that its node recorded for that side.
"""


@dataclass(frozen=True)
class Grown:
    """A tree whose thresholds are exact midpoints, and the training values on either side of each.

    `low` and `high` have shape (n_nodes,), and are NaN where there is no threshold to move.
    `thresholds.py` uses them to put each threshold where the learner wants it.
    """

    tree: Tree
    low: np.ndarray
    high: np.ndarray


def midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Finite thresholds with low <= t < high, even beside infinity or between adjacent floats."""
    largest = np.finfo(np.float64).max
    with np.errstate(over="ignore", invalid="ignore"):
        middle = (low + high) / 2
        if not np.isfinite(middle).all():
            beside = np.where(low > -np.inf, low, np.nextafter(np.minimum(high, 1) - 1, -np.inf))
            middle = np.where(np.isfinite(middle), middle, beside.clip(-largest, largest))
    return np.where(middle < high, middle, low)


def assemble(workers: list[Worker], settings: Settings) -> Grown:
    """Build the tree that the workers grew, and empty the list `workers`.

    Their memory is freed on the way, since a tree with a leaf per row is as large as its table.
    """
    for worker in workers:
        worker.release_lists()
    presorted, records = workers[0].presorted, list(_joined_buffers(workers))
    workers.clear()
    schema, neighbours = presorted.dataset.schema, partial(values_at, presorted)
    return tree_of(schema, settings, records.pop(0), records[0], records[1], neighbours)


def _joined_buffers(workers: list[Worker]) -> tuple[np.ndarray, ...]:
    """Join all the threads' buffers, and return (nodes, class weights, categories).

    Where one thread grew a subtree for another, its root replaces the node that was handed over.
    """
    names = ("nodes", "class_weights", "categories")
    parts = [
        [getattr(worker.tree, name)[: worker.usage[name]] for worker in workers] for name in names
    ]
    if len(workers) == 1:
        return tuple(part[0] for part in parts)
    offsets = np.cumsum(
        [[0] * 3] + [[worker.usage[name] for name in names] for worker in workers], axis=0
    )
    for own, (node_offset, class_offset, category_offset) in zip(
        parts[0][1:], offsets[1:], strict=False
    ):
        own["first_child"] += node_offset
        own["class_start"] += class_offset
        own["class_stop"] += class_offset
        own["category_start"] += category_offset
        own["category_stop"] += category_offset
    nodes, class_weights, categories = (_concatenated(part) for part in parts)
    first_node = dict(zip(workers, offsets[:, 0].tolist(), strict=False))
    grafts = {
        first_node[origin] + replaced: first_node[worker] + root
        for worker in workers
        for origin, replaced, root in worker.grafts
    }
    for worker in workers:
        worker.grafts.clear()  # they refer to each other, which would keep every array alive
    for replaced, root in grafts.items():
        while root in grafts:  # it was given away again before it was split
            root = grafts[root]
        nodes[replaced] = nodes[root]
    return nodes, class_weights, categories


def _concatenated(parts: list[np.ndarray]) -> np.ndarray:
    """Concatenate record arrays as bytes, since NumPy would copy them field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def values_at(presorted: Presorted, columns: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The training value at each of `places`, in the matching entry of `columns`.

    A place is a bin if the column is coded, and a row if it is presorted.
    """
    is_coded = presorted.predictors.columns["coded"][columns] >= 0
    if not is_coded.any():
        return _cells_at(presorted.dataset.cells, places, columns).astype(np.float64)
    values = _cells_at(presorted.dataset.cells, np.where(is_coded, 0, places), columns)
    return np.where(is_coded, presorted.lowest[columns] + places, values)


def _cells_at(cells: Cells, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if cells.matrix is not None:
        return cells.matrix[rows, columns]
    values = np.empty(len(rows))
    for column, members in groups_of(columns):
        values[members] = cells.columns[column][rows[members]]
    return values


def groups_of(keys: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Group by key: each distinct key, which must not be negative, with its indices in `keys`."""
    order, sizes = keys.argsort(kind="stable"), np.bincount(keys)
    ends = sizes.cumsum()
    return [(key, order[ends[key] - sizes[key] : ends[key]]) for key in sizes.nonzero()[0].tolist()]


def breadth_first(first_child: np.ndarray, n_children: np.ndarray) -> np.ndarray:
    """The indices of the nodes that can be reached from node 0, in breadth-first order."""
    if len(first_child) < 256:
        firsts, counts, order = first_child.tolist(), n_children.tolist(), [0]
        for node in order:
            order.extend(range(firsts[node], firsts[node] + counts[node]))
        return np.array(order)
    generations = [np.zeros(1, np.int64)]
    while len(parents := generations[-1]):
        generations.append(spans(first_child[parents], n_children[parents])[1])
    return np.concatenate(generations)


def tree_of(
    schema: Schema,
    settings: Settings,
    nodes: np.ndarray,
    class_weights: np.ndarray,
    categories: np.ndarray,
    neighbours: Neighbours,
) -> Grown:
    """Convert the kernels' records, which `kernels/records.py` describes, into a tree.

    `nodes` has the root first, and its records point into `class_weights` and `categories`. A split
    on ordered categories was grown as a cut on their codes, and becomes a list of categories here.
    """
    nodes = nodes.take(breadth_first(nodes["first_child"], nodes["n_children"]))
    column, below, above = nodes["column"].copy(), nodes["below"], nodes["above"]
    first, last = nodes["category_start"], nodes["category_stop"]
    is_multiway = settings.learner.is_multiway
    kinds = [
        c.has_categories * (2 if settings.keeps_order(c) and not is_multiway else 1)
        for c in schema.columns
    ]
    # What each node tests: 0 a number, 1 categories, 2 ordered categories, -1 nothing (a leaf).
    kind = np.array([*kinds, -1], np.int8)[column]
    is_cut = kind % 2 == 0

    threshold = np.where(is_cut, np.inf, np.nan)
    low, high = np.full((2, len(nodes)), np.nan)
    cuts = (is_cut & (below >= 0)).nonzero()[0]
    low[cuts], high[cuts] = (neighbours(column[cuts], side[cuts]) for side in (below, above))
    threshold[cuts] = midpoints(low[cuts], high[cuts])

    n_listed = np.where(kind == 1, last - first, 0)
    if 2 in kinds:
        n_listed += (kind == 2) * np.array([len(c.categories) for c in schema.columns])[column]
    category_start, places = np.zeros(len(nodes) + 1, np.int64), NO_INTS
    if any(kinds):
        category_start, places = spans(np.where(kind == 1, first, 0), n_listed)
    if 2 in kinds:  # an ordered split lists every category, so that absent ones keep their order
        node = owners(category_start)
        codes, branches = places.astype(np.int32), (places > threshold[node]).astype(np.int32)
        listed = kind[node] == 1
        codes[listed], branches[listed] = (
            categories[f][places[listed]] for f in ("code", "branch")
        )
        threshold[kind == 2] = low[kind == 2] = np.nan
    else:
        codes, branches = categories["code"][places], categories["branch"][places]

    outcomes = schema.target_kind.outcomes_of_records(nodes, class_weights)
    missing_to = nodes["missing_to"].copy()
    splits = column, nodes["n_children"].copy(), threshold, category_start, codes, branches
    tree = Tree(*splits, missing_to, missing_to, missing_to, missing_to >= 0, outcomes)
    return Grown(with_fallbacks(tree, settings), low, high)


def with_fallbacks(tree: Tree, settings: Settings) -> Tree:
    """Set, by the learner's policy, where each split sends values that it has no branch for.

    Those are missing values, categories that were absent from the node's training rows, and
    categories that were unseen in all of training.
    """
    stop = np.full(tree.n_nodes, STOP, np.int32)
    if settings.learner.missing == "own_branch":
        missing_to, absent_to, unseen_to = np.maximum(tree.missing_to, stop), stop, stop
    elif settings.learner.missing == "either_side":
        absent_to = unseen_to = largest_branches(tree)
        missing_to = np.where(tree.missing_to == NO_BRANCH, absent_to, tree.missing_to)
    elif settings.options["missing"] == "largest":
        missing_to = unseen_to = largest_branches(tree)
        absent_to = stop
    else:
        missing_to = unseen_to = np.where(tree.n_children > 0, np.int32(BLEND), stop)
        absent_to = stop
    return replace(tree, missing_to=missing_to, absent_to=absent_to, unseen_to=unseen_to)


def largest_branches(tree: Tree) -> np.ndarray:
    """Each split's heaviest branch, the first in a tie, or STOP at a leaf; shape (n_nodes,)."""
    largest, splits = np.full(tree.n_nodes, STOP, np.int32), tree.n_children.nonzero()[0]
    if len(splits):
        weight, starts = tree.outcomes.weight[1:], tree.first_child[splits] - 1
        most = np.maximum.reduceat(weight, starts).repeat(tree.n_children[splits])
        leaders = (weight * (1 + 1e-9) >= most).nonzero()[0]
        largest[splits] = leaders[leaders.searchsorted(starts)] - starts
    return largest
