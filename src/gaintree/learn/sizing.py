"""How large a model should be: what a leaf's mistakes cost, and what size is charged.

The usual rule, the smallest tree within a standard error of the best, prunes small tables too
hard and large ones hardly at all. Here size is charged by its logarithm, against what can be
learned at all: each doubling must buy a set share of that, however weak the signal is.
"""

import math
from typing import NamedTuple

import numpy as np

from gaintree.kernels.criteria import ENTROPY, GINI, criterion_of
from gaintree.kernels.impurity import node_costs
from gaintree.learn.pruning import splits_worth
from gaintree.learn.settings import Settings
from gaintree.model.outcomes import ClassOutcomes, Outcomes
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree

CHARGE = 0.06
"""The share of the learnable loss that a tree must save to be e times as large."""
NUMBERS_CHARGE = 0.04
CLEAR_SIGNAL = 1.5
"""The standard errors by which held-out rows must beat chance."""

LEAST_LEAF = 5.0
"""Rows behind an answer, unless the table shows that smaller leaves pay."""

_NOISY, _CLEAR = 0.3, 0.6  # skills, between which the least leaf of classes falls to nothing
_LOWEST_PRICE, _N_PRICES = 0.125, 24
_NEARLY_SOLVED = 0.15  # of the loss; below it the charge eases, or no rare case would get a leaf
_PULL_TO_USUAL = 0.3  # in standard errors


class Loss(NamedTuple):
    """What a leaf's classes cost. Errors serve the answers; the others, ranking and rates."""

    errors: float
    gini: float
    bits: float

    def of_leaves(self, outcomes: Outcomes) -> np.ndarray:
        """Each node's cost on its own training rows. For numbers, their squared error."""
        if not isinstance(outcomes, ClassOutcomes):
            return outcomes.errors
        gini, bits = (node_costs(criterion_of(kind), outcomes) for kind in (GINI, ENTROPY))
        return self.errors * outcomes.errors + self.gini * gini + self.bits * bits

    def of_estimates(self, estimates: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The same cost of other rows, given their class weights and the probabilities."""
        weight, answers = counts.sum(axis=-1), estimates.argmax(axis=-1)[..., None]
        right = np.take_along_axis(counts, answers, axis=-1)[..., 0]
        brier = weight * (1 + (estimates**2).sum(axis=-1)) - 2 * (counts * estimates).sum(axis=-1)
        # A floor keeps one surprise from outweighing everything else.
        bits = -(counts * np.log2(np.maximum(estimates, 1e-4))).sum(axis=-1)
        return self.errors * (weight - right) + self.gini * brier + self.bits * bits

    @property
    def most_per_error(self) -> float:
        """About the most that a node can cost for each row outside its largest class."""
        return self.errors + 2 * self.gini + 14 * self.bits


LOSSES = {
    "auto": Loss(0.25, 0.75, 0.05),
    "accuracy": Loss(1.5, 0.0, 0.0),
    "log_loss": Loss(0.0, 0.0, 0.55),
}
"""By `optimize`, scaled so that a price means about the same in each."""
BITS = Loss(0.0, 0.0, 1.0)
WITHIN_A_LIMIT = Loss(0.9, 0.35, 0.02)
"""Few leaves cannot serve both, so there "auto" puts the answers first."""


def thrift(settings: Settings) -> float:
    """A user who sets a limit has said what size is worth, so size is then nearly free."""
    return 1.0 if settings.options["max_leaves"] is None else 0.1


def leaves_of(weight: float) -> dict[str, float]:
    return {"min_leaf": weight, "min_split": 2 * weight}


def leaves_at(skill: float, root: Outcomes) -> dict[str, float]:
    """Where labels are noisy, a few rows that agree are chance; where they are not, a rare case."""
    assert isinstance(root, ClassOutcomes)
    per_class = root.weight[0] / np.count_nonzero(root.counts())
    least = min(np.interp(skill, [_NOISY, _CLEAR], [LEAST_LEAF, 0]), per_class / 4)
    return leaves_of(float(least) * (1 - 1e-6)) if least > 1 else {}


def size_charge(charge: float, skill: float, n_rows: float) -> float:
    """What e times the leaves must save, as a share of a lone leaf's loss."""
    return charge * skill * min(1.0, (1 - skill + 1 / n_rows) / _NEARLY_SOLVED)


def cheapest(
    tree: Tree, costs: np.ndarray, price: float, charge: float, keeps_root: bool
) -> np.ndarray:
    """Mark the splits of the pruning with the least cost, price per leaf and charge for size."""
    prices = price + charge / np.geomspace(0.7, max(tree.n_leaves, 2), _N_PRICES)
    is_split = splits_worth(tree, costs, prices, keeps_root)
    sizes, left = (
        sum_over_leaves(tree, values[:, None], is_split)[0]
        for values in (np.ones(tree.n_nodes), costs)
    )
    return is_split[:, (left + price * sizes + charge * np.log(sizes)).argmin()]


def significance(saved: float, moved: float, variance: float) -> float:
    """The squared error that estimates save on held-out rows, in standard errors under noise.

    `moved` is the sum of their squared distances from one answer for all.
    """
    return saved / (2 * math.sqrt(moved * variance)) if moved * variance > 0 else 0.0


def prices_up_to(highest: float) -> np.ndarray:
    """Zero, then steps of a factor √2 until `highest` is passed."""
    n_steps = math.ceil(2 * math.log2(max(highest, 1.0) / _LOWEST_PRICE)) + 2
    return np.concatenate([[0.0], _LOWEST_PRICE * 2 ** (np.arange(n_steps) / 2)])


def smoothed(losses: np.ndarray) -> np.ndarray:
    """Validation is noisy, so each price borrows from its neighbours."""
    padded = np.concatenate([losses[:1], losses, losses[-1:]])
    return (padded[:-2] + 2 * losses + padded[2:]) / 4


def doubt(prices: np.ndarray, usual: float, standard_error: float) -> np.ndarray:
    """Where few rows leave the losses unsure, a price that usually serves well should win."""
    distance = np.log(np.maximum(prices, _LOWEST_PRICE * 0.7) / max(usual, _LOWEST_PRICE))
    return _PULL_TO_USUAL * standard_error * np.minimum(distance**2, 9)


def last_least(scores: np.ndarray) -> int:
    return int((scores <= scores.min() + 1e-12).nonzero()[0][-1])
