"""CART: two-way splits, grown in full or pruned by cost-complexity."""

import numpy as np

from gaintree.kernels.impurity import node_costs
from gaintree.learn.assembly import Grown
from gaintree.learn.grower import measure_for
from gaintree.learn.pruning import cut_grown, splits_worth
from gaintree.learn.thresholds import at_midpoints
from gaintree.learn.training import Training
from gaintree.learn.validation import arrivals, errors_as_leaves, last_within, loss_by_pruning
from gaintree.model.tree import Tree

_ALPHAS_TRIED = 64


def learn(training: Training) -> Tree:
    settings = training.settings
    if isinstance(settings.ccp_alpha, str):
        grown = _pruned_by_validation(training)
    else:
        grown = pruned(training, training.within_max_leaves(training.grow()), settings.ccp_alpha)
    return at_midpoints(grown, training.dataset.schema)


def _splits_at(training: Training, tree: Tree, alphas: np.ndarray) -> np.ndarray:
    costs = node_costs(measure_for(training.settings), tree.outcomes)
    return splits_worth(tree, costs, alphas * tree.outcomes.weight[0], training.keeps_root)


def pruned(training: Training, grown: Grown, alpha: float) -> Grown:
    if alpha == 0:
        return grown
    return cut_grown(grown, _splits_at(training, grown.tree, np.array([alpha]))[:, 0])


def _pruned_by_validation(training: Training) -> Grown:
    dataset, layout = training.dataset, training.lay_out()
    if dataset.n_rows < 2:
        return training.grow(layout)
    losses, alphas = np.zeros(_ALPHAS_TRIED), None
    for is_held in training.held_out_parts():
        tree = training.within_max_leaves(training.grow(layout.select(~is_held))).tree
        if alphas is None:
            root_cost = node_costs(measure_for(training.settings), tree.outcomes.take(np.arange(1)))
            impurity = root_cost[0] / tree.outcomes.weight[0]
            alphas = impurity * np.geomspace(0.1 / dataset.n_rows, 1, _ALPHAS_TRIED)
        errors = errors_as_leaves(tree, arrivals(tree, dataset.take(is_held.nonzero()[0])))
        losses += loss_by_pruning(tree, errors, _splits_at(training, tree, alphas))
    assert alphas is not None
    alpha = float(f"{alphas[last_within(losses, 0.0)]:.3g}")
    training.notes.append(f"Validation chose ccp_alpha={alpha}.")
    return pruned(training, training.within_max_leaves(training.grow(layout)), alpha)
