"""A column from a list or an array of values."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from numbers import Number
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.forks import polars_would_hang
from gaintree.language import _
from gaintree.table.messages import quoted
from gaintree.table.parsing.columns import is_quantity
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Text
from gaintree.table.twofold import periods_among

_NONE = type(None)
_MANY_TEXTS = 5000
"""Fewer distinct texts are parsed in Python, which saves importing Polars."""


def plain_value(value: Any, name: str) -> Any:
    """A cell as None, str, bool, int, float or date."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]").item()
    elif isinstance(value, np.generic):
        value = value.item()
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | date):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Number) and not isinstance(value, complex):
        number = float(value)  # type: ignore[arg-type]
        return None if number != number else number
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_object = type(value).__str__ is object.__str__ and type(value).__repr__ is object.__repr__
    if not isinstance(value, time) and (is_object or isinstance(value, Iterable | complex)):
        raise GaintreeError(
            _(
                "Column {name} contains a {type}, but each cell of this argument must be a "
                "string, a number, a boolean or a date. Convert the column, or list it in "
                "`ignore`."
            ).format(name=quoted(name), type=type(value).__name__)
        )
    return str(value)


def ready_to_parse(coded: Coded) -> Coded | Text:
    """The same column, moved into Polars if it is text with many distinct numbers or dates.

    Polars parses a whole column at once, and Python only one value at a time.
    """
    values = coded.values
    if len(values) < _MANY_TEXTS or polars_would_hang() or not any(map(is_quantity, values[:5])):
        return coded
    if set(map(type, values)) == {str}:
        import polars as pl

        with suppress(UnicodeEncodeError):  # Polars cannot hold a lone surrogate
            # The code MISSING is -1, and so picks the None at the end.
            return Text(pl.Series([*values, None], dtype=pl.String).gather(coded.codes))
    return coded


def column_of_list(values: Sequence[Any], name: str) -> Raw:
    types = set(map(type, values))
    if not types <= {str, _NONE} and not types <= {int, float, _NONE}:
        if periods := periods_among(values, types):
            return periods
        values = [plain_value(value, name) for value in values]
        types = set(map(type, values))
    try:
        if types == {int}:
            return Numbers(np.array(values, np.int64))
        if types == {int, _NONE}:
            missing = np.array([value is None for value in values])
            return Numbers(np.array([value or 0 for value in values], np.int64), missing)
        if types <= {int, float, _NONE}:
            return Numbers(np.array(values, np.float64))
    except OverflowError:
        values = [plain_value(value, name) for value in values]
    if bool not in types or not types & {int, float}:
        return ready_to_parse(Coded.of(values))
    # True equals 1, so in mixed company booleans need keys of their own.
    keyed = Coded.of([None if value is None else (type(value) is bool, value) for value in values])
    return Coded(keyed.codes, [value for __, value in keyed.values])


def column_of_array(array: np.ndarray, name: str) -> Raw:
    kind = array.dtype.kind
    if hasattr(array, "mask"):
        return column_of_list(array.tolist(), name)
    if kind in "fiu":
        return Numbers(array.astype(np.float64) if array.itemsize > 8 else array)
    if kind == "b":
        coded = Numbers(array.view(np.uint8)).coded()
        return Coded(coded.codes, [bool(value) for value in coded.values])
    if kind == "M":
        return Dates.of(array)
    if kind == "m":
        return Numbers(array.astype("m8[us]") / np.timedelta64(1, "s"))
    if kind == "c":
        raise GaintreeError(
            _("Complex data not supported: column {name} must be real.").format(name=quoted(name))
        )
    return column_of_list(array.tolist(), name)
