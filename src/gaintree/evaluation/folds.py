"""Splitting an encoded table into training and test rows for cross-validation.

`Folds` assigns the rows to folds. The table was encoded once as a whole, so its schema lists
categories and classes that some training folds lack. `as_fold` removes those, so that a fold's
model is what it would be if its training rows had been read alone.
"""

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
from gaintree.learn.validation.folds import assign_folds, dependent_folds, divide_counts, fold_sides
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.ragged import distinct
from gaintree.model.schema import Schema
from gaintree.model.targets.classes.scores import pairs
from gaintree.table.inference.extras import NO_GROUPS
from gaintree.table.messages import quoted


class Fold(NamedTuple):
    """One fold's training rows, the settings to fit them with, and its test rows."""

    training: Dataset
    settings: Settings
    test: Dataset
    """Encoded with the training rows' schema. Its target is UNSEEN for a class that they lack."""
    target: np.ndarray
    """The test rows' target, encoded as in the whole table."""
    codes: np.ndarray
    """For each class of the training rows, its code in the whole table."""


class Folds:
    """An assignment of rows to folds. Rows of weight 0 are left out.

    `folds` is a fold label for each row, or the number of folds. Given a number, copies of a row
    share a fold, so that none is tested on a model that saw its twin. But if the weights count
    separate observations, each row's count is divided among the folds. Groups stay together,
    and with time the folds are periods: see `learn/validation/folds.py`.

    `evidence` is the table's effective sample size.
    """

    def __init__(self, dataset: Dataset, folds: Any, seed: int) -> None:
        n_rows = dataset.n_rows
        if np.ndim(folds) and np.shape(folds) != (n_rows,):
            raise GaintreeError(
                _("folds must contain one fold number for each of the {count:,} rows.").format(
                    count=n_rows
                )
            )
        if dataset.weights is not None and not dataset.weights.all():
            kept = dataset.weights.nonzero()[0]
            dataset = dataset.take(kept)
            folds = np.asarray(folds)[kept] if np.ndim(folds) else folds
        self._dataset = dataset
        self._pieces: tuple[np.ndarray, np.ndarray] | None = None
        """If counts were divided: each piece's distinct row, and its part of that row's count."""
        if dataset.n_rows < 2:
            raise GaintreeError(
                _(
                    "Cross-validation needs at least two rows that have a label and a weight above "
                    "0."
                )
            )
        repeats, self._seed = find_repeats(dataset), seed
        self.evidence = repeats.evidence
        if np.ndim(folds):
            _check_given_folds(dataset, folds)
            labels, problem = (
                folds,
                _(
                    "folds puts every row in the same fold, but cross-validation needs at least "
                    "two folds."
                ),
            )
        else:
            labels = self._assigned(repeats, folds, seed)
            problem = _(
                "Cross-validation needs at least two rows that are not duplicates of each other."
            )
        used, self._numbers = np.unique(labels, return_inverse=True)
        if len(used) < 2:
            raise GaintreeError(problem)
        self.tested = list(range(len(used)))
        """The numbers of the folds that can be held out. Periods are listed in order of time."""
        if "time" in dataset.extras:
            self.tested = [n for n in self.tested[::-1] if all(map(np.any, self._sides(n)))]
        if not self.tested:
            raise GaintreeError(
                _(
                    "There are too few groups to cross-validate by both group and time: each test "
                    "fold needs earlier rows from other groups to train on."
                )
            )

    def _sides(self, number: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return fold_sides(self._dataset.extras, self._numbers, number, self._seed)

    def _assigned(self, repeats: Repeats, folds: Any, seed: int) -> np.ndarray:
        """The fold of each row or, if this divides the counts, of each of `_pieces`."""
        if not isinstance(folds, Integral) or int(folds) < 2:
            raise GaintreeError(
                _("folds must be 2 or more, or one fold number per row; got {folds!r}.").format(
                    folds=folds
                )
            )
        dataset, n_observations = self._dataset, int(repeats.observations.sum())
        if dataset.is_dependent:
            numbers = dependent_folds(dataset, int(folds), seed)
            if (count := numbers.max() + ("time" not in dataset.extras)) < int(folds):
                message = _("There are only {count:,} groups, so each group is one fold.")
                if "time" in dataset.extras:
                    message = _(
                        "The later rows have few distinct times, so there are only {count:,} folds."
                    )
                notify(message.format(count=count))
            return numbers
        if int(folds) > n_observations:
            notify(
                _("There are only {count:,} rows, so each row is one fold (leave-one-out).").format(
                    count=n_observations
                )
            )
        n_folds = min(int(folds), n_observations)
        if not repeats.has_counts or (repeats.observations <= np.bincount(repeats.group)).all():
            return assign_folds(dataset, n_folds, seed, repeats)
        counts = np.bincount(repeats.group, dataset.weights)
        self._dataset = replace(dataset.take(repeats.first), weights=counts)
        rows, numbers, shares = divide_counts(repeats, n_folds, seed)
        self._pieces = rows, np.rint(shares * counts[rows])
        return numbers

    def shared_presort(self, settings: Settings) -> "Callable[[int, Dataset], Presorted] | None":
        """Sort the table's columns once for all the folds; None if that is not possible or useful.

        The result takes a fold's number and its training rows, and returns their presorted lists.
        """
        dataset, learner = self._dataset, settings.learner
        # Which columns count in the average gain depends on the rows.
        # A learner that chooses its own size sorts only a sample, and then only some columns.
        must_sort_again = (
            learner.needs_average_gain or learner.pruning == "automatic" or self._pieces is not None
        )
        if must_sort_again or dataset.n_rows <= 2 * MAX_ROWS_IN_FOLDS:
            return None
        with held_notices(), training_on(dataset, settings) as whole:
            if whole.dataset.n_rows < dataset.n_rows:  # a class weighs nothing
                return None
            presorted = whole.presorted
        return lambda number, rows: presorted.taken(self._sides(number)[0].nonzero()[0], rows)

    def parts(self, number: int | np.ndarray) -> tuple[Dataset, Dataset]:
        """The training rows and the test rows, when one fold, or an array of them, is held out."""
        dataset, sides = self._dataset, self._sides(number)
        if self._pieces is None:
            training, test = (dataset.take(side.nonzero()[0]) for side in sides)
            return training, test
        rows, counts = self._pieces
        kept, held = (np.bincount(rows[side], counts[side], dataset.n_rows) for side in sides)
        return _with_weights(dataset, kept), _with_weights(dataset, held)


def _check_given_folds(dataset: Dataset, folds: Any) -> None:
    if "time" in dataset.extras:
        raise GaintreeError(_("With `time` the folds are periods, so `folds` must be a number."))
    if (groups := dataset.extras.get("groups")) is not None:
        codes = np.unique(folds, return_inverse=True)[1]
        if len(pairs(distinct(groups)[1], codes, dataset.row_weights)[0]) > len(np.unique(groups)):
            column = dataset.schema.extra("groups")
            raise GaintreeError(
                _(
                    "`folds` puts rows with the same {name} into different folds, which would make "
                    "the score too optimistic. Give a number of folds, or pass {option}."
                ).format(name=quoted(column and column.name), option=NO_GROUPS)
            )


def _with_weights(dataset: Dataset, weights: np.ndarray) -> Dataset:
    return replace(dataset, weights=weights).take(weights.nonzero()[0])


def as_fold(
    training: Dataset, test: Dataset, settings: Settings, undeclared: Collection[str] = ()
) -> Fold:
    """Make a fold, dropping from the schema the categories and classes that training lacks.

    In the test rows they become UNSEEN. Categories that the table's source declared are kept.
    `undeclared` names the columns that look declared only because the user named them in
    `categorical`.
    """
    training = training.reworked()
    whole, target = training.schema, test.target
    columns = [*whole.columns, whole.target]
    trained, tested = [*training.cells.columns, training.target], [*test.cells.columns, test.target]
    codes, has_changed = np.arange(len(whole.classes)), False
    for at, column in enumerate(columns):
        if not _takes_categories_from_rows(column, undeclared):
            continue
        kept = np.bincount(trained[at] + 1, minlength=len(column.categories) + 1)[1:].nonzero()[0]
        if len(kept) < len(column.categories):
            new_code = np.full(len(column.categories) + 1, UNSEEN, np.int32)
            new_code[kept], new_code[MISSING] = np.arange(len(kept)), MISSING
            categories = tuple(column.categories[code] for code in kept.tolist())
            columns[at] = replace(column, categories=categories)
            trained[at], tested[at], has_changed = new_code[trained[at]], new_code[tested[at]], True
            codes = kept if column is whole.target else codes
    if has_changed:
        schema = replace(whole, columns=tuple(columns[:-1]), target=columns[-1])
        training, test = (
            replace(
                part, schema=schema, cells=_cells_like(part.cells, arrays[:-1]), target=arrays[-1]
            )
            for part, arrays in ((training, trained), (test, tested))
        )
        settings = _without_absent_classes(settings, whole, set(codes.tolist()))
    return Fold(training, settings, test, target, codes)


def _takes_categories_from_rows(column: Column, undeclared: Collection[str]) -> bool:
    """Whether a column's categories were found in its rows, as opposed to being declared."""
    if column.kind != "category" or column.bins:
        return False
    return not column.reading.get("exact") or column.name in undeclared


def _cells_like(cells: Cells, columns: list[np.ndarray]) -> Cells:
    """`cells` with recoded `columns`. A matrix holds only numbers, so it needs no change."""
    return cells if cells.matrix is not None else Cells(cells.n_rows, columns)


def _without_absent_classes(settings: Settings, whole: Schema, kept: set[int]) -> Settings:
    """Drop what `positive`, `class_weight` and `costs` say of classes whose code is not in `kept`.

    If the named class of interest is dropped, so is `monotone`, which is about that class.
    """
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
