import pickle
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import gaintree as gt

CLASSIFIERS = {
    "compact": gt.CompactTreeClassifier,
    "id3": gt.ID3Classifier,
    "c45": gt.C45Classifier,
    "cart": gt.CARTClassifier,
    "rules": gt.RuleSetClassifier,
}
REGRESSORS = [gt.CompactTreeRegressor, gt.CARTRegressor]

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.fixture
def penguins():
    frame = pd.read_csv(gt.example("penguins"))
    return frame.drop(columns="species"), frame.species


@pytest.mark.parametrize("kind", [*CLASSIFIERS.values(), *REGRESSORS, gt.PoissonTreeRegressor])
def test_scikit_learns_checks(kind):
    sparse = {"check_sample_weight_equivalence_on_sparse_data": "1.6 ignores the `sparse` tag"}
    check_estimator(kind(), on_skip=None, expected_failed_checks=sparse)
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
@pytest.mark.parametrize("is_declared", [False, True])
def test_same_model_as_fit(algorithm, is_declared, penguins):
    X, y = penguins
    if is_declared:
        y = y.astype(pd.CategoricalDtype(["Gentoo", "Emperor", "Adelie", "Chinstrap"]))
    estimator = pickle.loads(pickle.dumps(CLASSIFIERS[algorithm]().fit(X, y)))
    model = gt.fit(X, y, algorithm)
    assert estimator.model_.to_dict() == model.to_dict()
    assert estimator.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert (estimator.predict(X) == model.predict(X)).all()
    assert (estimator.classes_[estimator.predict_proba(X).argmax(1)] == model.predict(X)).all()
    assert np.allclose(estimator.predict_proba(X).sum(axis=1), 1)
    assert gt.evaluate(estimator, X, y).score == pytest.approx(estimator.score(X, y))


def test_scorers_read_the_right_column_under_a_declared_order(penguins):
    X, y = penguins
    y = pd.Categorical(np.where(y == "Adelie", "yes", "no"), ["yes", "maybe", "no"])
    estimator = gt.CARTClassifier(max_depth=1).fit(X, y)
    expected = roc_auc_score(y == "yes", estimator.model_.predict_proba(X)[:, 0])
    assert get_scorer("roc_auc")(estimator, X, y) == pytest.approx(expected) and expected > 0.8


def test_search_in_a_pipeline_on_two_processes(penguins, monkeypatch):
    monkeypatch.delenv("GAINTREE_COMPILE")  # the workers need not load the compiler
    pipeline = make_pipeline(FunctionTransformer(), gt.CARTClassifier())
    search = GridSearchCV(pipeline, {"cartclassifier__max_depth": [1, 3]}, cv=2, n_jobs=2)
    assert search.fit(*penguins).best_params_ == {"cartclassifier__max_depth": 3}


@pytest.mark.parametrize("kind", REGRESSORS)
def test_regressors_take_text_and_gaps(kind, penguins):
    X = penguins[0].dropna(subset="body_mass_g").sample(frac=1, random_state=0)
    y = X.pop("body_mass_g")
    assert cross_val_score(kind(max_depth=3), X, y, cv=3).mean() > 0.7


def test_importances_follow_the_columns_of_x(penguins):
    X, y = penguins
    X.insert(0, "id", [f"p{row}" for row in range(len(X))])
    estimator = gt.CARTClassifier(max_depth=1).fit(X, y)
    permuted = permutation_importance(estimator, X, y, n_repeats=2, random_state=0)
    at = X.columns.get_loc(estimator.model_.used_columns[0])
    assert permuted.importances_mean.argmax() == estimator.feature_importances_.argmax() == at


@pytest.mark.parametrize("kind", CLASSIFIERS.values())
def test_bagging_is_quiet(kind, penguins):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        bag = BaggingClassifier(kind(), n_estimators=3, random_state=0).fit(*penguins)
        assert bag.score(*penguins) > 0.95


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart"])
def test_boosted_stumps_beat_one_stump(algorithm):
    X, y = load_breast_cancer(return_X_y=True)
    stump = CLASSIFIERS[algorithm](max_depth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=25, random_state=0)
    one, many = (cross_val_score(estimator, X, y, cv=3).mean() for estimator in (stump, boosted))
    assert many > one + 0.03


def test_min_weight_fraction_leaf_is_scikit_learns():
    random = np.random.default_rng(0)
    X, y, weights = random.random((200, 3), np.float32), random.random(200), random.random(200)
    ours, theirs = (
        kind(min_weight_fraction_leaf=0.06).fit(X, y, weights).predict(X)
        for kind in (gt.CARTRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    "labels",
    [
        ["Yes", "yes", " yes"],
        ["2", "10", "1"],
        [True, False, True],
        [2.0, 1.0, 5.0],
        np.int8([3, 1, 2]),
    ],
)
def test_labels_come_back_as_given(labels):
    X = [[0, "a"], [1, "a"], [2, "b"]]
    estimator = gt.CARTClassifier().fit(X, labels)
    np.testing.assert_array_equal(estimator.predict(X), np.array(labels), strict=True)
    np.testing.assert_array_equal(estimator.classes_, np.unique(labels), strict=True)


@pytest.mark.parametrize("labels", [["a", None, "b"], ["a", np.nan, "b"], [0.5, 1, 2]])
def test_bad_labels_are_refused(labels):
    with pytest.raises(gt.GaintreeError, match=r"NaN|continuous"):
        gt.CARTClassifier().fit([[0], [1], [2]], labels)


def test_polars_frames():
    X = pl.read_csv(gt.example("weather"))
    y = X.drop_in_place("play")
    estimator = gt.ID3Classifier().fit(X, y)
    assert estimator.feature_names_in_.tolist() == X.columns and estimator.score(X, y) == 1


def test_predict_does_not_copy_an_array():
    X, y = load_iris(return_X_y=True)
    X = np.tile(X, 25)
    estimator, large = gt.CARTClassifier().fit(X, y), np.tile(X, (200, 1))
    estimator.predict(large)
    tracemalloc.start()
    estimator.predict(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.nbytes / 20


def test_without_scikit_learn_the_extra_is_named():
    code = "import sys; sys.modules['sklearn'] = None; from gaintree import CARTClassifier"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "`sklearn` extra" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("kind", [*CLASSIFIERS.values(), *REGRESSORS])
def test_a_column_that_counts_the_rows_is_used(kind):
    X = np.column_stack([np.arange(100), np.random.default_rng(0).random(100)])
    y = (X[:, 0] >= 45).astype(int)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        assert kind().fit(X, y).score(X, y) > 0.97
    assert not any("counter" in str(n.message) or "identif" in str(n.message) for n in notices)
    assert gt.GainSelector(k=1).fit(X, y).get_support().tolist() == [True, False]


def test_every_number_is_used_but_no_text_that_only_names_a_row():
    X = pd.DataFrame({"id": np.arange(40) * 3 + 500, "price": np.arange(40) % 7})
    X["remark"] = [f"a remark on row {row}" for row in range(40)]
    y = X.price.shift(-1, fill_value=5)
    with pytest.warns(gt.GaintreeWarning, match="look like identifiers: 'id'"):
        assert gt.CARTRegressor().fit(X, y).model_.columns == ["id", "price"]
    assert gt.CARTRegressor(ignore=["id", "remark"]).fit(X, y).model_.columns == ["price"]


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a", "b", "c"]])
def test_class_weight_may_name_a_class_that_y_lacks(labels):
    X, y = [[0], [0], [0], [1]], np.array(labels)[[0, 0, 1, 1]]
    class_weight = dict(zip(labels, [1, 5, 9], strict=True))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ours, theirs = (
            kind(class_weight=class_weight).fit(X, y).predict_proba(X)
            for kind in (gt.CARTClassifier, DecisionTreeClassifier)
        )
    np.testing.assert_allclose(ours, theirs)
    with pytest.warns(gt.GaintreeWarning, match="which y does not contain"):
        unweighted = gt.CARTClassifier(class_weight={labels[2]: 9}).fit(X, y)
    np.testing.assert_allclose(unweighted.predict_proba([[0]]), [[2 / 3, 1 / 3]])
