import csv
import gzip
import io
import json
import re
import sys
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlwt

from gaintree import GaintreeError
from gaintree.table import read_dataset, read_table
from gaintree.table.io import formats
from gaintree.table.io.workbook import reader as workbook
from tests import shared_data
from tests.table.helpers import contents, read

NAMES = ["天气", "price", "day", "windy", "play"]
ROWS = [
    ["晴天", 1234.5, date(2024, 1, 13), True, 1],
    ["下雨", 0.25, date(2024, 2, 1), False, 0],
    ["晴天", None, date(2024, 3, 2), False, 1],
    [None, -7.0, date(2023, 12, 31), True, 0],
    ["多云, 有风", 12.0, None, True, 0],
]


def as_text(separator=",", rows=ROWS):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows([NAMES, *rows])
    return stream.getvalue()


CLEAN = as_text()
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = contents(read([dict(zip(NAMES, row, strict=False)) for row in ROWS])[0])
UNTIDY = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "gbk": CLEAN.encode("gbk"),
    "utf-16": as_text("\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": as_text(";"),
    "bars": as_text("|"),
    "sep line": "sep=;\r\n" + as_text(";"),
    "titles": "Sales report\nExported,2024-05-01\n\n" + CLEAN,
    "padded titles": "Sales report,,,,\n,,,,\n" + CLEAN,
    "empty rows": "\n" + HEADER + "\n\n" + BODY.replace("\n", "\n,,,,\n  \n", 2) + "\n,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces": as_text(";").replace(";", " ; "),
    "spaces and quotes": "\n".join(
        " , ".join(f'"{"" if c is None else c}"' for c in row) for row in [NAMES, *ROWS]
    ),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": as_text(";").replace(".", ",").replace("1234", "1.234"),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals": CLEAN + "合计,1239.75,,,2\n,,,,\n",
    "everything": (
        "销售报告, 2024\r\n\r\n" + as_text(";").replace(".", ",").replace("\n", ";\r\n")
    ).encode("gbk"),
    "repeated header": HEADER + "\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_text_reads_as_the_clean_table(form, write, each_parser):
    assert contents(read(write(UNTIDY[form]))[0]) == EXPECTED


def test_empty_rows_pass_without_a_notice_but_a_missing_label_is_counted(write, each_parser):
    dataset, notices = read(write("x,y\n1,a\n,\n\n2,\n3,b\n"))
    assert dataset.n_rows == 2
    assert "Dropped 1 row in" in notices
    assert read_table(write("x,y\n1,a\n,\n\n2,\n3,b\n")).n_rows == 4


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("gbk"))))
    dataset, notices = read("-")
    assert contents(dataset) == EXPECTED
    assert "gb18030" in notices.lower()


def test_other_formats(tmp_path, write):
    frame = pd.DataFrame(ROWS, columns=NAMES)
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    frame.to_excel(tmp_path / "t.ods", index=False, engine="odf")
    pl.DataFrame(ROWS, NAMES, orient="row").write_parquet(tmp_path / "t[1].parquet")
    write(
        "\n".join(json.dumps(dict(zip(NAMES, r, strict=False)), default=str) for r in ROWS),
        "t.jsonl",
    )
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for r, row in enumerate([NAMES, *ROWS]):
        for c, cell in enumerate(row):
            style = xlwt.easyxf(num_format_str="yyyy-mm-dd" if c == 2 else "General")
            sheet.write(r, c, cell, style)
    book.save(tmp_path / "t.xls")
    for name in ("t.xlsx", "t.ods", "t[1].parquet", "t.jsonl", "t.xls"):
        assert contents(read(tmp_path / name)[0]) == EXPECTED, name


def test_what_pandas_stores_keeps_its_order_and_loses_its_index(tmp_path):
    grades = pd.Categorical(["mid", "low", "mid"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"g": grades, "y": list("aba")}, index=[5, 9, 2])
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert read(path)[0].schema == read(pa.table(frame))[0].schema == read(frame)[0].schema
    ours = pl.DataFrame({"g": ["b", "a"], "h": ["b", "a"], "y": 1}).cast(
        {"g": pl.Categorical, "h": pl.Enum(["b", "a"])}
    )
    ours.write_parquet(path)
    assert read(path)[0].schema == read(ours)[0].schema


def test_the_first_sheet_with_a_table_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, label in (("2023", "a"), ("2024", "b")):
        sheet = book.create_sheet(name)
        for row in (["x", "y"], [1, label], ["#DIV/0!", label]):
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    dataset, notices = read(path)
    assert contents(dataset)["x"] == ("number", "()", [1, None])
    assert "Read sheet '2023'" in notices
    for sheet in ("2024", 2024, 3):
        assert read(path, sheet=sheet)[0].schema.classes == ("b",)
    with pytest.raises(GaintreeError, match="Did you mean '2024'"):
        read(path, sheet="2024x")


def test_cells_merged_down_a_column_share_their_value(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "g", "y"], [None, "p", "a"], [None, None, "b"], [None, None, "c"]):
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(path := tmp_path / "t.xlsx")
    assert contents(read(path)[0])["g"][2] == ["p", "p", None]


def test_limits(tmp_path, write, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ200000"] = "x"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(GaintreeError, match="limit of 100,000,000 cells"):
        read(path)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100)
    monkeypatch.setattr(formats, "MAX_GUNZIPPED_BYTES", 100)
    for packed in (path, write(UNTIDY["gzip"])):
        with pytest.raises(GaintreeError, match="unpacks to more than the limit"):
            read(packed)
    with pytest.raises(GaintreeError, match="limit is 100,000"):
        read(write("a," * 100_001 + "\n1\n"))


ARFF = r"""% a comment
@RELATION 'a b'
@attribute 'the sky' {sunny, 'a, b', "kid's", unused} % another
@attribute t REAL
@attribute day date "dd/MM/yyyy"
@attribute play {yes,no}
@data
'a, b', 1.5, 02/01/1970, no
'kid\'s',?,?,yes
{1 3, 3 no}
"""


def test_arff_keeps_declared_categories(write):
    assert contents(read(write(ARFF, "t.arff"))[0]) == {
        "the sky": (
            "category",
            repr(("sunny", "a, b", "kid's", "unused")),
            ["a, b", "kid's", "sunny"],
        ),
        "t": ("number", "()", [1.5, None, 3]),
        "day": ("date", "()", [86400, None, None]),
        "play": ("category", "('yes', 'no')", ["no", "yes", "no"]),
    }
    with pytest.raises(GaintreeError, match=r"line 11 .*'fog' is not one of the declared"):
        read(write(ARFF + "fog,1,?,no\n", "t.arff"))


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("5.1,3.5,setosa\n4.9,3,setosa\n6,2,other\n", "x0 x1 x2", 3),
        ("5.1,?,rare\n4.9,3,setosa\n6,2,other\n", "x0 x1 x2", 3),
        ("p,q,yes\np,r,no\ns,q,yes\n", "x0 x1 x2", 3),
        ("g,h,y\np,r,no\ns,q,yes\n", "g h y", 2),
        ("land,2020,2021,y\nA,5,6,no\nB,7,9,yes\n", "land 2020 2021 y", 2),
        ("0,1,2\n5.5,6,7\n8,9.5,1\n", "0 1 2", 2),
        (",y\n0,a\n1,b\n", "x0 y", 2),
        ("a,,,d\n1,2,3,4\n5,6,7,9\n", "a x1 x2 d", 2),
        ("1,5;2,5;7\n3,5;4,5;8\n", "x0 x1 x2", 2),
        ("a\tb\n1,5\tp, q\n2\tr\n", "a b", 2),
        ("y\na\n\nb\n\n", "y", 3),
        ("a,b\n", "a b", 0),
    ],
)
def test_finding_the_header(text, names, n_rows, write, each_parser):
    table = read_table(write(text))
    assert (list(table.names), table.n_rows) == (names.split(), n_rows)


def test_the_header_option(write, each_parser):
    path = write("a,b\nc,d\n1,2\n")
    assert read_table(path, header=False).n_rows == 3
    assert read_table(path, header=2).names == ("c", "d")
    assert read_table(write("7,9\n1,2\n"), header=True).names == ("7", "9")


@pytest.mark.parametrize(
    ("text", "message", "mend", "n_rows"),
    [
        (
            "x,y\n1,a\n2,b\n\n3,c,d\n",
            "Line 5 has 3 cells.*--extra-cells",
            {"extra_cells": "drop"},
            3,
        ),
        ("x,y\n1,a,7\n2,b,8\n", "every row under it has 3", {"extra_cells": "drop"}, 2),
        (
            "x,x,y\n1,2,a\n",
            "columns 1, 2.*'x'.*--duplicate-names",
            {"duplicate_names": "number"},
            1,
        ),
        (
            "x,y\n01/02/2024,a\n",
            "'x'.*'01/02/2024' .line 2.*--date-order",
            {"date_order": "mdy"},
            1,
        ),
        ('x,y\n7,a\n"1,234",a\n', "'x'.*'1,234' .line 3.*--decimal", {"decimal": "."}, 2),
        (
            'x,y\n0,"a\nb"\n' + "".join(f"{n},a\n" for n in range(30)) + "oops,b\n",
            "'x'.*'oops' in line 34.*--numeric x",
            {"numeric": ["x"]},
            32,
        ),
        (
            b"x,y\n" + "é,a\n".encode() * 5000 + b"\xe9,b\n",
            "Line 5002.*--encoding",
            {"encoding": "latin-1"},
            5001,
        ),
    ],
    ids=range(7),
)
def test_an_ambiguous_file_names_the_place_and_the_option(
    text, message, mend, n_rows, write, each_parser
):
    with pytest.raises(GaintreeError, match=message):
        read(write(text))
    assert read(write(text), **mend)[0].n_rows == n_rows


def test_quotes_never_swallow_rows(write, each_parser):
    with pytest.raises(GaintreeError, match=r"line 3 .* to line 5"):
        read(write('x,y\np,a\n"q\nb\nr,c\n'))
    assert contents(read(write('x,y\np,a\n"q,b\nr,c\n'))[0])["x"][2] == ["p", '"q', "r"]
    categories = read(write('x,y\n5" pipe,a\nq,b\n7" pipe,c\n'))[0].schema.columns[0].categories
    assert categories == ('5" pipe', '7" pipe', "q")


def test_short_rows_are_mentioned(write, each_parser):
    assert "1 row, first on line 3" in read(write("y,u,v\na,1,2\nb,3\na,5,6\n"), "y")[1]


def test_unreadable_files(tmp_path, write):
    write("x,y\n1,a\n", "loans.csv")
    for source, message in [
        (tmp_path / "loan.csv", "Did you mean 'loans.csv'"),
        (tmp_path, "is a folder"),
        (write(" \n", "a.csv"), "is empty"),
        (write("x,y\n", "b.csv"), "no rows"),
        (write(b"PK\x03\x04junk", "c.xlsx"), "Cannot open"),
        (write(b"PAR1junk", "d.parquet"), "Parquet"),
        (write(gzip.compress(b"x,y\n1,a\n")[:-9], "e.csv.gz"), "damaged"),
        (write('{"x": 1}\n{"x":\n', "f.jsonl"), "line 2"),
        ("example:wether", "Did you mean 'weather'"),
    ]:
        with pytest.raises(GaintreeError, match=message):
            read(source)


@pytest.mark.shared_data
def test_public_tables_read_from_csv_as_their_descriptions_say():
    names = shared_data.names("tables/*.json")
    assert len(names) == 51
    for name in names:
        path = shared_data.DATA / "tables" / f"{name}.csv.gz"
        about, frame = shared_data.about(name), shared_data.table(name)
        dataset, _reading = read_dataset(path, task=about["task"], keep_identifiers=True)
        assert dataset.n_rows == frame.height
        assert dataset.schema.source_names == tuple(c.strip() for c in frame.columns)
        for column, series in zip(dataset.schema.columns, frame, strict=False):
            has_codes = any(re.fullmatch(r"0\d+", str(category)) for category in column.categories)
            if series.dtype != pl.Enum:
                assert column.kind == ("category" if has_codes else "number"), (name, column.name)


@pytest.mark.shared_data("vowel")
def test_vowel_keeps_its_eleven_classes():
    assert len(read(shared_data.DATA / "tables" / "vowel.csv.gz")[0].schema.classes) == 11
