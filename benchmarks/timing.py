"""Timing and printing, shared by the benchmarks."""

import gc
import time
from collections.abc import Callable, Iterable
from typing import Any


def best_time(work: Callable[[], Any], patience: float = 2.0, most: int = 7) -> tuple[float, Any]:
    """The least seconds of several runs, and the result. Slow work is run only once."""
    times: list[float] = []
    while len(times) < most and sum(times) < patience:
        result = None
        gc.collect()
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def per_call(work: Callable[[], Any], calls: int = 200) -> float:
    return best_time(lambda: [work() for _ in range(calls)])[0] / calls


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(cells: Iterable[Any]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print_row(["---"] * len(names))
