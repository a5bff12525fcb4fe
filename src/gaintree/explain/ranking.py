"""Which column says most about the target."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

import numpy as np

from gaintree.document import Block, Grid, ListDocument
from gaintree.errors import GaintreeError
from gaintree.explain.chi_squared import chi_squared, chi_squared_tail
from gaintree.explain.contingency import MAX_CELLS, Contingency, contingency_tables
from gaintree.explain.evidence import Bin, WeightsOfEvidence, evidence
from gaintree.kernels.criteria import ENTROPY, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.learn.weights import positive_named
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.outcomes import default_positive
from gaintree.model.schema import Category, Column, Schema
from gaintree.model.wording import SHOW_CLOCK, show, show_amount, show_estimate, show_number
from gaintree.options.calls import RankMissing, RankOrder
from gaintree.options.checks import one_of
from gaintree.table.messages import option
from gaintree.table.raw import Numbers

_IDENTIFIER = "identifier"
"""A value of `note` that records and programs rely on, so it is a key and not a sentence."""
_ROUNDING = 1e-13
_BAR_WIDTH, _CUTS_SHOWN = 12, 4
_TITLES = {
    "gain": "gain",
    "split_info": "split info",
    "gain_ratio": "gain ratio",
    "symmetric_uncertainty": "sym. unc.",
}


@dataclass(frozen=True)
class ColumnScore:
    """How much one column, taken alone, says about the target."""

    column: str
    gain: float
    """In bits. For a numeric target, the share of its variance explained."""
    split_info: float
    gain_ratio: float
    symmetric_uncertainty: float | None
    """None for a numeric target."""
    p_value: float
    cuts: list[float] | list[str] | None
    """Where a number or a date was cut. None for a category."""
    missing: float
    """The rows, by weight, that have no value."""
    note: str
    iv: float | None = None
    """The information value, for the class of interest. None if there is none."""
    bins: list[Bin] = field(default_factory=list)
    """With their weights of evidence. Empty without a class of interest, and for an identifier."""


@dataclass(frozen=True, repr=False)
class Ranking(ListDocument[ColumnScore]):
    """The columns' scores, best first, with identifiers last."""

    entries: tuple[ColumnScore, ...]
    target: str
    is_regression: bool
    impurity: float
    """The target's entropy in bits, or its variance."""
    weight: float
    by: str
    positive: Category | None = None
    """The class of interest: the one named or, of two, the one with fewer rows."""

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
            raise _no_class_of_interest(self.target, self.is_regression)
        bins = {score.column: score.bins for score in self.entries}
        return WeightsOfEvidence(bins, self.target, self.positive)

    def to_csv(self, raw: bool = False) -> str:
        """The records as CSV. Unless `raw`, text that a spreadsheet would run is marked as text."""
        from gaintree.table import csv_text

        records = [{**r, "cuts": _listed(r["cuts"] or [])} for r in self.to_dicts()]
        return csv_text([{key: r[key] for key in r if key != "bins"} for r in records], raw)

    def blocks(self) -> Iterator[Block]:
        titles, target, rows = dict(_TITLES), show(self.target), show_amount(self.weight)
        spread = f"entropy {self.impurity:.4f} bits"
        if self.is_regression:
            titles = {"gain": "variance explained", "split_info": "split info"}
            titles |= {"gain_ratio": "ratio"}
            spread = f"variance {show_estimate(self.impurity)}"
        if self.positive is not None:
            titles |= {"iv": "IV"}
        order = {"symmetric_uncertainty": "symmetric uncertainty", "p_value": "p-value"}
        order |= {"iv": "information value"}
        by = order.get(self.by) or titles[self.by]
        yield f"What each column says about {target} ({rows} rows, {spread}), by {by}"
        barred = "gain" if self.by == "p_value" else self.by
        real = [score for score in self.entries if score.note != _IDENTIFIER]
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
        yield Grid(["column", "", *titles.values(), "p-value", ""], lines, (0, 1, len(titles) + 3))
        if any(score.note == _IDENTIFIER for score in self.entries):
            yield (
                "An identifier gives nearly every row its own value, so its gain says nothing "
                "about new rows. It is listed last, and fitting leaves it out."
            )
        if self.by == "iv":
            yield from self.woe().blocks()


def _no_class_of_interest(target: str, is_regression: bool) -> GaintreeError:
    start = "Information value compares one class with the rest, but the target"
    if is_regression:
        return GaintreeError(f"{start} {target!r} holds numbers. Rank by gain.")
    return GaintreeError(
        f"{start} {target!r} does not have just two. Name one with {option('positive', 'CLASS')}."
    )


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
    remarks = [score.note] if score.note else []
    if score.cuts:
        more = len(score.cuts) - _CUTS_SHOWN
        remarks.append(
            f"cut at {_listed(_rounded(score.cuts))}" + f" and {more:,} more" * (more > 0)
        )
    if score.missing:
        remarks.append(f"{show_amount(score.missing)} missing")
    return "; ".join(remarks)


def check_choices(by: str, missing: str) -> None:
    one_of("by", by, get_args(RankOrder))
    one_of("missing", missing, get_args(RankMissing))


def rank_dataset(
    dataset: Dataset,
    identifiers: Collection[str] = (),
    by: str = "gain",
    missing: str = "value",
    n_jobs: int | None = None,
    positive: Any = None,
) -> Ranking:
    contingencies = contingency_tables(_as_categories(dataset, identifiers), n_jobs)
    return rank_tables(contingencies, dataset.schema.target, identifiers, by, missing, positive)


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
    by: str = "gain",
    missing: str = "value",
    positive: Any = None,
) -> Ranking:
    """From histograms, however they were gathered, to a ranking."""
    check_choices(by, missing)
    contingencies, is_regression = list(contingencies), target.kind == "number"
    if not contingencies:
        raise GaintreeError(f"The table has no column to rank beside the target {target.name!r}.")
    if is_regression and by == "symmetric_uncertainty":
        raise GaintreeError('A numeric target has no symmetric uncertainty; use by="gain".')
    total = contingencies[0].table.sum(axis=0, keepdims=True)
    code = positive_named(Schema((), target, ()), positive)
    if code is None and not is_regression:
        code = default_positive(total[0])
    if code is None and by == "iv":
        raise _no_class_of_interest(target.name, is_regression)
    scores = [
        _score(t, is_regression, missing, t.column.name in identifiers, code) for t in contingencies
    ]

    def place(score: ColumnScore) -> tuple[bool, float, float]:
        """Rounded, so that ties keep the table's order."""
        if by == "p_value":
            return score.note == _IDENTIFIER, float(f"{score.p_value:.9g}"), -round(score.gain, 11)
        return score.note == _IDENTIFIER, -round(getattr(score, by), 11), 0.0

    weight = float(weights_of(total, is_regression)[0])
    impurity = float(costs_of(total, is_regression)[0]) / weight
    ranked = tuple(sorted(scores, key=place))
    sought = None if code is None else target.categories[code]
    return Ranking(ranked, target.name, is_regression, impurity, weight, by, sought)


def weights_of(table: np.ndarray, is_regression: bool) -> np.ndarray:
    return table[:, 0] if is_regression else table.sum(axis=1)


def costs_of(table: np.ndarray, is_regression: bool) -> np.ndarray:
    """Weight times entropy, or squared error, for each row of a table that has weight."""
    if is_regression:
        return (table[:, 2] - table[:, 1] ** 2 / table[:, 0]).clip(0)
    return table_costs(criterion_of(ENTROPY), table)


def _score(
    contingency: Contingency,
    is_regression: bool,
    missing: str,
    is_identifier: bool,
    positive: int | None,
) -> ColumnScore:
    table, weights = contingency.table, weights_of(contingency.table, is_regression)
    weight, missing_weight = float(weights.sum()), float(weights[0])
    observed = table[weights > 0]
    parts = observed
    if missing == "spread" and missing_weight and len(observed) > 1:
        observed = observed[1:]  # the test of significance counts only what was observed
        shares = weights_of(observed, is_regression) / weights[1:].sum()
        parts = observed + np.outer(shares, table[0])
    whole, saved = _saving(parts, is_regression)
    gain = saved / (whole or 1.0) if is_regression else saved / weight
    gain = gain if gain > _ROUNDING and len(parts) > 1 else 0.0
    split_info = float(costs_of(weights_of(parts, is_regression)[None, :], False)[0]) / weight
    uncertainty = None
    if is_regression:
        errors, saved = _saving(observed, True)
        test = observed[:, 0].sum() * saved / (errors or 1.0), len(observed) - 1
    else:
        uncertainty = 2 * gain / (split_info + whole / weight) if gain else 0.0
        test = chi_squared(observed)
    iv, bins = (
        (None, []) if positive is None else evidence(contingency, positive, not is_identifier)
    )
    return ColumnScore(
        contingency.column.name,
        gain,
        split_info,
        gain / split_info if gain and split_info else 0.0,
        uncertainty,
        chi_squared_tail(float(test[0]), int(test[1])),
        _cuts(contingency),
        int(missing_weight) if missing_weight.is_integer() else missing_weight,
        _IDENTIFIER if is_identifier else _note(contingency, weights),
        iv,
        bins,
    )


def _saving(parts: np.ndarray, is_regression: bool) -> tuple[float, float]:
    """The cost of all the rows together, and how much of it the parts save."""
    whole = float(costs_of(parts.sum(axis=0, keepdims=True), is_regression)[0])
    return whole, whole - float(costs_of(parts, is_regression).sum())


def _cuts(contingency: Contingency) -> list[float] | list[str] | None:
    column = contingency.column
    if show_clock := SHOW_CLOCK.get(column.kind):
        return list(map(show_clock, contingency.cuts))
    return None if column.kind == "category" else list(column.bins or contingency.cuts)


def _note(contingency: Contingency, weights: np.ndarray) -> str:
    if not weights[1:].any():
        return "empty"
    if not contingency.column.has_categories and not contingency.cuts:
        return "constant" if contingency.is_constant and not weights[0] else "no cut is worthwhile"
    return "constant" if np.count_nonzero(weights) == 1 else ""
