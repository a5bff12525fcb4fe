"""A converted tree answers as scikit-learn's does, and is an ordinary model."""

import os
import sqlite3
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier as Classifier
from sklearn.tree import DecisionTreeRegressor as Regressor

import gaintree as gt
from tests.conversion.cases import TREES, assert_same, case, classes_of, rows_around, table

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize("name", TREES)
@pytest.mark.parametrize("seed", range(4))
def test_same_answers_on_any_row_before_and_after_saving(name, seed, tmp_path):
    weights = np.random.default_rng(seed).choice([0, 0.1, 0.7, 3], 200) if seed > 1 else None
    tree, X, y = case(name, seed, missing=0.15 * (seed % 2), weights=weights)
    model, rows = gt.from_sklearn(tree, X, y), rows_around(tree, X)
    assert (model.n_leaves, model.depth) == (tree.get_n_leaves(), tree.get_depth())
    assert_same(model, tree, rows)
    assert_same(model, tree, rows.astype(np.float32))
    model.save(tmp_path / "model.json")
    assert_same(gt.load(tmp_path / "model.json"), tree, rows)
    assert_same(model, model.to_sklearn(), rows)


@pytest.mark.parametrize("name", TREES)
def test_a_few_other_rows_serve_as_the_table(name, tmp_path):
    tree, X, y = case(name, missing=0.1)
    others = table(1)[0].head(5).assign(y=y[:5], remark="text")
    gt.from_sklearn(tree, others[others.columns[::-1]], "y").save(tmp_path / "model.json")
    model, rows = gt.load(tmp_path / "model.json"), rows_around(tree, X)
    assert_same(model, tree, rows)
    assert (model.predict(rows.to_numpy()) == tree.predict(rows)).all()
    assert model.to_dict()["rows"] == tree.tree_.n_node_samples[0] and not model.fitted.ranges


@pytest.mark.parametrize("name", TREES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_rates_shown_are_those_of_the_rows(name, is_weighted):
    weights = np.random.default_rng(0).integers(1, 4, 200) if is_weighted else None
    tree, X, y = case(name, weights=weights)
    model = gt.from_sklearn(tree, X, y, weights=weights)
    assert_same(model, tree, rows_around(tree, X))
    leaves, observed = model.apply(X), model.fitted.observed
    weights = (np.ones(200) if weights is None else weights) * ((y != "a") | (name != "no weight"))
    for leaf in model.fitted.ends:
        own, weight = y[leaves == leaf], weights[leaves == leaf]
        if model.classes:
            counts = [weight[own == label].sum() for label in model.classes]
            np.testing.assert_allclose(observed.counts()[leaf], counts)
        else:
            mean = np.average(own, weights=weight)
            expected = mean, weight @ (own - mean) ** 2
            assert (observed.mean[leaf], observed.errors[leaf]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["gini", "log_loss", "balanced", "squared_error"])
def test_same_importances(name):
    tree, X, y = case(name)
    shares = list(gt.from_sklearn(tree, X, y).importances.values())
    np.testing.assert_allclose(shares, tree.feature_importances_)


def test_counts_that_cannot_be_known_are_not_passed_off():
    tree, X, y = case("absolute_error")
    assert "not those that the tree was fitted on" in str(gt.from_sklearn(tree, X[:50], y[:50]))
    assert "not those that the tree was fitted on" not in str(gt.from_sklearn(tree, X, y))


def test_thresholds_read_as_float32_spells_them():
    X, y = load_iris(return_X_y=True, as_frame=True)
    tree = Classifier(max_depth=2).fit(X[["petal width (cm)"]], y)
    model = gt.from_sklearn(tree, X, y)
    assert "petal width (cm) <= 0.8 ->" in str(model) and "0.8 < petal" in str(model.rules())
    narrow = X[:1].astype(np.float32).assign(**{"petal width (cm)": np.float32(0.8)})
    assert "0.80" not in str(model.explain(narrow))


def test_a_threshold_just_below_a_round_number_reads_as_less_than_it():
    X, y = pd.DataFrame({"length": [1.9, 3.0]}), ["short", "long"]
    model = gt.from_sklearn(Classifier().fit(X, y), X, y)
    assert "length < 2.45 -> short" in str(model) and "length >= 2.45 -> long" in str(model)
    assert model.predict_one({"length": 2.45}) == "long"


@pytest.mark.parametrize("seed", range(3))
def test_the_conditions_as_worded_hold_for_the_same_rows(seed):
    X, y = table(seed)
    tree = Regressor(max_leaf_nodes=30).fit(X := X.drop(columns="fine"), y)
    model = gt.from_sklearn(tree, X, y)
    rows = rows_around(tree, X).dropna().round(3)
    leaves = model.apply(rows)
    for segment in gt.segments(model).to_dicts():
        assert (rows.eval(segment["rule"]) == (leaves == segment["node"])).all()


def test_large_whole_numbers_read_on_their_true_side():
    X = pd.DataFrame({"stamp": [1_700_000_000, 1_700_001_024]})
    tree = Classifier().fit(X, ["early", "late"])
    shown = int(str(gt.from_sklearn(tree, X, ["early", "late"])).split("<= ")[1].split()[0])
    assert tree.predict(pd.DataFrame({"stamp": [shown, shown + 1]})).tolist() == ["early", "late"]


def test_a_tie_that_rounding_settles_goes_scikit_learns_way():
    X, y, weights = [[0]] * 3 + [[1]], ["a", "b", "b", "a"], [0.3, 0.1, 0.2, 1]
    tree = Classifier().fit(X, y, weights)
    assert tree.predict([[0]]) == "b"
    assert_same(model := gt.from_sklearn(tree, X, y), tree, [[0], [1]])
    assert_same(model, model.to_sklearn(), [[0], [1]])


@pytest.mark.parametrize(
    "labels", [[3, -1, 20], [True, False], [2.0, 5.0], ["Yes", "yes", " yes"], ["10", "2", "NA"]]
)
def test_labels_keep_their_type_and_order(labels):
    X, y = table()
    tree = Classifier(max_depth=3).fit(X, y := classes_of(y, labels))
    model = gt.from_sklearn(tree, X, y)
    assert list(map(repr, model.classes)) == list(map(repr, tree.classes_.tolist()))
    assert gt.evaluate(model, X, y).score == pytest.approx(tree.score(X, y))


@pytest.fixture(scope="module")
def encoded():
    frame = pd.read_csv(gt.example("penguins"))
    y, X = frame.pop("species"), pd.get_dummies(frame)
    return Classifier(random_state=0).fit(X, y), X, y


def test_one_hot_columns_read_as_true_or_false(encoded, tmp_path):
    tree, X, y = encoded
    model = gt.from_sklearn(tree, X, y)
    assert "island_Biscoe = true" in str(model)
    for rows in (X, X.astype(float), X.astype(float).mask(np.eye(*X.shape, -1) > 0)):
        assert_same(model, tree, rows)
    X.assign(species=y).to_csv(tmp_path / "encoded.csv", index=False)
    for other in (tmp_path / "encoded.csv", pl.from_pandas(X.assign(species=y))):
        assert gt.from_sklearn(tree, other).to_dict() == model.to_dict()


def test_every_view_and_export_takes_it(encoded):
    tree, X, y = encoded
    model, rows = gt.from_sklearn(tree, X, y), X.copy()
    numbers = X.select_dtypes("number").columns
    rows[numbers] = rows_around(tree, X)[numbers][: len(X)]
    theirs = tree.predict(rows).tolist()
    rows.to_sql("rows", database := sqlite3.connect(":memory:"), index=False)
    query = gt.export(model, "sql", dialect="sqlite", table="rows")
    assert pd.read_sql(query, database)["prediction"].tolist() == theirs
    exec(gt.export(model, "python"), module := {})
    assert list(map(module["predict"], rows.to_dict("records"))) == theirs
    assert model.explain(rows[:1]).prediction == theirs[0]
    assert len(model.rules()) == len(gt.segments(model)) == tree.get_n_leaves()
    assert "Gentoo" in gt.export(model, "svg")


def test_missing_values_are_named_where_training_met_them():
    X = pd.DataFrame({"a": [1, 2, np.nan, np.nan, 5, 6, 7, 8, 9]})
    for y, words in (("xxxxyyyyy", "a <= 3.5 or missing"), ("xxyyxxxxx", "a is missing")):
        assert words in str(gt.from_sklearn(Classifier().fit(X, list(y)), X, list(y)))
    X, y = X.dropna(), list("xxyyyyy")
    assert "or missing" not in str(gt.from_sklearn(Classifier().fit(X, y), X, y))


def test_columns_without_names_go_by_position():
    X, y = table()
    named, bare = (Regressor(max_depth=4).fit(each, y) for each in (X, X.to_numpy()))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert gt.from_sklearn(named, X.to_numpy(), y).columns == list(X)
        assert gt.from_sklearn(bare, X.to_numpy(), y).columns == ["x0", "x1", "x2", "x3"]
        model = gt.from_sklearn(bare, pd.concat([y, X], axis=1), "y")
    assert model.columns == list(X)
    assert (model.predict(X[X.columns[::-1]]) == bare.predict(X.to_numpy())).all()
    with pytest.warns(gt.GaintreeWarning, match="check the order"):
        gt.from_sklearn(bare, X[X.columns[::-1]], y)


@pytest.mark.parametrize("labels", ["cab", [1, 2], [0, 1]])
def test_a_forest_member_answers_in_the_forests_labels(labels):
    X, y = table()
    forest = RandomForestClassifier(2, random_state=0).fit(X, y := classes_of(y, labels))
    member = forest.estimators_[1]
    model, rows = gt.from_sklearn(member, X, y), rows_around(member, X)
    assert model.classes == forest.classes_.tolist()
    assert (model.predict(rows) == forest.classes_[member.predict(rows.values).astype(int)]).all()
    np.testing.assert_allclose(model.predict_proba(rows), member.predict_proba(rows.values))


def test_a_boosted_member_gives_its_own_values():
    X, y = table()
    member = GradientBoostingRegressor(loss="huber", n_estimators=2).fit(X, y).estimators_[1, 0]
    assert_same(gt.from_sklearn(member, X, y), member, rows_around(member, X).to_numpy())


def test_a_search_over_a_bare_pipeline():
    X, y = table()
    grid = {"decisiontreeregressor__max_depth": [1, 3]}
    search = GridSearchCV(make_pipeline("passthrough", Regressor()), grid, cv=2).fit(X, y)
    assert_same(gt.from_sklearn(search, X, y), search, X)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda X, y: Regressor(), "not fitted"),
        (lambda X, y: Regressor().fit(X, np.c_[y, y]), "2 outputs"),
        (lambda X, y: RandomForestClassifier(2).fit(X, y > 2), r"estimators_\[0\]"),
        (
            lambda X, y: make_pipeline(StandardScaler(), Regressor()).fit(X, y),
            "pipeline transforms",
        ),
        (lambda X, y: GridSearchCV(Regressor(), {}), "no best estimator"),
        (lambda X, y: LogisticRegression(), "got LogisticRegression"),
        (lambda X, y: gt.CARTRegressor(max_depth=1).fit(X, y), "model_"),
        (lambda X, y: Regressor().fit(X.assign(more=1), y), "lacks 'more'"),
        (lambda X, y: Regressor().fit(X.to_numpy()[:, :3], y), "4 in the table, but 3"),
        (lambda X, y: Classifier().fit(X, classes_of(y)), "classes are 'a', 'b', 'c'"),
    ],
)
def test_what_cannot_be_carried_over_is_refused(make, words):
    X, y = table(n_rows=30)
    with pytest.raises(gt.GaintreeError, match=words):
        gt.from_sklearn(make(X, y), X, y)


def test_a_table_that_does_not_fit_is_refused():
    tree, X, y = case("squared_error")
    for data, target, words in [
        (X.assign(whole="many"), y, "'many'.*after any encoding"),
        (X, "whole", "one of the tree's features"),
        (X, None, "Give the target"),
        (X.rename(columns={"whole": "other"}).assign(y=y), None, "lacks 'whole'"),
        (X[:0], y[:0], "no rows"),
    ]:
        with pytest.raises(gt.GaintreeError, match=words):
            gt.from_sklearn(tree, data, target)


def test_scikit_learn_is_imported_only_for_a_conversion():
    code = """if True:
        import sys; sys.modules["sklearn"] = None
        from gaintree import *
        for call in (fit([[0, 0], [1, 1]]).to_sklearn, lambda: from_sklearn(0, 0)):
            try: call()
            except GaintreeError as error: print(error)
    """
    environment = os.environ | {"GAINTREE_COMPILE": "never"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    assert done.stdout.count(b"`sklearn` extra") == 2


def test_a_converted_trees_file_is_the_same_in_every_language(monkeypatch, tmp_path):
    X, y = [[1.0], [2.0], [4.0]], ["low", "low", "high"]
    tree = Classifier().fit(X, y)
    for lang in ("en", "zh"):
        monkeypatch.setenv("GAINTREE_LANG", lang)
        (model := gt.from_sklearn(tree, X, y)).save(tmp_path / f"{lang}.json")
    assert (tmp_path / "en.json").read_bytes() == (tmp_path / "zh.json").read_bytes()
    assert not model.notes[0].isascii()
