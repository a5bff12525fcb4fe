"""Building the smaller tree that a pruning leaves.

A pruning is a boolean mask `is_split`, of shape (n_nodes,). Each unmarked node becomes a leaf, the
nodes below it are dropped, and the rest are renumbered breadth first.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn.growth.assembly import Grown, breadth_first
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning.cost_complexity import best_first, optimal_splits
from gaintree.learn.settings import Settings
from gaintree.model.ragged import spans
from gaintree.model.tree import LEAF, STOP, Tree


def cut(tree: Tree, is_split: np.ndarray) -> tuple[Tree, np.ndarray]:
    """The tree in which only the marked nodes split, and each of its nodes' number in `tree`."""
    n_children = tree.n_children * is_split
    old = breadth_first(tree.first_child, n_children)
    splits = n_children[old] > 0
    category_start, places = spans(
        tree.category_start[old], np.diff(tree.category_start)[old] * splits
    )
    policies = (tree.missing_to, tree.absent_to, tree.unseen_to)
    missing_to, absent_to, unseen_to = (np.where(splits, policy[old], STOP) for policy in policies)
    smaller = replace(
        tree,
        column=np.where(splits, tree.column[old], LEAF),
        n_children=n_children[old],
        threshold=np.where(splits, tree.threshold[old], np.nan),
        category_start=category_start,
        categories=tree.categories[places],
        category_branch=tree.category_branch[places],
        missing_to=missing_to,
        absent_to=absent_to,
        unseen_to=unseen_to,
        saw_missing=tree.saw_missing[old] & splits,
        outcomes=tree.outcomes.take(old),
    )
    return smaller, old


def within_max_leaves(grown: Grown, settings: Settings) -> Grown:
    """Prune to the option `max_leaves`, if it is set, by keeping the splits of greatest gain."""
    max_leaves = settings.options["max_leaves"]
    if max_leaves is None or grown.tree.n_leaves <= max_leaves:
        return grown
    return cut_grown(grown, best_first(grown.tree, criterion_for(settings), max_leaves))


def pruned_at(grown: Grown, costs: np.ndarray, alpha: float, keeps_root: bool) -> Grown:
    """The smallest pruned tree that minimises its leaves' `costs` + alpha × number of leaves."""
    return cut_grown(grown, optimal_splits(grown.tree, costs, np.array([alpha]), keeps_root)[:, 0])


def cut_grown(grown: Grown, is_split: np.ndarray) -> Grown:
    """`cut` for a `Grown`, which also keeps the two values on either side of each threshold."""
    tree, old = cut(grown.tree, is_split)
    return Grown(tree, np.where(tree.n_children > 0, grown.low[old], np.nan), grown.high[old])
