"""Mapping functions over parts on this machine. `dask_runner` does the same on Dask."""

import mmap
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO, Protocol

import numpy as np

from gaintree.errors import GaintreeError, cause_of
from gaintree.language import _, in_this_language
from gaintree.progress import progress
from gaintree.threads import count_threads

Work = Callable[..., Any]
Kept = dict[str, Any]
"""What `keep` stores: arrays, which may be changed in place, and small values."""

_LIMIT_PER_THREAD = 500_000_000
_ALIGNMENT = 64


class Sums:
    """Whole numbers that threads add to. Their total cannot depend on who came first."""

    def __init__(self, shape: tuple[int, ...], n_locks: int) -> None:
        self.table = np.zeros(shape, np.int64)
        self.locks = [threading.Lock() for __ in range(n_locks)]


class Runner(Protocol):
    """Items are parts, or what `keep` returned. Every `work` takes an item, then `shared`."""

    def map(self, label: str, work: Work, items: Sequence[Any], *shared: Any) -> Iterator[Any]:
        """The results, in the order of the items."""

    def keep(
        self, label: str, work: Work, items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[Any, Any]]:
        """`work` gives a `Kept` and a small result. The first is stored, and an item names it."""

    def add_up(
        self, work: Work, items: Sequence[Any], shape: tuple[int, ...], n_locks: int, *shared: Any
    ) -> np.ndarray:
        """`work` takes `Sums` after its item, and adds to them."""

    def regroup(
        self, cut: Work, items: Sequence[Any], keys: Sequence[Any], work: Work, *shared: Any
    ) -> Iterator[Any]:
        """Per key, `work([cut(item, key) for item in items], key)`: one at a time in one place."""

    def release(self, items: Sequence[Any]) -> None:
        """Forget what one call of `keep` stored."""


@dataclass(frozen=True)
class Stored:
    """A `Kept` in a temporary file. It takes memory only while it is loaded."""

    file: BinaryIO
    offset: int
    length: int
    arrays: dict[str, tuple[np.dtype, tuple[int, ...], int]]
    others: dict[str, Any]

    def load(self) -> Kept:
        view = mmap.mmap(self.file.fileno(), self.length, offset=self.offset)
        return self.others | {
            name: np.ndarray(shape, dtype, view, start)
            for name, (dtype, shape, start) in self.arrays.items()
        }


@contextmanager
def writing_temporary_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GaintreeError(
            _(
                "Cannot write temporary files in {folder!r}: {cause}. Free some disk space, or "
                "set TMPDIR to a folder on a larger disk."
            ).format(folder=tempfile.tempdir or _("any folder"), cause=cause_of(error))
        ) from error


class Store:
    """One file without a name, which the system removes however the process ends."""

    def __init__(self) -> None:
        with writing_temporary_files():
            self.file: Any = tempfile.TemporaryFile(prefix="gaintree-")  # noqa: SIM115
        self._lock = threading.Lock()

    def put(self, kept: Kept) -> Stored:
        arrays, file = {}, self.file
        with self._lock, writing_temporary_files():
            offset = file.tell()
            for name, value in kept.items():
                if isinstance(value, np.ndarray):
                    arrays[name] = value.dtype, value.shape, file.tell() - offset
                    file.write(value.ravel().view(np.uint8))
                    file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(bytes(mmap.ALLOCATIONGRANULARITY - file.tell() % mmap.ALLOCATIONGRANULARITY))
            file.flush()
            others = {name: value for name, value in kept.items() if name not in arrays}
            return Stored(file, offset, file.tell() - offset, arrays, others)

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the last bytes fail once more
            self.file.close()


def results_in_order(label: str, futures: Iterator[Any], count: int, ahead: int) -> Iterator[Any]:
    """The result of each of `count` futures, with a line of progress.

    `futures` starts each task as it is drawn. Only `ahead` tasks wait at any time, so that results
    cannot pile up in memory.
    """
    waiting = deque(islice(futures, ahead))
    with progress(label) as line:
        for done in range(count):
            result = waiting.popleft().result()
            waiting.extend(islice(futures, 1))
            line.show((done + 1) / count)
            yield result


def _loaded(item: Any) -> Any:
    return item.load() if isinstance(item, Stored) else item


class LocalRunner:
    """Threads, and temporary files."""

    def __init__(self, stack: ExitStack, n_jobs: int | None, limit: int) -> None:
        self.count = min(count_threads(n_jobs), max(2, limit // _LIMIT_PER_THREAD))
        self._stores = stack.enter_context(ExitStack())
        self._pool = ThreadPoolExecutor(self.count, "gaintree")
        stack.callback(self._pool.shutdown, cancel_futures=True)

    def new_store(self) -> Store:
        store = Store()
        self._stores.callback(store.close)
        return store

    def map(self, label: str, work: Work, items: Sequence[Any], *shared: Any) -> Iterator[Any]:
        def run(item: Any) -> Any:
            return work(_loaded(item), *shared)

        futures = (self._pool.submit(in_this_language(run), item) for item in items)
        return results_in_order(label, futures, len(items), 2 * self.count)

    def keep(
        self, label: str, work: Work, items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[Any, Any]]:
        store = self.new_store()

        def run(item: Any) -> tuple[Stored, Any]:
            kept, result = work(item, *shared)
            return store.put(kept), result

        return self.map(label, run, items)

    def add_up(
        self, work: Work, items: Sequence[Any], shape: tuple[int, ...], n_locks: int, *shared: Any
    ) -> np.ndarray:
        sums = Sums(shape, n_locks)
        deque(self.map(_("Counting"), work, items, sums, *shared), 0)
        return sums.table

    def regroup(
        self, cut: Work, items: Sequence[Any], keys: Sequence[Any], work: Work, *shared: Any
    ) -> Iterator[Any]:
        with progress(_("Finishing")) as line:
            for done, key in enumerate(keys):
                line.show(done / len(keys))
                yield work([cut(_loaded(item), key) for item in items], key, *shared)

    def release(self, items: Sequence[Any]) -> None:
        for file in {item.file for item in items if isinstance(item, Stored)}:
            file.close()
