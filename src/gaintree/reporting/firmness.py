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
            _("Its first rules recurred in the folds {share} of the time.")
            if isinstance(fitted.shape, RuleList)
            else _("Its top splits recurred in the folds {share} of the time.")
        )
        yield phrase.format(share=show_share(round(results["stability"], 2)))
    if "calibration" in results:
        phrase = _("Its expected accuracy was {points} points from the held-out one, on average.")
        yield phrase.format(points=f"{100 * results['calibration']['error']:.1f}")


def firmness_panels(fitted: Fitted, results: Results) -> list[Panel]:
    panels = [_recurrence(fitted, results)] if results["top_splits"] else []
    if results.get("periods"):
        title, (headings, *lines), *_rest = periods_section(results)
        about = _("Scores that fall with time show that the model will need refreshing.")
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
        title, headings = _("Do the first rules recur?"), [_("Rule"), _("Rows")]
        headings += [_("Same columns"), _("Same rows")]
    else:
        title, headings = _("Do the top splits recur?"), [_("Split"), _("Rows")]
        headings += [_("Same column"), _("Same split")]
    about = _(
        "The folds whose model parts much the same rows. One that seldom recurs may be chance. "
        "The folds share most of their rows, so another sample would differ more."
    )
    return Panel("recurrence", title, about, headings, lines)


def _calibration(results: Results) -> Panel:
    bands = map(band_texts, results["calibration"]["bands"])
    lines = [Line(edges, figures) for edges, *figures in bands]
    return Panel(
        "calibration",
        _("Does the expected accuracy hold?"),
        _(
            "Held-out rows, by how often their leaf or rule expected its answer to be right. "
            "Where the last two figures are close, the expected accuracy can be trusted."
        ),
        [_("Expected accuracy"), _("Share of rows"), _("Expected"), _("Held out")],
        lines,
    )
