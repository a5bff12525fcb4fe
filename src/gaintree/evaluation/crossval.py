"""Cross-validation: every row is answered by a model that was fitted without it."""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import Notice, held_notices, notify
from gaintree.evaluation.accumulator import Accumulator, overview
from gaintree.evaluation.folds import Fold, Folds, as_fold
from gaintree.evaluation.gains import gains_by_band, positive_code
from gaintree.evaluation.results import Evaluation
from gaintree.evaluation.sizes import SizeCurve, Whole, fit_fold
from gaintree.evaluation.stability import Stability
from gaintree.language import _
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.rows.weights import class_totals, cost_matrix
from gaintree.learn.settings import Settings
from gaintree.model.cautions import notify_cautions
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted
from gaintree.predict import Predictor
from gaintree.progress import progress
from gaintree.threads import Threads, count_threads

_FEWEST_CELLS_FOR_THREADS, _MOST_CELLS_AT_ONCE = 5000, 1 << 26


class _Trial(NamedTuple):
    fitted: Fitted
    notices: list[Notice]
    parts: tuple[Cells, Fold, Whole | None] | None = None
    """A fold's training rows as the whole table encodes them, the fold, and its unpruned tree."""


def _threads_for_folds(dataset: Dataset, settings: Settings, n_folds: int) -> int:
    """A thread to each fold wastes less than sharing each fit, while the copies fit in memory."""
    cells = dataset.n_rows * max(len(dataset.schema.columns), 1)
    count = count_threads(settings.options["n_jobs"])
    is_worth_it = cells >= _FEWEST_CELLS_FOR_THREADS and count * cells <= _MOST_CELLS_AT_ONCE
    # A validation table is read as the first fold asks for it.
    return min(count, n_folds) if is_worth_it and settings.options["validation"] is None else 1


def cross_validate_dataset(
    dataset: Dataset,
    settings: Settings,
    folds: Any = 10,
    *,
    sizes: bool = True,
    undeclared: Collection[str] = (),
    model: Fitted | None = None,
) -> Evaluation:
    """Fit once per fold, and score all the held-out rows together.

    Parameters
    ----------
    folds : int or array
        A count, or one fold label per row of the dataset.
    sizes : bool
        Whether to trace the score against the size of the tree.
    undeclared : collection of str
        Columns named in `categorical` whose source lists no categories.
    model : Fitted, optional
        The fit on all the rows, if it is at hand. Its top splits are sought in the folds' models.
    """
    schema, dealt = dataset.schema, Folds(dataset, folds, settings.options["random_state"])
    sought = positive_code(schema, class_totals(dataset), settings.options["positive"])
    costs = (
        None
        if settings.options["costs"] is None
        else cost_matrix(schema, settings.options["costs"])
    )
    scores, curve = schema.target_kind.new_scores(), SizeCurve(dataset, costs)
    per_fold: list[dict[str, Any]] = []
    leaves = []
    n_threads = _threads_for_folds(dataset, settings, dealt.count)
    each = settings if n_threads == 1 else settings.changed(n_jobs=1)
    presort = dealt.sorted_once(settings)

    def fitted_without(number: int | None) -> _Trial:
        with held_notices() as said:
            if number is None:
                return _Trial(model or fit_dataset(dataset, each), said)
            training, test = dealt.parts(number)
            fold = as_fold(training, test, _about(sought, each, training), undeclared)
            is_alike = fold.training.schema is schema
            fitted, whole = fit_fold(
                fold, sizes, partial(presort, number) if presort and is_alike else None
            )
        return _Trial(fitted, said, (training.cells, fold, whole))

    with (
        progress(_("Cross-validating {algorithm}").format(algorithm=settings.learner.name)) as line,
        held_notices() as notices,
        Threads(n_threads) as threads,
    ):
        trials = threads.each(fitted_without, [None, *range(dealt.count)])
        on_all, of_whole, _none = next(trials)
        stability = Stability(on_all)
        for number, (fitted, own_notices, parts) in enumerate(trials):
            assert parts
            cells, fold, whole = parts
            notices += own_notices
            stability.add(cells, fold, fitted)
            predictor = Predictor(fitted, each.options["n_jobs"])
            accumulator = Accumulator(predictor, sought, scores, fold.codes)
            score = accumulator.add(
                fold.target, fold.test.weights, predictor.route(fold.test.cells)
            )
            scores.end_model()
            leaves.append(accumulator.leaves())
            size = predictor.fitted.shape.n_leaves
            per_fold.append({"rows": fold.test.n_rows, "score": score, "leaves": size})
            if whole:
                curve.add(fold, *whole)
            line.show((number + 1) / dealt.count)
    scores.n_rows, scores.evidence = min(scores.n_rows, dataset.n_rows), dealt.evidence
    for notice in of_whole:
        notify(notice)
    # A pair is sought among a model's columns, so the caller could not look for one beforehand.
    notify_cautions([caution for caution in on_all.cautions if caution.kind == "pair"])
    said = {notice.subject for notice in of_whole}
    if news := [notice for notice in notices if notice.subject not in said]:
        notify(
            _("In a training fold: {error}").format(error=news[0])
        )  # the folds say much the same, with other counts
    return Evaluation(
        {
            **overview("cross-validation", settings.learner.name, schema, scores, sought),
            "leaves": float(np.mean([fold["leaves"] for fold in per_fold])),
            **scores.results(schema.classes, costs),
            "folds": per_fold,
            **stability.results(),
            "gains": gains_by_band(np.hstack(leaves)),
            "sizes": curve.points(),
        }
    )


def _about(sought: int | None, settings: Settings, training: Dataset) -> Settings:
    """Where a fold's rarer class is not the table's, `monotone` must not turn round with it."""
    if sought is None or settings.options["monotone"] is None:
        return settings
    schema, named = training.schema, settings.options["positive"]
    if positive_code(schema, class_totals(training), named) == sought:
        return settings
    return settings.changed(positive=schema.classes[sought])
