"""What is asked of each shard while a tree grows. Any of it may be asked twice."""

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
from gaintree.learn.validation.folds import folds_by_hash
from gaintree.model.dataset import Cells
from gaintree.model.targets import TargetKind
from gaintree.model.tree import Tree
from gaintree.partitioned.io.local_runner import Kept, Sums
from gaintree.partitioned.prepare.shards import Coding
from gaintree.predict import Router

_NO_COUNTS = np.empty(0, np.int64)


class Branch(NamedTuple):
    """One side of a split. See `Training.branch`."""

    stump: Tree
    child: int
    coding: Coding

    def rows(self, shard: Kept) -> np.ndarray:
        cells = self.coding.cells(shard, np.arange(len(shard["target"])))
        return np.asarray(Router(self.stump).route(cells, 1).nodes == self.child)


@dataclass(frozen=True)
class Selection:
    """Which rows a tree is grown on, and what they weigh."""

    weighing: Weighing = Weighing()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    held_fold: int | None = None
    has_weights: bool = False
    ignored: frozenset[int] = frozenset()
    bounds: Bounds | None = None
    """See `Training.altered`."""
    branches: tuple[Branch, ...] = ()
    """Only the rows that take all of these are used."""

    def target(self, shard: Kept) -> np.ndarray:
        return shard["target"].clip(*self.bounds) if self.bounds else shard["target"]

    def weights(self, shard: Kept) -> np.ndarray | None:
        weights = self.weighing.weights(shard["target"], shard["weights"])
        return None if weights is None else own(weights, np.float64)

    def rows(self, shard: Kept, is_held: bool = False) -> np.ndarray:
        """A mask of the rows to grow on, or of those held out. Equal rows stay together."""
        weights, n_rows = self.weights(shard), len(shard["target"])
        is_used = np.ones(n_rows, bool) if weights is None else weights > 0
        for branch in self.branches:
            is_used &= branch.rows(shard)
        if self.held_fold is None:
            return is_used
        hashes = hash_predictors(Cells.of_matrix(shard["codes"].T))
        is_in_fold = folds_by_hash(hashes, N_FOLDS, self.seed) == self.held_fold
        return np.asarray(is_used & (is_in_fold == is_held))


class Descent(NamedTuple):
    """A tree over codes, as far as it has grown. Its nodes keep their numbers as it grows on."""

    stamp: int
    routes: Routes
    selection: Selection
    steps: int
    kind: TargetKind

    def nodes(self, shard: Kept) -> np.ndarray:
        """Each row's leaf. The shard remembers them; one that was made anew starts at the root."""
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
    shard: Kept, criterion: Criterion, descent: Descent, first_node: int, width: int
) -> np.ndarray:
    sums = np.zeros((len(descent.routes.links) - first_node, width))
    sum_by_node = shard_histograms.sum_by_node.for_work(descent.steps)
    sum_by_node(criterion, descent.labels(shard), descent.nodes(shard), first_node, sums)
    return sums


def add_means(criterion: Criterion, sums: np.ndarray, more: np.ndarray) -> None:
    """Add another shard's sums of a numeric target to `sums`. Both are nodes by four figures."""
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
    """The histograms that one pass fills."""

    nodes: np.ndarray
    centres: np.ndarray
    units: np.ndarray
    histogram_starts: np.ndarray


def count(shard: Kept, sums: Sums, descent: Descent, batch: Batch) -> None:
    """A column at a time, so that the histograms being written to stay in the cache."""
    labels, nodes = descent.labels(shard), descent.nodes(shard)
    histogram_of = np.full(len(descent.routes.links) + 1, -1, np.int64)
    histogram_of[batch.nodes] = np.arange(len(batch.nodes))
    n_rows, (_, n_bins, width) = len(nodes), sums.table.shape
    listed = Listed(
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.int64),
        np.empty(n_rows, np.int64) if len(labels.weights) or len(labels.target) else _NO_COUNTS,
        np.empty(n_rows, np.int64) if len(labels.target) else _NO_COUNTS,
    )
    list_rows = shard_histograms.list_rows.for_work(descent.steps)
    centres, units = own(batch.centres, np.float64), own(batch.units, np.float64)
    length = list_rows(labels, nodes, histogram_of, centres, units, n_bins * width, listed)
    listed = Listed(*(array[:length] for array in listed))
    add_column, histograms = (
        shard_histograms.add_column.for_work(descent.steps),
        sums.table.reshape(-1),
    )
    for column, start in enumerate(batch.histogram_starts.tolist() if length else ()):
        with sums.locks[column]:
            add_column(listed, shard["codes"][column], width, histograms[start * width :])
