"""Applying a decided `Column` to cells."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from gaintree.errors import GaintreeError, held_notices, notify
from gaintree.model.schema import MISSING, UNSEEN, Column
from gaintree.table.encoding.level_matching import matcher_of
from gaintree.table.inference.levels import as_category
from gaintree.table.messages import counted, listed, quoted
from gaintree.table.parsing.columns import Settled, parse_dates, parse_numbers
from gaintree.table.raw import ROWS_FOR_POLARS, Dates, Numbers, Raw, Table, Text

T = TypeVar("T")
_ROWS_FOR_THREADS = 100_000


def per_column(work: Callable[[int], T], indexes: Sequence[int], n_rows: int) -> list[T]:
    """Do the work on each column, in threads if they are long. Notices keep the columns' order."""
    if n_rows < _ROWS_FOR_THREADS or len(indexes) < 2:
        return [work(index) for index in indexes]
    from gaintree.threads import Threads, asked_threads, count_threads

    def quietly(index: int) -> tuple[T, list[str]]:
        with held_notices() as notices:
            return work(index), notices

    with Threads(min(count_threads(asked_threads.get()), 8)) as threads:
        results = threads.map(quietly, indexes)
    for _, notices in results:
        for notice in notices:
            notify(notice)
    return [result for result, _ in results]


def read_quantities(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, Settled]:
    """The cells of a column that must be numbers or dates, and how they were written."""
    is_date = column.kind == "date"
    if isinstance(raw, Dates) and is_date:
        return raw.seconds, {}
    if isinstance(raw, Numbers) and not is_date:
        return raw.floats(), {}
    if isinstance(raw, Text) and table.n_rows > ROWS_FOR_POLARS:
        from gaintree.table.parsing.polars_casts import cast_dates, cast_numbers

        if cast := (cast_dates if is_date else cast_numbers)(raw.series, table, column.reading):
            return cast
    coded = raw.coded()
    if coded.declared:
        coded = coded.without_unused()
    parsed = (parse_dates if is_date else parse_numbers)(coded, column.name, table, column.reading)
    if parsed.words:
        what = "dates" if is_date else "numbers"
        if not column.reading.get("lenient"):
            raise GaintreeError(
                f"Column {quoted(column.name)} must hold {what}, but holds "
                f"{parsed.first_word(table)}. Correct that cell, or leave it empty."
            )
        notify(
            f"In column {quoted(column.name)}, "
            f"{counted(len(coded.rows_holding(parsed.words)), 'cell')} could not be read as "
            f"{what} and became missing, such as {parsed.first_word(table)}."
        )
    return parsed.per_row(), parsed.reading


def bin_codes(values: np.ndarray, column: Column) -> np.ndarray:
    codes = np.searchsorted(np.array(column.bins), values, side="right").astype(np.int32)
    codes[np.isnan(values)] = MISSING
    return codes


def encode_column(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, str]:
    """The cells encoded, and a phrase about any categories that training never met."""
    if column.kind != "category":
        values, _ = read_quantities(raw, column, table)
        return (bin_codes(values, column) if column.kind == "binned" else values), ""
    coded = raw.coded()
    per_value = list(map(matcher_of(column).code, coded.values))
    unseen = ""
    if UNSEEN in per_value:
        counts = coded.counts() * (np.array(per_value) == UNSEEN)
        if counts.any():
            strangers = [
                as_category(coded.values[code]) for code in np.flatnonzero(counts).tolist()
            ]
            unseen = unseen_phrase(column, strangers, int(counts.sum()))
    return coded.spread(per_value, MISSING, np.int32), unseen


def unseen_phrase(column: Column, values: Sequence[object], n_rows: int) -> str:
    return f"column {quoted(column.name)} has {listed(values)} in {counted(n_rows, 'row')}"


def notify_unseen(phrases: Sequence[str]) -> None:
    if phrases:
        more = f"; and {counted(len(phrases) - 10, 'more column')}" if len(phrases) > 10 else ""
        notify(f"Unseen values, never met in training: {'; '.join(phrases[:10])}{more}.")
