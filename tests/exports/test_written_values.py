"""Numbers and words as people write them are read by exported code as `predict` reads them."""

import warnings
from dataclasses import replace

import polars as pl
import pytest

import gaintree as gt
from tests.exports.databases import DATABASES, marked
from tests.exports.runners import assert_agrees, python_module, run_node

WRITTEN = {
    "dollars": ["$900", "$1,200.50", "$28,000", "$35,000", "US$1,250,000", "$9,000,000"],
    "brackets": ["(1,200.00)", "(￥4.25)", "12元", "15 元", "￥70", "￥80"],
    "commas": ["0,5", "1,25 €", "1.234,5 €", "2 000,75", "1.000.000,1", "2.000.000,2"],
    "percent": ["0.7%", "5.7%", "13.5 %", "14.07%", "29%", "57%"],
}


def fitted(cells, times=2):
    """C4.5 puts each threshold on a value, so the last bit of it counts."""
    return gt.fit(pl.DataFrame({"x": cells * times, "y": list("aabbcc" * times)}), algorithm="c45")


@pytest.mark.parametrize("runner", marked([*DATABASES, "python", "javascript"]))
@pytest.mark.parametrize("times", [2, 50], ids=["short", "long"])
@pytest.mark.parametrize("name", WRITTEN)
def test_text_and_plain_numbers_get_the_answers_of_predict(runner, name, times):
    model = fitted(WRITTEN[name], times)
    assert model.n_leaves == 3
    # Among percentages, `predict` takes only fractions without the sign.
    numbers = [-0.5, 0.057, 0.2, 1.0] if name == "percent" else [-5.0, 0.057, 1.234, 1200.5, 3e4]
    plain = "0.07" if name == "percent" else "7"
    assert_agrees(runner, model, pl.DataFrame({"x": [*WRITTEN[name], plain, "NA", None]}))
    assert_agrees(runner, model, pl.DataFrame({"x": [*numbers, None]}))


@pytest.mark.parametrize("runner", marked([*DATABASES, "python", "javascript", "c", "onnx"]))
def test_spellings_that_training_merged_get_the_answers_of_predict(runner, tmp_path):
    cells = ["Paris", "paris", "ＲＯＭＥ", "Rome", "Genève", "Gene\u0300ve"]
    fitted(cells).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert model.n_leaves == 3
    assert_agrees(runner, model, pl.DataFrame({"x": [*cells, "Oslo", None]}))


@pytest.mark.parametrize("runner", ["c", "onnx"])
@pytest.mark.parametrize("categorical", [[], ["x"]])
def test_padding_that_training_had_is_known_without_trimming(runner, categorical, tmp_path):
    cells = ["Paris", "\tParis", "Rome\u00a0", "Rome", " Oslo", "Oslo"]
    pl.DataFrame({"x": cells * 2, "y": list("aabbcc" * 2)}).write_csv(tmp_path / "t.csv")
    model = gt.fit(tmp_path / "t.csv", algorithm="cart", categorical=categorical)
    assert model.n_leaves == 3
    assert_agrees(runner, model, pl.DataFrame({"x": [*cells, "PARIS", " "]}))


@pytest.mark.parametrize("runner", ["sqlite", "python", "javascript"])
@pytest.mark.parametrize(
    "cells",
    [*WRITTEN.values(), [f"{day}/03/2024" for day in range(11, 17)]],
    ids=[*WRITTEN, "dates"],
)
def test_a_model_saved_without_forms_reads_its_training_cells(runner, cells):
    model = fitted(cells).fitted
    columns = tuple(replace(column, spellings=()) for column in model.schema.columns)
    older = gt.Model(replace(model, schema=replace(model.schema, columns=columns)))
    assert_agrees(runner, older, pl.DataFrame({"x": cells}))


def test_a_form_holds_no_value(tmp_path):
    fitted([f"{day} Mar 2024" for day in (4, 5, 16, 17, 28, 29)]).save(tmp_path / "model.json")
    assert gt.load(tmp_path / "model.json").fitted.schema.columns[0].spellings == ("1 jan 1111",)


def test_a_comma_that_marks_no_thousands_is_not_dropped():
    model = fitted(WRITTEN["dollars"])
    with pytest.raises(ValueError, match="28000,5"):
        python_module(model)["predict"]({"x": "28000,5"})
    call = "{ try { return model.predict(row) } catch { return null } }"
    assert run_node(gt.export(model, "javascript"), [{"x": "28000,5"}], call) == [None]


@pytest.mark.parametrize(
    ("cells", "format", "is_said"),
    [
        (WRITTEN["percent"], "sql", False),
        (WRITTEN["percent"], "pmml", True),
        (WRITTEN["percent"], "c", True),
        (WRITTEN["commas"], "sql", False),
        ([f"{weight} kg" for weight in range(1, 7)], "pmml", False),
        ([f"2024-03-0{day}" for day in range(1, 7)], "onnx", False),
        ([f"2024-03-0{day}T09:30+08:00" for day in range(1, 7)], "pmml", False),
        ([f"2024年3月{day}日" for day in range(1, 7)], "sql", False),
        ([f"2024年3月{day}日" for day in range(1, 7)], "pmml", True),
        ([f"2024/3/{day}" for day in range(1, 7)] * 40, "python", False),
        ([f"2024/3/{day} 下午 5:30" for day in range(1, 7)] * 40, "python", True),
    ],
)
def test_what_the_code_does_not_read_is_said(cells, format, is_said):
    model = gt.fit(pl.DataFrame({"x": cells, "y": list("aabbcc" * (len(cells) // 6))}))
    with warnings.catch_warnings(record=True, action="always") as said:
        gt.export(model, format)
    assert ["In the training data, 'x'" in str(notice.message) for notice in said] == [
        True
    ] * is_said
