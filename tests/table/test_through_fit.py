"""Awkward tables, from a file through every learner to predictions and a saved model."""

import pytest

import gaintree as gt
from gaintree.table import read_labelled

CASES = {
    "precision": ([1700000001 + n for n in range(6)], "aaabbb"),
    "small units": ([f"{n}e-7" for n in range(1, 7)], "aaabbb"),
    "a stray marker": ([1, 2, 3, "?", 7, 8, 9], "aaabbbb"),
    "a marker that is a value": (["NA", "NA", "EU", "APAC"], "aabb"),
    "leading zeros": (["00501", "00501", "501", "501"], "aabb"),
    "case that matters": (["AA", "Aa", "aa"], "abc"),
    "dates": ([f"2024-01-0{n}" for n in range(1, 7)], "aaabbb"),
    "day first": ([f"{n}/01/2024" for n in range(10, 16)], "aaabbb"),
    "chinese": (list("晴晴雨雨"), "aabb"),
}


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize("case", CASES)
def test_a_separable_column_is_learned_and_survives_saving(case, algorithm, write, tmp_path):
    cells, labels = CASES[case][0] * 5, CASES[case][1] * 5
    rows = [
        f"R{n},{cell},{label}\n" for n, (cell, label) in enumerate(zip(cells, labels, strict=True))
    ]
    path = write("id,x,y\n" + "".join(rows))
    gt.fit(path, algorithm=algorithm).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert list(model.columns) == ["x"]
    assert "".join(model.predict(path)) == labels
    assert "".join(model.predict_one({"x": cell}) for cell in cells) == labels


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_a_flag_is_not_a_constant(algorithm, write):
    path = write("flag,y\n" + "Y,a\n,b\n" * 4)
    assert "".join(gt.fit(path, algorithm=algorithm).predict(path)) == "ab" * 4


def test_a_binned_target_is_saved_with_its_cuts(tmp_path):
    data = {"x": [1, 2, 3, 4], "y": [10, 20, 30, 40]}
    gt.fit(data, algorithm="cart", bins={"y": [25]}).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert list(model.predict(data)) == ["<25", "<25", ">=25", ">=25"]
    assert read_labelled(data, model.fitted.schema, [0]).target.tolist() == [0, 0, 1, 1]
