"""Inferring from its cells whether a column holds numbers, dates, times or categories.

Every source goes through this one step. `stated_types` reads the columns whose type is given.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.formatting import category_text
from gaintree.table.categories import (
    as_booleans,
    as_category,
    categorised,
    cleaned,
    full_stop_reading,
    in_natural_order,
    replaced_spellings,
)
from gaintree.table.inference.identifiers import are_nearly_all_distinct, holds_numbers_in_text
from gaintree.table.inference.markers import unmarked
from gaintree.table.inference.stated_types import Typed, exact_category
from gaintree.table.messages import contents, listed, option, quoted
from gaintree.table.missing import blank_numbers, blanked
from gaintree.table.names import names_an_identifier
from gaintree.table.parsing.ambiguities import check_centuries, checked_numbers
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
from gaintree.table.parsing.numbers import (
    choices_in,
    has_digit,
    is_code,
    is_list_of_choices,
    sample_with_digits,
)
from gaintree.table.parsing.units import bare_numbers, column_unit_reading, unit_reading
from gaintree.table.raw import ROWS_FOR_POLARS, Coded, Dates, Numbers, Raw, Table, Text

FEW_VALUES = 20
_STRAY_SHARE = 0.1
_SAMPLE = 200


def infer_column(raw: Raw, name: str, table: Table) -> Typed:
    """A column about which the user said nothing, and its cells encoded."""
    if isinstance(raw, Coded) and raw.declared:
        return exact_category(raw, name, table)
    raw = blanked(raw, table.missing_values)
    found = _compact_timestamps(raw, name, table) or infer_quantity(raw, name, table)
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
    codes, categories = in_natural_order(*categorised(found, values))
    if not categories:
        return Column(name, "number"), np.full(len(codes), np.nan)
    _notify_numbers_in_text(categories, name, table)
    reading = full_stop_reading(found.values, values)
    return Column(name, "category", categories, reading=reading, spellings=spellings), codes


def _notify_numbers_in_text(categories: Sequence[Any], name: str, table: Table) -> None:
    """A few values serve well as categories. Nearly all distinct, they get another notice."""
    if (
        len(categories) > FEW_VALUES
        and not are_nearly_all_distinct(len(categories), table.n_rows)
        and holds_numbers_in_text(categories)
        and not names_an_identifier(name)
    ):
        notify(
            _(
                "Column {name} was read as categories, because its numbers are mixed with other "
                "text, as in {example}. To split on them as numbers, put each number in a column "
                "of its own."
            ).format(name=quoted(name), example=quoted(categories[len(categories) // 2])),
            column=name,
        )


def _compact_timestamps(raw: Raw, name: str, table: Table) -> Typed | None:
    """Whole numbers such as 20240315173000, if every one of them is a valid date and time."""
    if isinstance(raw, Dates) or (isinstance(raw, Numbers) and (raw.values[:1] < 1e11).any()):
        return None
    numbers = [number_of(value) or 0 for value in raw.take(slice(FEW_VALUES)).coded().values]
    known = [number for number in numbers if number == number]
    is_likely = known and all(number > 1e11 and looks_like_date(number) for number in known)
    if not is_likely or names_an_identifier(name):
        return None
    parsed = parse_dates(raw.coded(), name, table, {})
    if parsed.words:
        return None
    return Column(name, "date", reading=parsed.reading), parsed.per_row()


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
    is_long = table.n_rows > ROWS_FOR_POLARS
    if isinstance(raw, Text) and is_long and (typed := _cast(raw, name, table)):
        return typed
    coded = raw.coded()
    if all(map(is_blank, coded.values)):
        return Column(name, "number"), np.full(len(coded.codes), np.nan)
    sample = sample_with_digits(coded.values)
    if not sample or bool in set(map(type, coded.values)) or _are_choices(coded, name, table):
        return coded
    # Beside other dates, 20240315 is a date too.
    are_dates = not all(map(looks_like_number, sample)) and all(
        looks_like_date(value, table.date_order) for value in sample
    )
    if not are_dates and _are_common(sample, looks_like_number):
        parsed = parse_numbers(coded, name, table, {})
        if _are_codes(parsed, name) or _loses_digits(parsed, name):
            return coded
        if parsed.words and unit_reading(sample).get("multipliers"):
            return coded  # for `infer_amount`
        if _accept(parsed, "number", name, table):
            return _number(coded, name, parsed.per_row(), parsed.reading, table)
    if _are_common(sample, lambda value: looks_like_date(value, table.date_order)):
        parsed = parse_dates(coded, name, table, {})
        if _accept(parsed, "date", name, table):
            check_centuries(parsed, name, table, is_settled=False)
            return Column(name, "date", reading=parsed.reading), parsed.per_row()
    return coded


def infer_time(coded: Coded, name: str, table: Table) -> Typed | None:
    sample = sample_with_digits(coded.values)
    if not sample or 2 * sum(time_of(value) is not None for value in sample) <= len(sample):
        return None
    parsed = parse_times(coded, name, table, {})
    if parsed.words:
        if are_nearly_all_distinct(len(coded.values), table.n_rows) and _are_strays(parsed):
            raise _stray_error(parsed, contents("time"), name, table)
        _notify_words(parsed, contents("time"), name)
        return None
    return Column(name, "time"), parsed.per_row()


def infer_amount(coded: Coded, name: str, table: Table) -> Typed | None:
    """Numbers that all have one unit. Only a zero may lack it: beside 125K, 900 is not 900K."""
    reading = column_unit_reading(coded.values)
    if not reading or names_an_identifier(name):
        return None
    parsed, unit = parse_numbers(coded, name, table, reading), reading.get("unit")
    if not reading.get("multipliers"):
        pairs = zip(coded.values, bare_numbers(coded.values, reading), strict=True)
        lacks_unit = np.array([cell is amount for cell, amount in pairs])
        lacks_unit &= np.abs(parsed.numbers) > 0
        words = parsed.words + np.flatnonzero(lacks_unit).tolist()
        parsed = replace(parsed, numbers=np.where(lacks_unit, np.nan, parsed.numbers), words=words)
    is_few = len(coded.values) <= FEW_VALUES
    if parsed.words and is_few and not are_nearly_all_distinct(len(coded.values), table.n_rows):
        return None
    if parsed.n_read < 2 or not _accept(parsed, "number", name, table):
        return None
    message = (
        _(
            "Column {name} was read as numbers, with 万 as 10,000 and 亿 as 100,000,000. If its "
            "values are categories, pass {categorical}."
        )
        if reading.get("multipliers")
        else _(
            "Column {name} was read as numbers of {unit}. If its values are categories, pass "
            "{categorical}."
        )
    )
    keep = option("categorical", [name])
    notify(message.format(name=quoted(name), unit=quoted(unit), categorical=keep), column=name)
    return _number(coded, name, parsed.per_row(), parsed.reading, table)


def _number(raw: Raw, name: str, values: np.ndarray, reading: Settled, table: Table) -> Typed:
    values = blank_numbers(values, table.missing_values)
    reading = checked_numbers(raw, values, name, table, reading, {})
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
        return _number(raw, name, values, reading, table)
    if cast := casts.cast_dates(series, name, table, {}):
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
                "Column {name} was read as categories, because {values} would become the same "
                "number. If the column is numeric, pass {numeric}."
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
    values = parsed.coded.values
    codes = [value for value in values if isinstance(value, str) and is_code(value)]
    if not codes or not _are_whole(parsed.numbers):
        return False
    # Zeros pad codes to one width. A lone 012 among longer numbers is a slip of typing.
    code = codes[0]
    n_longer = np.count_nonzero(parsed.numbers >= 10.0 ** min(len(code), 300))
    if len(codes) == 1 and len(values) > FEW_VALUES and 2 * n_longer > len(values):
        return False
    if not parsed.words:
        notify(
            _(
                "Column {name} was read as text, because of the leading zero in {code}. If the "
                "column is numeric, pass {numeric}."
            ).format(name=quoted(name), code=quoted(code), numeric=option("numeric", [name])),
            column=name,
        )
    return True


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers in float32 where that is exact, as they are from a column of integers."""
    is_exact = _are_whole(numbers) and not (np.abs(numbers) > 2**24).any()
    return numbers.astype(np.float32) if is_exact else numbers


def _accept(parsed: Parsed, kind: str, name: str, table: Table) -> bool:
    """Whether the column is all numbers (or dates). A few words among many are an error."""
    n_words, n_read = len(parsed.words), parsed.n_read
    if not n_words or n_read < n_words:
        return not n_words
    are_distinct = are_nearly_all_distinct(n_read + n_words, table.n_rows)
    if n_read > FEW_VALUES and are_distinct and names_an_identifier(name):
        return False  # such as national numbers, of which a few end in X; it will be left out
    what = contents(kind, parsed.reading.get("unit"))
    if n_read + n_words > FEW_VALUES and _are_strays(parsed):
        raise _stray_error(parsed, what, name, table)
    # As categories, these would be left out as an identifier. Only codes such as 1041 and A/17
    # deserve that, and amounts or dates never do.
    if are_distinct and not names_an_identifier(name):
        are_plain_and_whole = kind == "number" and not parsed.reading and _are_whole(parsed.numbers)
        words = [str(parsed.coded.values[index]) for index in parsed.words]
        if not are_plain_and_whole or not any(map(has_digit, words)):
            raise _stray_error(parsed, what, name, table)
    _notify_words(parsed, what, name)
    return False


def _are_strays(parsed: Parsed) -> bool:
    return len(parsed.words) <= max(3, _STRAY_SHARE * (parsed.n_read + len(parsed.words)))


def _stray_error(parsed: Parsed, what: str, name: str, table: Table) -> GaintreeError:
    return GaintreeError(
        _(
            "Column {name} contains {kind}, but also {cell}. Correct that cell, or pass {numeric} "
            "to read such cells as missing, or {categorical} to read every value as a category."
        ).format(
            name=quoted(name),
            kind=what,
            cell=parsed.first_word(table),
            numeric=option("numeric", [name]),
            categorical=option("categorical", [name]),
        )
    )


def _notify_words(parsed: Parsed, what: str, name: str) -> None:
    words = [as_category(parsed.coded.values[index]) for index in parsed.words[:3]]
    notify(
        _(
            "Column {name} was read as categories, because besides {what} it contains {words}. To "
            "read such cells as missing, pass {numeric}."
        ).format(
            name=quoted(name), what=what, words=listed(words), numeric=option("numeric", [name])
        ),
        column=name,
    )
