"""Deciding which splits of a grown tree to keep, by array work on one generation at a time."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from gaintree.kernels.records import Criterion
from gaintree.model.subtree_sums import families
from gaintree.model.tree import Tree

LOWEST_PRICE = 0.125


def survivors(tree: Tree, is_split: np.ndarray) -> np.ndarray:
    """Mark the nodes that are left if only the marked ones split, in one pruning or several."""
    is_kept = np.ones_like(is_split)
    for nodes in tree.generations[1:]:
        is_kept[nodes] = is_kept[tree.parent[nodes]] & is_split[tree.parent[nodes]]
    return is_kept


def savings(tree: Tree, costs: np.ndarray) -> np.ndarray:
    """Per node, its cost less its children's."""
    return np.asarray(costs - np.bincount(tree.parent[1:], costs[1:], tree.n_nodes))


def prices_up_to(highest: float) -> np.ndarray:
    """Prices per leaf to try: zero, and then steps of a factor √2 until `highest` is passed."""
    n_steps = math.ceil(2 * math.log2(max(highest, 1.0) / LOWEST_PRICE)) + 2
    return np.concatenate([[0.0], LOWEST_PRICE * 2 ** (np.arange(n_steps) / 2)])


def splits_worth(tree: Tree, costs: np.ndarray, prices: np.ndarray, keeps_root: bool) -> np.ndarray:
    """Nodes by prices: who splits in the smallest tree with the least cost plus price per leaf."""
    best = costs[:, None] + prices
    is_split = np.zeros(best.shape, bool)
    for splits, children, starts in families(tree):
        below, as_leaf = np.add.reduceat(best[children], starts), best[splits]
        is_split[splits] = below < as_leaf * (1 - 1e-12)
        best[splits] = np.minimum(below, as_leaf)
    is_split[0] |= keeps_root
    return is_split


class WeakestLinks(NamedTuple):
    """A tree's nested prunings, the whole tree first. Each cuts one more subtree to a leaf."""

    alphas: np.ndarray
    """The price of a leaf from which each pruning is the best. Links that tie repeat it."""
    impurities: np.ndarray
    """Of its leaves, each weighted by its share of all rows."""
    leaves: np.ndarray
    nodes: np.ndarray
    """The node that it makes a leaf; -1 for the whole tree."""


def weakest_links(tree: Tree, costs: np.ndarray, keeps_root: bool = False) -> WeakestLinks:
    """CART's sequence of alphas, given each node's cost as a leaf.

    From the leaves up, a split takes with it the links below that would outlast it. Those wait in
    heaps, and the smaller heap joins the larger, so a link seldom moves.
    """
    costs = costs / tree.outcomes.weight[0]
    saved, parents = savings(tree, costs).clip(min=0).tolist(), tree.parent.tolist()
    added, rounding = (tree.n_children - 1).tolist(), 1e-15 * float(costs[0])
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
    rises, drops = np.array(saved)[nodes], np.array(added)[nodes]
    alphas = rises / drops
    ties = (np.diff(alphas, prepend=0) > 1e-12 * alphas + rounding).cumsum()
    read_at = np.argsort([node for node, _ in tree.walk()])
    order = np.lexsort((read_at[nodes], ties))  # links that tie go in reading order
    return WeakestLinks(
        np.append(0.0, alphas),
        np.append(costs[tree.n_children == 0].sum(), rises[order]).cumsum(),
        np.append(tree.n_leaves, -drops[order]).cumsum(),
        np.append(-1, nodes[order]),
    )


def best_first(tree: Tree, criterion: Criterion, max_leaves: int) -> np.ndarray:
    """Mark the splits that growth would make if it always took the greatest gain that fits."""
    costs = tree.outcomes.costs(criterion)
    is_split, n_leaves, frontier = np.zeros(tree.n_nodes, bool), 1, [(0.0, 0)]
    while frontier and n_leaves < max_leaves:
        _, node = heapq.heappop(frontier)
        children = tree.children(node)
        if children and n_leaves + len(children) - 1 <= max_leaves:
            is_split[node], n_leaves = True, n_leaves + len(children) - 1
            for child in children:
                gain = costs[child] - costs[tree.children(child)].sum()
                heapq.heappush(frontier, (-np.float32(gain).item(), child))  # rounded, for ties
    return is_split


def best_of_size(tree: Tree, costs: np.ndarray, max_leaves: int, keeps_root: bool) -> np.ndarray:
    """Mark the splits of a two-way tree's cheapest pruning with at most `max_leaves` leaves."""
    least: dict[int, np.ndarray] = {}  # by node: the least cost with 1, 2, ... leaves
    on_left: dict[int, np.ndarray] = {}  # and how many of those its first child has
    for node in reversed(range(tree.n_nodes)):
        if not tree.n_children[node]:
            least[node] = costs[node : node + 1]
            continue
        left, right = (least.pop(child) for child in tree.children(node))
        best = np.full(min(len(left) + len(right), max_leaves), np.inf)
        best[0], counts = costs[node], np.zeros(len(best), np.int64)
        few, many = (left, right) if len(left) <= len(right) else (right, left)
        for count, cost in enumerate(few[: len(best) - 1], 1):
            sums = cost + many[: len(best) - count]
            better = (sums < best[count : count + len(sums)]).nonzero()[0]
            best[count + better] = sums[better]
            counts[count + better] = count if few is left else better + 1
        least[node], on_left[node] = best, counts
    fewest = int(keeps_root and len(least[0]) > 1)
    is_split = np.zeros(tree.n_nodes, bool)
    todo = [(0, fewest + int(least[0][fewest:].argmin()) + 1)]
    for node, n_leaves in todo:
        if n_leaves > 1:
            is_split[node], n_left = True, int(on_left[node][n_leaves - 1])
            todo += zip(tree.children(node), (n_left, n_leaves - n_left), strict=True)
    return is_split
