"""Every other job at a usual size and at ten times that: none should grow much past tenfold.

python -m benchmarks.scaling
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import gaintree as gt
from benchmarks.timing import best_time, duration, print_header, print_row

SIZES = (20_000, 200_000)


def mixed_table(n_rows: int) -> pl.DataFrame:
    """Six numbers, one with gaps, four texts and a noisy label."""
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(6, n_rows)).round(3), random.integers(0, 8, (4, n_rows))
    signal = numbers[0] + numbers[1] * numbers[2] + (codes[0] % 3 == 0) - codes[1] / 8
    numbers[1, random.random(n_rows) < 0.05] = np.nan
    columns = {f"number{i}": pl.Series(v, nan_to_null=True) for i, v in enumerate(numbers)}
    columns |= {f"text{i}": pl.Series(list("pqrstuvw")).gather(c) for i, c in enumerate(codes)}
    labels = np.where(signal + random.normal(size=n_rows) / 2 > 0, "yes", "no")
    return pl.DataFrame(columns | {"label": labels})


def jobs(n_rows: int, folder: Path) -> dict[str, Callable[[], object]]:
    """Jobs on a model use a full CART tree, whose leaves grow with the rows."""
    table, csv, saved = mixed_table(n_rows), folder / "table.csv", folder / "model.json"
    table.write_csv(csv)
    model = gt.fit(table, algorithm="cart")
    model.save(saved)

    def command(*words: object) -> Callable[[], object]:
        line = [sys.executable, "-m", "gaintree", *map(str, words)]
        return lambda: subprocess.run(line, check=True, capture_output=True)

    return {
        "`fit`": lambda: gt.fit(table),
        "`fit`, `rules`": lambda: gt.fit(table, algorithm="rules"),
        "`fit`, `c45`": lambda: gt.fit(table, algorithm="c45"),
        "`rank`": lambda: gt.rank(table),
        "`cross_validate`": lambda: gt.cross_validate(table),
        "`steps`": lambda: str(gt.steps(table)),
        "`model.rules`": lambda: str(model.rules()),
        "`model.save`": lambda: model.save(saved),
        "`load`": lambda: gt.load(saved),
        "`export`, SQL": lambda: gt.export(model, "sql"),
        "`export`, SVG": lambda: gt.export(model, "svg"),
        "`report`": lambda: gt.report(table, path=folder / "report.html"),
        "`gaintree fit`": command("fit", csv),
        "`gaintree predict`": command("predict", saved, csv),
        "`gaintree predict --why`": command("predict", saved, csv, "--why"),
        "`gaintree show`": command("show", saved),
        "`gaintree rules`": command("rules", saved),
        "`gaintree rank`": command("rank", csv),
        "`gaintree steps`": command("steps", csv),
        "`gaintree evaluate`": command("evaluate", csv),
        "`gaintree export`": command("export", saved, "--to", "python"),
        "`gaintree report`": command("report", csv, "-o", folder / "report.html"),
    }


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = (jobs(n, Path(f)) for n, f in zip(SIZES, (small, large), strict=True))
        print_header("job", *(f"{n_rows:,} rows" for n_rows in SIZES), "growth")
        for name in usual:
            times = [best_time(work[name], patience=1, most=3)[0] for work in (usual, tenfold)]
            print_row([name, *map(duration, times), f"{times[1] / times[0]:.1f}"])


if __name__ == "__main__":
    main()
