"""The public tables and reference results that live beside the repository."""

import gzip
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(os.environ.get("GAINTREE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def names(pattern):
    """Table names for a glob such as "reference/*.j48.json.gz"."""
    return sorted(path.name.split(".")[0] for path in DATA.glob(pattern))


def about(name):
    return json.loads((DATA / "tables" / f"{name}.json").read_text(encoding="utf-8"))


@cache
def table(name):
    """A Polars frame with its declared levels as enums, and the target last."""
    declared = about(name)["categorical"]
    text = pl.read_csv(DATA / "tables" / f"{name}.csv.gz", infer_schema=False)
    return text.cast(
        {c: pl.Enum(declared[c]) if c in declared else pl.Float64 for c in text.columns}
    )


def folds(name):
    return np.loadtxt(DATA / "tables" / f"{name}.folds.txt.gz", dtype=int)


def reference(name, kind):
    return json.loads(gzip.decompress((DATA / "reference" / f"{name}.{kind}.json.gz").read_bytes()))
