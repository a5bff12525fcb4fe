"""Ten-fold score and size on the public tables, beside the recorded peers.

    python -m benchmarks.accuracy                 # the table in docs/accuracy.md
    python -m benchmarks.accuracy --each compact  # one learner, table by table

Scores are pooled over each table's given folds. Sizes are geometric means over tables.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import polars as pl

import gaintree as gt
from gaintree.learn.context import deal_folds
from tests import shared_data

LEARNERS = {"classification": ["compact", "rules", "c45"], "regression": ["compact"]}
LEAF_SIZES = [1, 2, 5, 10, 20, 50, 100, 200]


def log_loss(probabilities: np.ndarray, classes: np.ndarray) -> float:
    return float(-np.log(probabilities[np.arange(len(classes)), classes].clip(1e-3)).mean())


def measure(name: str, algorithm: str) -> dict:
    warnings.simplefilter("ignore", gt.GaintreeWarning)
    frame, folds, task = shared_data.table(name), shared_data.folds(name), task_of(name)
    target = frame[:, -1].to_physical().to_numpy()
    width = len(frame[:, -1].dtype.categories) if task == "classification" else 0
    answers, probabilities, sizes = np.empty(len(frame), object), np.empty((len(frame), width)), []
    for fold in np.unique(folds):
        model = gt.fit(frame.filter(folds != fold), algorithm=algorithm, task=task, n_jobs=1)
        answers[folds == fold] = model.predict(frame.filter(folds == fold))
        if width:
            probabilities[folds == fold] = model.predict_proba(frame.filter(folds == fold))
        sizes.append(max(model.n_leaves, 1))
    result = {"table": name, "peer": f"gaintree {algorithm}", "task": task, "size": np.mean(sizes)}
    if not width:
        return result | {"score": 1 - np.mean((answers - target) ** 2) / target.var()}
    score = np.mean(answers == frame[:, -1].to_numpy())
    return result | {"score": score, "log_loss": log_loss(probabilities, target)}


def peer_losses(table: np.ndarray, target: np.ndarray, is_held: np.ndarray) -> np.ndarray:
    """The summed held-out log loss of scikit-learn's tree at each leaf size."""
    from sklearn.tree import DecisionTreeClassifier

    losses = []
    for size in LEAF_SIZES:
        tree = DecisionTreeClassifier(min_samples_leaf=size, random_state=0)
        tree.fit(table[~is_held], target[~is_held])
        probabilities = np.zeros((is_held.sum(), target.max() + 1))
        probabilities[:, tree.classes_] = tree.predict_proba(table[is_held])
        losses.append(log_loss(probabilities, target[is_held]) * is_held.sum())
    return np.array(losses)


def tuned_log_loss(name: str) -> tuple[float, float]:
    """With the leaf size tuned inside each training fold, and with the best in hindsight."""
    frame, folds = shared_data.table(name), shared_data.folds(name)
    target, predictors = frame[:, -1].to_physical().to_numpy(), frame[:, :-1]
    levelled = [column.name for column in predictors if column.dtype == pl.Enum]
    table = (predictors.to_dummies(levelled) if levelled else predictors).to_numpy()
    tuned, by_size = 0.0, np.zeros(len(LEAF_SIZES))
    for fold in np.unique(folds):
        rows = folds != fold
        inner = deal_folds(target[rows].astype(np.int32), 5, seed=0)
        parts = range(5 if len(frame) < 15_000 else 1)
        validated = sum(peer_losses(table[rows], target[rows], inner == part) for part in parts)
        losses = peer_losses(table, target, ~rows)
        tuned, by_size = tuned + losses[np.argmin(validated)], by_size + losses
    return tuned / len(frame), by_size.min() / len(frame)


@cache
def task_of(name: str) -> str:
    return shared_data.about(name)["task"]


def summary(results: pl.DataFrame) -> pl.DataFrame:
    """Peers that ran on every table of a task, best first."""
    means = results.group_by("task", "peer").agg(
        pl.len().alias("tables"), pl.col("score").mean(), pl.col("size").log().mean().exp()
    )
    complete = means.filter(pl.col("tables") == pl.col("tables").max().over("task"))
    rounded = complete.with_columns(pl.col("score").round(4), pl.col("size").round(1))
    return rounded.sort("task", "score", descending=[False, True])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", metavar="ALGORITHM", help="show one learner on each table")
    each = parser.parse_args().each
    names = shared_data.names("tables/*.json")
    jobs = [(n, a) for n in names for a in LEARNERS[task_of(n)] if each in (None, a)]
    classified = [name for name in names if task_of(name) == "classification"]
    pl.Config(tbl_rows=-1, tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        ours = pl.DataFrame(
            list(pool.map(measure, *zip(*jobs, strict=True))), infer_schema_length=None
        )
        tuned = [] if each else list(pool.map(tuned_log_loss, classified))
    peers = pl.read_csv(shared_data.DATA / "peers.csv").rename({"mean_nonempty_leaves": "size"})
    print(ours if each else "")
    print(summary(pl.concat([ours, peers], how="diagonal_relaxed")))
    for half, tables in (("Developed on", classified[::2]), ("Confirmed on", classified[1::2])):
        print(half, summary(ours.filter(pl.col("table").is_in(tables))))
    if tuned:
        compact = ours.filter(peer="gaintree compact", task="classification")["log_loss"]
        for how, losses in zip(("by validation", "in hindsight"), np.array(tuned).T, strict=True):
            wins = (compact.to_numpy() < losses).sum()
            print(
                f"Log loss {compact.mean():.4f} against {losses.mean():.4f} for scikit-learn "
                f"tuned {how}; lower on {wins} of {len(losses)} tables."
            )


if __name__ == "__main__":
    main()
