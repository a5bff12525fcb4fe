"""Uplift trees, on simulated campaigns whose true effects are known."""

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from tests.outcomes.tables import table_for

pytestmark = pytest.mark.usefixtures("compiled")


def campaign(seed, effect, n_rows=4000, share=0.5):
    """The columns tell much about the outcome. `effect` takes them and gives each row's own."""
    rng = np.random.default_rng(seed)
    x, mailed = rng.normal(size=(n_rows, 6)), rng.random(n_rows) < share
    truth = effect(x) + np.zeros(n_rows)
    bought = rng.random(n_rows) < 0.4 + 0.2 * np.tanh(2 * x[:, 0]) + mailed * truth
    return pl.DataFrame(x).with_columns(mailed=mailed, y=bought), truth


def test_a_leaf_shows_each_arm():
    table = table_for("uplift")
    model = gt.fit(table, "y", treatment="mailed")
    assert list(model.used_columns) == ["x"]
    for group in gt.segments(model):
        own = table.filter(model.apply(table) == group.node)
        treated, control = (own.filter(mailed=arm)["y"] == "yes" for arm in ("yes", "no"))
        assert (group.treated_rows, group.control_rows) == (len(treated), len(control))
        rates = treated.mean(), control.mean()
        assert (group.treated_rate, group.control_rate) == pytest.approx(rates)
        assert group.rate == pytest.approx(rates[0] - rates[1])
        assert f"treated: {rates[0]:.1%} of {len(treated):,} rows".replace(".0%", "%") in str(model)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_numeric_outcome_and_any_treated_share(share):
    rng = np.random.default_rng(0)
    x, mailed = rng.normal(size=(8000, 3)), rng.random(8000) < share
    spent = 100 + 20 * x[:, 0] + 15 * mailed * (x[:, 1] > 0) + rng.normal(0, 5, 8000)
    model = gt.fit(x, spent, treatment=mailed)
    assert np.mean((model.predict(x) - 15 * (x[:, 1] > 0)) ** 2) < 0.1 * 7.5**2


def test_one_effect_for_all_gives_one_leaf():
    tables = (campaign(seed, lambda x: 0.1)[0] for seed in range(30))
    leaves = [gt.fit(table, "y", treatment="mailed").n_leaves for table in tables]
    assert leaves.count(1) >= 28


def test_the_search_inflates_neither_predictions_nor_confidence():
    covered, predicted, real = [], [], []
    for seed in range(25):
        table, truth = campaign(seed, lambda x: 0.12 * np.tanh(x[:, 1]) + 0.08 * np.tanh(x[:, 2]))
        model = gt.fit(table, "y", treatment="mailed")
        nodes = model.apply(table)
        covered += [g.low <= truth[nodes == g.node].mean() <= g.high for g in gt.segments(model)]
        predicted, real = [*predicted, *model.predict(table)], [*real, *truth]
    assert len(covered) > 50 and np.mean(covered) >= 0.88
    assert 0.85 < np.polyfit(predicted, real, 1)[0] < 1.25


def qini_area(merit, outcome, treated):
    points = [(0, 0)]
    for level in np.unique(merit)[::-1]:
        arms = [outcome[(merit >= level) & (treated == arm)] for arm in (True, False)]
        control = arms[1].mean() if len(arms[1]) else 0
        points.append(((merit >= level).mean(), arms[0].sum() - control * len(arms[0])))
    shares, gains = np.array(points).T
    return (np.diff(shares) * (gains[1:] + gains[:-1])).sum() / 2 - gains[-1] / 2, gains[-1]


def test_qini_against_the_obvious_way():
    model, later = gt.fit(table_for("uplift"), "y", treatment="mailed"), table_for("uplift", 900, 1)
    outcome, treated = ((later[name] == "yes").to_numpy() for name in ("y", "mailed"))
    area, total = qini_area(model.predict(later), outcome, treated)
    best = qini_area(outcome * np.where(treated, 1, -1), outcome, treated)[0]
    result = gt.evaluate(model, later)
    assert result.score == pytest.approx(area / best)
    assert result.qini_curve[-1] == pytest.approx({"share": 1, "gain": total})
    assert "Qini curve" in str(result)


def test_a_treatment_that_the_columns_predict_gets_a_caution():
    table = campaign(0, lambda x: 0.1)[0]
    assert not gt.fit(table, "y", treatment="mailed").cautions
    chosen = table.with_columns(mailed=table["mailed"] | (table["column_3"] > 1))
    with pytest.warns(gt.GaintreeWarning, match="column_3 predicts which rows were treated"):
        model = gt.fit(chosen, "y", treatment="mailed")
    assert [(c.kind, c.column) for c in model.cautions] == [("confounded", "column_3")]


def test_naming_the_control_and_the_positive_class():
    table = table_for("uplift")
    plain = gt.fit(table, "y", treatment="mailed").predict(table)
    named = table.with_columns(pl.col("mailed").replace({"yes": "letter", "no": "held out"}))
    with pytest.raises(gt.GaintreeError, match=r"unclear which value .*--control"):
        gt.fit(named, "y", treatment="mailed")
    assert (
        gt.fit(named, "y", treatment="mailed", control="held out").predict(table) == plain
    ).all()
    for turned in ({"control": "yes"}, {"positive": "no"}):
        model = gt.fit(table, "y", treatment="mailed", **turned)
        assert np.abs(model.predict(table) + plain).mean() < 0.02


@pytest.mark.parametrize(
    ("arms", "outcome", "said"),
    [
        ([1, 1, 1, 1], [0, 1, 0, 1], "exactly two groups.* has 1"),
        (["no", "a", "b", "a"], [0, 1, 0, 1], "exactly two groups.* has 3"),
        ([0, 0, 1, 1], [None, None, 0, 1], "only one of those groups"),
        ([0, 0, 1, 1], ["a", "b", "c", "a"], "two classes or be numeric"),
    ],
)
def test_bad_input(arms, outcome, said):
    with pytest.raises(gt.GaintreeError, match=said):
        gt.fit({"x": [5, 9, 7, 2], "mailed": arms, "y": outcome}, "y", treatment="mailed")
