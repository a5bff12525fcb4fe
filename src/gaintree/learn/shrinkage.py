"""Pulling each node's estimate toward its ancestors', so that small leaves claim less.

This is hierarchical shrinkage (Agarwal and others, 2022): the change that a split makes to the
estimate is scaled by rows / (rows + strength), where the rows are those that it divided.
"""

from dataclasses import replace

import numpy as np

from gaintree.model.outcomes import ClassOutcomes, choose_classes
from gaintree.model.tree import Tree

STRENGTHS = np.array([0.03, 0.25, 1, 2, 4, 8, 16, 32, 64])
_RETREAT = np.array([1, 0.5, 0.25, 0.1, 0.01, 0])


def estimates_at(tree: Tree, strengths: np.ndarray) -> np.ndarray:
    """Nodes by strengths by classes (or by 1, for a mean)."""
    outcomes = tree.outcomes
    if isinstance(outcomes, ClassOutcomes):
        seen = outcomes.counts() / outcomes.weight[:, None]
    else:
        seen = outcomes.mean[:, None]
    rows = outcomes.rows[tree.parent, None, None]
    estimates = rows / (rows + strengths[:, None]) * (seen - seen[tree.parent])[:, None]
    estimates[0] = seen[0]
    for nodes in tree.generations[1:]:
        estimates[nodes] += estimates[tree.parent[nodes]]
    return estimates


def shrunk(tree: Tree, strength: float) -> Tree:
    """A node is shrunk less where it would otherwise answer other than its own rows do."""
    outcomes = tree.outcomes
    if not isinstance(outcomes, ClassOutcomes):
        estimates = estimates_at(tree, np.array([strength]))[:, 0, 0]
        return replace(tree, outcomes=replace(outcomes, estimates=estimates))
    choices = estimates_at(tree, strength * _RETREAT).clip(0)
    answers = choose_classes(choices)
    agrees = answers == answers[:, -1:]  # the last is not shrunk at all
    estimates = choices[np.arange(tree.n_nodes), agrees.argmax(axis=1)]
    estimates /= estimates.sum(axis=1, keepdims=True)
    return replace(tree, outcomes=replace(outcomes, estimates=estimates))
