"""Writing a file so that it appears whole or not at all."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gaintree.errors import GaintreeError, cause_of
from gaintree.language import _

FilePath = str | os.PathLike[str]
_MACHINE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_MOST_LINKS = 40


def is_machine_failure(error: GaintreeError) -> bool:
    """Whether a disk is at fault, rather than what the user gave."""
    return getattr(error.__cause__, "errno", None) in _MACHINE_FAILURES


def descriptor_of(path: FilePath) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    name = os.path.abspath(os.path.expanduser(path))
    for __ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def output_file(path: FilePath) -> Path:
    """Checked before the work, which may be long."""
    try:
        file = Path(path).expanduser()
    except TypeError:
        raise GaintreeError(
            _("path must name a file, such as 'report.html'; got {path!r}.").format(path=path)
        ) from None
    if file.is_dir() or not file.parent.is_dir():
        why = _("it is a folder") if file.is_dir() else _("its folder does not exist")
        raise GaintreeError(_("Cannot write {path!r}: {cause}.").format(path=str(path), cause=why))
    return file


@contextmanager
def atomic_writer(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends well."""
    named = Path(path).expanduser()
    try:
        if (descriptor := descriptor_of(named)) is not None:
            # Opening it by name would empty a file that the shell is appending to.
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                yield stream
            return
        if named.exists() and not named.is_file():  # a pipe or a device cannot be replaced
            with named.open("wb") as stream:
                yield stream
            return
        final = named.resolve()
        draft = final.with_name(f".gaintree-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if final.exists():
                    shutil.copymode(final, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GaintreeError(
            _("Cannot write {path!r}: {cause}.").format(path=str(path), cause=cause_of(error))
        ) from error


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes as they are, atomically."""
    with atomic_writer(path) as stream:
        stream.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
