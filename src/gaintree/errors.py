"""The one error, the one warning, and how notices reach the user once per call."""

import difflib
import errno
import importlib
import sys
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from types import ModuleType

from gaintree.language import _


class GaintreeError(ValueError):
    """Raised for bad input. The message says what went wrong and how to fix it."""


class GaintreeWarning(UserWarning):
    """Warns that something was dropped, guessed or never seen in training."""


class Notice(str):
    """The words of a warning, and its subject, which is the same in every language.

    Two notices have one subject if they differ only in their counts and examples, as those of two
    parts of a table do. Logic asks for the subject, and never reads the words.
    """

    subject: Hashable


_NOT_THE_CALLER = ("gaintree", "contextlib")
_held: ContextVar[list[Notice] | None] = ContextVar("held_notices", default=None)


def notify(message: str, *, column: str | None = None, subject: str | None = None) -> None:
    """Warn at the caller's own line, or add to the notices being held.

    A notice's subject is the place in the code that gives it, with the `column` if it is about
    one. Name a `subject` only where other code must pick the notice out. A notice that was held
    keeps its subject when it is passed on.
    """
    held = _held.get()
    if held is not None:
        if not isinstance(message, Notice):
            giver, message = sys._getframe(1), Notice(message)
            message.subject = subject or (giver.f_globals.get("__name__"), giver.f_lineno, column)
        if message not in held:
            held.append(message)
        return
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_CALLER:
        frame = frame.f_back
    # Without a registry Python repeats the warning when the same line is called again.
    warnings.warn_explicit(str(message), GaintreeWarning, frame.f_code.co_filename, frame.f_lineno)


@contextmanager
def held_notices() -> Iterator[list[Notice]]:
    """Collect this thread's distinct notices instead of warning."""
    held: list[Notice] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def notices_once() -> Iterator[None]:
    """Say each notice once, however often the work inside repeats it. Also a decorator."""
    with held_notices() as held:
        yield
    for message in held:
        notify(message)


def did_you_mean(name: object, choices: Iterable[str], likeness: float = 0.5) -> str:
    """A sentence, with a leading space, that suggests the nearest choice; empty if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=likeness)
    return _(" Did you mean {name!r}?").format(name=by_folded[nearest[0]]) if nearest else ""


def cause_of(error: Exception) -> str:
    """Why a file could not be used. The system's own words are English, whatever the locale."""
    causes = {
        errno.ENOENT: _("No such file or directory"),
        errno.EACCES: _("Permission denied"),
        errno.EISDIR: _("Is a directory"),
        errno.ENOTDIR: _("Not a directory"),
        errno.ENAMETOOLONG: _("File name too long"),
        errno.EROFS: _("Read-only file system"),
        errno.ENOSPC: _("No space left on device"),
    }
    return causes.get(getattr(error, "errno", 0)) or getattr(error, "strerror", "") or str(error)


@cache
def _outdated_package(extra: str) -> tuple[str, str] | None:
    """A requirement of the extra that an installed package fails, and that package's version.

    The requirements are those of pyproject.toml, as recorded when gaintree was installed.
    """
    from importlib import metadata

    from packaging.requirements import Requirement

    with suppress(metadata.PackageNotFoundError):  # importing an absent package tells of it
        for needed in map(Requirement, metadata.requires("gaintree") or ()):
            if f'extra == "{extra}"' in str(needed.marker):
                version = metadata.version(needed.name)
                if not needed.specifier.contains(version, prereleases=True):
                    return f"{needed.name}{needed.specifier}", version
    return None


def has_extra(module: str, extra: str) -> bool:
    """Whether an optional dependency is installed and recent enough. It is not imported."""
    from importlib.util import find_spec

    return find_spec(module) is not None and not _outdated_package(extra)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it if it is absent or too old."""
    if outdated := _outdated_package(extra):
        raise GaintreeError(
            _(
                "{purpose} needs {requirement}, but version {version} is installed. In a clone of "
                'gaintree, run: pip install ".[{extra}]"'
            ).format(purpose=purpose, requirement=outdated[0], version=outdated[1], extra=extra)
        )
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GaintreeError(
            _(
                "{purpose} needs the `{extra}` extra. In a clone of gaintree, run: pip install "
                '".[{extra}]"'
            ).format(purpose=purpose, extra=extra)
        ) from error
