"""What a scikit-learn tree does not keep about its training rows, recovered where it can be.

A node holds its rows, its weight and its answer. The answer is not the rows' own rate or mean if
`monotonic_cst` clipped it, or if it is a median; and the weight has any class weights in it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.learn.growth.recounting import recounted_on
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.notes import Note
from gaintree.model.outcomes import of_classes, of_means
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree


def counted(fitted: Fitted, source: Any, rows: Dataset, leaves: np.ndarray) -> Fitted:
    """The model with true counts beside the tree's own answers. `leaves` are those of the rows."""
    tree = fitted.tree
    weights = rows.row_weights
    factors = _class_factors(source, rows, tree, leaves, weights)
    fitted = replace(fitted, class_factors=factors)
    is_clipped = source.monotonic_cst is not None and np.any(source.monotonic_cst)
    is_squared = source.criterion not in ("absolute_error", "poisson")
    if is_squared and not is_clipped:
        return fitted
    weights = weights if factors is None else weights * factors[rows.target]
    given = tree.outcomes
    if _gives_its_weights(tree, leaves, weights):
        weighed = replace(rows, weights=weights).take(weights.nonzero()[0])
        seen = recounted_on(tree, weighed).outcomes
        return replace(fitted, shape=replace(tree, outcomes=seen.with_estimates(given.expected())))
    if not is_squared:
        tree = replace(tree, outcomes=replace(of_means(given), errors=_errors(tree, rows, leaves)))
    return replace(fitted, shape=tree, notes=(*fitted.notes, Note("other_table")))


def _gives_its_weights(tree: Tree, leaves: np.ndarray, weights: np.ndarray) -> bool:
    """Whether these rows bring each leaf just the rows and the weight that it had in training."""
    is_leaf, outcomes = tree.n_children == 0, tree.outcomes
    rows, weight = (np.bincount(leaves, each, tree.n_nodes) for each in (weights > 0, weights))
    is_alike = (rows == outcomes.rows) & np.isclose(weight, outcomes.weight, rtol=1e-9, atol=0)
    return bool(is_alike[is_leaf].all())


def _class_factors(
    source: Any, rows: Dataset, tree: Tree, leaves: np.ndarray, weights: np.ndarray
) -> np.ndarray | None:
    """What `class_weight` multiplied each class's weights by; None if that cannot be told."""
    if (class_weight := source.class_weight) is None:
        return None
    outcomes = of_classes(tree.outcomes)
    if not isinstance(class_weight, str):
        return np.array([class_weight.get(label, 1) for label in source.classes_], np.float64)
    counts = np.bincount(rows.target, minlength=outcomes.n_classes)
    balanced = rows.n_rows / (outcomes.n_classes * counts.clip(1))
    if _gives_its_weights(tree, leaves, weights * balanced[rows.target]):
        return balanced
    return outcomes.solved_factors()


def _errors(tree: Tree, rows: Dataset, leaves: np.ndarray) -> np.ndarray:
    """Per node, the squared error that its weight would have with the spread of these rows."""
    outcomes = of_means(tree.outcomes)
    mean, weight = outcomes.mean, outcomes.weight
    squares = np.bincount(leaves, (rows.target - mean[leaves]) ** 2, tree.n_nodes)
    within = weight * squares / np.bincount(leaves, minlength=tree.n_nodes).clip(1)
    offset = mean - mean[0]
    sums = np.column_stack([within + weight * offset**2, weight * offset])
    second, first = sum_over_leaves(tree, sums).T
    return np.asarray((second - first**2 / weight).clip(0))
