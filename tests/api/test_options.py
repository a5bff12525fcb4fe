"""Options shared by the learners, and each learner's own."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt

TREES = ["compact", "id3", "c45", "cart"]
every_learner = pytest.mark.parametrize("algorithm", [*TREES, "rules"])
pytestmark = pytest.mark.usefixtures("compiled")


def noisy(n_rows=2000):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("uvw"))
    table["g"] = random.choice(list("pqrs"), n_rows)
    chance = 1 / (1 + np.exp(2 - 2 * table["u"] - table["v"] ** 2 + (table["g"] == "p")))
    return table.assign(y=np.where(random.random(n_rows) < chance, "yes", "no"))


@every_learner
def test_limits_on_size(algorithm):
    table = noisy()
    assert gt.fit(table, algorithm=algorithm, max_depth=0).depth == 0
    assert 0 < gt.fit(table, algorithm=algorithm, max_depth=2).depth <= 2
    for limit in (1, 2, 3, 7):
        assert gt.fit(table, algorithm=algorithm, max_leaves=limit).n_leaves <= limit
    model = gt.fit(table, algorithm=algorithm, min_samples_leaf=60)
    assert model.n_leaves > 1
    if algorithm != "c45":  # it asks this of two branches only
        assert np.unique(model.apply(table), return_counts=True)[1].min() >= 60


@every_learner
@pytest.mark.parametrize(
    "options",
    [{"class_weight": {"yes": 6}}, {"class_weight": "balanced"}, {"costs": {("yes", "no"): 6}}],
    ids=str,
)
def test_a_class_that_matters_more_is_answered_more(algorithm, options):
    table = noisy()
    plain, tilted = (gt.fit(table, algorithm=algorithm, max_depth=3, **o) for o in ({}, options))
    assert (tilted.predict(table) == "yes").mean() > (plain.predict(table) == "yes").mean() + 0.02


@every_learner
def test_costs_choose_the_cheapest_answer_and_leave_probabilities_true(algorithm, tmp_path):
    table = noisy()
    gt.fit(table, algorithm=algorithm, max_depth=3, costs={("yes", "no"): 6}).save(tmp_path / "m")
    model = gt.load(tmp_path / "m")
    no, yes = model.predict_proba(table).T
    assert (model.predict(table) == np.where(6 * yes > no + 1e-5, "yes", "no")).all()
    assert yes.mean() == pytest.approx((table["y"] == "yes").mean(), abs=0.02)


@pytest.mark.parametrize("algorithm", TREES)
@pytest.mark.parametrize("column", ["w", "g"])
def test_first_split_survives_pruning(algorithm, column):
    assert gt.fit(noisy(), algorithm=algorithm, first_split=column).to_dict()["column"] == column


def test_validation_chooses_an_alpha_that_can_be_given_again():
    table = noisy()
    model = gt.fit(table, algorithm="cart", ccp_alpha="cv")
    alpha = float(model.notes[0].split("=")[1].rstrip("."))
    assert model.to_dict() == gt.fit(table, algorithm="cart", ccp_alpha=alpha).to_dict()
    assert 2 < model.n_leaves < gt.fit(table, algorithm="cart").n_leaves / 4


def test_c45_can_send_gaps_to_the_largest_branch():
    table = {"x": [1, 1, 1, 9, 9, 9, 9, None], "y": list("aaabbbbb")}
    blended, largest = (gt.fit(table, algorithm="c45", missing=m) for m in ("blend", "largest"))
    assert blended.predict_proba({"x": [None]})[0] == pytest.approx([3 / 8, 5 / 8])
    assert largest.predict_proba({"x": [None]})[0] == pytest.approx([0, 1])
    assert blended.apply({"x": [None, 9]}).tolist() == [2, 2]


def test_c45_counts_declared_classes_for_its_smallest_side():
    x, labels = list(range(200)), ["a"] * 5 + ["b"] * 195
    two, ten = (pd.Categorical(labels, list("abcdefghij"[:count])) for count in (2, 10))
    first = [gt.fit({"x": x}, y, "c45").to_dict()["branches"][0]["value"] for y in (two, ten)]
    assert first == [9, 4]


def test_c45_raises_the_last_of_equally_heavy_children():
    table = {"p": "uvuuuuuuuuvuvvvv", "q": "vvuuuvvvvuuuuvuv", "r": "uuuuuvuuvvvvuvvv"}
    model = gt.fit(
        {name: list(cells) for name, cells in table.items()}, list("abaaababbbabaaab"), "c45"
    )
    assert model.to_dict()["column"] == "q"  # trying the first instead would leave r at the root


@every_learner
def test_threads_change_nothing(algorithm):
    table = noisy(40_000).mask(np.random.default_rng(2).random((40_000, 5)) < [0.1, 0, 0, 0.1, 0])
    one, three = (gt.fit(table, algorithm=algorithm, n_jobs=count) for count in (1, 3))
    assert one.to_dict() == three.to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "c4.6"}, "Did you mean 'c45'"),
        ({"max_dept": 3}, "Did you mean 'max_depth'"),
        ({"algorithm": "cart", "confidence": 0.1}, "is an option of c45"),
        ({"criterion": "gini"}, "is an option of id3 and cart"),
        ({"algorithm": "id3", "criterion": "squared_error"}, "'gain', 'gain_ratio', 'gini'"),
        ({"max_depth": -1}, "max_depth must be a whole number"),
        ({"max_leaves": 2.5}, "max_leaves must be a whole number"),
        ({"algorithm": "c45", "confidence": 25}, "between 0 and 1"),
        ({"algorithm": "cart", "ccp_alpha": float("nan")}, "ccp_alpha must be a number"),
        ({"class_weight": {"yess": 2}}, "Did you mean 'yes'"),
        ({"class_weight": {"yes": 0, "no": 0}}, "Every weight is zero"),
        ({"costs": {"yes": 2}}, "actual, predicted"),
        ({"first_split": "outlok"}, "Did you mean 'outlook'"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"algorithm": "c45", "target": "humidity", "task": "regression"}, "compact or cart"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.fit("example:weather", **options)
