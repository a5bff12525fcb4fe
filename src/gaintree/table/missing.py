"""Cells that the user, or a saved model, calls missing: by their text, or by their number."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from gaintree.model.column import MISSING, numbers_among
from gaintree.model.formatting import category_text, show_date
from gaintree.table.moments import seconds_of
from gaintree.table.names import clean_text
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Text


def is_among(value: Any, markers: Sequence[str]) -> bool:
    """The marker 999 is also the cells "999.0" and 999.0."""
    if value is None:
        return False
    text = show_date(seconds_of(value)) if isinstance(value, date) else category_text(value)
    if clean_text(text) in markers:
        return True
    numbers = numbers_among(markers)
    return bool(numbers) and any(number in numbers for number in numbers_among([text]))


def are_empty(raw: Raw) -> np.ndarray:
    """Per row, whether the source has no value at all."""
    if isinstance(raw, Text):
        return raw.series.is_null().to_numpy()
    if isinstance(raw, Coded):
        return np.asarray(raw.codes == MISSING)
    if isinstance(raw, Numbers) and raw.missing is not None:
        return raw.missing
    return np.isnan(raw.values if isinstance(raw, Numbers) else raw.seconds)


def blank_numbers(values: np.ndarray, markers: Sequence[str]) -> np.ndarray:
    if not (numbers := numbers_among(markers)):
        return values
    with np.errstate(over="ignore"):
        return np.where(np.isin(values, np.array(numbers, values.dtype)), np.nan, values)


def blanked(raw: Raw, markers: Sequence[str]) -> Raw:
    """The column with these cells missing. Distinct values keep their places, as None."""
    if not markers:
        return raw
    if isinstance(raw, Text):
        import polars as pl

        cells = raw.series.str.strip_chars()
        is_marker = cells.is_in(list(markers))
        if numbers := numbers_among(markers):
            is_marker |= cells.cast(pl.Float64, strict=False).is_in(numbers)
        return Text(raw.series.set(is_marker.fill_null(False), None))
    if isinstance(raw, Numbers):
        if raw.values.dtype.kind == "f":
            return Numbers(blank_numbers(raw.values, markers))
        is_missing = np.isin(raw.values, numbers_among(markers))
        return Numbers(raw.values, is_missing if raw.missing is None else is_missing | raw.missing)
    coded = raw.coded()
    are_markers = [is_among(value, markers) for value in coded.values]
    if isinstance(raw, Dates):
        return Dates(np.where(coded.spread(are_markers, False, bool), np.nan, raw.seconds))
    pairs = zip(coded.values, are_markers, strict=True)
    return replace(coded, values=[None if is_marker else value for value, is_marker in pairs])
