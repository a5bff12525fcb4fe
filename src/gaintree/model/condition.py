"""What a branch asks of a row. Rules, explanations, pictures and exports only render this."""

from collections.abc import Iterable
from functools import reduce
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from gaintree.model import float32
from gaintree.model.column import MISSING, UNSEEN
from gaintree.model.tree import Tree

_FEW_NAMED = 8  # categories, which are quicker to compare with than to look up


class Interval(NamedTuple):
    """low < x <= high on a number or date. An infinite end is no bound at all."""

    column: int
    low: float = -inf
    high: float = inf
    missing: bool = False
    """Whether a missing value passes."""

    @property
    def admits_known(self) -> bool:
        """False for "is missing"."""
        return self.low < self.high

    def accepts(self, value: float) -> bool:
        if isnan(value):
            return self.missing
        return value <= self.high and (value > self.low or self.low == -inf)

    def holds(self, values: np.ndarray) -> np.ndarray:
        if self.high == inf and self.low > -inf:
            passes = values > _like(values, self.low)
        else:
            passes = values <= _like(values, self.high)
            if self.low > -inf:
                passes &= values > _like(values, self.low)
        return passes | np.isnan(values) if self.missing else passes

    def merged(self, other: "Interval") -> "Interval":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(self.column, low, high, self.missing and other.missing)


def _like(values: np.ndarray, threshold: float) -> np.floating:
    """A threshold that parts these values alike and spares widening them."""
    wide = np.float64(threshold)
    is_narrow = values.dtype == np.float32 and abs(threshold) < 1e38
    return float32.at_or_below(np.array([wide]))[0] if is_narrow else wide


class CategorySet(NamedTuple):
    """Membership of a category or a bin, by category code."""

    column: int
    categories: frozenset[int]
    """Levels that pass. With `barred`, only those that training rows brought this way."""
    barred: frozenset[int] | None = None
    """If given, every training category outside it passes."""
    missing: bool = False
    unseen: bool = False
    """Whether a category that training never met passes."""

    @property
    def admits_known(self) -> bool:
        return bool(self.categories) or self.barred is not None or self.unseen

    def admits(self, category: int) -> bool:
        return category in self.categories if self.barred is None else category not in self.barred

    def accepts(self, code: float) -> bool:
        if code < 0:
            return self.missing if code == MISSING else self.unseen
        return self.admits(int(code))

    def holds(self, codes: np.ndarray) -> np.ndarray:
        named = self.categories if self.barred is None else self.barred
        is_open = self.barred is not None
        if 0 < len(named) <= _FEW_NAMED and not (is_open or self.missing or self.unseen):
            return reduce(np.logical_or, (codes == code for code in named))
        # Negative codes index the last two entries.
        passes = np.full(max(int(codes.max(initial=0)), *named, 0) + 3, is_open)
        passes[list(named)] = not is_open
        passes[MISSING], passes[UNSEEN] = self.missing, self.unseen
        return passes.take(codes)

    def merged(self, other: "CategorySet") -> "CategorySet":
        named = self.categories | other.categories
        categories = frozenset(
            category for category in named if self.admits(category) and other.admits(category)
        )
        barred = None if self.barred is None or other.barred is None else self.barred | other.barred
        missing, unseen = self.missing and other.missing, self.unseen and other.unseen
        return CategorySet(self.column, categories, barred, missing, unseen)


Condition = Interval | CategorySet


def branch_conditions(tree: Tree, node: int) -> list[Condition]:
    """One condition per branch. A row meets at most one; if none, it stops here or is blended."""
    column, branches = int(tree.column[node]), range(tree.n_children[node])
    threshold, missing_to = float(tree.threshold[node]), int(tree.missing_to[node])
    if not isnan(threshold):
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
    """The same conjunction with one condition per column, in order of first mention."""
    by_column: dict[int, Condition] = {}
    for condition in conditions:
        earlier = by_column.get(condition.column)
        # One column's conditions are all of one kind.
        by_column[condition.column] = earlier.merged(condition) if earlier else condition  # type: ignore[arg-type]
    return tuple(by_column.values())
