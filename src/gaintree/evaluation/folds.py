"""Splitting an encoded table so that each training part is as if it had been read alone."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, held_notices, notify
from gaintree.language import _
from gaintree.learn.growth.presort import Presorted
from gaintree.learn.rows.repeats import Repeats, find_repeats
from gaintree.learn.rows.weights import class_code, positive_named
from gaintree.learn.settings import Settings
from gaintree.learn.training import MAX_ROWS_IN_FOLDS, training_on
from gaintree.learn.validation.folds import assign_folds, divide_counts
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema


class Fold(NamedTuple):
    training: Dataset
    settings: Settings
    test: Dataset
    """Encoded as the training part is; its target is UNSEEN for a class that the part lacks."""
    target: np.ndarray
    """The test rows' target, encoded as in the whole table."""
    codes: np.ndarray
    """Each of the training part's classes' code in the whole table."""


class Folds:
    """From a count, or from one label per row. Copies of a row share a fold; counts are divided."""

    def __init__(self, dataset: Dataset, folds: Any, seed: int) -> None:
        n_rows = dataset.n_rows
        if np.ndim(folds) and np.shape(folds) != (n_rows,):
            raise GaintreeError(
                _("folds must hold one fold number for each of the {count:,} rows.").format(
                    count=n_rows
                )
            )
        if dataset.weights is not None and not dataset.weights.all():
            kept = dataset.weights.nonzero()[0]
            dataset, folds = (
                dataset.take(kept),
                np.asarray(folds)[kept] if np.ndim(folds) else folds,
            )
        self._dataset = dataset
        self._pieces: tuple[np.ndarray, np.ndarray] | None = None
        """Where weights are counts: the distinct row of each piece, and its count."""
        if dataset.n_rows < 2:
            raise GaintreeError(
                _("Cross-validation needs at least two rows with a label and a weight.")
            )
        repeats = find_repeats(dataset)
        self.evidence = repeats.evidence
        if np.ndim(folds):
            labels, problem = folds, _("folds puts every row in one fold; give at least two.")
        else:
            labels = self._assigned(repeats, folds, seed)
            problem = _("Cross-validation needs at least two rows that differ.")
        distinct, self._numbers = np.unique(labels, return_inverse=True)
        self.count = len(distinct)
        if self.count < 2:
            raise GaintreeError(problem)

    def _assigned(self, repeats: Repeats, folds: Any, seed: int) -> np.ndarray:
        if not isinstance(folds, Integral) or int(folds) < 2:
            raise GaintreeError(
                _("folds must be 2 or more, or one fold number per row; got {folds!r}.").format(
                    folds=folds
                )
            )
        dataset, n_observations = self._dataset, int(repeats.draws.sum())
        if int(folds) > n_observations:
            notify(
                _("There are only {count:,} rows, so each is a fold of its own.").format(
                    count=n_observations
                )
            )
        n_folds = min(int(folds), n_observations)
        if not repeats.has_counts or (repeats.draws <= np.bincount(repeats.group)).all():
            return assign_folds(dataset, n_folds, seed, repeats)
        counts = np.bincount(repeats.group, dataset.weights)
        self._dataset = replace(dataset.take(repeats.first), weights=counts)
        rows, numbers, shares = divide_counts(repeats, n_folds, seed)
        self._pieces = rows, np.rint(shares * counts[rows])
        return numbers

    def sorted_once(self, settings: Settings) -> "Callable[[int, Dataset], Presorted] | None":
        """A way to a fold's training lists without sorting again, where that is worth having."""
        dataset, learner = self._dataset, settings.learner
        # Which columns count in the average gain depends on the rows.
        # A rule list sorts only a sample.
        is_apart = learner.needs_average_gain or learner.is_rule_list or self._pieces is not None
        if is_apart or dataset.n_rows <= 2 * MAX_ROWS_IN_FOLDS:
            return None
        with held_notices(), training_on(dataset, settings) as whole:
            if whole.dataset.n_rows < dataset.n_rows:  # a class weighs nothing
                return None
            presorted = whole.presorted
        return lambda number, rows: presorted.taken((self._numbers != number).nonzero()[0], rows)

    def parts(self, number: int | np.ndarray) -> tuple[Dataset, Dataset]:
        """The rows to train on, and those to test on: one fold, or several."""
        dataset, is_test = self._dataset, np.isin(self._numbers, number)
        if self._pieces is None:
            return dataset.take((~is_test).nonzero()[0]), dataset.take(is_test.nonzero()[0])
        rows, counts = self._pieces
        training, test = (
            np.bincount(rows[s], counts[s], dataset.n_rows) for s in (~is_test, is_test)
        )
        return _with_weights(dataset, training), _with_weights(dataset, test)


def _with_weights(dataset: Dataset, weights: np.ndarray) -> Dataset:
    return replace(dataset, weights=weights).take(weights.nonzero()[0])


def as_fold(
    training: Dataset, test: Dataset, settings: Settings, undeclared: Collection[str] = ()
) -> Fold:
    """Categories and classes that only the test rows have leave the schema, unless declared.

    `undeclared` names the columns whose values are exact only because the user asked for it.
    """
    whole, target = training.schema, test.target
    columns = [*whole.columns, whole.target]
    seen, held = [*training.cells.columns, training.target], [*test.cells.columns, test.target]
    codes, has_changed = np.arange(len(whole.classes)), False
    for at, column in enumerate(columns):
        if not _takes_categories_from_rows(column, undeclared):
            continue
        kept = np.bincount(seen[at] + 1, minlength=len(column.categories) + 1)[1:].nonzero()[0]
        if len(kept) < len(column.categories):
            new_code = np.full(len(column.categories) + 1, UNSEEN, np.int32)
            new_code[kept], new_code[MISSING] = np.arange(len(kept)), MISSING
            columns[at] = replace(
                column, categories=tuple(column.categories[k] for k in kept.tolist())
            )
            seen[at], held[at], has_changed = new_code[seen[at]], new_code[held[at]], True
            codes = kept if column is whole.target else codes
    if has_changed:
        schema = Schema(tuple(columns[:-1]), columns[-1], whole.source_names)
        training, test = (
            Dataset(schema, _cells_like(part.cells, arrays[:-1]), arrays[-1], part.weights)
            for part, arrays in ((training, seen), (test, held))
        )
        settings = _for_classes(settings, whole, set(codes.tolist()))
    return Fold(training, settings, test, target, codes)


def _takes_categories_from_rows(column: Column, undeclared: Collection[str]) -> bool:
    if column.kind != "category" or column.bins:
        return False
    return not column.reading.get("exact") or column.name in undeclared


def _cells_like(cells: Cells, columns: list[np.ndarray]) -> Cells:
    return cells if cells.matrix is not None else Cells(cells.n_rows, columns)


def _for_classes(settings: Settings, whole: Schema, kept: set[int]) -> Settings:
    """Without what the options say of classes that the training part lacks."""
    if positive_named(whole, settings.options["positive"]) not in kept:
        is_named = settings.options["positive"] is not None
        monotone = None if is_named else settings.options["monotone"]
        settings = settings.changed(positive=None, monotone=monotone)
    if isinstance(settings.options["class_weight"], Mapping):
        weights = settings.options["class_weight"].items()
        left = {k: w for k, w in weights if class_code(whole, k, "class_weight") in kept}
        settings = settings.changed(class_weight=left)
    if settings.options["costs"] is not None:
        costs = {
            pair: cost
            for pair, cost in settings.options["costs"].items()
            if all(class_code(whole, label, "costs") in kept for label in pair)
        }
        settings = settings.changed(costs=costs)
    return settings
