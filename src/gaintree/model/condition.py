"""Conditions: what a row must satisfy to take a branch or to meet a rule.

A condition is about one column, given by its index in the schema. It is an `Interval`, such as 30 <
age <= 50, or a `CategorySet`, such as colour in {red, blue}. Each also says whether a missing value
passes. Both kinds test one encoded value with `accepts`, and an array of them with `holds`.

This module alone turns a tree's splits into conditions. Rules, explanations, pictures and exports
only render them, so that they all agree.
"""

from collections.abc import Iterable
from functools import reduce
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from gaintree.model import float32
from gaintree.model.column import MISSING, UNSEEN
from gaintree.model.tree import Tree

_FEW_NAMED = 8  # up to this many categories, comparing with each is faster than a look-up table


class Interval(NamedTuple):
    """The condition low < x <= high on a number or date. An infinite end is no bound at all."""

    column: int
    low: float = -inf
    high: float = inf
    missing: bool = False
    """Whether a missing value passes."""

    @property
    def admits_known(self) -> bool:
        """Whether any value that is not missing passes. It is False for "is missing"."""
        return self.low < self.high

    def accepts(self, value: float) -> bool:
        """Whether one value passes. NaN is a missing value."""
        if isnan(value):
            return self.missing
        return value <= self.high and (value > self.low or self.low == -inf)

    def holds(self, values: np.ndarray) -> np.ndarray:
        """`accepts` for an array of values, as a boolean array."""
        if self.high == inf and self.low > -inf:
            passes = values > _comparable(values, self.low)
        else:
            passes = values <= _comparable(values, self.high)
            if self.low > -inf:
                passes &= values > _comparable(values, self.low)
        return passes | np.isnan(values) if self.missing else passes

    def merged(self, other: "Interval") -> "Interval":
        """The condition that both this and `other`, on the same column, hold."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(self.column, low, high, self.missing and other.missing)


def _comparable(values: np.ndarray, threshold: float) -> np.floating:
    """A threshold that divides `values` just as this one does, but is float32 if they are.

    Comparing with a float64 would first convert the whole array.
    """
    wide = np.float64(threshold)
    is_float32 = values.dtype == np.float32 and abs(threshold) < 1e38
    return float32.at_or_below(np.array([wide]))[0] if is_float32 else wide


class CategorySet(NamedTuple):
    """The condition that a category, or the bin of a binned number, is in a set of codes.

    The set is `categories` if `barred` is None. Otherwise it is every training category that is not
    in `barred`, as on a branch that also takes the categories which its node had no rows of.
    """

    column: int
    categories: frozenset[int]
    """The codes that pass. With `barred`, it lists only those that the branch's training rows had.
    """
    barred: frozenset[int] | None = None
    """If given, the codes that fail. Every other training category passes."""
    missing: bool = False
    """Whether a missing value passes."""
    unseen: bool = False
    """Whether a category that did not occur in training passes."""

    @property
    def admits_known(self) -> bool:
        """Whether any value that is not missing may pass. It is False for "is missing"."""
        return bool(self.categories) or self.barred is not None or self.unseen

    def admits(self, category: int) -> bool:
        """Whether the training category with this code passes."""
        return category in self.categories if self.barred is None else category not in self.barred

    def accepts(self, code: float) -> bool:
        """Whether one encoded value passes: a category's code, MISSING or UNSEEN."""
        if code < 0:
            return self.missing if code == MISSING else self.unseen
        return self.admits(int(code))

    def holds(self, codes: np.ndarray) -> np.ndarray:
        """`accepts` for an array of codes, as a boolean array."""
        named = self.categories if self.barred is None else self.barred
        is_open = self.barred is not None
        if 0 < len(named) <= _FEW_NAMED and not (is_open or self.missing or self.unseen):
            return reduce(np.logical_or, (codes == code for code in named))
        # A look-up table by code. MISSING and UNSEEN are negative, so they index its last entries.
        passes = np.full(max(int(codes.max(initial=0)), *named, 0) + 3, is_open)
        passes[list(named)] = not is_open
        passes[MISSING], passes[UNSEEN] = self.missing, self.unseen
        return passes.take(codes)

    def merged(self, other: "CategorySet") -> "CategorySet":
        """The condition that both this and `other`, on the same column, hold."""
        named = self.categories | other.categories
        categories = frozenset(
            category for category in named if self.admits(category) and other.admits(category)
        )
        barred = None if self.barred is None or other.barred is None else self.barred | other.barred
        missing, unseen = self.missing and other.missing, self.unseen and other.unseen
        return CategorySet(self.column, categories, barred, missing, unseen)


Condition = Interval | CategorySet


def branch_conditions(tree: Tree, node: int) -> list[Condition]:
    """The condition of each branch of a split, in the order of its children.

    A row meets at most one. If it meets none, it either stops at this node or goes down every
    branch (see STOP and BLEND in `tree.py`).
    """
    column, branches = int(tree.column[node]), range(tree.n_children[node])
    threshold, missing_to = float(tree.threshold[node]), int(tree.missing_to[node])
    if not isnan(threshold):
        # A third branch, if any, gets an empty interval: it is for missing values alone.
        edges = (-inf, threshold, inf, inf)
        return [Interval(column, edges[b], edges[b + 1], missing_to == b) for b in branches]
    listed = slice(tree.category_start[node], tree.category_start[node + 1])
    categories = tree.categories[listed].tolist()
    members: list[list[int]] = [[] for _ in branches]
    for category, branch in zip(categories, tree.category_branch[listed].tolist(), strict=True):
        members[branch].append(category)
    absent_to, unseen_to = int(tree.absent_to[node]), int(tree.unseen_to[node])
    return [
        CategorySet(
            column,
            frozenset(members[b]),
            frozenset(categories).difference(members[b]) if absent_to == b else None,
            missing_to == b,
            unseen_to == b,
        )
        for b in branches
    ]


def entry_conditions(tree: Tree) -> dict[int, Condition]:
    """For every node but the root, the condition on the branch that leads to it."""
    conditions: dict[int, Condition] = {}
    for node in np.flatnonzero(tree.n_children).tolist():
        conditions.update(zip(tree.children(node), branch_conditions(tree, node), strict=True))
    return conditions


def merge(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Combine conditions that must all hold into one per column, in order of first mention.

    For example, age > 30, income <= 5 and age <= 50 become 30 < age <= 50 and income <= 5.
    """
    by_column: dict[int, Condition] = {}
    for condition in conditions:
        earlier = by_column.get(condition.column)
        # One column's conditions are all of one kind.
        by_column[condition.column] = earlier.merged(condition) if earlier else condition  # type: ignore[arg-type]
    return tuple(by_column.values())
