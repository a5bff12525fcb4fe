"""The rows that an editor works on. They are read and sorted once, and each node takes its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaintree.errors import held_notices
from gaintree.evaluation.folds import Folds
from gaintree.learn.growth.recounting import Pieces, pieces_of
from gaintree.learn.rows.screening import near_identifiers
from gaintree.learn.settings import Settings
from gaintree.learn.training import MemoryTraining, training_on
from gaintree.learn.validation.folds import fold_sides, period_starts, periods_of
from gaintree.model.cautions import FLAG, Range
from gaintree.model.column import MISSING
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.tree import Tree
from gaintree.threads import Threads


def held_out_share(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset | None]:
    """The rows to shape a tree on, and those to judge it on, divided as folds are."""
    if not share or dataset.n_rows < 2:
        return dataset, None
    if (time := dataset.extras.get("time")) is not None:
        periods = periods_of(time, period_starts(time, 1, share))
        earlier, later = (
            side.nonzero()[0] for side in fold_sides(dataset.extras, periods, 0, seed)
        )
        is_possible = len(earlier) and len(later)
        return (dataset.take(earlier), dataset.take(later)) if is_possible else (dataset, None)
    fraction = Fraction(share).limit_denominator(max(100, round(2 / min(share, 1 - share))))
    with held_notices():
        folds = Folds(dataset, fraction.denominator, seed)
    # Evenly among the folds, since a small table fills only the first few, class by class.
    taken = np.arange(len(folds.tested) + 1) * fraction.numerator // fraction.denominator
    training, held_out = folds.parts(np.diff(taken).nonzero()[0])
    return training, held_out if held_out.n_rows else None


class Reach(NamedTuple):
    """The training rows that come to a node."""

    rows: np.ndarray | None = None
    """Their numbers, rising. None for all of them."""
    shares: np.ndarray | None = None
    """How much of each comes, where splits above blend."""

    def of(self, values: np.ndarray) -> np.ndarray:
        return values if self.rows is None else values.take(self.rows)

    def weights_of(self, weights: np.ndarray | None) -> np.ndarray | None:
        if weights is None or self.shares is None:
            return self.shares if weights is None else self.of(weights)
        return np.asarray(self.of(weights) * self.shares)

    def column_of(self, whole: Dataset, column: int) -> Dataset:
        """These rows, with one predictor."""
        schema = replace(whole.schema, columns=(whole.schema.columns[column],))
        values = np.ascontiguousarray(self.of(whole.cells.columns[column]))
        cells = Cells(len(values), [values])
        extras = {role: self.of(each) for role, each in whole.extras.items()}
        return Dataset(schema, cells, self.of(whole.target), self.weights_of(whole.weights), extras)


def subtree_of(tree: Tree, node: int) -> np.ndarray:
    """Mark a node and all below it."""
    is_below, first, stop = np.zeros(tree.n_nodes, bool), node, node + 1
    while first < stop:
        is_below[first:stop] = True
        first, stop = tree.first_child[first], tree.children(stop - 1).stop
    return is_below


class EditedRows:
    def __init__(self, given: Dataset, held_out: Dataset | None, settings: Settings) -> None:
        self.held_out, self.settings, self._given = held_out, settings, given
        self.held_out_caution = ""
        """Why scores on the held-out rows may be too good, if they may."""
        self._routed: tuple[np.ndarray, Pieces] | None = None
        with training_on(given, settings) as whole:
            self._presorted = whole.presorted
        self._gaps: dict[int, bool] = {}
        self.whole = whole
        """With the learner's weights, and without rows that weigh nothing."""
        self.own = replace(whole.dataset, weights=whole.given_weights)
        """The same rows with the user's weights."""
        self.counted = whole.dataset
        """The same with the weights that a model keeps: those of classes, but not of costs."""
        if whole.cost_factors is not None:
            weights = whole.dataset.weights
            weights = (1 if weights is None else weights) / whole.cost_factors[self.own.target]
            self.counted = replace(self.own, weights=weights.round(12))

    @cached_property
    def near_identifiers(self) -> frozenset[int]:
        """Those that the learner would leave out."""
        if self.settings.learner.selection != "penalised":
            return frozenset()
        return near_identifiers(self.own.schema, self.own.n_rows, self.own.only)

    @cached_property
    def flag_ranges(self) -> dict[int, Range]:
        """By index, the columns that hold only 0 and 1, as a model that tests them records it."""

        def is_flag(values: np.ndarray) -> bool:
            return bool(((values == 0) | (values == 1) | np.isnan(values)).all())

        pairs = enumerate(zip(self.own.schema.columns, self.own.cells.columns, strict=True))
        numbers = ((index, values) for index, (column, values) in pairs if column.kind == "number")
        return {i: FLAG for i, values in numbers if is_flag(values[:100]) and is_flag(values)}

    def has_gaps(self, column: int) -> bool:
        if column not in self._gaps:
            least = self.own.cells.columns[column].min()
            is_coded = self.own.schema.columns[column].has_categories
            self._gaps[column] = bool(least == MISSING if is_coded else np.isnan(least))
        return self._gaps[column]

    def pieces(self, tree: Tree) -> Pieces:
        """Kept for the last tree, and for those that differ from it only in their outcomes."""
        if self._routed is None or self._routed[0] is not tree.missing_to:
            n_jobs = self.settings.options["n_jobs"]
            self._routed = tree.missing_to, pieces_of(tree, self.counted, n_jobs)
        return self._routed[1]

    def reach(self, tree: Tree, node: int) -> Reach:
        if not node:
            return Reach()
        nodes, rows, shares = self.pieces(tree)
        found = subtree_of(tree, node).take(nodes).nonzero()[0]
        if rows is None or shares is None:
            return Reach(found)
        shares = np.bincount(rows[found], shares[found])
        return Reach(shares.nonzero()[0], shares[shares > 0])

    @contextmanager
    def training_at(
        self, reach: Reach, settings: Settings | None = None
    ) -> Iterator[MemoryTraining]:
        """A node's rows as a learner sees them. Other `settings` must weigh them alike."""
        whole = self.whole
        if settings is not None:
            with held_notices(), training_on(self._given, settings) as whole:
                pass
        rows, presorted = whole.dataset, self._presorted
        if reach.rows is not None:
            rows = replace(rows.take(reach.rows), weights=reach.weights_of(rows.weights))
            presorted = presorted.taken(reach.rows, rows)
        elif settings is not None:  # growing reorders the lists
            presorted = presorted.copy()
        is_sorted_alike = _sorting(whole.settings) == _sorting(self.settings)
        with Threads(whole.threads.count) as threads:
            yield replace(
                whole.on(rows),
                threads=threads,
                notes=[],
                given_weights=reach.weights_of(whole.given_weights),
                class_factors=whole.class_factors,
                sorted_already=presorted if is_sorted_alike else None,
            )


def _sorting(settings: Settings) -> tuple[bool, float]:
    """What the presorted lists depend on."""
    return settings.learner.is_multiway, settings.options["min_gap"]
