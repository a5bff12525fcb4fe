"""`gaintree.segments` against `predict`, on a million labelled rows, in CPU time.

    python -m benchmarks.segments [--rows 1000000]

The time for segments includes its records. Exits 1 if it is over twice that of `predict`.
"""

import argparse
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import gaintree as gt
from benchmarks.timing import duration, print_header, print_row

CEILING = 2.0


def customers(n_rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    numbers, plans = random.normal(size=(8, n_rows)), random.integers(0, 4, (2, n_rows))
    risk = numbers[0] * numbers[1] + numbers[2] + numbers[3] / 2 + (plans > 1).sum(axis=0)
    risk += random.normal(size=n_rows)
    names = pl.Series(["basic", "family", "plus", "student"])
    columns = {f"x{at}": values for at, values in enumerate(numbers)}
    columns |= {f"plan{at}": names[codes] for at, codes in enumerate(plans)}
    left = pl.Series(["no", "yes"])[(risk > 2).astype(int)]
    return pl.DataFrame({**columns, "risk": risk, "left": left})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    frame, ratios = customers(parser.parse_args().rows), []
    sample, matrix = frame[:5000], frame[:, :8].to_numpy(order="c")
    codes = (frame["left"] == "yes").cast(pl.Int64).to_numpy()
    tree = gt.fit(sample, "left", ignore=["risk"])
    print_header("model", "rows as", "predict", "segments", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(path := Path(folder, "rows.csv"))
        cases = [
            ("tree", "CSV", tree, path, None),
            ("tree", "Polars", tree, frame, None),
            ("tree", "pandas", tree, frame.to_pandas(), None),
            ("tree", "NumPy", gt.fit(matrix[:5000], codes[:5000]), matrix, codes),
            ("regression", "Polars", gt.fit(sample, "risk", ignore=["left"]), frame, None),
            ("rules", "Polars", gt.fit(sample, "left", "rules", ignore=["risk"]), frame, None),
        ]
        for name, form, model, data, target in cases:
            sides = partial(model.predict, data), partial(_records, model, data, target)
            base, own = (min(timeit.repeat(s, "", time.process_time, 7, 1)) for s in sides)
            ratios.append(own / base)
            print_row([name, form, duration(base), duration(own), f"{own / base:.2f}"])
    return int(max(ratios) > CEILING)


def _records(model: gt.Model, data: object, target: np.ndarray | None) -> object:
    return gt.segments(model, data, target).to_dicts()


if __name__ == "__main__":
    sys.exit(main())
