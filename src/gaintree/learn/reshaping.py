"""Cutting off a tree's subtrees, and finding the training rows at its nodes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gaintree.learn.context import MemoryTraining
from gaintree.learn.growth.assembly import Grown, breadth_first
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning import best_first, splits_worth
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.learners import Learner
from gaintree.model.ragged import spans
from gaintree.model.tree import LEAF, STOP, Tree
from gaintree.predict import Router


def rows_at(
    router: Router, training: MemoryTraining, nodes: Iterable[int]
) -> Iterator[tuple[int, Dataset]]:
    """The training rows at these nodes, in reading order, with C4.5's fractions as weights."""
    return ((node, rows) for node, _places, rows in members_at(router, training, nodes))


def members_at(
    router: Router, training: MemoryTraining, nodes: Iterable[int]
) -> Iterator[tuple[int, np.ndarray, Dataset]]:
    """The same, with each row's place in the table."""
    tree, dataset, wanted = router.tree, training.dataset, set(map(int, nodes))
    on_the_way: set[int] = set()
    for node in wanted:
        while node >= 0 and node not in on_the_way:
            on_the_way.add(node)
            node = int(tree.parent[node])
    weights = dataset.row_weights
    waiting = [(0, np.arange(dataset.n_rows), weights)] if wanted else []
    while waiting:
        node, rows, weights = waiting.pop()
        if node in wanted:
            here = dataset.take(rows) if node else dataset
            yield node, rows, replace(here, weights=None if (weights == 1).all() else weights)
        children = tree.children(node)
        if on_the_way.isdisjoint(children):
            continue
        values = dataset.cells.columns[tree.column[node]][rows]
        branches = training_branches(router, node, values, training.settings.learner)
        is_spread = branches == len(children)
        for branch, child in reversed(list(enumerate(children))):
            if child in on_the_way:
                is_own = branches == branch
                share = weights[is_own].sum() / weights[~is_spread].sum()
                kept = is_own | is_spread
                shared = np.where(is_spread, weights * share, weights)
                waiting.append((child, rows[kept], shared[kept]))


def training_branches(
    router: Router, node: int, values: np.ndarray, learner: Learner
) -> np.ndarray:
    """Each training row's branch. One past the last stands for C4.5's "all of them"."""
    branches = router.branches_at(node, values)
    is_spread = branches < 0
    if learner.missing == "spread":  # whatever prediction does with missing values
        is_spread |= is_missing(values)
    return np.where(is_spread, router.tree.n_children[node], branches)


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
