"""Cutting files into parts that are read one at a time, on any machine that sees the files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.options.reading import CELL_OPTIONS
from gaintree.partitioned.files import is_parquet, reading
from gaintree.partitioned.io.csv_parts import csv_parts
from gaintree.partitioned.io.parquet_parts import TableFile, files_in, parquet_parts
from gaintree.table import Table, read_table
from gaintree.table.io.grid_options import Expected

_LIMIT_PER_CELL = 400  # several parts are in hand at once, each in several forms
_FEWEST_CELLS, _MOST_CELLS = 1 << 14, 5_000_000
_TEXT_BYTES_PER_CELL = 4


class Part(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def name(self) -> str:
        """What an error calls it."""

    def read(self) -> Table: ...


@dataclass(frozen=True)
class FramePart:
    """A partition of a Dask DataFrame."""

    number: int
    frame: Any

    @property
    def name(self) -> str:
        return _("partition {number}").format(number=self.number)

    def read(self) -> Table:
        return replace(
            read_table(self.frame),
            place=lambda row: _("row {row} of {name}").format(row=row + 1, name=self.name),
        )


def parts_of(
    data: Any, limit: int, expected: Expected, file_options: Mapping[str, Any]
) -> Sequence[Part]:
    """The parts of a folder or a file: at least one, and the same on every machine."""
    path = os.path.abspath(os.path.expanduser(os.fsdecode(data)))
    cells = min(max(limit // _LIMIT_PER_CELL, _FEWEST_CELLS), _MOST_CELLS)
    with reading(os.fsdecode(data)):
        if os.path.isdir(path):
            files = files_in(Path(path))
        elif is_parquet(path):
            files = [TableFile(path, {})]
        else:
            return csv_parts(path, cells * _TEXT_BYTES_PER_CELL, expected, file_options)
    stray = [n for n, v in file_options.items() if v is not None and n not in CELL_OPTIONS]
    if stray:
        raise GaintreeError(
            _("`{option}` is not an option for Parquet files; leave it out.").format(
                option=stray[0]
            )
        )
    return parquet_parts(files, cells)
