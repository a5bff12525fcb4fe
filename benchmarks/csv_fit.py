"""`gaintree fit` on a large CSV, as a whole process, against pandas.read_csv and LightGBM.

    python benchmarks/csv_fit.py [--rows 1000000] [--repeats 3]

Half of the 20 predictors are text. Both sides grow one tree of depth 8 on every core. A run on a
tenth of the rows shows how time grows. Exits 1 if a floor is missed.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

SPEEDUP_FLOOR, MEMORY_CEILING, GROWTH_CEILING = 1.2, 6.0, 13.0
PEER = """
import sys
import lightgbm
import pandas as pd

frame = pd.read_csv(sys.argv[1])
labels = frame.pop("label") == "yes"
frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number").columns, "category"))
options = {"objective": "binary", "max_depth": 8, "num_leaves": 256, "verbose": -1}
lightgbm.train(options, lightgbm.Dataset(frame, labels), num_boost_round=1)
"""


def write_table(path: Path, n_rows: int) -> None:
    rng = np.random.default_rng(0)
    columns, signal = {}, rng.normal(size=n_rows)
    for index, n_levels in enumerate((2, 3, 4, 5, 8, 12, 20, 30, 50, 100)):
        numbers, codes = rng.normal(size=n_rows).round(6), rng.integers(n_levels, size=n_rows)
        columns[f"number{index}"] = pl.Series(numbers)
        columns[f"text{index}"] = pl.Series([f"level_{n}" for n in range(n_levels)]).gather(codes)
        signal += (numbers + rng.normal(size=n_levels)[codes]) / (index + 1)
    pl.DataFrame({**columns, "label": np.where(signal > 0, "yes", "no")}).write_csv(path)


def run(command: list[str]) -> tuple[float, int]:
    """Seconds, and the peak resident bytes seen while polling."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}")
    return time.perf_counter() - start, peak


def measure(command: list[str], repeats: int) -> tuple[float, int]:
    run(command)  # fills the disk cache and the cache of compiled code
    seconds, peaks = zip(*(run(command) for _ in range(repeats)), strict=True)
    return statistics.median(seconds), max(peaks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        fit = [sys.executable, "-m", "gaintree", "fit", str(path), "-a", "cart", "--max-depth", "8"]
        write_table(path, arguments.rows // 10)
        tenth, _ = measure(fit, arguments.repeats)
        write_table(path, arguments.rows)
        size = path.stat().st_size
        ours, our_peak = measure(fit, arguments.repeats)
        peer, peer_peak = measure([sys.executable, "-c", PEER, str(path)], arguments.repeats)
    speedup, memory, growth = peer / ours, our_peak / size, ours / tenth
    print(f"{arguments.rows:,} rows, {size / 1e6:,.0f} MB")
    print(f"gaintree           {ours:6.2f} s {our_peak / 1e6:6,.0f} MB")
    print(f"pandas + LightGBM  {peer:6.2f} s {peer_peak / 1e6:6,.0f} MB")
    print(f"speed-up {speedup:.2f}x (at least {SPEEDUP_FLOOR})")
    print(f"peak memory {memory:.1f}x the file (at most {MEMORY_CEILING})")
    print(f"ten times the rows took {growth:.1f}x the time (at most {GROWTH_CEILING})")
    return int(speedup < SPEEDUP_FLOOR or memory > MEMORY_CEILING or growth > GROWTH_CEILING)


if __name__ == "__main__":
    sys.exit(main())
