"""Finding the pairs of leaves whose predictions break a monotone constraint.

Suppose that predictions must not fall as income rises. If some row moves from leaf A to leaf B when
only its income is raised, then A's prediction must not exceed B's. Such pairs form a partial order
on the leaves. This module works out which values of each column can reach each node, and
`kernels/monotone.py` searches those regions for pairs that are in the wrong order.
"""

from collections import deque
from collections.abc import Iterator
from copy import copy
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from gaintree.kernels.monotone import PairSearch, Regions, find_pairs
from gaintree.model.column import Column
from gaintree.model.ragged import starts_of
from gaintree.model.schema import Schema
from gaintree.model.tree import STOP, Tree

_MISSING_BIT, _UNSEEN_BIT, _N_FLAGS = 1, 2, 2
_LEAVES_PER_CALL = 4096  # the kernel returns this often, so that Ctrl-C is noticed


class Values(NamedTuple):
    """A set of values of one column, in the form that the kernel's `Regions` uses.

    For numbers it is low < x <= high. For categories, `low` and `high` are the least and greatest
    code. If it has no known value, `low` is inf and `high` is -inf.
    """

    low: float
    high: float
    bits: int
    """Bit 0 is for a missing value, bit 1 for an unseen category, and bit 2 + c for category c."""


def _every_value(column: Column) -> Values:
    """All that a column can hold. Every number falls in some bin, so no bin is unseen."""
    if not column.has_categories:
        return Values(-inf, inf, _MISSING_BIT)
    bits = (1 << len(column.categories) + _N_FLAGS) - 1
    return _with_bits(bits - _UNSEEN_BIT * (column.kind == "binned"))


def _with_bits(bits: int) -> Values:
    """The set of categories with these bits, with its least and greatest code filled in."""
    codes = bits >> _N_FLAGS
    if not codes:
        return Values(inf, -inf, bits)
    return Values((codes & -codes).bit_length() - 1, codes.bit_length() - 1, bits)


def _branches(tree: Tree, node: int, values: Values) -> Iterator[tuple[int, Values]]:
    """Divide `values` at a split: yield each branch that some of them take, with those values.

    The branch is STOP for values that end at the split. Values that go down every branch (BLEND)
    are left out.
    """
    threshold = float(tree.threshold[node])
    bits = {int(tree.missing_to[node]): values.bits & _MISSING_BIT}
    if isnan(threshold):
        listed = slice(tree.category_start[node], tree.category_start[node + 1])
        unlisted = values.bits >> _N_FLAGS << _N_FLAGS
        codes, branches = tree.categories[listed].tolist(), tree.category_branch[listed].tolist()
        for code, branch in zip(codes, branches, strict=True):
            bit = unlisted & 1 << code + _N_FLAGS
            bits[branch], unlisted = bits.get(branch, 0) | bit, unlisted ^ bit
        unseen = values.bits & _UNSEEN_BIT
        for policy, more in ((tree.absent_to, unlisted), (tree.unseen_to, unseen)):
            bits[int(policy[node])] = bits.get(int(policy[node]), 0) | more
        yield from ((to, _with_bits(own)) for to, own in bits.items() if own and to >= STOP)
        return
    ends = {
        0: (values.low, min(values.high, threshold)),
        1: (max(values.low, threshold), values.high),
    }
    for branch in sorted(ends.keys() | bits.keys()):
        low, high = ends.get(branch, (inf, -inf))
        if low < high:
            yield branch, Values(low, high, bits.get(branch, 0))
        elif bits.get(branch) and branch >= STOP:
            yield branch, Values(inf, -inf, _MISSING_BIT)


class Order:
    """The partial order that the constraints put on a tree's ends.

    An end is a node that gives some row its prediction: a leaf that a row can reach, or a split at
    which a row can stop. `ends` holds their node numbers. The search runs on a copy of the tree in
    which every end is a leaf.

    The number of pairs can be the square of the number of ends, so they are never all listed.
    """

    def __init__(self, tree: Tree, schema: Schema, directions: np.ndarray) -> None:
        """`directions` is per schema column: 1 for increasing, -1 for decreasing, or 0."""
        every = {index: _every_value(schema.columns[index]) for index in tree.used_columns}
        tested, first_child = tree.column.tolist(), tree.first_child.tolist()
        parents, columns, found, ends, leaves = [-1], [0], [Values(inf, -inf, 0)], [], []
        # Walk the tree breadth first. Each entry is a node, whether rows stop at it, and its box:
        # the values that can reach it, for each column tested on the way.
        waiting: deque[tuple[int, bool, dict[int, Values]]] = deque([(0, False, {})])
        while waiting:
            place = len(parents) - len(waiting)
            node, is_stopped, box = waiting.popleft()
            column = tested[node]
            branches = []
            if column >= 0 and not is_stopped:
                branches = list(_branches(tree, node, box.get(column) or every[column]))
            if not branches:
                ends.append(node)
                leaves.append(place)
            for branch, values in branches:
                child = node if branch == STOP else first_child[node] + branch
                waiting.append((child, branch == STOP, box | {column: values}))
                parents.append(place)
                columns.append(column)
                found.append(values)
        # The kernel takes each node's bits as 64-bit words.
        n_words = [len(column.categories) + _N_FLAGS + 63 >> 6 for column in schema.columns] or [1]
        words = (
            v.bits.to_bytes(8 * n_words[c], "little") for c, v in zip(columns, found, strict=True)
        )
        n_children = np.bincount(np.array(parents) + 1, minlength=len(parents) + 1)[1:]
        self.ends, self._leaves = np.array(ends), np.array(leaves)
        self._regions = Regions(
            np.array(parents),
            starts_of(n_children)[:-1] + 1,
            n_children,
            np.array(columns),
            np.array([values.low for values in found], float),
            np.array([values.high for values in found], float),
            starts_of(np.array(n_words)[columns]),
            np.frombuffer(bytearray().join(words), np.int64),
            np.array([not column.has_categories for column in schema.columns], bool),
            directions.astype(np.int64),
        )

    def only(self, column: int) -> "Order":
        """The order that the constraint on this one column gives."""
        own, direction = copy(self), self._regions.direction
        is_kept = np.arange(len(direction)) == column
        own._regions = self._regions._replace(direction=direction * is_kept)
        return own

    def broken_pairs(self, values: np.ndarray, per_end: int, seed: int = 0) -> np.ndarray:
        """Find pairs of ends whose `values`, of shape (n_ends,), break a constraint.

        Returns an array of shape (n_pairs, 3). A row (column, a, b) says that the constraint on
        that column requires `values[a] <= values[b]`, and that this is false. Each end is the b of
        at most `per_end` pairs, and `seed` varies which those are. The result is empty only if no
        constraint is broken.
        """
        regions, leaves = self._regions, self._leaves
        greatest = np.full(len(regions.parent), -inf)
        greatest[leaves], stop = values, len(greatest)
        # Give each node the greatest value among its leaves, which lets the search skip subtrees.
        # Working from the last node back, those from `start` on already have theirs.
        while stop > 1:
            start = int(regions.parent[stop - 1]) + 1
            np.maximum.at(greatest, regions.parent[start:stop], greatest[start:stop])
            stop = start
        region_of, stack = np.full(len(regions.direction), -1), np.empty(len(greatest), np.int64)
        find, found = find_pairs.for_work(100 * len(leaves)), []
        for start in range(0, len(leaves), _LEAVES_PER_CALL):
            some = leaves[start : start + _LEAVES_PER_CALL]
            pairs = np.empty((per_end * len(some), 3), np.int64)
            count = find(regions, PairSearch(greatest, region_of, stack, pairs), some, seed)
            found.append(pairs[:count])
        pairs = np.concatenate(found)
        pairs[:, 1:] = leaves.searchsorted(pairs[:, 1:])
        return pairs
