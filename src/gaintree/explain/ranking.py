"""Which column says most about the target."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from math import inf
from typing import Any, NoReturn, get_args

from gaintree.document import Block, Grid, ListDocument
from gaintree.errors import GaintreeError
from gaintree.explain.column_score import (
    IDENTIFIER,
    RARE_VALUES,
    SINGLE_CUT,
    ColumnScore,
    score_column,
)
from gaintree.explain.evidence import WeightsOfEvidence
from gaintree.language import _, pgettext
from gaintree.learn.contingency import MAX_CELLS, Contingency, contingency_tables
from gaintree.learn.rows.weights import positive_named
from gaintree.model.column import Category, Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.formatting import (
    join_sentences,
    rows_text,
    show,
    show_amount,
    show_estimate,
    show_number,
)
from gaintree.model.schema import Schema
from gaintree.model.targets import kind_named
from gaintree.model.targets.classes.positive import default_positive
from gaintree.options.calls import RankCuts, RankMissing, RankOrder
from gaintree.options.checks import one_of
from gaintree.options.reading import Task
from gaintree.table.messages import option
from gaintree.table.raw import Numbers

_BAR_WIDTH, _CUTS_SHOWN = 12, 4
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Scoring:
    """How columns are scored and ordered. The fields are options of `rank`."""

    by: RankOrder = "gain"
    missing: RankMissing = "value"
    cuts: RankCuts | None = None
    positive: Any = None

    def __post_init__(self) -> None:
        one_of("by", self.by, get_args(RankOrder))
        one_of("missing", self.missing, get_args(RankMissing))
        if self.cuts is not None:
            one_of("cuts", self.cuts, get_args(RankCuts))

    @property
    def needs_classes(self) -> bool:
        return self.positive is not None or self.by in ("iv", "symmetric_uncertainty")

    @property
    def rule(self) -> RankCuts:
        """Spreading is asked for to get Weka's figures, so it brings Weka's cuts."""
        return self.cuts or ("mdl" if self.missing == "spread" else "mdl_or_single")


_BY_DEFAULT = Scoring()


@dataclass(frozen=True, repr=False)
class Ranking(ListDocument[ColumnScore]):
    """The columns' scores, best first, with identifiers last."""

    entries: tuple[ColumnScore, ...]
    target: str
    task: Task
    impurity: float
    """The target's entropy in bits, or its variance."""
    weight: float
    by: str
    positive: Category | None = None
    """The class of interest, which information values and weights of evidence are about."""
    missing: RankMissing = "value"
    cuts: RankCuts = "mdl_or_single"

    @property
    def columns(self) -> list[str]:
        return [score.column for score in self.entries]

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per column, best first."""
        left_out = ("iv", "bins") if self.positive is None else ()
        records = map(asdict, self.entries)
        return [{key: r[key] for key in r if key not in left_out} for r in records]

    def woe(self) -> WeightsOfEvidence:
        """Every column's bins as one table, with their rows, rates and weights of evidence."""
        if self.positive is None:
            _refuse_information_value(self.target, self.task)
        bins = {score.column: score.bins for score in self.entries}
        return WeightsOfEvidence(bins, self.target, self.positive)

    def to_csv(self, raw: bool = False) -> str:
        """The records as CSV. Unless `raw`, text that a spreadsheet would run is marked as text."""
        from gaintree.table import csv_text

        records = [{**r, "cuts": _listed(r["cuts"] or [])} for r in self.to_dicts()]
        return csv_text([{key: r[key] for key in r if key != "bins"} for r in records], raw)

    def blocks(self) -> Iterator[Block]:
        words = kind_named(self.task).words()
        spread = words.impurity.format(bits=self.impurity, variance=show_estimate(self.impurity))
        titles = words.ranking | ({} if self.positive is None else {"iv": "IV"})
        order = titles | {"symmetric_uncertainty": _("symmetric uncertainty")}
        order |= {"p_value": _("p-value"), "iv": _("information value")}
        if self.by == "iv":
            titles = {"iv": "IV"}
        rows = rows_text(self.weight)
        yield _("Columns ranked by {score} for predicting {target} ({rows}, {spread})").format(
            target=show(self.target), rows=rows, spread=spread, score=order[self.by]
        )
        barred = "gain" if self.by == "p_value" else self.by
        real = [score for score in self.entries if not score.is_inflated]
        longest = max((getattr(score, barred) for score in real), default=0) or 1
        lines = [
            [
                show(score.column),
                _bar(min(getattr(score, barred) / longest, 1)),
                *(f"{getattr(score, name):.4f}" for name in titles),
                "<1e-300" if score.p_value < 1e-300 else f"{score.p_value:.2g}",
                _remarks(score),
            ]
            for score in self.entries
        ]
        header = [_("column"), "", *titles.values(), _("p-value"), ""]
        yield Grid(header, lines, (0, 1, len(titles) + 3))
        yield from self._footnotes()
        if self.by == "iv":
            yield from self.woe().blocks()

    def _footnotes(self) -> Iterator[str]:
        """What a reader needs to know about the marks, the order and the missing values."""
        real = [score for score in self.entries if not score.is_inflated]
        if self.cuts == "mdl_or_single" and any(score.note == SINGLE_CUT for score in real):
            sentences = [
                _(
                    "Where no cut of a numeric column passes the minimum description length (MDL) "
                    "test, the column's best single cut is shown. Even random noise has a best "
                    "cut, so that gain may be due to chance."
                )
            ]
            scores = [round(getattr(score, self.by), 11) for score in real]
            if self.by != "p_value" and any(above < below for above, below in pairwise(scores)):
                sentences.append(
                    _(
                        "Such a column is listed after every significant column that has a lower "
                        "p-value."
                    )
                )
            yield join_sentences(sentences)
        if self.cuts == "mdl" and any(score.cuts == [] and not score.gain for score in real):
            yield _(
                "As in Weka, a numeric column is cut only where the cut passes the minimum "
                "description length (MDL) test. A tree may still use a column that has no such "
                "cut; {option} shows its best single cut."
            ).format(option=option("cuts", "mdl_or_single"))
        if self.missing == "known" and any(score.missing for score in real):
            yield _(
                "Each gain is computed on the rows where the column is not missing, then "
                "multiplied by their share of all rows."
            )
        if any(score.note == RARE_VALUES for score in self.entries):
            yield _(
                "A column of mostly rare values gets a high gain by overfitting, so it is listed "
                "after the others."
            )
        if any(score.note == IDENTIFIER for score in self.entries):
            yield _(
                "An identifier has a different value in nearly every row, so its gain says nothing "
                "about new rows. Identifiers are listed last, and are not used in fitting."
            )


def _refuse_information_value(target: str, task: Task) -> NoReturn:
    phrase = _(
        "Information value compares one class with the rest, but the target {target!r} is numeric. "
        "Rank by gain instead."
    )
    kind_named(task).require_classes(phrase.format(target=target))
    phrase = _(
        "Information value compares one class with the rest, but the target {target!r} does not "
        "have exactly two classes. Choose a class with {option}."
    )
    raise GaintreeError(phrase.format(target=target, option=option("positive", "CLASS")))


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def _listed(cuts: Sequence[float | str]) -> str:
    return ", ".join(cut if isinstance(cut, str) else show_number(cut) for cut in cuts)


def _rounded(cuts: Sequence[Any]) -> Sequence[Any]:
    """The first few cuts, to six decimals where that keeps them distinct and precise."""
    first = cuts[:_CUTS_SHOWN]
    if isinstance(first[0], str):
        return first
    rounded = [round(cut, 6) if abs(cut) > 0.001 else cut for cut in first]
    return rounded if len(set(rounded)) == len(first) else first


def _remarks(score: ColumnScore) -> str:
    remarks = [_(score.note)] if score.note and score.note != SINGLE_CUT else []
    if score.cuts:
        phrase = _("best single cut at {cuts}") if score.note == SINGLE_CUT else _("cut at {cuts}")
        if (more := len(score.cuts) - _CUTS_SHOWN) > 0:
            phrase = _("cut at {cuts} and {count:,} more")
        remarks.append(phrase.format(cuts=_listed(_rounded(score.cuts)), count=more))
    if score.missing:
        remarks.append(_("{count} missing").format(count=show_amount(score.missing)))
    return pgettext("between remarks", "; ").join(remarks)


def rank_dataset(
    dataset: Dataset,
    identifiers: Collection[str] = (),
    scoring: Scoring = _BY_DEFAULT,
    n_jobs: int | None = None,
) -> Ranking:
    contingencies = contingency_tables(_as_categories(dataset, identifiers), scoring.rule, n_jobs)
    return rank_tables(contingencies, dataset.schema.target, identifiers, scoring)


def _as_categories(dataset: Dataset, identifiers: Collection[str]) -> Dataset:
    """Numbers that only name rows have no order to cut, so each is a category, as in textbooks."""
    schema = dataset.schema
    if not identifiers or dataset.n_rows * len(schema.classes) > MAX_CELLS:
        return dataset
    columns, cells = list(schema.columns), list(dataset.cells.columns)
    for index, column in enumerate(columns):
        if column.kind == "number" and column.name in identifiers:
            coded = Numbers(cells[index]).coded()
            columns[index] = Column(column.name, "category", tuple(coded.values))
            cells[index] = coded.codes
    schema = replace(schema, columns=tuple(columns))
    return replace(dataset, schema=schema, cells=Cells(dataset.n_rows, cells))


def rank_tables(
    contingencies: Iterable[Contingency],
    target: Column,
    identifiers: Collection[str] = (),
    scoring: Scoring = _BY_DEFAULT,
) -> Ranking:
    """From histograms, however they were gathered, to a ranking."""
    contingencies, schema = list(contingencies), Schema((), target, ())
    by, missing, kind = scoring.by, scoring.missing, schema.target_kind
    if not contingencies:
        phrase = _("The table has no column to rank other than the target {target!r}.")
        raise GaintreeError(phrase.format(target=target.name))
    if by == "symmetric_uncertainty":
        kind.require_classes(
            _('Symmetric uncertainty is not defined for a numeric target; use by="gain".')
        )
    total = contingencies[0].table.sum(axis=0)
    code = positive_named(schema, scoring.positive)
    if code is None:
        code = default_positive(target.categories, total[: len(target.categories)])
    if code is None and by == "iv":
        _refuse_information_value(target.name, schema.task)
    scores = [
        score_column(t, kind, missing, t.column.name in identifiers, code) for t in contingencies
    ]
    weight = float(kind.weights_of(total))
    impurity = float(kind.costs_of(total, kind.criterion)) / weight
    ranked, sought = _ordered(scores, scoring), None if code is None else target.categories[code]
    return Ranking(
        ranked, target.name, schema.task, impurity, weight, by, sought, missing, scoring.rule
    )


def _ordered(scores: Sequence[ColumnScore], scoring: Scoring) -> tuple[ColumnScore, ...]:
    """Best first, with identifiers last. Scores are rounded, so that ties keep the table's order.

    The best of many cuts gains something even on noise, and more than a weak but real category
    does. So a cut that MDL refused goes after every significant column with a lower p-value.
    """

    def chance(score: ColumnScore) -> float:
        return float(f"{score.p_value:.9g}")

    places: dict[str, tuple[float, float]] = {}
    weakest, weakest_chance = inf, 0.0
    for score in sorted(scores, key=chance):
        value = round(getattr(score, scoring.by), 11)
        is_refused = score.note == SINGLE_CUT and scoring.rule != "single"
        if scoring.by == "p_value":
            places[score.column] = chance(score), -round(score.gain, 11)
        elif is_refused and value > weakest and chance(score) > weakest_chance:
            places[score.column] = -weakest, chance(score)
        else:
            places[score.column] = -value, 0.0
            if value < weakest and score.p_value <= _SIGNIFICANT and not score.is_inflated:
                weakest, weakest_chance = value, chance(score)
    return tuple(
        sorted(scores, key=lambda s: (s.is_inflated, s.note == IDENTIFIER, places[s.column]))
    )
