"""The commonest spellings of numbers and dates, read in Polars when a column is long.

These are only short cuts: whatever they leave goes to the parsers of single cells.
"""

import numpy as np
import polars as pl

from gaintree.table.numerals import CURRENCY, DIGITS, parse_number
from gaintree.table.raw import Text

MANY = 2000
_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?)?$"


def rewritten_numbers(series: pl.Series, decimal: str) -> pl.Series | None:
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


def iso_seconds(series: pl.Series) -> np.ndarray | None:
    """Seconds since 1970, if every cell is null or an ISO 8601 date without a time zone."""
    if not (series.head(20).str.contains(_ISO).all() and series.str.contains(_ISO).all()):
        return None
    text = pl.first().str.replace("T", " ", literal=True)
    full = pl.when(text.str.len_bytes() == 10).then(text + " 00:00:00").otherwise(text)
    parse = full.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    moments = series.to_frame().select(parse).to_series()
    if not series.null_count() == moments.null_count() < len(series):
        return None
    return moments.to_physical().to_numpy() / 1e6
