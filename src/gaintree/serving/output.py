"""The file that an editor saves to, kept from other editors and from silent overwriting."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gaintree.api.model import Model
from gaintree.errors import GaintreeError
from gaintree.files import cannot_write, descriptor_of, write_file
from gaintree.language import _
from gaintree.model.storage.saving import dumps


def is_stream(path: Path) -> bool:
    """Whether the path is a device or a pipe, such as /dev/stdout, which holds no earlier work."""
    return descriptor_of(path) is not None or (path.exists() and not path.is_file())


class OutputFile:
    """Saves over only what the file held at first, or what was last saved through this object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content = self._read()

    def _read(self) -> bytes:
        try:
            return b"" if is_stream(self.path) else self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def save(self, model: Model) -> None:
        if self._read() not in (self.content, b""):
            raise GaintreeError(
                _(
                    "Another program has changed {path!r}, so this edit was not made. Move that "
                    "file elsewhere to go on editing."
                ).format(path=str(self.path))
            )
        write_file(self.path, content := dumps(model.fitted))
        self.content = content


@contextmanager
def locked(path: Path | None) -> Iterator[None]:
    """Refuse a second editor of this file until the block ends.

    Each save replaces the file, so the lock is on another one beside it. The operating system
    releases it however the process ends, so a file left by a crash blocks nobody.
    """
    if path is None or is_stream(path):
        yield
        return
    real = path.resolve()
    lock_path = real.with_name(f".{real.name}.lock")
    try:
        descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise cannot_write(lock_path if lock_path.exists() else path, error) from error
    if _is_locked_by_another(descriptor):
        os.close(descriptor)
        raise GaintreeError(
            _(
                "Another editor is saving to {path!r}. Stop that editor with Ctrl-C, or choose "
                "another output file."
            ).format(path=str(path))
        )
    try:
        yield
    finally:
        os.close(descriptor)
        with suppress(OSError):
            lock_path.unlink()


def _is_locked_by_another(descriptor: int) -> bool:
    """Take the lock if it is free. On a file system without locks, `OutputFile` alone guards."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.EAGAIN, errno.EACCES)
    return False
