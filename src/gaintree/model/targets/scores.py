"""What the scores of every kind of target share.

Scores are running sums, so that rows may come a chunk or a fold at a time.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from gaintree.model.column import Category
from gaintree.model.targets.records import Extras, Predicted, Results


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def r_squared(squared_error: float, spread: float) -> float:
    """Where the target is constant, 1 for no error and otherwise 0, as in scikit-learn."""
    return float(1 - squared_error / spread if spread > 0 else squared_error == 0)


class Scores(ABC):
    def __init__(self) -> None:
        self.n_rows, self.weight = 0, 0.0
        self._weight_norm, self._are_counts = 0.0, True
        self.evidence: float | None = None
        """The effective number of rows, if the caller knows it better, as from copies of rows."""
        self.design_effect = 1.0
        """With groups, how many rows are worth one independent row."""

    @abstractmethod
    def add(
        self, predicted: Predicted, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> float:
        """Count some rows, of which none may weigh 0, and return their own score.

        `extras` are as in `Dataset.extras`.
        """

    @abstractmethod
    def results(self, classes: tuple[Category, ...], costs: np.ndarray | None) -> Results:
        """The figures so far: "metric", "score", "interval", "baseline" and the kind's own."""

    def class_totals(self, n_classes: int) -> np.ndarray:
        """Three rows by class: the actual, the predicted and the rightly predicted weight."""
        return np.zeros((3, n_classes))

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
        """Whole weights are counts. For others it is Kish's sum(w)^2 / sum(w^2)."""
        size = self.weight if self._are_counts else (self.weight / self._weight_norm) ** 2
        return (size if self.evidence is None else self.evidence) / self.design_effect

    def end_model(self) -> None:  # noqa: B027
        """The rows that follow are predicted by another model."""
