"""How a query reads one of the user's columns, whose type it does not know."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from gaintree.exports.cell_formats import CellFormat
from gaintree.exports.spellings import (
    category_texts,
    number_codes,
    other_spellings,
    takes_markers,
    told_apart_by_padding,
)
from gaintree.exports.sql.cell_text import UNREADABLE, TextReader, is_marker
from gaintree.exports.sql.dialects import Dialect, case
from gaintree.model.cautions import Range
from gaintree.model.column import MISSING, UNSEEN, Column, numbers_among
from gaintree.table.parsing.ambiguities import PERCENT_SIGN
from gaintree.table.parsing.numbers import MARKERS

SOURCE = "source"
"""What a query calls the user's table. Qualified, a misspelt name cannot be taken for text."""


class Quantity:
    """A number, binned or not, a date or a time of day."""

    type = "DOUBLE"
    """Of `cleaned`, in MySQL, which alone must be told."""

    def __init__(self, column: Column, dialect: Dialect, seen: Range | None = None) -> None:
        self.column, self.dialect = column, dialect
        self.is_flag = seen is not None and (seen.low, seen.high, seen.step) == (0, 1, 1)
        """Whether training had only 0 and 1, which a database may keep as BOOLEAN or BIT."""
        self.cell = f"{SOURCE}.{dialect.quoted(column.name)}"
        self.text = dialect.text.format(self.cell)

    def cleaned(self) -> str:
        """As a double, in seconds for a date or a time. NULL if missing, or else `UNREADABLE`."""
        column, dialect, format = self.column, self.dialect, CellFormat(self.column)
        value = TextReader(format, dialect).value(self.text, self.is_flag)
        if typed := self._typed():
            value = f"COALESCE({typed},\n{value})"
        for number in column.missing_numbers:
            value = f"NULLIF({value}, {dialect.real(number)})"
        if format.percent_limit:
            value = self._within(format.percent_limit, value)
        if len(column.missing_numbers) == len(column.missing_values):
            return value
        markers = ", ".join(map(dialect.string, column.missing_values))
        return f"CASE WHEN {dialect.trimmed(self.text)} NOT IN ({markers}) THEN {value} END"

    def coded(self) -> str:
        """The same, but with the code of a bin in place of its number."""
        if self.column.kind != "binned":
            return self.cleaned()

        def code(value: str) -> str:
            edges = enumerate(map(self.dialect.real, self.column.bins))
            whens = [f"WHEN {value} < {edge} THEN {place}" for place, edge in edges]
            first = f"WHEN {value} = {UNREADABLE} THEN {UNREADABLE}"
            last = f"WHEN {value} IS NOT NULL THEN {len(whens)}"
            return case("", [first, *whens, last])

        return self.dialect.let("gt_value", self.cleaned(), code)

    def _within(self, limit: float, value: str) -> str:
        """Among percentages a bare 5 may mean 5% or 500%, so `predict` refuses it."""
        has_sign = self.dialect.like(self.text, f"*{PERCENT_SIGN}*")

        def checked(share: str) -> str:
            is_doubtful = f"ABS({share}) > {self.dialect.real(limit)} AND NOT ({has_sign})"
            return f"CASE WHEN {is_doubtful} THEN {UNREADABLE} ELSE {share} END"

        return self.dialect.let("gt_share", value, checked)

    def _typed(self) -> str | None:
        """The value if the column has a type that needs no reading, and otherwise NULL."""
        dialect = self.dialect
        if self.column.kind == "date":
            return dialect.moment and dialect.moment.format(self.cell)
        if self.column.kind == "time" or (self.is_flag and not dialect.casts_flags):
            return None
        return f"CASE WHEN NOT ({dialect.is_text.format(self.cell)}) THEN {self._number()} END"

    def _number(self) -> str:
        return self._restored(self.dialect.number.format(self.cell), self.column.missing_numbers)

    def _restored(self, number: str, known: list[float]) -> str:
        """Where values must be equal, a 32-bit 0.7 is the double 0.7 and not 0.699999988."""
        real, is_float32 = self.dialect.real, self.dialect.is_float32
        with np.errstate(over="ignore"):
            narrowed = zip(np.array(known, np.float32), known, strict=True)
        whens = [
            f"WHEN {real(float(narrow))} THEN {real(wide)}"
            for narrow, wide in narrowed
            if float(narrow) != wide == float(str(narrow))
        ]
        if not (whens and is_float32):
            return number
        restored = case("", [f"WHEN {is_float32.format(self.cell)} THEN {case(number, whens)}"])
        return f"COALESCE({restored}, {number})"


class NumericCategory(Quantity):
    """Categories that doubles can stand for."""

    @cached_property
    def literals(self) -> list[str]:
        return [self.dialect.real(float(category)) for category in self.column.categories]

    def _number(self) -> str:
        known = [*map(float, self.column.categories), *self.column.missing_numbers]
        return self._restored(self.dialect.any_number.format(self.cell), known)

    def coded(self) -> str:
        whens = [f"WHEN {literal} THEN {code}" for code, literal in enumerate(self.literals)]
        whens += [f"WHEN {UNREADABLE} THEN {UNREADABLE}", f"ELSE {UNSEEN}"]

        def code(value: str) -> str:
            return f"CASE WHEN {value} IS NOT NULL THEN {case(value, whens)} END"

        return self.dialect.let("gt_value", self.cleaned(), code)


class TextCategory:
    """Categories that are compared as text."""

    type = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

    def __init__(self, column: Column, dialect: Dialect) -> None:
        self.column, self.dialect = column, dialect
        self.cell = f"{SOURCE}.{dialect.quoted(column.name)}"
        self.texts, self.numbers = category_texts(column), number_codes(column)
        self.exact, self.end = dialect.text.format(self.cell), ""
        self.text = dialect.trimmed(self.exact)
        if shared := ", ".join(map(dialect.string, told_apart_by_padding(column))):
            is_shared = f"{self.text} IN ({shared})"
            self.text = f"CASE WHEN {is_shared} THEN {self.exact} ELSE {self.text} END"
            if dialect.name == "mysql":  # it would take no notice of spaces at the end
                self.text, self.end = f"CONCAT({self.text}, '|')", "|"
        self.literals = list(map(self._literal, self.texts))

    def _literal(self, text: str) -> str:
        return self.dialect.string(text + self.end)

    def cleaned(self) -> str:
        """As one of `literals`, or as other text if unseen; NULL if missing."""
        spellings = self._beyond_numbers(other_spellings(self.column))
        if self.numbers:  # of the categories 1.5 and 1.50, the number means only one
            own = {text: code for code, text in enumerate(self.texts) if "." in text}
            spellings |= self._beyond_numbers(own)
        results = {MISSING: "NULL", **dict(enumerate(self.literals))}
        level = self._looked_up(spellings, results, None)
        if self.end:
            return level
        # Most cells are spelled as their level is, and need no trimming.
        is_level = f"{self.exact} IN ({', '.join(self.literals)})"
        return case("", [f"WHEN {is_level}\nTHEN {self.exact}", f"ELSE {level}"])

    def coded(self) -> str:
        """As a category's code; NULL if missing."""
        results = {MISSING: "NULL"} | {code: str(code) for code in range(len(self.texts))}
        own = {text: code for code, text in enumerate(self.texts)}
        value = self._looked_up(own | other_spellings(self.column), results, str(UNSEEN))
        return f"CASE WHEN {self.cell} IS NOT NULL THEN {value} END"

    def _looked_up(
        self, spellings: dict[str, int], results: dict[int, str], unseen: str | None
    ) -> str:
        """The result for the cell's code. Any other cell gives `unseen`, or else its own text."""
        dialect, by_code = self.dialect, defaultdict(list)
        for spelling, code in spellings.items():
            by_code[code].append(f"WHEN {self._literal(spelling)} THEN {results[code]}")

        def result(text: str) -> str:
            other = self._by_number(text, results, unseen or text)
            if takes_markers(self.column):
                is_missing = is_marker(f"LOWER({text})", sorted(MARKERS), dialect)
                other = case("", [f"WHEN {is_missing} THEN NULL", f"ELSE {other}"])
            return case(text, [*map(" ".join, by_code.values()), f"ELSE {other}"])

        return dialect.let("gt_text", self.text, result)

    def _beyond_numbers(self, spellings: dict[str, int]) -> dict[str, int]:
        """Without those that `_by_number` finds."""
        return {
            text: code
            for text, code in spellings.items()
            if "." not in text or code not in map(self.numbers.get, numbers_among([text]))
        }

    def _by_number(self, text: str, results: dict[int, str], other: str) -> str:
        """A DECIMAL prints 1 as 1.00, and a BIT does not print it at all.

        Text without a point is not taken for a number: 01 is a code, and differs from 1.
        """
        if not self.numbers:
            return other
        dialect, is_text = self.dialect, self.dialect.is_text.format(self.cell)
        found = [f"WHEN {dialect.real(n)} THEN {results[c]}" for n, c in self.numbers.items()]
        whens = [
            f"WHEN {is_text} AND {text} NOT LIKE '%.%' THEN {other}",
            f"WHEN LOWER({text}) = 'nan' THEN NULL",
            f"ELSE {case(dialect.any_number.format(self.cell), [*found, f'ELSE {other}'])}",
        ]
        return case("", whens)


def reader_of(column: Column, dialect: Dialect, seen: Range | None) -> Quantity | TextCategory:
    if column.kind != "category":
        return Quantity(column, dialect, seen)
    categories = column.categories
    are_numbers = all(type(v) is float or (type(v) is int and abs(v) < 2**53) for v in categories)
    if are_numbers and not set(categories) <= {0, 1}:  # those may also come as booleans
        return NumericCategory(column, dialect)
    return TextCategory(column, dialect)
