"""A model as a Python module that needs only the standard library."""

from math import isinf
from typing import ClassVar

from gaintree.exports.code.dynamic_languages import Script
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted


class _Python(Script):
    template = "module.py.jinja"
    words = (" and ", " or ", "False")
    indent = "    "
    function = "def _from_node_{0}(x):"
    blending_function = "def _from_node_{0}(x, share0, ends):"
    opening, otherwise, closing = "if {0}:", "else:", ""
    answer = "return {0}"
    hand_over = "return _from_node_{0}(x)"
    let_blend = "gap{0} = {1}"
    let_share = "share{0} = {1}"
    part = "share{0} * ({1} if gap{0} else 1)"
    add_end = "ends.append(({0}, {1}))"
    add_ends = "_from_node_{0}(x, {1}, ends)"

    readers: ClassVar = {"date": "_iso", "time": "_clock"}
    number_tests: ClassVar = {"missing": "isnan({0})", "known": "not isnan({0})"}
    category_tests: ClassVar = {
        "missing": "{0} is None",
        "known": "{0} is not None",
        "unseen": "{0} is _UNSEEN",
        "seen": "{0} is not _UNSEEN",
        "=": "{0} == {1}",
        "!=": "{0} != {1}",
        "outside": "{0} not in {{{1}}}",
        "in": "{0} in {{{1}}}",
        "not in": "{0} not in {{{1}, None}}",
    }

    def literal(self, value: Category | None) -> str:
        if isinstance(value, float) and isinf(value):
            return f'float("{value}")'
        text = repr(value)
        return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text

    def comment(self, text: str) -> str:
        return f"  # {text}"


def as_python(fitted: Fitted) -> str:
    """A module that defines `predict(row)` and, for classes, `predict_proba(row)`."""
    return _Python(fitted).source()
