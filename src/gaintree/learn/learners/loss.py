"""The loss by which the default learner prunes and validates its trees.

For a numeric target it is the squared error. For classes it is a weighted sum of three terms:
misclassification, which judges the predicted class, and the Brier score and log loss, which judge
the probabilities. Costs and class weights enter the first term only.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.criteria import ENTROPY, GINI, criterion_of
from gaintree.learn import tuning
from gaintree.learn.rows.weights import cost_matrix
from gaintree.learn.training import Training
from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES
from gaintree.model.outcomes import ClassOutcomes, Outcomes

_LEAST_PROBABILITY = 1e-4  # so that one surprise does not outweigh everything else in the log loss


class Loss(NamedTuple):
    """The weights of the three terms, and what each kind of mistake counts for in the first."""

    errors: float
    brier: float
    bits: float
    mistakes: np.ndarray | None = None
    """Actual by predicted class. None if every mistake counts 1."""

    def of_leaves(self, outcomes: Outcomes) -> np.ndarray:
        """Per node, the loss on its own training rows if it were a leaf."""
        if not isinstance(outcomes, ClassOutcomes):
            return outcomes.errors
        errors = outcomes.errors
        if self.mistakes is not None:
            errors = _cost_of_each_prediction(outcomes.counts(), self.mistakes).min(axis=-1)
        brier, bits = (outcomes.costs(criterion_of(kind)) for kind in (GINI, ENTROPY))
        return self.errors * errors + self.brier * brier + self.bits * bits

    def of_probabilities(self, probabilities: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Two losses of predicting `probabilities` for rows with these class weights, stacked.

        The first is this loss. The second judges the probabilities alone, whatever the options.
        The last axis of both arrays runs over the classes, and the other axes are broadcast.
        """
        weight = counts.sum(axis=-1)
        if self.mistakes is None:
            predicted, costs = probabilities.argmax(axis=-1), weight[..., None] - counts
        else:
            predicted = _cost_of_each_prediction(probabilities, self.mistakes).argmin(axis=-1)
            costs = _cost_of_each_prediction(counts, self.mistakes)
        errors = np.take_along_axis(costs, predicted[..., None], axis=-1)[..., 0]
        brier = weight * (1 + _dot(probabilities, probabilities)) - 2 * _dot(counts, probabilities)
        bits = -_dot(counts, np.log2(np.maximum(probabilities, _LEAST_PROBABILITY)))
        _errors, of_brier, of_bits = tuning.LOSS_WEIGHTS["auto"]
        asked = self.errors * errors + self.brier * brier + self.bits * bits
        return np.stack([asked, of_brier * brier + of_bits * bits])


def loss_for(training: Training, root: Outcomes) -> Loss:
    """The loss that the options ask for. `root` holds all the rows, free of class weights.

    Mistakes are scaled so that a single leaf has the same loss with costs as without them. Costs
    then say which errors matter, but not how much the error term matters.
    """
    options = training.settings.options
    loss = Loss(*tuning.LOSS_WEIGHTS[options["optimize"]])
    if not isinstance(root, ClassOutcomes) or root.n_classes > MAX_CLASSES_WITH_ESTIMATES:
        return loss
    if options["costs"] is None and training.class_factors is None:
        return loss
    mistakes = cost_matrix(training.schema, options["costs"] or {})
    mistakes = mistakes / (mistakes.max() or 1.0)  # or the sums below could overflow
    mistakes -= mistakes.min(axis=1, keepdims=True)
    if training.class_factors is not None:
        mistakes *= training.class_factors[:, None]
    of_one_leaf = _cost_of_each_prediction(root.counts(), mistakes).min()
    return loss._replace(mistakes=mistakes * (root.errors[0] / of_one_leaf if of_one_leaf else 1))


def _cost_of_each_prediction(counts: np.ndarray, mistakes: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...a,ap->...p", counts, mistakes))


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...c,...c->...", first, second))
