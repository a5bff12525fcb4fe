"""Trees for rates, survival and uplift, beside rpart, ctree and causalml.

python -m benchmarks.outcomes quality    # ten folds of the public tables
python -m benchmarks.outcomes uplift     # simulated campaigns; causalml, if it is installed
python -m benchmarks.outcomes speed      # 200,000 rows; rpart needs Rscript on the PATH
"""

import argparse
import itertools
import shutil
import subprocess
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import d2_tweedie_score

import gaintree as gt
from benchmarks import campaigns
from benchmarks.timing import best_time, duration, print_header, print_row
from tests import shared_data

_RPART = """
library(rpart); library(survival); rows <- read.csv(commandArgs(TRUE)[1])
cat(system.time(rpart({formula} ~ ., rows, method = "{method}", xval = {folds}))[["elapsed"]])
"""


def _cross_validated(name: str) -> tuple[str, float, float]:
    """The task, the score as the peers' was worked out, and the mean number of leaves."""
    about, folds = shared_data.about(name), shared_data.folds(name)
    table = pl.read_csv(shared_data.DATA / "outcomes" / f"{name}.csv.gz", infer_schema_length=None)
    options = {key: about[key] for key in ("target", "task", "event", "exposure") if key in about}
    predicted, scores, leaves = np.empty(len(table)), [], []
    for fold in np.unique(folds):
        model, test = gt.fit(table.filter(folds != fold), **options), table.filter(folds == fold)
        predicted[folds == fold] = model.predict(test)
        scores.append(gt.evaluate(model, test).score)
        leaves.append(model.n_leaves)
    if about["task"] == "rate":
        exposure = (
            table[about["exposure"]].to_numpy() if "exposure" in about else np.ones(len(table))
        )
        rates = table[about["target"]].to_numpy() / exposure
        scores = [d2_tweedie_score(rates, predicted, sample_weight=exposure, power=1)]
    return about["task"], float(np.mean(scores)), float(np.mean(leaves))


def quality() -> None:
    names = shared_data.names("outcomes/*.json")
    ours = pl.DataFrame(
        [(name, "gaintree", *_cross_validated(name)) for name in names],
        ["table", "peer", "task", "score", "leaves"],
        orient="row",
    )
    results = pl.concat(
        [ours, pl.read_csv(shared_data.DATA / "outcomes" / "peers.csv")], how="diagonal"
    )
    means = results.group_by("task", "peer").agg(pl.col("score", "leaves").mean())
    print_header("task", "table", "learner", "score", "leaves")
    for part in (results.sort("task", "table"), means.sort("task", "peer")):
        for row in part.iter_rows(named=True):
            figures = f"{row['score']:.4f}", f"{row['leaves']:.1f}"
            print_row([row["task"], row.get("table", "mean"), row["peer"], *figures])


def _as_numbers(columns: pl.DataFrame) -> np.ndarray:
    """With a column of 0 and 1 for each category, as causalml needs them."""
    dummies = columns.to_dummies(pl.selectors.enum()) if pl.Enum in columns.dtypes else columns
    return dummies.fill_null(0).to_numpy().astype(np.float32)


def _causalml(numbers: np.ndarray, treated: np.ndarray, outcome: np.ndarray) -> object:
    from causalml.inference.tree import UpliftTreeClassifier

    tree = UpliftTreeClassifier(control_name="no", random_state=0)
    tree.fit(numbers, treatment=np.where(treated, "yes", "no"), y=outcome.astype(int))
    return tree


def _tried(campaign: campaigns.Campaign, with_peer: bool) -> dict[str, float]:
    """Fit on three quarters of the rows, and compare with the true effects of the rest."""
    columns, treated, outcome, effect = campaign
    cut = len(columns) * 3 // 4
    model = gt.fit(columns[:cut], outcome[:cut], treatment=treated[:cut], groups=False)
    nodes, groups = model.apply(columns), gt.segments(model)
    truths = [effect[nodes == group.node].mean() for group in groups]
    predicted = model.predict(columns[cut:])
    result = {
        "error": np.mean((predicted - effect[cut:]) ** 2),
        "spread": predicted.var(),
        "real_spread": np.mean((predicted - predicted.mean()) * effect[cut:]),
        "leaves": model.n_leaves,
        "covered": sum(g.low <= truth <= g.high for g, truth in zip(groups, truths, strict=True)),
    }
    if with_peer:
        numbers = _as_numbers(columns)
        rates = _causalml(numbers[:cut], treated[:cut], outcome[:cut]).predict(numbers[cut:])
        result["peer"] = np.mean((rates[:, 1] - rates[:, 0] - effect[cut:]) ** 2)
    return result


def uplift(seed: int = 0) -> None:
    has_peer, results = bool(find_spec("causalml")), []
    shapes, sizes = (*campaigns.SHAPES, "one effect for all"), (6_000, 40_000)
    for at, (name, shape, n_rows) in enumerate(itertools.product(campaigns.TABLES, shapes, sizes)):
        campaign = campaigns.campaign(name, shape, n_rows, (0.5, 0.8, 0.3)[at % 3], 100 * seed + at)
        results.append({"shape": shape, **_tried(campaign, has_peer)})
    table = pl.DataFrame(results)
    parts = [*table.partition_by("shape"), table.filter(pl.col("shape").is_in(campaigns.SHAPES))]
    print(
        "The slope is that of the true effects on the predicted ones: below 1, they are inflated."
    )
    print_header(
        "effect", "squared error", "/ causalml's", "leaves", "one leaf", "covered", "slope"
    )
    for label, part in zip([*shapes, "all that vary"], parts, strict=True):
        ratio = f"{part['error'].sum() / part['peer'].sum():.2f}" if has_peer else "-"
        leaves = f"{part['leaves'].mean():.1f}", f"{(part['leaves'] == 1).mean():.0%}"
        covered = f"{part['covered'].sum() / part['leaves'].sum():.1%}"
        slope = f"{part['real_spread'].sum() / part['spread'].sum():.2f}"
        slope = slope if label != shapes[-1] else "-"
        print_row([label, f"{part['error'].mean():.5f}", ratio, *leaves, covered, slope])


def _rpart_seconds(table: pl.DataFrame, formula: str, method: str, folds: int) -> float | None:
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(rows := Path(folder, "rows.csv"))
        script = Path(folder, "fit.R")
        script.write_text(_RPART.format(formula=formula, method=method, folds=folds))
        return float(subprocess.check_output(["Rscript", script, rows], text=True))


def speed(n_rows: int = 200_000) -> None:
    """rpart runs its ten folds, as it does by default, and also without them."""
    random = np.random.default_rng(0)
    x = random.normal(size=(n_rows, 20))
    columns, signal = pl.DataFrame(x), 0.5 * x[:, 0] + 0.4 * (x[:, 1] > 0) * x[:, 2] - 0.3 * x[:, 3]
    years, treated = random.uniform(0.1, 2, n_rows), random.random(n_rows) < 0.5
    lives, ends = random.exponential(np.exp(-signal)), random.exponential(2, n_rows)
    bought = random.random(n_rows) < 0.3 + 0.1 * np.tanh(x[:, 4]) + 0.1 * treated * np.tanh(signal)
    counts = columns.with_columns(years=years, y=random.poisson(0.3 * years * np.exp(signal)))
    days = np.ceil(365 * np.minimum(lives, ends))
    times = columns.with_columns(left=(lives < ends).astype(int), y=days)
    cases = {
        "regression": (columns.with_columns(y=signal + random.normal(size=n_rows)), {}),
        "rate": (counts, {"exposure": "years"}),
        "survival": (times, {"event": "left"}),
        "uplift": (columns.with_columns(mailed=treated, y=bought), {"treatment": "mailed"}),
    }
    ours = {
        task: best_time(lambda table=table, options=options: gt.fit(table, "y", **options), 20)[0]
        for task, (table, options) in cases.items()
    }
    peers = [
        (task, f"rpart, xval={folds}", _rpart_seconds(cases[task][0], formula, method, folds))
        for task, formula, method in (
            ("rate", "cbind(years, y)", "poisson"),
            ("survival", "Surv(y, left)", "exp"),
        )
        for folds in (10, 0)
    ]
    if find_spec("causalml"):
        peers.append(("uplift", "causalml", best_time(lambda: _causalml(x, treated, bought))[0]))
    print_header("task", "gaintree", "/ our regression", "peer", "its time", "times as fast")
    for task, peer, seconds in peers:
        own = duration(ours[task]), f"{ours[task] / ours['regression']:.2f}"
        theirs = (duration(seconds), f"{seconds / ours[task]:.1f}") if seconds else ("-", "-")
        print_row([task, *own, peer, *theirs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "uplift", "speed"])
    warnings.simplefilter("ignore", gt.GaintreeWarning)
    {"quality": quality, "uplift": uplift, "speed": speed}[parser.parse_args().what]()
