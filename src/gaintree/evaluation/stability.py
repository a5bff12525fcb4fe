"""How often the top splits of a tree, or the first rules of a list, recur in the folds' models.

Splits are compared by the rows that they part, not by their thresholds or their place. So a
threshold that moves past a few rows is the same split, and so is one whose branches are swapped.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from gaintree.evaluation.folds import Fold
from gaintree.evaluation.scores import pairs
from gaintree.language import Phrase
from gaintree.model.condition import Condition
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import show
from gaintree.model.text.labels import branch_texts, premise_text
from gaintree.model.text.wording import plain_quantity
from gaintree.model.tree import Tree
from gaintree.predict import Router, first_matches

LEAST_OVERLAP = 2 / 3
"""Two groups of rows are alike if they share this much of their union."""
_DEPTHS, _MAX_SPLITS, _MAX_RULES = 3, 7, 5
_ROWS_COMPARED = 20_000
_DEPTHS_SEARCHED = 6  # in a fold's tree, where a split may stand lower


@dataclass
class _Recurrence:
    same_column: int = 0
    same_split: int = 0
    thresholds: list[float] = field(default_factory=list)
    rivals: Counter[str] = field(default_factory=Counter)


class Stability:
    """Counts over the folds, for the model that was fitted on all the rows."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._n_folds = fitted.without_unused_values(), 0  # the results hold it
        shape = fitted.shape
        top = (
            range(len(shape.rules) - 1)[:_MAX_RULES] if isinstance(shape, RuleList) else _top(shape)
        )
        self._counts = {node: _Recurrence() for node in top}

    def add(self, cells: Cells, fold: Fold, other: Fitted) -> None:
        """Compare with a fold's model on its training rows, which `cells` encodes for ours."""
        self._n_folds += 1
        if not self._counts:
            return
        shape, weights = self._fitted.shape, fold.training.weights
        weights = np.ones(cells.n_rows) if weights is None else weights
        if isinstance(shape, RuleList):
            self._add_rules(cells, weights, fold, other)
            return
        assert isinstance(other.shape, Tree)
        theirs_cells = fold.training.cells
        if cells.n_rows > 2 * _ROWS_COMPARED:
            some = np.sort(np.random.default_rng(0).integers(cells.n_rows, size=_ROWS_COMPARED))
            cells, theirs_cells, weights = cells.take(some), theirs_cells.take(some), weights[some]
        ours, theirs, weights = pairs(
            _ends(shape, cells, _DEPTHS),
            _ends(other.shape, theirs_cells, _DEPTHS_SEARCHED),
            weights,
        )
        paths = _Paths(_climbed(shape, ours), _climbed(other.shape, theirs), weights)
        self._add_splits(shape, other.shape, paths)

    def _add_splits(self, tree: Tree, other: Tree, paths: "_Paths") -> None:
        splits = other.n_children[: other.generations[:_DEPTHS_SEARCHED][-1].stop].nonzero()[0]
        for node, counts in self._counts.items():
            overlaps = paths.overlaps(node, other.n_nodes)
            alike = splits[overlaps[splits] >= LEAST_OVERLAP]
            alike = alike[np.argsort(-overlaps[alike], kind="stable")].tolist()
            same = [n for n in alike if other.column[n] == tree.column[node]]
            if not same:
                names = (self._fitted.schema.columns[other.column[n]].name for n in alike[:1])
                counts.rivals.update(names)
                continue
            worst = [paths.least_overlap(node, rival) for rival in same]
            counts.same_column += 1
            counts.same_split += bool(max(worst) >= LEAST_OVERLAP)
            counts.thresholds.append(float(other.threshold[same[int(np.argmax(worst))]]))

    def _add_rules(self, cells: Cells, weights: np.ndarray, fold: Fold, other: Fitted) -> None:
        ours, theirs = self._fitted.shape, other.shape
        assert isinstance(ours, RuleList) and isinstance(theirs, RuleList)
        rules = {number: _holds(ours.rules[number], cells) for number in self._counts}
        same_columns, same_rows = set(), set()
        for rival, answer in zip(theirs.rules[:-1], fold.codes[other.answers], strict=False):
            also = _holds(rival, fold.training.cells)
            for number, holds in rules.items():
                if answer != self._fitted.answers[number]:
                    continue
                if {c.column for c in rival} == {c.column for c in ours.rules[number]}:
                    same_columns.add(number)
                if weights @ (holds & also) / (weights @ (holds | also) or 1) >= LEAST_OVERLAP:
                    same_rows.add(number)
        for number, counts in self._counts.items():
            counts.same_column += number in same_columns
            counts.same_split += number in same_rows

    def results(self) -> dict[str, Any]:
        lines = [self._line(node, counts) for node, counts in self._counts.items()]
        if not lines:
            return {"stability": None, "top_splits": []}
        weights = self._fitted.observed.weight[list(self._counts)]
        mean = np.average([line["same_split"] for line in lines], weights=weights)
        return {"stability": min(float(mean / self._n_folds), 1.0), "top_splits": lines}

    def _line(self, node: int, counts: _Recurrence) -> dict[str, Any]:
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
            "instead": dict(counts.rivals.most_common()),
        }


def _first_branch(fitted: Fitted, node: int) -> str:
    return branch_texts(fitted, node, max_categories=3)[0]


def _holds(rule: Sequence[Condition], cells: Cells) -> np.ndarray:
    return first_matches([rule, ()], cells) == 0


def _top(tree: Tree) -> list[int]:
    """The splits of the first depths, in reading order; of many, those with the most rows."""
    splits = [node for node, _ in tree.walk(_DEPTHS - 1) if tree.n_children[node]]
    largest = sorted(splits, key=lambda node: -tree.outcomes.rows[node])[:_MAX_SPLITS]
    return [node for node in splits if node in largest]


def _ends(tree: Tree, cells: Cells, depth: int) -> np.ndarray:
    """Per row, the node where it ends, or that it passes at `depth`."""
    top = np.arange(tree.n_nodes)
    for nodes in tree.generations[depth + 1 :]:
        top[nodes] = top[tree.parent[nodes]]
    return top[Router(tree).route(cells, 1).nodes]


def _climbed(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """A column per node: itself, each node above it, and then -1."""
    steps, parents = [nodes], np.append(tree.parent, -1)
    while steps[-1].max() > 0:
        steps.append(parents[steps[-1]])
    return np.array(steps)


class _Paths(NamedTuple):
    """Groups of rows that take one path down the top of each of two trees."""

    ours: np.ndarray
    """A column of nodes per group."""
    theirs: np.ndarray
    weights: np.ndarray

    def overlaps(self, node: int, n_nodes: int) -> np.ndarray:
        """Per node of the other tree, the share of their union that it has in common with ours."""
        inside = self.weights * (self.ours == node).any(axis=0)
        shared, own = (
            np.bincount(self.theirs.ravel() + 1, np.tile(w, len(self.theirs)), n_nodes + 1)[1:]
            for w in (inside, self.weights)
        )
        union = own + inside.sum() - shared
        return shared / np.where(union > 0, union, 1)

    def least_overlap(self, node: int, rival: int) -> float:
        """Of two splits: the overlap of our worst matched branch with its best match in theirs."""
        ours, theirs = (
            np.where(paths[1:] == split, paths[:-1], -1).max(axis=0, initial=-1) + 1
            for paths, split in ((self.ours, node), (self.theirs, rival))
        )  # each group's branch, or 0 for none
        ours, theirs, shared = pairs(ours, theirs, self.weights)
        union = np.bincount(ours, shared)[ours] + np.bincount(theirs, shared)[theirs] - shared
        best = np.zeros(ours.max() + 1)
        np.maximum.at(best, ours, shared / union * (theirs > 0))
        return float(best[ours[ours > 0]].min()) if ours.any() else 0.0
