"""CART: two-way splits, grown in full or pruned by cost-complexity."""

import numpy as np

from gaintree.kernels.impurity import node_costs
from gaintree.learn.context import Training
from gaintree.learn.growth.grower import criterion_for
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.growth.thresholds import at_midpoints
from gaintree.learn.pruning import cut_grown, splits_worth
from gaintree.learn.validation import arrivals, errors_as_leaves, loss_by_pruning
from gaintree.model.dataset import Dataset
from gaintree.model.tree import Tree

_ALPHAS_TRIED = 64


def learn(training: Training) -> Tree:
    alpha = alpha_of(training)
    if training.settings.options["ccp_alpha"] == "cv":
        training.notes.append(f"Validation chose ccp_alpha={alpha}.")
    grown = training.within_max_leaves(training.grow())
    if alpha:
        grown = cut_grown(grown, splits_at(training, grown.tree, np.array([alpha]))[:, 0])
    return at_midpoints(grown, training.dataset.schema)


def splits_at(training: Training, tree: Tree, alphas: np.ndarray) -> np.ndarray:
    """Nodes by alphas: who splits after pruning."""
    costs = node_costs(criterion_for(training.settings), tree.outcomes)
    return splits_worth(tree, costs, alphas * tree.outcomes.weight[0], training.settings.keeps_root)


def alpha_of(training: Training) -> float:
    """The price of a leaf: as given, or the highest with the least validated error."""
    settings, n_rows = training.settings, training.dataset.n_rows
    if not isinstance(settings.options["ccp_alpha"], str):
        return settings.options["ccp_alpha"]
    if n_rows < 2:
        return 0.0
    presorted = training.presort()
    root = training.grow(presorted, max_depth=0).tree.outcomes  # which leaves the layout as it was
    impurity = node_costs(criterion_for(settings), root)[0] / root.weight[0]
    alphas = impurity * np.geomspace(0.1 / n_rows, 1, _ALPHAS_TRIED)

    def trial(part: Training, kept: Presorted, held_out: Dataset) -> np.ndarray:
        tree = part.within_max_leaves(part.grow(kept)).tree
        errors = errors_as_leaves(tree, arrivals(tree, held_out))
        return loss_by_pruning(tree, errors, splits_at(part, tree, alphas))

    losses = np.sum(training.validate(presorted, trial), axis=0)
    return float(f"{alphas[losses <= losses.min() * (1 + 1e-9)][-1]:.3g}")
