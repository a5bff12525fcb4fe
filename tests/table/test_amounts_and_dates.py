"""Columns are read on one scale, refused, or left out for the true reason, by every route."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree import GaintreeError
from gaintree.errors import held_notices
from gaintree.partitioned import fitting
from gaintree.table import read_dataset
from gaintree.table.moments import seconds_of
from tests.table.helpers import contents, one_column, read, score

long_too = pytest.mark.parametrize("repeats", [1, 1100])
MOMENTS = [datetime(2022, 1, 3, 8, 5, 7) + timedelta(9 * i, 1001 * i) for i in range(40)]
LABELS = ["lo"] * 20 + ["hi"] * 20


def left_out(**columns):
    n_rows = len(next(iter(columns.values())))
    others = {"z": [row % 3 for row in range(n_rows)], "y": [row % 2 for row in range(n_rows)]}
    with held_notices():
        return read_dataset(columns | others)[1].left_out


def saved(cells, tmp_path, labels=LABELS):
    with held_notices():
        gt.fit({"x": cells, "y": labels}, "y", "cart").save(tmp_path / "model.json")
    return gt.load(tmp_path / "model.json")


@pytest.fixture
def in_parts(tmp_path, monkeypatch):
    """Fits a frame as three Parquet files, which are never gathered into one table."""
    monkeypatch.setattr(fitting, "is_small", lambda *_: False)

    def fit(frame, **options):
        (folder := tmp_path / "parts").mkdir(exist_ok=True)
        for number, part in enumerate(frame.iter_slices(len(frame) // 3 + 1)):
            part.write_parquet(folder / f"{number}.parquet")
        with held_notices():
            return gt.fit(folder, algorithm="cart", **options)

    return fit


@long_too
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1880万", "2.57亿", "-3万", "1.5万亿", "--"], [18.8e6, 257e6, -3e4, 1.5e12, None]),
        (["1.2万", "9876", "532", "0"], [12_000, 9876, 532, 0]),
        (["1.2万元", "8000元", "１．５亿元"], [12_000, 8000, 1.5e8]),
        (["3.4万人", "900人", "1,200.5萬人"], [34_000, 900, 12_005_000]),
        (["350万", "1200万"], [350, 1200]),
    ],
)
def test_wan_and_yi_are_on_one_scale(cells, numbers, repeats):
    dataset = read(pl.DataFrame({"x": cells * repeats, "y": "a"}))[0]
    assert contents(dataset)["x"][2] == numbers * repeats
    assert [score({"x": [cell]}, dataset.schema)[0][0][0] for cell in cells] == numbers
    assert one_column(cells, numeric="x")[1] == numbers


def test_one_yi_among_many_wan_is_found():
    cells = [f"{n}万" for n in range(1, 2000)]
    cells.insert(1001, "2亿")
    assert one_column(cells)[1][1000:1003] == [1001e4, 2e8, 1002e4]


def test_a_number_that_has_lost_its_wan_is_not_taken_for_ones():
    with pytest.raises(GaintreeError, match="numbers of '万', but also '420' in row 31"):
        one_column([*(f"{n}万" for n in range(300, 330)), "420"])


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n}万" for n in range(900, 920)] + [f"{n}.5亿" for n in range(20)],
        [int(f"{moment:%Y%m%d%H%M%S}") for moment in MOMENTS],
        [f"{moment:%Y%m%d%H%M}" for moment in MOMENTS],
        [f"{m:%Y%m%d}" if m.day % 3 else f"{m:%Y-%m-%d}" for m in MOMENTS],
    ],
)
def test_every_route_reads_what_training_read(cells, tmp_path, in_parts):
    frame = pl.DataFrame({"x": cells, "y": LABELS})
    model = saved(cells, tmp_path)
    frame.write_csv(path := tmp_path / "rows.csv")
    for rows in (frame, frame.to_pandas(), path):
        assert model.predict(rows).tolist() == LABELS
    assert [model.predict_one({"x": cell}) for cell in cells] == LABELS
    parted = in_parts(pl.concat([frame] * 30))
    assert parted.fitted.schema.columns == model.fitted.schema.columns
    assert parted.predict(frame).tolist() == LABELS


def test_dates_in_digits_alone():
    stamps, seconds = [int(f"{m:%Y%m%d%H%M%S}") for m in MOMENTS], list(map(seconds_of, MOMENTS))
    for cells in (stamps, list(map(str, stamps)), np.array(stamps, float)):
        assert one_column(cells)[1] == seconds
    assert read(np.array([stamps], float).T, LABELS)[0].schema.columns[0].kind == "date"
    days = [datetime(2022, 4, 21), datetime(2022, 7, 2), datetime(2022, 9, 30)]
    assert one_column([20220421, days[1], "２０２２０９３０"])[1] == list(map(seconds_of, days))
    assert one_column(stamps, numeric="x")[1] == stamps
    assert one_column([*stamps, 20220230120000])[1] == [*stamps, 20220230120000]
    assert left_out(order_no=stamps) == {"order_no": "identifier"}


@pytest.mark.parametrize("n_rows", [10, 40, 400])
@pytest.mark.parametrize(
    ("form", "words", "kind"),
    [
        ("{}.5平米", ["独栋"], "numbers of '平米'"),
        ("{}.5", ["ask"], "numbers"),
        ("1{}", ["ask"], "numbers"),
        ("{}.5 kg", [f"{n} g" for n in range(1, 5)], "numbers of 'kg'"),
        ("{}.25", [f"<{n}" for n in range(1, 5)], "numbers"),
        ("1{:03}-03-04", ["soon"], "dates"),
    ],
)
def test_amounts_with_words_are_refused_and_never_dropped(form, words, kind, n_rows):
    with pytest.raises(GaintreeError, match=f"contains {kind}, but also '{words[0]}' in row 1"):
        one_column([*words, *map(form.format, range(n_rows))])


def test_one_padded_number_does_not_make_codes():
    amounts = list(range(5000, 9000, 100))
    assert one_column(["０１２", *amounts])[1] == [12, *amounts]
    assert one_column(["0012", *amounts] * 2)[0].kind == "category"


@pytest.mark.parametrize(
    "form", ["{}w+3", "共{}次带看", "{}-99K", "{}:75", "19{}-03-04(美国)", "19{}年3月4日 星期五"]
)
def test_numbers_within_text_are_named_as_the_cause(form):
    cells = [form.format(n) for n in range(30, 70)]
    assert left_out(x=cells) == {"x": "numbers_in_text"}
    assert "its numbers are mixed with other text" in one_column(cells * 3)[2]
    assert not one_column(cells[:5] * 9)[2]


def test_what_is_an_identifier():
    numbers = [int(n) for n in np.random.default_rng(0).permutation(40) + 70_000]
    gaps = [None if row % 6 == 0 else number for row, number in enumerate(numbers)]
    assert left_out(ID=gaps, income=gaps) == {"ID": "identifier"}
    assert left_out(x=[f"C{n}" for n in numbers]) == {"x": "identifier"}
    assert left_out(x=[f"A/{n}" if n % 4 == 0 else n for n in numbers]) == {"x": "identifier"}
    assert left_out(phone=numbers, phone_price=numbers) == {"phone": "identifier"}
    assert not left_out(account=[f"${n}" for n in numbers])
    serial = [*range(1, 29), *range(1, 9), *range(1, 5)]
    assert left_out(序号=serial, week=serial, visit_no=[1, 2, 3, 4] * 10) == {"序号": "row counter"}


def test_a_table_in_parts_leaves_out_and_keeps_the_same(in_parts):
    rows = np.random.default_rng(0).permutation(900).tolist()
    frame = pl.DataFrame(
        {
            "ID": [None if n % 5 == 0 else n for n in rows],
            "序号": [*range(1, 501), *range(1, 401)],
            "visit_no": [1, 2, 3] * 300,
            "age": [f"{n}w+2" for n in rows],
            "zone": ["EU", "NA"] * 449 + [None] * 2,
            "size": ["10-14", "5-9", "NA"] * 300,
            "y": ["good", "bad"] * 449 + ["good.", "bad"],
        }
    )
    schema = in_parts(frame, first_split="size").fitted.schema  # an unused column has no levels
    assert schema == read(frame)[0].schema
    assert [column.name for column in schema.columns] == ["visit_no", "zone", "size"]
    assert schema.classes == ("bad", "good")


@long_too
def test_a_bare_number_among_percentages_is_a_fraction_or_an_error(repeats):
    assert one_column(pl.Series(["5%", "250%", "0.3", "2.5"] * repeats))[1][2:4] == [0.3, 2.5]
    with pytest.raises(GaintreeError, match=r"10 in row 2 has no percent sign.*1,000%"):
        one_column(pl.Series(["5%", "10"] * repeats))


def test_new_rows_without_the_percent_sign(tmp_path):
    model = saved([f"{2 * n + 1}%" for n in range(40)], tmp_path)
    assert model.predict({"x": ["5%", "0.05", "0.7", "150%"]}).tolist() == ["lo", "lo", "hi", "hi"]
    assert model.predict_one({"x": 0.7}) == "hi"
    for rows in ({"x": ["5", "10"]}, pd.DataFrame({"x": [5.0]}), np.array([[5.0]])):
        with pytest.raises(GaintreeError, match=r"would mean 500%\. Write it as 5% or as 0\.05"):
            model.predict(rows)
    for cell in (5, 5.0, "5"):
        with pytest.raises(GaintreeError, match="no percent sign"):
            model.predict_one({"x": cell})


@long_too
def test_two_currencies_are_refused(repeats, in_parts):
    frame = pl.DataFrame({"x": ["$5", "$6.50", "$7"] * repeats + ["¥30"], "y": "a"})
    for fit in (read, in_parts):
        with pytest.raises(GaintreeError, match=r"mixes amounts in '\$', '¥'"):
            fit(frame)
    schema = read(frame[:-1])[0].schema
    assert score({"x": ["USD 5", "6"]}, schema)[0] == [[5, 6]]
    with pytest.raises(
        GaintreeError, match=r"amounts in '¥', but in training its amounts were in '\$'"
    ):
        score(frame, schema)


def test_two_digit_years_decades_ahead():
    cells = ["15/03/84", "30/11/58", "01/02/01"]
    with pytest.raises(GaintreeError, match=r"'30/11/58' \(row 2\) may be 1958 or 2058"):
        one_column(cells)
    _, values, notices = one_column(cells, numeric="x")
    assert values[1] == seconds_of(datetime(2058, 11, 30)) and "was read as 2058" in notices
    dataset, notices = read({"x": ["15/03/84", "30/11/2058", "01/02/31"], "y": list("aba")})
    assert not notices
    assert "If it means 1958" in score({"x": cells}, dataset.schema)[1][0]


def test_na_beside_empty_cells_is_a_value(write, each_parser):
    path = write("zone,n,y\n" + "NA,NA,a\n,1,b\nEU,2,a\n" * 3)
    dataset = read(path)[0]
    assert contents(dataset)["zone"][2][:3] == ["NA", None, "EU"]
    assert score(path, dataset.schema)[0][0][:3] == ["NA", None, "EU"]
    without_gaps = write("zone,n,y\nNA,NA,a\n,,\nEU,2,b\n")
    assert contents(read(without_gaps)[0])["zone"][2] == [None, "EU"]


def test_a_full_stop_makes_no_new_class_or_category(tmp_path):
    cells, labels = ["red", "red.", "blue"] * 4, ["good"] * 2 + ["bad"]
    labels = [*labels * 3, "good.", "good", "bad"]
    model = saved(cells, tmp_path, labels)
    assert model.fitted.schema.classes == ("bad", "good")
    assert model.predict({"x": cells}).tolist() == ["good", "good", "bad"] * 4
    assert gt.evaluate(model, {"x": cells, "y": labels}).accuracy == 1
    assert one_column(cells, categorical="x")[1] == cells


@pytest.mark.parametrize(
    "bands",
    [
        ("<5", "5-9", "10-14", "100-104", ">104", "unknown"),
        ("(-10, -2]", "(-2, 0.5]", "(0.5, 10]"),
        ("$900 to $999", "$1,000 to $1,999"),
        ("week 2", "week 10"),
    ],
)
def test_categories_are_in_natural_order(bands):
    cells = [*sorted(bands) * 3, None]
    for options in ({}, {"categorical": "x"}):
        column, values, _ = one_column(cells, **options)
        assert (column.categories, values) == (bands, cells)


@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("Remarks", ["ok"] * 40, "seems to contain free-text remarks"),
        ("备注", ["无", "迟到"] * 20, "seems to contain free-text remarks"),
        ("extra", [None] * 37 + ["late", "ill", "late"], "is empty in 37 of 40 rows"),
    ],
)
def test_an_unlikely_last_column_must_be_named_as_the_target(name, cells, cause, in_parts):
    frame = pl.DataFrame({"x": [1, 2] * 20, "y": LABELS, name: cells})
    for fit in (read, in_parts):
        with pytest.raises(GaintreeError, match=f"'{name}', {cause}.*--target"):
            fit(frame)
    assert read(frame, name)[0].schema.target.name == name
    assert read(frame, ignore=name)[0].schema.target.name == "y"


def test_a_first_row_of_amounts_with_units_is_data(write):
    rows = [f"car {chr(97 + n)},{n}.45万公里,{n + 2}.3万\n" for n in range(9)]
    assert read(write("".join(rows)))[0].n_rows == 9
    assert read(write("".join(["车型,2023年里程,价格\n", *rows])))[0].schema.target.name == "价格"
