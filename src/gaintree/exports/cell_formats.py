"""The text that SQL, Python and JavaScript read as a column's numbers, dates or times.

A column's format is worked out once, here, from the forms that it had in training. Each language
only renders it. Every part of a format is a guess that is then tried on `predict`'s own reader, and
dropped unless the reader agrees. Text that fits no part is refused, so a form that is unknown here
can cost a prediction but cannot change one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import product
from typing import NamedTuple

from gaintree.errors import GaintreeError, held_notices
from gaintree.model.column import Column
from gaintree.table.inference.written_forms import WORD, WORD_CHARACTERS
from gaintree.table.moments import seconds_of
from gaintree.table.parsing.dates import MONTHS
from gaintree.table.parsing.numbers import MARKERS, is_marker
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Coded, Table

# These patterns mean the same in Python, in JavaScript and in every SQL engine that has any.
_AFTER_HOUR = ":[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_CLOCK_12, _CLOCK_24 = f"(0?[0-9]|1[0-2]){_AFTER_HOUR} ?[ap]m", f"([01]?[0-9]|2[0-3]){_AFTER_HOUR}"
_ZONE = "z|utc|gmt|[-+][0-9][0-9](:?[0-9][0-9])?"
TIME_OF_DAY = f"{_CLOCK_12}|{_CLOCK_24}|24:00(:00)?"
AFTER_DAY = f"((t|,? )({_CLOCK_12}|{_CLOCK_24}( ?({_ZONE}))?))?"
"""What may follow the day in a date: nothing, or a time with AM or PM or with a time zone."""
WORDS = f"[{WORD_CHARACTERS}]*"
INFINITIES = ("inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")

_GROUP_MARKS = ",. '’\u00a0\u202f"
_NUMBER = re.compile(rf"(\D*?)[.,]?1(?:[1{_GROUP_MARKS}]*1)?(?:[eE][-+]?1+)?(.*)", re.DOTALL)
_POWERS = (0, -2, -3, *range(1, 13))
_DIGIT, _LETTER = "[0-9]", "[a-z]"


def literal_pattern(text: str) -> list[str]:
    """For each character a pattern of its lower case, as a regular expression and as a GLOB."""
    patterns = []
    for character in text:
        if not character.isascii() and character != character.lower():
            patterns.append(f"[{character}{character.lower()}]")  # some engines lower only ASCII
        else:
            patterns.append(f"[{character}]" if character in "$()*+.?{|}" else character.lower())
    return patterns


class Affixes(NamedTuple):
    """What stands before and after a number, such as "$" and "", and what that does to it."""

    before: str
    after: str
    is_negative: bool = False
    power: int = 0
    """Of ten: -2 for a percentage."""
    inside: str = ""
    """A mark that the number must hold, since "43.0-" is a number and "43-" is not."""


class Layout(NamedTuple):
    """How a day is written: in turn, text as it stands and the fields of `strptime`."""

    parts: tuple[str, ...]
    is_padded: bool = False
    """Whether the day, the month and the hour must have two digits."""
    is_modern: bool = False
    """Whether a year of four digits must start with 19 or 20."""
    pivot: int = 0
    """A year of two digits below this is in the 2000s, and any other in the 1900s."""

    def choices(self, part: str) -> list[list[str]]:
        """The ways to write a part, longest first, each as one pattern per character."""
        if part == "%Y":
            starts = [["1", "9"], ["2", "0"]] if self.is_modern else [[_DIGIT] * 2]
            return [[*start, _DIGIT, _DIGIT] for start in starts]
        if part in ("%b", "%B"):
            return [[_LETTER] * n for n in (range(9, 2, -1) if part == "%B" else [3])]
        if part in ("%m", "%d", "%H") and not self.is_padded:
            return [[_DIGIT] * 2, [_DIGIT]]
        return [[_DIGIT] * 2] if part[0] == "%" else [literal_pattern(part)]

    @property
    def pattern(self) -> str:
        """A regular expression with one group for each field."""
        choices = ((part, "|".join(map("".join, self.choices(part)))) for part in self.parts)
        return "".join(f"({text})" if part[0] == "%" else text for part, text in choices)

    def written(self, moment: datetime, is_padded: bool = True, month: str = "") -> str:
        numbers = {"%m": moment.month, "%d": moment.day, "%H": moment.hour}
        fields = {part: f"{number:0{1 + is_padded}}" for part, number in numbers.items()}
        fields |= {"%Y": f"{moment.year:04}", "%y": f"{moment.year % 100:02}"}
        fields |= {"%M": f"{moment.minute:02}", "%S": f"{moment.second:02}"}
        month = month or next(name for name in MONTHS if MONTHS[name] == moment.month)
        fields |= {"%b": month, "%B": month}
        return "".join(fields.get(part, part) for part in self.parts).upper()


ISO = Layout(("%Y", "-", "%m", "-", "%d"), is_padded=True)


class CellFormat:
    """All of it applies to text that is trimmed and in lower case."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.decimal = str(column.reading.get("decimal", "."))
        self.has_words = bool(column.reading.get("lenient"))
        """Whether a word, in a column named in `numeric`, is missing."""
        self.percent_limit = float(column.reading.get("percent_limit", 0))
        """Among percentages, the largest number that may come without a sign. Otherwise 0."""
        self._forms = () if column.kind == "category" else column.spellings or _likely_forms(column)
        self.markers = sorted(MARKERS.union(map(str.lower, filter(is_marker, self._forms))))
        """The texts that mean a missing value."""

    def reads(self, form: str) -> bool:
        """Whether cells of this form, one of the column's `spellings`, are read."""
        text = form.lower()
        if text in self.markers or form == WORD:
            return True
        if self.column.kind == "time":
            return bool(re.fullmatch(TIME_OF_DAY, text))
        if self.column.kind == "date":
            return self._layout_of(form) is not None
        return text in INFINITIES or any(
            re.fullmatch(self.number_pattern, text[len(a.before) : len(text) - len(a.after)])
            for a in self.affixes
            if text.startswith(a.before.lower()) and text.endswith(a.after.lower())
        )

    def _read(self, text: str) -> float | None:
        """What `predict` makes of this cell by itself, or None if it refuses."""
        cell = Coded.of([text])
        with suppress(GaintreeError), held_notices():
            table = Table((self.column.name,), 1, lambda _index: cell)
            return float(read_quantities(cell, self._without_markers, table)[0][0])
        return None

    @cached_property
    def _without_markers(self) -> Column:
        kind = "number" if self.column.has_categories else self.column.kind
        return Column(self.column.name, kind, reading=self.column.reading)

    @cached_property
    def affixes(self) -> list[Affixes]:
        """Longest first, and ending with none at all. The first that fits a cell is the one."""
        pairs = {match.groups() for match in map(_NUMBER.fullmatch, self._forms) if match}
        pairs |= {("", unit) for unit in self.column.units}
        # Later rows may be negative, or have a space where training had none.
        pairs = {(before.strip(" -"), after.strip(" ")) for before, after in pairs} | pairs
        pairs |= {(f"-{before}", after) for before, after in pairs if before}
        pairs |= {(before, f" {after}") for before, after in pairs if after}
        pairs -= {("", ""), ("-", "")}
        found = filter(None, (self._affixes_of(*pair) for pair in pairs))
        return [*sorted(found, key=lambda a: (-len(a.before + a.after), a)), Affixes("", "")]

    def _affixes_of(self, before: str, after: str) -> Affixes | None:
        if before.strip(" -") + after == "" or set(before + after) & set("[]^\\"):
            return None
        numbers = ("0.7", "0.057", "0.14", "1")
        read = [self._read(before + n.replace(".", self.decimal) + after) for n in numbers]
        for sign, power in product(("", "-"), _POWERS):
            agrees = [float(f"{sign}{n}e{power}") == r for n, r in zip(numbers, read, strict=True)]
            if all(agrees[:-1]):
                return Affixes(before, after, bool(sign), power, "" if agrees[-1] else self.decimal)
        return None

    @cached_property
    def group_marks(self) -> str:
        """The characters that may stand between thousands."""
        usual = {".": ",", ",": "."}[self.decimal] if "decimal" in self.column.reading else ""
        met = re.findall(f"1([{_GROUP_MARKS}])111", "|".join(self._forms))
        marks = sorted({*usual, *met} - {self.decimal})
        return "".join(mark for mark in marks if self._is_grouped(f"12{mark}345"))

    @cached_property
    def has_lakhs(self) -> bool:
        """Whether digits may be grouped as in India: 12,34,567."""
        return self.group_marks == "," and self._is_grouped("12,34,567")

    def _is_grouped(self, grouped: str) -> bool:
        plain = re.sub(r"\D", "", grouped)
        return any(
            self._read(a.before + grouped + a.after)
            == float(f"{'-' * a.is_negative}{plain}e{a.power}")
            for a in self.affixes
        )

    @cached_property
    def number_pattern(self) -> str:
        """A number between its affixes. Every engine can cast one whose exponent is below 308."""
        whole = "[0-9]+"
        if self.group_marks:
            lakhs = "|(,[0-9]{2})+,[0-9]{3}" * self.has_lakhs
            whole = f"([1-9][0-9]{{0,2}}(([{self.group_marks}][0-9]{{3}})+{lakhs})|[0-9]+)"
        digits = "([.][0-9]*)?|[.][0-9]+" if self.decimal == "." else "(,[0-9]+)?|,[0-9]+"
        return f"[-+]?({whole}{digits})(e[-+]?([0-2]?[0-9]?[0-9]|30[0-7]))?"

    @cached_property
    def layouts(self) -> list[Layout]:
        """Of the days in dates. ISO's is always among them."""
        found = dict.fromkeys(filter(None, map(self._layout_of, self._forms)))
        return [*found, *[ISO] * all(layout.parts != ISO.parts for layout in found)]

    def _layout_of(self, form: str) -> Layout | None:
        """Without the time, if that is written in the usual way."""
        day = re.sub(f"{AFTER_DAY}$", "", form, count=1)
        for parts in _possible_parts(day):
            for is_padded, is_modern in product((False, True), repeat=2):
                layout = Layout(parts, is_padded, is_modern, self._pivot(parts))
                if all(self._read(text) == seconds_of(at) for text, at in _examples(layout)):
                    return layout
        return None

    def _pivot(self, parts: tuple[str, ...]) -> int:
        years = range(2000, 2100) if "%y" in parts else ()
        texts = (Layout(parts).written(datetime(year, 1, 1)) for year in years)
        return sum((self._read(text) or 0) >= seconds_of(datetime(2000, 1, 1)) for text in texts)


def _possible_parts(day: str) -> Iterator[tuple[str, ...]]:
    """The ways in which a form's digits and names might be a date's fields."""
    if set(day) & set("%[]^\\"):
        return
    # A long run of digits is several fields, as in 20240315 and 173000.
    pieces = re.findall(r"(?<!1)1111(?=1111|(?!1))|11?|january|jan|.", day, re.DOTALL)
    places = [at for at, piece in enumerate(pieces) if piece[0] == "1" or piece[:3] == "jan"]
    orders = ("ym", "my") if len(places) == 2 else ("ymdHMS", "dmyHMS", "mdyHMS")
    for order in orders if 2 <= len(places) <= 6 else ():
        parts = list(pieces)
        for at, field in zip(places, order, strict=False):
            parts[at] = {"1111": "%Y", "jan": "%b", "january": "%B"}.get(pieces[at], f"%{field}")
            if {"%Y": "y", "%b": "m", "%B": "m"}.get(parts[at], field) != field:
                break
        else:
            yield tuple(parts)


def _examples(layout: Layout) -> Iterator[tuple[str, datetime]]:
    """Texts that would show any way in which the layout is wrong, and what each should mean."""
    parts = layout.parts

    def moment(year: int, month: int, day: int) -> datetime:
        clock = [n * (part in parts) for part, n in (("%H", 5), ("%M", 6), ("%S", 7))]
        return datetime(year, month, day if "%d" in parts else 1, clock[0], clock[1], clock[2])

    if "%y" in parts:
        years = [year + (2000 if year < layout.pivot else 1900) for year in range(100)]
    else:
        years = [1999, 2024] if layout.is_modern else [1850, 2024, 2150]
    moments = [*(moment(year, 3, 4) for year in years), moment(years[1], 12, 31)]
    yield from ((layout.written(each), each) for each in moments)
    yield layout.written(moments[1], layout.is_padded), moments[1]
    for name, month in MONTHS.items() if "%b" in parts or "%B" in parts else ():
        each = moment(years[1], month, 2)
        yield layout.written(each, month=name), each


def _likely_forms(column: Column) -> tuple[str, ...]:
    """A model saved in format 1 or 2 has no forms, but its `reading` shows the likely ones."""
    if column.kind == "date":
        local = ("11/11/1111", "11.11.1111", "11-11-1111") * ("date_order" in column.reading)
        return (*local, *("1111年11月11日",) * ("local" in column.reading), "1111/11/11")
    signs = str(column.reading.get("signs", "")).split()
    forms = [form for sign in signs for form in (f"{sign}1", f"{sign} 1", f"1{sign}")]
    brackets = [f"({form})" for form in ("1", *forms)] * ("(" in signs)
    return (*forms, *brackets, *("1 111",) * bool(signs or "decimal" in column.reading))
