"""A small forest, whose votes tell what can be learned from a table and what is chance.

It is scaffolding: `compact` grows one tree on its soft labels, and then it is thrown away.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.learn.context import MemoryTraining
from gaintree.learn.growth.assembly import assemble
from gaintree.learn.growth.grower import grow
from gaintree.learn.growth.params import BY_GAIN, criterion_for, growth_params
from gaintree.learn.growth.presort import FEW_VALUES_IN_LARGE_NODES, presort
from gaintree.learn.settings import settings_for
from gaintree.learn.shrinkage import estimates_at
from gaintree.learn.sizing import significance
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import MISSING, Column
from gaintree.model.tree import Tree
from gaintree.predict import Router

SMALL_TABLE_TREES, LARGE_TABLE_TREES, LARGE_TABLE = (24, 6), (16, 8), 2000
"""How many trees there are, and of how many each row is left out. Many rows need fewer."""
COLUMN_SHARE = 0.3
N_BINS = 64
SMALLEST_SPLIT = 1 / 200  # of a tree's rows
MAX_CLASSES = 32
STRENGTHS = np.array([0.01, 2, 8, 30, 100])
POWERS = np.array([1, 1.25, 1.5, 1.9, 2.3])
"""A mean of trees is less sure than it could be; a power of it is sharper."""
_ROWS_TO_CALIBRATE = 2000


class Votes(NamedTuple):
    """Rows by classes, and how far the second is to be believed."""

    of_all: np.ndarray
    out_of_bag: np.ndarray
    skill: float
    """The share of the Brier score of one answer for all that the out-of-bag votes save."""
    significance: float


def suits(rows: Dataset) -> bool:
    """Whether every column fits a byte, and there are few enough classes to vote on each."""
    return 2 <= len(rows.schema.classes) <= MAX_CLASSES and all(
        len(column.categories) <= FEW_VALUES_IN_LARGE_NODES or (values == MISSING).all()
        for column, values in zip(rows.schema.columns, rows.cells.columns, strict=True)
    )


def vote(training: MemoryTraining) -> Votes:
    rows, seed = training.dataset, training.settings.options["random_state"]
    binned = _binned(rows)
    n_trees, n_left_out = LARGE_TABLE_TREES if rows.n_rows > LARGE_TABLE else SMALL_TABLE_TREES
    chances = np.random.default_rng(seed).random((n_trees, rows.n_rows), np.float32)
    left_out = chances.argsort(axis=0)[:n_left_out]  # per row, the trees that do not see it
    forest = _grown(training, binned, n_trees, left_out)
    router, cells = (
        Router(forest),
        Cells.of_matrix(binned.cells.stack(range(len(rows.schema.columns))).T),
    )
    leaves = np.stack([router.route(cells, 1, root).nodes for root in forest.children(0)])
    unseen_leaves = np.take_along_axis(leaves, left_out, axis=0)

    weights = rows.row_weights
    weights = np.minimum(weights, 4.0)  # one heavy row is still one observation
    labels, estimates = (
        np.eye(len(rows.schema.classes))[rows.target],
        estimates_at(forest, STRENGTHS, in_forest=True),
    )
    some = slice(_ROWS_TO_CALIBRATE)
    tried = _sharpened(_mean_over(estimates, unseen_leaves[:, some]), POWERS[:, None, None, None])
    briers = ((tried - labels[some, None]) ** 2).sum(axis=-1).transpose(0, 2, 1) @ weights[some]
    power, strength = np.unravel_index(briers.argmin(), briers.shape)
    of_all, out_of_bag = (
        _sharpened(_mean_over(np.ascontiguousarray(estimates[:, strength]), each), POWERS[power])
        for each in (leaves, unseen_leaves)
    )
    prior = weights @ labels / weights.sum()
    whole, left, moved = (
        float(weights @ ((first - second) ** 2).sum(axis=1))
        for first, second in ((labels, prior), (labels, out_of_bag), (out_of_bag, prior))
    )
    variance = whole / weights.sum() / max(np.count_nonzero(prior) - 1, 1)
    return Votes(
        of_all, out_of_bag, max(1 - left / whole, 0), significance(whole - left, moved, variance)
    )


def _binned(rows: Dataset) -> Dataset:
    """Numbers in quantile bins. They steer only the forest; the final tree's cuts are exact."""
    columns, codes = list(rows.schema.columns), list(rows.cells.columns)
    numbers = [index for index, column in enumerate(columns) if not column.has_categories]
    stacked = rows.cells.stack(numbers)
    for index, values, rising in zip(numbers, stacked, np.sort(stacked), strict=True):
        known = rising[: rising.searchsorted(np.inf, side="right")]
        edges = known[:-1][known[:-1] != known[1:]]
        if len(edges) >= N_BINS:
            edges = np.unique(known[np.arange(1, N_BINS) * len(known) // N_BINS])
        codes[index] = edges.searchsorted(values).astype(np.int32)
        if len(known) < len(values):
            codes[index][np.isnan(values)] = MISSING
        columns[index] = Column(columns[index].name, "binned", tuple(range(len(edges) + 1)), True)
    for index, column in enumerate(columns):
        if not 0 < len(column.categories) <= FEW_VALUES_IN_LARGE_NODES:  # it is all missing
            columns[index] = Column(column.name, "category", (0,))
    schema = replace(rows.schema, columns=tuple(columns))
    return replace(rows, schema=schema, cells=Cells(rows.n_rows, codes))


def _grown(training: MemoryTraining, binned: Dataset, n_trees: int, left_out: np.ndarray) -> Tree:
    """The trees, as the children of one root. The user's limits are not for them."""
    settings, threads = settings_for(training.settings.learner.name, False, {}), training.threads
    presorted = presort(binned, settings, threads, code_all=True)
    in_bag = np.ones((n_trees, binned.n_rows), bool)
    np.put_along_axis(in_bag, left_out, False, axis=0)
    lists = np.broadcast_to(presorted.lists, in_bag.shape)[in_bag][None]
    ranges = list(pairwise([0, *in_bag.sum(axis=1).cumsum().tolist()]))
    params = growth_params(
        binned.schema,
        settings,
        **BY_GAIN | {"cut_bits": 0.0},
        min_split=SMALLEST_SPLIT * lists.size / n_trees,
        n_sampled=max(1, round(COLUMN_SHARE * len(binned.schema.columns))),
        seed=training.settings.options["random_state"] % 2**31,
    )
    presorted = replace(presorted, lists=lists, n_rows=lists.size)
    return assemble(
        grow(presorted, criterion_for(settings), params, threads, ranges), settings
    ).tree


def _mean_over(estimates: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Of each row's leaves in several trees."""
    total = estimates.take(leaves[0], axis=0)
    for more in leaves[1:]:
        total += estimates.take(more, axis=0)
    return total.clip(0) / len(leaves)


def _sharpened(probabilities: np.ndarray, power: np.ndarray) -> np.ndarray:
    raised = probabilities**power
    return raised / raised.sum(axis=-1, keepdims=True)
