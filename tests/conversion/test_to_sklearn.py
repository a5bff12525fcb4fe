"""A model as a scikit-learn tree answers as it did, and is what scikit-learn would have made."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text

import gaintree as gt
from tests.conversion.cases import assert_same, classes_of, rows_on_thresholds, table

pytestmark = pytest.mark.usefixtures("compiled")

OPTIONS = {
    "compact": {},
    "cart": {"algorithm": "cart"},
    "c45": {"algorithm": "c45", "missing": "largest"},
    "balanced": {"class_weight": "balanced"},
    "positive": {"algorithm": "cart", "min_samples_leaf": 2, "positive": "c"},
    "lone leaf": {"max_depth": 0},
    "compact numbers": {"task": "regression"},
    "cart numbers": {"algorithm": "cart", "task": "regression"},
}


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("missing", [0, 0.15])
def test_same_answers_even_on_thresholds(name, dtype, missing, tmp_path):
    X, y = table(len(name), missing=missing)
    X, y = X.astype(dtype), y if "numbers" in name else classes_of(y)
    gt.fit(X, y, **OPTIONS[name]).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    tree = pickle.loads(pickle.dumps(model.to_sklearn()))
    rows = rows_on_thresholds(model, X).astype(dtype)
    assert_same(model, tree, rows)
    assert (tree.apply(rows) == model.apply(rows)).all()
    assert (tree.get_n_leaves(), tree.get_depth()) == (model.n_leaves, model.depth)
    if name != "c45":  # whose splits may lose gain once rows are spread
        np.testing.assert_allclose(tree.feature_importances_, [*model.importances.values()])


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_its_nodes_are_those_that_scikit_learn_grows(criterion):
    X, y = table(missing=0.1)
    kind, weights = DecisionTreeRegressor, np.random.default_rng(0).integers(1, 9, len(y))
    if criterion != "squared_error":
        kind, y = DecisionTreeClassifier, classes_of(y)
    theirs = kind(criterion=criterion, max_depth=2).fit(X, y, weights)
    ours = gt.fit(X, y, "cart", criterion=criterion, max_depth=2, weights=weights).to_sklearn()
    assert vars(ours).keys() == vars(theirs).keys()
    assert export_text(ours, show_weights=True) == export_text(theirs, show_weights=True)
    for name in ("impurity", "n_node_samples", "weighted_n_node_samples", "value"):
        reordered = getattr(ours.tree_, name)[[0, 1, 3, 4, 2, 5, 6]]
        np.testing.assert_allclose(reordered, getattr(theirs.tree_, name))
    assert clone(ours).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("threshold", [0.1, 2.45, 0.7, -0.3, 8_388_609.5])
def test_a_value_on_a_threshold_goes_left(threshold):
    half = 0.5 if threshold > 9 else 0.05
    X = np.round([[threshold - half], [threshold + half]], 2)
    model = gt.fit(X, ["left", "right"], "cart")
    assert model.fitted.shape.threshold[0] == pytest.approx(threshold, abs=1e-15)
    rows = X if threshold > 9 else np.vstack([X, model.fitted.shape.threshold[:1]])
    assert_same(model, model.to_sklearn(), rows)


def test_a_value_just_above_a_threshold_goes_right():
    model = gt.fit([[-0.5], [0.7]], ["left", "right"], "cart")
    assert_same(model, model.to_sklearn(), [[-0.5], [0], [0.1], [0.2]])


def test_neighbouring_float32s_stay_apart(tmp_path):
    X = (np.float32(1) + np.arange(12, dtype=np.float32) * np.spacing(np.float32(1)))[:, None]
    gt.fit(X, y := np.arange(12) % 2, "cart", numeric=[0]).save(tmp_path / "model.json")
    assert (gt.load(tmp_path / "model.json").to_sklearn().predict(X) == y).all()


def test_a_named_class_wins_its_ties():
    model = gt.fit([[0], [0], [1], [1]], list("abaa"), "cart", positive="b")
    assert model.to_sklearn().predict([[0], [1]]).tolist() == ["b", "a"]


def test_only_tested_columns_need_be_numbers(tmp_path):
    X, y = table()
    data = X.assign(word=["p", "q"] * 100, flag=[True, False] * 100, y=y)
    gt.fit(data, "y", "cart", max_depth=2).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    with pytest.warns(gt.GaintreeWarning, match="does not take 'word'"):
        tree = model.to_sklearn()
    assert tree.feature_names_in_.tolist() == [*X, "flag"]
    assert (tree.predict(data[tree.feature_names_in_]) == model.predict(data)).all()


def test_an_arrays_columns_keep_their_places():
    X, y = table()
    model = gt.fit(X.to_numpy(), y, ignore=[0])
    tree = model.to_sklearn()
    assert not hasattr(tree, "feature_names_in_")
    assert_same(model, tree, X.to_numpy())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_true_and_false_are_one_and_zero(seed, algorithm):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice([0, 1, np.nan], (300, 3)), columns=list("abc"))
    y = rng.random((3, 3, 3))[tuple(X.fillna(2).astype(int).to_numpy().T)] + rng.normal(
        0, 0.01, 300
    )
    model = gt.fit(X.astype("boolean"), y, algorithm)
    assert "true" in str(model)
    assert_same(model, model.to_sklearn(), X)


@pytest.mark.parametrize(
    "values",
    [
        2**24 + np.arange(40),
        1_700_000_000 + np.arange(40),
        1.7e9 + np.arange(40) * np.pi,
        1 + np.arange(40) * 1e-9,
        np.r_[0, 1 + np.arange(38) * 1e-9, 5],
        np.r_[0, 116.4 + np.arange(38) / 1e6, 120].round(6),
        np.arange(1, 41) * 1e60,
        np.arange(1, 41) * 1e-60,
    ],
)
@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_values_that_float32_merges_are_refused(values, algorithm, tmp_path):
    X, n_refused = pd.DataFrame({"key": values}), 0
    for cut in range(15, 22):  # now and then, one falls just where rounding parts the values too
        gt.fit(X, np.arange(40) > cut, algorithm, numeric=["key"]).save(tmp_path / "model.json")
        model = gt.load(tmp_path / "model.json")
        for data in (None, X):
            try:
                assert_same(model, model.to_sklearn(data), X)
            except gt.GaintreeError as error:
                assert "cannot distinguish some values of key" in str(error)
                n_refused += 1
    assert n_refused >= 6


def test_a_continuous_column_printed_to_six_decimals_passes():
    X = np.random.default_rng(0).uniform(0, 200, (300, 1)).round(6)
    model = gt.fit(X, X[:, 0] > 100)
    assert_same(model, model.to_sklearn(), np.vstack([X, model.fitted.shape.threshold[:1]]))


def test_large_numbers_pass_if_the_given_rows_keep_clear():
    X = pd.DataFrame({"revenue": np.arange(40) * 3_000_001})
    model = gt.fit(X, np.arange(40) > 20, numeric=["revenue"])
    with pytest.raises(gt.GaintreeError, match=r"to_sklearn\(data\)"):
        model.to_sklearn()
    assert_same(model, model.to_sklearn(X), X)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda x: x.map("v{}".format), {}, "categories of whole"),
        (lambda x: pd.to_datetime(x, unit="D"), {}, "dates or times in whole"),
        (None, {"bins": {"whole": [5]}}, "categories of whole"),
        (None, {"missing_values": [11]}, "some numbers in whole as missing"),
        (None, {"algorithm": "rules"}, "rule list"),
        (None, {"algorithm": "c45"}, "down every branch"),
        (None, {"algorithm": "id3"}, "stops it at the split"),
        (None, {"algorithm": "cart", "costs": {("b", "a"): 4}}, "not its most probable class"),
    ],
)
def test_what_cannot_be_carried_over_is_refused(change, options, words):
    X, y = table()
    X = X[["whole"]].apply(change) if change else X[["whole"]]
    model = gt.fit(X, classes_of(y, "ab"), **options)
    with pytest.raises(gt.GaintreeError, match=words):
        model.to_sklearn()
