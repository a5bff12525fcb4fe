"""Whether rules learned with `min_rate` hold on new rows, and how much of their class they cover.

    python -m benchmarks.min_rate                 # the table in docs/accuracy.md
    python -m benchmarks.min_rate --each          # also table by table
    python -m benchmarks.min_rate --ripper        # beside RIPPER, at its own precision

The rarer class of each two-class table is sought, and rates are pooled over the ten given folds.
Of the tables in alphabetical order, the first, third and so on were used to set the constants.
RIPPER is the package wittgenstein. It ships a top-level `tests` package that would hide ours, so
install it with `pip install --no-deps --target DIR`, delete DIR/tests, and put DIR on PYTHONPATH.
"""

import argparse
import warnings

import numpy as np
import polars as pl

import gaintree as gt
from tests import shared_data

SLACK = 0.05
ROWS_FOR_RIPPER = 1100
"""It is plain Python, so of a larger table both learners get a sample."""


def two_class_tables() -> list[str]:
    names = sorted(shared_data.names("tables/*.json") + shared_data.names("noisy/*.json"))
    return [name for name in names if shared_data.table(name)[:, -1].n_unique() == 2]


def scored(frame: pl.DataFrame, folds: np.ndarray, flag) -> dict:
    """`flag` takes training rows, test rows and the class, and gives its flags and its rules."""
    label = frame[:, -1].value_counts(sort=True)[-1, 0]
    is_hit, flags, sizes = (frame[:, -1] == label).to_numpy(), np.zeros(len(frame), bool), []
    for fold in np.unique(folds):
        is_held = folds == fold
        flags[is_held], lengths = flag(frame.filter(~is_held), frame.filter(is_held), label)
        sizes.append((len(lengths), sum(lengths)))
    rules, conditions = np.mean(sizes, axis=0)
    return {
        "rate": is_hit[flags].mean() if flags.any() else None,
        "covered": flags[is_hit].mean(),
        "flagged": int(flags.sum()),
        "rules": rules,
        "conditions": conditions,
    }


def ours(floor: float):
    def flag(training, test, label):
        model = gt.fit(training, algorithm="rules", positive=label, min_rate=floor, n_jobs=1)
        return model.predict(test) == label, list(map(len, model.fitted.shape.rules[:-1]))

    return flag


def ripper(training, test, label):
    from wittgenstein import RIPPER

    def plain(frame):
        frame = frame[:, :-1].cast({pl.Enum: pl.String}).to_pandas()
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))

    model = RIPPER(random_state=0)
    model.fit(plain(training), (training[:, -1] == label).to_numpy().astype(int), pos_class=1)
    return np.array(model.predict(plain(test)), bool), [len(rule.conds) for rule in model.ruleset_]


def beside_ripper(name: str) -> list[dict]:
    frame, folds = shared_data.table(name), shared_data.folds(name)
    rows = np.random.default_rng(0).permutation(len(frame))[:ROWS_FOR_RIPPER]
    theirs = scored(frame[rows], folds[rows], ripper)
    if theirs["rate"] is None:
        return []
    beside, lines = {f"ripper_{key}": each for key, each in theirs.items()}, []
    for below in (0.0, SLACK):  # each of our rules must pass, so the list as a whole does better
        floor = min(max(theirs["rate"] - below, 0.01), 0.99)
        found = scored(frame[rows], folds[rows], ours(floor))
        lines.append({"below": below, "floor": floor, **found, **beside})
    return lines


def at_floors(name: str, floors: list[float]) -> list[dict]:
    frame, folds = shared_data.table(name), shared_data.folds(name)
    return [{"floor": floor, **scored(frame, folds, ours(floor))} for floor in floors]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--floors", type=float, nargs="+", default=[0.4, 0.6, 0.8])
    parser.add_argument("--half", choices=["tuning", "other"])
    parser.add_argument("--each", action="store_true")
    parser.add_argument("--ripper", action="store_true")
    arguments, found = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for place, name in enumerate(two_class_tables()):
        half = "other" if place % 2 else "tuning"
        if arguments.half in (None, half):
            lines = beside_ripper(name) if arguments.ripper else at_floors(name, arguments.floors)
            found += [{"table": name, "half": half, **line} for line in lines]
    results, rate = pl.DataFrame(found, infer_schema_length=None), pl.col("rate")
    summary = results.group_by("half", "below" if arguments.ripper else "floor").agg(
        pl.len().alias("tables"),
        rate.count().alias("with_rules"),
        (rate >= pl.col("floor") - SLACK).sum().alias("reach"),
        pl.col("^(ripper_)?(rate|covered|rules|conditions)$").mean(),
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        if arguments.each:
            print(results)
        print(summary.sort(summary.columns[:2]))


if __name__ == "__main__":
    main()
