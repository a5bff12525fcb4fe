"""Columns whose cells are both numbers and labels: codes with value labels, and pandas periods.

Training takes such a column as its source suggests. New rows are read in whichever form the model
learned, since a few rows, or a file of another format, may suggest the other.
"""

import sys
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.model.column import Column
from gaintree.table.raw import Coded, Dates, Numbers, Raw, RowIndex


@dataclass(frozen=True, kw_only=True)
class _Twofold:
    usual: Raw
    numbers: Raw
    labels: Coded

    def take(self, rows: RowIndex) -> Any:
        return twofold(self.usual.take(rows), self.numbers.take(rows), self.labels.take(rows))


@dataclass(frozen=True)
class _AsCoded(_Twofold, Coded):
    pass


@dataclass(frozen=True)
class _AsNumbers(_Twofold, Numbers):
    pass


@dataclass(frozen=True)
class _AsDates(_Twofold, Dates):
    def coded(self) -> Coded:
        return self.labels


_KINDS: dict[type, Any] = {Coded: _AsCoded, Numbers: _AsNumbers, Dates: _AsDates}


def twofold(usual: Raw, numbers: Raw, labels: Coded) -> Raw:
    """A column that behaves as `usual` does, and remembers its two forms."""
    raw: Raw = _KINDS[type(usual)](**vars(usual), usual=usual, numbers=numbers, labels=labels)
    return raw


def form_for(raw: Raw, column: Column) -> Raw:
    """The form of the cells that suits a column whose kind is decided."""
    if not isinstance(raw, _Twofold) or column.kind == "date":
        return raw
    has_text = column.kind == "category" and any(isinstance(c, str) for c in column.categories)
    return raw.labels if has_text and "cuts" not in column.reading else raw.numbers


def column_of_periods(periods: Any, stored: Raw | None = None) -> Raw:
    """Each period is the date on which it starts. `stored` are a file's numbers for them."""
    codes, distinct = periods.factorize()
    labels = Coded(codes.astype(np.int32), list(map(str, distinct)))
    starts = Dates.of(distinct.to_timestamp(how="start").to_numpy()).seconds
    return twofold(Dates(labels.spread(starts, np.nan, np.float64)), stored or labels, labels)


def periods_among(values: Sequence[Any], types: Set[type]) -> Raw | None:
    """The column, if its cells are pandas periods of one length."""
    pandas = sys.modules.get("pandas")
    if pandas is None or pandas.Period not in types:
        return None
    array = pandas.array(list(values))
    return column_of_periods(array) if isinstance(array.dtype, pandas.PeriodDtype) else None
