"""Deciding when kernels are worth compiling, and compiling them with Numba.

Kernels are plain functions, so a small table waits neither for importing Numba nor for compiling.
They allocate nothing, which lets Numba leave out reference counting.

A function that Python calls is decorated with `EntryPoint`, and the functions that it calls with
`kernel` or `inlined`. The caller estimates its work and gets the plain or the compiled function:

    cost_lists.for_work(n_steps)(criterion, start, amounts, costs)

An entry point is compiled once the time spent running it as Python, plus the estimate, reaches a
limit called its patience. The limit is lower when compiled code is quicker to get. It is highest in
the first run after installing, which in a fresh container or notebook is often the only one.
"""

import math
import os
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Generic, TypeVar, cast

from gaintree.language import _
from gaintree.progress import say_on_terminal

Function = TypeVar("Function", bound=Callable[..., Any])

MODE_VARIABLE = "GAINTREE_COMPILE"
"""Set this environment variable to `always` or `never` to overrule the choice."""

# The assumed time of one uncompiled inner-loop step.
_SECONDS_PER_STEP = 2e-6
# The seconds of uncompiled work to accept when the alternative is to compile, to import Numba and
# read its cache, or only to read the cache.
_PATIENCE_COLD, _PATIENCE_CACHED, _PATIENCE_LOADED = 1.5, 0.25, 0.01
# The same in the first run that passes `_PATIENCE_COLD`. It is about what compiling takes.
_PATIENCE_FIRST_RUN = 9.0
# The same when Numba is imported already, and only one short loop must be compiled.
_PATIENCE_SMALL = 0.1
# Undocumented options of Numba that only add speed: no reference counts, and no wrapper for C.
_PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_OLDEST_TRIED, _NEWEST_TRIED = (0, 62), (0, 68)
"""The versions of Numba on which `whole_program.py` has passed the tests."""
_FOLDER = Path(__file__).parent
_CACHE_FOLDER = _FOLDER / "__pycache__"

# The kernels that Numba has not been told of yet, each with whether to inline it.
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_lock = threading.Lock()
_numba_is_loaded = False


def _renew_lock() -> None:
    """Give a forked child its own lock, since another thread may have held the parent's."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def kernel(function: Function) -> Function:
    """Mark a function that entry points call."""
    _unregistered.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Mark a kernel that is called per row or per cut, where a call would cost too much."""
    _unregistered.append((function, True))
    return function


def _common_options() -> dict[str, Any]:
    """Numba's options for every kernel, less the private ones that this Numba does not have."""
    options: dict[str, Any] = {"error_model": "numpy"}
    with suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        options |= {k: v for k, v in _PRIVATE_OPTIONS.items() if hasattr(CPUTargetOptions, k)}
    return options


@cache
def _whole_program() -> ModuleType | None:
    """The module `whole_program`, or None if this Numba is untried or lacks what it imports."""
    from numba import version_info

    if _OLDEST_TRIED <= version_info.short <= _NEWEST_TRIED:
        with suppress(Exception):
            return import_module("gaintree.kernels.whole_program")
    return None


def _register_kernels(whole_program: ModuleType | None) -> None:
    """Make the marked kernels known to Numba, as parts of one program or in the ordinary way."""
    from numba.extending import register_jitable

    kernels, _unregistered[:] = [*_unregistered], []
    for function, is_inlined in kernels:
        if whole_program is None:
            register_jitable(forceinline=is_inlined, **_common_options())(function)
        else:
            whole_program.register_kernel(function, is_inlined, **_common_options())


def _choose_pipeline(*arguments: Any) -> Any:
    """Make the compiler for an entry point: that of `whole_program` if it works, else Numba's.

    Numba calls this only when its cache has no compiled code, so other runs skip the trial.
    """
    whole_program: Any = _whole_program()
    if whole_program.works(**_common_options()):
        _register_kernels(whole_program)
        return whole_program.ProgramPipeline(*arguments)
    _register_kernels(None)
    return whole_program.Compiler(*arguments)


@cache
def _sources_hash() -> str:
    """A hash of all the kernels' sources, which goes into the names of cached code.

    Numba's own check misses edits to a called function that is in another file.
    """
    sources = b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py")))
    return f"{zlib.crc32(sources):08x}"


class _OptionalCache:
    """Numba's cache of one function. A file that cannot be read or written only costs a compile."""

    def __init__(self, files: Any) -> None:
        self._files = files
        self.cache_path, self.flush = files.cache_path, files.flush
        # The public method first readies the whole compiler, which takes longer than a small fit.
        self._load = files.load_overload
        if _whole_program():
            self._load = getattr(files, "_load_overload", self._load)

    def load_overload(self, *key: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return self._load(*key)
        return None

    def save_overload(self, *entry: Any) -> None:
        try:
            self._files.save_overload(*entry)
        except Exception:
            with suppress(Exception):
                self.flush()  # which replaces a damaged index
                self._files.save_overload(*entry)


class EntryPoint(Generic[Function]):
    """Decorator for a kernel that Python calls, through `for_work` or `like`."""

    def __init__(self, function: Function, is_large: bool = False) -> None:
        """`is_large` says that the function takes seconds to compile."""
        self.plain, self._is_large = function, is_large
        self._compiled: Function | None = None
        self._seconds_spent = 0.0

    def for_work(self, steps: float) -> Function:
        """Return the plain or compiled function, for a job of about this many inner-loop steps.

        Once it has been compiled, the compiled function serves jobs of every size.
        """
        mode = os.environ.get(MODE_VARIABLE)
        if mode == "never":
            return self.plain
        if self._compiled is None:
            seconds = self._seconds_spent + steps * _SECONDS_PER_STEP
            if mode != "always" and (seconds < _PATIENCE_LOADED or self._can_wait(seconds)):
                return cast(Function, self._run_timed)
            with _lock:
                self._compiled = self._compiled or self._compile()
        return self._compiled

    def like(self, other: "EntryPoint[Any]") -> Function:
        """Return the compiled function if `other` is compiled, and otherwise the plain one."""
        is_compiled = other._compiled is not None and os.environ.get(MODE_VARIABLE) != "never"
        return self.for_work(math.inf) if is_compiled else self.plain

    def _run_timed(self, *arguments: Any) -> Any:
        began = time.perf_counter()
        result = self.plain(*arguments)
        self._seconds_spent += time.perf_counter() - began
        return result

    def _can_wait(self, seconds: float) -> bool:
        """Whether this many seconds of uncompiled work are better than compiling."""
        if self._is_cached:
            return seconds < (_PATIENCE_LOADED if _numba_is_loaded else _PATIENCE_CACHED)
        if not self._is_large:
            return seconds < (_PATIENCE_SMALL if _numba_is_loaded else _PATIENCE_COLD)
        return seconds < _PATIENCE_COLD or (seconds < _PATIENCE_FIRST_RUN and self._is_first_run)

    @cached_property
    def _is_first_run(self) -> bool:
        """Whether no other process has asked this. Asking leaves an empty file in the cache."""
        with suppress(OSError):
            (_CACHE_FOLDER / f"{self._cache_name}.waited").touch(exist_ok=False)
            return True
        return False

    @cached_property
    def _cache_name(self) -> str:
        return f"{self.plain.__name__}_{_sources_hash()}"

    @cached_property
    def _is_cached(self) -> bool:
        """Guess whether compiled code is on disk, without importing Numba.

        The guess is wrong for a read-only install, which keeps its cache elsewhere.
        """
        return any(_CACHE_FOLDER.glob(f"*.{self._cache_name}-*.nbi"))

    def _compile(self) -> Function:
        global _numba_is_loaded
        import numba

        if getattr(numba.config, "DISABLE_JIT", False):
            return self.plain
        options = {"nogil": True, **_common_options()}
        if _whole_program():
            options["pipeline_class"] = _choose_pipeline
        else:
            _register_kernels(None)
        # Numba names cache files after the function, so compile a copy named with the hash.
        twin = FunctionType(self.plain.__code__, self.plain.__globals__)
        twin.__qualname__ = self._cache_name
        try:
            compiled = numba.njit(cache=True, **options)(twin)
        except RuntimeError:  # no folder can be written
            compiled = numba.njit(**options)(twin)
        with suppress(AttributeError):  # Numba's cache then serves as it is
            compiled._cache = _OptionalCache(compiled._cache)
        if not _numba_is_loaded:
            self._announce(compiled.stats.cache_path)
        _numba_is_loaded = True
        return cast(Function, compiled)

    def _announce(self, cache_folder: str | None) -> None:
        """Explain the wait, unless compiled code is in the cache already."""
        if cache_folder is None:
            say_on_terminal(
                _(
                    "Compiling for larger tables. This takes some seconds in every run, because "
                    "the result cannot be saved. Set NUMBA_CACHE_DIR to a folder that you can "
                    "write to."
                )
            )
        elif not any(Path(cache_folder).glob(f"*.{self._cache_name}-*")):
            say_on_terminal(
                _("Compiling for larger tables. This happens once and takes some seconds.")
            )


def large_entry_point(function: Function) -> EntryPoint[Function]:
    """Decorator for an entry point that takes seconds to compile."""
    return EntryPoint(function, is_large=True)
