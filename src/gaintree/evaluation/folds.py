"""Splitting an encoded table so that each training part is as if it had been read alone."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.learn.context import deal_folds
from gaintree.learn.settings import Settings
from gaintree.learn.weights import class_code
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import MISSING, UNSEEN, Column, Schema


class Fold(NamedTuple):
    training: Dataset
    settings: Settings
    test: Dataset
    """Encoded as the training part is; its target is UNSEEN for a class that the part lacks."""
    target: np.ndarray
    """The test rows' target, encoded as in the whole table."""
    codes: np.ndarray
    """Each of the training part's classes' code in the whole table."""


def fold_numbers(dataset: Dataset, folds: Any, seed: int) -> np.ndarray:
    """Each row's fold, counted from 0, from a count or from one label per row."""
    n_rows = dataset.n_rows
    if n_rows < 2:
        raise GaintreeError("Cross-validation needs at least two labelled rows.")
    if np.ndim(folds) == 0:
        if not isinstance(folds, Integral) or int(folds) < 2:
            raise GaintreeError(
                f"folds must be 2 or more, or one fold number per row; got {folds!r}."
            )
        if int(folds) > n_rows:
            notify(f"There are only {n_rows:,} rows, so each is a fold of its own.")
        return deal_folds(dataset.target, min(int(folds), n_rows), seed)
    if np.shape(folds) != (n_rows,):
        raise GaintreeError(f"folds must hold one fold number for each of the {n_rows:,} rows.")
    labels, numbers = np.unique(folds, return_inverse=True)
    if len(labels) < 2:
        raise GaintreeError("folds puts every row in one fold; give at least two.")
    return numbers


def split_fold(
    dataset: Dataset, settings: Settings, is_test: np.ndarray, undeclared: Collection[str] = ()
) -> Fold:
    """Levels and classes that only the test rows have leave the schema, unless declared.

    `undeclared` names the columns whose values are exact only because the user asked for it.
    """
    training, test = dataset.take((~is_test).nonzero()[0]), dataset.take(is_test.nonzero()[0])
    whole, target = dataset.schema, test.target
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
    """Without the weights and costs of classes that the training part lacks."""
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
