"""The predictors and the target that a model was fitted on.

A `Schema` is like scikit-learn's `feature_names_in_` and `classes_` together with the fitted
encoders: it holds what is needed to read and encode new rows just as the training rows were. Trees
and conditions refer to a column by its index in `columns`.
"""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from gaintree.model.column import Category, Column
from gaintree.model.targets import TargetKind, kind_named
from gaintree.options.reading import Task


@dataclass(frozen=True)
class Appearance:
    """The layout of the training file, kept because a file of a few new rows may not reveal it."""

    has_header: bool | None = None
    """None if the table did not come from a text file or a workbook."""
    separator: str | None = None
    n_subheaders: int = 0
    """The number of further header rows, such as units, under the names."""
    is_literal: bool = False
    """Whether comments, single quotes and further header rows were read as ordinary cells."""


@dataclass(frozen=True)
class Schema:
    """The predictors in table order, and the target, which is a category or a number."""

    columns: tuple[Column, ...]
    target: Column
    source_names: tuple[str, ...]
    """The names of all the training table's columns, even those that were left out.

    New rows that come without names are taken to be in this order.
    """
    appearance: Appearance = field(default=Appearance(), compare=False)
    extras: tuple[tuple[str, Column], ...] = ()
    """The columns that are neither predictors nor the target, each after its role: see
    `Dataset.extras`. A group's name may identify a person, so only a treatment has categories: the
    labels of its control and its treated arm."""

    def extra(self, role: str) -> Column | None:
        return dict(self.extras).get(role)

    @property
    def companion_role(self) -> str | None:
        """The role "exposure", "event" or "treatment", if such a column goes with the target."""
        role = self.target_kind.companion
        return role if role in dict(self.extras) else None

    @property
    def task(self) -> Task:
        """The name of the kind of target."""
        plain = "classification" if self.target.has_categories else "regression"
        return cast(Task, self.target.task or plain)

    @cached_property
    def target_kind(self) -> TargetKind:
        """The object that knows everything that differs between kinds of target."""
        return kind_named(self.task)(self.target)

    @property
    def classes(self) -> tuple[Category, ...]:
        """The class labels, in the order of their codes. Empty for a numeric target."""
        return self.target.categories

    @cached_property
    def class_array(self) -> np.ndarray:
        """The classes in an array that keeps their type. Text is held as Python strings."""
        types = {type(label) for label in self.classes}
        is_plain = len(types) == 1 and str not in types
        return np.array(self.classes, dtype=None if is_plain else object)

    @cached_property
    def index_of(self) -> dict[str, int]:
        """Each predictor's index in `columns`, by name."""
        return {column.name: index for index, column in enumerate(self.columns)}

    def without_unused_values(self, used: Container[int]) -> "Schema":
        """The same schema, with categories and spellings only for the column indices in `used`.

        Any other column may hold people's names or private notes, which must not be shared with a
        model. True, false and the labels of bins are kept. If there is nothing to remove, the
        result is this very object.
        """

        def emptied(column: Column) -> Column:
            keeps_categories = column.kind != "category" or column.is_flag
            if not column.spellings and (keeps_categories or not column.categories):
                return column
            return replace(
                column, categories=column.categories if keeps_categories else (), spellings=()
            )

        columns = tuple(
            column if index in used else emptied(column)
            for index, column in enumerate(self.columns)
        )
        is_same = all(new is old for new, old in zip(columns, self.columns, strict=True))
        return self if is_same else replace(self, columns=columns)
