"""A model as plain text: one line per branch, or per rule."""

from collections.abc import Iterator
from itertools import islice

from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.labels import (
    branch_texts,
    leaves_text,
    of_positive,
    outcome_text,
    premise_text,
    rate_remarks,
    rate_texts,
    split_text,
    support_text,
)
from gaintree.model.tree import Tree
from gaintree.model.wording import printable, show

_MAX_INDENT = 30


def as_text(fitted: Fitted, max_depth: int | None = None, max_lines: int | None = None) -> str:
    shape = fitted.shape
    if isinstance(shape, RuleList):
        body = _rule_lines(fitted, shape)
    else:
        body = _branch_lines(fitted, shape, max_depth)
    lines = [heading(fitted), *islice(body, max_lines)]
    if next(body, None):
        lines.append("... and more; print the model to see all of it")
    return "\n".join([*lines, *remarks(fitted)])


def remarks(fitted: Fitted) -> list[str]:
    """The lines below a model."""
    shape = fitted.shape
    ends = (
        range(len(shape.rules))
        if isinstance(shape, RuleList)
        else (shape.n_children == 0).nonzero()[0]
    )
    return [*rate_remarks(fitted, ends), *map(printable, fitted.notes)]


def heading(fitted: Fitted) -> str:
    shape, target = fitted.shape, show(fitted.schema.target.name)
    if isinstance(shape, RuleList):
        count = len(shape.rules) - 1
        return f"Rules for {target}: {count:,} and a default; the first that holds answers"
    whole = support_text(fitted, 0)
    if fitted.positive is not None:
        whole += f" ({of_positive(fitted, rate_texts(fitted, 0)[0])})"
    name, leaves = fitted.learner.title, leaves_text(shape.n_leaves)
    return f"{name} tree for {target}: {leaves}, depth {shape.depth}, {whole}"


def _rule_lines(fitted: Fitted, rules: RuleList) -> Iterator[str]:
    for number, rule in enumerate(rules.rules):
        tests = premise_text(fitted, number)
        start = f"{number + 1}. if {tests}" if rule else "otherwise"
        yield f"{start} -> {outcome_text(fitted, number)}"


def _branch_lines(fitted: Fitted, tree: Tree, max_depth: int | None) -> Iterator[str]:
    tests = {0: "always"}
    for node, depth in tree.walk(max_depth):
        # Indenting every level would make a very deep tree's text quadratic.
        indent = "|   " * (depth - 1) if depth <= _MAX_INDENT else f"[depth {depth}] "
        line = indent + tests.pop(node)
        if not tree.n_children[node]:
            yield f"{line} -> {outcome_text(fitted, node)}"
        elif depth == max_depth:
            yield f"{line} -> {outcome_text(fitted, node)} ... splits further"
        else:
            tests.update(zip(tree.children(node), branch_texts(fitted, node), strict=True))
            if depth:
                yield line + split_text(fitted, node)
