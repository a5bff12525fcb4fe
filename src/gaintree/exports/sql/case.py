"""A model that does not blend, as one CASE expression."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gaintree.exports.predicates import first_tests, fork_at, spell_out
from gaintree.exports.sql.values import SqlValues
from gaintree.model.condition import Condition
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.subtree_sums import sum_over_subtrees
from gaintree.model.tree import Tree

_MAX_NESTING = 8  # SQLite's parser overflows at 19, and the user's own query needs room too
_WORDS = (" AND ", " OR ", "1 = 0")

Line = tuple[str, int | None]
"""Text, and the node whose value ends it."""


def unanimous(fitted: Fitted) -> frozenset[int]:
    """The splits below which every node gives their own answer."""
    if not isinstance(tree := fitted.shape, Tree):
        return frozenset()
    differs = (fitted.answers != fitted.answers[tree.parent]).astype(np.int64)
    agrees = sum_over_subtrees(tree, differs) == differs
    return frozenset(np.flatnonzero(agrees & (tree.n_children > 0)).tolist())


def case_lines(values: SqlValues, settled: frozenset[int] = frozenset()) -> list[Line]:
    """The `settled` splits are written as leaves."""
    shape = values.fitted.shape

    def test(conditions: Sequence[Condition], is_operand: bool = False) -> str:
        return spell_out(conditions, values.fitted.schema, values.term, _WORDS, is_operand)

    if isinstance(shape, RuleList):
        whens: list[Line] = []
        unchecked = set(filter(values.can_be_unreadable, values.readers))
        default = len(shape.rules) - 1
        for number, rule in enumerate(shape.rules[:default]):
            for index in sorted(unchecked.intersection(condition.column for condition in rule)):
                whens.append((f"  WHEN {values.is_unreadable(index)} THEN NULL", None))
                unchecked.remove(index)
            whens.append((f"  WHEN {test(rule) or '1 = 1'} THEN ", number))
        return [("CASE", None), *whens, ("  ELSE ", default), ("END", None)] if whens else [("", 0)]
    if shape.n_nodes == 1 or 0 in settled:
        return [("", 0)]
    return [("CASE", None), *_Cases(values, shape, test, settled).lines(), ("END", None)]


def filled(lines: list[Line], value_at: Callable[[int], str]) -> str:
    return "\n".join([text if node is None else text + value_at(node) for text, node in lines])


class _Cases:
    """A split's last branch needs no test, and carries on in its parent's CASE. The others nest.

    In a deep subtree the largest branch is put last. Any other has at most half of the leaves: a
    path meets few, and past the limit on nesting their tests are joined by AND.
    """

    def __init__(
        self, values: SqlValues, tree: Tree, test: Callable[..., str], settled: frozenset[int]
    ) -> None:
        self.values, self.fitted, self.test = values, values.fitted, test
        self.first_tests = first_tests(tree)
        self.size, self.height = [1] * tree.n_nodes, [0] * tree.n_nodes
        for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
            if parent in settled:
                continue
            self.size[parent] += self.size[node]
            self.height[parent] = max(self.height[parent], self.height[node] + 1)

    def lines(self) -> Iterator[Line]:
        # Each item is a finished line, or a split with its nesting and the tests that guard it.
        todo: list[Any] = [(0, 1, ())]
        while todo:
            item = todo.pop()
            if isinstance(item[0], str):
                yield item
            else:
                todo += reversed(list(self._split(*item)))

    def _split(self, node: int, nesting: int, guards: tuple[str, ...]) -> Iterator[Any]:
        ways, margin = fork_at(self.fitted, node).ways, "  " * nesting
        index = ways[0].condition.column
        if node in self.first_tests and self.values.can_be_unreadable(index):
            refusal = " AND ".join([*guards, self.values.is_unreadable(index)])
            yield f"{margin}WHEN {refusal} THEN NULL", None
        if nesting + self.height[node] - 1 > _MAX_NESTING:
            sizes = [0 if way.node == node else self.size[way.node] for way in ways]
            ways.append(ways.pop(sizes.index(max(sizes))))
        for place, (condition, child) in enumerate(ways):
            is_last, is_end = place == len(ways) - 1, child == node or not self.height[child]
            is_flat = not is_end and (is_last or nesting == _MAX_NESTING)
            tests = guards if is_last else (*guards, self.test([condition], is_flat or guards))
            if is_flat:
                yield child, nesting, tests
                continue
            start = f"{margin}WHEN {' AND '.join(tests)} THEN " if tests else f"{margin}ELSE "
            if is_end:
                yield start, child
            else:
                yield start + "CASE", None
                yield child, nesting + 1, ()
                yield margin + "END", None
