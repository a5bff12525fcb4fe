"""Evaluations as sentences and tables, for a terminal or a notebook.

`results` is the dict behind an `Evaluation`. Each private function that returns a `Section` words
one part of it, such as the confusion matrix, and `blocks_of` turns the sections into the blocks
that `document.py` prints. What depends on the kind of target is asked of `kind_of(results)`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gaintree.document import Block, Grid
from gaintree.evaluation.cutoffs import cheapest_text
from gaintree.evaluation.segments_display import rate_subject_text
from gaintree.language import N_, _, pgettext, worded
from gaintree.model.formatting import (
    category_text,
    join_sentences,
    or_dash,
    rows_text,
    show,
    show_amount,
    show_decimals,
    show_number,
    show_percent,
    show_roughly,
    show_share,
)
from gaintree.model.learners import LEARNERS
from gaintree.model.targets import TargetKind, kind_named
from gaintree.model.targets.records import Measures, Results

_MAX_LINES = 20
_MAX_CLASSES_ACROSS = 12
SCORE_OF_A_CONSTANT = N_(
    "The target is constant in these rows, so a score says nothing about the model."
)


class Section(NamedTuple):
    """A titled table, with an optional note below it."""

    title: str
    table: Sequence[Sequence[str]]
    """The headings, then the lines."""
    footnote: str = ""
    ends_in_words: bool = False
    """Whether the last column is text, and so is aligned left like the first."""


def blocks_of(sections: list[Section]) -> Iterator[Block]:
    for title, (header, *lines), footnote, ends_in_words in sections:
        yield _("{title}:").format(title=title)
        yield Grid(header, lines, (0, len(header) - 1) if ends_in_words else (0,))
        if footnote:
            yield footnote


def kind_of(results: Results) -> type[TargetKind]:
    return kind_named(results["task"])


def has_constant_target(results: Results) -> bool:
    return kind_of(results).has_constant_target(results)


def _score(results: Results, value: float) -> str:
    return kind_of(results).show_score_in_table(value, results)


def _share(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else show_share(share)


def _interval(results: Results) -> str:
    if not results["interval"]:
        return "-"
    low, high = (_score(results, end) for end in results["interval"])
    return _("{low} to {high}").format(low=low, high=high)


def _subject(results: Results) -> str:
    return _("{rows}, predicting {target}").format(
        rows=rows_text(results["rows"]), target=show(results["target"])
    )


def _first_lines(title: str, table: list[list[str]], ends_in_words: bool = False) -> Section:
    """A section with at most `_MAX_LINES` of the table, and a note of how many more there are."""
    more = len(table) - 1 - _MAX_LINES
    note = _("... {count:,} more in to_dict() or --json").format(count=more) if more > 0 else ""
    return Section(title, table[: _MAX_LINES + 1], note, ends_in_words)


def evaluation_sections(results: Results) -> list[Section]:
    """The sections that apply to one evaluation, in the order in which they are shown."""
    sections = [_headline(results)]
    if results.get("periods"):
        sections.append(periods_section(results))
    if "per_class" in results:
        if len(results["classes"]) <= _MAX_CLASSES_ACROSS:
            sections.append(_confusion(results))
        sections += [_per_class(results), _calibration(results)]
    if results.get("top_splits"):
        sections.append(_top_splits(results))
    if "qini_curve" in results:
        sections.append(_qini(results))
    sections.append(_gains(results))
    return [*sections, _sizes(results)] if len(results["sizes"]) > 1 else sections


def _headline(results: Results) -> Section:
    """The main table: the score with its interval, the other measures, and the model's size."""
    kind, algorithm, subject = results["kind"], results["algorithm"], _subject(results)
    name, size_note = kind_of(results).words().metric, ""
    if kind == "cross-validation":
        title = _("{folds}-fold cross-validation of {algorithm} on {subject}").format(
            folds=len(results["folds"]), algorithm=algorithm, subject=subject
        )
        sizes = [fold["leaves"] for fold in results["folds"]]
        footnote, size_note = folds_remark(results), _("mean of the folds")
        if min(sizes) < max(sizes):
            size_note = _("mean of the folds, from {least:,} to {most:,}").format(
                least=min(sizes), most=max(sizes)
            )
    elif kind == "training":
        title = _("Training score of the {algorithm} model on {subject}").format(
            algorithm=algorithm, subject=subject
        )
        name = _("training {metric}").format(metric=name)
        footnote = _(
            "These rows match the model's training rows, so expect a lower score on new rows."
        )
    else:
        title = _("Score of the {algorithm} model on {subject}").format(
            algorithm=algorithm, subject=subject
        )
        footnote = _("This is a fair test only if none of these rows was used to fit the model.")
    if has_constant_target(results):
        footnote = _(SCORE_OF_A_CONSTANT)
    elif "cheapest_cutoff" in results:
        footnote = join_sentences([footnote, cheapest_text(results["cheapest_cutoff"])])
    has_interval = results["interval"] and kind != "training"
    interval = (
        _("95% interval: {interval}").format(interval=_interval(results)) if has_interval else ""
    )
    table = [[_("measure"), _("value"), ""], [name, _score(results, results["score"]), interval]]
    table += kind_of(results).score_lines(results)
    is_list = LEARNERS[algorithm].is_rule_list
    size = pgettext("count", "rules") if is_list else pgettext("count", "leaves")
    table.append([size, show_amount(round(results["leaves"], 1)), size_note])
    if results.get("stability") is not None:
        about = (
            _("how often the folds find the same first rules")
            if is_list
            else _("how often the folds find the same top splits")
        )
        table.append([_("stability"), _share(results["stability"]), about])
    return Section(title, table, footnote, ends_in_words=True)


def folds_remark(results: Results) -> str:
    """How cross-validation respected groups and time; empty if there are none."""
    remarks = []
    if "time" in results:
        phrase = _(
            "Each fold is a period of {time}, predicted by a model fitted on earlier rows, so the "
            "earliest rows are not scored."
        )
        remarks.append(phrase.format(time=show(results["time"])))
    if "groups" in results:
        phrase = _(
            "Rows with the same {groups} were never used for both training and testing. The "
            "interval takes into account that there are {count:,} groups."
        )
        remarks.append(phrase.format(groups=show(results["groups"]), count=results["n_groups"]))
    return join_sentences(remarks) if remarks else ""


def periods_section(results: Results) -> Section:
    measures: Measures = {
        "score": (kind_of(results).words().metric, partial(_score, results)),
        **kind_of(results).compared_measures(),
    }
    measures = {key: each for key, each in measures.items() if key in results["periods"][0]}
    table = [[show(results["time"]), _("rows"), *(name for name, _form in measures.values())]]
    for period in results["periods"]:
        low, high = (category_text(period[end]) for end in ("start", "end"))
        span = low if low == high else _("{low} to {high}").format(low=low, high=high)
        figures = (or_dash(period[key], form) for key, (_name, form) in measures.items())
        table.append([span, f"{period['rows']:,}", *figures])
    return _first_lines(_("Scores by period"), table)


def _confusion(results: Results) -> Section:
    names = [show(label) for label in results["classes"]]
    lines = zip(names, results["confusion"], strict=True)
    table = [[name, *map(show_amount, line)] for name, line in lines]
    return Section(_("Confusion matrix"), [[_("actual \\ predicted"), *names], *table])


def _per_class(results: Results) -> Section:
    amount = _("rows") if results["weight"] == results["rows"] else _("weight")
    table = [[_("class"), amount, _("precision"), _("expected"), _("recall"), "F1", "AUC"]]
    names = ("precision", "expected_precision", "recall", "f1", "auc")
    for line in results["per_class"]:
        scores = (or_dash(line[name]) for name in names)
        table.append([show(line["class"]), show_amount(line["support"]), *scores])
    return _first_lines(_("By class"), table)


def _calibration(results: Results) -> Section:
    is_list = LEARNERS[results["algorithm"]].is_rule_list
    bands = _("rule's expected accuracy") if is_list else _("leaf's expected accuracy")
    table = [[bands, _("share of rows"), _("expected"), _("actual")]]
    table += map(band_texts, results["calibration"]["bands"])
    return Section(_("Calibration: expected and actual accuracy"), table)


def recurrence_texts(results: Results, line: Results) -> list[str]:
    """Three cells for a top split: its rows, and the folds with its column and with its split."""
    counts = (
        _("{count} of {folds}").format(count=f"{line[key]:,}", folds=f"{len(results['folds']):,}")
        for key in ("same_column", "same_split")
    )
    return [show_amount(line["rows"]), *counts]


def band_texts(band: Results) -> list[str]:
    """Four cells for a calibration band: its edges, share of rows, expected and actual rate."""
    edges = _("{low} to {high}").format(low=f"{band['low']:.0%}", high=f"{band['high']:.0%}")
    return [edges, *(show_percent(band[key]) for key in ("share", "expected", "actual"))]


def _top_splits(results: Results) -> Section:
    lines, figures = results["top_splits"], partial(recurrence_texts, results)
    if LEARNERS[results["algorithm"]].is_rule_list:
        table = [[_("node"), _("rows"), _("same columns"), _("same rows"), _("rule")]]
        table += [[str(line["node"]), *figures(line), worded(line["rule"])] for line in lines]
        title = _("Stability: how many folds found the first rules of the list fitted on all rows")
    else:
        table = [
            [_("split"), _("node"), _("rows"), _("same column"), _("same split"), _("differences")]
        ]
        for line in lines:
            split = "|  " * line["depth"] + worded(line["split"])
            table.append([split, str(line["node"]), *figures(line), fold_differences_text(line)])
        title = _("Stability: how many folds found the top splits of the tree fitted on all rows")
    note = _(
        "The folds share most of their training rows, so a model fitted on a new sample would "
        "differ more than this."
    )
    return Section(title, table, note, ends_in_words=True)


def fold_differences_text(line: Results) -> str:
    """How the folds differed at a top split: their thresholds, and up to two other columns."""
    ends = [end if isinstance(end, str) else show_number(end) for end in line["thresholds"] or ()]
    remarks = []
    if len(set(ends)) > 1:
        remarks.append(_("threshold from {low} to {high}").format(low=ends[0], high=ends[1]))
    for name, count in list(line["instead"].items())[:2]:
        remarks.append(_("{column} instead in {count:,}").format(column=show(name), count=count))
    return _("; ").join(remarks)


def _qini(results: Results) -> Section:
    curve = results["qini_curve"]
    table = [[_("rows targeted"), _("gain, model's order"), _("gain, random order")]]
    for point in curve[10::10]:
        gains = point["gain"], point["share"] * curve[-1]["gain"]
        table.append([f"{point['share']:.0%}", *map(show_roughly, gains)])
    note = _(
        "The model's order targets the rows with the highest predicted effect first. The gain is "
        "the total outcome that the treatment added among the targeted rows that were treated."
    )
    return Section(_("Qini curve"), table, note)


def _gains(results: Results) -> Section:
    by_leaf, form = results["kind"] != "cross-validation", kind_of(results).show_rate_in_table
    headings = [
        _("rows"),
        _("predicted"),
        _("actual"),
        _("lift"),
        _("cumulative rows"),
        _("cumulative gain"),
    ]
    table = [[_("node"), *headings, _("rule")] if by_leaf else [_("band"), *headings]]
    for number, line in enumerate(results["gains"], 1):
        cells = [
            f"{line['rows']:,}",
            form(line["predicted"]),
            form(line["actual"]),
            or_dash(line["lift"], "{:.2f}".format),
            show_percent(line["cumulative_rows"]),
            or_dash(line["cumulative_gain"], show_percent),
        ]
        if by_leaf:
            table.append([str(line["node"]), *cells, worded(line["rule"] or "")])
        else:
            table.append([str(number), *cells])
    sought = rate_subject_text(results["target"], results["positive"])
    title = (
        _("Gains for {sought}, by leaf")
        if by_leaf
        else _("Gains for {sought}, in bands from the highest prediction to the lowest")
    )
    return _first_lines(title.format(sought=sought), table, ends_in_words=by_leaf)


def _sizes(results: Results) -> Section:
    form: Callable[[float], str]
    if "cost" in results:  # the tree minimises cost, so its accuracy would mislead
        name, key, form = _("cost per row"), "cost", show_decimals
        title = _("Cost by tree size (lower is better)")
    else:
        name, key, form = kind_of(results).words().size_metric, "score", partial(_score, results)
        title = kind_of(results).words().against_size
    phrases = _("held-out {metric}"), _("training {metric}")
    table = [[pgettext("count", "leaves"), *(phrase.format(metric=name) for phrase in phrases)]]
    for point in results["sizes"]:
        leaves = show_amount(round(point["leaves"], 1))
        table.append([leaves, form(point[key]), form(point[f"training_{key}"])])
    return Section(title, table)


def comparison_sections(learners: list[Results]) -> list[Section]:
    """One table with a line per learner. All of them were evaluated on the same folds."""
    first = learners[0]
    others: Measures = {
        **kind_of(first).compared_measures(),
        "leaves": (pgettext("count", "leaves"), "{:,.1f}".format),
        "stability": (_("stability"), _share),
    }
    others = {key: column for key, column in others.items() if key in first}
    words, headings = kind_of(first).words(), [name for name, _form in others.values()]
    table = [[_("learner"), words.metric, _("95% interval"), *headings]]
    for results in learners:
        cells = (or_dash(results[key], form) for key, (_name, form) in others.items())
        score = _score(results, results["score"])
        table.append([results["algorithm"], score, _interval(results), *cells])
    title = _("{folds}-fold cross-validation on {subject}").format(
        folds=len(first["folds"]), subject=_subject(first)
    )
    answer = words.baseline.format(label=show(first.get("baseline_class", "")))
    baseline = _("Baseline, {answer}: {score}").format(
        answer=answer, score=_score(first, first["baseline"])
    )
    if remark := folds_remark(first):
        baseline = join_sentences([remark, baseline])
    footnote = _(SCORE_OF_A_CONSTANT) if has_constant_target(first) else baseline
    return [Section(title, table, footnote)]
