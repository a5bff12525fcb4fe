"""No form of a model holds a value of a column that it does not use."""

import copy
import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import gaintree as gt
from gaintree.options.exports import FORMATS
from gaintree.serving.session import Session
from tests.estimators.test_parameters import TREES

N_ROWS = 120
RELEASED = Path(__file__).parents[1] / "model" / "released" / "pickles"


@pytest.fixture(scope="module")
def table():
    """`x` alone decides `y`. The other columns hold values that occur nowhere else."""
    random = np.random.default_rng(0)
    x, few = random.integers(10, size=N_ROWS), random.integers(6, size=(2, N_ROWS))
    return pd.DataFrame(
        {
            "x": x,
            "email": [f"secret{row}@example.org" for row in range(N_ROWS)],
            "doctor": ["SECRET-a", *(f"secret-{'abcdef'[n]}" for n in few[0, 1:])],
            "ward": pd.Categorical([f"secret ward {n}" for n in few[1]]),
            "remark": [f"a secret remark on patient {row}" for row in range(N_ROWS)],
            "salary": 7_654_000 + random.permutation(N_ROWS),
            "born": pd.Timestamp("1931-01-01") + pd.to_timedelta(random.permutation(N_ROWS), "D"),
            "y": (x > 3).astype(int),
        }
    )


def leaks(content):
    content = content.encode() if isinstance(content, str) else content
    salaries = range(7_654_000, 7_654_000 + N_ROWS)
    planted = [struct.pack(form, salary) for salary in salaries for form in ("<d", ">d", "<i")]
    texts = [text for text in (b"secret", b"7654", b"7,654", b"1931-") if text in content.lower()]
    return texts + [value for value in planted if value in content]


def test_the_search_finds_what_was_planted(table):
    for name in table.columns.drop(["x", "y"]):
        assert leaks(pickle.dumps(table[name].tolist()) + table[name].to_csv().encode())


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart", "rules"])
def test_a_model_its_copies_and_its_report(table, tmp_path, algorithm):
    options = {"algorithm": algorithm, "first_split": None if algorithm == "rules" else "x"}
    model = gt.fit(table, **options)
    assert model.used_columns == ["x"] and {"doctor", "ward", "salary"} <= set(model.columns)
    model.predict(table)
    model.save(tmp_path / "m.json")
    assert not leaks((tmp_path / "m.json").read_bytes())
    for form in (model, copy.copy(model), copy.deepcopy(model), model.refresh(table)):
        assert not leaks(pickle.dumps(form)) and not leaks(pickle.dumps(form.fitted))
    for result in (model.rules(), gt.segments(model), gt.cross_validate(table, folds=2, **options)):
        assert not leaks(pickle.dumps(result))
    for name in FORMATS.keys() - {"onnx", "png", "pdf", "svg"}:
        assert not leaks(gt.export(model, name)), name
    page = gt.report(table, path=tmp_path / "r.html", folds=2, **options).read_bytes()
    assert b"salary" in page and not leaks(page)


@pytest.mark.parametrize("kind", TREES)
def test_a_tree_estimator(table, kind):
    estimator = kind(max_depth=1)
    estimator.set_params(**{k: "x" for k in estimator.get_params() if k == "first_split"})
    estimator.fit(table.drop(columns="y"), table.y)
    assert estimator.model_.used_columns == ["x"]
    assert not leaks(pickle.dumps(estimator))


def test_the_validation_rows_are_pickled_only_before_fitting(table):
    X, y = table.drop(columns="y"), table.y
    estimator = gt.CARTClassifier(pruning="post", validation=(X, y), first_split="x")
    estimator = pickle.loads(pickle.dumps(estimator)).fit(X, y)
    assert not leaks(pickle.dumps(estimator))
    assert pickle.loads(pickle.dumps(estimator)).score(X, y) == 1
    assert clone(estimator).fit(X, y).score(X, y) == 1


def test_the_transformers(table):
    X, y = table.drop(columns="y"), table.y
    selector, discretizer = gt.GainSelector(k=1).fit(X, y), gt.MDLDiscretizer().fit(X, y)
    assert not leaks(pickle.dumps(selector)) and not leaks(pickle.dumps(discretizer))
    assert selector.ranking_[0].cuts == [3.5]
    assert discretizer.transform(X).doctor.equals(X.doctor)


def test_an_editors_downloads_after_a_split_is_taken_back(table):
    editor = gt.edit(table, model=gt.fit(table, algorithm="cart")).split(1, "salary", 7_654_060)
    session = Session(editor.undo().answer(1, 1), None)
    for kind in ("model", "script", "sql", "svg"):
        assert not leaks(session.download({"version": 0, "kind": kind, "dialect": "sqlite"}))
    assert not leaks(pickle.dumps(editor.model))
    doctor = editor.model.columns.index("doctor")
    bins = session.profile({"version": 0, "node": 0, "column": doctor})["bins"]
    assert {each["text"] for each in bins} == set(table.doctor)  # the page still offers them


def test_a_pickle_of_the_released_code_keeps_its_class_of_interest(tmp_path):
    """Its target is 1 for x > 2, and the rate of the rarer class, 0, may not rise with x."""
    content = (RELEASED / "format-2-model.pickle").read_bytes()
    model = pickle.loads(content)
    model.save(tmp_path / "m.json")
    for form in (model, pickle.loads(pickle.dumps(model)), gt.load(tmp_path / "m.json")):
        assert form.classes[form.fitted.positive] == 0
        assert form.predict({"x": [2, 3]}).tolist() == [0, 1]
    assert leaks(content) and not leaks(pickle.dumps(model))


def test_a_new_pickle_keeps_todays_class_of_interest(table):
    assert table.y.mean() > 0.5
    assert pickle.loads(pickle.dumps(gt.fit(table))).fitted.positive == 1
