"""A model as if-then rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from gaintree.document import Block, Grid, ListDocument, to_html
from gaintree.explain.paths import Path, met_paths, met_stopping_path, paths, stopping_path
from gaintree.language import ENGLISH, _, current_language, language_held, speaking
from gaintree.model.column import Category
from gaintree.model.condition import Condition
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import (
    join_clauses,
    show,
    show_amount,
    show_estimate,
    show_share,
)
from gaintree.model.targets import TargetKind
from gaintree.model.text.labels import (
    fallback_text,
    predicted_text,
    rate_remarks,
    shortening_remarks,
    show_rates,
)
from gaintree.model.text.wording import CATEGORIES_PRINTED, Wording, join_tests, word

_RULES_IN_A_PREVIEW = 100


class _Wordings:
    """Rules share most of their conditions, so each is worded once in a language."""

    def __init__(self, fitted: Fitted) -> None:
        self.schema, self._flags = fitted.schema, fitted.flags
        self._known: dict[tuple[Any, ...], dict[Condition, Wording]] = {}

    def of(self, path: Path, exactly: bool, max_categories: int | None = None) -> list[Wording]:
        known = self._known.setdefault((current_language(), exactly, max_categories), {})
        worded = partial(word, max_categories=max_categories, flags=() if exactly else self._flags)
        return [known.get(c) or known.setdefault(c, worded(c, self.schema)) for c in path]


@dataclass(frozen=True, repr=False)
class Rule:
    """If all of `conditions` hold, then `target` is `prediction`.

    Its attributes are the same in every language. It prints in the current one.
    """

    node: int
    """The id that `Model.apply` gives the rows that this rule answers."""
    target: str
    prediction: Category
    support: float
    """Training rows behind the answer. For a tree's "otherwise" rule, all that reached the node."""
    weight: float
    """As the learner weighed them. Class weights count in none of the figures below."""
    confidence: float | None
    """The share of their weight in the predicted class. None for regression."""
    lift: float | None
    """Confidence over that class's share of the whole table."""
    deviation: float | None
    """For regression, the root mean squared error of those rows."""
    positive: Category | None
    """The model's class of interest."""
    rate: float
    """Its share of those rows; without one, `confidence`; for regression, their mean."""
    expected: float
    """What to expect of `rate` on new rows."""
    is_otherwise: bool
    _path: Path
    """Of `conditions`."""
    _met: Path | None
    """Of `premise`. None if only a missing or unseen value leads here, which is said once for all
    rules."""
    _wordings: _Wordings = field(compare=False)

    @cached_property
    def premise(self) -> str:
        """In the tree's own words, which name only what training rows brought this way."""
        with speaking(ENGLISH):
            return self._tests()

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """The exact conditions, which also say whether missing and unseen values pass."""
        with speaking(ENGLISH):
            return tuple(wording.text for wording in self._wordings.of(self._path, True))

    @property
    def _is_printed(self) -> bool:
        return self._met is not None

    def _tests(self, exactly: bool = False, max_categories: int | None = None) -> str:
        path = self._path if exactly or self._met is None else self._met
        return join_tests(self._wordings.of(path, exactly, max_categories))

    @property
    def answer(self) -> str:
        return self._kind.show_prediction(self.prediction)

    @property
    def _kind(self) -> TargetKind:
        return self._wordings.schema.target_kind

    def evidence(self) -> dict[str, str]:
        facts = {_("support"): show_amount(self.support)}
        if abs(self.weight - self.support) > 1e-9 * self.support and not self._kind.has_exposure:
            facts[_("weight")] = show_amount(self.weight)
        if self.confidence is not None:
            facts[_("confidence")] = show_share(self.confidence)
        if self.lift is not None:
            facts[_("lift")] = f"{self.lift:.2f}"
        if self.deviation is not None:
            facts[_("standard deviation")] = show_estimate(self.deviation)
        return facts

    def rates(self) -> tuple[str, str, str]:
        """What `rate` is of, the rate, and the one to expect if that differs."""
        subject = self._kind.rate_subject(
            self.prediction if self.positive is None else self.positive
        )
        return subject, *show_rates(self.rate, self.expected, self._kind)

    def __repr__(self) -> str:
        tests = self._tests(max_categories=CATEGORIES_PRINTED)
        start = _("if {tests} then").format(tests=tests) if self._path else _("always")
        if self.is_otherwise:
            start = join_clauses([_("otherwise"), *[start] * bool(self._path)])
        facts = [join_clauses(f"{name} {value}" for name, value in self.evidence().items())]
        label, seen, expected = self.rates()
        if expected:
            phrase = self._kind.words().seen_and_expected
            facts.append(phrase.format(label=label, seen=seen, expected=expected))
        elif self.positive is not None:
            facts.append(_("{label}: {rate}").format(label=label, rate=seen))
        evidence = _("; ").join(facts)
        return f"{start} {predicted_text(self._wordings.schema)} = {self.answer}  [{evidence}]"


class Rules(ListDocument[Rule]):
    """One rule per leaf, or a learned rule list.

    Attributes
    ----------
    otherwise : tuple of Rule
        For rows that end at an inner node, or that meet no rule of a list. They are among the
        records, but `len` and iteration leave them out.
    """

    def __init__(self, rules: Sequence[Rule], fitted: Fitted) -> None:
        self.entries = tuple(rule for rule in rules if not rule.is_otherwise)
        others = (rule for rule in rules if rule.is_otherwise)
        self.otherwise = tuple(sorted(others, key=lambda rule: not rule._is_printed))
        self._printed = self.entries + tuple(rule for rule in self.otherwise if rule._is_printed)
        self._fitted = fitted

    def _numbered(self, limit: int | None) -> Iterator[tuple[int, Rule]]:
        return enumerate(self._printed[:limit], 1)

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per rule, those of `otherwise` last."""
        return [
            {
                "rule": number,
                "node": rule.node,
                "premise": rule.premise,
                "conditions": list(rule.conditions),
                "prediction": rule.prediction,
                "support": rule.support,
                "weight": rule.weight,
                "confidence": rule.confidence,
                "lift": rule.lift,
                **({} if rule.deviation is None else {"deviation": rule.deviation}),
                "rate": rule.rate,
                "expected": rule.expected,
                "otherwise": rule.is_otherwise,
            }
            for number, rule in enumerate(self.entries + self.otherwise, 1)
        ]

    def to_csv(self, raw: bool = False) -> str:
        """The records as CSV. Unless `raw`, text that a spreadsheet would run is marked as text."""
        from gaintree.table import csv_text

        pairs = zip(self.to_dicts(), self.entries + self.otherwise, strict=True)
        records = [
            record | {"premise": rule._tests(), "conditions": rule._tests(exactly=True)}
            for record, rule in pairs
        ]
        return csv_text(records, raw)

    def _footer(self, limit: int | None) -> list[str]:
        count = 0 if limit is None else len(self._printed) - limit
        left_out = [
            _("... and {count:,} more; print the rules to see them all").format(count=count)
        ] * (count > 0)
        nodes = (rule.node for rule in self.entries + self.otherwise)
        remarks = [*rate_remarks(self._fitted, nodes), fallback_text(self._fitted)]
        return left_out + list(filter(None, remarks))

    def blocks(self, limit: int | None = None) -> list[Block]:
        rules = [(number, rule, rule.evidence()) for number, rule in self._numbered(limit)]
        names = max((list(facts) for *__, facts in rules), key=len)
        first, rates = rules[0][1], [rule.rates() for _number, rule, _facts in rules]
        differ = any(expected for *__, expected in rates)
        headings = first._kind.rule_headings(first.positive, differ)
        rows = []
        for (number, rule, facts), (_label, seen, expected) in zip(rules, rates, strict=True):
            start = [_("otherwise")] * rule.is_otherwise + [rule._tests()] * bool(rule._path)
            numbers = [facts.get(name, facts[_("support")]) for name in names]
            numbers += [seen] * (len(headings) > differ) + [expected or seen] * differ
            rows.append([str(number), join_clauses(start) or _("always"), rule.answer, *numbers])
        grid = Grid(
            ["", _("if"), predicted_text(self._fitted.schema), *names, *headings], rows, (1, 2)
        )
        return [_preamble(self._fitted), grid, *self._footer(limit)]

    @language_held()
    def _text(self, limit: int | None) -> str:
        lines = (f"{number}. {rule}" for number, rule in self._numbered(limit))
        footer = [*self._footer(limit), *shortening_remarks(self._fitted, CATEGORIES_PRINTED)]
        return "\n".join([_preamble(self._fitted), *lines, *footer])

    def __str__(self) -> str:
        return self._text(None)

    def __repr__(self) -> str:
        return self._text(_RULES_IN_A_PREVIEW)

    def _repr_html_(self) -> str:
        return to_html(self.blocks(_RULES_IN_A_PREVIEW))


def rules_of(fitted: Fitted) -> Rules:
    schema, outcomes = fitted.schema, fitted.outcomes
    positive = None if fitted.positive is None else schema.classes[fitted.positive]
    seen, expected = (rates.tolist() for rates in fitted.rates())
    worded = _Wordings(fitted)
    rows, weights = outcomes.rows.tolist(), (outcomes.weight * fitted.has_rows).tolist()
    weights = rows if fitted.target_kind.has_exposure else weights
    confidences, lifts, deviations = fitted.target_kind.strengths(
        fitted.observed, fitted.answers, fitted.class_totals
    )
    rules = []
    for node, path, met, is_otherwise in _endings(fitted):
        rule = Rule(
            node,
            schema.target.name,
            fitted.labels[node],
            rows[node],
            weights[node],
            confidences[node],
            lifts[node],
            deviations[node],
            positive,
            seen[node],
            expected[node],
            is_otherwise,
            path,
            met,
            worded,
        )
        rules.append(rule)
    return Rules(rules, fitted)


def _endings(fitted: Fitted) -> Iterator[tuple[int, Path, Path | None, bool]]:
    """Each rule's node, its exact path, its path in the tree's own words, and `is_otherwise`."""
    shape = fitted.shape
    for (node, path), (_node, met) in zip(paths(fitted), met_paths(fitted), strict=True):
        if isinstance(shape, RuleList):
            yield node, path, met, node == shape.n_leaves
        elif not shape.n_children[node]:
            yield node, path, met, False
        elif stop := stopping_path(shape, fitted.schema, node, path):
            yield node, stop, met_stopping_path(shape, fitted.schema, node, met), True


def _preamble(fitted: Fitted) -> str:
    target = show(fitted.schema.target.name)
    if isinstance(fitted.shape, RuleList):
        return _(
            "Rules for {target}. The first rule that matches a row makes the prediction."
        ).format(target=target)
    return _("Rules for {target}. No row matches more than one rule.").format(target=target)
