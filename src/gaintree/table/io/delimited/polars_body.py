"""The rows of a long text file, or of one part of it, as `cleanup` asks for them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Self

import numpy as np
import polars as pl

from gaintree.table.io.delimited.dialect import Dialect, is_word
from gaintree.table.io.grid.header_detection import Row
from gaintree.table.raw import Text

_CELLS_AT_ONCE = 1 << 20


def _count(content: bytes, character: str, offset: int) -> int:
    """Several times as fast as `bytes.count`."""
    codes, step = np.frombuffer(content, np.uint8), 1 << 18
    starts = range(offset, len(codes), step)
    return sum(int(np.count_nonzero(codes[at : at + step] == ord(character))) for at in starts)


class PolarsBody:
    """Columns of strings, with null for an empty cell."""

    def __init__(
        self, cells: pl.DataFrame, line_of: Callable[[int], int], short_lines: Sequence[int] = ()
    ) -> None:
        self._cells, self._line_of, self.width = cells, line_of, cells.width
        self.short_lines = short_lines

    @classmethod
    def parsed(cls, content: bytes, offset: int, dialect: Dialect, first_line: int) -> Self | None:
        """By Polars alone, if each line from the offset on is one full row; else None."""
        mark, width, has_quotes = dialect.separator, dialect.width, b'"' in content
        if content.endswith((b"\n\n", b"\n\r\n")):
            content = content.rstrip(b"\r\n")
        if width * content.count(b"\n", offset, offset + 2**20) > 2**20:  # most cells are lacking
            return None
        try:
            cells = pl.read_csv(
                content,
                has_header=False,
                separator=mark,
                skip_lines=content.count(b"\n", 0, offset),
                schema=dict.fromkeys(map(str, range(width)), pl.String),
                null_values=[""] if has_quotes else None,
            )
        except pl.exceptions.PolarsError:
            return None
        if cells.height != _count(content, "\n", offset) + (not content.endswith(b"\n")):
            return None
        if cells[:, -1].null_count() or not content.endswith(b"\n"):
            within = pl.sum_horizontal(pl.all().str.count_matches(mark, literal=True).sum())
            n_marks = (width - 1) * cells.height + (has_quotes and cells.select(within).item())
            if _count(content, mark, offset) != n_marks:
                return None
        low = cells.filter(cells[:, 0] < "$")  # comparing is quicker than matching
        hashed = low.filter(low[:, 0].str.starts_with("#"))
        for column in (hashed[:, at] for at in dialect.numeric_columns if at < width):
            unread = column.filter(column.cast(pl.Float64, strict=False).is_null())
            if any(map(is_word, unread.drop_nulls().unique())):  # one of the rows may be a comment
                return None
        return cls(cells, lambda row: first_line + row)

    @classmethod
    def of(cls, records: Iterable[tuple[int, Row]], width: int) -> Self:
        """A row crosses as one string, parted by NUL, which no text holds."""
        frames: list[pl.DataFrame] = []
        lines, short, records = list[int](), list[int](), iter(records)
        while (batch := list(islice(records, _CELLS_AT_ONCE // width + 1))) or not frames:
            lines += [line for line, _ in batch]
            short += [line for line, row in batch if len(row) < width]
            joined = pl.Series(["\0".join(row) for _, row in batch], dtype=pl.String)
            cells = joined.str.split_exact("\0", width - 1).struct.unnest()
            frames.append(cells.select(pl.all().replace("", None)))
        return cls(pl.concat(frames, rechunk=True), lines.__getitem__, short)

    def __len__(self) -> int:
        return self._cells.height

    def row(self, index: int) -> Row:
        return self._cells.row(index)

    def line(self, index: int) -> int:
        return self._line_of(index)

    def head(self, n_rows: int) -> Self:
        return type(self)(self._cells.head(n_rows), self._line_of, self.short_lines)

    def filter(self, is_kept: np.ndarray) -> Self:
        if is_kept.all():
            return self
        line_of = self._line_of  # not `self`, which would keep the old cells in memory
        return type(self)(
            self._cells.filter(is_kept),
            lambda row: line_of(int(is_kept.nonzero()[0][row])),
            self.short_lines,
        )

    def without(self, row: Row) -> Self:
        last = self._cells.to_series(-1)
        if row[-1] and not last.str.ends_with(row[-1]).any():  # one column usually settles it
            return self
        cells = (pl.nth(at).str.strip_chars_start(" ").fill_null("") for at in range(self.width))
        same = (cell == text for cell, text in zip(cells, row, strict=True))
        return self.filter(~self._in_every_column(*same))

    def count_empty_rows(self) -> int:
        if not all(cells.null_count() for cells in self._cells):
            return 0
        return int(np.count_nonzero(self._in_every_column(pl.all().is_null())))

    def is_blank(self, column: int) -> bool:
        cells = self._cells.to_series(column)
        return not any((some.str.strip_chars() != "").any() for some in (cells.head(1), cells))

    def column(self, index: int, name: str) -> Text:
        return Text(self._cells.to_series(index))

    def frame(self, columns: Sequence[int], names: Sequence[str]) -> pl.DataFrame:
        pairs = zip(columns, names, strict=True)
        return pl.DataFrame([self._cells.to_series(at).alias(name) for at, name in pairs])

    def _in_every_column(self, *tests: pl.Expr) -> np.ndarray:
        return self._cells.select(pl.all_horizontal(tests)).to_series().to_numpy()
