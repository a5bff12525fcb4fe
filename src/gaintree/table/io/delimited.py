"""CSV and its kin. Polars parses long files; short ones start sooner without it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, held_notices, notify
from gaintree.table.io.cleanup import clean_rows, settle_heading, table_of_body
from gaintree.table.io.grid import table_of_grid
from gaintree.table.io.header_detection import HEAD_ROWS, GridOptions, find_start, is_empty
from gaintree.table.messages import check_width, option, quoted
from gaintree.table.raw import Table

LONG_FILE = 2**19
_SEPARATORS = ",;\t|"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_SAMPLE_BYTES = 2**14


def read_delimited(content: bytes, name: str, separator: Any, options: GridOptions) -> Table:
    """A table of text, from UTF-8."""
    if stated := re.match(rb'"?sep=([^\r\n"])"?[,;\t|]*(?=\r?\n)', content, re.IGNORECASE):
        content = content[stated.end() :]
        separator = stated[1].decode() if separator is None else separator
    if separator is None:
        separator = _separator_of(content)
    separator = _NAMED.get(separator, separator) if isinstance(separator, str) else separator
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise GaintreeError(
            f"`separator` must be one character, or 'tab' or 'space', not {quoted(separator)}."
        )
    # Spaces after a closing quote, which neither parser allows.
    if b'" ' in content[: 2**20]:
        mark = re.escape(separator.encode())
        cell = rb'(?<![^\n%s])( *"(?:[^"]|"")*+") *(?=%s|\r?\n|\Z)' % (mark, mark)
        content = content if separator == " " else re.sub(cell, rb"\1", content)
    table = None
    if len(content) > LONG_FILE and separator in _SEPARATORS:
        with held_notices() as notices:
            table = _long_table(content, name, separator, options)
        for notice in notices if table else ():
            notify(notice)
    if table is None:
        records = list(_records(content, name, separator))
        table = table_of_grid([row for _, row in records], [line for line, _ in records], options)
    return replace(table, separator=separator)


def _separator_of(content: bytes) -> str:
    sample = content[:_SAMPLE_BYTES].decode(errors="ignore")
    if len(content) > _SAMPLE_BYTES:
        sample = sample.rpartition("\n")[0] or sample
    present = [mark for mark in _SEPARATORS if mark in sample]
    if not present and _is_regular(sample, " "):
        notify(
            f"Read as one column. If spaces separate columns, pass {option('separator', 'space')}."
        )
    if len(present) <= 1:
        return present[0] if present else ","
    # Dialect detection is slow, and needless if just one mark gives every line the same width.
    regular = [mark for mark in present if _is_regular(sample, mark)]
    if len(regular) == 1:
        return regular[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=regular or present)
    return (dialect and dialect.delimiter) or max(regular or present, key=sample.count)


def _is_regular(sample: str, mark: str) -> bool:
    rows = csv.reader(io.StringIO(sample), delimiter=mark, skipinitialspace=True)
    widths = {len(row) for row in rows if row}
    return len(widths) == 1 and widths != {1}


def _records(content: bytes, name: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number, and its cells."""
    stream: Any = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    if separator == " ":
        stream = (line.strip(" \r\n") + "\n" for line in stream)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise GaintreeError(
            f"Cannot read line {line} of {name!r}: {error}. Check its quotes: a quoted cell must "
            'be closed, and a quote inside it doubled ("").'
        ) from error


def _long_table(content: bytes, name: str, separator: str, options: GridOptions) -> Table | None:
    """None where the file is too irregular for Polars, which also cannot say on which line."""
    import polars as pl

    from gaintree.table.io.polars_body import PolarsBody

    if content.endswith((b"\n\n", b"\n\r\n")):  # which would cost a second pass, below
        content = content.rstrip(b"\r\n")
    records = list(islice(_records(content, name, separator), HEAD_ROWS + (options.header or 0)))
    head, lines = [row for _, row in records], [line for line, _ in records]
    check_width(max(map(len, head)))
    has_quotes = b'"' in content
    if all(map(is_empty, head)) or (has_quotes and f'{separator} "'.encode() in content):
        return None
    start, has_header = find_start(head, lines, options)
    first, header, width = start + has_header, head[start] if has_header else None, len(head[start])
    if first >= len(head) or width == 1:
        return None
    if any(len(row) > width or 0 < len(row) < width / 10 for row in head[first:]):
        return None
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=lines[first] - 1,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            null_values=[""] if has_quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    places: Any = range(lines[first], content.count(b"\n") + 1 + (not content.endswith(b"\n")))
    short: Any = ()
    has_missing = frame[:, -1].null_count() > 0
    n_marks = (width - 1) * (frame.height + has_header)
    if len(places) != frame.height or (
        has_missing and (start or has_quotes or content.count(separator.encode()) != n_marks)
    ):
        shapes = ((line, len(row)) for line, row in _records(content, name, separator))
        places, widths = np.fromiter(islice(shapes, first, None), (np.int64, 2)).T
        if len(places) != frame.height:
            return None
        is_row = (widths > 1) | (frame[:, 0].str.strip_chars().fill_null("") != "").to_numpy()
        frame, places, widths = frame.filter(is_row), places[is_row], widths[is_row]
        short = places[widths < width]
    body = clean_rows(PolarsBody(frame, places.__getitem__), header)
    return table_of_body(body, settle_heading(body, header, options), short)
