"""The default learner at each size of table, beside one LightGBM tree of depth 8.

    python -m benchmarks.sizes [WORD ...]    # only the tables whose names hold one of the words

LightGBM would grow a tree for each class, so with more than two it grows one on the class numbers.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import peers, tables
from benchmarks.timing import best_time, duration, print_header, print_row

THREADS = 2


def heavy_tailed(n_rows: int) -> tables.Case:
    case = tables.weak_signal(n_rows)
    return replace(case, table=np.exp(2 * case.table), test_table=np.exp(2 * case.test_table))


CASES: dict[str, Callable[[], tables.Case]] = {
    "10,000 × 20": partial(tables.numbers, 10_000),
    "10,000 × 20, weak signal": partial(tables.weak_signal, 10_000),
    "14,000 × 100": partial(tables.numbers, 14_000, n_columns=100),
    "30,000 × 20, regression": partial(tables.regression, 30_000),
    "90,000 × 20": partial(tables.numbers, 90_000),
    "90,000 × 20, regression": partial(tables.regression, 90_000),
    "3,000 × 2,000": partial(tables.numbers, 3_000, n_columns=2_000),
    "110,000 × 20": partial(tables.numbers, 110_000),
    "200,000 × 20, weak signal": partial(tables.weak_signal, 200_000),
    "200,000 × 20, seven classes": partial(tables.numbers, 200_000, n_classes=7),
    "1,000,000 × 20, heavy tails": partial(heavy_tailed, 1_000_000),
}


def main() -> None:
    warnings.simplefilter("ignore")
    print_header("table", "gaintree", "its score", "leaves", "LightGBM", "times as fast")
    for name, make in CASES.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        case = make()
        peers.default(case, None, THREADS)
        ours, (predict, leaves) = best_time(partial(peers.default, case, None, THREADS))
        as_numbers = replace(case, target=case.target.astype(float))
        theirs = best_time(partial(peers.lightgbm, as_numbers, 8, THREADS))[0]
        score = f"{case.score(predict(case.test_table)):.3f}"
        print_row([name, duration(ours), score, leaves(), duration(theirs), f"{theirs / ours:.2f}"])


if __name__ == "__main__":
    main()
