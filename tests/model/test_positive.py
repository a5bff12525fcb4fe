"""The class of interest, and rates that are free of class weights."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import gaintree as gt

LEARNERS = ["compact", "id3", "c45", "cart", "rules"]


def churn(n=600):
    rng = np.random.default_rng(0)
    plan, age = rng.choice(["a", "b", "c"], n), rng.integers(0, 4, n)
    leaves = rng.random(n) < np.select([plan == "a", age > 2], [0.7, 0.3], 0.05)
    return {"plan": plan, "age": age, "y": np.where(leaves, "left", "stayed")}


def assert_shares_of_rows(model, table, weights):
    nodes, seen = model.apply(table), model.fitted.rates().seen
    assert len(set(nodes)) > 1
    for node in set(nodes):
        here = nodes == node
        share = np.average(table["y"][here] == "left", weights=weights[here])
        assert seen[node] == pytest.approx(share)


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("class_weight", [None, "balanced", {"left": 4}, {"stayed": 0.3}])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_class_weights_move_neither_the_class_nor_its_rates(
    algorithm, class_weight, is_weighted, tmp_path
):
    table = churn()
    weights = 1 + table["age"] / 3 if is_weighted else np.ones(600)
    costs = {("left", "stayed"): 1.5} if is_weighted else None
    model = gt.fit(table, "y", algorithm, class_weight=class_weight, weights=weights, costs=costs)
    model.save(tmp_path / "m.json")
    for each in (model, gt.load(tmp_path / "m.json")):
        assert each.classes[each.fitted.positive] == "left"
        assert_shares_of_rows(each, table, weights)
    assert gt.evaluate(model, table).to_dict()["positive"] == "left"


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
@pytest.mark.parametrize("class_weight", ["balanced", {"left": 4}, {"stayed": 0.3}])
def test_format_1_gets_its_class_factors_back(algorithm, class_weight, tmp_path):
    table, path = churn(), tmp_path / "m.json"
    gt.fit(table, "y", algorithm, class_weight=class_weight).save(path)
    saved = json.loads(path.read_text())
    del saved["positive"], saved["class_factors"]
    path.write_text(json.dumps(saved | {"format": 1}))
    model = gt.load(path)
    assert model.classes[model.fitted.positive] == "left"
    assert model.fitted.class_totals.sum() == pytest.approx(600)
    assert_shares_of_rows(model, table, np.ones(600))


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize(("positive", "answer"), [(None, "a"), ("a", "a"), ("b", "b")])
def test_only_a_named_class_wins_ties(algorithm, positive, answer, tmp_path):
    table = {"x": [1, 1, 2, 2], "y": ["a", "b", "a", "b"]}
    gt.fit(table, "y", algorithm, positive=positive).save(tmp_path / "m.json")
    model = gt.load(tmp_path / "m.json")
    assert model.predict(table).tolist() == [answer] * 4
    assert model.explain({"x": 1}).prediction == answer


def test_many_classes_and_numbers_have_none_unless_named():
    assert gt.fit("example:penguins", "species").fitted.positive is None
    assert gt.fit("example:penguins", "body_mass_g").fitted.positive is None
    model = gt.fit("example:penguins", "species", positive="Gentoo")
    assert gt.evaluate(model, "example:penguins").to_dict()["positive"] == "Gentoo"


@pytest.mark.parametrize("call", [gt.fit, gt.rank, gt.cross_validate])
def test_a_wrong_class_is_refused(call):
    with pytest.raises(gt.GaintreeError, match="Gentoo"):
        call("example:penguins", "species", positive="gento")
    with pytest.raises(gt.GaintreeError, match="single class label"):
        call("example:penguins", "species", positive=["Gentoo"])
    with pytest.raises(gt.GaintreeError, match="is numeric"):
        call("example:penguins", "body_mass_g", positive=3)


def mostly(common, rare, n_rows=300):
    """The common label grows likelier as x rises."""
    random = np.random.default_rng(n_rows)
    x = random.integers(0, 4, n_rows)
    is_common = random.random(n_rows) < np.array([0.2, 0.8, 0.9, 1])[x]
    return {"x": x, "y": [common if each else rare for each in is_common]}


@pytest.mark.parametrize(
    ("common", "rare", "expected"),
    [
        *((yes, no, yes) for yes, no in [(1, 0), (1.0, 0.0), ("1", "0"), (True, False)]),
        *((yes, no, yes) for yes, no in [("TRUE", "FALSE"), ("Yes", "no"), ("Y", "N")]),
        ("是", "否", "是"),
        ("有", "无", "有"),
        (0, 1, 1),
        ("no", "yes", "yes"),
        (1, 2, 2),
        (2, 1, 1),
        ("yes", "maybe", "maybe"),
        ("M", "F", "F"),
    ],
)
def test_every_function_has_the_same_default_class(common, rare, expected):
    table = mostly(common, rare)
    model = gt.fit(table, "y", "cart")
    found = [
        model.classes[model.fitted.positive],
        gt.evaluate(model, table).positive,
        gt.segments(model).positive,
        gt.cross_validate(table, "y", 2, "cart").positive,
        gt.rank(table, "y").positive,
        model.classes[gt.edit(table, "y").model.fitted.positive],
        model.classes[gt.fit(table, "y", "rules", min_rate=0.6).fitted.positive],
    ]
    assert found == [expected] * 7


@pytest.mark.parametrize("labels", [(1, 0), ("Yes", "no")], ids=str)
@pytest.mark.parametrize("n_rows", [100, 2000])
def test_monotone_is_about_the_affirmative_class_without_a_notice(labels, n_rows):
    with warnings.catch_warnings():
        warnings.simplefilter("error", gt.GaintreeWarning)
        model = gt.fit(mostly(*labels, n_rows), "y", "cart", monotone={"x": 1})
    rates = model.predict_proba({"x": [0, 1, 2, 3]})[:, model.classes.index(labels[0])]
    assert (np.diff(rates) >= 0).all() and rates[-1] - rates[0] > 0.5


def test_a_model_of_format_2_keeps_its_rarer_class_and_its_constraint(tmp_path):
    released = Path(__file__).parent / "released" / "habits" / "format-2-monotone.json"
    table = released.with_suffix(".csv")
    gt.load(released).save(again := tmp_path / "again.json")
    for model in (gt.load(released), gt.load(again)):
        assert model.predict({"debt": [3]}).tolist() == ["Yes"]  # a tie, which "no" must not win
        for each in (model, model.refresh(table), gt.edit(table, model=model, holdout=0).model):
            assert each.classes[each.fitted.positive] == "no"
            assert each.cautions == []
            rates = each.predict_proba({"debt": [1, 2, 3, 4]})[:, each.classes.index("no")]
            assert rates == pytest.approx([0, 1 / 6, 1 / 2, 3 / 4])
