"""Growing one tree on several threads.

While a node is too large to leave to one thread, all share its columns. After that each grows
whole subtrees, and gives its largest waiting node to any thread that runs out of work. The kernel
returns every few milliseconds, which is when progress is shown and Ctrl-C is heard.
"""

import math
import threading
from collections.abc import Callable

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.kernels import records
from gaintree.kernels.criteria import CRITERIA, ENTROPY, criterion_of
from gaintree.kernels.growing import DIVIDE, FOCUS, PARTITION, SEARCH, WHOLE_NODES
from gaintree.kernels.records import Criterion
from gaintree.kernels.split_info import EPS
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.growth.worker import Job, Workshop
from gaintree.learn.settings import Settings
from gaintree.model.schema import Schema
from gaintree.progress import progress
from gaintree.threads import Threads

MIN_CELLS_FOR_THREADS = 60_000
MIN_CELLS_TO_SHARE_A_NODE = 400_000
CELLS_PER_CALL = 300_000
_LEARNERS = {"id3": records.ID3, "c45": records.C45, "cart": records.CART}


def criterion_for(settings: Settings) -> Criterion:
    if settings.learner.selection == "c45":
        return criterion_of(ENTROPY, tiny=EPS)
    return criterion_of(CRITERIA.get(settings.options["criterion"], ENTROPY))


def growth_params(schema: Schema, settings: Settings, **own: float) -> np.ndarray:
    """The settings as the kernels read them. `own` sets a learner's further fields."""
    first, is_c45 = settings.options["first_split"], settings.learner.selection == "c45"
    if first is not None and first not in schema.index_of:
        hint = did_you_mean(first, schema.index_of)
        raise GaintreeError(f"first_split names {first!r}, which is not a predictor.{hint}")
    max_depth = 1 << 62 if settings.options["max_depth"] is None else settings.options["max_depth"]
    if settings.options["max_leaves"] is not None and not is_c45:
        max_depth = min(max_depth, settings.options["max_leaves"] - 1)
    # One row may make a leaf however little it weighs. C4.5 alone always goes by weight.
    min_leaf = (
        settings.options["min_samples_leaf"]
        if is_c45 or settings.options["min_samples_leaf"] > 1
        else 0
    )
    min_split = (
        settings.options["min_samples_split"] if settings.options["min_samples_split"] > 2 else 0
    )
    values = {
        "learner": _LEARNERS.get(settings.learner.name, records.COMPACT),
        "by_ratio": settings.options["criterion"] == "gain_ratio",
        "max_depth": max_depth,
        "first_column": -1 if first is None else schema.index_of[first],
        "n_classes": len(schema.classes),
        "min_leaf": min_leaf,
        "min_split": max(min_split, 2 * min_leaf),
        "min_errors": EPS if is_c45 else 0.0,
        "min_gap": settings.options["min_gap"],
        **own,
    }
    return np.array([tuple(values.get(name, 0) for name in records.RULE.names or ())], records.RULE)


def grow(
    presorted: Presorted, criterion: Criterion, rule: np.ndarray, threads: Threads
) -> list[Workshop]:
    """Grow the tree. Its root is the first node of the first workshop."""
    n_columns = len(presorted.predictors.columns)
    cells = presorted.n_rows * (n_columns + 1)
    steps = cells * min(int(rule["max_depth"][0]), math.log2(presorted.n_rows + 1)) * 2
    count = threads.count if cells >= MIN_CELLS_FOR_THREADS else 1
    shops = [Workshop(presorted, criterion, rule, steps) for _ in range(count)]
    main, budget = shops[0], CELLS_PER_CALL // (n_columns + 1) + 1
    main.plant(main.whole_table())
    if cells < MIN_CELLS_FOR_THREADS:
        while main.n_tasks:
            main.run(WHOLE_NODES, budget=budget)
        return shops
    weight = float(main.growth.nodes[0]["weight"])
    with progress("Growing") as line:

        def report() -> None:
            line.show(sum(shop.used["settled"] for shop in shops) / weight)

        board = _Board(_grow_large_nodes(shops, threads, report), count)
        try:
            threads.map(lambda shop: board.work(shop, budget, report), shops)
        finally:
            board.close()
    return shops


def _grow_large_nodes(
    shops: list[Workshop], threads: Threads, report: Callable[[], None]
) -> list[Job]:
    """Split the top of the tree with every thread on each node; return what is left to do."""
    main, jobs = shops[0], []
    n_columns = len(main.presorted.predictors.columns)
    edges = np.linspace(0, n_columns, len(shops) + 1).astype(int).tolist()
    shares = [(range(edges[i], edges[i + 1]), shop.scratch) for i, shop in enumerate(shops)]
    least = max(
        0.7 * main.presorted.n_rows / len(shops), MIN_CELLS_TO_SHARE_A_NODE / (n_columns + 1)
    )
    while main.n_tasks and len(shops) > 1:
        report()
        _, start, stop, _ = main.growth.tasks[main.n_tasks - 1].item()
        if stop - start < least:
            jobs.append(main.give_away(main.n_tasks - 1))
        elif main.run(FOCUS):
            threads.map(lambda share: main.run(SEARCH, share[0], scratch=share[1]), shares)
            if main.run(DIVIDE):
                threads.map(lambda share: main.run(PARTITION, share[0], scratch=share[1]), shares)
    return sorted(jobs, key=lambda job: job.stop - job.start)


class _Board:
    """Subtrees that wait for a thread."""

    def __init__(self, jobs: list[Job], n_threads: int) -> None:
        self._jobs, self._n_threads = jobs, n_threads
        self._idle, self._is_closed = 0, False
        self._changed = threading.Condition()

    def work(self, shop: Workshop, budget: int, report: Callable[[], None]) -> None:
        try:
            while not self._is_closed:
                if shop.n_tasks:
                    shop.run(WHOLE_NODES, budget=budget)
                    report()
                elif job := self._take():
                    shop.plant(job)
                if self._idle > len(self._jobs) and shop.n_tasks > 1:
                    with self._changed:
                        self._jobs.append(shop.give_away(0))
                        self._changed.notify()
        finally:
            self.close()

    def _take(self) -> Job | None:
        """Wait for a job. There will be none once every thread waits."""
        with self._changed:
            self._idle += 1
            while not self._jobs and not self._is_closed:
                if self._idle == self._n_threads:
                    self.close()
                else:
                    self._changed.wait()
            self._idle -= 1
            return self._jobs.pop() if self._jobs else None

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
