"""Running jobs that release the GIL on several threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _, in_this_language

Item = TypeVar("Item")
Result = TypeVar("Result")


asked_threads: ContextVar[int | None] = ContextVar("asked_threads", default=None)
"""The `n_jobs` of the call in progress, for layers that take no options."""


@contextmanager
def asking_for(n_jobs: int | None) -> Iterator[None]:
    token = asked_threads.set(n_jobs)
    try:
        yield
    finally:
        asked_threads.reset(token)


@cache
def _container_cores() -> float:
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        return math.ceil(int(quota) / int(period))
    except (OSError, ValueError):
        return math.inf


def count_threads(n_jobs: int | None) -> int:
    """None and -1 mean every core that the process may use, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise GaintreeError(
            _("n_jobs must be a number of threads, or -1 for all; got {n_jobs!r}.").format(
                n_jobs=n_jobs
            )
        )
    if n_jobs is not None and n_jobs > 0:
        return min(int(n_jobs), 256)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(min(cores or 1, _container_cores())) + 1 + int(n_jobs or -1))


class Threads:
    """A pool that lives for one call, so that a fork inherits nothing. One thread is no pool."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "gaintree") if count > 1 else None

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(
            self._pool.map(in_this_language(work), items) if self._pool else map(work, items)
        )

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """As `map`, but a result at a time, and with few held: for work that takes much memory."""
        if not self._pool:
            yield from map(work, items)
            return
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(self._pool.submit(in_this_language(work), item))
            if len(started) > self.count:
                yield started.popleft().result()
        for job in started:
            yield job.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def weighted_sum(values: np.ndarray, weights: np.ndarray) -> Any:
    """`weights @ values`, without the threads that go on spinning after that and slow ours."""
    return np.einsum("n,n...->...", weights, values)
