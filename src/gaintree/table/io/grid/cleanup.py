"""From the rows under a header to a table, by the same rules whichever parser read them.

`clean_rows` serves a whole file and each of its parts. `settle_heading` is asked once for a file,
and `table_of_body` then names any of its rows alike.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _, ngettext
from gaintree.model.schema import Appearance
from gaintree.table.io.grid.header_detection import HEAD_ROWS, Row, Start, is_empty, n_filled
from gaintree.table.io.grid.totals import is_total_word, places_of_numbers, states_sum, sums_of
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.messages import counted, listed, on_line, option, quoted
from gaintree.table.names import header_names, made_up_names
from gaintree.table.parsing.columns import is_blank
from gaintree.table.raw import Raw, Table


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

    def filter(self, is_kept: np.ndarray) -> Self: ...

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
    """Without repeats of the header, as where files were joined, and without rows of totals.

    For a part of a file, `earlier_parts` is read only if there is a possible total to check.
    """
    rows = body
    for header in start.header_rows if body.width > 1 else ():
        rows = rows if is_empty(header) else rows.without(header)
    n_repeats = len(body) - len(rows)
    if n_repeats:
        _check_one_table(body, rows)
    if start.subtotal_column is not None:
        rows = _without_subtotals(rows, start.subtotal_column)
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


def _check_one_table(body: Body, kept: Body) -> None:
    """Refuse a header that comes again under a title, since it may start another kind of rows."""
    repeat = bisect_left(range(len(kept)), True, key=lambda at: kept.line(at) != body.line(at))
    title = body.row(repeat - 1) if repeat else ()
    if body.width > 2 and n_filled(title) == 1 and not is_blank(title[0]):
        line = body.line(repeat - 1)
        raise GaintreeError(
            _(
                "A second table starts on line {line}, under the title {title}. Keep one table in "
                "the file, or to join their rows, pass {skip}."
            ).format(line=line, title=quoted(title[0]), skip=option("skip", [line]))
        )


def _without_subtotals(body: B, column: int) -> B:
    coded = body.column(column, "").coded()
    is_total = coded.spread(list(map(is_total_word, coded.values)), False, bool)
    if is_total.any():
        notify(
            _("Skipped {rows} of totals and subtotals, first on line {line}.").format(
                rows=counted(int(is_total.sum()), "row"), line=body.line(int(is_total.argmax()))
            )
        )
    return body.filter(~is_total)


def _without_totals(body: B, earlier_parts: Iterable[Body]) -> B:
    """Drop a last row that starts with a word such as "Total", if a column adds up to it.

    One column is enough, since such a row often has averages or rates in the others.
    """
    last_page = reversed(range(max(len(body) - HEAD_ROWS, 0), len(body)))
    last = next((index for index in last_page if not is_empty(body.row(index))), None)
    if last is None:
        return body
    row, line = body.row(last), body.line(last)
    column, word = next(pair for pair in enumerate(row) if not is_blank(pair[1]))
    if not is_total_word(word) or not (places := places_of_numbers(row)):
        return body
    above, sums = body.head(last), np.zeros((len(places), 2))
    for part in chain[Body]([above], earlier_parts):
        if word in part.column(column, "").coded().values:
            return body  # the word is one of the column's categories
        sums += [sums_of(part.column(at, "")) for at in places]
    if any(states_sum(row[at], each) for at, each in zip(places, sums, strict=True)):
        notify(
            _("Skipped line {line}, a row of totals that starts with {word}.").format(
                line=line, word=quoted(word)
            )
        )
        return above
    notify(
        _(
            "Line {line} starts with {word}, but its numbers are not the totals of any column, so "
            "it was read as data. To leave it out, pass {skip}."
        ).format(line=line, word=quoted(word), skip=option("skip", [line]))
    )
    return body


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
                "Skipped the cells beside the table, in columns {places}. They have no header, "
                "and an empty column separates them from the table."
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
        has_row_names=start.has_row_names,
        appearance=Appearance(start.names is not None, n_subheaders=len(start.header_rows[1:])),
    )
