"""Markers of missing values among text, where NA may also be a region and - a sign."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.table.messages import listed, option
from gaintree.table.missing import are_empty
from gaintree.table.raw import Coded, Raw, Table, Text

_ALWAYS = ("?", "？")
_DASHES = frozenset({"-", "--", "---", "—", "——", "–", "－"})
_EMPTY = ""
_SIGNS = frozenset({"+", "++", "+++", "＋", "±", "1+", "2+", "3+"})
# Words such as None and 无 are not here: among text they are answers.
_MARKERS = _DASHES.union(
    _ALWAYS,
    {"NA", "N/A", "n/a", "na", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NULL", "Null", "null"},
    {"(null)", "\\N", ".", "..", "/", "缺失", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NULL!"},
)


def _markers_among(values: Iterable[Any]) -> frozenset[str]:
    """Beside a plus, a dash is a minus."""
    texts = {value.strip() for value in values if isinstance(value, str)}
    return (_MARKERS & texts) - (_DASHES if _SIGNS & texts else frozenset())


def symbols_in(raw: Raw) -> set[str]:
    """The markers and signs that a column holds."""
    if isinstance(raw, Text):
        cells = raw.series.str.strip_chars()
        return set(cells.filter(cells.is_in(list(_MARKERS | _SIGNS))).unique())
    values = raw.values if isinstance(raw, Coded) and not raw.declared else ()
    return {value.strip() for value in values if isinstance(value, str)} & (_MARKERS | _SIGNS)


def symbols_by_column(table: Table) -> dict[str, set[str]]:
    """The markers and signs in each column, and the empty text if a column has empty cells."""
    found = {}
    for index, name in enumerate(table.names):
        with suppress(GaintreeError):  # it may be a column that is ignored
            raw = table.column(index)
            found[name] = symbols_in(raw)
            if np.count_nonzero(are_empty(raw)) > table.n_empty:
                found[name].add(_EMPTY)
    return found


def columns_by_marker(symbols: Mapping[str, set[str]]) -> dict[str, set[str]]:
    columns = defaultdict(set)
    for name, found in symbols.items():
        # Where missing cells are left empty, NA means something else, such as North America.
        for marker in _markers_among(found) - ({"NA"} if _EMPTY in found else set()):
            columns[marker].add(name)
    return dict(columns)


def _means_missing(marker: str, name: str, table: Table) -> bool:
    """It does if another column has it too, be that among numbers or among text."""
    findings = table.findings
    if marker == "NA" and findings.is_na_missing is not None:
        return findings.is_na_missing
    columns = (findings.markers or {}).get(marker, set())
    return marker in _ALWAYS or (name in columns and len(columns) > 1)


def unmarked(values: Sequence[Any], name: str, table: Table) -> Sequence[Any]:
    """A text column's distinct values, with None for the markers that mean missing."""
    if not (found := _markers_among(values)):
        return values
    if table.findings.markers is None:
        table.findings.markers = columns_by_marker(symbols_by_column(table.whole))
    missing = {marker for marker in found if _means_missing(marker, name, table)}
    return [None if isinstance(v, str) and v.strip() in missing else v for v in values]


def _is_text(column: Column) -> bool:
    is_inferred = column.kind == "category" and not column.reading.get("exact")
    return is_inferred and isinstance(next(reversed(column.categories), None), str)


def with_missing_values(columns: Sequence[Column], table: Table) -> Sequence[Column]:
    """The columns, each knowing what is missing in it; and notices of what was settled."""
    given = table.missing_values
    texts = {column.name: column for column in columns if _is_text(column)}
    met = {
        marker: [name for name in texts if name in names and _means_missing(marker, name, table)]
        for marker, names in sorted((table.findings.markers or {}).items())
        if marker not in given
    }
    shown = [marker for marker, names in met.items() if names]
    if shown:
        names = [name for name in texts if any(name in each for each in met.values())]
        notify(
            _(
                "Read {markers} as missing in the text of {names}. To keep a column's values as "
                "they are, pass {categorical}."
            ).format(
                markers=listed(shown),
                names=listed(names),
                categorical=option("categorical", names[:1]),
            )
        )
    kept = {name: _MARKERS.intersection(column.categories) for name, column in texts.items()}
    if markers := sorted(set().union(*kept.values())):
        notify(
            _(
                "Kept {markers} as a value of {names}. If it means missing, pass {missing_values}."
            ).format(
                markers=listed(markers),
                names=listed([n for n in kept if kept[n]]),
                missing_values=option("missing_values", markers[:1]),
            )
        )
    usual = ["?", *["NA"] * bool(table.findings.is_na_missing), *shown]

    def knowing(column: Column) -> Column:
        own = [m for m in usual if m not in kept[column.name]] if column.name in texts else []
        markers = tuple(dict.fromkeys([*own, *given]))
        return replace(column, missing_values=markers) if markers else column

    return list(map(knowing, columns)) if texts or given else columns
