"""A tree's outcomes, counted afresh from rows that it may not have been grown on."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import ClassOutcomes, MeanOutcomes
from gaintree.model.ragged import starts_of
from gaintree.model.tree import Tree
from gaintree.predict import Router


class LeafSums(NamedTuple):
    """Of some rows, by the leaf that they reach and, if there are classes, by class."""

    keys: np.ndarray
    """leaf * classes + class, or the leaf."""
    rows: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    errors: np.ndarray

    def merged(self) -> "LeafSums":
        """One entry per key. Means are taken from one of their own, which keeps them exact."""
        keys, first, places = np.unique(self.keys, return_index=True, return_inverse=True)
        rows, weight = np.bincount(places, self.rows), np.bincount(places, self.weight)
        if not len(self.mean):
            return LeafSums(keys, rows, weight, self.mean, self.errors)
        anchor = self.mean[first]
        mean = anchor + np.bincount(places, self.weight * (self.mean - anchor[places])) / weight
        errors = np.bincount(places, self.errors + self.weight * (self.mean - mean[places]) ** 2)
        return LeafSums(keys, rows, weight, mean, errors)


def leaf_sums(tree: Tree, rows: Dataset) -> LeafSums:
    leaves, ones = Router(tree).route(rows.cells).nodes.astype(np.int64), np.ones(rows.n_rows)
    weights = ones if rows.weights is None else rows.weights
    if rows.schema.is_regression:
        return LeafSums(leaves, ones, weights, rows.target, np.zeros(rows.n_rows)).merged()
    keys = leaves * len(rows.schema.classes) + rows.target
    return LeafSums(keys, ones, weights, np.empty(0), np.empty(0)).merged()


def _joined(parts: Iterable[LeafSums]) -> LeafSums:
    return LeafSums(*map(np.concatenate, zip(*parts, strict=True))).merged()


def recounted(tree: Tree, parts: Iterable[LeafSums]) -> Tree:
    """The two-way tree with the outcomes of these rows, of which every leaf must have some."""
    outcomes, sums = tree.outcomes, _joined(parts)
    width = outcomes.n_classes if isinstance(outcomes, ClassOutcomes) else 1
    steps = [sums]
    while len((last := steps[-1]).keys) and last.keys[-1] >= width:
        nodes, labels = np.divmod(last.keys, width)
        is_below = nodes > 0
        climbed = last._replace(keys=tree.parent[nodes] * width + labels)
        steps.append(
            LeafSums(*(each[is_below] if len(each) else each for each in climbed)).merged()
        )
    sums = _joined(steps)
    if not isinstance(outcomes, ClassOutcomes):
        return replace(tree, outcomes=MeanOutcomes(*sums[1:]))
    nodes, labels = np.divmod(sums.keys, width)
    start, rows = starts_of(np.bincount(nodes)), np.bincount(nodes, sums.rows)
    return replace(
        tree, outcomes=ClassOutcomes(width, rows, start, labels.astype(np.int32), sums.weight)
    )
