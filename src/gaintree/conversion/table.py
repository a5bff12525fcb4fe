"""Reading a table as the features and the target of a fitted scikit-learn tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.table import Table, read_table, type_values
from gaintree.table.categories import as_booleans
from gaintree.table.encoding.column import encode_column
from gaintree.table.encoding.new_rows import read_labels
from gaintree.table.inference.markers import with_missing_values
from gaintree.table.inference.stated_types import Typed, stated_quantity
from gaintree.table.inference.target import beside, labelled_rows, pick, read_weights, type_target
from gaintree.table.messages import listed, quoted
from gaintree.table.names import Finder, header_names
from gaintree.table.raw import Coded, Raw, Text

_ROWS_TO_TELL_FLAGS = 1000


def read_for(
    tree: Any, data: Any, target: Any, weights: Any, file_options: Mapping[str, Any]
) -> Dataset:
    """The labelled rows, with one column per feature, in the tree's order."""
    features = header_names(getattr(tree, "feature_names_in_", ()))[0]
    expected = (*features, target) if isinstance(target, str) else features
    table = read_table(data, expected=expected, **file_options)
    if not table.n_rows:
        raise GaintreeError(_("The table has no rows. Pass the table that the tree was fitted on."))
    raw_weights, weights_name, weights_at = (
        (None, "", None) if weights is None else pick(table, weights, "weights")
    )
    if target is None:
        target = _left_over(table, features, tree.n_features_in_, weights_at)
    raw, name, target_at = pick(table, target, "target")
    places = _places(table, features, tree.n_features_in_, {target_at, weights_at})
    features = features or tuple(table.names[place] for place in places)
    if target_at in places:
        raise GaintreeError(
            _("{name} is one of the tree's features, so it cannot be the target.").format(
                name=quoted(name)
            )
        )
    while name in features:
        name += "_"
    source = table if target_at is not None else beside(table)
    label_column, labels = _target(tree, raw, name, source)
    if (kept := labelled_rows(labels, name, source.n_empty)) is not None:
        table, labels = table.take(kept), labels[kept]
        raw_weights = None if raw_weights is None else raw_weights.take(kept)

    # Rows without names are read in this order, which must be the tree's.
    slots = dict(zip(sorted(places), features, strict=True))
    names = [
        slots.get(at, own)
        for at, own in enumerate(table.names)
        if at in slots or own not in features
    ]
    splits = tree.tree_
    is_no_flag = (splits.threshold < 0) | ((splits.threshold >= 1) & (splits.threshold < np.inf))
    no_flags = set(np.unique(splits.feature[is_no_flag]).tolist())
    if tree.monotonic_cst is not None:  # which needs an order
        no_flags.update(np.flatnonzero(tree.monotonic_cst).tolist())
    typed = [
        _feature(table.column(place), feature, table, index not in no_flags)
        for index, (place, feature) in enumerate(zip(places, features, strict=True))
    ]
    columns = with_missing_values([column for column, _values in typed], table)
    return Dataset(
        Schema(tuple(columns), label_column, tuple(names), table.appearance),
        Cells(table.n_rows, [values for _column, values in typed]),
        labels,
        None if raw_weights is None else read_weights(raw_weights, weights_name, table),
    )


def _left_over(table: Table, features: Sequence[str], count: int, weights_at: int | None) -> str:
    """The target, where none is named."""
    taken = {weights_at, *(_places_by_name(table, features) if table.has_names else ())}
    others = [name for at, name in enumerate(table.names) if at not in taken]
    if len(others) != (1 if features and table.has_names else count + 1):
        raise GaintreeError(
            _("Give the target: a column's name, or the labels that the tree was fitted on.")
        )
    return others[-1]


def _places(table: Table, features: Sequence[str], count: int, taken: set[int | None]) -> list[int]:
    """Where each feature stands in the table: by name if both have names, or else in order."""
    if features and table.has_names:
        return _places_by_name(table, features)
    places = [at for at in range(len(table.names)) if at not in taken]
    if len(places) != count:
        raise GaintreeError(
            _(
                "The number of columns besides the target is {found} in the table, but {count} in "
                "the tree. They cannot be matched by name, so pass only the tree's columns, in "
                "their original order."
            ).format(found=f"{len(places):,}", count=f"{count:,}")
        )
    return places


def _places_by_name(table: Table, features: Sequence[str]) -> list[int]:
    found = list(map(Finder(table.names).get, features))
    if absent := [name for name, at in zip(features, found, strict=True) if at is None]:
        raise GaintreeError(
            _(
                "The table lacks {names}, which the tree was fitted on. Pass the table as the "
                "tree saw it, after any encoding."
            ).format(names=listed(absent, 12))
        )
    return [at for at in found if at is not None]


def _feature(raw: Raw, name: str, table: Table, may_be_flag: bool) -> Typed:
    """True and false stay what they are, so that rules and queries ask for them as such."""
    is_text = isinstance(raw, Coded | Text)
    head = raw.take(slice(_ROWS_TO_TELL_FLAGS)).coded().values if is_text else ()
    if may_be_flag and as_booleans(head) and as_booleans(raw.coded().values):
        flag = Column(name, "category", (False, True))
        return flag, encode_column(raw, flag, table)[0]
    try:
        return stated_quantity(raw, Column(name, "number", reading={"rounded": True}), table)
    except GaintreeError as error:
        advice = _("{error} Pass the table as the scikit-learn tree saw it, after any encoding.")
        raise GaintreeError(advice.format(error=error)) from error


def _target(tree: Any, raw: Raw, name: str, table: Table) -> Typed:
    """With the tree's own classes, in its order. Rows of any other class have no label."""
    if not is_classifier(tree):
        return type_target(raw, name, table, "regression", False)
    codes, categories = type_values(tree.classes_)
    classes = tuple(categories[code] for code in codes.tolist())
    if _is_forest_member(tree):
        own, _labels = type_target(raw, name, table, "classification", True)
        if len(own.categories) == len(classes) and len(set(map(type, own.categories))) == 1:
            numbers, classes = classes, tuple(sorted(own.categories))
            if classes != numbers:
                notify(
                    _(
                        "The tree's classes are numbered from 0, as in the trees of a forest. The "
                        "numbers were matched to the target's labels in sorted order: {labels}."
                    ).format(labels=listed(classes))
                )
    column = Column(name, "category", classes, reading={"exact": True})
    met, labels = read_labels(raw, column, table)
    strangers, is_strange = met.categories[len(classes) :], labels >= len(classes)
    if strangers and (is_strange | (labels == MISSING)).all():
        raise GaintreeError(
            _(
                "The target contains {labels}, but the tree's classes are {classes}. Pass the "
                "labels as the tree saw them, after any encoding."
            ).format(labels=listed(strangers), classes=listed(classes))
        )
    if strangers:
        notify(
            _("The tree never predicts {labels}, which it did not see in training.").format(
                labels=listed(strangers)
            )
        )
    return replace(column, categories=met.categories), labels


def _is_forest_member(tree: Any) -> bool:
    """A forest gives its trees a bare array, and the labels' places as floats."""
    classes = tree.classes_
    is_numbered = classes.dtype.kind == "f" and (classes == np.arange(len(classes))).all()
    return bool(is_numbered) and not hasattr(tree, "feature_names_in_")
