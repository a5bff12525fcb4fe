"""D², the share of Poisson deviance that is explained, as running sums over rows."""

import math

import numpy as np

from gaintree.model.column import Category
from gaintree.model.targets.intervals import Z95
from gaintree.model.targets.numbers.scores import NumberScores
from gaintree.model.targets.numbers.statistics import NumberStatistics
from gaintree.model.targets.records import Extras, Predicted, Results
from gaintree.model.targets.scores import r_squared


class DevianceScores(NumberScores):
    """Regression's scores are kept too, but D² is the main one."""

    def __init__(self, kind: NumberStatistics, has_exposure: bool) -> None:
        super().__init__()
        self._kind, self._has_exposure = kind, has_exposure
        # Each row has four terms: the kind's three statistics, and the prediction's deviance.
        self._sums, self._products = np.zeros(4), np.zeros((4, 4))

    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        super().add(predicted, target, weights, extras)
        losses = (self._kind.row_errors(target, rates) for rates in (1.0, predicted.answers))
        terms = np.stack([np.ones(len(target)), target, *losses]) * weights
        sums = terms.sum(axis=1)
        self._sums += sums
        self._products += np.einsum("in,jn->ij", terms, terms)
        return r_squared(sums[3], self._of_one_rate(sums))

    def _of_one_rate(self, sums: np.ndarray) -> float:
        return float(self._kind.costs_of(sums[:3], self._kind.criterion))

    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
        weight, events, _, deviance = self._sums.tolist()
        baseline, interval = self._of_one_rate(self._sums), None
        score = r_squared(deviance, baseline)
        if baseline > 0 and deviance > 0 and self.n_rows > 2:
            # The delta method, on the logarithm of deviance over the baseline's.
            rate = events / weight
            slope = np.array([2 - 2 * rate, 2 * math.log(rate), -1, baseline / deviance]) / baseline
            variance = max(slope @ self._products @ slope, 0) * self.design_effect
            half = min(Z95 * math.sqrt(variance), 50)
            interval = [1 - (1 - score) * math.exp(side) for side in (half, -half)]
        results = {"metric": "d2", "score": score, "interval": interval, "d2": score}
        results |= {"deviance": deviance / weight, "baseline_deviance": baseline / weight}
        if self._has_exposure:
            results |= {"weight": float(self.n_rows), "exposure": float(weight)}
        return super().results(classes, costs) | results | {"events": float(events)}
