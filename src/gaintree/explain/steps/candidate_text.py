"""One column's split of a node, worked out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import isclose

from gaintree.document import Block, Formulas, Grid, as_symbol
from gaintree.explain.competing_splits import Branch, CompetingSplit, Cut, Member, gain_headings
from gaintree.explain.steps.figures import (
    count_in_formula,
    figure,
    fraction,
    notation_for,
    row_set,
    significant,
    squares_text,
    sum_of,
)
from gaintree.explain.steps.growth_trace import Step
from gaintree.explain.steps.node_reasons import is_spent
from gaintree.language import N_, _, pgettext
from gaintree.learn.settings import Settings
from gaintree.model.column import Category
from gaintree.model.formatting import show, show_amount, show_estimate, show_number

_MAX_BRANCHES, _MAX_CLASSES, _MAX_CLASSES_AT_A_CUT = 20, 12, 6
_BARRED = {
    "min_samples_leaf": N_("fewer than {limit} rows on one side"),
    "min_gap": N_("values within min_gap"),
    "monotone": N_("violates monotone"),
    "search": N_("not tried"),
}


def _entropy_terms(amounts: Iterable[float], whole: float) -> str:
    shares = [fraction(amount, whole) for amount in amounts if amount > 1e-9]
    return "-" + sum_of([f"{share} log2{share}" for share in shares], "-")


def _square(row: Member, mean: float) -> str:
    square = f"({show_number(row.target)} {'+' if mean < 0 else '-'} {abs(mean):.6g})²"
    return square if row.weight == 1 else f"{count_in_formula(row.weight)} × {square}"


def _classes_at(step: Step, most: int) -> list[Category]:
    classes = [label for label, count in step.counts.items() if count]
    return classes if len(classes) <= most else []


class CandidateSheet:
    def __init__(self, settings: Settings) -> None:
        self._figure, self._notation = partial(figure, settings=settings), notation_for(settings)
        self._symbol, self._is_summed = self._notation.symbol, self._notation.is_summed
        self._impurity_name = _("sum of squares") if self._is_summed else self._notation.name
        self._works_ratio = "gain_ratio" in gain_headings(settings)

    def scores(self, step: Step, split: CompetingSplit | Cut) -> tuple[str, str]:
        """What a split leaves, and what it gains."""
        return self._left(split.weighted_impurity, step.weight), self._figure(split.gain)

    def _left(self, impurity: float, weight: float) -> str:
        return squares_text(impurity * weight) if self._is_summed else self._figure(impurity)

    def node_formulas(self, step: Step) -> Formulas:
        mean = float(step.prediction) if self._is_summed else None
        whole = Branch("", step.weight, step.counts, mean, step.impurity, step.members)
        lines = self._impurity("D", whole)
        if self._is_summed:
            total, variance = self._left(step.impurity, step.weight), significant(step.impurity)
            lines.append(f"Var(D) = {total} / {count_in_formula(step.weight)} = {variance}")
        return Formulas(lines)

    def _impurity(self, name: str, rows: Branch) -> list[str]:
        """Its formula. A sum of squares has one only where the rows are listed."""
        if self._notation.criterion == "entropy":
            terms = _entropy_terms(rows.counts.values(), rows.weight)
        elif self._notation.criterion == "gini":
            shares = [
                fraction(count, rows.weight) for count in rows.counts.values() if count > 1e-9
            ]
            terms = "1 - " + sum_of([f"{share}²" for share in shares], "-")
        else:
            terms = sum_of([_square(row, rows.mean or 0.0) for row in rows.members])
        result = self._left(rows.impurity, rows.weight)
        return [f"{self._symbol}({name}) = {terms} = {result}"] if terms else []

    def blocks(self, step: Step, candidate: CompetingSplit) -> Iterator[Block]:
        facts = {"column": show(candidate.column), "count": f"{candidate.n_tried:,}"}
        if len(candidate.cuts) > 1:
            yield from self._cuts(step, candidate)
            yield _("Splitting on {column}, at the best of these cuts:").format(**facts)
        elif candidate.n_tried > 1:
            yield _("Splitting on {column}, at the best of {count} cuts:").format(**facts)
        else:
            yield _("Splitting on {column}:").format(**facts)
        yield self._branches(step, candidate)
        if candidate.set_aside:
            yield _(
                "Rows with a missing value are set aside. K stands for the remaining rows, and the "
                "gain on K is multiplied by their share of the node's rows:"
            )
        yield Formulas(list(self._formulas(step, candidate)))

    def _cuts(self, step: Step, candidate: CompetingSplit) -> Iterator[Block]:
        cuts, classes = candidate.cuts, _classes_at(step, _MAX_CLASSES_AT_A_CUT)
        if candidate.is_threshold:
            phrase = _("{column} has {count} candidate cuts:")
        elif candidate.lists_every_grouping:
            phrase = _("The values of {column} can be put in two groups in {count} ways:")
        else:
            phrase = _(
                "The values of {column} are sorted by the rate of one class (in regression, by the "
                "mean target), and the sorted list is cut at each position. That gives {count} "
                "groupings:"
            )
        yield phrase.format(column=show(candidate.column), count=len(cuts))
        held = _("mean") if self._is_summed else "/".join(map(show, classes)) or _("total")

        def side(branch: Branch) -> str:
            if branch.mean is not None:
                return show_estimate(branch.mean)
            counts = [branch.counts[label] for label in classes] or [branch.weight]
            return "/".join(map(show_amount, counts))

        sides = _("true ({figures})"), _("false ({figures})")
        header = [
            pgettext("cut", "test"),
            *(each.format(figures=held) for each in sides),
            *self._notation.headings,
        ]
        rows = [
            [
                cut.branches[0].condition,
                *map(side, cut.branches),
                *self.scores(step, cut),
                _remark(cut, candidate),
            ]
            for cut in cuts
        ]
        yield Grid([*header, ""], rows, (0, len(header)))
        if any(cut.barred_by == "search" for cut in cuts):
            yield _(
                "The learner tries only the groupings that come from sorting the values by the "
                "rate of one class (in regression, by the mean target)."
            )

    def _branches(self, step: Step, candidate: CompetingSplit) -> Grid:
        classes = _classes_at(step, _MAX_CLASSES)
        middle = [show(label) for label in classes] if step.counts else [_("mean")]
        header = ["", _("branch"), *middle, _("total"), self._impurity_name]

        def cells(name: str, branch: Branch) -> list[str]:
            amounts = [show_amount(branch.counts[label]) for label in classes]
            facts = amounts if branch.mean is None else [show_estimate(branch.mean)]
            impurity = self._left(branch.impurity, branch.weight) if name else ""
            members = [row_set(branch.members)] if step.members else []
            return [name, branch.condition, *facts, show_amount(branch.weight), impurity, *members]

        rows = [cells(*named) for named in _named(candidate.branches)]
        if more := len(candidate.branches) - len(rows):
            text = pgettext("branches", "... {count} more").format(count=f"{more:,}")
            rows.append(["", text, *[""] * (len(rows[0]) - 2)])
        if candidate.set_aside:
            rows.append(cells("", candidate.set_aside))
        members = [pgettext("samples", "rows")] if step.members else []
        return Grid([*header, *members], rows, (0, 1, len(header)))

    def _formulas(self, step: Step, candidate: CompetingSplit) -> Iterator[str]:
        number, name, branches = self._figure, as_symbol(candidate.column), candidate.branches
        (left, gain), before = self.scores(step, candidate), self._left(step.impurity, step.weight)
        known, rows, drop = sum(branch.weight for branch in branches), "D", f"{before} - {left}"
        if aside := candidate.set_aside:
            impurity = candidate.weighted_impurity + candidate.gain * step.weight / known
            counts = {label: step.counts[label] - count for label, count in aside.counts.items()}
            yield from self._impurity("K", Branch("", known, counts, None, impurity))
            drop, rows = f"{fraction(known, step.weight)} × ({number(impurity)} - {left})", "K"
        for named in _named(branches):
            yield from self._impurity(*named)
        if self._is_summed:
            terms = [self._left(branch.impurity, branch.weight) for branch in branches]
            drop = f"({drop}) / {count_in_formula(step.weight)}"
        else:
            terms = [f"{fraction(b.weight, known)} × {number(b.impurity)}" for b in branches]
        yield f"{self._symbol}({rows} | {name}) = {sum_of(terms)} = {left}"
        yield f"Gain({name}) = {drop} = {gain}"
        if not self._works_ratio:
            return
        sizes = [branch.weight for branch in (*branches, aside) if branch]
        split_info, ratio = number(candidate.split_info), number(candidate.gain_ratio or 0.0)
        if candidate.penalty:
            penalty, weight = number(candidate.penalty), count_in_formula(step.weight)
            yield f"Penalty({name}) = log2({candidate.n_tried}) / {weight} = {penalty}"
            if is_spent(candidate):
                return
            gain = f"({gain} - {penalty})"
        yield f"SplitInfo({name}) = {_entropy_terms(sizes, step.weight)} = {split_info}"
        yield f"GainRatio({name}) = {gain} / {split_info} = {ratio}"


def _named(branches: Sequence[Branch]) -> list[tuple[str, Branch]]:
    return [(f"D{number}", branch) for number, branch in enumerate(branches[:_MAX_BRANCHES], 1)]


def _remark(cut: Cut, candidate: CompetingSplit) -> str:
    if cut.is_best:
        return pgettext("cut", "best")
    if cut.barred_by:
        return _(_BARRED[cut.barred_by]).format(limit=show_amount(candidate.least_rows))
    return pgettext("cut", "tied") if isclose(cut.gain, candidate.gain, rel_tol=1e-9) else ""
