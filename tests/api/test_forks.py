"""In a process that was forked after Polars was used, a call works or says why it cannot."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PROGRAM = """
import multiprocessing, warnings
import polars as pl
import gaintree as gt

warnings.simplefilter("ignore")

def outcome(call):
    try:
        return str(eval(call))
    except gt.GaintreeError as error:
        return str(error)

def forked(call):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(outcome, [call]).get(120)
"""


def run(program, folder):
    subprocess.run([sys.executable, "-c", PROGRAM + program], check=True, cwd=folder)


def test_after_polars_was_used(tmp_path):
    rows = (f"{i % 17},{i % 5 or ''},{'abc'[i % 3] * 60},{i % 17 > 8}\n" for i in range(9000))
    (tmp_path / "a.csv").write_text("x,gaps,text,y\n" + "".join(rows))
    run(
        """
model = gt.fit("a.csv", algorithm="cart")
frame = pl.read_csv("a.csv").with_columns(kind=pl.col("text").cast(pl.Categorical))
frame.write_parquet("a.parquet")
for call in [
    "gt.fit('a.csv', algorithm='cart')",
    "model.predict('a.csv').tolist()",
    "gt.rank(frame, 'y')",
    "model.predict(frame).tolist()",
]:
    assert forked(call) == outcome(call) and "spawn" not in outcome(call), call
for call in [
    "gt.fit('a.parquet')",
    "model.predict('a.parquet')",
    "model.predict('.')",
    "gt.fit('a.csv', memory_limit='1MB')",
    "model.predict('a.csv', memory_limit='1MB')",
    "gt.fit(frame.lazy())",
    "gt.MDLDiscretizer().fit_transform(frame[['x']], frame['y'])",
]:
    assert 'get_context("spawn")' in forked(call), call
""",
        tmp_path,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists the threads")
def test_importing_polars_does_no_harm(tmp_path):
    import polars as pl

    pl.DataFrame({"x": [1, 2], "y": ["a", "b"]}).write_parquet(tmp_path / "a.parquet")
    run("""assert forked("gt.fit('a.parquet', algorithm='cart').n_leaves") == "2" """, tmp_path)
