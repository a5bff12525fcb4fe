"""Columns from which nothing can be learned: identifiers and constants."""

import numpy as np

from gaintree.model.dataset import Cells
from gaintree.model.schema import Column
from gaintree.table.raw import Table

_IDENTIFIER_ROWS = 8
IDENTIFIER_SHARE = 0.95


def is_identifier(
    column: Column, values: np.ndarray, is_suspect: bool, table: Table, index: int
) -> bool:
    """Numbers can be identifiers only where the name, or the lack of one, makes them suspect."""
    enough = IDENTIFIER_SHARE * len(values)
    if len(values) < _IDENTIFIER_ROWS or column.reading.get("exact"):
        return False
    if column.kind == "category":
        return len(column.categories) >= enough
    if column.kind != "number" or not is_suspect or (values > np.floor(values)).any():
        return False
    if (np.abs(values) >= 2**53).any():  # floats cannot tell such long numbers apart
        return len(table.column(index).coded().values) >= enough
    return len(np.unique(values[~np.isnan(values)])) >= enough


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
