"""The loss by which the default learner prunes and validates its trees.

A numeric target has its own loss, such as squared error. For classes it is

    a × misclassification + b × Brier score + c × log loss in bits

where `optimize` picks (a, b, c) from `tuning.LOSS_WEIGHTS`. The first term scores the predicted
class and the others the probabilities. Costs and class weights enter the first term only.
"""

from gaintree.learn import tuning
from gaintree.learn.rows.weights import cost_matrix
from gaintree.learn.training import Training
from gaintree.learn.validation.held_out import has_estimates
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.classification import cost_of_each_prediction
from gaintree.model.targets.records import ClassLoss

PROBABILITY_LOSS = ClassLoss(0.0, *tuning.LOSS_WEIGHTS["auto"][1:])
"""The loss of the probabilities alone, whatever the options ask for."""


def loss_for(training: Training, root: Outcomes) -> ClassLoss:
    """The loss that the options ask for. `root` holds all the rows, free of class weights.

    Mistakes are scaled so that a single leaf has the same loss with costs as without them. Costs
    then say which errors matter, but not how much the error term matters.
    """
    options = training.settings.options
    loss = ClassLoss(*tuning.LOSS_WEIGHTS[options["optimize"]])
    if not has_estimates(root) or (options["costs"] is None and training.class_factors is None):
        return loss
    mistakes = cost_matrix(training.schema, options["costs"] or {})
    mistakes = mistakes / (mistakes.max() or 1.0)  # or the sums below could overflow
    mistakes -= mistakes.min(axis=1, keepdims=True)
    if training.class_factors is not None:
        mistakes *= training.class_factors[:, None]
    of_one_leaf = cost_of_each_prediction(root.counts(), mistakes).min()
    return loss._replace(mistakes=mistakes * (root.errors[0] / of_one_leaf if of_one_leaf else 1))
