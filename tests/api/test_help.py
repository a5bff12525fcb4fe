"""Help is where people ask for it: in docstrings, on help pages, and in errors."""

import re
import subprocess
import sys
from typing import get_args

import pytest
from sklearn.model_selection import GridSearchCV

import gaintree as gt
from gaintree.api.fitting import Example
from gaintree.cli import COMMANDS, main
from gaintree.options.description import described
from gaintree.options.examples import example_paths
from gaintree.options.exports import FORMATS
from gaintree.options.suggestions import SCIKIT_LEARN_NAMES
from gaintree.options.topics import TOPICS
from tests import options_page
from tests.estimators.test_parameters import TREES

ADVICE = {
    "sample_weight": "weights",
    "max_leaf_nodes": "max_leaves",
    "monotonic_cst": "monotone",
    "cv": "folds",
    "scoring": "optimize",
    "min_weight_fraction_leaf": "min_samples_leaf",
    "max_features": "ignore",
    "feature_names": "DataFrame",
    "splitter": "best split",
}


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        assert (ended.value.code or 0) == status
        return "".join(capsys.readouterr())

    return run


def python(code, *flags):
    done = subprocess.run([sys.executable, *flags, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def defined_in(documented):
    """The names whose entry gives values, a purpose and a default."""
    entries = re.findall(r"(?m)^(\w+) : \S.*\n((?:    .+\n?)+)", documented.__doc__)
    return {name for name, text in entries if re.match(r"(?s) +[A-Z].+ Default: \S", text)}


def test_docstrings_define_every_option():
    assert defined_in(gt.fit) == set(described(gt.FitOptions))
    assert defined_in(gt.plot_tree) == set(described(gt.PictureOptions))
    assert defined_in(gt.export) == {
        n for each in FORMATS.values() for n in described(each.options)
    }
    assert "Only for id3 and cart." in " ".join(gt.fit.__doc__.split())


@pytest.mark.parametrize("kind", TREES)
def test_an_estimators_docstring_defines_its_own_parameters(kind):
    assert defined_in(kind) == set(kind().get_params())


def test_an_estimators_docstring_has_its_own_values_and_defaults():
    assert re.search(r"min_samples_leaf : .*\n.*\n +Default: 2\n", gt.C45Classifier.__doc__)
    assert 'criterion : "gini", "entropy" or "log_loss"\n' in gt.CARTClassifier.__doc__
    assert 'criterion : "squared_error" or "poisson"\n' in gt.CARTRegressor.__doc__


def test_docstrings_are_english_in_any_language():
    python(
        "import gaintree as gt; gt.set_language('zh')\n"
        "assert gt.fit.__doc__.isascii() and gt.export.__doc__.isascii()"
    )


def test_it_works_without_docstrings():
    python("import gaintree as gt; gt.fit, gt.export, gt.plot_tree, gt.CARTClassifier()", "-OO")


def test_every_option_has_one_topic():
    listed = [name for names in TOPICS.values() for name in names]
    assert sorted(listed) == sorted(described(gt.FitOptions))


def test_the_page_of_options_is_current():
    written = options_page.PAGE.read_text(encoding="utf-8")
    assert written == options_page.page(), "Run `python -m tests.options_page`."


def test_a_long_help_page_is_grouped_with_the_common_options_first(run):
    page = run("fit -h")
    assert re.findall(r"(?m)^(\w.*):$", page)[1:-1] == ["Options", *TOPICS]
    assert page.index("  -t, --target") < page.index("  --max-leaves") < page.index("  --encoding")
    assert "树的大小：\n  --max-leaves" in run("fit -h --lang zh")
    assert re.findall(r"(?m)^(\w.*):$", run("cutoff -h")) == ["Arguments", "Options"]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_heading_has_too_many_options(command, run):
    sections = run(f"{command} -h").split("\n\n")
    assert max(len(re.findall(r"(?m)^  -", section)) for section in sections) <= 12


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_example_table_is_listed(lang, run):
    assert set(get_args(Example)) == set(example_paths())
    pages = [run(f"{command} -h --lang {lang}") for command in ("", "fit")]
    for text in (*pages, run(f"fit example:x --lang {lang}", 2), gt.example.__doc__):
        assert set(example_paths()) <= set(re.findall(r"\w+", text, re.ASCII))


@pytest.mark.parametrize(("name", "advice"), ADVICE.items())
def test_a_name_from_scikit_learn_gets_advice(name, advice, run):
    model = gt.fit("example:weather")
    calls = [
        lambda **options: gt.fit("example:weather", **options),
        lambda **options: gt.cross_validate("example:weather", **options),
        lambda **options: gt.evaluate(model, "example:weather", **options),
        lambda **options: gt.export(model, "text", **options),
    ]
    for call in calls:
        with pytest.raises(gt.GaintreeError, match=f"no option '{name}'.*{advice}") as raised:
            call(**{name: 1})
        assert "Did you mean" not in str(raised.value)
    flag = "--" + name.replace("_", "-")
    for typed in (f"{flag} 1", f"{flag}=1", f"--{name} 1"):
        printed = run(f"fit example:weather {typed}", 2)
        assert advice.replace("_", "-") in printed and "Possible options" not in printed


@pytest.mark.parametrize(("name", "advice"), (ADVICE | {"sample_weight": "fit method"}).items())
def test_an_estimator_gives_the_same_advice(name, advice):
    with pytest.raises(TypeError, match=advice):
        gt.CompactTreeClassifier(**{name: 1})
    search = GridSearchCV(gt.CompactTreeClassifier(), {name: [1]}, cv=2)
    with pytest.raises(gt.GaintreeError, match=advice):
        search.fit([[1], [2], [3], [4]], list("abab"))


def test_an_estimator_that_has_the_name_takes_it():
    assert gt.CARTClassifier().set_params(min_weight_fraction_leaf=0.1).min_weight_fraction_leaf


def test_advice_names_only_options_that_exist():
    ours = {option for _, option in SCIKIT_LEARN_NAMES.values()}
    assert ours - set(described(gt.FitOptions)) == {"", "folds"}


@pytest.mark.parametrize("name", ["test_size", "shuffle", "stratify", "verbose", "sep"])
def test_a_distant_spelling_is_not_suggested(name):
    with pytest.raises(gt.GaintreeError, match=f"no option '{name}'.$"):
        gt.fit("example:weather", **{name: 1})


def test_dir_lists_the_estimators_without_importing_scikit_learn():
    python(
        "import sys, gaintree\n"
        "assert {'fit', 'CARTClassifier', 'GainSelector'} <= set(dir(gaintree))\n"
        "assert 'sklearn' not in sys.modules"
    )


def test_help_on_the_package_works_without_scikit_learn():
    python(
        "import pydoc, sys; sys.modules['sklearn'] = None; import gaintree\n"
        "assert 'cross_validate' in pydoc.render_doc(gaintree)"
    )
