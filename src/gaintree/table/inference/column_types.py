"""Deciding what kind of column each predictor is. The one typing step behind every source."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.model.schema import Column
from gaintree.model.wording import category_text, show_number
from gaintree.table.categories import (
    as_booleans,
    as_category,
    bin_codes,
    categorised,
    cleaned,
    exact_values,
    whole_as_int,
)
from gaintree.table.inference.identifiers import IDENTIFIER_SHARE
from gaintree.table.messages import listed, option, quoted
from gaintree.table.names import names_an_identifier
from gaintree.table.parsing.columns import (
    Parsed,
    is_blank,
    looks_like_date,
    looks_like_number,
    number_of,
    parse_dates,
    parse_numbers,
)
from gaintree.table.parsing.numbers import is_code
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import ROWS_FOR_POLARS, Coded, Dates, Numbers, Raw, Table, Text

Typed = tuple[Column, np.ndarray]
FEW_VALUES = 20
_STRAY_SHARE = 0.1
_SAMPLE = 200


def infer_column(raw: Raw, name: str, table: Table) -> Typed:
    """A column about which the user said nothing, and its cells encoded."""
    if isinstance(raw, Coded) and raw.declared:
        return exact_category(raw, name, table)
    found = infer_quantity(raw, name, table)
    if not isinstance(found, Coded):
        return found
    values = as_booleans(found.values)
    if values is None:
        texts = [v if type(v) is str else _text_of(v) for v in found.values]
        values = cleaned(found, name, texts)
    codes, categories = categorised(found, values)
    return Column(name, "category", categories), codes


def _text_of(value: Any) -> str:
    category = as_category(value)
    return "" if category is None else category_text(category)


def infer_quantity(raw: Raw, name: str, table: Table) -> Typed | Coded:
    """The column as numbers or dates, or else its distinct values."""
    if isinstance(raw, Numbers):
        return Column(name, "number"), raw.floats()
    if isinstance(raw, Dates):
        return Column(name, "date"), raw.seconds
    if (
        isinstance(raw, Text)
        and table.n_rows > ROWS_FOR_POLARS
        and (typed := _cast(raw, name, table))
    ):
        return typed
    coded = raw.coded()
    if all(map(is_blank, coded.values)):
        return Column(name, "number"), np.full(len(coded.codes), np.nan)
    sample = list(filter(_has_digit, coded.values[:: len(coded.values) // _SAMPLE + 1]))
    if not sample or bool in set(map(type, coded.values)):
        return coded
    if _are_common(sample, looks_like_number):
        parsed = parse_numbers(coded, name, table, {})
        if _are_codes(parsed, name):
            return coded
        if _accept(parsed, "numbers", name, table):
            return Column(name, "number", reading=parsed.reading), _narrowed(parsed.per_row())
    if _are_common(sample, lambda value: looks_like_date(value, table.date_order)):
        parsed = parse_dates(coded, name, table, {})
        if _accept(parsed, "dates", name, table):
            return Column(name, "date", reading=parsed.reading), parsed.per_row()
    return coded


def _cast(raw: Text, name: str, table: Table) -> Typed | None:
    from gaintree.table.parsing.polars_casts import cast_dates, cast_numbers, may_hold_codes

    if cast := cast_numbers(raw.series, table, {}):
        values, reading = cast
        if _are_whole(values) and (not np.isfinite(values).any() or may_hold_codes(raw.series)):
            return None
        return Column(name, "number", reading=reading), _narrowed(values)
    if cast := cast_dates(raw.series, table, {}):
        return Column(name, "date", reading=cast[1]), cast[0]
    return None


def _are_common(sample: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    return 4 * sum(map(test, sample)) >= len(sample)


def _are_whole(numbers: np.ndarray) -> bool:
    return not any((part > np.floor(part)).any() for part in (numbers[:16], numbers))


def _are_codes(parsed: Parsed, name: str) -> bool:
    """Whether these are whole numbers of which some have leading zeros, as postcodes do."""
    code = next((v for v in parsed.coded.values if isinstance(v, str) and is_code(v)), None)
    if code is None or not _are_whole(parsed.numbers):
        return False
    if not parsed.words:
        notify(
            f"Column {quoted(name)} was read as text, because of the leading zero in "
            f"{quoted(code)}. If it holds amounts, pass {option('numeric', [name])}.",
            column=name,
        )
    return True


def _has_digit(value: Any) -> bool:
    return any(map(str.isdigit, value)) if isinstance(value, str) else value is not None


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers in float32 where that is exact, as they are from a column of integers."""
    is_exact = _are_whole(numbers) and not (np.abs(numbers) > 2**24).any()
    return numbers.astype(np.float32) if is_exact else numbers


def _accept(parsed: Parsed, what: str, name: str, table: Table) -> bool:
    """Whether the column is all numbers (or dates). A few words among many are an error."""
    n_words, n_read = len(parsed.words), parsed.n_read
    if not n_words or n_read < n_words:
        return not n_words
    if (
        n_read > FEW_VALUES
        and names_an_identifier(name)
        and n_read + n_words >= IDENTIFIER_SHARE * table.n_rows
    ):
        return False  # such as national numbers, of which a few end in X; it will be left out
    words = [as_category(parsed.coded.values[index]) for index in parsed.words[:6]]
    if n_read + n_words > FEW_VALUES and n_words <= max(3, _STRAY_SHARE * (n_read + n_words)):
        raise GaintreeError(
            f"Column {quoted(name)} holds {what}, but also {parsed.first_word(table)}. Correct "
            f"it, or pass {option('numeric', [name])} to read such cells as missing, or "
            f"{option('categorical', [name])} to read every value as a category."
        )
    notify(
        f"Column {quoted(name)} was read as categories, because beside {what} it holds "
        f"{listed(words[:3])}. To read such cells as missing, pass {option('numeric', [name])}.",
        column=name,
    )
    return False


def exact_category(raw: Raw, name: str, table: Table) -> Typed:
    """A column that is declared categorical, or named in `categorical`."""
    coded = raw.coded()
    values = exact_values(coded, table.has_types)
    codes, categories = categorised(coded, values if coded.declared else whole_as_int(values))
    return Column(name, "category", categories, coded.ordered, reading={"exact": True}), codes


def forced_quantity(raw: Raw, name: str, table: Table) -> Typed:
    """A column named in `numeric`: numbers, or dates if it holds more of those."""
    is_date = isinstance(raw, Dates)
    if isinstance(raw, Coded | Text):
        sample = raw.take(slice(10 * _SAMPLE)).coded().values[:_SAMPLE]
        dates = sum(looks_like_date(value, table.date_order) for value in sample)
        is_date = dates > sum(number_of(value) is not None for value in sample)
    column = Column(name, "date" if is_date else "number", reading={"lenient": True})
    values, reading = read_quantities(raw, column, table)
    return Column(name, column.kind, reading={**column.reading, **reading}), values


def binned(typed: Typed, cuts: Any) -> Typed:
    """A numeric column cut into left-closed intervals."""
    column, values = typed
    edges = _cut_points(cuts, column.name)
    if column.kind != "number":
        raise GaintreeError(f"`bins` needs numbers, but column {quoted(column.name)} holds dates.")
    shown = [show_number(edge) for edge in edges]
    labels = (f"<{shown[0]}", *(f"[{a}, {b})" for a, b in pairwise(shown)), f">={shown[-1]}")
    if values.dtype == np.float32:
        edges = [_taking_in_its_float32(edge, values) for edge in edges]
    result = Column(column.name, "binned", labels, True, tuple(edges), column.reading)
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
            f"The bins of {quoted(name)} must be a list of rising, finite cut points such as "
            f"[70, 80], not {quoted(cuts)}."
        )
    return edges.tolist()
