"""Finding where the table starts in a grid of cells, and whether with a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.table.messages import counted, option
from gaintree.table.names import plain_form
from gaintree.table.parsing.columns import is_blank, looks_like_date, looks_like_number, number_of
from gaintree.table.parsing.numbers import is_marker

Row = Sequence[Any]
HEAD_ROWS = 200
_VOTING_COLUMNS = 50


@dataclass(frozen=True)
class GridOptions:
    """What the user said about a grid."""

    expected: frozenset[str] = frozenset()
    header: bool | int | None = None
    drops_extra_cells: bool = False
    numbers_duplicates: bool = False

    @classmethod
    def of(
        cls,
        expected: Sequence[str],
        header: bool | int | None = None,
        extra_cells: str | None = None,
        duplicate_names: str | None = None,
    ) -> "GridOptions":
        return cls(
            frozenset(map(plain_form, expected)),
            header,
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


def find_start(head: Sequence[Row], lines: Sequence[int], options: GridOptions) -> tuple[int, bool]:
    """Which of the first rows starts the table, and whether it is a header."""
    filled = {index: count for index, row in enumerate(head) if (count := n_filled(row))}
    if not filled:
        raise GaintreeError("The file has no table: its cells are all empty.")
    order = list(filled)
    if isinstance(options.header, bool):
        return order[0], options.header
    if options.header is not None:
        for index in order:
            if lines[index] == options.header:
                return index, True
        raise GaintreeError(
            f"`header` is {options.header}, but no row of names starts on that line."
        )

    def is_data(place: int) -> bool:
        below = [head[index] for index in order[place + 1 :]]
        return is_plainly_data(head[order[place]], below, options.expected)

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
