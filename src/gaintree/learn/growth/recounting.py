"""Counting a model's outcomes on any rows, which need not be those that it was grown on.

It takes three steps. `pieces_of` routes the rows to the nodes where they end. `leaf_sums` adds up
their statistics by node; this can be done for each part of a table separately. `recounted` merges
those sums and carries them up to the root. A `Shape` is a tree or a rule list.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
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
"""The weight given to a node that no row reaches: negligible, but enough to keep its old rates."""


class Pieces(NamedTuple):
    """Where rows end. Each array has one entry per piece of a row.

    A row is one piece, unless a split "blends" it: sends a share of it down every branch, as C4.5
    does with a missing value.
    """

    nodes: np.ndarray
    """The node, or the rule, at which the piece ends."""
    rows: np.ndarray | None = None
    """The row that it belongs to. This and `shares` are None if piece i is all of row i."""
    shares: np.ndarray | None = None
    """Its share of that row."""


def pieces_of(shape: Tree | RuleList, rows: Dataset, n_jobs: int | None = None) -> Pieces:
    """Route the rows through a tree or a rule list.

    A split that blends divides a row among its branches in proportion to the weight of these `rows`
    that took each branch, and not to that of the training rows.
    """
    if isinstance(shape, RuleList):
        return Pieces(first_matches(shape.rules, rows.cells))
    if not shape.blends:
        return Pieces(Router(shape).route(rows.cells, n_jobs).nodes)
    router, spreads = Router(shape.with_blends_sent(STOP)), _blends_at(shape)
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


def _blends_at(tree: Tree) -> np.ndarray:
    """Mark the splits that send missing values or unseen categories down every branch."""
    return np.asarray((tree.missing_to == BLEND) | (tree.unseen_to == BLEND))


def _branch_shares(tree: Tree, arrived: np.ndarray) -> np.ndarray:
    """Each node's share of the weight that `arrived` at it and its siblings; shape (n_nodes,).

    If no row reached any of them, it keeps the share that it had.
    """
    parent = tree.parent.clip(0)
    among = np.bincount(parent[1:], arrived[1:], tree.n_nodes)[parent]
    before = tree.outcomes.weight / tree.outcomes.weight[parent]
    return np.asarray(np.divide(arrived, among, out=before, where=among > 0))


def leaf_sums(shape: Tree | RuleList, rows: Dataset, pieces: Pieces | None = None) -> LeafSums:
    """Sum the rows' statistics by the node at which they end. No row may weigh 0.

    `pieces` is `pieces_of(shape, rows)`, if that is known already.
    """
    nodes, sources, shares = pieces or pieces_of(shape, rows)
    kind, target, weights = rows.schema.target_kind, rows.target, rows.weights
    if shares is None:
        shares = np.ones(len(nodes))
    else:
        target, weights = target[sources], None if weights is None else weights[sources] * shares
    keys = nodes * np.int64(kind.width)
    return kind.leaf_sums(keys, target, shares, shares if weights is None else weights)


def recounted(shape: Shape, parts: Iterable[LeafSums], kind: TargetKind) -> Shape:
    """The same splits or rules, with the outcomes that `parts` add up to, and no estimates."""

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
    pieces = pieces_of(shape, rows)
    shape = recounted(shape, [leaf_sums(shape, rows, pieces)], rows.schema.target_kind)
    return with_details(shape, rows, pieces)


def with_details(shape: Shape, rows: Dataset, pieces: Pieces | None = None) -> Shape:
    """A tree that is counted on these rows, with the `details` that its kind of target keeps."""
    kind = rows.schema.target_kind
    if not kind.n_details or not isinstance(shape, Tree):
        return shape
    nodes, sum_up = (pieces or pieces_of(shape, rows)).nodes, partial(sum_over_subtrees, shape)
    return with_outcomes(shape, kind.with_details(shape.outcomes, nodes, rows.extras, sum_up))


def with_outcomes(shape: Shape, outcomes: Any) -> Shape:
    return cast(Shape, replace(cast(Tree, shape), outcomes=outcomes))


def _trace_scale(shape: Tree | RuleList, is_empty: np.ndarray) -> np.ndarray:
    """Per node, the factor that scales its old weight down to `_TRACE`.

    A subtree that `is_empty` uses its top node's factor throughout, which keeps its proportions.
    """
    scale = _TRACE / shape.outcomes.weight
    for generation in shape.generations[1:] if isinstance(shape, Tree) else ():
        above = shape.parent[generation]  # type: ignore[union-attr]
        scale[generation] = np.where(is_empty[above], scale[above], scale[generation])
    return scale
