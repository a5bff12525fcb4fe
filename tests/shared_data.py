"""The public tables and reference results: all beside the repository, and a few in tests/data."""

import gzip
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(os.environ.get("GAINTREE_DATA", Path(__file__).parents[2] / "shared" / "data"))
KEPT = Path(__file__).parent / "data"


def names(pattern):
    """The names of the tables in DATA for a glob such as "reference/*.j48.json.gz"."""
    return sorted(path.name.split(".")[0] for path in DATA.glob(pattern))


def is_kept(name):
    return (KEPT / "tables" / f"{name}.json").exists()


def _find(file):
    folders = [
        DATA / "tables",
        DATA / "noisy",
        DATA / "outcomes",
        DATA / "reference",
        *KEPT.glob("*/"),
    ]
    for folder in folders:
        if (folder / file).exists():
            return folder / file
    raise FileNotFoundError(f"{file} is in neither {DATA} nor {KEPT}; set GAINTREE_DATA")


def about(name):
    return json.loads(_find(f"{name}.json").read_text(encoding="utf-8"))


@cache
def table(name):
    """A Polars frame with its declared levels as enums, and the target last."""
    declared = about(name)["categorical"]
    text = pl.read_csv(_find(f"{name}.csv.gz"), infer_schema=False)
    return text.cast(
        {c: pl.Enum(declared[c]) if c in declared else pl.Float64 for c in text.columns}
    )


def folds(name):
    return np.loadtxt(_find(f"{name}.folds.txt.gz"), dtype=int)


def reference(name, kind):
    return json.loads(gzip.decompress(_find(f"{name}.{kind}.json.gz").read_bytes()))
