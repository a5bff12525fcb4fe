"""What the report's file holds, and when it is not written."""

import shutil

import numpy as np
import pytest

import gaintree as gt
from gaintree.api import reporting
from gaintree.cli import main
from gaintree.model.column import MISSING, UNSEEN
from gaintree.model.dataset import Cells
from gaintree.predict import Predictor
from gaintree.reporting.form import tested_categories as categories_tested
from gaintree.reporting.form import without_untested_categories


def towns():
    """Only the northern towns are ever tested."""
    number = np.arange(120)
    region = np.where(number < 40, "north", "south")
    town = [f"{r}ville{i % (2 if r == 'north' else 30)}" for i, r in enumerate(region)]
    return {
        "person": [f"secret-{i}" for i in number],
        "region": region,
        "town": [*town[:-1], town[-1].upper()],
        "note": [*(f"private-{i % 7}" for i in number[1:]), "PRIVATE-1"],
        "y": np.where((number < 40) & (number % 2 == 0), "yes", "no"),
    }


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart"])
def test_values_that_no_test_names_stay_out(tmp_path, algorithm):
    options = {"algorithm": algorithm, "first_split": "region", "folds": 2}
    page = gt.report(towns(), path=tmp_path / "r.html", **options).read_text(encoding="utf-8")
    assert "northville1" in page and "Left out as identifiers: person" in page
    for secret in ("secret-", "private-", "southville", tmp_path.name):
        assert secret not in page.lower()


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart", "rules"])
def test_dropping_untested_levels_changes_no_answer(algorithm):
    first = {} if algorithm == "rules" else {"first_split": "region"}
    fitted = gt.fit(towns(), algorithm=algorithm, **first).fitted
    public, tested = without_untested_categories(fitted), categories_tested(fitted)
    random, whole, reduced = np.random.default_rng(0), [], []
    for index, column in enumerate(fitted.schema.columns):
        codes = random.integers(UNSEEN, len(column.categories), 300, np.int32)
        new = {code: place for place, code in enumerate(tested[index])}
        new |= {MISSING: MISSING, UNSEEN: UNSEEN}
        whole.append(codes)
        reduced.append(np.array([new.get(c, len(tested[index])) for c in codes], np.int32))
    answers = []
    for model, columns in ((fitted, whole), (public, reduced)):
        predictor = Predictor(model)
        answers.append(predictor.probabilities(predictor.route(Cells(300, columns))))
    assert (answers[0] == answers[1]).all()


def test_the_input_is_never_overwritten(tmp_path):
    source = shutil.copy(gt.example("weather"), tmp_path / "weather.csv")
    for data in (source, str(source)):
        with pytest.raises(gt.GaintreeError, match="overwrite the input"):
            gt.report(data, path=tmp_path / "." / "weather.csv")
    assert source.read_bytes() == gt.example("weather").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "fr"}, "lang must be one of"),
        ({"folds": 1}, "2 or more"),
        ({"folds": "many"}, "whole number"),
        ({"max_dept": 1}, "Did you mean"),
        ({"path": "nowhere/r.html"}, "folder does not exist"),
        ({"path": "."}, "is a folder"),
        ({"path": None}, "must name a file"),
        ({"algorithm": "id3"}, "can show at most 2"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reporting, "MAX_LEAVES", 2)
    with pytest.raises(gt.GaintreeError, match=message):
        gt.report(gt.example("weather"), **options)
    assert not list(tmp_path.iterdir())


def test_a_table_that_cannot_be_cross_validated_gets_a_page_without_scores(tmp_path):
    data = {"x": [1, 2, 3], "y": list("aab")}
    with pytest.warns(gt.GaintreeWarning) as notices:
        path = gt.report(data, path=tmp_path / "r.html", weights=[1, 0, 0])
    assert any("has no scores" in str(notice.message) for notice in notices)
    assert "too few rows to cross-validate" in path.read_text(encoding="utf-8")


def test_the_command(tmp_path, capsys):
    path = tmp_path / "报告.html"
    with pytest.raises(SystemExit) as ended:
        main(["report", "example:glasses", "-a", "id3", "--lang", "zh", "-o", str(path)])
    assert ended.value.code == 0 and str(path) in capsys.readouterr().err
    assert "混淆矩阵" in path.read_text(encoding="utf-8")
