"""The order that monotone constraints put on a tree's answers."""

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

_MISSING_BIT, _UNSEEN_BIT, _FLAGS = 1, 2, 2
_LEAVES_PER_CALL = 4096  # between which Ctrl-C is heard


class Values(NamedTuple):
    """Some values of one column, as in `Regions`."""

    low: float
    high: float
    bits: int


def _every_value(column: Column) -> Values:
    if not column.has_categories:
        return Values(-inf, inf, _MISSING_BIT)
    bits = (1 << len(column.categories) + _FLAGS) - 1
    return _with_bits(bits - _UNSEEN_BIT * (column.kind == "binned"))


def _with_bits(bits: int) -> Values:
    codes = bits >> _FLAGS
    if not codes:
        return Values(inf, -inf, bits)
    return Values((codes & -codes).bit_length() - 1, codes.bit_length() - 1, bits)


def _branches(tree: Tree, node: int, values: Values) -> Iterator[tuple[int, Values]]:
    """The branches, and STOP, that some of these values take. Blended values are left out."""
    threshold = float(tree.threshold[node])
    bits = {int(tree.missing_to[node]): values.bits & _MISSING_BIT}
    if isnan(threshold):
        listed = slice(tree.category_start[node], tree.category_start[node + 1])
        left = values.bits >> _FLAGS << _FLAGS
        codes, branches = tree.categories[listed].tolist(), tree.category_branch[listed].tolist()
        for code, branch in zip(codes, branches, strict=True):
            bit = left & 1 << code + _FLAGS
            bits[branch], left = bits.get(branch, 0) | bit, left ^ bit
        for policy, more in ((tree.absent_to, left), (tree.unseen_to, values.bits & _UNSEEN_BIT)):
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
    """Of the `ends`: the leaves that a row can reach, and the splits at which one can stop.

    Its pairs may be as many as the square of the leaves, so they are searched for, never listed.
    """

    def __init__(self, tree: Tree, schema: Schema, directions: np.ndarray) -> None:
        every = {index: _every_value(schema.columns[index]) for index in tree.used_columns}
        tested, first_child = tree.column.tolist(), tree.first_child.tolist()
        parents, columns, found, ends, leaves = [-1], [0], [Values(inf, -inf, 0)], [], []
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
        n_words = [len(column.categories) + _FLAGS + 63 >> 6 for column in schema.columns] or [1]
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
        """The order that one of the constraints gives."""
        own, direction = copy(self), self._regions.direction
        is_kept = np.arange(len(direction)) == column
        own._regions = self._regions._replace(direction=direction * is_kept)
        return own

    def broken_pairs(self, values: np.ndarray, each: int, seed: int = 0) -> np.ndarray:
        """Rows of a column, an end that must not exceed another, and that other, which it does.

        `values` are per end, and so are the places returned. Each end is the lesser of at most
        `each` pairs. There are none only if the values are in order.
        """
        regions, leaves = self._regions, self._leaves
        greatest = np.full(len(regions.parent), -inf)
        greatest[leaves], stop = values, len(greatest)
        while stop > 1:  # from the last node up: these have no children left to hear from
            start = int(regions.parent[stop - 1]) + 1
            np.maximum.at(greatest, regions.parent[start:stop], greatest[start:stop])
            stop = start
        region_of, stack = np.full(len(regions.direction), -1), np.empty(len(greatest), np.int64)
        find, found = find_pairs.for_work(100 * len(leaves)), []
        for start in range(0, len(leaves), _LEAVES_PER_CALL):
            some = leaves[start : start + _LEAVES_PER_CALL]
            pairs = np.empty((each * len(some), 3), np.int64)
            count = find(regions, PairSearch(greatest, region_of, stack, pairs), some, seed)
            found.append(pairs[:count])
        pairs = np.concatenate(found)
        pairs[:, 1:] = leaves.searchsorted(pairs[:, 1:])
        return pairs
