"""The splits of one node: each column's best, the rows that reach the node, and a split's gain.

The best splits come from the growing kernel, so worked steps, the report and the editor all show
what the learner itself compares.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaintree.kernels import growing
from gaintree.kernels.records import NO_GAIN, CurrentNode
from gaintree.learn.growth.assembly import Grown, tree_of, values_at
from gaintree.learn.growth.grower import search_root
from gaintree.learn.growth.params import AS_SET, Overrides, criterion_for, growth_params
from gaintree.learn.growth.presort import column_kinds
from gaintree.learn.growth.worker import enlarged
from gaintree.learn.settings import Settings
from gaintree.learn.training import MemoryTraining
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.fitted import Fitted
from gaintree.model.learners import Learner
from gaintree.predict import Router


class NodeSplits(NamedTuple):
    """Each column's best split of one node, as the kernel recorded it."""

    node: CurrentNode
    columns: np.ndarray
    splits: np.ndarray
    """`SplitInfo` per column."""
    selected: int
    """The learner's choice of column, or -1."""
    stumps: Grown
    """A root that tests nothing, above each column's split. Their branches hold no counts."""

    @property
    def places(self) -> dict[int, int]:
        """For each column that can split the node, the node of `stumps` that holds its split."""
        able = np.flatnonzero(self.splits["gain"] > NO_GAIN).tolist()
        return {column: place for place, column in enumerate(able, 1)}

    @property
    def ranked(self) -> list[int]:
        """The columns that can split the node, the learner's choice first and then by score."""
        scores, gains = self.splits["score"], self.splits["gain"]
        return sorted(self.places, key=lambda i: (i != self.selected, -scores[i], -gains[i]))

    def per_row(self, field: str, column: int) -> float:
        """A field of a column's `SplitInfo`, divided by the weight of the node."""
        return float(self.splits[field][column]) / float(self.node.weight)

    def as_model(self, whole: MemoryTraining) -> Fitted:
        """`stumps`, with the thresholds where the learner would put them on the whole table."""
        return Fitted(whole.schema, whole.placed(self.stumps), whole.settings.learner)


def search_node(training: MemoryTraining, rows: Dataset) -> NodeSplits | None:
    """On some of the training rows, which are sorted anew."""
    local, whole = training.on(rows, training.settings.changed(max_depth=1)), training.dataset
    total = whole.n_rows if whole.weights is None else whole.weights.sum()
    kinds = column_kinds(rows.schema.columns, local.settings, total)
    local.presorted.predictors.columns["is_many_valued"] = [is_many for _, is_many in kinds]
    return each_best_split(local)


def each_best_split(
    training: MemoryTraining, columns: Sequence[int] | None = None, overrides: Overrides = AS_SET
) -> NodeSplits | None:
    """Of these columns, or all, on all the rows. None if those are too few or all alike.

    The presorted lists are left as they are.
    """
    settings, presorted = training.settings, training.presorted
    presorted = presorted.copy() if settings.options["min_gap"] else presorted
    settings = settings.changed(max_depth=1, max_leaves=None, first_split=None)
    params = growth_params(training.schema, settings, overrides)
    worker = search_root(presorted, criterion_for(settings), params, training.threads, columns)
    if worker is None:
        return None
    splits, n_columns = worker.space.buffers.splits, len(training.schema.columns)

    nodes, room = worker.tree.nodes[:1].repeat(n_columns), presorted.predictors.columns["n_bins"]
    buffers = worker.tree._replace(categories=enlarged(worker.tree.categories, room.sum()))
    record = growing.record_each_split.like(growing.take_steps)
    selected = record(worker.space._replace(tree=buffers), nodes)
    records = _below_one_root(buffers.nodes[:1], nodes[splits["gain"] > NO_GAIN])
    stumps = tree_of(
        training.schema,
        settings,
        records,
        buffers.class_weights,
        buffers.categories,
        lambda *place: values_at(presorted, *place),
    )
    current = worker.space.buffers.current[0]
    return NodeSplits(current, presorted.predictors.columns, splits, int(selected), stumps)


def _below_one_root(leaf: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """The splits share their children, which are copies of the leaf."""
    nodes = leaf.repeat(1 + len(splits) + splits["n_children"].max(initial=0))
    nodes[1 : 1 + len(splits)] = splits
    nodes["first_child"] = 1 + len(splits)
    nodes["first_child"][0], nodes["n_children"][0] = 1, len(splits)
    return nodes


def rows_at(
    router: Router, training: MemoryTraining, nodes: Iterable[int]
) -> Iterator[tuple[int, Dataset]]:
    """The training rows at these nodes, in reading order, with C4.5's fractions as weights."""
    return ((node, rows) for node, _places, rows in members_at(router, training, nodes))


def members_at(
    router: Router, training: MemoryTraining, nodes: Iterable[int]
) -> Iterator[tuple[int, np.ndarray, Dataset]]:
    """The same, with each row's place in the table."""
    tree, dataset, wanted = router.tree, training.dataset, set(map(int, nodes))
    on_the_way: set[int] = set()
    for node in wanted:
        while node >= 0 and node not in on_the_way:
            on_the_way.add(node)
            node = int(tree.parent[node])
    weights = dataset.row_weights
    waiting = [(0, np.arange(dataset.n_rows), weights)] if wanted else []
    while waiting:
        node, rows, weights = waiting.pop()
        if node in wanted:
            here = dataset.take(rows) if node else dataset
            yield node, rows, replace(here, weights=None if (weights == 1).all() else weights)
        children = tree.children(node)
        if on_the_way.isdisjoint(children):
            continue
        values = dataset.cells.columns[tree.column[node]][rows]
        branches = training_branches(router, node, values, training.settings.learner)
        is_spread = branches == len(children)
        for branch, child in reversed(list(enumerate(children))):
            if child in on_the_way:
                is_own = branches == branch
                share = weights[is_own].sum() / weights[~is_spread].sum()
                kept = is_own | is_spread
                shared = np.where(is_spread, weights * share, weights)
                waiting.append((child, rows[kept], shared[kept]))


def training_branches(
    router: Router, node: int, values: np.ndarray, learner: Learner
) -> np.ndarray:
    """Each training row's branch. One past the last stands for C4.5's "all of them"."""
    branches = router.branches_at(node, values)
    is_spread = branches < 0
    if learner.missing == "spread":  # whatever prediction does with missing values
        is_spread |= is_missing(values)
    return np.where(is_spread, router.tree.n_children[node], branches)


def cost_saved(branches: np.ndarray, rows: Dataset, settings: Settings) -> np.ndarray:
    """The cost of some branches taken together, less the sum of their own costs.

    `branches` holds `rows.statistics` and has the shape (..., n_branches, n_statistics).
    """
    costs = partial(rows.schema.target_kind.costs_of, criterion=criterion_for(settings))
    return np.asarray(costs(branches.sum(axis=-2)) - costs(branches).sum(axis=-1))


def gain_of(branch_of: np.ndarray, n_branches: int, rows: Dataset, settings: Settings) -> float:
    """The drop in impurity when each of the rows takes its branch in `branch_of`.

    A row with the number `n_branches` takes none. As in C4.5, such rows lower the gain by their
    share of the weight.
    """
    saved = cost_saved(rows.statistics(branch_of, n_branches + 1)[:-1], rows, settings)
    return max(float(saved / rows.row_weights.sum()), 0.0)
