"""Files."""

from dataclasses import replace
from typing import Any

from gaintree.table.frames import polars_table
from gaintree.table.raw import Table


def read_file(source: Any, expected: Any, **options: Any) -> Table:
    import polars as pl

    return replace(
        polars_table(pl.read_csv(source, infer_schema=False, glob=False)), has_types=False
    )
