"""Pre-pruning and post-pruning, which judge each split by its score on a validation table."""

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


class Judged(NamedTuple):
    is_split: np.ndarray
    losses: dict[int, tuple[float, float]]
    """By node, in the order of judging: the whole tree's loss with its split, and without."""
    first_loss: float
    last_loss: float
    """A loss is the weight of the wrong answers, or the sum of squared errors."""
    rows: Dataset

    @property
    def weight(self) -> float:
        assert self.rows.weights is not None
        return float(self.rows.weights.sum())

    def score(self, loss: float) -> float:
        """The accuracy, or the mean squared error."""
        return self.rows.schema.target_kind.validation_score(loss, self.weight)


def judge(training: Training, tree: Tree) -> Judged:
    """Pre-pruning makes a split only if the score rises. Post-pruning cuts one only if it does.

    The first goes from the root down, the second from the deepest splits up; each reads a
    generation from left to right.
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
    return Judged(is_split, losses, first, loss, rows)


def _splits_in_order(tree: Tree, is_pre: bool) -> Iterator[int]:
    for generation in tree.generations[:: 1 if is_pre else -1]:
        yield from (tree.n_children[generation].nonzero()[0] + generation.start).tolist()


def _validation_rows(training: Training, tree: Tree) -> Dataset:
    """A class weighs as it does in training; one that training lacks, as the heaviest."""
    rows = training.settings.options["validation"].rows(training.schema, tree.used_columns)
    weights = rows.row_weights
    for factors in (training.class_factors, training.cost_factors):
        if factors is not None:
            weights = weights * np.append(factors, factors.max()).take(rows.target, mode="clip")
    if not weights.any():
        raise GaintreeError(_("Every row of the validation table weighs 0."))
    return replace(rows, weights=weights)


def _losses(
    rows: Dataset, answers: np.ndarray, among: np.ndarray | slice = slice(None)
) -> np.ndarray:
    assert rows.weights is not None
    wrong = rows.schema.target_kind.row_errors(rows.target[among], answers)
    return rows.weights[among] * wrong


def _savings(fitted: Fitted, tree: Tree, rows: Dataset, ends: np.ndarray) -> np.ndarray:
    """Per split, the loss that its children save as leaves. Rows climb from where they end."""
    savings, among = np.zeros(tree.n_nodes), np.arange(rows.n_rows)
    while len(among := among[ends > 0]):
        children = ends[ends > 0]
        ends = tree.parent[children]
        before, after = (_losses(rows, fitted.answers[nodes], among) for nodes in (ends, children))
        np.add.at(savings, ends, before - after)
    return savings


class _Blends:
    """The rows that go down several branches, whose answers depend on every split they meet."""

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
        if node not in self._changes:
            return
        among, change = self._changes.pop(node)
        if is_split == self._is_pre:
            self._now[among] += change if is_split else -change
        elif is_split and node:  # cutting its parent would now undo this split too
            rows_above, above = self._changes[int(self._tree.parent[node])]
            above[rows_above.searchsorted(among)] += change
