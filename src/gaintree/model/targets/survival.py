"""Survival: a leaf predicts its hazard relative to the whole table's, and keeps its own curve.

The target is a time, and its companion says whether the event happened then, or follow-up ended
without it (right censoring). The tree is a tree of rates (LeBlanc and Crowley, 1992), in which a
row's exposure is the number of events to expect by its time: the whole table's cumulative hazard,

    H(t) = sum over the event times u <= t of (events at u / rows still at risk at u)

So a leaf's rate is its observed events over its expected ones, which is 1 for the whole table.
"""

from dataclasses import replace
from math import isnan

import numpy as np

from gaintree.language import _, once_per_language
from gaintree.model.formatting import (
    join_clauses,
    rows_text,
    show_amount,
    show_decimals,
    show_roughly,
)
from gaintree.model.outcomes import Outcomes, of_means
from gaintree.model.targets.companions import SumUp, Working
from gaintree.model.targets.numbers import curves
from gaintree.model.targets.numbers.concordance import ConcordanceScores
from gaintree.model.targets.rate import Rate, events_text
from gaintree.model.targets.records import (
    Extras,
    Figures,
    Groups,
    Measures,
    NodeFacts,
    Results,
    Words,
)
from gaintree.model.targets.regression import Regression
from gaintree.model.targets.scores import Scores

LEAST_ROWS_FOR_A_CURVE = 10
"""The curve of a smaller node would show its rows. It gets the root's ^ its relative hazard."""
_LEAST_LEAF_ROWS = 7
"""One very early event has a huge deviance, and would otherwise get a leaf of its own."""
_BEFORE_ANY_EVENT = 0.01
"""A row that leaves before the first event still counts, with this share of the first hazard."""


class Survival(Rate):
    companion, has_exposure = "event", True

    @property
    def times(self) -> np.ndarray:
        return np.array(self.column.curve_times)

    @property
    def n_details(self) -> int:  # type: ignore[override]
        """The curve at each of the `times`, the variance of its logarithm, and the median."""
        return 2 * len(self.column.curve_times) + 1

    def refusals(self, target: np.ndarray) -> dict[str, np.ndarray]:
        message = _("A time cannot be negative, but the target {name} is negative in {place}.")
        return Regression.refusals(self, target) | {message: target < 0}

    def refusals_with(self, target: np.ndarray, companion: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def working(self, target: np.ndarray, companion: np.ndarray, weights: np.ndarray) -> Working:
        if (weights % 1).any():  # they are not counts, so they must not add to the events
            weights = weights / weights[weights > 0].mean()
        places = np.unique(target, return_inverse=True)[1]
        at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
        hazards = (np.bincount(places, weights * companion) / at_risk.clip(1e-300)).cumsum()
        expected = hazards.clip(_BEFORE_ANY_EVENT * hazards[hazards > 0].min(initial=1))[places]
        expected *= (weights * companion).sum() / (weights * expected).sum() or 1
        column = replace(self.column, curve_times=curves.curve_times(target, companion * weights))
        extras = {"recorded": target, "companion": companion, "own_weights": weights}
        return Working(column, companion / expected, weights * expected, extras)

    def why_unlearnable(self, target: np.ndarray, weights: np.ndarray, extras: Extras) -> str:
        message = _("No row has the event: {companion} is never 1, true or yes.")
        return "" if target[weights > 0].any() else message

    def least_leaf_rows(self, extras: Extras) -> int:
        return _LEAST_LEAF_ROWS

    def with_details(
        self, outcomes: Outcomes, nodes: np.ndarray, extras: Extras, sum_up: SumUp
    ) -> Outcomes:
        own, times = of_means(outcomes), self.times
        rows = extras["recorded"], extras["companion"], extras["own_weights"]
        steps, kept, variances = curves.kaplan_meier(times, rows, nodes, len(own.rows), sum_up)
        is_small = own.rows < LEAST_ROWS_FOR_A_CURVE
        is_small[0] = False
        hazards = own.predictions()[is_small, None]
        kept[is_small] = kept[0] ** hazards
        # The variance of the logarithm of a hazard is about 1 / events.
        events = (own.mean * own.weight / own.weight[0] * (rows[1] * rows[2]).sum())[is_small, None]
        variances[is_small] = np.log(kept[is_small].clip(1e-12)) ** 2 / events.clip(1)
        saved = steps.searchsorted(times, side="right") - 1
        details = kept[:, saved].round(4), variances[:, saved].round(7), curves.medians(steps, kept)
        return replace(own, details=np.column_stack(details))

    def curves_of(self, details: np.ndarray, design_effect: float = 1.0) -> tuple[np.ndarray, ...]:
        """Each node's curve, and the low and high edge of its band: each (n_nodes, n_times)."""
        kept, variances = np.hsplit(details[:, :-1], 2)
        return kept.clip(0, 1), *curves.band(kept.clip(0, 1), variances * design_effect)

    def new_scores(self) -> Scores:
        return ConcordanceScores()

    def dispersion(self, groups: Groups) -> np.ndarray:
        return np.ones(len(groups.rows))  # a row has at most one event

    def figures(self, groups: Groups) -> Figures:
        assert groups.details is not None
        medians = np.where(groups.details[:, -1] < 0, np.nan, groups.details[:, -1])
        return {"events": super().figures(groups)["events"], "median": medians}

    def counts_text(self, node: NodeFacts) -> list[str]:
        median = node.figures["median"]
        phrase = _("median not reached") if isnan(median) else _("median {time}")
        counts = join_clauses([rows_text(node.rows), events_text(node.figures["events"])])
        return [counts, phrase.format(time=show_roughly(median))]

    @classmethod
    @once_per_language
    def words(cls) -> Words:
        return Rate.words()._replace(
            task=_("survival"),
            rate=_("relative hazard"),
            new_rate=_("new hazard"),
            rate_heading=_("Relative hazard"),
            constrained=_("the hazard"),
            meaning=_(
                "The hazard is the rate at which the event ({companion}) occurs over time "
                "({target})."
            ),
            about_estimates=_(
                "The prediction is the estimated hazard on new rows, relative to the whole table: "
                "2 means that the event occurs at twice the overall rate. The other figures are "
                "measured on the training rows."
            ),
            groups_title=_("Groups by their relative hazard for {sought}, highest first:"),
            group_totals=_("{name}: {rows}."),
            groups_lead=_(
                "The whole table has a relative hazard of 1. These groups stand out most:"
            ),
            group=_("Where {rule}, the relative hazard was {rate} in {rows} ({share} of all)"),
            metric=_("concordance"),
            baseline=_("the same hazard for every row"),
            report_metric=_("cross-validated concordance"),
            figures={"events": _("events"), "median": _("median time")},
        )

    @classmethod
    def has_constant_target(cls, results: Results) -> bool:
        return not results["pairs"]

    @classmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        return [[_("events"), show_amount(results["events"]), ""]]

    @classmethod
    def report_sentence(cls, results: Results) -> str:
        return _(
            "In {share} of pairs of held-out rows, the model gave the higher hazard to the row "
            "whose event came first. Guessing would score 50%."
        ).format(share=f"{results['score']:.1%}")

    @classmethod
    def compared_measures(cls) -> Measures:
        return {}

    @classmethod
    def editor_measures(cls) -> Measures:
        return {"concordance": (_("concordance"), show_decimals)}
