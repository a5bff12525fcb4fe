"""How often the top splits of a tree, or the first rules of a list, recur in cross-validation.

The model that was fitted on all the rows ("ours") is compared with each fold's model ("theirs"), on
that fold's training rows. Two sets of rows are alike if their overlap, the weight of their
intersection / the weight of their union (the Jaccard index), is at least 2/3.

- A split recurs if their tree splits a node with alike rows on the same column, and each of our
  branches is alike to one of theirs. So a threshold that moves past a few rows is the same split,
  and so is one whose branches are swapped or that stands at another depth.
- A rule recurs if their list has a rule for the same class that covers alike rows.

The stability is the share of folds in which a split or rule recurs, averaged over the top splits or
first rules in proportion to their training weight.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from gaintree.evaluation.folds import Fold
from gaintree.language import Phrase
from gaintree.model.condition import Condition
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import show
from gaintree.model.ragged import distinct
from gaintree.model.targets.classes.scores import pairs
from gaintree.model.text.labels import branch_texts, premise_text
from gaintree.model.text.wording import plain_quantity
from gaintree.model.tree import Tree
from gaintree.predict import Router, first_matches

LEAST_OVERLAP = 2 / 3
"""Two sets of rows are alike if their intersection is at least this share of their union."""
# What is reported: up to 7 splits from the top 3 levels of a tree, or the first 5 rules of a list.
_DEPTHS, _MAX_SPLITS, _MAX_RULES = 3, 7, 5
_ROWS_COMPARED = 20_000  # the sample on which trees are compared, if the rows are over twice this
_DEPTHS_SEARCHED = 6  # the levels searched in a fold's tree, where a split may stand lower


@dataclass
class _Recurrence:
    """What the folds so far say about one of our splits or rules."""

    same_column: int = 0
    """Folds that split an alike node on this column, or have a rule with this class and columns."""
    same_split: int = 0
    """Folds in which the split or rule recurs."""
    thresholds: list[float] = field(default_factory=list)
    """The threshold of the best matching split, from each fold that used the same column."""
    other_columns: Counter[str] = field(default_factory=Counter)
    """The columns on which folds split an alike node instead, with the number of such folds."""


class Stability:
    """Collects the comparisons of `fitted`, the model of all the rows, with each fold's model."""

    def __init__(self, fitted: Fitted) -> None:
        # The results refer to the model, so it should carry no values that it does not use.
        self._fitted, self._n_folds = fitted.without_unused_values(), 0
        self._counts = {node: _Recurrence() for node in _reported(fitted.shape)}

    def add(self, cells: Cells, fold: Fold, other: Fitted) -> None:
        """Compare with the fold's model `other`.

        `cells` are the fold's training rows as our model encodes them. `fold.training` has the same
        rows as `other` encodes them, since the category codes may differ.
        """
        self._n_folds += 1
        if not self._counts:
            return
        shape, weights = self._fitted.shape, fold.training.row_weights
        if (groups := fold.training.extras.get("groups")) is not None:  # each counts once
            places = distinct(groups)[1]
            weights = weights / np.bincount(places)[places]
        if isinstance(shape, RuleList):
            self._add_rules(cells, weights, fold, other)
            return
        assert isinstance(other.shape, Tree)
        their_cells = fold.training.cells
        if cells.n_rows > 2 * _ROWS_COMPARED:
            some = np.sort(np.random.default_rng(0).integers(cells.n_rows, size=_ROWS_COMPARED))
            cells, their_cells, weights = cells.take(some), their_cells.take(some), weights[some]
        ours, theirs, weights = pairs(
            _nodes_reached(shape, cells, _DEPTHS),
            _nodes_reached(other.shape, their_cells, _DEPTHS_SEARCHED),
            weights,
        )
        paths = _Paths(_ancestors(shape, ours), _ancestors(other.shape, theirs), weights)
        self._add_splits(shape, other.shape, paths)

    def _add_splits(self, tree: Tree, other: Tree, paths: "_Paths") -> None:
        """Look for each of our top splits among the splits near the top of the fold's tree."""
        splits = other.n_children[: other.generations[:_DEPTHS_SEARCHED][-1].stop].nonzero()[0]
        for node, counts in self._counts.items():
            overlaps = paths.overlaps(node, other.n_nodes)
            alike = splits[overlaps[splits] >= LEAST_OVERLAP]
            alike = alike[np.argsort(-overlaps[alike], kind="stable")].tolist()
            same = [n for n in alike if other.column[n] == tree.column[node]]
            if not same:
                names = (self._fitted.schema.columns[other.column[n]].name for n in alike[:1])
                counts.other_columns.update(names)
                continue
            worst = [paths.least_overlap(node, match) for match in same]
            counts.same_column += 1
            counts.same_split += bool(max(worst) >= LEAST_OVERLAP)
            counts.thresholds.append(float(other.threshold[same[int(np.argmax(worst))]]))

    def _add_rules(self, cells: Cells, weights: np.ndarray, fold: Fold, other: Fitted) -> None:
        """Look for each of our first rules in the fold's list, ignoring the order of rules."""
        ours, theirs = self._fitted.shape, other.shape
        assert isinstance(ours, RuleList) and isinstance(theirs, RuleList)
        rules = {number: _meets(ours.rules[number], cells) for number in self._counts}
        same_columns, same_rows = set(), set()
        for their_rule, label in zip(theirs.rules[:-1], fold.codes[other.answers], strict=False):
            also = _meets(their_rule, fold.training.cells)
            for number, holds in rules.items():
                if label != self._fitted.answers[number]:
                    continue
                if {c.column for c in their_rule} == {c.column for c in ours.rules[number]}:
                    same_columns.add(number)
                if weights @ (holds & also) / (weights @ (holds | also) or 1) >= LEAST_OVERLAP:
                    same_rows.add(number)
        for number, counts in self._counts.items():
            counts.same_column += number in same_columns
            counts.same_split += number in same_rows

    def results(self) -> dict[str, Any]:
        """The "stability", from 0 to 1 or None if nothing was compared, and the "top_splits"."""
        lines = [self._line(node, counts) for node, counts in self._counts.items()]
        if not lines:
            return {"stability": None, "top_splits": []}
        weights = self._fitted.observed.weight[list(self._counts)]
        mean = np.average([line["same_split"] for line in lines], weights=weights)
        return {"stability": min(float(mean / self._n_folds), 1.0), "top_splits": lines}

    def _line(self, node: int, counts: _Recurrence) -> dict[str, Any]:
        """The entry of "top_splits" for one node, or for the rule with this number."""
        fitted, shape = self._fitted, self._fitted.shape
        line = {
            "node": node,
            "rule": Phrase(partial(premise_text, fitted, node, max_categories=6)),
            "rows": float(fitted.outcomes.rows[node]),
            "same_column": counts.same_column,
            "same_split": counts.same_split,
        }
        if isinstance(shape, RuleList):
            return line
        column = fitted.schema.columns[shape.column[node]]
        first = Phrase(partial(_first_branch, fitted, node))
        cuts = sorted(filter(isfinite, counts.thresholds))
        return line | {
            "depth": len(shape.path_to(node)) - 1,
            "column": column.name,
            "split": first if shape.n_children[node] == 2 else show(column.name),
            "thresholds": [plain_quantity(column, cuts[end]) for end in (0, -1)] if cuts else None,
            "instead": dict(counts.other_columns.most_common()),
        }


def _first_branch(fitted: Fitted, node: int) -> str:
    return branch_texts(fitted, node, max_categories=3)[0]


def _meets(rule: Sequence[Condition], cells: Cells) -> np.ndarray:
    """Mark the rows that pass all of a rule's conditions."""
    return first_matches([rule, ()], cells) == 0


def _reported(shape: Tree | RuleList) -> list[int]:
    """The first rules, or the top splits in reading order: of many, those with the most rows."""
    if isinstance(shape, RuleList):
        return list(range(len(shape.rules) - 1)[:_MAX_RULES])
    splits = [node for node, _ in shape.walk(_DEPTHS - 1) if shape.n_children[node]]
    largest = sorted(splits, key=lambda node: -shape.outcomes.rows[node])[:_MAX_SPLITS]
    return [node for node in splits if node in largest]


def _nodes_reached(tree: Tree, cells: Cells, depth: int) -> np.ndarray:
    """For each row, the node that it passes at `depth`, or the one where it ends before that."""
    top = np.arange(tree.n_nodes)
    for nodes in tree.generations[depth + 1 :]:
        top[nodes] = top[tree.parent[nodes]]
    return top[Router(tree).route(cells, 1).nodes]


def _ancestors(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """The path up from each node, as an array of shape (greatest depth + 1, len(nodes)).

    Each column holds a node, its parent and so on to the root, and is padded with -1.
    """
    steps, parents = [nodes], np.append(tree.parent, -1)
    while steps[-1].max() > 0:
        steps.append(parents[steps[-1]])
    return np.array(steps)


class _Paths(NamedTuple):
    """The rows in groups, each of which takes one path down our tree and one down theirs."""

    ours: np.ndarray
    """A column per group, with the nodes of its path in our tree, as `_ancestors` gives them."""
    theirs: np.ndarray
    """The same for the fold's tree."""
    weights: np.ndarray
    """The weight of each group, of shape (n_groups,)."""

    def overlaps(self, node: int, n_nodes: int) -> np.ndarray:
        """The overlap of our `node` with each of the `n_nodes` nodes of their tree."""
        inside = self.weights * (self.ours == node).any(axis=0)
        shared, own = (
            np.bincount(self.theirs.ravel() + 1, np.tile(w, len(self.theirs)), n_nodes + 1)[1:]
            for w in (inside, self.weights)
        )
        union = own + inside.sum() - shared
        return shared / np.where(union > 0, union, 1)

    def least_overlap(self, node: int, their_node: int) -> float:
        """How alike two splits are, from 0 to 1.

        Each branch of our split is matched with the branch of theirs that it overlaps most. The
        result is the least of those overlaps.
        """
        ours, theirs = (
            np.where(paths[1:] == split, paths[:-1], -1).max(axis=0, initial=-1) + 1
            for paths, split in ((self.ours, node), (self.theirs, their_node))
        )  # for each group, 1 + the child that it goes to, or 0 if it reaches no child of the split
        ours, theirs, shared = pairs(ours, theirs, self.weights)
        union = np.bincount(ours, shared)[ours] + np.bincount(theirs, shared)[theirs] - shared
        best = np.zeros(ours.max() + 1)
        np.maximum.at(best, ours, shared / union * (theirs > 0))
        return float(best[ours[ours > 0]].min()) if ours.any() else 0.0
