"""Segments as sentences and a table, for a terminal or a notebook.

The table has a line per group. Its columns depend on whether there are later rows, and on whether
those have labels. Below it come the totals, what the PSI means, and any remarks.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from gaintree.document import Block, Grid
from gaintree.evaluation.cutoffs import cheapest_text
from gaintree.language import _
from gaintree.model.column import Category
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    join_sentences,
    or_dash,
    rows_text,
    show,
    show_amount,
    show_cutoff,
    show_decimals,
    show_share,
)
from gaintree.model.text.labels import fallback_text

Line = dict[str, Any]
"""One group, with the fields of `Segment`."""


class Summary(NamedTuple):
    """The figures for all the groups together.

    `n_rows` counts training rows, and the next three count later rows. `Segments` describes the
    fields from `positive` on.
    """

    fitted: Fitted
    n_groups: int
    n_rows: float
    n_later: int
    n_unlabelled: int
    n_blended: int
    positive: Category | None
    rate: float | None
    new_rate: float | None
    ks: float | None
    new_ks: float | None
    psi: float | None
    cost: float | None
    cheapest_cutoff: dict[str, Any] | None

    @property
    def show_rate(self) -> Callable[[float], str]:
        return self.fitted.target_kind.show_rate


def rate_subject_text(target: str, positive: Category | None) -> str:
    """What the rates are about: "Churn = Yes", or just the name of a numeric target."""
    return show(target) + ("" if positive is None else f" = {show(positive)}")


def segment_blocks(summary: Summary, lines: list[Line]) -> Iterator[Block]:
    subject = rate_subject_text(summary.fitted.schema.target.name, summary.positive)
    yield summary.fitted.target_kind.words().groups_title.format(sought=subject)
    columns = _columns(summary, lines)
    rows = [[cell(line) for cell in columns.values()] for line in lines]
    yield Grid(list(columns), rows, (len(columns) - 1,))
    if more := summary.n_groups - len(lines):
        yield _("... and {count} more; print the segments to see them all").format(
            count=f"{more:,}"
        )
    yield _totals(summary, _("Training"), summary.n_rows, summary.rate, summary.ks)
    if summary.psi is not None:
        totals = _totals(summary, _("New data"), summary.n_later, summary.new_rate, summary.new_ks)
        shift = _psi_phrase(summary, summary.psi).format(psi=f"{summary.psi:.3f}")
        yield join_sentences([totals, shift])
    if summary.cheapest_cutoff is not None:
        own = _("The model's current predictions cost {cost} per row.").format(
            cost=or_dash(summary.cost)
        )
        yield join_sentences([cheapest_text(summary.cheapest_cutoff), own])
    yield from _remarks(summary, lines)


def _columns(summary: Summary, lines: list[Line]) -> dict[str, Callable[[Line], str]]:
    """Each heading, and how to fill its cells."""
    words, show_rate = summary.fitted.target_kind.words(), summary.show_rate

    def cell(form: Callable[[Any], str], key: str) -> Callable[[Line], str]:
        return lambda line: "-" if line[key] is None else form(line[key])

    def interval(low: str, high: str) -> Callable[[Line], str]:
        phrase = _("{low} to {high}")
        return lambda line: (
            "-"
            if line[low] is None
            else phrase.format(low=show_rate(line[low]), high=show_rate(line[high]))
        )

    columns = {
        _("node"): cell(str, "node"),
        _("rows"): cell(show_amount, "rows"),
        _("share"): cell(show_share, "share"),
        **{
            words.figures[key]: cell(partial(summary.fitted.target_kind.show_figure, key), key)
            for key in summary.fitted.figures
        },
        words.rate: cell(show_rate, "rate"),
    }
    if summary.new_rate is None:
        columns[_("95% interval")] = interval("low", "high")
    if any(show_rate(line["expected"]) != show_rate(line["rate"]) for line in lines):
        columns[_("expected")] = cell(show_rate, "expected")
    has_lift = summary.fitted.target_kind.has_lift
    if summary.new_rate is None and has_lift:
        columns[_("lift")] = cell("{:.2f}".format, "lift")
    if summary.psi is None and has_lift:
        columns[_("cumulative gain")] = cell(show_share, "cumulative_gain")
    if summary.psi is not None:
        columns[_("new rows")] = cell(show_amount, "new_rows")
        columns[_("new share")] = cell(show_share, "new_share")
    if summary.new_rate is not None:
        new_rate = cell(show_rate, "new_rate")
        columns[words.new_rate] = lambda line: "* " * (line["holds"] is False) + new_rate(line)
        columns[_("new 95% interval")] = interval("new_low", "new_high")
        if has_lift:
            columns[_("new lift")] = cell("{:.2f}".format, "new_lift")
    if summary.cost is not None:
        columns[_("cut-off")] = cell(show_cutoff, "cutoff")
        columns[_("cost per row")] = cell(show_decimals, "cost")
        if summary.new_rate is not None:
            columns[_("new cost")] = cell(show_decimals, "new_cost")
        columns[""] = lambda line: _("lowest cost") if line["is_cheapest"] else ""
    return columns | {_("rule"): cell(str, "rule")}


def _totals(summary: Summary, name: str, rows: float, rate: float | None, ks: float | None) -> str:
    if rate is None:
        phrase = _("{name}: {rows}, without labels.")
    elif ks is None:
        phrase = summary.fitted.target_kind.words().group_totals
    else:
        phrase = _("{name}: {rows}, rate {rate}, KS {ks}.")
    figures = {"rate": summary.show_rate(rate or 0), "ks": f"{ks or 0:.3f}"}
    return phrase.format(name=name, rows=rows_text(rows), **figures)


def _psi_phrase(summary: Summary, psi: float) -> str:
    """The sentence that interprets a PSI, by the customary bounds of 0.1 and 0.25.

    With few rows, chance alone can exceed those. If nothing has changed, PSI / (1 / n_rows + 1 /
    n_later) is about chi-squared with n_groups - 1 degrees of freedom, so a PSI below its 95th
    percentile is put down to chance. The percentile is the Wilson-Hilferty approximation.
    """
    if psi < 0.1:
        return _("PSI {psi}: the share of rows in each group has hardly changed (under 0.1).")
    degrees = summary.n_groups - 1
    chi_squared = degrees * (1 - 2 / (9 * degrees) + 1.645 * (2 / (9 * degrees)) ** 0.5) ** 3
    if psi < chi_squared * (1 / summary.n_rows + 1 / summary.n_later):
        return _("PSI {psi}: with so few rows, this much change could be due to chance.")
    if psi < 0.25:
        return _("PSI {psi}: the share of rows in each group has changed moderately (0.1 to 0.25).")
    return _("PSI {psi}: the share of rows in each group has changed a lot (over 0.25).")


def _remarks(summary: Summary, lines: list[Line]) -> Iterator[str]:
    fitted = summary.fitted
    if any(line.get("holds") is False for line in lines):
        yield _(
            "* This group differs from training by more than chance explains: the two 95% "
            "intervals do not overlap."
        )
    if summary.n_unlabelled and summary.new_rate is not None:
        phrase = _(
            "New rows without a label: {count}. They count in the shares, but not in the rates."
        )
        yield phrase.format(count=show_amount(summary.n_unlabelled))
    if summary.n_blended:
        phrase = _(
            "New rows that went down several branches, because a value was missing or unseen: "
            "{count}. Each is counted only in the leaf that got most of its weight, whereas "
            "training rows were divided among the leaves. So the shift between the two tables "
            "(PSI) is overstated."
        )
        yield phrase.format(count=show_amount(summary.n_blended))
    if not fitted.has_counts and fitted.is_weighted:
        yield _("Shares and rates use the row weights, but intervals use the number of rows.")
    if fitted.rows_per_observation > 1 and (column := fitted.schema.extra("groups")):
        phrase = _(
            "Rows with the same {column} are correlated, so the intervals count every {count} rows "
            "as one independent row."
        )
        yield phrase.format(column=show(column.name), count=f"{fitted.rows_per_observation:.1f}")
    if fallback := fallback_text(fitted):
        yield fallback
