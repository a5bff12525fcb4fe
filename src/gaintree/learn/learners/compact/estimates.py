"""Estimating each node's probabilities or mean on new rows, by shrinking the observed ones.

A split was chosen because it fits the training rows, so these overstate the difference that it
makes. Estimates are therefore built from the root down by hierarchical shrinkage (Agarwal and
others, 2022):

    estimate(child) = estimate(parent) + factor * (observed(child) - observed(parent))
    factor = reliability * evidence / (evidence + strength)
    evidence = sqrt(gain in bits * 4 * left rows * right rows / (left rows + right rows))

Validation chooses the strength. The reliability is 1 except for a split on categories, whose effect
is further overstated because their grouping was chosen to fit too. With groups, the bits and
the rows are both divided by the design effect of the split's column: see `rows/dependence.py`.
"""

from functools import cached_property

import numpy as np

from gaintree.kernels.criteria import EPS, gain_in_bits, minority_weight
from gaintree.kernels.split_selection import category_reliability
from gaintree.learn import tuning
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.learn.training import Training
from gaintree.model.targets.records import ClassLoss
from gaintree.model.tree import Tree


class Evidence:
    """How far each split of a two-way tree can be trusted. Arrays have one entry per node."""

    def __init__(self, tree: Tree, training: Training) -> None:
        self.tree, self._training, self.kind = tree, training, training.schema.target_kind

    @cached_property
    def bits(self) -> np.ndarray:
        """The gain of each split, as in `kernels.split_selection.penalised_score`."""
        outcomes, criterion = self.tree.outcomes, self.kind.criterion
        gains = savings(self.tree, outcomes.costs(criterion))
        errors = np.where(outcomes.errors > 0, outcomes.errors, 1)
        bits = gain_in_bits(criterion, gains, errors, outcomes.weight) / self.design_effects
        return np.asarray(np.maximum(bits, EPS))

    @cached_property
    def design_effects(self) -> np.ndarray:
        """The design effect of each split's column. It is 1 at a leaf, and without groups."""
        by_column = np.ones(len(self._training.schema.columns) + 1)
        by_column[:-1] = self._training.design_effects
        return np.asarray(by_column[self.tree.column])

    @cached_property
    def reliability(self) -> np.ndarray:
        """The share of each split's effect that is not due to the grouping of its categories."""
        tree, training = self.tree, self._training
        is_ordered = np.array([*map(training.settings.keeps_order, training.schema.columns), True])
        n_grouped = np.where(is_ordered[tree.column], 0, np.diff(tree.category_start)).clip(2)
        outcomes = tree.outcomes
        errors = minority_weight(self.kind.criterion, outcomes.errors)
        bits, weight, per_category = self.bits, outcomes.weight, tuning.CATEGORY_BITS
        return np.clip(category_reliability(bits, n_grouped, weight, errors, per_category), 0, 1)  # type: ignore[arg-type]

    @cached_property
    def clarity(self) -> np.ndarray:
        """From 0 to 1: how far each split's gain exceeds what its search would find in noise.

        It is 1 / (1 + (gain expected by chance / gain)^2), with both in bits.
        """
        n_cuts = np.append(self._training.root_search.n_cuts, 1)[self.tree.column]
        n_cuts = np.minimum(n_cuts, self.tree.outcomes.weight).clip(1)
        by_chance = 1 + tuning.THRESHOLD_BITS * np.log2(n_cuts)
        return np.asarray(1 / (1 + (by_chance / self.bits) ** 2))

    def pruning_costs(self, loss: ClassLoss) -> np.ndarray:
        """Each node's loss as a leaf, plus its share of what the splits above it saved by luck.

        Pruning by these costs credits a split with only reliability^2 * clarity of its saving.
        """
        tree, costs = self.tree, self.kind.leaf_losses(self.tree.outcomes, loss)
        real_share = self.reliability**2 * self.clarity
        by_luck, inherited = savings(tree, costs) * (1 - real_share), np.zeros(tree.n_nodes)
        for nodes in tree.generations[1:]:
            parents = tree.parent[nodes]
            inherited[nodes] = (inherited[parents] + by_luck[parents]) / 2
        return np.asarray(costs + inherited)

    def estimates(self, strengths: np.ndarray) -> np.ndarray:
        """Shrunk probabilities, of shape (n_nodes, n_strengths, n_classes).

        For a numeric target they are means, and the last axis has length 1.
        """
        tree, outcomes, parents = self.tree, self.tree.outcomes, self.tree.parent
        weight, observed = outcomes.weight, outcomes.seen()
        rows = 4 * weight * (1 - weight / weight[parents]).clip(0) / self.design_effects[parents]
        evidence = np.sqrt(rows * self.bits[parents])[:, None]
        strengths = strengths * self.kind.regularisation
        factors = self.reliability[parents, None] * evidence / (evidence + strengths)
        estimates = factors[:, :, None] * (observed - observed[parents])[:, None]
        estimates[0] = observed[0]
        for nodes in tree.generations[1:]:
            estimates[nodes] += estimates[parents[nodes]]
        least = observed[0] * (tuning.UNSEEN_CLASS_ROWS / (weight + 1))[:, None, None]
        return self.kind.bounded(estimates, least)
