"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gaintree.errors import GaintreeError

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_writer(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends well."""
    named = Path(path).expanduser()
    try:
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
        raise GaintreeError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes as they are, atomically."""
    with atomic_writer(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
