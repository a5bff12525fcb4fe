"""What a target with a companion column needs, and the defaults for the targets that have none.

A count comes with its exposure, a time with whether it ended in the event, and an outcome with its
treatment. When a table is read, each such pair is turned into one *working* target and a weight,
whose weighted mean in a leaf is the figure to predict:

    rate        events / exposure, weighted by exposure
    survival    the same, with the expected number of events as the exposure
    uplift      a pseudo-outcome whose mean is the treated rate less the control rate

So growth, validation, prediction and export serve them as they serve regression. What a person
reads is worked out from the recorded columns, and is kept as each node's `details`.
"""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.model.column import Column
from gaintree.model.formatting import show_amount, show_roughly
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.records import Extras, Figures, Groups, Weights

SumUp = Callable[[np.ndarray], np.ndarray]
"""Turns sums by the node at which rows end into sums by the nodes that they pass."""


class Working(NamedTuple):
    """Rows in the form that a tree is grown on."""

    column: Column
    target: np.ndarray
    weights: np.ndarray
    extras: Extras


def raise_first(refusals: dict[str, np.ndarray], name: str, where: Callable[[int], str]) -> None:
    """Raise the first message whose mask marks a row, naming the column and that row."""
    for message, is_refused in refusals.items():
        if is_refused.any():
            raise GaintreeError(message.format(name=name, place=where(int(is_refused.argmax()))))


class WithoutCompanion:
    column: Column
    companion: ClassVar[str | None] = None
    """The option that names the companion column."""
    n_details = 0
    """The width of `MeanOutcomes.details`. A kind that has any needs its table in memory."""
    has_exposure = False
    """Whether the weights are exposures, and so say nothing of how many rows there are."""
    has_lift = True
    """Whether the groups' rates are parts of a total, so that lift and gains have a meaning."""

    def refusals_with(self, target: np.ndarray, companion: np.ndarray) -> dict[str, np.ndarray]:
        """As `Numeric.refusals`, for the companion. A message may give its `{name}`."""
        return {}

    def working(self, target: np.ndarray, companion: np.ndarray, weights: np.ndarray) -> Working:
        """From the recorded target, companion and weights, none of which is missing."""
        raise NotImplementedError

    def why_unlearnable(self, target: np.ndarray, weights: np.ndarray, extras: Extras) -> str:
        """A message if no model can be counted on these working rows. It may name `{companion}`."""
        return ""

    def residuals(self, target: np.ndarray, weights: Weights) -> np.ndarray | None:
        """Each row's pull on the mean, if only the mean of the working target has a meaning.

        Tests for signal then use these, and not the order of the target's values.
        """
        return None

    def least_leaf_rows(self, extras: Extras) -> int:
        """The default `min_samples_leaf` for these rows."""
        return 1

    def within_leaves(
        self, nodes: np.ndarray, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> np.ndarray:
        """The working target, adjusted so that its mean at each of `nodes` is what is seen."""
        return target

    def with_details(
        self, outcomes: Outcomes, nodes: np.ndarray, extras: Extras, sum_up: SumUp
    ) -> Outcomes:
        """The outcomes with their `details`, given the node at which each row ends."""
        return outcomes

    def is_supported(self, outcomes: Outcomes) -> np.ndarray:
        """Mark the nodes whose `details` show rows enough for a learner to keep them."""
        return np.ones(len(outcomes.rows), bool)

    def figures(self, groups: Groups) -> Figures:
        """The real counts to show beside each group's rate. NaN stands for one that it lacks."""
        return {}

    def show_figure(self, key: str, figure: float) -> str:
        return show_amount(figure) if figure % 1 == 0 else show_roughly(figure, 4)
