"""Whether a model's splits recur in the folds, and its expected rates hold on held-out rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gaintree.evaluation.display import (
    band_texts,
    fold_differences_text,
    periods_section,
    recurrence_texts,
)
from gaintree.language import _
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import show, show_share
from gaintree.model.targets.records import Results
from gaintree.model.text.labels import branch_texts, premise_text

_CATEGORIES_NAMED = 4


class Line(NamedTuple):
    name: str
    figures: Sequence[str]
    remark: str = ""
    depth: int = 0


class Panel(NamedTuple):
    name: str
    title: str
    about: str
    headings: Sequence[str]
    lines: Sequence[Line]


def firmness_sentences(fitted: Fitted, results: Results) -> Iterator[str]:
    if results["stability"] is not None:
        phrase = (
            _("The cross-validation folds found the same first rules {share} of the time.")
            if isinstance(fitted.shape, RuleList)
            else _("The cross-validation folds found the same top splits {share} of the time.")
        )
        yield phrase.format(share=show_share(round(results["stability"], 2)))
    if "calibration" in results:
        phrase = _(
            "On average, the model's expected accuracy differed from its held-out accuracy by "
            "{points} percentage points."
        )
        yield phrase.format(points=f"{100 * results['calibration']['error']:.1f}")


def firmness_panels(fitted: Fitted, results: Results) -> list[Panel]:
    panels = [_recurrence(fitted, results)] if results["top_splits"] else []
    if results.get("periods"):
        title, (headings, *lines), *_rest = periods_section(results)
        about = _(
            "If the scores fall over time, the model will need to be refreshed with newer data."
        )
        figures = [Line(name, others) for name, *others in lines]
        panels.append(Panel("periods", title, about, headings, figures))
    return [*panels, _calibration(results)] if "calibration" in results else panels


def _recurrence(fitted: Fitted, results: Results) -> Panel:
    shape, lines = fitted.shape, []
    for line in results["top_splits"]:
        node, figures = line["node"], recurrence_texts(results, line)
        if isinstance(shape, RuleList):
            name = f"{node + 1}. {premise_text(fitted, node, _CATEGORIES_NAMED)}"
            lines.append(Line(name, figures))
            continue
        first, *others = branch_texts(fitted, node, max_categories=_CATEGORIES_NAMED)
        name = first if len(others) == 1 else show(line["column"])
        lines.append(Line(name, figures, fold_differences_text(line), line["depth"]))
    if isinstance(shape, RuleList):
        title, headings = _("Are the first rules stable?"), [_("Rule"), _("Rows")]
        headings += [_("Same columns"), _("Same rows")]
    else:
        title, headings = _("Are the top splits stable?"), [_("Split"), _("Rows")]
        headings += [_("Same column"), _("Same split")]
    about = _(
        "Each count is the number of folds whose model divides the rows in nearly the same way. A "
        "split or rule that few folds find may be due to chance. The folds share most of their "
        "training rows, so a model fitted on a new sample would differ more than this."
    )
    return Panel("recurrence", title, about, headings, lines)


def _calibration(results: Results) -> Panel:
    bands = map(band_texts, results["calibration"]["bands"])
    lines = [Line(edges, figures) for edges, *figures in bands]
    return Panel(
        "calibration",
        _("Is the model well calibrated?"),
        _(
            "The held-out rows are grouped by the expected accuracy of their leaf or rule. Where "
            "the last two columns are close, the expected accuracy can be trusted."
        ),
        [_("Expected accuracy"), _("Share of rows"), _("Expected"), _("Held out")],
        lines,
    )
