"""Converted trees are edited and refreshed like any other, and edited ones convert."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import gaintree as gt
from gaintree.learn.monotone.pooling import violations
from tests.conversion.cases import TREES, assert_same, case, classes_of, rows_around, table

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize("name", TREES)
def test_refreshing_keeps_the_splits_and_counts_the_new_rows(name):
    tree, X, y = case(name, missing=0.1)
    model, rows = gt.from_sklearn(tree, X, y), rows_around(tree, X)
    if name != "absolute_error":  # whose medians give way to means
        assert_same(model.refresh(X, y), tree, rows, is_recounted=True)
    renewed = model.refresh(X[:90], y[:90])
    assert (renewed.apply(rows) == model.apply(rows)).all()
    counted = model.apply(X[:90][(y[:90] != "a") | (name != "no weight")])
    expected = np.bincount(counted, minlength=model.fitted.shape.n_nodes)
    assert (renewed.fitted.outcomes.rows == expected)[model.fitted.ends].all()
    assert_same(renewed, renewed.to_sklearn(), rows)


@pytest.mark.parametrize("name", TREES)
def test_the_editor_starts_from_the_same_tree(name, tmp_path):
    tree, X, y = case(name, missing=0.1)
    model, rows = gt.from_sklearn(tree, X, y), rows_around(tree, X)
    editor = gt.edit(X, y, model, holdout=0)
    assert_same(editor.model, tree, rows, is_recounted=True)
    editor.split(0, "whole", at=5)
    editor.prune(1)
    editor.grow(1, max_depth=2)
    editor.model.save(tmp_path / "model.json")
    edited = gt.load(tmp_path / "model.json")
    assert edited.to_dict()["column"] == "whole"
    assert_same(edited, edited.to_sklearn(), X)


@pytest.mark.parametrize("labels", ["aab", "abb"])
def test_monotone_constraints_are_kept(labels):
    X, y = table()
    X, y = X.assign(flag=y > 2.5), classes_of(y, labels)
    tree = DecisionTreeClassifier(monotonic_cst=[1, 0, 0, 0, 1], random_state=0).fit(X, y)
    model, way = gt.from_sklearn(tree, X, y), 1 if labels == "aab" else -1
    assert model.fitted.options["monotone"] == {"tenths": way, "flag": way}
    assert not violations(model.fitted)
    assert_same(gt.edit(X, y, model, holdout=0).model, tree, X)


def test_a_number_that_was_set_is_carried_over():
    X, y = table()
    editor = gt.edit(X, y, holdout=0)
    editor.split(0, "tenths", at=0.1)
    editor.answer(2, 99)
    assert (editor.model.to_sklearn().predict(X) == 99).tolist() == (X["tenths"] > 0.1).tolist()


def test_edits_that_scikit_learn_cannot_hold_are_refused():
    X, y = table(missing=0.1)
    editor = gt.edit(X, classes_of(y, "ab"), holdout=0)
    editor.split(0, "whole", at=5)
    editor.answer(1, "b" if editor.model.fitted.labels[1] == "a" else "a")
    with pytest.raises(gt.GaintreeError, match=r"Node 1 .* not its most probable class"):
        editor.model.to_sklearn()
    editor.undo()
    editor.split(0, "whole", at=5, missing="own")
    with pytest.raises(gt.GaintreeError, match="third branch"):
        editor.model.to_sklearn()
