"""The steps of C4.5: grow, collapse, then prune with subtree raising."""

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
"""A subtree is collapsed unless it saves more than this weight of training errors."""


def learn(training: MemoryTraining) -> Tree:
    # Growth makes `training` let go of its presorted columns, and pruning needs their codes.
    settings, presorted = training.settings, training.presorted
    tree = grown_tree(training)
    tree, _ = cut(tree, survives_collapse(tree, training.settings.keeps_root))
    if settings.options["prune"] and tree.n_nodes > 1:
        tree = Pruner(training, presorted, tree).pruned_tree()
    max_leaves = settings.options["max_leaves"]
    if max_leaves is not None and tree.n_leaves > max_leaves:
        tree, _ = cut(tree, best_first(tree, criterion_for(settings), max_leaves))
    return with_fallbacks(tree, settings)


def grown_tree(training: MemoryTraining) -> Tree:
    """The tree before it is collapsed or pruned.

    It sends a missing value down every branch, as growth did, whatever the option `missing` asks of
    the finished tree.
    """
    grown = with_enough_gain(training, training.grow())
    blending = with_fallbacks(grown.tree, training.settings.changed(missing="blend"))
    return training.placed(replace(grown, tree=blending))


def survives_collapse(tree: Tree, keeps_root: bool) -> np.ndarray:
    """Mark the nodes whose leaves make fewer training errors than the node would as one leaf.

    With `keeps_root`, the root is marked in any case.
    """
    errors = tree.outcomes.errors
    is_split = sum_over_leaves(tree, errors) < errors - COLLAPSE_SLACK
    is_split[0] |= keeps_root
    return is_split
