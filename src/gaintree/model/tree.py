"""A decision tree as flat, immutable arrays, much like scikit-learn's `tree_`.

Unlike there, a split may have more than two branches, and may test categories. Nodes are numbered
breadth first, so the children need no pointers: `n_children` determines them.

    node 0: age <= 35          node         0   1    2   3    4
      node 1: a leaf           n_children   2   0    2   0    0
      node 2: income <= 9      threshold   35  NaN   9  NaN  NaN
        nodes 3, 4: leaves     parent      -1   0    0   2    2

A split's branches are numbered from 0, and branch b leads to node `first_child[node] + b`. Nothing
here recurses, because the depth can be in the thousands.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaintree.kernels.records import EVERY_BRANCH, NO_BRANCH
from gaintree.model.outcomes import Outcomes
from gaintree.model.ragged import starts_of

LEAF = -1
"""In `column`: the node tests nothing."""
STOP = NO_BRANCH
"""In place of a branch: the row goes no further, and gets this node's prediction."""
BLEND = EVERY_BRANCH
"""In place of a branch: the row goes down every branch, in proportion to their weights."""


@dataclass(frozen=True, eq=False)
class Tree:
    """One entry per node, breadth first: the root is 0 and a node's children are consecutive.

    A number goes to branch 0 if it is <= the threshold, else to branch 1. An infinite threshold
    separates known values from missing ones. A branch may hold the missing values alone; it is then
    the last.

    Only the categories are not stored per node. Those of all the splits are listed end to end, as
    `ragged.py` describes.
    """

    column: np.ndarray
    """The index in the schema of the column that the node tests, or LEAF."""
    n_children: np.ndarray
    threshold: np.ndarray
    """NaN at leaves and at splits on categories."""
    category_start: np.ndarray
    """Where each node's part of the next two arrays begins. The shape is (n_nodes + 1,)."""
    categories: np.ndarray
    """The category codes that each split lists, in increasing order within a split."""
    category_branch: np.ndarray
    """The branch that each of those categories takes."""
    missing_to: np.ndarray
    """The branch of a missing value, or STOP or BLEND."""
    absent_to: np.ndarray
    """The branch of a training category that the node does not list, or STOP."""
    unseen_to: np.ndarray
    """The branch of a category that did not occur in training, or STOP or BLEND."""
    saw_missing: np.ndarray
    """Whether `missing_to` was learned from rows with missing values, and is not a fallback."""
    outcomes: Outcomes
    """What each node's training rows say about the target: their class weights, or their mean."""

    @property
    def n_nodes(self) -> int:
        return len(self.column)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.n_children == 0))

    @cached_property
    def first_child(self) -> np.ndarray:
        """Each node's first child. For a leaf, it is where its children would have begun."""
        return starts_of(self.n_children)[:-1] + 1

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent, and -1 for the root."""
        return np.concatenate([[-1], np.arange(self.n_nodes).repeat(self.n_children)])

    @cached_property
    def generations(self) -> list[slice]:
        """The nodes at depth 0, 1, ..., for array work that runs down or up the tree."""
        generations, start = [], 0
        while start < self.n_nodes:
            generations.append(slice(start, int(self.first_child[start])))
            start = generations[-1].stop
        return generations

    @property
    def depth(self) -> int:
        return len(self.generations) - 1

    def levels_within(self, n_nodes: int) -> int:
        """How many whole generations, from the root down, together have at most `n_nodes` nodes."""
        return sum(generation.stop <= n_nodes for generation in self.generations)

    @cached_property
    def used_columns(self) -> list[int]:
        """The indices of the schema columns that some split tests, in increasing order."""
        return np.bincount(self.column + 1)[1:].nonzero()[0].tolist()

    @cached_property
    def blends(self) -> bool:
        """Whether any split sends a missing or unseen value down every branch."""
        return bool((self.missing_to == BLEND).any() or (self.unseen_to == BLEND).any())

    def with_blends_sent(self, branches: np.ndarray | int) -> "Tree":
        """The tree with each BLEND replaced by `branches`: a branch per node, or STOP for all."""
        missing_to, unseen_to = (
            np.where(policy == BLEND, branches, policy).astype(np.int32)
            for policy in (self.missing_to, self.unseen_to)
        )
        return replace(self, missing_to=missing_to, unseen_to=unseen_to)

    def children(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root to this one, both included."""
        path = [node]
        while path[-1]:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def walk(self, max_depth: int | None = None) -> Iterator[tuple[int, int]]:
        """Yield (node, depth) in reading order, which is depth first: a node, then each branch."""
        todo = [(0, 0)]
        while todo:
            node, depth = todo.pop()
            yield node, depth
            if depth != max_depth:
                todo.extend((child, depth + 1) for child in reversed(self.children(node)))
