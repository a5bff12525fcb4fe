"""What the tree estimators share. Each is a dataclass, whose fields are its parameters."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gaintree.api.model import Model
from gaintree.api.options import prepare
from gaintree.errors import GaintreeError, notices_once
from gaintree.estimators.inputs import (
    checked_table,
    checked_target,
    checked_weights,
    refuse_missing_labels,
    taking_raw_tables,
)
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.settings import Settings
from gaintree.learn.weights import weighted
from gaintree.model.dataset import Dataset
from gaintree.model.schema import MISSING, Column
from gaintree.options.checks import non_negative
from gaintree.predict import Routed
from gaintree.table import read_cells, type_values


def _with_least_share(dataset: Dataset, settings: Settings, share: Any) -> Settings:
    """scikit-learn's `min_weight_fraction_leaf` as a `min_samples_leaf`, which goes by weight."""
    if non_negative("min_weight_fraction_leaf", share) > 0.5:
        raise GaintreeError(f"min_weight_fraction_leaf must be at most 0.5; got {share!r}.")
    dataset, _ = weighted(dataset, settings)
    total = dataset.n_rows if dataset.weights is None else float(dataset.weights.sum())
    # Exactly 1 would mean one row, however little it weighs.
    least: Any = max(share * total, settings.options["min_samples_leaf"], math.nextafter(1, 2))
    return settings.changed(min_samples_leaf=least)


@dataclass(kw_only=True, repr=False, eq=False)
class Learner(BaseEstimator):
    _algorithm: ClassVar[str]

    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_leaf: int = 1
    ignore: Any = None
    categorical: Any = None
    numeric: Any = None
    bins: Any = None
    n_jobs: int | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a frame or an array, which may hold text and missing values."""
        self.__dict__.pop("model_", None)  # a failed fit must not leave the old tree
        y = checked_target(self, y)
        X = checked_table(self, X, reset=True)
        given = vars(self)
        options = {k: given[k] for k in self.__dataclass_fields__ if given.get(k) is not None}
        options["weights"] = checked_weights(sample_weight)
        if isinstance(self.random_state, np.random.RandomState):
            options["random_state"] = self.random_state.randint(2**31 - 1)
        least_share = options.pop("min_weight_fraction_leaf", 0)
        with notices_once():
            dataset, settings = self._prepare(X, y, options)
            if dataset.weights is not None and not dataset.weights.all():
                # Every bootstrap has rows of weight 0, so they go without a notice.
                dataset = dataset.take(dataset.weights.nonzero()[0])
            if least_share:
                settings = _with_least_share(dataset, settings, least_share)
            self.model_ = Model(fit_dataset(dataset, settings), settings.options["n_jobs"])
        return self

    def _prepare(self, X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, Settings]:
        raise NotImplementedError

    def _read(self, X: Any, y: Any, options: dict[str, Any], task: str) -> tuple[Dataset, Settings]:
        dataset, reading, settings = prepare(X, y, self._algorithm, {**options, "task": task})
        refuse_missing_labels(0 if reading.kept_rows is None else X.shape[0] - dataset.n_rows)
        return dataset, settings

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
        return model.predictor.route(cells)

    def apply(self, X: Any) -> np.ndarray:
        """Per row, the id of the node or rule that answers."""
        return self._route(X).nodes

    def get_n_leaves(self) -> int:
        return self._model().n_leaves

    def get_depth(self) -> int:
        return self._model().depth

    @property
    def feature_importances_(self) -> np.ndarray:
        """One share per column of X; 0 for a column that was left out."""
        model = self._model()
        shares = model.importances
        return np.array([shares.get(name, 0.0) for name in model.fitted.schema.source_names])


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(RegressorMixin, Learner):
    def _prepare(self, X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, Settings]:
        return self._read(X, y, options, "regression")

    def predict(self, X: Any) -> np.ndarray:
        """One number per row."""
        routed = self._route(X)
        return self.model_.predictor.answers(routed)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Learner):
    """`classes_` holds the labels that occur, sorted, as scorers and ensembles assume.

    The model beneath keeps any declared order and unused classes, so it is the one that
    `gaintree.fit` gives.
    """

    class_weight: Any = None
    costs: Any = None

    def _prepare(self, X: Any, y: Any, options: dict[str, Any]) -> tuple[Dataset, Settings]:
        if type(y) is np.ndarray and y.dtype.kind in "iu":
            dataset, settings = self._read(X, y, options, "classification")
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
                "Unknown label type: continuous. y holds fractions or infinity; use a regressor, "
                "or turn the labels into text."
            )
        dataset, settings = self._read(X, codes, options, "classification")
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
            raise GaintreeError("Unknown label type: y mixes text and numbers.") from error
        self.classes_ = self._labels[columns]
        self._columns = None if columns.tolist() == list(range(len(categories))) else columns

    def predict(self, X: Any) -> np.ndarray:
        """One label per row."""
        routed = self._route(X)
        return self._labels.take(self.model_.predictor.answers(routed))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Per row, the probability of each of `classes_`."""
        routed = self._route(X)
        probabilities = self.model_.predictor.probabilities(routed)
        if self._columns is None:
            return probabilities
        probabilities = probabilities[:, self._columns]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
