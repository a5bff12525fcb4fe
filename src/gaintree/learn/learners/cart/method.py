"""CART: two-way splits, grown in full, or pruned by cost-complexity or on a validation table."""

import numpy as np

from gaintree.language import N_
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.learners.stopping import grown_within_limits
from gaintree.learn.pruning.cost_complexity import splits_worth
from gaintree.learn.pruning.cutting import cut, cut_grown
from gaintree.learn.training import Training
from gaintree.learn.validation.held_out import errors_by_pruning
from gaintree.model.formatting import show_estimate, show_share
from gaintree.model.tree import Tree

_ALPHAS_TRIED = 64
_NOTES = {  # by whether it is pre-pruning, and whether regression
    (True, False): N_(
        "Pre-pruned to an accuracy of {after} on the validation table; one leaf has {before}."
    ),
    (False, False): N_(
        "Post-pruned to an accuracy of {after} on the validation table, from {before}."
    ),
    (True, True): N_(
        "Pre-pruned to a mean squared error of {after} on the validation table; one leaf has "
        "{before}."
    ),
    (False, True): N_(
        "Post-pruned to a mean squared error of {after} on the validation table, from {before}."
    ),
}


def learn(training: Training) -> Tree:
    if training.settings.options["pruning"]:
        return _pruned_on_validation(training)
    alpha = training.settings.options["ccp_alpha"]
    if isinstance(alpha, str):
        alpha = best_alpha(*validated_alphas(training))
        training.notes.append(N_("Validation chose ccp_alpha={alpha}.").format(alpha=alpha))
    grown = grown_within_limits(training)
    if alpha:
        grown = cut_grown(grown, splits_at(training, grown.tree, np.array([alpha]))[:, 0])
    return training.placed(grown)


def _pruned_on_validation(training: Training) -> Tree:
    from gaintree.learn.learners.cart.reduced_error import judge

    training.settings.options["validation"].rows(training.schema, [])  # a bad table fails first
    tree = training.placed(grown_within_limits(training))
    judged, is_regression = judge(training, tree), training.schema.is_regression
    shown = show_estimate if is_regression else show_share
    first, last = (shown(judged.score(loss)) for loss in (judged.first_loss, judged.last_loss))
    note = _NOTES[training.settings.options["pruning"] == "pre", is_regression]
    training.notes.append(note.format(before=first, after=last))
    return cut(tree, judged.is_split)[0]


def splits_at(training: Training, tree: Tree, alphas: np.ndarray) -> np.ndarray:
    """Nodes by alphas: who splits after pruning."""
    costs = tree.outcomes.costs(criterion_for(training.settings))
    return splits_worth(tree, costs, alphas * tree.outcomes.weight[0], training.settings.keeps_root)


def validated_alphas(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """Rising prices of a leaf, and the error of each on held-out rows."""
    root = training.root
    if root.rows[0] < 2:
        return np.zeros(1), np.zeros(1)
    impurity = root.costs(criterion_for(training.settings))[0] / root.weight[0]
    alphas = impurity * np.geomspace(0.1 / root.rows[0], 1, _ALPHAS_TRIED)
    errors = np.zeros(len(alphas))
    for tree, stats in training.validate(lambda part: grown_within_limits(part).tree):
        errors += errors_by_pruning(tree, stats, splits_at(training, tree, alphas))
    return alphas, errors


def best_alpha(alphas: np.ndarray, errors: np.ndarray) -> float:
    """The highest with the least error."""
    return float(f"{alphas[errors <= errors.min() * (1 + 1e-9)][-1]:.3g}")
