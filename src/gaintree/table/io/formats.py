"""From a path or a stream to the reader for its format."""

import io
import os
import re
import sys
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from gaintree.errors import GaintreeError, cause_of, did_you_mean
from gaintree.language import _
from gaintree.table.io.grid_options import Expected, GridOptions
from gaintree.table.io.text import as_utf8, encoding_of
from gaintree.table.messages import quoted, quoted_cause
from gaintree.table.raw import Table

MAX_GUNZIPPED_BYTES = 4 * 2**30
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATISTICS = {
    ".sav": rb"\$FL[23]",
    ".dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    ".sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    ".xpt": rb"HEADER RECORD\*{7}LIB",
}
# Formats that are not read, by how their files start. Those that are text would pass for CSV.
_OTHER_FORMATS = {
    "HTML": rb"(?i)\s*(<!--|<(!doctype|html|head|meta|body|style|div|table)(\s|>[^,;\t]))",
    "XML": rb"\s*<\?xml",
    "MHTML": rb"MIME-Version:",
    # The look-ahead asks for a pair that is not a time of day, such as 9:30.
    "LIBSVM": rb"(#.*\n)*(?=.*\s\d+:(?![0-5]\d\b(?!\.)))[-+.,\d]+([ \t]+(\d+|qid):[-+.\deE]+)+\s",
    "PDF": rb"%PDF-",
    "SQLite": rb"SQLite format 3",
    "RData": rb"RD[AX][23]\n|X\n\0\0\0",
    "MATLAB": rb"MATLAB \d.\d MAT-file",
    "HDF5": rb"\x89HDF",
    "NumPy": rb"\x93NUMPY",
    "Feather": rb"ARROW1\0",
}


def read_file(
    source: Any,
    expected: Expected,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    **grid_options: Any,
) -> Table:
    """Formats are told by their first bytes, so that standard input can bring any of them."""
    options = GridOptions(expected, **grid_options)
    content, name = _content(source)
    if isinstance(content, str):
        content, encoding = content.encode(errors="replace"), "utf-8"
    if content.startswith(b"\x1f\x8b"):
        content = _gunzipped(content, name)
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if content.startswith(_WORKBOOK_STARTS):
        from gaintree.table.io.workbook.reader import read_workbook

        return read_workbook(content, name, sheet, options)
    if sheet is not None:
        raise GaintreeError(
            _("`sheet` is an option for workbooks, and {name!r} is not one.").format(name=name)
        )
    if suffix in (".parquet", ".pq") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
        return _read_parquet(content, name)

    def utf8(text: bytes) -> bytes:
        lines = () if text.isascii() else io.BytesIO(text)
        found = encoding_of(lines, name, options) if encoding is None else encoding
        return as_utf8(text, name, found)

    if usual := next((s for s, start in _STATISTICS.items() if re.match(start, content)), None):
        from gaintree.table.io.statistics import read_statistics

        return read_statistics(content, name, usual, utf8)
    _refuse_other_formats(content, name)
    content = utf8(content)
    _refuse_other_formats(content, name)  # a byte order mark or UTF-16 hid its start
    if not content[:65536].strip() and not content.strip():
        raise GaintreeError(_("{name!r} is empty.").format(name=name))
    form = text_format(content, suffix)
    if form != "delimited" and options.skip:
        raise GaintreeError(
            _("`skip` is an option for CSV files and workbooks, and {name!r} is neither.").format(
                name=name
            )
        )
    if form == "arff":
        from gaintree.table.io.arff import read_arff

        return read_arff(content.decode(), name)
    if form == "json":
        from gaintree.table.io.json_rows import read_json

        return read_json(content.decode(), name, options)
    from gaintree.table.io.delimited.layout import read_delimited

    return read_delimited(content, name, separator, options)


def _other_format(content: bytes) -> str | None:
    head = content[:4096]
    return next((form for form, start in _OTHER_FORMATS.items() if re.match(start, head)), None)


def _refuse_other_formats(content: bytes, name: str) -> None:
    if form := _other_format(content):
        raise GaintreeError(
            _(
                "{name!r} is in {format} format, which gaintree does not read. Open it in a "
                "program that does, and save the table as CSV or xlsx."
            ).format(name=name, format=form)
        )
    if content.startswith(b"version https://git-lfs"):
        raise GaintreeError(
            _(
                "{name!r} is a Git LFS pointer, not the data itself. Run `git lfs pull` to fetch "
                "the file."
            ).format(name=name)
        )


def text_format(content: bytes, suffix: str) -> str:
    """The format of a text: "delimited", "arff", "json", or the name of one that is not read."""
    if other := _other_format(content.removeprefix(BOM_UTF8)):
        return other
    start = content[:65536].lstrip().lower()
    if suffix == ".arff" or (start[:1] in b"%@" and b"\n@attribute" in start):
        return "arff"
    is_json = suffix in (".jsonl", ".ndjson", ".json") or re.match(rb'(\[\s*)?\{\s*"', start)
    return "json" if is_json else "delimited"


def _content(source: Any) -> tuple[bytes | str, str]:
    if hasattr(source, "read"):
        return source.read(), str(getattr(source, "name", _("the stream")))
    if source == "-":
        return getattr(sys.stdin, "buffer", sys.stdin).read(), _("standard input")
    name = os.fsdecode(source)
    path = Path(os.path.expanduser(name))
    try:
        return path.read_bytes(), name
    except (OSError, ValueError) as error:
        raise GaintreeError(_why_unreadable(path, name, error)) from error


def _why_unreadable(path: Path, name: str, error: Exception) -> str:
    if os.path.isdir(path):
        return _("{name!r} is a folder. Name a file in it.").format(name=name)
    if "://" in name:
        return _("{name} is a URL. Download the file first, and pass its path.").format(
            name=quoted(name)
        )
    if isinstance(error, FileNotFoundError):
        beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        hint = did_you_mean(path.name, beside[:2000])
        return _("File not found: {name!r}.{hint}").format(name=name, hint=hint)
    return _("Cannot read {name}: {cause}.").format(name=quoted(name), cause=cause_of(error))


def _gunzipped(packed: bytes, name: str) -> bytes:
    import gzip
    import zlib

    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while block := stream.read(2**24):
                unpacked.write(block)
                if unpacked.tell() > MAX_GUNZIPPED_BYTES:
                    raise GaintreeError(
                        _(
                            "{name!r} unpacks to more than the limit of {limit:g} GiB. Unpack it "
                            "first."
                        ).format(name=name, limit=MAX_GUNZIPPED_BYTES / 2**30)
                    )
    except (OSError, EOFError, zlib.error) as error:
        raise GaintreeError(
            _("{name!r} is a damaged gzip file: {error}.").format(name=name, error=error)
        ) from error
    return unpacked.getvalue()


def _read_parquet(content: bytes, name: str) -> Table:
    import polars as pl

    from gaintree.table.io.frames import check_extension_support, parquet_table

    try:
        return parquet_table(content)
    except GaintreeError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        check_extension_support(error, name)
        cause = quoted_cause(error)
        raise GaintreeError(
            _("{name!r} is not a complete Parquet file: {cause}.").format(name=name, cause=cause)
        ) from error
