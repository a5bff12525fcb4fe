"""Every column's best split of one node, found by the growing kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.kernels import growing
from gaintree.kernels.records import NO_GAIN, CurrentNode
from gaintree.learn.context import MemoryTraining
from gaintree.learn.growth.assembly import Grown, tree_of, values_at
from gaintree.learn.growth.grower import search_root
from gaintree.learn.growth.params import criterion_for, growth_params
from gaintree.learn.growth.presort import column_kinds
from gaintree.learn.growth.worker import enlarged
from gaintree.model.dataset import Dataset


class NodeSplits(NamedTuple):
    node: CurrentNode
    columns: np.ndarray
    splits: np.ndarray
    """`SplitInfo` per column."""
    selected: int
    """The learner's choice of column, or -1."""
    stumps: Grown
    """A root that tests nothing, above each column's split. Their branches hold no counts."""

    @property
    def able(self) -> list[int]:
        """The columns that can split the node, in the order of `stumps`."""
        return np.flatnonzero(self.splits["gain"] > NO_GAIN).tolist()

    @property
    def ranked(self) -> list[int]:
        """The same, in the learner's order."""
        scores, gains = self.splits["score"], self.splits["gain"]
        return sorted(self.able, key=lambda i: (i != self.selected, -scores[i], -gains[i]))


def search_node(training: MemoryTraining, rows: Dataset) -> NodeSplits | None:
    """On some of the training rows, which are sorted anew."""
    local, whole = training.on(rows, training.settings.changed(max_depth=1)), training.dataset
    total = whole.n_rows if whole.weights is None else whole.weights.sum()
    kinds = column_kinds(rows.schema.columns, local.settings, total)
    local.presorted.predictors.columns["is_many_valued"] = [is_many for _, is_many in kinds]
    return each_best_split(local)


def each_best_split(
    training: MemoryTraining, columns: Sequence[int] | None = None, **changes: float
) -> NodeSplits | None:
    """Of these columns, or all, on all the rows. None if those are too few or all alike.

    The presorted lists are left as they are.
    """
    settings, presorted = training.settings, training.presorted
    presorted = presorted.copy() if settings.options["min_gap"] else presorted
    settings = settings.changed(max_depth=1, max_leaves=None, first_split=None)
    params = growth_params(training.schema, settings, **changes)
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
