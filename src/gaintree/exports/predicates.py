"""Conditions as comparisons of a row's own values: the form that every code export renders."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.condition import CategorySet, Condition, Interval, branch_conditions
from gaintree.model.fitted import Fitted
from gaintree.model.schema import Schema
from gaintree.model.text.wording import bin_ranges
from gaintree.model.tree import BLEND, STOP, Tree
from gaintree.table.moments import FIRST, LAST, moment_of, seconds_of

_CELLS_AT_ONCE = 1 << 20


class Way(NamedTuple):
    """One way on from a split."""

    condition: Condition
    node: int
    """A child; or the split itself, for the rows that stop there."""


class Fork(NamedTuple):
    """A split. Every row meets exactly one condition: a way's, or that of a missing value."""

    ways: list[Way]
    blended: Condition | None
    """Rows that go down every branch, in proportion to the branches' weights."""


class Term(NamedTuple):
    """One comparison. A missing value fails all but "missing" and "outside"."""

    op: str
    """<, <=, > or >= a number; in, not in or outside some codes; missing, known, unseen, seen."""
    value: Any = None


def fork_at(fitted: Fitted, node: int) -> Fork:
    tree = fitted.tree
    ways = list(map(Way, branch_conditions(tree, node), tree.children(node)))
    stop, blended = (_left_over(fitted.schema, tree, node, fate) for fate in (STOP, BLEND))
    if blended and tree.outcomes.estimates is not None:
        raise GaintreeError(
            _(
                "This tree cannot be exported, because it both blends rows with missing values "
                "over several branches and shrinks each node's estimate toward its parent's."
            )
        )
    return Fork([*ways, Way(stop, node)] if stop else ways, blended)


def _left_over(schema: Schema, tree: Tree, node: int, fate: int) -> Condition | None:
    """The values that meet no branch and have this fate, if there can be any."""
    index, missing = int(tree.column[node]), bool(tree.missing_to[node] == fate)
    if not isnan(tree.threshold[node]):
        return Interval(index, inf, inf, missing=True) if missing else None
    column = schema.columns[index]
    unseen = bool(tree.unseen_to[node] == fate) and column.kind == "category"
    listed = tree.categories[tree.category_start[node] : tree.category_start[node + 1]]
    absent = tree.absent_to[node] == fate and len(listed) < len(column.categories)
    if not (missing or unseen or absent):
        return None
    barred = frozenset(listed.tolist()) if absent else None
    return CategorySet(index, frozenset(), barred, missing, unseen)


def first_tests(tree: Tree) -> set[int]:
    """The splits whose column no split above them tests. There a row first needs that cell."""
    columns, parents = tree.column.tolist(), tree.parent.tolist()
    tested: dict[int, int] = {}  # for each split, one bit per column
    found = set()
    for node in tree.n_children.nonzero()[0].tolist():
        above = tested[parents[node]] if node else 0
        tested[node] = above | 1 << columns[node]
        if tested[node] != above:
            found.add(node)
    return found


def branch_share(tree: Tree, node: int, child: int) -> float:
    """The part of a blended row that goes down one branch."""
    return float(tree.outcomes.weight[child] / tree.outcomes.weight[node])


def alternatives(condition: Condition, column: Column) -> list[list[Term]]:
    """A row passes if all the terms of any one alternative hold."""
    if isinstance(condition, Interval):
        is_empty = condition.low == inf or condition.low > condition.high
        options = [] if is_empty else [_between(">", condition.low, "<=", condition.high)]
    elif column.kind == "binned":
        options = [_between(">=", low, "<", high) for low, high in bin_ranges(condition, column)]
    else:
        options = _memberships(condition, len(column.categories))
        if condition.missing and options and options[0][0].op == "not in":
            return [[Term("outside", options[0][0].value)]]
    return [*options, [Term("missing")]] if condition.missing else options


def _between(above: str, low: float, below: str, high: float) -> list[Term]:
    terms = [Term(above, low)] * (low > -inf) + [Term(below, high)] * (high < inf)
    return terms or [Term("known")]


def _memberships(condition: CategorySet, n_categories: int) -> list[list[Term]]:
    barred = condition.barred
    if barred is not None and not condition.unseen and n_categories <= 2 * len(barred) + 8:
        passing = frozenset(range(n_categories)) - barred  # few enough to name
        condition, barred = condition._replace(categories=passing), None
    if barred is None:
        named = [[Term("in", sorted(condition.categories))]] if condition.categories else []
        return named + [[Term("unseen")]] * condition.unseen
    others = Term("not in", sorted(barred)) if barred else Term("known")
    return [[others] if condition.unseen else [Term("seen"), others]]


def spell_out(
    conditions: Iterable[Condition],
    schema: Schema,
    term: Callable[[int, Term], str],
    words: tuple[str, str, str],
    is_operand: bool = False,
) -> str:
    """A conjunction in a language whose "and", "or" and "false" are `words`."""
    both, either, never = words
    parts = []
    for condition in conditions:
        index = condition.column
        options = alternatives(condition, schema.columns[index])
        texts = [both.join([term(index, each) for each in option]) for option in options]
        if len(texts) > 1:
            texts = [f"({t})" if len(o) > 1 else t for t, o in zip(texts, options, strict=True)]
        parts.append(texts or [never])
    is_operand = is_operand or len(parts) > 1
    return both.join(
        f"({either.join(texts)})" if is_operand and len(texts) > 1 else either.join(texts)
        for texts in parts
    )


def runs(codes: Iterable[int]) -> list[tuple[int, int]]:
    """Rising codes as the first and last of each unbroken run."""
    found: list[tuple[int, int]] = []
    for code in codes:
        found.append((found.pop()[0] if found and found[-1][1] == code - 1 else code, code))
    return found


def passing_codes(condition: CategorySet, column: Column) -> list[tuple[int, int]]:
    """The runs of codes that pass, with MISSING and UNSEEN among them."""
    special = [UNSEEN] * condition.unseen + [MISSING] * condition.missing
    if condition.barred is None:
        return runs(special + sorted(condition.categories))
    edges = [-1, *sorted(condition.barred), len(column.categories)]
    return runs(special) + [(a + 1, b - 1) for a, b in pairwise(edges) if b - a > 1]


def last_moment(threshold: float) -> datetime:
    """The latest microsecond that is <= a date's threshold, so that it splits rows alike."""
    moment = moment_of(min(max(threshold, FIRST), LAST))
    return moment - timedelta(microseconds=1) if seconds_of(moment) > threshold else moment


def rates_at(fitted: Fitted, nodes: list[int]) -> list[dict[int, float]]:
    """For each node, its probabilities that are not zero, by class."""
    outcomes = fitted.outcomes
    rates: list[dict[int, float]] = [{} for _node in nodes]
    step = max(1, _CELLS_AT_ONCE // fitted.target_kind.width)
    for start in range(0, len(nodes), step):
        batch = outcomes.probabilities(np.array(nodes[start : start + step]))
        rows, classes = batch.nonzero()
        cells = rows.tolist(), classes.tolist(), batch[rows, classes].tolist()
        for row, code, rate in zip(*cells, strict=True):
            rates[start + row][code] = rate
    return rates


def identifiers(
    fitted: Fitted, *, is_ascii: bool, is_reserved: Callable[[str], Any] = lambda _name: False
) -> dict[int, str]:
    """For each column used, a short name of letters, digits and _, distinct in any case."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index in fitted.used_columns:
        words = re.findall(r"[^\W_]+", fitted.schema.columns[index].name, re.ASCII * is_ascii)
        name = "_".join(words).encode()[:40].decode(errors="ignore")
        name = name.lower() if name.isupper() else name  # in C, capitals may be a macro
        if not name or name[0].isdigit() or is_reserved(name):
            name = f"column_{name or index}"
        while name.casefold() in taken:
            name += f"_{index}"
        taken.add(name.casefold())
        names[index] = name
    return names
