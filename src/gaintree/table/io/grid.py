"""A table from rows of cells, as a workbook or a short text file holds them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.table.io.header_detection import HEAD_ROWS, GridOptions, Row, find_start, is_empty
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import check_width, counted, option, quoted
from gaintree.table.names import header_names, made_up_names, plain_form
from gaintree.table.parsing.columns import is_blank, looks_like_number
from gaintree.table.raw import Table

MAX_PADDED_CELLS = 100_000_000
_TOTALS = ("total", "totals", "grand total", "合计", "总计", "合計", "總計")


def name_columns(
    header: Row | None, kept: Sequence[int], options: GridOptions
) -> tuple[tuple[str, ...], frozenset[str]]:
    if header is None:
        return made_up_names(len(kept)), frozenset()
    return header_names([header[index] for index in kept], options.numbers_duplicates)


def notify_short_rows(count: int, line: int, width: int) -> None:
    notify(
        f"{counted(count, 'row')}, first on line {line}, had fewer than {width} cells; the last "
        "cells were read as missing."
    )


def notify_repeated_headers(count: int) -> None:
    notify(f"Skipped {counted(count, 'repeat')} of the header among the rows.")


def last_filled(n_rows: int, row_at: Callable[[int], Row]) -> int:
    """The last row that is not empty, looking no further than a page from the end."""
    rows = reversed(range(max(n_rows - HEAD_ROWS, 0), n_rows))
    return next((row for row in rows if not is_empty(row_at(row))), n_rows - 1)


def is_total(row: Row, line: int, times_in_column: Callable[[int, str], int]) -> bool:
    """Whether the last row is a sum of the others: such a word, once, and then only numbers."""
    filled = [(index, cell) for index, cell in enumerate(row) if not is_blank(cell)]
    if len(filled) < 2 or plain_form(str(filled[0][1])).lower().rstrip(":") not in _TOTALS:
        return False
    if (
        not all(looks_like_number(cell) for _, cell in filled[1:])
        or times_in_column(*filled[0]) > 1
    ):
        return False
    notify(f"Skipped line {line}, the row of totals headed {quoted(filled[0][1])}.")
    return True


def table_of_grid(rows: Sequence[Row], lines: Sequence[int], options: GridOptions) -> Table:
    """A blank line is no row. A row of empty cells is one, which only training passes over."""
    n_head = HEAD_ROWS + (options.header or 0)
    blank_above = next((index for index, row in enumerate(rows) if not is_empty(row)), 0)
    rows, lines = rows[blank_above:], lines[blank_above:]
    check_width(max(map(len, rows[:n_head]), default=0))
    start, has_header = find_start(rows[:n_head], lines, options)
    header = rows[start] if has_header else None
    width = len(rows[start])
    body, places, short, n_repeats, n_cut = [], [], [], 0, 0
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
        if row == header and width > 1:
            n_repeats += 1
            continue
        body.append(row)
        places.append(line)
    while width == 1 and body and body[-1] == [None]:
        body.pop()
    last = last_filled(len(body), body.__getitem__)
    if body and is_total(
        body[last], places[last], lambda at, word: sum(r[at] == word for r in body)
    ):
        del body[last:]
    if n_cut:
        notify(f"Dropped the extra cells of {counted(n_cut, 'row')}.")
    if n_repeats:
        notify_repeated_headers(n_repeats)
    kept = [
        index
        for index in range(width)
        if (header and not is_blank(header[index])) or not all(is_blank(r[index]) for r in body)
    ]
    if not header and options.expected:  # positions matter, and an empty column holds its place
        kept = list(range(width)) if len(kept) < width <= len(options.expected) else kept
    if short and kept and kept[-1] == width - 1:
        notify_short_rows(len(short), short[0], width)
    names, blank = name_columns(header, kept, options)

    def cells(index: int) -> list[Any]:
        at = kept[index]
        return [None if row[at] == "" else row[at] for row in body]

    table = Table(names, len(body), lambda index: column_of_list(cells(index), names[index]))
    return replace(
        table,
        has_names=has_header,
        blank_names=blank,
        has_types=False,
        place=lambda row: f"line {places[row]}",
        n_empty=sum(map(is_empty, body)),
    )


def _extra_cells(row: Row, line: int, width: int) -> GaintreeError:
    extra = next(cell for cell in row[width:] if not is_blank(cell))
    return GaintreeError(
        f"Line {line} has {len(row)} cells, but the table has {counted(width, 'column')}; "
        f"{quoted(extra)} is extra. Put quotes around a cell that holds the separator, or pass the "
        f"right `separator` (--separator) or `header` line (--header), or "
        f"{option('extra_cells', 'drop')}."
    )
