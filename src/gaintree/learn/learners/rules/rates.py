"""Estimating the class rates that each rule will have on new rows.

A rule is chosen because it fits the training rows, so its rate on those rows is too optimistic, and
most of all if it covers few. Each rate is therefore shrunk toward the whole table's, by the amount
that gives the least log loss on held-out rows.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES
from gaintree.model.condition import Condition
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes, choose_classes
from gaintree.predict import first_matches

Rules = list[tuple[Condition, ...]]
"""The conditions of each rule of a list, in order, without the default rule."""
Amounts = np.ndarray | float
_PRIOR_ROWS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
_PULLS = (0.0, 0.03, 0.08, 0.15, 0.25)


class Shrinkage(NamedTuple):
    """How far a rule's rates are drawn toward the prior, which is the whole table's rates.

    smoothed = (hits + prior_rows × prior) / (rows + prior_rows)
    estimate = (1 - pull) × smoothed + pull × prior
    """

    prior_rows: float = 1.0
    """The pseudo-count: how many imaginary rows at the prior rate are added to the rule's own."""
    pull: float = 0.0
    """The share of the estimate that comes from the prior, however many rows the rule has."""
    by_length: bool = False
    """Whether `prior_rows` is per condition, since each is a further chance to fit noise."""

    def rates(self, hits: Amounts, rows: Amounts, prior: Amounts, length: Amounts) -> np.ndarray:
        """The estimate above, for arguments that broadcast together.

        `rows` is the weight that a rule covers, `hits` the part of it that is in the class, `prior`
        the class's rate in the whole table, and `length` the rule's number of conditions.
        """
        prior_rows = self.prior_rows * (length if self.by_length else 1)
        rates = (hits + prior_rows * prior) / (rows + prior_rows)
        return np.asarray((1 - self.pull) * rates + self.pull * prior)

    def estimates(self, counts: np.ndarray, prior: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The estimated rate of every class under every rule.

        `counts` holds class weights, and like the result has shape (n_rules, n_classes). `prior`
        has shape (n_classes,) and `lengths` shape (n_rules,).
        """
        return self.rates(counts, counts.sum(axis=1, keepdims=True), prior, lengths[:, None])


class MinRate(NamedTuple):
    """What `min_rate` asks for: the code of every rule's class, and its minimum rate."""

    code: int
    rate: float


def rule_counts(
    rules: Rules, rows: Dataset, matches: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Count the rows that each rule is the first to match, with the default last.

    Returns the numbers of rows, of shape (n_rules + 1,), and their class weights, of shape (n_rules
    + 1, n_classes). `matches` is each row's first matching rule, if that is known already.
    """
    matches = first_matches([*rules, ()], rows.cells) if matches is None else matches
    counts = rows.statistics(matches, len(rules) + 1)
    return np.bincount(matches, minlength=len(counts)).astype(np.float64), counts


def _lengths(rules: Rules) -> np.ndarray:
    """Each rule's number of conditions, and then 1 for the default."""
    return np.array([*map(len, rules), 1])


def shrinkage_from(
    trials: Sequence[tuple[Rules, Dataset, Dataset]], by_length: bool = False
) -> Shrinkage:
    """The shrinkage, from a fixed grid, that has the least log loss on held-out rows.

    Each trial is a list of rules, the rows that it was learned from, and the rows held out.
    """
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


def finished_list(
    rules: Rules,
    rows: Dataset,
    min_rows: float,
    shrinkage: Shrinkage,
    scale: float,
    n_jobs: int | None,
    floor: MinRate | None = None,
) -> RuleList:
    """The finished rule list: each rule's counts and estimates on `rows`, without the weak rules.

    A rule is weak if it has fewer than `min_rows` rows (measured by weight if `min_rows` is above
    1), or if shrinkage changes its predicted class. With `floor`, the second test is instead
    whether its observed or estimated rate is below the minimum rate. Weak rules are removed one at
    a time, smallest first, because their rows pass to the later rules and change those.

    `scale` converts the rows' weights to an effective number of independent rows, which is the unit
    of `shrinkage.prior_rows`.
    """
    matches = first_matches([*rules, ()], rows.cells, n_jobs)
    while True:
        n_rows, counts = rule_counts(rules, rows, matches)
        support = counts.sum(axis=1) if min_rows > 1 else n_rows
        estimates = None
        is_weak = support < min_rows
        if counts.shape[1] <= MAX_CLASSES_WITH_ESTIMATES:
            prior = counts.sum(axis=0) / counts.sum()
            estimates = shrinkage.estimates(counts * scale, prior, _lengths(rules))
            observed = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
            if floor is None:
                is_weak[:-1] |= (choose_classes(estimates) != choose_classes(observed))[:-1]
            else:
                is_weak[:-1] |= np.minimum(estimates, observed)[:-1, floor.code] < floor.rate - 1e-9
        if not rules or not is_weak.any():
            return RuleList((*rules, ()), ClassOutcomes.of_counts(counts, n_rows, estimates))
        # The default cannot be removed. If it is the weakest, it takes over the last rule's rows.
        weakest = min(int(np.where(is_weak, support, np.inf).argmin()), len(rules) - 1)
        rules = rules[:weakest] + rules[weakest + 1 :]
        freed = (matches == weakest).nonzero()[0]
        matches -= matches > weakest
        matches[freed] += first_matches([*rules[weakest:], ()], rows.cells.take(freed))
