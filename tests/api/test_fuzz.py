"""Random tables under random options: every result must agree with every other."""

import os
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pandas as pd
import pygraphviz
import pytest

import gaintree as gt

OWN_OPTIONS = {
    "compact": {"optimize": ["accuracy", "log_loss"]},
    "id3": {"criterion": ["gain_ratio"]},
    "c45": {"prune": [False], "missing": ["largest"], "min_gap": [0.3], "confidence": [0.01, 0.9]},
    "cart": {"ccp_alpha": ["cv", 0.02], "min_samples_split": [7]},
    "rules": {"min_rate": [0.3, 0.8]},
}


def random_table(random, n_rows):
    levels = [f"L{n}" for n in range(random.choice([1, 2, 5, 70]))]
    table = pd.DataFrame(
        {
            "real": random.normal(size=n_rows) * 10.0 ** random.integers(-9, 9),
            "narrow": random.normal(size=n_rows).round(1).astype(np.float32),
            "whole": random.integers(-1, random.choice([1, 4, 300]), n_rows),
            "text": pd.Categorical(random.choice(levels, n_rows), [*levels, "unused"]),
            "order": pd.Categorical(random.choice(list("lmh"), n_rows), list("lxmh"), ordered=True),
            "day": pd.Timestamp("2024-02-20")
            + pd.to_timedelta(random.integers(0, 20, n_rows), "D"),
        }
    )
    signal = table["narrow"] + table["order"].cat.codes / 2 + table["text"].cat.codes % 2
    gaps = random.random(table.shape) < random.choice([0, 0, 0.1, 0.6, 1], table.shape[1])
    return table.mask(gaps), signal.to_numpy() + random.normal(size=n_rows) / 2


@pytest.mark.parametrize("seed", range(int(os.environ.get("GAINTREE_FUZZ", 60))))
def test_everything_agrees(seed, tmp_path, monkeypatch):
    random, algorithm = np.random.default_rng(seed), list(OWN_OPTIONS)[seed % 5]
    n_rows = random.choice([1, 2, 9, 31, 120, 3000])
    monkeypatch.setenv("GAINTREE_COMPILE", "never" if n_rows < 1000 else "always")
    table, target = random_table(random, n_rows)
    choices = {
        "max_depth": [1, 4],
        "max_leaves": [1, 2, 9],
        "min_samples_leaf": [3, 40],
        "bins": [{"narrow": [-0.5, 0.7]}],
        "weights": [random.integers(1, 4, n_rows), random.exponential(size=n_rows) ** 6],
        **({} if algorithm == "rules" else {"first_split": ["real", "text", "order"]}),
    }
    is_regression = algorithm in ("compact", "cart") and random.random() < 0.3
    if not is_regression:
        target = np.digitize(target, np.sort(random.normal(1, 1, random.choice([1, 2, 12]))))
        choices |= {"class_weight": ["balanced"], "costs": [{(target[0], target[-1]): 4}]}
    if not (is_regression and algorithm == "compact"):
        choices |= OWN_OPTIONS[algorithm]
    options = {k: v[random.integers(len(v))] for k, v in choices.items() if random.random() < 0.25}
    if "min_rate" in options:  # which takes the place of those two
        options |= {"positive": target[0], "class_weight": None, "costs": None}
    options["task"] = "regression" if is_regression else "classification"

    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        gt.fit(table, target, algorithm, **options).save(tmp_path / "model.json")
        model = gt.load(tmp_path / "model.json")
        rows = random_table(random, 25)[0]
        answers, exported = model.predict(rows).tolist(), {}
        exec(gt.export(model, "python"), exported)
        for row, answer in zip(rows.to_dict("records"), answers, strict=True):
            assert model.predict_one(row) == model.explain(row).prediction == answer
            plain = {name: None if pd.isna(cell) else cell for name, cell in row.items()}
            assert exported["predict"](plain) == answer
        assert model.n_leaves == len(model.rules()) <= options.get("max_leaves", np.inf)
        assert model.depth <= options.get("max_depth", np.inf)
        assert sum(model.importances.values()) in (0, pytest.approx(1))
        if algorithm != "c45":
            ends, counts = np.unique(model.apply(table), return_counts=True)
            assert counts.tolist() == model.fitted.outcomes.rows[ends].tolist()
        if not is_regression:
            np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
        if algorithm in ("id3", "c45", "cart") and n_rows < 100:
            steps = gt.steps(table, target, algorithm, **options)
            assert steps[0].weight == pytest.approx(model.to_dict()["weight"])
            assert all(step.reason in " ".join(str(steps).split()) for step in steps)
        n_endings = len(model.fitted.shape.rules) if algorithm == "rules" else model.n_leaves
        assert str(model).count(" -> ") == n_endings
        drawn = pygraphviz.AGraph(string=gt.export(model, "dot"))
        assert drawn.number_of_edges() == drawn.number_of_nodes() - 1
        with closing(sqlite3.connect(":memory:")) as database:
            rows.to_sql("data", database, index=False)
            assert [row[-1] for row in database.execute(gt.export(model, "sql"))] == answers
