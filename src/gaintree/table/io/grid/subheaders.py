"""Further header rows: units, a survey's questions, or Orange's types and roles."""

import re
from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any

from gaintree.table.io.grid_options import GridOptions
from gaintree.table.names import plain_form
from gaintree.table.parsing.columns import is_blank, is_blank_or_marker, is_quantity
from gaintree.table.parsing.numbers import is_marker

Row = Sequence[Any]
_MOST_ROWS, _COLUMNS_JUDGED = 3, 200
_QUALTRICS_CELL = r"\{.ImportId.:.*"
_SURVEY_CELL = _QUALTRICS_CELL + "|(Open-Ended )?Response"
_UNIT = r"\(.+\)|\[.+\]|（.+）|[%$€£¥]|°[CF]?"
_ORANGE_TYPE = "[cdst]|continuous|discrete|string|text|time|basket"
_ORANGE_ROLE = r"((class|meta|ignore|weight|[cimw]|\S+=\S*) ?)+"


def _values(row: Row) -> dict[int, str]:
    """The text of each cell that is not missing, by its column."""
    cells = enumerate(row[:_COLUMNS_JUDGED])
    texts = {at: str(cell).strip() for at, cell in cells if cell is not None}
    return {at: text for at, text in texts.items() if not is_marker(text)}


def known_cells(rows: Sequence[Row], index: int) -> list[Any]:
    """The cells of one column that are not missing."""
    return [row[index] for row in rows if index < len(row) and not is_blank_or_marker(row[index])]


def count_words_over_numbers(row: Row, below: Sequence[Row]) -> int:
    columns = (known_cells(below[:20], at) for at in _values(row) if not is_quantity(row[at]))
    return sum(bool(column) and all(map(is_quantity, column)) for column in columns)


def count_subheaders(header: Row, rows: Sequence[Row], options: GridOptions) -> int:
    """How many of the rows under the header still belong to it."""
    if options.trained.is_literal or not rows:
        return 0
    if len(header) < 2 and not options.trained.n_subheaders:
        return 0
    if _are_orange(rows):
        return 2
    if len(rows) > 1 and re.fullmatch(_QUALTRICS_CELL, str(rows[1][0])):
        return 2
    # The lowest is tried first, since it would hide that the columns below it are numbers.
    for count in range(min(_MOST_ROWS, len(rows)), 0, -1):
        if all(_is_subheader(row, header, rows[count:], options) for row in rows[:count]):
            return count
    return 0


def _are_orange(rows: Sequence[Row]) -> bool:
    if len(rows) < 3:
        return False
    types, roles = (list(_values(row).values()) for row in rows[:2])
    are_types = [bool(re.fullmatch(_ORANGE_TYPE, text)) for text in types]
    return (
        all(re.fullmatch(_ORANGE_ROLE, text) for text in roles)
        and (any("class" in text for text in roles) or (any(are_types) and len(roles) < len(types)))
        and all(is_type or " " in text for is_type, text in zip(are_types, types, strict=True))
        and bool(types)
    )


def _is_subheader(row: Row, header: Row, below: Sequence[Row], options: GridOptions) -> bool:
    """Whether the table proves that a row is not data. Rare values alone are no proof.

    The row must share no value with those below it, and have words where they have numbers, or
    repeat a name of the header, as cells that are merged over both rows do.
    """
    values = _values(row)
    if any(re.fullmatch(_SURVEY_CELL, text) for text in values.values()):
        return all(
            text not in map(str, known_cells(below, at))
            for at, text in values.items()
            if text == "Response"
        )
    if not values or any(is_quantity(row[at]) for at in values):
        return False
    if any(text in options.categories or text in _counts(below, at) for at, text in values.items()):
        return False
    names = [plain_form(str(header[at])) for at in values]
    if any(name == plain_form(text) for name, text in zip(names, values.values(), strict=True)):
        return True
    n_words = count_words_over_numbers(row, below)
    n_misfits = sum(name in options.numeric_names for name in names)
    are_units = all(re.fullmatch(_UNIT, text) for text in values.values())
    if are_units or options.trained.n_subheaders:
        return n_words + n_misfits > 0
    return n_misfits > 1 if options.is_for_model else n_words > (len(below) <= 2)


def _counts(rows: Sequence[Row], index: int) -> Counter[str]:
    return Counter(str(cell).strip() for cell in known_cells(rows, index))


def is_unlike(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row of text has only new values, in columns that otherwise repeat a few."""
    chances = []
    for at, text in _values(row).items():
        seen = _counts(below, at)
        if text in seen or is_quantity(text):
            return False
        # Good and Turing: a new value turns up about as often as values that were seen once.
        chances.append((sum(n == 1 for n in seen.values()) + 1) / (seen.total() + 1))
    return sum(chance < 0.2 for chance in chances) > 1 and prod(chances) < 0.02


def joined_names(header: Row, subheader: Row) -> Row:
    """A name that spans several columns is followed in each by the name below it."""
    names, group = list(header), ""
    spans = [
        is_blank(upper) and not is_blank(lower)
        for upper, lower in zip(header, subheader, strict=True)
    ]
    for at, (upper, lower) in enumerate(zip(header, subheader, strict=True)):
        group = group if is_blank(upper) else str(upper).strip()
        if spans[at] or (spans[at + 1 : at + 2] == [True] and not is_blank(lower)):
            names[at] = f"{group} {str(lower).strip()}".strip()
    return names if len(set(names)) >= len(set(header)) + sum(spans) - 1 else header
