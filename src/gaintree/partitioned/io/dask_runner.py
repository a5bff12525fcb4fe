"""Mapping functions over parts on Dask. Every task can be run again, so a worker may be lost."""

import pickle
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from operator import getitem
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, import_extra
from gaintree.language import _, in_this_language
from gaintree.partitioned.io.local_runner import LocalRunner, Stored, Sums, Work, results_in_order
from gaintree.partitioned.io.parts import FramePart, Part
from gaintree.table import Table

_CONNECT_SECONDS = 10
_TABLES_PER_SUM = 4


def client_for(stack: ExitStack, scheduler: Any) -> Any:
    """The client of the cluster that is named, or else of the one in use, or None."""
    if scheduler is None:
        try:
            from distributed import default_client

            return default_client()
        except (ImportError, ValueError):
            return None
    distributed = import_extra("distributed", "cluster", _("A scheduler"))
    if isinstance(scheduler, distributed.Client):
        return scheduler
    try:
        client = distributed.Client(scheduler, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise GaintreeError(
            _(
                "Cannot reach a Dask scheduler at {scheduler!r}. Give the address that it printed "
                "when it started, such as tcp://127.0.0.1:8786."
            ).format(scheduler=scheduler)
        ) from error
    return stack.enter_context(client)


@dataclass(frozen=True)
class _SpilledPart:
    """A partition that this process computed once, so that nothing upstream runs again."""

    number: int
    name: str
    stored: Stored

    def read(self) -> Table:
        return pickle.loads(self.stored.load()["pickled"]).read()


def spilled_parts(frame: Any, runner: LocalRunner) -> list[Part]:
    import dask

    store = runner.new_store()

    def spill(number: int, partition: Any) -> _SpilledPart:
        part = FramePart(number, partition)
        pickled = np.frombuffer(pickle.dumps(part, 5), np.uint8)
        return _SpilledPart(number, part.name, store.put({"pickled": pickled}))

    task = dask.delayed(in_this_language(spill), name="gaintree-spill")
    tasks = [task(*pair) for pair in enumerate(frame.to_delayed())]
    return list(dask.compute(*tasks, scheduler="threads", num_workers=runner.count))


def _call(item: Any, call: bytes) -> Any:
    work, shared = pickle.loads(call)
    return work(item, *shared)


def _add_group(items: list[Any], shape: tuple[int, ...], n_locks: int, call: bytes) -> np.ndarray:
    work, shared = pickle.loads(call)
    sums = Sums(shape, n_locks)
    for item in items:
        work(item, sums, *shared)
    return sums.table


def _finish(cuts: list[Any], key: Any, call: bytes) -> Any:
    work, shared = pickle.loads(call)
    return work([dict(cut) for cut in cuts], key, *shared)  # which may empty them


class ClusterRunner:
    """Encoded parts stay with the workers, which spill them to disk as Dask sees fit."""

    def __init__(self, stack: ExitStack, client: Any, limit: int) -> None:
        self._client, self._limit = client, limit
        self._held: dict[Any, Any] = {}
        stack.callback(lambda: self.release(list(self._held.values())))

    def parts_of_frame(self, frame: Any) -> list[Any]:
        import dask

        task = dask.delayed(FramePart, pure=False)
        parts = self._client.compute([task(*pair) for pair in enumerate(frame.to_delayed())])
        self._held |= {part.key: part for part in parts}
        return list(parts)

    def _submit(self, work: Work, *arguments: Any, **placing: Any) -> Any:
        return self._client.submit(work, *arguments, pure=False, **placing)

    def _packed(self, work: Work, shared: tuple[Any, ...]) -> Any:
        """Sent to the scheduler once, and as bytes, since Dask would take tuples apart."""
        return self._submit(bytes, pickle.dumps((in_this_language(work), shared), 5))

    def _threads(self) -> dict[str, int]:
        return dict(self._client.nthreads())

    def map(self, label: str, work: Work, items: Sequence[Any], *shared: Any) -> Iterator[Any]:
        call = self._packed(work, shared)
        futures = (self._submit(_call, item, call) for item in items)
        return results_in_order(label, futures, len(items), 8 * sum(self._threads().values()) + 8)

    def keep(
        self, label: str, work: Work, items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[Any, Any]]:
        call, kept, results = self._packed(work, shared), [], deque[Any]()
        for item in items:
            pair = self._submit(_call, item, call)
            kept.append(self._submit(getitem, pair, 0))
            results.append(self._submit(getitem, pair, 1))
        self._held |= {item.key: item for item in kept}
        futures = (results.popleft() for __ in items)
        return zip(kept, results_in_order(label, futures, len(items), 1), strict=True)

    def add_up(
        self, work: Work, items: Sequence[Any], shape: tuple[int, ...], n_locks: int, *shared: Any
    ) -> np.ndarray:
        """Each thread fills one table from the items at hand; workers then add those together."""
        call, threads = self._packed(work, shared), self._threads()
        holders, sizes = self._client.who_has(items), self._client.nbytes(summary=False)
        at_hand = defaultdict(list)
        for item in items:
            at_hand[min(holders.get(item.key) or [""])].append(item)
        tables = []
        for worker, own in at_hand.items():
            size = sum(sizes.get(item.key, 0) for item in own)
            count = min(len(own), threads.get(worker, 1) * (1 + 4 * size // self._limit))
            groups = (own[first::count] for first in range(count))
            tables += [self._submit(_add_group, group, shape, n_locks, call) for group in groups]
        while len(tables) > 1:
            starts = range(0, len(tables), _TABLES_PER_SUM)
            tables = [self._submit(sum, tables[at : at + _TABLES_PER_SUM]) for at in starts]
        return np.require(tables[0].result(), requirements="W")

    def regroup(
        self, cut: Work, items: Sequence[Any], keys: Sequence[Any], work: Work, *shared: Any
    ) -> Iterator[Any]:
        call, workers = self._packed(work, shared), list(self._threads()) or [""]

        def futures() -> Iterator[Any]:
            for number, key in enumerate(keys):
                cuts = self._client.map(cut, list(items), pure=False, key="cut", batch=key)
                worker = workers[number % len(workers)]
                placing = {"workers": [worker], "allow_other_workers": True} if worker else {}
                yield self._submit(_finish, cuts, key, call, **placing)

        return results_in_order(_("Finishing"), futures(), len(keys), len(workers))

    def release(self, items: Sequence[Any]) -> None:
        for item in items:
            if held := self._held.pop(getattr(item, "key", None), None):
                held.release()
