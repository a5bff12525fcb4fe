"""`gaintree.rank` against scikit-learn's `mutual_info_classif`, on 20 numeric columns.

    python benchmarks/ranking.py [--rows 200000] [--repeats 3]

Both sides may use every core, and both are warmed up first. The two estimate the same quantity in
different ways, so the overlap of their best five columns is shown too. Exits 1 below the floor.
"""

import argparse
import statistics
import sys
import timeit

import numpy as np
from sklearn.datasets import make_classification
from sklearn.feature_selection import mutual_info_classif

import gaintree as gt

SPEEDUP_FLOOR = 20.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    X, y = make_classification(arguments.rows, 20, n_informative=8, random_state=0)

    def ours() -> list[str]:
        return gt.rank(X, y).columns

    def theirs() -> list[str]:
        scores = mutual_info_classif(X, y, random_state=0, n_jobs=-1)
        return [f"x{index}" for index in np.argsort(-scores)]

    shared = set(ours()[:5]) & set(theirs()[:5])
    own, peer = (
        statistics.median(timeit.repeat(side, number=1, repeat=arguments.repeats))
        for side in (ours, theirs)
    )
    print(f"{arguments.rows:,} x 20: gaintree {own:.3f} s, scikit-learn {peer:.3f} s")
    print(f"{peer / own:.1f}x (floor {SPEEDUP_FLOOR:g}x); {len(shared)} of the best 5 are shared")
    return int(peer / own < SPEEDUP_FLOOR)


if __name__ == "__main__":
    sys.exit(main())
