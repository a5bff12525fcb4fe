"""A model's outcomes, counted afresh from rows that it may not have been grown on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from gaintree.learn.growth.worker import check_spread
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.ragged import owners, spans
from gaintree.model.subtree_sums import sum_over_subtrees
from gaintree.model.targets import TargetKind
from gaintree.model.targets.records import LeafSums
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


def leaf_sums(shape: Tree | RuleList, rows: Dataset, pieces: Pieces | None = None) -> LeafSums:
    """The sums of some rows by the node at which they end. No row may weigh 0."""
    nodes, sources, shares = pieces or pieces_of(shape, rows)
    kind, target, weights = rows.schema.target_kind, rows.target, rows.weights
    if shares is None:
        shares = np.ones(len(nodes))
    else:
        target, weights = target[sources], None if weights is None else weights[sources] * shares
    keys = nodes * np.int64(kind.width)
    return kind.leaf_sums(keys, target, shares, shares if weights is None else weights)


def recounted(shape: Shape, parts: Iterable[LeafSums], kind: TargetKind) -> Shape:
    """The same tests with the outcomes of the rows that `parts` sum up, and no estimates."""

    def total(some: Iterable[LeafSums]) -> LeafSums:
        return kind.merged(LeafSums(*map(np.concatenate, zip(*some, strict=True))))

    # Each step moves the sums from their nodes to those nodes' parents.
    steps, width = [total(parts)], kind.width
    while isinstance(shape, Tree) and (last := steps[-1]).keys[-1] >= width:
        nodes, labels = np.divmod(last.keys, width)
        climbed = last._replace(keys=shape.parent[nodes] * width + labels)
        steps.append(kind.merged(climbed.take(slice(nodes.searchsorted(1), None))))
    is_empty = np.ones(len(shape.outcomes.rows), bool)
    is_empty[np.concatenate([step.keys for step in steps]) // width] = False
    if is_empty.any():
        scale = _trace_scale(shape, is_empty)[is_empty]
        steps.append(kind.traces(shape.outcomes, is_empty.nonzero()[0], scale))
    return with_outcomes(shape, kind.outcomes_of_sums(total(steps)))


def recounted_on(shape: Shape, rows: Dataset) -> Shape:
    return recounted(shape, [leaf_sums(shape, rows)], rows.schema.target_kind)


def with_outcomes(shape: Shape, outcomes: Any) -> Shape:
    return cast(Shape, replace(cast(Tree, shape), outcomes=outcomes))


def _trace_scale(shape: Tree | RuleList, is_empty: np.ndarray) -> np.ndarray:
    """Per node, the factor that leaves a trace of its weight; the same within an empty subtree."""
    scale = _TRACE / shape.outcomes.weight
    for generation in shape.generations[1:] if isinstance(shape, Tree) else ():
        above = shape.parent[generation]  # type: ignore[union-attr]
        scale[generation] = np.where(is_empty[above], scale[above], scale[generation])
    return scale
