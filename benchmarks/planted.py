"""The default learner on tables with a known structure, from 500 to 1,000,000 rows.

    python -m benchmarks.planted
    python -m benchmarks.planted --largest 130000 xor_of_numbers weak_effects

Each line gives the leaves of every seed, and the mean scores on 100,000 new rows. A jump in either
between neighbouring sizes is a fault. `tests/planted.py` describes the tables.
"""

import argparse
import warnings

import numpy as np

import gaintree as gt
from tests.planted import TABLES

SIZES = (500, 1000, 2000, 5000, 14_000, 16_000, 50_000, 95_000, 105_000, 300_000, 1_000_000)
N_NEW_ROWS = 100_000


def main() -> None:
    warnings.simplefilter("ignore")  # a planted threshold looks like a leak
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--largest", type=int, default=SIZES[-1], help="the most rows to try")
    parser.add_argument("--seeds", type=int, default=3, help="tables of each size")
    given = parser.parse_args()
    for name in given.tables or TABLES:
        make = TABLES[name]
        print(f"\n{name}: {make.__doc__}\n{'rows':>9}  accuracy  log loss  leaves")
        new_rows = make(np.random.default_rng(given.seeds), N_NEW_ROWS)
        labels = new_rows["y"].to_numpy()[:, None]
        for n_rows in (size for size in SIZES if size <= given.largest):
            leaves, scores = [], []
            for seed in range(given.seeds):
                model = gt.fit(make(np.random.default_rng(seed), n_rows))
                is_actual = labels == np.array(model.classes)
                of_actual = (model.predict_proba(new_rows) * is_actual).sum(axis=1)
                accuracy = (model.predict(new_rows) == labels[:, 0]).mean()
                scores.append((accuracy, -np.log(of_actual.clip(1e-3)).mean()))
                leaves.append(model.n_leaves)
            accuracy, log_loss = np.mean(scores, axis=0)
            print(f"{n_rows:9,}  {accuracy:8.4f}  {log_loss:8.4f} ", *leaves, flush=True)


if __name__ == "__main__":
    main()
