"""From the rows under a header to a table, by the same rules whichever parser read them.

`clean_rows` serves a whole file and each of its parts. `settle_heading` is asked once for a file,
and `table_of_body` then names any of its rows alike.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from gaintree.errors import notify
from gaintree.language import _, ngettext
from gaintree.model.schema import Appearance
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.io.header_detection import HEAD_ROWS, Row, Start, is_empty
from gaintree.table.messages import counted, listed, on_line, option, quoted
from gaintree.table.names import header_names, made_up_names, plain_form
from gaintree.table.parsing.columns import is_blank, is_quantity, number_of
from gaintree.table.raw import Raw, Table

_TOTALS = ("total", "totals", "grandtotal", "合计", "总计", "合計", "總計")
_COLUMNS_SUMMED = 10
_ROUNDING = 0.005
"""The share by which a printed total may differ from the sum of the rounded cells above it."""


class Body(Protocol):
    """Rows of one width, without the blank lines: in lists, or in Polars."""

    @property
    def width(self) -> int: ...

    @property
    def short_lines(self) -> Sequence[int]:
        """Those whose rows were filled out with missing values."""

    def __len__(self) -> int: ...

    def row(self, index: int) -> Row: ...

    def line(self, index: int) -> int:
        """The line of the file on which a row starts."""

    def head(self, n_rows: int) -> Self: ...

    def without(self, row: Row) -> Self:
        """The rows that differ from this one."""

    def count_empty_rows(self) -> int: ...

    def is_blank(self, column: int) -> bool: ...

    def column(self, index: int, name: str) -> Raw: ...

    def frame(self, columns: Sequence[int], names: Sequence[str]) -> Any:
        """These columns for `Table.frame`."""


B = TypeVar("B", bound=Body)


@dataclass(frozen=True)
class ColumnNames:
    """Which of a file's columns are read, and what they are called."""

    start: Start
    kept: Sequence[int]
    names: tuple[str, ...]
    blank_names: frozenset[str]


def clean_rows(
    body: B,
    start: Start,
    ends_file: bool = True,
    earlier_parts: Iterable[Body] = (),
) -> B:
    """Without repeats of the header, as where files were joined, and without a last row of totals.

    For a part of a file, `earlier_parts` is read only if there is a possible total to check.
    """
    rows = body
    for header in start.header_rows if body.width > 1 else ():
        rows = rows if is_empty(header) else rows.without(header)
    n_repeats = len(body) - len(rows)
    if ends_file:
        rows = _without_totals(rows, earlier_parts)
    if n_repeats:
        notify(
            ngettext(
                "Skipped {count:,} repeat of the header among the rows.",
                "Skipped {count:,} repeats of the header among the rows.",
                n_repeats,
            ).format(count=n_repeats)
        )
    return rows


def _without_totals(body: B, earlier_parts: Iterable[Body]) -> B:
    """Drop a last row that starts with a word such as "Total", if a column adds up to it.

    One column is enough, since such a row often has averages or rates in the others.
    """
    last_page = reversed(range(max(len(body) - HEAD_ROWS, 0), len(body)))
    last = next((index for index in last_page if not is_empty(body.row(index))), None)
    if last is None:
        return body
    (column, word), *others = (pair for pair in enumerate(body.row(last)) if not is_blank(pair[1]))
    totals = [pair for pair in others if is_quantity(pair[1])][:_COLUMNS_SUMMED]
    if not totals or "".join(plain_form(str(word)).lower().rstrip(":").split()) not in _TOTALS:
        return body
    above, sums = body.head(last), np.zeros((len(totals), 2))
    for part in chain([above], earlier_parts):
        if word in part.column(column, "").coded().values:
            return body  # the word is one of the column's categories
        sums += [_sums(part.column(at, "")) for at, __ in totals]
    stated = np.array([[number_of(cell, mark) for mark in ".,"] for __, cell in totals], float)
    line = body.line(last)
    if (np.isclose(sums, stated, _ROUNDING) & (stated != 0)).any():
        notify(
            _("Skipped line {line}, the row of totals headed {word}.").format(
                line=line, word=quoted(word)
            )
        )
        return above
    notify(
        _(
            "Line {line} starts with {word}, but no column adds up to it, so it was read as data. "
            "To leave it out, pass {skip}."
        ).format(line=line, word=quoted(word), skip=option("skip", [line]))
    )
    return body


def _sums(column: Raw) -> list[float]:
    """The sum of a column's numbers with a decimal point, and with a decimal comma."""
    coded = column.coded()
    numbers = np.array([[number_of(cell, mark) for cell in coded.values] for mark in ".,"], float)
    return list(np.where(np.isfinite(numbers), numbers * coded.counts(), 0).sum(axis=1))


def settle_heading(
    start: Start, is_unused: Callable[[int], bool], options: GridOptions
) -> ColumnNames:
    """A column with neither a name nor a cell is left out, unless columns go by position."""
    header = start.names
    by_position = not header and start.width <= len(options.names)
    kept = [
        index
        for index in range(start.width)
        if by_position or (header and not is_blank(header[index])) or not is_unused(index)
    ]
    if start.edge is not None and (beside := [at for at in kept if at >= start.edge]):
        kept = kept[: -len(beside)]
        notify(
            _(
                "Skipped the cells beside the table, in columns {places}. They have no header, and "
                "an empty column separates them from it."
            ).format(places=listed([at + 1 for at in beside]))
        )
    if header is None:
        return ColumnNames(start, kept, made_up_names(len(kept)), frozenset())
    numbers_duplicates = options.duplicate_names == "number"
    return ColumnNames(start, kept, *header_names([header[at] for at in kept], numbers_duplicates))


def table_of_body(body: Body, heading: ColumnNames) -> Table:
    kept, names, start, short_lines = heading.kept, heading.names, heading.start, body.short_lines
    if len(short_lines) and kept and kept[-1] == body.width - 1:
        notify(
            _(
                "{rows}, first on line {line}, had fewer than {width} cells; the last cells were "
                "read as missing."
            ).format(rows=counted(len(short_lines), "row"), line=short_lines[0], width=body.width)
        )
    return Table(
        names,
        len(body),
        lambda index: body.column(kept[index], names[index]),
        has_names=start.names is not None,
        blank_names=heading.blank_names,
        frame=body.frame(kept, names),
        has_types=False,
        place=lambda row: on_line(body.line(row)),
        n_empty=body.count_empty_rows(),
        origin=lambda: ([body.line(row) for row in range(len(body))], kept),
        has_row_names=start.has_row_names,
        appearance=Appearance(start.names is not None, n_subheaders=len(start.header_rows[1:])),
    )
