"""Impurity-based importance of columns, like scikit-learn's `feature_importances_`.

A column's importance is the sum of the gains of the splits on it, as a share of all the gains. In a
rule list, each rule's information gain is divided equally among its conditions.
"""

import numpy as np

from gaintree.kernels.criteria import CRITERIA, ENTROPY, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.kernels.records import Criterion
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.tree import Tree


def importances(fitted: Fitted) -> np.ndarray:
    """Each column's share of the impurity removed, of shape (n_columns,); all 0 if none is."""
    criterion = criterion_of(CRITERIA.get(str(fitted.options.get("criterion")), ENTROPY))
    removed = np.zeros(len(fitted.schema.columns))
    if isinstance(fitted.shape, RuleList):
        _credit_rules(fitted.shape, removed)
    else:
        _credit_splits(fitted.shape, criterion, removed)
    return removed / (removed.sum() or 1.0)


def _credit_splits(tree: Tree, criterion: Criterion, removed: np.ndarray) -> None:
    """Add each split's gain to its column's entry of `removed`."""
    costs, splits = tree.outcomes.costs(criterion), tree.n_children > 0
    gains = savings(tree, costs)
    np.add.at(removed, tree.column[splits], gains[splits].clip(0))


def _credit_rules(rules: RuleList, removed: np.ndarray) -> None:
    """Add each rule's information gain to its columns' entries of `removed`.

    A rule splits its rows from those left for later rules. Information gain is symmetric, so

        gain = cost of telling the two sides apart - the sum of that cost within each class

    A class that the rule does not cover adds nothing to the sum, so only its own classes are read.
    """
    outcomes = rules.outcomes
    whole = _costs_against_later(outcomes.weight, np.zeros(len(rules.rules), np.int32))
    by_class = _costs_against_later(outcomes.amounts, outcomes.classes)
    gains = whole - np.add.reduceat(by_class, outcomes.start[:-1])
    for rule, gain in zip(rules.rules[:-1], gains.clip(0), strict=False):
        removed[[condition.column for condition in rule]] += gain / len(rule)


def _costs_against_later(amounts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each weight in `amounts`, the entropy cost of the pair (it, the later ones in its group).

    The cost is the pair's total weight × its entropy in bits. All three arrays have one shape.
    """
    order = groups.argsort(kind="stable")
    running, later = amounts[order].cumsum(), np.empty(len(amounts))
    later[order] = running[groups[order].searchsorted(groups[order], "right") - 1] - running
    return table_costs(criterion_of(ENTROPY), np.column_stack([amounts, later]))
