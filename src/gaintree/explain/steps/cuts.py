"""Every cut or grouping of a column at a node, where the learner keeps only the best."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import inf, isclose, isfinite
from typing import NamedTuple

import numpy as np

from gaintree.explain.competing_splits import (
    CATEGORIES_NAMED,
    CompetingSplit,
    Cut,
    branches_from,
)
from gaintree.explain.steps.figures import listed
from gaintree.language import _
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.growth.thresholds import round_between
from gaintree.learn.settings import Settings
from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.formatting import show_amount
from gaintree.model.text.wording import describe

_MOST_GROUPED = 5
"""Up to this many categories every grouping is listed; beyond, those that the learner tries."""


class _Division(NamedTuple):
    """Two sides, as marks on the bins. Bin 0, the missing values, may be on neither."""

    left: np.ndarray
    right: np.ndarray
    conditions: tuple[Condition, Condition]
    threshold: float | None = None
    gap: float = inf


class ColumnAtNode:
    """One column's known values at a node, each a bin."""

    def __init__(self, settings: Settings, rows: Dataset, index: int, min_side: float) -> None:
        """A branch must weigh more than `min_side`."""
        self._settings, self._rows, self._index, self._min_side = settings, rows, index, min_side
        self._column, cells = rows.schema.columns[index], rows.cells.columns[index]
        is_known = ~is_missing(cells)
        self._values = np.unique(cells[is_known])
        self._bins = np.where(is_known, self._values.searchsorted(cells) + 1, 0)
        self._weights = np.bincount(self._bins, rows.weights, len(self._values) + 1)
        self._has_missing = not is_known.all()
        self._is_multiway = self._column.has_categories and settings.learner.is_multiway
        self._is_held = self._column.name in (settings.options["monotone"] or ())

    def why_no_split(self) -> str:
        """For a column that is no candidate."""
        learner, weights = self._settings.learner, self._weights
        least, is_spread = show_amount(self._min_side), learner.missing == "spread"
        if not len(self._values):
            return _("every value is missing here")
        if len(self._values) == 1 and (is_spread or not self._has_missing):
            return _("there is only one value here")
        if self._is_multiway:
            sizes = [*weights[1:], *weights[: self._has_missing and not is_spread]]
            phrase = (
                _("the branches would have {sizes} rows, and two of them need at least {limit}")
                if learner.limits_two_branches
                else _("the branches would have {sizes} rows, and each needs at least {limit}")
            )
            return phrase.format(sizes=listed(sizes, show_amount), limit=least)
        below = weights[1:].cumsum()
        is_roomy = (np.minimum(below, below[-1] - below)[:-1] > self._min_side).any()
        if is_roomy and self._is_held:
            return _("every cut violates the monotone constraint")
        if is_roomy and learner.needs_average_gain:
            if self._settings.options["min_gap"]:
                return _("no cut that min_gap allows has any gain")
            return _("no cut with enough rows on each side has any gain")
        return _("no cut leaves at least {limit} rows in each branch").format(limit=least)

    def with_cuts(self, best: CompetingSplit, most: int) -> CompetingSplit:
        """There are none for a branch per category, nor if they would be more than `most`."""
        n_bins, n_classes = len(self._weights), len(self._rows.schema.classes)
        if self._is_multiway or n_bins - 2 > most or n_classes > most:
            return best
        table = self._rows.statistics(self._bins, n_bins)
        divisions = list(self._thresholds() if best.is_threshold else self._groupings(table))
        if len(divisions) > most * (1 + self._has_missing) + 1:
            return best
        scored = [self._scored(division, table) for division in divisions]
        chosen = max(scored, key=lambda cut: _likeness(cut, best))
        cuts = tuple(
            replace(cut, is_best=True) if cut is chosen else self._judged(cut, division, chosen)
            for cut, division in zip(scored, divisions, strict=True)
        )
        is_few = len(self._values) + self._has_missing <= _MOST_GROUPED
        return replace(
            best,
            cuts=cuts,
            lists_every_grouping=is_few and not best.is_threshold,
            least_rows=round(self._min_side, 4),
        )

    def _thresholds(self) -> Iterator[_Division]:
        index, bins = self._index, np.arange(len(self._weights))
        policy = self._settings.learner.missing
        takes_sides = self._has_missing and policy == "either_side"
        for place in range(1, len(self._values)):
            below, above = self._values[place - 1 : place + 1]
            threshold = None if self._column.has_categories else self._midpoint(below, above)
            for side in (1, 0) if takes_sides else (None,):
                left, right = bins <= place, bins > place
                left[0], right[0] = side == 0, side == 1
                conditions = (
                    (self._among(left), self._among(right))
                    if threshold is None
                    else (
                        Interval(index, -inf, threshold, side == 0),
                        Interval(index, threshold, inf, side == 1),
                    )
                )
                yield _Division(left, right, conditions, threshold, float(above) - float(below))
        if self._has_missing and policy != "spread":
            yield _Division(bins > 0, bins == 0, (Interval(index), Interval(index, inf, inf, True)))

    def _midpoint(self, below: np.floating, above: np.floating) -> float:
        middle = float(below) / 2 + float(above) / 2
        if self._column.kind != "number" or not isfinite(middle):
            return round_between(below, above, self._column.kind)
        rounded = float(f"{middle:.{np.finfo(below.dtype).precision}g}")
        return rounded if float(below) <= rounded < float(above) else float(below)

    def _groupings(self, table: np.ndarray) -> Iterator[_Division]:
        """Missing is one more category. The side with fewer categories comes first."""
        present = [*range(1, len(table)), *[0] * self._has_missing]
        if len(present) <= _MOST_GROUPED:
            sizes = range(1, len(present) // 2 + 1)
            groups = [group for size in sizes for group in combinations(present, size)]
        else:
            slots = range(table.shape[1]) if len(self._rows.schema.classes) > 2 else [1]
            rates = table[present][:, slots] / self._weights[present, None]
            orders = np.array(present)[rates.T.argsort(kind="stable")].tolist()
            groups = [tuple(order[:size]) for order in orders for size in range(1, len(present))]
        seen: set[frozenset[int]] = set()
        for group in map(frozenset, groups):
            if group not in seen:
                seen.update(sides := (group, frozenset(present) - group))
                left, right = (
                    np.isin(np.arange(len(table)), list(side)) for side in sorted(sides, key=len)
                )
                yield _Division(left, right, (self._among(left), self._among(right)))

    def _among(self, marks: np.ndarray) -> CategorySet:
        codes = frozenset(self._values[marks[1:]].tolist())
        return CategorySet(self._index, codes, missing=bool(marks[0]))

    def _scored(self, division: _Division, table: np.ndarray) -> Cut:
        rows, marks = self._rows, np.stack([division.left, division.right])
        is_spread = self._settings.learner.missing == "spread"
        rest = ~marks.any(axis=0) & (not is_spread)  # ID3's own branch for missing values
        stats = np.vstack([marks, rest, marks.any(axis=0) | rest]) @ table
        kind = rows.schema.target_kind
        weights, costs = kind.weights_of(stats), kind.costs_of(stats, criterion_for(self._settings))
        texts = [
            describe(condition, rows.schema, max_categories=CATEGORIES_NAMED)
            for condition in division.conditions
        ]
        sides = kind.outcomes_of_statistics(stats[:2], rows.origin)
        branches = tuple(branches_from(texts, sides, rows.schema, self._settings))
        left, drop = float(costs[:3].sum()), float(costs[3] - costs[:3].sum())
        gain = drop / float(self._weights.sum()) if drop > 1e-12 * costs[3] else 0.0
        return Cut(division.threshold, branches, left / float(weights[3]), gain)

    def _judged(self, cut: Cut, division: _Division, chosen: Cut) -> Cut:
        """With the reason, if the learner passed it over."""
        if min(branch.weight for branch in cut.branches) <= self._min_side:
            return replace(cut, barred_by="min_samples_leaf")
        if division.gap <= self._settings.options["min_gap"]:
            return replace(cut, barred_by="min_gap")
        if cut.gain > chosen.gain * (1 + 1e-9):
            return replace(cut, barred_by="monotone" if self._is_held else "search")
        return cut


def _likeness(cut: Cut, best: CompetingSplit) -> tuple[bool, bool, float]:
    """Orders cuts by how nearly they are the learner's, whose threshold may be worded otherwise."""
    first = best.branches[0]
    return (
        any(branch.condition == first.condition for branch in cut.branches),
        isclose(cut.branches[0].weight, first.weight),
        -abs(cut.gain - best.gain),
    )
