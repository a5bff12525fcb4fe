"""One column of a table, and how its values are encoded as numbers.

    kind        encoded as                                       missing
    number      a float                                          NaN
    date        seconds since 1970-01-01, without a time zone    NaN
    time        seconds since midnight                           NaN
    category    its code, which is its index in `categories`     MISSING
    binned      the code of the interval that the number is in   MISSING

A category that training did not have is encoded as UNSEEN.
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
    """How the column's text was parsed in training, such as its unit. New rows are parsed alike."""
    missing_values: tuple[str, ...] = ()
    """Texts that mean "missing" in this column, besides the usual ones for its kind."""
    spellings: tuple[str, ...] = field(default=(), compare=False)
    """Other ways in which training wrote the values, so that exported code can accept them.

    These are the rarer spellings of categories, such as "paris", or the forms of numbers, dates or
    times, such as "$1,111.11".
    """
    task: str = ""
    """For a target, the name of its kind, unless that is plain classification or regression."""
    curve_times: tuple[float, ...] = ()
    """For a survival target, the rising times at which each node's curve is kept."""

    @property
    def has_categories(self) -> bool:
        return self.kind in ("category", "binned")

    @property
    def is_flag(self) -> bool:
        """Whether its categories are false and true."""
        return [type(category) for category in self.categories[:3]] == [bool, bool]

    @property
    def takes_any_number(self) -> bool:
        """Whether a new cell that is a number already can be used without any check.

        It cannot if it might be a marker for missing, or a percentage that lacks its sign.
        """
        return not self.missing_values and "percent_limit" not in self.reading

    @property
    def missing_numbers(self) -> list[float]:
        """The `missing_values` that are numbers, such as -999."""
        return [] if self.kind in ("date", "time") else numbers_among(self.missing_values)

    @property
    def units(self) -> tuple[str, ...]:
        """The spellings of the unit that follows its numbers, longest first."""
        return unit_spellings(str(self.reading["unit"])) if "unit" in self.reading else ()


def numbers_among(texts: Iterable[str]) -> list[float]:
    """The finite numbers that some of the texts spell. The other texts are skipped."""
    numbers = []
    for text in texts:
        with suppress(ValueError):
            numbers.append(float(text))
    return list(filter(isfinite, numbers))


def unit_spellings(unit: str) -> tuple[str, ...]:
    """The plural and singular of an English unit, or else just the unit.

    A single letter has no plural: "ms" is not the plural of "m".
    """
    singular = unit[:-1] if unit[-1:] in ("s", "S") else unit
    return (singular + "s", singular) if len(singular) > 1 and singular.isascii() else (unit,)
