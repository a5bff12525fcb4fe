"""Folders that other systems wrote: Delta Lake and its like, Hive partitions and Dask's output."""

import json

import dask.dataframe as dd
import pandas as pd
import pytest
from deltalake import DeltaTable, write_deltalake

import gaintree as gt
from gaintree.partitioned.predicting import for_each_table

FRAME = pd.DataFrame({"x": range(40), "k": ["p q", "r"] * 20, "y": ["a"] * 20 + ["b"] * 20})


def xs(folder):
    parts = for_each_table(lambda table: table.frame["x"].to_list(), folder, gt.fit(FRAME).fitted)
    return sorted(x for part in parts for x in part)


@pytest.mark.parametrize("keys", [None, ["k"]])
def test_a_delta_table_gives_its_live_rows(tmp_path, keys):
    folder = tmp_path / "t"
    write_deltalake(folder, FRAME.assign(x=-1), partition_by=keys)
    write_deltalake(folder, FRAME, partition_by=keys, mode="overwrite")
    table = DeltaTable(folder)
    table.delete("x < 5")
    assert xs(folder) == xs(tmp_path) == list(range(5, 40))
    table.create_checkpoint()
    table.update({"x": "100"}, predicate="x = 39")
    (folder / "_delta_log" / f"{0:020}.json").unlink()
    assert xs(folder) == [*range(5, 39), 100]
    assert gt.fit(folder).fitted.schema.target.name == "y"
    if keys:
        assert xs(folder / "k=r") == [*range(5, 39, 2), 100]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"deletionVector": {"cardinality": 1}}, "deletion vectors"),
        ({"path": "gone.parquet"}, "which is absent"),
        ({"path": "s3://bucket/a.parquet"}, "elsewhere"),
        ({"path": None}, "damaged"),
    ],
)
def test_a_delta_table_that_needs_its_own_reader_is_refused(tmp_path, change, cause):
    write_deltalake(tmp_path, FRAME)
    added = {"path": next(tmp_path.glob("*.parquet")).name} | change
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"add": added}))
    with pytest.raises(gt.GaintreeError, match=cause):
        gt.fit(tmp_path)


@pytest.mark.parametrize(
    ("mark", "name"),
    [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_other_table_formats_are_refused(tmp_path, mark, name):
    root = tmp_path / "t"
    for path in (root / mark, root / "data" / "k=1" / "a.parquet"):
        path.parent.mkdir(parents=True)
        FRAME.to_parquet(path)
    for folder in (tmp_path, root, root / "data", root / "data" / "k=1"):
        with pytest.raises(gt.GaintreeError, match=name):
            gt.fit(folder)


def test_a_partition_key_is_the_target_only_by_name(tmp_path):
    FRAME.to_parquet(tmp_path, partition_cols=["k"])
    assert gt.fit(tmp_path).fitted.schema.target.name == "y"
    assert gt.fit(tmp_path, ignore=["y"]).fitted.schema.target.name == "x"
    assert gt.fit(tmp_path, "k").fitted.schema.target.name == "k"


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [3, 4]])
def test_the_manuals_dask_example(tmp_path, labels):
    frame = FRAME.assign(y=[labels[x >= 20] for x in range(40)])
    frame.to_parquet(tmp_path / "loans")
    rows = dd.read_parquet(tmp_path / "loans")
    model = gt.fit(rows, "y", "cart", max_depth=10, numeric="x")
    rows.assign(prediction=model.predict(rows)).to_parquet(tmp_path / "scored")
    scored = pd.read_parquet(tmp_path / "scored")
    assert scored["prediction"].tolist() == scored["y"].tolist()
