"""How each column is declared, and turned into the value that its conditions test.

Dates and times come in as text and are read by arithmetic. Of PMML's own types for them, pypmml
takes every value as missing, and JPMML refuses `2024-03-01 09:30` and drops parts of a second.
"""

import re
from functools import cached_property, reduce

from gaintree.exports.cell_formats import CellFormat
from gaintree.exports.pmml.markup import (
    NOT_XML,
    Fields,
    apply,
    constant,
    element,
    number,
    ref,
    unwritable,
)
from gaintree.exports.spellings import (
    MARKER_SPELLINGS,
    all_spellings,
    category_texts,
    padding_pattern,
    told_apart_by_padding,
)
from gaintree.model.column import MISSING, Column

_CLOCK = r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
_TIME = rf"{_CLOCK} ?(?:([AaPp])[Mm])?"
_LEAP_YEAR = r"\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00"
_DATE = (
    rf"(?:(?=(?:{_LEAP_YEAR})-02-29)|(?!\d+-(?:02-29|02-3|(?:0[469]|11)-31)))"
    r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    rf"(?:[T ]{_CLOCK} ?(?:Z|([+\-])(\d\d):?(\d\d)?)?)?"
)
# Milliseconds since 1970, as pypmml sends a DataFrame's dates: a midnight, or too long for seconds.
_MILLISECONDS = r"0|-?\d{3,}00000|-?\d{11,13}"
_MARCH_OF_YEAR_0 = -719_468  # in days since 1970
_EXACT_INTEGERS = 2**53


class Input:
    """One column. `field` names the value that is tested: the column's own, or a derived one."""

    def __init__(self, column: Column, fields: Fields) -> None:
        self.column, self._fields, self._given = column, fields, ref(column.name)
        self.values: list[list[str]] = [[] for _ in column.categories]
        """For each category, the values of `field` that stand for it."""
        self.missing = [*MARKER_SPELLINGS, *column.missing_values]
        self.is_text = True
        self.read: str | None = None
        """For a quantity given as text, a field that is missing if the text could not be read."""
        if column.kind == "category":
            self.field = self._category()
        elif column.kind in ("date", "time"):
            self.field = self.read = self._date() if column.kind == "date" else self._time()
        elif column.units:
            self.field = self._amount()
        else:
            self.field, self.is_text = column.name, False

    def declaration(self) -> str:
        """It lists no valid values, since pypmml would then take an unseen one as missing.

        Categories that are numbers are "continuous", or else it would confuse one with another.
        """
        missing = [text for text in dict.fromkeys(self.missing) if not NOT_XML.search(text)]
        return element(
            "DataField",
            *(element("Value", value=text, property="missing") for text in missing),
            name=self.column.name,
            optype="categorical" if self.is_text else "continuous",
            dataType="string" if self.is_text else "double",
        )

    def literals(self, codes: list[int]) -> list[str]:
        return [value for code in codes for value in self.values[code]]

    def is_among(self, codes: list[int]) -> str:
        """An expression, for a value that is not missing."""
        values = (value if self.is_text else float(value) for value in self.literals(codes))
        return apply("isIn", ref(self.field), *map(constant, values))

    @cached_property
    def seen(self) -> str:
        """The field that is 1 for a category that training had, and 0 for another."""
        among = self.is_among(list(range(len(self.values))))
        flag = apply("if", among, constant(1), constant(0))
        return self._derive("seen", _if_known(ref(self.field), flag))

    def _derive(self, role: str, expression: str, data_type: str = "double") -> str:
        return self._fields.derive(f"{role}({self.column.name})", expression, data_type)

    def _category(self) -> str:
        categories = self.column.categories
        numbers = [c for c in categories if not isinstance(c, str | bool)]
        if len(numbers) == len(categories) and all(abs(n) < _EXACT_INTEGERS for n in numbers):
            self.values, self.is_text = [[number(n)] for n in numbers], False
            return self.column.name
        spellings, text = all_spellings(self.column), self._given
        if not told_apart_by_padding(self.column):
            text = apply("replace", text, constant(padding_pattern(r"\u{:04x}")), constant(""))
            own = category_texts(self.column)
            spellings = {s: code for s, code in spellings.items() if s == s.strip() or s in own}
        # XML cannot hold some characters, so both sides of a test put others in their place.
        used, swaps = set("".join(spellings)), {}
        spare = (chr(code) for code in range(0xE000, 0xF900) if chr(code) not in used)
        for character in sorted(unwritable(" ".join(spellings))):
            stand_in = swaps[ord(character)] = next(spare)
            text = apply("replace", text, constant(f"\\u{ord(character):04x}"), constant(stand_in))
        self.missing = []
        for spelling, code in spellings.items():
            (self.missing if code == MISSING else self.values[code]).append(
                spelling.translate(swaps)
            )
        if "" in self.missing:
            filled = apply("greaterThan", apply("stringLength", text), constant(0))
            if markers := [constant(marker) for marker in self.missing if marker]:
                filled = apply("and", filled, apply("isNotIn", text, *markers))
            text = apply("if", filled, text)
        return self._derive("category", _if_known(self._given, text), "string")

    def _amount(self) -> str:
        format, pattern = CellFormat(self.column), constant(_amount_pattern(self.column))
        bare = apply("replace", apply("lowercase", self._given), pattern, constant("$1"))
        if format.group_marks or format.decimal == ",":  # 1.200 kg may be more than a tonne
            plain = apply("replace", bare, constant(f"[_{format.group_marks}]"), constant(""))
            plain = apply("replace", plain, constant(","), constant("."))
            is_number = apply("matches", bare, constant(f"^({format.number_pattern})$"))
            # Without its unit, the cell may be a typed number, whose point is a decimal point.
            has_unit = apply("notEqual", bare, apply("trimBlanks", apply("lowercase", self._given)))
            bare = apply(
                "if", has_unit, apply("if", is_number, plain, constant("unreadable")), bare
            )
        field = self.read = self._derive("number", _if_known(self._given, bare))
        if not (markers := list(map(constant, self.column.missing_numbers))):
            return field
        kept = apply("if", apply("isNotIn", ref(field), *markers), ref(field))
        return self._derive("known", _if_known(ref(field), kept))

    def _part(self, role: str, pattern: str, replacement: str) -> str:
        """A number cut from the text. Where the pattern fails, its groups are empty."""
        whole = constant(rf"^\s*(?:{pattern}|.*)\s*$")
        cut = apply("replace", self._given, whole, constant(replacement))
        return ref(self._derive(role, _if_known(self._given, cut)))

    def _time(self) -> str:
        hour, minute = self._part("hour", _TIME, "$1"), self._part("minute", _TIME, "$2")
        second = self._part("second", _TIME, "0$3")
        early = apply("modulo", hour, constant(12))
        for half, by_the_clock in (("Aa", early), ("Pp", apply("+", early, constant(12)))):
            is_named = apply("matches", self._given, constant(f"^.*[{half}][Mm]\\s*$"))
            hour = apply("if", is_named, by_the_clock, hour)
        seconds = _total((hour, 3600), (minute, 60), (second, 1))
        return self._derive("seconds", _if_known(minute, seconds))

    def _date(self) -> str:
        parts = {"year": "$1", "month": "$2", "day": "$3", "hour": "0$4", "minute": "0$5"}
        parts |= {"second": "0$6", "zone hour": "$7$8.0", "zone minute": "$7$9.0"}
        year, month, day, hour, minute, second, zone_hour, zone_minute = (
            self._part(role, _DATE, groups) for role, groups in parts.items()
        )
        # In a year that starts in March the leap day comes last, and five months take 153 days.
        is_early = apply("lessThan", month, constant(3))
        years = apply("if", is_early, apply("-", year, constant(1)), year)
        months = apply("modulo", apply("+", month, constant(9)), constant(12))
        days = _total(
            (years, 365),
            *((_whole(years, span), sign) for span, sign in ((4, 1), (100, -1), (400, 1))),
            (_whole(_total((months, 153), (constant(2), 1)), 5), 1),
            (day, 1),
            (constant(_MARCH_OF_YEAR_0 - 1), 1),
        )
        clock = (hour, 3600), (minute, 60), (zone_hour, -3600), (zone_minute, -60), (second, 1)
        written = _if_known(year, _total((days, 86_400), *clock))
        if any(re.match("1{8}", form) for form in self.column.spellings):
            return self._derive("seconds", written)  # here 202403151730 counts no milliseconds
        is_count = apply("matches", self._given, constant(f"^(?:{_MILLISECONDS})$"))
        counted = apply("/", self._part("milliseconds", f"({_MILLISECONDS})", "$1"), constant(1000))
        seconds = apply("if", is_count, counted, written)
        return self._derive("seconds", _if_known(self._given, seconds))


def reads(column: Column, form: str) -> bool:
    """Whether a document reads cells of this form, which is one of the column's `spellings`."""
    if column.kind in ("date", "time"):
        return bool(re.fullmatch(_DATE if column.kind == "date" else _TIME, form.upper()))
    bare = re.sub(_amount_pattern(column), r"\1", form.lower())
    return bool(column.units and re.fullmatch(CellFormat(column).number_pattern, bare))


def _amount_pattern(column: Column) -> str:
    """Its first group is the text before the unit."""
    units = "|".join(re.sub(r"[.\\?*+{}()\[\]^$|-]", r"\\\g<0>", unit) for unit in column.units)
    return rf"^\s*(.*?)\s*(?:{units.lower()})?\s*$"


def _if_known(value: str, expression: str) -> str:
    """Missing otherwise. JPMML raises an error if most functions are given a missing value."""
    return apply("if", apply("isNotMissing", value), expression)


def _total(*terms: tuple[str, int]) -> str:
    scaled = (term if factor == 1 else apply("*", term, constant(factor)) for term, factor in terms)
    return reduce(lambda total, term: apply("+", total, term), scaled)


def _whole(dividend: str, divisor: int) -> str:
    return apply("floor", apply("/", dividend, constant(divisor)))
