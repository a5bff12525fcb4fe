"""Which rows and cells of a file are data, and the reason given when a file is refused."""

import json
import pickle
from datetime import date
from pathlib import Path

import openpyxl
import pytest

import gaintree as gt
from gaintree import GaintreeError
from gaintree.errors import held_notices
from gaintree.partitioned.io.csv_parts import csv_parts
from gaintree.table import read_table
from tests.table.helpers import contents, read


def table_and_notices(path, **options):
    with held_notices() as notices:
        return read_table(path, **options), "\n".join(notices)


def workbook(path, rows, merged=(), more_sheets=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for name in more_sheets:
        book.create_sheet(name)
    book.save(path / "table.xlsx")
    return path / "table.xlsx"


@pytest.fixture
def model():
    ages = [20, 30, 60, 70] * 3
    table = {"item": ["Total", "# of kids", "rent"] * 4, "age": ages, "region": ["EU", "US"] * 6}
    return gt.fit(table, ["old" if age > 50 else "young" for age in ages], "cart")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("rent,20,EU\nrent,60,US\nTotal,33,\n", "young old young"),
        ("rent,20,EU\nrent,60,US\nTotal,80,\n", "young old"),
        ("rent,20,EU\n# of kids,70,EU\nrent,30,US\n", "young old young"),
        ("# of kids,70,EU\n# of kids,20,EU\nrent,30,US\n", "old young young"),
        ("rent,20,EU\n# checked, twice, today\nrent,60,US\n", "young old"),
    ],
)
@pytest.mark.parametrize("header", ["item,age,region\n", ""])
def test_each_row_of_data_gets_a_prediction(header, rows, expected, model, write, each_parser):
    with held_notices():
        assert model.predict(write(header + rows)).tolist() == expected.split()


@pytest.mark.parametrize(
    ("last", "n_rows"), [("Total;1.236,5;9", 3), ("合 计;1.237;", 3), ("Total;12,5;0", 4)]
)
def test_totals_must_add_up(last, n_rows, write, each_parser):
    text = f"shop;sold;y\na;1.230,5;0\nb;3;0\nb;3;0\n{last}\n"
    table, notices = table_and_notices(write(text))
    assert table.n_rows == n_rows
    assert ("not the totals of any column" if n_rows == 4 else "a row of totals") in notices


def test_a_first_row_of_rare_words_is_data(write):
    path = write("g,h,y\nrare,odd,new\n" + "p,u,a\nq,v,b\n" * 50)
    table, notices = table_and_notices(path)
    assert table.n_rows == 101
    assert "Line 2 was read as data" in notices


def test_a_repeated_name_proves_a_second_header_row(write):
    table, _ = table_and_notices(write("Town,Q1,Q2\nTown,Tea?,Jam?\n" + "p,u,a\nq,v,b\n" * 3))
    assert (table.names, table.n_rows) == (("Town", "Q1", "Q2"), 6)


def test_a_model_holds_no_further_header_row(write, tmp_path):
    head = "x,g,y\nfurlongs,secret,private\n"
    released = Path(__file__).parents[1] / "model" / "released" / "habits" / "format-2.json"
    with held_notices():
        model = gt.fit(write(head + "1,p,a\n9,q,b\n" * 5), algorithm="cart")
        for each, word in [(model, b"furlongs"), (gt.load(released), b"how much")]:
            each.save(tmp_path / "model.json")
            assert word not in (tmp_path / "model.json").read_bytes() + pickle.dumps(each)
        assert model.predict(write(head + "9,q,b\n")).tolist() == ["b"]
        assert len(model.predict(write("x,g\n,new\n9,q\n"))) == 2


def test_a_label_before_numbers_that_count_up_is_data(write):
    table, _ = table_and_notices(write("p 1 2 3 4\nq 0 6 5 -1\np 6 -2 6 -3\n"))
    assert (table.has_names, table.n_rows) == (False, 3)


def test_a_short_header_is_blamed_and_the_advice_keeps_the_label(write):
    path = write("age,plan\n55,q,buys\n35,p,no\n55,p,buys\n")
    with pytest.raises(GaintreeError, match="line 1 has 2 cells, but every row under it has 3"):
        read_table(path)
    assert read(path, skip=[1], header=False)[0].schema.classes == ("buys", "no")


def test_notes_beside_a_table_are_left_out(tmp_path, write):
    rows = [["age", "y"], *([20 + n % 7, "ab"[n % 2]] for n in range(12))]
    for at in (2, 3, 4):
        rows[at] += ["", "code", "means", "this", "or", "that"]
    text = "".join(",".join(map(str, [*row, *[""] * 6][:8])) + "\n" for row in rows)
    for path in (workbook(tmp_path, rows), write(text)):
        table, notices = table_and_notices(path)
        assert (table.names, table.n_rows) == (("age", "y"), 12)
        assert "beside the table" in notices


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b,,y\n1,2,,p\n" + "3,4,,\n" * 9, ("a", "b", "y")),
        ("a,b,,\n" + "3,4,,p\n" * 9, ("a", "b", "x2")),
    ],
)
def test_a_named_or_full_column_after_an_empty_one_is_kept(text, names, write):
    assert read_table(write(text)).names == names


def test_cells_merged_over_rows_and_columns_are_filled_down(tmp_path):
    rows = [["g", "h", "y"], ["p", None, 1], [None, None, 2], [None, None, 3], ["q", "r", 4]]
    assert contents(read(workbook(tmp_path, rows, ["A2:B4"]))[0])["g"][2] == list("pppq")


def test_empty_sheets_are_not_suggested(tmp_path):
    path = workbook(tmp_path, [["x", "y"], [1, "a"], [2, "b"]], more_sheets=["Sheet2"])
    assert table_and_notices(path)[1] == ""


def test_dates_that_a_spreadsheet_half_converted_are_refused(tmp_path):
    days = ["19/09/2021", date(2021, 3, 11), date(2021, 10, 1), "24/02/2021", date(2021, 5, 3)]
    rows = [["joined", "x", "y"], *([day, n % 3, "ab"[n % 2]] for n, day in enumerate(days))]
    with pytest.raises(GaintreeError, match=r"'joined'.*swapped day and month"):
        read(workbook(tmp_path, rows))
    assert read(workbook(tmp_path, rows), ignore=["joined"])[0].n_rows == 5
    rows.append([date(2021, 5, 30), 1, "a"])  # no such conversion gives a day above 12
    assert contents(read(workbook(tmp_path, rows))[0])["joined"][0] == "date"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html><body><table>\n<tr><td>1</td></tr>\n", "in HTML format"),
        ("<table border=1>\n<tr><td>1</td></tr>\n".encode("utf-16"), "in HTML format"),
        ('<?xml version="1.0"?>\n<Workbook>\n', "in XML format"),
        ("-1 1:20 2:4 3:1\n1 1:60 2:3\n", "in LIBSVM format"),
        (b"SQLite format 3\0\x10\0", "in SQLite format"),
        ("version https://git-lfs.github.com/spec/v1\nsize 5\n", "Git LFS pointer"),
        ('[\n{"a": 1},\n{"a": 2},\n]', "line 3 .* comma before a closing bracket"),
        ('[\n{"a": 1,\n},\n{"a": 2}]', "line 2 .* comma before a closing bracket"),
        ('[\n{"a": 1},\n// two\n{"a": 2}\n]', "line 3 .* does not allow comments"),
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', "line 2 .* not valid JSON"),
        ('[{"a": 1},\n{"a": 2}', "line 2 .* ends before"),
        ('{"train": [{"a": 1}], "test": [{"a": 2}]}', "under 'train', 'test'"),
    ],
)
def test_a_refusal_names_the_true_cause(content, cause, write):
    with pytest.raises(GaintreeError, match=cause):
        read_table(write(content, "table.txt"))


@pytest.mark.parametrize("text", ["<TABLE>,<OPEN>\n1,2\n3,4\n", "1 9:30 17:45\n2 8:00 16:15\n"])
def test_tables_that_resemble_other_formats_are_read(text, write):
    assert table_and_notices(write(text))[0].n_rows == 2


@pytest.mark.parametrize("indent", [None, 1])
def test_json_may_wrap_its_rows(indent, write):
    rows = [{"size": "S", "sold": False}, {"size": "L", "sold": True}]
    path = write(json.dumps({"source": "shop", "data": rows}, indent=indent), "table.json")
    assert contents(read(path)[0]) == contents(read(rows)[0])
    assert read_table(path, expected=["source"]).names == ("source", "data")


def test_keel_names_its_target(write):
    head = "@relation r\n@attribute y{a, b}\n@attribute x real [1.0, 9.0]\n@inputs x\n@outputs y\n"
    dataset, _ = read(write(head + "@data\na, 1.5\nb, <null>\n", "table.dat"))
    assert (dataset.schema.target.name, contents(dataset)["x"][2]) == ("y", [1.5, None])


GROUP = "north,a,5,p\nnorth,b,7,q\nnorth,c,1,p\n"


@pytest.mark.parametrize(("subtotal", "n_rows"), [(13, 300), (14, 401)])
def test_subtotals_must_add_up(subtotal, n_rows, write, each_parser):
    path = write("area,shop,sold,y\n" + f"{GROUP}north,小计,{subtotal},\n" * 100 + "合计,,1300,\n")
    assert table_and_notices(path)[0].n_rows == n_rows
    with held_notices():
        assert sum(part.read().n_rows for part in csv_parts(str(path), 500, (), {})) == n_rows


def test_a_second_table_under_its_own_title_is_refused(write, each_parser):
    table = "area,shop,sold,y\n" + GROUP
    path = write(table + "\nYearly figures\n" + table)
    with pytest.raises(GaintreeError, match="second table starts on line 6"):
        read_table(path)
    assert table_and_notices(path, skip=[6])[0].n_rows == 6


@pytest.mark.parametrize(
    ("end", "n_rows"),
    [('"---"\n"Query: all"\nCaveats:\n', 3), ("\nAs of 26.04.2020 14:30\n", 3), ("\nsouth\n", 4)],
)
def test_notes_under_a_table_are_not_rows(end, n_rows, write, each_parser):
    assert table_and_notices(write("area,shop,sold,y\n" + GROUP + end))[0].n_rows == n_rows


def test_commas_in_a_title_do_not_hide_columns_of_numbers(write):
    titles = "Station 4\nNorth, 63 metres, on a hill\nAll estimates are starred.\nyear rain sun\n"
    table, _ = table_and_notices(write(titles + "".join(f"{1900 + n} {n}.5 7\n" for n in range(9))))
    assert (table.names, table.n_rows) == (("year", "rain", "sun"), 9)
