"""Type inference from column summaries: the usual reader is shown a small table of their values."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, Notice, held_notices
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.schema import Schema
from gaintree.options.checks import one_or_several
from gaintree.partitioned.io.source import Source, refuse_arrays, refuse_in_parts
from gaintree.partitioned.prepare.column_summaries import (
    MAX_BINS,
    MAX_CATEGORIES,
    ColumnSummary,
    TableSummary,
    summarise,
)
from gaintree.table import Reading, Table, read_dataset
from gaintree.table.inference.dataset import column_roles, last_column
from gaintree.table.inference.extras import ROLES, checked_time
from gaintree.table.inference.identifiers import (
    CONSTANT_COLUMNS,
    FREE_TEXT,
    IDENTIFIER_SHARE,
    counts_rows,
    is_free_text,
    is_identifier,
    suspect_names,
    why_distinct,
)
from gaintree.table.inference.markers import columns_by_marker
from gaintree.table.inference.target import check_default_target
from gaintree.table.messages import MAX_CLASSES, option, quoted
from gaintree.table.names import Finder
from gaintree.table.raw import Coded, Numbers, Raw

_BY_COLUMN = ("edges", "is_binned", "is_float32")


@dataclass(frozen=True)
class _Counted(Coded):
    """With the counts of the whole table, which choose among spellings."""

    whole_counts: np.ndarray = field(default_factory=lambda: np.empty(0))

    def counts(self) -> np.ndarray:
        return self.whole_counts


@dataclass(frozen=True)
class Typing:
    """All that encoding a part needs to know of the whole table."""

    reading: Reading
    target_at: int
    weights_at: int | None
    edges: list[np.ndarray | None]
    """Per number, the greatest value of each bin but the last."""
    is_binned: list[bool]
    """Whether a bin may hold several values."""
    is_float32: list[bool]
    """Whether the column is in float32."""
    first_rows: np.ndarray
    """Each part's first row in the whole table."""
    dependence: tuple[frozenset[str], Any] | None = None
    """What `with_dependence_found` is to be given besides the rows, unless it is not to be run."""

    def narrowed(self, schema: Schema, left_out: Mapping[str, str]) -> "Typing":
        """The typing for a schema that lacks some of these predictors, for the reasons given."""
        kept = [self.reading.schema.index_of[column.name] for column in schema.columns]
        reading = replace(
            self.reading, schema=schema, left_out={**self.reading.left_out, **left_out}
        )
        lists = {name: [getattr(self, name)[at] for at in kept] for name in _BY_COLUMN}
        return replace(self, reading=reading, **lists)  # type: ignore[arg-type]

    @property
    def n_categories(self) -> list[int]:
        pairs = zip(self.reading.schema.columns, self.edges, strict=True)
        return [
            len(column.categories) if edges is None else len(edges) + 1 for column, edges in pairs
        ]


def type_source(
    source: Source, target: Any, options: Mapping[str, Any], keep_identifiers: bool = False
) -> tuple[Typing, list[Notice]]:
    """The typing, and its notices. `options` are those for columns."""
    options = dict(options)
    extras = {role: options.pop(role, None) for role in ROLES}
    exposure = options.get("exposure")
    refuse_in_parts(*(role for role, given in options.items() if given is not None))
    refuse_arrays(target=target, weights=options.get("weights"), exposure=exposure, **extras)
    names, finder = source.form.names, Finder(source.form.names)
    if not names:
        raise GaintreeError(_("The table has no columns to learn from."))
    named = (options.get(role) for role in ("ignore", "categorical", "numeric", "bins"))
    roles, weights = column_roles(names, *named)[0], options.get("weights")
    weights_at = None if weights is None else finder.find(weights, "weights")
    unused = {index for index, role in roles.items() if role == "ignore"}
    unused |= set() if weights_at is None else {weights_at}
    unused |= set() if exposure is None else {finder.find(exposure, "exposure")}
    places = {
        role: finder.find(given, role)
        for role, given in extras.items()
        if type(given) in (str, int)
    }
    if "time" in places and places["time"] in unused:  # it must be typed, and is left out later
        unused.remove(places["time"])
        options["ignore"] = [at for at in unused if roles.get(at) == "ignore"]
        del roles[places["time"]]
    if "groups" in places:  # its values are only hashed, so they need no summary
        unused.add(places["groups"])
        options["ignore"] = [*one_or_several(options.get("ignore")), places["groups"]]
    is_default = target is None
    if is_default:
        keys = map(names.index, source.form.fields["folder_keys"])
        target = last_column(names, unused.union(keys, places.values()))
    target_at = finder.find(target, "target")
    for role in (role for role, at in places.items() if at == target_at):
        message = _("Column {name} cannot be both the target and `{option}`.")
        raise GaintreeError(message.format(name=quoted(names[target_at]), option=role))
    columns = {at: roles.get(at) for at in range(len(names)) if at not in unused or at == target_at}
    unlabelled: set[Any] = set()
    while True:  # again only if some labels, such as "NA", turn out to mean missing
        found = summarise(source, target_at, columns, unlabelled)
        if is_default and not unlabelled:
            check_default_target(target, found.n_labelled, sum(found.part_rows))
        with held_notices() as notices:
            table = _typing_sample(source, found, target_at)
            dataset, reading = read_dataset(
                table, names[target_at], keep_identifiers=True, **options
            )
        if reading.kept_rows is None:
            break
        labels = found.summaries[target_at].values
        unlabelled.update(np.delete(labels, reading.kept_rows[reading.kept_rows < len(labels)]))
    if dataset.schema.target.has_categories and not found.summaries[target_at].is_complete:
        raise GaintreeError(
            _("The target has more classes than the limit of {limit:,}.").format(limit=MAX_CLASSES)
        )

    summaries = [found.summaries[names.index(column.name)] for column in dataset.schema.columns]
    suspects = suspect_names(table)
    pairs = list(zip(dataset.schema.columns, summaries, strict=True))
    useless = dict(reading.useless) | {
        column.name: why_distinct(column, column.name in suspects)
        for (column, summary), values in zip(pairs, dataset.cells.columns, strict=True)
        if names.index(column.name) not in roles
        and _is_sampled_identifier(column, values, summary, suspects, found.n_labelled)
    }
    useless = {name: useless[name] for name in names if name in useless}
    by_name = {column.name: column for column in dataset.schema.columns}
    described = tuple(
        (
            role,
            Column(names[at], "category") if role == "groups" else checked_time(by_name[names[at]]),
        )
        for role, at in places.items()
    )
    useless |= {column.name: role for role, column in described}
    dropped = set(useless)
    if keep_identifiers:
        dropped &= {column.name for column, summary in pairs if _is_too_wide(column, summary)}
        dropped |= {column.name for __, column in described}
    kept = [at for at, column in enumerate(dataset.schema.columns) if column.name not in dropped]
    schema = replace(
        dataset.schema,
        columns=tuple(dataset.schema.columns[at] for at in kept),
        extras=dataset.schema.extras + described,
    )
    left_out = {**reading.left_out, **{n: why for n, why in useless.items() if n in dropped}}
    useless = {name: why for name, why in useless.items() if why not in ROLES}
    reading = Reading(schema, sum(found.part_rows), left_out, useless, (), None)
    bins = [_bins(dataset, at, summaries[at]) for at in kept]
    typing = Typing(
        reading,
        target_at,
        weights_at,
        [edges for edges, __ in bins],
        [is_binned for __, is_binned in bins],
        [dataset.cells.columns[at].dtype == np.float32 for at in kept],
        np.cumsum([0, *found.part_rows]),
        None if keep_identifiers else (frozenset(names[at] for at in roles), extras["groups"]),
    )
    # What is constant in the sample need not be in the table, so `encode` says that.
    return typing, [
        notice for notice in notices if notice.subject not in (CONSTANT_COLUMNS, FREE_TEXT)
    ]


def _typing_sample(source: Source, found: TableSummary, target_at: int) -> Table:
    """Each column repeats its values, twice at least if the whole table does."""
    if sum(found.part_rows) and not found.n_labelled:
        name = quoted(source.form.names[target_at])
        raise GaintreeError(
            _("The target {name} is missing in every row. Choose another target.").format(name=name)
        )
    most = max(np.count_nonzero(summary.counts) for summary in found.summaries.values())
    n_rows = min(found.n_labelled, 2 * int(most))

    def column(index: int) -> Raw:
        if index not in found.summaries:
            return Numbers(np.ones(n_rows))
        summary = found.summaries[index]
        raw, present = summary.raw(), np.flatnonzero(summary.counts)
        if isinstance(raw, Coded):
            codes = np.resize(present if len(present) else MISSING, n_rows).astype(np.int32)
            return _Counted(codes, raw.values, raw.declared, raw.ordered, summary.counts)
        if not len(present):
            return Numbers(np.full(n_rows, np.nan))
        return raw.take(np.resize(present, n_rows))

    names = source.form.names
    suspects = suspect_names(Table(n_rows=0, column=column, **source.form.fields))
    form = source.form.knowing(
        markers=columns_by_marker(found.symbols),
        counters={
            names[at]
            for at, run in found.runs.items()
            if counts_rows(run, found.n_labelled, names[at] in suspects)
        },
        free_text={
            names[at]
            for at, each in found.summaries.items()
            if _is_free_text(each, found.n_labelled)
        },
    )
    # The target's first cells hold each value once, so they carry the counts of the whole table.
    counts = found.summaries[target_at].counts
    counts = counts[counts > 0][:n_rows]
    return Table(
        n_rows=n_rows,
        column=column,
        place=lambda row: _("some row"),
        target_counts=np.pad(counts, (0, n_rows - len(counts))),
        **form.fields,
    )


def _is_free_text(summary: ColumnSummary, n_rows: int) -> bool:
    """Of a sample, each value but the commonest stands for the same number of rows."""
    if summary.kind != "text" or summary.n_distinct >= IDENTIFIER_SHARE * n_rows:
        return False
    counts = summary.counts
    return is_free_text(
        summary.values.tolist(),
        lambda: counts if summary.is_complete else np.rint(counts / counts.min()),
    )


def _is_too_wide(column: Column, summary: ColumnSummary) -> bool:
    return column.kind == "category" and not summary.is_complete


def _is_sampled_identifier(
    column: Column, values: np.ndarray, summary: ColumnSummary, suspects: Set[str], n_rows: int
) -> bool:
    """For what the sample cannot show: values beyond its size, and the rows that lack one."""
    is_suspect = column.name in suspects
    if (summary.is_complete and not is_suspect) or summary.hashes is None:
        return False
    if is_suspect:
        is_known = ~is_missing(values[: np.count_nonzero(summary.counts)])
        n_rows = round(summary.counts[summary.counts > 0][is_known].sum())
    return is_identifier(column, values, is_suspect, n_rows, lambda: summary.n_distinct)


def _bins(dataset: Dataset, index: int, summary: ColumnSummary) -> tuple[np.ndarray | None, bool]:
    """A number's edges, and whether its bins merge values."""
    column = dataset.schema.columns[index]
    if _is_too_wide(column, summary):
        raise GaintreeError(
            _(
                "Column {name} has more than {limit:,} categories, the limit for a table that is "
                "read in parts (a folder, a Dask DataFrame, or a file too large for "
                "memory_limit). Pass {ignore}, or pass the column to `groups` if it identifies "
                "subjects, such as customers."
            ).format(
                name=quoted(column.name),
                limit=MAX_CATEGORIES,
                ignore=option("ignore", [column.name]),
            )
        )
    if column.has_categories:
        return None, False
    counts = summary.counts[summary.counts > 0]
    numbers = dataset.cells.columns[index][: len(counts)].astype(np.float64)
    is_known = ~np.isnan(numbers)
    values, places = np.unique(numbers[is_known], return_inverse=True)
    if summary.is_complete and len(values) <= MAX_BINS:
        return values[:-1], False
    return quantile_edges(values, np.bincount(places, counts[is_known])), True


def quantile_edges(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Bins of about equal counts. A common value has one to itself; others share the rest."""
    if not len(values):
        return values
    most = counts.sum() / MAX_BINS
    for __ in range(8):
        most = np.minimum(counts, 2 * most).sum() / MAX_BINS
    running = np.minimum(counts, 2 * most).cumsum()
    places = running.searchsorted(np.arange(1, MAX_BINS) * (running[-1] / MAX_BINS))
    edges = values[places]
    is_repeat = np.append(False, places[1:] == places[:-1]) & np.isfinite(edges)
    edges[is_repeat] = np.nextafter(edges[is_repeat], -np.inf)
    return np.unique(edges)
