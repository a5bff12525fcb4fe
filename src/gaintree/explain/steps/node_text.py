"""One node of a worked solution, set out as a textbook would."""

from collections.abc import Iterable, Iterator
from functools import partial

from gaintree.document import Block, Formulas, Grid, Heading
from gaintree.explain.competing_splits import CompetingSplit
from gaintree.explain.steps.candidate_text import CandidateSheet
from gaintree.explain.steps.figures import (
    counts_text,
    figure,
    listed,
    notation_for,
    row_set,
    samples_text,
    sum_of,
)
from gaintree.explain.steps.growth_trace import MOST_COMPARED, Step
from gaintree.explain.steps.node_reasons import is_spent
from gaintree.language import _, pgettext
from gaintree.learn.settings import Settings
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    join_clauses,
    join_names,
    join_sentences,
    show,
    show_amount,
    show_estimate,
)
from gaintree.model.text.branches import branches_of
from gaintree.model.text.labels import answer_text
from gaintree.model.text.wording import Wording, join_tests

_MAX_WORKED, _MAX_TESTS_IN_A_HEADING = 8, 8


def node_heading(step: Step) -> Heading:
    """A node's number, and the tests that lead to it."""
    tests = list(step.tests[-_MAX_TESTS_IN_A_HEADING:])
    path = join_tests(list(map(Wording, ["..."] * (len(tests) < len(step.tests)) + tests)))
    title = _("Node {node}: {path}") if step.path else _("Node 0: all rows")
    return Heading(title.format(node=step.node, path=path), 2)


class NodeSheet:
    def __init__(self, grown: Fitted, settings: Settings) -> None:
        self._grown, self._candidates = grown, CandidateSheet(settings)
        self._figure, self._notation = partial(figure, settings=settings), notation_for(settings)
        self._has_average = settings.learner.needs_average_gain
        self.has_ratio = settings.learner.is_multiway and settings.is_in_bits

    def blocks(self, step: Step, trial: Iterable[Block]) -> Iterator[Block]:
        """`trial` is what pre-pruning made of the node's best split."""
        yield node_heading(step)
        if step.members:
            yield f"D = {row_set(step.members)}"
        counts = self._counts(step)
        if not step.candidates:
            yield join_sentences([counts, *self._exclusions(step), step.reason])
            return
        lead_in = _("Their {impurity} is:").format(impurity=self._notation.name)
        if not step.counts and step.members:
            lead_in = _("Their sum of squares and their variance are:")
        yield join_sentences([counts, lead_in])
        yield self._candidates.node_formulas(step)
        for candidate in self._in_table_order(step, MOST_COMPARED if step.members else _MAX_WORKED):
            yield from self._candidates.blocks(step, candidate)
        if len(step.candidates) > 1:
            yield from self._comparison(step)
        if step.excluded:
            yield join_sentences(self._exclusions(step))
        yield from trial
        yield join_sentences([step.reason, *self._onward(step)])

    def _in_table_order(self, step: Step, count: int) -> list[CompetingSplit]:
        best = sorted(step.candidates, key=lambda c: c.column != step.chosen)[:count]
        return sorted(best, key=lambda candidate: self._grown.schema.index_of[candidate.column])

    def _exclusions(self, step: Step) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for column, why in step.excluded.items():
            by_reason.setdefault(why, []).append(column)
        for why, columns in list(by_reason.items())[:MOST_COMPARED]:
            yield _("No split on {columns}: {why}.").format(columns=listed(columns), why=why)

    def _onward(self, step: Step) -> Iterator[str]:
        if not (children := step.children):
            return
        phrase = (
            pgettext("nodes", "{first} and {last}")
            if len(children) == 2
            else pgettext("nodes", "{first} to {last}")
        )
        nodes = phrase.format(first=children[0], last=children[-1])
        yield _("Its branches lead to nodes {nodes}.").format(nodes=nodes)
        branches = branches_of(self._grown, step.node, with_empty=True)
        if empty := [test for child, test in branches if child is None]:
            yield _(
                "No row here has {tests}; such an empty branch uses this node's own prediction, "
                "{answer}."
            ).format(tests=join_names(empty), answer=answer_text(self._grown, step.node))

    def _counts(self, step: Step) -> str:
        rows = samples_text(step.rows)
        if show_amount(step.rows) != show_amount(step.weight):
            rows = _("{rows} of weight {weight}").format(rows=rows, weight=show_amount(step.weight))
        if not step.counts:
            return _("{rows}, with mean {mean}.").format(
                rows=rows, mean=show_estimate(float(step.prediction))
            )
        return _("{rows}: {counts}.").format(rows=rows, counts=counts_text(step.counts))

    def _comparison(self, step: Step) -> Iterator[Block]:
        shown, number = self._in_table_order(step, MOST_COMPARED), self._figure
        n_candidates = len(self._grown.schema.columns) - len(step.excluded)
        if len(shown) == n_candidates:
            yield _("The columns compared:")
        else:
            yield _("The best {count} of {total} columns:").format(
                count=len(shown), total=n_candidates
            )
        has_penalty = any(candidate.penalty for candidate in shown)
        header = [_("column"), *self._notation.headings]
        header += [_("penalty"), _("gain - penalty")] * has_penalty
        header += [_("split info"), _("gain ratio")] * self.has_ratio

        def cells(each: CompetingSplit) -> list[str]:
            net = each.gain - each.penalty
            return [
                show(each.column),
                *self._candidates.scores(step, each),
                *[number(each.penalty), "-" * (net < -1e-12) + number(abs(net))] * has_penalty,
                *[number(each.split_info), number(each.gain_ratio or 0.0)] * self.has_ratio,
                self._remark(step, each),
            ]

        yield Grid([*header, ""], list(map(cells, shown)), (0, len(header)))
        if len(gains := step.averaged_gains) > 1:
            terms, average = sum_of(list(map(number, gains))), number(sum(gains) / len(gains))
            name = _("Average gain")
            yield Formulas([f"{name} = ({terms}) / {len(gains)} = {average}"])

    def _remark(self, step: Step, candidate: CompetingSplit) -> str:
        remarks = [pgettext("steps", "chosen")] * (candidate.column == step.chosen)
        if self._has_average and is_spent(candidate):
            remarks.append(_("no gain after the penalty"))
        elif candidate.score is None and step.averaged_gains:
            remarks.append(
                _("below average after the penalty")
                if candidate.penalty
                else _("gain below average")
            )
        remarks += [_("too many values to count in the average")] * candidate.is_many_valued
        return join_clauses(remarks)
