"""Folders in which a log says which Parquet files are the table, and the rest are its past."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.language import _

_LOG = "_delta_log"
# Features of Delta Lake under which a live file still holds just the table's rows and columns.
_HARMLESS = {"columnMapping", "deletionVectors", "timestampNtz", "vacuumProtocolCheck"}
_HARMLESS |= {"v2Checkpoint", "typeWidening", "variantType"}


def live_files(folder: Path, found: list[Path]) -> dict[Path, tuple[str, ...]]:
    """Those of the files found in a folder whose rows were neither deleted nor replaced.

    Each comes with the columns that its table's log declares, or with none if there is no log.
    """
    searched = {above for path in found for above in path.parents if above.is_relative_to(folder)}
    resolved = {each.resolve() for each in searched}
    roots = set(searched)
    for above in searched | resolved:
        while "=" in above.name or above.name == "data":  # a partition, or Iceberg's data files
            roots.add(above := above.parent)
    kept = dict.fromkeys(found, tuple[str, ...]())
    for root in sorted(roots):
        if (root / _LOG).is_dir():
            real, (named, columns) = root.resolve(), _delta_files(root)
            places = {path: _place_of(path) for path in found}
            live = {_place_of(path): path for path in named}
            for place in sorted(live.keys() - places.values()):
                if live[place].is_relative_to(folder) or not resolved.isdisjoint(place.parents):
                    cause = _("its log lists {path!r}, which is missing")
                    raise _refusal(root, cause.format(path=str(live[place])))
            for path, place in places.items():
                if place in live:
                    kept[path] = columns
                elif path.is_relative_to(root) or place.is_relative_to(real):
                    kept.pop(path, None)
        elif kind := _other_format(root):
            raise GaintreeError(
                _(
                    "{root!r} is an {kind} table, whose files may contain deleted and replaced "
                    "rows. Read it with its own library, then pass the DataFrame or save it as "
                    "Parquet."
                ).format(root=str(root), kind=kind)
            )
    if not kept:
        raise GaintreeError(
            _("The Delta Lake table in {folder!r} has no rows.").format(folder=str(folder))
        )
    return kept


def _place_of(path: Path) -> Path:
    """With its folder's links resolved. A file that is itself a link keeps its name."""
    return path.parent.resolve() / path.name


def _other_format(root: Path) -> str:
    if (root / ".hoodie").is_dir():
        return "Apache Hudi"
    if any(root.glob("metadata/*.metadata.json*")):
        return "Apache Iceberg"
    return "Apache Paimon" if any(root.glob("snapshot/snapshot-*")) else ""


def _refusal(root: Path, cause: str) -> GaintreeError:
    return GaintreeError(
        _(
            "Cannot read the Delta Lake table {root!r} from its files, since {cause}. Read it "
            "with polars.read_delta, then pass the DataFrame or save it as Parquet."
        ).format(root=str(root), cause=cause)
    )


def _actions(root: Path) -> Iterator[dict[str, Any]]:
    """Those of the last whole checkpoint, and then of each later commit."""
    commits: dict[int, Path] = {}
    checkpoints: dict[tuple[int, int], list[Path]] = {}
    for path in (root / _LOG).iterdir():
        if name := re.fullmatch(r"(\d{20})\.json", path.name):
            commits[int(name[1])] = path
        elif name := re.fullmatch(r"(\d{20})\.checkpoint(?:\.\d+\.(\d+))?\.parquet", path.name):
            checkpoints.setdefault((int(name[1]), int(name[2] or 1)), []).append(path)
    whole = (key for key, paths in checkpoints.items() if len(paths) == key[1])
    version, n_parts = max(whole, default=(-1, 0))
    for path in checkpoints.get((version, n_parts), ()):
        yield from pl.read_parquet(path, glob=False, hive_partitioning=False).iter_rows(named=True)
    for later in range(version + 1, max(commits, default=0) + 1):
        if later not in commits:
            raise _refusal(root, _("its log lacks version {version}").format(version=later))
        yield from map(json.loads, filter(bytes.strip, commits[later].read_bytes().splitlines()))


def _delta_files(root: Path) -> tuple[list[Path], tuple[str, ...]]:
    """The live files, and the table's columns other than those that partition it."""
    live: dict[str, Any] = {}
    features: set[str] = set()
    about: dict[str, Any] = {}
    try:
        for action in _actions(root):
            if added := action.get("add"):
                live[unquote(added["path"])] = added.get("deletionVector")
            elif removed := action.get("remove"):
                # A file that gets another deletion vector is added and removed in either order.
                if live.get(path := unquote(removed["path"])) == removed.get("deletionVector"):
                    live.pop(path, None)
            elif protocol := action.get("protocol"):
                features = set(protocol.get("readerFeatures") or ())
            elif action.get("sidecar"):
                raise _refusal(root, _("its checkpoint is in several kinds of file"))
            about = action.get("metaData") or about
        keys = about["partitionColumns"]
        names = [field["name"] for field in json.loads(about["schemaString"])["fields"]]
        is_mapped = "delta.columnMapping.physicalName" in about["schemaString"]
    except GaintreeError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise _refusal(root, _("its log is damaged")) from error
    if any(live.values()):
        raise _refusal(root, _("it marks deleted rows in deletion vectors"))
    if is_mapped:
        raise _refusal(root, _("it stores its columns under other names"))
    if unsupported := features - _HARMLESS:
        raise _refusal(root, _("it uses {feature}").format(feature=min(unsupported)))
    if any(re.match(r"/|\.\./|\w+:/", path) for path in live):
        raise _refusal(root, _("some of its files are elsewhere"))
    if any(path.count("=") < len(keys) for path in live):
        raise _refusal(root, _("its folders do not name its partitions"))
    return [root / path for path in live], tuple(name for name in names if name not in keys)
