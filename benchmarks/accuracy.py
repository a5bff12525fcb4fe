"""Ten-fold scores and sizes on the public tables, beside the recorded peers.

    python -m benchmarks.accuracy                   # the tables in docs/accuracy.md
    python -m benchmarks.accuracy --each compact    # one learner, table by table
    python -m benchmarks.accuracy --limits          # compact within 4, 8 and 16 leaves

Accuracy, R² and log loss are pooled over each table's given folds. AUC is the mean over the folds
of each class against the rest, weighted by the classes' rows. Sizes are geometric means.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import gaintree as gt
from gaintree.model.targets.classes.calibration import Calibration
from tests import shared_data

GROUPS = ("tables", "noisy")
LEARNERS = {"classification": ["compact", "rules", "c45"], "regression": ["compact"]}


def weighted_auc(target: np.ndarray, probabilities: np.ndarray) -> float:
    classes, counts = np.unique(target, return_counts=True)
    if len(classes) < 2:
        return np.nan
    areas = [roc_auc_score(target == label, probabilities[:, label]) for label in classes]
    return float(np.average(areas, weights=counts))


def measure(group: str, name: str, algorithm: str, max_leaves: int | None = None) -> dict:
    warnings.simplefilter("ignore", gt.GaintreeWarning)
    frame, folds = shared_data.table(name), shared_data.folds(name)
    task, target = shared_data.about(name)["task"], frame[:, -1].to_physical().to_numpy()
    width = len(frame[:, -1].dtype.categories) if task == "classification" else 0
    answers, probabilities, sizes = np.empty(len(frame), object), np.empty((len(frame), width)), []
    for fold in np.unique(folds):
        training, test = frame.filter(folds != fold), frame.filter(folds == fold)
        model = gt.fit(training, algorithm=algorithm, task=task, max_leaves=max_leaves, n_jobs=1)
        answers[folds == fold] = model.predict(test)
        if width:
            probabilities[folds == fold] = model.predict_proba(test)
        sizes.append(model.n_leaves)
    peer = f"gaintree {algorithm}" + (f", {max_leaves} leaves" if max_leaves else "")
    result = {"group": group, "table": name, "peer": peer, "leaves": float(np.mean(sizes))}
    if not width:
        return result | {"r2": 1 - np.mean((answers - target) ** 2) / target.var()}
    is_right, expected = answers == frame[:, -1].to_numpy(), probabilities.max(axis=1)
    calibration = Calibration()
    calibration.add(expected, is_right, np.ones(len(frame)))
    areas = [weighted_auc(target[folds == k], probabilities[folds == k]) for k in np.unique(folds)]
    return result | {
        "accuracy": is_right.mean(),
        "auc": float(np.nanmean(areas)),
        "log_loss": -np.log(probabilities[np.arange(len(target)), target].clip(1e-3)).mean(),
        **calibration.results(),
    }


def means(results: pl.DataFrame, scores: list[str], by: str = "group") -> pl.DataFrame:
    """Of the learners that ran on every table of a group."""
    table = (
        results.drop_nulls(scores[0])
        .group_by(by, "peer")
        .agg(
            pl.len().alias("tables"),
            pl.col(scores).mean().round(4),
            pl.col("leaves").log().mean().exp().round(1),
        )
    )
    complete = table.filter(pl.col("tables") == pl.col("tables").max().over(by))
    return complete.sort(by, scores[0], descending=True)


def print_rates(ours: pl.DataFrame) -> None:
    """Rates to expect beside those on held-out rows. In the bands, each table counts alike."""
    for (peer,), rows in ours.drop_nulls("accuracy").group_by("peer", maintain_order=True):
        off = 100 * rows["overstated"].abs()
        print(f"\n{peer}: off by {off.mean():.1f} points on average;", end=" ")
        print(f"within 5 on {(off <= 5).sum()} of {len(off)} tables")
        bands = pl.DataFrame([band for table in rows["bands"] for band in table])
        rates = (pl.col(c).dot("share") / pl.sum("share") for c in ("expected", "actual"))
        pooled = bands.group_by("low").agg(pl.sum("share") / len(off), *rates).sort("low")
        for low, share, expected, held in pooled.iter_rows():
            print(f"  from {low:.0%}: {share:4.0%} of rows,", end=" ")
            print(f"expected {expected:.1%}, held {held:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", metavar="ALGORITHM", help="show one learner on each table")
    parser.add_argument("--limits", action="store_true", help="compact with max_leaves")
    given = parser.parse_args()
    tasks = {
        (group, name): shared_data.about(name)["task"]
        for group in GROUPS
        for name in shared_data.names(f"{group}/*.json")
    }
    jobs = [
        (*key, a, None) for key in tasks for a in LEARNERS[tasks[key]] if given.each in (None, a)
    ]
    if given.limits:
        jobs = [(*key, "compact", limit) for key in tasks for limit in (4, 8, 16)]
    pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=140,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    )
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        measured = list(pool.map(measure, *zip(*jobs, strict=True)))
    ours = pl.DataFrame(measured, infer_schema_length=None)
    if given.each:
        print(ours.drop("bands"))
    groups = ours.select("table", "group").unique()
    rates = pl.read_csv(shared_data.DATA / "peers-rates.csv").join(groups, "table")
    scores = ["accuracy", "auc", "log_loss"]
    print(means(pl.concat([ours, rates], how="diagonal_relaxed"), scores))
    peers = pl.read_csv(shared_data.DATA / "peers.csv").join(groups, "table")
    peers = peers.rename({"mean_nonempty_leaves": "leaves"})
    for task, score in (("classification", "accuracy"), ("regression", "r2")):
        others = peers.filter(task=task).rename({"score": score})
        if score in ours.columns:
            print(means(pl.concat([ours, others], how="diagonal_relaxed"), [score]))
    print_rates(ours)


if __name__ == "__main__":
    main()
