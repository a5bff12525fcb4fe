"""Knowing when Polars would hang: in a process that was forked after Polars started its threads.

A forked child inherits the thread pools but not their threads, so work sent to them never ends.
"""

import os
import sys
from glob import glob

from gaintree.errors import GaintreeError
from gaintree.language import _

_POOL_THREAD_NAMES = ("polars-0", "async-executor", "tokio-r")
_had_threads_at_fork = _has_lost_threads = False


def polars_would_hang() -> bool:
    return _has_lost_threads


def require_polars() -> None:
    """Call this before work that only Polars can do."""
    if _has_lost_threads:
        raise GaintreeError(
            _(
                "This needs Polars, which hangs in a process that was forked after Polars had been "
                'used. Start the processes with multiprocessing.get_context("spawn").'
            )
        )


def _polars_has_threads() -> bool:
    """Linux lists the threads by name. Elsewhere, an imported Polars is taken to have them."""
    if "polars" not in sys.modules:
        return False
    paths = glob("/proc/self/task/*/comm")
    return not paths or any(_thread_name(path).startswith(_POOL_THREAD_NAMES) for path in paths)


def _thread_name(path: str) -> str:
    try:
        with open(path, encoding="ascii", errors="replace") as stream:
            return stream.read()
    except OSError:  # the thread has just ended
        return ""


def _before_fork() -> None:
    global _had_threads_at_fork
    _had_threads_at_fork = _had_threads_at_fork or _polars_has_threads()


def _in_child() -> None:
    global _has_lost_threads
    _has_lost_threads = _had_threads_at_fork


def watch_forks() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before_fork, after_in_child=_in_child)
