"""The parts of a Parquet file, or of a folder of them.

`files_in` lists a folder's files, with the columns that the names of its subfolders add.
`parquet_parts` then cuts each file into ranges of rows.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError
from gaintree.files import files_under
from gaintree.language import _
from gaintree.partitioned.files import NOT_PARQUET, is_parquet, parquet_shape, reading
from gaintree.partitioned.io.table_formats import live_files
from gaintree.table import Table
from gaintree.table.io.frames import parquet_table
from gaintree.table.io.values import column_of_list
from gaintree.table.messages import listed
from gaintree.table.raw import Raw

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class TableFile(NamedTuple):
    path: str
    keys: dict[str, Any]
    """Columns that the names of its folders give, as in year=2024."""
    declared: tuple[str, ...] = ()
    """The columns of its Delta Lake table, which may have gained some since it was written."""


@dataclass(frozen=True)
class ParquetPart:
    number: int
    file: TableFile
    rows: range

    @property
    def name(self) -> str:
        return repr(self.file.path)

    def read(self) -> Table:
        file = self.file
        with reading(file.path, NOT_PARQUET):
            table = parquet_table(file.path, self.rows, file.declared)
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
        keys = {name: value for name, value in file.keys.items() if name not in table.names}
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
    for file in files:
        n_rows, n_columns = parquet_shape(file.path)
        count = max(1, min(n_rows, -(-n_rows * max(n_columns, len(file.declared)) // cells)))
        for index in range(count):
            rows = range(n_rows * index // count, n_rows * (index + 1) // count)
            parts.append(ParquetPart(len(parts), file, rows))
    return parts


def files_in(folder: Path) -> list[TableFile]:
    """Each Parquet file once, with part-2 before part-10."""
    found: list[Path] = []
    others: list[str] = []
    for path in files_under(folder):
        if path.is_symlink() and not path.exists():  # it may have been a partition
            raise GaintreeError(
                _("{path!r} is a broken symbolic link. Fix or remove it.").format(path=str(path))
            )
        has_suffix = path.suffix.lower() in (".parquet", ".pq", ".parq")
        if has_suffix or (path.is_file() and is_parquet(path)):
            found.append(path)
        else:
            others.append(str(path.relative_to(folder)))
    if not found:
        held = _(" It contains {names}.").format(names=listed(sorted(others), 3)) if others else ""
        raise GaintreeError(
            _(
                "{folder!r} is a folder without Parquet files.{held} Pass the path of one file in "
                "it."
            ).format(folder=str(folder), held=held)
        )
    live = live_files(folder, found)
    paths = _each_once(folder, (path.relative_to(folder) for path in live))
    paths.sort(key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()), path))
    files = [TableFile(str(folder / path), _keys_of(path), live[folder / path]) for path in paths]
    for name in {name for file in files for name in file.keys}:
        given = [file.keys for file in files if file.keys.get(name) is not None]
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", own[name]) for own in given):
            for own in given:
                own[name] = int(own[name])
    return files


def _keys_of(path: Path) -> dict[str, Any]:
    steps = (step.partition("=") for step in path.parent.parts if "=" in step)
    return {
        unquote(name): None if value == _NO_KEY else unquote(value) for name, __, value in steps
    }


def _each_once(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """One path for each file, where symbolic links such as `latest` give it several.

    The path that names most partitions is taken, and of those the one that passes no link.
    """
    real_folder = folder.resolve()
    routes: dict[Path, list[tuple[tuple[int, bool], Path]]] = {}
    for path in paths:
        real = (folder / path).resolve()
        rank = -len(_keys_of(path)), real != real_folder / path
        routes.setdefault(real, []).append((rank, path))
    chosen = []
    for (best, first), *others in map(sorted, routes.values()):
        for rank, other in others:
            if rank == best and _keys_of(other) != _keys_of(first):
                raise GaintreeError(
                    _(
                        "{first!r} and {second!r} lead to the same file, so it is unclear which "
                        "partition its rows belong to. Remove one of the symbolic links."
                    ).format(first=str(folder / first), second=str(folder / other))
                )
        chosen.append(first)
    return chosen
