"""Summing a numeric target over groups of rows, for any loss that the mean minimises.

Three forms of summary are used. `Outcomes` are what a tree keeps of its nodes, and `LeafSums` are
pieces of those that can be merged exactly. "Statistics" simply add up over rows, so that groups can
also be subtracted: their last axis holds the sums of w, w * y and w * loss(y, reference), or for
classes the weight of each. For precision, y is measured from an `origin`, and statistics can be
combined only if they share it.

`classes/statistics.py` has the same methods for classes, and the docstrings here describe both.

Everything rests on one identity, which holds for squared error and for every deviance:

    sum(w * loss(y, p)) = sum(w * loss(y, mean)) + sum(w) * loss(mean, p)
"""

from typing import Any, ClassVar

import numpy as np

from gaintree.kernels.criteria import CRITERIA, centre_for, criterion_of, row_cost
from gaintree.kernels.records import Criterion
from gaintree.model.column import Column
from gaintree.model.outcomes import MeanOutcomes, Outcomes, of_means
from gaintree.model.ragged import distinct
from gaintree.model.targets.records import LeafSums, Weights
from gaintree.threads import weighted_sum

_TINY, _ROUNDING = 1e-300, 1e-14


class NumberStatistics:
    criterion_name: ClassVar[str]
    """The kind's loss, by its name in `kernels/criteria.py`."""
    width = 1
    """How many rates a node has: one mean, or one share per class."""

    def __init__(self, column: Column) -> None:
        self.column, self.criterion = column, criterion_of(CRITERIA[self.criterion_name])
        # Any fixed prediction would serve. 0 is the most precise for targets that were shifted to
        # their mean. A loss that allows no shift, such as a deviance, may be infinite at 0, so 1.
        self._reference = 1 - centre_for(self.criterion, 1.0)

    def row_errors(self, target: Any, answers: Any) -> np.ndarray:
        """The error of each prediction: the loss of a number, or 1 for a wrong class."""
        return np.asarray(row_cost(self.criterion, target, answers))

    def origin(self, target: np.ndarray, weights: Weights) -> float:
        """An origin for these rows. If their targets are all equal, it is exactly that value."""
        mean = target[0] + np.average(target - target[0], weights=weights)
        return float(centre_for(self.criterion, mean))

    def origin_at_root(self, outcomes: Outcomes) -> float:
        return float(centre_for(self.criterion, of_means(outcomes).mean[0]))

    def statistics(
        self, groups: np.ndarray, n_groups: int, target: np.ndarray, weights: Weights, origin: float
    ) -> np.ndarray:
        """The sums by group, of shape (n_groups, 3). `groups` numbers each row's group from 0."""
        values, weights = target - origin, np.ones(len(target)) if weights is None else weights
        terms = weights, weights * values, weights * self.row_errors(values, self._reference)
        sums = [np.bincount(groups, term, n_groups) for term in terms]
        return np.stack(sums, axis=1).astype(np.float64, copy=False)

    def weights_of(self, statistics: np.ndarray) -> np.ndarray:
        return statistics[..., 0]

    def rates_of(self, statistics: np.ndarray) -> np.ndarray:
        """Along the last axis: the mean, measured from the origin, or the share of each class."""
        return np.asarray(statistics[..., 1:2] / statistics[..., :1].clip(_TINY))

    def costs_of(self, statistics: np.ndarray, criterion: Criterion) -> np.ndarray:
        """Weight times impurity. A numeric target goes by its own loss, whatever is asked."""
        between = self.row_errors(self.rates_of(statistics)[..., 0], self._reference)
        costs = statistics[..., 2] - statistics[..., 0] * between
        return np.where(costs > _ROUNDING * statistics[..., 2], costs, 0.0)

    def held_out_errors(
        self, statistics: np.ndarray, expected: np.ndarray, origin: float
    ) -> np.ndarray:
        """The summed `row_errors` of each group, if it is predicted from its `expected` rates."""
        gaps = self.row_errors(self.rates_of(statistics), expected - origin)[..., 0]
        return np.asarray(self.costs_of(statistics, self.criterion) + statistics[..., 0] * gaps)

    def class_totals(self, target: np.ndarray, weights: Weights) -> np.ndarray:
        return np.empty(0)

    def spreads(self, groups: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Per group, its loss about its mean or, for classes, its Gini cost."""
        origin = self.origin(target, weights)
        sums = self.statistics(groups, groups.max() + 1, target, weights, origin)
        return self.costs_of(sums, self.criterion)

    def root(self, target: np.ndarray, weights: Weights) -> MeanOutcomes:
        """All these rows as one node."""
        weights = np.ones(len(target)) if weights is None else weights
        mean = np.average(target, weights=weights)
        errors = weighted_sum(self.row_errors(target, mean), weights)
        return MeanOutcomes(*np.array([[len(target)], [weights.sum()], [mean], [errors]]))

    def outcomes_of_records(self, nodes: np.ndarray, class_weights: np.ndarray) -> MeanOutcomes:
        """From the kernels' `Node` and `ClassWeight` records."""
        fields = "rows", "weight", "target_mean", "errors"
        return MeanOutcomes(*(nodes[name].copy() for name in fields))

    def outcomes_of_statistics(self, statistics: np.ndarray, origin: float) -> MeanOutcomes:
        """One node per group, whose weight also stands for its rows. No group may be empty."""
        weight, mean = statistics[:, 0], self.rates_of(statistics)[:, 0] + origin
        return MeanOutcomes(weight, weight, mean, self.costs_of(statistics, self.criterion))

    def leaf_sums(
        self, keys: np.ndarray, target: np.ndarray, shares: np.ndarray, weights: np.ndarray
    ) -> LeafSums:
        """Sum rows by node. Per row, `keys` is its node times `width`, to which classes add their
        codes, and `shares` is the part of the row that is at that node: 1 unless it is blended."""
        return self.merged(LeafSums(keys, shares, weights, target, np.zeros(len(keys))))

    def merged(self, sums: LeafSums) -> LeafSums:
        """The same sums with one entry per key, in rising order."""
        keys, places = distinct(sums.keys)
        rows, weight = np.bincount(places, sums.rows), np.bincount(places, sums.weight)
        anchor = np.empty(len(keys))  # one of each key's own means, so that equal ones stay exact
        anchor[places] = sums.mean
        mean = anchor + np.bincount(places, sums.weight * (sums.mean - anchor[places])) / weight
        errors = sums.errors + sums.weight * self.row_errors(sums.mean, mean[places])
        return LeafSums(keys, rows, weight, mean, np.bincount(places, errors))

    def outcomes_of_sums(self, sums: LeafSums) -> MeanOutcomes:
        """`sums` must be merged, and have an entry for every node."""
        return MeanOutcomes(*sums[1:])

    def traces(self, outcomes: Outcomes, nodes: np.ndarray, scale: np.ndarray) -> LeafSums:
        """Sums for nodes that no row reaches any more, so that they keep their old rates.

        They have 0 rows, and their old weights times the tiny factors `scale`.
        """
        own, nothing = of_means(outcomes).take(nodes), np.zeros(len(nodes))
        return LeafSums(nodes, nothing, own.weight * scale, own.mean, nothing)

    def node_errors(self, outcomes: Outcomes, answers: np.ndarray) -> np.ndarray:
        """Per node, the summed `row_errors` of its rows if it predicts its entry in `answers`."""
        gaps = self.row_errors(of_means(outcomes).mean, answers)
        return np.asarray(outcomes.errors + outcomes.weight * gaps)

    def errors_about_means(
        self, outcomes: Outcomes, nodes: np.ndarray, target: np.ndarray, weights: Weights
    ) -> np.ndarray:
        """Per node, the loss of its training mean on other rows, which `intervals` may need."""
        errors = self.row_errors(target, of_means(outcomes).mean.take(nodes))
        errors = errors if weights is None else errors * weights
        return np.bincount(nodes, errors, len(outcomes.rows))
