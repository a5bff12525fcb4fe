"""The examples in docstrings print what they show."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import gaintree

PACKAGE = Path(gaintree.__file__).parent
MODULES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(verbose=False)
    for docstring in doctest.DocTestFinder().find(import_module(module)):
        for example in docstring.examples:
            example.options[doctest.SKIP] = False  # here, even one that writes a file can run
        runner.run(docstring)
    assert runner.failures == 0 < runner.tries
