"""C4.5 as Weka's J48 computes it: grow, collapse, then prune with subtree raising."""

from dataclasses import replace

import numpy as np

from gaintree.learn.assembly import with_fallbacks
from gaintree.learn.c45_pruning import Pruner
from gaintree.learn.grower import measure_for
from gaintree.learn.layout import Layout
from gaintree.learn.pruning import best_first, cut, sum_over_leaves
from gaintree.learn.thresholds import at_training_values
from gaintree.learn.training import Training
from gaintree.model.tree import Tree

COLLAPSE_SLACK = 1e-3


def learn(training: Training) -> Tree:
    settings = training.settings
    layout = training.lay_out()
    tree = grown_tree(training, layout)
    tree, _ = cut(tree, survives_collapse(tree, training.settings.keeps_root))
    if settings.prune and tree.n_nodes > 1:
        tree = Pruner(training, layout, tree).pruned_tree()
    if settings.max_leaves is not None and tree.n_leaves > settings.max_leaves:
        tree, _ = cut(tree, best_first(tree, measure_for(settings), settings.max_leaves))
    return with_fallbacks(tree, settings)


def grown_tree(training: Training, layout: Layout) -> Tree:
    """Before any pruning. It blends, whatever the finished tree will do with gaps."""
    blending = replace(training, settings=replace(training.settings, missing="blend"))
    return at_training_values(blending.grow(layout), training.dataset)


def survives_collapse(tree: Tree, keeps_root: bool) -> np.ndarray:
    """Mark the splits whose leaves make fewer training errors than the node alone."""
    errors = tree.outcomes.errors
    is_split = sum_over_leaves(tree, errors) < errors - COLLAPSE_SLACK
    is_split[0] |= keeps_root
    return is_split
