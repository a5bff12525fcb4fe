"""The first pass: each column's distinct values or, if they are too many, a sample of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError, held_notices
from gaintree.language import _
from gaintree.partitioned.io.parts import Part
from gaintree.partitioned.io.source import Form, Source
from gaintree.table.inference.identifiers import Run, counted_run, suspect_names
from gaintree.table.inference.markers import symbols_by_column
from gaintree.table.messages import contents, quoted
from gaintree.table.missing import are_empty
from gaintree.table.parsing.polars_casts import may_hold_codes
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Text

MAX_BINS = 4096
MAX_CATEGORIES = 65_535
"""With one more code for missing, they fill 16 bits."""
_SAMPLE = 1 << 15
_LEAST_SAMPLE = 1 << 14
_BYTES_PER_SAMPLED_VALUE = 400
_HASHES = 1 << 15


@dataclass(frozen=True)
class ColumnSummary:
    """A column's known values."""

    kind: str
    """One of "number", "date", "text" and "category". The source itself declares categories."""
    values: np.ndarray
    counts: np.ndarray
    """The rows that each value stands for."""
    is_complete: bool
    origin: str
    hashes: np.ndarray | None = None
    """The least hashes of its values, which tell about how many distinct ones there are."""
    ordered: bool = False
    is_sorted: bool = True

    @property
    def n_distinct(self) -> float:
        if self.is_complete or self.hashes is None:
            return len(self.values)
        if len(self.hashes) < _HASHES:
            return len(self.hashes)
        return (_HASHES - 1) * 2.0**64 / float(self.hashes[-1])

    def raw(self) -> Raw:
        """A column that holds each value once."""
        if self.kind in ("number", "date"):
            return Numbers(self.values) if self.kind == "number" else Dates(self.values)
        values = self.values.tolist()
        if not self.is_complete and set(map(type, values)) == {str}:
            return Text(pl.Series(values))
        codes = np.arange(len(values), dtype=np.int32)
        return Coded(codes, values, self.kind == "category", self.ordered)


@dataclass(frozen=True)
class SummaryPlan:
    form: Form
    target: int
    columns: Mapping[int, str | None]
    """The columns to summarise, with the option that names each."""
    unlabelled: Collection[Any]
    """Cells of the target that turned out to mean missing."""
    sample_size: int
    part_sample_size: int

    def thinned(self, summary: ColumnSummary, index: int) -> ColumnSummary:
        """Values at equal steps of the running count, so that quantiles are kept."""
        may_be_categories = summary.kind not in ("number", "date") or index == self.target
        may_be_categories = may_be_categories or self.columns[index] == "categorical"
        most = MAX_CATEGORIES if summary.is_complete and may_be_categories else self.sample_size
        if len(summary.values) <= most:
            return summary
        running, size = summary.counts.cumsum(), self.sample_size
        step = running[-1] / size
        places = running.searchsorted((np.arange(size) + 0.5) * step)
        places, times = np.unique(places, return_counts=True)
        values, counts = summary.values[places], times * step
        return replace(summary, values=values, counts=counts, is_complete=False)


@dataclass(frozen=True)
class TableSummary:
    part_rows: list[int]
    n_labelled: int
    summaries: dict[int, ColumnSummary]
    symbols: dict[str, set[str]]
    """By column, the markers and signs that it holds."""
    runs: dict[int, Run]


def summarise(
    source: Source, target: int, columns: Mapping[int, str | None], unlabelled: Collection[Any]
) -> TableSummary:
    size = source.limit // _BYTES_PER_SAMPLED_VALUE // len(columns)
    size = min(max(size, _LEAST_SAMPLE), _SAMPLE)
    per_part = min(max(8 * size // len(source.parts), 1024), 2 * size)
    plan = SummaryPlan(source.form, target, columns, unlabelled, size, per_part)

    def merge(index: int) -> ColumnSummary:
        return plan.thinned(_merged(found[index], source.form.names[index]), index)

    part_rows, n_labelled = [], 0
    found: dict[int, list[ColumnSummary]] = {index: [] for index in columns}
    symbols: dict[str, set[str]] = defaultdict(set)
    runs = dict.fromkeys(columns, Run())
    for part in source.runner.map(_("Reading"), _of_part, source.parts, plan):
        part_rows += part.part_rows
        n_labelled += part.n_labelled
        for name, more in part.symbols.items():
            symbols[name] |= more
        runs = {at: run.followed_by(part.runs[at]) for at, run in runs.items() if at in part.runs}
        for index, summary in part.summaries.items():
            pending = found[index]
            pending.append(summary)
            if len(pending) > 64 or sum(len(each.values) for each in pending) > 3 * size:
                found[index] = [merge(index)]
    summaries = {index: merge(index) for index in columns}
    return TableSummary(part_rows, n_labelled, summaries, symbols, runs)


def _of_part(part: Part, plan: SummaryPlan) -> TableSummary:
    with held_notices():  # the pass that encodes meets them again
        table = plan.form.read(part)
    n_rows, labels = table.n_rows, table.column(plan.target)
    symbols, suspects = symbols_by_column(table), suspect_names(table)
    runs = {
        at: run
        for at in plan.columns
        if (run := counted_run(table.column(at), table.names[at] in suspects)) is not None
    }
    is_unlabelled = are_empty(labels)
    if plan.unlabelled:
        coded = labels.coded()
        is_unlabelled = coded.spread([v in plan.unlabelled for v in coded.values], True, bool)
    if is_unlabelled.any():
        table = table.take(np.flatnonzero(~is_unlabelled))
    summaries, random = {}, np.random.default_rng(part.number)
    sample = random.choice(table.n_rows, min(table.n_rows, plan.part_sample_size), replace=False)
    for index, role in plan.columns.items():
        raw, is_suspect = table.column(index), table.names[index] in suspects
        summary = None
        if role != "categorical" and not is_suspect and index != plan.target:
            summary = _sampled(raw, sample, part.name)
        summaries[index] = plan.thinned(summary or _counted(raw, part.name, is_suspect), index)
    return TableSummary([n_rows], table.n_rows, summaries, symbols, runs)


def _sampled(raw: Raw, sample: np.ndarray, origin: str) -> ColumnSummary | None:
    """For a measurement whose first rows already hold more values than there are bins."""
    if isinstance(raw, Coded):
        return None
    head = raw.take(slice(2 * MAX_BINS))
    if isinstance(head, Text) and isinstance(raw, Text):
        numbers = head.series.cast(pl.Float64, strict=False).to_numpy()
        if not (numbers > np.floor(numbers)).any() and may_hold_codes(raw.series):
            return None
        numbers = numbers[numbers == numbers]
    else:
        numbers = _known(head)
    if len(np.unique(numbers)) <= MAX_BINS:
        return None
    summary = _counted(raw.take(sample), origin, False)
    share = np.count_nonzero(~are_empty(raw)) / max(summary.counts.sum(), 1)
    return replace(summary, counts=summary.counts * share, is_complete=False)


def _known(raw: Raw) -> np.ndarray:
    assert isinstance(raw, Numbers | Dates)
    values, missing = raw.values if isinstance(raw, Numbers) else raw.seconds, are_empty(raw)
    return values[~missing] if missing.any() else values


def _counted(raw: Raw, origin: str, is_suspect: bool) -> ColumnSummary:
    if isinstance(raw, Numbers | Dates):
        values, counts = np.unique(_known(raw), return_counts=True)
        hashes = _least_hashes(pl.Series(values)) if is_suspect else None
        kind = "number" if isinstance(raw, Numbers) else "date"
        return ColumnSummary(kind, values, counts.astype(float), True, origin, hashes)
    coded = raw.coded()
    values = np.fromiter(coded.values, object, len(coded.values))
    hashes = _least_hashes(pl.Series(list(map(str, coded.values)), dtype=pl.String))
    kind = "category" if coded.declared else "text"
    is_sorted = not coded.declared or list(coded.values) == sorted(coded.values, key=_rank)
    counts = coded.counts().astype(float)
    return ColumnSummary(kind, values, counts, True, origin, hashes, coded.ordered, is_sorted)


def _rank(value: Any) -> tuple[str, Any]:
    return "number" if type(value) in (int, float) else type(value).__name__, value


def _least_hashes(distinct: pl.Series) -> np.ndarray:
    return np.sort(distinct.hash().to_numpy())[:_HASHES].copy()


def _merged(summaries: list[ColumnSummary], name: str) -> ColumnSummary:
    """A part in which the column is empty says nothing about its kind."""
    filled = [summary for summary in summaries if len(summary.values)] or summaries[:1]
    first = filled[0]
    for other in filled:
        if other.kind != first.kind and {other.kind, first.kind} != {"text", "category"}:
            raise GaintreeError(
                _(
                    "Column {name} contains {what} in {part}, but {first_what} in {first_part}. "
                    "It must have the same type in every file or partition."
                ).format(
                    name=quoted(name),
                    what=contents(other.kind),
                    part=other.origin,
                    first_what=contents(first.kind),
                    first_part=first.origin,
                )
            )
    is_sorted = all(summary.is_sorted for summary in filled)
    if first.kind in ("number", "date"):
        values, places = np.unique(np.concatenate([s.values for s in filled]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([s.counts for s in filled]), len(values))
    else:
        first = next((summary for summary in filled if summary.kind == "category"), first)
        totals: Counter[Any] = Counter()
        for summary in filled:
            totals.update(dict(zip(summary.values.tolist(), summary.counts.tolist(), strict=True)))
        order = sorted(totals, key=_rank) if is_sorted else list(totals)
        values = np.fromiter(order, object, len(order))
        counts = np.array([totals[value] for value in order], float)
    hashed = [summary.hashes for summary in filled if summary.hashes is not None]
    hashes = np.unique(np.concatenate(hashed))[:_HASHES] if len(hashed) == len(filled) else None
    is_complete = all(summary.is_complete for summary in filled)
    return ColumnSummary(
        first.kind, values, counts, is_complete, first.origin, hashes, first.ordered, is_sorted
    )
