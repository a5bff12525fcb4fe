"""Recording how training wrote a column of numbers, dates or times, so that exports can read it.

A form is an example cell in which every digit is 1 and every month is January, such as "$1,111.11"
or "11-jan-11". It shows the layout of the cells and none of their values.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gaintree.model.column import Column
from gaintree.table.missing import blanked
from gaintree.table.names import clean_text
from gaintree.table.parsing.dates import MONTHS
from gaintree.table.parsing.numbers import MARKERS, is_marker
from gaintree.table.raw import ROWS_FOR_POLARS, Coded, Dates, Numbers, Raw, Table, Text

WORD_CHARACTERS = " !-/:-@_a-z\u4e00-\u9fa5"
"""Lower-case text of only these characters is no number or date, unless it spells infinity."""
WORD, OTHER_TEXT = "word", "unreadable"
"""The forms of the cells that became missing because the column was named in `numeric`."""

_PLAIN = {
    "number": r"^[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$",
    "date": r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)?$",
    "time": r"^[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?$",
}
_TO_ONES = str.maketrans("0123456789０１２３４５６７８９", "1" * 10 + "１" * 10)


def with_written_forms(column: Column, values: np.ndarray, raw: Raw, table: Table) -> Column:
    """The column with its forms as its `spellings`. Plain numbers and ISO dates need none."""
    if column.reading.get("exact"):
        return _with_padded_cells(column, raw)
    is_typed = isinstance(raw, Dates) or (isinstance(raw, Numbers) and column.kind == "number")
    if column.kind not in _PLAIN or is_typed:
        return column
    forms: set[str] = set()
    raw = blanked(raw, table.missing_values)
    if column.reading.get("lenient"):
        unread = raw.take(np.flatnonzero(np.isnan(values))).coded().values
        forms.update(_form_of_unread(str(cell)) for cell in unread if cell is not None)
        raw = raw.take(np.flatnonzero(~np.isnan(values)))
    examples: dict[str, str] = {}
    unit = str(column.reading.get("unit", ""))
    for text in sorted(_masked_cells(raw, column.kind), key=lambda text: (len(text), text)):
        form = clean_text(text)
        if column.kind == "number":
            layout = re.sub(r"\d(?=\d)", "", form)
            if form[-1:] == "1" and form[-2:-1].isalpha() and unit[-1:].isdigit():
                form = form[:-1] + unit[-1]  # the 2 of m2 is no part of the number
        else:
            form = re.sub("[a-z]+", _as_january, form.lower())
            layout = re.sub(r"(?<!\d)\d(\d)(?!\d)", r"\1", form)
        if not re.match(_PLAIN[column.kind], form):
            examples.setdefault(layout, form)
    forms.update(examples.values())
    spellings = tuple(sorted(form for form in forms if form.lower() not in MARKERS))
    return replace(column, spellings=spellings) if spellings else column


def _with_padded_cells(column: Column, raw: Raw) -> Column:
    """C and ONNX do not trim a category, so they must know the padding that a file gave it."""
    texts = {cell for cell in raw.coded().values if isinstance(cell, str)}
    padded = {text for text in texts if text != clean_text(text)}.difference(column.categories)
    return replace(column, spellings=tuple(sorted(padded)))


def _masked_cells(raw: Raw, kind: str) -> set[str]:
    if isinstance(raw, Text) and len(raw.series) > ROWS_FOR_POLARS:
        cells = raw.series.filter(~raw.series.str.contains(_PLAIN[kind]))
        if cells.is_empty():
            return set()
        raw = Coded.of(cells.str.replace_many(list("023456789"), ["1"] * 9).unique().to_list())
    # A date may also come as a number, such as 20240315.
    types = str if kind == "number" else (str, int, float)
    texts: Iterable[str] = (str(cell) for cell in raw.coded().values if isinstance(cell, types))
    return {text.translate(_TO_ONES) for text in texts}


def _as_january(word: re.Match[str]) -> str:
    if word[0] not in MONTHS:
        return word[0]
    return "jan" if len(word[0]) == 3 else "january"


def _form_of_unread(cell: str) -> str:
    text = clean_text(cell).lower()
    if is_marker(text):
        return text
    return WORD if re.fullmatch(f"[{WORD_CHARACTERS}]+", text) and "inf" not in text else OTHER_TEXT
