"""gaintree in surroundings that differ from a fresh install of the newest packages."""

import os
import subprocess
import sys
from importlib import metadata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gaintree as gt
from gaintree import errors
from gaintree.learn.learners.rules.bitsets import _count_bits_by_adding
from gaintree.table import read_table


def run_python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_with_numba_switched_off_a_fit_gives_the_same_tree():
    command = ("-m", "gaintree", "fit", "example:penguins")
    printed = run_python(*command, NUMBA_DISABLE_JIT="1", GAINTREE_COMPILE="always")
    assert str(gt.fit("example:penguins")) in printed


def test_the_command_runs_without_docstrings():
    command = ("-OO", "-m", "gaintree")
    assert "predict" in run_python(*command, "-h")
    assert "--max-leaves" in run_python(*command, "fit", "-h")
    assert str(gt.fit("example:weather")) in run_python(*command, "fit", "example:weather")


@pytest.mark.parametrize(
    "use",
    ["gaintree.CARTClassifier", "import gaintree.estimators.trees", "gaintree.from_sklearn(0, 0)"],
)
def test_an_old_optional_package_is_named_with_its_version(tmp_path, use):
    (record := tmp_path / "scikit_learn-1.5.2.dist-info").mkdir()
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 1.5.2\n", encoding="utf-8")
    program = f"""if True:
        import gaintree, sys; sys.path.insert(0, sys.argv[1])
        try: {use}
        except gaintree.GaintreeError as error: print(error)
    """
    printed = run_python("-c", program, tmp_path)
    assert "needs scikit-learn>=1." in printed and "version 1.5.2 is installed" in printed
    assert 'pip install ".[sklearn]"' in printed


@pytest.mark.parametrize("version", ["1.6.0", "1.10.0", "2.0.dev0"])
def test_a_new_enough_optional_package_is_accepted(monkeypatch, version):
    required = ["numpy>=99", "scikit-learn>=1.6; extra == 'sklearn'", "onnx>=99; extra == 'onnx'"]
    monkeypatch.setattr(metadata, "requires", lambda name: required)
    monkeypatch.setattr(metadata, "version", lambda name: version)
    assert errors._outdated_package.__wrapped__("sklearn") is None
    assert errors._outdated_package.__wrapped__("onnx") == ("onnx>=99", version)


def test_bits_are_counted_without_numpy_2():
    words = np.random.default_rng(0).integers(0, 2**64, (3, 50), np.uint64)
    words[0, :2] = 0, 2**64 - 1
    expected = [[word.bit_count() for word in row] for row in words.tolist()]
    assert _count_bits_by_adding(words).tolist() == expected


@pytest.mark.parametrize("name", ["t.parquet", "."], ids=["file", "folder"])
def test_stored_periods_are_read_or_a_newer_polars_is_asked_for(tmp_path, name):
    frame = pd.DataFrame({"p": pd.period_range("2020-01", periods=4, freq="M"), "y": list("aabb")})
    frame.to_parquet(tmp_path / "t.parquet")
    if hasattr(pl, "Extension"):
        assert str(gt.fit(tmp_path / name, "y", "cart")) == str(gt.fit(frame, "y", "cart"))
    else:
        with pytest.raises(gt.GaintreeError, match="pip install --upgrade polars"):
            gt.fit(tmp_path / name, "y", "cart")


@pytest.mark.parametrize("chunks", [[], [["a"], ["b", "a"]]], ids=["none", "two"])
def test_arrow_text_is_read_from_any_number_of_chunks(chunks):
    table = read_table(pa.table({"g": pa.chunked_array(chunks, pa.large_string())}))
    coded = table.column(0).coded()
    assert [coded.values[code] for code in coded.codes] == [text for c in chunks for text in c]
