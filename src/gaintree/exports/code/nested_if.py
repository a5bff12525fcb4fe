"""Export a model as nested `if` statements: what the Python, JavaScript and C exports share.

`Program` writes functions that take an encoded row `x` and return the number of the node where it
ends. The language's Jinja template supplies the rest: how a row is read, a table of what each node
predicts, and the public functions. In Python, a tree of one split is:

    def _from_node_0(x):        # function
        if x["age"] <= 35:      # opening
            return 1            # answer
        else:                   # otherwise
            return 2

A tree *blends* if it sends a missing or unseen value down every branch, as C4.5 does. A row can
then end at several nodes, so the functions return nothing, and record each end with the row's share
of it. At depth d within a function, the variable `share<d>` is the fraction of the row that reached
the split, and `gap<d>` says whether its value is one that is blended.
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

# Parsers limit nesting, and compilers are slow on long functions. So a subtree gets a function of
# its own once it has this depth or this many nodes. The last is the most calls that may be nested.
_FUNCTION_DEPTH, _FUNCTION_NODES, _MAX_CALLS = 20, 500, 700


class Program(ABC):
    """Writes one model as source code in one language.

    To add a language, subclass this and supply:

    - every syntax attribute below. Those with placeholders go through `str.format`, so a literal
      brace is doubled in them;
    - the methods `term`, `comment` and `tables`, and `remark` if its tests need explaining;
    - a template, whose code starts each row at the function of node 0, with a share of 1 if the
      tree blends. `source` lists the values that it receives.

    The names `share<d>` and `gap<d>` are fixed, because this class writes them too. For a language
    whose rows are dicts, `dynamic_languages.Script` already has `term` and `tables`.
    """

    template: str
    """The name of the Jinja template, in the `templates` folder beside this file."""
    words: tuple[str, str, str]
    """The language's "and", "or" and "false". The two operators include their spaces: " && "."""
    indent: str
    """One level of indentation."""
    function: str
    """The first line of a function that returns a node's number. {0} is the node it starts at."""
    blending_function: str
    """The same for a tree that blends. It also takes `share0`, and somewhere to record the ends."""
    opening: str
    """The line that opens an `if` block. {0} is the test."""
    otherwise: str
    """The line that closes an `if` block and opens its `else`. It is used as it is, unformatted."""
    closing: str
    """The line that closes a block or a function, unformatted. Empty if indentation does that."""
    answer: str
    """The statement that returns the node where the row ends. {0} is that node's number."""
    hand_over: str
    """The statement that returns the result of another function. {0} is the node it starts at."""
    let_blend: str
    """For blending: declares the boolean `gap{0}`. {0} is the depth, and {1} the test."""
    let_share: str
    """For blending: declares the float `share{0}`. {0} is the depth, and {1} the value."""
    part: str
    """For blending: the expression `share{0}` × ({1} if `gap{0}` else 1).

    {0} is the depth, and {1} is the branch's share of the split's training weight.
    """
    add_end: str
    """For blending, in place of `answer`: records that share {1} of the row ends at node {0}."""
    add_ends: str
    """For blending, in place of `hand_over`: calls the function of node {0} with the share {1}."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.columns = fitted, fitted.schema.columns
        self.blends = isinstance(fitted.shape, Tree) and fitted.shape.blends
        self.ends: list[int] = []
        """The nodes at which a row can end, once `functions` has run."""

    @abstractmethod
    def term(self, index: int, term: Term) -> str:
        """The expression for one comparison of the row's value in schema column `index`."""

    @abstractmethod
    def comment(self, text: str) -> str:
        """Printable text as a comment that can end a line, with the space before it.

        The text may be the user's, so anything that would close the comment must be made harmless.
        """

    @abstractmethod
    def tables(self) -> dict[str, Any]:
        """The template's values that are particular to this language. `ends` is complete by now."""

    def remark(self, conditions: Iterable[Condition]) -> str:
        """A comment to follow a test that is hard to read as code. By default there is none."""
        return ""

    def source(self, **values: Any) -> str:
        """The whole program. The template receives `values`, the result of `tables`, and:

        - `heading`: a comment that describes the model.
        - `functions`: the text of each function.
        - `blends`, `has_classes`: whether the tree blends, and whether it predicts a class.
        - `kinds`: the set of kinds of the tested columns, such as "number" and "date".
        - `merits`, `tie`, `favoured`: what `outcomes.choose_classes` needs to choose a class from
          blended probabilities. `merits` is transposed, to a list per predicted class.
        """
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
        """Yield the lines of each function. A function comes before its caller, as C requires."""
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
        """The statement for a row that ends at `node`, which is also added to `ends`."""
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
        """The body of the function that starts at node `head`. It calls those of other `heads`."""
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
                call = self.add_ends if self.blends else self.hand_over
                yield margin + call.format(node, share)
            elif self.blends:
                if depth:
                    yield margin + self.let_share.format(depth, share)
                todo += reversed(list(self._blending_split(tree, node, depth, margin)))
            else:
                todo += reversed(list(self._split(node, depth, margin)))

    def _split(self, node: int, depth: int, margin: str) -> Iterator[Any]:
        """Yield the lines of a split, and (child, depth, share) where a child's code belongs.

        Every branch returns, so the last needs no test. A "child" that is the node itself stands
        for the rows that fit no branch, and so end here.
        """
        ways = fork_at(self.fitted, node).ways
        for place, (condition, child) in enumerate(ways):
            is_last = place == len(ways) - 1
            if child == node:
                yield margin + self._end(node)
                return
            line = self.otherwise if is_last else self.opening.format(self._test([condition]))
            yield margin + line + self.remark([condition])
            yield child, depth + 1, ""
            # `otherwise` closes the block before it, so that block takes no `closing`. If the
            # last way ends at this node itself, no `otherwise` is written.
            if self.closing and (is_last or place < len(ways) - 2 or ways[-1].node == node):
                yield margin + self.closing

    def _blending_split(self, tree: Tree, node: int, depth: int, margin: str) -> Iterator[Any]:
        """Like `_split`, but each branch has its own `if`, since a row may enter several."""
        ways, when_blended = fork_at(self.fitted, node)
        if when_blended:
            yield margin + self.let_blend.format(depth, self._test([when_blended]))
        for condition, child in ways:
            test, share = self._test([condition]), f"share{depth}"
            if when_blended and child != node:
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
    """The nodes that start a function, chosen so that no function is too deep or too long."""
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
    """Join items into lines of about `width` characters that begin with `margin`.

    Each item is followed by a comma.
    """
    lines = [margin]
    for item in items:
        if len(lines[-1]) + len(item) >= width and lines[-1] != margin:
            lines.append(margin)
        lines[-1] += f"{item}, "
    return "\n".join(line.rstrip() for line in lines)
