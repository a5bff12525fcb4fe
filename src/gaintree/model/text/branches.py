"""A tree's branches in reading order, with those that no training row took if they are wanted."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from gaintree.language import _
from gaintree.model.condition import CategorySet, branch_conditions
from gaintree.model.fitted import Fitted
from gaintree.model.text.labels import answer_text, branch_texts, met_conditions
from gaintree.model.text.wording import describe
from gaintree.model.tree import STOP

_MOST_EMPTY = 8
"""More empty branches of one split are shown as one."""


class Line(NamedTuple):
    node: int
    """The one that answers: for an empty branch, the split above it."""
    depth: int
    test: str
    """Empty at the root."""
    is_empty: bool = False


def empty_branches(fitted: Fitted, node: int) -> list[CategorySet]:
    """The training categories that can reach a split and have no branch. The split answers them."""
    tree = fitted.tree
    column = int(tree.column[node])
    if column < 0 or not np.isnan(tree.threshold[node]) or tree.absent_to[node] != STOP:
        return []
    listed = tree.categories[tree.category_start[node] : tree.category_start[node + 1]]
    codes = np.setdiff1d(np.arange(len(fitted.schema.columns[column].categories)), listed).tolist()
    for parent, child in pairwise(tree.path_to(node)):
        if tree.column[parent] == column:
            passed = branch_conditions(tree, parent)[child - tree.first_child[parent]]
            codes = list(filter(passed.accepts, codes))
    groups = [codes] if len(codes) > _MOST_EMPTY else [[code] for code in codes]
    return [CategorySet(column, frozenset(group)) for group in groups]


def branches_of(
    fitted: Fitted,
    node: int,
    with_empty: bool,
    *,
    with_name: bool = True,
    max_categories: int | None = None,
) -> list[tuple[int | None, str]]:
    """A split's children with their tests. An empty branch has no child, and keeps its place."""
    tree = fitted.tree
    texts = branch_texts(fitted, node, with_name=with_name, max_categories=max_categories)
    branches: list[tuple[int | None, str]] = list(zip(tree.children(node), texts, strict=True))
    if not (empty := empty_branches(fitted, node) if with_empty else []):
        return branches
    branches += [
        (None, describe(each, fitted.schema, with_name=with_name, max_categories=_MOST_EMPTY))
        for each in empty
    ]
    places = [
        min(each.categories, default=inf)
        for each in (*met_conditions(fitted, node), *empty)
        if isinstance(each, CategorySet)
    ]
    return [branches[index] for index in np.argsort(places, kind="stable")]


def lines_of(
    fitted: Fitted, max_depth: int | None, with_empty: bool, max_categories: int | None = None
) -> Iterator[Line]:
    """The root, and then each branch before those below it."""
    tree = fitted.tree
    waiting = [Line(0, 0, "")]
    while waiting:
        yield (line := waiting.pop())
        if tree.n_children[line.node] and not line.is_empty and line.depth != max_depth:
            branches = branches_of(fitted, line.node, with_empty, max_categories=max_categories)
            waiting += [
                Line(line.node if child is None else child, line.depth + 1, test, child is None)
                for child, test in reversed(branches)
            ]


def empty_outcome_text(fitted: Fitted, node: int) -> str:
    return _("{answer} (no rows)").format(answer=answer_text(fitted, node))
