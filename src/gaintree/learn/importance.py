"""How much each column contributes to a fitted model."""

import numpy as np

from gaintree.kernels.criteria import CRITERIA, ENTROPY, criterion_of
from gaintree.kernels.impurity import node_costs, table_costs
from gaintree.kernels.records import Criterion
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.tree import Tree


def importances(fitted: Fitted) -> np.ndarray:
    """Per column, its share of the impurity removed. All zero if nothing is."""
    criterion = criterion_of(CRITERIA.get(str(fitted.options.get("criterion")), ENTROPY))
    removed = np.zeros(len(fitted.schema.columns))
    if isinstance(fitted.shape, RuleList):
        _credit_rules(fitted.shape, criterion, removed)
    else:
        _credit_splits(fitted.shape, criterion, removed)
    return removed / (removed.sum() or 1.0)


def _credit_splits(tree: Tree, criterion: Criterion, removed: np.ndarray) -> None:
    costs, splits = node_costs(criterion, tree.outcomes), tree.n_children > 0
    gains = costs - np.bincount(tree.parent[1:], costs[1:], tree.n_nodes)
    np.add.at(removed, tree.column[splits], gains[splits].clip(0))


def _credit_rules(rules: RuleList, criterion: Criterion, removed: np.ndarray) -> None:
    """A rule splits its rows from those left for later rules; its columns share the gain."""
    counts = rules.outcomes.counts()
    remaining = table_costs(criterion, counts[::-1].cumsum(axis=0)[::-1])
    gains = remaining[:-1] - remaining[1:] - table_costs(criterion, counts)[:-1]
    for rule, gain in zip(rules.rules, gains.clip(0), strict=False):
        removed[[condition.column for condition in rule]] += gain / len(rule)
