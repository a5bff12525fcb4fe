"""What a node answers and what leads to it, in the words that text and pictures share."""

from collections.abc import Sequence
from dataclasses import replace

from gaintree.language import _, ngettext
from gaintree.model.condition import Condition, branch_conditions
from gaintree.model.fitted import Fitted
from gaintree.model.tree import Tree
from gaintree.model.wording import describe, plural_count, show, show_amount, show_estimate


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


def met_conditions(fitted: Fitted, node: int) -> Sequence[Condition]:
    """A split's conditions, with the missing value only where training learned its branch."""
    tree = fitted.shape
    assert isinstance(tree, Tree)
    conditions = branch_conditions(tree, node)
    if not tree.saw_missing[node] or fitted.learner.missing == "spread":
        conditions = [replace(c, missing=False) if c.missing else c for c in conditions]
    return conditions


def branch_texts(
    fitted: Fitted, node: int, *, with_name: bool = True, max_categories: int | None = None
) -> list[str]:
    """A split's branches, naming only what its training rows met: no fallbacks."""
    return [
        describe(c, fitted.schema, exact=False, with_name=with_name, max_categories=max_categories)
        for c in met_conditions(fitted, node)
    ]
