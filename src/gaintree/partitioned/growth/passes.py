"""The work that is done on each shard while a tree grows.

A shard is a dict of arrays: `codes`, of shape (n_columns, n_rows), holds each value's bin or
category, and `target` and `weights` have an entry per row. A pass runs one function on every shard:
`sum_nodes` sums the targets of the newest nodes, and `count` fills their histograms.

A cluster may repeat a task or rebuild a lost shard, so everything here must be safe to run twice.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaintree.kernels import shard_histograms
from gaintree.kernels.criteria import row_cost
from gaintree.kernels.records import Criterion
from gaintree.kernels.routing import Routes
from gaintree.kernels.shard_histograms import ERRORS, MEAN, ROWS, WEIGHT, Labels, Listed
from gaintree.learn.growth.presort import NO_FLOATS, own
from gaintree.learn.rows.repeats import hash_predictors
from gaintree.learn.rows.screening import Bounds
from gaintree.learn.rows.weights import Weighing
from gaintree.learn.training import N_FOLDS
from gaintree.learn.validation.folds import fold_sides, folds_by_hash, periods_of
from gaintree.model.dataset import Cells
from gaintree.model.targets import TargetKind
from gaintree.model.tree import Tree
from gaintree.partitioned.io.local_runner import Kept, Sums
from gaintree.partitioned.prepare.shards import Coding, extras_of
from gaintree.predict import Router

_NO_COUNTS = np.empty(0, np.int64)


class Branch(NamedTuple):
    """The rows that a tree of one split, `stump`, sends to node `child`. See `Training.branch`."""

    stump: Tree
    child: int
    coding: Coding

    def rows(self, shard: Kept) -> np.ndarray:
        """A mask of the shard's rows that take this branch."""
        cells = self.coding.cells(shard, np.arange(len(shard["target"])))
        return np.asarray(Router(self.stump).route(cells, 1).nodes == self.child)


@dataclass(frozen=True)
class Selection:
    """Which rows a tree is grown on, and what they weigh."""

    weighing: Weighing = Weighing()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    """The seed for assigning rows to folds, and for sampling them."""
    held_fold: int | None = None
    """The fold that is held out for validation, if any."""
    has_weights: bool = False
    ignored: frozenset[int] = frozenset()
    """The indices of the columns to treat as all missing."""
    bounds: Bounds | None = None
    """The least and greatest value to clip a numeric target to."""
    branches: tuple[Branch, ...] = ()
    """Only the rows that take all of these branches are used."""
    period_starts: np.ndarray | None = None
    """With a time, where the periods that are held out begin."""

    def target(self, shard: Kept) -> np.ndarray:
        return shard["target"].clip(*self.bounds) if self.bounds else shard["target"]

    def weights(self, shard: Kept) -> np.ndarray | None:
        weights = self.weighing.weights(shard["target"], shard["weights"])
        return None if weights is None else own(weights, np.float64)

    def rows(self, shard: Kept, held_out: bool = False) -> np.ndarray:
        """A mask of the rows to grow on or, with `held_out`, of those in the held-out fold.

        Rows of weight 0 are in neither. Rows with the same codes are always in the same fold.
        """
        weights, n_rows = self.weights(shard), len(shard["target"])
        is_used = np.ones(n_rows, bool) if weights is None else weights > 0
        for branch in self.branches:
            is_used &= branch.rows(shard)
        if self.held_fold is None:
            return is_used
        extras = extras_of(shard)
        if self.period_starts is not None:
            folds = periods_of(extras["time"], self.period_starts)
        elif "groups" in extras:
            folds = folds_by_hash(extras["groups"].astype(np.uint64), N_FOLDS, self.seed)
        else:
            hashes = hash_predictors(Cells.of_matrix(shard["codes"].T))
            folds = folds_by_hash(hashes, N_FOLDS, self.seed)
        sides = fold_sides(extras, folds, self.held_fold, self.seed, is_part=True)
        return np.asarray(is_used & sides[held_out])


class TreeSoFar(NamedTuple):
    """The tree as far as it has grown, in the form that is sent to the shards.

    Its thresholds compare bin numbers, and its nodes keep their numbers as it grows.
    """

    stamp: int
    """A random number that identifies this tree, so a shard knows whose nodes it remembers."""
    routes: Routes
    selection: Selection
    steps: int
    """The size of the whole job in cells, which decides whether the kernels are worth compiling."""
    kind: TargetKind

    def nodes(self, shard: Kept) -> np.ndarray:
        """Each row's current leaf, or -1 for a row that is not selected.

        The shard remembers them, so a row only moves down from where it was. In a shard that is new
        to this tree, or was rebuilt, the rows start at the root.
        """
        for name, dtype in (("stamp", np.int64), ("nodes", np.int32), ("codes", np.uint16)):
            shard[name] = own(shard[name], dtype)
        nodes = shard["nodes"]
        if shard["stamp"][0] != self.stamp:
            nodes[:] = np.where(self.selection.rows(shard), 0, -1)
            shard["stamp"][0] = self.stamp
        shard_histograms.move_rows.for_work(self.steps)(self.routes, shard["codes"], nodes)
        return np.asarray(nodes)

    def labels(self, shard: Kept) -> Labels:
        target, weights = self.selection.target(shard), self.selection.weights(shard)
        weights = NO_FLOATS if weights is None else weights
        classes, numbers = self.kind.for_kernels(target)
        return Labels(own(classes, np.int32), own(numbers, np.float64), weights)


def sum_nodes(
    shard: Kept, criterion: Criterion, tree: TreeSoFar, first_node: int, width: int
) -> np.ndarray:
    """Sum one shard's targets in each node from `first_node` on.

    The result has the shape (n_new_nodes, width). Its columns are the number of rows and then each
    class's weight or, for a numeric target, ROWS, WEIGHT, MEAN and ERRORS.
    """
    sums = np.zeros((len(tree.routes.links) - first_node, width))
    sum_by_node = shard_histograms.sum_by_node.for_work(tree.steps)
    sum_by_node(criterion, tree.labels(shard), tree.nodes(shard), first_node, sums)
    return sums


def add_means(criterion: Criterion, sums: np.ndarray, more: np.ndarray) -> None:
    """Merge `more` into `sums`, in place. Both come from `sum_nodes` for a numeric target.

    The merged errors are, summed over the two parts, the part's own errors + its weight × the loss
    of predicting the merged mean for its mean.
    """
    weight = sums[:, WEIGHT] + more[:, WEIGHT]
    share = more[:, WEIGHT] / np.where(weight > 0, weight, 1)
    mean = sums[:, MEAN] + (more[:, MEAN] - sums[:, MEAN]) * share
    sums[:, ERRORS] = sum(
        part[:, ERRORS] + part[:, WEIGHT] * row_cost(criterion, part[:, MEAN], mean)
        for part in (sums, more)
    )
    sums[:, ROWS] += more[:, ROWS]
    sums[:, WEIGHT], sums[:, MEAN] = weight, mean


class Batch(NamedTuple):
    """The nodes whose histograms one pass fills."""

    nodes: np.ndarray
    centres: np.ndarray
    """Per node, what is subtracted from a numeric target before it is summed."""
    units: np.ndarray
    """Of shape (n_nodes, 2): the weight, and the weighted target, that a count of 1 stands for."""
    histogram_starts: np.ndarray
    """Per column, the place of its first bin in a node's histogram."""


def count(shard: Kept, sums: Sums, tree: TreeSoFar, batch: Batch) -> None:
    """Add one shard's rows to the histograms in `sums.table`, of shape (n_nodes, n_bins, width).

    It adds one column at a time, so that the histograms being written stay in the processor's
    cache.
    """
    labels, nodes = tree.labels(shard), tree.nodes(shard)
    histogram_of = np.full(len(tree.routes.links) + 1, -1, np.int64)
    histogram_of[batch.nodes] = np.arange(len(batch.nodes))
    n_rows, (_, n_bins, width) = len(nodes), sums.table.shape
    listed = Listed(
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.int64),
        np.empty(n_rows, np.int64) if len(labels.weights) or len(labels.target) else _NO_COUNTS,
        np.empty(n_rows, np.int64) if len(labels.target) else _NO_COUNTS,
    )
    list_rows = shard_histograms.list_rows.for_work(tree.steps)
    centres, units = own(batch.centres, np.float64), own(batch.units, np.float64)
    length = list_rows(labels, nodes, histogram_of, centres, units, n_bins * width, listed)
    listed = Listed(*(array[:length] for array in listed))
    add_column = shard_histograms.add_column.for_work(tree.steps)
    histograms = sums.table.reshape(-1)
    for column, start in enumerate(batch.histogram_starts.tolist() if length else ()):
        with sums.locks[column]:
            add_column(listed, shard["codes"][column], width, histograms[start * width :])
