"""What a column means: markers among text, units, times, codes, counters and free text."""

from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree import GaintreeError
from gaintree.table import read_dataset
from tests.table.helpers import contents, one_column, read, score

long_too = pytest.mark.parametrize("repeats", [1, 150])


@long_too
@pytest.mark.parametrize(
    ("cells", "beside", "expected", "said"),
    [
        (["p", " ?"], ["u", "v"], ["p", None], "Read '?' as missing"),
        (["p", "NA"], ["1", "NA"], ["p", None], "Read 'NA' as missing"),
        (["p", "-"], ["-", "v"], ["p", None], "Read '-' as missing"),
        (["EU", "NA"], ["1", "?"], ["EU", "NA"], "missing_values=['NA']"),
        (["+", "-"], ["-", "1"], ["+", "-"], "missing_values=['-']"),
        (["有", "无"], ["无", "1"], ["有", "无"], ""),
        (["Basic", "None"], ["None", "v"], ["Basic", "None"], ""),
    ],
)
def test_markers_among_text(cells, beside, expected, said, repeats):
    data = pl.DataFrame({"x": cells * repeats, "z": beside * repeats, "y": ["a", "b"] * repeats})
    dataset, notices = read(data)
    assert contents(dataset)["x"][2] == expected * repeats
    assert said in notices if said else not notices
    assert score({"x": cells, "z": beside}, dataset.schema)[0][0] == expected
    assert contents(read(data, categorical="x")[0])["x"][2] == cells * repeats


@long_too
def test_missing_values_serve_every_kind_of_column_and_later_rows(repeats):
    data = {
        "whole": [1, 999, 3],
        "written": ["1,5", "999,0", "tbd"],
        "text": ["p", "tbd", "999"],
        "day": ["1970-01-02", "tbd", "9999-12-31"],
        "y": ["a", "b", "a"],
    }
    expected = [[1, None, 3], [1.5, None, None], ["p", None, None], [86400, None, None]]
    frame = pl.concat([pl.DataFrame(data)] * repeats)
    dataset = read(frame, missing_values=["tbd", 999, "9999-12-31"])[0]
    assert [cells[:3] for _, _, cells in contents(dataset).values()][:4] == expected
    assert score(data, dataset.schema) == (expected, [])
    assert score(data, dataset.schema, missing_values="p")[0][2] == [None] * 3
    assert read(frame, missing_values=["b", "tbd"])[0].n_rows == 2 * repeats


def test_a_missing_number_in_an_array_and_in_one_row():
    x = np.array([[1.0], [2], [8], [9], [999], [999]])
    model = gt.fit(x, list("aabbaa"), "cart", missing_values=999)
    assert model.predict(np.array([[999.0], [998]])).tolist() == ["a", "b"]
    assert [model.predict_one({"x0": value}) for value in (999, 999.0, 998)] == ["a", "a", "b"]
    assert "x0 is missing" in str(model.explain({"x0": 999}))


@long_too
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["92 bhp", "103.5 BHP", "null bhp", "0", "?"], [92, 103.5, None, 0, None]),
        (["125K", "70K"], [125, 70]),
        ([" 36 months", "1 month"], [36, 1]),
        (["1,200.5 sq ft", "-3 sq ft"], [1200.5, -3]),
        (["1,5 m²", "20 m²"], [1.5, 20]),
        (["25岁", "３０岁"], [25, 30]),
        (["36.6℃", "38℃"], [36.6, 38]),
        (["9:05", "17:30:15", "12:10 AM", "5:00 pm", "NA"], [32700, 63015, 600, 61200, None]),
    ],
)
def test_units_and_times_are_numbers(cells, numbers, repeats):
    column, values, _ = one_column(pl.Series(cells * repeats))
    assert values == numbers * repeats
    assert one_column(cells, numeric="x")[1] == numbers
    assert column.kind == ("time" if ":" in cells[0] else "number")


@long_too
@pytest.mark.parametrize(
    "cells",
    [
        ["5 kg", "300 g"],
        ["125K", "70K", "900"],
        ["5 m", "5 ms", "7 m"],
        ["1 year", "2 years", "10+ years"],
        ["4th", "5th"],
        ["12:30", "45:10", "13:00"],
        ["100000000000000000", "100000000000000001"],
        ["008.45", "8.45", "250.01"],
        ["1", "2", "3", "1,2", "1,3"],
        ["1", "1,2,4", "2,4"],
    ],
)
def test_what_would_lose_its_meaning_as_a_number_is_a_category(cells, repeats):
    assert one_column(pl.Series(cells * max(repeats, 2)))[1] == cells * max(repeats, 2)


def test_commas_are_choices_beside_decimal_points_and_decimals_beside_decimal_commas():
    data = {"x": ["1,3", "4,5", "2"], "y": list("aba")}
    assert contents(read({"w": ["5.5", "6", "7"], **data})[0])["x"][2] == data["x"]
    assert contents(read({"w": ["5,5", "6", "7"], **data})[0])["x"][2] == [1.3, 4.5, 2]


def test_padded_decimals_are_numbers_and_long_integers_stay_apart():
    assert one_column(["008.45", "012.30", "12.5"])[1] == [8.45, 12.3, 12.5]
    keys, labels = np.array([10**17, 10**17 + 1] * 10), ["a", "b"] * 10
    for data in ({"k": keys}, keys[:, None]):
        assert gt.fit(data, labels, "cart").predict(data).tolist() == labels


def test_another_unit_in_new_rows_is_an_error():
    schema = read({"x": ["5 g", "7 g"], "y": [1, 2]})[0].schema
    assert score({"x": ["6g", 8, "9"]}, schema)[0] == [[6, 8, 9]]
    with pytest.raises(GaintreeError, match="numbers of 'g', but contains '6 kg'"):
        score({"x": ["6 kg"]}, schema)


def test_a_target_with_units_is_a_measurement_only_if_it_has_many_values():
    assert read({"y": ["36 months", "60 months"]})[0].schema.classes == ("36 months", "60 months")
    assert read({"y": [f"{n} kg" for n in range(30)]})[0].target.tolist() == list(range(30))


@pytest.mark.parametrize("algorithm", ["compact", "cart", "c45", "rules"])
def test_thresholds_print_as_times(algorithm, tmp_path):
    data = pd.DataFrame({"t": [time(h, 30) for h in range(24)] * 5})
    data["y"] = ["late" if each.hour > 16 else "ok" for each in data["t"]]
    gt.fit(data, algorithm=algorithm).save(tmp_path / "model.json")
    model, cut = gt.load(tmp_path / "model.json"), "16:30" if algorithm == "c45" else "17:00"
    assert f" {cut}" in str(model) and f" {cut}" in str(model.rules())
    assert "t = 18:05" in str(model.explain({"t": "6:05 PM"}))
    assert model.predict_one({"t": time(18)}) == "late"
    assert next(iter(gt.rank(data))).cuts[0][:2] in ("16", "17")


def test_row_counters():
    noise, labels = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3], list("aaaaabbbbb")
    for start in (0, 1):
        data = {"X": range(start, start + 10), "z": noise, "y": labels}
        dataset, notices = read(data)
        assert (list(contents(dataset)), "row counters" in notices) == (["z", "y"], True)
    assert read_dataset(data | {"y": [None, *labels[1:]]})[1].left_out == {"X": "row counter"}
    assert read_dataset(data | {"X": [1, 2, *range(4, 12)]})[1].left_out == {"X": "row counter"}
    assert gt.fit(np.array([range(10), noise], float).T, labels).columns == ["x1"]
    for kept, options in [
        (data, {"numeric": "X"}),
        (data, {"ignore": "z"}),
        (data | {"X": range(2000, 2010)}, {}),
        (data | {"X": [2, 1, *range(3, 11)]}, {}),
    ]:
        assert "X" in contents(read(kept, **options)[0])
    *_, last = gt.rank(data)
    assert (last.column, last.note, last.cuts) == ("X", "identifier", None)
    assert last.split_info == pytest.approx(np.log2(10))


@pytest.mark.parametrize("sentence", ["asked about order {} again", "客户询问第{}号订单的进度"])
@pytest.mark.parametrize("stock", [4, 9])
def test_free_text_is_left_out(sentence, stock):
    notes = ["no contact" if row % 10 < stock else sentence.format(row) for row in range(300)]
    data = {"notes": notes, "x": [1, 2, 3] * 100, "y": ["a", "b"] * 150}
    assert read_dataset(data)[1].left_out == {"notes": "free text"}
    assert gt.rank(data).columns == ["x"]
    assert "notes" in contents(read(data, categorical="notes")[0])


def test_long_answers_that_repeat_are_not_free_text():
    answers = [f"I agree with statement number {row % 12}" for row in range(60)]
    assert not read_dataset({"answer": answers, "y": ["a", "b"] * 30})[1].left_out


def test_a_class_per_row_is_refused_unless_it_is_asked_for():
    data = {"x": [1, 2] * 20, "y": [f"hi.|{row}" for row in range(40)]}
    with pytest.raises(GaintreeError, match="target 'y' looks wrong: it has 40 classes in 40"):
        read(data)
    assert len(read(data, task="classification")[0].schema.classes) == 40


def test_labels_that_never_match_are_refused(write):
    model = gt.fit({"x": [1, 2] * 5, "y": ["hi", "lo"] * 5})
    path = write("x,y\n" + "1,hi.\n2,lo.\n" * 20_000)
    for options in ({}, {"memory_limit": "1MB"}):
        with pytest.raises(
            GaintreeError, match=r"has 'hi\.', 'lo\.', but the model has 'hi', 'lo'"
        ):
            gt.evaluate(model, path, **options)
