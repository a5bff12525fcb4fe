"""The default learner: a two-way tree, cut back to the size that held-out rows justify."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaintree.kernels.criteria import ENTROPY, criterion_of
from gaintree.kernels.impurity import node_costs, pessimistic_costs
from gaintree.learn.context import MIN_ROWS_TO_VALIDATE, Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_GAIN, BY_RATIO
from gaintree.learn.learners import compact_size
from gaintree.learn.pruning import best_of_size, splits_worth
from gaintree.learn.reshaping import cut, cut_grown
from gaintree.learn.settings import Settings
from gaintree.learn.shrinkage import STRENGTHS, estimates_at, shrunk
from gaintree.learn.validation import (
    Trial,
    errors_as_leaves,
    log_losses,
    loss_by_pruning,
    squared_errors,
)
from gaintree.model.outcomes import ClassOutcomes, Outcomes
from gaintree.model.tree import Tree

_UNCHARGED = BY_GAIN | {"category_bits": 0.0, "cut_bits": 0.0}

CONFIDENCE = 0.15
ERRORS_PART, BITS_PART = 0.8, 0.08
"""Pruning counts a little entropy beside errors, so that rates which differ much are kept."""
_USUAL_STRENGTH = {"squares": 1.0, "log_loss": 8.0}
_LONE = 1.5  # leaves, on average over the trials
_FINEST_SHARE = 1 / 20_000
"""A node with less of the root's errors is not split, which bounds the work on a large table."""

TOO_FEW_ROWS = (
    f"With fewer than {MIN_ROWS_TO_VALIDATE} rows nothing can be validated: "
    "this model only describes these rows."
)
_SIZED_BY_LOG_LOSS = (
    "No split made the tree more accurate than always answering the commonest class, so it was "
    "sized by log loss: read the rates in its leaves, not only the answers."
)


@dataclass(frozen=True)
class Sizing:
    """What validation settled."""

    loss: str
    """"errors", "squares" or "log_loss"."""
    price: float
    strength: float


def learn(training: Training) -> Tree:
    settings, is_regression = training.settings, training.schema.is_regression
    min_errors, max_leaves = finest_errors(training.root), settings.options["max_leaves"]
    if training.root.rows[0] < MIN_ROWS_TO_VALIDATE:
        training.notes.append(TOO_FEW_ROWS)
        plan = Sizing("squares" if is_regression else "errors", 0.0, 0.0 if is_regression else 0.5)
        grown = min(_variants(training, min_errors), key=lambda g: (g.tree.n_leaves, g.tree.depth))
    else:
        trials = training.validate(lambda part: part.grow(min_errors=min_errors).tree)
        plan = plan_from(trials, settings, training.notes)
        if plan.loss == "errors":
            min_errors = max(min_errors, errors_worth_splitting(plan.price))
        full = training.grow(again=max_leaves is not None, min_errors=min_errors)
        grown = pruned(full, plan, settings)
    if max_leaves is not None and grown.tree.n_leaves > max_leaves:
        limited = [within_limit(each, plan, settings) for each in _variants(training, min_errors)]
        grown = min(limited, key=lambda grown: _leaf_cost(grown.tree, plan.loss))
    tree = training.placed(grown)
    return shrunk(tree, plan.strength) if plan.strength else tree


def finest_errors(root: Outcomes) -> float:
    return 0.0 if root.rows[0] * _FINEST_SHARE < 0.25 else float(root.errors[0]) * _FINEST_SHARE


def errors_worth_splitting(price: float) -> float:
    """No subtree saves much more than its node's errors, so growth can stop below this many."""
    return price / 3 - 1


def _variants(training: Training, min_errors: float) -> list[Grown]:
    scorings = (BY_RATIO, BY_GAIN, _UNCHARGED)
    return [training.grow(again=True, min_errors=min_errors, **scoring) for scoring in scorings]


def node_losses(tree: Tree, loss: str) -> np.ndarray:
    """Each node's training loss as a leaf, scaled so that a price of 1 is about one row's worth."""
    outcomes = tree.outcomes
    if loss == "squares":
        return outcomes.errors * (outcomes.weight[0] / (outcomes.errors[0] or 1.0))
    bits = node_costs(criterion_of(ENTROPY), outcomes)
    if loss == "log_loss":
        return bits
    errors = pessimistic_costs(outcomes.weight, outcomes.errors, CONFIDENCE)
    return ERRORS_PART * errors + BITS_PART * bits


def _leaf_cost(tree: Tree, loss: str) -> float:
    return float(node_losses(tree, loss)[tree.n_children == 0].sum())


def pruned(grown: Grown, plan: Sizing, settings: Settings) -> Grown:
    losses = node_losses(grown.tree, plan.loss)
    is_split = splits_worth(grown.tree, losses, np.array([plan.price]), settings.keeps_root)
    return cut_grown(grown, is_split[:, 0])


def within_limit(grown: Grown, plan: Sizing, settings: Settings) -> Grown:
    """The best pruning that has at most `max_leaves` leaves."""
    assert settings.options["max_leaves"] is not None
    grown = pruned(grown, plan, settings) if plan.price else grown
    losses = node_losses(grown.tree, plan.loss)
    return cut_grown(
        grown, best_of_size(grown.tree, losses, settings.options["max_leaves"], settings.keeps_root)
    )


def plan_from(trials: Sequence[Trial], settings: Settings, notes: list[str]) -> Sizing:
    """Choose the loss, the price per leaf and the strength of shrinking."""
    if not isinstance(trials[0][0].outcomes, ClassOutcomes):
        return _plan(trials, "squares", settings)[0]
    if settings.options["optimize"] == "log_loss":
        return _plan(trials, "log_loss", settings)[0]
    plan, size = _plan(trials, "errors", settings)
    if (
        size < _LONE
        and settings.options["optimize"] == "auto"
        and settings.options["max_leaves"] != 1
    ):
        by_log_loss, size = _plan(trials, "log_loss", settings)
        if size >= _LONE:
            notes.append(_SIZED_BY_LOG_LOSS)
            return by_log_loss
    return plan


def _plan(trials: Sequence[Trial], loss: str, settings: Settings) -> tuple[Sizing, float]:
    """The plan for one loss, and the leaves that it gave the trial trees."""
    losses = [node_losses(tree, loss) for tree, _ in trials]
    prices = compact_size.prices_up_to(max(costs[0] for costs in losses))
    held_loss, sizes, prunings = np.zeros(len(prices)), np.zeros(len(prices)), []
    for (tree, stats), costs in zip(trials, losses, strict=True):
        is_split = splits_worth(tree, costs, prices, settings.keeps_root)
        if loss == "errors":
            held = errors_as_leaves(tree, stats)
        else:
            held = _held_losses(tree, stats, np.array([_USUAL_STRENGTH[loss]]))[:, 0]
        held_loss += loss_by_pruning(tree, held, is_split)
        sizes += loss_by_pruning(tree, np.ones(tree.n_nodes), is_split) / len(trials)
        prunings.append(is_split)
    best = _best_price(trials, loss, prices, held_loss, sizes, compact_size.thrift(settings))
    by_strength = np.zeros(len(STRENGTHS))
    for (tree, stats), is_split in zip(trials, prunings, strict=True):
        smaller, old = cut(tree, is_split[:, best])
        by_strength += _held_losses(smaller, stats[old], STRENGTHS)[smaller.n_children == 0].sum(0)
    return Sizing(loss, float(prices[best]), float(STRENGTHS[by_strength.argmin()])), sizes[best]


def _best_price(
    trials: Sequence[Trial],
    loss: str,
    prices: np.ndarray,
    losses: np.ndarray,
    sizes: np.ndarray,
    thrift: float,
) -> int:
    if loss == "log_loss":
        return compact_size.best_by_log_loss(losses, sizes, thrift * compact_size.LOG_LOSS_CHARGE)
    weight = sum(stats[0, 0] if loss == "squares" else stats[0].sum() for _, stats in trials)
    root = trials[0][0].outcomes
    n_rows = int(weight * root.rows[0] / root.weight[0]) + 1
    if loss == "squares":
        return compact_size.best_by_squares(
            prices, losses, sizes, n_rows, thrift * compact_size.RELATIVE_CHARGE
        )
    charge = thrift * compact_size.ERROR_RATE_CHARGE
    return compact_size.best_by_error_rate(prices, losses / (weight or 1.0), sizes, n_rows, charge)


def _held_losses(tree: Tree, stats: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Nodes by strengths: the log loss or squared error of each node's arrivals."""
    estimates = estimates_at(tree, strengths)
    if isinstance(tree.outcomes, ClassOutcomes):
        return log_losses(estimates, stats[:, None])
    return squared_errors(estimates[:, :, 0] - tree.outcomes.mean[0], stats[:, None])
