"""The stopping rules `min_gain`, `min_impurity_decrease` and `max_leaves`.

They are applied by cutting back a grown tree, which gives the same tree as stopping early would. A
split is kept only if its gain, the drop in weight × impurity, satisfies

    gain >= max(min_gain × the node's weight, min_impurity_decrease × the root's weight)
"""

import numpy as np

from gaintree.kernels.impurity import table_costs
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.node_search import rows_at, training_branches
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.learn.pruning.cutting import cut_grown, within_max_leaves
from gaintree.learn.training import MemoryTraining, Training
from gaintree.model.dataset import is_missing
from gaintree.model.tree import Tree
from gaintree.predict import Router

ROUNDING = 1e-9
"""A gain that falls short of a limit by no more than this share of it has reached it."""


def grown_within_limits(training: Training) -> Grown:
    """Grow a tree, and apply all three rules to it."""
    return within_max_leaves(with_enough_gain(training, training.grow()), training.settings)


def with_enough_gain(training: Training, grown: Grown) -> Grown:
    """The tree as if growth had stopped wherever the chosen split gains too little."""
    options, weight = training.settings.options, grown.tree.outcomes.weight
    least = np.maximum(options["min_gain"] * weight, options["min_impurity_decrease"] * weight[0])
    if not least[0]:
        return grown
    is_split = _gains(training, grown.tree) >= least * (1 - ROUNDING)
    is_split[0] |= training.settings.keeps_root
    return cut_grown(grown, is_split)


def _gains(training: Training, tree: Tree) -> np.ndarray:
    """Each split's drop in cost, of shape (n_nodes,).

    C4.5 spreads a row with a missing value over all the branches. Its gain counts only the rows
    whose value is known, so it is computed again from those.
    """
    learner, criterion = training.settings.learner, criterion_for(training.settings)
    gains = savings(tree, tree.outcomes.costs(criterion))
    if learner.missing != "spread":
        return gains
    assert isinstance(training, MemoryTraining)
    kept, router = training.kept_rows, Router(tree)
    incomplete = [
        index for index, values in enumerate(kept.cells.columns) if is_missing(values).any()
    ]
    nodes = np.isin(tree.column, incomplete).nonzero()[0]
    for node, rows in rows_at(router, training.on(kept), nodes):
        branches = training_branches(router, node, rows.cells.columns[tree.column[node]], learner)
        known = rows.statistics(branches, tree.n_children[node] + 1)[:-1]
        whole, *parts = table_costs(criterion, np.vstack([known.sum(axis=0), known]))
        gains[node] = whole - sum(parts)
    return gains
