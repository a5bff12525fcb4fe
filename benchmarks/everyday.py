"""The calls that people make most, each beside a peer in the same run.

python -m benchmarks.everyday [fit] [folds] [start] [predict] [--rows 1000000]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree as gt
from benchmarks import peers, tables
from benchmarks.scaling import mixed_table
from benchmarks.timing import best_time, duration, print_header, print_row

SCRIPT = """
import sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
table = pd.read_csv(sys.argv[1])
columns = pd.get_dummies(table.iloc[:, :-1])
tree = DecisionTreeClassifier(max_leaf_nodes=16).fit(columns, table.iloc[:, -1])
print(export_text(tree, feature_names=list(columns)))
"""


def compare(job: str, ours: float, peer: str, theirs: float) -> None:
    print_row([job, duration(ours), peer, duration(theirs), f"{theirs / ours:.2f}"])


def fit(n_rows: int) -> None:
    for make in (tables.weak_signal, tables.numbers):
        _fit(make.__name__, make(n_rows))


def _fit(table: str, case: tables.Case) -> None:
    base = best_time(partial(peers.lightgbm, case, 8, os.cpu_count()), 4)[0]
    for options in ({}, {"max_leaves": 32}, {"algorithm": "rules"}):
        gt.fit(case.table, case.target, **options)
        seconds, model = best_time(partial(gt.fit, case.table, case.target, **options))
        given = "".join(f", {name}={value!r}" for name, value in options.items())
        score = case.score(model.predict(case.test_table))
        job = f"`gt.fit(X, y{given})` on `{table}`: {model.n_leaves} leaves, {score:.1%} right"
        compare(job, seconds, "LightGBM, one tree of depth 8", base)


def folds(n_rows: int) -> None:
    case = tables.weak_signal(n_rows // 5)
    calls = [partial(call, case.table, case.target) for call in (gt.fit, gt.cross_validate)]
    calls[1]()
    one, all_ten = (best_time(call, 4)[0] for call in calls)
    compare(f"`gt.cross_validate`, {len(case.target):,} rows", all_ten, "ten fits", 10 * one)


def start(n_rows: int) -> None:
    """On a copy of the package that has its bytecode and no kernels, as pip leaves it."""
    with tempfile.TemporaryDirectory() as folder:
        mixed_table(900).write_csv(table := Path(folder, "table.csv"))
        package = Path(gt.__file__).parent
        shutil.copytree(package, Path(folder, "gaintree"), ignore=shutil.ignore_patterns("__pyc*"))

        def run(*words: object) -> None:
            line = [sys.executable, *map(str, words)]
            subprocess.run(line, cwd=folder, check=True, capture_output=True)

        run("-m", "compileall", folder)
        base = best_time(partial(run, "-c", SCRIPT, table), 6)[0]
        ours, peer = partial(run, "-m", "gaintree", "fit", table), "pandas and scikit-learn"
        for when in ("the first time", "the second time"):
            compare(f"`gaintree fit`, 900 rows, {when}", best_time(ours, most=1)[0], peer, base)
        compare("`gaintree fit`, 900 rows, later", best_time(ours, 6)[0], peer, base)


def predict(n_rows: int) -> None:
    """Of trees that have the same limit on depth, and so much the same size."""
    shapes = {
        "float32, depth 8": (np.float32, 20, 8, "C", False),
        "float32, in full": (np.float32, 20, None, "C", False),
        "float64, 8 columns, depth 5": (np.float64, 8, 5, "C", False),
        "float64 by columns, depth 12": (np.float64, 30, 12, "F", False),
        "regression, 100 columns, depth 14": (np.float32, 100, 14, "C", True),
    }
    for name, (dtype, n_columns, depth, order, is_regression) in shapes.items():
        random = np.random.default_rng(n_columns)
        table = random.normal(size=(min(n_rows, 30 * n_rows // n_columns), n_columns))
        target = (
            table[:, :4].sum(axis=1) + table[:, 4] * table[:, 5] + random.normal(size=len(table))
        )
        table, target = table.astype(dtype, order), target if is_regression else target > 0
        sample = table[:50_000], target[:50_000]
        kind = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
        models = gt.fit(*sample, "cart", max_depth=depth), kind(max_depth=depth).fit(*sample)
        ours, base = (best_time(partial(model.predict, table), most=15)[0] for model in models)
        compare(f"`predict`, {len(table):,} rows, {name}", ours, "scikit-learn", base)


def main() -> None:
    jobs = {job.__name__: job for job in (fit, folds, start, predict)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="|".join(jobs))
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header("call", "gaintree", "peer", "its time", "times as fast")
    for name in options.jobs or jobs:
        jobs[name](options.rows)


if __name__ == "__main__":
    main()
