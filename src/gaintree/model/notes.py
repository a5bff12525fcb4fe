"""A learner's remarks on a model, kept as a code and its values, and worded when they are shown."""

from collections.abc import Mapping
from typing import NamedTuple

from gaintree.language import _, values_in
from gaintree.model.targets import TargetKind


class Note(NamedTuple):
    code: str
    """A key of `_sentences`."""
    values: Mapping[str, str] = {}
    """What stands in the placeholders of its sentence, as it is shown."""

    def text(self, kind: TargetKind) -> str:
        """In the current language."""
        return _sentences(kind)[self.code].format_map(self.values)


def note_from_english(sentence: str) -> Note:
    """For models of formats 1 and 2, which kept their notes as English sentences."""
    for code, old in OLD_SENTENCES:
        if (values := values_in(sentence, old)) is not None:
            return Note(code, values)
    return Note("text", {"text": sentence})


def _sentences(kind: TargetKind) -> dict[str, str]:
    return {
        "constant_target": _(
            "The target is constant: every training row has the same value, so there is nothing "
            "to learn."
        ),
        "one_answer": _(
            "Every leaf predicts the same class, which is common with imbalanced classes. The "
            "leaves differ in their rates, so compare those."
        ),
        "too_few_rows": _(
            "With fewer than {count} rows nothing can be validated, so this model describes these "
            "rows and may not generalise to new ones."
        ),
        "rare_values": _(
            "These columns were not used, because most values in them are rare and a split on "
            "them would overfit: {names}."
        ),
        "no_split": _(
            "No split was found that would reliably improve predictions on new rows, so the tree "
            "is a single leaf."
        ),
        "limited": _(
            "A larger tree would predict new rows better; to allow more than {limit} leaves, set "
            "max_leaves (--max-leaves)."
        ),
        "try_id3": _('For the textbook tree that fits every row, use algorithm="id3" (-a id3).'),
        "chose_alpha": _("Cross-validation chose ccp_alpha={alpha}."),
        "pre_pruned": kind.words().pre_pruned,
        "post_pruned": kind.words().post_pruned,
        "no_rule": _(
            "No rule was found that would reliably do better on new rows than always predicting "
            "the same class. If the classes are imbalanced, set class_weight or costs, or use the "
            "compact learner."
        ),
        "no_rule_at_rate": _(
            "No rule for {label} was found whose rate is clearly above the overall rate of "
            "{share}, and is expected to reach {percent}% on new rows."
        ),
        "no_rule_so_high": _(
            "No rule for {label} was found whose rate is clearly above the overall rate of "
            "{share}, and is expected to reach {percent}% on new rows. A lower min_rate may find "
            "some rules."
        ),
        "on_bins": _(
            "In large nodes, thresholds were chosen among up to {bins} quantile bins of {names}, "
            "not among all values."
        ),
        "converted": _("Converted from scikit-learn's {name}."),
        "other_table": _(
            "These rows or their weights are not those that the tree was fitted on. So the rates "
            "or means shown are scikit-learn's predictions. Class weights or constraints may have "
            "made those differ from what was observed in training."
        ),
        "ties_set": _(
            "Where two classes are almost tied, the prediction was set to the class that "
            "scikit-learn predicts."
        ),
        # The rest come only from models of earlier formats.
        "no_accurate_rule": _(
            "No rule was more accurate than always predicting the most common class. If the "
            "classes are imbalanced, set class_weight or costs, or use the compact learner."
        ),
        "sized_by_log_loss": _(
            "No split made the tree more accurate than always predicting the most common class, "
            "so its size was chosen by log loss. Read the rates in its leaves, not only the "
            "predictions."
        ),
        "text": "{text}",
    }


OLD_SENTENCES = (
    (
        "constant_target",
        "The target is constant: every training row has the same value, so there is nothing to "
        "learn.",
    ),
    ("one_answer", "Every leaf gives the same answer, so read their rates: those are what differ."),
    (
        "too_few_rows",
        "With fewer than {count} rows nothing can be validated: this model only describes these "
        "rows.",
    ),
    ("rare_values", "Not used, since most values are rare and tell little of new rows: {names}."),
    (
        "no_split",
        "No split was found that would reliably help on new rows, so the tree is a lone leaf.",
    ),
    (
        "limited",
        "A larger tree would predict new rows better; to allow more than {limit} leaves, set "
        "max_leaves (--max-leaves).",
    ),
    ("try_id3", 'For the textbook tree that fits every row, use algorithm="id3" (-a id3).'),
    ("chose_alpha", "Validation chose ccp_alpha={alpha}."),
    (
        "pre_pruned",
        "Pre-pruned to an accuracy of {after} on the validation table; one leaf has {before}.",
    ),
    (
        "pre_pruned",
        "Pre-pruned to a mean squared error of {after} on the validation table; one leaf has "
        "{before}.",
    ),
    (
        "pre_pruned",
        "Pre-pruned to a mean deviance of {after} on the validation table; one leaf has {before}.",
    ),
    (
        "post_pruned",
        "Post-pruned to an accuracy of {after} on the validation table, from {before}.",
    ),
    (
        "post_pruned",
        "Post-pruned to a mean squared error of {after} on the validation table, from {before}.",
    ),
    (
        "post_pruned",
        "Post-pruned to a mean deviance of {after} on the validation table, from {before}.",
    ),
    (
        "no_rule",
        "No rule was found that would reliably beat one answer for all on new rows. To find a "
        "rare class, give class_weight or costs, or use the compact learner.",
    ),
    (
        "no_rule_at_rate",
        "No rule for {label} was found that stands out from the table's own {share}, and can be "
        "expected to hold at {percent}% on new rows.",
    ),
    (
        "no_rule_so_high",
        "No rule for {label} was found that stands out from the table's own {share}, and can be "
        "expected to hold at {percent}% on new rows. A lower min_rate may give some.",
    ),
    ("on_bins", "Large nodes were split on up to {bins} quantile bins of {names}."),
    ("converted", "Converted from scikit-learn's {name}."),
    (
        "other_table",
        "The table was not the tree's training table with its weights, so the rates or means "
        "shown are the tree's answers, which may differ from those of its rows.",
    ),
    (
        "ties_set",
        "Where two classes all but tie, the answer is set to the one that scikit-learn gives.",
    ),
    (
        "no_accurate_rule",
        "No rule was more accurate than always answering the commonest class. To find a rare "
        "class, give class_weight or costs, or use the compact learner.",
    ),
    (
        "sized_by_log_loss",
        "No split made the tree more accurate than always answering the commonest class, so it "
        "was sized by log loss: read the rates in its leaves, not only the answers.",
    ),
)
"""Each code with the sentence that formats 1 and 2 saved for it.

These are matched against saved files and never shown, so they must not be reworded.
"""
