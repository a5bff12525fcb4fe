"""Scoring a table a part at a time."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import held_notices, notices_once
from gaintree.extrapolation import check_ranges
from gaintree.language import current_language, in_this_language, speaking
from gaintree.model.column import Column
from gaintree.model.fitted import Fitted
from gaintree.partitioned.limits import is_partitioned, limit_in_bytes
from gaintree.predict import Predictor
from gaintree.table import Table, read_cells, read_table
from gaintree.table.io.sources import located
from gaintree.table.raw import Findings

_STREAMING_LIMIT = 500_000_000
"""Scoring gains nothing from more memory than this."""


def for_each_table(
    work: Callable[[Table], Any],
    data: Any,
    fitted: Fitted,
    memory_limit: Any = None,
    **file_options: Any,
) -> Iterator[Any]:
    """Do the work on each part of a file or folder in turn; on a small or untidy file, at once."""
    data, limit, parts = located(data), min(limit_in_bytes(memory_limit), _STREAMING_LIMIT), None
    if isinstance(data, str | os.PathLike) and is_partitioned(data, memory_limit or limit):
        from gaintree.partitioned.io.csv_parts import NotClean
        from gaintree.partitioned.io.parts import parts_of
        from gaintree.partitioned.io.source import form_of, notify_for_parts
        from gaintree.partitioned.prepare.conventions import with_conventions

        try:
            parts = parts_of(data, limit, fitted.schema, file_options)
        except NotClean:
            if is_partitioned(data, memory_limit):
                raise
    if parts is None:
        yield work(read_table(data, expected=fitted.schema, **file_options))
        return

    def each(function: Callable[..., Any], some: Any, *arguments: Any) -> Iterator[Any]:
        return (function(part, *arguments) for part in some)

    form, said = form_of(parts[0], file_options), []
    form = with_conventions(form, parts, fitted.schema, _used(fitted), each)
    for part in parts:
        with held_notices() as notices:
            result = work(form.read(part))
        said.append(notices)
        yield result
    notify_for_parts(said)


def _used(fitted: Fitted) -> list[Column]:
    return [fitted.schema.columns[index] for index in fitted.used_columns]


class _PartitionScorer:
    """An object, so that Dask sends the model as it is and does not look inside."""

    def __init__(self, fitted: Fitted, method: str, options: Mapping[str, Any]) -> None:
        self.fitted, self.method, self.options = fitted, method, options
        self.lang = current_language()

    def __call__(self, partition: Any, settled: Any = None) -> Any:
        fitted = self.fitted
        with speaking(self.lang), notices_once():
            table = read_table(partition, **self.options)
            table = replace(table, findings=Findings(settled=settled or {}))
            cells = read_cells(table, fitted.schema, fitted.used_columns)
            check_ranges(fitted, cells)
        predictor = Predictor(fitted, n_jobs=1)
        return self._framed(predictor, predictor.route(cells), partition.index)

    def _framed(self, predictor: Predictor, routed: Any, index: Any) -> Any:
        import pandas as pd

        if self.method == "predict_proba":
            classes = list(self.fitted.schema.classes)
            return pd.DataFrame(predictor.probabilities(routed), index, classes)
        if self.method == "apply":
            return pd.Series(routed.nodes, index, name="node")
        labels: np.ndarray = predictor.labels(routed)
        # Dask cannot tell Parquet what a column of objects holds.
        is_text = all(isinstance(label, str) for label in self.fitted.schema.classes)
        dtype = "string" if labels.dtype == object and is_text else labels.dtype
        return pd.Series(labels, index, dtype, "prediction")


def lazily(fitted: Fitted, method: str, frame: Any, options: Mapping[str, Any]) -> Any:
    """A Dask Series, or for probabilities a DataFrame. Missing columns are refused at once."""
    from dask import delayed

    from gaintree.partitioned.prepare.conventions import count_misfits, settle, written_columns

    scorer, schema = _PartitionScorer(fitted, method, options), fitted.schema
    meta = scorer(frame._meta)
    written = written_columns(read_table(frame._meta_nonempty, **options), schema, _used(fitted))
    if not written:
        return frame.map_partitions(scorer, meta=meta)
    count = in_this_language(
        lambda rows: count_misfits(read_table(rows, **options), schema, written)
    )
    counts = list(map(delayed(count), frame.to_delayed()))
    settled = delayed(in_this_language(lambda counts: settle(counts, written)))(counts)
    return frame.map_partitions(scorer, settled, meta=meta)
