"""Scoring a table a part at a time."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gaintree.errors import held_notices, notices_once
from gaintree.model.fitted import Fitted
from gaintree.partitioned.limits import is_partitioned, limit_in_bytes
from gaintree.predict import Predictor
from gaintree.table import Table, read_cells, read_table
from gaintree.table.io.sources import located

_STREAMING_LIMIT = 500_000_000
"""Scoring gains nothing from more memory than this."""


def for_each_table(
    work: Callable[[Table], Any],
    data: Any,
    expected: Sequence[str],
    memory_limit: Any = None,
    **file_options: Any,
) -> Iterator[Any]:
    """Do the work on each part of a file or folder in turn; on a small or untidy file, at once."""
    data, limit, parts = located(data), min(limit_in_bytes(memory_limit), _STREAMING_LIMIT), None
    if isinstance(data, str | os.PathLike) and is_partitioned(data, memory_limit or limit):
        from gaintree.partitioned.io.csv_parts import NotClean
        from gaintree.partitioned.io.parts import parts_of
        from gaintree.partitioned.io.source import form_of, notify_for_parts

        try:
            parts = parts_of(data, limit, expected, file_options)
        except NotClean:
            if is_partitioned(data, memory_limit):
                raise
    if parts is None:
        yield work(read_table(data, expected=expected, **file_options))
        return
    form, said = form_of(parts[0], file_options), []
    for part in parts:
        with held_notices() as notices:
            result = work(form.read(part))
        said.append(notices)
        yield result
    notify_for_parts(said)


class _PartitionScorer:
    """An object, so that Dask sends the model as it is and does not look inside."""

    def __init__(self, fitted: Fitted, method: str, options: Mapping[str, Any]) -> None:
        self.fitted, self.method, self.options = fitted, method, options

    def __call__(self, partition: Any) -> Any:
        fitted = self.fitted
        with notices_once():
            cells = read_cells(partition, fitted.schema, fitted.used_columns, **self.options)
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
    scorer = _PartitionScorer(fitted, method, options)
    return frame.map_partitions(scorer, meta=scorer(frame._meta))
