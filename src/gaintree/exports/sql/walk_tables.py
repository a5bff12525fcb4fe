"""A tree as the tables of numbers that a query walks, which is how SQL blends.

One CASE cannot: it would need a copy of the tree per class, nested as deep as the tree is.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from gaintree.exports.predicates import branch_share, first_tests, fork_at, passing_codes, rates_at
from gaintree.exports.sql.cell_text import UNREADABLE
from gaintree.exports.sql.values import SqlValues
from gaintree.model.column import MISSING
from gaintree.model.condition import Condition, Interval
from gaintree.model.text.wording import describe
from gaintree.model.tree import Tree

_MOST_NOTED = 10_000  # nodes; nobody reads the steps of more, and their notes are slow to word
REFUSED = -1
"""In place of a class. If any share of a row ends there, all of its results are NULL."""
LEAST_SHARE = "1e-30"
"""Shares too small to matter are dropped, since PostgreSQL refuses to underflow."""
HEAVINESS = "ROUND({0} * 1e9 + 0.137)"
"""The odd addend keeps simple fractions from the point where rounding errors would decide."""


class BranchRow(NamedTuple):
    """A row at `node` moves on with its share times `if_within`, if low < input <= high."""

    node: int
    tested: int
    """The input's place among the columns used."""
    low: float
    high: float
    next_node: int
    if_within: float
    if_missing: float
    note: str


class End(NamedTuple):
    """One class where a row can end. A regression has one class, whose rate is the number."""

    node: int
    class_code: int
    rate: float
    merit: float


class EndNode(NamedTuple):
    node: int
    precedence: int
    """Of the ends with equal shares of a row, the highest is its node."""
    node_id: int


class WalkTables:
    def __init__(self, values: SqlValues, tree: Tree) -> None:
        self.values, self.fitted, self.tree = values, values.fitted, tree
        self._refusal = tree.n_nodes
        """The end for a row that needs a cell which could not be read. Its class is REFUSED."""
        self._answering = {node: node for node in self.fitted.ends.tolist()}
        """For each step's end, the node that answers."""
        self.steps = list(self._steps())

    def _ranges(self, condition: Condition) -> list[tuple[float, float]]:
        """The known inputs that pass, each as low < input <= high."""
        if isinstance(condition, Interval):
            return [(condition.low, condition.high)] * (condition.low < inf)
        runs = passing_codes(condition, self.fitted.schema.columns[condition.column])
        return [(first - 1.0, float(last)) for first, last in runs if not first == last == MISSING]

    def _steps(self) -> Iterator[BranchRow]:
        tree, schema, spare = self.tree, self.fitted.schema, self._refusal + 1
        checked, around = first_tests(tree), (float(UNREADABLE) * 1.01, float(UNREADABLE) * 0.99)
        has_notes = tree.n_nodes <= _MOST_NOTED
        places = {index: place for place, index in enumerate(self.fitted.used_columns)}
        for node in tree.n_children.nonzero()[0].tolist():
            ways, blended = fork_at(self.fitted, node)
            index = ways[0].condition.column
            if node in checked and self.values.can_be_unreadable(index):
                note = "unreadable" * has_notes
                yield BranchRow(node, places[index], *around, self._refusal, 1.0, 0.0, note)
            blended_ranges = self._ranges(blended) if blended else []
            for condition, child in ways:
                moves = [(*bounds, 1.0) for bounds in self._ranges(condition)]
                if_missing = float(condition.missing)
                if child == node:  # it stops here: a number that has no steps of its own
                    child, spare = spare, spare + 1
                    self._answering[child] = node
                elif blended:
                    share = branch_share(tree, node, child)
                    moves += [(*bounds, share) for bounds in blended_ranges]
                    if_missing = share if blended.missing else if_missing
                note = describe(condition, schema, max_categories=8) if has_notes else ""
                tested = places[condition.column]
                for low, high, if_within in moves or [(-inf, inf, 0.0)]:
                    yield BranchRow(node, tested, low, high, child, if_within, if_missing, note)
                    if_missing, note = 0.0, ""

    def ends(self) -> Iterator[End]:
        fitted, answering = self.fitted, self._answering
        answers, merits = fitted.answers.tolist(), fitted.merits
        yield End(self._refusal, REFUSED, 0.0, 0.0)
        for end, rates in zip(answering, rates_at(fitted, [*answering.values()]), strict=True):
            if not rates:
                yield End(end, 0, answers[answering[end]], 0.0)
                continue
            if not self.tree.blends:  # a row has one end, whose answer need not follow its rates
                worth = dict.fromkeys(rates, 0.0) | {answers[answering[end]]: 1.0}
            elif merits is not None:  # merit is linear in the rates, so it blends as they do
                worth = dict(enumerate(([*rates.values()] @ merits[[*rates]]).tolist()))
            else:
                worth = rates
            for code, merit in worth.items():
                yield End(end, code, rates.get(code, 0.0), merit)

    def nodes(self) -> list[EndNode]:
        turn = {node: place for place, (node, _) in enumerate(self.tree.walk())}
        ends = sorted(self._answering.items(), key=lambda end: -turn[end[1]])
        ends.append((self._refusal, 0))
        return [EndNode(end, place, node) for place, (end, node) in enumerate(ends)]


def step_factor(value: str, step: str = "") -> str:
    """What a step multiplies a row's share by. `step` starts the names of its fields."""
    return (
        f"CASE\n    WHEN {value} IS NULL THEN {step}if_missing\n"
        f"    WHEN ({step}low IS NULL OR {value} > {step}low)\n"
        f"      AND ({step}high IS NULL OR {value} <= {step}high) THEN {step}if_within\n"
        "    ELSE 0\n  END"
    )
