"""A model as plain text: one line per branch, or per rule."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from gaintree.language import _, language_held, pgettext
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import aside, leaves_text, printable, show
from gaintree.model.text.branches import Line, empty_outcome_text, lines_of
from gaintree.model.text.labels import (
    note_texts,
    of_positive,
    outcome_text,
    premise_text,
    rate_remarks,
    rate_texts,
    shortening_remarks,
    split_text,
    support_text,
)
from gaintree.model.text.wording import CATEGORIES_PRINTED

_MAX_INDENT = 30


@language_held()
def as_text(
    fitted: Fitted,
    max_depth: int | None = None,
    max_lines: int | None = None,
    empty_branches: bool = False,
    numbered: bool = False,
    max_categories: int | None = None,
) -> str:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        body = _rule_lines(fitted, shape, max_categories)
    else:
        body = _branch_lines(
            fitted, lines_of(fitted, max_depth, empty_branches, max_categories), max_depth, numbered
        )
    lines = [heading(fitted), *islice(body, max_lines)]
    if next(body, None):
        lines.append(_("... and more; print the model to see all of it"))
    return "\n".join([*lines, *remarks(fitted), *shortening_remarks(fitted, max_categories)])


printed = partial(as_text, max_categories=CATEGORIES_PRINTED)
"""For a person to read, where `as_text` is whole: one list of categories could fill the screen."""


def remarks(fitted: Fitted) -> list[str]:
    """The lines below a model."""
    return [*rate_remarks(fitted, fitted.ends), *map(printable, note_texts(fitted))]


def heading(fitted: Fitted) -> str:
    shape, target = fitted.shape, show(fitted.schema.target.name)
    if isinstance(shape, RuleList):
        phrase = _("Rules for {target}: {count:,} and a default; the first matching rule applies")
        return phrase.format(target=target, count=len(shape.rules) - 1)
    whole = support_text(fitted, 0)
    if fitted.positive is not None:
        whole += aside(of_positive(fitted, rate_texts(fitted, 0)[0]))
    phrase = _("{learner} tree for {target}: {leaves}, depth {depth}, {rows}")
    if fitted.is_edited:
        phrase = _("Edited tree for {target}: {leaves}, depth {depth}, {rows}")
    return phrase.format(
        learner=fitted.learner.title,
        target=target,
        leaves=leaves_text(shape.n_leaves),
        depth=shape.depth,
        rows=whole,
    )


def _rule_lines(fitted: Fitted, rules: RuleList, max_categories: int | None) -> Iterator[str]:
    for number, rule in enumerate(rules.rules):
        tests = _("if {tests}").format(tests=premise_text(fitted, number, max_categories))
        start = f"{number + 1}. {tests}" if rule else _("otherwise")
        yield f"{start} -> {outcome_text(fitted, number)}"


def indented(line: Line) -> str:
    """Indenting every level would make a very deep tree's text quadratic."""
    if line.depth > _MAX_INDENT:
        return _("[depth {depth}] {test}").format(depth=line.depth, test=line.test)
    return "|   " * (line.depth - 1) + (line.test or pgettext("all rows", "always"))


def _branch_lines(
    fitted: Fitted, lines: Iterator[Line], max_depth: int | None, numbered: bool
) -> Iterator[str]:
    tree = fitted.tree
    for line in lines:
        node = line.node
        if numbered:
            line = line._replace(test=f"[{node}] " + (line.test or _("All rows")))
        start = indented(line)
        if line.is_empty:
            yield f"{start} -> {empty_outcome_text(fitted, node)}"
        elif not tree.n_children[node]:
            yield f"{start} -> {outcome_text(fitted, node)}"
        elif line.depth == max_depth:
            yield f"{start} -> {outcome_text(fitted, node)} ... " + _("splits further")
        elif line.depth or numbered:
            yield start + split_text(fitted, node)
