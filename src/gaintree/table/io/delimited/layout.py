"""CSV and its kin. `settle_layout` looks at a file once; `Layout.body` then reads any of its lines.

A whole file, standard input and each part of a large file all go this way.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from gaintree.errors import held_notices
from gaintree.forks import polars_would_hang
from gaintree.table.io.delimited.dialect import SEPARATORS, WHITE_SPACE, Dialect, sniff
from gaintree.table.io.delimited.records import Record, records
from gaintree.table.io.grid.cells import ListBody, evened
from gaintree.table.io.grid.cleanup import (
    Body,
    ColumnNames,
    clean_rows,
    settle_heading,
    table_of_body,
)
from gaintree.table.io.grid.header_detection import (
    COMMENT_MARKS,
    HEAD_ROWS,
    Start,
    find_start,
    is_empty,
)
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.raw import Findings, Table

LONG_FILE = 2**19
"""Polars holds longer files; short ones start sooner without it."""
_SAMPLE_CHARACTERS = 2**14
_STATED_SEPARATOR = r'"?sep=([^\r\n"])"?[,;\t|]*\r?\n'


@dataclass(frozen=True)
class Layout:
    """All that is settled about a file before its rows are read."""

    name: str
    dialect: Dialect
    start: Start
    options: GridOptions
    is_na_missing: bool | None = None

    def body(
        self, content: bytes, first_line: int = 1, ends_file: bool = True, is_long: bool = True
    ) -> Body:
        """The rows in whole lines of UTF-8, of which any above the table are passed over."""
        offset = 0
        while first_line < self.start.line and offset < len(content):
            offset, first_line = content.find(b"\n", offset) + 1 or len(content), first_line + 1
        if is_long:
            from gaintree.table.io.delimited.polars_body import PolarsBody

            if self._suits_polars(content, first_line):
                body = PolarsBody.parsed(content, offset, self.dialect, first_line)
                if body is not None:
                    return body
        lines = _lines(content, offset)
        found = records(lines, self.dialect, self.name, first_line, self.options.skip)
        rows = evened(found, self.start.width, self.options, ends_file, self.dialect.has_comments)
        return (PolarsBody if is_long else ListBody).of(rows, self.start.width)

    def _suits_polars(self, content: bytes, first_line: int) -> bool:
        dialect, mark = self.dialect, self.dialect.separator.encode()
        padded_quote = rb'"(?:(?<=[%s\n ] ")| +[%s\r\n])' % (mark, mark)
        return (
            dialect.separator in SEPARATORS
            and dialect.quotes == '"'
            and dialect.width > 1
            and not dialect.blanks_bare_na
            and max(self.options.skip, default=0) < first_line
            and not (
                b'"' in content
                and (b' "' in content or b'" ' in content)
                and re.search(padded_quote, content)
            )
        )

    def knowing_na(self, blocks: Iterable[bytes]) -> "Layout":
        """Where all text is quoted, a bare NA is missing and a quoted one is not."""
        if not self.dialect.quotes_all_text:
            return self
        mark = b" \t" if self.dialect.separator == WHITE_SPACE else self.dialect.separator.encode()
        bare = re.compile(rb"NA(?<![^%s\n]NA)(?![^%s\r\n])" % (re.escape(mark), re.escape(mark)))
        found = [(b'"NA"' in block, bool(bare.search(block))) for block in blocks]
        is_quoted, is_bare = map(any, zip(*found, strict=True))
        if is_bare and (is_quoted or "NA" in self.options.categories):
            return replace(
                self, dialect=replace(self.dialect, blanks_bare_na=True), is_na_missing=False
            )
        return self if is_quoted else replace(self, is_na_missing=True)

    def table(self, body: Body, heading: ColumnNames) -> Table:
        table = table_of_body(body, heading)
        appearance = replace(table.appearance, separator=self.dialect.separator)
        findings = Findings(is_na_missing=self.is_na_missing)
        return replace(table, appearance=appearance, findings=findings)


def read_delimited(content: bytes, name: str, separator: Any, options: GridOptions) -> Table:
    """A table of text, from UTF-8."""
    layout = settle_layout(_lines(content), name, separator, options).knowing_na([content])
    is_long = len(content) > LONG_FILE and not polars_would_hang()
    body = clean_rows(layout.body(content, is_long=is_long), layout.start)
    return layout.table(body, settle_heading(layout.start, body.is_blank, options))


def _lines(content: bytes, offset: int = 0) -> Iterator[str]:
    stream = io.BytesIO(content)
    stream.seek(offset)
    return io.TextIOWrapper(stream, "utf-8", newline="\n")


def settle_layout(lines: Iterator[str], name: str, separator: Any, options: GridOptions) -> Layout:
    """Only the first of the lines are read."""
    seen: list[str] = []
    sample: list[str] = []
    remarks: list[tuple[int, str]] = []
    size, first = 0, 0
    for number, line in enumerate(lines, 1):
        seen.append(line)
        if number == 1 and (stated := re.fullmatch(_STATED_SEPARATOR, line, re.IGNORECASE)):
            separator = stated[1] if separator is None else separator
            options = replace(options, skip={1, *options.skip})
        elif number in options.skip or not line.strip("\r\n "):
            continue
        elif not first and line.startswith(COMMENT_MARKS) and not options.trained.is_literal:
            remarks.append((number, line))
        else:
            first = first or number
            if type(options.header) is not int or number >= options.header:
                sample.append(line)
                size += len(line)
        if (size > _SAMPLE_CHARACTERS and len(sample) > 2) or len(remarks) > 50 * HEAD_ROWS:
            break
    dialect = sniff(sample or [line for _, line in remarks[:HEAD_ROWS]], separator, options)
    # Remarks above the table may hold any quotes, and one of them may yet be the header.
    head: list[Record] = [(number, dialect.split(line)) for number, line in remarks]
    first = first or len(seen) + 1
    below = records(chain(seen[first - 1 :], lines), dialect, name, first, options.skip)
    with held_notices():  # reading the rows gives them
        for record in below:
            head.append(record)
            if not is_empty(record[1]):
                break
        head += islice(below, HEAD_ROWS + min(options.header or 0, 10**9))
    if dialect.separator == WHITE_SPACE and options.header is None:
        # A title has any number of words, so one that is wider than the table becomes one cell.
        for at, (number, row) in enumerate(head[len(remarks) :], len(remarks)):
            if len(row) == dialect.width:
                break
            head[at] = number, [" ".join(row)] if len(row) > dialect.width else row
    start = find_start(
        [row for _, row in head], [line for line, _ in head], options, dialect.quotes_all_text
    )
    return Layout(name, replace(dialect, width=start.width), start, options)
