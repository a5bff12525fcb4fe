"""The words for a class's rates and scores. `numbers/kind.py` documents the methods."""

from collections.abc import Sequence
from typing import Any

from gaintree.language import _, once_per_language, pgettext
from gaintree.model.column import Category
from gaintree.model.formatting import (
    class_text,
    or_dash,
    rows_text,
    show,
    show_amount,
    show_decimals,
    show_gain,
    show_percent,
    show_share,
)
from gaintree.model.targets.records import Measures, NodeFacts, Results, Words


class ClassWording:
    show_prediction, show_gain = staticmethod(show), staticmethod(show_gain)
    rate_subject = staticmethod(class_text)
    show_rate, show_rate_in_table = staticmethod(show_share), staticmethod(show_percent)

    @classmethod
    def show_score(cls, score: float, results: Results | None = None) -> str:
        return show_share(score)

    @classmethod
    def show_score_in_table(cls, score: float, results: Results | None = None) -> str:
        return show_percent(score)

    @classmethod
    @once_per_language
    def words(cls) -> Words:
        return Words(
            task=_("classification, {classes}"),
            rate=_("rate"),
            new_rate=_("new rate"),
            rate_heading=_("Rate of {label}"),
            constrained=_("the probability of {label}"),
            about_estimates=_(
                'Rates are measured on the training rows; "expected" is the estimated rate on new '
                "rows."
            ),
            seen_and_expected=_("{label}: {seen} observed, {expected} expected"),
            groups_title=_("Groups by their rate of {sought}, highest first:"),
            group_totals=_("{name}: {rows}, rate {rate}."),
            groups_lead=_("The rate of {target} is {rate}. These groups stand out most:"),
            group=_("Where {rule}, the rate was {rate} in {rows} ({share} of all)"),
            no_split_needed=_("All rows here have the same class"),
            metric=_("accuracy"),
            size_metric=_("accuracy"),
            figures={},
            is_score_a_share=True,
            baseline=_("always {label}"),
            against_size=_("Accuracy by tree size"),
            training_score=_("Training accuracy: {score} (from the counts in the leaves)."),
            report_against_size=_("Accuracy by tree size"),
            report_metric=_("cross-validated accuracy"),
            validation_metric=_("accuracy"),
            pre_pruned=_(
                "Pre-pruned tree: the accuracy on the validation table is {after}, compared with "
                "{before} for a single leaf."
            ),
            post_pruned=_(
                "Post-pruned tree: the accuracy on the validation table is {after}, compared with "
                "{before} before pruning."
            ),
            gain=_("Gain"),
            impurity=_("entropy {bits:.4f} bits"),
            ranking={
                "gain": pgettext("ranking", "gain"),
                "split_info": _("split info"),
                "gain_ratio": _("gain ratio"),
                "symmetric_uncertainty": _("symmetric uncertainty"),
            },
        )

    def seen_text(self, node: NodeFacts, phrase: str = "") -> str:
        """For example "Yes: 40.8% of 1,136 rows"; without a class of interest, the accuracy."""
        rows = rows_text(node.rows)
        if node.weight is not None:
            rows = _("weight {weight} in {rows}").format(weight=show_amount(node.weight), rows=rows)
        if node.positive is None:
            return pgettext("accuracy", "{share} of {rows}").format(share=node.seen, rows=rows)
        return (phrase or _("{label}: {share} of {rows}")).format(
            label=node.positive, share=node.seen, rows=rows, accuracy=show_share(node.accuracy)
        )

    def evidence_text(self, node: NodeFacts) -> str:
        """A translation may also give the leaf's `{accuracy}`, as Chinese textbooks do."""
        if node.predicts_positive or (show_share(node.accuracy) == "100%" and not node.expected):
            phrase = pgettext("leaf whose accuracy says all", "{label}: {share} of {rows}")
        else:
            phrase = pgettext("leaf of another class", "{label}: {share} of {rows}")
        text, weight = self.seen_text(node, phrase), node.weight_with_classes
        if weight is None or node.weight is not None:
            return text
        return _("{rows}, weight {weight}").format(rows=text, weight=show_amount(weight))

    def rule_headings(self, positive: Category | None, shows_expected: bool) -> list[str]:
        if positive is None:
            return [_("expected confidence")] * shows_expected
        both = [_("{label} observed"), _("{label} expected")]
        phrases = both if shows_expected else [_("rate of {label}")]
        return [phrase.format(label=class_text(positive)) for phrase in phrases]

    def rule_figures(self, rules: Sequence[Any], shows_expected: bool) -> dict[str, list[float]]:
        label, columns = pgettext("share of answers", "Accuracy"), {}
        if rules[0].positive is not None:
            columns[label] = [rule.confidence for rule in rules]
            label = class_text(rules[0].positive)
        columns[_("{label} in training").format(label=label)] = [rule.rate for rule in rules]
        if shows_expected:
            heading = pgettext("beside the figure in training", "{label} expected")
            columns[heading.format(label=label)] = [rule.expected for rule in rules]
        return columns

    @classmethod
    def score_lines(cls, results: Results) -> list[list[str]]:
        baseline = cls.words().baseline.format(label=show(results["baseline_class"]))
        calibration = _("how far the predicted probabilities are from the actual rates")
        lines = [
            [_("majority baseline"), show_percent(results["baseline"]), baseline],
            [_("balanced accuracy"), show_percent(results["balanced_accuracy"]), ""],
            ["AUC", or_dash(results["auc"]), ""],
            [_("log loss"), or_dash(results["log_loss"]), ""],
            [_("calibration error"), show_percent(results["calibration"]["error"]), calibration],
        ]
        if "cost" in results:
            least = _("always the least costly class: {cost:.3f}").format(
                cost=results["baseline_cost"]
            )
            lines.append([_("cost per row"), or_dash(results["cost"]), least])
        return lines

    @classmethod
    def report_lines(cls, results: Results) -> list[tuple[str, str]]:
        measures: Measures = {
            "accuracy": (_("Accuracy"), show_share),
            "baseline": (_("Accuracy of always predicting the most common class"), show_share),
            "balanced_accuracy": (_("Balanced accuracy"), show_share),
        }
        measures |= cls.editor_measures()
        measures["baseline_cost"] = (
            _("Cost of always predicting the least costly class"),
            show_decimals,
        )
        known = [key for key in measures if results.get(key) is not None]
        return [(measures[key][0], measures[key][1](results[key])) for key in known]

    @classmethod
    def report_sentence(cls, results: Results) -> str:
        shares = {name: show_share(results[name]) for name in ("score", "baseline")}
        return _(
            "On held-out rows the model was right {score} of the time, compared with {baseline} "
            "for always predicting {label}."
        ).format(**shares, label=show(results["baseline_class"]))

    @classmethod
    def compared_measures(cls) -> Measures:
        names = {"auc": "AUC", "log_loss": _("log loss"), "cost": _("cost per row")}
        return {key: (name, show_decimals) for key, name in names.items()}

    @classmethod
    def editor_measures(cls) -> Measures:
        return {
            "accuracy": (_("Accuracy"), show_share),
            "auc": (_("AUC"), show_decimals),
            "log_loss": (_("Log loss"), show_decimals),
            "cost": (_("Cost per row"), show_decimals),
        }
