"""Score against size: each fold's unpruned tree, cut back at a range of prices per leaf."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaintree.evaluation.folds import Fold
from gaintree.learn.fitting import finish, fit_dataset, fit_training
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.pruning.cost_complexity import optimal_splits, survivors
from gaintree.learn.training import training_on
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.scores import r_squared
from gaintree.model.tree import Tree
from gaintree.predict import Router
from gaintree.threads import weighted_sum

_N_PRICES = 48
_GROWTH = 1.2
"""Each point of the curve has at least this many times the leaves of the one before."""

Whole = tuple[Fitted, np.ndarray]
"""An unpruned tree, and the cost of each node as a leaf."""


def fit_fold(
    fold: Fold, with_curve: bool, presort: Callable[[Dataset], Presorted] | None = None
) -> tuple[Fitted, Whole | None]:
    """A fold's model; and for the curve its whole tree, at the cost of at most one more growth."""
    with training_on(fold.training, fold.settings) as training:
        training.sorted_already = presort(training.dataset) if presort else None
        training.unpruned = [] if with_curve else None
        fitted = fit_training(training)
    if not with_curve or not isinstance(fitted.shape, Tree):
        return fitted, None
    if training.unpruned:
        tree, costs = training.unpruned[0]
        return fitted, (finish(training, tree), costs)
    return fitted, _unpruned(fold, fitted)


def _unpruned(fold: Fold, fitted: Fitted) -> Whole:
    settings = fold.settings.changed(max_leaves=None, ccp_alpha=0.0, pruning=None)
    if settings.learner.missing == "spread":
        # A missing value takes one branch, so that a row ends at one node.
        settings = settings.changed(prune=False, missing="largest")
    if settings != fold.settings:
        fitted = fit_dataset(fold.training, settings)
    return fitted, _training_costs(fitted)


def _test_losses(fitted: Fitted, fold: Fold, costs: np.ndarray | None = None) -> np.ndarray:
    """Per node, what the test loss gains if the rows that reach it are answered by it.

    That is its loss on them less its parent's. So a pruned tree's loss is the sum over its nodes,
    even where a row stops at a split for want of a branch. The loss is the squared error, the
    number of mistakes, or their cost by `costs`, which is a matrix over the whole table's classes.
    """
    tree, test = fitted.tree, fold.test
    nodes, changes = Router(tree).route(test.cells, 1).nodes, np.zeros(tree.n_nodes)
    target, weights = fold.target, test.row_weights

    def losses() -> np.ndarray:
        answers = fitted.target_kind.decode(fitted.answers[nodes], fold.codes)
        if costs is None:
            return np.asarray(weights * fitted.target_kind.row_errors(target, answers))
        return np.asarray(weights * costs[target, answers])

    own = losses()
    while len(nodes):  # every row climbs to the root, a step at a time
        np.add.at(changes, nodes, own)
        is_below = nodes > 0
        children, target, weights = nodes[is_below], target[is_below], weights[is_below]
        nodes = tree.parent[children]
        own = losses()
        np.subtract.at(changes, children, own)
    return changes


def _training_costs(fitted: Fitted) -> np.ndarray:
    if fitted.costs is None:
        return fitted.errors
    return _costs_of_mistakes(fitted.outcomes, fitted.answers, fitted.costs)


def _costs_of_mistakes(outcomes: Outcomes, answers: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Per node, what predicting its class costs on its training rows."""
    return (outcomes.counts() * costs.T[answers]).sum(axis=1)


class SizeCurve:
    """Sums over the folds, per price. A price is a share of the root's training loss."""

    def __init__(self, dataset: Dataset, cost_matrix: np.ndarray | None) -> None:
        self._dataset, self._cost_matrix, self._n_folds = dataset, cost_matrix, 0
        self._prices = np.append(np.geomspace(1, 0.3 / dataset.n_rows, _N_PRICES - 1), 0)
        self._leaves, self._training, self._loss = np.zeros((3, _N_PRICES))
        self._training_cost, self._test_cost = np.zeros((2, _N_PRICES))

    def add(self, fold: Fold, fitted: Fitted, costs: np.ndarray) -> None:
        tree, kind, observed = fitted.tree, fitted.target_kind, fitted.observed
        is_split = optimal_splits(tree, costs, self._prices * costs[0], fold.settings.keeps_root)
        is_kept = survivors(tree, is_split)
        is_leaf = is_kept & ~(is_split & (tree.n_children > 0)[:, None])
        errors = kind.node_errors(observed, fitted.answers)  # free of class weights, as held out
        whole = kind.error_scale(observed.weight[0], errors[0])
        self._n_folds += 1
        self._leaves += is_leaf.sum(axis=0)
        self._training += 1 - weighted_sum(is_leaf, errors) / (whole or 1)
        self._loss += weighted_sum(is_kept, _test_losses(fitted, fold))
        if (matrix := self._cost_matrix) is not None:
            own = matrix[np.ix_(fold.codes, fold.codes)]
            paid = _costs_of_mistakes(observed, fitted.answers, own)
            self._training_cost += weighted_sum(is_leaf, paid) / whole
            self._test_cost += weighted_sum(is_kept, _test_losses(fitted, fold, matrix))

    def points(self) -> list[dict[str, Any]]:
        """From the smallest tree to the largest: mean leaves, held-out score and training score.

        With a cost matrix, each point also has the held-out and the training cost per row.
        """
        if not self._n_folds:
            return []
        kind = self._dataset.schema.target_kind
        root = kind.root(self._dataset.target, self._dataset.weights)
        whole = kind.error_scale(root.weight[0], root.errors[0])
        leaves, shown = self._leaves / self._n_folds, [0]
        for price in range(1, _N_PRICES):
            last = leaves[shown[-1]]
            if (
                leaves[price] >= max(last * _GROWTH, last + 0.75)
                or last < leaves[price] == leaves[-1]
            ):
                shown.append(price)
        points = [
            {
                "leaves": float(leaves[price]),
                "score": r_squared(max(self._loss[price], 0.0), whole),
                "training_score": float(self._training[price] / self._n_folds),
            }
            for price in shown
        ]
        if self._cost_matrix is not None:
            for point, price in zip(points, shown, strict=True):
                point["cost"] = float(max(self._test_cost[price], 0.0) / whole)
                point["training_cost"] = float(self._training_cost[price] / self._n_folds)
        return points
