"""A table from rows of cells, as a workbook or a short text file holds them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.table.io.grid.cleanup import clean_rows, settle_heading, table_of_body
from gaintree.table.io.grid.header_detection import HEAD_ROWS, Row, find_start, is_empty
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import counted, option, quoted
from gaintree.table.parsing.columns import is_blank, is_quantity
from gaintree.table.raw import Raw, Table

Record = tuple[int, Row]
MAX_PADDED_CELLS = 10_000_000


@dataclass(frozen=True)
class ListBody:
    """The rows as `cleanup` asks for them."""

    rows: list[Row]
    lines: list[int]
    width: int
    short_lines: Sequence[int] = ()

    @classmethod
    def of(cls, records: Iterable[Record], width: int) -> Self:
        rows, lines, short = [], [], []
        for line, row in records:
            if len(row) < width:
                short.append(line)
                row = [*row, *[""] * (width - len(row))]
            rows.append(row)
            lines.append(line)
        return cls(rows, lines, width, short)

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, index: int) -> Row:
        return self.rows[index]

    def line(self, index: int) -> int:
        return self.lines[index]

    def head(self, n_rows: int) -> Self:
        return replace(self, rows=self.rows[:n_rows], lines=self.lines[:n_rows])

    def filter(self, is_kept: np.ndarray) -> Self:
        rows, lines = list(compress(self.rows, is_kept)), list(compress(self.lines, is_kept))
        return replace(self, rows=rows, lines=lines)

    def without(self, row: Row) -> Self:
        return self.filter(np.array([other != row for other in self.rows], bool))

    def count_empty_rows(self) -> int:
        return sum(map(is_empty, self.rows))

    def is_blank(self, column: int) -> bool:
        return all(is_blank(row[column]) for row in self.rows)

    def column(self, index: int, name: str) -> Raw:
        return column_of_list([None if row[index] == "" else row[index] for row in self.rows], name)

    def frame(self, columns: Sequence[int], names: Sequence[str]) -> None:
        return None


def table_of_grid(
    rows: Sequence[Row], first_line: int, options: GridOptions
) -> tuple[Table, list[int], Sequence[int]]:
    """The table in a sheet, the line of each of its rows, and the place of each of its columns."""
    records = [(line, row) for line, row in enumerate(rows, first_line) if line not in options.skip]
    first = next((index for index, (__, row) in enumerate(records) if not is_empty(row)), 0)
    head = records[first : first + HEAD_ROWS + (options.header or 0)]
    start = find_start([row for __, row in head], [line for line, __ in head], options)
    below = evened((r for r in records if r[0] >= start.line), start.width, options)
    body = clean_rows(ListBody.of(below, start.width), start)
    heading = settle_heading(start, body.is_blank, options)
    return table_of_body(body, heading), body.lines, heading.kept


def evened(
    records: Iterable[Record],
    width: int,
    options: GridOptions,
    ends_file: bool = True,
    has_notes: bool = False,
) -> Iterator[Record]:
    """Rows of at most this width. A row of empty cells is one, which only training passes over."""
    n_cut, n_cells, n_lacking = 0, 0, 0
    for line, row in _without_margins(records, width, ends_file, has_notes):
        if len(row) > width:
            if not is_empty(row[width:]):
                n_cut += 1
                if options.extra_cells != "drop":
                    raise _extra_cells(row, line, width)
            row = row[:width]
        n_cells, n_lacking = n_cells + len(row), n_lacking + width - len(row)
        if n_lacking > MAX_PADDED_CELLS and n_lacking > 10 * n_cells:
            raise GaintreeError(
                _(
                    "The header has {width:,} cells, but most rows have far fewer. Check the "
                    "separator, or give the header's line number, as in {header}."
                ).format(width=width, header=option("header", 2))
            )
        yield line, row
    if n_cut:
        notify(_("Dropped the extra cells of {rows}.").format(rows=counted(n_cut, "row")))


def _without_margins(
    records: Iterable[Record], width: int, ends_file: bool, has_notes: bool
) -> Iterator[Record]:
    """Without notes under the table, and without blank lines but those within a lone column."""
    held: list[Record] = []
    above: Row = ()
    is_apart = False
    for line, row in records:
        if len(row) < width and is_empty(row):
            held += [(line, [""])] * (width == 1)
            is_apart = True
        elif (
            len(row) != width
            and has_notes
            and width > 1
            and _is_note(row, above, is_apart, bool(held))
        ):
            held.append((line, row))
        else:
            if held:
                yield from held
                held = []
            above, is_apart = row, False
            yield line, row
    if not ends_file:
        yield from held
    elif held and width > 1:
        notify(_("Skipped the notes under the table, from line {line} on.").format(line=held[0][0]))


def _is_note(row: Row, above: Row, is_apart: bool, follows_note: bool) -> bool:
    """Words, set apart from the table or under a column of numbers; or a dividing line."""
    if len(row) == 1 and above and not is_quantity(row[0]):
        is_divider = len(row[0]) > 2 and not row[0].strip("-_=")
        is_phrase = len(row[0].split()) > 1
        if follows_note or is_divider or (is_phrase and (is_apart or is_quantity(above[0]))):
            return True
    words = " ".join(map(str, row)).split()
    is_prose = (
        len(words) > 1 and 2 * sum(map(is_quantity, words)) < len(words) and not is_quantity(row[0])
    )
    return is_prose and bool(above) and not is_blank(row[0]) and is_quantity(above[0])


def _extra_cells(row: Row, line: int, width: int) -> GaintreeError:
    extra = next(cell for cell in row[width:] if not is_blank(cell))
    return GaintreeError(
        _(
            "Line {line} has {count} cells, but the table has {columns}; {extra} is extra. If a "
            "cell contains the separator, put quotes around it. Otherwise pass the right "
            "`separator` (--separator), the `header` line (--header), the lines to `skip` "
            "(--skip), or {extra_cells}."
        ).format(
            line=line,
            count=len(row),
            columns=counted(width, "column"),
            extra=quoted(extra),
            extra_cells=option("extra_cells", "drop"),
        )
    )
