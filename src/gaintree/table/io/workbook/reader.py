"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.language import _, ngettext
from gaintree.table.io.grid.cells import table_of_grid
from gaintree.table.io.grid.header_detection import HEAD_ROWS, is_empty, n_filled
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.io.workbook.number_formats import shown_text
from gaintree.table.io.workbook.sheet_layout import Cell, SheetLayout, column_number, layout_of
from gaintree.table.messages import listed, option, quoted
from gaintree.table.parsing.columns import number_of
from gaintree.table.raw import Table

MAX_UNPACKED_BYTES = 2**30
MAX_SHEET_CELLS = 100_000_000


@dataclass(frozen=True)
class _Sheet:
    source: CalamineSheet
    rows: list[list[Any]]
    """With whole numbers as integers."""
    top: int
    left: int
    """The rows and columns before the first cell."""

    def fill_down(self, merged: Sequence[tuple[Cell, Cell]]) -> None:
        """Give a merged cell's value to each of its rows, in its first column."""
        rows, top, left = self.rows, self.top, self.left
        for (first, column), (last, __) in merged:
            if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]

    @cached_property
    def _with_errors(self) -> list[list[Any]]:
        return self.source.to_python(preserve_errors=True)

    def shown(self, layout: SheetLayout, row: int, column: int) -> str | None:
        value, text = self.rows[row - self.top][column - self.left], layout.texts.get((row, column))
        if value == "":
            error = self._with_errors[row - self.top][column - self.left]
            return error.value if isinstance(error, CellError) else None
        if text and value in (number_of(text), number_of(text, ",")):  # it rounds nothing away
            return text
        return shown_text(value, layout.formats.get((row, column), ""))


def read_workbook(content: bytes, name: str, sheet: Any, options: GridOptions) -> Table:
    try:
        if content.startswith(b"PK"):
            _check_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = _cells(book, _named(book, sheet)) if sheet is not None else _first(book)
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
        raise GaintreeError(
            _(
                "Cannot open {name!r} as a workbook: {cause}. If it has a password, save it "
                "without one; if it is a zip archive, unpack it."
            ).format(name=name, cause=quoted(str(error)))
        ) from error
    layout = layout_of(content, found.source.name, with_formats=False)
    found.fill_down(layout.merged)
    table, lines, places = table_of_grid(found.rows, found.top + 1, options)
    rows, columns = [line - 1 for line in lines], [found.left + at for at in places]
    _mention_unseen(layout, table.names, rows, columns)
    formatted = cache(lambda: layout_of(content, found.source.name, with_formats=True))

    def shown(index: int) -> list[str | None]:
        return [found.shown(formatted(), row, columns[index]) for row in rows]

    return replace(table, shown=shown)


def _mention_unseen(
    layout: SheetLayout, names: Sequence[str], rows: Sequence[int], columns: Sequence[int]
) -> None:
    """Say where the table differs from what a person sees in the spreadsheet."""
    name_at = dict(zip(columns, names, strict=True))
    hidden = [name_at[at] for at in columns if any(at in span for span in layout.hidden_columns)]
    if hidden:
        notify(
            _(
                "Hidden columns were read like the others: {names}. To leave one out, pass "
                "{ignore}."
            ).format(names=listed(hidden), ignore=option("ignore", hidden[:1]))
        )
    if n_hidden := sum(
        bisect_left(rows, r.stop) - bisect_left(rows, r.start) for r in layout.hidden_rows
    ):
        notify(
            _("Rows that are hidden or filtered out were read too: {n_hidden:,} of them.").format(
                n_hidden=n_hidden
            )
        )
    # Formulas with neither a value nor a name above them make no column, so all are counted.
    if cells := layout.uncalculated:
        among = list(dict.fromkeys(name_at[column] for __, column in cells if column in name_at))
        where = _(", in {names}").format(names=listed(among)) if among else ""
        notify(
            ngettext(
                "No value is stored for {count:,} formula, first on line {line}{where}. Such "
                "cells were read as missing, or as a placeholder 0. Open the workbook in a "
                "spreadsheet program and save it again, which stores the values.",
                "No value is stored for {count:,} formulas, first on line {line}{where}. Such "
                "cells were read as missing, or as a placeholder 0. Open the workbook in a "
                "spreadsheet program and save it again, which stores the values.",
                len(cells),
            ).format(count=len(cells), line=min(cells)[0] + 1, where=where)
        )


def _check_size(content: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise GaintreeError(
                _(
                    "{name!r} unpacks to more than the limit of {limit:g} GiB. Save the sheet as "
                    "CSV."
                ).format(name=name, limit=MAX_UNPACKED_BYTES / 2**30)
            )
        for part in archive.namelist():
            if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                with archive.open(part) as stream:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
                if corner and _area([corner.groups()]) <= MAX_SHEET_CELLS:
                    continue
                filled = re.findall(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', archive.read(part))
                if _area(filled) > MAX_SHEET_CELLS:
                    raise GaintreeError(
                        _(
                            "A sheet of {name!r} spans more than the limit of {limit:,} cells. "
                            "Delete stray cells far from the table, or save it as CSV."
                        ).format(name=name, limit=MAX_SHEET_CELLS)
                    )


def _area(cells: list[Any]) -> int:
    last = max({column for column, __ in cells}, key=lambda c: (len(c), c), default=b"")
    return column_number(last.decode()) * max((int(row) for __, row in cells), default=0)


def _named(book: CalamineWorkbook, sheet: Any) -> str:
    """A number that is no sheet's name counts from 1."""
    names = book.sheet_names
    if str(sheet) in names:
        return str(sheet)
    if re.fullmatch(r"[0-9]{1,6}", str(sheet)) and int(sheet) <= len(names):
        return names[max(int(sheet), 1) - 1]
    raise GaintreeError(
        _("There is no sheet {sheet}.{hint} The sheets are {names}.").format(
            sheet=quoted(sheet), hint=did_you_mean(sheet, names), names=listed(names, 12)
        )
    )


def _cells(book: CalamineWorkbook, name: str) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument, whose layout gives them
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python()
    found = _Sheet(sheet, rows, *(sheet.start or (0, 0)))
    found.fill_down(merged)
    for row in rows:
        row[:] = [
            int(c) if type(c) is float and c.is_integer() and abs(c) < 2**53 else c for c in row
        ]
    while rows and is_empty(rows[-1]):
        rows.pop()
    return found


def _first(book: CalamineWorkbook) -> _Sheet:
    """The first visible sheet with a table; failing that, the one nearest to having one."""
    names = [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    best, best_size, chosen = None, (0, 0), ""
    for name in names:
        found = _cells(book, name)
        filled = [n_filled(row) for row in found.rows[:HEAD_ROWS]]
        size = (sum(count > 1 for count in filled), sum(filled))
        if size > best_size:
            best, best_size, chosen = found, size, name
        if size[0] >= 3:
            break
    if best is None:
        raise GaintreeError(_("The workbook has no table: its visible sheets are all empty."))
    others = (name for name in names if name != chosen)
    filled_others = (n for n in others if book.get_sheet_by_name(n, load_merged_cells=False).start)
    if other := next(filled_others, None):
        notify(
            _(
                "Read sheet {chosen}, the first with a table among {names}. To read another "
                "sheet, pass {sheet}."
            ).format(chosen=quoted(chosen), names=listed(names), sheet=option("sheet", other))
        )
    return best
