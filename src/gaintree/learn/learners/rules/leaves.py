"""A rule list for a target with very many classes: one rule per leaf of a tree.

Such a list needs about a rule per class, and the usual search would try each on all the rows.
"""

import numpy as np

from gaintree.learn.learners.rules.pool import strict
from gaintree.model.condition import Condition, branch_conditions, merge
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import of_classes
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree


def leaves_as_rules(tree: Tree, schema: Schema) -> RuleList:
    """The rule list that divides the training rows as a binary tree does.

    At each split, the rules of the branch that missing values take come second. They need no test
    for that split, because the earlier rules have taken the other branch's rows. So the last leaf
    has no tests at all, and is the default.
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
        # If the path tests this column already, narrowing that test adds no length.
        if any(earlier.column == test.column for earlier in path):
            rest = merge([*path, conditions[second]])
        waiting += [(children[second], rest), (children[1 - second], merge([*path, test]))]
    return RuleList(tuple(rules), of_classes(tree.outcomes).take(np.array(leaves)))
