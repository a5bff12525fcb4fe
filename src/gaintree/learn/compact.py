"""The default learner: a two-way tree, pruned to the size that validation supports."""

import numpy as np

from gaintree.kernels.raising import pessimistic_errors
from gaintree.learn.pruning import cut_grown, splits_worth
from gaintree.learn.thresholds import at_shortest_decimals
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, Training
from gaintree.learn.validation import arrivals, errors_as_leaves, last_within, loss_by_pruning
from gaintree.model.tree import Tree

RULE = {"level_prior": 1.0, "level_bits": 0.7, "cut_bits": 1.0, "ratio_damping": 0.15}
PRICES = np.geomspace(0.25, 16, 7)


def _splits(training: Training, tree: Tree, prices: np.ndarray) -> np.ndarray:
    weight, costs = tree.outcomes.weight, tree.outcomes.errors
    if training.dataset.schema.is_regression:
        prices = prices * costs[0] / weight[0]
    else:
        costs = np.vectorize(pessimistic_errors)(weight, costs, 0.25, 0.6745)
    return splits_worth(tree, costs, prices, training.keeps_root)


def learn(training: Training) -> Tree:
    dataset, layout = training.dataset, training.lay_out()
    if dataset.n_rows < MIN_ROWS_TO_VALIDATE:
        grown = training.grow(layout, **RULE)
    else:
        losses = np.zeros(len(PRICES))
        for is_held in training.held_out_parts():
            tree = training.grow(layout.select(~is_held), **RULE).tree
            errors = errors_as_leaves(tree, arrivals(tree, dataset.take(is_held.nonzero()[0])))
            losses += loss_by_pruning(tree, errors, _splits(training, tree, PRICES))
        grown = training.grow(layout, **RULE)
        grown = cut_grown(grown, _splits(training, grown.tree, PRICES)[:, last_within(losses, 0)])
    is_narrow = [column.dtype == np.float32 for column in dataset.cells.columns]
    return at_shortest_decimals(training.within_max_leaves(grown), dataset.schema, is_narrow)
