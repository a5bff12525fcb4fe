"""Deciding what kind of column each predictor is. The one typing step behind every source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.schema import Column, Kind
from gaintree.model.wording import category_text, show_number
from gaintree.table.categories import (
    as_booleans,
    as_category,
    bin_codes,
    categorised,
    cleaned,
    exact_values,
    replaced_spellings,
    whole_as_int,
)
from gaintree.table.inference.identifiers import IDENTIFIER_SHARE
from gaintree.table.inference.markers import unmarked
from gaintree.table.messages import contents, listed, option, quoted
from gaintree.table.missing import blank_numbers, blanked
from gaintree.table.names import names_an_identifier
from gaintree.table.parsing.columns import (
    Parsed,
    Settled,
    conventions_shown,
    is_blank,
    looks_like_date,
    looks_like_number,
    number_of,
    parse_dates,
    parse_numbers,
    parse_times,
    time_of,
)
from gaintree.table.parsing.numbers import choices_in, is_code, is_list_of_choices
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.parsing.units import commonest_unit, without_unit
from gaintree.table.raw import ROWS_FOR_POLARS, Coded, Dates, Numbers, Raw, Table, Text

Typed = tuple[Column, np.ndarray]
FEW_VALUES = 20
_STRAY_SHARE = 0.1
_SAMPLE = 200


def infer_column(raw: Raw, name: str, table: Table) -> Typed:
    """A column about which the user said nothing, and its cells encoded."""
    if isinstance(raw, Coded) and raw.declared:
        return exact_category(raw, name, table)
    found = infer_quantity(blanked(raw, table.missing_values), name, table)
    if isinstance(found, Coded):
        found = infer_time(found, name, table) or infer_amount(found, name, table) or found
    if not isinstance(found, Coded):
        return found
    values: Sequence[Any] | None = as_booleans(found.values)
    spellings: tuple[str, ...] = ()
    if values is None:
        texts = [v if type(v) is str else _text_of(v) for v in found.values]
        values = cleaned(found, name, unmarked(texts, name, table))
        spellings = replaced_spellings(texts, values)
    codes, categories = categorised(found, values)
    if not categories:
        return Column(name, "number"), np.full(len(codes), np.nan)
    return Column(name, "category", categories, spellings=spellings), codes


def _text_of(value: Any) -> str:
    category = as_category(value)
    return "" if category is None else category_text(category)


def infer_quantity(raw: Raw, name: str, table: Table) -> Typed | Coded:
    """The column as numbers or dates, or else its distinct values."""
    if isinstance(raw, Numbers):
        numbers = raw.floats()
        if raw.values.dtype.kind != "f" and numbers.dtype == np.float64 and _are_long(numbers):
            coded = raw.coded()
            if _loses_digits(Parsed(coded, np.array(coded.values, np.float64), []), name):
                return coded
        return Column(name, "number"), numbers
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
    sample = _sample(coded)
    if not sample or bool in set(map(type, coded.values)) or _are_choices(coded, name, table):
        return coded
    if _are_common(sample, looks_like_number):
        parsed = parse_numbers(coded, name, table, {})
        if _are_codes(parsed, name) or _loses_digits(parsed, name):
            return coded
        if _accept(parsed, "number", name, table):
            return _number(name, parsed.per_row(), parsed.reading, table)
    if _are_common(sample, lambda value: looks_like_date(value, table.date_order)):
        parsed = parse_dates(coded, name, table, {})
        if _accept(parsed, "date", name, table):
            return Column(name, "date", reading=parsed.reading), parsed.per_row()
    return coded


def infer_time(coded: Coded, name: str, table: Table) -> Typed | None:
    sample = _sample(coded)
    if not sample or 2 * sum(time_of(value) is not None for value in sample) <= len(sample):
        return None
    parsed = parse_times(coded, name, table, {})
    if parsed.words:
        _notify_words(parsed, contents("time"), name)
        return None
    return Column(name, "time"), parsed.per_row()


def infer_amount(coded: Coded, name: str, table: Table) -> Typed | None:
    """Numbers that all have one unit. Only a zero may lack it: beside 125K, 900 is not 900K."""
    unit = commonest_unit(_sample(coded))
    if unit is None:
        return None
    parsed = parse_numbers(coded, name, table, {"unit": unit})
    pairs = zip(coded.values, without_unit(coded.values, unit), parsed.numbers, strict=True)
    bare = [
        at for at, (cell, amount, number) in enumerate(pairs) if cell is amount and abs(number) > 0
    ]
    if parsed.words or bare:
        if parsed.n_read > FEW_VALUES:
            words = parsed.words + bare
            _notify_words(replace(parsed, words=words), contents("number", unit), name)
        return None
    if parsed.n_read < 2 or names_an_identifier(name):
        return None
    notify(
        _(
            "Column {name} was read as numbers of {unit}. If its values are names, pass "
            "{categorical}."
        ).format(name=quoted(name), unit=quoted(unit), categorical=option("categorical", [name])),
        column=name,
    )
    return _number(name, parsed.per_row(), parsed.reading, table)


def _sample(coded: Coded) -> list[Any]:
    """Of the distinct values that have digits."""
    return list(filter(_has_digit, coded.values[:: len(coded.values) // _SAMPLE + 1]))


def _number(name: str, values: np.ndarray, reading: Settled, table: Table) -> Typed:
    values = blank_numbers(values, table.missing_values)
    return Column(name, "number", reading=reading), _narrowed(values)


def _cast(raw: Text, name: str, table: Table) -> Typed | None:
    from gaintree.table.parsing import polars_casts as casts

    series = raw.series
    if cast := casts.cast_numbers(series, table, {}):
        values, reading = cast
        if _are_whole(values):
            is_doubtful = not np.isfinite(values).any() or casts.may_hold_codes(series)
            is_doubtful = is_doubtful or _are_long(values)
        else:
            is_doubtful = casts.is_zero_padded(series, values)
        if is_doubtful or (reading and choices_in(series.head(_SAMPLE).drop_nulls())):
            return None
        return _number(name, values, reading, table)
    if cast := casts.cast_dates(series, table, {}):
        return Column(name, "date", reading=cast[1]), cast[0]
    return None


def _are_choices(coded: Coded, name: str, table: Table) -> bool:
    """Whether "1,3" lists two of a survey's choices. Where decimals have points, it must."""
    texts = [value for value in coded.values if isinstance(value, str)]
    if table.decimal == "," or not choices_in(texts):
        return False
    if not (
        table.decimal
        or is_list_of_choices(texts, table.appearance.separator)
        or "." in conventions_shown(table, "decimal")
    ):
        return False
    notify(
        _(
            "Column {name} was read as categories, since values such as {example} look like lists "
            "of choices. If they are decimals, pass {numeric}."
        ).format(
            name=quoted(name),
            example=quoted(min(text for text in texts if "," in text)),
            numeric=option("numeric", [name]),
        ),
        column=name,
    )
    return True


def _are_long(numbers: np.ndarray) -> bool:
    """Whether floats may not tell these whole numbers apart."""
    return bool((np.abs(numbers) >= 2**53).any())


def _loses_digits(parsed: Parsed, name: str) -> bool:
    """Whether values would merge that differ in their leading zeros, or in a far digit."""
    numbers, values = parsed.numbers, parsed.coded.values
    order = numbers.argsort(kind="stable")
    same = np.flatnonzero(numbers[order[1:]] == numbers[order[:-1]])
    pairs = [(str(values[order[at]]).strip(), str(values[order[at + 1]]).strip()) for at in same]
    padded = [
        (a, b)
        for a, b in pairs
        if a != b and a.lstrip("0") == b.lstrip("0") and min(a, b)[:2].isdigit()
    ]
    long = [(a, b) for a, b in pairs if a != b and (a.lstrip("-") + b.lstrip("-")).isdigit()]
    # A few in a hundred may be clock readings, which lose nothing of use.
    lost = padded or (long if 100 * len(long) > len(values) else [])
    if lost and not parsed.words and not names_an_identifier(name):
        notify(
            _(
                "Column {name} was read as categories, because {values} would be one number. If it "
                "holds amounts, pass {numeric}."
            ).format(
                name=quoted(name), values=listed(sorted(lost[0])), numeric=option("numeric", [name])
            ),
            column=name,
        )
    return bool(lost)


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
            _(
                "Column {name} was read as text, because of the leading zero in {code}. If it "
                "holds amounts, pass {numeric}."
            ).format(name=quoted(name), code=quoted(code), numeric=option("numeric", [name])),
            column=name,
        )
    return True


def _has_digit(value: Any) -> bool:
    return any(map(str.isdigit, value)) if isinstance(value, str) else value is not None


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers in float32 where that is exact, as they are from a column of integers."""
    is_exact = _are_whole(numbers) and not (np.abs(numbers) > 2**24).any()
    return numbers.astype(np.float32) if is_exact else numbers


def _accept(parsed: Parsed, kind: str, name: str, table: Table) -> bool:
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
    if n_read + n_words > FEW_VALUES and n_words <= max(3, _STRAY_SHARE * (n_read + n_words)):
        raise GaintreeError(
            _(
                "Column {name} holds {kind}, but also {cell}. Correct it, or pass {numeric} to "
                "read such cells as missing, or {categorical} to read every value as a category."
            ).format(
                name=quoted(name),
                kind=contents(kind),
                cell=parsed.first_word(table),
                numeric=option("numeric", [name]),
                categorical=option("categorical", [name]),
            )
        )
    _notify_words(parsed, contents(kind), name)
    return False


def _notify_words(parsed: Parsed, what: str, name: str) -> None:
    words = [as_category(parsed.coded.values[index]) for index in parsed.words[:3]]
    notify(
        _(
            "Column {name} was read as categories, because beside {what} it holds {words}. To read "
            "such cells as missing, pass {numeric}."
        ).format(
            name=quoted(name), what=what, words=listed(words), numeric=option("numeric", [name])
        ),
        column=name,
    )


def exact_category(raw: Raw, name: str, table: Table) -> Typed:
    """A column that is declared categorical, or named in `categorical`."""
    coded = blanked(raw, table.missing_values).coded()
    values = exact_values(coded, table.has_types)
    codes, categories = categorised(coded, values if coded.declared else whole_as_int(values))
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
    """A column whose kind the user has settled, but not how it is written."""
    if column.kind == "number" and (unit := commonest_unit(filter(_has_digit, _first_values(raw)))):
        column = replace(column, reading={**column.reading, "unit": unit})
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
            _("`bins` needs numbers, but column {name} holds {kind}.").format(
                name=quoted(column.name), kind=contents(column.kind)
            )
        )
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
            _(
                "The bins of {name} must be a list of rising, finite cut points such as [70, 80], "
                "not {cuts}."
            ).format(name=quoted(name), cuts=quoted(cuts))
        )
    return edges.tolist()
