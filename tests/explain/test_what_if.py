"""Each suggestion gives its answer, and trying every change finds none that is shorter."""

import pickle
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.explain import what_if

VALUES = {
    "count": [0, 1, 2, 3, 4],
    "rate": [0.15, 0.2, 0.25, 0.4],
    "plan": ["a", "b", "c", "d"],
    "day": [date(2024, 2, 27) + timedelta(days) for days in range(4)],
    "start": [time(8), time(8, 1), time(17, 30)],
    "term": ["12 months", "24 months", "36 months"],
}
CASES = {
    "compact": {},
    "id3": {"algorithm": "id3", "max_depth": 4},
    "bins": {"algorithm": "id3", "max_depth": 3, "bins": {"rate": [0.2, 0.3], "count": [2]}},
    "c45": {"algorithm": "c45"},
    "cart": {"algorithm": "cart", "max_depth": 5},
    "costs": {"algorithm": "c45", "costs": {("high", "low"): 4}},
    "rules": {"algorithm": "rules"},
    "regression": {"algorithm": "cart", "max_depth": 4, "target": "amount"},
}


def table(seed, n_rows=250):
    random = np.random.default_rng(seed)
    places = {name: random.integers(len(values), size=n_rows) for name, values in VALUES.items()}
    amount = sum(random.permutation(len(VALUES[name]))[at] > 0 for name, at in places.items())
    rows = [
        {n: None if random.random() < 0.06 else VALUES[n][at[row]] for n, at in places.items()}
        for row in range(n_rows)
    ]
    labels = np.array(["low", "middle", "high"])[np.digitize(amount, [4, 6])]
    return rows, {"label": labels, "amount": amount + random.random(n_rows)}


def fewest_by_trying(model, row):
    answer = model.predict_one(row)
    for count in range(1, len(VALUES) + 1):
        for names in combinations(model.used_columns, count):
            for values in product(*(VALUES[name] for name in names)):
                if model.predict_one(row | dict(zip(names, values, strict=True))) != answer:
                    return count


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", CASES)
def test_suggestions_hold_and_are_the_fewest(case, seed):
    (rows, targets), options = table(seed), dict(CASES[case])
    model = gt.fit(rows, targets[options.pop("target", "label")], **options)
    strangers = [dict.fromkeys(VALUES), rows[0] | {"plan": "new", "count": 1e9, "rate": -np.inf}]
    for row in [*rows[:25], *strangers]:
        why, fewest = model.explain(row), fewest_by_trying(model, row)
        assert why.what_if
        for each in why.what_if:
            assert model.predict([row | each.changes])[0] == each.prediction != why.prediction
            assert len(each.changes) == len(why.what_if[0].changes) <= fewest
            if None not in each.changes.values() and case == "rules":
                assert len(each.changes) == fewest


@pytest.mark.parametrize("case", ["id3", "c45", "rules"])
def test_a_row_may_lack_columns(case):
    rows, targets = table(0)
    model, n_tried = gt.fit(rows, targets["label"], **CASES[case]), 0
    for row, lacking in product([row for row in rows if None not in row.values()][:12], VALUES):
        row = {name: value for name, value in row.items() if name != lacking}
        try:
            why = model.explain(row)
        except gt.GaintreeError:
            continue
        for each in why.what_if:
            n_tried += 1
            assert model.predict_one(row | each.changes) == each.prediction != why.prediction
    assert n_tried > 10


@pytest.mark.parametrize(
    ("values", "down", "up"),
    [
        ([1, 4, 9, 30], 6, 7),
        ([0.1, 0.2, 0.5, 0.9], 0.3, 0.4),
        ([100.25, 5000.5, 7000.75, 9000], 6000.62, 6000.63),
        ([0.1234567891, 2.718281828, 3.141592653, 9.87654321], 2.92, 2.93),
        ([date(2024, 1, day) for day in (1, 10, 13, 30)], "2024-01-11", "2024-01-12"),
        ([time(7), time(8, 58), time(9, 3), time(12)], "09:00", "09:01"),
        (["1 kg", "4 kg", "9 kg", "30 kg"], 6, 7),
    ],
)
def test_values_are_those_a_person_would_type(values, down, up):
    model = gt.fit({"x": values, "y": list("aabb")}, algorithm="cart")
    for own, expected in ((values[-1], down), (values[0], up)):
        (only,) = model.explain({"x": own}).what_if
        assert repr(only.changes) == repr({"x": expected})


def test_a_float32_stays_on_its_side():
    model = gt.fit({"x": [0.1, 0.3], "y": ["a", "b"]}, algorithm="cart")
    row = np.array([[0.3]], np.float32)
    row[0, 0] = model.explain(row).what_if[0].changes["x"]
    assert model.predict(row)[0] == "a"


def test_a_missing_marker_is_never_suggested():
    rows = {"x": [1, 998, 1000, 2000], "y": list("aabb")}
    model = gt.fit(rows, algorithm="cart", missing_values=[999])
    assert model.explain({"x": 1500}).what_if == [gt.WhatIf({"x": 998}, "a")]


def test_filling_and_emptying():
    days = ["2024-03-01", "2024-03-05", None, None]
    model = gt.fit({"ended": days, "y": list("aabb")}, algorithm="cart")
    assert model.explain({"ended": days[0]}).what_if == [gt.WhatIf({"ended": None}, "b")]
    assert model.explain({"ended": None}).what_if == [gt.WhatIf({"ended": "2024-03-03"}, "a")]


def test_a_number_goes_up_and_down():
    model = gt.fit({"x": [1, 2, 3, 4], "y": [10.0, 20.5, 50.0, 90.0]}, algorithm="cart")
    found = model.explain({"x": 2}).what_if
    assert found == [gt.WhatIf({"x": 3}, 50), gt.WhatIf({"x": 1}, 10)]


def test_without_ranges_as_in_format_1():
    model = gt.Model(replace(gt.fit(gt.example("weather"), algorithm="id3").fitted, ranges={}))
    row = {"outlook": "sunny", "humidity": 90, "windy": False}
    assert gt.WhatIf({"humidity": 77}, "yes") in model.explain(row).what_if


def test_too_many_blends_still_give_true_suggestions(monkeypatch):
    monkeypatch.setattr(what_if, "_MOST_BLENDED_STEPS", 1)
    rows, targets = table(0)
    model, row = gt.fit(rows, targets["label"], "c45"), dict.fromkeys(VALUES)
    why = model.explain(row)
    assert why.what_if
    for each in why.what_if:
        assert model.predict_one(row | each.changes) == each.prediction != why.prediction


def test_it_waits_until_asked_and_is_printed(tmp_path, capsys, monkeypatch):
    model = gt.fit(gt.example("weather"), algorithm="c45")
    with monkeypatch.context() as patch:
        patch.delattr(what_if, "_Search")
        why = model.explain(pd.Series({"outlook": "sunny", "humidity": 85, "windy": False}))
    first = {"changes": {"humidity": 75}, "prediction": "yes"}
    assert pickle.loads(pickle.dumps(why)).to_dict()["what_if"][0] == first
    model.save(path := tmp_path / "model.json")
    with pytest.raises(SystemExit):
        main(["predict", str(path), "--row", "outlook=sunny", "--row", "humidity=85"])
    assert "humidity = 75 (now 85) -> yes" in capsys.readouterr().out
    assert gt.fit({"x": [1, 2], "y": ["a", "a"]}).explain({}).what_if == []
