"""Finding the table in a grid of cells: its header, its rows and its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.table.messages import check_width, counted, option, quoted
from gaintree.table.names import header_names, made_up_names, plain_form
from gaintree.table.numerals import is_marker
from gaintree.table.objects import column_of_list
from gaintree.table.quantities import is_blank, looks_like_date, looks_like_number, number_of
from gaintree.table.raw import Table

Row = Sequence[Any]
HEAD_ROWS = 200
_VOTING_COLUMNS = 50
MAX_PADDED_CELLS = 100_000_000
_HEADER_WORDS = {
    "none": False,
    "no": False,
    "false": False,
    "yes": True,
    "true": True,
    "auto": None,
}


@dataclass(frozen=True)
class Layout:
    """What the user said about a grid."""

    expected: frozenset[str] = frozenset()
    header: bool | int | None = None
    drops_extra_cells: bool = False
    numbers_duplicates: bool = False

    @classmethod
    def of(
        cls,
        expected: Sequence[str],
        header: Any = None,
        extra_cells: str | None = None,
        duplicate_names: str | None = None,
    ) -> "Layout":
        if isinstance(header, str):
            is_line = re.fullmatch(r"[0-9]{1,9}", header)
            header = int(header) if is_line else _HEADER_WORDS.get(header.lower(), header)
        if header is not None and not (isinstance(header, int) and header >= 0):
            raise GaintreeError(
                "`header` must be the header's line number, True (--header yes) or False "
                f"(--header none), not {quoted(header)}."
            )
        return cls(
            frozenset(map(plain_form, expected)),
            True if header == 0 and header is not False else header,
            extra_cells == "drop",
            duplicate_names == "number",
        )


def n_filled(row: Row) -> int:
    return len(row) - sum(map(is_blank, row))


def is_empty(row: Row) -> bool:
    return all(map(is_blank, row))


def _is_quantity(cell: Any) -> bool:
    if isinstance(cell, str) and not any(map(str.isdigit, cell)):
        return False
    return looks_like_number(cell) or looks_like_date(cell)


def _counts_columns(row: Row) -> bool:
    """Whether the row's numbers run 0, 1, 2 or through years, as names of columns do."""
    numbers = [number_of(cell) for cell in row if not is_blank(cell) and _is_quantity(cell)]
    whole = [int(n) for n in numbers if n is not None and n % 1 == 0]
    steps = {b - a for a, b in pairwise(whole)}
    if len(whole) != len(numbers) or len(steps) != 1:
        return False
    are_years = all(1900 <= number <= 2100 for number in whole) and steps != {0}
    return are_years or (len(whole) >= 3 and whole[0] in (0, 1) and steps == {1})


def is_plainly_data(row: Row, below: Sequence[Row], expected: frozenset[str]) -> bool:
    """Whether a row is like the rows below it, so that it cannot be their header."""
    below = [other for other in below if other != row]
    votes = 0
    is_named = False
    width = len(row)
    half = _VOTING_COLUMNS // 2
    for index in {*range(min(half, width)), *range(max(width - half, 0), width)}:
        cell = row[index]
        if is_blank(cell) or (isinstance(cell, str) and is_marker(cell)):
            continue
        column = [r[index] for r in below if index < len(r) and not is_blank(r[index])]
        column = [c for c in column if not (isinstance(c, str) and is_marker(c))]
        is_numeric = bool(column) and all(map(_is_quantity, column[:20]))
        texts = {str(other).strip() for other in column}
        if _is_quantity(cell):
            votes += is_numeric or not column or str(cell).strip() in texts
        elif str(cell).strip() in texts:
            votes += 1
        elif is_numeric:
            return False
        else:
            is_named |= plain_form(str(cell)) in expected
            votes -= 2 * len(texts) <= len(column) and bool(column)
    if is_named or votes <= 0:
        return False
    if not _counts_columns(row):
        return True
    # Small numbers can run 1, 2, 3 by chance; then they also occur further down.
    return all(any(r[i : i + 1] == row[i : i + 1] for r in below) for i in range(min(width, 50)))


def find_start(head: Sequence[Row], lines: Sequence[int], layout: Layout) -> tuple[int, bool]:
    """Which of the first rows starts the table, and whether it is a header."""
    filled = {index: count for index, row in enumerate(head) if (count := n_filled(row))}
    if not filled:
        raise GaintreeError("The file has no table: its cells are all empty.")
    order = list(filled)
    if isinstance(layout.header, bool):
        return order[0], layout.header
    if layout.header is not None:
        for index in order:
            if lines[index] == layout.header:
                return index, True
        raise GaintreeError(
            f"`header` is {layout.header}, but no row of names starts on that line."
        )

    def is_data(place: int) -> bool:
        below = [head[index] for index in order[place + 1 :]]
        return is_plainly_data(head[order[place]], below, layout.expected)

    counts = Counter(filled.values())
    shared = [count for count, rows in counts.items() if rows >= max(2, len(order) // 10)]
    span = max(shared if shared and max(shared) > 1 else counts)
    if counts[1] > 0.9 * len(order) and len(order) > 10:
        span = 1

    def is_full(index: int) -> bool:
        row = head[index]  # a saved index has no name
        return filled[index] + (is_blank(row[0]) and len(row) == span) >= span

    place = next(place for place, index in enumerate(order) if is_full(index))
    while (
        place
        and filled[order[place - 1]] >= max(2, span / 2)
        and _follows(head, order, place, is_data(place))
    ):
        place -= 1
    if place:
        notify(
            f"Skipped {counted(place, 'title row')} above the table, which starts on line "
            f"{lines[order[place]]}. If the header is elsewhere, give its line, as in "
            f"{option('header', lines[order[0]])}."
        )
    has_header = not is_data(place)
    if not has_header:
        notify(
            "The first row looks like data, so the columns are called x0, x1, ... If it is the "
            "header, pass header=True (--header yes)."
        )
    return order[place], has_header


def _follows(head: Sequence[Row], order: Sequence[int], place: int, is_data: bool) -> bool:
    """Whether the row above this one belongs to the table, though it has fewer cells."""
    row, above = head[order[place]], head[order[place - 1]]
    if is_data or any(not is_blank(cell) and _is_quantity(cell) for cell in row):
        return True
    is_adjacent = order[place] - order[place - 1] == 1
    return is_adjacent and n_filled(above) == len(above) == len(row) - 1 and place == 1


def name_columns(
    header: Row | None, kept: Sequence[int], layout: Layout
) -> tuple[tuple[str, ...], frozenset[str]]:
    if header is None:
        return made_up_names(len(kept)), frozenset()
    return header_names([header[index] for index in kept], layout.numbers_duplicates)


def notify_short_rows(count: int, line: int, width: int) -> None:
    notify(
        f"{counted(count, 'row')}, first on line {line}, had fewer than {width} cells; the last "
        "cells were read as missing."
    )


def notify_repeated_headers(count: int) -> None:
    notify(f"Skipped {counted(count, 'repeat')} of the header among the rows.")


def table_of_grid(rows: Sequence[Row], lines: Sequence[int], layout: Layout) -> Table:
    """A blank line is no row. A row of empty cells is one, which only training passes over."""
    n_head = HEAD_ROWS + (layout.header or 0)
    blank_above = next((index for index, row in enumerate(rows) if not is_empty(row)), 0)
    rows, lines = rows[blank_above:], lines[blank_above:]
    check_width(max(map(len, rows[:n_head]), default=0))
    start, has_header = find_start(rows[:n_head], lines, layout)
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
                if not layout.drops_extra_cells:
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
    if n_cut:
        notify(f"Dropped the extra cells of {counted(n_cut, 'row')}.")
    if n_repeats:
        notify_repeated_headers(n_repeats)
    kept = [
        index
        for index in range(width)
        if (header and not is_blank(header[index])) or not all(is_blank(r[index]) for r in body)
    ]
    if not header and layout.expected:  # positions matter, and an empty column holds its place
        kept = list(range(width)) if len(kept) < width <= len(layout.expected) else kept
    if short and kept and kept[-1] == width - 1:
        notify_short_rows(len(short), short[0], width)
    names, blank = name_columns(header, kept, layout)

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
