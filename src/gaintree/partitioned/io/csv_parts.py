"""The parts of a CSV file: spans of bytes that hold whole records."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError, held_notices
from gaintree.partitioned.files import reading
from gaintree.table import Table, read_table
from gaintree.table.io.grid import notify_repeated_headers
from gaintree.table.raw import Text

_HEAD_BYTES = 1 << 18
_LONGEST_RECORD = 1 << 26
_RAISE = "Mend it, or give a memory_limit under which it is read whole"


class NotClean(GaintreeError):
    """A file that can only be read whole."""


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
        with reading(self.path, f"clean CSV from line {self.first_line:,} on", _RAISE):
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


def csv_parts(
    path: str, size: int, expected: Sequence[str], file_options: Mapping[str, Any]
) -> list[CsvPart]:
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
        parts: list[CsvPart] = []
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
