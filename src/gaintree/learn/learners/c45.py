"""C4.5 as Weka's J48 computes it: grow, collapse, then prune with subtree raising."""

from dataclasses import replace

import numpy as np

from gaintree.learn.context import Training
from gaintree.learn.growth.assembly import with_fallbacks
from gaintree.learn.growth.grower import criterion_for
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.growth.thresholds import at_training_values
from gaintree.learn.learners.c45_pruning import Pruner
from gaintree.learn.pruning import best_first, cut, sum_over_leaves
from gaintree.model.tree import Tree

COLLAPSE_SLACK = 1e-3


def learn(training: Training) -> Tree:
    settings = training.settings
    presorted = training.presort()
    tree = grown_tree(training, presorted)
    tree, _ = cut(tree, survives_collapse(tree, training.settings.keeps_root))
    if settings.options["prune"] and tree.n_nodes > 1:
        tree = Pruner(training, presorted, tree).pruned_tree()
    if (
        settings.options["max_leaves"] is not None
        and tree.n_leaves > settings.options["max_leaves"]
    ):
        tree, _ = cut(
            tree, best_first(tree, criterion_for(settings), settings.options["max_leaves"])
        )
    return with_fallbacks(tree, settings)


def grown_tree(training: Training, presorted: Presorted) -> Tree:
    """Before any pruning. It blends, whatever the finished tree will do with missing values."""
    blending = replace(training, settings=training.settings.changed(missing="blend"))
    return at_training_values(blending.grow(presorted), training.dataset)


def survives_collapse(tree: Tree, keeps_root: bool) -> np.ndarray:
    """Mark the splits whose leaves make fewer training errors than the node alone."""
    errors = tree.outcomes.errors
    is_split = sum_over_leaves(tree, errors) < errors - COLLAPSE_SLACK
    is_split[0] |= keeps_root
    return is_split
