"""What a rule can be expected to do on new rows.

A rule is chosen because it fits its training rows, so those flatter it, and a rule of few rows
most. Validation shows by how much.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gaintree.learn.rows.statistics import group_statistics
from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES
from gaintree.model.condition import Condition
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes, choose_classes
from gaintree.predict import first_matches

Rules = list[tuple[Condition, ...]]
"""Without the default."""
Amounts = np.ndarray | float
_PRIOR_ROWS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
_PULLS = (0.0, 0.03, 0.08, 0.15, 0.25)


class Shrinkage(NamedTuple):
    """How far rates are drawn toward those of the whole table."""

    prior_rows: float = 1.0
    pull: float = 0.0
    """A further share, however many rows a rule has."""
    by_length: bool = False
    """Whether `prior_rows` is per condition, since each is a further chance to fit noise."""

    def rates(self, hits: Amounts, rows: Amounts, prior: Amounts, length: Amounts) -> np.ndarray:
        prior_rows = self.prior_rows * (length if self.by_length else 1)
        rates = (hits + prior_rows * prior) / (rows + prior_rows)
        return np.asarray((1 - self.pull) * rates + self.pull * prior)

    def estimates(self, counts: np.ndarray, prior: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return self.rates(counts, counts.sum(axis=1, keepdims=True), prior, lengths[:, None])


class Floor(NamedTuple):
    """The class that every rule is for, and the least rate at which it must hold."""

    code: int
    rate: float


def rule_counts(
    rules: Rules, rows: Dataset, matches: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Per rule and for the default: its rows, and their class weights."""
    matches = first_matches([*rules, ()], rows.cells) if matches is None else matches
    n_classes = len(rows.schema.classes)
    counts = group_statistics(matches, len(rules) + 1, rows.target, rows.weights, n_classes)
    return np.bincount(matches, minlength=len(counts)).astype(np.float64), counts


def _lengths(rules: Rules) -> np.ndarray:
    return np.array([*map(len, rules), 1])


def shrinkage_from(
    trials: Sequence[tuple[Rules, Dataset, Dataset]], by_length: bool = False
) -> Shrinkage:
    """The one with the least log loss, given rules, their training rows and held-out rows."""
    if len(trials[0][1].schema.classes) > MAX_CLASSES_WITH_ESTIMATES:
        return Shrinkage()
    seen = np.vstack([rule_counts(rules, rows)[1] for rules, rows, _ in trials])
    held = np.vstack([rule_counts(rules, rows)[1] for rules, _, rows in trials])
    prior = seen.sum(axis=0) / seen.sum()
    lengths = np.concatenate([_lengths(rules) for rules, _, _ in trials])
    return min(
        map(Shrinkage._make, product(_PRIOR_ROWS, _PULLS, [by_length])),
        key=lambda each: -(held * np.log(each.estimates(seen, prior, lengths).clip(1e-4))).sum(),
    )


def counted(
    rules: Rules,
    rows: Dataset,
    least: float,
    shrinkage: Shrinkage,
    scale: float,
    n_jobs: int | None,
    floor: Floor | None = None,
) -> RuleList:
    """The list with its outcomes, less rules that are too small or not expected to hold.

    `scale` turns the rows' weights into rows of evidence.
    """
    matches = first_matches([*rules, ()], rows.cells, n_jobs)
    while True:
        n_rows, counts = rule_counts(rules, rows, matches)
        support = counts.sum(axis=1) if least > 1 else n_rows
        estimates = None
        is_weak = support < least
        if counts.shape[1] <= MAX_CLASSES_WITH_ESTIMATES:
            prior = counts.sum(axis=0) / counts.sum()
            estimates = shrinkage.estimates(counts * scale, prior, _lengths(rules))
            seen = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
            if floor is None:
                is_weak[:-1] |= (choose_classes(estimates) != choose_classes(seen))[:-1]
            else:
                is_weak[:-1] |= np.minimum(estimates, seen)[:-1, floor.code] < floor.rate - 1e-9
        if not rules or not is_weak.any():
            return RuleList((*rules, ()), ClassOutcomes.of_counts(counts, n_rows, estimates))
        # If it is the default, the last rule takes its place.
        weakest = min(int(np.where(is_weak, support, np.inf).argmin()), len(rules) - 1)
        rules = rules[:weakest] + rules[weakest + 1 :]
        freed = (matches == weakest).nonzero()[0]
        matches -= matches > weakest
        matches[freed] += first_matches([*rules[weakest:], ()], rows.cells.take(freed))
