"""Accuracy, log loss, AUC and the confusion matrix, as running sums over rows."""

from collections import defaultdict
from typing import Any

import numpy as np

from gaintree.model.column import Category
from gaintree.model.outcomes import above_zero, of_classes
from gaintree.model.ragged import distinct
from gaintree.model.targets.classes.auc import Auc
from gaintree.model.targets.classes.calibration import Calibration
from gaintree.model.targets.intervals import wilson_intervals
from gaintree.model.targets.records import Extras, Predicted, Results
from gaintree.model.targets.scores import Scores, ratio
from gaintree.threads import weighted_sum

LEAST_PROBABILITY = 1e-3
"""Log loss takes no probability below this, so that one sure mistake cannot decide it."""
MAX_CLASSES_IN_MATRIX = 1000


class ClassScores(Scores):
    def __init__(self) -> None:
        super().__init__()
        self._confusion: dict[tuple[int, int], float] = defaultdict(float)
        self._log_loss, self._auc = 0.0, Auc()
        self._calibration = Calibration()
        self._expected_right: dict[int, float] = defaultdict(float)

    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        self._count(weights)
        codes, expected = predicted.codes, predicted.chances
        answers = codes[predicted.answers]
        self._calibration.add(expected, answers == target, weights)
        by_class = np.bincount(answers, weights * expected)
        for code in by_class.nonzero()[0].tolist():
            self._expected_right[code] += by_class[code]
        for actual, answer, weight in zip(
            *(a.tolist() for a in pairs(target, answers, weights)), strict=True
        ):
            self._confusion[actual, answer] += weight
        outcomes = of_classes(predicted.outcomes)
        is_whole = np.ones(len(target), bool)
        is_whole[predicted.blended] = False
        # Rows at one node are alike, so the work goes by nodes and not by rows.
        nodes, groups = distinct(predicted.nodes[is_whole])
        if len(nodes):
            places, classes, rates = outcomes.sparse_probabilities(nodes)
            rows = groups, target[is_whole], weights[is_whole]
            self._add_groups(places, codes[classes], rates, *rows)
        if len(blended := predicted.blended):
            places, classes, rates = above_zero(predicted.blends)
            rows = np.arange(len(blended)), target[blended], weights[blended]
            self._add_groups(places, codes[classes], rates, *rows)
        return float(weights[answers == target].sum() / weights.sum())

    def _add_groups(
        self,
        places: np.ndarray,
        classes: np.ndarray,
        rates: np.ndarray,
        groups: np.ndarray,
        actual: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Add to the log loss and the AUC some rows that fall into groups with one prediction each.

        Group `places[i]` gives class `classes[i]` the probability `rates[i]`, and any other class
        0. `groups`, `actual` and `weights` are per row.
        """
        groups, actual, weights = pairs(groups, actual, weights)
        width = np.int64(max(classes.max(), actual.max())) + 1
        met, asked = groups * width + actual, places * width + classes
        found = met.searchsorted(asked).clip(max=len(met) - 1)
        is_met, given = met[found] == asked, np.zeros(len(met))
        given[found[is_met]] = rates[is_met]
        self._log_loss -= float(weighted_sum(np.log(given.clip(LEAST_PROBABILITY, 1)), weights))
        inside = weights[found] * is_met
        outside = np.bincount(groups, weights)[places] - inside
        self._auc.add(np.stack([classes, rates, inside, outside]), np.bincount(actual, weights))

    def end_model(self) -> None:
        self._auc.end_model()

    def class_totals(self, n_classes: int) -> np.ndarray:
        totals = np.zeros((3, n_classes))
        for (actual, answer), weight in self._confusion.items():
            totals[0, actual] += weight
            totals[1, answer] += weight
            totals[2, actual] += weight * (actual == answer)
        return totals

    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
        actual, predicted, right = self.class_totals(len(classes))
        total, aucs = actual.sum(), self._auc.by_class(len(classes))
        accuracy, commonest = float(right.sum() / total), int(actual.argmax())
        per_class = [
            {
                "class": label,
                "support": float(actual[c]),
                "precision": ratio(right[c], predicted[c]),
                "expected_precision": ratio(self._expected_right[c], predicted[c]),
                "recall": ratio(right[c], actual[c]),
                "f1": ratio(2 * right[c], actual[c] + predicted[c]),
                "auc": aucs[c],
            }
            for c, label in enumerate(classes)
        ]
        matrix = None
        if len(classes) <= MAX_CLASSES_IN_MATRIX:
            codes = range(len(classes))
            matrix = [[self._confusion.get((a, p), 0.0) for p in codes] for a in codes]
        return {
            "metric": "accuracy",
            "score": accuracy,
            "interval": list(map(float, wilson_intervals(accuracy, self.effective_rows))),
            "baseline": float(actual[commonest] / total),
            "baseline_class": classes[commonest],
            "accuracy": accuracy,
            "balanced_accuracy": _mean_of(per_class, "recall"),
            "macro_f1": _mean_of(per_class, "f1"),
            "auc": _mean_of(per_class, "auc"),
            "log_loss": self._log_loss / self.weight,
            "calibration": self._calibration.results(),
            **({} if costs is None else self._cost_results(costs, actual)),
            "classes": list(classes),
            "confusion": matrix,
            "per_class": per_class,
        }

    def _cost_results(self, costs: np.ndarray, actual: np.ndarray) -> dict[str, float]:
        costs = np.pad(costs, (0, len(actual) - len(costs)), constant_values=1)
        paid = sum(costs[pair] * weight for pair, weight in self._confusion.items())
        return {
            "cost": float(paid / self.weight),
            "baseline_cost": float((actual @ costs).min() / self.weight),
        }


def pairs(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct pairs of two arrays of codes, and the weight of each."""
    width = int(second.max(initial=0)) + 1
    keys, places = distinct(first.astype(np.int64) * width + second)
    return keys // width, keys % width, np.bincount(places, weights, len(keys))


def _mean_of(per_class: list[dict[str, Any]], name: str) -> float | None:
    defined = [line[name] for line in per_class if line[name] is not None]
    return ratio(sum(defined), len(defined))
