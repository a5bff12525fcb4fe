"""Why one row gets its answer."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gaintree.document import Block, Document, Listing
from gaintree.errors import GaintreeError
from gaintree.explain.alternatives import Cell, own_cells
from gaintree.explain.values import OwnValues, stated
from gaintree.explain.what_if import WhatIf, WhatIfs
from gaintree.language import ENGLISH, _, speaking
from gaintree.model.column import UNSEEN, Category
from gaintree.model.condition import Condition, Interval, branch_conditions
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import (
    aside,
    class_text,
    join_clauses,
    join_sentences,
    show_amount,
    show_share,
)
from gaintree.model.targets.numbers.kind import Numeric
from gaintree.model.text.labels import (
    branch_texts,
    facts_of,
    outcome_text,
    policy_remarks,
    predicted_text,
    split_text,
    training_conditions,
)
from gaintree.model.text.wording import Wording, word
from gaintree.model.tree import BLEND, STOP, Tree
from gaintree.predict import Predictor
from gaintree.table import read_cells, read_table

_CATEGORIES_NAMED, _CLASSES_NAMED, _MAX_INDENT = 8, 8, 20


@dataclass(frozen=True)
class Check:
    """One test that the row met."""

    node: int
    column: str
    value: Category | None
    """The row's own; None if missing."""
    condition: str | None
    """The branch taken. None if the row found no branch, or took them all."""
    status: str
    """"known", "missing" or "unseen"."""
    share: float
    """How much of the row came here: 1 unless it was blended above."""


@dataclass(frozen=True)
class Ending:
    """A node, or a rule, that answered."""

    node: int
    share: float
    prediction: Category
    support: float
    weight: float
    counts: dict[Category, float]
    """Training weight per class; empty for regression."""


@dataclass(frozen=True, repr=False)
class Explanation(Document):
    """The tests that a row passed, and the training rows behind its answer."""

    target: str
    prediction: Category
    probabilities: dict[Category, float]
    tests: tuple[Check, ...]
    endings: tuple[Ending, ...]
    """Several only where C4.5 blends branches."""
    _follow: Callable[[], "_Trail"] = field(compare=False)
    """Follows the row again, so that its lines are in the language of the moment."""
    _what_ifs: WhatIfs = field(compare=False)

    @property
    def what_if(self) -> list[WhatIf]:
        """The fewest changes that give another answer. They are found when first asked for."""
        return list(self._what_ifs.found)

    @property
    def is_blended(self) -> bool:
        return len(self.endings) > 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "prediction": self.prediction,
            "probabilities": dict(self.probabilities),
            "tests": [asdict(test) for test in self.tests],
            "endings": [asdict(ending) for ending in self.endings],
            "what_if": [asdict(suggestion) for suggestion in self.what_if],
        }

    def blocks(self) -> tuple[Block, ...]:
        trail = self._follow()
        answer = trail.fitted.target_kind.show_prediction(self.prediction)
        subject = predicted_text(trail.fitted.schema)
        opening = _("{target} = {answer}, because:").format(target=subject, answer=answer)
        grounds = _grounds(trail.fitted, trail.endings, self.probabilities)
        return (opening, Listing(trail.lines), *grounds, *self._what_ifs.blocks())


def explain_row(predictor: Predictor, row: Any, absent: Collection[str] = ()) -> Explanation:
    """`row` is a dict, a pandas Series, a list of values, or a table of one row."""
    fitted, schema = predictor.fitted, predictor.fitted.schema
    table = read_table(_as_table(row), expected=schema)
    if table.n_rows != 1 and not (isinstance(row, Mapping) and not row):
        raise GaintreeError(
            _(
                "explain takes one row, but was given {count:,}. For a whole table, use "
                "`gaintree predict MODEL DATA --why`."
            ).format(count=table.n_rows)
        )
    if not table.names:  # a model without tests can answer the empty row
        table = read_table([{schema.target.name: None}])
    cells = read_cells(table, schema, fitted.used_columns)
    routed = predictor.route(cells)
    prediction = predictor.labels(routed).tolist()[0]
    own = own_cells(fitted, cells, OwnValues(schema, table, cells))
    follow = partial(_Trail, predictor, own, int(routed.nodes[0]))
    with speaking(ENGLISH):
        trail = follow()
    rates = predictor.probabilities(routed)[0].tolist()
    probabilities = dict(zip(schema.classes, rates, strict=True))
    found = tuple(trail.checks), tuple(trail.endings), follow, WhatIfs(predictor, own, absent)
    return Explanation(schema.target.name, prediction, probabilities, *found)


def _as_table(row: Any) -> Any:
    if hasattr(row, "_asdict"):
        return [row._asdict()]
    if isinstance(row, Mapping):
        return [dict(row)]
    if type(row).__name__ == "Series":
        is_named = hasattr(row, "iloc") and any(isinstance(label, str) for label in row.index)
        return [dict(row) if is_named else list(row)]
    if isinstance(row, np.ndarray) and row.ndim == 1 and not row.dtype.names:
        return row[None, :]
    if isinstance(row, list | tuple) and row:
        return row if isinstance(row[0], Mapping | list | tuple | np.ndarray) else [list(row)]
    return row


class _Trail:
    """Follows one row through a model, and writes down what happens to it."""

    def __init__(self, predictor: Predictor, own: Mapping[int, Cell], last: int) -> None:
        self._predictor, self.fitted = predictor, predictor.fitted
        self._own = own
        self.checks: list[Check] = []
        self.endings: list[Ending] = []
        self.lines: list[str] = []
        if isinstance(shape := self.fitted.shape, RuleList):
            self._try_rules(shape, last)
        else:
            self._descend(shape)

    def _fact(self, index: int) -> tuple[str, str]:
        """The row's value in words, and its status."""
        column, value = self.fitted.schema.columns[index], self._own[index].value
        is_unseen = column.has_categories and self._own[index].encoded == UNSEEN
        status = "missing" if value is None else "unseen" if is_unseen else "known"
        return stated(column, value, is_unseen), status

    def _check(self, node: int, index: int, test: str | None, share: float) -> tuple[str, str]:
        fact, status = self._fact(index)
        name = self.fitted.schema.columns[index].name
        self.checks.append(Check(node, name, self._own[index].value, test, status, share))
        return fact, status

    def _end(self, node: int, share: float, indent: str) -> None:
        fitted = self.fitted
        outcomes, has_rows = fitted.outcomes, fitted.has_rows[node]
        amounts = (outcomes.counts(np.array([node]))[0] * has_rows).tolist()
        counts = dict(zip(fitted.schema.classes, amounts, strict=True))
        rows, weight = float(outcomes.rows[node]), float(outcomes.weight[node] * has_rows)
        self.endings.append(Ending(node, share, fitted.labels[node], rows, weight, counts))
        self.lines.append(f"{indent}-> {outcome_text(fitted, node)}")

    def _words(self, condition: Condition) -> Wording:
        """A flag that is neither 0 nor 1 in this row gets the threshold that decided."""
        own = self._own[condition.column].value
        flags = self.fitted.flags if own in (0, 1, None) else ()
        return word(condition, self.fitted.schema, max_categories=_CATEGORIES_NAMED, flags=flags)

    def _try_rules(self, rules: RuleList, matched: int) -> None:
        for number, rule in enumerate(rules.rules[:matched], 1):
            failed = next(c for c in rule if not c.accepts(self._own[c.column].encoded))
            fact, _status = self._fact(failed.column)
            self.lines.append(
                _("rule {number} does not match: it needs {test}, but {fact}").format(
                    number=number, test=self._words(failed).text, fact=fact
                )
            )
        is_default = matched == len(rules.rules) - 1
        self.lines.append(
            _("so the default rule applies")
            if is_default
            else _("rule {number} matches:").format(number=matched + 1)
        )
        for condition in rules.rules[matched]:
            test = self._words(condition)
            fact, _status = self._check(matched, condition.column, test.text, 1.0)
            self.lines.append("  " + _passed(fact, test))
        self._end(matched, 1.0, "")

    def _descend(self, tree: Tree) -> None:
        weight = tree.outcomes.weight
        waiting = [(0, 1.0, 0, "")]
        while waiting:
            node, share, blends, title = waiting.pop()
            indent = "    " * min(blends, _MAX_INDENT)
            if title:
                self.lines.append(indent[2:] + title)
            if not tree.n_children[node]:
                self._end(node, share, indent)
                continue
            index, children = int(tree.column[node]), tree.children(node)
            branch = self._predictor.router.branch_at(node, self._own[index].encoded)
            if branch >= 0:
                line, child = indent + self._take(tree, node, branch, share), children[branch]
                self.lines.append(
                    line + split_text(self.fitted, child) * bool(tree.n_children[child])
                )
                waiting.append((child, share, blends, ""))
                continue
            fact, _status = self._check(node, index, None, share)
            if branch == STOP:
                phrase = _("{fact}: no branch matches, so this node's own prediction is used")
                self.lines.append(indent + phrase.format(fact=fact))
                self._end(node, share, indent)
                continue
            assert branch == BLEND
            phrase = _(
                "{fact}: the row goes down every branch, in proportion to the training weight of "
                "each"
            )
            self.lines.append(indent + phrase.format(fact=fact))
            tests = branch_texts(self.fitted, node, max_categories=_CATEGORIES_NAMED)
            for child, test in zip(children[::-1], tests[::-1], strict=True):
                part = share * float(weight[child] / weight[node])
                title = _("{share} as if {test}").format(share=show_share(part), test=test)
                waiting.append((child, part, blends + 1, title))
        if tree.n_nodes == 1:
            self.lines.insert(0, _("the tree has no splits"))

    def _take(self, tree: Tree, node: int, branch: int, share: float) -> str:
        condition = branch_conditions(tree, node)[branch]
        index = condition.column
        fact, status = self._check(node, index, self._words(condition).text, share)
        test = self._words(training_conditions(self.fitted, node)[branch])
        is_learned = tree.saw_missing[node]
        if status == "missing" and is_learned:
            if test.is_one_value:
                return fact
            return _(
                "{fact}: the row takes the branch that missing values took in training, {test}"
            ).format(fact=fact, test=test.text)
        if status == "known":
            if isinstance(condition, Interval) or self._own[index].encoded in condition.categories:
                return _passed(fact, test)
            fact = _("{fact}, which no training row at this node had").format(fact=fact)
        return _("{fact}: the row takes the branch with the most training weight, {test}").format(
            fact=fact, test=test.text
        )


def _passed(fact: str, test: Wording) -> str:
    """A test that names only the row's own value would repeat the fact."""
    return fact if test.is_one_value else _("{fact}, so {test}").format(fact=fact, test=test.text)


def _grounds(
    fitted: Fitted, endings: list[Ending], probabilities: dict[Category, float]
) -> Iterator[Block]:
    ending, *others = endings
    observed, node = fitted.observed, ending.node
    if node in fitted.set_answers:
        yield _("This prediction was set by hand, not learned from the training rows.")
    if not (others or ending.support):
        yield _("No row reached this node when the model was last fitted or refreshed.")
        return
    kind = fitted.target_kind
    if isinstance(kind, Numeric):
        yield kind.grounds(facts_of(fitted, node), observed.errors[node] / ending.weight)
    else:
        yield join_sentences(_class_grounds(fitted, node, bool(others), probabilities.values()))


def _class_grounds(
    fitted: Fitted, node: int, is_blended: bool, probabilities: Iterable[float]
) -> Iterator[str]:
    """The sentences on the class counts and probabilities behind the prediction at `node`."""

    def listed(rates: Iterable[float]) -> str:
        leading = _leading(dict(zip(fitted.schema.classes, rates, strict=True)))
        return join_clauses(f"{class_text(label)} {show_share(rate)}" for label, rate in leading)

    observed, answered = fitted.observed, listed(probabilities)
    if is_blended and fitted.class_factors is None:
        yield _("Blended probabilities: {rates}.").format(rates=answered)
    elif is_blended:
        yield _("Blended probabilities, with class_weight: {rates}.").format(rates=answered)
    else:
        amounts, weight = observed.counts(np.array([node]))[0], observed.weight[node]
        counts = join_clauses(
            f"{class_text(label)} {show_amount(count)}{aside(show_share(count / weight))}"
            for label, count in _leading(dict(zip(fitted.schema.classes, amounts, strict=True)))
        )
        if fitted.is_weighted:
            yield _("Training weight there: {counts}.").format(counts=counts)
        else:
            yield _("Training rows there: {counts}.").format(counts=counts)
        expected = listed(observed.probabilities(np.array([node]))[0])
        if expected != listed(amounts / weight):
            yield _("Expected on new rows: {rates}.").format(rates=expected)
        if fitted.class_factors is not None:
            yield _(
                "Probabilities with class_weight, which decide the prediction: {rates}."
            ).format(rates=answered)
    if node not in fitted.set_answers:
        yield from policy_remarks(fitted)
    if fitted.min_rate is not None and fitted.merits is None and node < len(observed.rows) - 1:
        yield _(
            "The rule was learned with a required precision of at least {rate} (min_rate)."
        ).format(rate=show_share(fitted.min_rate))


def _leading(amounts: dict[Category, float]) -> list[tuple[Category, float]]:
    """Largest first. Of many classes, only the largest that occur."""
    ranked = sorted(amounts.items(), key=lambda item: -item[1])
    if len(ranked) <= _CLASSES_NAMED:
        return ranked
    return [item for item in ranked[:_CLASSES_NAMED] if item[1] > 0]
