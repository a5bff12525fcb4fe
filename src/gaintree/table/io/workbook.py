"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.table.io.grid import table_of_grid
from gaintree.table.io.header_detection import HEAD_ROWS, GridOptions, is_empty, n_filled
from gaintree.table.messages import listed, option, quoted
from gaintree.table.raw import Table

MAX_UNPACKED_BYTES = 2**30
MAX_SHEET_CELLS = 100_000_000


def read_workbook(content: bytes, name: str, sheet: Any, options: GridOptions) -> Table:
    try:
        if content.startswith(b"PK"):
            _check_size(content, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        rows, first_line = _cells(book, _named(book, sheet)) if sheet is not None else _first(book)
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, RuntimeError) as error:
        raise GaintreeError(
            f"Cannot open {name!r} as a workbook: {quoted(str(error))}. If it has a password, "
            "save it without one; if it is a zip archive, unpack it."
        ) from error
    return table_of_grid(rows, range(first_line, first_line + len(rows)), options)


def _check_size(content: bytes, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise GaintreeError(
                f"{name!r} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB. "
                "Save the sheet as CSV."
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
                        f"A sheet of {name!r} spans more than the limit of {MAX_SHEET_CELLS:,} "
                        "cells. Delete stray cells far from the table, or save it as CSV."
                    )


def _area(cells: list[Any]) -> int:
    width = 0
    for letter in max({column for column, _ in cells}, key=lambda c: (len(c), c), default=b""):
        width = 26 * width + letter - ord("A") + 1
    return width * max((int(row) for _, row in cells), default=0)


def _named(book: CalamineWorkbook, sheet: Any) -> str:
    """A number that is no sheet's name counts from 1."""
    names = book.sheet_names
    if str(sheet) in names:
        return str(sheet)
    if re.fullmatch(r"[0-9]{1,6}", str(sheet)) and int(sheet) <= len(names):
        return names[max(int(sheet), 1) - 1]
    raise GaintreeError(
        f"There is no sheet {quoted(sheet)}.{did_you_mean(sheet, names)} "
        f"The sheets are {listed(names, 12)}."
    )


def _cells(book: CalamineWorkbook, name: str) -> tuple[list[list[Any]], int]:
    """The rows, with whole numbers as integers, and the first row's number."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    # Cells merged down one column show one value for all their rows.
    for (first, column), (last, end) in sheet.merged_cell_ranges or ():
        if column == end and 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for row in rows:
        row[:] = [
            int(c) if type(c) is float and c.is_integer() and abs(c) < 2**53 else c for c in row
        ]
    while rows and is_empty(rows[-1]):
        rows.pop()
    return rows, top + 1


def _first(book: CalamineWorkbook) -> tuple[list[list[Any]], int]:
    """The first visible sheet with a table; failing that, the one nearest to having one."""
    names = [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    best, best_size, chosen = None, (0, 0), ""
    for name in names:
        found = _cells(book, name)
        filled = [n_filled(row) for row in found[0][:HEAD_ROWS]]
        size = (sum(count > 1 for count in filled), sum(filled))
        if size > best_size:
            best, best_size, chosen = found, size, name
        if size[0] >= 3:
            break
    if best is None:
        raise GaintreeError("The workbook has no table: its visible sheets are all empty.")
    if len(names) > 1:
        other = next(name for name in names if name != chosen)
        notify(
            f"Read sheet {quoted(chosen)}, the first with a table among {listed(names)}. "
            f"For another, pass {option('sheet', other)}."
        )
    return best
