"""Reading a column whose type is stated, so that it need not be inferred from the cells.

The user states a type with the options `categorical`, `numeric` and `bins`. A source states one by
declaring its categories. `column_types` infers the type of every other column.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import Column, Kind
from gaintree.model.formatting import show_number
from gaintree.table.categories import (
    bin_codes,
    categorised,
    exact_values,
    in_natural_order,
    whole_as_int,
)
from gaintree.table.messages import contents, quoted
from gaintree.table.missing import blanked
from gaintree.table.parsing.columns import looks_like_date, number_of, time_of
from gaintree.table.parsing.numbers import has_digit
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.parsing.units import column_unit_reading, unit_reading
from gaintree.table.raw import Coded, Dates, Raw, Table, Text

Typed = tuple[Column, np.ndarray]
"""A column's description, and its cells as numbers or as the codes of categories."""
_SAMPLE = 200


def exact_category(raw: Raw, name: str, table: Table) -> Typed:
    """A column that is declared categorical, or named in `categorical`."""
    coded = blanked(raw, table.missing_values).coded()
    values = exact_values(coded, table.has_types)
    codes, categories = categorised(coded, values if coded.declared else whole_as_int(values))
    if not coded.declared:
        codes, categories = in_natural_order(codes, categories)
    return Column(name, "category", categories, coded.ordered, reading={"exact": True}), codes


def forced_quantity(raw: Raw, name: str, table: Table) -> Typed:
    """A column named in `numeric`: numbers, or dates or times if it holds more of those."""
    kind: Kind = "date" if isinstance(raw, Dates) else "number"
    if sample := _first_values(raw):
        fitting: dict[Kind, int] = {
            "number": sum(number_of(value) is not None for value in sample),
            "date": sum(looks_like_date(value, table.date_order) for value in sample),
            "time": sum(time_of(value) is not None for value in sample),
        }
        kind = max(fitting, key=fitting.__getitem__)
    return stated_quantity(raw, Column(name, kind, reading={"lenient": True}), table)


def stated_quantity(raw: Raw, column: Column, table: Table) -> Typed:
    """Read a column whose kind is given, and find out how its cells are written."""
    if column.kind == "number" and unit_reading(list(filter(has_digit, _first_values(raw)))):
        column = replace(
            column, reading={**column.reading, **column_unit_reading(raw.coded().values)}
        )
    values, reading = read_quantities(raw, column, table)
    return replace(column, reading={**column.reading, **reading}), values


def _first_values(raw: Raw) -> Sequence[Any]:
    is_text = isinstance(raw, Coded | Text)
    return raw.take(slice(10 * _SAMPLE)).coded().values[:_SAMPLE] if is_text else ()


def binned(typed: Typed, cuts: Any) -> Typed:
    """A numeric column cut into left-closed intervals."""
    column, values = typed
    edges = _cut_points(cuts, column.name)
    if column.kind != "number":
        raise GaintreeError(
            _("`bins` needs numbers, but column {name} contains {kind}.").format(
                name=quoted(column.name), kind=contents(column.kind)
            )
        )
    shown = [show_number(edge) for edge in edges]
    labels = (f"<{shown[0]}", *(f"[{a}, {b})" for a, b in pairwise(shown)), f">={shown[-1]}")
    if values.dtype == np.float32:
        edges = [_taking_in_its_float32(edge, values) for edge in edges]
    result = replace(column, kind="binned", categories=labels, ordered=True, bins=tuple(edges))
    return result, bin_codes(values, result)


def _taking_in_its_float32(edge: float, values: np.ndarray) -> float:
    """A float32 0.7 is just below 0.7, but belongs in the bin that starts there.

    The cut itself is moved, so that every way of predicting draws the same line.
    """
    with np.errstate(over="ignore"):
        narrow = np.float32(edge)
    is_its_spelling = float(narrow) < edge == float(str(narrow))
    return float(narrow) if is_its_spelling and (values == narrow).any() else edge


def _cut_points(cuts: Any, name: str) -> Sequence[float]:
    try:
        edges = np.asarray(cuts, np.float64)
    except (TypeError, ValueError, OverflowError):
        edges = np.empty(0)
    if (
        edges.ndim != 1
        or not len(edges)
        or not np.isfinite(edges).all()
        or (np.diff(edges) <= 0).any()
    ):
        raise GaintreeError(
            _(
                "The bins of {name} must be a list of increasing, finite cut points such as [70, "
                "80], not {cuts}."
            ).format(name=quoted(name), cuts=quoted(cuts))
        )
    return edges.tolist()
