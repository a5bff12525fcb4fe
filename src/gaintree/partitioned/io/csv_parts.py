"""The parts of a CSV file: spans of bytes that hold whole records, read by the usual reader."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Self

from gaintree.errors import GaintreeError, held_notices
from gaintree.language import _
from gaintree.options.description import checked
from gaintree.options.reading import CELL_OPTIONS, FILE_OPTIONS
from gaintree.partitioned.files import NOT_TEXT, reading
from gaintree.table import Table
from gaintree.table.io.delimited.layout import Layout, settle_layout
from gaintree.table.io.delimited.records import records
from gaintree.table.io.formats import text_format
from gaintree.table.io.grid.cleanup import Body, ColumnNames, clean_rows, settle_heading
from gaintree.table.io.grid_options import Expected, GridOptions
from gaintree.table.io.text import as_utf8, encoding_of

_HEAD_BYTES = 1 << 16
_LONGEST_LINE = 1 << 26
_LONGEST_CELL = 1 << 19
"""In bytes: the csv module's limit of 131,072 characters."""


class NotClean(GaintreeError):
    """A file that can only be read whole."""

    @classmethod
    def because(cls, path: str, cause: str) -> Self:
        return cls(
            _(
                "{path!r} is too large for memory_limit, and cannot be read one part at a time: "
                "{cause}. Save it as Parquet or as a UTF-8 CSV, or raise memory_limit "
                "(--memory-limit)."
            ).format(path=path, cause=cause)
        )


@dataclass(frozen=True)
class _Span:
    place: range
    first_line: int
    ends_file: bool = False


@dataclass(frozen=True)
class _File:
    layout: Layout
    encoding: str | None
    spans: tuple[_Span, ...]

    def content(self, span: _Span) -> bytes:
        path = self.layout.name
        with reading(path, NOT_TEXT), open(path, "rb") as stream:
            stream.seek(span.place.start)
            return as_utf8(stream.read(len(span.place)), path, self.encoding, span.first_line)

    def rows(self, span: _Span) -> Body:
        """The span's rows of data, without repeated headers or totals."""
        body = self.layout.body(self.content(span), span.first_line, span.ends_file)
        earlier_rows = self._rows_without_notices(self.spans[:-1])  # to check a row of totals
        return clean_rows(body, self.layout.start, span.ends_file, earlier_rows)

    def _rows_without_notices(self, spans: Iterable[_Span]) -> Iterator[Body]:
        """The rows of these spans, each read only when it is asked for."""
        for span in spans:
            with held_notices():
                rows = self.rows(span)
            yield rows

    def filled_columns(self, wanted: set[int]) -> set[int]:
        """Those of the wanted columns that have a value in some row of the file."""
        filled: set[int] = set()
        for body in self._rows_without_notices(self.spans):
            filled |= {index for index in wanted - filled if not body.is_blank(index)}
            if filled == wanted:
                break
        return filled


@dataclass(frozen=True)
class CsvPart:
    number: int
    file: _File
    heading: ColumnNames
    may_hold_commas: bool
    """In its cells, or in those of any other part."""

    @property
    def name(self) -> str:
        return repr(self.file.layout.name)

    def read(self) -> Table:
        file = self.file
        return file.layout.table(file.rows(file.spans[self.number]), self.heading)


def csv_parts(
    path: str, size: int, expected: Expected, file_options: Mapping[str, Any]
) -> list[CsvPart]:
    given = {k: v for k, v in checked(file_options, FILE_OPTIONS).items() if k not in CELL_OPTIONS}
    encoding, separator = given.pop("encoding", None), given.pop("separator", None)
    with open(path, "rb") as stream:
        head = stream.read(_HEAD_BYTES)
        is_packed = b"\0" in head or head.startswith((b"\x1f\x8b", b"\xff\xfe", b"\xfe\xff"))
        is_delimited = text_format(head, Path(path).suffix.lower()) == "delimited"
        if is_packed or "sheet" in given or not is_delimited:
            raise NotClean.because(path, _("it is in another format"))
        options = GridOptions(expected, **given)
        stream.seek(0)
        encoding = encoding or encoding_of(_lines(stream, path), path, options)
        stream.seek(0)
        texts = (
            as_utf8(line, path, encoding, at) for at, line in enumerate(_lines(stream, path), 1)
        )
        lines = (line.decode() for text in texts for line in io.BytesIO(text))
        layout = settle_layout(lines, path, separator, options)
        spans, has_quotes = _spans(stream, size, layout, encoding)
    file = _File(layout, encoding, spans)
    layout = layout.knowing_na(map(file.content, spans))
    file = replace(file, layout=replace(layout, options=replace(layout.options, expected=())))
    names = layout.start.names or [""] * layout.start.width
    filled = cache(
        lambda: file.filled_columns({at for at, name in enumerate(names) if not name.strip()})
    )
    heading = settle_heading(layout.start, lambda index: index not in filled(), options)
    may_hold_commas = has_quotes or (layout.dialect.separator, layout.dialect.quotes) != (",", '"')
    return [CsvPart(number, file, heading, may_hold_commas) for number in range(len(spans))]


def _lines(stream: BinaryIO, path: str) -> Iterator[bytes]:
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise NotClean.because(path, _("its lines are too long, or end in carriage returns"))
        yield line


def _spans(
    stream: BinaryIO, size: int, layout: Layout, encoding: str | None
) -> tuple[tuple[_Span, ...], bool]:
    """The file's spans, of which the first reaches the table; and whether it has any quotes."""
    stream.seek(0)
    spans, start, line, has_quotes = list[_Span](), 0, 1, False
    blanks = f"{layout.dialect.separator} \r\n\x1a".encode()
    while block := stream.read(size):
        block += next(_lines(stream, layout.name), b"")
        if b'"' in block:
            block, has_quotes = block + _rest_of_record(block, stream, layout, encoding, line), True
        stop = start + len(block)
        n_lines = block.count(b"\n") + (
            b"\r" in block and block.count(b"\r") - block.count(b"\r\n")
        )
        # Empty rows stay with the row above them, which may be the totals.
        if spans and (
            line <= layout.start.line or not (block[:99].strip(blanks) or block.strip(blanks))
        ):
            spans[-1] = replace(spans[-1], place=range(spans[-1].place.start, stop))
        else:
            spans.append(_Span(range(start, stop), line))
        start, line = stop, line + n_lines
    return (*spans[:-1], replace(spans[-1], ends_file=True)), has_quotes


def _rest_of_record(
    block: bytes, stream: BinaryIO, layout: Layout, encoding: str | None, first_line: int
) -> bytes:
    """The lines that must follow the block, if it may end inside a quoted cell."""
    mark = re.escape(layout.dialect.separator.encode())
    opening = rb'"(?<![^%s\n\t ]")(?:[^"\n]|"")*+\n' % mark
    if not re.search(opening, block[-_LONGEST_CELL:]):
        return b""
    place, n_lines, ahead = stream.tell(), block.count(b"\n"), list[bytes]()

    def lines() -> Iterator[bytes]:
        yield from io.BytesIO(block)
        for line in _lines(stream, layout.name):
            ahead.append(line)
            yield line

    above = min(max(layout.start.line - first_line, 0), n_lines)
    texts = (line.replace(b"\r", b"").decode(encoding or "ascii", "replace") for line in lines())
    first, after = first_line + above, first_line + n_lines
    found = records(
        islice(texts, above, None), layout.dialect, layout.name, first, layout.options.skip
    )
    with held_notices():
        end = next((line for line, __ in found if line >= after), None)
    rest = b"".join(ahead if end is None else ahead[: end - after])
    stream.seek(place + len(rest))
    return rest
