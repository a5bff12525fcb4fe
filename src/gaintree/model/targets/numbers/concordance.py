"""Harrell's concordance: how often, of two rows, the one with the higher hazard fails first.

Two rows can be compared if the one with the earlier time had the event. At equal times an event
precedes the end of a follow-up, and two events are not compared. Equal predictions count as half.
Only rows that one model predicted are compared, since each model's hazards have their own scale.
"""

import math

import numpy as np

from gaintree.model.column import Category
from gaintree.model.targets.intervals import Z95
from gaintree.model.targets.records import Extras, Predicted, Results
from gaintree.model.targets.scores import Scores


def _pairs_with_later(
    places: np.ndarray, ranks: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the weight of the rows of a later place: of those of lower rank, and of all.

    Those of equal rank count as half lower. A rank is lower if it has the same leading bits and
    then a 0 for a 1, so the work is one sort for each bit of the ranks.
    """
    span = int(places.max()) + 1

    def later_among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        order = np.argsort(joint := keys * span + places)
        rising, totals = joint[order], np.append(0, weights[order].cumsum())
        ends = (rising.searchsorted(wanted * span + each) for each in (places + 1, span))
        return np.asarray(-np.subtract(*(totals[end] for end in ends)))

    lower = later_among(ranks, ranks) / 2
    for bit in range(int(ranks.max()).bit_length()):
        leading = ranks >> bit
        lower += (leading & 1) * later_among(leading, leading - 1)
    return lower, later_among(0 * ranks, 0 * ranks)


class ConcordanceScores(Scores):
    def __init__(self) -> None:
        super().__init__()
        self._events = 0.0
        # Each row has two terms: the weight of its concordant pairs, and that of all its pairs.
        self._sums, self._products = np.zeros(2), np.zeros((2, 2))

    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        order = extras["recorded"].argsort()  # in which the searches are quickest
        time, event, weights = (extras[n][order] for n in ("recorded", "companion", "own_weights"))
        self._count(weights)
        places = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
        ranks = np.unique(predicted.answers[order], return_inverse=True)[1]
        as_first = np.array(_pairs_with_later(places, ranks, weights)) * event
        as_second = _pairs_with_later(places.max() - places, ranks.max() - ranks, weights * event)
        terms = (as_first + as_second) * weights
        self._sums += (sums := terms.sum(axis=1))
        self._products += np.einsum("in,jn->ij", terms, terms)
        self._events += float((weights * event).sum())
        return float(sums[0] / sums[1]) if sums[1] > 0 else 0.5

    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
        concordant, compared = self._sums  # in which each pair is counted twice
        score, interval = float(concordant / compared) if compared > 0 else 0.5, None
        if compared > 0:
            # The infinitesimal jackknife: each row's influence is (its own pairs' excess) / pairs.
            slope = np.array([1, -score]) * 2 / compared
            half = Z95 * math.sqrt(max(slope @ self._products @ slope, 0) * self.design_effect)
            interval = [max(score - half, 0.0), min(score + half, 1.0)]
        return {
            "metric": "concordance",
            "score": score,
            "interval": interval,
            "baseline": 0.5,
            "concordance": score,
            "events": self._events,
            "pairs": float(compared / 2),
        }
