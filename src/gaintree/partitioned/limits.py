"""How much memory a call may use, and whether a table is too large for it."""

import os
import re
import stat
import sys
from contextlib import suppress
from functools import cache
from numbers import Real
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.options.parsing import half_width

DEFAULT_SHARE = 0.5
BYTES_PER_CELL = 32
"""At the peak of a fit in memory: the file, its parsed columns and their sorted lists."""
BYTES_PER_TEXT_BYTE = 8
_ALWAYS_SMALL = 1 << 16  # bytes of a file, under the default limit
_LIBRARY_BYTES = 300_000_000
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def total_memory() -> int:
    """The machine's memory, or the container's if that is less. Never what happens to be free."""
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX: its own length, then the total
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError), open(path, encoding="ascii") as stream:
            total = min(total, int(stream.read()))
    return total


def limit_in_bytes(memory_limit: Any) -> int:
    """A number of bytes, a size such as "2GB" or "512 MiB", or None for the default."""
    if memory_limit is None:
        return int(total_memory() * DEFAULT_SHARE)
    size = 0.0
    if isinstance(memory_limit, Real) and not isinstance(memory_limit, bool):
        size = float(memory_limit)
    elif found := re.fullmatch(
        r"(\d*\.?\d+) *(?:([kmgt])(i?))?b?", half_width(str(memory_limit)).lower()
    ):
        size = float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2] or ""]
    if not 1000 <= size < 1e19:
        raise GaintreeError(
            _(
                'memory_limit must be a size with its unit, such as "2GB"; got {memory_limit!r}.'
            ).format(memory_limit=memory_limit)
        )
    return int(size)


def working_memory(limit: int) -> int:
    """What Python and its libraries leave of the limit. One too low for them is not kept."""
    return max(limit - _LIBRARY_BYTES, limit // 3)


def is_dask(data: Any) -> bool:
    """Whether this is a Dask DataFrame, told without importing Dask."""
    kind = type(data)
    return hasattr(kind, "to_delayed") and hasattr(kind, "npartitions") and hasattr(kind, "columns")


def is_partitioned(data: Any, memory_limit: Any = None, scheduler: Any = None) -> bool:
    """Whether `data` must be read a part at a time."""
    limit = None if memory_limit is None else limit_in_bytes(memory_limit)
    if not isinstance(data, str | os.PathLike):
        if scheduler is not None and not is_dask(data):
            raise GaintreeError(
                _(
                    "`scheduler` is for a Dask DataFrame, or for files that the workers can read. "
                    "This table is in memory already; leave the option out."
                )
            )
        return is_dask(data)
    try:
        status = os.stat(os.path.expanduser(data))
    except (OSError, ValueError):
        return scheduler is not None
    if scheduler is not None or stat.S_ISDIR(status.st_mode):
        return True
    if not stat.S_ISREG(status.st_mode) or (limit is None and status.st_size < _ALWAYS_SMALL):
        return False
    needed = bytes_in_memory(os.path.expanduser(data), status.st_size)
    return needed > (limit or limit_in_bytes(None))


def bytes_in_memory(path: Any, size: int) -> int:
    """About what it takes to fit a file whole. The usual reader words what is wrong with one."""
    from gaintree.partitioned.files import is_parquet, parquet_shape

    try:
        if not is_parquet(path):
            return size * BYTES_PER_TEXT_BYTE
        n_rows, n_columns = parquet_shape(os.fsdecode(path))
    except (OSError, GaintreeError):
        return 0
    return max(n_rows * n_columns * BYTES_PER_CELL, 3 * size)
