"""The columns that a model was fitted on, and how their values are encoded.

A number is a float, with NaN for missing. A date is a number: seconds since 1970-01-01, without a
time zone. A category or a bin is the index of its category, or MISSING or UNSEEN.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

MISSING = -1
UNSEEN = -2

Category = str | int | float | bool
Kind = Literal["number", "date", "category", "binned"]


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

    @property
    def has_categories(self) -> bool:
        return self.kind in ("category", "binned")


@dataclass(frozen=True)
class Schema:
    """The predictors in table order, and the target: a category, or a number for regression."""

    columns: tuple[Column, ...]
    target: Column
    source_names: tuple[str, ...]
    """Every column of the training table, left out or not: the order of rows without names."""

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "number"

    @property
    def classes(self) -> tuple[Category, ...]:
        return self.target.categories

    @cached_property
    def class_array(self) -> np.ndarray:
        """The classes in an array that keeps their type. Text is held as Python strings."""
        types = {type(label) for label in self.classes}
        is_plain = len(types) == 1 and str not in types
        return np.array(self.classes, dtype=None if is_plain else object)

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {column.name: index for index, column in enumerate(self.columns)}
