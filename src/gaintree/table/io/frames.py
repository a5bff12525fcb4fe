"""Tables and columns from pandas, Polars and Arrow, each by its own dictionary encoding."""

import base64
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.forks import polars_would_hang, require_polars
from gaintree.language import _
from gaintree.model.column import MISSING
from gaintree.table.categories import categorised
from gaintree.table.io.values import column_of_array, column_of_list, plain_value, ready_to_parse
from gaintree.table.messages import listed, quoted
from gaintree.table.names import header_names, made_up_names
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Table, Text, enum_codes
from gaintree.table.twofold import column_of_periods


def table_of_frame(data: Any, library: str) -> Table:
    if library == "pandas":
        return _pandas_table(data.to_frame() if hasattr(data, "to_frame") else data)
    if library == "polars":
        if hasattr(data, "collect"):
            require_polars()
            data = data.collect()
        return polars_table(data.to_frame() if hasattr(data, "to_frame") else data)
    data = data.read_all() if hasattr(data, "read_all") else data
    if not hasattr(data, "column_names"):
        raise GaintreeError(
            _("An Arrow {type} is not a table; pass a pyarrow.Table.").format(
                type=type(data).__name__
            )
        )
    if about := (data.schema.metadata or {}).get(b"pandas"):
        data = data.select(_index_first(data.column_names, json.loads(about)))
    names, blank = header_names(data.column_names)
    return Table(
        names, data.num_rows, lambda i: _arrow_column(data.column(i), names[i]), blank_names=blank
    )


def _index_first(names: list[str], about: dict[str, Any]) -> list[str]:
    """pandas stores its index last, where it would be taken for the target."""
    index = [name for name in about.get("index_columns", ()) if name in names]
    named = [name for name in index if not name.startswith("__index_level_")]
    return named + [name for name in names if name not in index]


def check_extension_support(error: BaseException, name: str) -> None:
    """Raise a clear error if Polars failed on this file only because it is an old version."""
    if "Extension(ExtensionType" in str(error):  # Polars has no error class for this
        raise GaintreeError(
            _(
                "{name!r} has a column of an extension type, such as a pandas Period, which this "
                "version of Polars cannot read. Run: pip install --upgrade polars"
            ).format(name=name)
        ) from error


def parquet_table(
    source: bytes | str, rows: range | None = None, columns: Sequence[str] = ()
) -> Table:
    """Polars forgets much about categories that pandas or Arrow wrote, so that is put back.

    Any of `columns` that the file lacks is read as missing values, in its place among them.
    """
    import polars as pl

    require_polars()

    def opened() -> Any:
        return io.BytesIO(source) if isinstance(source, bytes) else source

    scan = pl.scan_parquet(opened(), glob=False, hive_partitioning=False)
    frame = (scan if rows is None else scan.slice(rows.start, len(rows))).collect()
    stored = {name.casefold(): name for name in frame.columns}
    if absent := [name for name in columns if name.casefold() not in stored]:
        frame = frame.with_columns(pl.lit(None).alias(name) for name in absent)
        frame = frame[:, [stored.get(name.casefold(), name) for name in columns]]
    metadata = pl.read_parquet_metadata(opened())
    about = json.loads(metadata.get("pandas", "{}"))
    frame = frame[:, _index_first(frame.columns, about)]
    table = _with_stored_categories(polars_table(frame), metadata, about)
    declared = [name for name, dtype in frame.schema.items() if dtype == pl.Categorical]
    if not declared:
        return table
    if find_spec("pyarrow") is None:
        if about:
            notify(
                _("Install pyarrow to read the order of the categories in {names}.").format(
                    names=listed(declared)
                )
            )
        return table
    from pyarrow.parquet import ParquetFile

    with ParquetFile(opened()) as file:
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        starts, first = np.cumsum([0, *sizes]), 0 if rows is None else rows.start
        groups = np.flatnonzero((starts[1:] > first) & (starts[:-1] < first + frame.height))
        arrow = file.read_row_groups(groups.tolist(), declared)
    arrow = arrow.slice(first - starts[groups[0]] if len(groups) else 0, frame.height)

    def column(index: int) -> Raw:
        name = frame.to_series(index).name
        if name not in declared or any(
            key.startswith(b"_PL") for key in arrow.field(name).metadata or ()
        ):  # Polars' own
            return table.column(index)
        return _arrow_column(arrow.column(name), table.names[index])

    return replace(table, column=column)


def _with_stored_categories(table: Table, metadata: dict[str, str], about: dict[str, Any]) -> Table:
    """Parquet keeps categories that are not text as plain values. Their order is the rising one."""
    is_ordered = {
        column.get("field_name"): bool((column.get("metadata") or {}).get("ordered"))
        for column in about.get("columns", ())
        if column.get("pandas_type") == "categorical"
    }
    if not about and "ARROW:schema" in metadata and find_spec("pyarrow"):
        import pyarrow as pa

        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(metadata["ARROW:schema"])))
        is_ordered = {f.name: f.type.ordered for f in schema if pa.types.is_dictionary(f.type)}
    assert table.frame is not None
    stored = table.frame.columns

    def column(index: int) -> Raw:
        raw = table.column(index)
        if stored[index] not in is_ordered or getattr(raw, "declared", False):
            return raw
        return replace(raw.coded(), declared=True, ordered=is_ordered[stored[index]])

    return replace(table, column=column) if is_ordered else table


def single_column(values: Any, library: str, name: str) -> Raw:
    if hasattr(values, "columns"):
        table = table_of_frame(values, library)
        if len(table.names) != 1:
            raise GaintreeError(
                _("{name} must be one column, not {count}.").format(
                    name=quoted(name), count=len(table.names)
                )
            )
        return table.column(0)
    readers = {"pandas": _pandas_column, "polars": polars_column, "pyarrow": _arrow_column}
    return readers[library](values, name)


def _declared(codes: np.ndarray, categories: list[Any], ordered: bool, name: str) -> Coded:
    values = [plain_value(category, name) for category in categories]
    return Coded(codes.astype(np.int32, copy=False), values, declared=True, ordered=ordered)


def _pandas_table(frame: Any) -> Table:
    labels = frame.columns.tolist()
    has_names = labels != list(range(len(labels)))
    names, blank = header_names(labels) if has_names else (made_up_names(len(labels)), frozenset())
    # A last column of another type is usually the target, and need not cost the others a copy.
    types = frame.dtypes.tolist()
    width = len(types) - (len(types) > 1 and types[-1] != types[0])
    matrix = None
    is_plain = width and isinstance(types[0], np.dtype) and types[0] in (np.float32, np.float64)
    if is_plain and types[:width] == types[:1] * width:
        matrix = (frame if width == len(types) else frame.iloc[:, :width]).to_numpy()

    def column(index: int) -> Raw:
        if matrix is not None and index < width:
            return Numbers(matrix[:, index])
        label = labels[index]
        series = frame[label] if isinstance(label, str) else frame.iloc[:, index]
        return _pandas_column(series, names[index])

    return Table(names, len(frame), column, has_names, blank, matrix, row_labels=frame.index)


def _pandas_column(series: Any, name: str) -> Raw:
    import pandas as pd

    dtype, array = series.dtype, getattr(series, "array", series)
    if isinstance(dtype, pd.CategoricalDtype):
        return _declared(array.codes, dtype.categories.tolist(), bool(dtype.ordered), name)
    if isinstance(dtype, pd.PeriodDtype):
        return column_of_periods(array)
    if isinstance(dtype, pd.ArrowDtype) or getattr(dtype, "storage", None) == "pyarrow":
        return _arrow_column(array.__arrow_array__(), name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Dates.of(array.tz_convert(None).to_numpy())
    if isinstance(dtype, np.dtype | pd.SparseDtype):
        values = np.asarray(array)
        if values.dtype != object or pd.api.types.infer_dtype(values) != "string":
            return column_of_array(values, name)
    elif dtype.kind == "f":
        return Numbers(array.to_numpy(dtype.numpy_dtype, na_value=np.nan))
    elif dtype.kind in "iu":
        return Numbers(array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna())
    codes, distinct = array.factorize()
    plain = [plain_value(value, name) for value in distinct.tolist()]
    return ready_to_parse(Coded(codes.astype(np.int32), plain))


def _stored_periods(ordinals: Raw, about: str | bytes, name: str) -> Raw:
    """Arrow and Parquet hold a pandas Period as a count of periods since 1970."""
    if find_spec("pandas") is None:
        notify(
            _("Install pandas to read the periods in {name} as dates.").format(name=quoted(name)),
            column=name,
        )
        return ordinals
    import pandas as pd

    coded, frequency = ordinals.coded(), json.loads(about)["freq"]
    distinct = pd.PeriodIndex.from_ordinals(np.array(coded.values, np.int64), freq=frequency)
    return column_of_periods(distinct.array.take(coded.codes, allow_fill=True), ordinals)


def polars_table(frame: Any) -> Table:
    names, blank = header_names(frame.columns)
    return Table(
        names,
        frame.height,
        lambda index: polars_column(frame.to_series(index), names[index]),
        blank_names=blank,
        frame=frame,
    )


def extension_name(dtype: Any) -> str | None:
    """The name of a Polars extension type, or None for any other type."""
    return dtype.ext_name() if hasattr(dtype, "ext_name") else None


def polars_column(series: Any, name: str) -> Raw:
    import polars as pl

    dtype = series.dtype
    if extension_name(dtype) == "pandas.period":
        ordinals = polars_column(series.ext.storage(), name)
        return _stored_periods(ordinals, dtype.ext_metadata() or "", name)
    if polars_would_hang() and (dtype in (pl.String, pl.Boolean) or dtype.is_integer()):
        return column_of_list(series.to_list(), name)
    if dtype == pl.String:
        return Text(series)
    if dtype.is_float():
        return Numbers(series.to_numpy())
    if dtype.is_decimal() or str(dtype) in ("Int128", "UInt128"):
        return Numbers(series.cast(pl.String).cast(pl.Float64).to_numpy())
    if dtype.is_integer():
        if not series.null_count():
            return Numbers(series.to_numpy())
        return Numbers(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype == pl.Enum:
        return Coded(enum_codes(series), dtype.categories.to_list(), declared=True)
    if dtype == pl.Categorical:  # its dictionary is shared among columns and has no order
        coded = Text(series.cast(pl.String)).coded()
        codes, categories = categorised(coded, coded.values)
        return Coded(codes, list(categories), declared=True)
    if dtype == pl.Boolean:
        codes = series.cast(pl.Int32).fill_null(MISSING).to_numpy()
        return Coded(codes, [False, True]).without_unused()
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        return column_of_array(series.to_numpy(), name)
    return column_of_list(series.to_list(), name)


def _arrow_column(array: Any, name: str) -> Raw:
    import pyarrow as pa

    kind, types = array.type, pa.types
    if getattr(kind, "extension_name", None) == "pandas.period":
        ordinals = _arrow_column(array.cast(kind.storage_type), name)
        return _stored_periods(ordinals, kind.__arrow_ext_serialize__(), name)
    if types.is_dictionary(kind):
        if isinstance(array, pa.ChunkedArray):
            chunks = array.unify_dictionaries().chunks or [pa.nulls(0, kind)]
            array = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
        indices = array.indices.cast(pa.int32())
        codes = (indices.fill_null(MISSING) if indices.null_count else indices).to_numpy()
        return _declared(codes, array.dictionary.to_pylist(), kind.ordered, name)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_boolean(kind):
        coded = _arrow_column(array.dictionary_encode(), name).coded()
        return ready_to_parse(replace(coded, declared=False))
    if types.is_integer(kind) and array.null_count:
        return Numbers(np.asarray(array.fill_null(0)), np.asarray(array.is_null()))
    is_time = types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind)
    if types.is_integer(kind) or types.is_floating(kind) or is_time:
        return column_of_array(array.to_numpy(zero_copy_only=False), name)
    return column_of_list(array.to_pylist(), name)
