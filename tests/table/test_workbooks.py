"""What a workbook hides, and its cells on their way through `predict`."""

import csv
import zipfile
from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest
import xlwt
from odf import table as ods
from odf.opendocument import OpenDocumentSpreadsheet
from odf.text import P

from gaintree.errors import held_notices
from gaintree.table import read_table, write_predictions
from gaintree.table.io.workbook.number_formats import shown_text

ROWS = [["zip", "secret", "twice", "y"], *([501 + n, n, None, "ab"[n % 2]] for n in range(4))]


def xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for r, row in enumerate(ROWS, 3):
        for c, value in enumerate(row, 2):
            cell = sheet.cell(r, c, f"=C{r}*2" if value is None else value)
            cell.number_format = "00000" if c == 2 else "General"
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[5].hidden = True
    book.save(path)


def xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for r, row in enumerate(ROWS, 2):
        for c, value in enumerate(row, 1):
            style = xlwt.easyxf(num_format_str="00000" if c == 1 else "General")
            sheet.write(r, c, xlwt.Formula(f"C{r + 1}*2") if value is None else value, style)
    sheet.col(2).hidden = sheet.row(4).hidden = True
    book.save(path)


def save_ods(path, rows, columns=()):
    book, sheet = OpenDocumentSpreadsheet(), ods.Table(name="data")
    for element in columns:
        sheet.addElement(element)
    for options, cells in rows:
        sheet.addElement(row := ods.TableRow(**options))
        for cell in cells:
            row.addElement(cell)
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def ods_cell(value, width=1, **options):
    if value is None:
        return ods.TableCell(formula="of:=[.C4]*2")
    kind = {"valuetype": "float", "value": value} if type(value) is int else {"valuetype": "string"}
    cell = ods.TableCell(**kind, **options)
    cell.addElement(P(text=str(value).zfill(width) if type(value) is int else value))
    return cell


def open_document(path):
    rows = [({"numberrowsrepeated": 2}, [ods.TableCell()])]
    for r, (first, *others) in enumerate(ROWS):
        cells = [ods.TableCell(), ods_cell(first, 5), *map(ods_cell, others)]
        rows.append(({"visibility": "filter"} if r == 2 else {}, cells))
    columns = [ods.TableColumn(numbercolumnsrepeated=2), ods.TableColumn(visibility="collapse")]
    save_ods(path, rows, columns)


def read(path):
    with held_notices() as notices:
        return read_table(path), "\n".join(notices)


def written(table, path):
    write_predictions([(table, {})], path)
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize("save", [xlsx, xls, open_document])
def test_what_is_not_seen_is_said_and_what_is_seen_is_written(tmp_path, save):
    save(tmp_path / "book")
    table, notices = read(tmp_path / "book")
    assert "Hidden columns were read like the others: 'secret'." in notices
    assert "filtered out were read too: 1 of them" in notices
    assert "4 formulas, first on line 4, in 'twice'" in notices
    assert written(table, tmp_path / "o.csv")[:2] == [ROWS[0], ["00501", "0", "", "a"]]
    write_predictions([(table, {})], tmp_path / "o.parquet")
    assert pl.read_parquet(tmp_path / "o.parquet").row(1) == ("00502", 1, None, "b")


@pytest.mark.parametrize(("stored", "is_said"), [(b"0", True), (b"6", False)])
def test_a_zero_that_stands_in_for_every_value_is_said(tmp_path, stored, is_said):
    xlsx(tmp_path / "a")
    with zipfile.ZipFile(tmp_path / "a") as old, zipfile.ZipFile(tmp_path / "b", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, content.replace(b"<v></v>", b"<v>%s</v>" % stored))
    assert ("formulas" in read(tmp_path / "b")[1]) == is_said


def test_plain_cells_pass_through(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "size", "ok", "day", "note"])
    book.active.append([9876543210987654, 1, True, date(2024, 3, 5), "#N/A"])
    book.active.append([1234567890123456, 2.5, False, None, "00501"])
    book.save(tmp_path / "t.xlsx")
    table, notices = read(tmp_path / "t.xlsx")
    assert not notices
    assert written(table, tmp_path / "o.csv")[1:] == [
        ["9876543210987654", "1", "TRUE", "2024-03-05", "#N/A"],
        ["1234567890123456", "2.5", "FALSE", "", "00501"],
    ]


def test_merged_cells_in_open_document(tmp_path):
    rows = [
        [ods_cell("group"), ods_cell("n")],
        [ods_cell("p", numberrowsspanned=2), ods_cell(1)],
        [ods.CoveredTableCell(), ods_cell(2)],
    ]
    save_ods(tmp_path / "t.ods", [({}, cells) for cells in rows])
    assert written(read(tmp_path / "t.ods")[0], tmp_path / "o.csv")[1:] == [["p", "1"], ["p", "2"]]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (501, "00000", "00501"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (2125550100, "(000) 000-0000", "(212) 555-0100"),
        (7, '"No. "000', "No. 007"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-3, "0.0 [$€-407]", "-3.0 €"),
        (0.07, "0%", "7%"),
        (0.125, "0%", "12.5%"),
        (1.23456, "0.00", "1.23456"),
        (0, '0;-0;"-"', "0"),
        (1500000, '0.0,,"M"', "1500000"),
        (1500, "0.00E+00", "1500"),
        (0.1 + 0.2, "General", "0.3"),
        (1e16, "", "10000000000000000"),
        (1e300, "0", "1e+300"),
        (timedelta(hours=26, seconds=10), "", "26:00:10"),
    ],
)
def test_number_formats(value, number_format, text):
    assert shown_text(value, number_format) == text
