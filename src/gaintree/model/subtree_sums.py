"""Sums over each node's subtree, without recursion.

A tree's nodes are numbered breadth first, so each generation (the nodes at one depth) is a slice,
and the children of one split are consecutive. One `np.add.reduceat` therefore adds up the children
of all the splits in a generation, and a loop from the deepest generation up does the whole tree.
"""

import numpy as np

from gaintree.model.tree import Tree


def families(tree: Tree) -> list[tuple[np.ndarray, slice, np.ndarray]]:
    """The indices for a pass up the tree: (splits, children, starts) per generation, deepest first.

    `splits` are the generation's nodes that have children, and `children` is the slice of the next
    generation. `starts` gives where each split's children begin within that slice. So
    `np.add.reduceat(values[children], starts)` is the sum over each split's children.
    """
    found = []
    for parents, children in zip(tree.generations, tree.generations[1:], strict=False):
        splits = tree.n_children[parents].nonzero()[0] + parents.start
        found.append((splits, children, tree.first_child[splits] - children.start))
    return found[::-1]


def sum_over_leaves(
    tree: Tree, values: np.ndarray, is_split: np.ndarray | None = None
) -> np.ndarray:
    """For each node, the sum of `values` over the leaves of its subtree. A leaf gets its own value.

    `values` has an entry per node. If the mask `is_split` is given, the unmarked nodes count as
    leaves. To do several prunings at once, give it shape (n_nodes, n_prunings), and give `values`
    that shape or (n_nodes, 1).
    """
    sums = values.astype(float) if is_split is None else values * np.ones(is_split.shape)
    for splits, children, starts in families(tree):
        below = np.add.reduceat(sums[children], starts)
        sums[splits] = (
            below if is_split is None else np.where(is_split[splits], below, sums[splits])
        )
    return sums


def sum_over_subtrees(tree: Tree, values: np.ndarray) -> np.ndarray:
    """For each node, the sum of `values`, of shape (n_nodes, ...), over it and all nodes below."""
    sums = values.copy()
    for splits, children, starts in families(tree):
        sums[splits] += np.add.reduceat(sums[children], starts)
    return sums
