"""Rates: a leaf predicts events per unit of exposure, and is judged by Poisson deviance.

    rate = sum(events) / sum(exposure)
    deviance = 2 * sum(events * log(events / expected) - events + expected)

where expected = rate * exposure. Without an exposure, each row has one unit of it.
"""

from dataclasses import replace

import numpy as np

from gaintree.language import _, ngettext, once_per_language, pgettext
from gaintree.model.formatting import (
    plural_count,
    show_amount,
    show_decimals,
    show_estimate,
    show_roughly,
    weighed_rows_text,
)
from gaintree.model.outcomes import MeanOutcomes
from gaintree.model.targets.companions import Working
from gaintree.model.targets.counted import Counted
from gaintree.model.targets.intervals import Z95
from gaintree.model.targets.numbers.deviance import DevianceScores
from gaintree.model.targets.records import (
    Extras,
    Figures,
    Groups,
    LeafSums,
    Measures,
    NodeFacts,
    Results,
    Words,
)
from gaintree.model.targets.regression import Regression
from gaintree.model.targets.scores import Scores


def events_text(events: float) -> str:
    phrase = ngettext("{count} event", "{count} events", plural_count(events))
    return phrase.format(count=show_amount(events))


class Rate(Counted):
    criterion_name, companion = "poisson", "exposure"
    shrinks_on_refresh = True
    full_noise = 0.8  # a row may hold many events, so a few rows seldom agree by chance

    @property
    def has_exposure(self) -> bool:  # type: ignore[override]
        return "exposure" in self.column.reading

    def refusals(self, target: np.ndarray) -> dict[str, np.ndarray]:
        message = _("A count cannot be negative, but the target {name} is negative in {place}.")
        return super().refusals(target) | {message: target < 0}

    def refusals_with(self, target: np.ndarray, companion: np.ndarray) -> dict[str, np.ndarray]:
        is_impossible = np.isinf(companion) | (companion < 0)
        is_instant = (companion == 0) & (target > 0)
        return {
            _("The exposure {name} is negative or infinite in {place}."): is_impossible,
            _(
                "The exposure {name} is 0 in {place}, but that row has events, so its rate would "
                "be infinite. Correct that cell, or leave it empty to drop the row."
            ): is_instant,
        }

    def working(self, target: np.ndarray, companion: np.ndarray, weights: np.ndarray) -> Working:
        rates = target / np.where(companion > 0, companion, 1)
        return Working(self.column, rates, weights * companion, {})

    def why_unlearnable(self, target: np.ndarray, weights: np.ndarray, extras: Extras) -> str:
        return (
            ""
            if target[weights > 0].any()
            else _("No row has an event, so a rate cannot be estimated.")
        )

    def bounded(self, estimates: np.ndarray, least: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(estimates, least))

    def outcomes_of_sums(self, sums: LeafSums) -> MeanOutcomes:
        """A node without events is given a small rate, since 0 would call an event impossible."""
        own = super().outcomes_of_sums(sums)
        least = own.mean[0] / (2 + 2 * own.rows)
        return (
            own if own.mean.all() else replace(own, estimates=np.where(own.mean, own.mean, least))
        )

    def new_scores(self) -> Scores:
        return DevianceScores(self, self.has_exposure)

    def rows_like(self, statistics: np.ndarray) -> tuple[np.ndarray, ...]:
        """Per group, a row at 0 and one above the mean, which together have its deviance."""
        own = self.outcomes_of_statistics(statistics, 0.0)
        share = np.exp(-own.errors / (2 * own.weight * own.mean).clip(1e-300)).clip(1e-9, 1 - 1e-9)
        target = np.concatenate([0 * share, own.mean / share])
        weights = np.concatenate([own.weight * (1 - share), own.weight * share])
        return np.tile(np.arange(len(share)), 2), target, weights

    def dispersion(self, groups: Groups) -> np.ndarray:
        """How many times the counts vary as much as Poisson counts would; at least 1."""
        return np.asarray((groups.errors / (groups.rows - 1).clip(1)).clip(1))

    def intervals(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """The score interval for a Poisson rate, widened by the dispersion."""
        pull = Z95**2 * self.dispersion(groups) * groups.rows / groups.sizes / groups.weights
        middle, half = groups.rates + pull / 2, np.sqrt(pull * groups.rates + pull**2 / 4)
        return (middle - half).clip(0), middle + half

    def figures(self, groups: Groups) -> Figures:
        events = (groups.rates * groups.weights).round(6)
        return {"events": events} | ({"exposure": groups.weights} if self.has_exposure else {})

    def counts_text(self, node: NodeFacts) -> list[str]:
        events, rows = (
            events_text(node.figures["events"]),
            weighed_rows_text(node.rows, node.weight),
        )
        if not self.has_exposure:
            return [_("{events} in {rows}").format(events=events, rows=rows)]
        exposure = show_roughly(node.figures["exposure"], 4)
        return [_("{events}, exposure {exposure}").format(events=events, exposure=exposure)]

    @classmethod
    @once_per_language
    def words(cls) -> Words:
        return Regression.words()._replace(
            task=pgettext("task", "rate"),
            rate=pgettext("of events", "rate"),
            new_rate=pgettext("of events", "new rate"),
            rate_heading=pgettext("of events", "Rate of {target}"),
            constrained=pgettext("of events", "the rate of {target}"),
            meaning=_("A rate is {target} per unit of {companion}."),
            about_estimates=_(
                "The prediction is the estimated rate on new rows. The other figures are measured "
                "on the training rows."
            ),
            groups_title=pgettext("of events", "Groups by their rate of {sought}, highest first:"),
            group_totals=pgettext("of events", "{name}: {rows}, rate {rate}."),
            groups_lead=_("The overall rate of {target} is {rate}. These groups stand out most:"),
            group=_("Where {rule}, the rate was {rate} in {rows} ({share} of all)"),
            metric="D2",
            size_metric="D2",
            baseline=_("always the overall rate"),
            against_size=_("Share of deviance explained (D2) by tree size"),
            training_score=_("Deviance explained in training (D2): {score}."),
            report_against_size=_("Share of deviance explained (D²) by tree size"),
            report_metric=_("cross-validated D²"),
            validation_metric=_("mean deviance"),
            pre_pruned=_(
                "Pre-pruned tree: the mean deviance on the validation table is {after}, compared "
                "with {before} for a single leaf."
            ),
            post_pruned=_(
                "Post-pruned tree: the mean deviance on the validation table is {after}, compared "
                "with {before} before pruning."
            ),
            gain=_("Deviance explained"),
            impurity=_("mean deviance {variance}"),
            figures={"events": _("events"), "exposure": _("exposure")},
            ranking=Regression.words().ranking | {"gain": _("deviance explained")},
        )

    @classmethod
    def has_constant_target(cls, results: Results) -> bool:
        return bool(results["baseline_deviance"] == 0)

    @classmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        baseline = show_estimate(results["baseline_deviance"])
        remark = _("always the overall rate: {deviance}").format(deviance=baseline)
        return [[_("mean deviance"), show_estimate(results["deviance"]), remark]]

    @classmethod
    def report_sentence(cls, results: Results) -> str:
        return _(
            "On held-out rows the model explained {share} of the Poisson deviance, which is the "
            "error of predicting the same rate for every row."
        ).format(share=f"{results['score']:.1%}")

    @classmethod
    def compared_measures(cls) -> Measures:
        return {"deviance": (_("mean deviance"), show_estimate)}

    @classmethod
    def editor_measures(cls) -> Measures:
        return {"d2": ("D²", show_decimals), **cls.compared_measures()}
