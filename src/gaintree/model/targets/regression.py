"""Regression: a leaf predicts the mean of its rows, and is judged by squared error."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.language import _, once_per_language, pgettext
from gaintree.model.column import Category
from gaintree.model.formatting import (
    join_sentences,
    show_decimals,
    show_estimate,
    weighed_rows_text,
)
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.intervals import mean_intervals
from gaintree.model.targets.numbers.kind import Numeric
from gaintree.model.targets.numbers.scores import NumberScores
from gaintree.model.targets.records import Groups, Measures, NodeFacts, Results, Words
from gaintree.model.targets.scores import Scores


class Regression(Numeric):
    criterion_name = "squared_error"
    clips_tails = True

    def new_scores(self) -> Scores:
        return NumberScores()

    def strengths(
        self, outcomes: Outcomes, answers: np.ndarray, class_totals: np.ndarray
    ) -> list[list[Any]]:
        nothing, errors = [None] * len(answers), self.node_errors(outcomes, answers)
        return [nothing, nothing, np.sqrt(errors / outcomes.weight).tolist()]

    def rows_like(self, statistics: np.ndarray) -> tuple[np.ndarray, ...]:
        """Two rows per group, one standard deviation to each side of its mean."""
        own = self.outcomes_of_statistics(statistics, 0.0)
        spreads = np.sqrt(own.errors / own.weight)
        target = np.concatenate([own.mean - spreads, own.mean + spreads])
        return np.tile(np.arange(len(spreads)), 2), target, np.tile(own.weight / 2, 2)

    def intervals(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        return mean_intervals(groups.rates, groups.errors.clip(0) / groups.weights, groups.sizes)

    @classmethod
    @once_per_language
    def words(cls) -> Words:
        return Words(
            task=_("regression"),
            rate=_("mean"),
            new_rate=_("new mean"),
            rate_heading=_("Mean of {target}"),
            constrained="{target}",
            about_estimates=_(
                "Means are measured on the training rows; the prediction is the estimated mean on "
                "new rows."
            ),
            seen_and_expected=pgettext("mean", "{label}: {seen} observed, {expected} expected"),
            groups_title=_("Groups by their mean {sought}, highest first:"),
            group_totals=_("{name}: {rows}, mean {rate}."),
            groups_lead=_("The mean {target} is {rate}. These groups stand out most:"),
            group=_("Where {rule}, the mean was {rate} in {rows} ({share} of all)"),
            no_split_needed=_("All rows here have the same target value"),
            metric="R2",
            size_metric="R2",
            figures={},
            is_score_a_share=False,
            baseline=_("always the mean"),
            against_size=_("R2 by tree size"),
            training_score=_("Training R2: {score} (from the statistics in the leaves)."),
            report_against_size=_("R² by tree size"),
            report_metric=_("cross-validated R²"),
            validation_metric=pgettext("validation", "mean squared error"),
            pre_pruned=_(
                "Pre-pruned tree: the mean squared error on the validation table is {after}, "
                "compared with {before} for a single leaf."
            ),
            post_pruned=_(
                "Post-pruned tree: the mean squared error on the validation table is {after}, "
                "compared with {before} before pruning."
            ),
            gain=_("Variance explained"),
            impurity=_("variance {variance}"),
            ranking={
                "gain": _("variance explained"),
                "split_info": _("split info"),
                "gain_ratio": _("gain ratio"),
            },
        )

    def seen_text(self, node: NodeFacts) -> str:
        support = weighed_rows_text(node.rows, node.weight)
        return _("mean {mean} in {support}").format(mean=node.seen, support=support)

    def evidence_text(self, node: NodeFacts) -> str:
        is_prediction = not (node.expected or node.is_set)  # and so the mean is shown already
        return weighed_rows_text(node.rows, node.weight) if is_prediction else self.seen_text(node)

    def grounds(self, node: NodeFacts, mean_loss: float) -> str:
        text = _("Training rows there: mean {mean}, standard deviation {deviation}.").format(
            mean=node.seen, deviation=show_estimate(np.sqrt(mean_loss))
        )
        why = _(
            "The prediction is the estimated mean on new rows: it is shrunk toward the nodes "
            "above, to reduce overfitting."
        )
        return join_sentences([text, why]) if node.expected and not node.is_set else text

    def rule_headings(self, positive: Category | None, shows_expected: bool) -> list[str]:
        return [_("observed mean"), _("expected mean")] * shows_expected

    def rule_figures(self, rules: Sequence[Any], shows_expected: bool) -> dict[str, list[float]]:
        means = {_("Mean in training"): [rule.rate for rule in rules]} if shows_expected else {}
        return means | {_("RMSE"): [rule.deviation for rule in rules]}

    @classmethod
    def has_constant_target(cls, results: Results) -> bool:
        return bool(results["baseline_rmse"] == 0)

    @classmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        baseline = _("always the mean: {rmse}").format(rmse=show_estimate(results["baseline_rmse"]))
        return [
            [_("RMSE"), show_estimate(results["rmse"]), baseline],
            [_("MAE"), show_estimate(results["mae"]), ""],
        ]

    @classmethod
    def report_lines(cls, results: Results) -> list[tuple[str, str]]:
        return [
            (_("R²"), cls.show_score(results["score"], results)),
            (_("Root mean squared error"), show_estimate(results["rmse"])),
            (
                _("Root mean squared error of always predicting the mean"),
                show_estimate(results["baseline_rmse"]),
            ),
            (_("Mean absolute error"), show_estimate(results["mae"])),
        ]

    @classmethod
    def report_sentence(cls, results: Results) -> str:
        return _(
            "On held-out rows the model's typical error (RMSE) was {rmse}, compared with "
            "{baseline_rmse} for always predicting the mean."
        ).format(**{name: show_estimate(results[name]) for name in ("rmse", "baseline_rmse")})

    @classmethod
    def compared_measures(cls) -> Measures:
        return {"rmse": (_("RMSE"), show_estimate), "mae": (_("MAE"), show_estimate)}

    @classmethod
    def editor_measures(cls) -> Measures:
        return {"r2": (_("R²"), show_decimals), "rmse": (_("RMSE"), show_estimate)}
