"""`gt.export` and `gaintree export`: choosing a format, and refusing bad input."""

import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.options.exports import FORMATS
from tests.exports.cases import special_case


@pytest.fixture(scope="module")
def model():
    return gt.fit(gt.example("weather"), algorithm="id3")


@pytest.fixture
def run(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["export", "model.json", *arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_writes_a_lone_leaf(format):
    content = gt.export(gt.fit({"x": [1], "y": ["sole"]}, algorithm="cart"), format)
    marks = {"png": b"\x89PNG", "pdf": b"%PDF", "onnx": b"sole"}
    assert marks.get(format, "sole") in content


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("pyton", {}, "Did you mean 'python'"),
        (None, {}, "The formats are text"),
        ("sql", {"dialet": "mysql"}, "Did you mean 'dialect'"),
        ("sql", {"dialect": "oracle"}, "The dialects are sqlite"),
        ("sql", {"table": ""}, "table must be a non-empty string"),
        ("sql", {"table": "a..b"}, "sales.orders"),
        ("sql", {"proba": "yes"}, "True or False"),
        ("python", {"dialect": "mysql"}, "takes no options"),
        ("svg", {"dialect": "mysql"}, "dialect"),
        ("c", {"prefix": "my model"}, "C identifier"),
        ("markdown", {"max_depth": -1}, "whole number"),
    ],
)
def test_bad_options(model, format, options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.export(model, format, **options)


def test_other_refusals():
    with pytest.raises(gt.GaintreeError, match=r"Cannot open the model 'model\.json'"):
        gt.export("model.json", "sql")
    with pytest.raises(gt.GaintreeError, match="takes a fitted model"):
        gt.export({"a": 1}, "sql")
    with pytest.raises(gt.GaintreeError, match="predicts classes has probabilities"):
        gt.export(special_case("one number")[0], "sql", proba=True)


def test_a_notice_names_columns_whose_text_needed_cleaning(tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n1,5;a\n2,5;a\n7,25;b\n8,5;b\n")
    model = gt.fit(tmp_path / "t.csv", algorithm="cart")
    with pytest.warns(gt.GaintreeWarning, match="'x'.*plain numbers"):
        gt.export(model, "pmml")


def test_the_command_prints_or_infers_the_format(run, model, tmp_path):
    expected = gt.export(model, "sql", dialect="postgres", table="days", proba=True)
    options = "--to sql --dialect postgres --table days --proba"
    assert run(*options.split()) == (0, expected, "")
    assert run("-o", "tree.PY")[:2] == (0, "")
    assert (tmp_path / "tree.PY").read_text(encoding="utf-8") == gt.export(model, "python")
    assert run("-o", "tree.pmml")[0] == 0
    assert (tmp_path / "tree.pmml").read_text(encoding="utf-8") == gt.export(model, "pmml")
    assert run("-o", "tree.onnx")[0] == 0
    assert (tmp_path / "tree.onnx").read_bytes() == gt.export(model, "onnx")


def test_the_command_passes_picture_options_on(run, model):
    _, printed, _ = run("--to", "dot", "--max-depth", "1", "--lang", "zh")
    assert printed.strip() == gt.export(model, "dot", max_depth=1, lang="zh").strip()
    assert printed.strip() != gt.export(model, "dot").strip()


@pytest.mark.parametrize(
    "arguments", ["", "-o tree.xyz", "--to sql -o model.json", "-o tree.py --dialect mysql"]
)
def test_the_command_refuses_and_writes_nothing(run, arguments, tmp_path):
    saved = (tmp_path / "model.json").read_bytes()
    code, printed, said = run(*arguments.split())
    assert (code, printed) == (2, "")
    assert said.startswith("error: ")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"model.json": saved}
