"""The second pass: each part becomes a shard of 16-bit codes, which all later passes read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, Notice, held_notices, notify
from gaintree.kernels.routing import LANES
from gaintree.kernels.shard_histograms import bin_values
from gaintree.language import _
from gaintree.learn.growth.presort import own
from gaintree.model.column import UNSEEN
from gaintree.model.dataset import Cells, Dataset, concatenated
from gaintree.model.schema import Schema
from gaintree.partitioned.io.local_runner import Kept, Runner
from gaintree.partitioned.io.parquet_parts import ParquetPart
from gaintree.partitioned.io.parts import Part
from gaintree.partitioned.io.source import (
    Form,
    Source,
    notify_dropped,
    notify_for_parts,
)
from gaintree.partitioned.prepare.type_inference import Typing
from gaintree.table import Reading, read_cells
from gaintree.table.encoding.new_rows import read_labels
from gaintree.table.inference.companions import find_companion, read_companion, without_unknown
from gaintree.table.inference.dataset import mention_useless
from gaintree.table.inference.extras import ROLES, check_extra, extent_of, read_extras
from gaintree.table.inference.groups_and_time import with_dependence_found
from gaintree.table.inference.target import labelled_rows, read_weights
from gaintree.table.parsing.columns import CONVENTIONS

_PARTS_FOR_TIME, _ROWS_FOR_DEPENDENCE = 8, 200_000


@dataclass(frozen=True)
class Coding:
    """How rows become shards, and shards rows again."""

    form: Form
    typing: Typing
    spans: Sequence[np.ndarray | None] = ()
    """Per number and code, the least and the greatest value of the whole table."""

    @property
    def schema(self) -> Schema:
        return self.typing.reading.schema

    @property
    def steps(self) -> int:
        """The work that a kernel has before it, over all parts."""
        return int(self.typing.first_rows[-1]) * (len(self.schema.columns) + 1)

    def read(self, part: Part, needed: Sequence[int]) -> Dataset:
        """A part's labelled rows."""
        table, typing = self.form.read(part), self.typing
        if table.n_rows != np.diff(typing.first_rows[part.number : part.number + 2]):
            raise _changed(part)
        target, labels = read_labels(table.column(typing.target_at), self.schema.target, table)
        if len(target.categories) > len(self.schema.classes):
            raise _changed(part)
        exposure = None
        if named := find_companion(table, self.schema, {}):
            exposure = read_companion(named, self.schema, labels, table)
            labels = without_unknown(labels, exposure, named.name, is_silent=True)[0]
        if (kept := labelled_rows(labels, target.name, 0, is_part=True)) is not None:
            table, labels = table.take(kept), labels[kept]
            exposure = None if exposure is None else exposure[kept]
        weights, at = None, typing.weights_at
        if at is not None:
            weights = read_weights(table.column(at), table.names[at], table, is_part=True)
        extras = read_extras(table, self.schema, int(typing.first_rows[part.number]))
        rows = Dataset(self.schema, read_cells(table, self.schema, needed), labels, weights, extras)
        return rows if exposure is None else rows.with_working_target(exposure)

    def cells(self, shard: Kept, rows: np.ndarray) -> Cells:
        """The exact values of some rows. Only bins need more than their codes."""
        binned, again = np.flatnonzero(self.typing.is_binned).tolist(), None
        if binned and len(rows) and "part" in shard:
            with held_notices():
                again = self.read(shard["part"], binned).cells.columns
        columns = []
        for index, spans in enumerate(self.spans):
            if spans is None:
                columns.append(shard["codes"][index, rows].astype(np.int32) - 1)
                continue
            if self.typing.is_binned[index] and len(rows):
                values = (again[index] if again else shard[f"values {index}"])[rows]
            else:
                values = spans[shard["codes"][index, rows], 0]
            narrowest = np.float32 if self.typing.is_float32[index] else np.float64
            columns.append(values.astype(np.result_type(narrowest), copy=False))
        return Cells(len(rows), columns)


def extras_of(shard: Kept, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
    """The groups and time of some of a shard's rows, as in `Dataset.extras`."""
    return {role: shard[role][rows] for role in ROLES if role in shard}


def _changed(part: Part) -> GaintreeError:
    return GaintreeError(
        _("The rows of {name} changed while they were being read. Run again.").format(
            name=part.name
        )
    )


@dataclass(frozen=True)
class Encoded:
    """A whole table as shards."""

    runner: Runner
    shards: Sequence[Any]
    coding: Coding
    reading: Reading
    n_rows: int
    limit: int


def _encode_part(part: Part, coding: Coding) -> tuple[Kept, Any]:
    with held_notices() as notices:
        dataset = coding.read(part, range(len(coding.schema.columns)))
    n_rows, typing = dataset.n_rows, coding.typing
    codes = np.empty((len(typing.edges), n_rows), np.uint16)
    shard: Kept = {
        "stamp": np.zeros(1, np.int64),
        "nodes": np.zeros(n_rows, np.int32),
        "codes": codes,
        "target": own(dataset.target, type(coding.schema.target_kind.missing)),
        "weights": None if dataset.weights is None else own(dataset.weights, np.float64),
    }
    shard |= dataset.extras
    if isinstance(part, ParquetPart):  # which is as quick to read again as a copy would be
        shard["part"] = part
    found: list[np.ndarray | None] = []
    kernel, lanes = bin_values.for_work(4 * coding.steps), np.empty(LANES, np.int64)
    for index, (values, edges) in enumerate(zip(dataset.cells.columns, typing.edges, strict=True)):
        if edges is None:
            if (values == UNSEEN).any():
                raise _changed(part)
            codes[index] = values + 1
            found.append(None)
            continue
        padded = np.full(1 << len(edges).bit_length(), np.inf)
        padded[: len(edges)] = edges
        spans = np.tile([np.inf, -np.inf], (len(edges) + 2, 1))
        kernel(own(values, np.float64), padded, codes[index], spans, lanes)
        found.append(spans)
        if typing.is_binned[index] and "part" not in shard:
            shard[f"values {index}"] = values.copy()
    extremes = np.stack([codes.min(1, initial=0xFFFF), codes.max(1, initial=0)])
    ends = {role: extent_of(values) for role, values in dataset.extras.items()}
    return shard, (n_rows, found, extremes, ends, notices)


def _sample_of_part(part: Part, coding: Coding, size: int) -> Dataset:
    with held_notices():
        rows = coding.read(part, range(len(coding.schema.columns)))
    return rows.take(np.sort(np.random.default_rng(0).permutation(rows.n_rows)[:size]))


def _with_dependence(source: Source, coding: Coding) -> Coding:
    """Look for groups in the first part or, if there is a time, in several that span the table."""
    parts, typing = source.parts, coding.typing
    if typing.dependence is None:
        return coding
    n_parts = 1 if coding.schema.extra("time") is None else _PARTS_FOR_TIME
    some = parts[:: -(-len(parts) // n_parts)]
    asked = coding, _ROWS_FOR_DEPENDENCE // len(some)
    rows = concatenated(list(source.runner.map(_("Screening"), _sample_of_part, some, *asked)))
    if rows.n_rows < 2:
        return coding
    rows, left_out = with_dependence_found(rows, *typing.dependence)
    return replace(coding, typing=typing.narrowed(rows.schema, left_out))


def encode(source: Source, typing: Typing, typing_notices: Sequence[Notice]) -> Encoded:
    schema = typing.reading.schema
    settled = {
        column.name: {key: column.reading[key] for key in CONVENTIONS if key in column.reading}
        for column in (*schema.columns, schema.target, *dict(schema.extras).values())
    }
    coding = _with_dependence(source, Coding(source.form.knowing(settled=settled), typing))
    schema, shards, said, extents, n_rows = coding.schema, [], [], [], 0
    spans: list[np.ndarray | None] = []
    least, most = np.full(len(schema.columns), 0xFFFF), np.zeros(len(schema.columns), int)
    for shard, result in source.runner.keep(_("Encoding"), _encode_part, source.parts, coding):
        labelled, found, extremes, ends, notices = result
        extents.append(ends)
        shards.append(shard)
        said.append(notices)
        n_rows += labelled
        least, most = np.minimum(least, extremes[0]), np.maximum(most, extremes[1])
        spans = [*map(_widened, spans or found, found)]
    source.runner.release(source.parts)

    subjects = {notice.subject for notices in said for notice in notices}
    for notice in typing_notices:
        if notice.subject not in subjects:
            notify(notice)
    notify_for_parts(said)
    for role in extents[0]:
        check_extra(role, dict(schema.extras)[role].name, [ends[role] for ends in extents])
    reading = coding.typing.reading
    notify_dropped(reading.n_source_rows - n_rows, schema.target.name)
    constant = tuple(schema.columns[index].name for index in np.flatnonzero(least == most))
    mention_useless(reading.left_out, constant if n_rows > 1 else ())
    # The summary needs only the number of rows kept, so their numbers take no memory.
    reading = replace(reading, constant=constant, kept_rows=np.broadcast_to(-1, n_rows))
    for own_spans in spans:
        if own_spans is not None:
            own_spans[0] = np.nan
    coding = replace(coding, spans=spans)
    return Encoded(source.runner, shards, coding, reading, n_rows, source.limit)


def _widened(spans: np.ndarray | None, more: np.ndarray | None) -> np.ndarray | None:
    if spans is None or more is None:
        return None
    return np.stack([np.minimum(spans[:, 0], more[:, 0]), np.maximum(spans[:, 1], more[:, 1])], 1)
