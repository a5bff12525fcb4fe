"""A table beyond memory: the peak under a limit, and the time beside Spark MLlib's tree.

    python -m benchmarks.large_tables [--rows N] [--spark-rows N] [--table clusters]

Both sides grow a Gini tree of depth 10 on 20 float64 columns, from the same Parquet files, with
two threads and in a process of their own. The time is that of reading and fitting, so starting
Spark is not counted against it. Spark keeps its default of 32 bins unless --spark-bins says
otherwise. The files take 160 bytes a row, and are removed. Exits 1 if a floor is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

COLUMNS = [f"x{index}" for index in range(20)]
DEPTH, THREADS, ROWS_PER_FILE, TEST_ROWS = 10, 2, 1_000_000, 2_000_000
SPEEDUP_FLOOR, SPEEDUP_AIM = 3, 10


def interactions(random: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Much of the signal is in a product, which no single split reveals."""
    x = random.normal(size=(len(COLUMNS), size))
    signal = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + (x[4] > 0.5) * x[5] + x[6:12].sum(0) / 4
    return x, signal + random.normal(size=size) / 2 > 0


def clusters(random: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Four overlapping clusters in half the columns, two to a class; 5% of labels are flipped."""
    centres = np.random.default_rng(0).choice([-0.5, 0.5], (10, 4))
    x, cluster = random.normal(size=(len(COLUMNS), size)), random.integers(4, size=size)
    x[:10] += centres[:, cluster]
    return x, (cluster < 2) ^ (random.random(size) < 0.05)


TABLES = {"interactions": interactions, "clusters": clusters}


def write_table(folder: Path, n_rows: int, seed: int, kind: str) -> Path:
    folder.mkdir()
    for number, start in enumerate(range(0, n_rows, ROWS_PER_FILE)):
        random, size = np.random.default_rng([seed, number]), min(ROWS_PER_FILE, n_rows - start)
        x, label = TABLES[kind](random, size)
        frame = pl.DataFrame(
            {**dict(zip(COLUMNS, x, strict=True)), "label": label.astype(np.int32)}
        )
        frame.write_parquet(folder / f"part-{number}.parquet", compression="snappy")
    return folder


def peak_bytes() -> int:
    """This process's highest resident memory, as the system recorded it."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # getrusage would include the parent's, from before exec
        status = Path("/proc/self/status").read_text(encoding="ascii")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def run_gaintree(train: str, test: str, limit: str) -> dict[str, float]:
    began = time.perf_counter()
    import gaintree as gt

    model = gt.fit(train, "label", "cart", max_depth=DEPTH, memory_limit=limit, n_jobs=THREADS)
    result = {"seconds": time.perf_counter() - began, "peak": peak_bytes()}
    return result | {"accuracy": gt.evaluate(model, test, memory_limit=limit).score}


def run_spark(train: str, test: str, bins: str) -> dict[str, float]:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(Path(train).with_name("spark")),
    }
    spark = SparkSession.builder.master(f"local[{THREADS}]").config(map=settings).getOrCreate()
    try:
        spark.sparkContext.setLogLevel("ERROR")
        assemble = VectorAssembler(inputCols=COLUMNS, outputCol="features").transform
        began = time.perf_counter()
        learner = DecisionTreeClassifier(maxDepth=DEPTH, maxBins=int(bins), seed=0)
        model = learner.fit(assemble(spark.read.parquet(train)))
        seconds = time.perf_counter() - began
        scored = model.transform(assemble(spark.read.parquet(test)))
        accuracy = scored.selectExpr("avg(cast(prediction = label as double))").first()[0]
        return {"seconds": seconds, "accuracy": accuracy}
    finally:
        spark.stop()


SIDES = {"gaintree": run_gaintree, "spark": run_spark}


def measured(side: str, *arguments: object) -> dict[str, float]:
    command = [sys.executable, __file__, "--side", side, *map(str, arguments)]
    threads = {"POLARS_MAX_THREADS": str(THREADS)}
    output = subprocess.check_output(command, text=True, env=os.environ | threads)
    return json.loads(output.splitlines()[-1])


def described(name: str, n_rows: int, result: dict[str, float]) -> str:
    peak = f", peak {result['peak'] / 1e9:.2f} GB" if "peak" in result else ""
    figures = f"{result['seconds']:.1f} s, held-out accuracy {result['accuracy']:.4f}{peak}"
    return f"{name}, {n_rows:,} rows: {figures}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=50_000_000, help="0 leaves this run out")
    parser.add_argument("--spark-rows", type=int, default=10_000_000, help="0 leaves Spark out")
    parser.add_argument("--table", choices=list(TABLES), default="interactions")
    parser.add_argument("--spark-bins", type=int, default=32)
    parser.add_argument("--limit", type=float, default=2.0, help="in GB")
    parser.add_argument("--folder", help="where to write the files")
    parser.add_argument("--side", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps(SIDES[options.side[0]](*options.side[1:])))
        return 0
    limit, missed = f"{options.limit}GB", []
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        test = write_table(
            folder / "test", min(TEST_ROWS, options.spark_rows or options.rows), 1, options.table
        )
        measured("gaintree", test, test, "100MB")  # compiles the kernels, once per installation
        if options.spark_rows:
            train = write_table(folder / "train", options.spark_rows, 0, options.table)
            ours = measured("gaintree", train, test, limit)
            print(described("gaintree", options.spark_rows, ours), flush=True)
            theirs = measured("spark", train, test, options.spark_bins)
            print(described("Spark", options.spark_rows, theirs))
            speedup = theirs["seconds"] / ours["seconds"]
            print(f"{speedup:.1f}x (floor {SPEEDUP_FLOOR}x, aim {SPEEDUP_AIM}x)", flush=True)
            missed += ["speed"] * (speedup < SPEEDUP_FLOOR)
            missed += ["accuracy"] * (ours["accuracy"] < theirs["accuracy"])
            shutil.rmtree(train)
        if options.rows:
            ours = measured(
                "gaintree",
                write_table(folder / "train", options.rows, 0, options.table),
                test,
                limit,
            )
            print(described("gaintree", options.rows, ours), f"(limit {limit})")
            missed += ["memory"] * (ours["peak"] >= options.limit * 1e9)
    if missed:
        print("Missed:", ", ".join(missed))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
