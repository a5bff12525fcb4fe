"""A model as Markdown: a nested list for a tree, and a numbered one for rules."""

import re
from collections.abc import Iterator

from gaintree.exports.text import heading, remarks
from gaintree.language import _, pgettext
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import remembered
from gaintree.model.text.branches import empty_outcome_text, lines_of
from gaintree.model.text.labels import outcome_text, premise_text, split_text
from gaintree.model.tree import Tree

_MAX_NESTING = 8  # some renderers drop what is nested deeper
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$&#@]|<(?![ =] ?)|<(?==\S)|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
    r"|^[-+>=]|(?<=\d)[.)](?= )"
)
"""What some renderer would take for emphasis, a link, HTML, maths, an emoji or a new block."""


def as_markdown(fitted: Fitted, max_depth: int | None = None, empty_branches: bool = False) -> str:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        body = _rule_items(fitted, shape)
    else:
        body = _branch_items(fitted, shape, max_depth, empty_branches)
    notes = map(_inert, remarks(fitted))
    return "\n\n".join([f"**{_inert(heading(fitted))}**", "\n".join(body), *notes]) + "\n"


@remembered
def _inert(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)


def _answer(fitted: Fitted, node: int) -> str:
    return f" → **{_inert(outcome_text(fitted, node))}**"


def _rule_items(fitted: Fitted, rules: RuleList) -> Iterator[str]:
    for number, rule in enumerate(rules.rules):
        tests = _inert(premise_text(fitted, number))
        start = _("if {tests}").format(tests=tests) if rule else _("otherwise")
        yield f"{number + 1}. {start}{_answer(fitted, number)}"


def _branch_items(
    fitted: Fitted, tree: Tree, max_depth: int | None, with_empty: bool
) -> Iterator[str]:
    for node, depth, test, is_empty in lines_of(fitted, max_depth, with_empty):
        item = "  " * (min(depth, _MAX_NESTING) - 1) + "- "
        if depth > _MAX_NESTING:
            item += _("(depth {depth}) ").format(depth=depth)
        item += _inert(test or pgettext("all rows", "always"))
        if is_empty:
            item += f" → {_inert(empty_outcome_text(fitted, node))}"
        elif not tree.n_children[node]:
            item += _answer(fitted, node)
        elif depth == max_depth:
            item += _answer(fitted, node) + " … " + _("splits further")
        else:
            if not depth:
                continue
            item += _inert(split_text(fitted, node))
        yield item
