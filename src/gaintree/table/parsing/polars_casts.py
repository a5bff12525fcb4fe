"""The commonest spellings of numbers and dates, read in Polars when a column is long.

These are only short cuts. Where one returns None, the column goes the general way, through its
distinct values, and that is also where every error is worded.
"""

import numpy as np
import polars as pl

from gaintree.table.parsing.ambiguities import DOUBTFUL_YEARS
from gaintree.table.parsing.columns import Settled, parse_dates, shown_elsewhere
from gaintree.table.parsing.dates import parse_date
from gaintree.table.parsing.numbers import (
    CURRENCY,
    DIGITS,
    decimal_shown_by,
    parse_number,
    signs_in,
)
from gaintree.table.raw import Table, Text

Cast = tuple[np.ndarray, Settled]
MANY = 2000
_HEAD = 50
_CLOCK = r"(?:[T ]| ?[上下]午 ?)[0-9]{1,2}:[0-9]{2}.*"
_SECONDS = r"^([^:]*:..):([0-5][0-9](?:\.[0-9]+)?)([^0-9.,]|$)"  # within a clock
_YEAR_FIRST = r"^[12][0-9]{3}(?:-[0-9]{1,2}-|/[0-9]{1,2}/)[0-9]{1,2}$"
_YEAR_LAST = r"^[0-9]{1,2}(?:-[0-9]{1,2}-|/[0-9]{1,2}/|\.[0-9]{1,2}\.)[12][0-9]{3}$"
_FORMATS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y"}


def _head(series: pl.Series) -> list[str]:
    return [value for value in series.head(_HEAD).to_list() if value]


def cast_numbers(series: pl.Series, table: Table, trained: Settled) -> Cast | None:
    """A column of only numbers and markers, whose decimal mark is evident."""
    head = _head(series)
    decimal = table.decimal or trained.get("decimal")
    decimal = decimal or next(filter(None, map(decimal_shown_by, head)), None)
    if any(parse_number(value, str(decimal or ".")) is None for value in head):
        return None
    if decimal is None and series.str.contains(".", literal=True).any():  # 1.234 may be thousands
        elsewhere = shown_elsewhere(table, "decimal")
        if elsewhere == "," or (elsewhere is None and table.appearance.separator == ";"):
            return None
    if decimal == ",":
        numbers = series.clear(len(series)).cast(pl.Float64)
    else:
        numbers = series.cast(pl.Float64, strict=False)
    reading: Settled = {}
    if numbers.null_count() > series.null_count():
        failed = (numbers.is_null() & series.is_not_null()).arg_true()
        rest = series.gather(failed)
        if decimal == "," or rest.str.contains("[,，]").any():
            if decimal is None:
                return None
            reading = {"decimal": decimal}
        mended = _rewritten_numbers(rest, str(decimal or "."))
        if mended is None:
            return None
        numbers = numbers.scatter(failed, mended)
        signs = rest.filter(mended.is_not_nan()).str.replace_all("[0-9.,]+", " ").unique()
        reading = {**reading, **signs_in(" ".join(signs))}
    return numbers.to_numpy(), reading


def may_hold_codes(series: pl.Series) -> bool:
    return bool(series.str.contains(r"^\s*[0０]\d+\s*$").any())


def is_zero_padded(series: pl.Series, numbers: np.ndarray) -> bool:
    """Whether some number is written as 008.45 is."""
    large = series.filter(numbers >= 1)
    return bool(large.filter(large < "1").str.starts_with("0").any())  # comparing is quicker


def _rewritten_numbers(series: pl.Series, decimal: str) -> pl.Series | None:
    """Numbers from text without nulls, or None if some cell is neither number nor marker."""
    numbers = series.clear(len(series)).cast(pl.Float64)
    if len(series) >= MANY:
        text = pl.first().str.strip_chars()
        digits = text.str.replace_all(f"[^-0-9{decimal}%]", "").str.replace(",", ".", literal=True)
        is_usual = text.str.contains(rf"^-?{CURRENCY}?(?:{DIGITS[decimal]}) ?(?:%|{CURRENCY})?$")
        number = digits.str.replace("%", "e-2", literal=True).cast(pl.Float64, strict=False)
        numbers = series.to_frame().select(pl.when(is_usual).then(number)).to_series()
    left = numbers.is_null().arg_true()
    coded = Text(series.gather(left)).coded()
    parsed = []
    for value in coded.values:
        parsed.append(parse_number(value, decimal))
        if parsed[-1] is None:
            return None
    return numbers.scatter(left, pl.Series(coded.spread(parsed, np.nan, np.float64)))


def cast_dates(series: pl.Series, name: str, table: Table, trained: Settled) -> Cast | None:
    """A column of only dates and markers, whose order of day and month is evident.

    Timestamps are nearly all distinct, but their days and their minutes are not. So a cell is cut
    into its day and its clock, which are read separately and added.
    """
    head = _head(series)
    if not head or (parse_date(head[0]) is None and parse_date(head[0], "mdy") is None):
        return None
    days = series.str.replace(_CLOCK, "")
    clocks = series.str.strip_prefix(days)
    if (microseconds := _clock_microseconds(clocks)) is None:
        return None
    found = _days_in_digits(days, table, trained)
    if found is None:
        # A clock is put back, since not every text that is a date may be followed by one.
        midnights = days + clocks.str.replace("^(.).*", "${1}0:00")
        found = _other_days(midnights, name, table, trained)
    if found is None:
        return None
    seconds, reading = found
    return (seconds * 1e6 + microseconds) / 1e6, reading


def _clock_microseconds(clocks: pl.Series) -> np.ndarray | None:
    """What each text such as " 5:30:05 PM" or "T17:30+08:00" adds to its day; 0 for no text."""
    minutes = Text(clocks.str.replace(_SECONDS, "${1}:00${3}")).coded()
    parsed = [parse_date("1970-01-01" + text) for text in minutes.values]
    if None in parsed:
        return None
    seconds = clocks.str.extract(_SECONDS, 2).cast(pl.Float64).fill_null(0).to_numpy()
    return np.asarray(np.rint(minutes.spread(parsed, 0, float) * 1e6) + np.rint(seconds * 1e6))


def _days_in_digits(days: pl.Series, table: Table, trained: Settled) -> Cast | None:
    """Days such as 2024-03-15 or 15/03/2024, which Polars reads however many are distinct."""
    if days.str.contains(_YEAR_FIRST).all():
        seconds = _seconds(days, "%Y-%m-%d")
        return None if seconds is None else (seconds, {})
    if not days.str.contains(_YEAR_LAST).all():
        return None
    known = table.date_order or trained.get("date_order")
    fitting: list[Cast] = [
        (seconds, {"date_order": order})
        for order, spelling in _FORMATS.items()
        if known in (None, order) and (seconds := _seconds(days, spelling)) is not None
    ]
    return fitting[0] if len(fitting) == 1 else None


def _seconds(days: pl.Series, spelling: str) -> np.ndarray | None:
    dates = days.str.replace_many(["/", "."], ["-", "-"]).str.to_date(spelling, strict=False)
    if dates.null_count() > days.null_count():
        return None
    return dates.to_physical().to_numpy() * 86_400.0


def _other_days(days: pl.Series, name: str, table: Table, trained: Settled) -> Cast | None:
    """Days in any other spelling, each distinct one read in Python."""
    if days.str.contains(r"\d{8}").any():  # whether 20240315 is a date depends on the other cells
        return None
    parsed = parse_dates(Text(days).coded(), name, table, trained)
    if parsed.words or parsed.doubt or (parsed.numbers >= DOUBTFUL_YEARS).any():
        return None
    return parsed.per_row(), parsed.reading
