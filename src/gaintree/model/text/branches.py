"""A tree's branches as lines of text, in reading order, for printed trees and pictures.

A split with a branch per category stores no branch for a category that none of its training rows
had. A row with such a category gets the prediction of the split itself. Textbooks still draw these
empty branches, so `with_empty` adds them.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from gaintree.language import _
from gaintree.model.condition import CategorySet, branch_conditions
from gaintree.model.fitted import Fitted
from gaintree.model.text.labels import answer_text, branch_texts, training_conditions
from gaintree.model.text.wording import describe
from gaintree.model.tree import STOP

_MOST_EMPTY = 8
"""If a split has more empty branches than this, they are shown as one."""


class Line(NamedTuple):
    """One line of a printed tree: the root, or a branch with the node that it leads to."""

    node: int
    """The node whose prediction the line shows. For an empty branch, it is the split above."""
    depth: int
    test: str
    """The branch's condition in words. It is empty at the root."""
    is_empty: bool = False
    """Whether this is an empty branch, which no training row took."""


def empty_branches(fitted: Fitted, node: int) -> list[CategorySet]:
    """The conditions of a split's empty branches.

    They are the training categories that have no branch here, and that the splits above let
    through. There are none if the split sends such categories down one of its real branches.
    """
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
    """Each branch of a split, as its child and its condition in words.

    An empty branch has None for a child, and stands where its category comes in order. `with_name`
    and `max_categories` are as for `wording.word`.
    """
    tree = fitted.tree
    texts = branch_texts(fitted, node, with_name=with_name, max_categories=max_categories)
    branches: list[tuple[int | None, str]] = list(zip(tree.children(node), texts, strict=True))
    if not (empty := empty_branches(fitted, node) if with_empty else []):
        return branches
    branches += [
        (None, describe(each, fitted.schema, with_name=with_name, max_categories=_MOST_EMPTY))
        for each in empty
    ]
    # Sort the real and the empty branches together, by their first category.
    places = [
        min(each.categories, default=inf)
        for each in (*training_conditions(fitted, node), *empty)
        if isinstance(each, CategorySet)
    ]
    return [branches[index] for index in np.argsort(places, kind="stable")]


def lines_of(
    fitted: Fitted, max_depth: int | None, with_empty: bool, max_categories: int | None = None
) -> Iterator[Line]:
    """Yield the line of the root, and then each branch before those below it, to `max_depth`."""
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
    """What to show at the end of an empty branch of the split `node`."""
    return _("{answer} (no rows)").format(answer=answer_text(fitted, node))
