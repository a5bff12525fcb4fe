"""Sizing `compact` on held-out rows: for numbers, very many classes and large tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.learn import sizing
from gaintree.learn.context import Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.pruning import splits_worth
from gaintree.learn.reshaping import cut, pruned_at
from gaintree.learn.shrinkage import STRENGTHS, estimates_at
from gaintree.learn.sizing import Loss
from gaintree.learn.validation import (
    MAX_CLASSES_WITH_ESTIMATES,
    Trial,
    errors_as_leaves,
    loss_by_pruning,
    squared_errors,
)
from gaintree.model.outcomes import ClassOutcomes, Outcomes
from gaintree.model.tree import Tree

_FINEST_SHARE = 1 / 20_000
"""A node with less of the root's errors is not split, which bounds the work on a large table."""
_FEW_HELD_OUT = 4000  # rows; beyond these, doubt about the price fades fast
_BRIER = Loss(0.0, 1.0, 0.0)


class Choice(NamedTuple):
    """What validation settled."""

    price: float
    strength: float
    """Of shrinkage."""
    is_noise: bool
    loss: float
    """The least on held-out rows, as a share of a lone leaf's."""
    trials: Sequence[Trial]
    """Pruned at that price."""

    @property
    def smallest_leaf(self) -> float:
        return min(float(tree.outcomes.weight.min()) for tree, _ in self.trials)


class HeldOutRows:
    def __init__(self, training: Training, loss: Loss, limits: dict[str, float]) -> None:
        self._training, self._loss = training, loss
        if training.schema.is_regression and not limits:
            self.choice, self.limits = self._with_or_without_small_leaves()
        else:
            self.choice = self._validated(limits)
            self.limits = limits or sizing.leaves_at(1 - self.choice.loss, training.root)
        self.least_price = self.choice.price

    def _validated(self, limits: dict[str, float]) -> Choice:
        limits = limits | {"min_errors": finest_errors(self._training.root)}
        trials = self._training.validate(lambda part: part.grow(again=False, **limits).tree)
        return choose(self._training, trials, self._loss)

    def _with_or_without_small_leaves(self) -> tuple[Choice, dict[str, float]]:
        limits = sizing.leaves_of(sizing.LEAST_LEAF)
        choice = self._validated(limits)
        if choice.smallest_leaf < 2 * sizing.LEAST_LEAF:
            other = self._validated({})
            margin = 0.03 + 1.5 / np.sqrt(self._training.root.weight[0])
            if other.loss < choice.loss * (1 - margin * sizing.thrift(self._training.settings)):
                return other, {}
        return choice, limits

    def grow(self, again: bool, **scoring: float) -> Grown:
        limits = within_price(self._training, self._loss, self.limits, self.least_price)
        return self._training.grow(again=again, **limits, **scoring)

    def pruned(self, grown: Grown) -> Grown:
        costs = self._loss.of_leaves(grown.tree.outcomes)
        price = costs[0] + 1 if self.choice.is_noise else self.choice.price
        return pruned_at(grown, costs, price, self._training.settings.keeps_root)

    def estimates(self, tree: Tree) -> np.ndarray | None:
        if not _has_estimates(tree.outcomes):
            return None
        return estimates_at(tree, np.array([self.choice.strength]))[:, 0]


def within_price(
    training: Training, loss: Loss, limits: dict[str, float], price: float
) -> dict[str, float]:
    """No subtree saves more than its node costs, so a node that costs less is not split."""
    least = price / (1.0 if training.schema.is_regression else loss.most_per_error)
    return limits | {"min_errors": max(finest_errors(training.root), least)}


def charge_for(training: Training, skill: float, n_rows: float) -> float:
    rate = sizing.NUMBERS_CHARGE if training.schema.is_regression else sizing.CHARGE
    return sizing.thrift(training.settings) * sizing.size_charge(rate, skill, n_rows)


def held_loss(tree: Tree, stats: np.ndarray, loss: Loss) -> float:
    """Of its leaves on held-out rows, as a share of a lone leaf's."""
    losses = _held_losses(tree, stats, np.ones(1), loss)[:, 0]
    return float(losses[tree.n_children == 0].sum() / (losses[0] or 1))


def finest_errors(root: Outcomes) -> float:
    return 0.0 if root.weight[0] * _FINEST_SHARE < 0.25 else float(root.errors[0]) * _FINEST_SHARE


def _has_estimates(outcomes: Outcomes) -> bool:
    is_classes = isinstance(outcomes, ClassOutcomes)
    return not is_classes or getattr(outcomes, "n_classes", 0) <= MAX_CLASSES_WITH_ESTIMATES


def choose(training: Training, trials: Sequence[Trial], loss: Loss) -> Choice:
    """The price per leaf with the least held-out loss and charge for size."""
    settings, is_regression, root = training.settings, training.schema.is_regression, training.root
    per_row = float(loss.of_leaves(root)[0] / root.weight[0]) or 1.0
    prices = sizing.prices_up_to(float(root.weight[0]))  # in rows' worth of a lone leaf's loss
    usual = np.array([1.0 if is_regression else 8.0])
    held, sizes, prunings = np.zeros(len(prices)), np.zeros(len(prices)), []
    for tree, stats in trials:
        costs = loss.of_leaves(tree.outcomes)
        is_split = splits_worth(tree, costs, prices * per_row, settings.keeps_root)
        held += loss_by_pruning(tree, _held_losses(tree, stats, usual, loss)[:, 0], is_split)
        sizes += loss_by_pruning(tree, np.ones(tree.n_nodes), is_split) / len(trials)
        prunings.append(is_split)
    shares = sizing.smoothed(held) / (held[-1] or 1.0)
    least = max(float(shares.min()), 1e-9)
    n_held = 1 + sum(stats[0, 0] if is_regression else stats[0].sum() for _, stats in trials)
    skill = max(1 - least, 0)
    charge = charge_for(training, skill, n_held)
    noise = least * np.sqrt(skill) * min(n_held**-0.5, _FEW_HELD_OUT**0.5 / n_held)
    doubt = sizing.doubt(prices, 2 * least, noise)
    best = sizing.last_least(shares + charge * np.log(sizes) + doubt)

    pruned = []
    for (tree, stats), is_split in zip(trials, prunings, strict=True):
        smaller, old = cut(tree, is_split[:, best])
        pruned.append((smaller, stats[old]))
    by_strength = sum(_in_leaves(tree, stats, STRENGTHS, sizing.BITS) for tree, stats in pruned)
    strength = float(STRENGTHS[np.argmin(by_strength)])
    is_noise = _significance(pruned, strength) < sizing.CLEAR_SIGNAL
    return Choice(prices[best] * per_row, strength, is_noise, least, pruned)


def _held_losses(tree: Tree, stats: np.ndarray, strengths: np.ndarray, loss: Loss) -> np.ndarray:
    """Nodes by strengths: the loss of each node's arrivals, if it answered them."""
    if not _has_estimates(tree.outcomes):
        return errors_as_leaves(tree, stats)[:, None]
    estimates = estimates_at(tree, strengths)
    if isinstance(tree.outcomes, ClassOutcomes):
        return loss.of_estimates(estimates, stats[:, None])
    return squared_errors(estimates[:, :, 0] - tree.outcomes.mean[0], stats[:, None])


def _in_leaves(tree: Tree, stats: np.ndarray, strengths: np.ndarray, loss: Loss) -> np.ndarray:
    return np.asarray(_held_losses(tree, stats, strengths, loss)[tree.n_children == 0].sum(axis=0))


def _significance(trials: Sequence[Trial], strength: float) -> float:
    """Of what the trials' leaves save on held-out rows, against one answer for all."""
    saved = moved = whole = weight = 0.0
    for tree, stats in trials:
        outcomes, is_leaf, strengths = tree.outcomes, tree.n_children == 0, np.array([strength])
        losses = _held_losses(tree, stats, strengths, _BRIER)[:, 0]
        saved += losses[0] - losses[is_leaf].sum()
        if not _has_estimates(outcomes):  # chance gets about as many right as the root does
            moved, whole, weight = moved + stats[0, 0] + 1, 0.5, 1.0
            continue
        is_classes = isinstance(outcomes, ClassOutcomes)
        arrived = stats.sum(axis=1) if is_classes else stats[:, 0]
        estimates = estimates_at(tree, strengths)[:, 0]
        moved += arrived[is_leaf] @ ((estimates[is_leaf] - estimates[0]) ** 2).sum(axis=1)
        whole += losses[0] / max(np.count_nonzero(estimates[0]) - 1, 1)
        weight += arrived[0]
    return sizing.significance(saved, moved, whole / (weight or 1.0))
