"""SQL that reads a cell's text as a number, a date or a time, as its column's format says.

Engines' own casts are too forgiving: they read 31-08-22 as the year 31, or stop the whole query.
So text is first checked against a pattern, and only then taken apart. SQLite has no regular
expressions, so each check is also written there with GLOB.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product

from gaintree.exports.cell_formats import (
    AFTER_DAY,
    INFINITIES,
    ISO,
    TIME_OF_DAY,
    WORDS,
    CellFormat,
    Layout,
    literal_pattern,
)
from gaintree.exports.sql.dialects import Dialect, case, indented
from gaintree.table.inference.written_forms import WORD_CHARACTERS
from gaintree.table.parsing.dates import MONTHS

UNREADABLE = "-9e299"
"""Stands for a cell that could not be read, since NULL stands for a missing one."""

_DIGITS, _TWO = "0123456789", "[0-9][0-9]"
_LEAP_YEAR = f"{_TWO}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
_REAL_DAY = (
    "[0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    f"|({_LEAP_YEAR})-02-29"
)


def is_marker(text: str, markers: list[str], dialect: Dialect) -> str:
    """Whether lower-case text is one of these markers of a missing value, or is empty."""
    pattern = "|".join("".join(literal_pattern(m)).replace("\\", "\\\\") for m in markers if m)
    is_listed = f"{text} IN ({', '.join(map(dialect.string, markers))})"
    return dialect.matches(text, f"({pattern})?") or is_listed


class TextReader:
    def __init__(self, format: CellFormat, dialect: Dialect) -> None:
        self.format, self.dialect = format, dialect
        self._steps: list[str] = []

    def value(self, text: str, is_flag: bool = False) -> str:
        """A double, in seconds for a date or a time. NULL if missing, or else `UNREADABLE`."""
        dialect, kind = self.dialect, self.format.column.kind
        read = {"date": self._date, "time": self._time}.get(kind, self._number)

        def value(text: str) -> str:
            is_missing = is_marker(text, self.format.markers, dialect)
            whens = [f"WHEN {text} IS NULL OR {is_missing}\nTHEN NULL"]
            if is_flag:
                whens.append(f"WHEN {text} = 'true' THEN 1 WHEN {text} = 'false' THEN 0")
            if self.format.has_words:
                has_other = dialect.like(text, f"*[^{WORD_CHARACTERS}]*")
                is_word = dialect.matches(text, WORDS) or f"NOT {has_other}"
                whens.append(f"WHEN {is_word} AND {text} NOT LIKE '%inf%' THEN NULL")
            if kind == "category":  # 007 is a code, which differs from the level 7
                whens.append(f"WHEN {dialect.like(text, '0[0-9]*')} THEN {UNREADABLE}")
            if kind not in ("date", "time"):
                for number in (float("inf"), float("-inf")):
                    words = ", ".join(f"'{word}'" for word in INFINITIES if float(word) == number)
                    whens.append(f"WHEN {text} IN ({words}) THEN {dialect.real(number)}")
            return case("", [*whens, f"ELSE COALESCE({read(text)}, {UNREADABLE})"])

        result = self._let("gt_text", f"LOWER({dialect.trimmed(text)})", value)
        if not self._steps:
            return result
        # OFFSET keeps SQLite from copying a step into each use of it.
        source = f"(SELECT {self._steps[0]})"
        for step in self._steps[1:]:
            source = f"(SELECT *, {step}\nFROM {source} LIMIT 1 OFFSET 0)"
        return f"(SELECT\n{indented(result)}\nFROM {source})"

    def _let(self, name: str, value: str, body: Callable[[str], str]) -> str:
        """SQLite's parser allows little nesting, so there the values are named in a chain."""
        if self.dialect.name != "sqlite":
            return self.dialect.let(name, value, body)
        self._steps.append(f"{value} AS {name}")
        return body(name)

    def _number(self, text: str) -> str:
        dialect, whens = self.dialect, []
        for before, after, is_negative, power, inside in self.format.affixes[:-1]:
            around = "*".join("".join(literal_pattern(each)) for each in (before, inside, after))
            length = f"{dialect.length}({text}) - {len(before + after)}"
            parts = ["'-'"] * is_negative + [f"SUBSTR({text}, {len(before) + 1}, {length})"]
            parts += [f"'e{power}'"] * bool(power)
            fits = dialect.like(text, around.replace("**", "*"))
            whens.append(f"WHEN {fits} THEN {dialect.joined(parts)}")
        if not whens:
            return self._bare_number(text)
        return self._let("gt_number", case("", [*whens, f"ELSE {text}"]), self._bare_number)

    def _bare_number(self, text: str) -> str:
        format, dialect, plain = self.format, self.dialect, text
        for mark in format.group_marks:
            plain = f"REPLACE({plain}, {dialect.string(mark)}, '')"
        if format.decimal == ",":
            plain = f"REPLACE({plain}, ',', '.')"
        is_number = dialect.matches(text, format.number_pattern)
        if not is_number:
            is_number = f"CAST({plain} AS NUMERIC) = {plain}"
            for fault in self._faults_in_a_number():
                is_number += f"\n  AND ' ' || {text} || ' ' NOT GLOB {dialect.string(fault)}"
        return f"CASE WHEN {is_number}\nTHEN {dialect.to_double.format(plain)} END"

    def _faults_in_a_number(self) -> Iterator[str]:
        """What SQLite's cast would overlook, as GLOBs of the text between two spaces."""
        marks, decimal = self.format.group_marks, self.format.decimal
        yield f"?*[^0-9e+{decimal}{marks}-]*?"
        if decimal == ",":
            yield "*,[^0-9]*"
        if not marks:
            return
        mark, digit = f"[{marks}]", "[0-9]"
        yield from (f"?*{mark}{digit * count}[^0-9]*" for count in (0, 1))
        yield from (f"?*{mark}{digit * 4}*", f"*{digit * 4}{mark}*?", f"*[{decimal}e]*{mark}*?")
        yield from (f"*[^0-9]{mark}*?", f" 0*{mark}*?", f" [-+]0*{mark}*?")
        if self.format.has_lakhs:
            yield from ("*,??[^0-9,]*", "*,???,??,*", f"*,{_TWO},{_TWO}[0-9],*")
        else:
            yield f"?*{mark}{_TWO}[^0-9]*"

    def _time(self, text: str) -> str:
        is_time = self.dialect.matches(text, TIME_OF_DAY) or (
            f"{text} IN ('24:00', '24:00:00') OR {_is_clock_in_sqlite(text, has_zone=False)}"
        )
        return f"CASE WHEN {is_time}\nTHEN {self._seconds(text)} END"

    def _seconds(self, clock: str) -> str:
        """Since midnight, from text that is known to be a time."""
        leading, after_hour = self._leading, f"SUBSTR({self._skipped(clock, _DIGITS)}, 2)"
        seconds = leading(f"REPLACE(SUBSTR({after_hour}, 3), ':', '0')")
        return (
            f"3600 * ({leading(clock)} + CASE WHEN {clock} LIKE '12%am' THEN -12\n"
            f"    WHEN {clock} LIKE '%pm' AND {clock} NOT LIKE '12%' THEN 12 ELSE 0 END)\n"
            f"  + 60 * {leading(after_hour)}\n  + {seconds}"
        )

    def _leading(self, text: str) -> str:
        """The unsigned number at the start of the text, or 0."""
        digits = self.dialect.joined(["'0'", text])
        if self.dialect.regex:
            digits = f"REGEXP_REPLACE({digits}, '[^0-9.].*', '')"
        return self.dialect.to_double.format(digits)

    def _skipped(self, text: str, characters: str) -> str:
        """The text without these characters at its start."""
        if self.dialect.regex:
            return f"REGEXP_REPLACE({text}, '^[{characters.replace(_DIGITS, '0-9')}]+', '')"
        return f"LTRIM({text}, '{characters}')"

    def _date(self, text: str) -> str:
        layouts = [layout for layout in self.format.layouts if layout != ISO]
        variants = [each for layout in layouts for each in self._as_iso(text, layout)]
        # The longest comes first, since 1/2/20 is also how 1/2/2024 starts.
        whens = [when for _width, when in sorted(variants, key=lambda each: -each[0])]
        if not whens:
            return self._iso_date(text)
        is_iso = self.dialect.like(text, f"{_TWO}{_TWO}-{_TWO}-{_TWO}*")
        iso = case("", [f"WHEN {is_iso} THEN {text}", *whens])
        if self.dialect.binding or any("%H" in layout.parts for layout in layouts):
            return self._let("gt_iso", iso, self._iso_date)
        # The time is used many times over, so without a name for `iso` it is cut from the cell.
        days = "|".join(layout.pattern for layout in self.format.layouts)
        start = self.dialect.string(f"^({days})([t, ]+|$)")
        return self._iso_date(iso, f"REGEXP_REPLACE({text}, {start}, '')")

    def _as_iso(self, text: str, layout: Layout) -> Iterator[tuple[int, str]]:
        """For each width that its fields may have: the whole width, and a WHEN that reorders it."""
        for choice in product(*map(layout.choices, layout.parts)):
            width, fields = 0, {"%d": "'01'", "%M": "'00'", "%S": "'00'"}
            for part, patterns in zip(layout.parts, choice, strict=True):
                cut = f"SUBSTR({text}, {width + 1}, {len(patterns)})"
                width += len(patterns)
                if part == "%y":
                    century = f"CASE WHEN {cut} <= '{layout.pivot - 1:02}' THEN '20' ELSE '19' END"
                    fields["%Y"] = self.dialect.joined([century if layout.pivot else "'19'", cut])
                elif part in ("%b", "%B"):
                    names = [name for name in MONTHS if len(name) == len(patterns)]
                    whens = " ".join(f"WHEN '{name}' THEN '{MONTHS[name]:02}'" for name in names)
                    fields["%m"] = f"CASE {cut} {whens} END"
                elif part[0] == "%":
                    fields[part] = self.dialect.joined(["'0'"] * (len(patterns) == 1) + [cut])
            iso = "%Y-%m-%d %H:%M:%S" if "%H" in fields else "%Y-%m-%d"
            parts = [fields.get(each, f"'{each}'") for each in re.findall("%?.", iso)]
            pattern = "".join(each for patterns in choice for each in patterns)
            if "%H" not in fields:
                pattern += "*"
                parts.append(f"SUBSTR({text}, {width + 1})")
            fits = self.dialect.like(text, pattern)
            yield width, f"WHEN {fits}\nTHEN {self.dialect.joined(parts)}"

    def _iso_date(self, text: str, clock: str = "") -> str:
        dialect, day, rest = self.dialect, f"SUBSTR({text}, 1, 10)", f"SUBSTR({text}, 11)"
        is_date = dialect.matches(text, f"({_REAL_DAY}){AFTER_DAY}") or (
            f"date({day}, '+0 days') = {day}\n"
            f"  AND ({rest} = '' OR {rest} GLOB '[t ][0-9]*' OR {rest} GLOB ', [0-9]*')"
        )

        def microseconds(clock: str) -> str:
            zone = f"REPLACE({self._skipped(clock, _DIGITS + ':. ')}, ':', '')"
            hours, minutes = (self._leading(f"SUBSTR({zone}, {at}, 2)") for at in (2, 4))
            is_clock = "" if dialect.regex else _is_clock_in_sqlite(clock, has_zone=True)
            total = (
                f"ROUND(1e6 * ({self._seconds(clock)}\n"
                f"  + CASE SUBSTR({zone}, 1, 1) WHEN '+' THEN -1 WHEN '-' THEN 1 ELSE 0 END\n"
                f"  * (3600 * {hours}\n    + 60 * {minutes})))"
            )
            other = f"WHEN {is_clock}\nTHEN {total}" if is_clock else f"ELSE {total}"
            return case("", [f"WHEN {clock} = '' THEN 0", other])

        # Counting whole microseconds rounds once, as `predict` does.
        clock = self._let("gt_clock", clock or self._skipped(rest, "t, "), microseconds)
        if dialect.name == "sqlite":
            clock = self._let("gt_microseconds", clock, str)
        return (
            f"CASE WHEN {is_date}\n  AND {text} NOT LIKE '0000%'\n"
            f"THEN ({dialect.midnight.format(day)} * 1e6 + {clock}) / 1e6 END"
        )


def _is_clock_in_sqlite(clock: str, has_zone: bool) -> str:
    """`TIME_OF_DAY`, or the time in `AFTER_DAY`, without a regular expression."""

    def any_of(text: str, globs: Iterable[str]) -> str:
        return "(" + " OR ".join(f"{text} GLOB '{glob}'" for glob in globs) + ")"

    ending = f"LTRIM({clock}, '{_DIGITS}:.')"
    digits = f"SUBSTR({clock}, 1, LENGTH({clock}) - LENGTH({ending}))"
    sixty = ":[0-5][0-9]"
    after_hour = any_of(f"LTRIM({digits}, '{_DIGITS}')", [sixty, sixty * 2, sixty * 2 + ".[0-9]*"])
    zones = ["z", "utc", "gmt", *(f"[-+]{_TWO}{end}" for end in ("", _TWO, f":{_TWO}"))]
    return (
        f"{any_of(clock, ['[0-9]:*', '[01][0-9]:*', '2[0-3]:*'])}\n"
        f"  AND {after_hour}\n"
        f"  AND {digits} NOT GLOB '*.*[.:]*' AND {clock} NOT GLOB '*  *'\n"
        f"  AND ({any_of(f'LTRIM({ending})', ['', *zones * has_zone])}\n"
        f"    OR LTRIM({ending}) IN ('am', 'pm') AND CAST({clock} AS INTEGER) <= 12)"
    )
