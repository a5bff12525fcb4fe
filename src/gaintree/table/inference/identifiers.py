"""Columns from which nothing can be learned: identifiers, row counters, free text and constants."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from gaintree.model.column import Column
from gaintree.model.dataset import Cells, is_missing
from gaintree.table.names import names_an_identifier, plain_form
from gaintree.table.parsing.columns import number_of
from gaintree.table.parsing.units import digit_pattern
from gaintree.table.raw import Dates, Numbers, Raw, Table, Text

_IDENTIFIER_ROWS = 8
IDENTIFIER_SHARE = 0.95
_WORD = r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+"  # Chinese words average two characters
IDENTIFIER, ROW_COUNTER = "identifier", "row counter"
ROW_NAMES, FREE_TEXT = "row names", "free text"
NUMBERS_IN_TEXT = "numbers_in_text"
CONSTANT_COLUMNS = "constant_columns"
"""The subject of the notice that lists them."""
_SAMPLE = 200
_MOST_PATTERNS, _SHARE_COVERED = 4, 0.8
_MOST_LETTERS = 10  # any more make a sentence
_DATE = r"\D{0,10}(?:19|20)\d\d[-/.年][01]?\d[-/.月][0-3]?\d(?![-\d])"


def suspect_names(table: Table) -> frozenset[str]:
    """The columns whose name, or lack of one, says that whole numbers there may be identifiers."""
    named = _named_like_identifiers(table.names) if table.has_names else frozenset()
    return table.blank_names | named


@lru_cache(maxsize=4)
def _named_like_identifiers(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(names_an_identifier, names))


def why_useless(
    column: Column, values: np.ndarray, table: Table, index: int, is_suspect: bool
) -> str | None:
    if table.has_row_names and index == 0:
        return ROW_NAMES
    count = partial(_count_distinct, column, values, table, index)
    # Under an identifier's name, the rows that lack a value say nothing against it.
    n_rows = int(np.count_nonzero(~is_missing(values))) if is_suspect else table.n_rows
    if is_identifier(column, values, is_suspect, n_rows, count):
        return why_distinct(column, is_suspect)
    if index == 0 and _heads_a_tiny_table(column, values, table, is_suspect):
        return IDENTIFIER
    if column.kind != "category" or column.reading.get("exact"):
        return ROW_COUNTER if _is_row_counter(column, values, table, index, is_suspect) else None
    if table.findings.free_text is not None:
        is_prose = column.name in table.findings.free_text
    else:
        is_prose = is_free_text(column.categories, lambda: np.bincount(values + 1)[1:])
    return FREE_TEXT if is_prose else None


def why_distinct(column: Column, is_suspect: bool) -> str:
    """Why nearly every row of a column has its own value."""
    is_measured = not is_suspect and holds_numbers_in_text(column.categories)
    return NUMBERS_IN_TEXT if is_measured else IDENTIFIER


def holds_numbers_in_text(values: Sequence[Any]) -> bool:
    """Whether these distinct values hold amounts or dates in a form that is not read.

    They do if they are annotated dates, or short patterns around measurements, such as 12w+6 and
    10-15K. A unit or a decimal point follows a measurement's digits. In a code, such as C1041 or
    555-0142, nothing does.
    """
    sample = [plain_form(str(value)) for value in values[:: len(values) // _SAMPLE + 1]]
    n_dates = sum(re.match(_DATE, text) is not None for text in sample)
    if n_dates > _SHARE_COVERED * len(sample):
        return True
    patterns = Counter(map(digit_pattern, sample))
    n_covered = sum(
        count
        for pattern, count in patterns.most_common(_MOST_PATTERNS)
        if re.search(r"0 ?(?:[^\W\d_]|[%°'\"])|0[.:/]0", pattern)
        and sum(map(str.isalpha, pattern)) <= _MOST_LETTERS
    )
    is_patterned = 2 * len(patterns) <= len(sample)
    return bool(sample) and is_patterned and n_covered >= _SHARE_COVERED * len(sample)


def are_nearly_all_distinct(n_distinct: float, n_rows: int) -> bool:
    return n_rows >= _IDENTIFIER_ROWS and n_distinct >= IDENTIFIER_SHARE * n_rows


def _heads_a_tiny_table(column: Column, values: np.ndarray, table: Table, is_suspect: bool) -> bool:
    """Among so few rows any column may lack repeats, so this takes a name, or D1, D2, D3."""
    if not 3 <= table.n_rows < _IDENTIFIER_ROWS or len(table.names) < 3:
        return False
    if column.kind == "number":
        is_whole = bool((values == np.floor(values)).all())
        return is_suspect and is_whole and len(np.unique(values)) == table.n_rows
    if column.kind != "category" or column.reading.get("exact"):
        return False
    stem = str(column.categories[0])[:-1] if column.categories else ""
    is_counted = column.categories == tuple(f"{stem}{n + 1}" for n in range(table.n_rows))
    return is_counted or (is_suspect and len(column.categories) == table.n_rows)


def may_hold_identifiers(matrix: np.ndarray) -> bool:
    """From its first rows: whether a column may count rows, or hold long keys or timestamps."""
    head = matrix[:_IDENTIFIER_ROWS]
    is_rising = (head[1:] > head[:-1]).all(axis=0) & (head[0] == np.floor(head[0]))
    return bool(
        (len(head) == _IDENTIFIER_ROWS and is_rising.any()) or (np.abs(head[0]) >= 1e11).any()
    )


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
        is_suspect and _holds_bare_numbers(column) and not (values > np.floor(values)).any()
    )
    return may_be and are_nearly_all_distinct(count(), n_rows)


def _holds_bare_numbers(column: Column) -> bool:
    """A currency or a unit shows an amount, whatever the column is called."""
    return column.kind == "number" and {"signs", "unit", "multipliers"}.isdisjoint(column.reading)


def _count_distinct(column: Column, values: np.ndarray, table: Table, index: int) -> int:
    if column.kind == "category":
        return len(column.categories)
    if (np.abs(values) >= 2**53).any():  # floats cannot tell such long numbers apart
        return len(table.column(index).coded().values)
    return len(np.unique(values[~np.isnan(values)]))


class Run(NamedTuple):
    """Whole numbers that rise from row to row, except where they start again."""

    first: float = 0
    last: float = 0
    length: int = 0
    n_restarts: int = 0

    def followed_by(self, later: "Run") -> "Run":
        if not self.length or not later.length:
            return self if self.length else later
        n_restarts = self.n_restarts + later.n_restarts + (later.first <= self.last)
        return Run(self.first, later.last, self.length + later.length, n_restarts)


def counted_run(raw: Raw, may_restart: bool) -> Run | None:
    """A column's known values, if they are one."""
    if isinstance(raw, Dates):
        return None
    for cells in (raw.take(slice(_IDENTIFIER_ROWS)), raw):
        numbers = _known_numbers(cells)
        n_restarts = int(np.count_nonzero(numbers[1:] <= numbers[:-1]))
        if (n_restarts and not may_restart) or (numbers > np.floor(numbers)).any():
            return None
    if not len(numbers):
        return Run()
    return Run(float(numbers[0]), float(numbers[-1]), len(numbers), n_restarts)


def _known_numbers(raw: Raw) -> np.ndarray:
    if isinstance(raw, Text):
        numbers = raw.series.str.strip_chars().cast(float, strict=False).to_numpy()
    elif isinstance(raw, Numbers):
        numbers = raw.floats()
    else:
        coded = raw.coded()
        numbers = coded.spread(np.array(list(map(number_of, coded.values)), float), np.nan, float)
    return numbers[~np.isnan(numbers)]


def counts_rows(run: Run | None, n_rows: int, is_suspect: bool) -> bool:
    """Some rows may have been deleted. Years and other runs that start later are measurements."""
    if run is None or run.length < max(_IDENTIFIER_ROWS, IDENTIFIER_SHARE * n_rows):
        return False
    if run.n_restarts:
        # A serial number within each class has a few long runs; a visit's number has many short.
        return is_suspect and run.first in (0, 1) and (run.n_restarts + 1) ** 2 <= run.length
    return run.first in (0, 1) and run.last <= 1.25 * run.length


def _is_row_counter(
    column: Column, values: np.ndarray, table: Table, index: int, is_suspect: bool
) -> bool:
    if not _holds_bare_numbers(column) or table.n_rows < _IDENTIFIER_ROWS:
        return False
    if table.findings.counters is not None:
        return column.name in table.findings.counters
    if not is_suspect and not values[0] < values[1] < values[2] < values[3]:
        return False
    run = counted_run(table.whole.column(index), is_suspect)
    return counts_rows(run, table.n_rows, is_suspect)


def is_free_text(values: Sequence[Any], count: Callable[[], np.ndarray]) -> bool:
    """Whether these distinct values are mostly phrases that stand in one row each.

    A stock phrase such as "no contact" may fill many rows. `count` gives each value's rows.
    """
    if len(values) <= _IDENTIFIER_ROWS:
        return False
    sample = [str(value) for value in values[:: len(values) // _SAMPLE + 1]]
    words = sum(len(re.findall(_WORD, text)) for text in sample) / len(sample)
    items = {item.strip() for text in sample for item in re.split("[,;，；、|┋]", text)}
    if words < 3 or 2 * len(items) < len(sample):  # the second are lists of a few choices
        return False
    counts = count()
    n_lone = np.count_nonzero(counts == 1)
    return bool(2 * n_lone >= counts.sum() or (words >= 4 and n_lone >= 0.8 * len(values)))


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
