"""Counting classes over groups of rows. `numbers/statistics.py` documents the methods."""

from typing import Any

import numpy as np

from gaintree.kernels.criteria import ENTROPY, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.kernels.records import Criterion
from gaintree.model.column import Column
from gaintree.model.outcomes import ClassOutcomes, Outcomes, of_classes
from gaintree.model.ragged import distinct, owners, spans, starts_of
from gaintree.model.targets.records import LeafSums, Weights

_TINY = 1e-300


class ClassStatistics:
    criterion_name = "entropy"
    """By which information is measured, where no learner names a criterion."""

    def __init__(self, column: Column) -> None:
        self.column, self.criterion = column, criterion_of(ENTROPY)
        self.width = len(column.categories)

    def row_errors(self, target: Any, answers: Any) -> np.ndarray:
        return np.asarray(target != answers)

    def origin(self, target: np.ndarray, weights: Weights) -> float:
        return 0.0

    def origin_at_root(self, outcomes: Outcomes) -> float:
        return 0.0

    def statistics(
        self, groups: np.ndarray, n_groups: int, target: np.ndarray, weights: Weights, origin: float
    ) -> np.ndarray:
        counts = np.bincount(groups * np.int64(self.width) + target, weights, n_groups * self.width)
        return counts.reshape(n_groups, self.width).astype(np.float64, copy=False)

    def weights_of(self, statistics: np.ndarray) -> np.ndarray:
        return np.asarray(statistics.sum(axis=-1))

    def rates_of(self, statistics: np.ndarray) -> np.ndarray:
        return np.asarray(statistics / statistics.sum(axis=-1, keepdims=True).clip(_TINY))

    def costs_of(self, statistics: np.ndarray, criterion: Criterion) -> np.ndarray:
        flat = statistics.reshape(-1, statistics.shape[-1])
        return table_costs(criterion, flat).reshape(statistics.shape[:-1])

    def held_out_errors(
        self, statistics: np.ndarray, expected: np.ndarray, origin: float
    ) -> np.ndarray:
        right = statistics[np.arange(len(statistics)), expected.argmax(axis=1)]
        return np.asarray(statistics.sum(axis=1) - right)

    def rows_like(self, statistics: np.ndarray) -> tuple[np.ndarray, ...]:
        groups, classes = statistics.nonzero()
        return groups, classes.astype(np.int32), statistics[groups, classes]

    def class_totals(self, target: np.ndarray, weights: Weights) -> np.ndarray:
        return np.bincount(target, weights, self.width)

    def spreads(self, groups: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Only the pairs that occur are counted, since both groups and classes may be many."""
        pairs, places = distinct(groups * np.int64(self.width) + target)
        squares = np.bincount(pairs // self.width, np.bincount(places, weights) ** 2)
        amounts = np.bincount(groups, weights)
        return np.asarray(amounts - squares / amounts.clip(_TINY))

    def root(self, target: np.ndarray, weights: Weights) -> ClassOutcomes:
        counts = self.class_totals(target, weights)[None].astype(np.float64)
        return ClassOutcomes.of_counts(counts, np.array([float(len(target))]))

    def outcomes_of_records(self, nodes: np.ndarray, class_weights: np.ndarray) -> ClassOutcomes:
        start, places = spans(nodes["class_start"], nodes["class_stop"] - nodes["class_start"])
        classes, amounts = class_weights["label"][places], class_weights["amount"][places]
        return ClassOutcomes(self.width, nodes["rows"].copy(), start, classes, amounts)

    def outcomes_of_statistics(self, statistics: np.ndarray, origin: float) -> ClassOutcomes:
        return ClassOutcomes.of_counts(statistics, statistics.sum(axis=1))

    def leaf_sums(
        self, keys: np.ndarray, target: np.ndarray, shares: np.ndarray, weights: np.ndarray
    ) -> LeafSums:
        return self.merged(LeafSums(keys + target, shares, weights))

    def merged(self, sums: LeafSums) -> LeafSums:
        keys, places = distinct(sums.keys)
        return LeafSums(keys, np.bincount(places, sums.rows), np.bincount(places, sums.weight))

    def outcomes_of_sums(self, sums: LeafSums) -> ClassOutcomes:
        nodes, classes = np.divmod(sums.keys, self.width)
        start, rows = starts_of(np.bincount(nodes)), np.bincount(nodes, sums.rows)
        return ClassOutcomes(self.width, rows, start, classes.astype(np.int32), sums.weight)

    def traces(self, outcomes: Outcomes, nodes: np.ndarray, scale: np.ndarray) -> LeafSums:
        own = of_classes(outcomes).take(nodes)
        places = owners(own.start)
        keys, amounts = nodes[places] * self.width + own.classes, own.amounts * scale[places]
        return LeafSums(keys, np.zeros(len(keys)), amounts.clip(_TINY))

    def node_errors(self, outcomes: Outcomes, answers: np.ndarray) -> np.ndarray:
        own = of_classes(outcomes)
        return own.weight_where(own.classes != answers.repeat(np.diff(own.start)))

    def errors_about_means(
        self, outcomes: Outcomes, nodes: np.ndarray, target: np.ndarray, weights: Weights
    ) -> np.ndarray:
        return np.zeros(len(outcomes.rows))  # the interval of a share follows from the share
