"""Uplift: a leaf predicts what a randomised treatment changes, as treated mean - control mean.

No row shows its own effect, but this pseudo-outcome has the effect as its mean in any group:

    z = difference + t * (y - treated mean) / p - (1 - t) * (y - control mean) / (1 - p)

Here y is the outcome, t is 1 for a treated row, p is the treated share, and the means and their
difference are the whole table's. The tree is a regression tree for z. An outcome of two classes
counts as 1 for the class of interest and 0 for the other, so its means are rates.
"""

from dataclasses import replace
from math import ceil, isnan

import numpy as np

from gaintree.language import _, once_per_language
from gaintree.model.formatting import or_dash, rows_text, show_roughly, show_share
from gaintree.model.outcomes import Outcomes, of_means
from gaintree.model.targets.companions import SumUp, Working
from gaintree.model.targets.counted import Counted
from gaintree.model.targets.intervals import Z95, wilson_intervals
from gaintree.model.targets.numbers.qini import QiniScores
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

USUAL_ROWS_PER_ARM, LEAST_ROWS_PER_ARM = 20, 5
"""By default a leaf is so large that its smaller arm should have the first number of rows. A split
is undone if an arm of one of its branches has fewer than the second."""
_ARMS = ("control", "treated")


def show_difference(number: float, digits: int = 3) -> str:
    return ("+" if number > 0 else "") + show_roughly(number, digits)


def _pseudo_outcomes(
    groups: np.ndarray, outcome: np.ndarray, treated: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """z, with the means and the share of each row's own group; NaN if that group lacks an arm."""
    keys, size = 2 * groups + treated.astype(np.int64), 2 * groups.max() + 2
    amounts, sums = (np.bincount(keys, each, size) for each in (weights, weights * outcome))
    amounts[amounts == 0] = np.nan
    means, shares = sums / amounts, amounts / (amounts[::2] + amounts[1::2]).repeat(2)
    deviations = (2 * treated - 1) * (outcome - means[keys]) / shares[keys]
    return np.asarray((means[1::2] - means[::2])[groups] + deviations)


class Uplift(Counted):
    companion, has_lift = "treatment", False
    regularisation = 4.0  # differences in effect are faint, even between large leaves
    extra_margin = 3.0  # and most treatments have none to find
    n_details = 6
    """The rows of the control and the treated arm; their means; and their variances."""
    show_rate = show_rate_in_table = staticmethod(show_difference)

    @property
    def has_two_classes(self) -> bool:
        return "positive" in self.column.reading

    def working(self, target: np.ndarray, companion: np.ndarray, weights: np.ndarray) -> Working:
        pseudo = _pseudo_outcomes(np.zeros(len(target), int), target, companion, weights)
        extras = {"recorded": target, "companion": companion, "own_weights": weights}
        return Working(self.column, np.nan_to_num(pseudo), weights, extras)

    def why_unlearnable(self, target: np.ndarray, weights: np.ndarray, extras: Extras) -> str:
        message = _(
            "Uplift needs both treated and control rows, but {companion} has only one of those "
            "groups here."
        )
        return "" if np.ptp(extras["companion"][weights > 0]) else message

    def least_leaf_rows(self, extras: Extras) -> int:
        share = float(extras["companion"].mean())
        return ceil(USUAL_ROWS_PER_ARM / max(min(share, 1 - share), 1e-9))

    def within_leaves(
        self, nodes: np.ndarray, target: np.ndarray, weights: np.ndarray, extras: Extras
    ) -> np.ndarray:
        own = _pseudo_outcomes(nodes, extras["recorded"], extras["companion"], weights)
        return np.where(np.isnan(own), target, own)

    def with_details(
        self, outcomes: Outcomes, nodes: np.ndarray, extras: Extras, sum_up: SumUp
    ) -> Outcomes:
        """A node's mean becomes the plain difference between its arms, if it has both."""
        own, weights, origin = of_means(outcomes), extras["own_weights"], extras["recorded"][0]
        keys, values = 2 * nodes + extras["companion"].astype(np.int64), extras["recorded"] - origin
        rows, amounts, sums, squares = (
            sum_up(np.bincount(keys, each, 2 * len(own.rows)).reshape(-1, 2))
            for each in (np.ones(len(keys)), weights, weights * values, weights * values**2)
        )
        means = sums / amounts.clip(1e-300)
        variances = (squares / amounts.clip(1e-300) - means**2).clip(0)
        difference = np.where(rows.all(axis=1), means[:, 1] - means[:, 0], own.mean)
        details = np.hstack([rows, (means + origin) * (rows > 0), variances])
        return replace(own, mean=difference, details=details)

    def is_supported(self, outcomes: Outcomes) -> np.ndarray:
        assert outcomes.details is not None
        return np.asarray(outcomes.details[:, :2].min(axis=1) >= LEAST_ROWS_PER_ARM)

    def new_scores(self) -> Scores:
        return QiniScores()

    def intervals(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's own interval, Wilson's or the normal one, combined as by Newcombe (1998).

        The search inflates the differences that it finds, so an interval about those alone would
        miss too often. It is stretched to cover the same interval about the shrunk estimate.
        """
        if groups.details is None:  # later rows, whose errors are those of `within_leaves`
            return super().intervals(groups)
        rows, means, variances = np.hsplit(groups.details, 3)
        sizes = np.where(rows > 1, rows * (groups.sizes / groups.rows)[:, None], np.nan)
        below = above = Z95 * np.sqrt(variances * rows / (rows - 1) / sizes)
        if self.has_two_classes:
            low, high = wilson_intervals(means, sizes)
            below, above = means - low, high - means
        down, up = np.hypot(below[:, 1], above[:, 0]), np.hypot(above[:, 1], below[:, 0])
        shrunk = groups.rates if groups.estimates is None else groups.estimates
        return np.minimum(groups.rates, shrunk) - down, np.maximum(groups.rates, shrunk) + up

    def figures(self, groups: Groups) -> Figures:
        assert groups.details is not None
        rows, means, _variances = np.hsplit(groups.details, 3)
        arms = {"rows": rows, "rate": np.where(rows > 0, means, np.nan)}
        return {f"{_ARMS[at]}_{key}": arms[key][:, at] for at in (1, 0) for key in arms}

    def show_figure(self, key: str, figure: float) -> str:
        is_share = self.has_two_classes and key.endswith("rate")
        return show_share(figure) if is_share else super().show_figure(key, figure)

    def counts_text(self, node: NodeFacts) -> list[str]:
        phrase = (
            _("{arm}: {rate} of {rows}") if self.has_two_classes else _("{arm}: {rate} in {rows}")
        )
        texts = []
        for arm, name in (("treated", _("treated")), ("control", _("control"))):
            rate, rows = node.figures[f"{arm}_rate"], rows_text(node.figures[f"{arm}_rows"])
            shown = "-" if isnan(rate) else self.show_figure("rate", rate)
            texts.append(phrase.format(arm=name, rate=shown, rows=rows))
        return texts

    @classmethod
    def show_score(cls, score: float, results: Results | None = None) -> str:
        """With one more decimal than usual, since most of an outcome is not due to a treatment."""
        return "-" if results and cls.has_constant_target(results) else f"{score:z.4f}"

    show_score_in_table = show_score

    @classmethod
    @once_per_language
    def words(cls) -> Words:
        return Regression.words()._replace(
            task=_("uplift"),
            rate=_("difference"),
            new_rate=_("new difference"),
            rate_heading=_("Effect on {target}"),
            constrained=_("the effect on {target}"),
            meaning=_(
                "The effect is the mean of {outcome} where {companion} = {treated}, minus its "
                "mean where {companion} = {control}."
            ),
            about_estimates=_(
                "The prediction is the estimated difference (treated minus control) on new rows. "
                "The other figures are measured on the training rows, which tend to overstate the "
                "difference because the splits were chosen on them."
            ),
            groups_title=_("Groups by the treatment's effect on {sought}, highest first:"),
            group_totals=_("{name}: {rows}, difference {rate}."),
            groups_lead=_(
                "Overall, the treatment changes {target} by {rate}. These groups stand out most:"
            ),
            group=_("Where {rule}, the difference was {rate} in {rows} ({share} of all)"),
            metric="Qini",
            baseline=_("the same effect for every row"),
            against_size=_("R2 of the rows' estimated effects by tree size"),
            training_score="",
            report_against_size=_("R² of the rows' estimated effects by tree size"),
            report_metric=_("cross-validated Qini coefficient"),
            figures={
                "treated_rows": _("treated rows"),
                "treated_rate": _("treated"),
                "control_rows": _("control rows"),
                "control_rate": _("control"),
            },
        )

    @classmethod
    def has_constant_target(cls, results: Results) -> bool:
        return results["interval"] is None

    @classmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        effect = or_dash(results["effect"], show_difference)
        return [[_("overall effect"), effect, _("treated minus control, over all the rows")]]

    @classmethod
    def report_sentence(cls, results: Results) -> str:
        return _(
            "On held-out rows the model's Qini coefficient was {score}. A value above 0 means "
            "that it finds the rows that respond to the treatment better than chance does."
        ).format(score=cls.show_score(results["score"], results))

    @classmethod
    def compared_measures(cls) -> Measures:
        return {}

    @classmethod
    def editor_measures(cls) -> Measures:
        return {"qini": ("Qini", cls.show_score)}
