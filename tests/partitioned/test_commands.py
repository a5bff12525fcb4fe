"""The commands on tables that are read in parts."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from tests.partitioned.tables import LIMIT, as_folder, continuous, mixed


def run(*arguments):
    command = [sys.executable, "-m", "gaintree", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture
def model(tmp_path):
    fitted = gt.fit(mixed(1000), "y", "cart", max_depth=4)
    fitted.save(tmp_path / "model.json")
    return fitted


def test_fit_says_that_bins_were_used(tmp_path):
    folder = as_folder(continuous(6000)[["a", "y"]], tmp_path / "t")
    done = run("fit", folder, "-a", "cart", "--max-depth", 1, "--memory-limit", LIMIT)
    assert "6,000 rows" in done.stdout
    assert "quantile bins of 'a'" in done.stdout


def test_streamed_predictions_equal_whole_ones(tmp_path, model):
    frame, path = mixed(), tmp_path / "t.csv"
    frame.loc[::100, "town"] = "Atlantis"
    frame.to_csv(path, index=False)
    whole = run("predict", tmp_path / "model.json", path, "--proba")
    streamed = run("predict", tmp_path / "model.json", path, "--proba", "--memory-limit", LIMIT)
    assert streamed.stdout == whole.stdout
    scored = pd.read_csv(io.StringIO(streamed.stdout))
    assert scored["prediction"].tolist() == model.predict(frame).tolist()
    assert streamed.stderr.count("Atlantis") == 1


def test_a_folder_is_scored_in_order_or_not_at_all(tmp_path, model):
    frame, output = mixed(), tmp_path / "scored.parquet"
    folder = as_folder(frame, tmp_path / "t", np.linspace(0, 1, 12))
    assert run("predict", tmp_path / "model.json", folder, "-o", output).returncode == 0
    assert pd.read_parquet(output)["prediction"].tolist() == model.predict(frame).tolist()
    np.testing.assert_array_equal(model.predict_proba(folder), model.predict_proba(frame))

    frame.drop(columns="amount").to_parquet(folder / "part-99.parquet")
    before = set(tmp_path.iterdir())
    failed = run("predict", tmp_path / "model.json", folder, "-o", tmp_path / "scored.csv")
    assert failed.returncode == 2 and "part-99.parquet" in failed.stderr
    assert set(tmp_path.iterdir()) == before


def test_small_tables_import_none_of_this():
    code = "import sys, gaintree as g; g.fit(g.example('weather')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in modules if "partitioned." in name] == ["gaintree.partitioned.limits"]
