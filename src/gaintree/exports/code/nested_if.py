"""A model as nested `if`s: what the Python, JavaScript and C exports share.

A row's walk yields node numbers. Each language adds its own reading of a row, its table of what
those nodes answer, and its public functions.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.exports.predicates import Term, branch_share, fork_at, spell_out
from gaintree.exports.text import heading
from gaintree.language import _
from gaintree.model.condition import Condition
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.outcomes import CLASS_TIE
from gaintree.model.text.labels import outcome_text
from gaintree.model.tree import Tree

# Parsers limit nesting, and compilers are slow on long functions.
_FUNCTION_DEPTH, _FUNCTION_NODES, _MAX_CALLS = 20, 500, 700


class Program(ABC):
    """Subclasses give a language's syntax, as format strings, and its comparisons."""

    template: str
    words: tuple[str, str, str]
    indent: str
    function: str
    blending_function: str
    opening: str
    otherwise: str
    closing: str
    answer: str
    hand_over: str
    let_blend: str
    let_share: str
    part: str
    add_end: str
    add_ends: str

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.columns = fitted, fitted.schema.columns
        self.blends = isinstance(fitted.shape, Tree) and fitted.shape.blends
        self.ends: list[int] = []
        """The nodes at which a row can end, once `functions` has run."""

    @abstractmethod
    def term(self, index: int, term: Term) -> str:
        """One comparison of a column."""

    @abstractmethod
    def comment(self, text: str) -> str:
        """Printable text as a comment that can end a line."""

    @abstractmethod
    def tables(self) -> dict[str, Any]:
        """The template's own values."""

    def remark(self, conditions: Iterable[Condition]) -> str:
        """A comment for a test that does not speak for itself."""
        return ""

    def source(self, **values: Any) -> str:
        from jinja2 import Environment, StrictUndefined

        fitted = self.fitted
        functions = ["\n".join(lines) for lines in self.functions()]
        self.ends.sort()
        text = (files(__package__) / "templates" / self.template).read_text(encoding="utf-8")
        environment = Environment(
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            undefined=StrictUndefined,
        )
        return environment.from_string(text).render(
            heading=self.comment(heading(fitted)).strip(),
            functions=functions,
            blends=self.blends,
            has_classes=fitted.target_kind.has_classes,
            kinds={self.columns[index].kind for index in fitted.used_columns},
            merits=None if fitted.merits is None else fitted.merits.T.tolist(),
            tie=CLASS_TIE,
            favoured=fitted.named_positive,
            **self.tables(),
            **values,
        )

    def functions(self) -> Iterator[list[str]]:
        """The lines of each function, those that are called before their callers."""
        shape = self.fitted.shape
        if isinstance(shape, RuleList):
            yield self._function(0, self._rule_lines(shape))
            return
        heads = _function_heads(shape)
        for head in sorted(heads, reverse=True):
            yield self._function(head, self._tree_lines(shape, head, heads))

    def _function(self, head: int, body: Iterable[str]) -> list[str]:
        first = (self.blending_function if self.blends else self.function).format(head)
        return [first, *body, *filter(None, [self.closing])]

    def _test(self, conditions: Iterable[Condition]) -> str:
        return spell_out(conditions, self.fitted.schema, self.term, self.words)

    def _end(self, node: int, share: str = "") -> str:
        self.ends.append(node)
        line = self.add_end.format(node, share) if self.blends else self.answer.format(node)
        return line + self.comment(outcome_text(self.fitted, node))

    def _rule_lines(self, rules: RuleList) -> Iterator[str]:
        for number, rule in enumerate(rules.rules):
            if not rule:
                yield self.indent + self._end(number)
                return
            yield self.indent + self.opening.format(self._test(rule)) + self.remark(rule)
            yield self.indent * 2 + self._end(number)
            if self.closing:
                yield self.indent + self.closing

    def _tree_lines(self, tree: Tree, head: int, heads: set[int]) -> Iterator[str]:
        # Each item is a finished line, or a node to write with its depth and the row's share of it.
        todo: list[str | tuple[int, int, str]] = [(head, 0, "share0")]
        while todo:
            item = todo.pop()
            if isinstance(item, str):
                yield item
                continue
            node, depth, share = item
            margin = self.indent * (depth + 1)
            if not tree.n_children[node]:
                yield margin + self._end(node, share)
            elif depth and node in heads:
                yield margin + (self.add_ends if self.blends else self.hand_over).format(
                    node, share
                )
            elif self.blends:
                if depth:
                    yield margin + self.let_share.format(depth, share)
                todo += reversed(list(self._blending_split(tree, node, depth, margin)))
            else:
                todo += reversed(list(self._split(node, depth, margin)))

    def _split(self, node: int, depth: int, margin: str) -> Iterator[Any]:
        """Every branch returns, so the last way needs no test."""
        ways = fork_at(self.fitted, node).ways
        for place, (condition, child) in enumerate(ways):
            is_last = place == len(ways) - 1
            if child == node:
                yield margin + self._end(node)
                return
            if is_last:
                yield margin + self.otherwise + self.remark([condition])
            else:
                yield (
                    margin + self.opening.format(self._test([condition])) + self.remark([condition])
                )
            yield child, depth + 1, ""
            if self.closing and (is_last or place < len(ways) - 2 or ways[-1].node == node):
                yield margin + self.closing

    def _blending_split(self, tree: Tree, node: int, depth: int, margin: str) -> Iterator[Any]:
        ways, blended = fork_at(self.fitted, node)
        if blended:
            yield margin + self.let_blend.format(depth, self._test([blended]))
        for condition, child in ways:
            test, share = self._test([condition]), f"share{depth}"
            if blended and child != node:
                test = f"({test})" if self.words[0] in test else test
                test = f"gap{depth}{self.words[1]}{test}"
                share = self.part.format(depth, branch_share(tree, node, child))
            yield margin + self.opening.format(test) + self.remark([condition])
            if child == node:
                yield margin + self.indent + self._end(node, share)
            else:
                yield child, depth + 1, share
            if self.closing:
                yield margin + self.closing


def _function_heads(tree: Tree) -> set[int]:
    """The nodes that start a function, so that none is too deep or too long."""
    parents = tree.parent.tolist()
    height, size, calls = [0] * len(parents), [1] * len(parents), [0] * len(parents)
    heads = {0}
    for node in range(len(parents) - 1, 0, -1):
        if height[node] >= _FUNCTION_DEPTH or size[node] >= _FUNCTION_NODES:
            heads.add(node)
            height[node], size[node], calls[node] = 0, 1, calls[node] + 1
        parent = parents[node]
        height[parent] = max(height[parent], height[node] + 1)
        calls[parent] = max(calls[parent], calls[node])
        size[parent] += size[node]
    if calls[0] > _MAX_CALLS:
        raise GaintreeError(
            _(
                "A tree of depth {depth:,} would overflow the stack of exported code. "
                "Fit with a smaller max_depth, or export it as sql."
            ).format(depth=tree.depth)
        )
    return heads


def wrapped(items: Iterable[str], margin: str, width: int = 96) -> str:
    """Items with a comma after each, filled into lines."""
    lines = [margin]
    for item in items:
        if len(lines[-1]) + len(item) >= width and lines[-1] != margin:
            lines.append(margin)
        lines[-1] += f"{item}, "
    return "\n".join(line.rstrip() for line in lines)
