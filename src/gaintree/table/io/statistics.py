"""The data files of SPSS, Stata and SAS."""

import os
import pickle
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gaintree.errors import GaintreeError, import_extra, notify
from gaintree.forks import require_polars
from gaintree.language import _
from gaintree.model.column import MISSING
from gaintree.model.formatting import category_text
from gaintree.table.categories import whole_as_int
from gaintree.table.io.frames import polars_column, polars_table
from gaintree.table.messages import listed, quoted, quoted_cause
from gaintree.table.raw import Coded, Numbers, Raw, Table
from gaintree.table.twofold import twofold

_PACKAGES = {".sav": "SPSS", ".dta": "Stata", ".sas7bdat": "SAS", ".xpt": "SAS"}
_LINE = re.compile(r"[^\r\n]+")
_TRANSPORT_RECORD = 80
_STATA_BYTES = {"Byte": 1, "Int": 2, "Long": 4, "Float": 4, "Double": 8, "StrL": 8}
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
_DAYS_BEFORE_1970 = 3653  # from 1960, where Stata starts


def read_statistics(
    content: bytes, name: str, suffix: str, as_utf8: Callable[[bytes], bytes]
) -> Table:
    """`suffix` is the usual one of the file's format. Declared missing values are missing."""
    require_polars()
    package = _PACKAGES[suffix]
    readstat = import_extra(
        "polars_readstat", "stats", _("Reading {package} files").format(package=package)
    )
    try:
        if suffix == ".xpt" and len(content) % _TRANSPORT_RECORD:  # it has no count of its rows
            raise ValueError(_("its last record is incomplete"))
        metadata, frame = _read_apart(content, suffix)
        variables = {about["name"]: about for about in metadata.get("variables", ())}
        labels = {key: about.get("value_labels") for key, about in variables.items()}
        if package == "SAS" and (beside := _catalog_beside(name)):
            catalog = readstat.ScanReadstat("table" + suffix, catalog=beside).catalog
            for about in metadata["columns"]:
                without_width = (about["format"] or "").rstrip("0123456789.").upper()
                labels[about["name"]] = catalog.get(without_width)
        # Stata before 14 and early SPSS name no encoding, and the library then assumes this one.
        is_assumed = metadata.get("encoding") == "windows-1252"
        if is_assumed and suffix == ".dta":
            frame = frame.with_columns(_old_stata_texts(content, metadata))
    except (Exception, pl.exceptions.PanicException) as error:
        raise GaintreeError(
            _("{name!r} is not a complete {package} file: {cause}.").format(
                name=name, package=package, cause=quoted_cause(error)
            )
        ) from error
    texts = frame.select(pl.col(pl.String))
    if suffix == ".xpt" and any(column.str.contains("\ufffd").any() for column in texts):
        raise GaintreeError(
            _("The text in {name!r} is not UTF-8. Save it as sas7bdat or CSV.").format(name=name)
        )
    if is_assumed and (suffix == ".dta" or not re.search(rb"(?i)(windows-|cp)1252", content)):
        spelling = _decoded_again(frame, labels, as_utf8)
    else:
        spelling = {}
    series, labelled = [], {}
    for index, column in enumerate(frame.get_columns()):
        about, given = variables.get(column.name, {}), labels.get(column.name)
        if spelling:
            column = column.replace(spelling) if column.dtype == pl.String else column
            column = column.alias(spelling.get(column.name, column.name))
            given = {spelling.get(k, k): spelling.get(v, v) for k, v in (given or {}).items()}
        if column.dtype == pl.Time and column.null_count():
            notify(
                _(
                    "Any time of 24 hours or more in {name} was read as missing. If it contains "
                    "such durations, save it with a plain numeric format."
                ).format(name=quoted(column.name)),
                column=column.name,
            )
        if suffix == ".dta" and column.dtype == pl.Date:
            column = _stata_dates(column, about["format"])
        column = _whole_as_integers(column)
        if given and not column.dtype.is_temporal():
            is_ordered = about.get("measure") == "Ordinal"
            labelled[index] = _labelled(column, given, is_ordered)
        series.append(column)
    table = polars_table(pl.DataFrame(series))
    return replace(
        table,
        column=lambda index: labelled.get(index) or table.column(index),
        frame=None if labelled else table.frame,
    )


def _read_apart(content: bytes, suffix: str) -> tuple[dict[str, Any], pl.DataFrame]:
    program = Path(__file__).with_name("statistics_process.py")
    done = subprocess.run(
        [sys.executable, "-P", program, suffix],
        input=content,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"},
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").splitlines()
        raise ValueError(next((line for line in said[::-1] if not line.startswith("note:")), ""))
    metadata, frame = pickle.loads(done.stdout)
    return metadata, frame


def _old_stata_texts(content: bytes, metadata: Mapping[str, Any]) -> Iterator[pl.Series]:
    """The columns of fixed-width text, which the library cuts short unless they are ASCII."""
    fields = []
    for about in metadata["variables"]:
        kind, __, size = about["type"].rstrip(")").partition("(")
        layout = f"S{size}" if kind == "Str" else f"V{_STATA_BYTES[size or kind]}"
        fields.append((about["name"], layout))
    start = metadata["data_offset"]
    start += len(b"<data>") * content.startswith(b"<data>", start)
    rows = np.frombuffer(content, np.dtype(fields), metadata["row_count"], start)
    for name, layout in fields:
        if layout[0] == "S" and not rows[name].tobytes().isascii():
            cells = (cell.partition(b"\0")[0].rstrip(b" ") for cell in rows[name].tolist())
            yield pl.Series(name, [cell.decode("latin-1") or None for cell in cells], pl.String)


def _decoded_again(
    frame: pl.DataFrame, labels: Mapping[str, Any], as_utf8: Callable[[bytes], bytes]
) -> dict[str, str]:
    """What each text that is not ASCII says, if its bytes are read as a text file's would be."""
    texts = set(frame.columns).union(
        *(column.drop_nulls().unique() for column in frame.select(pl.col(pl.String))),
        *(given.values() for given in labels.values() if given),
    )
    foreign = [text for text in texts if not text.isascii()]
    lines = sorted({line for text in foreign for line in _LINE.findall(text)})
    if not lines:
        return {}
    # Bytes that were not read as cp1252 were kept as they are.
    stored = b"".join(
        c.encode("cp1252", "ignore") or c.encode("latin-1", "replace") for c in "\n".join(lines)
    )
    meant = dict(zip(lines, as_utf8(stored).decode().split("\n"), strict=False))
    return {text: _LINE.sub(lambda line: meant.get(line[0], line[0]), text) for text in foreign}


def _catalog_beside(name: str) -> str | None:
    """SAS keeps value labels in a file of their own."""
    path = Path(name).expanduser()
    choices = (path.with_name(f"{stem}.sas7bcat") for stem in (path.stem, "formats"))
    return next((str(found) for found in choices if path.is_file() and found.is_file()), None)


def _whole_as_integers(column: pl.Series) -> pl.Series:
    """SPSS and SAS have only floats."""
    if column.dtype.is_float() and ((column % 1 == 0) & (column.abs() <= 2**53)).all():
        return column.cast(pl.Int64)
    return column


def _stata_dates(column: pl.Series, display: str) -> pl.Series:
    """The library takes a count of weeks, months, quarters, half years or years for one of days."""
    unit = re.match(r"%-?t([wmqhygb])", display)
    if not unit:
        return column
    count = pl.lit(column.cast(pl.Int64) + _DAYS_BEFORE_1970)
    if unit[1] == "w":  # every year has 52
        starts = pl.date(1960 + count // 52, 1, 1) + pl.duration(weeks=count % 52)
    elif unit[1] in _STATA_MONTHS:
        months = count * _STATA_MONTHS[unit[1]]
        starts = pl.date(1960 + months // 12, months % 12 + 1, 1)
    else:  # a year is its own number, and the others count in a calendar that the file lacks
        starts = count
    return pl.select(starts.alias(column.name)).to_series()


def _labels_by_code(given: Mapping[Any, str], is_text: bool) -> dict[Any, str]:
    """Codes that share a label stay apart."""
    labels: dict[Any, str] = {}
    for code, label in given.items():
        if label.strip() and is_text:
            labels[str(code).rstrip()] = label
        elif label.strip() and re.fullmatch(r"[-+]?\d[-+.\deE]*", str(code)):  # not .a to .z
            labels[whole_as_int([float(code)])[0]] = label
    times = Counter(labels.values())
    return {
        code: label if times[label] == 1 else f"{label} ({category_text(code)})"
        for code, label in labels.items()
    }


def _labelled(column: pl.Series, given: Mapping[Any, str], is_ordered: bool) -> Raw:
    """Categories in the order of their codes, unless these are amounts of which few have labels."""
    is_text = column.dtype == pl.String
    stored = polars_column(column, column.name)
    coded, labels = stored.coded(), _labels_by_code(given, is_text)
    if not labels or not coded.values:
        return stored
    # Unused labels beyond the codes in use are mostly those of missing values.
    low, high = min(coded.values), max(coded.values)
    codes = sorted({*coded.values, *(code for code in labels if low < code < high)})
    place = {code: at for at, code in enumerate(codes)}
    categories = Coded(
        coded.spread([place[code] for code in coded.values], MISSING, np.int32),
        [labels.get(code) or category_text(whole_as_int([code])[0]) for code in codes],
        declared=True,
        ordered=is_ordered,
    )
    used = [f"{category_text(code)} = {labels[code]}" for code in coded.values if code in labels]
    if is_text:
        return categories
    if 2 * len(used) > len(coded.values):
        return twofold(categories, stored, categories)
    assert isinstance(stored, Numbers)
    if used:
        notify(
            _(
                "Column {name} was read as numbers, because only some of its values have labels: "
                '{labels}. If one of them means "no response", list it in `missing_values`.'
            ).format(name=quoted(column.name), labels=listed(used, 3)),
            column=column.name,
        )
    return twofold(stored, stored, categories)
