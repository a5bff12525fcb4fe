"""What a sheet holds besides its values: hidden rows and columns, formulas and number formats.

Rows and columns are counted from 0.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

Cell = tuple[int, int]
_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= dict.fromkeys(("37", "38"), "#,##0;(#,##0)")
_BUILT_IN |= dict.fromkeys(("39", "40"), "#,##0.00;(#,##0.00)")
_WORTH_A_LOOK = (b'hidden="1', b'hidden="t', b'width="0"', b"</f>", b":f>", b"<f/>", b"<f />")
_WORTH_A_LOOK_IN_ODS = (b":formula=", b":visibility=", b"-spanned=")
_TRUE = ("1", "true")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value"


@dataclass
class SheetLayout:
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    uncalculated: list[Cell] = field(default_factory=list)
    """Formulas whose values were never stored."""
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    """The corners of merged cells, for OpenDocument only."""
    formats: dict[Cell, str] = field(default_factory=dict)
    texts: dict[Cell, str] = field(default_factory=dict)
    """Numbers whose text the file itself holds."""


def layout_of(content: bytes, sheet: str, with_formats: bool) -> SheetLayout:
    """Empty if this cannot be read, which does not make the values any less readable."""
    if not content.startswith(b"PK"):
        return _of_xls(content, sheet)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            is_ods = "content.xml" in archive.namelist()
            xml = archive.read("content.xml" if is_ods else _part_of(archive, sheet))
            signs = _WORTH_A_LOOK_IN_ODS if is_ods else _WORTH_A_LOOK
            if not with_formats and not any(sign in xml for sign in signs):
                return SheetLayout()
            return _of_ods(xml, sheet) if is_ods else _of_xlsx(xml, archive, with_formats)
    except (KeyError, ValueError, ParseError):
        return SheetLayout()


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    about = {each.get("name"): each.attrib for each in sheets}[sheet]
    (link,) = (value for key, value in about.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _formats_by_style(archive: zipfile.ZipFile) -> dict[str | None, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.attrib["numFmtId"]: each.get("formatCode", "") for each in own}
    used = (each.get("numFmtId", "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): codes[number] for style, number in enumerate(used) if number in codes}


def column_number(letters: str) -> int:
    """1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _of_xlsx(xml: bytes, archive: zipfile.ZipFile, with_formats: bool) -> SheetLayout:
    layout, row = SheetLayout(), -1
    formats = _formats_by_style(archive) if with_formats else {}
    zeros, is_calculated = [], False
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}col"):
            if element.get("hidden") in _TRUE or element.get("width") == "0":
                first, last = int(element.attrib["min"]), int(element.attrib["max"])
                layout.hidden_columns.append(range(first - 1, last))
        elif element.tag.endswith("}row"):
            space, column = element.tag.removesuffix("row"), -1
            row = int(element.get("r", row + 2)) - 1
            if element.get("hidden") in _TRUE:
                layout.hidden_rows.append(range(row, row + 1))
            for cell in element:
                column = (column_number(cell.get("r", "").rstrip("0123456789")) or column + 2) - 1
                value = cell.findtext(space + "v")
                if cell.find(space + "f") is not None:
                    is_text = value is not None and cell.get("t") == "str"
                    if value == "0":
                        zeros.append((row, column))
                    elif value or is_text or cell.get("t") == "inlineStr":
                        is_calculated = True
                    else:
                        layout.uncalculated.append((row, column))
                if cell.get("s") in formats:
                    layout.formats[row, column] = formats[cell.get("s")]
                elif value and len(value) > 15 and value.isdecimal():
                    layout.texts[row, column] = value
            element.clear()
    # Some libraries store 0 for every formula, and ask the spreadsheet to calculate on opening.
    if not is_calculated and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
        layout.uncalculated += zeros
    return layout


def _spans(elements: Iterator[Element], what: str) -> Iterator[tuple[range, Element]]:
    """OpenDocument writes a run of equal rows, columns or cells once."""
    start = 0
    for element in elements:
        stop = start + int(element.get(f"{_TABLE}number-{what}-repeated", 1))
        yield range(start, stop), element
        start = stop


def _of_ods(xml: bytes, sheet: str) -> SheetLayout:
    layout = SheetLayout()
    table = {t.get(_TABLE + "name"): t for t in fromstring(xml).iter(_TABLE + "table")}[sheet]
    for columns, element in _spans(table.iter(_TABLE + "table-column"), "columns"):
        if element.get(_TABLE + "visibility", "visible") != "visible":
            layout.hidden_columns.append(columns)
    for rows, element in _spans(table.iter(_TABLE + "table-row"), "rows"):
        if element.get(_TABLE + "visibility", "visible") != "visible":
            layout.hidden_rows.append(rows)
        for columns, cell in _spans(iter(element), "columns"):
            cells = ((row, column) for row in rows for column in columns)
            height, width = (
                int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")
            )
            if height > 1:
                corner = (rows[0] + height - 1, columns[0] + width - 1)
                layout.merged.append(((rows[0], columns[0]), corner))
            paragraph = cell.find("{*}p")
            if _VALUE in cell.attrib and paragraph is not None:
                layout.texts.update(dict.fromkeys(cells, "".join(paragraph.itertext())))
            elif _TABLE + "formula" in cell.attrib and paragraph is None:
                is_stored = any(key.endswith("value") for key in cell.attrib)
                layout.uncalculated += [] if is_stored else [(rows[0], columns[0])]
    return layout


def _of_xls(content: bytes, name: str) -> SheetLayout:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
        sheet = book.sheet_by_name(name)
        codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        layout = SheetLayout(
            [range(at, at + 1) for at, about in sheet.rowinfo_map.items() if about.hidden],
            [range(at, at + 1) for at, about in sheet.colinfo_map.items() if about.hidden],
        )
        empty, filled = [], set()
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    layout.formats[row, column] = codes[cell.xf_index]
                if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                    empty.append((row, column))
                elif empty and cell.value != "":
                    filled.add(column)
    except Exception:  # xlrd is stricter than the reader of the values, and raises many kinds
        return SheetLayout()
    # Here a formula without a value looks like one that gives "", but that rarely fills a column.
    layout.uncalculated = [cell for cell in empty if cell[1] not in filled]
    return layout
