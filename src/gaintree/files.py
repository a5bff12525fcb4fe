"""Writing a file so that it appears whole or not at all, and under a name that fits it."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gaintree.errors import GaintreeError, cause_of
from gaintree.language import _, either

FilePath = str | os.PathLike[str]
_MACHINE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_MOST_LINKS = 40
_SUFFIXES_OF_FORMATS = frozenset(
    """.csv .tsv .tab .psv .data .arff .json .jsonl .ndjson .xml .yaml .yml .toml
    .xlsx .xlsm .xlsb .xls .ods .et .numbers .parquet .parq .pq .feather .arrow .orc .avro
    .sav .zsav .por .dta .sas7bdat .xpt .rds .rda .rdata .mat .npy .npz .h5 .hdf5
    .db .sqlite .sqlite3 .duckdb .dbf .pkl .pickle .joblib .onnx .pmml
    .png .jpg .jpeg .gif .bmp .tif .tiff .webp .avif .heic .ico .svg .emf .wmf .eps .ps .pdf
    .html .htm .md .markdown .rst .tex .rtf .doc .docx .odt .wps .ppt .pptx .dot .gv .mmd
    .py .ipynb .r .sql .js .mjs .cjs .ts .c .h .cpp .hpp .java .cs .go .rs .sh
    .gz .bz2 .xz .zst .zip .tar .tgz .7z .rar""".split()  # noqa: SIM905
)
"""Any other suffix, such as .model or .v2, promises no format, so anything may be written to it."""
_SAME_FORMAT = {
    ".html": (".htm",),
    ".md": (".markdown",),
    ".js": (".cjs",),
    ".h": (".c", ".cpp", ".hpp"),
    ".pmml": (".xml",),
    ".csv": (".data",),
    ".parquet": (".pq",),
}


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


def check_suffix(
    path: FilePath, suffixes: Sequence[str], advice: str = "", may_gzip: bool = False
) -> None:
    """Refuse a path whose suffix names another format than those of `suffixes`, such as ".json"."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz") if may_gzip else name).suffix
    fitting = {same for each in suffixes for same in (each, *_SAME_FORMAT.get(each, ()))}
    if suffix in _SUFFIXES_OF_FORMATS and suffix not in fitting:
        message = _(
            "Cannot write {path!r}: {suffix} is the extension of another format. Use {suffixes}."
        )
        raise GaintreeError(
            message.format(path=str(path), suffix=suffix, suffixes=either(suffixes)) + advice
        )


def cannot_write(path: FilePath, error: OSError) -> GaintreeError:
    message = _("Cannot write {path!r}: {cause}.")
    return GaintreeError(message.format(path=str(path), cause=cause_of(error)))


def files_under(folder: Path) -> Iterator[Path]:
    """The files of a table that is a folder. Names that begin with . or _ are passed over.

    Symbolic links are followed, except to a folder that holds one already on the way: a loop.
    """
    todo = [(folder, [folder.resolve()])]
    while todo:
        parent, way = todo.pop()
        for path in parent.iterdir():
            is_hidden = path.name[0] in "._"
            if not path.is_dir():
                if not is_hidden:
                    yield path
            elif "=" in path.name or not is_hidden:
                real = path.resolve()
                if not any(passed.is_relative_to(real) for passed in way):
                    todo.append((path, [*way, real]))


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
        raise cannot_write(path, error) from error


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes as they are, atomically."""
    with atomic_writer(path) as stream:
        stream.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
