"""Choosing a tree's size by the loss on rows that it was not grown on."""

import numpy as np

from gaintree.learn.pruning import families, sum_over_leaves
from gaintree.learn.statistics import group_statistics
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.tree import Tree
from gaintree.predict import Router

_LEAST_PROBABILITY = 1e-4

Trial = tuple[Tree, np.ndarray]
"""A tree grown without some rows, and their `arrivals` at its nodes."""


def arrivals(tree: Tree, held_out: Dataset) -> np.ndarray:
    """Per node, the statistics of the held-out rows that pass through it.

    They are class weights or, for regression, the weighted sums of 1, y and y², where y is
    taken from the mean at the root.
    """
    nodes, target = Router(tree).route(held_out.cells).nodes, held_out.target
    if not isinstance(tree.outcomes, ClassOutcomes):
        target = target - tree.outcomes.mean[0]
    n_classes = len(held_out.schema.classes)
    stats = group_statistics(nodes, tree.n_nodes, target, held_out.weights, n_classes)
    for splits, children, starts in families(tree):
        stats[splits] += np.add.reduceat(stats[children], starts)
    return stats


def errors_as_leaves(tree: Tree, stats: np.ndarray) -> np.ndarray:
    """Per node, the weight misclassified, or the squared error, if it answered its arrivals."""
    outcomes = tree.outcomes
    if isinstance(outcomes, ClassOutcomes):
        answers = outcomes.probabilities().argmax(axis=1)
        return stats.sum(axis=1) - stats[np.arange(len(stats)), answers]
    means = outcomes.mean if outcomes.estimates is None else outcomes.estimates
    return squared_errors(means - outcomes.mean[0], stats)


def squared_errors(offsets: np.ndarray, stats: np.ndarray) -> np.ndarray:
    """Of answers that are given, like the statistics, relative to the mean at the root."""
    return stats[..., 2] - 2 * offsets * stats[..., 1] + offsets**2 * stats[..., 0]


def log_losses(probabilities: np.ndarray, stats: np.ndarray) -> np.ndarray:
    """In bits. A floor keeps one surprise from outweighing everything else."""
    return -(stats * np.log2(np.maximum(probabilities, _LEAST_PROBABILITY))).sum(axis=-1)


def loss_by_pruning(tree: Tree, losses: np.ndarray, is_split: np.ndarray) -> np.ndarray:
    """The whole tree's loss under each column of `is_split`."""
    return sum_over_leaves(tree, losses[:, None], is_split)[0]
