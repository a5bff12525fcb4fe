"""From the rows under a header to a table, by the same rules whichever parser read them.

`clean_rows` serves a whole file and each of its parts. `settle_heading` is asked once for a file,
and `table_of_body` then names any of its rows alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

from gaintree.errors import notify
from gaintree.language import _, ngettext
from gaintree.model.schema import Appearance
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.io.header_detection import HEAD_ROWS, Row, Start, is_empty
from gaintree.table.messages import counted, on_line, quoted
from gaintree.table.names import header_names, made_up_names, plain_form
from gaintree.table.parsing.columns import is_blank, looks_like_number
from gaintree.table.raw import Raw, Table

_TOTALS = ("total", "totals", "grand total", "合计", "总计", "合計", "總計")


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

    def count(self, column: int, cell: str) -> int: ...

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
    count_above: Callable[[int, str], int] = lambda column, cell: 0,
) -> B:
    """Without repeats of the header, as where files were joined, and without a last row of totals.

    For a part of a file, `count_above` says how often the parts before it hold a cell in a column.
    """
    rows = body
    for header in start.header_rows if body.width > 1 else ():
        rows = rows if is_empty(header) else rows.without(header)
    n_repeats = len(body) - len(rows)
    if ends_file:
        rows = _without_totals(rows, count_above)
    if n_repeats:
        notify(
            ngettext(
                "Skipped {count:,} repeat of the header among the rows.",
                "Skipped {count:,} repeats of the header among the rows.",
                n_repeats,
            ).format(count=n_repeats)
        )
    return rows


def _without_totals(body: B, count_above: Callable[[int, str], int]) -> B:
    """Totals are a word for them that no other row has in its column, and then only numbers."""
    last_page = reversed(range(max(len(body) - HEAD_ROWS, 0), len(body)))
    last = next((index for index in last_page if not is_empty(body.row(index))), None)
    if last is None:
        return body
    (column, word), *sums = (pair for pair in enumerate(body.row(last)) if not is_blank(pair[1]))
    if (
        not sums
        or plain_form(str(word)).lower().rstrip(":") not in _TOTALS
        or not all(looks_like_number(cell) for __, cell in sums)
        or body.count(column, word) > 1
        or count_above(column, word)
    ):
        return body
    notify(
        _("Skipped line {line}, the row of totals headed {word}.").format(
            line=body.line(last), word=quoted(word)
        )
    )
    return body.head(last)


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
    if header is None:
        return ColumnNames(start, kept, made_up_names(len(kept)), frozenset())
    numbers_duplicates = options.duplicate_names == "number"
    return ColumnNames(start, kept, *header_names([header[at] for at in kept], numbers_duplicates))


def table_of_body(body: Body, heading: ColumnNames) -> Table:
    kept, names, start, short_lines = heading.kept, heading.names, heading.start, body.short_lines
    subheaders = tuple(tuple(str(cell).strip() for cell in row) for row in start.header_rows[1:])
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
        appearance=Appearance(start.names is not None, subheaders=subheaders),
    )
