"""A table from rows of cells, as a workbook or a short text file holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Self

from gaintree.errors import GaintreeError, notify
from gaintree.table.io.cleanup import clean_rows, settle_heading, table_of_body
from gaintree.table.io.header_detection import HEAD_ROWS, GridOptions, Row, find_start, is_empty
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import check_width, counted, option, quoted
from gaintree.table.parsing.columns import is_blank
from gaintree.table.raw import Raw, Table

MAX_PADDED_CELLS = 100_000_000


@dataclass(frozen=True)
class _ListBody:
    """The rows as `cleanup` asks for them."""

    rows: list[Row]
    lines: list[int]
    width: int

    def __len__(self) -> int:
        return len(self.rows)

    def row(self, index: int) -> Row:
        return self.rows[index]

    def line(self, index: int) -> int:
        return self.lines[index]

    def head(self, n_rows: int) -> Self:
        return replace(self, rows=self.rows[:n_rows], lines=self.lines[:n_rows])

    def without(self, row: Row) -> Self:
        differs = [other != row for other in self.rows]
        rows, lines = list(compress(self.rows, differs)), list(compress(self.lines, differs))
        return replace(self, rows=rows, lines=lines)

    def count(self, column: int, cell: str) -> int:
        return sum(row[column] == cell for row in self.rows)

    def count_empty_rows(self) -> int:
        return sum(map(is_empty, self.rows))

    def is_blank(self, column: int) -> bool:
        return all(is_blank(row[column]) for row in self.rows)

    def column(self, index: int, name: str) -> Raw:
        return column_of_list([None if row[index] == "" else row[index] for row in self.rows], name)

    def frame(self, columns: Sequence[int], names: Sequence[str]) -> None:
        return None


def table_of_grid(rows: Sequence[Row], lines: Sequence[int], options: GridOptions) -> Table:
    """A blank line is no row. A row of empty cells is one, which only training passes over."""
    n_head = HEAD_ROWS + (options.header or 0)
    blank_above = next((index for index, row in enumerate(rows) if not is_empty(row)), 0)
    rows, lines = rows[blank_above:], lines[blank_above:]
    check_width(max(map(len, rows[:n_head]), default=0))
    start, has_header = find_start(rows[:n_head], lines, options)
    header = rows[start] if has_header else None
    width = len(rows[start])
    padded, places, short, n_cut = [], [], [], 0
    if width * len(rows) > MAX_PADDED_CELLS and width * len(rows) > 10 * sum(map(len, rows)):
        raise GaintreeError(
            f"The header has {width:,} cells, but most rows have far fewer. Check the separator, "
            f"or give the header's line, as in {option('header', 2)}."
        )
    for row, line in islice(zip(rows, lines, strict=True), start + has_header, None):
        if len(row) > width:
            if not is_empty(row[width:]):
                n_cut += 1
                if not options.drops_extra_cells:
                    raise _extra_cells(row, line, width)
            row = row[:width]
        elif len(row) < width:
            if is_empty(row) and width > 1:
                continue
            short += [line] if row else []
            row = [*row, *[None] * (width - len(row))]
        padded.append(row)
        places.append(line)
    while width == 1 and padded and padded[-1] == [None]:
        del padded[-1], places[-1]
    if n_cut:
        notify(f"Dropped the extra cells of {counted(n_cut, 'row')}.")
    body = clean_rows(_ListBody(padded, places, width), header)
    return table_of_body(body, settle_heading(body, header, options), short)


def _extra_cells(row: Row, line: int, width: int) -> GaintreeError:
    extra = next(cell for cell in row[width:] if not is_blank(cell))
    return GaintreeError(
        f"Line {line} has {len(row)} cells, but the table has {counted(width, 'column')}; "
        f"{quoted(extra)} is extra. Put quotes around a cell that holds the separator, or pass the "
        f"right `separator` (--separator) or `header` line (--header), or "
        f"{option('extra_cells', 'drop')}."
    )
