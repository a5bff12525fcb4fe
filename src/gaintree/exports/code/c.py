"""A model as one C99 header, which C++ can include too."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.exports.code.nested_if import Program, wrapped
from gaintree.exports.predicates import Term, identifiers, last_moment, rates_at, runs
from gaintree.exports.spellings import all_spellings
from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.condition import Condition
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text, show, show_time
from gaintree.model.text.wording import describe

# Keywords of C and C++, and the macros in lower case that common headers and compilers define.
_RESERVED = re.compile(
    "align(as|of)|and(_eq)?|asm|auto|bit(and|or)|bool|break|case|catch|char(\\d+_t)?|class|compl"
    "|complex|concept|const(eval|expr|init)?|continue|co_\\w+|decltype|default|delete|do|double"
    "|else|enum|errno|explicit|export|extern|false|far|float|for|friend|goto|i386|if|imaginary"
    "|inline|int|interface|linux|long|math_errhandling|mutable|namespace|near|new|noexcept"
    "|noreturn|not(_eq)?|nullptr|operator|or(_eq)?|private|protected|public|register|requires"
    "|restrict|return|short|signed|sizeof|small|static(_assert)?|std(in|out|err)|struct|sun|switch"
    "|template|this|thread_local|throw|true|try|type(def|id|name|of\\w*)|union|unix|unsigned|using"
    "|virtual|void|volatile|wchar_t|while|xor(_eq)?|\\w+_cast"
)
_NOT_PLAIN = re.compile(r'["\\]|(?<=\?)\?')  # ?? would start a trigraph
_COMMENT_TRAPS = re.compile(r"\*(?=/)|/(?=\*)|\?(?=\?)")
_CATEGORY_TESTS = {
    "missing": "== {0}_MISSING",
    "known": "!= {0}_MISSING",
    "unseen": "== {0}_UNSEEN",
    "seen": "!= {0}_UNSEEN",
}


class _C(Program):
    template = "header.h.jinja"
    words = (" && ", " || ", "0")
    indent = "    "
    opening, otherwise, closing = "if ({0}) {{", "} else {", "}"
    answer = "return {0};"
    let_blend = "const int gap{0} = {1};"
    let_share = "const double share{0} = {1};"
    part = "share{0} * (gap{0} ? {1} : 1)"

    def __init__(self, fitted: Fitted, prefix: str) -> None:
        super().__init__(fitted)
        self.prefix = prefix
        name, row = f"{prefix}_from_node_{{0}}", f"const {prefix}_coded *x"
        self.function = f"static inline int {name}({row}) {{{{"
        self.blending_function = f"static inline void {name}({row}, double share0, double *p) {{{{"
        self.hand_over = f"return {name}(x);"
        self.add_end = f"{prefix}_add(p, {{0}}, {{1}});"
        self.add_ends = f"{name}(x, {{1}}, p);"
        self.fields = identifiers(fitted, is_ascii=True, is_reserved=_RESERVED.fullmatch)

    def term(self, index: int, term: Term) -> str:
        (op, value), cell, kind = term, f"x->{self.fields[index]}", self.columns[index].kind
        if kind == "category":
            return self._category_term(cell, op, value)
        if value is None:
            return f"isnan({cell})" if op == "missing" else f"!isnan({cell})"
        if kind == "date":
            moment = last_moment(value)
            parts = ", ".join(map(str, moment.timetuple()[:5]))
            seconds = f"{moment.second}.{moment.microsecond:06}".rstrip("0").rstrip(".")
            return f"{cell} {op} {self.prefix}_date({parts}, {seconds})"
        if kind == "time":
            parts = ", ".join([*show_time(value).split(":"), "0"][:3])
            parts = re.sub(r"(?<![.\d])0(?=\d)", "", parts)  # 08 would be octal
            return f"{cell} {op} {self.prefix}_time({parts})"
        return f"{cell} {op} {_literal(value)}"

    def _category_term(self, cell: str, op: str, codes: list[int] | None) -> str:
        if codes is None:
            return f"{cell} {_CATEGORY_TESTS[op].format(self.prefix.upper())}"
        tests = [
            f"{cell} == {first}" if first == last else f"({cell} >= {first} && {cell} <= {last})"
            for first, last in runs(codes)
        ]
        test = tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"
        if op == "in":
            return test
        test = f"!{test}" if test[0] == "(" else test.replace("==", "!=")
        return (
            test if op == "outside" else f"({self._category_term(cell, 'known', None)} && {test})"
        )

    def comment(self, text: str) -> str:
        return " /* " + _COMMENT_TRAPS.sub(r"\g<0> ", text) + " */"

    def remark(self, conditions: Iterable[Condition]) -> str:
        """Categories are compared by code, so the comment names them."""
        tests = [
            describe(condition, self.fitted.schema, max_categories=8)
            for condition in conditions
            if self.columns[condition.column].kind == "category"
        ]
        return self.comment(" and ".join(tests)) if tests else ""

    def tables(self) -> dict[str, Any]:
        fitted = self.fitted
        tables = {
            "p": self.prefix,
            "P": self.prefix.upper(),
            "inputs": list(map(self._input, fitted.used_columns)),
            "answers": wrapped(map(_literal, fitted.answers.tolist()), self.indent),
        }
        label_type, classes = _labels(fitted.schema.classes)
        rates, starts = [], [0] * (len(fitted.answers) + 1)
        for node, found in zip(self.ends, rates_at(fitted, self.ends), strict=True):
            rates += [f"{{{code}, {rate}}}" for code, rate in found.items()]
            starts[node + 1] = len(found)
        return tables | {
            "label_type": label_type,
            "n_classes": len(classes),
            "classes": wrapped(classes, self.indent),
            "rates": wrapped(rates, self.indent),
            "starts": wrapped(map(str, accumulate(starts)), self.indent),
        }

    def _input(self, index: int) -> dict[str, Any]:
        column, field = self.columns[index], self.fields[index]
        notes = [show(column.name)] * (field != column.name)
        notes += [f"from {self.prefix}_{column.kind}"] * (column.kind in ("date", "time"))
        notes += [f"in {show(column.reading['unit'])}"] if column.units else []
        facts: dict[str, Any] = {"field": field, "kind": column.kind}
        facts["missing"] = list(map(_literal, column.missing_numbers))
        facts["note"] = self.comment("; ".join(notes)) if notes else ""
        if column.kind == "category":
            if any("\0" in str(category) for category in column.categories):
                raise GaintreeError(
                    _(
                        "A category of {column!r} contains a NUL character, which a C string "
                        "cannot contain. Remove the character and fit again."
                    ).format(column=column.name)
                )
            # Code-point order is the order of UTF-8 bytes, and so strcmp's.
            known = sorted(all_spellings(column).items())
            facts["count"] = len(known)
            facts["categories"] = wrapped(
                (f"{{{_literal(t)}, {c}}}" for t, c in known), self.indent
            )
        return facts


def _literal(value: Category) -> str:
    if isinstance(value, str):
        text = _NOT_PLAIN.sub(r"\\\g<0>", value)
        spelled = (
            c if c.isprintable() else "".join(f"\\{b:03o}" for b in c.encode()) for c in text
        )
        return f'"{"".join(spelled)}"'
    if isinstance(value, float):
        return repr(value).replace("inf", "INFINITY")
    return category_text(value)


def _labels(classes: tuple[Category, ...]) -> tuple[str, list[str]]:
    """The C type that holds every class, and their literals. Mixed types become text."""
    types = set(map(type, classes))
    if types == {bool}:
        return "bool", list(map(_literal, classes))
    if types == {int} and all(abs(int(label)) < 2**63 for label in classes):
        return "long long", list(map(_literal, classes))
    if types in ({float}, {float, int}):
        return "double", [_literal(float(label)) for label in classes]
    return "const char *", [_literal(category_text(label)) for label in classes]


def as_c(fitted: Fitted, prefix: str) -> str:
    """A header that defines the struct `gaintree_row` and `gaintree_predict(&row)`."""
    return _C(fitted, prefix).source()
