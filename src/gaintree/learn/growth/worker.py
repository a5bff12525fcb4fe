"""One thread's buffers for the growing kernels, enlarged as they ask."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels import growing, records
from gaintree.kernels.records import (
    Criterion,
    NodeBuffers,
    Scratch,
    Targets,
    TreeBuffers,
    Workspace,
)
from gaintree.kernels.sorted_splitter import MAX_BLOCKS, MIN_BLOCK
from gaintree.kernels.split_info import N_SUMS
from gaintree.language import _
from gaintree.learn.growth.presort import NO_FLOATS, NO_INTS, Presorted, own

MAX_SPREAD_CELLS = 1 << 29
_BLOCK_CELLS = 1 << 20


class Subtree(NamedTuple):
    """One to be grown: a range of the lists, and the node that it will replace."""

    lists: np.ndarray
    carried: np.ndarray
    start: int
    stop: int
    depth: int
    origin: "tuple[Worker, int] | None"


def enlarged(array: np.ndarray, length: int) -> np.ndarray:
    """The array with room for `length` entries along its last axis."""
    if array.shape[-1] >= length:
        return array
    larger = np.empty((*array.shape[:-1], max(length, array.shape[-1] * 2)), array.dtype)
    larger[..., : array.shape[-1]] = array
    return larger


def check_spread(entries: int, n_lists: int, n_rows: int) -> None:
    """C4.5 copies a row with a missing value into every branch, of which there may be many."""
    if entries * n_lists > MAX_SPREAD_CELLS and entries > 8 * n_rows:
        raise GaintreeError(
            _(
                "C4.5 would have to spread the rows with gaps into {count:,} pieces, because "
                "a column has both very many levels and many gaps. Ignore it, or use compact "
                "or cart."
            ).format(count=entries)
        )


def new_scratch(n_rows: int, width: int, most_bins: int) -> Scratch:
    n_blocks = min(n_rows // MIN_BLOCK + 1, MAX_BLOCKS, _BLOCK_CELLS // width + 1) + 2
    return Scratch(
        sums=np.empty((N_SUMS, width)),
        order=np.empty(most_bins, np.int64),
        keys=np.empty(most_bins),
        branch_of=np.empty(most_bins, np.int32),
        before=np.empty((n_blocks, width)),
        blocks=np.empty((n_blocks, 3)),
        sides=np.empty(512, np.uint8),
        spare=np.empty(n_rows + 1, np.uint32),
        next_free=np.empty(most_bins, np.int64),
        last_run=np.empty(most_bins, np.int64),
    )


class Worker:
    """`steps` is the size of the whole job, which decides whether the kernels are compiled."""

    def __init__(
        self, presorted: Presorted, criterion: Criterion, params: np.ndarray, steps: float
    ) -> None:
        dataset, predictors = presorted.dataset, presorted.predictors
        n_rows, n_classes = dataset.n_rows, len(dataset.schema.classes)
        n_bins, width = predictors.columns["n_bins"], max(n_classes, 2)
        most_bins = int(n_bins.max(initial=0)) + 4  # a number may have three branches
        is_coded = predictors.columns["coded"] >= 0
        self.presorted = presorted
        self._spreads = presorted.has_missing and params["missing_policy"][0] == records.SPREAD
        self._take_steps = growing.take_steps.for_work(steps)
        targets = Targets(
            shift=presorted.shift,
            class_mask=presorted.class_mask,
            labels=own(dataset.target, np.int32) if n_classes else NO_INTS,
            values=NO_FLOATS if n_classes else own(dataset.target, np.float64),
            weights=np.empty(n_rows) if self._spreads else predictors.weights,
            slot_of=np.empty(width, np.int32),
        )
        buffers = NodeBuffers(
            current=records.CurrentNode.zeros(),
            total=np.empty(width),
            histograms=np.empty(((n_bins[is_coded] + 1).sum(), width)),
            run_histograms=np.empty(
                ((n_bins[~is_coded] + 1).sum(), min(width, records.MANY_CLASSES))
            ),
            splits=records.SplitInfo.zeros(len(n_bins)),
            lists=presorted.lists,
            carried=NO_FLOATS,
            branch=np.empty(n_rows, np.int32),
            side=np.empty(n_rows, np.uint8),
            bounds=np.empty(most_bins, np.int64),
            shares=np.empty(most_bins),
        )
        buffers.splits["direction"] = presorted.directions
        n_nodes = most_bins + min(2 * presorted.n_rows, 1 << 14)
        self.tree = TreeBuffers(
            usage=records.Usage.zeros(),
            nodes=records.Node.zeros(n_nodes),
            class_weights=records.ClassWeight.empty(n_nodes * 2 + n_classes),
            categories=records.CategoryBranch.empty(n_nodes),
            tasks=records.Task.empty(most_bins + 128),
            every_class=records.ClassWeight.zeros(n_classes),
        )
        self.tree.every_class["label"] = np.arange(n_classes)
        scratch = new_scratch(presorted.n_rows, width, most_bins)
        self.space = Workspace(criterion, params, targets, predictors, buffers, scratch, self.tree)
        self.usage = self.tree.usage.view(np.dtype(records.Usage.dtype.descr))[0]
        self.grafts: list[tuple[Worker, int, int]] = []
        """For each subtree grown here: whose node it replaces, that node, and its root here."""

    @property
    def n_tasks(self) -> int:
        return int(self.usage["tasks"])

    def whole_table(self) -> Subtree:
        presorted, carried = self.presorted, NO_FLOATS
        if self._spreads:
            weights, carried = presorted.predictors.weights, np.ones(presorted.lists.shape[1])
            if len(weights):
                carried[: presorted.n_rows] = weights[presorted.row_numbers()]
        return Subtree(presorted.lists, carried, 0, presorted.n_rows, 0, None)

    def plant(self, subtree: Subtree) -> None:
        if subtree.origin:
            self.grafts.append((*subtree.origin, int(self.usage["nodes"])))
            self._make_room()
        if self._spreads:
            self._use_lists(subtree.lists, subtree.carried)
        current = self.space.buffers.current
        current["start"], current["stop"], current["depth"] = subtree[2:5]
        self._take_steps(self.space, growing.PLANT, 0, 0, 0)

    def give_away(self, place: int) -> Subtree:
        """Take a waiting task off the stack, for another thread to grow."""
        tasks, count = self.tree.tasks, self.n_tasks
        node, start, stop, depth = tasks[place].item()
        tasks[place : count - 1] = tasks[place + 1 : count]
        self.usage["tasks"] -= 1
        lists, carried = self.space.buffers.lists, self.space.buffers.carried
        if self._spreads:  # its lists will grow, so it needs its own
            lists, carried = lists[:, start:stop].copy(), carried[start:stop].copy()
            start, stop = 0, stop - start
        return Subtree(lists, carried, start, stop, depth, (self, node))

    def grow(self, budget: int = 0) -> bool:
        """Split the next node, and more for `budget` rows. False if it stopped for room."""
        n_columns = len(self.space.buffers.splits)
        is_done = self._take_steps(self.space, growing.EVERY_STEP, 0, n_columns, budget)
        return is_done or self._make_room()

    def open_node(self) -> bool:
        return self._take_steps(self.space, growing.OPEN, 0, 0, 0) or self._make_room()

    def shares(self, count: int) -> list[tuple[range, Scratch]]:
        """The columns in so many parts, each with a scratch space for the thread that takes it."""
        n_columns, scratch = len(self.space.buffers.splits), self.space.scratch
        edges = [n_columns * part // count for part in range(count + 1)]
        sizes = self.presorted.n_rows, len(self.space.buffers.total), len(scratch.order)
        return [
            (range(first, last), new_scratch(*sizes) if first else scratch)
            for first, last in pairwise(edges)
            if first < last
        ]

    def search_columns(self, columns: range, scratch: Scratch) -> None:
        space = self.space._replace(scratch=scratch)
        self._take_steps(space, growing.SEARCH, columns.start, columns.stop, 0)

    def split_node(self) -> bool:
        return self._take_steps(self.space, growing.SPLIT, 0, 0, 0) or self._make_room()

    def partition_columns(self, columns: range, scratch: Scratch) -> None:
        space = self.space._replace(scratch=scratch)
        self._take_steps(space, growing.PARTITION, columns.start, columns.stop, 0)

    def release_lists(self) -> None:
        """After growth, so that the lists and the finished tree are never held together."""
        self.presorted = replace(self.presorted, lists=self.presorted.lists[:0].copy())
        del self.space

    def _use_lists(self, lists: np.ndarray, carried: np.ndarray) -> None:
        buffers = self.space.buffers._replace(lists=lists, carried=carried)
        self.space = self.space._replace(buffers=buffers)

    def _make_room(self) -> bool:
        """Returns False, as the step that asked for room did."""
        tree, usage, buffers = self.tree, self.usage, self.space.buffers
        more, width = len(self.space.scratch.order) + 1, len(buffers.total)
        class_room = max(usage["class_room"], usage["class_weights"] + width)  # or for a new root
        self.tree = tree._replace(
            nodes=enlarged(tree.nodes, usage["nodes"] + more),
            class_weights=enlarged(tree.class_weights, class_room),
            categories=enlarged(tree.categories, usage["categories"] + more),
            tasks=enlarged(tree.tasks, usage["tasks"] + more),
        )
        self.space = self.space._replace(tree=self.tree)
        if room := int(usage["list_room"]):
            check_spread(room, len(buffers.lists) + 2, self.presorted.n_rows)
            self._use_lists(enlarged(buffers.lists, room), enlarged(buffers.carried, room))
            usage["list_room"] = 0
        return False
