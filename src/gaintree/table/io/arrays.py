"""Tables and columns from arrays, lists and dicts."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.table.messages import counted, quoted
from gaintree.table.names import header_names, made_up_names
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Table

_NONE = type(None)


def library_of(data: object) -> str:
    """Which frame library made this, found without importing any."""
    for kind in type(data).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow"):
            return library
    return ""


def is_sequence(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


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
            f"Column {quoted(name)} holds a {type(value).__name__}, but each argument must be a "
            "string, a number, a boolean or a date. Convert the column, or name it in `ignore`."
        )
    return str(value)


def column_of_list(values: Sequence[Any], name: str) -> Raw:
    types = set(map(type, values))
    if not types <= {str, _NONE} and not types <= {int, float, _NONE}:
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
        return Coded.of(values)
    # True equals 1, so in mixed company booleans need keys of their own.
    keyed = Coded.of([None if value is None else (type(value) is bool, value) for value in values])
    return Coded(keyed.codes, [value for _, value in keyed.values])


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
        raise GaintreeError(f"Complex data not supported: column {quoted(name)} must be real.")
    return column_of_list(array.tolist(), name)


def column_of(values: Any, name: str) -> tuple[Raw, int]:
    """Any one-dimensional sequence, and its length."""
    library = "" if type(values) in (np.ndarray, list) else library_of(values)
    if library:
        from gaintree.table.io import frames

        return frames.single_column(values, library, name), len(values)
    if hasattr(values, "__array__"):
        array = values if hasattr(values, "mask") else np.asarray(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise GaintreeError(
                f"{quoted(name)} must have one value per row, but its shape is {array.shape}."
            )
        return column_of_array(array, name), len(array)
    if not is_sequence(values) or isinstance(values, Mapping | set | frozenset):
        raise GaintreeError(f"{quoted(name)} must be a list of values, not {quoted(values)}.")
    cells = values if isinstance(values, list) else list(values)
    return column_of_list(cells, name), len(cells)


def table_of_array(array: np.ndarray) -> Table:
    if array.dtype.names:
        return table_of_dict({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise GaintreeError(
            f"An array must have rows and columns, but its shape is {array.shape}. Reshape your "
            "data with array.reshape(-1, 1) for one column, or array.reshape(1, -1) for one row."
        )
    names = made_up_names(array.shape[1])
    matrix = None
    if array.dtype.kind in "fiu" and array.itemsize <= 8 and not hasattr(array, "mask"):
        matrix = Numbers(
            array
        ).floats()  # all at once: a column at a time would read it all each time
    return Table(
        names,
        len(array),
        lambda index: column_of_array(array[:, index], names[index]),
        has_names=False,
        matrix=matrix,
        has_types=array.dtype.kind not in "US",
    )


def table_of_dict(data: Mapping[Any, Any]) -> Table:
    """A dict of columns, or of scalars: one row."""
    names, blank = header_names(list(data))
    columns = list(data.values())
    if not any(map(is_sequence, columns)):
        columns = [[value] for value in columns]
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not is_sequence(column):
            raise GaintreeError(f"Column {quoted(name)} is one value, but the others are lists.")
        if isinstance(column, Mapping):  # as DataFrame.to_dict() writes them
            columns[index] = list(column.values())
        elif not hasattr(column, "__len__"):
            columns[index] = list(column)
        if len(columns[index]) != len(columns[0]):
            raise GaintreeError(
                f"Column {quoted(name)} has {counted(len(columns[index]), 'value')}, but "
                f"{quoted(names[0])} has {len(columns[0]):,}. Give every column one value per row."
            )
    n_rows = len(columns[0]) if columns else 0
    return Table(names, n_rows, lambda i: column_of(columns[i], names[i])[0], blank_names=blank)


def table_of_rows(data: Iterable[Any]) -> Table:
    """A list of dicts, in which an absent key is missing, or of lists."""
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in data]
    is_dict = [isinstance(row, Mapping) for row in rows]
    if all(is_dict):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        names, blank = header_names(keys)
        return Table(
            names,
            len(rows),
            lambda index: column_of_list([row.get(keys[index]) for row in rows], names[index]),
            blank_names=blank,
        )
    if any(is_dict) or not all(map(is_sequence, rows)):
        raise GaintreeError(
            "The rows must be all lists or all dicts. Reshape your data as [[a, b, c]] for one "
            "row, or [[a], [b], [c]] for one column."
        )
    rows = [row if isinstance(row, list | tuple) else list(row) for row in rows]
    made_up = made_up_names(len(rows[0]))
    for number, row in enumerate(rows, 1):
        if len(row) != len(made_up):
            raise GaintreeError(
                f"Row {number} has {counted(len(row), 'value')}, but row 1 has {len(made_up)}. "
                "Write None for a missing value."
            )
    return Table(
        made_up,
        len(rows),
        lambda index: column_of_list([row[index] for row in rows], made_up[index]),
        has_names=False,
    )
