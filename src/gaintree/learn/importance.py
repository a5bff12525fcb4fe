"""How much each column contributes to a fitted model."""

import numpy as np

from gaintree.kernels.criteria import CRITERIA, ENTROPY, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.kernels.records import Criterion
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.tree import Tree


def importances(fitted: Fitted) -> np.ndarray:
    """Per column, its share of the impurity removed. All zero if nothing is."""
    criterion = criterion_of(CRITERIA.get(str(fitted.options.get("criterion")), ENTROPY))
    removed = np.zeros(len(fitted.schema.columns))
    if isinstance(fitted.shape, RuleList):
        _credit_rules(fitted.shape, removed)
    else:
        _credit_splits(fitted.shape, criterion, removed)
    return removed / (removed.sum() or 1.0)


def _credit_splits(tree: Tree, criterion: Criterion, removed: np.ndarray) -> None:
    costs, splits = tree.outcomes.costs(criterion), tree.n_children > 0
    gains = savings(tree, costs)
    np.add.at(removed, tree.column[splits], gains[splits].clip(0))


def _credit_rules(rules: RuleList, removed: np.ndarray) -> None:
    """A rule splits its rows from those left for later rules; its columns share the gain.

    Information gain is symmetric, so it is found from the classes that the rule holds alone.
    """
    outcomes = rules.outcomes
    whole = _costs_against_later(outcomes.weight, np.zeros(len(rules.rules), np.int32))
    by_class = _costs_against_later(outcomes.amounts, outcomes.classes)
    gains = whole - np.add.reduceat(by_class, outcomes.start[:-1])
    for rule, gain in zip(rules.rules[:-1], gains.clip(0), strict=False):
        removed[[condition.column for condition in rule]] += gain / len(rule)


def _costs_against_later(amounts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The bits that tell each amount from the later ones of its group."""
    order = groups.argsort(kind="stable")
    running, later = amounts[order].cumsum(), np.empty(len(amounts))
    later[order] = running[groups[order].searchsorted(groups[order], "right") - 1] - running
    return table_costs(criterion_of(ENTROPY), np.column_stack([amounts, later]))
