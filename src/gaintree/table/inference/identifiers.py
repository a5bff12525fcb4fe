"""Columns from which nothing can be learned: identifiers and constants."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gaintree.model.dataset import Cells
from gaintree.model.schema import Column
from gaintree.table.names import names_an_identifier
from gaintree.table.raw import Table

_IDENTIFIER_ROWS = 8
IDENTIFIER_SHARE = 0.95
CONSTANT_COLUMNS = "constant_columns"
"""The subject of the notice that lists them."""


def suspect_names(table: Table) -> frozenset[str]:
    """The columns whose name, or lack of one, says that whole numbers there may be identifiers."""
    named = _named_like_identifiers(table.names) if table.has_names else frozenset()
    return table.blank_names | named


@lru_cache(maxsize=4)
def _named_like_identifiers(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(names_an_identifier, names))


def is_identifier(
    column: Column, values: np.ndarray, is_suspect: bool, n_rows: int, count: Callable[[], float]
) -> bool:
    """Whether nearly every row has its own category, or its own whole number in a suspect column.

    `values` may be a sample. `count` gives the whole column's number of distinct values, and is
    called only if that decides.
    """
    if n_rows < _IDENTIFIER_ROWS or column.reading.get("exact"):
        return False
    may_be = column.kind == "category" or (
        column.kind == "number" and is_suspect and not (values > np.floor(values)).any()
    )
    return may_be and count() >= IDENTIFIER_SHARE * n_rows


def count_distinct(column: Column, values: np.ndarray, table: Table, index: int) -> int:
    if column.kind == "category":
        return len(column.categories)
    if (np.abs(values) >= 2**53).any():  # floats cannot tell such long numbers apart
        return len(table.column(index).coded().values)
    return len(np.unique(values[~np.isnan(values)]))


def _differs(cells: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Per column, whether any cell differs from the first. Missing counts as a value."""
    return np.asarray(((cells != first) & ((cells == cells) | (first == first))).any(axis=0))


def constant_columns(cells: Cells) -> list[int]:
    """Most columns show a second value within a few rows, and are not read further."""
    matrix = cells.matrix
    if matrix is None:
        return [
            index
            for index, values in enumerate(cells.columns)
            if not (values[0] < values[-1] or values[0] > values[-1])
            and not _differs(values[:64], values[0])
            and not _differs(values, values[0])
        ]
    undecided = (~_differs(matrix[1:16], matrix[0])).nonzero()[0]
    start = 16
    while len(undecided) and start < len(matrix):
        stop = start + min(4 * start, 1_000_000 // len(undecided) + 1)
        undecided = undecided[~_differs(matrix[start:stop, undecided], matrix[0, undecided])]
        start = stop
    return undecided.tolist()
