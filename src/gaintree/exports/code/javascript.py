"""A model as an ES module."""

import json
import re
from typing import ClassVar

from gaintree.exports.code.dynamic_languages import Script
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted

_MARKUP = re.compile(r"<(?=[/!a-zA-Z])")
"""What could end, or confuse, a <script> element that holds the module."""


class _JavaScript(Script):
    template = "module.js.jinja"
    words = (" && ", " || ", "false")
    indent = "  "
    function = "function fromNode{0}(x) {{"
    blending_function = "function fromNode{0}(x, share0, ends) {{"
    opening, otherwise, closing = "if ({0}) {{", "} else {", "}"
    answer = "return {0};"
    hand_over = "return fromNode{0}(x);"
    let_blend = "const gap{0} = {1};"
    let_share = "const share{0} = {1};"
    part = "share{0} * (gap{0} ? {1} : 1)"
    add_end = "ends.push([{0}, {1}]);"
    add_ends = "fromNode{0}(x, {1}, ends);"

    readers: ClassVar = {"date": "iso", "time": "clock"}
    number_tests: ClassVar = {"missing": "Number.isNaN({0})", "known": "!Number.isNaN({0})"}
    category_tests: ClassVar = {
        "missing": "{0} === null",
        "known": "{0} !== null",
        "unseen": "{0} === UNSEEN",
        "seen": "{0} !== UNSEEN",
        "=": "{0} === {1}",
        "!=": "{0} !== {1}",
        "outside": "![{1}].includes({0})",
        "in": "[{1}].includes({0})",
        "not in": "![{1}, null].includes({0})",
    }

    def literal(self, value: Category | None) -> str:
        if isinstance(value, int) and abs(value) > 2**53:
            return f"{value}n"
        text = json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())
        return _MARKUP.sub(r"\\u003c", text)

    def comment(self, text: str) -> str:
        return " // " + _MARKUP.sub("< ", text)


def as_javascript(fitted: Fitted, trace: bool = False) -> str:
    """A module that exports `predict(row)` and, for classes, `predictProba(row)` and `classes`.

    With `trace`, it also exports `trace(row)`: `{label, probabilities, nodes: [[id, share], ...]}`.
    The text is safe inside a <script> element.
    """
    return _JavaScript(fitted).source(trace=trace)
