"""A made-up learner, added to a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gaintree as gt

OPTIONS = """
class StumpOptions(ClassOptions, total=False):
    height: Annotated[int, Option("How many tests.", "N", whole_number(1), 1)]
"""
ENTRY = """
from gaintree.options.learning import StumpOptions

LEARNERS["stump"] = replace(
    LEARNERS["id3"], name="stump", title="Stump", options=StumpOptions, has_steps=False
)
"""
MODULE = """
from dataclasses import replace

from gaintree.learn.learners import id3


def learn(training):
    settings = training.settings.changed(max_depth=training.settings.options["height"])
    return id3.learn(replace(training, settings=settings))
"""
USE = """
from typing import Unpack

import pytest
from sklearn.base import clone

import gaintree as gt
from gaintree.cli import main
from gaintree.estimators.base import Classifier
from gaintree.options.learning import StumpOptions

data = gt.example("weather")
assert gt.fit(data, algorithm="stump").depth == 1
model = gt.fit(data, algorithm="stump", height=2)
model.save("m.json")
loaded = gt.load("m.json")
assert (loaded.algorithm, loaded.depth, loaded.fitted.options["height"]) == ("stump", 2, 2)
assert str(loaded) == str(model) and "Stump" in str(loaded)
comparison = gt.compare(data, folds=2, height=2)
assert comparison["stump"].leaves > 1 and "stump" in str(comparison)
for options, message in [
    ({"algorithm": "stump", "height": 0}, "height must be a whole number"),
    ({"algorithm": "stump", "hieght": 2}, "Did you mean 'height'"),
    ({"algorithm": "id3", "height": 2}, "is an option of stump"),
]:
    with pytest.raises(gt.GaintreeError, match=message):
        gt.fit(data, **options)
with pytest.raises(KeyError):
    gt.learn.settings.settings_for("stump", "classification", {}).options["hieght"]


class StumpClassifier(Classifier, algorithm="stump"):
    def __init__(self, **options: Unpack[StumpOptions]) -> None: ...


assert StumpClassifier().get_params()["height"] == 1
estimator = clone(StumpClassifier(height=2))
assert repr(estimator) == "StumpClassifier(height=2)"
assert estimator.fit([[1], [2], [3], [4], [5]], list("ababa")).get_depth() == 2

for words in ("fit example:weather -a stump --height 2 -o cli.json", "fit --help"):
    with pytest.raises(SystemExit, match="0"):
        main(words.split())
assert str(gt.load("cli.json")) == str(model)
"""


def test_a_learner_is_its_module_its_entry_and_its_options(tmp_path):
    package = shutil.copytree(
        Path(gt.__file__).parent, tmp_path / "gaintree", ignore=shutil.ignore_patterns("__pyc*")
    )
    additions = {
        "options/learning.py": OPTIONS,
        "model/learners.py": "from dataclasses import replace" + ENTRY,
        "learn/learners/stump.py": MODULE,
    }
    for name, text in additions.items():
        with (package / name).open("a", encoding="utf-8") as file:
            file.write(text)
    done = subprocess.run(
        [sys.executable, "-c", USE],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path), "GAINTREE_COMPILE": "never"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    printed = " ".join(done.stdout.split())
    assert "--height N How many tests. Only for stump. [default: 1]" in printed
    assert "cart, rules or stump" in printed
