"""The words for a node, which text, pictures and exports share.

A node is described by the conditions that lead to it, its prediction, and the evidence for that:

    Contract = Month-to-month and tenure <= 15       premise_text
    No                                               answer_text
    Yes: 40.8% of 1,136 rows, 39.9% expected         evidence_texts

A rate is *seen* on the training rows, and *expected* on new rows. The two differ when the model
shrinks its estimates. `node` is a node's id, or a rule's number. `max_categories` limits how many
categories a condition lists.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, pairwise

import numpy as np

from gaintree.language import _, either
from gaintree.model.condition import CategorySet, Condition, Interval, branch_conditions, merge
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import (
    aside,
    class_text,
    join_clauses,
    rows_text,
    show,
    show_cutoff,
    weighed_rows_text,
)
from gaintree.model.schema import Schema
from gaintree.model.targets import TargetKind
from gaintree.model.targets.records import NodeFacts
from gaintree.model.text.wording import describe, join_tests, word
from gaintree.model.tree import BLEND, STOP, Tree


def answer_text(fitted: Fitted, node: int) -> str:
    """What a node predicts: a class's label, or a rounded number."""
    return fitted.target_kind.show_prediction(fitted.labels[node])


def support_text(fitted: Fitted, node: int) -> str:
    """The training rows at a node and, where it differs, the weight that the user gave them."""
    weight = fitted.observed.weight[node] if fitted.is_weighted else None
    return weighed_rows_text(fitted.observed.rows[node], weight)


def note_texts(fitted: Fitted) -> list[str]:
    return [note.text(fitted.target_kind) for note in fitted.notes]


def show_rates(seen: float, expected: float, kind: TargetKind) -> tuple[str, str]:
    """The texts of a seen and an expected rate. The second is empty if it would read the same."""
    first, second = kind.show_rate(seen), kind.show_rate(expected)
    return first, second if second != first else ""


def rate_texts(fitted: Fitted, node: int) -> tuple[str, str]:
    """`show_rates` for the class of interest, or else for what the node predicts."""
    seen, expected = fitted.shown_rates
    return show_rates(float(seen[node]), float(expected[node]), fitted.target_kind)


def positive_text(fitted: Fitted) -> str | None:
    """The label of the class of interest, to go before its rate; None if there is no such class."""
    return None if fitted.positive is None else class_text(fitted.schema.classes[fitted.positive])


def facts_of(fitted: Fitted, node: int) -> NodeFacts:
    """The figures from which the kind of target words a node."""
    figures = fitted.figures
    if figures:
        figures = figures | dict(zip(("low", "high"), fitted.intervals, strict=True))
    return NodeFacts(
        *rate_texts(fitted, node),
        fitted.observed.rows[node],
        fitted.observed.weight[node] if fitted.is_weighted else None,
        None if fitted.class_factors is None else fitted.outcomes.weight[node],
        positive_text(fitted),
        float(fitted.accuracies[node]),
        fitted.answers[node] == fitted.positive,
        node in fitted.set_answers,
        {key: float(values[node]) for key, values in figures.items()},
    )


def seen_text(fitted: Fitted, node: int) -> str:
    """What a node's training rows show, such as "Yes: 40.8% of 1,136 rows"."""
    facts = facts_of(fitted, node)
    return fitted.target_kind.seen_text(facts) if facts.rows else rows_text(0)


def of_positive(fitted: Fitted, rate: str) -> str:
    """A rate with the class of interest before it, if there is one: "Yes: 40.8%"."""
    if fitted.positive is None:
        return rate
    return _("{label}: {rate}").format(label=positive_text(fitted), rate=rate)


def evidence_texts(fitted: Fitted, node: int) -> list[str]:
    """The clauses behind a prediction: what training saw, and what to expect if that differs."""
    facts = facts_of(fitted, node)
    by_hand = [_("set by hand")] if facts.is_set else []
    if not facts.rows:
        return [*by_hand, rows_text(0)]
    is_news = facts.expected not in ("", answer_text(fitted, node))  # a number predicts just that
    expected = [_("{rate} expected").format(rate=facts.expected)] if is_news else []
    return [*by_hand, *fitted.target_kind.evidence_text(facts).split("\n"), *expected]


def outcome_text(fitted: Fitted, node: int) -> str:
    """A prediction and its evidence: "No (Yes: 40.8% of 1,136 rows, 39.9% expected)"."""
    return answer_text(fitted, node) + aside(join_clauses(evidence_texts(fitted, node)))


def split_text(fitted: Fitted, node: int) -> str:
    """The remark for an inner node: its rate of the class of interest, if there is one."""
    return "" if fitted.positive is None else aside(seen_text(fitted, node))


def rate_remarks(fitted: Fitted, nodes: Iterable[int]) -> list[str]:
    """The footnotes that a reader needs to understand these nodes' `evidence_texts`."""
    remarks, nodes = list(_monotone_remarks(fitted)), (n for n in nodes if fitted.has_rows[n])
    if fitted.outcomes.estimates is not None and any(rate_texts(fitted, n)[1] for n in nodes):
        remarks.append(fitted.target_kind.words().about_estimates)
    if fitted.class_factors is not None:
        remarks.append(
            _("The predictions take class_weight into account, but the rates shown do not.")
        )
    return remarks + policy_remarks(fitted) + edit_remarks(fitted)


def policy_remarks(fitted: Fitted) -> list[str]:
    """How the model chooses a class, if it does not simply take the likeliest."""
    if fitted.costs is not None:
        return [_("The prediction is the class with the lowest expected cost.")]
    if fitted.cutoff is None:
        return []
    remark = _("The prediction is {label} wherever its probability is at least {rate}.")
    if fitted.cutoff > 1:
        remark = _("The prediction is never {label}, however probable that class is.")
    return [remark.format(label=positive_text(fitted), rate=show_cutoff(fitted.cutoff))]


def shortening_remarks(fitted: Fitted, max_categories: int | None) -> list[str]:
    """Where to find the lists of categories that are too long to print, if the model has any."""
    shape = fitted.shape
    if max_categories is None:
        return []
    if isinstance(shape, RuleList):
        conditions: Iterable[Condition] = chain(*shape.rules)
    else:
        wide = np.flatnonzero(np.diff(shape.category_start) > max_categories).tolist()
        conditions = chain.from_iterable(training_conditions(fitted, node) for node in wide)
    lists = (c.barred or c.categories for c in conditions if isinstance(c, CategorySet))
    remark = _(
        "Long lists of categories are shortened. To see them in full, export the model as text."
    )
    return [remark] * any(len(codes) > max_categories + 1 for codes in lists)


def edit_remarks(fitted: Fitted) -> list[str]:
    return [_("This tree was edited by hand.")] if fitted.is_edited else []


def about_rate(fitted: Fitted, phrase: str) -> str:
    """Fill in a phrase of the target's `Words`: its `{target}`, and the `{label}` of interest."""
    return phrase.format(target=show(fitted.schema.target.name), label=positive_text(fitted))


def predicted_text(schema: Schema) -> str:
    """What a prediction is a value of: the target itself, or a figure such as "relative hazard"."""
    return schema.target_kind.words().rate if schema.target.task else show(schema.target.name)


def meaning_remarks(schema: Schema) -> list[str]:
    """The sentence that ties such a figure to the table's columns, if it needs one."""
    if (companion := schema.extra(schema.companion_role or "")) is None:
        return []
    target, positive = show(schema.target.name), schema.target.reading.get("positive")
    return [
        schema.target_kind.words().meaning.format(
            target=target,
            companion=show(companion.name),
            outcome=target if positive is None else f"({target} = {show(positive)})",
            **dict(zip(("control", "treated"), map(show, companion.categories), strict=False)),
        )
    ]


def _monotone_remarks(fitted: Fitted) -> Iterator[str]:
    directions = fitted.options.get("monotone")
    if not directions or not fitted.has_one_rate:
        return
    what = about_rate(fitted, fitted.target_kind.words().constrained)
    for direction, remark in (
        (1, _("Constraint: {what} must not decrease when {columns} increases.")),
        (-1, _("Constraint: {what} must not increase when {columns} increases.")),
    ):
        if names := [show(name) for name, way in directions.items() if way == direction]:
            yield remark.format(what=what, columns=either(names))


def training_conditions(fitted: Fitted, node: int) -> list[Condition]:
    """The condition of each branch of a split, naming only the values that training sent down it.

    `fallback_text` says where other values go.
    """
    tree = fitted.tree
    saw_missing = bool(tree.saw_missing[node])
    return [
        Interval(c.column, c.low, c.high, c.missing and saw_missing)
        if isinstance(c, Interval)
        else CategorySet(c.column, c.categories, missing=c.missing and saw_missing)
        for c in branch_conditions(tree, node)
    ]


def branch_texts(
    fitted: Fitted, node: int, *, with_name: bool = True, max_categories: int | None = None
) -> list[str]:
    """The `training_conditions` of a split as text. `with_name` includes the column's name."""
    style = {"with_name": with_name, "max_categories": max_categories, "flags": fitted.flags}
    return [describe(c, fitted.schema, **style) for c in training_conditions(fitted, node)]


def premise_text(fitted: Fitted, node: int, max_categories: int | None = None) -> str:
    """What leads to one node or rule, such as "Contract = Month-to-month and tenure <= 15".

    It is empty for the root, and for a rule list's default.
    """
    return next(premise_texts(fitted, [node], max_categories))


def premise_texts(
    fitted: Fitted, nodes: Iterable[int], max_categories: int | None = None
) -> Iterator[str]:
    """`premise_text` for many nodes. The conditions of a shared ancestor are merged only once."""
    shape = fitted.shape
    branches = cache(partial(training_conditions, fitted))
    worded = cache(
        partial(word, schema=fitted.schema, max_categories=max_categories, flags=fitted.flags)
    )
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
    """A sentence on what happens to values that no branch names, such as missing or unseen ones.

    It is empty if the model tests nothing, or if there can be no such value.
    """
    tree = fitted.shape
    if not fitted.used_columns:
        return ""
    if isinstance(tree, RuleList):
        return _(
            "A missing value, or a category not seen in training, does not satisfy any condition."
        )
    splits = tree.n_children.nonzero()[0]
    by_category = splits[np.isnan(tree.threshold[splits])]
    without_missing = splits[~tree.saw_missing[splits]]
    nodes = np.concatenate([without_missing, by_category])
    fallbacks = np.concatenate([tree.missing_to[without_missing], tree.unseen_to[by_category]])
    if not len(fallbacks):
        return ""
    if (fallbacks == STOP).all():
        return _(
            "If no branch matches a value, such as a missing one, the row stops at that node and "
            "gets the node's prediction."
        )
    if (fallbacks == BLEND).all():
        return _(
            "A row with a missing value, or a category not seen in training, goes down every "
            "branch and gets a weighted average of their predictions."
        )
    weight, heaviest = fitted.outcomes.weight, np.zeros(tree.n_nodes)
    np.maximum.at(heaviest, tree.parent[1:], weight[1:])
    least_weight = heaviest[nodes] * 0.999
    if (fallbacks < 0).any() or (weight[tree.first_child[nodes] + fallbacks] < least_weight).any():
        return _(
            "If no branch matches a value, such as a missing one, each split has its own default. "
            "Save the rules as CSV or JSON to see their exact conditions."
        )
    if np.allclose(weight, fitted.outcomes.rows):
        return _(
            "If no branch matches a value, such as a missing one, the row follows the branch with "
            "the most training rows."
        )
    if fitted.target_kind.has_exposure:
        return _(
            "If no branch matches a value, such as a missing one, the row follows the branch with "
            "the most exposure."
        )
    return _(
        "If no branch matches a value, such as a missing one, the row follows the branch with the "
        "most weight."
    )
