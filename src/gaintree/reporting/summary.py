"""What the model is and how far to trust it, in a few sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gaintree.evaluation.display import SCORE_OF_A_CONSTANT, has_constant_target, kind_of
from gaintree.language import _, ngettext, npgettext
from gaintree.learn.importance import importances
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import join_sentences, rows_text, show
from gaintree.model.targets.records import Results
from gaintree.model.text.labels import about_rate, meaning_remarks
from gaintree.reporting.firmness import firmness_sentences
from gaintree.reporting.scores import show_score


def summary_view(fitted: Fitted, n_rows: int, results: Results | None) -> dict[str, Any]:
    shape, schema = fitted.shape, fitted.schema
    is_list = isinstance(shape, RuleList)
    n_leaves, depth = shape.n_leaves, getattr(shape, "depth", 0)
    if is_list:
        size = ngettext("{count} rule", "{count} rules", n_leaves)
        unit = npgettext("number of", "rule", "rules", n_leaves)
        phrase = _(
            "This list of {size} and a default rule was learned from {rows}. It predicts {target} "
            "with the first rule that matches a row."
        )
    else:
        size = ngettext("{count} leaf", "{count} leaves", n_leaves)
        unit = npgettext("number of", "leaf", "leaves", n_leaves)
        phrase = _(
            "This tree, learned from {rows}, predicts {target} by asking at most {depth}, "
            "and has {size}."
        )
    if not fitted.used_columns:
        phrase = _(
            "This model, learned from {rows}, has no split, so it makes the same prediction of "
            "{target} for every row."
        )
    facts = {
        "target": subject_text(fitted),
        "rows": rows_text(n_rows),
        "size": size.format(count=f"{n_leaves:,}"),
        "depth": ngettext("{count} question", "{count} questions", depth).format(
            count=f"{depth:,}"
        ),
    }
    about = [phrase.format(**facts), *meaning_remarks(schema)]
    shares = importances(fitted)
    leading = [column for column in np.argsort(-shares, kind="stable")[:3] if shares[column] > 0]
    if leading:
        names = (show(schema.columns[column].name) for column in leading)
        phrase = (
            _("The model relies on {first}."),
            _("The model relies most on {first}, then on {second}."),
            _("The model relies most on {first}, then on {second} and {third}."),
        )[len(leading) - 1]
        about.append(
            phrase.format_map(dict(zip(("first", "second", "third"), names, strict=False)))
        )
    if weighting := weighting_text(fitted):
        about.append(weighting)
    row_unit = npgettext("number of", "row", "rows", n_rows)
    figures = [(f"{n_leaves:,}", unit), (f"{n_rows:,}", row_unit)]
    if results and not has_constant_target(results):
        caption = fitted.target_kind.words().report_metric
        figures.insert(0, (show_score(results, results["score"]), caption))
    return {
        "title": _("Predicting {target}").format(**facts),
        "subject": facts["target"],
        "about": join_sentences(about),
        "trust": join_sentences(_trust(fitted, results)),
        "figures": figures,
    }


def subject_text(fitted: Fitted) -> str:
    """What the model predicts: the target or, for example, "the effect on" it."""
    is_plain = not fitted.schema.target.task
    return about_rate(fitted, "{target}" if is_plain else fitted.target_kind.words().constrained)


def weighting_text(fitted: Fitted) -> str:
    """What the page's rates are shares of, where that is in doubt."""
    sentences = []
    if fitted.is_weighted:
        sentences.append(_("Shares and rates use the row weights."))
    if fitted.class_factors is not None:
        sentences.append(
            _("Class weights affect the predictions, but not the shares and rates that are shown.")
        )
        if not fitted.class_factors.all():
            sentences.append(_("Rows of a class with weight 0 are left out of all these figures."))
    return join_sentences(sentences) if sentences else ""


def _trust(fitted: Fitted, results: Results | None) -> Iterator[str]:
    """The sentences on how well the model does on new rows."""
    if not results:
        yield _(
            "There were too few rows to cross-validate, so the model's performance on new rows is "
            "unknown."
        )
        return
    if has_constant_target(results):
        yield _(SCORE_OF_A_CONSTANT)
        return
    yield kind_of(results).report_sentence(results)
    if results["rows"] < MIN_ROWS_TO_VALIDATE:
        yield _("With so few rows, that estimate could be far off.")
    elif "cost" in results:
        costs = {name: f"{results[name]:.3g}" for name in ("cost", "baseline_cost")}
        yield _(
            "The model's errors cost {cost} per row, compared with {baseline_cost} for the best "
            "constant prediction."
        ).format(**costs)
    elif (results["interval"] or [results["score"]])[0] <= results["baseline"]:
        yield _(
            "By this measure, the model is not clearly better than making the same prediction for "
            "every row."
        )
    if fitted.positive is not None and results["auc"] is not None:
        phrase = _("The model's AUC is {auc}, where random guessing gives 0.5.")
        yield phrase.format(auc=f"{results['auc']:.3f}")
    yield from firmness_sentences(fitted, results)
