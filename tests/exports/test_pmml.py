"""The PMML export, scored by pypmml and JPMML, answers as `predict` does."""

import random
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree.language import speaking
from gaintree.model.tree import STOP
from tests.editing.tables import rows_of
from tests.editing.test_random_edits import edit_at_random
from tests.exports.cases import LEARNERS, SPECIAL, chain, random_case, special_case
from tests.exports.pmml_runner import EVALUATORS, assert_agrees, by_jpmml, by_pypmml, in_pypmml
from tests.exports.test_same_answers import real_case
from tests.references import with_table

TEXTS = [
    " lead", "trail ", "two  spaces", "one space", 'say "hi"', '"', "\\", 'a\\"b', "<a>&amp;]]>",
    "tab\there", "cr\rlf\n.", "\x0bvt", "nul\x00.", "\ue000", "%s %r", "晴 😀", "$1", "1e3", "NaN!",
]  # fmt: skip


@pytest.mark.parametrize("name", LEARNERS)
def test_random_tables(name):
    assert_agrees(*random_case(name))


@pytest.mark.parametrize("name", SPECIAL)
def test_special_tables(name):
    assert_agrees(*special_case(name))


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [with_table("soybean", "c45"), with_table("credit-g", "cart"), with_table("vote", "rules")],
)
def test_real_tables(name, algorithm):
    assert_agrees(*real_case(name, algorithm))


@pytest.mark.parametrize(
    ("algorithm", "n_classes"), [("compact", 2), ("cart", 0), ("id3", 3), ("c45", 3)]
)
def test_edited_trees_and_leaves_without_rows(algorithm, n_classes):
    rng, rows = random.Random(n_classes), rows_of(0, n_classes=n_classes)
    editor = gt.edit(rows, "y", holdout=0, algorithm=algorithm, ignore=["w"]).grow(max_depth=3)
    table = pl.DataFrame(rows)
    if algorithm != "c45":  # which keeps its blend
        for _ in range(12):
            with suppress(gt.GaintreeError):
                edit_at_random(editor, rng)
        leaf, given = int(editor.model.apply(table)[0]), editor.model.predict(table)[0]
        editor.answer(leaf, next(a for a in editor.model.classes or [-7.5] if a != given))
    assert_agrees(editor.model, table)
    renewed = editor.model.refresh(rows[:2])
    assert not renewed.fitted.has_rows.all()
    assert_agrees(renewed, table)
    assert 'recordCount="0.0"' in gt.export(renewed, "pmml")


@pytest.mark.parametrize("algorithm", ["id3", "cart", "c45"])
def test_categories_and_classes_stay_text(algorithm):
    labels = [" a", 'b"', "c\\", "<d>&", "100%\ne"]
    x = pl.Series(TEXTS * 4, dtype=pl.Enum(TEXTS))
    y = pl.Series([labels[i % 5] for i in range(len(TEXTS))] * 4, dtype=pl.Enum(labels))
    model = gt.fit(pl.DataFrame({"x": x, "y": y}), algorithm=algorithm)
    assert model.n_leaves >= 5
    assert_agrees(model, pl.DataFrame({"x": [*TEXTS, "other", None, ""]}))


def test_spaces_around_a_category_are_trimmed():
    table = {"x": [" p", " q", " ?"] * 3, "y": list("abc") * 3}
    new = pl.DataFrame({"x": ["p", " q  ", " ?", "?", "  ", "r"]})
    assert_agrees(gt.fit(table, algorithm="id3"), new)


@pytest.mark.parametrize("table", [{"x\x1b": [1, 2], "y": ["a", "b"]}, {"y": ["a\x01b", "c"]}])
def test_a_name_that_xml_cannot_hold_is_refused(table):
    with pytest.raises(gt.GaintreeError, match=r"U\+00(1B|01).*Rename"):
        gt.export(gt.fit({"z": [0, 0 if len(table) > 1 else 1], **table}, algorithm="cart"), "pmml")


def test_its_own_fields_give_way_to_columns():
    names = ["x", "category(x)", "predicted_y", "node", "share(1)"]
    rng = np.random.default_rng(0)
    table = pl.DataFrame({name: rng.choice(["p", "q"], 200) for name in [*names, "y"]})
    model = gt.fit(table, algorithm="cart")
    assert model.used_columns == names
    assert_agrees(model, table)


@pytest.mark.parametrize("scored", EVALUATORS)
def test_dates_are_read_to_the_microsecond(scored):
    rng, epoch = np.random.default_rng(0), datetime(1970, 1, 1)
    moments = [
        epoch + timedelta(int(day), microseconds=int(part))
        for day, part in rng.integers([-700_000, 0], [2_900_000, 86_400_000_000], (300, 2))
    ]
    moments += [datetime(y, 3, 1) - timedelta(d) for y in (1900, 2000, 2024, 2100) for d in (0, 1)]
    texts = [moment.isoformat("T" if moment.day % 2 else " ") for moment in moments]
    texts += ["2024-02-29", " 2024-02-29 09:30", "2024-01-01T00:00:00Z"]
    texts += [f"2024-01-01T08:00:00{zone}" for zone in ("+08:00", "-0330", "-00:30", "+05")]
    read = [datetime.fromisoformat(text.strip()) for text in texts]
    expected = [
        (m.replace(tzinfo=None) - (m.utcoffset() or timedelta()) - epoch).total_seconds()
        for m in read
    ]
    shown = (
        '<OutputField name="s" optype="continuous" dataType="double" feature="transformedValue">'
        '<FieldRef field="seconds(x)"/></OutputField></Output>'
    )
    document = gt.export(special_case("dates as text")[0], "pmml").replace("</Output>", shown)
    assert scored(document, {"x": texts})["s"] == expected
    assert scored(document, {"x": ["NA", ""]})["s"] == [None] * 2
    for text in ("3/4/2024", "20240304", "2024-02-30", "2023-02-29", "1900-02-29", "2024-11-31"):
        if scored is by_jpmml:
            with pytest.raises(ValueError, match="NumberFormatException"):
                scored(document, {"x": [text]})
        else:
            assert scored(document, {"x": [text]})["s"] == [None]


def test_a_dataframe_of_dates_goes_through_pypmml():
    days = [datetime(1970, 1, 1) + timedelta(day) for day in (-30_000, -400, -1, 0, 1, 90, 20_000)]
    days += [datetime(2024, 3, 1, 9, 30, second, 250_000) for second in range(3)]
    frame = pd.DataFrame({"x": [*days, None] * 2, "y": list("abcdefghijk") * 2})
    model = gt.fit(frame, algorithm="cart")
    scores = in_pypmml(gt.export(model, "pmml")).predict(frame)
    assert scores["predicted_y"].tolist() == model.predict(frame).tolist() == frame["y"].tolist()


def test_a_deep_tree_nests_little_and_its_splits_still_answer():
    model, table = chain(200)
    tree = model.fitted.shape
    stops = np.where(np.arange(tree.n_nodes) > 150, STOP, 1).astype(tree.missing_to.dtype)
    model = gt.Model(replace(model.fitted, shape=replace(tree, missing_to=stops)))
    assert tree.n_children[model.apply(table)[-1]] and model.apply(table)[-1] > 150
    assert_agrees(model, table)
    generation, depth = [ElementTree.fromstring(gt.export(model, "pmml"))], 0
    while generation:
        generation, depth = [child for parent in generation for child in parent], depth + 1
    assert depth < 60


def test_too_many_probabilities_are_refused(monkeypatch):
    monkeypatch.setattr("gaintree.exports.pmml.document._MAX_CELLS", 10)
    with pytest.raises(gt.GaintreeError, match="max_leaves"):
        gt.export(random_case("cart")[0], "pmml")


@pytest.mark.parametrize("format", ["pmml", "onnx", "python", "javascript", "c"])
@pytest.mark.parametrize("name", ["compact", "rules", "cart-regression"])
def test_files_for_programs_are_the_same_in_every_language(name, format):
    model = random_case(name)[0]
    with speaking("zh"):
        written = gt.export(model, format)
    assert written == gt.export(model, format)


@pytest.mark.parametrize("algorithm", ["cart", "c45", "rules"])
@pytest.mark.parametrize(
    "cells", [["1/13/2020", "1/13/2022"], ["9:30 AM", "17:00"], ["1 kg", "20 kg"]]
)
def test_text_that_cannot_be_read_is_not_missing(cells, algorithm):
    model = gt.fit({"x": cells * 20, "y": list("ab") * 20}, "y", algorithm)
    document, if_missing = gt.export(model, "pmml"), model.predict_one({"x": None})
    assert by_pypmml(document, {"x": ["1/13/2022", "NA"]})["predicted_y"] == [None, if_missing]
    with pytest.raises(ValueError, match="Exception"):
        by_jpmml(document, {"x": ["1/13/2022"]})


def test_a_unit_after_a_decimal_comma():
    cells = ["1,1 kg", "1,5 kg", "1.200 kg", "1.300,5 kg"]
    model = gt.fit({"x": cells * 3}, list("abcd") * 3, "cart")
    assert_agrees(model, pl.DataFrame({"x": cells}))
    assert_agrees(model, pl.DataFrame({"x": [1.401, 1200.0]}))


def test_padded_categories():
    model = gt.fit({"x": ["Paris", "Rome", "Oslo"] * 3}, list("abc") * 3, "cart")
    assert_agrees(model, pl.DataFrame({"x": ["\tParis", "Rome\u00a0", "\u3000OSLO"]}))
