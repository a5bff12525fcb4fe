"""C4.5 as Weka's J48 computes it: grow, collapse, then prune with subtree raising."""

from dataclasses import replace

import numpy as np

from gaintree.learn.growth.assembly import with_fallbacks
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.learners.c45.pruning import Pruner
from gaintree.learn.learners.stopping import with_enough_gain
from gaintree.learn.pruning.cost_complexity import best_first
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.training import MemoryTraining
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree

COLLAPSE_SLACK = 1e-3


def learn(training: MemoryTraining) -> Tree:
    settings, presorted = training.settings, training.presorted
    tree = grown_tree(training)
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


def grown_tree(training: MemoryTraining) -> Tree:
    """Before any pruning. It blends, whatever the finished tree will do with missing values."""
    grown = with_enough_gain(training, training.grow())
    blending = with_fallbacks(grown.tree, training.settings.changed(missing="blend"))
    return training.placed(replace(grown, tree=blending))


def survives_collapse(tree: Tree, keeps_root: bool) -> np.ndarray:
    """Mark the splits whose leaves make fewer training errors than the node alone."""
    errors = tree.outcomes.errors
    is_split = sum_over_leaves(tree, errors) < errors - COLLAPSE_SLACK
    is_split[0] |= keeps_root
    return is_split
