"""One node of a worked solution, set out as a textbook would."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from gaintree.document import Block, Formulas, Grid, Heading, as_symbol
from gaintree.explain.competing_splits import Branch, Candidate
from gaintree.explain.steps.growth_trace import Step, figure, is_spent, kind_of, listed
from gaintree.explain.steps.phrases import say
from gaintree.learn.settings import Settings
from gaintree.model.schema import Category, Schema
from gaintree.model.wording import Language, show, show_amount, show_estimate

_SYMBOLS = {"entropy": "H", "gini": "Gini", "squared_error": "Var"}
_MAX_TERMS, _MAX_BRANCHES, _MAX_CLASSES, _MAX_WORKED, _MAX_COMPARED = 8, 20, 12, 8, 25
_MAX_TESTS_IN_A_HEADING = 8


def _count(amount: float) -> str:
    return show_amount(amount).replace(",", "")


def _share(part: float, whole: float) -> str:
    return f"({_count(part)}/{_count(whole)})"


def _sum_of(terms: Sequence[str], sign: str) -> str:
    if len(terms) > _MAX_TERMS:
        terms = [*terms[:2], "...", terms[-1]]
    return f" {sign} ".join(terms)


def _entropy_terms(amounts: Iterable[float], whole: float) -> str:
    shares = [_share(amount, whole) for amount in amounts if amount]
    return "-" + _sum_of([f"{share} log2{share}" for share in shares], "-")


def rows_text(rows: float, lang: Language) -> str:
    count = show_amount(rows)
    return say(lang, "one row" if count == "1" else "rows", count=count)


class Worksheet:
    def __init__(self, schema: Schema, settings: Settings, lang: Language) -> None:
        self._schema, self._lang = schema, lang
        self._say, self._figure = partial(say, lang), partial(figure, settings=settings)
        self._kind = kind_of(settings)
        self._symbol = _SYMBOLS[self._kind]
        self._has_average = settings.learner.selection == "c45"
        self.has_ratio = settings.learner.is_multiway
        self._works_ratio = self._has_average or settings.options["criterion"] == "gain_ratio"

    def blocks(self, step: Step) -> Iterator[Block]:
        tests = list(step.path[-_MAX_TESTS_IN_A_HEADING:])
        path = self._say("and").join(["..."] * (len(tests) < len(step.path)) + tests)
        yield Heading(self._say("node" if step.path else "root", node=step.node, path=path), 2)
        space, counts = self._say("space"), self._counts(step)
        if not step.candidates:
            yield counts + space + step.reason
            return
        yield counts + space + self._say("its impurity", impurity=self._say(self._kind))
        yield Formulas([f"{self._symbol}(D) = {self._impurity(step)}"])
        for candidate in self._in_table_order(step, _MAX_WORKED):
            yield from self._candidate(step, candidate)
        if len(step.candidates) > 1:
            yield from self._comparison(step)
        offered = {candidate.column for candidate in step.candidates}
        if idle := [column.name for column in self._schema.columns if column.name not in offered]:
            yield self._say("no split", columns=listed(idle, self._lang))
        yield step.reason + (space + self._children(step.children) if step.children else "")

    def _in_table_order(self, step: Step, count: int) -> list[Candidate]:
        best = sorted(step.candidates, key=lambda c: c.column != step.chosen)[:count]
        return sorted(best, key=lambda candidate: self._schema.index_of[candidate.column])

    def _children(self, children: range) -> str:
        key = "pair" if len(children) == 2 else "range"
        return self._say("children", nodes=self._say(key, first=children[0], last=children[-1]))

    def _counts(self, step: Step) -> str:
        rows = rows_text(step.rows, self._lang)
        if show_amount(step.rows) != show_amount(step.weight):
            rows = self._say("weighing", rows=rows, weight=show_amount(step.weight))
        if not step.counts:
            return self._say("spread", rows=rows, mean=show_estimate(float(step.prediction)))
        counts = (
            self._say("count", label=show(label), count=show_amount(count))
            for label, count in step.counts.items()
            if count
        )
        return self._say("counts", rows=rows, counts=self._say("comma").join(counts))

    def _impurity(self, step: Step) -> str:
        amounts = [count for count in step.counts.values() if count]
        if self._kind == "entropy":
            terms = _entropy_terms(amounts, step.weight)
        elif self._kind == "gini":
            terms = "1 - " + _sum_of([f"{_share(count, step.weight)}²" for count in amounts], "-")
        else:
            terms = f"{self._figure(step.impurity * step.weight)} / {_count(step.weight)}"
        return f"{terms} = {self._figure(step.impurity)}"

    def _candidate(self, step: Step, candidate: Candidate) -> Iterator[Block]:
        key = "try cut" if candidate.n_tried > 1 else "try"
        yield self._say(key, column=show(candidate.column), count=f"{candidate.n_tried:,}")
        yield self._branches(step, candidate)
        if candidate.set_aside:
            yield self._say("set aside")
        yield Formulas(list(self._formulas(step, candidate)))

    def _branches(self, step: Step, candidate: Candidate) -> Grid:
        classes: list[Category] = [label for label, count in step.counts.items() if count]
        classes = classes if len(classes) <= _MAX_CLASSES else []
        middle = [show(label) for label in classes] if step.counts else [self._say("mean")]

        def cells(branch: Branch, impurity: str) -> list[str]:
            amounts = [show_amount(branch.counts[label]) for label in classes]
            facts = amounts if branch.mean is None else [show_estimate(branch.mean)]
            return [branch.condition, *facts, show_amount(branch.weight), impurity]

        rows = [cells(b, self._figure(b.impurity)) for b in candidate.branches[:_MAX_BRANCHES]]
        if more := len(candidate.branches) - len(rows):
            rows.append([self._say("more branches", count=f"{more:,}"), *[""] * (len(middle) + 2)])
        if candidate.set_aside:
            rows.append(cells(candidate.set_aside, ""))
        return Grid([self._say("branch"), *middle, self._say("total"), self._say(self._kind)], rows)

    def _formulas(self, step: Step, candidate: Candidate) -> Iterator[str]:
        number, name, branches = self._figure, as_symbol(candidate.column), candidate.branches
        gain, left = number(candidate.gain), number(candidate.weighted_impurity)
        known, rows = sum(branch.weight for branch in branches), "D"
        drop = f"{number(step.impurity)} - {left}"
        if candidate.set_aside:
            entropy = number(candidate.weighted_impurity + candidate.gain * step.weight / known)
            counts = [step.counts[c] - unknown for c, unknown in candidate.set_aside.counts.items()]
            yield f"H(K) = {_entropy_terms((c for c in counts if c > 1e-9), known)} = {entropy}"
            drop, rows = f"{_share(known, step.weight)} × ({entropy} - {left})", "K"
        terms = [f"{_share(b.weight, known)} × {number(b.impurity)}" for b in branches]
        yield f"{self._symbol}({rows} | {name}) = {_sum_of(terms, '+')} = {left}"
        yield f"Gain({name}) = {drop} = {gain}"
        if not self._works_ratio:
            return
        sizes = [branch.weight for branch in (*branches, candidate.set_aside) if branch]
        split_info, ratio = number(candidate.split_info), number(candidate.gain_ratio or 0.0)
        if candidate.penalty:
            penalty = number(candidate.penalty)
            yield f"Penalty({name}) = log2({candidate.n_tried}) / {_count(step.weight)} = {penalty}"
            if is_spent(candidate):
                return
            gain = f"({gain} - {penalty})"
        yield f"SplitInfo({name}) = {_entropy_terms(sizes, step.weight)} = {split_info}"
        yield f"GainRatio({name}) = {gain} / {split_info} = {ratio}"

    def _comparison(self, step: Step) -> Iterator[Block]:
        shown = self._in_table_order(step, _MAX_COMPARED)
        is_all = len(shown) == len(step.candidates)
        yield self._say(
            "summary" if is_all else "best only", count=len(shown), total=len(step.candidates)
        )
        fields = {f"weighted {self._kind}": "weighted_impurity", f"gain {self._kind}": "gain"}
        if any(candidate.penalty for candidate in shown):
            fields["penalty"] = "penalty"
        if self.has_ratio:
            fields |= {"split info": "split_info", "gain ratio": "gain_ratio"}
        rows = [
            [
                show(candidate.column),
                *(self._figure(getattr(candidate, field)) for field in fields.values()),
                self._remark(step, candidate),
            ]
            for candidate in shown
        ]
        yield Grid([self._say("column"), *map(self._say, fields), ""], rows, (0, len(fields) + 1))

    def _remark(self, step: Step, candidate: Candidate) -> str:
        keys = ["chosen"] * (candidate.column == step.chosen)
        if self._has_average and is_spent(candidate):
            keys.append("spent")
        elif candidate.score is None and not all(
            other.is_many_valued or is_spent(other) for other in step.candidates
        ):
            keys.append("below average")
        keys += ["many-valued"] * candidate.is_many_valued
        return self._say("comma").join(map(self._say, keys))
