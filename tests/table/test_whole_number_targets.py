"""A target of a few whole numbers holds either class codes or a quantity."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.table import read_dataset

HOSPITAL_STAYS = dict(enumerate([3541, 599, 176, 48, 20, 12, 5, 1, 4]))
QUANTITIES = {
    "hospital stays": HOSPITAL_STAYS,
    "few rows": dict(enumerate([1, 1, 4, 3, 5, 3, 2, 4, 2, 1, 4, 4, 2, 2])),
    "calories": dict(
        zip([50, *range(70, 161, 10)], [3, 2, 1, 7, 17, 29, 10, 2, 3, 2, 1], strict=True)
    ),
    "days, capped at 14": dict(enumerate([900, 40, 25, 15, 9, 8, 4, 9, 4, 2, 3, 1, 2, 1, 45])),
    "ages": dict.fromkeys(range(24, 36), 30),
}
CLASS_CODES = {
    "flag": {0: 990, 1: 10},
    "two and four": {2: 458, 4: 241},
    "grades": {1: 500, 2: 100, 3: 20, 4: 5, 5: 1},
    "glass": {1: 70, 2: 76, 3: 17, 5: 13, 6: 9, 7: 29},
    "cover type": dict(enumerate([2118, 2833, 358, 27, 95, 174, 205], 1)),
    "cover type from zero": dict(enumerate([2118, 2833, 358, 27, 95, 174, 205])),
    "wine quality": dict(enumerate([30, 216, 2138, 2836, 1079, 193, 5], 3)),
    "status codes": {200: 900, 301: 60, 302: 40, 404: 80, 500: 9, 503: 3},
    "topics": dict.fromkeys(range(20), 25),
    "months": dict.fromkeys(range(1, 13), 30),
}


def table_of(counts):
    random = np.random.default_rng(0)
    target = random.permutation(np.repeat(list(counts), list(counts.values())))
    return pd.DataFrame({"x": (target + random.normal(size=len(target))).round(), "y": target})


def is_numeric(target):
    return read_dataset({"x": np.zeros(len(target)), "y": target})[0].schema.task == "regression"


@pytest.mark.parametrize("name", [*QUANTITIES, *CLASS_CODES])
def test_the_task_is_the_same_however_the_table_is_read(name, tmp_path):
    table = table_of((QUANTITIES | CLASS_CODES)[name])
    table.to_csv(tmp_path / "whole.csv", index=False)
    for folder in ("numbers", "floats"):
        (tmp_path / folder).mkdir()
    for part in range(2):
        table[part::2].to_parquet(tmp_path / "numbers" / f"{part}.parquet")
        table[part::2].astype(float).to_parquet(tmp_path / "floats" / f"{part}.parquet")
    expected = "regression" if name in QUANTITIES else "classification"
    for data in (table, tmp_path / "whole.csv", tmp_path / "numbers", tmp_path / "floats"):
        assert gt.fit(data, "y", "cart", max_depth=1).task == expected


@pytest.mark.parametrize(("name", "task"), [("hospital stays", "regression"), ("topics", None)])
def test_a_text_file_in_parts_is_judged_by_its_labelled_rows(name, task, tmp_path):
    table = table_of((QUANTITIES | CLASS_CODES)[name])
    table = pd.concat([table] * (200_000 // len(table))).astype({"y": object})
    table.iloc[::7, 1] = "NA"
    table.to_csv(path := tmp_path / "large.csv", index=False)
    model = gt.fit(path, "y", "cart", max_depth=1, memory_limit="1MB")
    assert model.task == (task or "classification")


@pytest.mark.parametrize("n_rows", [100, 1000, 30_000])
@pytest.mark.parametrize("seed", range(5))
def test_random_counts_are_numeric_and_random_digits_are_classes(n_rows, seed):
    random = np.random.default_rng(seed)
    assert is_numeric(np.minimum(random.geometric(0.35, n_rows) - 1, 19))
    assert is_numeric(random.integers(5, 17, n_rows) * 10)
    assert not is_numeric(random.integers(0, 10, n_rows))
    assert not is_numeric(random.choice(7, n_rows, p=random.dirichlet(np.ones(7))) + 1)


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "id3"},
        {"algorithm": "C4.5"},
        {"algorithm": "rules"},
        {"algorithm": "cart", "criterion": "gini"},
        {"algorithm": "cart", "positive": 1},
        {"algorithm": "cart", "costs": {(1, 0): 3}},
        {"algorithm": "cart", "class_weight": "balanced"},
        {"algorithm": "cart", "task": "classification"},
    ],
    ids=str,
)
def test_a_call_that_needs_classes_gets_them(options, tmp_path):
    table = table_of(QUANTITIES["few rows"])
    table.to_parquet(tmp_path / "0.parquet")
    assert gt.fit(table, "y", **options).classes == list(range(14))
    assert gt.cross_validate(table, "y", 2, **options).metric == "accuracy"
    if options["algorithm"] in ("id3", "cart"):
        assert gt.fit(tmp_path, "y", **options).task == "classification"
        assert gt.edit(table, "y", **options).model.task == "classification"


def test_comparisons_rankings_and_estimators_get_the_task_that_they_need():
    table = table_of(QUANTITIES["few rows"])
    assert set(gt.compare(table, "y", 2)) == {"compact", "cart"}
    assert gt.compare(table, "y", 2, ["cart", "id3"])["cart"].metric == "accuracy"
    assert gt.rank(table, "y").task == "regression"
    assert gt.rank(table, "y", "symmetric_uncertainty").task == "classification"
    assert gt.rank(table, "y", positive=3).positive == 3
    assert gt.CARTClassifier().fit(table[["x"]], table.y).classes_.tolist() == list(range(14))
    assert gt.fit(table_of(CLASS_CODES["grades"]), task="regression").task == "regression"
