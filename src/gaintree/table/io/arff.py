"""Weka's attribute-relation file format, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.model.schema import MISSING
from gaintree.table.io.grid import MAX_PADDED_CELLS
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import counted, quoted
from gaintree.table.names import header_names
from gaintree.table.raw import Coded, Raw, Table

_TOKEN = re.compile(
    r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^\s,{}%'"][^\s,{}%]*)|([{}%'"])"""
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S"}
_DATE_FIELDS |= {"SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z"}
_OPEN, _CLOSE = object(), object()


@dataclass
class _Attribute:
    name: str
    kind: str
    categories: dict[str, int]
    date_format: str = ""

    def read(self, cell: Any) -> Any:
        """A category's code, a number, a date or text; None for missing."""
        if cell is None:
            return None
        if not isinstance(cell, str):
            raise ValueError("a brace is out of place")
        try:
            if self.kind == "nominal":
                return self.categories[cell]
            if self.kind == "date":
                if self.date_format:
                    return datetime.strptime(cell, self.date_format)
                return datetime.fromisoformat(cell)
            if self.kind == "numeric":
                return int(cell) if cell.removeprefix("-").isdecimal() else float(cell)
        except (KeyError, ValueError, re.error):
            what = (
                "one of the declared levels" if self.kind == "nominal" else f"a {self.kind} value"
            )
            raise ValueError(f"{quoted(cell)} is not {what} of {quoted(self.name)}") from None
        return cell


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
            raise ValueError("a quote is not closed")
        else:
            yield re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), single or double or "")


def _attribute(words: list[Any]) -> _Attribute:
    if len(words) < 2 or not isinstance(words[0], str):
        raise ValueError("an @attribute needs a name and a type")
    name, kind, *rest = words
    if kind is _OPEN:
        categories = ["?" if category is None else category for category in rest[:-1]]
        if rest[-1:] != [_CLOSE] or not all(isinstance(category, str) for category in categories):
            raise ValueError("a list of levels must end with }")
        distinct = dict.fromkeys(categories)
        return _Attribute(
            name, "nominal", {category: code for code, category in enumerate(distinct)}
        )
    kind = str(kind).lower()
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", {})
    if kind not in ("string", "date"):
        raise ValueError(f"the type of {quoted(name)} is not numeric, nominal, string or date")
    pattern = rest[0] if rest and isinstance(rest[0], str) else ""
    date_format = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda m: m[1] or _DATE_FIELDS.get(m[0], m[0]), pattern
    )
    return _Attribute(name, kind, {}, date_format)


def _row(words: list[Any], attributes: list[_Attribute]) -> list[Any]:
    if len(words) > 3 and words[-3] is _OPEN and words[-1] is _CLOSE:
        raise ValueError("a row's weight in braces is not read; put weights in an attribute")
    if words[0] is not _OPEN:
        if len(words) != len(attributes):
            raise ValueError(f"it has {counted(len(words), 'value')}, not {len(attributes)}")
        return [attribute.read(word) for attribute, word in zip(attributes, words, strict=True)]
    # What a sparse row leaves out is 0: the number, or the first category.
    row = [0 if a.kind == "numeric" or a.categories else None for a in attributes]
    if words[-1] is not _CLOSE or len(words) % 2:
        raise ValueError("a sparse row must be {index value, index value, ...}")
    for index, word in zip(words[1:-1:2], words[2:-1:2], strict=True):
        if not (isinstance(index, str) and index.isdecimal() and int(index) < len(attributes)):
            raise ValueError("a sparse row's index is not that of an attribute")
        row[int(index)] = attributes[int(index)].read(word)
    return row


def read_arff(text: str, name: str) -> Table:
    attributes: list[_Attribute] = []
    rows, places, in_data = [], [], False
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if not in_data and line.lstrip().lower().startswith("@relation"):
                continue
            if not (words := list(_tokens(line))):
                continue
            keyword = str(words[0]).lower()
            if in_data:
                rows.append(_row(words, attributes))
                places.append(number)
            elif keyword == "@attribute":
                attributes.append(_attribute(words[1:]))
            elif keyword == "@data":
                in_data = True
                if len(attributes) * (len(lines) - number) > MAX_PADDED_CELLS:
                    raise ValueError(f"the data has over {MAX_PADDED_CELLS:,} cells, the limit")
            else:
                raise ValueError("@relation, @attribute or @data was expected")
        except ValueError as error:
            raise GaintreeError(f"Cannot read line {number} of {name!r}: {error}.") from None
    if not in_data:
        raise GaintreeError(f"{name!r} is not a whole ARFF file: it has no @data line.")
    names, blank = header_names([attribute.name for attribute in attributes])

    def column(index: int) -> Raw:
        cells = [row[index] for row in rows]
        if attributes[index].kind != "nominal":
            return column_of_list(cells, names[index])
        codes = np.array([MISSING if code is None else code for code in cells], np.int32)
        return Coded(codes, list(attributes[index].categories), declared=True)

    return Table(names, len(rows), column, blank_names=blank, place=lambda r: f"line {places[r]}")
