"""The values that one cell of a row could take instead, as a person would type them."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.explain.values import OwnValues
from gaintree.model.cautions import Range
from gaintree.model.column import MISSING, Category, Column
from gaintree.model.condition import Condition, Interval
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import SHOW_CLOCK
from gaintree.model.text.wording import plain_quantity
from gaintree.table.moments import FIRST, LAST

OWN = 1
"""In a set of alternatives, the bit of the row's own value."""
# Distances, beside a number's, which is the share of its range that it moves.
_OTHER_CATEGORY, _FINER_THAN_TRAINING, _EMPTIED = 0.5, 2.0, 4.0
_DAY = 86_400
_LIMITS = {"date": (FIRST - 1, LAST), "time": (-1e-9, _DAY - 1e-6)}


class Cell(NamedTuple):
    """A row's own value in one column."""

    encoded: float
    value: Category | None
    """A date or a time is text, and None is a missing value."""
    number: float = math.nan
    """Of a number, a date, a time or a binned number."""
    is_float32: bool = False
    """Whether it is held as a float32, to which a new value would be rounded too."""


def own_cells(fitted: Fitted, cells: Cells, own: OwnValues) -> dict[int, Cell]:
    """Those of one row, by the schema columns that the model tests."""
    found = {}
    for index in fitted.used_columns:
        column, encoded = fitted.schema.columns[index], cells.columns[index]
        if column.kind == "category":
            places, categories = own.categories(index)
            found[index] = Cell(encoded.item(), categories[places[0]])
        else:
            number = float(own.numbers(index)[0])
            value = None if math.isnan(number) else plain_quantity(column, number)
            found[index] = Cell(encoded.item(), value, number, encoded.dtype == np.float32)
    return found


class Alternative(NamedTuple):
    distance: float
    encoded: float
    value: Category | None


class Alternatives:
    """One for each set of values that the model treats alike: the row's own, then nearest first.

    A set of them is the bits of an integer, so its lowest bit is the least change.
    """

    def __init__(self, fitted: Fitted, index: int, cell: Cell) -> None:
        column, shape = fitted.schema.columns[index], fitted.shape
        if column.kind == "category":
            others = list(_categories(column, int(cell.encoded)))
        else:
            cuts = column.bins or _thresholds(fitted, index)
            others = list(_quantities(column, cuts, fitted.ranges.get(index), cell))
        may_be_empty = (
            not isinstance(shape, RuleList)
            and (shape.saw_missing & (shape.missing_to >= 0))[shape.column == index].any()
        )
        if may_be_empty and cell.value is not None:
            others.append(Alternative(_EMPTIED, MISSING if column.has_categories else np.nan, None))
        others.sort(key=lambda other: other.distance)
        self._all = [Alternative(0.0, cell.encoded, cell.value), *others]
        dtype = np.int32 if column.has_categories else np.float64
        self._encoded = np.array([each.encoded for each in self._all]).astype(dtype)
        self.every = (1 << len(self._all)) - 1

    def passing(self, condition: Condition) -> int:
        bits = np.packbits(condition.holds(self._encoded), bitorder="little")
        return int.from_bytes(bits.tobytes(), "little")

    def nearest(self, members: int) -> Alternative:
        return self._all[(members & -members).bit_length() - 1]


def _categories(column: Column, own: int) -> Iterator[Alternative]:
    for code, category in enumerate(column.categories):
        if code != own:
            steps = abs(code - own) / len(column.categories)
            distance = steps if column.ordered and own >= 0 else _OTHER_CATEGORY
            yield Alternative(distance, code, category)


def _thresholds(fitted: Fitted, index: int) -> list[float]:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        tests = (c for rule in shape.rules for c in rule if c.column == index)
        ends = [end for c in tests if isinstance(c, Interval) for end in (c.low, c.high)]
    else:
        ends = shape.threshold[shape.column == index].tolist()
    return sorted(set(filter(math.isfinite, ends)))


def _quantities(
    column: Column, cuts: Sequence[float], trained: Range | None, cell: Cell
) -> Iterator[Alternative]:
    """Between each two cuts, the round value nearest to the row's own."""
    known = [number for number in (*cuts, cell.number) if math.isfinite(number)] or [0.0]
    least, most, step = trained[:3] if trained else (min(known), max(known), 0.0)
    width = min(most - least, 1e300) or abs(most) or 1.0
    start = cell.number if math.isfinite(cell.number) else least / 2 + most / 2
    units = _units(column, width, step or (0.0 if trained else _guessed_step(known)))
    if column.kind == "binned":  # whose intervals are closed on the left
        cuts = [math.nextafter(cut, -math.inf) for cut in cuts]
    first, last = _LIMITS.get(column.kind, (-math.inf, math.inf))
    for code, (low, high) in enumerate(pairwise([first, *cuts, last])):
        if low < cell.number <= high:
            continue
        for unit, number in _round_numbers(min(max(start, low), high), units):
            held = float(np.float32(number)) if cell.is_float32 and abs(number) < 1e38 else number
            if low < number <= high and low < held <= high and number not in column.missing_numbers:
                distance = min(abs(number - start) / width, 1)
                distance += _FINER_THAN_TRAINING * (unit < step * 0.99)
                encoded = code if column.kind == "binned" else number
                yield Alternative(distance, encoded, _typed(column, number))
                break


def _guessed_step(numbers: Sequence[float]) -> float:
    """Without a training range: whole numbers, if all that is known suits them."""
    return float(all(number % 0.5 == 0 for number in numbers) and max(map(abs, numbers)) >= 1)


def _units(column: Column, width: float, step: float) -> list[float]:
    """What a value should be a multiple of, from the roundest down."""
    if column.kind in SHOW_CLOCK:
        by_day = column.kind == "date" and (step == _DAY or not _DAY / 24 <= width <= 14 * _DAY)
        return [*([_DAY, 3600] if by_day else []), 60, 1, 1e-3, 1e-6]
    first = round(math.log10(step)) if step else math.floor(math.log10(width)) - 2
    return [10.0**power for power in range(first, max(first - 18, -308), -1)]


def _round_numbers(near: float, units: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Each unit with its multiples around a number, nearest first; at last, its very neighbours."""
    for unit in units:
        if abs(near) < unit * 2**53:
            digits, middle = max(0, -round(math.log10(unit))), round(near / unit)
            multiples = [round((middle + by) * unit, digits) + 0.0 for by in (0, -1, 1, -2, 2)]
            yield from ((unit, each) for each in sorted(multiples, key=lambda m: abs(m - near)))
    yield from ((0.0, each) for each in (near, math.nextafter(near, math.inf)))


def _typed(column: Column, number: float) -> Category:
    is_whole = column.kind not in SHOW_CLOCK and number.is_integer() and abs(number) < 2**53
    return int(number) if is_whole else plain_quantity(column, number)
