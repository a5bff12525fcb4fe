"""Columns as a source hands them over, before anything is decided about them."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.forks import polars_would_hang
from gaintree.model.column import MISSING
from gaintree.model.schema import Appearance
from gaintree.table.messages import in_row
from gaintree.table.moments import FIRST, LAST, moment_of

if TYPE_CHECKING:
    import polars as pl

RowIndex = np.ndarray | slice
ROWS_FOR_POLARS = 200
"""Up to here, Python is quicker than several calls into Polars."""
_SAMPLE = 1000
_ROWS_IN_CACHE = 1 << 15


@dataclass(frozen=True)
class Coded:
    """Distinct Python values and, per row, the index of one of them or MISSING."""

    codes: np.ndarray
    values: Sequence[Any]
    declared: bool = False
    """Whether the source lists its categories. Otherwise every value is in some row."""
    ordered: bool = False

    @classmethod
    def of(cls, cells: Sequence[Any]) -> Coded:
        """From hashable cells, with None for missing."""
        values = [value for value in dict.fromkeys(cells) if value is not None]
        code_of = {None: MISSING, **dict(zip(values, range(len(values)), strict=True))}
        return cls(np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells)), values)

    def coded(self) -> Coded:
        return self

    def take(self, rows: RowIndex) -> Coded:
        taken = replace(self, codes=self.codes[rows])
        return taken if self.declared else taken.without_unused()

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def without_unused(self) -> Coded:
        used = self.counts() > 0
        codes = self.spread(np.cumsum(used) - 1, MISSING, np.int32)
        return Coded(codes, [self.values[code] for code in np.flatnonzero(used).tolist()])

    def spread(self, per_value: Any, missing: Any, dtype: Any) -> np.ndarray:
        """One result per row, from one result per distinct value."""
        lookup = np.empty(len(self.values) + 1, dtype)
        lookup[:-1], lookup[MISSING] = per_value, missing
        spread = np.empty(len(self.codes), dtype)
        # In parts, since `take` first widens its indices. MISSING wraps round to the last entry.
        for start in range(0, len(spread), _ROWS_IN_CACHE):
            part = slice(start, start + _ROWS_IN_CACHE)
            lookup.take(self.codes[part], out=spread[part], mode="wrap")
        return spread

    def rows_holding(self, codes: Sequence[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.codes, codes))


@dataclass(frozen=True)
class Numbers:
    """Floats with NaN for missing, or integers with a mask."""

    values: np.ndarray
    missing: np.ndarray | None = None

    def take(self, rows: RowIndex) -> Numbers:
        return Numbers(self.values[rows], None if self.missing is None else self.missing[rows])

    def floats(self) -> np.ndarray:
        """Floats as they came; integers in the narrowest float that is exact."""
        values = self.values
        if values.dtype in (np.float32, np.float64):
            return values
        is_small = values.dtype.itemsize <= 2 or (
            values.dtype.kind != "f"
            and max(int(values.max(initial=0)), -int(values.min(initial=0))) <= 2**24
        )
        floats = values.astype(np.float32 if is_small else np.float64)
        if self.missing is not None:
            floats[self.missing] = np.nan
        return floats

    def coded(self) -> Coded:
        """Distinct values in rising order."""
        values = self.values
        missing = np.isnan(values) if values.dtype.kind == "f" else self.missing
        if missing is None or not missing.any():
            return Coded(*_distinct(values))
        codes = np.full(len(values), MISSING, np.int32)
        codes[~missing], distinct = _distinct(values[~missing])
        return Coded(codes, distinct)


def _distinct(values: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Whole numbers in a narrow range are counted; anything else is sorted."""
    if len(values):
        low, high = values.min().item(), values.max().item()
        if -(2**53) < low <= high < 2**53 and high - low <= len(values) + 1000:
            whole = values.astype(np.intp, copy=False)
            if values.dtype.kind != "f" or (whole == values).all():
                offsets = whole - int(low) if low else whole
                is_used = np.bincount(offsets) > 0
                used = is_used.nonzero()[0]
                if len(used) < len(is_used):
                    offsets = (is_used.cumsum(dtype=np.int32) - 1).take(offsets)
                return offsets.astype(np.int32), (used + int(low)).astype(values.dtype).tolist()
    distinct, codes = np.unique(values, return_inverse=True)
    if values.dtype == np.float32:  # 0.1, not 0.10000000149
        distinct = distinct.astype(str).astype(np.float64)
    return codes.astype(np.int32), distinct.tolist()


@dataclass(frozen=True)
class Dates:
    """Seconds since 1970, with NaN for missing."""

    seconds: np.ndarray

    @classmethod
    def of(cls, moments: np.ndarray) -> Dates:
        seconds = (moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        return cls(seconds.clip(FIRST, LAST))

    def take(self, rows: RowIndex) -> Dates:
        return Dates(self.seconds[rows])

    def coded(self) -> Coded:
        coded = Numbers(self.seconds).coded()
        return Coded(coded.codes, [moment_of(seconds) for seconds in coded.values])


@dataclass(frozen=True)
class Text:
    """Strings left in Polars, so that plain numbers never become Python objects."""

    series: pl.Series

    def take(self, rows: RowIndex) -> Text:
        return Text(self.series[rows])

    def coded(self) -> Coded:
        """The first rows usually show every value, and then one pass is enough."""
        import polars as pl

        series = self.series
        if len(series) <= ROWS_FOR_POLARS or polars_would_hang():
            return Coded.of(series.to_list())
        distinct = series.head(_SAMPLE).drop_nulls().unique().sort()
        codes = series.cast(pl.Enum(distinct), strict=False)
        if codes.null_count() > series.null_count():
            later = series.filter(codes.is_null()).drop_nulls().unique()
            distinct = distinct.append(later).sort()
            codes = series.cast(pl.Enum(distinct))
        return Coded(enum_codes(codes), distinct.to_list())


def enum_codes(series: pl.Series) -> np.ndarray:
    """Through NumPy, since each Polars operation has a fixed cost that small columns feel."""
    codes = series.to_physical().to_numpy()  # floats, if there are missing values
    return (np.fmax(codes, MISSING) if series.null_count() else codes).astype(np.int32)


Raw = Coded | Numbers | Dates | Text


@dataclass
class Findings:
    """What only the whole table shows. Each is found when first needed; parts are told it."""

    conventions: dict[str, frozenset[str]] = field(default_factory=dict)
    """For `decimal` and `date_order`, the conventions that some column can only be read in."""
    settled: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By column, the conventions that all the parts of a table must use."""
    markers: Mapping[str, set[str]] | None = None
    """For each of NA and its like, the columns in which it stands."""
    is_na_missing: bool | None = None
    """Known if the file quotes its text as R does, which leaves only a missing NA bare."""
    counters: Container[str] | None = None
    free_text: Container[str] | None = None


@dataclass(frozen=True)
class Table:
    """Named columns that are not yet typed. Each is converted only when it is asked for."""

    names: tuple[str, ...]
    n_rows: int
    column: Callable[[int], Raw]
    has_names: bool = True
    """False where the names were made up: x0, x1, ..."""
    blank_names: frozenset[str] = frozenset()
    """Names made up for empty cells of a header."""
    matrix: np.ndarray | None = None
    """The leading columns, usually all of them, if they are one float32 or float64 array."""
    frame: pl.DataFrame | None = None
    """The cells as they were, where Polars holds them."""
    has_types: bool = True
    """False where the source holds only text, so that "1" there is as good as 1."""
    place: Callable[[int], str] | None = None
    """Where a row stands in its file, such as "line 7"."""
    n_empty: int = 0
    """A file's count of rows of empty cells, which training passes over without a notice."""
    has_row_names: bool = False
    """Whether the first column is R's row names, which the header passes over."""
    appearance: Appearance = field(default_factory=Appearance)
    decimal: str | None = None
    date_order: str | None = None
    missing_values: tuple[str, ...] = ()
    findings: Findings = field(default_factory=Findings)
    taken_from: Table | None = None
    row_labels: Any = None
    """A pandas frame's index, with which values given beside the table must agree."""
    weights: np.ndarray | None = None
    """The weights that a file itself gives its rows."""
    target_counts: np.ndarray | None = None
    """In a summary of a larger table, how many of its rows each target cell stands for."""
    folder_keys: frozenset[str] = frozenset()
    """Columns that come from the names of folders, as in year=2024."""
    shown: Callable[[int], list[str | None] | None] | None = None
    """A column's cells as the source shows them, where their values alone do not tell."""

    @property
    def whole(self) -> Table:
        """With the rows that `take` left behind."""
        return self.taken_from or self

    def where(self, row: int) -> str:
        return self.place(row) if self.place else in_row(row)

    def take(self, rows: np.ndarray) -> Table:
        """The rows with these numbers, which errors still name by their first place."""
        return replace(
            self,
            n_rows=len(rows),
            column=lambda index: self.column(index).take(rows),
            matrix=None if self.matrix is None else self.matrix[rows],
            frame=None,
            n_empty=0,
            row_labels=None,
            weights=None if self.weights is None else self.weights[rows],
            shown=None,
            taken_from=self.whole,
            place=lambda row: self.where(int(rows[row])),
        )
