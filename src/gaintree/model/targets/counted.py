"""What rates, survival and uplift share: a leaf shows real counts, a figure and its interval."""

from abc import abstractmethod
from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np

from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.formatting import join_clauses, join_sentences, show_roughly
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.records import NodeFacts, Results, Weights
from gaintree.model.targets.regression import Regression


class Counted(Regression):
    clips_tails = False
    show_rate = show_rate_in_table = staticmethod(show_roughly)

    def residuals(self, target: np.ndarray, weights: Weights) -> np.ndarray | None:
        deviations = target - np.average(target, weights=weights)
        return np.asarray(deviations if weights is None else deviations * weights / weights.mean())

    def strengths(
        self, outcomes: Outcomes, answers: np.ndarray, class_totals: np.ndarray
    ) -> list[list[Any]]:
        return [[None] * len(answers)] * 3

    @abstractmethod
    def counts_text(self, node: NodeFacts) -> list[str]:
        """Clauses for the node's `figures`, such as "412 events in 300 rows"."""

    def evidence_text(self, node: NodeFacts) -> str:
        low, high = node.figures["low"], node.figures["high"]
        rate = _("{what} {rate}").format(what=self.words().rate, rate=node.seen)
        ends = {"low": self.show_rate(low), "high": self.show_rate(high)}
        interval = [] if isnan(low) else [_("95% interval {low} to {high}").format(**ends)]
        return "\n".join([*self.counts_text(node), rate, *interval])

    def seen_text(self, node: NodeFacts) -> str:
        rate = _("{what} {rate}").format(what=self.words().rate, rate=node.seen)
        return join_clauses([*self.counts_text(node), rate])

    def grounds(self, node: NodeFacts, mean_loss: float) -> str:
        evidence = join_clauses(self.evidence_text(node).split("\n"))
        text = _("Training rows there: {counts}.").format(counts=evidence)
        why = _(
            "The prediction is an estimate for new rows: it is shrunk toward the nodes above, to "
            "reduce overfitting."
        )
        return join_sentences([text, why]) if node.expected and not node.is_set else text

    def rule_headings(self, positive: Category | None, shows_expected: bool) -> list[str]:
        return [_("observed"), _("expected")] * shows_expected

    def rule_figures(self, rules: Sequence[Any], shows_expected: bool) -> dict[str, list[float]]:
        return {_("In training"): [rule.rate for rule in rules]} if shows_expected else {}

    @classmethod
    def report_lines(cls, results: Results) -> list[tuple[str, str]]:
        score = cls.words().report_metric, cls.show_score(results["score"], results)
        return [score, *((name, figure) for name, figure, _remark in cls.score_lines(results))]
