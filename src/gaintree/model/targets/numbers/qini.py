"""The Qini curve (Radcliffe, 2007), and its coefficient.

Put the rows in order of predicted uplift, highest first. Among the first k of them,

    gain(k) = sum of treated outcomes - sum of control outcomes * treated rows / control rows

is the outcome that the treatment added. Rows with equal predictions are taken together.

    coefficient = (area under that curve - area under the straight line to its end)
                  / (the same for the best order that hindsight allows)

It is 0 for a random order. Hindsight also profits from luck, so a real model stays far below 1.
Each model's rows are ordered on their own, and the folds' curves are added at equal shares.
"""

import math

import numpy as np

from gaintree.model.column import Category
from gaintree.model.targets.intervals import Z95
from gaintree.model.targets.records import Extras, Predicted, Results
from gaintree.model.targets.scores import Scores

_SHARES = np.arange(101) / 100


def _curve(
    places: np.ndarray, outcome: np.ndarray, treated: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The share of the weight and the gain, from 0 and after each of the rows' `places`."""
    arms = treated * weights, (1 - treated) * weights
    n_treated, n_control, of_treated, of_control = (
        np.append(0, np.bincount(places, each).cumsum())
        for each in (*arms, *(arm * outcome for arm in arms))
    )
    gains = of_treated - of_control * n_treated / np.where(n_control > 0, n_control, np.inf)
    return (n_treated + n_control) / weights.sum(), gains


def _area_above_chance(shares: np.ndarray, gains: np.ndarray) -> float:
    return float((np.diff(shares) * (gains[1:] + gains[:-1])).sum() - gains[-1]) / 2


class QiniScores(Scores):
    def __init__(self) -> None:
        super().__init__()
        self._area, self._best_area, self._variance = 0.0, 0.0, 0.0
        self._gains, self._arms = np.zeros(len(_SHARES)), np.zeros((2, 2))

    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        self._count(weights)
        outcome, treated = extras["recorded"], extras["companion"]
        places, in_hindsight = (
            np.unique(-merit, return_inverse=True)[1]
            for merit in (predicted.answers, outcome * (2 * treated - 1))
        )
        shares, gains = _curve(places, outcome, treated, weights)
        area = _area_above_chance(shares, gains)
        best_area = _area_above_chance(*_curve(in_hindsight, outcome, treated, weights))
        self._area, self._best_area = self._area + area, self._best_area + best_area
        self._gains += np.interp(_SHARES, shares, gains)
        arms = treated.astype(int)
        self._arms += [np.bincount(arms, each, 2) for each in (weights, weights * outcome)]
        # The area is about treated share * sum(weight * pseudo-outcome * (1/2 - share before)).
        leverage = (0.5 - (shares[:-1] + shares[1:]) / 2)[places] * np.average(
            treated, None, weights
        )
        pulls = weights * (target - np.average(target, None, weights)) * leverage
        self._variance += float(np.square(pulls).sum())
        return area / best_area if best_area > 0 else 0.0

    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
        score, interval, effect = 0.0, None, None
        if self._arms[0].all():
            effect = float(np.diff(self._arms[1] / self._arms[0])[0])
        if effect is not None and self._best_area > 0:
            score = self._area / self._best_area
            half = Z95 * math.sqrt(self._variance * self.design_effect) / self._best_area
            interval = [score - half, score + half]
        curve = zip(_SHARES.tolist(), self._gains.tolist(), strict=True)
        return {
            "metric": "qini",
            "score": score,
            "interval": interval,
            "baseline": 0.0,
            "qini": score,
            "effect": effect,
            "qini_curve": [{"share": share, "gain": gain} for share, gain in curve],
        }
