"""A condition in PMML's two forms: the predicate of a node, and an expression."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from gaintree.exports.pmml.inputs import Input
from gaintree.exports.pmml.markup import apply, constant, escaped, folded, number, ref
from gaintree.exports.predicates import Term, alternatives
from gaintree.model.condition import CategorySet, Condition

_OPERATORS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_PRESENCE = {"missing": "isMissing", "known": "isNotMissing"}
# Evaluators disagree on how an array escapes these, so such a value gets a test of its own.
_UNFIT_FOR_ARRAYS = re.compile(r'["\\]|[^\S ]|^ | $|  |^$')


class Conditions:
    """A comparison with a missing value is unknown, which a node takes as false."""

    def __init__(self, inputs: Mapping[int, Input]) -> None:
        self._inputs = inputs
        self._fields = {index: escaped(given.field) for index, given in inputs.items()}
        self.refs = {index: ref(given.field) for index, given in inputs.items()}
        self.predicate = _cached_for_categories(self._predicate)
        self.expression = _cached_for_categories(self._expression)

    def conjunction(self, conditions: Iterable[Condition]) -> str:
        return _compound("and", list(map(self.predicate, conditions)))

    def unreadable(self) -> str | None:
        """Whether some cell holds text that could not be read. None if no cell can."""
        tests = [
            _compound(
                "and",
                [
                    _presence(escaped(given.column.name), "known"),
                    _presence(escaped(given.read), "missing"),
                ],
            )
            for given in self._inputs.values()
            if given.read
        ]
        return _compound("or", tests) if tests else None

    def _predicate(self, condition: Condition) -> str:
        index = condition.column
        options = alternatives(condition, self._inputs[index].column)
        tests = [_compound("and", [self._test(index, term) for term in terms]) for terms in options]
        return _compound("or", tests)

    def _test(self, index: int, term: Term) -> str:
        op, field, given = term.op, self._fields[index], self._inputs[index]
        if op in _OPERATORS:
            return _simple(field, _OPERATORS[op], number(term.value))
        if op in _PRESENCE:
            return _presence(field, op)
        if op in ("seen", "unseen"):
            return _simple(escaped(given.seen), "equal", "1" if op == "seen" else "0")
        test = _membership(field, given.literals(term.value), op == "in", given.is_text)
        if op == "outside":
            return _compound("or", [test, self._test(index, Term("missing"))])
        return test

    def _expression(self, condition: Condition) -> str | None:
        """The condition for a value that is not missing, or None if no such value passes."""
        index = condition.column
        options = [
            folded("and", [self._function(index, term) for term in terms])
            for terms in alternatives(condition, self._inputs[index].column)
            if terms[0].op != "missing"
        ]
        return folded("or", options) if options else None

    def _function(self, index: int, term: Term) -> str:
        op, given = term.op, self._inputs[index]
        if op in _OPERATORS:
            return apply(_OPERATORS[op], self.refs[index], constant(term.value))
        if op in _PRESENCE:
            return apply(_PRESENCE[op], self.refs[index])
        if op in ("seen", "unseen"):
            return apply("equal", ref(given.seen), constant(op == "seen"))
        among = given.is_among(term.value)
        return among if op == "in" else apply("not", among)


def _cached_for_categories(write: Callable[[Condition], Any]) -> Callable[[Condition], Any]:
    """`write` with a cache for sets of categories, which recur in a tree more than thresholds."""
    cached = cache(write)
    return lambda condition: (cached if isinstance(condition, CategorySet) else write)(condition)


def _presence(field: str, op: str) -> str:
    return f'<SimplePredicate field="{field}" operator="{_PRESENCE[op]}"/>'


def at_most(field: str, value: float) -> str:
    return _simple(escaped(field), "lessOrEqual", number(value))


def _simple(field: str, operator: str, value: str) -> str:
    return f'<SimplePredicate field="{field}" operator="{operator}" value="{value}"/>'


def _compound(operator: str, tests: list[str]) -> str:
    if len(tests) == 1:
        return tests[0]
    if not tests:
        return "<True/>" if operator == "and" else "<False/>"
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(tests)}</CompoundPredicate>'


def _membership(field: str, values: list[str], is_in: bool, is_text: bool) -> str:
    apart = values if len(values) == 1 else list(filter(_UNFIT_FOR_ARRAYS.search, values))
    tests = [_simple(field, "equal" if is_in else "notEqual", escaped(value)) for value in apart]
    if len(apart) < len(values):
        listed = [escaped(value) for value in values if not _UNFIT_FOR_ARRAYS.search(value)]
        members = " ".join(f'"{value}"' if is_text else value for value in listed)
        operator = "isIn" if is_in else "isNotIn"
        tests.append(
            f'<SimpleSetPredicate field="{field}" booleanOperator="{operator}">'
            f'<Array n="{len(listed)}" type="{"string" if is_text else "real"}">{members}</Array>'
            "</SimpleSetPredicate>"
        )
    return _compound("or" if is_in else "and", tests)
