"""The parts of a CSV file: spans of bytes that hold whole records."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from gaintree.errors import GaintreeError, held_notices
from gaintree.partitioned.files import reading
from gaintree.table import Table, read_table
from gaintree.table.io.cleanup import Heading, clean_rows, table_of_body
from gaintree.table.io.polars_body import PolarsBody

_HEAD_BYTES = 1 << 18
_LONGEST_RECORD = 1 << 26
_RAISE = "Mend it, or give a memory_limit under which it is read whole"


class NotClean(GaintreeError):
    """A file that can only be read whole."""


@dataclass(frozen=True)
class Dialect:
    """How a file is written, as its start settled."""

    separator: str
    heading: Heading
    decimal: str | None
    date_order: str | None

    @classmethod
    def of(cls, table: Table, separator: str) -> Self:
        names, blank = table.names, table.blank_names
        header = ["" if name in blank else name for name in names] if table.has_names else None
        heading = Heading(header, range(len(names)), names, blank)
        return cls(separator, heading, table.decimal, table.date_order)


@dataclass(frozen=True)
class CsvPart:
    number: int
    path: str
    span: range
    first_line: int
    dialect: Dialect
    earlier: tuple[Self, ...] | None = None
    """Only the last part has these: the others, which tell a row of totals from a category."""

    @property
    def name(self) -> str:
        return repr(self.path)

    def read(self) -> Table:
        dialect, ends_file = self.dialect, self.earlier is not None
        body = self._parsed(self._content())
        body = clean_rows(body, dialect.heading.header, ends_file, self._count_above)
        return replace(
            table_of_body(body, dialect.heading),
            separator=dialect.separator,
            decimal=dialect.decimal,
            date_order=dialect.date_order,
        )

    def _count_above(self, column: int, cell: str) -> int:
        return sum(
            part._parsed(content).count(column, cell)
            for part in self.earlier or ()
            if cell.encode() in (content := part._content())
        )

    def _reading(self) -> AbstractContextManager[None]:
        return reading(self.path, f"clean CSV from line {self.first_line:,} on", _RAISE)

    def _content(self) -> bytes:
        with self._reading(), open(self.path, "rb") as stream:
            stream.seek(self.span.start)
            return stream.read(len(self.span))

    def _parsed(self, content: bytes) -> PolarsBody:
        names, separator = self.dialect.heading.names, self.dialect.separator
        # A full first line keeps Polars from taking the width from a short one.
        first = (separator * (len(names) - 1) + "\n").encode()
        with self._reading():
            cells = pl.read_csv(
                first + content,
                has_header=False,
                separator=separator,
                schema=dict.fromkeys(names, pl.String),
                null_values=[""],
            )[1:]

        def line_of(row: int) -> int:
            within = cells.head(row).select(pl.all().str.count_matches("\n").sum()).row(0)
            return self.first_line + row + int(sum(within))

        body = PolarsBody(cells, line_of)
        is_empty = body.are_empty()
        if is_empty.any() and re.search(rb"(?:^|\n)\r?\n", content):  # blank lines are no rows
            return body.filter(~is_empty)
        return body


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
        dialect = Dialect.of(table, table.separator)
        if not _reads_alike(CsvPart(0, path, range(start, len(head)), 1, dialect, ()), table) or (
            f'{table.separator} "'.encode() in head
        ):
            raise ValueError("it is not just a header and one row to a line")
        parts: list[CsvPart] = []
        blanks = f"{table.separator} \r\n".encode()
        stop, line = 0, 1 + head.count(b"\n", 0, start)
        for block in _blocks(path, max(size, start + 1)):
            stop += len(block)
            if parts and len(block) < size and not block.strip(blanks):
                # Empty rows at the end stay with the row above them, which may be the totals.
                parts[-1] = replace(parts[-1], span=range(parts[-1].span.start, stop))
            else:
                parts.append(CsvPart(len(parts), path, range(start, stop), line, dialect))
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
    *earlier, last = parts
    return [*earlier, replace(last, earlier=tuple(earlier))]
