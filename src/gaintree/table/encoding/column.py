"""Encoding the cells of one column of new rows, as the `Column` from training describes them.

Numbers, dates and times are parsed. A categorical cell is matched to a category from training, even
if it now comes in another type or spelling.
"""

import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.errors import notify
from gaintree.language import _, ngettext
from gaintree.model.column import MISSING, UNSEEN, Category, Column
from gaintree.model.formatting import category_text
from gaintree.table.categories import (
    BOOLEANS,
    as_category,
    bin_codes,
    is_ordinary_word,
    spelled_number,
    without_full_stop,
)
from gaintree.table.messages import counted, listed, quoted
from gaintree.table.missing import blanked, is_among
from gaintree.table.names import clean_text, plain_form
from gaintree.table.parsing.dates import parse_date
from gaintree.table.parsing.numbers import is_code, is_marker, parse_number
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Coded, Raw, Table
from gaintree.table.twofold import form_for


def encode_column(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, str]:
    """The cells encoded, and a phrase about any categories that training never met."""
    if column.kind != "category":
        values, __ = read_quantities(raw, column, table)
        return (bin_codes(values, column) if column.kind == "binned" else values), ""
    coded = blanked(form_for(raw, column), table.missing_values).coded()
    per_value = list(map(matcher_of(column).code, coded.values))
    phrase = _unseen_phrase(column, coded, per_value) if UNSEEN in per_value else ""
    return coded.spread(per_value, MISSING, np.int32), phrase


def _unseen_phrase(column: Column, coded: Coded, per_value: Sequence[int]) -> str:
    """Empty if the unseen categories are only declared by the source, and stand in no row."""
    counts = coded.counts() * (np.array(per_value) == UNSEEN)
    if not counts.any():
        return ""
    values = [as_category(coded.values[code]) for code in np.flatnonzero(counts).tolist()]
    return _("column {name} has {values} in {rows}").format(
        name=quoted(column.name), values=listed(values), rows=counted(int(counts.sum()), "row")
    )


def notify_unseen(phrases: Sequence[str]) -> None:
    """One notice for all the phrases that `encode_column` gave, of which ten are shown."""
    if not phrases:
        return
    shown, n_more = _("; ").join(phrases[:10]), len(phrases) - 10
    if n_more > 0:
        more = ngettext("; and {count:,} more column", "; and {count:,} more columns", n_more)
        shown += more.format(count=n_more)
    notify(_("Unseen values, which did not occur in training: {values}.").format(values=shown))


class Matcher:
    """Finds the category that a cell means, whichever type or spelling it now comes in."""

    def __init__(self, column: Column) -> None:
        self.categories = column.categories
        self.missing_values = column.missing_values
        self.is_exact = bool(column.reading.get("exact"))
        self.ignores_full_stop = bool(column.reading.get("full_stop"))
        self.decimal = str(column.reading.get("decimal", "."))
        self.texts = {
            category: code
            for code, category in enumerate(self.categories)
            if isinstance(category, str)
        }

    @cached_property
    def _by_meaning(self) -> dict[Any, int]:
        """A meaning that two categories share matches neither."""
        table: dict[Any, int] = {}
        for code, category in enumerate(self.categories):
            meanings = self._meanings(category)
            if isinstance(category, str) and is_code(category):  # a frame may have lost the zeros
                meanings.append(("unpadded", parse_number(category)))
            if isinstance(category, str) and not is_ordinary_word(plain_form(category)):
                table["word", plain_form(category).lower()] = UNSEEN
            for meaning in meanings:
                table[meaning] = code if table.get(meaning, code) == code else UNSEEN
        return table

    def _meanings(self, value: Category) -> list[Any]:
        """From the most literal to the loosest."""
        if not isinstance(value, str):
            kind = "boolean" if isinstance(value, bool) else "number"
            return [("typed", kind, value), (kind, value), ("text", category_text(value))]
        text = without_full_stop(value) if self.ignores_full_stop else plain_form(value)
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
        category = as_category(value)
        if category is None or (isinstance(category, str) and not clean_text(category)):
            return MISSING
        if is_among(category, self.missing_values):
            return MISSING
        meanings = self._meanings(category)
        if not isinstance(category, str):
            meanings.append(("unpadded", category))
        for meaning in meanings:
            if meaning in self._by_meaning:
                return self._by_meaning[meaning]
        for kind, other in (("number", "boolean"), ("boolean", "number")):  # 1 for true, and back
            for meaning in meanings:
                if meaning[0] == kind and (other, meaning[1]) in self._by_meaning:
                    return self._by_meaning[other, meaning[1]]
        is_numeric = bool(self.categories) and not self.texts
        if is_numeric and isinstance(category, str) and is_marker(category):
            return MISSING
        return UNSEEN


_MATCHERS: dict[int, Matcher] = {}


def matcher_of(column: Column) -> Matcher:
    """Kept as long as the column is, so that a small batch does not pay for many categories."""
    if id(column) not in _MATCHERS:
        _MATCHERS[id(column)] = Matcher(column)
        weakref.finalize(column, _MATCHERS.pop, id(column), None)
    return _MATCHERS[id(column)]
