"""Pre-pruning and post-pruning (reduced-error pruning) on a validation table.

Each split in turn is kept or dropped by comparing the tree's validation loss with it and without
it. The loss is the weight of the misclassified rows or, for a numeric target, a sum such as squared
error. The rows are routed only once: a split's "saving" is the loss that it removes from the rows
that reach it, and the tree's loss is updated by that.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.fitting import finish
from gaintree.learn.training import Training
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.tree import BLEND, Tree
from gaintree.predict import Predictor

_ROUNDING = 1e-10


class ValidationPruning(NamedTuple):
    """The decisions of pruning on a validation table, and the losses behind them."""

    is_split: np.ndarray
    """A mask of the nodes that keep their split, of shape (n_nodes,)."""
    losses: dict[int, tuple[float, float]]
    """For each split, in the order visited: the whole tree's loss with it, and without it."""
    first_loss: float
    """The loss at the start: of one leaf in pre-pruning, and of the full tree in post-pruning."""
    last_loss: float
    """The loss of the pruned tree."""
    rows: Dataset
    """The validation rows, with their weights."""

    @property
    def weight(self) -> float:
        assert self.rows.weights is not None
        return float(self.rows.weights.sum())

    def score(self, loss: float) -> float:
        """A loss as the score that users see: the accuracy, or the mean squared error."""
        return self.rows.schema.target_kind.validation_score(loss, self.weight)


def prune_on_validation(training: Training, tree: Tree) -> ValidationPruning:
    """Decide which of the tree's splits to keep, by their effect on the validation table.

    Pre-pruning goes from the root down, and makes a split only if that lowers the loss.
    Post-pruning goes from the deepest splits up, and removes one only if that lowers the loss. Both
    read each level from left to right.
    """
    is_pre, keeps_root = training.settings.options["pruning"] == "pre", training.settings.keeps_root
    fitted, rows = finish(training, tree), _validation_rows(training, tree)
    predictor = Predictor(fitted, training.settings.options["n_jobs"])
    routed = predictor.route(rows.cells)
    plain = np.setdiff1d(np.arange(rows.n_rows), routed.blended)
    savings = _savings(fitted, tree, rows.take(plain), routed.nodes[plain]).tolist()
    blends = _Blends(predictor, rows.take(routed.blended), is_pre)
    as_one_leaf = float(_losses(rows, fitted.answers[:1]).sum())
    loss = first = as_one_leaf if is_pre else float(_losses(rows, predictor.answers(routed)).sum())
    is_split, losses, parents = np.zeros(tree.n_nodes, bool), {}, tree.parent.tolist()
    for node in _splits_in_order(tree, is_pre):
        if is_pre and node and not is_split[parents[node]]:
            continue
        saving = savings[node] + blends.saving(node)
        losses[node] = (
            (max(loss - saving, 0.0), loss) if is_pre else (loss, max(loss + saving, 0.0))
        )
        slack = _ROUNDING * losses[node][1]
        is_split[node] = saving > slack if is_pre else saving >= -slack
        is_split[node] |= node == 0 and keeps_root
        loss = losses[node][0 if is_split[node] else 1]
        blends.settle(node, is_split[node])
        if node and is_split[node] and not is_pre:
            savings[parents[node]] += savings[node]
    return ValidationPruning(is_split, losses, first, loss, rows)


def _splits_in_order(tree: Tree, is_pre: bool) -> Iterator[int]:
    for generation in tree.generations[:: 1 if is_pre else -1]:
        yield from (tree.n_children[generation].nonzero()[0] + generation.start).tolist()


def _validation_rows(training: Training, tree: Tree) -> Dataset:
    """The validation rows, with the class weights and cost factors that were used in training.

    A class that training lacks gets the largest factor.
    """
    rows = training.settings.options["validation"].rows(training.schema, tree.used_columns)
    weights = rows.row_weights
    for factors in (training.class_factors, training.cost_factors):
        if factors is not None:
            weights = weights * np.append(factors, factors.max()).take(rows.target, mode="clip")
    if not weights.any():
        raise GaintreeError(_("Every row of the validation table has a weight of 0."))
    return replace(rows, weights=weights)


def _losses(
    rows: Dataset, answers: np.ndarray, among: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The weighted loss of each of the rows picked by `among`, given their predictions."""
    assert rows.weights is not None
    wrong = rows.schema.target_kind.row_errors(rows.target[among], answers)
    return rows.weights[among] * wrong


def _savings(fitted: Fitted, tree: Tree, rows: Dataset, ends: np.ndarray) -> np.ndarray:
    """Per split, its loss as a leaf less its children's losses as leaves; shape (n_nodes,).

    `ends` is the node at which each row ends. The rows climb from there to the root.
    """
    savings, among = np.zeros(tree.n_nodes), np.arange(rows.n_rows)
    while len(among := among[ends > 0]):
        children = ends[ends > 0]
        ends = tree.parent[children]
        before, after = (_losses(rows, fitted.answers[nodes], among) for nodes in (ends, children))
        np.add.at(savings, ends, before - after)
    return savings


class _Blends:
    """The savings on rows that go down several branches, as a row with a missing value may.

    Such a row's prediction mixes several leaves, so one split's saving depends on the decisions at
    the others. `_now` holds each row's class probabilities under the decisions made so far.
    """

    def __init__(self, predictor: Predictor, rows: Dataset, is_pre: bool) -> None:
        self._fitted, self._rows, self._is_pre = predictor.fitted, rows, is_pre
        self._tree = tree = predictor.router.tree
        self._changes: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        """By split: the rows there, and what it adds to their class probabilities."""
        if not rows.n_rows:
            return
        outcomes = tree.outcomes
        self._now = outcomes.probabilities(np.zeros(rows.n_rows, int))
        waiting = [(0, np.arange(rows.n_rows), np.ones(rows.n_rows))]
        while waiting:
            node, among, shares = waiting.pop()
            own, *below = outcomes.probabilities(np.array([node, *tree.children(node)]))
            values = rows.cells.columns[tree.column[node]][among]
            branches = predictor.router.branches_at(node, values)
            change = np.zeros((len(among), outcomes.n_classes))
            for branch, child in enumerate(tree.children(node)):
                part = outcomes.weight[child] / outcomes.weight[node]
                taken = shares * np.where(branches == BLEND, part, branches == branch)
                change += taken[:, None] * (below[branch] - own)
                if tree.n_children[child] and taken.any():
                    waiting.append((child, among[taken > 0], taken[taken > 0]))
            self._changes[node] = among, change
            if not is_pre:
                self._now[among] += change

    def saving(self, node: int) -> float:
        """The loss that this split saves on these rows, given the decisions made so far."""
        if node not in self._changes:
            return 0.0
        among, change = self._changes[node]
        without = self._now[among] - (0 if self._is_pre else change)
        before, after = (
            _losses(self._rows, self._fitted.choose(each), among)
            for each in (without, without + change)
        )
        return float((before - after).sum())

    def settle(self, node: int, is_split: bool) -> None:
        """Record the decision on this split, and update the rows' probabilities."""
        if node not in self._changes:
            return
        among, change = self._changes.pop(node)
        if is_split == self._is_pre:
            self._now[among] += change if is_split else -change
        elif is_split and node:  # cutting its parent would now undo this split too
            rows_above, above = self._changes[int(self._tree.parent[node])]
            above[rows_above.searchsorted(among)] += change
