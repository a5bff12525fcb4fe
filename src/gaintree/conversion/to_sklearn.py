"""One of our trees as a fitted scikit-learn tree, with the same node numbers and answers."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, _tree

from gaintree.conversion.rounding import rounded_thresholds
from gaintree.errors import GaintreeError, notify
from gaintree.kernels.criteria import CRITERIA, ENTROPY, GINI, criterion_of
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.dataset import Cells
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import show
from gaintree.model.outcomes import CLASS_TIE
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree
from gaintree.predict import Router
from gaintree.table.messages import listed
from gaintree.table.names import made_up_names


def converted(fitted: Fitted, cells: Cells | None) -> Any:
    """If `cells` are given, it is for those rows that float32 must be fine enough."""
    schema, tree = fitted.schema, _two_way_tree(fitted)
    features, outcomes = _features(schema), tree.outcomes
    place_of = dict(zip(features, range(len(features)), strict=True))
    places = np.array([*(place_of.get(c.name, -1) for c in schema.columns), _tree.TREE_UNDEFINED])
    kind = CRITERIA.get(str(fitted.options.get("criterion")), ENTROPY)
    is_split, (thresholds, is_swapped) = tree.n_children > 0, _thresholds(fitted, tree, cells)

    nodes = np.zeros(tree.n_nodes, _tree.NODE_DTYPE)
    nodes["left_child"] = np.where(is_split, tree.first_child + is_swapped, _tree.TREE_LEAF)
    nodes["right_child"] = np.where(is_split, tree.first_child + ~is_swapped, _tree.TREE_LEAF)
    nodes["feature"] = places[tree.column]
    nodes["threshold"] = np.where(is_split, thresholds, _tree.TREE_UNDEFINED)
    nodes["impurity"] = outcomes.costs(criterion_of(kind)) / outcomes.weight
    nodes["n_node_samples"] = outcomes.rows.round()
    nodes["weighted_n_node_samples"] = outcomes.weight
    nodes["missing_go_to_left"] = tree.missing_to == is_swapped
    values = _values(fitted)

    if not schema.target_kind.has_classes:
        estimator = DecisionTreeRegressor(criterion=schema.target_kind.criterion_name)
    else:
        estimator = DecisionTreeClassifier(criterion="gini" if kind == GINI else "entropy")
        estimator.classes_, estimator.n_classes_ = schema.class_array.copy(), len(schema.classes)
    estimator.n_outputs_, estimator.n_features_in_ = 1, len(features)
    estimator.max_features_ = len(features)
    if not _is_unnamed(schema):
        estimator.feature_names_in_ = np.array(features, object)
    # As unpickling does it, which is the one way to fill a tree from Python.
    estimator.tree_ = _tree.Tree(len(features), np.array([values.shape[1]], np.intp), 1)
    state = {"max_depth": tree.depth, "node_count": tree.n_nodes, "nodes": nodes}
    estimator.tree_.__setstate__(state | {"values": np.ascontiguousarray(values[:, None])})
    return estimator


def _is_numeric(column: Column) -> bool:
    return column.kind == "number" or column.is_flag


def _is_unnamed(schema: Schema) -> bool:
    return schema.source_names == made_up_names(len(schema.source_names))


def _features(schema: Schema) -> list[str]:
    """The columns that scikit-learn could read. Those of an array must all keep their places."""
    given = [name for name in schema.source_names if name != schema.target.name]
    if _is_unnamed(schema):
        return given
    names = dict.fromkeys(column.name for column in schema.columns if _is_numeric(column))
    if not names:
        raise GaintreeError(
            _("A scikit-learn tree needs numeric columns, and this model has none.")
        )
    if others := [name for name in given if name not in names]:
        notify(
            _(
                "The scikit-learn tree does not take {names}. Give it the table's other columns, "
                "as X[tree.feature_names_in_]."
            ).format(names=listed(others))
        )
    return list(names)


def _two_way_tree(fitted: Fitted) -> Tree:
    tree = fitted.shape
    if not isinstance(tree, Tree):
        raise GaintreeError(
            _(
                "A rule list cannot be converted to a scikit-learn tree. Fit a tree instead, with "
                "the algorithm compact or cart."
            )
        )
    for column in (fitted.schema.columns[index] for index in tree.used_columns):
        if problem := _problem_with(column):
            raise GaintreeError(problem.format(column=show(column.name)))
    if tree.blends:
        raise GaintreeError(
            _(
                "This tree sends a missing value down every branch and combines the predictions, "
                "but a scikit-learn tree follows only one branch. Fit the tree with compact or "
                'cart, or with missing="largest".'
            )
        )
    if (tree.n_children > 2).any() or (tree.missing_to[tree.n_children > 0] < 0).any():
        raise GaintreeError(
            _(
                "This tree sends a missing value down a third branch, or stops it at the split, "
                "but a scikit-learn tree can only send it left or right. Fit the tree with "
                'compact or cart, or with missing="largest".'
            )
        )
    return tree


def _problem_with(column: Column) -> str:
    if column.kind in ("date", "time"):
        return _(
            "The tree splits on the dates or times in {column}, but a scikit-learn tree reads "
            "only numbers. Convert them to numbers, such as days since a recent date, and fit "
            "again."
        )
    if not _is_numeric(column):
        return _(
            "The tree splits on the categories of {column}, but a scikit-learn tree reads only "
            "numbers. Encode that column (for example with pandas.get_dummies) or ignore it, and "
            "fit again."
        )
    if column.missing_numbers:
        return _(
            "The tree treats some numbers in {column} as missing values, which a scikit-learn "
            "tree cannot do. Replace those numbers with NaN, and fit again without missing_values."
        )
    return ""


def _thresholds(fitted: Fitted, tree: Tree, cells: Cells | None) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's threshold at each split, and whether its left child is our second."""
    thresholds = rounded_thresholds(fitted, tree, cells)
    is_swapped, router = np.zeros(tree.n_nodes, bool), Router(tree)
    for node in (np.isnan(tree.threshold) & (tree.n_children > 0)).nonzero()[0].tolist():
        flags = fitted.schema.columns[tree.column[node]].categories
        if_false, if_true = (router.branch_at(node, flags.index(flag)) for flag in (False, True))
        thresholds[node], is_swapped[node] = 0.5 if if_false != if_true else np.inf, if_false == 1
    return thresholds, is_swapped


def _values(fitted: Fitted) -> np.ndarray:
    """Nodes by classes, with each leaf's answer the greatest; or a column of numbers."""
    outcomes, answers = fitted.outcomes, fitted.answers
    if not fitted.target_kind.has_classes:
        return answers[:, None].astype(np.float64)
    values = outcomes.probabilities().copy()
    nodes = (values.argmax(axis=1) != answers).nonzero()[0]
    own, greatest = values[nodes, answers[nodes]], values[nodes].max(axis=1)
    is_tied = own >= greatest - CLASS_TIE
    if len(others := np.intersect1d(nodes[~is_tied], fitted.ends)):
        raise GaintreeError(
            _(
                "Node {node} predicts {label}, which is not its most probable class, because of "
                "costs or a prediction that was set by hand. A scikit-learn tree always predicts "
                "the most probable class. To favour a class, fit with class_weight."
            ).format(node=others[0], label=show(fitted.labels[others[0]]))
        )
    tied = nodes[is_tied]
    values[tied, answers[tied]] = np.nextafter(greatest[is_tied], 2)  # the least that settles it
    return values
