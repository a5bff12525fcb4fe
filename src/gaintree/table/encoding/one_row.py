"""Encoding one dict in microseconds. Only cells that are not plain go the way of tables."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from math import nan
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.schema import Schema
from gaintree.table.encoding.column import encode_column, matcher_of, notify_unseen
from gaintree.table.encoding.new_rows import read_cells
from gaintree.table.io.arrays import table_of_dict
from gaintree.table.io.values import column_of_list
from gaintree.table.moments import seconds_of

_REMEMBERED = 1000
_PLAIN = frozenset({str, int, float, bool, type(None)})
_ONE_ROW = table_of_dict({"x": None})


def _reader(column: Column) -> Callable[[Any, list[str]], float]:
    """Encodes any cell of a column, and remembers what plain ones meant."""
    known: dict[tuple[type, Any], float] = {
        (type(category), category): code
        for code, category in enumerate(column.categories)
        if column.kind == "category" and not isinstance(category, str)
    }
    room = len(known) + _REMEMBERED
    plain_kind = column.kind if column.takes_any_number else None

    def read(value: Any, unseen: list[str]) -> float:
        kind = type(value)
        if plain_kind == "date" and kind in (date, datetime):
            return seconds_of(value)
        if plain_kind == "number" and isinstance(value, float):
            return float(value)
        if plain_kind == "binned" and kind in (int, float):
            return bisect_right(column.bins, value) if value == value else MISSING
        if kind in _PLAIN and (kind, value) in known:
            return known[kind, value]
        values, phrase = encode_column(column_of_list([value], column.name), column, _ONE_ROW)
        encoded: float = values.item()
        if phrase:
            unseen.append(phrase)
        elif (
            kind in _PLAIN
            and len(known) < room
            and (value is None or column.kind in ("category", "time"))
        ):
            known[kind, value] = encoded
        return encoded

    return read


def read_quantity(value: Any, column: Column) -> float:
    """One number, date or time, spelled as this column's cells may be. NaN if it is missing."""
    return _reader(replace(column, missing_values=()))(value, [])


def row_encoder(
    schema: Schema, needed: Sequence[int]
) -> Callable[[Mapping[str, Any]], list[float]]:
    """A function from one dict to its encoded values, one per schema column."""
    blank: list[float] = [MISSING if column.has_categories else nan for column in schema.columns]
    numbers, others = [], []
    for index in needed:
        column = schema.columns[index]
        if column.kind == "number" and column.takes_any_number:
            numbers.append((index, column.name, _reader(column)))
        else:
            code_of = matcher_of(column).texts if column.kind == "category" else {}
            others.append((index, column.name, code_of, _reader(column)))

    def encode(row: Mapping[str, Any]) -> list[float]:
        encoded = blank.copy()
        unseen: list[str] = []
        if type(row) is not dict:
            row = _as_dict(row)
        try:
            for index, name, read in numbers:
                value = row[name]
                if type(value) is float:
                    encoded[index] = value
                elif type(value) is int and -(2**63) < value < 2**63:
                    encoded[index] = float(value)
                else:
                    encoded[index] = read(value, unseen)
            for index, name, code_of, read in others:
                value = row[name]
                code = code_of.get(value) if type(value) is str else None
                encoded[index] = read(value, unseen) if code is None else code
        except KeyError:
            cells = read_cells([row], schema, needed)  # finds untidy names, or says what is absent
            for index in needed:
                encoded[index] = cells.columns[index].item()
            return encoded
        if unseen:
            notify_unseen(unseen)
        return encoded

    return encode


def _as_dict(row: Any) -> dict[str, Any]:
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if not hasattr(row, "keys"):
        raise GaintreeError(
            _("A row must be a dict from column names to values, not a {type}.").format(
                type=type(row).__name__
            )
        )
    return dict(row)
