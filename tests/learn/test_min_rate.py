"""Rules for one class, with a floor on the rate at which they hold."""

from datetime import date, timedelta
from itertools import product

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.learn.learners.rules.beam import Goal, RuleFinder
from gaintree.learn.learners.rules.rates import Shrinkage
from gaintree.table import read_dataset


def loans(n_rows, seed=0):
    """Two planted groups default at 90% and at 40%, and the rest at 4%."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt": random.integers(0, 100, n_rows),
            "job": random.choice(["none", "part", "full", "own"], n_rows),
            "age": np.where(random.random(n_rows) < 0.05, np.nan, random.integers(18, 80, n_rows)),
            "noise": random.normal(size=n_rows),
        }
    )
    sure = (table.debt > 70) & table.job.isin(["none", "own"])
    rates = np.where(sure, 0.9, np.where(table.age <= 28, 0.4, 0.04))
    return table.assign(y=np.where(random.random(n_rows) < rates, "bad", "good")), rates


def fit(table, floor, **options):
    return gt.fit(table, "y", "rules", min_rate=floor, **options)


@pytest.mark.parametrize(("floor", "least", "n_rules"), [(0.7, 0.9, 1), (0.3, 0.4, 2)])
def test_it_finds_the_groups_above_the_floor_and_pads_none(floor, least, n_rules):
    model, (new, rates) = fit(loans(4000)[0], floor), loans(5000, seed=1)
    assert model.n_leaves == n_rules
    assert np.mean((model.predict(new) == "bad") == (rates >= least)) > 0.985
    assert (model.fitted.rates().expected[:-1] >= floor).all()


def test_a_rule_below_one_half_answers_its_class_everywhere(tmp_path):
    table, _ = loans(3000)
    fit(table, 0.3).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    answers, program = model.predict(table), {}
    assert (model.predict_proba(table)[answers == "bad", 0] < 0.5).any()
    assert ((answers == "bad") == (model.apply(table) < model.n_leaves)).all()
    exec(gt.export(model, "python"), program)
    for row, answer in zip(table[:40].to_dict("records"), answers, strict=False):
        assert program["predict"](row) == model.predict_one(row) == answer
        assert model.explain(row).prediction == answer
    estimator = gt.RuleSetClassifier(min_rate=0.3).fit(table.drop(columns="y"), table.y)
    assert (estimator.predict(table.drop(columns="y")) == answers).all()


def test_the_default_never_answers_the_class():
    table, _ = loans(2000)
    model = fit(table, 0.93, positive="good")
    is_good = model.predict(table) == "good"
    assert (is_good == (model.apply(table) < model.n_leaves)).all()
    assert (table.y[is_good] == "good").mean() >= 0.93 and is_good.mean() > 0.5


def test_noise_gets_no_rule():
    def notes(seed):
        table = loans(300, seed)[0]
        model = fit(table.assign(y=np.random.default_rng(seed).permutation(table.y)), 0.35)
        return model.notes if len(model.fitted.shape.rules) == 1 else []

    assert sum("No rule for bad" in " ".join(notes(seed)) for seed in range(20)) >= 18


def test_neither_copies_nor_order_change_the_rules():
    table, _ = loans(500)
    rules = fit(table, 0.5).fitted.shape.rules
    assert len(rules) > 1
    assert fit(pd.concat([table] * 3), 0.5).fitted.shape.rules == rules
    assert fit(table[::-1], 0.5).fitted.shape.rules == rules


def test_counts_are_rows():
    counts = [("a", "x", "bad", 700), ("a", "x", "good", 300), ("a", "z", "bad", 100)]
    counts += [("a", "z", "good", 900), ("b", "x", "bad", 50), ("b", "x", "good", 950)]
    table = pd.DataFrame(counts, columns=["p", "q", "y", "n"])
    assert list(fit(table, 0.65, weights="n").predict(table)) == ["bad"] * 2 + ["good"] * 4


def test_one_rare_class_of_three_by_a_date_and_a_float32():
    random = np.random.default_rng(0)
    days, size = random.integers(0, 300, 20_000), random.random(20_000, np.float32).round(2)
    is_fraud = (days > 270) & (size <= np.float32(0.1))
    table = {
        "day": [date(2024, 1, 1) + timedelta(int(day)) for day in days],
        "size": size,
        "y": np.where(is_fraud, "fraud", random.choice(["a", "b", "b"], 20_000)),
    }
    model = fit(table, 0.8, positive="fraud")
    assert (model.predict(table) == np.where(is_fraud, "fraud", "b")).all()
    assert "day > 2024-09-27" in str(model)


def test_limits():
    table, _ = loans(3000)
    assert fit(table, 0.3, max_leaves=1).n_leaves == 1
    assert fit(table, 0.3, max_depth=1).depth == 1
    for least in (600, 0.2):
        rows = fit(table, 0.3, min_samples_leaf=least).fitted.outcomes.rows
        assert len(rows) > 1 and rows.min() >= 600


def test_a_lesson_is_described():
    model = gt.fit(gt.example("weather"), algorithm="rules", positive="yes", min_rate=0.9)
    table = pd.read_csv(gt.example("weather"))
    assert table.play[model.predict(table) == "yes"].tolist() == ["yes"] * 8
    assert "nothing can be validated" in model.notes[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_rate": 60}, "between 0 and 1"),
        ({"algorithm": "cart"}, "is an option of rules"),
        ({"class_weight": "balanced"}, "cannot be combined with class_weight"),
        ({"target": "job"}, "needs a class"),
        ({"positive": "Bad"}, "Did you mean 'bad'"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(gt.GaintreeError, match=words):
        gt.fit(loans(50)[0], **{"algorithm": "rules", "min_rate": 0.6} | options)


@pytest.mark.parametrize("seed", range(10))
def test_a_rule_of_one_test_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    x, kind, y = random.integers(0, 12, 80), random.integers(0, 5, 80), random.random(80) < 0.4
    rows = read_dataset({"x": x, "kind": kind, "y": y}, categorical=["kind"])[0]
    goal = Goal(0.4, 0.4, 0.4, Shrinkage(1e-9), test_penalty=0, least_rows=0, most_tests=1)
    covers = [side for cut in range(11) for side in (x <= cut, x > cut)]
    covers += [np.array(taken)[kind] for taken in product([False, True], repeat=5)]
    best = max((y[cover] - 0.4).sum() for cover in covers if not cover.all())
    draft, merit = RuleFinder(rows).best(np.arange(80), goal)
    assert merit == pytest.approx(best) == (y[draft.rows] - 0.4).sum()
