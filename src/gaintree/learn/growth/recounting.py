"""A model's outcomes, counted afresh from rows that it may not have been grown on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from gaintree.learn.growth.worker import check_spread
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes, MeanOutcomes, Outcomes
from gaintree.model.ragged import distinct, owners, spans, starts_of
from gaintree.model.subtree_sums import sum_over_subtrees
from gaintree.model.tree import BLEND, STOP, Tree
from gaintree.predict import Router, first_matches

Shape = TypeVar("Shape", bound=Tree | RuleList)

_TRACE = 1e-30
"""The weight of a node that no row reaches. It counts for nothing, and keeps the node's rates."""


class Pieces(NamedTuple):
    """Where rows end: whole, or in shares where a split blends them."""

    nodes: np.ndarray
    rows: np.ndarray | None = None
    """The row of each piece. None, as `shares` is, if every row is whole and in its order."""
    shares: np.ndarray | None = None


def pieces_of(shape: Tree | RuleList, rows: Dataset, n_jobs: int | None = None) -> Pieces:
    """A split that blends divides the rows that it has no branch for as it does the others."""
    if isinstance(shape, RuleList):
        return Pieces(first_matches(shape.rules, rows.cells))
    if not shape.blends:
        return Pieces(Router(shape).route(rows.cells, n_jobs).nodes)
    router, spreads = Router(shape.with_blends_sent(STOP)), blends_at(shape)
    nodes = router.route(rows.cells, n_jobs).nodes
    if not spreads[nodes].any():
        return Pieces(nodes)
    weights = rows.row_weights
    sources, shares = np.arange(rows.n_rows), np.ones(rows.n_rows)
    for generation in shape.generations:
        is_due = spreads[nodes] & (nodes < generation.stop)
        if not len(due := is_due.nonzero()[0]):
            continue
        n_branches = shape.n_children[nodes[due]]
        check_spread(len(nodes) + int(n_branches.sum()), 6, rows.n_rows)
        arrived = np.bincount(nodes, weights[sources] * shares, shape.n_nodes)
        start, children = spans(shape.first_child[nodes[due]], n_branches)
        parts = _branch_shares(shape, sum_over_subtrees(shape, arrived))[children]
        children, due, parts = (each[parts > 0] for each in (children, due[owners(start)], parts))
        onward = shape.n_children[children].nonzero()[0]
        cells = rows.cells.take(sources[due[onward]])
        children[onward] = router.route(cells, n_jobs, children[onward]).nodes
        nodes = np.concatenate([nodes[~is_due], children])
        sources = np.concatenate([sources[~is_due], sources[due]])
        shares = np.concatenate([shares[~is_due], shares[due] * parts])
    return Pieces(nodes, sources, shares)


def blends_at(tree: Tree) -> np.ndarray:
    return np.asarray((tree.missing_to == BLEND) | (tree.unseen_to == BLEND))


def _branch_shares(tree: Tree, arrived: np.ndarray) -> np.ndarray:
    """Each node's share among its siblings. If no row came to any, the share that it had."""
    parent = tree.parent.clip(0)
    among = np.bincount(parent[1:], arrived[1:], tree.n_nodes)[parent]
    before = tree.outcomes.weight / tree.outcomes.weight[parent]
    return np.asarray(np.divide(arrived, among, out=before, where=among > 0))


class LeafSums(NamedTuple):
    """Of some rows, by the node at which they end and, if there are classes, by class."""

    keys: np.ndarray
    """node * classes + class, or the node."""
    rows: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    errors: np.ndarray

    def merged(self) -> "LeafSums":
        """One entry per key. Means are taken from one of their own, which keeps them exact."""
        keys, places = distinct(self.keys)
        rows, weight = np.bincount(places, self.rows), np.bincount(places, self.weight)
        if not len(self.mean):
            return LeafSums(keys, rows, weight, self.mean, self.errors)
        anchor = np.empty(len(keys))
        anchor[places] = self.mean
        mean = anchor + np.bincount(places, self.weight * (self.mean - anchor[places])) / weight
        errors = np.bincount(places, self.errors + self.weight * (self.mean - mean[places]) ** 2)
        return LeafSums(keys, rows, weight, mean, errors)


def leaf_sums(shape: Tree | RuleList, rows: Dataset, pieces: Pieces | None = None) -> LeafSums:
    """No row may weigh 0."""
    nodes, sources, shares = pieces or pieces_of(shape, rows)
    target, weights = rows.target, rows.weights
    if shares is not None:
        target, weights = target[sources], shares if weights is None else weights[sources] * shares
    return sums_at(nodes, target, weights, shares, len(rows.schema.classes))


def sums_at(
    nodes: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
    shares: np.ndarray | None,
    n_classes: int,
) -> LeafSums:
    shares = np.ones(len(nodes)) if shares is None else shares
    weights = shares if weights is None else weights
    if not n_classes:
        return LeafSums(nodes.astype(np.int64), shares, weights, target, 0 * shares).merged()
    keys = nodes * np.int64(n_classes) + target
    return LeafSums(keys, shares, weights, np.empty(0), np.empty(0)).merged()


def _joined(parts: Iterable[LeafSums]) -> LeafSums:
    return LeafSums(*map(np.concatenate, zip(*parts, strict=True))).merged()


def recounted(shape: Shape, parts: Iterable[LeafSums]) -> Shape:
    """The same tests with the outcomes of these rows, and no estimates."""
    outcomes: Outcomes = shape.outcomes
    steps: list[LeafSums] = [_joined(parts)]
    width = outcomes.n_classes if isinstance(outcomes, ClassOutcomes) else 1
    while isinstance(shape, Tree) and (last := steps[-1]).keys[-1] >= width:
        nodes, labels = np.divmod(last.keys, width)
        below = slice(nodes.searchsorted(1), None)
        climbed = last._replace(keys=shape.parent[nodes] * width + labels)
        steps.append(LeafSums(*(each[below] for each in climbed)).merged())
    is_empty = np.ones(len(outcomes.rows), bool)
    is_empty[np.concatenate([step.keys for step in steps]) // width] = False
    sums = _joined([*steps, _traces(shape, is_empty)] if is_empty.any() else steps)
    if not isinstance(outcomes, ClassOutcomes):
        return with_outcomes(shape, MeanOutcomes(*sums[1:]))
    nodes, labels = np.divmod(sums.keys, width)
    start, rows = starts_of(np.bincount(nodes)), np.bincount(nodes, sums.rows)
    classes = labels.astype(np.int32)
    return with_outcomes(shape, ClassOutcomes(width, rows, start, classes, sums.weight))


def with_outcomes(shape: Shape, outcomes: Any) -> Shape:
    return cast(Shape, replace(cast(Tree, shape), outcomes=outcomes))


def _traces(shape: Tree | RuleList, is_empty: np.ndarray) -> LeafSums:
    """The outcomes that these nodes had, scaled to nothing; alike within an empty subtree."""
    nodes, scale = is_empty.nonzero()[0], _TRACE / shape.outcomes.weight
    for generation in shape.generations[1:] if isinstance(shape, Tree) else ():
        above = shape.parent[generation]  # type: ignore[union-attr]
        scale[generation] = np.where(is_empty[above], scale[above], scale[generation])
    before = shape.outcomes.take(nodes)
    if isinstance(before, MeanOutcomes):
        nothing = np.zeros(len(nodes))
        return LeafSums(nodes, nothing, before.weight * scale[nodes], before.mean, nothing)
    nodes = nodes[owners(before.start)]
    keys, amounts = nodes * before.n_classes + before.classes, before.amounts * scale[nodes]
    return LeafSums(keys, np.zeros(len(keys)), amounts.clip(1e-300), np.empty(0), np.empty(0))
