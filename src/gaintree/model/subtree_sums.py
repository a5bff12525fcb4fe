"""Sums over each node's subtree, by array work on one generation at a time."""

import numpy as np

from gaintree.model.tree import Tree


def families(tree: Tree) -> list[tuple[np.ndarray, slice, np.ndarray]]:
    """From the deepest up: a generation's splits, their children, and where each one's begin."""
    found = []
    for parents, children in zip(tree.generations, tree.generations[1:], strict=False):
        splits = tree.n_children[parents].nonzero()[0] + parents.start
        found.append((splits, children, tree.first_child[splits] - children.start))
    return found[::-1]


def sum_over_leaves(
    tree: Tree, values: np.ndarray, is_split: np.ndarray | None = None
) -> np.ndarray:
    """Per node, the sum of `values` over the leaves below it, if only the marked nodes split.

    Either may have a second axis, to do several prunings at once.
    """
    sums = values.astype(float) if is_split is None else values * np.ones(is_split.shape)
    for splits, children, starts in families(tree):
        below = np.add.reduceat(sums[children], starts)
        sums[splits] = (
            below if is_split is None else np.where(is_split[splits], below, sums[splits])
        )
    return sums


def sum_over_subtrees(tree: Tree, values: np.ndarray) -> np.ndarray:
    """Per node, the sum of `values` over itself and every node below it."""
    sums = values.copy()
    for splits, children, starts in families(tree):
        sums[splits] += np.add.reduceat(sums[children], starts)
    return sums
