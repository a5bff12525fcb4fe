"""One node of a worked solution, set out as a textbook would."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from gaintree.document import Block, Formulas, Grid, Heading, as_symbol
from gaintree.explain.competing_splits import Branch, Candidate
from gaintree.explain.steps.growth_trace import (
    Step,
    figure,
    impurity_name,
    is_spent,
    kind_of,
    listed,
)
from gaintree.language import _, npgettext, pgettext
from gaintree.learn.settings import Settings
from gaintree.model.schema import Category, Schema
from gaintree.model.wording import (
    Wording,
    join_sentences,
    join_tests,
    plural_count,
    show,
    show_amount,
    show_estimate,
)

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


def samples_text(rows: float) -> str:
    phrase = npgettext("samples", "{count} row", "{count} rows", plural_count(rows))
    return phrase.format(count=show_amount(rows))


def _figure_headings(kind: str) -> dict[str, str]:
    """By the field of a candidate that each stands over."""
    weighted, gain = {
        "entropy": (_("weighted entropy"), pgettext("entropy", "gain")),
        "gini": (_("weighted Gini index"), pgettext("Gini index", "gain")),
        "squared_error": (_("weighted variance"), pgettext("variance", "gain")),
    }[kind]
    return {"weighted_impurity": weighted, "gain": gain}


class Worksheet:
    def __init__(self, schema: Schema, settings: Settings) -> None:
        self._schema = schema
        self._figure = partial(figure, settings=settings)
        self._kind, self._impurity_name = kind_of(settings), impurity_name(settings)
        self._symbol = _SYMBOLS[self._kind]
        self._has_average = settings.learner.selection == "c45"
        self.has_ratio = settings.learner.is_multiway
        self._works_ratio = self._has_average or settings.options["criterion"] == "gain_ratio"

    def blocks(self, step: Step) -> Iterator[Block]:
        tests = list(step.path[-_MAX_TESTS_IN_A_HEADING:])
        path = join_tests(list(map(Wording, ["..."] * (len(tests) < len(step.path)) + tests)))
        title = _("Node {node}: {path}") if step.path else _("Node 0: all rows")
        yield Heading(title.format(node=step.node, path=path), 2)
        counts = self._counts(step)
        if not step.candidates:
            yield join_sentences([counts, step.reason])
            return
        lead_in = _("Their {impurity} is:").format(impurity=self._impurity_name)
        yield join_sentences([counts, lead_in])
        yield Formulas([f"{self._symbol}(D) = {self._impurity(step)}"])
        for candidate in self._in_table_order(step, _MAX_WORKED):
            yield from self._candidate(step, candidate)
        if len(step.candidates) > 1:
            yield from self._comparison(step)
        offered = {candidate.column for candidate in step.candidates}
        if idle := [column.name for column in self._schema.columns if column.name not in offered]:
            yield _("No split is possible here on {columns}.").format(columns=listed(idle))
        onward = [self._children(step.children)] if step.children else []
        yield join_sentences([step.reason, *onward])

    def _in_table_order(self, step: Step, count: int) -> list[Candidate]:
        best = sorted(step.candidates, key=lambda c: c.column != step.chosen)[:count]
        return sorted(best, key=lambda candidate: self._schema.index_of[candidate.column])

    def _children(self, children: range) -> str:
        phrase = (
            pgettext("nodes", "{first} and {last}")
            if len(children) == 2
            else pgettext("nodes", "{first} to {last}")
        )
        nodes = phrase.format(first=children[0], last=children[-1])
        return _("Its branches lead to nodes {nodes}.").format(nodes=nodes)

    def _counts(self, step: Step) -> str:
        rows = samples_text(step.rows)
        if show_amount(step.rows) != show_amount(step.weight):
            rows = _("{rows} of weight {weight}").format(rows=rows, weight=show_amount(step.weight))
        if not step.counts:
            return _("{rows}, with mean {mean}.").format(
                rows=rows, mean=show_estimate(float(step.prediction))
            )
        counts = (
            pgettext("class", "{label} ({count})").format(
                label=show(label), count=show_amount(count)
            )
            for label, count in step.counts.items()
            if count
        )
        return _("{rows}: {counts}.").format(
            rows=rows, counts=pgettext("between clauses", ", ").join(counts)
        )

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
        phrase = (
            _("Splitting on {column}, at the best of {count} cuts:")
            if candidate.n_tried > 1
            else _("Splitting on {column}:")
        )
        yield phrase.format(column=show(candidate.column), count=f"{candidate.n_tried:,}")
        yield self._branches(step, candidate)
        if candidate.set_aside:
            yield _(
                "Rows with a missing value are set aside. K stands for the others, and the "
                "gain on K is scaled by their share:"
            )
        yield Formulas(list(self._formulas(step, candidate)))

    def _branches(self, step: Step, candidate: Candidate) -> Grid:
        classes: list[Category] = [label for label, count in step.counts.items() if count]
        classes = classes if len(classes) <= _MAX_CLASSES else []
        middle = [show(label) for label in classes] if step.counts else [_("mean")]

        def cells(branch: Branch, impurity: str) -> list[str]:
            amounts = [show_amount(branch.counts[label]) for label in classes]
            facts = amounts if branch.mean is None else [show_estimate(branch.mean)]
            return [branch.condition, *facts, show_amount(branch.weight), impurity]

        rows = [cells(b, self._figure(b.impurity)) for b in candidate.branches[:_MAX_BRANCHES]]
        if more := len(candidate.branches) - len(rows):
            rows.append(
                [
                    pgettext("branches", "... {count} more").format(count=f"{more:,}"),
                    *[""] * (len(middle) + 2),
                ]
            )
        if candidate.set_aside:
            rows.append(cells(candidate.set_aside, ""))
        return Grid([_("branch"), *middle, _("total"), self._impurity_name], rows)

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
        if len(shown) == len(step.candidates):
            yield _("Side by side:")
        else:
            yield _("The best {count} of {total} columns:").format(
                count=len(shown), total=len(step.candidates)
            )
        headings = _figure_headings(self._kind)
        if any(candidate.penalty for candidate in shown):
            headings["penalty"] = _("penalty")
        if self.has_ratio:
            headings |= {"split_info": _("split info"), "gain_ratio": _("gain ratio")}
        rows = [
            [
                show(candidate.column),
                *(self._figure(getattr(candidate, field)) for field in headings),
                self._remark(step, candidate),
            ]
            for candidate in shown
        ]
        yield Grid([_("column"), *headings.values(), ""], rows, (0, len(headings) + 1))

    def _remark(self, step: Step, candidate: Candidate) -> str:
        remarks = [pgettext("steps", "chosen")] * (candidate.column == step.chosen)
        if self._has_average and is_spent(candidate):
            remarks.append(_("no gain after the penalty"))
        elif candidate.score is None and not all(
            other.is_many_valued or is_spent(other) for other in step.candidates
        ):
            remarks.append(_("gain below average"))
        remarks += [_("too many values to count in the average")] * candidate.is_many_valued
        return pgettext("between clauses", ", ").join(remarks)
