"""Choosing a tree's size by the loss on rows that it was not grown on."""

from collections.abc import Iterator

import numpy as np

from gaintree.learn.pruning.cost_complexity import survivors
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import Outcomes, of_classes
from gaintree.model.subtree_sums import families, sum_over_leaves, sum_over_subtrees
from gaintree.model.targets import TargetKind
from gaintree.model.tree import Tree
from gaintree.predict import Router

MAX_CLASSES_WITH_ESTIMATES = 256
"""Beyond it, a table of nodes by classes would be far larger than the tree."""
_ROUNDING = 1e-12

Trial = tuple[Tree, np.ndarray]
"""A tree grown without some rows, and their `arrivals` at its nodes."""


def has_estimates(outcomes: Outcomes) -> bool:
    """Whether a tree with these outcomes may keep shrunk estimates beside its counts."""
    return outcomes.n_classes <= MAX_CLASSES_WITH_ESTIMATES


def arrivals(tree: Tree, held_out: Dataset) -> np.ndarray:
    """Per node, the statistics of the held-out rows that pass through it.

    A number is measured from the target's `origin_at_root`. Of very many classes, only the weights
    in and outside the node's largest class are kept.
    """
    nodes, kind = Router(tree).route(held_out.cells).nodes, held_out.schema.target_kind
    if not has_estimates(tree.outcomes):
        stats, largest = np.zeros((tree.n_nodes, 2)), of_classes(tree.outcomes).largest
        for passed, labels, weights in _climb(tree, nodes, held_out):
            np.add.at(stats, (passed, (labels != largest[passed]).astype(int)), weights)
        return stats
    origin = kind.origin_at_root(tree.outcomes)
    stats = kind.statistics(nodes, tree.n_nodes, held_out.target, held_out.weights, origin)
    return sum_over_subtrees(tree, stats)


def _climb(tree: Tree, leaves: np.ndarray, rows: Dataset) -> Iterator[tuple[np.ndarray, ...]]:
    """Nodes, classes and weights of the rows, from their leaves up to the root a step at a time."""
    keys, n_classes = (
        leaves * np.int64(len(rows.schema.classes)) + rows.target,
        len(rows.schema.classes),
    )
    weights = rows.row_weights
    while len(keys):
        keys, places = np.unique(keys, return_inverse=True)
        weights, (nodes, labels) = np.bincount(places, weights), np.divmod(keys, n_classes)
        yield nodes, labels, weights
        keys, weights = (tree.parent[nodes] * n_classes + labels)[nodes > 0], weights[nodes > 0]


def errors_as_leaves(tree: Tree, stats: np.ndarray, kind: TargetKind) -> np.ndarray:
    """Per node, the weight misclassified, or the loss, if it predicted its `arrivals`."""
    if not has_estimates(tree.outcomes):
        return stats[:, 1]
    return kind.held_out_errors(stats, tree.outcomes.expected(), kind.origin_at_root(tree.outcomes))


def errors_by_pruning(
    tree: Tree, stats: np.ndarray, is_split: np.ndarray, kind: TargetKind
) -> np.ndarray:
    """The whole tree's errors under each column of `is_split`.

    Where a split has no branch for a value, the row stops there, and the split answers it.
    """
    errors, stopped = errors_as_leaves(tree, stats, kind), np.zeros(stats.shape)
    for splits, children, starts in families(tree):
        stopped[splits] = stats[splits] - np.add.reduceat(stats[children], starts)
    stopped[kind.weights_of(stopped) <= _ROUNDING * kind.weights_of(stats)] = 0
    # Among very many classes, the rows that stop are taken to be wrong.
    own = errors_as_leaves(tree, stopped, kind) if has_estimates(tree.outcomes) else stopped.sum(1)
    at_leaves = sum_over_leaves(tree, errors[:, None], is_split)[0]
    return np.asarray(at_leaves + own @ (is_split & survivors(tree, is_split)))
