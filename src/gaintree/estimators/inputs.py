"""scikit-learn's conventions for X and y, kept without converting a table or scanning an array.

Some messages hold the words that scikit-learn's own checks, and its users, look for. Their
translations keep those words in English.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d, validate_data

from gaintree.errors import GaintreeError, notify
from gaintree.language import _, ngettext
from gaintree.learn.rows.weights import find_class
from gaintree.learn.settings import Settings
from gaintree.model.schema import Schema
from gaintree.table import Reading
from gaintree.table.inference.identifiers import ROW_COUNTER
from gaintree.table.io.arrays import check_row_order, library_of, row_labels_of
from gaintree.table.messages import listed


def taking_raw_tables(tags: Tags) -> Tags:
    tags.input_tags.string = tags.input_tags.allow_nan = True
    return tags


def checked_table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """X as the table layer takes it.

    With `reset`, as in `fit`, this sets the estimator's `n_features_in_` and `feature_names_in_`.
    Otherwise X must agree with them.
    """
    if type(X) is not np.ndarray and not library_of(X):
        X = _as_array(X)
    if len(X.shape) != 2:
        raise GaintreeError(
            _(
                "X must have rows and columns, but its shape is {shape}. Reshape your data: "
                "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
            ).format(shape=X.shape)
        )
    if reset and not X.shape[1]:
        raise GaintreeError(
            _("X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.").format(
                shape=X.shape
            )
        )
    if isinstance(X, np.ndarray):
        if X.dtype.kind == "c":
            raise GaintreeError(_("Complex data not supported. Pass X.real, or abs(X)."))
        if not hasattr(estimator, "feature_names_in_"):  # validate_data is slower than a small fit
            if reset:
                estimator.n_features_in_ = X.shape[1]
            if X.shape[1] == estimator.n_features_in_:
                return X
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def _as_array(X: Any) -> np.ndarray:
    if hasattr(X, "toarray"):
        raise GaintreeError(_("Sparse input is not supported. Pass X.toarray() instead."))
    is_list = isinstance(X, list | tuple)
    if isinstance(X, str | Mapping) or (is_list and X and isinstance(X[0], Mapping)):
        raise GaintreeError(
            _(
                "An estimator takes a DataFrame, an array or a list of rows. For a path or dicts, "
                "use gaintree.fit, or make a DataFrame first."
            )
        )
    if isinstance(X, np.ma.MaskedArray):
        return X
    # As objects, the numbers in rows that also hold text stay numbers.
    return np.array(X, object) if is_list else np.asarray(X)


def check_same_rows(X: Any, y: Any, sample_weight: Any) -> None:
    """Before any of them loses its pandas index."""
    given = {"X": X, "y": y, "sample_weight": sample_weight}
    check_row_order({name: row_labels_of(values) for name, values in given.items()})


def checked_target(estimator: Any, y: Any) -> Any:
    """y as one column. A Series stays one, with its name and any declared classes."""
    if y is None:
        raise GaintreeError(
            _("{name} requires y to be passed, but the target y is None.").format(
                name=type(estimator).__name__
            )
        )
    if type(y) is np.ndarray or not library_of(y) or len(getattr(y, "shape", ())) > 1:
        has_missing = isinstance(y, list) and any(
            label != label for label in y if type(label) is float
        )
        y = np.asarray(y, object if has_missing else None)  # beside text, NaN would become "nan"
        if y.dtype.kind == "c":
            raise GaintreeError(_("Complex data not supported. Pass y.real, or abs(y)."))
        if y.ndim != 1:
            y = column_or_1d(y, warn=True)
    return y


def checked_weights(sample_weight: Any) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.ndim != 1:
        raise GaintreeError(
            _("sample_weight must have one number per row, but its shape is {shape}.").format(
                shape=weights.shape
            )
        )
    return weights


def without_absent_classes(settings: Settings, schema: Schema) -> Settings:
    """Drop the entries of `class_weight` for classes that y lacks, as a fold of it may."""
    given = settings.options["class_weight"]
    if not isinstance(given, Mapping):
        return settings
    present = {label: given[label] for label in given if find_class(schema, label) is not None}
    absent = [label for label in given if label not in present]
    if absent and len(present) < len(schema.classes):  # one may be a misspelling of another
        notify(
            _(
                "class_weight names {absent}, which y does not contain. The classes in y are "
                "{classes}."
            ).format(absent=listed(absent), classes=listed(schema.classes))
        )
    return settings.changed(class_weight=present or None)


def notify_of_identifiers(reading: Reading) -> None:
    """Warn of the numbers that `gaintree.fit` would leave out. 0, 1, 2, ... is often meant."""
    used = reading.schema.index_of
    if names := [n for n, why in reading.useless.items() if n in used and why != ROW_COUNTER]:
        notify(
            _(
                "An estimator uses every numeric column of X, but these look like identifiers: "
                "{names}. To leave them out, name them in `ignore`."
            ).format(names=listed(names))
        )


def refuse_missing_labels(count: int) -> None:
    """`gaintree.fit` drops such rows, but a scorer or an ensemble would then miscount."""
    if count:
        raise GaintreeError(
            ngettext(
                "Input y contains NaN or None in {count} row. Drop that row.",
                "Input y contains NaN or None in {count} rows. Drop those rows.",
                count,
            ).format(count=f"{count:,}")
        )
