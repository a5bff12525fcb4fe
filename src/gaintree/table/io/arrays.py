"""Tables from arrays, lists and dicts, whose columns may be any kind of sequence."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.options.checks import is_sequence
from gaintree.table.io.values import column_of_array, column_of_list
from gaintree.table.messages import counted, quoted
from gaintree.table.names import header_names, made_up_names
from gaintree.table.raw import Numbers, Raw, Table


def library_of(data: object) -> str:
    """Which frame library made this, found without importing any."""
    for kind in type(data).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow"):
            return library
    return ""


def row_labels_of(values: Any) -> Any:
    """The index of a pandas Series or frame, or None."""
    return getattr(values, "index", None) if hasattr(values, "iloc") else None


def check_row_order(labels: Mapping[str, Any]) -> None:
    """Refuse pandas indexes, each under the name of its owner, that differ only in order.

    Rows are paired by position. Aligning them instead would be as wrong for values that were put
    in the right order and then given a new index.
    """
    known = [(name, index) for name, index in labels.items() if index is not None]
    for name, index in known[1:]:
        first_name, first = known[0]
        is_alike = len(index) == len(first) and index.nlevels == first.nlevels
        if not is_alike or index.equals(first):
            continue
        if index.isin(first).all() and first.isin(index).all():
            raise GaintreeError(
                _(
                    "{name} has the same pandas index as {first_name} but in another order, so "
                    "their rows would be mismatched. To pair them by index, call .sort_index() on "
                    "both; to pair them by position, call .to_numpy() on {name}."
                ).format(name=name, first_name=first_name)
            )


def text_of_cell(cell: Any) -> str | None:
    """For writing a cell that has no type in CSV. Nested values are JSON."""
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None or cell != cell else str(cell)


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
                _("{name} must have one value per row, but its shape is {shape}.").format(
                    name=quoted(name), shape=array.shape
                )
            )
        return column_of_array(array, name), len(array)
    if not is_sequence(values) or isinstance(values, Mapping | set | frozenset):
        raise GaintreeError(
            _("{name} must be a list of values, not {values}.").format(
                name=quoted(name), values=quoted(values)
            )
        )
    cells = values if isinstance(values, list) else list(values)
    return column_of_list(cells, name), len(cells)


def table_of_array(array: np.ndarray) -> Table:
    if array.dtype.names:
        return table_of_dict({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise GaintreeError(
            _(
                "An array must have rows and columns, but its shape is {shape}. Reshape your data "
                "with array.reshape(-1, 1) for one column, or array.reshape(1, -1) for one row."
            ).format(shape=array.shape)
        )
    names = made_up_names(array.shape[1])
    matrix = None
    if array.dtype.kind in "fiu" and array.itemsize <= 8 and not hasattr(array, "mask"):
        # All at once, since a column at a time would read the whole array each time.
        matrix = Numbers(array).floats()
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
    labels = zip(names, map(row_labels_of, columns), strict=True)
    check_row_order({_("column {name}").format(name=quoted(name)): index for name, index in labels})
    keys = next((column.keys() for column in columns if isinstance(column, Mapping)), None)
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not is_sequence(column):
            raise GaintreeError(
                _("Column {name} is a single value, but the other columns are lists.").format(
                    name=quoted(name)
                )
            )
        if isinstance(column, Mapping):  # as DataFrame.to_dict() writes them
            order = keys if keys and keys == column.keys() else column
            columns[index] = [column[key] for key in order]
        elif not hasattr(column, "__len__"):
            columns[index] = list(column)
        if len(columns[index]) != len(columns[0]):
            raise GaintreeError(
                _(
                    "Column {name} has {values}, but {first} has {count:,}. Give every column one "
                    "value per row."
                ).format(
                    name=quoted(name),
                    values=counted(len(columns[index]), "value"),
                    first=quoted(names[0]),
                    count=len(columns[0]),
                )
            )
    n_rows = len(columns[0]) if columns else 0
    return Table(
        names,
        n_rows,
        lambda index: column_of(columns[index], names[index])[0],
        blank_names=blank,
        row_labels=next((row_labels_of(c) for c in columns if hasattr(c, "iloc")), None),
    )


def table_of_rows(data: Iterable[Any]) -> Table:
    """A list of dicts, in which an absent key is missing, or of lists."""
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in data]
    is_dict = [isinstance(row, Mapping) for row in rows]
    if all(is_dict):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        names, blank = header_names(keys)

        def shown(index: int) -> list[str | None] | None:
            cells = [row.get(keys[index]) for row in rows]
            types = set(map(type, cells))
            is_retyped = types & {list, dict} or types >= {int, float}
            return list(map(text_of_cell, cells)) if is_retyped else None

        return Table(
            names,
            len(rows),
            lambda index: column_of_list([row.get(keys[index]) for row in rows], names[index]),
            blank_names=blank,
            shown=shown,
        )
    if any(is_dict) or not all(map(is_sequence, rows)):
        raise GaintreeError(
            _(
                "The rows must be all lists or all dicts. Reshape your data as [[a, b, c]] for one "
                "row, or [[a], [b], [c]] for one column."
            )
        )
    rows = [row if isinstance(row, list | tuple) else list(row) for row in rows]
    made_up = made_up_names(len(rows[0]))
    for number, row in enumerate(rows, 1):
        if len(row) != len(made_up):
            raise GaintreeError(
                _(
                    "Row {number} has {values}, but row 1 has {count}. Write None for a missing "
                    "value."
                ).format(number=number, values=counted(len(row), "value"), count=len(made_up))
            )
    return Table(
        made_up,
        len(rows),
        lambda index: column_of_list([row[index] for row in rows], made_up[index]),
        has_names=False,
    )
