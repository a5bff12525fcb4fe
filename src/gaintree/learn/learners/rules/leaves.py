"""A rule list for very many classes: a tree's leaves, in order.

Such a list needs about a rule per class, and a search would try each on all the rows.
"""

import numpy as np

from gaintree.learn.learners.rules.pool import strict
from gaintree.model.condition import Condition, branch_conditions, merge
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree


def leaves_as_rules(tree: Tree, schema: Schema) -> RuleList:
    """The list that divides the training rows as a two-way tree does.

    The branch that missing values take comes second, and so needs no condition of its own.
    """
    rules, leaves = [], []
    waiting: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        if not tree.n_children[node]:
            rules.append(path)
            leaves.append(node)
            continue
        children, second = tree.children(node), int(tree.missing_to[node])
        conditions = branch_conditions(tree, node)
        test, rest = strict(conditions[1 - second], schema), path
        assert test
        if any(earlier.column == test.column for earlier in path):  # narrowing one adds none
            rest = merge([*path, conditions[second]])
        waiting += [(children[second], rest), (children[1 - second], merge([*path, test]))]
    assert isinstance(tree.outcomes, ClassOutcomes)
    return RuleList(tuple(rules), tree.outcomes.take(np.array(leaves)))
