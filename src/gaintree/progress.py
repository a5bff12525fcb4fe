"""A line on the terminal that shows how far long work has come."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_line_in_use = threading.Lock()


def say_on_terminal(message: str) -> None:
    if _on_terminal():
        sys.stderr.write(f"\r\x1b[K{message}\n")


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Progress:
    def __init__(self, label: str, visible: bool) -> None:
        self._label = label
        self._next_draw = time.monotonic() + _QUIET_SECONDS if visible else float("inf")
        self.drawn = False

    def show(self, share: float) -> None:
        now = time.monotonic()
        if now >= self._next_draw:
            self._next_draw, self.drawn = now + _REDRAW_SECONDS, True
            bar = "#" * int(24 * min(share, 1))
            sys.stderr.write(f"\r{self._label} [{bar:<24}] {min(share, 1):4.0%}")
            sys.stderr.flush()


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Quick work shows nothing, nor does work inside other work that shows its progress."""
    visible = _on_terminal() and _line_in_use.acquire(blocking=False)
    line = Progress(label, visible)
    try:
        yield line
    finally:
        if line.drawn:
            sys.stderr.write("\r\x1b[K")
        if visible:
            _line_in_use.release()
