"""Cutting off a tree's subtrees, and finding the training rows at its nodes."""

from dataclasses import replace

import numpy as np

from gaintree.learn.growth.assembly import Grown, breadth_first
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning.cost_complexity import best_first, splits_worth
from gaintree.learn.settings import Settings
from gaintree.model.ragged import spans
from gaintree.model.tree import LEAF, STOP, Tree


def cut(tree: Tree, is_split: np.ndarray) -> tuple[Tree, np.ndarray]:
    """The tree in which only the marked nodes split, and each of its nodes' old number."""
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
    """Keep the splits of greatest gain."""
    max_leaves = settings.options["max_leaves"]
    if max_leaves is None or grown.tree.n_leaves <= max_leaves:
        return grown
    return cut_grown(grown, best_first(grown.tree, criterion_for(settings), max_leaves))


def pruned_at(grown: Grown, costs: np.ndarray, price: float, keeps_root: bool) -> Grown:
    """The smallest pruning with the least cost plus price per leaf."""
    return cut_grown(grown, splits_worth(grown.tree, costs, np.array([price]), keeps_root)[:, 0])


def cut_grown(grown: Grown, is_split: np.ndarray) -> Grown:
    tree, old = cut(grown.tree, is_split)
    return Grown(tree, np.where(tree.n_children > 0, grown.low[old], np.nan), grown.high[old])
