"""Score against tree size, like a validation curve over scikit-learn's `ccp_alpha`.

Each fold's unpruned tree is pruned by cost-complexity at a range of alphas, and each pruning is
scored on the fold's training and test rows. For each alpha, the folds together give one point: the
mean number of leaves, the held-out score and the training score. No tree is refitted for an alpha.
"""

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

_N_ALPHAS = 48
_MIN_LEAF_RATIO = 1.2
"""Each point of the curve has at least this many times the leaves of the one before."""

UnprunedModel = tuple[Fitted, np.ndarray]
"""An unpruned tree, and each node's training cost as a leaf, of shape (n_nodes,)."""


def fit_fold(
    fold: Fold, with_curve: bool, presort: Callable[[Dataset], Presorted] | None = None
) -> tuple[Fitted, UnprunedModel | None]:
    """Fit a fold's model and, if `with_curve` and it is a tree, also return it unpruned.

    That takes at most one more growth. `presort` gives the training rows' presorted lists.
    """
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


def _unpruned(fold: Fold, fitted: Fitted) -> UnprunedModel:
    """Fit the fold again without pruning, unless `fitted` was not pruned in the first place."""
    settings = fold.settings.changed(max_leaves=None, ccp_alpha=0.0, pruning=None)
    if settings.learner.missing == "spread":
        # A missing value takes one branch, so that a row ends at one node.
        settings = settings.changed(prune=False, missing="largest")
    if settings != fold.settings:
        fitted = fit_dataset(fold.training, settings)
    if fitted.costs is None:
        return fitted, fitted.errors
    return fitted, _costs_of_mistakes(fitted.outcomes, fitted.answers, fitted.costs)


def _test_losses(fitted: Fitted, fold: Fold, costs: np.ndarray | None = None) -> np.ndarray:
    """Per node: its loss on the test rows that reach it, less its parent's loss on the same rows.

    A pruned tree's test loss is then the sum over the nodes that it keeps, even where a row stops
    at a split because no branch fits it. The loss is the target's own, such as squared error or the
    number of mistakes; or, given `costs`, the cost of the mistakes. `costs` is indexed by [actual,
    predicted] class, as coded in the whole table.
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


def _costs_of_mistakes(outcomes: Outcomes, answers: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Per node, what predicting its class costs on its training rows."""
    return (outcomes.counts() * costs.T[answers]).sum(axis=1)


class SizeCurve:
    """Sums over the folds, with an entry per alpha.

    So that folds can be compared, an alpha is relative: it is a share of the training cost of the
    fold's root. The alphas fall geometrically from 1 to 0.3 / n_rows, and the last is 0.
    """

    def __init__(self, dataset: Dataset, cost_matrix: np.ndarray | None) -> None:
        self._dataset, self._cost_matrix, self._n_folds = dataset, cost_matrix, 0
        self._relative_alphas = np.append(np.geomspace(1, 0.3 / dataset.n_rows, _N_ALPHAS - 1), 0)
        self._leaves, self._training_score, self._test_loss = np.zeros((3, _N_ALPHAS))
        self._training_cost, self._test_cost = np.zeros((2, _N_ALPHAS))
        self._tested: list[tuple[np.ndarray, np.ndarray]] = []
        """Each fold's test targets and weights. With a time, those are not all the rows."""

    def add(self, fold: Fold, fitted: Fitted, costs: np.ndarray) -> None:
        """Add one fold. `fitted` and `costs` are its `UnprunedModel`."""
        tree, kind, observed = fitted.tree, fitted.target_kind, fitted.observed
        alphas = self._relative_alphas * costs[0]
        is_split = optimal_splits(tree, costs, alphas, fold.settings.keeps_root)
        is_kept = survivors(tree, is_split)
        is_leaf = is_kept & ~(is_split & (tree.n_children > 0)[:, None])
        errors = kind.node_errors(observed, fitted.answers)  # unweighted by class, like test rows
        scale = kind.error_scale(observed.weight[0], errors[0])
        self._n_folds += 1
        self._tested.append((fold.target, fold.test.row_weights))
        self._leaves += is_leaf.sum(axis=0)
        self._training_score += 1 - weighted_sum(is_leaf, errors) / (scale or 1)
        self._test_loss += weighted_sum(is_kept, _test_losses(fitted, fold))
        if (matrix := self._cost_matrix) is not None:
            own = matrix[np.ix_(fold.codes, fold.codes)]
            node_costs = _costs_of_mistakes(observed, fitted.answers, own)
            self._training_cost += weighted_sum(is_leaf, node_costs) / scale
            self._test_cost += weighted_sum(is_kept, _test_losses(fitted, fold, matrix))

    def points(self) -> list[dict[str, Any]]:
        """From the smallest tree to the largest: mean leaves, held-out score and training score.

        With a cost matrix, each point also has the held-out and the training cost per row.
        """
        if not self._n_folds:
            return []
        kind = self._dataset.schema.target_kind
        root = kind.root(*map(np.concatenate, zip(*self._tested, strict=True)))
        scale = kind.error_scale(root.weight[0], root.errors[0])
        leaves, shown = self._leaves / self._n_folds, [0]
        for step in range(1, _N_ALPHAS):
            last = leaves[shown[-1]]
            is_much_larger = leaves[step] >= max(last * _MIN_LEAF_RATIO, last + 0.75)
            if is_much_larger or last < leaves[step] == leaves[-1]:
                shown.append(step)
        points = [
            {
                "leaves": float(leaves[step]),
                "score": r_squared(max(self._test_loss[step], 0.0), scale),
                "training_score": float(self._training_score[step] / self._n_folds),
            }
            for step in shown
        ]
        if self._cost_matrix is not None:
            for point, step in zip(points, shown, strict=True):
                point["cost"] = float(max(self._test_cost[step], 0.0) / scale)
                point["training_cost"] = float(self._training_cost[step] / self._n_folds)
        return points
