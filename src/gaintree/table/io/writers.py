"""Writing predictions and other records, so that a spreadsheet shows them and runs nothing."""

import csv
import errno
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, cause_of, notify
from gaintree.files import FilePath, atomic_writer, check_suffix, descriptor_of, files_under
from gaintree.forks import require_polars
from gaintree.language import _
from gaintree.model.formatting import category_text
from gaintree.table.categories import as_category
from gaintree.table.io.arrays import text_of_cell
from gaintree.table.io.frames import extension_name
from gaintree.table.io.sources import located
from gaintree.table.io.values import column_of_array
from gaintree.table.messages import quoted, quoted_cause
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Table, Text

Chunk = tuple[Table, Mapping[str, np.ndarray]]
# Both Python and Polars run these patterns.
_FORMULA = r"^(?:[\t\r]|\s*[-+=@－＋＝＠])"
_HARMLESS = r"^ *[-+](?:[$€£¥￥]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)? ?[%€]?)? *$"
_CODE = r"0[0-9][^.]*|[0-9]{16,}"  # digits that a number would lose
_ROWS_PER_WRITE = 100_000


def _neutral(text: str) -> str:
    return "'" + text if re.match(_FORMULA, text) and not re.match(_HARMLESS, text) else text


def _lines(rows: Iterable[Iterable[Any]], raw: bool, separator: str = ",") -> str:
    lines = []
    for row in rows:
        stream = io.StringIO()  # its own line end makes the writer quote both CR and LF
        csv.writer(stream, delimiter=separator).writerow(
            _neutral(cell) if isinstance(cell, str) and not raw else cell for cell in row
        )
        lines.append(stream.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def csv_text(records: Sequence[Mapping[str, Any]], raw: bool = False) -> str:
    """CSV with a column per key. Unless `raw`, text that Excel would run is marked as text."""
    names = list(dict.fromkeys(chain.from_iterable(records)))
    rows = ([record.get(name) for name in names] for record in records)
    spelled = ([category_text(c) if isinstance(c, bool) else c for c in row] for row in rows)
    return _lines(chain([names], spelled), raw) if names else ""


def write_predictions(
    chunks: Iterable[Chunk],
    path: FilePath | None,
    *,
    raw: bool = False,
    sources: Iterable[Any] = (),
) -> None:
    """Write each chunk's columns as they were, then the added ones.

    Parameters
    ----------
    chunks : iterable of (Table, dict of arrays)
        Taken one at a time.
    path : path or None
        CSV, or by its suffix TSV, gzipped or Parquet. None or "-" is standard output.
    raw : bool
        Write text that Excel would run as a formula as it is.
    sources : iterable of paths
        Inputs, which are never overwritten.
    """
    require_polars()
    name = Path(path or "").name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    is_parquet = suffix in (".parquet", ".pq")
    frames = (_frame(table, added, is_parquet) for table, added in chunks)
    if path is None or path == "-":
        sys.stdout.flush()
        for block in _csv_blocks(frames, raw, ","):
            if hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
                sys.stdout.buffer.write(block)
            else:
                sys.stdout.write(for_terminal(block.decode()))
        sys.stdout.flush()
        return
    refuse_inputs(path, sources)
    check_suffix(path, [".csv", ".tsv", ".parquet"], may_gzip=True)
    with ExitStack() as stack:
        stream: Any = stack.enter_context(atomic_writer(path))
        if name.endswith(".gz"):
            import gzip

            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream))
        if is_parquet:
            _write_parquet((frame for frame, __ in frames), stream)
        else:
            if descriptor_of(path) is None:  # which may be in the middle of a file
                stream.write("\ufeff".encode())
            stream.writelines(_csv_blocks(frames, raw, "\t" if suffix == ".tsv" else ","))


def for_terminal(text: str) -> str:
    if not sys.stdout.isatty():
        return text
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def _is_within(path: Path, folder: Path) -> bool:
    """Whether a file is in the folder, or in what the folder's symbolic links lead to."""
    real = path.resolve()
    return real.is_relative_to(folder.resolve()) or (
        folder.is_dir() and any(file.resolve() == real for file in files_under(folder))
    )


def refuse_inputs(output: FilePath, sources: Iterable[Any]) -> None:
    """Never overwrite what is being read."""
    path = Path(output).expanduser()
    for source in sources:
        with suppress(OSError, TypeError, ValueError):  # no such file, so it cannot be lost
            found = sys.stdin.fileno() if source == "-" else os.path.expanduser(located(source))
            if path.is_file() and (
                os.path.samestat(path.stat(), os.stat(found))
                or (isinstance(found, str) and _is_within(path, Path(found)))
            ):
                break
    else:
        return
    raise GaintreeError(
        _("Refusing to overwrite the input {path!r}. Choose another output.").format(path=str(path))
    )


def _series(raw: Raw) -> Any:
    import polars as pl

    if isinstance(raw, Text):
        return raw.series
    if isinstance(raw, Numbers):
        series = pl.Series(raw.values, nan_to_null=True)
        return series if raw.missing is None else series.set(pl.Series(raw.missing), None)
    if isinstance(raw, Dates):
        moments = pl.Series(np.round(raw.seconds * 1e6), nan_to_null=True).cast(pl.Int64)
        return moments.cast(pl.Datetime("us"))
    return _distinct_series(raw).gather(pl.Series(raw.codes).replace(-1, None))


def _distinct_series(coded: Coded) -> Any:
    import polars as pl

    values = [as_category(value) for value in coded.values]
    if set(map(type, values)) in ({bool}, {float}) or (
        values and all(type(value) is int and abs(value) < 2**63 for value in values)
    ):
        return pl.Series(values)
    return pl.Series([None if v is None else category_text(v) for v in values], dtype=pl.String)


def _input_series(table: Table, index: int, keeps_types: bool) -> Any:
    """The cells as they were shown; in a format with types, only where a type would lose that."""
    import polars as pl

    shown = table.shown(index) if table.shown else None
    if shown is None:
        return _series(table.column(index))
    text = pl.Series(shown, dtype=pl.String)
    if keeps_types and not text.str.contains(f"^(?:{_CODE})$").any():
        with suppress(GaintreeError):  # nested values have no type here
            return _series(table.column(index))
    return text


def _without_extension(series: Any, table: Table, index: int) -> Any:
    """CSV has no extension types, such as pandas' Period and Interval."""
    if (extension := extension_name(series.dtype)) is None:
        return series
    if extension == "pandas.period":
        return _series(table.column(index).coded())
    return series.ext.storage()


def _frame(
    table: Table, added: Mapping[str, np.ndarray], keeps_types: bool
) -> tuple[Any, list[str]]:
    """The chunk as a Polars frame, and its header."""
    import polars as pl

    if table.frame is not None:
        columns = [
            _without_extension(column, table, index) if not keeps_types else column
            for index, column in enumerate(table.frame.get_columns())
        ]
    else:
        columns = [_input_series(table, index, keeps_types) for index in range(len(table.names))]
    columns += [_series(column_of_array(np.asarray(v), name)) for name, v in added.items()]
    names = [*table.names, *added]
    for index, name in enumerate(table.names):
        if name in added:
            renamed = f"{name}_input"
            while renamed in names:
                renamed += "_input"
            names[index] = renamed
            notify(
                _("The input's own column {name} is written as {renamed}.").format(
                    name=quoted(name), renamed=quoted(renamed)
                )
            )
    frame = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    return frame, ["" if name in table.blank_names else name for name in names]


def _csv_blocks(
    frames: Iterable[tuple[Any, list[str]]], raw: bool, separator: str
) -> Iterator[bytes]:
    import polars as pl

    for number, (frame, header) in enumerate(frames):
        if not number:
            yield _lines([header], raw, separator).encode()
        for part in frame.iter_slices(_ROWS_PER_WRITE):
            stream = io.BytesIO()
            pl.DataFrame([_for_csv(column, raw) for column in part.get_columns()]).write_csv(
                stream, include_header=False, separator=separator
            )
            yield stream.getvalue()


def _for_csv(series: Any, raw: bool) -> Any:
    import polars as pl

    dtype = series.dtype
    if dtype == pl.Datetime and dtype.time_zone is None:
        text = series.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        return text.str.strip_suffix(" 00:00:00")
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = list(map(text_of_cell, series.to_list()))
        series = pl.Series(series.name, cells, pl.String)
    elif dtype in (pl.Categorical, pl.Enum):
        series = series.cast(pl.String)
    if raw or series.dtype != pl.String:
        return series
    is_formula = series.str.contains(_FORMULA)
    if not is_formula.any():
        return series
    is_formula = (is_formula & ~series.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + series).zip_with(is_formula, series).alias(series.name)


def _write_parquet(frames: Iterator[Any], stream: Any) -> None:
    """Polars cannot append to Parquet, so several chunks pass through temporary files."""
    import tempfile

    import polars as pl

    def packed(frame: Any) -> memoryview:
        """In memory, since Polars would disguise a failure to write as an error of its own."""
        frame.write_parquet(content := io.BytesIO())
        return content.getbuffer()

    first, second = next(frames, pl.DataFrame()), next(frames, None)
    if second is None:
        stream.write(packed(first))
        return
    with tempfile.TemporaryDirectory(prefix="gaintree-") as folder:
        parts = []
        for number, frame in enumerate(chain([first, second], frames)):
            part = Path(folder, f"{number}.parquet")
            try:
                part.write_bytes(packed(frame))
            except OSError as error:
                cause = _(
                    "{cause} in the temporary folder {folder!r} (TMPDIR sets another)"
                ).format(cause=cause_of(error), folder=tempfile.gettempdir())
                raise OSError(error.errno, cause) from error
            parts.append(pl.scan_parquet(part, glob=False))
        whole = pl.concat(parts, how="diagonal_relaxed")
        try:
            whole.collect_schema()
        except pl.exceptions.PolarsError as error:
            raise GaintreeError(
                _(
                    "A column's type differs between the files or partitions of the input: "
                    "{cause}. Write a .csv file instead."
                ).format(cause=quoted_cause(error))
            ) from error
        try:
            whole.sink_parquet(stream)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise OSError(errno.EIO, str(error).partition("\n")[0]) from error
