"""Trees for counts and rates."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2
from sklearn.metrics import d2_tweedie_score
from sklearn.tree import DecisionTreeRegressor

import gaintree as gt
from tests.outcomes.tables import table_for

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize("seed", range(6))
def test_cart_makes_the_splits_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    x, years = rng.normal(size=(600, 4)).astype(np.float32), rng.uniform(0.5, 2, 600)
    counts = rng.poisson(years * np.exp(x[:, 0] - x[:, 1] * (x[:, 2] > 0) - seed % 3))
    options = {"criterion": "poisson", "max_depth": 4}
    theirs = DecisionTreeRegressor(**options).fit(x, counts / years, years)
    assert gt.fit(x, counts, "cart", exposure=years, **options).predict(x) == pytest.approx(
        theirs.predict(x)
    )
    options["min_samples_leaf"] = 5
    # scikit-learn breaks ties between columns at random, and the table of seed 5 has one.
    theirs = DecisionTreeRegressor(**options, random_state=0).fit(x, counts)
    assert gt.CARTRegressor(**options).fit(x, counts).predict(x) == pytest.approx(theirs.predict(x))


def test_a_leaf_shows_its_real_counts():
    table = table_for("rate")
    model = gt.fit(table, "y", exposure="years")
    assert model.n_leaves == 4
    for group in gt.segments(model):
        own = table.filter(model.apply(table) == group.node)
        events, years = own["y"].sum(), own["years"].sum()
        assert (group.rows, group.events, group.exposure) == pytest.approx(
            (len(own), events, years)
        )
        assert group.rate == pytest.approx(events / years)
        exact = chi2.ppf([0.025, 0.975], [2 * events, 2 * events + 2]) / 2 / years
        assert (group.low, group.high) == pytest.approx(exact, rel=0.02)
        assert f"{events:,} events, exposure " in str(model)


def test_the_score_is_scikit_learns():
    model, later = gt.fit(table_for("rate"), "y", exposure="years"), table_for("rate", seed=1)
    rates, years = (later["y"] / later["years"]).to_numpy(), later["years"].to_numpy()
    expected = d2_tweedie_score(rates, model.predict(later), sample_weight=years, power=1)
    assert gt.evaluate(model, later).score == pytest.approx(expected)
    x = later.select("x", "plan")
    estimator = gt.PoissonTreeRegressor().fit(x, rates, sample_weight=years)
    assert estimator.model_.task == "rate"
    assert estimator.score(x, rates, years) == pytest.approx(expected, abs=0.01)


def test_the_unit_of_exposure_only_scales_the_rates():
    table = table_for("rate")
    in_days = table.with_columns(years=(table["years"] * 100).round().cast(int))
    by_year, by_day = (gt.fit(each, "y", exposure="years") for each in (table, in_days))
    assert (by_year.apply(table) == by_day.apply(table)).all()
    rates = [100 * group.rate for group in gt.segments(by_day)]
    assert [group.rate for group in gt.segments(by_year)] == pytest.approx(rates)


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_no_leaf_predicts_zero(algorithm):
    x = np.arange(2000) % 20
    table = pl.DataFrame({"x": x, "y": np.random.default_rng(0).poisson(3.0 * (x >= 10))})
    model = gt.fit(table, "y", algorithm, task="rate")
    editor = gt.edit(table, "y", task="rate", holdout=0)
    editor.split(0, "x", 4)
    quiet = table.with_columns(y=pl.col("y") * (pl.col("x") == 19))
    for each in (model, model.refresh(quiet), editor.model):
        assert each.predict(table).min() > 0
    assert model.predict_one({"x": 0}) < 0.5


def test_a_skewed_count_is_recognised():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    tasks = {
        "rate": rng.poisson(np.exp(x)),
        "regression": rng.poisson(40 + 5 * x),
        "classification": rng.integers(0, 3, 2000),
    }
    for task, y in tasks.items():
        assert gt.fit({"x": x, "y": y}).task == task
    spent = (rng.random(2000) < 0.3) * rng.integers(20, 900, 2000)
    assert gt.fit({"x": x, "y": spent}).task == "regression"
    assert gt.fit({"x": x, "y": tasks["rate"]}, task="regression").task == "regression"
    assert gt.fit({"x": x, "y": tasks["rate"]}, algorithm="cart", max_depth=2).task == "regression"


@pytest.mark.parametrize(
    ("counts", "years", "said"),
    [
        ([1, -1, 0], [1, 1, 1], "count cannot be negative.*row 2"),
        ([1, 2, 0], [1, 0, 1], "'years' is 0 in row 2, but that row has events"),
        ([1, 2, 0], [1, 1, -1], "negative or infinite in row 3"),
        ([0, 0, 0], [1, 1, 1], "No row has an event"),
        ([1, 2, 0], ["1", "long", "2"], "long"),
    ],
)
def test_bad_input(counts, years, said):
    with pytest.raises(gt.GaintreeError, match=said):
        gt.fit({"x": [5, 9, 7], "years": years, "y": counts}, "y", exposure="years")
