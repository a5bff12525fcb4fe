"""A cut-off changes the predictions and nothing else, and everything agrees on them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main
from tests.exports.runners import assert_agrees

COSTS = {("yes", "no"): 8}
BANK = pd.read_csv(gt.example("bank"))
EARLIER, LATER = BANK[::2], BANK[1::2]


@pytest.fixture(scope="module", params=["compact", "cart", "c45", "rules"])
def model(request):
    size = {"max_leaves": 12} if request.param == "cart" else {}
    return gt.fit(EARLIER, algorithm=request.param, **size)


def cost_of(model, table):
    is_flagged, is_yes = model.predict(table) == "yes", table["subscribed"] == "yes"
    return (8 * (is_yes & ~is_flagged) + (~is_yes & is_flagged)).mean()


@pytest.mark.parametrize("rate", [0, 0.05, 0.2, 0.6, 1])
def test_by_rate(model, rate):
    policy, probabilities = model.with_cutoff(rate=rate), model.predict_proba(LATER)
    assert (policy.predict_proba(LATER) == probabilities).all()
    assert ((policy.predict(LATER) == "yes") == (probabilities[:, 1] >= rate)).all()


@pytest.mark.parametrize("share", [0, 0.05, 0.2, 1])
def test_by_share_flags_as_many_leaves_as_fit(model, share):
    probabilities = model.predict_proba(EARLIER)[:, 1]
    shares = [0] + [(probabilities >= each).mean() for each in np.unique(probabilities)]
    flagged = (model.with_cutoff(share=share).predict(EARLIER) == "yes").mean()
    assert flagged == max(each for each in shares if each <= share)


def test_by_costs_with_three_classes():
    model = gt.fit("example:penguins", "species", max_leaves=3)
    matrix = np.array([[0, 1, 1], [300, 0, 1], [1, 1, 0]])
    cheapest = (model.predict_proba("example:penguins") @ matrix).argmin(axis=1)
    found = model.with_cutoff(costs={("Chinstrap", "Adelie"): 300}).predict("example:penguins")
    assert (found == np.array(model.classes)[cheapest]).all()
    assert (found != model.predict("example:penguins")).any()


def test_the_cheapest_cutoff_is_the_cheapest_of_all(model):
    rates = [*np.unique(model.predict_proba(LATER)[:, 1]), 1]
    least = min(cost_of(model.with_cutoff(rate=rate), LATER) for rate in rates)
    result, lines = gt.evaluate(model, LATER, costs=COSTS), gt.segments(model, LATER, costs=COSTS)
    assert result.cost == lines.cost == pytest.approx(cost_of(model, LATER))
    assert result.cheapest_cutoff["cost"] == pytest.approx(least)
    assert [line.new_cost for line in lines if line.is_cheapest] == [pytest.approx(least)]
    for line in lines:
        policy = model.with_cutoff(rate=line.cutoff)
        assert (line.cost, line.new_cost) == pytest.approx(
            (cost_of(policy, EARLIER), cost_of(policy, LATER))
        )


def test_a_policy_saves_exports_explains_and_refreshes(model, tmp_path):
    policy = model.with_cutoff(rate=0.08)
    expected = policy.predict(LATER)
    assert (expected != model.predict(LATER)).any()
    policy.save(tmp_path / "policy.json")
    assert (gt.load(tmp_path / "policy.json").predict(LATER) == expected).all()
    for runner in ("python", "sqlite"):
        assert_agrees(runner, policy, pl.from_pandas(LATER[:300]))
    rows = LATER[::40].to_dict("records")
    assert [policy.explain(row).prediction for row in rows] == expected[::40].tolist()
    renewed = policy.refresh(LATER)
    assert ((renewed.predict(LATER) == "yes") == (renewed.predict_proba(LATER)[:, 1] >= 0.08)).all()


def test_the_editor_keeps_a_cutoff():
    editor = gt.edit(BANK, model=gt.fit(BANK).with_cutoff(rate=0.1))
    editor.prune(1)
    is_flagged = editor.model.predict_proba(BANK)[:, 1] >= 0.1
    assert ((editor.model.predict(BANK) == "yes") == is_flagged).all()


def test_the_command(tmp_path):
    gt.fit(BANK).save(tmp_path / "model.json")
    with pytest.raises(SystemExit) as ended:
        main(["cutoff", f"{tmp_path}/model.json", "--rate", "0.1", "-o", f"{tmp_path}/new.json"])
    assert not ended.value.code
    assert json.loads((tmp_path / "new.json").read_text(encoding="utf-8"))["cutoff"] == 0.1


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("sex", {}, "exactly one"),
        ("sex", {"rate": 0.1, "share": 0.1}, "exactly one"),
        ("sex", {"rate": 9}, "from 0 to 1"),
        ("sex", {"share": "20%"}, "from 0 to 1"),
        ("species", {"rate": 0.1}, "two classes"),
        ("body_mass_g", {"rate": 0.1}, "with_cutoff"),
    ],
)
def test_bad_cutoffs(target, options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.fit("example:penguins", target).with_cutoff(**options)
