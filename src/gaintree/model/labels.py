"""What a node answers and what leads to it, in the words that text and pictures share."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np

from gaintree.language import _, ngettext
from gaintree.model.condition import CategorySet, Condition, Interval, branch_conditions, merge
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.tree import BLEND, STOP, Tree
from gaintree.model.wording import (
    describe,
    join_tests,
    plural_count,
    show,
    show_amount,
    show_estimate,
    word,
)


def show_share(share: float) -> str:
    """A percentage that says 0% or 100% only when it is so."""
    if 1e-9 < share < 0.001 or 1e-9 < 1 - share < 0.001:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def answer_text(fitted: Fitted, node: int) -> str:
    label = fitted.labels[node]
    return show_estimate(float(label)) if fitted.schema.is_regression else show(label)


def rows_text(count: float) -> str:
    phrase = ngettext("{count} row", "{count} rows", plural_count(count))
    return phrase.format(count=show_amount(count))


def leaves_text(count: float) -> str:
    phrase = ngettext("{count} leaf", "{count} leaves", plural_count(count))
    return phrase.format(count=show_amount(count))


def support_text(fitted: Fitted, node: int) -> str:
    """The training rows at a node and, where it differs, their weight."""
    count, weight = fitted.outcomes.rows[node], fitted.outcomes.weight[node]
    rows = rows_text(count)
    if fitted.is_weighted:
        return _("{rows}, weight {weight}").format(rows=rows, weight=show_amount(weight))
    return rows


def outcome_text(fitted: Fitted, node: int) -> str:
    """For example "yes (75% of 4 rows)"."""
    support = support_text(fitted, node)
    if not fitted.schema.is_regression:
        share = show_share(1 - fitted.errors[node] / fitted.outcomes.weight[node])
        support = f"{support}, {share} of it" if fitted.is_weighted else f"{share} of {support}"
    return f"{answer_text(fitted, node)} ({support})"


def met_conditions(fitted: Fitted, node: int) -> list[Condition]:
    """A split's conditions in the tree's own words: only what its training rows brought each way.

    Where other values go is left to `fallback_text`.
    """
    tree = fitted.shape
    assert isinstance(tree, Tree)
    saw_missing = bool(tree.saw_missing[node]) and fitted.learner.missing != "spread"
    return [
        Interval(c.column, c.low, c.high, c.missing and saw_missing)
        if isinstance(c, Interval)
        else CategorySet(c.column, c.categories, missing=c.missing and saw_missing)
        for c in branch_conditions(tree, node)
    ]


def branch_texts(
    fitted: Fitted, node: int, *, with_name: bool = True, max_categories: int | None = None
) -> list[str]:
    """A split's branches, in the tree's own words."""
    return [
        describe(c, fitted.schema, with_name=with_name, max_categories=max_categories)
        for c in met_conditions(fitted, node)
    ]


def premise_text(fitted: Fitted, node: int, max_categories: int | None = None) -> str:
    """What leads to one node or rule, such as "Contract = Month-to-month and tenure <= 15".

    It is empty for the root, and for a rule list's default.
    """
    return next(premise_texts(fitted, [node], max_categories))


def premise_texts(
    fitted: Fitted, nodes: Iterable[int], max_categories: int | None = None
) -> Iterator[str]:
    """The same for many nodes, at the cost of one step per node above them."""
    shape = fitted.shape
    branches = cache(partial(met_conditions, fitted))
    worded = cache(partial(word, schema=fitted.schema, max_categories=max_categories))
    known = dict(enumerate(shape.rules if isinstance(shape, RuleList) else [()]))
    for node in nodes:
        if isinstance(shape, Tree):
            climbed = [node]
            while climbed[-1] not in known:
                climbed.append(int(shape.parent[climbed[-1]]))
            for parent, child in pairwise(reversed(climbed)):
                branch = branches(parent)[child - shape.first_child[parent]]
                known[child] = merge((*known[parent], branch))
        yield join_tests([worded(condition) for condition in merge(known[node])])


def fallback_text(fitted: Fitted) -> str:
    """Where the values go that a model's own words do not name. Empty if it tests nothing."""
    tree = fitted.shape
    if not fitted.used_columns:
        return ""
    if isinstance(tree, RuleList):
        return _("A missing or unseen value fails a condition.")
    splits = tree.n_children.nonzero()[0]
    by_category = splits[np.isnan(tree.threshold[splits])]
    without_missing = splits
    if fitted.learner.missing != "spread":
        without_missing = splits[~tree.saw_missing[splits]]
    nodes = np.concatenate([without_missing, by_category])
    fates = np.concatenate([tree.missing_to[without_missing], tree.unseen_to[by_category]])
    if not len(fates):
        return ""
    if (fates == STOP).all():
        return _(
            "A value that no branch names, such as a missing one, gets that node's own answer."
        )
    if (fates == BLEND).all():
        return _("A missing or unseen value goes down every branch, and the answers are blended.")
    weight, heaviest = fitted.outcomes.weight, np.zeros(tree.n_nodes)
    np.maximum.at(heaviest, tree.parent[1:], weight[1:])
    if (fates < 0).any() or (
        weight[tree.first_child[nodes] + fates] < heaviest[nodes] * 0.999
    ).any():
        return _(
            "A value that no branch names, such as a missing one, goes as the rules' records say."
        )
    if np.allclose(weight, fitted.outcomes.rows):
        return _("A value that no branch names, such as a missing one, goes where most rows went.")
    return _("A value that no branch names, such as a missing one, goes where most weight went.")
