"""Cost-complexity pruning, and pruning to a given number of leaves.

Cost-complexity pruning, as in CART, keeps the subtree that minimises

    sum of the leaves' costs + alpha × number of leaves

`costs`, of shape (n_nodes,), is the cost that each node would have as a leaf, such as its weight ×
its impurity. Alpha, the penalty per leaf, is in the same units.

A pruning is a boolean mask `is_split`, of shape (n_nodes,), which marks the nodes that keep their
split. A mark has no effect below an unmarked node. A mask of shape (n_nodes, n_prunings) holds
several prunings. Wherever `keeps_root` is true, the root keeps its split, whatever that costs.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from gaintree.kernels.records import Criterion
from gaintree.model.subtree_sums import families
from gaintree.model.tree import Tree

LOWEST_ALPHA = 0.125
"""The smallest alpha above zero that `alphas_up_to` gives."""


def survivors(tree: Tree, is_split: np.ndarray) -> np.ndarray:
    """Mark the nodes that remain after pruning, which are those whose ancestors all split.

    The result has the shape of `is_split`, which may hold one pruning or several.
    """
    is_kept = np.ones_like(is_split)
    for nodes in tree.generations[1:]:
        is_kept[nodes] = is_kept[tree.parent[nodes]] & is_split[tree.parent[nodes]]
    return is_kept


def savings(tree: Tree, costs: np.ndarray) -> np.ndarray:
    """Each node's cost less the sum of its children's costs. At a split, that is its gain."""
    return np.asarray(costs - np.bincount(tree.parent[1:], costs[1:], tree.n_nodes))


def alphas_up_to(highest: float) -> np.ndarray:
    """The alphas to try: 0, and then `LOWEST_ALPHA` × √2 ** k until `highest` is passed."""
    n_steps = math.ceil(2 * math.log2(max(highest, 1.0) / LOWEST_ALPHA)) + 2
    return np.concatenate([[0.0], LOWEST_ALPHA * 2 ** (np.arange(n_steps) / 2)])


def optimal_splits(
    tree: Tree, costs: np.ndarray, alphas: np.ndarray, keeps_root: bool
) -> np.ndarray:
    """For each alpha, the smallest pruning that minimises cost + alpha × number of leaves.

    Returns a mask of shape (n_nodes, n_alphas). From the leaves up, a node keeps its split if its
    children's best subtrees together score lower than it would as a leaf.
    """
    best = costs[:, None] + alphas
    is_split = np.zeros(best.shape, bool)
    for splits, children, starts in families(tree):
        below, as_leaf = np.add.reduceat(best[children], starts), best[splits]
        is_split[splits] = below < as_leaf * (1 - 1e-12)
        best[splits] = np.minimum(below, as_leaf)
    is_split[0] |= keeps_root
    return is_split


class WeakestLinks(NamedTuple):
    """A tree's nested prunings, like scikit-learn's `cost_complexity_pruning_path`.

    Each array has an entry per pruning. The first is the whole tree, and each later one turns one
    more subtree into a leaf. Costs are divided by the root's weight, as they are for `ccp_alpha`.
    """

    alphas: np.ndarray
    """The alpha from which each pruning is the best. Links that tie repeat the same alpha."""
    impurities: np.ndarray
    """The sum of its leaves' impurities, each weighted by its share of all the rows."""
    leaves: np.ndarray
    """Its number of leaves."""
    nodes: np.ndarray
    """The node that it turns into a leaf; -1 for the whole tree."""


def weakest_links(tree: Tree, costs: np.ndarray, keeps_root: bool = False) -> WeakestLinks:
    """CART's sequence of prunings, found in one pass from the leaves up.

    A link is a split together with the splits below it that are pruned in the same step. Its alpha
    is the cost that it saves / the leaves that it adds, and the weakest link, of least alpha, is
    pruned first. No split can outlast its ancestor, so each split absorbs the links below it whose
    alpha is at least its own. The other links wait in heaps. Where two subtrees meet, the smaller
    heap joins the larger, so a link seldom moves.
    """
    costs = costs / tree.outcomes.weight[0]
    # For each link, `saved` is the cost that it saves and `added` the leaves that it adds.
    saved, parents = savings(tree, costs).clip(min=0).tolist(), tree.parent.tolist()
    added, rounding = (tree.n_children - 1).tolist(), 1e-15 * float(costs[0])
    # For each node, the links below it as a heap of (-alpha, node), so the strongest is on top.
    below: dict[int, list[tuple[float, int]]] = {}
    for node in tree.n_children.nonzero()[0][::-1].tolist():
        links = below.pop(node, [])
        if node or not keeps_root:
            while links and rounding - links[0][0] >= saved[node] / added[node] * (1 - 1e-12):
                _, taken = heapq.heappop(links)
                saved[node], added[node] = saved[node] + saved[taken], added[node] + added[taken]
            heapq.heappush(links, (-saved[node] / added[node], node))
        few, many = sorted((links, below.get(parents[node], [])), key=len)
        for link in few:
            heapq.heappush(many, link)
        below[parents[node]] = many
    nodes = np.array([node for _, node in sorted(below.get(-1, []), reverse=True)], np.int64)
    cost_rises, leaves_lost = np.array(saved)[nodes], np.array(added)[nodes]
    alphas = cost_rises / leaves_lost
    ties = (np.diff(alphas, prepend=0) > 1e-12 * alphas + rounding).cumsum()
    reading_rank = np.argsort([node for node, _ in tree.walk()])
    order = np.lexsort((reading_rank[nodes], ties))  # ties go in reading order
    return WeakestLinks(
        np.append(0.0, alphas),
        np.append(costs[tree.n_children == 0].sum(), cost_rises[order]).cumsum(),
        np.append(tree.n_leaves, -leaves_lost[order]).cumsum(),
        np.append(-1, nodes[order]),
    )


def best_first(tree: Tree, criterion: Criterion, max_leaves: int) -> np.ndarray:
    """Mark the splits that best-first growth would make, up to `max_leaves` leaves.

    From the root on, it always takes the available split of greatest gain, and passes over a split
    with too many branches to fit.
    """
    costs = tree.outcomes.costs(criterion)
    is_split, n_leaves, frontier = np.zeros(tree.n_nodes, bool), 1, [(0.0, 0)]
    while frontier and n_leaves < max_leaves:
        _, node = heapq.heappop(frontier)
        children = tree.children(node)
        if children and n_leaves + len(children) - 1 <= max_leaves:
            is_split[node], n_leaves = True, n_leaves + len(children) - 1
            for child in children:
                gain = (costs[child] - costs[tree.children(child)].sum()) / (costs[0] or 1)
                heapq.heappush(frontier, (-np.float32(gain).item(), child))  # so near-ties are ties
    return is_split


def best_of_size(tree: Tree, costs: np.ndarray, max_leaves: int, keeps_root: bool) -> np.ndarray:
    """Mark the splits of a binary tree's least-cost pruning with at most `max_leaves` leaves.

    This is exact, unlike `best_first`. From the leaves up, dynamic programming finds each subtree's
    least cost for each number of leaves. A pass down from the root then reads off the best choice.
    """
    # Per node, its subtree's least cost with 1, 2, ... leaves.
    least = list(costs[:, None])
    for node in np.flatnonzero(tree.n_children)[::-1].tolist():
        few, many = sorted((least[child] for child in tree.children(node)), key=len)
        best = np.full(min(len(few) + len(many), max_leaves), np.inf)
        best[0] = costs[node]
        for count, cost in enumerate(few[: len(best) - 1].tolist(), 1):
            window = best[count : count + len(many)]
            np.minimum(window, cost + many[: len(window)], out=window)
        least[node] = best
    fewest = int(keeps_root and len(least[0]) > 1)
    is_split = np.zeros(tree.n_nodes, bool)
    todo = [(0, fewest + int(least[0][fewest:].argmin()) + 1)]
    for node, n_leaves in todo:
        if n_leaves > 1:
            left, right = (least[child] for child in tree.children(node))
            on_left = np.arange(max(n_leaves - len(right), 1), min(len(left), n_leaves - 1) + 1)
            sums = left[on_left - 1] + right[n_leaves - on_left - 1]
            is_split[node], n_left = True, int(on_left[sums.argmin()])
            todo += zip(tree.children(node), (n_left, n_leaves - n_left), strict=True)
    return is_split
