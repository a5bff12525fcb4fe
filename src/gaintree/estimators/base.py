"""What the tree estimators share."""

import inspect
import json
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import PathLike
from typing import Any, ClassVar, Self, get_args

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

from gaintree.api.model import Model
from gaintree.api.option_help import criteria_of, documenting
from gaintree.api.options import prepare
from gaintree.errors import GaintreeError, notices_once
from gaintree.estimators.inputs import (
    check_same_rows,
    checked_table,
    checked_target,
    checked_weights,
    notify_of_identifiers,
    refuse_missing_labels,
    taking_raw_tables,
    without_absent_classes,
)
from gaintree.extrapolation import check_ranges
from gaintree.language import _
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning.cost_complexity import weakest_links
from gaintree.learn.rows.weights import Totals, weighted, with_leaf_weight
from gaintree.learn.settings import Settings, defaults_for
from gaintree.learn.training import training_on
from gaintree.model.cautions import notify_cautions
from gaintree.model.column import MISSING, Column
from gaintree.model.dataset import Dataset
from gaintree.model.learners import LEARNERS, Algorithm
from gaintree.model.ragged import starts_of
from gaintree.model.tree import Tree
from gaintree.options.checks import no_option, non_negative
from gaintree.options.description import described
from gaintree.options.suggestions import advice_for, suggestion_for
from gaintree.predict import Routed
from gaintree.table import read_cells, type_values


def _with_least_share(dataset: Dataset, settings: Settings, share: Any) -> Settings:
    """scikit-learn's `min_weight_fraction_leaf` as a `min_samples_leaf`, which goes by weight."""
    if non_negative("min_weight_fraction_leaf", share) > 0.5:
        raise GaintreeError(
            _("min_weight_fraction_leaf must be at most 0.5; got {share}.").format(share=share)
        )
    dataset, _given, weighing = weighted(dataset, settings)
    total = dataset.n_rows if dataset.weights is None else float(dataset.weights.sum())
    if (given := settings.options["min_samples_leaf"]) < 1:
        totals = partial(Totals.of, dataset.target, dataset.weights, dataset.schema.target_kind)
        given = with_leaf_weight(settings, weighing, totals).options["min_samples_leaf"]
    # Exactly 1 would mean one row, however little it weighs.
    least = max(share * total, given, math.nextafter(1, 2))
    return settings.changed(min_samples_leaf=least)


def _path_matrix(parent: np.ndarray, ends: np.ndarray) -> Any:
    """A sparse matrix of rows by nodes, with a 1 at each row's last node and all its ancestors.

    `parent` holds each node's parent, with -1 for the root, and `ends` each row's last node.
    """
    distinct, places = np.unique(ends, return_inverse=True)
    steps, paths = [], np.arange(len(distinct))
    nodes, lengths = distinct, np.zeros(len(distinct), np.int64)
    while len(nodes):
        steps.append((paths, nodes))
        lengths[paths] += 1
        paths, nodes = paths[nodes > 0], parent[nodes[nodes > 0]]
    start = starts_of(lengths)
    passed = np.empty(start[-1], np.int32)
    for climbed, (paths, nodes) in enumerate(steps):
        passed[start[paths + 1] - 1 - climbed] = nodes
    kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    marks = np.ones(len(passed), np.int64)
    return kind((marks, passed, start), shape=(len(distinct), len(parent)))[places]


def _advice_for(name: str) -> str:
    """Advice for a name from scikit-learn that is not a parameter; empty for any other name."""
    if name in ("sample_weight", "groups"):
        return _(" Pass it to the fit method: fit(X, y, {name}=...).").format(name=name)
    return advice_for(name)


def _constructor(parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """An `__init__` that stores its keywords, with the signature that scikit-learn inspects."""
    defaults = {parameter.name: parameter.default for parameter in parameters}

    def __init__(self: Any, **given: Any) -> None:
        for name, value in (defaults | given).items():
            if name not in defaults:
                raise TypeError(  # in Python's own words, which are not translated
                    f"{type(self).__name__}() got an unexpected keyword argument {name!r}."
                    + (_advice_for(name) or suggestion_for(name, defaults))
                )
            setattr(self, name, value)

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(__init__)["__signature__"] = inspect.Signature([own, *parameters], return_annotation=None)
    return __init__


class TreeEstimator(BaseEstimator):
    """A subclass names its `algorithm`, and declares `__init__(self, **options: Unpack[Group])`.

    Type checkers read that line. It is replaced by one with a keyword per option of the group.
    """

    _algorithm: ClassVar[str]
    _task: ClassVar[str]
    _other_tasks: ClassVar[tuple[str, ...]] = ()
    """Those that a `criterion` may select instead."""
    _parameters: ClassVar[tuple[str, ...]]
    model_: Model
    n_features_in_: int
    feature_names_in_: np.ndarray

    def __init_subclass__(cls, algorithm: Algorithm | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if algorithm is None:
            return
        (group,) = get_args(cls.__init__.__annotations__["options"])
        learner = LEARNERS[algorithm]
        defaults = defaults_for(learner, cls._task)
        options = {
            name: replace(option, default=defaults.get(name, option.default))
            for name, option in described(group).items()
        }
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [
            inspect.Parameter(name, keyword, default=option.default, annotation=option.type)
            for name, option in options.items()
        ]
        cls._algorithm, cls._parameters = algorithm, tuple(options)
        cls.__init__ = _constructor(parameters)  # type: ignore[method-assign]
        if "criterion" in options:
            values = tuple(map(json.dumps, criteria_of(learner, (cls._task, *cls._other_tasks))))
            options["criterion"] = replace(options["criterion"], values=values, default_text=None)
        documenting(options, "Parameters")(cls)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. A grid search calls this."""
        for name in params:
            if name not in vars(self) and (advice := _advice_for(name)):
                raise no_option(name, type(self).__name__, advice)
        super().set_params(**params)
        return self

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : DataFrame, array or list of rows
            The training rows. They may contain text and missing values.
        y : array
            One label or number per row.
        sample_weight : array, optional
            The weight of each row.
        groups, time : array or str, optional
            One value per row, or the name of a column of X. A learner that chooses its size by
            validation then keeps each group's rows together, and tests on later rows.
        """
        self.__dict__.pop("model_", None)  # a failed fit must not leave the old tree
        with notices_once():
            dataset, settings = self._training_set(X, y, sample_weight, groups=groups, time=time)
            self.model_ = Model(fit_dataset(dataset, settings), settings.options["n_jobs"])
            notify_cautions(self.model_.fitted.cautions)
        return self

    def _training_set(
        self, X: Any, y: Any, sample_weight: Any, **extras: Any
    ) -> tuple[Dataset, Settings]:
        check_same_rows(X, y, sample_weight)
        y = checked_target(self, y)
        X = checked_table(self, X, reset=True)
        given = vars(self)
        options = {k: given[k] for k in self._parameters if given.get(k) is not None}
        options |= {"weights": checked_weights(sample_weight), **extras}
        if isinstance(seed := options.get("random_state"), np.random.RandomState):
            options["random_state"] = seed.randint(2**31 - 1)
        least_share = options.pop("min_weight_fraction_leaf", 0)
        dataset, settings = self._prepare(X, y, options)
        settings = without_absent_classes(settings, dataset.schema)
        if dataset.weights is not None and not dataset.weights.all():
            # Every bootstrap has rows of weight 0, so they go without a notice.
            dataset = dataset.take(dataset.weights.nonzero()[0])
        if least_share:
            settings = _with_least_share(dataset, settings, least_share)
        return dataset, settings

    def _prepare(self, X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, Settings]:
        options = {**options, "task": self._task}
        dataset, reading, settings = prepare(X, y, self._algorithm, options, keep_numbers=True)
        notify_of_identifiers(reading)
        refuse_missing_labels(0 if reading.kept_rows is None else X.shape[0] - dataset.n_rows)
        return dataset, settings

    def __getstate__(self) -> dict[str, Any]:
        """A pickle of a fitted estimator leaves out the rows of its `validation` parameter."""
        state = dict(super().__getstate__())
        if "model_" in state and not isinstance(state.get("validation", ""), str | PathLike):
            state["validation"] = None
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        return taking_raw_tables(super().__sklearn_tags__())

    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.model_

    def _route(self, X: Any) -> Routed:
        model = self._model()
        X = checked_table(self, X, reset=False)
        with notices_once():
            cells = read_cells(X, model.fitted.schema, model.fitted.used_columns)
            check_ranges(model.fitted, cells)
        return model.predictor.route(cells)

    def apply(self, X: Any) -> np.ndarray:
        """Return the id of the node or rule that makes each row's prediction."""
        return self._route(X).nodes

    def decision_path(self, X: Any) -> Any:
        """Return a sparse matrix of rows by nodes, with a 1 at each node on a row's path.

        The path ends at the node that `apply` returns. In a rule list, it marks each rule tried.
        """
        ends, shape = self.apply(X), self.model_.fitted.shape
        count = len(shape.outcomes.rows)
        return _path_matrix(shape.parent if isinstance(shape, Tree) else np.arange(count) - 1, ends)

    def get_n_leaves(self) -> int:
        """Return the number of leaves, or of rules."""
        return self._model().n_leaves

    def get_depth(self) -> int:
        """Return the depth of the tree, or the number of conditions in the longest rule."""
        return self._model().depth

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's fraction of the total decrease in impurity; 0 if it was left out."""
        model = self._model()
        shares = model.importances
        return np.array([shares.get(name, 0.0) for name in model.fitted.schema.source_names])


class CostComplexity(TreeEstimator):
    """For the learners that take `ccp_alpha`."""

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Return the `ccp_alphas` at which subtrees are pruned, and the leaves' total `impurities`.

        A tree is grown for this with the other parameters. The estimator itself is not fitted.
        """
        with notices_once():
            dataset, settings = clone(self)._training_set(X, y, sample_weight)
            with training_on(dataset, settings.changed(ccp_alpha=0.0, pruning=None)) as training:
                tree = import_module(settings.learner.module).learn(training)
        costs = tree.outcomes.costs(criterion_for(settings))
        links = weakest_links(tree, costs, settings.keeps_root)
        return Bunch(ccp_alphas=links.alphas, impurities=links.impurities)


class Regressor(RegressorMixin, TreeEstimator):
    _task, _other_tasks = "regression", ("rate",)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R², the fraction of the variance that is explained."""
        check_same_rows(X, y, sample_weight)
        return float(super().score(X, y, sample_weight))

    def predict(self, X: Any) -> np.ndarray:
        """Predict a number for each row."""
        routed = self._route(X)
        return self.model_.predictor.answers(routed)


class Classifier(ClassifierMixin, TreeEstimator):
    """`classes_` holds the labels that occur, sorted, as scorers and ensembles assume.

    The model beneath keeps any declared order and unused classes, so it is the one that
    `gaintree.fit` gives.
    """

    _task = "classification"
    classes_: np.ndarray

    def _prepare(self, X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, Settings]:
        if type(y) is np.ndarray and y.dtype.kind in "iu":
            dataset, settings = super()._prepare(X, y, options)
            self.classes_ = self._labels = np.array(dataset.schema.classes, y.dtype)
            self._columns: np.ndarray | None = None
            return dataset, settings
        # Spellings that the table layer would merge are distinct classes to scikit-learn.
        codes, categories = type_values(y)
        refuse_missing_labels(int(np.count_nonzero(codes == MISSING)))
        if any(
            isinstance(category, float) and not category.is_integer() for category in categories
        ):
            raise GaintreeError(
                _(
                    "Unknown label type: continuous. y contains fractions or infinity; use a "
                    "regressor, or convert the labels to strings."
                )
            )
        dataset, settings = super()._prepare(X, codes, options)
        name = getattr(y, "name", None)
        if not isinstance(name, str) or not name or name in dataset.schema.source_names:
            name = dataset.schema.target.name
        target = Column(name, "category", categories, reading={"exact": True})
        self._set_classes(np.asarray(y), codes, categories)
        return replace(
            dataset, schema=replace(dataset.schema, target=target), target=codes
        ), settings

    def _set_classes(self, y: np.ndarray, codes: np.ndarray, categories: tuple[Any, ...]) -> None:
        some_row = np.full(len(categories), -1)
        some_row[codes] = np.arange(len(codes))
        self._labels, used = y[some_row], np.flatnonzero(some_row >= 0)
        for code in np.flatnonzero(some_row < 0).tolist():
            self._labels[code] = categories[code]
        try:
            columns = used[self._labels[used].argsort()]
        except TypeError as error:
            raise GaintreeError(_("Unknown label type: y mixes text and numbers.")) from error
        self.classes_ = self._labels[columns]
        self._columns = None if columns.tolist() == list(range(len(categories))) else columns

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on these rows."""
        check_same_rows(X, y, sample_weight)
        return float(super().score(X, y, sample_weight))

    def predict(self, X: Any) -> np.ndarray:
        """Predict a label for each row."""
        routed = self._route(X)
        return self._labels.take(self.model_.predictor.answers(routed))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict class probabilities, with one column for each of `classes_`."""
        routed = self._route(X)
        probabilities = self.model_.predictor.probabilities(routed)
        if self._columns is None:
            return probabilities
        probabilities = probabilities[:, self._columns]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
