"""Small fits, prediction and start-up, each beside a peer.

python -m benchmarks.serving
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings

from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import gaintree as gt
from benchmarks import peers, tables
from benchmarks.timing import best_time, duration, per_call, print_header, print_row
from tests import shared_data

FIRST_LARGE_FIT = """
import numpy as np, gaintree as gt
table = np.random.default_rng(0).normal(size=(100_000, 10))
gt.fit(table, table[:, 0] > table[:, 1], {!r})
"""


def compare(job: str, ours: float, peer: str, theirs: float) -> None:
    print_row([job, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}"])


def process_time(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), 5)[0]


def cold_time(program: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        settings = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-c", program], check=True, env=settings)
        return time.perf_counter() - began


def main(n_rows: int = 1_000_000) -> None:
    warnings.simplefilter("ignore")
    print_header("job", "gaintree", "peer", "its time", "ratio")
    case = tables.numbers(n_rows)
    sample = case.table[:200_000], case.target[:200_000]
    for depth in (8, None):
        model = gt.fit(*sample, "cart", max_depth=depth)
        peer = DecisionTreeClassifier(max_depth=depth).fit(*sample)
        times = [best_time(lambda m=m: m.predict(case.table), most=15)[0] for m in (model, peer)]
        job = f"predict {n_rows:,} rows, {model.n_leaves:,} leaves"
        compare(job, times[0], "scikit-learn", times[1])
    row, one = dict(zip(model.columns, case.table[0].tolist(), strict=True)), case.table[:1]
    times = [per_call(lambda: model.predict_one(row)), per_call(lambda: peer.predict(one))]
    compare(f"`predict_one`, {model.n_leaves:,} leaves", times[0], "scikit-learn", times[1])
    for library in ("pandas", "polars"):
        text = tables.text(n_rows, library)
        fits = [fit(text, 8, os.cpu_count()) for fit in (peers.gaintree, peers.lightgbm)]
        times = [best_time(lambda f=fit[0], t=text: f(t.table))[0] for fit in fits]
        compare(f"predict {n_rows:,} rows of text, {library}", times[0], "LightGBM", times[1])
    iris = load_iris(return_X_y=True)
    times = [
        per_call(lambda k=k: k().fit(*iris)) for k in (gt.CARTClassifier, DecisionTreeClassifier)
    ]
    compare("`CARTClassifier().fit`, 150 x 4", times[0], "scikit-learn", times[1])
    ours = process_time("-m", "gaintree", "fit", "example:weather")
    theirs = process_time("-c", "import sklearn.tree")
    compare("`gaintree fit example:weather`", ours, "`import sklearn.tree`", theirs)

    print_header("job", "time")
    if shared_data.DATA.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            adult, page = shared_data.table("adult"), os.path.join(folder, "report.html")
            seconds, _ = best_time(lambda: gt.report(adult, path=page), patience=5)
        print_row(["`report` on `adult`", duration(seconds)])
    for algorithm in ("cart", "compact", "c45"):
        print_row(
            [
                f"the first large `{algorithm}` fit, with its one-time compile",
                duration(cold_time(FIRST_LARGE_FIT.format(algorithm))),
            ]
        )


if __name__ == "__main__":
    main()
