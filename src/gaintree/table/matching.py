"""Which of a column's levels a later cell means."""

import weakref
from functools import cached_property
from typing import Any

from gaintree.model.schema import MISSING, UNSEEN, Column, Level
from gaintree.model.wording import level_text
from gaintree.table.dates import parse_date
from gaintree.table.levels import BOOLEANS, as_level, is_ordinary_word, spelled_number
from gaintree.table.names import clean_text, plain_form
from gaintree.table.numerals import is_code, is_marker, parse_number


class Matcher:
    """Finds the level that a cell means, whichever type or spelling it now comes in."""

    def __init__(self, column: Column) -> None:
        self.levels = column.levels
        self.is_exact = bool(column.reading.get("exact"))
        self.decimal = str(column.reading.get("decimal", "."))
        self.texts = {
            level: code for code, level in enumerate(self.levels) if isinstance(level, str)
        }

    @cached_property
    def _by_meaning(self) -> dict[Any, int]:
        """A meaning that two levels share matches neither."""
        table: dict[Any, int] = {}
        for code, level in enumerate(self.levels):
            meanings = self._meanings(level)
            if isinstance(level, str) and is_code(level):  # a frame may have lost the zeros
                meanings.append(("unpadded", parse_number(level)))
            if isinstance(level, str) and not is_ordinary_word(plain_form(level)):
                table["word", plain_form(level).lower()] = UNSEEN
            for meaning in meanings:
                table[meaning] = code if table.get(meaning, code) == code else UNSEEN
        return table

    def _meanings(self, value: Level) -> list[Any]:
        """From the most literal to the loosest."""
        if not isinstance(value, str):
            kind = "boolean" if isinstance(value, bool) else "number"
            return [("typed", kind, value), (kind, value), ("text", level_text(value))]
        text = plain_form(value)
        meanings: list[Any] = [("text", clean_text(value)), ("plain", text)]
        if text.lower() in BOOLEANS:
            meanings.append(("boolean", BOOLEANS[text.lower()]))
        elif not self.is_exact and is_ordinary_word(text):
            meanings.append(("word", text.lower()))
        number = spelled_number(text)
        if number is None and not is_code(text):
            number = parse_number(text, self.decimal)
        if number is not None and number == number:
            meanings.append(("number", number))
        elif (day := parse_date(text)) is not None and day == parse_date(text, "mdy"):
            meanings.append(("date", day))
        return meanings

    def code(self, value: Any) -> int:
        """For a plain value."""
        if isinstance(value, str) and value in self.texts:
            return self.texts[value]
        level = as_level(value)
        if level is None or (isinstance(level, str) and not clean_text(level)):
            return MISSING
        meanings = self._meanings(level)
        if not isinstance(level, str):
            meanings.append(("unpadded", level))
        for meaning in meanings:
            if meaning in self._by_meaning:
                return self._by_meaning[meaning]
        for kind, other in (("number", "boolean"), ("boolean", "number")):  # 1 for true, and back
            for meaning in meanings:
                if meaning[0] == kind and (other, meaning[1]) in self._by_meaning:
                    return self._by_meaning[other, meaning[1]]
        is_numeric = bool(self.levels) and not self.texts
        if is_numeric and isinstance(level, str) and is_marker(level):
            return MISSING
        return UNSEEN


_MATCHERS: dict[int, Matcher] = {}


def matcher_of(column: Column) -> Matcher:
    """Kept as long as the column is, so that a small batch does not pay for many levels."""
    if id(column) not in _MATCHERS:
        _MATCHERS[id(column)] = Matcher(column)
        weakref.finalize(column, _MATCHERS.pop, id(column), None)
    return _MATCHERS[id(column)]
