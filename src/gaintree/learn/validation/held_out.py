"""Choosing a tree's size by the loss on rows that it was not grown on."""

from collections.abc import Iterator

import numpy as np

from gaintree.learn.pruning.cost_complexity import survivors
from gaintree.learn.rows.statistics import group_statistics
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import ClassOutcomes, Outcomes
from gaintree.model.subtree_sums import families, sum_over_leaves, sum_over_subtrees
from gaintree.model.tree import Tree
from gaintree.predict import Router

MAX_CLASSES_WITH_ESTIMATES = 256
"""Beyond it, a table of nodes by classes would be far larger than the tree."""

Trial = tuple[Tree, np.ndarray]
"""A tree grown without some rows, and their `arrivals` at its nodes."""


def has_estimates(outcomes: Outcomes) -> bool:
    """Whether a tree with these outcomes may keep shrunk estimates beside its counts."""
    return (
        not isinstance(outcomes, ClassOutcomes) or outcomes.n_classes <= MAX_CLASSES_WITH_ESTIMATES
    )


def arrivals(tree: Tree, held_out: Dataset) -> np.ndarray:
    """Per node, the statistics of the held-out rows that pass through it.

    They are class weights or, for regression, the weighted sums of 1, y and y², where y is
    taken from the mean at the root. Of very many classes, only the weights in and outside the
    node's largest class are kept.
    """
    nodes, target = Router(tree).route(held_out.cells).nodes, held_out.target
    if not isinstance(tree.outcomes, ClassOutcomes):
        target = target - tree.outcomes.mean[0]
    elif tree.outcomes.n_classes > MAX_CLASSES_WITH_ESTIMATES:
        stats, largest = np.zeros((tree.n_nodes, 2)), tree.outcomes.largest
        for passed, labels, weights in _climb(tree, nodes, held_out):
            np.add.at(stats, (passed, (labels != largest[passed]).astype(int)), weights)
        return stats
    n_classes = len(held_out.schema.classes)
    stats = group_statistics(nodes, tree.n_nodes, target, held_out.weights, n_classes)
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


def errors_as_leaves(tree: Tree, stats: np.ndarray) -> np.ndarray:
    """Per node, the weight misclassified, or the squared error, if it answered its arrivals."""
    outcomes = tree.outcomes
    if isinstance(outcomes, ClassOutcomes):
        if outcomes.n_classes > MAX_CLASSES_WITH_ESTIMATES:
            return stats[:, 1]
        answers = outcomes.probabilities().argmax(axis=1)
        return stats.sum(axis=1) - stats[np.arange(len(stats)), answers]
    means = outcomes.mean if outcomes.estimates is None else outcomes.estimates
    return squared_errors(means - outcomes.mean[0], stats)


def errors_by_pruning(tree: Tree, stats: np.ndarray, is_split: np.ndarray) -> np.ndarray:
    """The whole tree's errors under each column of `is_split`.

    Where a split has no branch for a value, the row stops there, and the split answers it.
    """
    errors, stopped = errors_as_leaves(tree, stats), np.zeros(stats.shape)
    for splits, children, starts in families(tree):
        stopped[splits] = stats[splits] - np.add.reduceat(stats[children], starts)
    if not isinstance(tree.outcomes, ClassOutcomes):
        own = np.zeros(tree.n_nodes)  # a two-way split has a branch for every value
    elif tree.outcomes.n_classes > MAX_CLASSES_WITH_ESTIMATES:
        own = stopped.sum(axis=1)  # among so many classes, those rows are taken to be wrong
    else:
        own = errors_as_leaves(tree, stopped)
    return loss_by_pruning(tree, errors, is_split) + own @ (is_split & survivors(tree, is_split))


def squared_errors(offsets: np.ndarray, stats: np.ndarray) -> np.ndarray:
    """Of answers that are given, like the statistics, relative to the mean at the root."""
    return stats[..., 2] - 2 * offsets * stats[..., 1] + offsets**2 * stats[..., 0]


def loss_by_pruning(tree: Tree, losses: np.ndarray, is_split: np.ndarray) -> np.ndarray:
    """The whole tree's loss under each column of `is_split`."""
    return sum_over_leaves(tree, losses[:, None], is_split)[0]
