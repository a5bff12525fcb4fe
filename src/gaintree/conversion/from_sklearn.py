"""A fitted scikit-learn tree as one of ours, with the same answers on every row."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from gaintree.conversion.counts import counted
from gaintree.conversion.table import read_for
from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.learn.checks.safeguards import with_cautions_and_ranges
from gaintree.learn.growth.assembly import with_fallbacks
from gaintree.learn.settings import Settings, settings_for
from gaintree.model import float32
from gaintree.model.dataset import Cells, is_missing
from gaintree.model.fitted import Fitted
from gaintree.model.notes import Note
from gaintree.model.outcomes import ClassOutcomes, MeanOutcomes, Outcomes
from gaintree.model.ragged import starts_of
from gaintree.model.schema import Schema
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import LEAF, STOP, Tree
from gaintree.predict import Router


def converted(
    estimator: Any, data: Any, target: Any, weights: Any, file_options: Mapping[str, Any]
) -> Fitted:
    source = _tree_in(estimator)
    rows = read_for(source, data, target, weights, file_options)
    schema, order = rows.schema, _breadth_first(source.tree_)
    if is_classifier(source):  # the table may have further classes
        classes = schema.classes[: len(source.classes_)]
        schema = replace(schema, target=replace(schema.target, categories=classes))
        rows = replace(rows.take((rows.target < len(classes)).nonzero()[0]), schema=schema)
    settings = _settings(source, schema)
    tree = _splits(source.tree_, order, schema, settings)
    leaves = Router(tree).route(rows.cells).nodes
    tree = replace(tree, saw_missing=tree.saw_missing | _meets_missing(tree, rows.cells, leaves))
    name = type(source).__name__
    note = Note("converted", {"name": name})
    fitted = Fitted(schema, tree, settings.learner, settings.saved(), notes=(note,))
    fitted = _with_its_ties(counted(fitted, source, rows, leaves), source.tree_.value[order, 0])
    fitted = _with_its_directions(fitted, source.monotonic_cst)

    # More rows may arrive than it was fitted on: a bootstrap leaves some out, as do zero weights.
    if (np.bincount(leaves, minlength=tree.n_nodes) >= tree.outcomes.rows)[fitted.ends].all():
        return with_cautions_and_ranges(fitted, rows)
    if not hasattr(source, "feature_names_in_") and len(schema.columns) > 1:
        notify(
            _(
                "The scikit-learn tree has no column names, so the table's columns were matched "
                "by position. Matched that way, the rows are not the ones that the tree was "
                "fitted on. If this is the training table, check the order of its columns."
            )
        )
    return fitted


def _tree_in(estimator: Any) -> Any:
    """The tree itself, out of any searches and of pipelines that do nothing else."""
    while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
        if not isinstance(estimator, Pipeline):
            estimator = estimator.best_estimator_
        elif all(step in (None, "passthrough") for _name, step in estimator.steps[:-1]):
            estimator = estimator.steps[-1][1]
        else:
            raise GaintreeError(
                _(
                    "This pipeline transforms the columns before the tree sees them, and a "
                    "gaintree model cannot include those steps. Pass pipeline[-1] with "
                    "pipeline[:-1].transform(X); the model then takes the transformed columns."
                )
            )
    if not isinstance(estimator, BaseDecisionTree):
        raise GaintreeError(_why_no_tree(estimator).format(name=type(estimator).__name__))
    if not hasattr(estimator, "tree_"):
        raise GaintreeError(_("The tree is not fitted. Call its fit method first."))
    if estimator.n_outputs_ > 1:
        raise GaintreeError(
            _(
                "The tree has {count} outputs, but a gaintree model has only one target. Fit a "
                "separate tree for each output."
            ).format(count=estimator.n_outputs_)
        )
    splits = estimator.tree_
    has_negative = is_classifier(estimator) and (splits.value < 0).any()
    if has_negative or not (splits.weighted_n_node_samples > 0).all():
        raise GaintreeError(
            _("The tree has negative weights, which a gaintree model does not support.")
        )
    return estimator


def _why_no_tree(estimator: Any) -> str:
    if hasattr(estimator, "estimators_") or hasattr(estimator, "n_estimators"):
        return _(
            "{name} is a forest or other ensemble, but a gaintree model is a single tree. Pass "
            "one of its fitted trees, such as forest.estimators_[0]."
        )
    if hasattr(estimator, "refit"):
        return _("This {name} has no best estimator. Fit it first, with refit=True.")
    if hasattr(estimator, "model_"):
        return _(
            "This {name} is a gaintree estimator, so it needs no conversion. Its model is in the "
            "attribute model_."
        )
    return _(
        "from_sklearn takes a fitted scikit-learn tree, such as a DecisionTreeClassifier; "
        "got {name}."
    )


def _settings(source: Any, schema: Schema) -> Settings:
    """CART's nearest options, by which importances are found and an editor grows it further."""
    leaf, split = source.min_samples_leaf, source.min_samples_split
    options = {
        "criterion": source.criterion if is_classifier(source) else None,
        "max_depth": source.max_depth,
        "max_leaves": source.max_leaf_nodes,
        "min_samples_leaf": leaf,
        "min_samples_split": None if isinstance(split, float) else split,
    }
    if is_classifier(source) or source.criterion == "squared_error":  # others have other units
        options |= {name: getattr(source, name) for name in ("ccp_alpha", "min_impurity_decrease")}
    if isinstance(class_weight := source.class_weight, Mapping):
        factors = (class_weight.get(label, 1) for label in source.classes_)
        class_weight = dict(zip(schema.classes, factors, strict=True))
    return settings_for("cart", schema.task, options | {"class_weight": class_weight})


def _breadth_first(splits: Any) -> np.ndarray:
    """scikit-learn's number for each of our nodes."""
    children = np.column_stack([splits.children_left, splits.children_right])
    generations = [np.zeros(1, np.intp)]
    while len(generations[-1]):
        below = children[generations[-1]].ravel()
        generations.append(below[below >= 0])
    return np.concatenate(generations)


def _splits(splits: Any, order: np.ndarray, schema: Schema, settings: Settings) -> Tree:
    is_split, given = splits.children_left[order] >= 0, splits.threshold[order]
    column = np.where(is_split, splits.feature[order], LEAF).astype(np.int32)
    is_flag = np.array([*(each.has_categories for each in schema.columns), False])[column]
    exact = float32.last_rounding_to(float32.at_or_below(given))
    branches = np.column_stack([np.zeros(len(order), bool), given < 1])[is_flag]
    missing_to = np.where(is_split, splits.missing_go_to_left[order] == 0, STOP).astype(np.int32)
    tree = Tree(
        column=column,
        n_children=2 * is_split.astype(np.int32),
        threshold=np.where(is_split & ~is_flag, exact, np.nan),
        category_start=starts_of(2 * is_flag),
        categories=np.tile(np.arange(2, dtype=np.int32), len(branches)),
        category_branch=branches.ravel().astype(np.int32),
        missing_to=missing_to,
        absent_to=missing_to,
        unseen_to=missing_to,
        saw_missing=is_split & (given == np.inf),
        outcomes=_outcomes(splits, order, schema),
    )
    # Where it met no missing value, scikit-learn sends them the way of more rows; on a tie, right.
    nodes, rows = is_split.nonzero()[0], tree.outcomes.rows
    left = tree.first_child[nodes]
    tree.saw_missing[nodes] |= missing_to[nodes] != (rows[left] <= rows[left + 1])
    return with_fallbacks(tree, settings)


def _outcomes(splits: Any, order: np.ndarray, schema: Schema) -> Outcomes:
    """What the tree's values say, taken as plain rates or means."""
    rows, weight = splits.n_node_samples[order].astype(float), splits.weighted_n_node_samples[order]
    values = splits.value[order, 0]
    if not schema.target_kind.has_classes:
        return MeanOutcomes(rows, weight, values[:, 0], splits.impurity[order].clip(0) * weight)
    outcomes = ClassOutcomes.of_counts(values * weight[:, None], rows)
    whole = outcomes.amounts.round()
    is_whole = np.isclose(outcomes.amounts, whole, rtol=1e-15, atol=0)
    return replace(outcomes, amounts=np.where(is_whole, whole, outcomes.amounts))


def _meets_missing(tree: Tree, cells: Cells, leaves: np.ndarray) -> np.ndarray:
    """Per split, whether some row there lacks its column. scikit-learn does not record that."""
    meets = np.zeros(tree.n_nodes, bool)
    for index in tree.used_columns:
        ends = leaves[is_missing(cells.columns[index])]
        if len(ends):
            counts = sum_over_leaves(tree, np.bincount(ends, minlength=tree.n_nodes))
            meets |= (tree.column == index) & (counts > 0)
    return meets


def _with_its_directions(fitted: Fitted, constraints: Any) -> Fitted:
    """`monotonic_cst` is about the second class, and `monotone` about the positive one."""
    if constraints is None:
        return fitted
    sign = -1 if fitted.positive == 0 else 1
    pairs = zip(fitted.schema.columns, constraints, strict=True)
    directions = {column.name: sign * int(way) for column, way in pairs if way}
    return replace(fitted, options={**fitted.options, "monotone": directions or None})


def _with_its_ties(fitted: Fitted, values: np.ndarray) -> Fitted:
    """Classes that differ only by rounding tie here, where scikit-learn takes the greater."""
    if not fitted.target_kind.has_classes:
        return fitted
    theirs, leaves = values.argmax(axis=1), fitted.ends
    tied = leaves[fitted.answers[leaves] != theirs[leaves]]
    if not len(tied):
        return fitted
    answers = dict(zip(tied.tolist(), theirs[tied].tolist(), strict=True))
    return replace(fitted, set_answers=answers, notes=(*fitted.notes, Note("ties_set")))
