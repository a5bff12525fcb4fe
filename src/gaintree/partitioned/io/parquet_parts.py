"""The parts of a Parquet file, or of a folder of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.partitioned.files import NOT_PARQUET, parquet_shape, reading
from gaintree.partitioned.io.folders import TableFile
from gaintree.table import Table
from gaintree.table.io.frames import parquet_table
from gaintree.table.io.values import column_of_list
from gaintree.table.raw import Raw


@dataclass(frozen=True)
class ParquetPart:
    number: int
    path: str
    rows: range
    keys: Mapping[str, Any] = field(default_factory=dict)
    declared: tuple[str, ...] = ()
    """These two are as in `TableFile`."""

    @property
    def name(self) -> str:
        return repr(self.path)

    def read(self) -> Table:
        with reading(self.path, NOT_PARQUET):
            table = parquet_table(self.path, self.rows, self.declared)
        if table.n_rows != len(self.rows):
            raise GaintreeError(
                _("{name} changed while it was being read. Run again.").format(name=self.name)
            )
        table = replace(
            table,
            place=lambda row: _("row {row} of {name}").format(
                row=self.rows[row] + 1, name=self.name
            ),
        )
        keys = {name: value for name, value in self.keys.items() if name not in table.names}
        return _with_constants(table, keys) if keys else table


def _with_constants(table: Table, keys: Mapping[str, Any]) -> Table:
    added = [column_of_list([value], name) for name, value in keys.items()]

    def column(index: int) -> Raw:
        if index < len(table.names):
            return table.column(index)
        return added[index - len(table.names)].take(np.zeros(table.n_rows, np.intp))

    assert table.frame is not None
    frame = table.frame.with_columns(pl.lit(value).alias(name) for name, value in keys.items())
    names = (*table.names, *keys)
    return replace(table, names=names, column=column, frame=frame, folder_keys=frozenset(keys))


def parquet_parts(files: Iterable[TableFile], cells: int) -> list[ParquetPart]:
    """Each file in equal parts of about so many cells at most."""
    parts: list[ParquetPart] = []
    for path, keys, declared in files:
        n_rows, n_columns = parquet_shape(path)
        count = max(1, min(n_rows, -(-n_rows * max(n_columns, len(declared)) // cells)))
        for index in range(count):
            rows = range(n_rows * index // count, n_rows * (index + 1) // count)
            parts.append(ParquetPart(len(parts), path, rows, keys, declared))
    return parts
