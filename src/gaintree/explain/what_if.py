"""The fewest changes to a row that give another answer.

A search narrows, test by test, the values that each column may take, and a column is changed once
its own value is ruled out. It is run with room for one change, then two, until the answer moves.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from gaintree.document import Block, Listing
from gaintree.explain.alternatives import OWN, Alternative, Alternatives, Cell
from gaintree.explain.values import stated
from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.condition import Condition, branch_conditions
from gaintree.model.dataset import Cells
from gaintree.model.fitted import RuleList
from gaintree.model.formatting import join_clauses, show
from gaintree.model.tree import BLEND, Tree
from gaintree.predict import Predictor

_MOST_SUGGESTIONS = 5
_MOST_BLENDED_STEPS = 50_000

Box = dict[int, int]
"""Per column that has been tested, the set of its `Alternatives` that is still open."""


@dataclass(frozen=True)
class WhatIf:
    """New values for some of a row's columns, and the answer that the row then gets."""

    changes: dict[str, Any]
    """A date or a time is ISO text, and None is a missing value."""
    prediction: Category


@dataclass
class WhatIfs:
    """Those of one row."""

    predictor: Predictor
    own: Mapping[int, Cell]
    absent: Collection[str]
    """The columns that the row lacks. Nothing is assumed of them, so giving one is a change."""

    @cached_property
    def found(self) -> list[WhatIf]:
        return _Search(self.predictor, self.own, self.absent).suggestions()

    def blocks(self) -> list[Block]:
        if not self.found:
            return [_("No change to this row gives a different prediction.")] if self.own else []
        show_answer = self.predictor.fitted.target_kind.show_prediction
        lines = [f"{self._worded(s.changes)} -> {show_answer(s.prediction)}" for s in self.found]
        return [_("The fewest changes that give a different prediction:"), Listing(lines)]

    def _worded(self, changes: Mapping[str, Any]) -> str:
        schema, parts = self.predictor.fitted.schema, []
        for name, value in changes.items():
            index = schema.index_of[name]
            change, now = stated(schema.columns[index], value), self.own[index].value
            if now is not None:
                change = _("{change} (now {value})").format(change=change, value=show(now))
            parts.append(change)
        return join_clauses(parts)


class _TooManyBlends(Exception):
    pass


class _Search:
    def __init__(
        self, predictor: Predictor, own: Mapping[int, Cell], absent: Collection[str]
    ) -> None:
        self._predictor, self._fitted, self._own = predictor, predictor.fitted, own
        self._columns = predictor.fitted.schema.columns
        self._absent = {predictor.fitted.schema.index_of[name] for name in absent}
        self._alternatives = cache(lambda i: Alternatives(self._fitted, i, self._own[i]))
        self._passing = cache(lambda test: self._alternatives(test.column).passing(test))
        self._ways = cache(self._ways_at)
        self._steps_left, self._may_blend = _MOST_BLENDED_STEPS, True

    def suggestions(self) -> list[WhatIf]:
        shape, answer = self._fitted.shape, self._answers([{}])[0]
        for most in range(1, len(self._own) + 1 if len(set(self._fitted.labels)) > 1 else 0):
            if isinstance(shape, RuleList):
                boxes = list(self._through_rules(shape, answer, most))
            else:
                try:
                    boxes = list(self._through_tree(shape, most))
                except _TooManyBlends:
                    self._may_blend = False
                    return self.suggestions()
            changes = [each for each in map(self._changes, boxes) if len(each) == most]
            answers = self._answers(changes)
            if found := [pair for pair in zip(changes, answers, strict=True) if pair[1] != answer]:
                return self._best(found, answer)
        return []

    def _narrowed(self, box: Box, column: int, members: int, most: int) -> Box | None:
        """None if no value is left, or if that takes more than `most` changes."""
        members &= box.get(column, ~OWN if column in self._absent else -1)
        if members == box.get(column):
            return box
        box = box | {column: members}
        is_open = members & OWN or sum(not each & OWN for each in box.values()) <= most
        return box if members and is_open else None

    def _ways_at(self, node: int) -> list[tuple[int, tuple[int, ...]]]:
        """Each set of alternatives that a split treats alike, and the nodes that it leads to."""
        tree = self._predictor.router.tree
        column, children = int(tree.column[node]), tree.children(node)
        ways: list[tuple[int, tuple[int, ...]]] = [
            (self._passing(condition), (child,))
            for condition, child in zip(branch_conditions(tree, node), children, strict=True)
        ]
        stopped = self._alternatives(column).every - sum(way[0] for way in ways)
        if self._predictor.router.branch_at(node, self._own[column].encoded) == BLEND:
            return [*ways, (OWN, tuple(children)), (stopped - OWN, ())]
        return [*ways, (stopped, ())]

    def _through_tree(self, tree: Tree, most: int) -> Iterator[Box]:
        """Boxes in each of which all rows end at the same nodes."""
        waiting: list[tuple[Box, tuple[int, ...]]] = [({}, (0,))]
        while waiting:
            box, nodes = waiting.pop()
            if not nodes:
                yield box
                continue
            if len(nodes) > 1:
                self._steps_left -= 1
                if self._steps_left < 0:
                    raise _TooManyBlends
            if (column := int(tree.column[nodes[-1]])) < 0:
                waiting.append((box, nodes[:-1]))
                continue
            for members, reached in reversed(self._ways(nodes[-1])):
                narrowed = self._narrowed(box, column, members, most)
                if narrowed is not None and (self._may_blend or len(reached) < 2):
                    waiting.append((narrowed, nodes[:-1] + reached))

    def _through_rules(self, rules: RuleList, answer: Category, most: int) -> Iterator[Box]:
        """Meet a rule with another answer; then fail, in every way, a rule that is still before."""
        for number, rule in enumerate(rules.rules):
            met: Box | None = None if self._fitted.labels[number] == answer else {}
            for test in rule:
                if met is not None:
                    met = self._narrowed(met, test.column, self._passing(test), most)
            waiting = [] if met is None else [met]
            while waiting:
                box = waiting.pop()
                earlier = (r for r in rules.rules[:number] if not self._is_failed(r, box))
                if (in_the_way := next(earlier, None)) is None:
                    yield box
                    continue
                for test in in_the_way:
                    failing = self._alternatives(test.column).every - self._passing(test)
                    if (narrowed := self._narrowed(box, test.column, failing, most)) is not None:
                        waiting.append(narrowed)

    def _is_failed(self, rule: tuple[Condition, ...], box: Box) -> bool:
        """By the least change that the box allows."""
        for test in rule:
            members = box.get(test.column, 0 if test.column in self._absent else OWN)
            if members & -members & ~self._passing(test):
                return True
        return False

    def _changes(self, box: Box) -> dict[int, Alternative]:
        changed = (column for column, members in box.items() if not members & OWN)
        return {column: self._alternatives(column).nearest(box[column]) for column in changed}

    def _answers(self, changes: list[dict[int, Alternative]]) -> list[Category]:
        columns = [np.empty(0)] * len(self._columns)
        for index, cell in self._own.items():
            dtype = np.int32 if self._columns[index].has_categories else np.float64
            columns[index] = np.array([each.get(index, cell).encoded for each in changes], dtype)
        routed = self._predictor.route(Cells(len(changes), columns))
        return list(self._predictor.labels(routed).tolist())

    def _best(self, found: list[tuple[dict[int, Alternative], Any]], answer: Any) -> list[WhatIf]:
        """The least change of each set of columns for each answer, with the answers taking turns.

        For a number the answers are "higher" and "lower", and the greatest effects come first.
        """
        change = partial(self._fitted.target_kind.change, answer)
        nearest: dict[Any, tuple[dict[int, Alternative], Any]] = {}
        for changes, new in sorted(found, key=lambda f: sum(a.distance for a in f[0].values())):
            nearest.setdefault((change(new)[0], frozenset(changes)), (changes, new))
        order = sorted(nearest, key=lambda key: -change(nearest[key][1])[1])
        taken: Counter[Any] = Counter()
        turn = {}
        for key in order:
            turn[key] = taken[key[0]]
            taken[key[0]] += 1
        kept = sorted(order, key=turn.__getitem__)[:_MOST_SUGGESTIONS]
        return [
            WhatIf({self._columns[index].name: each.value for index, each in changes.items()}, new)
            for changes, new in (nearest[key] for key in order if key in kept)
        ]
