"""A CSV file read in parts is cleaned up as it is when read whole, and says so once."""

import pickle

import pytest

import gaintree as gt
from gaintree.errors import held_notices, notify
from gaintree.partitioned.io.csv_parts import csv_parts
from gaintree.partitioned.io.source import notify_for_parts
from gaintree.table import read_table
from gaintree.table.io.delimited import layout as delimited
from tests.partitioned.tables import LIMIT, assert_same_model

HEADER = "shop,sold,y\n"
ROWS = "".join(f"{'abc'[row % 3]},{row % 17},{row % 2}\n" for row in range(60))
FILES = {
    "totals": (HEADER + ROWS + "Total,480,30\n", 60),
    "totals above empty rows": (HEADER + ROWS + "合计,480,30\n,,\n\n", 60),
    "totals below a cell of two lines": (HEADER + '"a\nb",1,0\n' + ROWS + "Total,481,30\n", 61),
    "totals with a word": (HEADER + ROWS + "Total,444,all\n", 60),
    "a last shop called Total": (HEADER + ROWS + "Total,33,1\n", 61),
    "a shop that starts with #": (HEADER + ROWS + "# of kids,7,1\n" + ROWS, 121),
    "a comment of the table's width": (HEADER + ROWS + "# run 2, later, again\n" + ROWS, 120),
    "a shop called Total": (HEADER + "Total,3,1\n" + ROWS + "Total,4,0\n", 62),
    "Total in another column": (HEADER + "a,3,Total\n" + ROWS + "Total,483,30\n", 61),
    "Total before the end": (HEADER + ROWS + "Total,4,0\n" + ROWS, 121),
    "joined files": (HEADER + ROWS + "\n" + HEADER + ROWS, 120),
    "joined files with an unnamed column": ((",sold,y\n" + ROWS) * 2, 120),
}


def rows_of(table):
    columns = [table.column(index).coded() for index in range(len(table.names))]
    return [
        (table.where(row), [column.values[column.codes[row]] for column in columns])
        for row in range(table.n_rows)
    ]


@pytest.mark.parametrize("form", FILES)
def test_every_route_gives_the_same_rows_lines_and_notices(form, tmp_path, monkeypatch):
    (text, n_rows), path = FILES[form], tmp_path / "t.csv"
    path.write_bytes(text.encode())
    with held_notices() as notices:
        expected = rows_of(read_table(path, header=True))
    assert len(expected) == n_rows
    monkeypatch.setattr(delimited, "LONG_FILE", 0)
    with held_notices() as said:
        assert rows_of(read_table(path, header=True)) == expected
    assert said == notices
    for size in (20, 100, len(text.encode()) - 5, 10_000):
        parts = csv_parts(str(path), size, (), {"header": True})
        with held_notices() as said:
            assert [row for part in parts for row in rows_of(part.read())] == expected, size
        assert said == notices


def test_a_fit_in_parts_drops_the_totals(tmp_path, compiled):
    path = tmp_path / "t.csv"
    path.write_text(HEADER + ROWS * 1000 + "Total,480000,30000\n", encoding="utf-8")
    models = []
    for options in ({"memory_limit": LIMIT}, {}):
        with pytest.warns(gt.GaintreeWarning, match="line 60002, a row of totals"):
            models.append(gt.fit(path, "y", "cart", max_depth=3, **options))
    assert_same_model(*models)


def test_notices_are_merged_by_subject_whatever_their_words():
    def give(count):
        with held_notices() as notices:
            for name in "ab":
                notify(f"{count}个单元格无法读取（{name}）。", column=name)
            notify(f"{count}行被跳过。")
        return pickle.loads(pickle.dumps(notices))

    with held_notices() as said:
        notify_for_parts([give(3), give(5)])
    assert len(said) == 3
    for notice, first in zip(said, give(3), strict=True):
        assert notice.startswith(first) and "1 more" in notice


def test_a_notice_that_is_passed_on_keeps_its_subject():
    with held_notices() as inner:
        notify("one")
        notify("two", subject="named")
    with held_notices() as outer:
        for notice in inner:
            notify(notice)
    assert [notice.subject for notice in outer] == [inner[0].subject, "named"]
