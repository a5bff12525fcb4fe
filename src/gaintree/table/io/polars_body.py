"""The rows of a long text file, or of one part of it, as `cleanup` asks for them."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import polars as pl

from gaintree.table.io.header_detection import Row
from gaintree.table.raw import Text


class PolarsBody:
    """Columns of strings, with null for an empty cell."""

    def __init__(self, cells: pl.DataFrame, line_of: Callable[[int], int]) -> None:
        self._cells, self._line_of, self.width = cells, line_of, cells.width

    def __len__(self) -> int:
        return self._cells.height

    def row(self, index: int) -> Row:
        return self._cells.row(index)

    def line(self, index: int) -> int:
        return self._line_of(index)

    def head(self, n_rows: int) -> Self:
        return type(self)(self._cells.head(n_rows), self._line_of)

    def filter(self, is_kept: np.ndarray) -> Self:
        if is_kept.all():
            return self
        line_of = self._line_of  # not `self`, which would keep the old cells in memory
        return type(self)(
            self._cells.filter(is_kept), lambda row: line_of(int(is_kept.nonzero()[0][row]))
        )

    def without(self, row: Row) -> Self:
        if not self.count(self.width - 1, row[-1]):  # one column usually settles it
            return self
        same = (pl.nth(at).eq_missing(cell or None) for at, cell in enumerate(row))
        return self.filter(~self._in_every_column(*same))

    def count(self, column: int, cell: str) -> int:
        cells = self._cells.to_series(column)
        return int((cells == cell).sum()) if cell else cells.null_count()

    def are_empty(self) -> np.ndarray:
        if not all(cells.null_count() for cells in self._cells):
            return np.zeros(len(self), bool)
        return self._in_every_column(pl.all().is_null())

    def count_empty_rows(self) -> int:
        return int(np.count_nonzero(self.are_empty()))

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
