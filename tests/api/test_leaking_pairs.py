"""Two columns that rebuild the target get a caution, and tables made by a rule get none."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.learn.checks.leakage import find_leaks
from gaintree.table import read_dataset
from tests import shared_data

PAIR = gt.Caution("pair", "a", "b")
REBUILT = {
    "sum": lambda t: t.a + t.b,
    "difference": lambda t: t.b - t.a,
    "rounded product": lambda t: (t.a * t.b).round(3),
    "product with changing signs": lambda t: t.a * t.b,
    "ratio": lambda t: t.b / t.a,
    "greater": lambda t: t.a > t.b + 0.1,
    "bands of a ratio": lambda t: np.array(["low", "fair", "high"])[
        np.digitize(t.a / t.b, [0.6, 1.5])
    ],
}
NOT_REBUILT = {
    "corner": lambda t: (t.a > 0.9) & (t.b < 0.1),
    "tiny corner": lambda t: (t.a > 0.98) & (t.b < 0.02),
    "either": lambda t: (t.a > 0.9) | (t.b > 0.9),
    "XOR": lambda t: (t.a > 0.5) ^ (t.b > 0.5),
    "XOR of signs": lambda t: (t.a > 0) ^ (t.b > 0),
    "XOR of flags": lambda t: t.flag ^ t.other_flag,
    "equal grades": lambda t: t.grade == t.other_grade,
    "greater grade": lambda t: t.grade > t.other_grade,
    "grade and number": lambda t: (t.grade == 5) & (t.a > 0.5),
    "steps": lambda t: 5.5 * (t.a > 0.5) + 2 * (t.b > 0.5),
    "noisy sum": lambda t: t.a + t.b + 0.3 * t.unknown,
    "noisy comparison": lambda t: t.a + 0.3 * t.unknown > t.b,
    "one column": lambda t: t.a + t.b / 1000,
}


def table_of(name, n_rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.random((n_rows, 4)), columns=["a", "b", "noise", "unknown"])
    table[["flag", "other_flag"]] = random.integers(0, 2, (n_rows, 2))
    table[["grade", "other_grade"]] = random.integers(1, 6, (n_rows, 2))
    if "signs" in name:
        table[["a", "b"]] -= 0.5
    return table.assign(y=(REBUILT | NOT_REBUILT)[name](table)).drop(columns="unknown")


def pairs(cautions):
    return [caution for caution in cautions if caution.kind == "pair"]


def pairs_among_all_columns(table):
    rows = read_dataset(table)[0]
    return pairs(find_leaks(rows, range(len(rows.schema.columns))))


@pytest.mark.parametrize("name", REBUILT)
@pytest.mark.parametrize("n_rows", [200, 2000, 50_000])
def test_a_small_tree_names_both_columns(name, n_rows):
    for seed in range(3):
        model = gt.fit(table_of(name, n_rows, seed), "y", "cart", max_leaves=8)
        assert model.cautions == [PAIR]


@pytest.mark.parametrize("name", NOT_REBUILT)
@pytest.mark.parametrize("n_rows", [40, 200, 2000, 50_000])
def test_rules_and_noisy_targets_get_no_caution(name, n_rows):
    for seed in range(5):
        assert not pairs_among_all_columns(table_of(name, n_rows, seed).sort_values("y"))


@pytest.mark.parametrize("minutes_late", [0, 15])
def test_times_written_as_hours_and_minutes(minutes_late):
    random = np.random.default_rng(0)
    due, delay = random.integers(0, 1440, 5000), random.exponential(60, 5000).astype(int) - 30
    actual = np.where(random.random(5000) < 0.03, np.nan, (due + delay) % 1440)
    table = {
        "a": actual // 60 * 100 + actual % 60,
        "b": due // 60 * 100 + due % 60,
        "late": delay > minutes_late,
    }
    assert pairs_among_all_columns(table) == [PAIR]


def test_every_function_names_the_pair_once_and_the_model_keeps_it(tmp_path):
    table, page = table_of("greater", 400), tmp_path / "page.html"
    for call in (
        lambda: gt.fit(table),
        lambda: gt.fit(table, algorithm="rules"),
        lambda: gt.cross_validate(table, folds=2),
        lambda: gt.compare(table, folds=2, algorithms=["cart", "c45"]),
        lambda: gt.report(table, "y", page, folds=2),
    ):
        with pytest.warns(gt.GaintreeWarning) as said:
            call()
        assert sum("columns a and b predicts" in str(each.message) for each in said) == 1
    gt.fit(table).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert model.cautions == model.refresh(table).cautions == [PAIR]
    assert gt.fit(table, ignore="a").cautions == []


def test_a_table_in_parts_is_judged_by_exact_values(tmp_path, monkeypatch):
    table = table_of("difference", 35_000)
    for part in range(7):
        table[part::7].to_parquet(tmp_path / f"{part}.parquet")
    monkeypatch.setattr("gaintree.partitioned.fitting.is_small", lambda *_: False)
    assert gt.fit(tmp_path, "y", "cart", max_depth=3).cautions == [PAIR]


@pytest.mark.shared_data
def test_no_public_table_has_a_pair():
    names = shared_data.names("tables/*.json") + shared_data.names("noisy/*.json")
    assert [name for name in names if pairs_among_all_columns(shared_data.table(name))] == []
