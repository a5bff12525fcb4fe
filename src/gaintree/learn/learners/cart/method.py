"""The steps of the `cart` learner, and its choice of alpha by cross-validation.

Alpha is the penalty per leaf, in the units of scikit-learn's `ccp_alpha`: impurity per unit of the
root's weight. The package's docstring lists the steps.
"""

import numpy as np

from gaintree.learn.growth.params import criterion_for
from gaintree.learn.learners.stopping import grown_within_limits
from gaintree.learn.pruning.cost_complexity import optimal_splits
from gaintree.learn.pruning.cutting import cut, cut_grown
from gaintree.learn.training import Training
from gaintree.learn.validation.held_out import errors_by_pruning
from gaintree.model.notes import Note
from gaintree.model.tree import Tree

_ALPHAS_TRIED = 64


def learn(training: Training) -> Tree:
    if training.settings.options["pruning"]:
        return _pruned_on_validation(training)
    alpha = training.settings.options["ccp_alpha"]
    if isinstance(alpha, str):
        alpha = best_alpha(*validated_alphas(training))
        training.notes.append(Note("chose_alpha", {"alpha": str(alpha)}))
    grown = grown_within_limits(training)
    if alpha:
        grown = cut_grown(grown, splits_at(training, grown.tree, np.array([alpha]))[:, 0])
    return training.placed(grown)


def _pruned_on_validation(training: Training) -> Tree:
    from gaintree.learn.learners.cart.reduced_error import prune_on_validation

    training.settings.options["validation"].rows(training.schema, [])  # a bad table fails first
    tree = training.placed(grown_within_limits(training))
    judged, shown = prune_on_validation(training, tree), training.schema.target_kind.show_rate
    first, last = (shown(judged.score(loss)) for loss in (judged.first_loss, judged.last_loss))
    code = "pre_pruned" if training.settings.options["pruning"] == "pre" else "post_pruned"
    training.notes.append(Note(code, {"before": first, "after": last}))
    return cut(tree, judged.is_split)[0]


def splits_at(training: Training, tree: Tree, alphas: np.ndarray) -> np.ndarray:
    """Mark the splits that survive pruning at each alpha, in shape (n_nodes, n_alphas)."""
    costs = tree.outcomes.costs(criterion_for(training.settings))
    return optimal_splits(
        tree, costs, alphas * tree.outcomes.weight[0], training.settings.keeps_root
    )


def validated_alphas(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The alphas to try, in rising order, and the held-out error of each, summed over the folds."""
    root = training.root
    if root.rows[0] < 2:
        return np.zeros(1), np.zeros(1)
    impurity = root.costs(criterion_for(training.settings))[0] / root.weight[0]
    alphas = impurity * np.geomspace(0.1 / root.rows[0], 1, _ALPHAS_TRIED)
    errors = np.zeros(len(alphas))
    for tree, stats in training.validate(lambda part: grown_within_limits(part).tree):
        is_split = splits_at(training, tree, alphas)
        errors += errors_by_pruning(tree, stats, is_split, training.schema.target_kind)
    return alphas, errors


def best_alpha(alphas: np.ndarray, errors: np.ndarray) -> float:
    """The highest alpha of those with the least error, rounded to three significant digits."""
    return float(f"{alphas[errors <= errors.min() * (1 + 1e-9)][-1]:.3g}")
