"""Every kind of `data`, as a Table."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.language import _
from gaintree.options.description import checked
from gaintree.options.examples import example_paths
from gaintree.options.reading import CELL_OPTIONS, FILE_OPTIONS
from gaintree.table.io import arrays
from gaintree.table.io.grid_options import Expected
from gaintree.table.messages import listed, quoted
from gaintree.table.raw import Table


def example_path(name: str) -> Path:
    """The path of a table that ships with gaintree."""
    paths = example_paths()
    if not isinstance(name, str) or name not in paths:
        raise GaintreeError(
            _("There is no example {name}.{hint} The examples are {names}.").format(
                name=quoted(name),
                hint=did_you_mean(name, paths),
                names=listed(list(paths), len(paths)),
            )
        )
    return paths[name]


def located(source: Any) -> Any:
    is_example = isinstance(source, str) and source.startswith(("example:", "example："))
    return example_path(source[len("example:") :]) if is_example else source


def read_table(data: Any, *, expected: Expected = (), **file_options: Any) -> Table:
    """Any kind of data as named, untyped columns.

    Parameters
    ----------
    data : path, frame, array, list of rows or dicts, dict of columns, or Table
        "-" is standard input, and "example:weather" a table that ships with gaintree.
    expected : sequence of str, or Schema
        Names that the header is likely to hold, or the schema of the model that is to score it.
    **file_options
        Those in `FILE_OPTIONS`; see docs/reference/input.md. None means "work it out".
    """
    options = {name: value for name, value in file_options.items() if value is not None}
    conventions = _conventions(options) if options else {}
    if type(data) is np.ndarray:
        table = arrays.table_of_array(data)
    elif isinstance(data, str | os.PathLike) or (
        hasattr(data, "read") and not hasattr(data, "shape")
    ):
        from gaintree.table.io.formats import read_file

        source = located(data)
        known = {} if source is data else {"encoding": "utf-8"}  # an example needs no detection
        table = read_file(source, expected, **known | options)
        options = {}
    else:
        table = _table_of_object(data)
    if options and not isinstance(data, Table):
        raise GaintreeError(
            _("`{option}` is an option for files; leave it out here.").format(
                option=next(iter(options))
            )
        )
    return replace(table, **conventions) if conventions else table


def _conventions(options: dict[str, Any]) -> dict[str, Any]:
    """Check the options, and take out those that concern cells rather than files."""
    options.update(checked(options, FILE_OPTIONS))
    return {name: options.pop(name) for name in CELL_OPTIONS if name in options}


def _table_of_object(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if library := arrays.library_of(data):
        from gaintree.table.io.frames import table_of_frame

        return table_of_frame(data, library)
    if type(data).__module__.startswith("scipy.sparse"):
        raise GaintreeError(_("Sparse input is not supported. Pass data.toarray() instead."))
    if isinstance(data, Mapping):
        return arrays.table_of_dict(data)
    if hasattr(data, "__arrow_c_stream__"):
        import polars as pl

        return _table_of_object(pl.DataFrame(data))
    if hasattr(data, "__array__"):
        return arrays.table_of_array(data if hasattr(data, "mask") else np.asarray(data))
    if isinstance(data, Iterable) and not isinstance(data, bytes):
        return arrays.table_of_rows(data)
    raise GaintreeError(
        _(
            "Cannot read a table from {type}. Pass a path, a pandas, Polars or Arrow table, a 2-D "
            "array, a list of rows or of dicts, or a dict of columns."
        ).format(type=type(data).__name__)
    )
