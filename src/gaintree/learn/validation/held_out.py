"""The loss of a tree, and of each of its prunings, on rows that it was not grown on.

The held-out rows are routed once, and `arrivals` sums their statistics at every node that they
pass. The loss of any pruning then follows from those sums, without routing the rows again.
"""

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
"""With more classes, an array of shape (n_nodes, n_classes) would be far larger than the tree."""
_ROUNDING = 1e-12

Trial = tuple[Tree, np.ndarray]
"""A tree grown without some rows, and their `arrivals` at its nodes."""


def has_estimates(outcomes: Outcomes) -> bool:
    """Whether a tree with these outcomes may keep shrunk estimates beside its counts."""
    return outcomes.n_classes <= MAX_CLASSES_WITH_ESTIMATES


def arrivals(tree: Tree, held_out: Dataset) -> np.ndarray:
    """The statistics of the held-out rows that pass each node, of shape (n_nodes, n_statistics).

    For classes those are the class weights. A numeric target is measured from its `origin_at_root`.
    With more than `MAX_CLASSES_WITH_ESTIMATES` classes there are just two statistics: the weights
    in and outside the node's largest class.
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
    """Move the rows from their `leaves` up to the root, yielding (nodes, classes, weights) each
    step.

    Rows of one class at one node are merged.
    """
    n_classes = len(rows.schema.classes)
    keys = leaves * np.int64(n_classes) + rows.target
    weights = rows.row_weights
    while len(keys):
        keys, places = np.unique(keys, return_inverse=True)
        weights, (nodes, labels) = np.bincount(places, weights), np.divmod(keys, n_classes)
        yield nodes, labels, weights
        keys, weights = (tree.parent[nodes] * n_classes + labels)[nodes > 0], weights[nodes > 0]


def errors_as_leaves(tree: Tree, stats: np.ndarray, kind: TargetKind) -> np.ndarray:
    """Each node's held-out error if it were a leaf, of shape (n_nodes,). `stats` is `arrivals`.

    The error is the weight misclassified or, for a numeric target, its loss.
    """
    if not has_estimates(tree.outcomes):
        return stats[:, 1]
    return kind.held_out_errors(stats, tree.outcomes.expected(), kind.origin_at_root(tree.outcomes))


def errors_by_pruning(
    tree: Tree, stats: np.ndarray, is_split: np.ndarray, kind: TargetKind
) -> np.ndarray:
    """The whole tree's held-out error under each pruning, of shape (n_prunings,).

    `stats` is `arrivals`, and `is_split` has shape (n_nodes, n_prunings). Where a split has no
    branch for a row's value, the row stops there and gets that node's prediction.
    """
    errors, stopped = errors_as_leaves(tree, stats, kind), np.zeros(stats.shape)
    for splits, children, starts in families(tree):
        stopped[splits] = stats[splits] - np.add.reduceat(stats[children], starts)
    stopped[kind.weights_of(stopped) <= _ROUNDING * kind.weights_of(stats)] = 0
    # Among very many classes, the rows that stop are taken to be wrong.
    own = errors_as_leaves(tree, stopped, kind) if has_estimates(tree.outcomes) else stopped.sum(1)
    at_leaves = sum_over_leaves(tree, errors[:, None], is_split)[0]
    return np.asarray(at_leaves + own @ (is_split & survivors(tree, is_split)))
