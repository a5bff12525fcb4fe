"""mypy and pyright accept the manual's examples, and flag each wrong call on its own line."""

import inspect
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import get_args, get_overloads

import pytest

import gaintree as gt
from gaintree.exports.sql.dialects import DIALECTS
from gaintree.learn.settings import LEARNER_OPTIONS
from gaintree.model.learners import LEARNERS
from gaintree.options.description import described
from gaintree.options.exports import FORMATS, NoOptions
from tests.test_manual import PAGES, ROOT, blocks

RIGHT = """
from pathlib import Path
from typing import assert_type

import numpy as np

import gaintree as gt

data = gt.example("weather")
model = gt.fit(data, np.zeros(14), "cart", ccp_alpha="cv", ignore=["windy", 0], header=None)
result = gt.cross_validate(data, folds=np.arange(14), weights=[1.0] * 14, memory_limit="2GB")
fitted = gt.CARTClassifier(criterion="entropy", class_weight={"yes": 2}).fit([[1]], ["yes"])
options: gt.FitOptions = {"max_depth": 3, "bins": {"humidity": [80]}}
assert_type(gt.fit(data, **options), gt.Model)
assert_type(gt.load(Path("m.json")).explain({}), gt.Explanation)
assert_type(fitted.model_, gt.Model)
assert_type(gt.export(fitted, "sql", dialect="mysql", proba=True), str)
assert_type(gt.export(model, "svg", direction="down"), str)
assert_type(gt.export(model, "png", dpi=96), bytes)
assert_type(gt.export(model, "onnx"), bytes)
assert_type(gt.export(model, "pmml"), str)
assert_type(result.accuracy, float)
assert_type(gt.evaluate("m.json", data, encoding="gbk").auc, float | None)
assert_type(gt.compare(data, algorithms=["id3", "c45"])["id3"], gt.Evaluation)
assert_type(gt.rank(data, by="p_value")[0], gt.ColumnScore)
assert_type(gt.steps(data, lang="zh", levels=1)[0], gt.Step)
assert_type(model.rules()[0], gt.Rule)
assert_type(gt.entropy(counts={"yes": 9, "no": 5}), float)
assert_type(gt.__version__, str)
"""
WRONG = """
gt.fitt(data)
gt.fit(data, algorithm="c4.5")
gt.fit(data, max_dept=3)
gt.fit(data, max_depth="three")
gt.fit(data, criterion="gin")
gt.fit(data, date_order="dym")
gt.fit(data, bins=[70, 80])
gt.fit(data, task="classify")
gt.example("wether")
gt.load(3)
gt.cross_validate(data, fold=3)
gt.cross_validate(data, folds=2.5)
gt.cross_validate(data, algorithm="ID3")
gt.compare(data, algorithms=["id3", "c4.5"])
gt.compare(data, max_leafs=3)
gt.evaluate(model, data, max_depth=3)
gt.evaluate(3, data)
gt.rank(data, by="gian")
gt.rank(data, missing="blend")
gt.rank(data, max_depth=3)
gt.steps(data, level=2)
gt.steps(data, memory_limit="2GB")
gt.report(data, folds="ten")
gt.report(data, prune="no")
gt.export(model, "pyton")
gt.export(3, "sql")
gt.export(model, "sql", dialect="oracle")
gt.export(model, "sql", max_depth=2)
gt.export(model, "svg", dpi=96)
gt.export(model, "python", prefix="p")
Path("t.png").write_text(gt.export(model, "png"))
Path("t.svg").write_bytes(gt.export(model, "svg"))
gt.entropy(count=[9, 5])
gt.conditional_entropy([1], 2)
gt.information_gain([1])
gt.gain_ratio(1, [2])
gt.split_information(3)
model.predcit(data)
model.predict(data, encodng="gbk")
model.predict_proba(data, decimal=";")
model.apply(data, scheduler="here")
model.predict_one([1, 2])
model.explain({}).predicton
model.rules()[0].condition
model.to_dict(1)
model.save(3)
result.acuracy
result.accuracy.upper()
gt.compare(data)["id3"].scor
gt.rank(data)[0].gian
gt.steps(data)[0].choosen
gt.CompactTreeClassifier(optimize="auc")
gt.CompactTreeRegressor(optimize="auto")
gt.ID3Classifier(max_dept=3)
gt.C45Classifier(ccp_alpha=0.1)
gt.C45Classifier(confidence="high")
gt.CARTClassifier(3)
gt.CARTRegressor(class_weight="balanced")
gt.RuleSetClassifier(first_split="x")
gt.GainSelector(k="every")
gt.MDLDiscretizer(encode="onehot")
fitted.model_.predcit(data)
"""


def output_of(*words):
    done = subprocess.run([sys.executable, "-m", *words], capture_output=True, cwd=ROOT)
    assert done.returncode == 1, done.stdout + done.stderr  # which means that it found errors
    return done.stdout.decode()


def mypy_errors(folder):
    found = re.findall(r"(\w+)\.py:(\d+): error: (.*)", output_of("mypy", str(folder)))
    return {(name, int(line)): message for name, line, message in found}


def pyright_errors(folder):
    settings = {"typeCheckingMode": "standard", "extraPaths": [str(ROOT / "src")]}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    words = ("--outputjson", "--pythonpath", sys.executable, "--project", str(folder))
    return {
        (Path(each["file"]).stem, each["range"]["start"]["line"] + 1): each["message"]
        for each in json.loads(output_of("basedpyright", *words))["generalDiagnostics"]
        if each["severity"] == "error"
    }


def test_checkers_flag_the_wrong_calls_and_nothing_else(tmp_path):
    (tmp_path / "calls.py").write_text(RIGHT + WRONG)
    for page in PAGES:
        code = "\n".join(code for language, code, _ in blocks(page) if language == "python")
        name = re.sub(r"\W", "_", f"{page.parent.name}_{page.stem}")
        (tmp_path / f"{name}.py").write_text(code, encoding="utf-8")
    lines = enumerate(WRONG.splitlines(), RIGHT.count("\n") + 1)
    wrong = {("calls", number): line for number, line in lines if line}
    with ThreadPoolExecutor() as pool:
        runs = {check: pool.submit(check, tmp_path) for check in (mypy_errors, pyright_errors)}
    faults = []
    for check, run in runs.items():
        errors = run.result()
        faults += [(check.__name__, "missed", wrong[at]) for at in wrong if at not in errors]
        faults += [(check.__name__, at, errors[at]) for at in errors if at not in wrong]
    assert not faults, "\n".join(map(str, faults))


def test_the_types_list_what_exists():
    assert get_args(gt.Algorithm) == tuple(LEARNERS)
    assert described(gt.LearnerOptions) == LEARNER_OPTIONS
    assert set(described(gt.SQLOptions)["dialect"].choices) == set(DIALECTS)
    overloaded = {}
    for hints in map(inspect.get_annotations, get_overloads(gt.export)):
        group = get_args(hints["options"])[0] if "options" in hints else NoOptions
        overloaded |= dict.fromkeys(get_args(hints["format"]), group)
    assert overloaded == {name: format.options for name, format in FORMATS.items()}


def test_an_evaluation_declares_every_attribute():
    results = [
        gt.cross_validate("example:weather", folds=2, costs={("yes", "no"): 2}),
        gt.evaluate(gt.fit("example:weather", "humidity", task="regression"), "example:weather"),
        gt.cross_validate("example:penguins", folds=2, groups="body_mass_g", time="bill_depth_mm"),
        gt.evaluate(gt.fit("example:weather"), "example:weather", costs={("yes", "no"): 2}),
        gt.cross_validate("example:insurance", folds=2, exposure="holders"),
        gt.cross_validate("example:relapse", folds=2, event="relapsed"),
        gt.cross_validate("example:solder", folds=2, treatment="thick_solder"),
    ]
    assert {key for each in results for key in each.to_dict()} == set(gt.Evaluation.__annotations__)
    for result in results:
        assert {key: getattr(result, key) for key in result.to_dict()} == result.to_dict()
    with pytest.raises(AttributeError, match="rmse"):
        _ = results[0].rmse


def test_public_names_are_imported_on_first_use():
    code = "import gaintree, sys; print(*sorted(m for m in sys.modules if 'gaintree.' in m))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not re.search(r"gaintree\.(api|options|model)", done.stdout)
    assert all(hasattr(gt, name) for name in dir(gt))
