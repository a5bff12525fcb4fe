"""How a query reads one of the user's columns, whose type it does not know."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from gaintree.exports.spellings import (
    all_spellings,
    category_texts,
    number_codes,
    other_spellings,
    rewrites_of,
)
from gaintree.exports.sql.dialects import Dialect, indented
from gaintree.model.cautions import Range
from gaintree.model.schema import MISSING, UNSEEN, Column, numbers_among

SOURCE = "source"
"""What a query calls the user's table. Qualified, a misspelt name cannot be taken for text."""


def _case(start: str, lines: Iterable[str]) -> str:
    return "\n".join([f"CASE {start}".rstrip(), *map(indented, lines), "END"])


class Quantity:
    """A number, binned or not, a date or a time of day."""

    def __init__(self, column: Column, dialect: Dialect, seen: Range | None = None) -> None:
        self.column, self.dialect = column, dialect
        self.is_flag = seen is not None and (seen.low, seen.high, seen.step) == (0, 1, 1)
        """Whether training had only 0 and 1, which a database may keep as BOOLEAN or BIT."""
        self.cell = f"{SOURCE}.{dialect.quoted(column.name)}"
        self.text = dialect.text.format(self.cell)

    @property
    def type(self) -> str:
        """Of `cleaned`, in MySQL, which alone must be told."""
        return "DATETIME(6)" if self.column.kind == "date" else "DOUBLE"

    def cleaned(self) -> str:
        """As a double or a timestamp; NULL if missing."""
        column, dialect, value = self.column, self.dialect, self._read()
        for number in column.missing_numbers:
            value = f"NULLIF({value}, {dialect.real(number)})"
        if len(column.missing_numbers) == len(column.missing_values):
            return value
        markers = ", ".join(map(dialect.string, column.missing_values))
        return f"CASE WHEN TRIM({self.text}) NOT IN ({markers}) THEN {value} END"

    def coded(self) -> str:
        """As a number: seconds for a date, and the code of a bin; NULL if missing."""
        column, value = self.column, self.cleaned()
        if column.kind != "binned":
            return self.dialect.seconds.format(value) if column.kind == "date" else value
        edges = enumerate(map(self.dialect.real, column.bins))
        whens = [f"WHEN {value} < {edge} THEN {code}" for code, edge in edges]
        return _case("", [*whens, f"WHEN {value} IS NOT NULL THEN {len(column.bins)}"])

    def _read(self) -> str:
        column, dialect, text = self.column, self.dialect, self.text
        if column.kind == "date":
            return dialect.moment.format(self.cell)
        if column.kind == "time":
            return self._seconds_of_day(f"LOWER(TRIM({text}))")
        if self.is_flag and not dialect.casts_flags:
            number = dialect.number.format(text)
            number = _case(text, ["WHEN 'true' THEN 1 WHEN 'false' THEN 0", f"ELSE {number}"])
        else:
            number = self._restored(dialect.number.format(self.cell), column.missing_numbers)
        if not (marks := column.marks):
            return number

        def rewritten(text: str, changes: Mapping[str, str]) -> str:
            for old, new in changes.items():
                text = f"REPLACE({text}, LOWER({dialect.string(old)}), '{new}')"
            return text

        lower = f"LOWER({text})"
        is_plain = f"{rewritten(lower, dict.fromkeys(marks, ''))} = {lower}"
        if marks.get(",") == "":  # a comma that marks no thousands must not be dropped
            is_plain += f"\n  OR {text} LIKE '%,_' OR {text} LIKE '%,__'"
        amount = dialect.number.format(rewritten(lower, rewrites_of(column)))
        return _case("", [f"WHEN {is_plain}\nTHEN {number}", f"ELSE {amount}"])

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
        restored = _case("", [f"WHEN {is_float32.format(self.cell)} THEN {_case(number, whens)}"])
        return f"COALESCE({restored}, {number})"

    def _seconds_of_day(self, text: str) -> str:
        """From 5:30, 17:30:05 or 5:30 pm. Engines' own casts differ on which of these they take."""
        bare = f"TRIM(REPLACE(REPLACE({text}, 'am', ''), 'pm', ''))"
        whens = [f"WHEN {text} NOT BETWEEN '0' AND ':' THEN NULL"]  # it starts with no digit
        for width in (1, 2):
            hour, minute, second = (
                f"{self.dialect.cast}({part} AS {self.dialect.double})"
                for part in (
                    f"SUBSTR({text}, 1, {width})",
                    f"SUBSTR({text}, {width + 2}, 2)",
                    f"NULLIF(SUBSTR({bare}, {width + 5}), '')",
                )
            )
            whens.append(
                f"WHEN {text} LIKE '{'_' * width}:__%' THEN\n"
                f"  3600 * ({hour} + CASE\n"
                f"    WHEN {text} LIKE '12%am' THEN -12\n"
                f"    WHEN {text} LIKE '%pm' AND {text} NOT LIKE '12%' THEN 12 ELSE 0 END)\n"
                f"  + 60 * {minute}\n"
                f"  + COALESCE({second}, 0)"
            )
        return _case("", whens)


class NumericCategory(Quantity):
    """Categories that doubles can stand for."""

    @cached_property
    def literals(self) -> list[str]:
        return [self.dialect.real(float(category)) for category in self.column.categories]

    def _read(self) -> str:
        known = [*map(float, self.column.categories), *self.column.missing_numbers]
        return self._restored(self.dialect.any_number.format(self.cell), known)

    def coded(self) -> str:
        value = self.cleaned()
        whens = [f"WHEN {literal} THEN {code}" for code, literal in enumerate(self.literals)]
        return f"CASE WHEN {value} IS NOT NULL THEN {_case(value, [*whens, f'ELSE {UNSEEN}'])} END"


class TextCategory:
    """Categories that are compared as text."""

    type = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

    def __init__(self, column: Column, dialect: Dialect) -> None:
        self.column, self.dialect = column, dialect
        self.cell = f"{SOURCE}.{dialect.quoted(column.name)}"
        self.text, self.end = dialect.text.format(self.cell), ""
        self.texts, self.numbers = category_texts(column), number_codes(column)
        if all(text == text.strip(" ") for text in self.texts):
            self.text = f"TRIM({self.text})"
        elif dialect.name == "mysql":  # it would take no notice of spaces at the end
            self.text, self.end = f"CONCAT({self.text}, '|')", "|"
        self.literals = list(map(self._literal, self.texts))

    def _literal(self, text: str) -> str:
        return self.dialect.string(text + self.end)

    def cleaned(self) -> str:
        """As one of `literals`, or as other text if unseen; NULL if missing."""
        spellings = self._beyond_numbers(other_spellings(self.column))
        if not self.numbers and spellings == {"": MISSING}:
            return f"NULLIF({self.text}, {self._literal('')})"
        if self.numbers:  # of the categories 1.5 and 1.50, the number means only one
            own = {text: code for code, text in enumerate(self.texts) if "." in text}
            spellings |= self._beyond_numbers(own)
        by_code = defaultdict(list)
        for spelling, code in spellings.items():
            by_code[code].append(self._literal(spelling))
        results = {MISSING: "NULL", **dict(enumerate(self.literals))}
        whens = [
            f"WHEN {self.text} IN ({', '.join(texts)}) THEN {results[code]}"
            for code, texts in by_code.items()
        ]
        other = self._by_number(results, self.text)
        return _case("", [*whens, f"ELSE {other}"]) if whens else other

    def coded(self) -> str:
        """As a category's code; NULL if missing."""
        results = {MISSING: "NULL"} | {code: str(code) for code in range(len(self.texts))}
        whens = [
            f"WHEN {self._literal(text)} THEN {results[code]}"
            for text, code in all_spellings(self.column).items()
        ]
        matched = _case(self.text, [*whens, f"ELSE {self._by_number(results, str(UNSEEN))}"])
        return f"CASE WHEN {self.cell} IS NOT NULL THEN {matched} END"

    def _beyond_numbers(self, spellings: dict[str, int]) -> dict[str, int]:
        """Without those that `_by_number` finds."""
        return {
            text: code
            for text, code in spellings.items()
            if "." not in text or code not in map(self.numbers.get, numbers_among([text]))
        }

    def _by_number(self, results: dict[int, str], other: str) -> str:
        """A DECIMAL prints 1 as 1.00, and a BIT does not print it at all.

        Text without a point is not taken for a number: 01 is a code, and differs from 1.
        """
        if not self.numbers:
            return other
        dialect, is_text = self.dialect, self.dialect.is_text.format(self.cell)
        found = [f"WHEN {dialect.real(n)} THEN {results[c]}" for n, c in self.numbers.items()]
        whens = [
            f"WHEN {is_text} AND {self.text} NOT LIKE '%.%' THEN {other}",
            f"WHEN LOWER({self.text}) = 'nan' THEN NULL",
            f"ELSE {_case(dialect.any_number.format(self.cell), [*found, f'ELSE {other}'])}",
        ]
        return _case("", whens)


def reader_of(column: Column, dialect: Dialect, seen: Range | None) -> Quantity | TextCategory:
    if column.kind != "category":
        return Quantity(column, dialect, seen)
    categories = column.categories
    are_numbers = all(type(v) is float or (type(v) is int and abs(v) < 2**53) for v in categories)
    if are_numbers and not set(categories) <= {0, 1}:  # those may also come as booleans
        return NumericCategory(column, dialect)
    return TextCategory(column, dialect)
