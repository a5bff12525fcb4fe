"""One column of a table, and how its values are encoded.

A number is a float, with NaN for missing. A date is a number: seconds since 1970-01-01, without a
time zone. A time of day is seconds since midnight. A category or a bin is the index of its
category, or MISSING or UNSEEN.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import isfinite
from typing import Literal

from gaintree.kernels.records import MISSING_CODE

MISSING = MISSING_CODE
UNSEEN = -2
Category = str | int | float | bool
Kind = Literal["number", "date", "time", "category", "binned"]


@dataclass(frozen=True)
class Column:
    """One predictor, or the target."""

    name: str
    kind: Kind
    categories: tuple[Category, ...] = ()
    """A category's values, or the labels of a binned number's intervals, in their order."""
    ordered: bool = False
    """Whether two-way splits must keep the order of `categories`. True for bins."""
    bins: tuple[float, ...] = ()
    """Rising cut points of left-closed intervals: category i holds bins[i-1] <= x < bins[i]."""
    reading: Mapping[str, str | bool] = field(default_factory=dict)
    """What the table layer settled about this column's text, so that prediction reads alike."""
    missing_values: tuple[str, ...] = ()
    """Cells that are missing here, beside those that are in every column of its kind."""
    spellings: tuple[str, ...] = field(default=(), compare=False)
    """For exports to know: the rarer spellings of its categories in training, such as "paris"; or
    the forms of its numbers, dates or times, such as "$1,111.11"."""
    task: str = ""
    """For a target, the name of its kind, unless that is plain classification or regression."""

    @property
    def has_categories(self) -> bool:
        return self.kind in ("category", "binned")

    @property
    def is_flag(self) -> bool:
        """Whether its categories are false and true."""
        return [type(category) for category in self.categories[:3]] == [bool, bool]

    @property
    def takes_any_number(self) -> bool:
        """Whether a cell that comes as a number is used as it is, with nothing to check."""
        return not self.missing_values and "percent_limit" not in self.reading

    @property
    def missing_numbers(self) -> list[float]:
        return [] if self.kind in ("date", "time") else numbers_among(self.missing_values)

    @property
    def units(self) -> tuple[str, ...]:
        """The spellings of the unit that follows its numbers, longest first."""
        return unit_spellings(str(self.reading["unit"])) if "unit" in self.reading else ()


def numbers_among(texts: Iterable[str]) -> list[float]:
    numbers = []
    for text in texts:
        with suppress(ValueError):
            numbers.append(float(text))
    return list(filter(isfinite, numbers))


def unit_spellings(unit: str) -> tuple[str, ...]:
    """An English unit may be singular or plural, but "ms" is not the plural of "m"."""
    singular = unit[:-1] if unit[-1:] in ("s", "S") else unit
    return (singular + "s", singular) if len(singular) > 1 and singular.isascii() else (unit,)
