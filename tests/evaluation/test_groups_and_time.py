"""Scores and sizes are for new subjects and for later rows, through every front door."""

import warnings

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.learn.rows.dependence import design_effect
from gaintree.learn.validation.folds import dependent_folds, fold_sides
from gaintree.table import read_dataset
from tests import shared_data
from tests.partitioned.tables import as_folder

pytestmark = pytest.mark.usefixtures("compiled")


def visits(seed=0, n_subjects=150, n_visits=8, effect=0.0):
    """Each subject has one outcome, which is chance unless `age` has an `effect`."""
    random = np.random.default_rng(seed)
    age, height = random.uniform(20, 80, n_subjects), random.normal(170, 9, n_subjects)
    is_ill = random.normal(size=n_subjects) + effect * (age - 50) / 17 > 0
    who = np.arange(n_subjects).repeat(n_visits)
    columns = {"patient": who + 1, "age": age[who], "height": height[who]}
    return pd.DataFrame({**columns, "pulse": random.normal(70, 8, len(who)), "ill": is_ill[who]})


def orders(n_rows=6000, seed=0):
    """`fad` predicts the target in the first half of the year, and the opposite in the second."""
    random = np.random.default_rng(seed)
    days = np.sort(random.integers(0, 360, n_rows))
    distance, fad = random.random((2, n_rows))
    rate = 0.1 + 0.5 * distance + 0.3 * ((fad > 0.5) == (days < 180))
    columns = {"date": np.datetime64("2025-01-01") + days, "month": days // 30 + 1}
    columns |= {"batch": [f"B{day // 20}" for day in days], "weekday": days % 7}
    return pd.DataFrame(
        {**columns, "distance": distance, "fad": fad, "late": random.random(n_rows) < rate}
    )


def with_notices(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments, **options)
    return result, " ".join(str(each.message) for each in caught)


def test_chance_labels_give_a_small_tree_and_a_chance_score():
    tables = [visits(seed) for seed in range(6)]
    assert max(gt.fit(table, groups="patient").n_leaves for table in tables) <= 3
    assert np.mean([gt.cross_validate(table, folds=5).auc for table in tables]) < 0.56
    assert gt.cross_validate(tables[0], folds=5, groups=False).auc > 0.8


def test_a_real_effect_is_kept_and_the_score_holds_for_new_subjects():
    table, later = visits(effect=1.5), visits(1, 2000, 1, effect=1.5)
    model, result = gt.fit(table), gt.cross_validate(table)
    assert model.used_columns[0] == "age" and model.n_leaves <= 6
    assert result.interval[0] < gt.evaluate(model, later).score < result.interval[1]
    assert (result.groups, result.n_groups) == ("patient", 150)


def test_intervals_count_subjects_and_not_visits():
    table = visits(effect=1.5)
    once = table.drop_duplicates("patient").drop(columns="patient")
    options = {"algorithm": "cart", "max_depth": 1}
    widths = [np.ptp(gt.cross_validate(each, **options).interval) for each in (table, once)]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)
    lines = [gt.segments(gt.fit(each, **options)) for each in (table, once)]
    for ours, theirs in zip(*lines, strict=True):
        assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=1e-3)


def test_the_design_effect_is_kishs():
    random = np.random.default_rng(0)
    groups = np.arange(4000).repeat(5)
    values = random.normal(size=4000)[groups] + random.normal(size=len(groups))
    assert design_effect(groups, values) == pytest.approx(1 + 4 * 0.5, abs=0.1)


@pytest.mark.parametrize("options", [{"groups": "g"}, {"time": "t"}, {"groups": "g", "time": "t"}])
def test_no_fold_trains_on_a_tested_group_or_a_later_row(options):
    random = np.random.default_rng(0)
    table = {"g": random.integers(0, 60, 500), "t": random.integers(0, 40, 500)}
    table |= {"x": random.random(500), "y": random.random(500) < 0.5}
    rows = read_dataset(table, "y", **options)[0]
    folds = dependent_folds(rows, 5, 0)
    for fold in range(5):
        training, test = fold_sides(rows.extras, folds, fold, 0)
        assert training.any() and test.any()
        if "groups" in options:
            assert not set(table["g"][training]) & set(table["g"][test])
        if "time" in options:
            assert table["t"][training].max() < table["t"][test].min()


@pytest.mark.parametrize("name", ["id", "patient_id", "Subject", "病人代码", "ward"])
def test_subjects_are_found_by_name_or_by_their_constant_columns(name):
    model, said = with_notices(gt.fit, visits().rename(columns={"patient": name}))
    assert name not in model.columns and not model.cautions
    assert f"{name!r} identifies subjects" in said


@pytest.mark.parametrize("name", ["region", "product_id", "year", "门店"])
def test_an_ordinary_category_stays_a_predictor(name):
    assert name in gt.fit(visits().rename(columns={"patient": name})).columns


def test_subjects_that_are_not_used_as_groups_get_a_caution_and_are_no_leak():
    table = visits()
    for model in (gt.fit(table, ignore="patient"), gt.fit(table.drop(columns="patient"))):
        assert [caution.kind for caution in model.cautions] == ["subjects"]
    assert not gt.fit(table, groups=False).cautions


@pytest.mark.shared_data
def test_nine_patients_with_four_readings_each():
    path = shared_data.DATA.parent / "cases" / "repeated-subject.csv"
    assert gt.cross_validate(path).groups == "病人代码"
    for model in (gt.fit(path, ignore="病人代码"), gt.fit(pd.read_csv(path).iloc[:, 1:])):
        assert [caution.kind for caution in model.cautions] == ["subjects"]


def test_groups_may_be_given_in_any_form_and_order():
    table = visits(effect=1.5)
    rest, expected = table.drop(columns="patient"), str(gt.fit(table, groups="patient"))
    assert str(gt.fit(rest, groups=table["patient"].to_numpy())) == expected
    assert str(gt.fit(table.sample(frac=1, random_state=0), groups="patient")) == expected
    estimator = gt.CompactTreeClassifier().fit(rest.iloc[:, :-1], rest["ill"], groups=table.patient)
    assert str(estimator.model_) == expected


def test_the_editor_and_the_report_hold_out_whole_groups(tmp_path):
    fresh = gt.edit(visits(), "ill", algorithm="cart")
    fresh.grow(0)
    assert fresh.scores.held_out["score"] < 0.75
    page = gt.report(visits(), "ill", tmp_path / "page.html", folds=3).read_text(encoding="utf-8")
    assert "Rows with the same patient were never used for both" in page


@pytest.mark.parametrize("limit", ["300KB", "50MB"])
def test_groups_and_time_in_parts(tmp_path, limit):
    folder = as_folder(visits(n_subjects=600, n_visits=20), tmp_path / "visits")
    for options in ({}, {"groups": "patient"}):
        model = gt.fit(folder, memory_limit=limit, **options)
        assert model.n_leaves <= 3 and "patient" not in model.columns
    model = gt.fit(as_folder(orders(40_000), tmp_path / "orders"), memory_limit=limit, time="date")
    assert list(model.columns) == ["weekday", "distance", "fad"]
    assert "distance" in model.used_columns


def test_time_leaves_out_what_tracks_it_and_scores_each_period():
    table = orders()
    result, said = with_notices(gt.cross_validate, table, time="date", folds=4)
    assert "month" in said and "batch" in said and "weekday" not in said
    assert len(result.periods) == 4 and result.rows == pytest.approx(3000, abs=30)
    assert result.score < gt.cross_validate(table, folds=4).score - 0.03
    model = gt.fit(table[:3000], time="date", numeric="month")
    assert list(model.columns) == ["month", "weekday", "distance", "fad"]
    scores = [period["score"] for period in gt.evaluate(model, table).periods]
    assert scores[0] > scores[-1] + 0.05


def test_the_caution_about_dates_suggests_time():
    table = orders().assign(late=lambda rows: rows["late"] | (rows["month"] > 8))
    assert "time (--time)" in with_notices(gt.fit, table.drop(columns=["month", "batch"]))[1]


def test_missing_groups_and_times_follow_the_stated_rules():
    table = visits(n_subjects=30).astype({"patient": float})
    table.loc[:7, "patient"] = np.nan
    assert gt.cross_validate(table, groups="patient").n_groups == 29 + 8
    table = orders(600)
    table.loc[500:, "date"] = pd.NaT
    result, said = with_notices(gt.cross_validate, table, time="date", folds=3)
    assert "missing in 100 rows" in said
    assert result.periods[-1]["end"] == str(table["date"].max().date())


def test_fewer_groups_than_folds():
    result, said = with_notices(gt.cross_validate, visits(n_subjects=4), groups="patient")
    assert len(result.folds) == 4 and "only 4 groups" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1] * 1200}, "at least two different values"),
        ({"time": [1] * 1200}, "at least two different values"),
        ({"time": ["spring", "autumn"] * 600}, "needs dates or numbers"),
        ({"groups": "ill"}, "both the target and `groups`"),
        ({"groups": "patint"}, "patient"),
        ({"groups": [1, 2]}, "1,200"),
        ({"groups": "patient", "folds": [0, 1] * 600}, "into different folds"),
        ({"time": "age", "folds": [0, 1] * 600}, "must be a number"),
    ],
)
def test_bad_groups_and_times(options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.cross_validate(visits(), "ill", **options)
