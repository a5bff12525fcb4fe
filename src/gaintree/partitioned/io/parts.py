"""Cutting files into parts that are read one at a time, on any machine that sees the files."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError, held_notices
from gaintree.model.schema import MISSING
from gaintree.partitioned.limits import is_parquet
from gaintree.table import Table, read_table
from gaintree.table.io.arrays import column_of_list
from gaintree.table.io.frames import parquet_table
from gaintree.table.io.grid import notify_repeated_headers
from gaintree.table.messages import listed, quoted
from gaintree.table.raw import Coded, Numbers, Raw, Text

_LIMIT_PER_CELL = 400  # several parts are in hand at once, each in several forms
_FEWEST_CELLS, _MOST_CELLS = 1 << 14, 5_000_000
_TEXT_BYTES_PER_CELL = 4
_HEAD_BYTES = 1 << 18
_LONGEST_RECORD = 1 << 26
_RAISE = "Mend it, or give a memory_limit under which it is read whole"
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
CELL_OPTIONS = ("decimal", "date_order")


class Part(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def name(self) -> str:
        """What an error calls it."""

    def read(self) -> Table: ...


class NotClean(GaintreeError):
    """A file that can only be read whole."""


@contextmanager
def _reading(path: str, form: str, mend: str = "Mend or remove it") -> Iterator[None]:
    try:
        yield
    except GaintreeError:
        raise
    except OSError as error:
        raise GaintreeError(f"Cannot read {path!r}: {error.strerror or error}.") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        cause = quoted(str(error).partition("\n")[0])
        raise GaintreeError(f"{path!r} is not {form}: {cause}. {mend}.") from error


@dataclass(frozen=True)
class ParquetPart:
    number: int
    path: str
    rows: range
    keys: Mapping[str, Any] = field(default_factory=dict)
    """Columns that the names of its folders give, as in year=2024."""

    @property
    def name(self) -> str:
        return repr(self.path)

    def read(self) -> Table:
        with _reading(self.path, "a whole Parquet file"):
            table = parquet_table(self.path, self.rows)
        if table.n_rows != len(self.rows):
            raise GaintreeError(f"{self.name} changed while it was being read. Run again.")
        table = replace(table, place=lambda row: f"row {self.rows[row] + 1} of {self.name}")
        keys = {name: value for name, value in self.keys.items() if name not in table.names}
        return _with_constants(table, keys) if keys else table


def _with_constants(table: Table, keys: Mapping[str, Any]) -> Table:
    added = [column_of_list([value], name) for name, value in keys.items()]

    def column(index: int) -> Raw:
        if index < len(table.names):
            return table.column(index)
        return added[index - len(table.names)].take(np.zeros(table.n_rows, np.intp))

    assert table.frame is not None
    frame = table.frame.with_columns(pl.lit(value).alias(name) for name, value in keys.items())
    return replace(table, names=(*table.names, *keys), column=column, frame=frame)


@dataclass(frozen=True)
class CsvPart:
    number: int
    path: str
    span: range
    first_line: int
    like: Mapping[str, Any]
    """The fields of `Table` that the start of the file settled."""

    @property
    def name(self) -> str:
        return repr(self.path)

    def read(self) -> Table:
        with _reading(self.path, f"clean CSV from line {self.first_line:,} on", _RAISE):
            with open(self.path, "rb") as stream:
                stream.seek(self.span.start)
                content = stream.read(len(self.span))
            frame = _parsed(content, self.like["names"], self.like["separator"])
        is_row = np.ones(frame.height, bool)
        is_empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
        if is_empty.any() and re.search(rb"(?:^|\n)\r?\n", content):  # blank lines are no rows
            is_row &= ~is_empty
        if self.like["has_names"] and (frame[:, -1] == frame.columns[-1]).any():
            same = (pl.nth(at).eq_missing(name) for at, name in enumerate(frame.columns))
            is_header = frame.select(pl.all_horizontal(same)).to_series().to_numpy()
            if is_header.any():  # as where files were joined
                notify_repeated_headers(int(is_header.sum()))
                is_row &= ~is_header
        frame = frame if is_row.all() else frame.filter(is_row)

        def place(row: int) -> str:
            record = int(is_row.nonzero()[0][row])
            within = frame.head(row).select(pl.all().str.count_matches("\n").sum()).row(0)
            return f"line {self.first_line + record + sum(within)}"

        columns = frame.get_columns()
        return Table(
            n_rows=frame.height,
            column=lambda index: Text(columns[index]),
            frame=frame,
            has_types=False,
            place=place,
            **self.like,
        )


def _parsed(content: bytes, names: Sequence[str], separator: str) -> pl.DataFrame:
    # A full first line keeps Polars from judging the width by a short one.
    first = (separator * (len(names) - 1) + "\n").encode()
    return pl.read_csv(
        first + content,
        has_header=False,
        separator=separator,
        schema=dict.fromkeys(names, pl.String),
        null_values=[""],
    )[1:]


@dataclass(frozen=True)
class FramePart:
    """A partition of a Dask DataFrame."""

    number: int
    frame: Any

    @property
    def name(self) -> str:
        return f"partition {self.number}"

    def read(self) -> Table:
        return replace(read_table(self.frame), place=lambda row: f"row {row + 1} of {self.name}")


def is_missing(raw: Raw) -> np.ndarray:
    if isinstance(raw, Text):
        return raw.series.is_null().to_numpy()
    if isinstance(raw, Coded):
        return np.asarray(raw.codes == MISSING)
    if isinstance(raw, Numbers) and raw.missing is not None:
        return raw.missing
    return np.isnan(raw.values if isinstance(raw, Numbers) else raw.seconds)


def parquet_shape(path: str) -> tuple[int, int]:
    """Rows and columns, from the footer alone."""
    with _reading(path, "a whole Parquet file"):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def parts_of(
    data: Any, limit: int, expected: Sequence[str], file_options: Mapping[str, Any]
) -> list[Part]:
    """The parts of a folder or a file: at least one, and the same on every machine."""
    path = os.path.abspath(os.path.expanduser(os.fsdecode(data)))
    cells = min(max(limit // _LIMIT_PER_CELL, _FEWEST_CELLS), _MOST_CELLS)
    with _reading(os.fsdecode(data), "a table"):
        if os.path.isdir(path):
            files = _files_in(Path(path))
        elif is_parquet(path):
            files = {path: {}}
        else:
            return _csv_parts(path, cells * _TEXT_BYTES_PER_CELL, expected, file_options)
    stray = [n for n, v in file_options.items() if v is not None and n not in CELL_OPTIONS]
    if stray:
        raise GaintreeError(f"`{stray[0]}` is not an option for Parquet files; leave it out.")
    parts: list[Part] = []
    for file, keys in files.items():
        n_rows, n_columns = parquet_shape(file)
        count = max(1, min(n_rows, -(-n_rows * n_columns // cells)))
        for index in range(count):
            rows = range(n_rows * index // count, n_rows * (index + 1) // count)
            parts.append(ParquetPart(len(parts), file, rows, keys))
    return parts


def _files_in(folder: Path) -> dict[str, dict[str, Any]]:
    """Each Parquet file, with part-2 before part-10, and the columns that its folders name."""

    def refuse(error: OSError) -> None:
        raise error

    found: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if "=" in name or name[0] not in "._"]
        for path in (Path(parent, name) for name in names if name[0] not in "._"):
            is_table = path.suffix.lower() in (".parquet", ".pq", ".parq")
            is_table = is_table or (path.is_file() and is_parquet(path))
            (found if is_table else others).append(path.relative_to(folder))
    if not found:
        held = f" It holds {listed(sorted(map(str, others)), 3)}." if others else ""
        raise GaintreeError(
            f"{str(folder)!r} is a folder without Parquet files.{held} Name one file in it."
        )
    found.sort(key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()), path))
    keys: list[dict[str, Any]] = [
        {
            unquote(name): None if value == _NO_KEY else unquote(value)
            for name, _, value in (step.partition("=") for step in path.parent.parts if "=" in step)
        }
        for path in found
    ]
    for name in {name for own in keys for name in own}:
        given = [own for own in keys if own.get(name) is not None]
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", own[name]) for own in given):
            for own in given:
                own[name] = int(own[name])
    return {str(folder / path): own for path, own in zip(found, keys, strict=True)}


def _blocks(path: str, size: int) -> Iterator[bytes]:
    """The file in blocks of whole records. A line break inside quotes ends none."""
    with open(path, "rb") as stream:
        while block := stream.read(size):
            lines, length, quotes = [block], 0, block.count(b'"')
            while (quotes % 2 or not lines[-1].endswith(b"\n")) and length < _LONGEST_RECORD:
                if not (line := stream.readline(_LONGEST_RECORD)):
                    break
                lines.append(line)
                length, quotes = length + len(line), quotes + line.count(b'"')
            if quotes % 2 or length >= _LONGEST_RECORD:
                raise ValueError("a quote is never closed")
            block = b"".join(lines)
            if not block.isascii():
                block.decode()
            yield block


def _reads_alike(head: CsvPart, table: Table) -> bool:
    with held_notices(), suppress(GaintreeError):
        return table.n_rows - table.n_empty <= head.read().n_rows <= table.n_rows
    return False


def _csv_parts(
    path: str, size: int, expected: Sequence[str], file_options: Mapping[str, Any]
) -> list[Part]:
    """The usual reader settles the start of the file, which Polars alone must then read alike."""
    try:
        if str(file_options.get("encoding") or "utf-8").lower() not in ("utf-8", "utf8"):
            raise ValueError("it is in another encoding")
        head = next(_blocks(path, _HEAD_BYTES), b"")
        stream = io.BytesIO(head)
        stream.name = path
        with held_notices():
            table = read_table(stream, expected=expected, **{**file_options, "encoding": "utf-8"})
        if table.separator is None:
            raise ValueError("it is in another format")
        start = 3 * head.startswith(b"\xef\xbb\xbf")
        if table.has_names:
            start = len(next(_blocks(path, 1)))
        fields = ("names", "has_names", "blank_names", "separator", "decimal", "date_order")
        like = {name: getattr(table, name) for name in fields}
        if not _reads_alike(CsvPart(0, path, range(start, len(head)), 1, like), table) or (
            f'{table.separator} "'.encode() in head
        ):
            raise ValueError("it is not just a header and one row to a line")
        parts: list[Part] = []
        stop, line = 0, 1 + head.count(b"\n", 0, start)
        for block in _blocks(path, max(size, start + 1)):
            stop += len(block)
            parts.append(CsvPart(len(parts), path, range(start, stop), line, like))
            start, line = stop, line + block.count(b"\n", len(block) - (stop - start))
    except GaintreeError:
        raise
    except (ValueError, pl.exceptions.PolarsError) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)
        raise NotClean(
            f"{path!r} is too large for memory_limit, and cannot be read in parts: "
            f"{cause.splitlines()[0]}. Save it as Parquet or as a clean UTF-8 CSV, or raise "
            "memory_limit (--memory-limit)."
        ) from error
    return parts
