"""Weka's attribute-relation file format, dense or sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import MISSING
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import counted, on_line, quoted
from gaintree.table.names import header_names
from gaintree.table.parsing.columns import number_of
from gaintree.table.raw import Coded, Raw, Table

MAX_CELLS = 100_000_000
_TOKEN = re.compile(
    r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^\s,{}%'"][^\s,{}%]*)|([{}%'"])"""
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# The fields of Java's SimpleDateFormat for strptime, by letter and by how often it is repeated.
_DATE_FIELDS = {"y": "YyY", "M": "mmbB", "L": "mmbB", "d": "d", "D": "j", "E": "aaaA", "u": "u"}
_DATE_FIELDS |= {"H": "H", "k": "H", "h": "I", "K": "I", "m": "M", "s": "S", "S": "f", "a": "p"}
_DATE_FIELDS |= dict.fromkeys("zZX", "z")
# Minutes east of Greenwich. Java takes CST and IST for Chicago's and India's.
_ZONES = {"UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120}
_ZONES |= {"EET": 120, "EEST": 180, "MSK": 180, "IST": 330, "HKT": 480, "SGT": 480, "AWST": 480}
_ZONES |= {"JST": 540, "KST": 540, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780}
_ZONES |= {"BRT": -180, "EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420}
_ZONES |= {"MDT": -360, "PST": -480, "PDT": -420, "AKST": -540, "AKDT": -480, "HST": -600}
_ZONE = re.compile(
    rf"(?:GMT|UTC)([-+])(\d\d?):?(\d\d)?|(?<![A-Z])({'|'.join(_ZONES)})\b"
    r"|([-+]\d\d)$"
)
_OPEN, _CLOSE = object(), object()


@dataclass
class _Attribute:
    name: str
    kind: str
    categories: dict[str, int]
    date_format: str = ""

    def read(self, cell: Any) -> Any:
        """A category's code, a number, a date or text; None for missing."""
        if cell is None or (cell == "<null>" and cell not in self.categories):  # KEEL's mark
            return None
        if not isinstance(cell, str):
            raise ValueError(_("a brace is out of place"))
        try:
            if self.kind == "nominal":
                return self.categories[cell]
            if self.kind == "date":
                if self.date_format:
                    text = _ZONE.sub(_offset, cell) if "%z" in self.date_format else cell
                    return datetime.strptime(text, self.date_format)
                return datetime.fromisoformat(cell)
            if self.kind == "numeric":
                return int(cell) if cell.removeprefix("-").isdecimal() else float(cell)
        except (KeyError, ValueError, re.error):
            problems = {
                "nominal": _("{cell} is not one of the declared categories of {name}"),
                "numeric": _("{cell} is not a numeric value of {name}"),
            }
            problem = problems.get(self.kind) or _("{cell} is not a date value of {name}")
            raise ValueError(problem.format(cell=quoted(cell), name=quoted(self.name))) from None
        return cell


def _offset(zone: re.Match[str]) -> str:
    """A time zone as strptime reads it."""
    sign, hours, minutes, name, short = zone.groups()
    if name:
        sign, (hours, minutes) = "-" if _ZONES[name] < 0 else "+", divmod(abs(_ZONES[name]), 60)
    return f"{short}00" if short else f"{sign}{int(hours):02}{int(minutes or 0):02}"


def _directive(piece: re.Match[str]) -> str:
    """A field of a Java date pattern, or its literal text, for strptime."""
    literal, letter = piece.groups()
    if not letter:
        return "%%" if piece[0] == "%" else literal.replace("%", "%%") or "'"
    if letter not in _DATE_FIELDS:
        raise ValueError(
            _("the date field {piece} is not supported").format(piece=quoted(piece[0]))
        )
    return "%" + _DATE_FIELDS[letter][: len(piece[0])][-1]


def _tokens(line: str) -> Iterator[Any]:
    """Words, None for a bare question mark, and the two braces."""
    for match in _TOKEN.finditer(line):
        single, double, bare, mark = match.groups()
        if bare:
            yield None if bare == "?" else bare
        elif mark == "%":
            return
        elif mark in ("{", "}"):
            yield _OPEN if mark == "{" else _CLOSE
        elif mark:
            raise ValueError(_("a quote is not closed"))
        else:
            yield re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), single or double or "")


def _attribute(words: list[Any]) -> _Attribute:
    if len(words) < 2 or not isinstance(words[0], str):
        raise ValueError(_("an @attribute needs a name and a type"))
    name, kind, *rest = words
    if kind is _OPEN:
        categories = ["?" if category is None else category for category in rest[:-1]]
        if rest[-1:] != [_CLOSE] or not all(isinstance(category, str) for category in categories):
            raise ValueError(_("a list of categories must end with }}").format())
        distinct = dict.fromkeys(categories)
        return _Attribute(
            name, "nominal", {category: code for code, category in enumerate(distinct)}
        )
    kind = str(kind).lower()
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", {})
    if kind not in ("string", "date"):
        raise ValueError(
            _("the type of {name} is not numeric, nominal, string or date").format(
                name=quoted(name)
            )
        )
    pattern = rest[0] if rest and isinstance(rest[0], str) else ""
    date_format = re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _directive, pattern * (kind == "date"))
    return _Attribute(name, kind, {}, date_format)


def _pop_weight(words: list[Any]) -> float:
    """Take a weight in braces from the end of a row."""
    if len(words) <= 3 or words[-3] is not _OPEN or words[-1] is not _CLOSE:
        return 1.0
    weight = number_of(words[-2])
    if weight is None or not 0 <= weight < np.inf:
        raise ValueError(_("a row's weight in braces must be a finite number, and not negative"))
    del words[-3:]
    return weight


def _row(words: list[Any], attributes: list[_Attribute]) -> list[Any]:
    if words[0] is not _OPEN:
        if len(words) != len(attributes):
            raise ValueError(
                _("it has {values}, but should have {count}").format(
                    values=counted(len(words), "value"), count=len(attributes)
                )
            )
        return [attribute.read(word) for attribute, word in zip(attributes, words, strict=True)]
    # What a sparse row leaves out is 0: the number, or the first category.
    row = [0 if a.kind == "numeric" or a.categories else None for a in attributes]
    if words[-1] is not _CLOSE or len(words) % 2:
        raise ValueError(_("a sparse row must be {{index value, index value, ...}}").format())
    for index, word in zip(words[1:-1:2], words[2:-1:2], strict=True):
        if not (isinstance(index, str) and index.isdecimal() and int(index) < len(attributes)):
            raise ValueError(_("a sparse row's index is not that of an attribute"))
        row[int(index)] = attributes[int(index)].read(word)
    return row


def read_arff(text: str, name: str) -> Table:
    attributes: list[_Attribute] = []
    rows, places, weights, in_data = [], [], [], False
    outputs: list[str] = []
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if not in_data and line.lstrip().lower().startswith("@relation"):
                continue
            if not (words := list(_tokens(line))):
                continue
            keyword = str(words[0]).lower()
            if in_data:
                weights.append(_pop_weight(words))
                rows.append(_row(words, attributes))
                places.append(number)
            elif keyword == "@attribute":
                attributes.append(_attribute(words[1:]))
            elif keyword in ("@inputs", "@input", "@outputs", "@output"):
                outputs += words[1:] if keyword.startswith("@output") else []
            elif keyword == "@data":
                in_data = True
                if len(attributes) * (len(lines) - number) > MAX_CELLS:
                    raise ValueError(
                        _("the data has more than the limit of {limit:,} cells").format(
                            limit=MAX_CELLS
                        )
                    )
            else:
                raise ValueError(_("@relation, @attribute or @data was expected"))
        except ValueError as error:
            raise GaintreeError(
                _("Cannot read line {line} of {name!r}: {error}.").format(
                    line=number, name=name, error=error
                )
            ) from None
    if not in_data:
        raise GaintreeError(
            _("{name!r} is not a complete ARFF file: it has no @data line.").format(name=name)
        )
    # KEEL names its target, which goes last so that it is the default one.
    order = sorted(range(len(attributes)), key=lambda at: attributes[at].name in outputs)
    attributes = [attributes[at] for at in order]
    names, blank = header_names([attribute.name for attribute in attributes])

    def column(index: int) -> Raw:
        cells = [row[order[index]] for row in rows]
        if attributes[index].kind != "nominal":
            return column_of_list(cells, names[index])
        codes = np.array([MISSING if code is None else code for code in cells], np.int32)
        return Coded(codes, list(attributes[index].categories), declared=True)

    return Table(
        names,
        len(rows),
        column,
        blank_names=blank,
        place=lambda row: on_line(places[row]),
        weights=np.array(weights) if set(weights) - {1} else None,
    )
