"""Survival trees. The figures from R are those of its survival package 3.8."""

import json

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from tests.outcomes.tables import table_for

pytestmark = pytest.mark.usefixtures("compiled")


def kaplan_meier(times, events, at):
    kept = 1.0
    for time in np.unique(times[events & (times <= at)]):
        kept *= 1 - (events & (times == time)).sum() / (times >= time).sum()
    return kept


def test_curves_are_kaplan_meier_at_the_saved_times_and_close_between_them():
    table = table_for("survival")
    model = gt.fit(table, "y", event="left")
    nodes, saved = model.apply(table), model.fitted.schema.target.curve_times
    for times, slack in ((saved, 1e-4), (np.arange(61), 0.03)):
        curves = model.predict_survival(table, times)
        assert curves.shape == (len(table), len(times))
        for group in gt.segments(model):
            own = table.filter(nodes == group.node)
            expected = [kaplan_meier(own["y"].to_numpy(), own["left"].to_numpy(), t) for t in times]
            assert curves[nodes == group.node][0] == pytest.approx(expected, abs=slack)
            assert (group.rows, group.events) == (len(own), own["left"].sum())


def test_against_r():
    editor = gt.edit("example:relapse", event="relapsed", holdout=0)
    editor.split(0, "nodes", 3)
    model = editor.model
    curves = model.predict_survival([{"nodes": 1}, {"nodes": 9}], [500, 1000, 2000])
    assert curves == pytest.approx(
        np.array([[0.9359, 0.7880, 0.5939], [0.7458, 0.4983, 0.3014]]), abs=0.01
    )
    assert [group.median for group in gt.segments(model)] == [983, None]
    times, _survival, low, high = model.fitted.curves
    band = [ends[node, list(times).index(500)] for node in (1, 2) for ends in (low, high)]
    assert band == pytest.approx([0.9051, 0.9570, 0.6924, 0.7913], abs=2e-4)
    result = gt.evaluate(model, "example:relapse")
    assert result.score == pytest.approx(0.6253645, abs=1e-7)
    assert result.interval[1] - result.score == pytest.approx(1.96 * 0.01426095, rel=1e-3)


def test_concordance_is_that_of_all_the_pairs():
    model, later = gt.fit(table_for("survival"), "y", event="left"), table_for("survival", 300, 1)
    time, event, risk = later["y"].to_numpy(), later["left"].to_numpy(), model.predict(later)
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    points = (np.sign(risk[:, None] - risk) + 1) / 2
    assert gt.evaluate(model, later).score == pytest.approx(
        points[outlives & event[:, None]].mean()
    )


def test_the_hazards_are_the_true_ones():
    table = table_for("survival", 20_000)
    model = gt.fit(table, "y", event="left")
    hazard = {
        (x, p): model.predict_one({"x": x, "plan": p}) for x in (-1, 1) for p in ("basic", "家庭")
    }
    assert model.n_leaves == 4
    # The whole table's cumulative hazard mixes the groups, which draws the ratios toward 1.
    assert 2.5 < hazard[1, "basic"] / hazard[-1, "basic"] < np.exp(1.2)
    assert 2.0 < hazard[1, "家庭"] / hazard[1, "basic"] < np.exp(0.9)


def test_a_saved_curve_shows_no_row(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"x": rng.random(60), "left": np.ones(60, int), "y": rng.random(60) * 1000}
    )
    gt.fit(table, "y", "cart", event="left").save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    times = json.loads(text)["target"]["curve_times"]
    assert len(times) <= 60 / 5 + 2 and all(time == float(f"{time:.2g}") for time in times)
    assert not any(f"{time:.4f}"[:-1] in text for time in table["y"])


@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes"), ("FALSE", "TRUE"), ("否", "是")])
def test_event_labels(labels):
    table = table_for("survival")
    spelled = table.with_columns(left=np.array(labels)[table["left"].to_numpy().astype(int)])
    assert str(gt.fit(spelled, "y", event="left")) == str(gt.fit(table, "y", event="left"))


@pytest.mark.parametrize(
    ("times", "events", "said"),
    [
        ([1, -2, 3], [1, 0, 1], "time cannot be negative.*row 2"),
        ([1, 2, 3], [0, 0, 0], "No row has the event"),
        ([1, 2, 3], [1, 2, 2], "contains 2, whose meaning is unclear"),
        ([1, 2, 3], ["dead", "alive", "dead"], "whose meaning is unclear"),
    ],
)
def test_bad_input(times, events, said):
    with pytest.raises(gt.GaintreeError, match=said):
        gt.fit({"x": [5, 9, 7], "left": events, "y": times}, "y", event="left")


def test_bad_requests_for_curves():
    with pytest.raises(gt.GaintreeError, match="fitted with `event`"):
        gt.fit("example:weather").predict_survival("example:weather", [1])
    with pytest.raises(gt.GaintreeError, match="none negative"):
        gt.fit("example:relapse", event="relapsed").predict_survival("example:relapse", [-1])
