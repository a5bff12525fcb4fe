"""Classification: a leaf gives each class a probability, and predicts one of them.

The methods are those of `Numeric`, which documents them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gaintree.kernels.criteria import GINI, cost_of, criterion_of
from gaintree.model.column import MISSING
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.classes.positive import default_positive
from gaintree.model.targets.classes.scores import ClassScores, pairs
from gaintree.model.targets.classes.statistics import ClassStatistics
from gaintree.model.targets.classes.wording import ClassWording
from gaintree.model.targets.companions import WithoutCompanion
from gaintree.model.targets.intervals import wilson_intervals
from gaintree.model.targets.records import ClassLoss, Groups, Results, Weights

_LEAST_PROBABILITY = 1e-4  # so that one surprise does not outweigh everything else in the log loss


def cost_of_each_prediction(counts: np.ndarray, mistakes: np.ndarray) -> np.ndarray:
    """From class weights along the last axis, the cost of predicting each class for them."""
    return np.asarray(np.einsum("...a,ap->...p", counts, mistakes))


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...c,...c->...", first, second))


class Classification(ClassStatistics, ClassWording, WithoutCompanion):
    has_classes = True
    missing = np.int32(MISSING)

    # How the default learner treats this kind.

    full_noise, regularisation, extra_margin = 0.65, 1.0, 0.0
    prefers_even_splits = clips_tails = False
    shrinks_on_refresh = True

    def leaf_losses(self, outcomes: Outcomes, loss: ClassLoss) -> np.ndarray:
        errors = outcomes.errors
        if loss.mistakes is not None:
            errors = cost_of_each_prediction(outcomes.counts(), loss.mistakes).min(axis=-1)
        brier, bits = outcomes.costs(criterion_of(GINI)), outcomes.costs(self.criterion)
        return loss.errors * errors + loss.brier * brier + loss.bits * bits

    def held_out_losses(
        self,
        statistics: np.ndarray,
        estimates: np.ndarray,
        origin: float,
        losses: Sequence[ClassLoss],
    ) -> np.ndarray:
        weight = statistics.sum(axis=-1)
        brier = weight * (1 + _dot(estimates, estimates)) - 2 * _dot(statistics, estimates)
        bits = -_dot(statistics, np.log2(np.maximum(estimates, _LEAST_PROBABILITY)))

        def errors(mistakes: np.ndarray | None) -> np.ndarray:
            if mistakes is None:
                predicted, costs = estimates.argmax(axis=-1), weight[..., None] - statistics
            else:
                predicted = cost_of_each_prediction(estimates, mistakes).argmin(axis=-1)
                costs = cost_of_each_prediction(statistics, mistakes)
            return np.take_along_axis(costs, predicted[..., None], axis=-1)[..., 0]

        return np.stack(
            [
                (loss.errors and loss.errors * errors(loss.mistakes))
                + loss.brier * brier
                + loss.bits * bits
                for loss in losses
            ]
        )

    def bounded(self, estimates: np.ndarray, least: np.ndarray) -> np.ndarray:
        np.maximum(estimates, least, out=estimates)
        estimates /= np.einsum("...c->...", estimates)[..., None]
        return estimates

    def informative_weight(self, root: Outcomes) -> float:
        return float(root.errors[0])

    def as_classes(self, target: np.ndarray, weights: Weights) -> np.ndarray:
        return target

    # Reading.

    @classmethod
    def require_classes(cls, message: str) -> None:
        pass

    def check(self, target: np.ndarray, name: str, where: Callable[[int], str]) -> None:
        pass

    def encode(
        self, label: Any, as_class: Callable[[Any], Any], as_number: Callable[[Any], Any]
    ) -> Any:
        return as_class(label)

    def decode(self, answers: np.ndarray, classes: np.ndarray) -> np.ndarray:
        return np.asarray(classes[answers])

    def for_kernels(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return target, np.empty(0)

    def is_constant(self, outcomes: Outcomes, class_totals: np.ndarray, has_splits: bool) -> bool:
        return int(np.count_nonzero(class_totals)) == 1

    # Ranking columns.

    def cut_is_justified(
        self, n_cuts: int, gain: float, weight: float, errors: float, counts: Sequence[np.ndarray]
    ) -> bool:
        """Fayyad and Irani's rule. They name the cut among rows - 1, which is `n_cuts` unless
        values repeat."""
        whole, left, right = (
            len(own) * cost_of(self.criterion, own, len(own)) / own.sum() for own in counts
        )
        code_books = math.log2(3 ** len(counts[0]) - 2) - whole + left + right
        return bool(gain > max(math.log2(n_cuts) + code_books, 0))

    def ranking_gain(self, saved: float, cost: float, weight: float) -> float:
        return saved / weight

    def chi_squared(self, statistics: np.ndarray, is_best_cut: bool = False) -> tuple[float, int]:
        """Pearson's statistic. Empty rows and columns do not count.

        It runs wild where a cut parts off a few rows, so a best cut takes the likelihood ratio.
        """
        counts = statistics[statistics.any(axis=1)][:, statistics.any(axis=0)]
        freedom, totals = math.prod(size - 1 for size in counts.shape), counts.sum(axis=0)
        if is_best_cut:
            whole, left = (self.costs_of(each, self.criterion).sum() for each in (totals, counts))
            return 2 * math.log(2) * float(whole - left), freedom
        expected = np.outer(counts.sum(axis=1), totals / counts.sum())
        return float(((counts - expected) ** 2 / expected).sum()), freedom

    # Scoring and explaining.

    def error_scale(self, weight: float, errors: float) -> float:
        return weight

    def validation_score(self, errors: float, weight: float) -> float:
        return 1 - errors / weight

    def has_one_rate(self, positive: int | None) -> bool:
        return positive is not None

    def default_class_of_interest(self, class_totals: np.ndarray) -> int | None:
        """The default class of interest of two, or the rarest of more."""
        if (code := default_positive(self.column.categories, class_totals)) is not None:
            return code
        present = np.where(class_totals > 0, class_totals, np.inf)
        return len(present) - 1 - int(present[::-1].argmin())

    def condensed(
        self, nodes: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        return pairs(nodes, target, weights)

    def strengths(
        self, outcomes: Outcomes, answers: np.ndarray, class_totals: np.ndarray
    ) -> list[list[Any]]:
        confidence, prior = outcomes.rates(answers).seen, class_totals[answers] / class_totals.sum()
        lift = confidence / np.where(prior > 0, prior, 1)
        return [confidence.tolist(), lift.tolist(), [None] * len(answers)]

    def change(self, old: Any, new: Any) -> tuple[Any, float]:
        return new, 0.0

    def new_scores(self) -> ClassScores:
        return ClassScores()

    def intervals(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        return wilson_intervals(groups.rates, groups.sizes)

    @classmethod
    def has_constant_target(cls, results: Results) -> bool:
        return sum(line["support"] > 0 for line in results["per_class"]) == 1
