"""The fitted model that users hold."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import IO, TYPE_CHECKING, Any, Literal, Protocol, Unpack, overload

import numpy as np

from gaintree.api.formats import TextFormat, exported, format_named
from gaintree.collection import collection_paused
from gaintree.errors import GaintreeError, held_notices, import_extra, notices_once, notify
from gaintree.extrapolation import Beyond, check_ranges
from gaintree.files import FilePath, check_suffix, write_file
from gaintree.language import _
from gaintree.model.cautions import Caution, notify_unweighted
from gaintree.model.column import Category
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.learners import Algorithm
from gaintree.options.calls import EvaluateOptions, PredictOptions
from gaintree.options.reading import COMPANION_OPTIONS, PerRow, Task
from gaintree.partitioned.limits import is_dask, is_partitioned
from gaintree.predict import Predictor, Routed
from gaintree.table import read_cells, read_labelled, row_encoder
from gaintree.table.inference.companions import check_learnable
from gaintree.table.names import Finder
from gaintree.threads import asking_for

if TYPE_CHECKING:
    from gaintree.explain.explanation import Explanation
    from gaintree.explain.rules import Rules


class Model:
    """A fitted tree or rule list, as returned by `fit` and `load`.

    Print it to see the tree. A model is immutable, so threads may share it.
    """

    def __init__(self, fitted: Fitted, n_jobs: int | None = None) -> None:
        self.fitted = fitted.without_unused_values()
        self.predictor = Predictor(self.fitted, n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.fitted, self.predictor.n_jobs)

    @property
    def algorithm(self) -> Algorithm:
        """The name of the learner that fitted the model."""
        return self.fitted.learner.name

    @property
    def target(self) -> str:
        """The name of the column that the model predicts."""
        return self.fitted.schema.target.name

    @property
    def task(self) -> Task:
        """The kind of target, which is classification, regression, rate, survival or uplift."""
        return self.fitted.schema.task

    @property
    def classes(self) -> list[Category]:
        """The class labels, in the order of `predict_proba`'s columns. Empty for regression."""
        return list(self.fitted.schema.classes)

    @property
    def columns(self) -> list[str]:
        """The predictors that the learner could choose from."""
        return [column.name for column in self.fitted.schema.columns]

    @property
    def used_columns(self) -> list[str]:
        """The predictors that the splits or rules use. Prediction needs only these."""
        return [self.fitted.schema.columns[index].name for index in self.fitted.used_columns]

    @property
    def n_leaves(self) -> int:
        """The number of leaves, or of rules. A default rule counts only if there is no other."""
        return self.fitted.shape.n_leaves

    @property
    def depth(self) -> int:
        """The depth of the tree, or the number of conditions in the longest rule."""
        shape = self.fitted.shape
        return max(map(len, shape.rules)) if isinstance(shape, RuleList) else shape.depth

    @property
    def notes(self) -> list[str]:
        """The learner's remarks, such as how it chose the size, and a note of any editing."""
        from gaintree.model.text.labels import edit_remarks, note_texts

        return [*note_texts(self.fitted), *edit_remarks(self.fitted)]

    @property
    def cautions(self) -> list[Caution]:
        """Reasons to doubt the model, such as target leakage or a dependence on dates."""
        return list(self.fitted.cautions)

    @property
    def importances(self) -> dict[str, float]:
        """Each column's fraction of the total decrease in impurity, in table order."""
        from gaintree.learn.importance import importances

        return dict(zip(self.columns, importances(self.fitted).tolist(), strict=True))

    def predict(self, data: Any, **options: Unpack[PredictOptions]) -> np.ndarray:
        """Predict a label or a number for each row.

        Parameters
        ----------
        data : table
            The rows, in any form that `gaintree.fit` takes. Columns are matched by name.
        **options
            `memory_limit` and the options for reading a file, as for `gaintree.fit`.

        Returns
        -------
        ndarray
            One prediction per row. For a Dask DataFrame it is a lazy Dask Series.
        """
        return self._answer("predict", data, dict(options), self.predictor.labels)

    def predict_proba(self, data: Any, **options: Unpack[PredictOptions]) -> np.ndarray:
        """Predict class probabilities, with one column for each of `classes`.

        The arguments are as for `predict`.
        """
        self.fitted.target_kind.require_classes(
            _("Only a model that predicts classes has probabilities. Use predict.")
        )
        return self._answer("predict_proba", data, dict(options), self.predictor.probabilities)

    def predict_survival(
        self, data: Any, times: Iterable[float], **options: Unpack[PredictOptions]
    ) -> np.ndarray:
        """Predict the probability that the event has not happened by each of `times`.

        The result has one row per row of `data`, and one column per time. It follows the
        Kaplan-Meier curve of the row's leaf, which stays level after the last follow-up. The other
        arguments are as for `predict`.
        """
        from gaintree.explain.survival import survival_at

        by_node = survival_at(self.fitted, times)
        return np.asarray(by_node[np.asarray(self.apply(data, **options))])

    def predict_one(self, row: Mapping[str, Any]) -> Any:
        """Predict one row, given as a dict, in microseconds.

        The dict needs only the columns that are tested on its path through the tree.
        """
        if type(row) is not dict or not row.keys() >= self._used_names:
            row = self._completed(row)
        return self.predictor.label_of(self._encode_row(row))

    @cached_property
    def _used_names(self) -> frozenset[str]:
        return frozenset(self.used_columns)

    def _completed(self, row: Any) -> Any:
        """The row with a missing value for each absent column that its prediction does not need."""
        if not isinstance(row, Mapping):
            return row
        finder = Finder(list(map(str, row)))
        absent = dict.fromkeys(name for name in self.used_columns if finder.get(name) is None)
        if absent:
            with held_notices():
                asked = self.predictor.columns_asked(self._encode_row({**row, **absent}))
            index_of = self.fitted.schema.index_of
            if needed := [index_of[name] for name in absent if index_of[name] in asked]:
                # This raises the error, which must list the row's columns as they were given.
                read_cells([dict(row)], self.fitted.schema, needed)
        return {**row, **absent}

    def apply(self, data: Any, **options: Unpack[PredictOptions]) -> np.ndarray:
        """Return the id of the node or rule that makes each row's prediction.

        If a missing value sends a row down several branches, this is the node with the most
        weight. The arguments are as for `predict`.
        """
        return self._answer("apply", data, dict(options), lambda routed: routed.nodes)

    def _answer(
        self, method: str, data: Any, options: dict[str, Any], read: Callable[[Routed], np.ndarray]
    ) -> Any:
        memory_limit = options.pop("memory_limit", None)
        if not is_partitioned(data, memory_limit):
            cells = self._cells(data, options)
            check_ranges(self.fitted, cells)
            return read(self.predictor.route(cells))
        from gaintree.partitioned.predicting import for_each_table, lazily

        if is_dask(data):
            return lazily(self.fitted, method, data, options)
        beyond = Beyond(self.fitted)

        def answer(table: Any) -> np.ndarray:
            cells = self._cells(table, {})
            beyond.add(cells)
            return read(self.predictor.route(cells))

        answers = list(for_each_table(answer, data, self.fitted, memory_limit, **options))
        beyond.notify()
        return np.concatenate(answers)

    def _cells(self, data: Any, file_options: dict[str, Any]) -> Cells:
        with notices_once(), asking_for(self.predictor.n_jobs):
            return read_cells(data, self.fitted.schema, self.fitted.used_columns, **file_options)

    @cached_property
    def _encode_row(self) -> Callable[[Mapping[str, Any]], list[float]]:
        return row_encoder(self.fitted.schema, self.fitted.used_columns)

    def with_cutoff(
        self,
        *,
        rate: float | None = None,
        share: float | None = None,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        positive: Any = None,
    ) -> "Model":
        """Return a model with the same splits and probabilities, but another decision threshold.

        Give one of `rate`, `share` and `costs`. It replaces any earlier cut-off or costs.

        Parameters
        ----------
        rate : float, optional
            Predict the positive class wherever its probability is at least this.
        share : float, optional
            Predict the positive class in the leaves of highest probability that together contain
            at most this fraction of the training rows.
        costs : dict, optional
            The cost of each mistake, keyed by (actual, predicted); 1 if it is not listed. Predict
            the class of least expected cost. Only this works for more than two classes.
        positive : label, optional
            The positive class. By default the model's own.

        Examples
        --------
        >>> import gaintree as gt
        >>> model = gt.fit(gt.example("weather"), "play", "c45", max_depth=1)
        >>> model.with_cutoff(rate=0.9).predict_one({"outlook": "rainy"})
        'no'
        """
        from gaintree.evaluation.cutoffs import with_cutoff

        return Model(with_cutoff(self.fitted, rate, share, costs, positive), self.predictor.n_jobs)

    def refresh(
        self,
        data: Any,
        target: PerRow | None = None,
        *,
        weights: PerRow | None = None,
        **options: Unpack[EvaluateOptions],
    ) -> "Model":
        """Return a model with the same splits, and counts, rates and predictions from new rows.

        A prediction that was set by hand is kept, and so is that of a leaf which no row reaches.
        The arguments are as for `gaintree.evaluate`.
        """
        from gaintree.api.options import parts_if_large
        from gaintree.learn.refreshing import refreshed

        fitted, schema, rest = self.fitted, self.fitted.schema, dict[str, Any](options)
        companions = {role: rest.pop(role, None) for role in COMPANION_OPTIONS}
        with notices_once():
            if large := parts_if_large(data, rest, schema):
                from gaintree.partitioned.evaluating import refreshed_in_parts

                with large as source:
                    renewed = refreshed_in_parts(source, fitted, target, weights, **companions)
            else:
                rows = read_labelled(
                    data, schema, fitted.used_columns, target, weights, **rest, **companions
                )
                check_learnable(rows)
                renewed = refreshed(fitted, rows)
            if weights is None and fitted.is_weighted and not renewed.is_weighted:
                notify_unweighted()
            _notify_unreached_leaves(renewed)
        return Model(renewed, self.predictor.n_jobs)

    def explain(self, row: Any) -> "Explanation":
        """Explain one row's prediction: the conditions that it met, with its own values."""
        from gaintree.explain.explanation import explain_row

        with notices_once():
            whole = self._completed(row)
            absent = whole.keys() - row.keys() if isinstance(row, Mapping) else ()
            return explain_row(self.predictor, whole, absent)

    def rules(self) -> "Rules":
        """Return one if-then rule per leaf, with merged conditions, or the learned rule list."""
        from gaintree.explain.rules import rules_of

        with collection_paused():
            return rules_of(self.fitted)

    def to_dict(self) -> dict[str, Any]:
        """Return the tree as nested dicts that can be written as JSON.

        This form is for inspection. To store a model that `load` can read, use `save`.
        """
        from gaintree.exports.dicts import nested

        return nested(self.fitted)

    def to_sklearn(self, data: Any = None) -> Any:
        """Convert the model to a fitted scikit-learn tree, for tools such as shap.

        The model must have only two-way splits on numbers. The result has the same predictions,
        probabilities and node ids. scikit-learn rounds numbers to float32, so a tree that needs
        more digits is refused. If `data` is given, it is refused only if one of those rows does.
        """
        import_extra("sklearn", "sklearn", "to_sklearn")
        from gaintree.conversion.to_sklearn import converted

        with notices_once():
            return converted(self.fitted, None if data is None else self._cells(data, {}))

    @overload
    def export(
        self, format: Literal["png", "pdf", "onnx"], path: FilePath | None = None, **options: Any
    ) -> bytes: ...
    @overload
    def export(self, format: TextFormat, path: FilePath | None = None, **options: Any) -> str: ...
    def export(self, format: str, path: FilePath | None = None, **options: Any) -> str | bytes:
        """Export the model as text, a picture or code. See `gaintree.export`."""
        return exported(self.fitted, format_named(format), options, path)

    def save(self, path: FilePath) -> None:
        """Save the model as JSON, for `load`. If writing fails, an existing file is left intact.

        A path whose suffix names another format, such as .png or .csv, is refused.
        """
        from gaintree.model.storage.saving import dumps

        check_suffix(path, [".json"], _(" For a picture or code, call gaintree.export."))
        with collection_paused():
            write_file(path, dumps(self.fitted))

    def __str__(self) -> str:
        from gaintree.exports.text import printed

        return printed(self.fitted)

    def __repr__(self) -> str:
        from gaintree.exports.text import printed

        return printed(self.fitted, max_lines=60)

    def _repr_html_(self) -> str:
        from gaintree.exports.pictures.formats import for_notebook

        return for_notebook(self.fitted)

    def _repr_svg_(self) -> str:
        from gaintree.exports.pictures.formats import as_svg

        return as_svg(self.fitted)


def _notify_unreached_leaves(fitted: Fitted) -> None:
    if n_empty := int((fitted.outcomes.rows[fitted.ends] == 0).sum()):
        message = _(
            "No row reached {count} of the {all} leaves or rules, so those keep their predictions."
        )
        notify(message.format(count=f"{n_empty:,}", all=f"{len(fitted.ends):,}"))


class FittedEstimator(Protocol):
    """One of this package's scikit-learn estimators, after `fit`."""

    model_: Model


AnyModel = Model | FittedEstimator | FilePath


def load(path: FilePath | IO[Any]) -> Model:
    """Load a saved model from a path or an open file.

    The file is fully validated and no code in it is run, unlike a pickle.
    """
    from gaintree.model.storage.loading import read_model

    with collection_paused():
        return Model(read_model(path))


def model_from(model: Any, caller: str, hint: str = "") -> Model:
    """From a `Model`, a fitted estimator or a path."""
    model = load(model) if isinstance(model, str | PathLike) else getattr(model, "model_", model)
    if not isinstance(model, Model):
        message = _("{caller} takes a fitted model, or the path of a saved one; got {kind}.")
        raise GaintreeError(message.format(caller=caller, kind=type(model).__name__) + hint)
    return model
