"""The base of every kind of target that predicts one number.

A subclass names its loss in `criterion_name`, and supplies the abstract methods at the end: its
scores, intervals and words. Everything before those follows from the loss. The class methods need
no column, and so also serve an evaluation, which knows only the name of its task.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.formatting import show_decimals, show_estimate, show_share
from gaintree.model.outcomes import Outcomes, of_means
from gaintree.model.targets.companions import WithoutCompanion, raise_first
from gaintree.model.targets.numbers.statistics import NumberStatistics
from gaintree.model.targets.records import (
    ClassLoss,
    Groups,
    Measures,
    NodeFacts,
    Results,
    Weights,
    Words,
)
from gaintree.model.targets.scores import Scores

_ROUNDING = 1e-14  # the relative spread that the rounding of a mean leaves among equal numbers


class Numeric(NumberStatistics, WithoutCompanion, ABC):
    has_classes = False
    """For the few formats and methods whose structure differs between a class and a number."""
    missing = np.float64(np.nan)
    """What stands for a missing label. It also gives the type of an array of labels."""

    # How the default learner treats this kind.

    full_noise = 0.4
    """From this much noise on, a leaf needs its most rows: see `tuning.NOISY_LEAF_ROWS`. It is
    lower than for classes, since a single outlier can decide the mean of a small leaf."""
    prefers_even_splits = True
    """Whether splits are compared by their gain, and not by their gain ratio."""
    clips_tails = False
    """Whether extreme values may be winsorised: see `learners/compact/tails.py`."""
    regularisation = 1.0
    """A factor on the penalty per leaf, and on the strengths of shrinkage to choose among."""
    extra_margin = 0.0
    """What is added to `tuning.LONE_LEAF_MARGIN`, so that noise gives a tree less often."""
    shrinks_on_refresh = False
    """Whether a node that is counted anew is again drawn toward the node above it."""

    def leaf_losses(self, outcomes: Outcomes, loss: ClassLoss) -> np.ndarray:
        """Per node, the loss on its own training rows if it were a leaf."""
        return outcomes.errors

    def held_out_losses(
        self,
        statistics: np.ndarray,
        estimates: np.ndarray,
        origin: float,
        losses: Sequence[ClassLoss],
    ) -> np.ndarray:
        """Each of the `losses` of predicting `estimates` for other rows, along a new first axis.

        The last axis of both arrays is dropped, and their other axes are broadcast.
        """
        return np.stack([self.held_out_errors(statistics, estimates, origin)] * len(losses))

    def bounded(self, estimates: np.ndarray, least: np.ndarray) -> np.ndarray:
        """Shrunk rates, made valid. `least` is a floor for a kind whose rates must be above 0."""
        return estimates

    def informative_weight(self, root: Outcomes) -> float:
        """The weight that validation learns from. For classes, it is that outside the largest."""
        return float(root.weight[0] / 2)

    def as_classes(self, target: np.ndarray, weights: Weights) -> np.ndarray:
        """Whether each row is above the mean, for tests that need classes."""
        return np.asarray(target > np.average(target, weights=weights))

    # Reading.

    @classmethod
    def require_classes(cls, message: str) -> None:
        """Raise an error with this message, unless the target holds classes."""
        raise GaintreeError(message)

    def refusals(self, target: np.ndarray) -> dict[str, np.ndarray]:
        """Values that this kind cannot take: by message, a mask of the rows that it is about.

        A message may name the target's `{name}`, and the `{place}` of the first such row.
        """
        message = _(
            "The target {name} contains infinity in {place}. Correct that cell, or leave it empty "
            "to drop the row."
        )
        return {message: np.isinf(target)}

    def check(self, target: np.ndarray, name: str, where: Callable[[int], str]) -> None:
        """Raise the first of the `refusals` that applies. `where` names the place of a row."""
        raise_first(self.refusals(target), name, where)

    def encode(
        self, label: Any, as_class: Callable[[Any], Any], as_number: Callable[[Any], Any]
    ) -> Any:
        """A prediction that a person gave, read by whichever reader suits this kind."""
        return as_number(label)

    def decode(self, answers: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Predictions, with each class code replaced by its entry in `classes`."""
        return answers

    def for_kernels(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Class codes and numbers, of which one is `target` and the other is empty."""
        return np.empty(0, np.int32), target

    def is_constant(self, outcomes: Outcomes, class_totals: np.ndarray, has_splits: bool) -> bool:
        """Whether all of a model's training rows had the same target."""
        spread = np.sqrt(outcomes.errors[0] / outcomes.weight[0])
        return not has_splits and bool(spread <= _ROUNDING * abs(of_means(outcomes).mean[0]))

    # Ranking columns.

    def cut_is_justified(
        self, n_cuts: int, gain: float, weight: float, errors: float, counts: Sequence[np.ndarray]
    ) -> bool:
        """Whether the best of `n_cuts` cuts saves more bits than it takes to describe.

        `gain` is its drop in cost, and `weight` and `errors` are those of the node that it cuts.
        `counts` holds the weights of the classes present in that node, and then on each side.
        For a number, the cut's place and one more mean must be described.
        """
        left = max(1 - gain / errors, 1e-300)
        return weight > 3 and -(weight - 2) / 2 * math.log2(left) > 1.5 * math.log2(weight)

    def ranking_gain(self, saved: float, cost: float, weight: float) -> float:
        """The gain to show for a column that saves part of the `cost` of rows of this `weight`."""
        return saved / (cost or 1.0)

    def chi_squared(self, statistics: np.ndarray, is_best_cut: bool = False) -> tuple[float, int]:
        """A statistic for "these groups are all alike", and its degrees of freedom."""
        whole = statistics.sum(axis=0)
        cost, left = (self.costs_of(each, self.criterion).sum() for each in (whole, statistics))
        return float(whole[0] * (cost - left) / (cost or 1.0)), len(statistics) - 1

    # Scoring and explaining.

    def error_scale(self, weight: float, errors: float) -> float:
        """The errors at which the score is 0, for rows with this weight and `Outcomes.errors`."""
        return errors

    def validation_score(self, errors: float, weight: float) -> float:
        """What pruning on a validation table reports: the mean loss, or the accuracy."""
        return errors / weight

    def has_one_rate(self, positive: int | None) -> bool:
        """Whether one figure sums up a node, given the model's class of interest."""
        return True

    def default_class_of_interest(self, class_totals: np.ndarray) -> int | None:
        """The class that a gains table is about, if none is named."""
        return None

    def condensed(
        self, nodes: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The same three arrays, shortened where rows that score alike can be merged."""
        return nodes, target, weights

    def change(self, old: Any, new: Any) -> tuple[Any, float]:
        """The direction and the size of a change of prediction, by which what-ifs are ordered."""
        return new > old, abs(new - old)

    def rate_subject(self, label: Category) -> str:
        """What a rule's rate is the rate of. `label` is the class that it would be."""
        return self.words().rate

    def show_prediction(self, label: Any) -> str:
        return self.show_rate(label)

    show_rate, show_gain = staticmethod(show_estimate), staticmethod(show_share)

    @classmethod
    def show_score(cls, score: float, results: Results | None = None) -> str:
        """Given the `results` that it is from, a dash if the score is undefined."""
        return "-" if results and cls.has_constant_target(results) else show_decimals(score)

    show_score_in_table, show_rate_in_table = show_score, show_rate

    @abstractmethod
    def new_scores(self) -> Scores:
        """Empty running sums, for evaluating predictions. Each loss needs its own `Scores`."""

    @abstractmethod
    def strengths(
        self, outcomes: Outcomes, answers: np.ndarray, class_totals: np.ndarray
    ) -> list[list[Any]]:
        """Three lists by node, for rules: confidence, lift and deviation; None where undefined."""

    @abstractmethod
    def rows_like(self, statistics: np.ndarray) -> tuple[np.ndarray, ...]:
        """The groups, targets and weights of a few rows that have these statistics.

        `rank` cuts the numbers of a table in parts by such rows.
        """

    @abstractmethod
    def intervals(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """The low and high ends of a 95% interval for each group's rate; NaN if there is none."""

    @classmethod
    @abstractmethod
    def words(cls) -> Words: ...

    @abstractmethod
    def seen_text(self, node: NodeFacts) -> str:
        """What a node's training rows show, such as "mean 4.2 in 136 rows"."""

    @abstractmethod
    def evidence_text(self, node: NodeFacts) -> str:
        """The same, to stand beside the node's prediction. It may take two lines."""

    @abstractmethod
    def grounds(self, node: NodeFacts, mean_loss: float) -> str:
        """The sentences with which an explanation ends, about the node that a row reached."""

    @abstractmethod
    def rule_headings(self, positive: Category | None, shows_expected: bool) -> list[str]:
        """Over the seen and the expected rate in a table of rules, where those are shown."""

    @abstractmethod
    def rule_figures(self, rules: Sequence[Any], shows_expected: bool) -> dict[str, list[float]]:
        """By heading, the figures of each `Rule` in the report's table.

        `shows_expected` says whether any rule's expected rate reads otherwise than its seen one.
        """

    @classmethod
    @abstractmethod
    def has_constant_target(cls, results: Results) -> bool:
        """Whether the scored rows all have the same target, so that a score shows nothing."""

    @classmethod
    @abstractmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        """The name, figure and remark of each measure that a terminal shows under the score."""

    @classmethod
    @abstractmethod
    def report_lines(cls, results: Results) -> list[tuple[str, str]]:
        """The name and figure of each measure that the report shows."""

    @classmethod
    @abstractmethod
    def report_sentence(cls, results: Results) -> str:
        """The cross-validated result and its baseline, in words."""

    @classmethod
    @abstractmethod
    def compared_measures(cls) -> Measures:
        """What `compare` shows beside the score."""

    @classmethod
    @abstractmethod
    def editor_measures(cls) -> Measures:
        """What the editor shows, beginning with the score."""
