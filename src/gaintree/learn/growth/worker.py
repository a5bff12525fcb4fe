"""One thread's arrays for the growing kernel, enlarged as it asks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.kernels import records
from gaintree.kernels.growing import PLANT, advance
from gaintree.kernels.records import Bench, Criterion, Growth, Scratch, Targets
from gaintree.kernels.sorted_splitter import MAX_BLOCKS, MIN_BLOCK
from gaintree.kernels.split_info import N_SUMS
from gaintree.learn.growth.presort import NO_FLOATS, NO_INTS, Presorted, own

MAX_SPREAD_CELLS = 1 << 29


class Job(NamedTuple):
    """A subtree to grow: a range of the lists, and the node that it will replace."""

    lists: np.ndarray
    carried: np.ndarray
    start: int
    stop: int
    depth: int
    origin: "tuple[Workshop, int] | None"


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
            f"C4.5 would have to spread the rows with gaps into {entries:,} pieces, because a "
            "column has both very many levels and many gaps. Ignore it, or use compact or cart."
        )


def new_scratch(n_rows: int, width: int, most_categories: int) -> Scratch:
    n_blocks = min(n_rows // MIN_BLOCK, MAX_BLOCKS) + 2
    return Scratch(
        sums=np.empty((N_SUMS, width)),
        order=np.empty(most_categories, np.int64),
        keys=np.empty(most_categories),
        branch_of=np.empty(most_categories, np.int32),
        before=np.empty((n_blocks, width)),
        blocks=np.empty((n_blocks, 3)),
        sides=np.empty(512, np.uint8),
        spare=np.empty(n_rows + 1, np.uint32),
        cursors=np.empty((2, most_categories), np.int64),
    )


class Workshop:
    def __init__(
        self, presorted: Presorted, criterion: Criterion, rule: np.ndarray, steps: float
    ) -> None:
        dataset, columns = presorted.dataset, presorted.predictors.columns
        n_rows, n_classes = dataset.n_rows, len(dataset.schema.classes)
        n_categories, width = columns["n_categories"], max(n_classes, 2)
        most_categories = int(n_categories.max(initial=0)) + 4  # a number may have three branches
        self.presorted, self.criterion, self.rule = presorted, criterion, rule
        self.spreads = presorted.has_missing and rule["learner"][0] == records.C45
        self.kernel = advance.for_work(steps)
        self.rows = Targets(
            presorted.shift,
            presorted.class_mask,
            own(dataset.target, np.int32) if n_classes else NO_INTS,
            NO_FLOATS if n_classes else own(dataset.target, np.float64),
            np.empty(n_rows) if self.spreads else presorted.predictors.weights,
            np.empty(width, np.int32),
        )
        self.bench = Bench(
            focus=np.zeros(1, records.FOCUS),
            total=np.empty(width),
            table=np.empty((int(n_categories.sum()) + len(columns), width)),
            candidates=np.zeros(len(columns), records.CANDIDATE),
            lists=presorted.lists,
            carried=NO_FLOATS,
            branch=np.empty(n_rows, np.int32),
            side=np.empty(n_rows, np.uint8),
            bounds=np.empty(most_categories, np.int64),
            shares=np.empty(most_categories),
        )
        self.scratch = new_scratch(presorted.n_rows, width, most_categories)
        n_nodes = most_categories + min(2 * presorted.n_rows, 1 << 14)
        self.growth = Growth(
            used=np.zeros(1, records.USED),
            nodes=np.zeros(n_nodes, records.NODE),
            tallies=np.empty(n_nodes * 2 + most_categories * n_classes, records.TALLY),
            categories=np.empty(n_nodes, records.CATEGORY),
            tasks=np.empty(most_categories + 128, records.TASK),
        )
        # The first tallies list every class, to serve as the parent of a planted node.
        self.growth.tallies["label"][:n_classes] = np.arange(n_classes)
        self.used = self.growth.used.view(np.dtype(records.USED.descr))[0]
        self.used["tallies"] = n_classes
        self.grafts: list[tuple[Workshop, int, int]] = []
        """For each subtree grown here: whose node it replaces, that node, and its root here."""

    @property
    def n_tasks(self) -> int:
        return int(self.used["tasks"])

    def whole_table(self) -> Job:
        presorted, carried = self.presorted, NO_FLOATS
        if self.spreads:
            weights, carried = presorted.predictors.weights, np.ones(presorted.lists.shape[1])
            if len(weights):
                carried[: presorted.n_rows] = weights[presorted.row_numbers()]
        return Job(presorted.lists, carried, 0, presorted.n_rows, 0, None)

    def plant(self, job: Job) -> None:
        if job.origin:
            self.grafts.append((*job.origin, int(self.used["nodes"])))
            self._make_room()
        if self.spreads:
            self.bench = self.bench._replace(lists=job.lists, carried=job.carried)
        self.growth.tasks[-1] = (0, job.start, job.stop, job.depth - 1)
        self.run(PLANT)

    def give_away(self, place: int) -> Job:
        """Take a waiting task off the stack, for another thread to grow."""
        tasks, count = self.growth.tasks, self.n_tasks
        node, start, stop, depth = tasks[place].item()
        tasks[place : count - 1] = tasks[place + 1 : count]
        self.used["tasks"] -= 1
        lists, carried = self.bench.lists, self.bench.carried
        if self.spreads:  # its lists will grow, so it needs its own
            lists, carried = lists[:, start:stop].copy(), carried[start:stop].copy()
            start, stop = 0, stop - start
        return Job(lists, carried, start, stop, depth, (self, node))

    def run(
        self,
        stages: int,
        columns: range | None = None,
        budget: int = 0,
        scratch: Scratch | None = None,
    ) -> bool:
        """Call the kernel. False if it stopped for room, which has now been made."""
        predictors = self.presorted.predictors
        columns = range(len(predictors.columns)) if columns is None else columns
        state = (self.rows, predictors, self.bench, scratch or self.scratch, self.growth)
        if self.kernel(
            self.criterion, self.rule, *state, stages, columns.start, columns.stop, budget
        ):
            return True
        self._make_room()
        return False

    def clear_bench(self) -> None:
        """After growth, let go of the lists, so that they and the tree are never held together."""
        self.presorted = replace(self.presorted, lists=self.presorted.lists[:0].copy())
        del self.bench, self.scratch, self.rows

    def _make_room(self) -> None:
        growth, used, more = self.growth, self.used, len(self.scratch.order) + 1
        self.growth = Growth(
            growth.used,
            enlarged(growth.nodes, used["nodes"] + more),
            enlarged(growth.tallies, used["tallies"] + more * len(self.bench.total)),
            enlarged(growth.categories, used["categories"] + more),
            enlarged(growth.tasks, used["tasks"] + more),
        )
        if room := int(used["list_room"]):
            check_spread(room, len(self.bench.lists) + 2, self.presorted.n_rows)
            lists, carried = enlarged(self.bench.lists, room), enlarged(self.bench.carried, room)
            self.bench = self.bench._replace(lists=lists, carried=carried)
            used["list_room"] = 0
