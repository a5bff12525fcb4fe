"""A tree as flat, immutable arrays. Nothing here recurses: depth can be in the thousands."""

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
"""In place of a branch: the row goes no further, and this node answers."""
BLEND = EVERY_BRANCH
"""In place of a branch: the row goes down every branch, in proportion to their weights."""


@dataclass(frozen=True, eq=False)
class Tree:
    """One entry per node, breadth first: the root is 0 and a node's children are consecutive.

    A number goes to branch 0 if it is <= the threshold, else to branch 1. An infinite threshold
    parts known from missing. A branch may hold the missing values alone; it is then the last.
    """

    column: np.ndarray
    n_children: np.ndarray
    threshold: np.ndarray
    """NaN at leaves and at splits on categories."""
    category_start: np.ndarray
    """Where each node's part of `categories` (codes, rising) and `category_branch` begins."""
    categories: np.ndarray
    category_branch: np.ndarray
    missing_to: np.ndarray
    """The branch of a missing value, or STOP or BLEND."""
    absent_to: np.ndarray
    """The branch of a training category that the node does not list, or STOP."""
    unseen_to: np.ndarray
    """The branch of a category that training never met, or STOP or BLEND."""
    saw_missing: np.ndarray
    """Whether `missing_to` was learned from rows with missing values, and is not a fallback."""
    outcomes: Outcomes

    @property
    def n_nodes(self) -> int:
        return len(self.column)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.n_children == 0))

    @cached_property
    def first_child(self) -> np.ndarray:
        return starts_of(self.n_children)[:-1] + 1

    @cached_property
    def parent(self) -> np.ndarray:
        """-1 at the root."""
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
        """How many whole generations hold no more nodes than this."""
        return sum(generation.stop <= n_nodes for generation in self.generations)

    @cached_property
    def used_columns(self) -> list[int]:
        """The schema columns that some split tests, rising."""
        return np.bincount(self.column + 1)[1:].nonzero()[0].tolist()

    @cached_property
    def blends(self) -> bool:
        return bool((self.missing_to == BLEND).any() or (self.unseen_to == BLEND).any())

    def with_blends_sent(self, branches: np.ndarray | int) -> "Tree":
        """The tree in which what was blended takes one branch per split, or stops."""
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
        """Each node with its depth, in reading order: a node, then each branch in turn."""
        todo = [(0, 0)]
        while todo:
            node, depth = todo.pop()
            yield node, depth
            if depth != max_depth:
                todo.extend((child, depth + 1) for child in reversed(self.children(node)))
