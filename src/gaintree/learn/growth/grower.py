"""Growing one tree on several threads.

Each thread has a `Worker`, and the work is divided in two phases:

1. While a node is too large to leave to one thread, each thread takes some of its columns.
2. After that, each thread grows whole subtrees. When one runs out of work, another gives it the
   oldest node on its stack, which is the nearest to the root.

A tree that is grown best first has one thread, since its order is that of the whole tree.

The kernel returns every few milliseconds, which is when progress is shown and Ctrl-C is heard.
`assembly.assemble` joins the workers' nodes into one tree.
"""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from gaintree.kernels.growing import take_steps
from gaintree.kernels.records import NO_GAIN, Criterion
from gaintree.language import _
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.growth.worker import Subtree, Worker
from gaintree.progress import progress
from gaintree.threads import Threads

# Work is measured in cells, which are rows times columns.
MIN_CELLS_FOR_THREADS = 60_000
MIN_CELLS_TO_SHARE_A_NODE = 400_000
# The work per kernel call, with several threads and with one. A lone thread returns less often: it
# has no work to give away, and each return may wait for another fit to release Python's lock.
CELLS_PER_CALL, CELLS_PER_LONE_CALL = 300_000, 10_000_000


def _steps_to_grow(n_rows: float, n_columns: int, max_depth: float = math.inf) -> float:
    """About how many inner-loop steps one tree takes."""
    return 2 * n_rows * (n_columns + 1) * min(max_depth, math.log2(n_rows + 1))


def expect_trees(n_trees: float, n_rows: float, n_columns: int) -> None:
    """Compile the grower now if this much work calls for it, and not when half of it is done."""
    take_steps.for_work(n_trees * _steps_to_grow(n_rows, n_columns))


def grow(
    presorted: Presorted,
    criterion: Criterion,
    params: np.ndarray,
    threads: Threads,
    prior_bits: np.ndarray | None = None,
) -> list[Worker]:
    """Grow a tree and return the workers that hold it. Its root is the first worker's first node.

    - `presorted`: the table, whose lists are reordered and cannot serve another tree.
    - `params`: an array of one `GrowthParams`.
    - `prior_bits`: (n_columns,) the penalty for choosing each column, in bits.
    """
    n_columns = len(presorted.predictors.columns)
    cells = presorted.n_rows * (n_columns + 1)
    steps = _steps_to_grow(presorted.n_rows, n_columns, int(params["max_depth"][0]))
    is_shared = cells >= MIN_CELLS_FOR_THREADS and not params["most_nodes"][0]
    count = threads.count if is_shared else 1
    workers = [Worker(presorted, criterion, params, steps) for __ in range(count)]
    per_call = CELLS_PER_CALL if count > 1 else CELLS_PER_LONE_CALL
    main, budget = workers[0], per_call // (n_columns + 1) + 1
    for worker in workers if prior_bits is not None else ():
        worker.space.buffers.splits["prior_bits"] = prior_bits
    main.add_root(main.whole_table())
    if cells < MIN_CELLS_FOR_THREADS:
        while main.n_tasks:
            main.grow(budget)
        return workers
    weight = float(main.tree.nodes[0]["weight"])
    with progress(_("Growing")) as line:

        def report() -> None:
            line.show(sum(worker.usage["leaf_weight"] for worker in workers) / weight)

        queue = _TaskQueue(_grow_large_nodes(workers, threads, report), count)
        try:
            threads.map(lambda worker: queue.work(worker, budget, report), workers)
        finally:
            queue.close()
    return workers


def search_root(
    presorted: Presorted,
    criterion: Criterion,
    params: np.ndarray,
    threads: Threads,
    columns: Sequence[int] | None = None,
) -> Worker | None:
    """Find the best split of all the rows on each of these columns, or on every column.

    Returns a worker with the results in `space.buffers.splits`, or None if the root may not be
    split. A column that was not searched has the gain NO_GAIN.
    """
    params = params.copy()
    params["first_column"] = 0  # when a column is forced, no search is cut short by another's gain
    n_columns = len(presorted.predictors.columns)
    cells = presorted.n_rows * (n_columns if columns is None else len(columns))
    n_groups = threads.count if cells >= MIN_CELLS_TO_SHARE_A_NODE else 1
    worker = Worker(presorted, criterion, params, 4 * cells)
    worker.add_root(worker.whole_table())
    if not worker.n_tasks or not n_columns:
        return None
    while not worker.open_node():
        pass
    worker.space.buffers.splits["gain"] = NO_GAIN
    if columns is None:
        threads.map(lambda group: worker.search_columns(*group), worker.column_groups(n_groups))
    for index in columns or ():
        worker.search_columns(range(index, index + 1), worker.space.scratch)
    return worker


def _grow_large_nodes(
    workers: list[Worker], threads: Threads, report: Callable[[], None]
) -> list[Subtree]:
    """Split the top of the tree with every thread on each node.

    Returns the subtrees that are left to grow, with the largest last.
    """
    main, subtrees = workers[0], []
    n_rows, n_columns = main.presorted.n_rows, len(main.presorted.predictors.columns)
    groups = main.column_groups(len(workers))
    min_rows = max(0.7 * n_rows / len(workers), MIN_CELLS_TO_SHARE_A_NODE / (n_columns + 1))
    while main.n_tasks and len(workers) > 1:
        report()
        start, stop = main.tree.tasks[main.n_tasks - 1].item()[1:3]
        if stop - start < min_rows:
            subtrees.append(main.give_away(main.n_tasks - 1))
        elif main.open_node():
            threads.map(lambda group: main.search_columns(*group), groups)
            if main.split_node():
                threads.map(lambda group: main.partition_columns(*group), groups)
    return sorted(subtrees, key=lambda subtree: subtree.stop - subtree.start)


class _TaskQueue:
    """Subtrees that wait for a thread. The last in the list is taken first."""

    def __init__(self, subtrees: list[Subtree], n_threads: int) -> None:
        self._subtrees, self._n_threads = subtrees, n_threads
        self._idle, self._is_closed = 0, False
        self._changed = threading.Condition()

    def work(self, worker: Worker, budget: int, report: Callable[[], None]) -> None:
        """Run one thread: grow subtrees, `budget` rows at a time, until the queue is closed."""
        try:
            while not self._is_closed:
                if worker.n_tasks:
                    worker.grow(budget)
                    report()
                elif subtree := self._take():
                    worker.add_root(subtree)
                if self._idle > len(self._subtrees) and worker.n_tasks > 1:
                    with self._changed:
                        self._subtrees.append(worker.give_away(0))
                        self._changed.notify()
        finally:
            self.close()

    def _take(self) -> Subtree | None:
        """Wait for a subtree. Returns None at the end, which comes once every thread is waiting."""
        with self._changed:
            self._idle += 1
            while not self._subtrees and not self._is_closed:
                if self._idle == self._n_threads:
                    self.close()
                else:
                    self._changed.wait()
            self._idle -= 1
            return self._subtrees.pop() if self._subtrees else None

    def close(self) -> None:
        """Make every thread stop, because the tree is finished or something has failed."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
