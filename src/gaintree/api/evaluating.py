"""Measuring how well a learner, or a fitted model, predicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np

from gaintree.api.model import AnyModel, Model, model_from
from gaintree.api.options import parts_if_large, split_options, with_validation
from gaintree.errors import GaintreeError, notices_once, notify
from gaintree.evaluation.accumulator import accumulator_for
from gaintree.evaluation.crossval import cross_validate_dataset
from gaintree.evaluation.cutoffs import checked_costs, require_two_classes
from gaintree.evaluation.gains import positive_code_of
from gaintree.evaluation.results import Comparison, Evaluation
from gaintree.evaluation.segments import LaterRows, Segments
from gaintree.extrapolation import check_ranges
from gaintree.language import _
from gaintree.learn.checks.leakage import find_leaks
from gaintree.learn.settings import (
    LEARNER_OPTIONS,
    algorithm_named,
    check_names,
    criteria_for,
    needs_classes,
    settings_for,
    settle_target,
)
from gaintree.model.cautions import notify_cautions, notify_unweighted
from gaintree.model.dataset import Dataset
from gaintree.model.learners import LEARNERS, Algorithm
from gaintree.model.schema import Schema
from gaintree.options.calls import EvaluateOptions, FitOptions
from gaintree.options.checks import is_sequence, one_or_several, refuse_unknown
from gaintree.options.description import described
from gaintree.options.reading import (
    COMPANION_OPTIONS,
    FILE_OPTIONS,
    LARGE_OPTIONS,
    TABLE_OPTIONS,
    PerRow,
)
from gaintree.table import Table, read_dataset, read_labelled, read_table
from gaintree.table.inference.target import pick
from gaintree.table.messages import listed, quoted


class _Trial(NamedTuple):
    """A table that is ready to be cross-validated."""

    dataset: Dataset
    folds: Any
    undeclared: list[str]

    def run(self, algorithm: str, options: Mapping[str, Any], **how: Any) -> Evaluation:
        settings = settings_for(algorithm, self.dataset.schema.task, options)
        return cross_validate_dataset(
            self.dataset, settings, self.folds, undeclared=self.undeclared, **how
        )


def _read_trial(data: Any, target: Any, folds: Any, options: dict[str, Any]) -> _Trial:
    is_given = isinstance(folds, str) or is_sequence(folds)
    if large := parts_if_large(data, options, [target]):
        from gaintree.partitioned.fitting import whole_dataset

        if is_given:
            raise GaintreeError(_("For a table that is read in parts, `folds` must be a number."))
        with large as source:
            return _Trial(whole_dataset(source, target, options), folds, [])
    file_options = {name: options.pop(name) for name in FILE_OPTIONS if name in options}
    table = read_table(data, expected=[target] if isinstance(target, str) else (), **file_options)
    if is_given:
        raw, name, position = pick(table, folds, "folds")
        folds = raw.coded().codes
        if position is not None:
            options["ignore"] = [*one_or_several(options.get("ignore")), name]
    dataset, reading = read_dataset(table, target, **options)
    if is_given:
        folds = folds if reading.kept_rows is None else folds[reading.kept_rows]
        if n_missing := np.count_nonzero(folds < 0):
            raise GaintreeError(
                _("folds is missing for {count:,} of the rows; assign every row to a fold.").format(
                    count=n_missing
                )
            )
    is_named = options.get("categorical") is not None
    return _Trial(dataset, folds, _undeclared(table, dataset) if is_named else [])


def _undeclared(table: Table, dataset: Dataset) -> list[str]:
    """The columns whose values are kept exactly, although their source lists no categories."""
    schema, position = dataset.schema, {name: at for at, name in enumerate(table.names)}
    return [
        column.name
        for column in (*schema.columns, schema.target)
        if column.reading.get("exact")
        and column.name in position
        and not getattr(table.column(position[column.name]), "declared", False)
    ]


def cross_validate(
    data: Any,
    target: PerRow | None = None,
    folds: PerRow = 10,
    algorithm: Algorithm = "compact",
    *,
    sizes: bool = True,
    **options: Unpack[FitOptions],
) -> Evaluation:
    """Estimate by cross-validation how well `fit`, with the same options, will do on new rows.

    Parameters
    ----------
    data, target, algorithm
        As for `gaintree.fit`.
    folds : int, array or str
        The number of stratified folds; or each row's fold, as an array or a column's name.
    sizes : bool
        Whether to also score trees of other sizes. This grows one more tree per fold.
    **options
        Any option of `gaintree.fit`. `random_state` also seeds the assignment of rows to folds.
        The gains table is for the class `positive`: by default 1, true or yes, and for other
        labels the rarest class.

    Returns
    -------
    Evaluation
        The scores on held-out rows. Print it for a summary.

    Examples
    --------
    >>> cross_validate("example:penguins", "species").score > 0.9
    True
    """
    table_options, learner_options = split_options(with_validation(data, options), LARGE_OPTIONS)
    check_names(algorithm, learner_options, (*TABLE_OPTIONS, "folds", "sizes"))
    settle_target(algorithm, learner_options, table_options)
    with notices_once():
        trial = _read_trial(data, target, folds, table_options)
        notify_cautions(find_leaks(trial.dataset))
        return trial.run(algorithm, learner_options, sizes=sizes)


def compare(
    data: Any,
    target: PerRow | None = None,
    folds: PerRow = 10,
    algorithms: Algorithm | Sequence[Algorithm] | None = None,
    **options: Unpack[FitOptions],
) -> Comparison:
    """Cross-validate several learners on the same folds.

    Parameters
    ----------
    data, target, folds
        As for `cross_validate`.
    algorithms : sequence of str, optional
        The learners to compare. By default, every learner that suits the target.
    **options
        Any option of `gaintree.fit`. Each is passed to the learners that take it.

    Returns
    -------
    Comparison
        Each learner's `Evaluation`, by name.
    """
    table_options, learner_options = split_options(with_validation(data, options), LARGE_OPTIONS)
    given = [algorithms] if isinstance(algorithms, str) else algorithms
    names = list(map(algorithm_named, LEARNERS if given is None else given))
    if not names:
        raise GaintreeError(
            _("algorithms is empty; choose among {names}.").format(names=listed(list(LEARNERS)))
        )
    unknown = {key: value for key, value in learner_options.items() if key not in LEARNER_OPTIONS}
    for name in names:
        check_names(name, unknown, (*TABLE_OPTIONS, "folds", "algorithms"))
    # Learners that were not asked for by name are left out if the target is numeric.
    required = [name for name in names if given is not None or LEARNERS[name].predicts_numbers]
    settle_target((required or names)[0], learner_options, table_options)
    table_options["needs_classes"] = any(needs_classes(name, learner_options) for name in required)
    with notices_once():
        trial = _read_trial(data, target, folds, table_options)
        task = trial.dataset.schema.task
        if algorithms is None:
            names = [name for name in names if criteria_for(LEARNERS[name], task)]
        own = _shared_out(learner_options, names)
        for name in names:  # so that a bad value fails before any fit
            settings_for(name, task, own[name])
        notify_cautions(find_leaks(trial.dataset))
        return Comparison({name: trial.run(name, own[name], sizes=False) for name in own})


def _shared_out(options: dict[str, Any], names: list[str]) -> dict[str, dict[str, Any]]:
    own = {
        name: {k: v for k, v in options.items() if k in described(LEARNERS[name].options)}
        for name in names
    }
    takers = [name for name in own if "criterion" in own[name]]
    suited = [name for name in takers if options["criterion"] in LEARNERS[name].criteria]
    for name in takers if suited else ():  # each has its own criteria
        if name not in suited:
            del own[name]["criterion"]
    check_names(
        names[0], {k: v for k, v in options.items() if not any(k in o for o in own.values())}
    )
    return own


def evaluate(
    model: AnyModel,
    data: Any,
    target: PerRow | None = None,
    *,
    weights: PerRow | None = None,
    positive: Any = None,
    costs: Mapping[tuple[Any, Any], float] | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Score a fitted model on labelled rows.

    If the rows match those that the model was fitted on, the result is marked as a training score.
    Otherwise it is a fair test only if none of the rows was used in training.

    Parameters
    ----------
    model : Model, fitted estimator, str or Path
        The model, or the path of a saved one.
    data : table
        The rows, in any form that `gaintree.fit` takes.
    target : str or array, optional
        The true labels. By default the column that the model predicts.
    weights : str or array, optional
        The weight of each row.
    positive : label, optional
        The class that the gains table is for. By default the model's own, or else the rarest.
    costs : dict, optional
        The cost of each mistake, keyed by (actual, predicted). The result then has the cost per
        row and, for two classes, the cheapest cut-off. By default the model's own costs.
    **options
        `exposure`, `event`, `treatment`, and the options for files and large tables, as for
        `gaintree.fit`.
    """
    model = model_from(
        model, "evaluate", _(" To evaluate a learning algorithm on a table, use cross_validate.")
    )
    accumulator = accumulator_for(model.predictor, positive, costs)
    with notices_once():
        met = _route(model, data, target, weights, dict(options), accumulator.add)
        result = accumulator.evaluation(met)
        if strangers := met.classes[len(model.classes) :]:
            notify(
                _(
                    "These classes were not seen in training, so their rows count as errors: "
                    "{classes}."
                ).format(classes=listed(strangers))
            )
        return result


def segments(
    model: AnyModel,
    data: Any = None,
    target: PerRow | None = None,
    *,
    weights: PerRow | None = None,
    positive: Any = None,
    costs: Mapping[tuple[Any, Any], float] | None = None,
    **options: Unpack[EvaluateOptions],
) -> Segments:
    """List a model's leaves or rules as segments, with size, rate, interval and lift, best first.

    Parameters
    ----------
    model : Model, fitted estimator, str or Path
        The model, or the path of a saved one.
    data : table, optional
        New rows to compare with the training rows. Rows without a label count toward the sizes of
        the segments, but not toward their rates.
    target, weights : str or array, optional
        The labels and weights of `data`, as for `evaluate`.
    positive : label, optional
        The class whose rates are reported. By default the model's own, or else the rarest.
    costs : dict, optional
        The cost of each mistake, keyed by (actual, predicted), for two classes only. Each segment
        then shows the cost per row of predicting the positive class for it and all those above it,
        and the cheapest is marked.
    **options
        As for `evaluate`.

    Examples
    --------
    >>> import gaintree as gt
    >>> model = gt.fit(gt.example("weather"), "play", "c45")
    >>> best = segments(model, positive="no")[0]
    >>> best.rule, best.rows, best.rate
    ('outlook = sunny and humidity > 75', 3, 1.0)
    """
    model = model_from(model, "segments")
    fitted = model.fitted
    sought = positive_code_of(fitted, positive)
    matrix = None if costs is None else checked_costs(fitted, costs)
    if matrix is not None:
        require_two_classes(fitted)
    if data is None:
        refuse_unknown(options, described(EvaluateOptions), ("positive",), owner="segments")
        given = {"target": target, "weights": weights, **options}
        if unused := [name for name, value in given.items() if value is not None]:
            raise GaintreeError(
                _(
                    "{option} applies to new rows, but none were given. Give the new rows too, or "
                    "leave it out."
                ).format(option=unused[0])
            )
        return Segments(fitted, sought, None, matrix)
    later = LaterRows(fitted, sought)
    with notices_once():
        met = _route(model, data, target, weights, dict(options), later.add, needs_labels=False)
        if strangers := met.classes[len(model.classes) :]:
            notify(
                _(
                    "These classes were not seen in training, so their rows count as not being "
                    "{label}: {classes}."
                ).format(label=quoted(model.classes[sought or 0]), classes=listed(strangers))
            )
        if weights is None and fitted.is_weighted:
            notify_unweighted()
    return Segments(fitted, sought, later, matrix)


def _route(
    model: Model,
    data: Any,
    target: Any,
    weights: Any,
    options: dict[str, Any],
    add: Callable[..., object],
    needs_labels: bool = True,
) -> Schema:
    """Hand `add` the labels, weights, nodes and extras. New classes join the returned schema."""
    schema, used = model.fitted.schema, model.fitted.used_columns
    companions = {role: options.pop(role, None) for role in COMPANION_OPTIONS}
    if large := parts_if_large(data, options, schema):
        from gaintree.partitioned.evaluating import route_labelled

        with large as source:
            return route_labelled(
                source, model.fitted, target, weights, add, needs_labels, **companions
            )
    rows = read_labelled(
        data, schema, used, target, weights, False, needs_labels, **options, **companions
    )
    check_ranges(model.fitted, rows.cells)
    add(rows.target, rows.weights, model.predictor.route(rows.cells), rows.extras)
    return rows.schema
