"""`id3` and `c45` beside Weka's J48 and C5.0; `compact` and `rules` beside YDF's default.

    python -m benchmarks.classic

Ours is the whole `gt.fit` call on a frame. J48 is the build alone, in a warm JVM; it needs a JDK
and weka.jar (WEKA_JAR, by default Debian's). C5.0 is the `C5.0` call in R; it needs the C50 package
and Rscript (RSCRIPT, by default on the PATH). A peer that is not installed is left out.
"""

import os
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import gaintree as gt
from benchmarks.timing import best_time, duration, print_header, print_row
from tests import shared_data

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
C50 = """
library(C50)
table <- read.csv(commandArgs(TRUE)[1], header = FALSE, na.strings = "?", stringsAsFactors = TRUE)
last <- ncol(table)
cat(min(replicate(3, system.time(C5.0(table[-last], table[[last]]))[["elapsed"]])))
"""


def plain_rows(frame: pl.DataFrame) -> str:
    """CSV whose levels are v0, v1, ..., which neither peer can misread."""
    renamed = [
        ("v" + column.to_physical().cast(pl.String)).alias(column.name)
        for column in frame
        if column.dtype == pl.Enum
    ]
    return frame.with_columns(renamed).write_csv(include_header=False, null_value="?")


def seconds_printed(*command: object) -> float | None:
    if not shutil.which(str(command[0])):
        return None
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return float(result.stdout.split()[-1]) if result.returncode == 0 else None


def j48(frame: pl.DataFrame, folder: Path) -> float | None:
    lines = ["@relation table"]
    for place, dtype in enumerate(frame.dtypes):
        levels = ",".join(f"v{code}" for code in range(len(getattr(dtype, "categories", ()))))
        lines.append(f"@attribute x{place} " + (f"{{{levels}}}" if levels else "numeric"))
    (path := folder / "table.arff").write_text("\n".join([*lines, "@data", plain_rows(frame)]))
    timer = Path(__file__).with_name("WekaTimer.java")
    return seconds_printed("java", "-cp", WEKA_JAR, timer, "weka.classifiers.trees.J48", path)


def c50(frame: pl.DataFrame, folder: Path) -> float | None:
    (path := folder / "table.csv").write_text(plain_rows(frame))
    (script := folder / "time.R").write_text(C50)
    return seconds_printed(RSCRIPT, script, path)


def with_gaps(frame: pl.DataFrame) -> pl.DataFrame:
    random = np.random.default_rng(0)
    gapped = [c.set(pl.Series(random.random(len(c)) < 0.1), None) for c in frame[:, :-1]]
    return frame.with_columns(gapped)


def fit_time(frame: object, algorithm: str) -> tuple[float, gt.Model]:
    gt.fit(frame, algorithm=algorithm)
    return best_time(lambda: gt.fit(frame, algorithm=algorithm), most=15)


def main() -> None:
    import ydf

    warnings.simplefilter("ignore")
    frames = {name: shared_data.table(name) for name in ("adult", "connect-4", "letter")}
    frames |= {f"{name}, 10% gaps": with_gaps(frame) for name, frame in frames.items()}
    print_header("table", "J48", "C5.0", "`c45`", "times J48, C5.0", "`id3`", "times J48, C5.0")
    for name, frame in frames.items():
        with tempfile.TemporaryDirectory() as folder:
            theirs = [peer(frame, Path(folder)) for peer in (j48, c50)]
        cells = [duration(seconds) if seconds else "-" for seconds in theirs]
        for algorithm in ("c45", "id3"):
            ours = fit_time(frame, algorithm)[0]
            cells += [duration(ours), ", ".join(f"{s / ours:.1f}" if s else "-" for s in theirs)]
        print_row([name, *cells])

    ydf.verbose(0)
    adult = frames["adult"].cast({pl.Enum: pl.String}).to_pandas()
    print_header("default fit on `adult`, from pandas", "time", "leaves or rules")
    seconds, model = best_time(lambda: ydf.CartLearner(label=adult.columns[-1]).train(adult))
    print_row(["YDF `CartLearner`", duration(seconds), (model.num_nodes() + 1) // 2])
    for algorithm in ("compact", "rules"):
        seconds, model = fit_time(adult, algorithm)
        print_row([f"`{algorithm}`", duration(seconds), model.n_leaves])


if __name__ == "__main__":
    main()
