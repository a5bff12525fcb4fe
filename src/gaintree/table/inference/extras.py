"""Reading the columns that say how rows depend on each other: `groups` and `time`.

Neither is a predictor. Each becomes one of a dataset's `extras`, in the same way for a training
table, for one part of a large table, and for later rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.formatting import category_text, rows_text
from gaintree.model.schema import Schema
from gaintree.table.inference.column_types import infer_column
from gaintree.table.messages import quoted
from gaintree.table.missing import blanked
from gaintree.table.names import Finder
from gaintree.table.parsing.numbers import is_marker
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Numbers, Raw, Table

ROLES = ("groups", "time")
NO_GROUPS = "groups=False (--groups none)"
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_LETTERS_HASHED = 64


def group_keys(raw: Raw, first_row: int | None = None) -> np.ndarray:
    """A key for each row that is equal where the cells are, apart from case and padding.

    A row without a value is a group of its own. For one part of a large table, `first_row` is the
    number of its first row, and the keys are hashes, which agree between parts. Otherwise they are
    numbered from 0, in an order that does not depend on that of the rows.
    """
    coded = raw.coded()
    keys = _hashes(np.array(coded.values, np.float64) if _are_floats(raw) else coded.values)
    if first_row is None:
        first_row = len(keys)
        keys = np.where(keys == MISSING, MISSING, np.unique(keys, return_inverse=True)[1])
    keys = coded.spread(keys, MISSING, np.int64)
    missing = (keys == MISSING).nonzero()[0]
    keys[missing] = first_row + missing
    return keys


def _are_floats(raw: Raw) -> bool:
    """Whether its numbers are exact as float64, which long identifiers are not."""
    return isinstance(raw, Numbers) and bool(
        raw.values.dtype.kind == "f" or np.abs(raw.values).max(initial=0) < 2**53
    )


def _text_of(value: Any) -> str:
    return "" if value is None else category_text(value)


def _hashes(values: Any) -> np.ndarray:
    """A 62-bit hash of each distinct value, or MISSING for one that stands for a missing cell."""
    words: np.ndarray
    if isinstance(values, np.ndarray):
        words, missing = (values + 0.0).view(np.uint64)[:, None], []
    else:
        texts = [each if type(each) is str else _text_of(each) for each in values]
        texts = [*map(str.lower, map(str.strip, texts))]
        # No marker ends in a digit, which spares most identifiers the slower test.
        missing = [at for at, t in enumerate(texts) if not t[-1:].isdigit() and is_marker(t)]
        half = _LETTERS_HASHED // 2
        letters = np.array([t if len(t) <= 2 * half else t[:half] + t[-half:] for t in texts], str)
        words = letters.view(np.uint32).reshape(len(texts), letters.itemsize // 4)
    hashes = np.zeros(len(words), np.uint64)
    for word in words.T:  # padding is skipped, so that a hash does not depend on the longest text
        mixed = (hashes ^ word) * _MULTIPLIER
        hashes = np.where(word > 0, mixed ^ (mixed >> np.uint64(32)), hashes)
    keys = (hashes >> np.uint64(2)).astype(np.int64)
    keys[missing] = MISSING
    return keys


def time_column(raw: Raw, name: str, table: Table) -> tuple[Column, np.ndarray]:
    """How a training table's `time` is read, and each row's time."""
    column, values = infer_column(raw, name, table)
    return checked_time(column), _earliest_if_missing(values)


def checked_time(column: Column) -> Column:
    if column.has_categories:
        raise GaintreeError(
            _(
                "`time` needs dates or numbers, but {name} contains text, such as {example}. "
                "Write each period as a date or a number."
            ).format(name=quoted(column.name), example=quoted(next(iter(column.categories), "")))
        )
    return column


def _earliest_if_missing(times: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(times), -np.inf, times).astype(np.float64, copy=False)


def read_extras(
    table: Table, schema: Schema, first_row: int | None = None
) -> dict[str, np.ndarray]:
    """Those of a schema's groups and time that a table has. See `group_keys` for `first_row`."""
    extras, finder = {}, Finder(table.names)
    for role, column in schema.extras:
        if role not in ROLES or (at := finder.get(column.name)) is None:
            continue
        if role == "groups":
            extras[role] = group_keys(blanked(table.column(at), table.missing_values), first_row)
        else:
            extras[role] = _earliest_if_missing(read_quantities(table.column(at), column, table)[0])
    return extras


def extent_of(values: np.ndarray) -> tuple[Any, Any, int]:
    """The least and the greatest of some groups' keys or times, and how many times are missing."""
    known = values[values > -np.inf]
    return (
        (known.min(), known.max(), len(values) - len(known))
        if len(known)
        else (np.inf, -np.inf, len(values))
    )


def check_extra(role: str, name: str, extents: Sequence[tuple[Any, Any, int]]) -> None:
    """Refuse groups or times by which no row could be held out, and mention missing times.

    `extents` has the `extent_of` each part of the table.
    """
    lows, highs, missing = zip(*extents, strict=True)
    if min(lows) >= max(highs):
        message = _(
            "`{option}` needs at least two different values, so that some rows can be held out, "
            "but {name} has only one."
        )
        raise GaintreeError(message.format(option=role, name=quoted(name)))
    if n_without_time := sum(missing):
        message = _(
            "The time column {name} is missing in {rows}. Such rows count as the earliest: they "
            "are used for training, and never for testing."
        )
        notify(message.format(name=quoted(name), rows=rows_text(n_without_time)))
