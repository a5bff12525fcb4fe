"""Leaks, dates that a model rests on, and scoring beyond the training range."""

import json
import warnings
from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.learn.checks.leakage import find_leaks
from gaintree.table import read_dataset
from tests import shared_data

LEARNERS = ["compact", "id3", "c45", "cart", "rules"]


def notices(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments, **options)
    return [str(each.message) for each in caught if each.category is gt.GaintreeWarning]


def customers(n_rows=400, rate=0.3, seed=0):
    random = np.random.default_rng(seed)
    left = random.random(n_rows) < rate
    tenure = random.integers(1, 60, n_rows) + 12 * ~left
    plan = random.choice(list("abc"), n_rows)
    return pd.DataFrame({"tenure": tenure, "plan": plan, "left": left}), left, random


def cautions(table, target="left", algorithm="cart", **options):
    return [
        tuple(field for field in each if field is not None)
        for each in gt.fit(table, target, algorithm, **options).cautions
    ]


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_every_leak_is_named_although_the_model_needs_only_one(algorithm):
    table, left, random = customers()
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 400), "D")
    table["cancelled"] = days.where(left)
    table["refund"] = np.where(left, random.uniform(5, 90, 400), 0)
    table["status"] = np.where(left, random.choice(["moved", "price"], 400), "active")
    expected = [("filled", "cancelled"), ("leak", "refund"), ("leak", "status")]
    assert cautions(table, algorithm=algorithm) == expected
    said = notices(gt.fit, table, "left", algorithm)
    assert [sum(name in each for each in said) for _, name in expected] == [1, 1, 1]
    assert not cautions(table, algorithm=algorithm, ignore=[name for _, name in expected])


def test_a_leak_need_not_be_perfect():
    table, left, random = customers(2000)
    is_slip = random.random(2000) < 0.005
    assert cautions(table.assign(score=(left ^ is_slip) + random.random(2000))) == [
        ("leak", "score")
    ]
    reason = np.where(left & (random.random(2000) < 0.7), "price", None)
    assert cautions(table.assign(reason=reason)) == [("filled", "reason")]
    paid = np.where(left, np.nan, random.random(2000))
    assert cautions(table.assign(paid=paid)) == [("filled", "paid")]


def test_a_gap_in_part_of_one_class_is_no_leak():
    amount = np.random.default_rng(0).random(36)
    amount[:11] = np.nan
    table = {"amount": amount, "plan": list("pq") * 18, "left": [True] * 18 + [False] * 18}
    assert not find_leaks(read_dataset(table, "left")[0])


def test_a_rare_class_survives_the_sample():
    table, left, _ = customers(40_000, rate=0.001)
    assert cautions(table.assign(case=np.where(left, 1.0, np.nan)), max_depth=2) == [
        ("filled", "case")
    ]
    assert not cautions(table, max_depth=2)


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_regression(algorithm):
    table, claimed, random = customers()
    table["price"] = np.exp(random.normal(table.tenure / 30, 1))
    assert not cautions(table, "price", algorithm)
    assert cautions(table.assign(tax=(table.price / 5).round(2)), "price", algorithm) == [
        ("leak", "tax")
    ]
    claims = table.assign(price=table.price * claimed, left=np.where(claimed, "fire", None))
    assert cautions(claims, "price", algorithm) == [("filled", "left")]


def test_counts_are_evidence_and_copies_are_not():
    counts = pd.DataFrame(
        [(p, s, s == "closed", 90) for p in "ab" for s in ("open", "closed")]
        + [("a", "open", True, 1)],
        columns=["plan", "status", "left", "n"],
    )
    assert cautions(counts, weights="n") == [("leak", "status")]
    assert not cautions(counts[:4], ignore=["n"])
    table, _, random = customers(100)
    assert not cautions(pd.concat([table.assign(tenure=random.random(100))] * 5))


@pytest.mark.parametrize("seed", range(20))
def test_noise_is_no_leak(seed):
    table, _, random = customers(40, 0.5, seed)
    table["tenure"] = np.where(random.random(40) < 0.5, np.nan, random.random(40))
    table["town"] = random.integers(0, 25, 40).astype(str)
    assert not find_leaks(read_dataset(table, "left", categorical=["town"])[0])


@pytest.mark.shared_data
def test_public_tables_and_lessons_raise_no_false_alarm():
    names = shared_data.names("tables/*.json") + shared_data.names("noisy/*.json")
    lessons = [*shared_data.DATA.glob("textbooks/*.csv"), *shared_data.DATA.glob("worked/*.csv")]
    tables = {name: shared_data.table(name) for name in names} | {p.stem: p for p in lessons}
    found = {name: find_leaks(read_dataset(table)[0]) for name, table in tables.items()}
    assert {name: each for name, each in found.items() if each} == {
        "autos": [gt.Caution("subjects", "length")],  # it lists several versions of each car
        "mushroom": [gt.Caution("leak", "odor")],
    }


def test_other_front_doors_say_it_once(tmp_path):
    table, left, _ = customers()
    table["status"] = np.where(left, "closed", "open")
    for said in (
        notices(gt.cross_validate, table, "left", 3, "cart"),
        notices(gt.compare, table, "left", 2, ["id3", "c45"]),
        notices(gt.report, table, "left", tmp_path / "page.html", folds=2, algorithm="cart"),
        notices(gt.CARTClassifier().fit, table.drop(columns="left"), left),
    ):
        assert (
            sum("status alone predicts the target almost perfectly" in each for each in said) == 1
        )


def flights(first_day, n_days, n_rows=600):
    random = np.random.default_rng(0)
    days = first_day + np.arange(n_rows) * n_days // n_rows
    late = random.random(n_rows) < np.where(days > 150, 0.85, 0.1)
    dates = [date(2013, 1, 1) + timedelta(int(day)) for day in days]
    return pd.DataFrame({"day": dates, "gate": random.choice(list("ab"), n_rows), "late": late})


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_model_that_rests_on_a_date(algorithm, tmp_path):
    gt.fit(flights(0, 273), "late", algorithm).save(tmp_path / "model.json")
    model, later = gt.load(tmp_path / "model.json"), flights(273, 90)
    assert model.cautions == [gt.Caution("date", "day")]
    for call in (model.predict, model.predict_proba, model.apply, lambda t: gt.evaluate(model, t)):
        (said,) = notices(call, later)
        assert "100% of the rows, day lies" in said
        assert "2013-01-01 to 2013-09-30" in said
        assert not notices(call, flights(200, 120))
    assert not notices(model.predict, later[:1])
    assert not notices(model.predict_one, later.iloc[0].to_dict())


@pytest.mark.parametrize(("n_beyond", "is_said"), [(2500, False), (2501, True)])
def test_most_means_more_than_half(n_beyond, is_said):
    x = np.random.default_rng(0).random((2000, 3)).astype(np.float32)
    estimator = gt.CARTRegressor(max_depth=3).fit(x, x[:, 0] + x[:, 1])
    new = np.full((5000, 3), [0.5, np.nan, 99], np.float32)
    new[:n_beyond, 0] = -3
    assert len(notices(estimator.predict, new)) == is_said


def test_a_table_in_parts_is_judged_whole(tmp_path, capsys):
    model = gt.fit(flights(0, 273), "late", "cart", max_depth=1)
    model.save(tmp_path / "model.json")
    for n_later in (1, 3):
        (folder := tmp_path / f"later {n_later}").mkdir()
        for part in range(4):
            flights(300 * (part < n_later), 50).to_parquet(folder / f"{part}.parquet")
        for said in (notices(model.predict, folder), notices(gt.evaluate, model, folder)):
            assert ["In 75% of the rows" in each for each in said] == [True] * (n_later == 3)
        with pytest.raises(SystemExit):
            main(["predict", str(tmp_path / "model.json"), str(folder)])
        assert capsys.readouterr().err.count("training range") == (n_later == 3)


def test_growing_in_parts_finds_the_same(tmp_path, monkeypatch):
    table, left, random = customers(8000)
    table["refund"] = np.where(left & (table.tenure > 9), random.random(8000), np.nan)
    for part in range(2):
        table[part::2].to_parquet(tmp_path / f"{part}.parquet")
    monkeypatch.setattr("gaintree.partitioned.fitting.is_small", lambda *_: False)
    whole, parts = (gt.fit(data, "left", "cart", max_depth=2) for data in (table, tmp_path))
    assert parts.cautions == whole.cautions == [gt.Caution("filled", "refund")]
    assert parts.fitted.ranges == whole.fitted.ranges != {}


def test_saved_ranges_tell_no_rows_value(tmp_path):
    random = np.random.default_rng(0)
    table = {
        "pay": [18_237.55, 431_902.17, *random.uniform(2e4, 2e5, 198).round(2)],
        "born": [date(1941, 3, 17) + timedelta(100 * int(i)) for i in random.permutation(200)],
        "start": [time(7 + int(i) // 60, int(i) % 60) for i in random.integers(5, 170, 200)],
        "unused": [7.5] * 200,
        "y": random.choice(["a", "b"], 200),
    }
    gt.fit(table, "y", "cart").save(path := tmp_path / "model.json")
    saved = json.loads(path.read_text())
    assert saved["ranges"].keys() == {"pay", "born", "start"}
    assert saved["ranges"]["pay"] == {"low": 10_000, "high": 440_000, "step": 0.01}
    assert saved["ranges"]["start"] == {"low": 7 * 3600, "high": 10 * 3600, "step": 60}
    assert saved["ranges"]["born"]["low"] == (date(1941, 3, 1) - date(1970, 1, 1)).days * 86_400
    saved["ranges"]["born"]["high"] = 1e18
    path.write_text(json.dumps(saved))
    with pytest.raises(gt.GaintreeError, match="damaged"):
        gt.load(path)
