"""Reading a whole column as numbers, dates or times, and settling how it is written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time
from math import inf, nan
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.table.messages import option, quoted
from gaintree.table.moments import seconds_of
from gaintree.table.parsing.dates import parse_compact_date, parse_date, parse_time
from gaintree.table.parsing.numbers import (
    decimal_shown_by,
    has_digit,
    is_list_of_choices,
    is_marker,
    parse_number,
    signs_in,
)
from gaintree.table.parsing.units import bare_numbers
from gaintree.table.raw import Coded, Table, Text

Settled = Mapping[str, str | bool]
_SAMPLE = 200
_FEWEST_DATES = 3
"""Fewer date cells than this often have days up to 12 by chance."""


@dataclass(frozen=True)
class Parsed:
    """A column's distinct values as numbers or seconds."""

    coded: Coded
    numbers: np.ndarray
    """Per distinct value; NaN for a marker or a word."""
    words: list[int]
    """The distinct values that could not be read."""
    reading: Settled = field(default_factory=dict)
    doubt: str = ""
    """Why the numbers cannot be used, if two conventions fit and disagree."""

    @property
    def n_read(self) -> int:
        return int(np.count_nonzero(self.numbers == self.numbers))

    def per_row(self) -> np.ndarray:
        if self.doubt:
            raise GaintreeError(self.doubt)
        return self.coded.spread(self.numbers, nan, np.float64)

    def first_word(self, table: Table) -> str:
        row = int(self.coded.rows_holding(self.words)[0])
        return _("{value} in {place}").format(
            value=quoted(self.coded.values[self.coded.codes[row]]), place=table.where(row)
        )


def number_of(value: Any, decimal: str = ".") -> float | None:
    if isinstance(value, str):
        return parse_number(value, decimal)
    if isinstance(value, int) and abs(value) >= 2**1023:
        return inf if value > 0 else -inf
    return float(value) if isinstance(value, int | float) else nan if value is None else None


def date_of(value: Any, order: str = "dmy") -> float | None:
    if isinstance(value, int | float):
        return parse_compact_date(str(value))
    if isinstance(value, str):
        seconds = parse_date(value, order)
        return parse_compact_date(value) if seconds is None else seconds
    return seconds_of(value) if isinstance(value, date) else nan if value is None else None


def time_of(value: Any, _: str = "") -> float | None:
    if isinstance(value, str | time):
        return parse_time(str(value))
    return nan if value is None else None


CONVENTIONS: dict[str, tuple[Callable[[Any, str], float | None], tuple[str, str]]] = {
    "decimal": (number_of, (".", ",")),
    "date_order": (date_of, ("dmy", "mdy")),
}


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_blank_or_marker(cell: Any) -> bool:
    """Whether a cell would be missing in a column of numbers: it is empty, or text such as NA."""
    return cell is None or (isinstance(cell, str) and is_marker(cell))


def looks_like_number(value: Any) -> bool:
    return any(number_of(value, mark) is not None for mark in ".,")


def looks_like_date(value: Any, order: str | None = None) -> bool:
    return any(date_of(value, each) is not None for each in ([order] if order else ["dmy", "mdy"]))


def is_quantity(cell: Any) -> bool:
    """Whether it is a number, a date or a time, and not just a marker."""
    if not has_digit(cell) or is_blank_or_marker(cell):
        return False
    return looks_like_number(cell) or looks_like_date(cell) or time_of(cell) is not None


def _under(coded: Coded, read: Callable[[Any, str], float | None], convention: str) -> Parsed:
    numbers = [read(value, convention) for value in coded.values]
    words = [index for index, number in enumerate(numbers) if number is None]
    return Parsed(coded, np.array(numbers, np.float64), words)


def notify_other_convention(name: str, key: str, convention: str) -> None:
    notify(
        _(
            "Column {name} is formatted differently than in training, and was read with "
            "{key}={convention!r}."
        ).format(name=quoted(name), key=key, convention=convention),
        column=name,
    )


def _settle(
    coded: Coded,
    name: str,
    table: Table,
    trained: Settled,
    key: str,
    hint: Callable[[str], str | None],
) -> Parsed:
    """Use the option if given; else what the cells show; else training's way; else a hint."""
    read, choices = CONVENTIONS[key]

    def settled(parsed: Parsed, convention: str) -> Parsed:
        return Parsed(coded, parsed.numbers, parsed.words, {key: convention})

    if given := getattr(table, key):
        return settled(_under(coded, read, given), given)
    before = trained.get(key)
    if isinstance(before, str) and not (parsed := _under(coded, read, before)).words:
        return settled(parsed, before)
    first, second = (_under(coded, read, choice) for choice in choices)
    if len(first.words) != len(second.words):
        is_first = len(first.words) < len(second.words)
        parsed, convention = (first, choices[0]) if is_first else (second, choices[1])
        if before and not parsed.words:
            notify_other_convention(name, key, convention)
        return settled(parsed, convention)
    differing = np.flatnonzero(np.abs(first.numbers - second.numbers) > 0)
    if not len(differing):
        return first
    value = coded.values[differing[0]]
    if hinted := hint(value):
        return settled(second if hinted == choices[1] else first, hinted)
    place = table.where(int(coded.rows_holding(differing[:1].tolist())[0]))
    doubt = (
        _(
            "Column {name} is ambiguous: nothing shows whether the comma marks thousands or "
            "decimals in {value} ({place}). Pass {first} or {second}."
        )
        if key == "decimal"
        else _(
            "Column {name} is ambiguous: nothing shows whether day or month comes first in {value} "
            "({place}). Pass {first} or {second}."
        )
    ).format(
        name=quoted(name),
        value=quoted(value),
        place=place,
        first=option(key, choices[0]),
        second=option(key, choices[1]),
    )
    return Parsed(coded, first.numbers, first.words, doubt=doubt)


def _texts_by_column(table: Table) -> Iterator[list[str]]:
    """The text in the first rows of the first columns."""
    for index in range(min(len(table.names), _SAMPLE)):
        try:
            raw = table.column(index)
        except GaintreeError:  # it may be a column that is ignored
            continue
        if isinstance(raw, Coded | Text):
            values = raw.take(slice(_SAMPLE)).coded().values[:_SAMPLE]
            yield [value for value in values if isinstance(value, str)]


def conventions_shown(table: Table, key: str) -> frozenset[str]:
    """The conventions of the columns that fit only one."""
    if key not in table.findings.conventions:
        read, choices = CONVENTIONS[key]
        shown: set[str] = set()
        for texts in _texts_by_column(table.whole):
            fitting = [c for c in choices if all(read(text, c) is not None for text in texts)]
            if len(fitting) == 1 and not is_list_of_choices(texts, table.appearance.separator):
                shown.update(fitting)
        table.findings.conventions[key] = frozenset(shown)
    return table.findings.conventions[key]


def shown_elsewhere(table: Table, key: str) -> str | None:
    """Their convention, if they agree."""
    shown = conventions_shown(table, key)
    return min(shown) if len(shown) == 1 else None


def parse_numbers(coded: Coded, name: str, table: Table, trained: Settled) -> Parsed:
    bare = replace(coded, values=bare_numbers(coded.values, trained))
    texts = [value for value in bare.values if isinstance(value, str)]
    parsed = _with_decimal_settled(bare, texts, name, table, trained)
    amounts = (
        cell
        for cell, number in zip(bare.values, parsed.numbers.tolist(), strict=True)
        if number == number and isinstance(cell, str)
    )
    units = {key: trained[key] for key in ("unit", "multipliers") if key in trained}
    reading = {**parsed.reading, **signs_in(" ".join(amounts)), **units}
    return replace(parsed, coded=coded, reading=reading)


def _with_decimal_settled(
    coded: Coded, texts: list[str], name: str, table: Table, trained: Settled
) -> Parsed:
    joined = "".join(texts)
    has_comma = "," in joined or "，" in joined
    if not has_comma and "," not in (table.decimal, trained.get("decimal")):
        is_evident = "." not in joined or "." in map(decimal_shown_by, texts)
        if is_evident:
            return _under(coded, number_of, ".")

    def hint(value: str) -> str | None:
        elsewhere = shown_elsewhere(table, "decimal")
        if elsewhere or "." not in value:
            return elsewhere
        if table.appearance.separator == ";":
            notify(
                _(
                    "In column {name}, the point in {value} was read as a decimal point. If it "
                    "marks thousands, pass {decimal}."
                ).format(name=quoted(name), value=quoted(value), decimal=option("decimal", ",")),
                column=name,
            )
        return "."

    with np.errstate(invalid="ignore"):
        parsed = _settle(coded, name, table, trained, "decimal", hint)
    is_plain = parsed.reading.get("decimal") == "." and not has_comma
    return Parsed(coded, parsed.numbers, parsed.words) if is_plain else parsed


def parse_dates(coded: Coded, name: str, table: Table, trained: Settled) -> Parsed:
    def hint(value: str) -> str | None:
        # Where dates are written with points, the day comes first.
        return "dmy" if "." in value[:3] else shown_elsewhere(table, "date_order")

    parsed = _settle(coded, name, table, trained, "date_order", hint)
    return replace(parsed, doubt=_swapped_dates_error(coded.values, name) or parsed.doubt)


def _swapped_dates_error(values: Sequence[Any], name: str) -> str | None:
    """The error for distinct values in which a spreadsheet swapped day and month, or else None.

    A spreadsheet that expects the month first turns the text 03/11/2021 into March 11, and leaves
    19/09/2021 as text. The column then has date cells for days up to 12, and text for later days.
    """
    dates = [value for value in values if isinstance(value, date)]
    swappable = [value for value in dates if value.day != value.month]
    if len(swappable) < _FEWEST_DATES or any(value.day > 12 for value in dates):
        return None
    texts = [value for value in values if isinstance(value, str) and value.strip()[:1].isdigit()]
    if not texts or any(
        (parse_date(text, "dmy") is None) == (parse_date(text, "mdy") is None) for text in texts
    ):
        return None
    return _(
        "In column {name}, Excel seems to have swapped day and month. It converted only the dates "
        "whose day is 12 or less, such as {date}, and left the others as text, such as {text}. Use "
        "the original file, import the column into Excel again as text, or leave the column out "
        "with `ignore`."
    ).format(name=quoted(name), date=f"{swappable[0]:%Y-%m-%d}", text=quoted(texts[0]))


def parse_times(coded: Coded, name: str, table: Table, trained: Settled) -> Parsed:
    return _under(coded, time_of, "")
