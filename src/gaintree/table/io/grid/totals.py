"""Telling totals and subtotals from data: a word such as "Total" is not enough, a sum must fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.table.io.values import column_of_list
from gaintree.table.names import plain_form
from gaintree.table.parsing.columns import is_quantity, number_of
from gaintree.table.raw import Raw

Row = Sequence[Any]
_WORDS = {"total", "totals", "grandtotal", "subtotal"}
_WORDS |= {"合计", "总计", "小计", "合計", "總計", "小計"}
_COLUMNS_JUDGED = 10
_ROUNDING = 0.005
"""The share by which a printed total may differ from the sum of the rounded cells above it."""


def is_total_word(cell: Any) -> bool:
    return isinstance(cell, str) and "".join(plain_form(cell).lower().split()).rstrip(":") in _WORDS


def places_of_numbers(row: Row) -> list[int]:
    """The first columns in which a row might state a total."""
    return [at for at, cell in enumerate(row) if is_quantity(cell)][:_COLUMNS_JUDGED]


def sums_of(column: Raw) -> np.ndarray:
    """The sum of a column's numbers if read with a decimal point, and with a decimal comma."""
    coded = column.coded()
    numbers = np.array([[number_of(cell, mark) for cell in coded.values] for mark in ".,"], float)
    return np.where(np.isfinite(numbers), numbers * coded.counts(), 0).sum(axis=1)


def states_sum(cell: Any, sums: np.ndarray) -> bool:
    stated = np.array([number_of(cell, mark) for mark in ".,"], float)
    return bool((np.isclose(sums, stated, _ROUNDING) & (stated != 0)).any())


def subtotal_column(rows: Sequence[Row]) -> int | None:
    """The column whose word marks subtotals, if each marked row adds up the group above it."""
    for column in range(min(len(rows[0]), _COLUMNS_JUDGED) if rows else 0):
        marked = [at for at, row in enumerate(rows) if is_total_word(row[column])]
        # A grand total follows a subtotal at once, and so has no group of its own.
        groups = [rows[a + 1 : b + 1] for a, b in zip([-1, *marked], marked, strict=False)]
        groups = [group for group in groups if len(group) > 1]
        if len(groups) > 1 and max(map(len, groups)) > 2 and all(map(_adds_up, groups)):
            return column
    return None


def _adds_up(rows: Sequence[Row]) -> bool:
    *group, total = rows
    return any(
        states_sum(total[at], sums_of(column_of_list([row[at] for row in group], "")))
        for at in places_of_numbers(total)
    )
