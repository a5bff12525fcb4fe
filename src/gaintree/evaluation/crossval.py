"""Cross-validation: every row is predicted by a model that was fitted without it.

The held-out predictions of all the folds are scored together, as with scikit-learn's
`cross_val_predict`; the score is not a mean of the folds' scores. The *final* model, fitted on all
the rows, is not scored. It shows which top splits to look for in the folds' models, and gives the
notices about the data. Folds may be fitted in parallel, but are always added up in order.
"""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import Notice, held_notices, notify
from gaintree.evaluation.accumulator import Accumulator, dependence_results, overview
from gaintree.evaluation.folds import Fold, Folds, as_fold
from gaintree.evaluation.gains import gains_by_band, positive_code
from gaintree.evaluation.results import Evaluation
from gaintree.evaluation.sizes import SizeCurve, UnprunedModel, fit_fold
from gaintree.evaluation.stability import Stability
from gaintree.language import _
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.grower import expect_trees
from gaintree.learn.rows.weights import class_totals, cost_matrix
from gaintree.learn.settings import Settings
from gaintree.model.cautions import notify_cautions
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted
from gaintree.predict import Predictor
from gaintree.progress import progress
from gaintree.threads import Threads, count_threads

# A cell is one value of one row. The second limit is on all the threads' copies together.
_FEWEST_CELLS_FOR_THREADS, _MOST_CELLS_AT_ONCE = 5000, 1 << 26


class _Fit(NamedTuple):
    """One fold's model or the final one, with the notices that fitting it gave."""

    fitted: Fitted
    notices: list[Notice]
    parts: tuple[Cells, Fold, UnprunedModel | None] | None = None
    """For a fold: its training rows as the whole table encodes them, itself, and its full tree."""


def _threads_for_folds(dataset: Dataset, settings: Settings, n_folds: int) -> int:
    """How many folds to fit at once.

    One thread per fold is more efficient than several threads per fit, as long as each fold's copy
    of the table fits in memory.
    """
    cells = dataset.n_rows * max(len(dataset.schema.columns), 1)
    count = count_threads(settings.options["n_jobs"])
    is_worth_it = cells >= _FEWEST_CELLS_FOR_THREADS and count * cells <= _MOST_CELLS_AT_ONCE
    # A validation table is read when it is first used, which two threads must not do at once.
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

    - `folds`: the number of folds, or an array with a fold label for each row.
    - `sizes`: whether to also compute the score against the size of the tree.
    - `undeclared`: the columns named in `categorical` whose source lists no categories. Each fold
      learns their categories from its own rows.
    - `model`: the model fitted on all the rows, if the caller has it already.
    """
    schema, assigned = dataset.schema, Folds(dataset, folds, settings.options["random_state"])
    positive = positive_code(schema, class_totals(dataset), settings.options["positive"])
    named_costs = settings.options["costs"]
    costs = None if named_costs is None else cost_matrix(schema, named_costs)
    scores, curve = schema.target_kind.new_scores(), SizeCurve(dataset, costs)
    per_fold: list[dict[str, Any]] = []
    accumulators: list[Accumulator] = []
    n_threads = _threads_for_folds(dataset, settings, len(assigned.tested))
    fold_settings = settings if n_threads == 1 else settings.changed(n_jobs=1)
    expect_trees(2 * len(assigned.tested), dataset.n_rows, len(schema.columns))
    presort = assigned.shared_presort(settings)

    def fitted_without(number: int | None) -> _Fit:
        with held_notices() as own_notices:
            if number is None:
                return _Fit(model or fit_dataset(dataset, fold_settings), own_notices)
            training, test = assigned.parts(number)
            own_settings = _with_positive_kept(positive, fold_settings, training)
            fold = as_fold(training, test, own_settings, undeclared)
            same_schema = fold.training.schema is schema
            fitted, unpruned = fit_fold(
                fold, sizes, partial(presort, number) if presort and same_schema else None
            )
        return _Fit(fitted, own_notices, (training.cells, fold, unpruned))

    with (
        progress(_("Cross-validating {algorithm}").format(algorithm=settings.learner.name)) as line,
        held_notices() as notices,
        Threads(n_threads) as threads,
    ):
        fits = threads.each(fitted_without, [None, *assigned.tested])
        final, final_notices, _none = next(fits)
        stability = Stability(final)
        for number, (fitted, own_notices, parts) in enumerate(fits):
            assert parts
            cells, fold, unpruned = parts
            notices += own_notices
            stability.add(cells, fold, fitted)
            predictor = Predictor(fitted, fold_settings.options["n_jobs"])
            accumulator = Accumulator(predictor, positive, scores, fold.codes)
            test, routed = fold.test, predictor.route(fold.test.cells)
            score = accumulator.add(fold.target, test.weights, routed, test.extras, n_periods=1)
            scores.end_model()
            accumulators.append(accumulator)
            size = fitted.shape.n_leaves
            per_fold.append({"rows": fold.test.n_rows, "score": score, "leaves": size})
            if unpruned:
                curve.add(fold, *unpruned)
            line.show((number + 1) / len(assigned.tested))
    # Where weights count observations, one row of the table may have been scored in several folds.
    scores.n_rows = min(scores.n_rows, dataset.n_rows)
    tested_share = scores.n_rows / dataset.n_rows if "time" in dataset.extras else 1
    scores.evidence = assigned.evidence * tested_share
    dependence = dependence_results(accumulators, schema, scores, costs)
    for notice in final_notices:
        notify(notice)
    # The caller has warned of single columns that give the target away. Pairs that do are sought
    # only among the columns of a fitted model, so they are reported here.
    notify_cautions([caution for caution in final.cautions if caution.kind == "pair"])
    subjects = {notice.subject for notice in final_notices}
    if new_notices := [notice for notice in notices if notice.subject not in subjects]:
        # The folds give much the same notices with other counts, so only the first is shown.
        notify(_("In a training fold: {error}").format(error=new_notices[0]))
    return Evaluation(
        {
            **overview("cross-validation", settings.learner.name, schema, scores, positive),
            "leaves": float(np.mean([fold["leaves"] for fold in per_fold])),
            **scores.results(schema.classes, costs),
            "folds": per_fold,
            **dependence,
            **stability.results(),
            "gains": gains_by_band(
                np.hstack([each.leaves() for each in accumulators]), schema.target_kind.has_exposure
            ),
            "sizes": curve.points(),
        }
    )


def _with_positive_kept(positive: int | None, settings: Settings, training: Dataset) -> Settings:
    """The settings for a fold, with the table's class of interest named if that is necessary.

    The default class of interest can be the rarer class, which may differ in a training fold. A
    `monotone` constraint is about that class, and would then be reversed.
    """
    if positive is None or settings.options["monotone"] is None:
        return settings
    schema, named = training.schema, settings.options["positive"]
    if positive_code(schema, class_totals(training), named) == positive:
        return settings
    return settings.changed(positive=schema.classes[positive])
