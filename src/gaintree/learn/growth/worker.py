"""One thread's memory for the growing kernels, and the Python side of calling them.

Kernels allocate nothing, so a `Worker` allocates all the arrays that `kernels/records.py`
describes. When a kernel returns False for lack of room, the worker enlarges the arrays and returns
False too, and its caller repeats the step. To grow a whole tree on one thread:

    worker.add_root(worker.whole_table())
    while worker.n_tasks:
        worker.grow()
"""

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
from gaintree.learn.growth.presort import NO_FLOATS, Presorted, own

# The limit on entries in all lists together, when rows with missing values go down every branch.
MAX_SPREAD_CELLS = 1 << 29
# The rough limit on the size of `Scratch.before`, which is blocks times statistics.
_BLOCK_CELLS = 1 << 20


class Subtree(NamedTuple):
    """A subtree to be grown, from the rows in a range of the lists."""

    lists: np.ndarray  # see `NodeBuffers.lists`
    entry_weights: np.ndarray  # see `NodeBuffers.entry_weights`
    start: int
    stop: int
    depth: int  # the depth of its root in the whole tree
    origin: "tuple[Worker, int] | None"  # the worker and node that it replaces; None at the root


def enlarged(array: np.ndarray, length: int) -> np.ndarray:
    """Return the array, or a longer copy, with room for `length` elements along its last axis."""
    if array.shape[-1] >= length:
        return array
    larger = np.empty((*array.shape[:-1], max(length, array.shape[-1] * 2)), array.dtype)
    larger[..., : array.shape[-1]] = array
    return larger


def check_spread(entries: int, n_lists: int, n_rows: int) -> None:
    """Raise an error if rows with missing values would need too much memory.

    C4.5 copies such a row into every branch, of which there may be many. `entries` is the length
    that each of `n_lists` lists would need, for a table of `n_rows` rows.
    """
    if entries * n_lists > MAX_SPREAD_CELLS and entries > 8 * n_rows:
        raise GaintreeError(
            _(
                "C4.5 would need too much memory, because a column has very many categories and "
                "many missing values. It copies each row with a missing value into every branch, "
                "which would make {count:,} pieces. Ignore that column, or use compact or cart."
            ).format(count=entries)
        )


def new_scratch(n_rows: int, width: int, most_bins: int) -> Scratch:
    """Allocate one thread's scratch space, for `width` statistics and `most_bins` bins a column."""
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
    """Grows subtrees on one thread, and holds their nodes in `tree`.

    `params` is an array of one `GrowthParams`. `steps` estimates the inner-loop steps of the whole
    job, which decides whether the kernels are compiled.
    """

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
        labels, values = dataset.schema.target_kind.for_kernels(dataset.target)
        targets = Targets(
            shift=presorted.shift,
            class_mask=presorted.class_mask,
            labels=own(labels, np.int32),
            values=own(values, np.float64),
            weights=np.empty(n_rows) if self._spreads else predictors.weights,
            class_slots=np.empty(width, np.int32),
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
            entry_weights=NO_FLOATS,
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
            root_classes=records.ClassWeight.zeros(n_classes),
        )
        self.tree.root_classes["label"] = np.arange(n_classes)
        scratch = new_scratch(presorted.n_rows, width, most_bins)
        self.space = Workspace(criterion, params, targets, predictors, buffers, scratch, self.tree)
        self.usage = self.tree.usage[0]
        self.grafts: list[tuple[Worker, int, int]] = []
        """For each subtree grown here: whose node it replaces, that node, and its root here."""

    @property
    def n_tasks(self) -> int:
        """The number of nodes that wait to be split."""
        return int(self.usage["tasks"])

    def whole_table(self) -> Subtree:
        """The subtree that holds every row, and so is the whole tree."""
        presorted, entry_weights = self.presorted, NO_FLOATS
        if self._spreads:
            weights, entry_weights = presorted.predictors.weights, np.ones(presorted.lists.shape[1])
            if len(weights):
                entry_weights[: presorted.n_rows] = weights[presorted.row_numbers()]
        return Subtree(presorted.lists, entry_weights, 0, presorted.n_rows, 0, None)

    def add_root(self, subtree: Subtree) -> None:
        """Record the root of a subtree, and put it on the stack if it may be split."""
        if subtree.origin:
            self.grafts.append((*subtree.origin, int(self.usage["nodes"])))
            self._make_room()
        if self._spreads:
            self._use_lists(subtree.lists, subtree.entry_weights)
        current = self.space.buffers.current
        current["start"], current["stop"], current["depth"] = subtree[2:5]
        self._take_steps(self.space, growing.ADD_ROOT, 0, 0, 0)

    def give_away(self, place: int) -> Subtree:
        """Take the task at index `place` off the stack, for another thread to grow."""
        tasks, count = self.tree.tasks, self.n_tasks
        node, start, stop, depth = tasks[place].item()[:4]
        tasks[place : count - 1] = tasks[place + 1 : count]
        self.usage["tasks"] -= 1
        lists, entry_weights = self.space.buffers.lists, self.space.buffers.entry_weights
        if self._spreads:  # its lists will grow, so it needs its own
            lists, entry_weights = lists[:, start:stop].copy(), entry_weights[start:stop].copy()
            start, stop = 0, stop - start
        return Subtree(lists, entry_weights, start, stop, depth, (self, node))

    def grow(self, budget: int = 0) -> bool:
        """Split the next node, and more until about `budget` rows have been handled.

        Returns False if it stopped to enlarge the buffers.
        """
        n_columns = len(self.space.buffers.splits)
        is_done = self._take_steps(self.space, growing.EVERY_STEP, 0, n_columns, budget)
        return is_done or self._make_room()

    def open_node(self) -> bool:
        """Make the next task the current node. Returns False if the call must be repeated."""
        return self._take_steps(self.space, growing.OPEN, 0, 0, 0) or self._make_room()

    def column_groups(self, count: int) -> list[tuple[range, Scratch]]:
        """Divide the columns into at most `count` ranges, each with scratch space for a thread."""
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
        """Apply the current node's best split. Returns False if the node must be opened again."""
        return self._take_steps(self.space, growing.SPLIT, 0, 0, 0) or self._make_room()

    def partition_columns(self, columns: range, scratch: Scratch) -> None:
        space = self.space._replace(scratch=scratch)
        self._take_steps(space, growing.PARTITION, columns.start, columns.stop, 0)

    def release_lists(self) -> None:
        """Drop the lists after growth, to free their memory before the tree is assembled."""
        self.presorted = replace(self.presorted, lists=self.presorted.lists[:0].copy())
        del self.space

    def _use_lists(self, lists: np.ndarray, entry_weights: np.ndarray) -> None:
        buffers = self.space.buffers._replace(lists=lists, entry_weights=entry_weights)
        self.space = self.space._replace(buffers=buffers)

    def _make_room(self) -> bool:
        """Enlarge the buffers as `usage` asks. Returns False, to pass on the step's failure."""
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
            self._use_lists(enlarged(buffers.lists, room), enlarged(buffers.entry_weights, room))
            usage["list_room"] = 0
        return False
