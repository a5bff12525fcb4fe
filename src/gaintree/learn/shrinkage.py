"""Pulling each node's estimate toward its ancestors', so that small leaves claim less.

This is hierarchical shrinkage (Agarwal and others, 2022): the change that a split makes to the
estimate is scaled by rows / (rows + strength), where the rows are those that it divided. An uneven
split counts as the even one that is as sure, or a single row could claim all that its parent knows.
"""

from dataclasses import replace

import numpy as np

from gaintree.model.outcomes import ClassOutcomes, choose_classes
from gaintree.model.tree import Tree

STRENGTHS = np.array([0.03, 0.25, 1, 2, 4, 8, 16, 32, 64])
_RETREAT = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 0.9, 1])


def estimates_at(tree: Tree, strengths: np.ndarray, in_forest: bool = False) -> np.ndarray:
    """Nodes by strengths by classes (or by 1, for a mean). A forest's mean tames small leaves."""
    outcomes = tree.outcomes
    if isinstance(outcomes, ClassOutcomes):
        seen = outcomes.counts() / outcomes.weight[:, None]
    else:
        seen = outcomes.mean[:, None]
    own, divided = outcomes.weight, outcomes.weight[tree.parent]
    rows = (divided if in_forest else 4 * own * (1 - own / divided).clip(0))[:, None, None]
    estimates = rows / (rows + strengths[:, None]) * (seen - seen[tree.parent])[:, None]
    estimates[0] = seen[0]
    for nodes in tree.generations[1:]:
        estimates[nodes] += estimates[tree.parent[nodes]]
    return estimates


def with_estimates(tree: Tree, estimates: np.ndarray) -> Tree:
    outcomes = tree.outcomes
    if not isinstance(outcomes, ClassOutcomes):
        return replace(tree, outcomes=replace(outcomes, estimates=estimates[:, 0]))
    estimates, seen = estimates.clip(0), outcomes.counts() / outcomes.weight[:, None]
    estimates /= estimates.sum(axis=1, keepdims=True)
    return replace(tree, outcomes=replace(outcomes, estimates=agreeing(estimates, seen)))


def agreeing(estimates: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """In place: an estimate retreats toward the rates seen until it answers as they do."""
    answers = choose_classes(seen)
    if len(wrong := (choose_classes(estimates) != answers).nonzero()[0]):
        start, end = estimates[wrong, None], seen[wrong, None]
        choices = start * (1 - _RETREAT[:, None]) + end * _RETREAT[:, None]
        agrees = choose_classes(choices) == answers[wrong, None]
        estimates[wrong] = choices[np.arange(len(wrong)), agrees.argmax(axis=1)]
    return estimates
