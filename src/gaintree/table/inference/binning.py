"""Cutting a numeric column into the intervals that the option `bins` gives."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.formatting import show_number
from gaintree.table.categories import bin_codes
from gaintree.table.inference.column_types import Typed
from gaintree.table.messages import contents, quoted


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
                "The bins of {name} must be a list of rising, finite cut points such as [70, 80], "
                "not {cuts}."
            ).format(name=quoted(name), cuts=quoted(cuts))
        )
    return edges.tolist()
