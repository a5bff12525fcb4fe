"""Scores as running sums, so that rows may come a chunk or a fold at a time."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from gaintree.evaluation.auc import Auc
from gaintree.evaluation.calibration import Calibration, expected_rates
from gaintree.evaluation.intervals import Z95, wilson_intervals
from gaintree.learn.rows.statistics import weighted_sum
from gaintree.model.outcomes import ClassOutcomes, above_zero
from gaintree.model.ragged import distinct
from gaintree.model.schema import Schema
from gaintree.predict import Predictor, Routed

LEAST_PROBABILITY = 1e-3
"""Log loss takes no probability below this, so that one sure mistake cannot decide it."""
MAX_CLASSES_IN_MATRIX = 1000


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def r_squared(squared_error: float, spread: float) -> float:
    """Where the target is constant, 1 for no error and otherwise 0, as in scikit-learn."""
    return float(1 - squared_error / spread if spread > 0 else squared_error == 0)


def has_constant_target(results: dict[str, Any]) -> bool:
    """Whether the scored rows all have one class or one number, so that a score shows nothing."""
    if results["metric"] == "r2":
        return bool(results["baseline_rmse"] == 0)
    return sum(line["support"] > 0 for line in results["per_class"]) == 1


class _Scores:
    def __init__(self) -> None:
        self.n_rows, self.weight = 0, 0.0
        self._weight_norm, self._are_counts = 0.0, True
        self.evidence: float | None = None
        """Their effective number, where the whole table is at hand to show copies."""

    def _count(self, weights: np.ndarray) -> None:
        self.n_rows += len(weights)
        self.weight += float(weights.sum())
        top = weights.max()
        self._weight_norm = math.hypot(
            self._weight_norm, top * np.square(weights / top).sum() ** 0.5
        )
        self._are_counts &= bool((weights == np.floor(weights)).all())

    @property
    def effective_rows(self) -> float:
        """Whole weights are counts. Uneven others carry less evidence than their rows (Kish)."""
        if self.evidence is not None:
            return self.evidence
        return self.weight if self._are_counts else (self.weight / self._weight_norm) ** 2

    def end_model(self) -> None:
        """The rows that follow are answered by another model."""


class ClassScores(_Scores):
    def __init__(self) -> None:
        super().__init__()
        self._confusion: dict[tuple[int, int], float] = defaultdict(float)
        self._log_loss, self._auc = 0.0, Auc()
        self._calibration = Calibration()
        self._expected_right: dict[int, float] = defaultdict(float)

    def add(
        self,
        predictor: Predictor,
        target: np.ndarray,
        weights: np.ndarray,
        routed: Routed,
        codes: np.ndarray,
    ) -> float:
        """Count some rows, and return their accuracy.

        `codes` gives each of the model's classes its code in `target`.
        """
        self._count(weights)
        own_answers = predictor.answers(routed)
        answers, expected = (
            codes[own_answers],
            expected_rates(predictor.fitted, routed, own_answers),
        )
        self._calibration.add(expected, answers == target, weights)
        by_class = np.bincount(answers, weights * expected)
        for code in by_class.nonzero()[0].tolist():
            self._expected_right[code] += by_class[code]
        for actual, answer, weight in zip(
            *(a.tolist() for a in pairs(target, answers, weights)), strict=True
        ):
            self._confusion[actual, answer] += weight
        outcomes = predictor.fitted.outcomes
        assert isinstance(outcomes, ClassOutcomes)
        is_whole = np.ones(len(target), bool)
        is_whole[routed.blended] = False
        # Rows at one node are alike, so the work goes by nodes and not by rows.
        nodes, groups = distinct(routed.nodes[is_whole])
        if len(nodes):
            places, classes, rates = outcomes.sparse_probabilities(nodes)
            rows = groups, target[is_whole], weights[is_whole]
            self._add_groups(places, codes[classes], rates, *rows)
        if len(blended := routed.blended):
            places, classes, rates = above_zero(routed.blends)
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
        """Group `places[i]` gives `classes[i]` the rate `rates[i]`. The other three are per row."""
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
        """Rows of actual, predicted and rightly predicted weight, by class."""
        totals = np.zeros((3, n_classes))
        for (actual, answer), weight in self._confusion.items():
            totals[0, actual] += weight
            totals[1, answer] += weight
            totals[2, actual] += weight * (actual == answer)
        return totals

    def results(self, schema: Schema, costs: np.ndarray | None) -> dict[str, Any]:
        classes = schema.classes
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


class NumberScores(_Scores):
    def __init__(self) -> None:
        super().__init__()
        self._origin, self._unit, self._absolute = 0.0, 1.0, 0.0
        # Weighted products of 1, y, y² and the squared error, with y counted from the origin and
        # in the unit, so that large or nearly equal targets keep their precision.
        self._moments = np.zeros((4, 4))

    def add(
        self,
        predictor: Predictor,
        target: np.ndarray,
        weights: np.ndarray,
        routed: Routed,
        codes: np.ndarray,
    ) -> float:
        """Count some rows, and return their R²."""
        errors = predictor.answers(routed) - target
        if not self.n_rows:
            self._origin = float(target[weights.argmax()])
            self._unit = float(max(np.ptp(target), np.abs(errors).max()) or abs(self._origin) or 1)
        self._count(weights)
        values, errors = (target - self._origin) / self._unit, errors / self._unit
        terms = np.stack([np.ones(len(values)), values, values**2, errors**2])
        self._moments += np.einsum("in,jn->ij", terms * weights, terms)
        self._absolute += float(weighted_sum(np.abs(errors), weights))
        spread = weighted_sum((values - np.average(values, weights=weights)) ** 2, weights)
        return r_squared(weighted_sum(terms[3], weights), spread if np.ptp(values) else 0.0)

    def results(self, schema: Schema, costs: np.ndarray | None) -> dict[str, Any]:
        moments = self._moments / self.weight
        _, mean, square, error = moments[0]
        variance = max(square - mean**2, 0.0)
        score, interval = r_squared(error, variance), None
        if variance > 0 and error > 0 and self.effective_rows > 2:
            # The delta method, on the logarithm of squared error over variance.
            slope = np.array([-(mean**2), 2 * mean, -1, variance / error]) / variance
            half = Z95 * math.sqrt(max(slope @ moments @ slope, 0) / (self.effective_rows - 1))
            interval = [1 - (1 - score) * math.exp(min(side, 50)) for side in (half, -half)]
        return {
            "metric": "r2",
            "score": score,
            "interval": interval,
            "baseline": 0.0,
            "r2": score,
            "rmse": math.sqrt(error) * self._unit,
            "mae": self._absolute / self.weight * self._unit,
            "baseline_rmse": math.sqrt(variance) * self._unit,
        }


Scores = ClassScores | NumberScores


def scores_for(schema: Schema) -> Scores:
    return NumberScores() if schema.is_regression else ClassScores()
