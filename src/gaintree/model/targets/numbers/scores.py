"""R², RMSE and MAE, as running sums over rows."""

import math

import numpy as np

from gaintree.model.column import Category
from gaintree.model.targets.intervals import Z95
from gaintree.model.targets.records import Extras, Predicted, Results
from gaintree.model.targets.scores import Scores, r_squared
from gaintree.threads import weighted_sum


class NumberScores(Scores):
    def __init__(self) -> None:
        super().__init__()
        self._origin, self._unit, self._absolute = 0.0, 1.0, 0.0
        # Weighted products of 1, y, y² and the squared error, with y counted from the origin and
        # in the unit, so that large or nearly equal targets keep their precision.
        self._moments = np.zeros((4, 4))

    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        errors = predicted.answers - target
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

    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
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
