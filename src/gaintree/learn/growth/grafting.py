"""Replacing nodes of a tree with subtrees.

A tree is a set of flat arrays in breadth-first order, so it cannot be changed in place. Instead,
the arrays of all the trees involved are joined end to end, each replaced node is redirected to its
replacement, and the nodes that the root still reaches are copied out in breadth-first order.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from gaintree.learn.growth.assembly import Grown, breadth_first
from gaintree.model.outcomes import joined
from gaintree.model.ragged import spans, starts_of
from gaintree.model.tree import Tree


def grafted(top: Grown, leaves: np.ndarray, subtrees: list[Grown]) -> Grown:
    """Return `top` with `subtrees[i]` in place of node `leaves[i]`, for every i."""
    grown = [top, *subtrees]
    trees = [each.tree for each in grown]
    tree, old = relinked(trees, leaves, first_nodes(trees)[1:])
    return Grown(tree, _joined(grown, "low")[old], _joined(grown, "high")[old])


def first_nodes(trees: Sequence[Tree]) -> np.ndarray:
    """Each root's number, when the nodes of these trees are numbered end to end."""
    return starts_of(np.array([tree.n_nodes for tree in trees]))[:-1]


def relinked(trees: Sequence[Tree], replaced: Any, by: Any) -> tuple[Tree, np.ndarray]:
    """Return the first tree with some nodes replaced, and the old number of each node in it.

    `replaced` indexes the nodes to replace, and `by` gives their replacements, which bring all
    their descendants along. Both use the end-to-end numbering of `first_nodes`, as do the old
    numbers returned. Replacements do not chain: a node that replaces another is taken as it is,
    even if it is itself replaced at its own position.
    """
    offsets, n_children = first_nodes(trees), _joined(trees, "n_children")
    stands_for = np.arange(len(n_children))
    stands_for[replaced] = by
    firsts = np.concatenate([t.first_child + at for t, at in zip(trees, offsets, strict=True)])
    order = stands_for[breadth_first(firsts[stands_for], n_children[stands_for])]
    n_listed = np.concatenate([np.diff(tree.category_start) for tree in trees])
    category_start, places = spans(starts_of(n_listed)[order], n_listed[order])
    parts = {
        "category_start": category_start,
        "outcomes": joined([t.outcomes for t in trees]).take(order),
    }
    parts |= {name: _joined(trees, name)[places] for name in ("categories", "category_branch")}
    others = [field.name for field in fields(Tree) if field.name not in parts]
    tree = replace(trees[0], **parts, **{name: _joined(trees, name)[order] for name in others})  # type: ignore[arg-type]
    return tree, order


def _joined(holders: Sequence[Any], name: str) -> np.ndarray:
    """Concatenate the array called `name` from each of `holders`."""
    return np.concatenate([getattr(holder, name) for holder in holders])
