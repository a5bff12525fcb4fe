"""What a tree's nodes can be expected to show on new rows, as opposed to their training rows.

A split was chosen because it fits the training rows, so these overstate the difference that it
makes. Estimates are therefore built from the root down by hierarchical shrinkage (Agarwal and
others, 2022):

    estimate(child) = estimate(parent) + factor * (observed(child) - observed(parent))
    factor = reliability * evidence / (evidence + strength)
    evidence = sqrt(gain in bits * 4 * left rows * right rows / (left rows + right rows))

Validation chooses the strength. The reliability is 1 except for a split on categories, which is
also flattered by the choice of their grouping.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gaintree.kernels.criteria import ENTROPY, EPS, criterion_of
from gaintree.kernels.split_selection import category_reliability
from gaintree.learn import tuning
from gaintree.learn.learners.loss import Loss
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.learn.training import Training
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.tree import Tree


class Evidence:
    """How far each split of a two-way tree can be trusted. Arrays have one entry per node."""

    def __init__(self, tree: Tree, training: Training) -> None:
        self.tree, self._training = tree, training

    @cached_property
    def bits(self) -> np.ndarray:
        """The gain of each split, as in `kernels.split_selection.penalised_score`."""
        outcomes = self.tree.outcomes
        gains = savings(self.tree, outcomes.costs(criterion_of(ENTROPY)))
        if not isinstance(outcomes, ClassOutcomes):
            left = 1 - gains / np.where(outcomes.errors > 0, outcomes.errors, 1)
            gains = -outcomes.weight / 2 * np.log2(np.maximum(left, EPS))
        return np.maximum(gains, EPS)

    @cached_property
    def reliability(self) -> np.ndarray:
        """The share of each split's effect that is not due to the grouping of its categories."""
        tree, training = self.tree, self._training
        is_ordered = np.array([*map(training.settings.keeps_order, training.schema.columns), True])
        n_grouped = np.where(is_ordered[tree.column], 0, np.diff(tree.category_start)).clip(2)
        outcomes = tree.outcomes
        errors = outcomes.errors if isinstance(outcomes, ClassOutcomes) else 0.0
        bits, weight, per_category = self.bits, outcomes.weight, tuning.CATEGORY_BITS
        return np.clip(category_reliability(bits, n_grouped, weight, errors, per_category), 0, 1)  # type: ignore[arg-type]

    @cached_property
    def clarity(self) -> np.ndarray:
        """From 0 to 1: how far each split's gain exceeds what its search would find in noise."""
        n_cuts = np.append(self._training.root_search.n_cuts, 1)[self.tree.column]
        n_cuts = np.minimum(n_cuts, self.tree.outcomes.weight).clip(1)
        by_chance = 1 + tuning.THRESHOLD_BITS * np.log2(n_cuts)
        return np.asarray(1 / (1 + (by_chance / self.bits) ** 2))

    def pruning_costs(self, loss: Loss) -> np.ndarray:
        """Each node's loss as a leaf, plus its share of what the splits above it saved by luck.

        Pruning by these costs credits a split with only reliability^2 * clarity of its saving.
        """
        tree, costs = self.tree, loss.of_leaves(self.tree.outcomes)
        real_share = self.reliability**2 * self.clarity
        by_luck, inherited = savings(tree, costs) * (1 - real_share), np.zeros(tree.n_nodes)
        for nodes in tree.generations[1:]:
            parents = tree.parent[nodes]
            inherited[nodes] = (inherited[parents] + by_luck[parents]) / 2
        return np.asarray(costs + inherited)

    def estimates(self, strengths: np.ndarray) -> np.ndarray:
        """Probabilities of shape (nodes, strengths, classes), or means with a last axis of 1."""
        tree, outcomes, parents = self.tree, self.tree.outcomes, self.tree.parent
        weight = outcomes.weight
        if isinstance(outcomes, ClassOutcomes):
            observed = outcomes.counts() / weight[:, None]
        else:
            observed = outcomes.mean[:, None]
        rows = 4 * weight * (1 - weight / weight[parents]).clip(0)
        evidence = np.sqrt(rows * self.bits[parents])[:, None]
        factors = self.reliability[parents, None] * evidence / (evidence + strengths)
        estimates = factors[:, :, None] * (observed - observed[parents])[:, None]
        estimates[0] = observed[0]
        for nodes in tree.generations[1:]:
            estimates[nodes] += estimates[parents[nodes]]
        if isinstance(outcomes, ClassOutcomes):
            least = observed[0] * (tuning.UNSEEN_CLASS_ROWS / (weight + 1))[:, None, None]
            np.maximum(estimates, least, out=estimates)
            estimates /= np.einsum("nsc->ns", estimates)[:, :, None]
        return np.asarray(estimates)


def with_estimates(tree: Tree, estimates: np.ndarray) -> Tree:
    """The tree that predicts `estimates`, which are nodes by classes, or nodes by 1 for a mean."""
    outcomes = tree.outcomes
    if isinstance(outcomes, ClassOutcomes):
        return replace(tree, outcomes=replace(outcomes, estimates=estimates))
    return replace(tree, outcomes=replace(outcomes, estimates=estimates[:, 0]))
