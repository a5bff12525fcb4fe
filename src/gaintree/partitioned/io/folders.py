"""Which Parquet files a folder holds, and the columns that the names of its subfolders add."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from gaintree.errors import GaintreeError
from gaintree.files import files_under
from gaintree.language import _
from gaintree.partitioned.files import is_parquet
from gaintree.partitioned.io.table_formats import live_files
from gaintree.table.messages import listed

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class TableFile(NamedTuple):
    path: str
    keys: dict[str, Any]
    """Columns that the names of its folders give, as in year=2024."""
    declared: tuple[str, ...] = ()
    """The columns of its Delta Lake table, which may have gained some since it was written."""


def files_in(folder: Path) -> list[TableFile]:
    """Each Parquet file once, with part-2 before part-10."""
    found: list[Path] = []
    others: list[str] = []
    for path in files_under(folder):
        if path.is_symlink() and not path.exists():  # it may have been a partition
            raise GaintreeError(
                _("{path!r} is a symbolic link that leads nowhere. Mend or remove it.").format(
                    path=str(path)
                )
            )
        has_suffix = path.suffix.lower() in (".parquet", ".pq", ".parq")
        if has_suffix or (path.is_file() and is_parquet(path)):
            found.append(path)
        else:
            others.append(str(path.relative_to(folder)))
    if not found:
        held = _(" It holds {names}.").format(names=listed(sorted(others), 3)) if others else ""
        raise GaintreeError(
            _("{folder!r} is a folder without Parquet files.{held} Name one file in it.").format(
                folder=str(folder), held=held
            )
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
