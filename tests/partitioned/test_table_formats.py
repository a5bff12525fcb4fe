"""Folders that other systems wrote: Delta Lake and its like, Hive partitions and Dask's output."""

import json
from datetime import date

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

import gaintree as gt
from gaintree.cli import main
from gaintree.partitioned.predicting import for_each_table
from gaintree.table import refuse_inputs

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
        ({"path": "gone.parquet"}, "which is missing"),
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


def moved_behind_a_link(path, place):
    path.rename(place)
    path.symlink_to(place)


@pytest.mark.parametrize("is_delta", [False, True])
def test_linked_partitions_are_read_once(tmp_path, is_delta):
    folder = tmp_path / "t"
    if is_delta:
        write_deltalake(folder, FRAME.assign(x=-1), partition_by=["k"])
        write_deltalake(folder, FRAME, partition_by=["k"], mode="overwrite")
    else:
        FRAME.to_parquet(folder, partition_cols=["k"])
    FRAME.assign(x=-2).to_parquet(tmp_path / "beside.parquet")
    moved_behind_a_link(folder / "k=r", tmp_path / "elsewhere")
    links = {"latest": "k=r", "k=alias": "k=p%20q", "up": "..", "k=r/back": folder, "k=r/self": "."}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    assert xs(folder) == list(range(40))
    keys = for_each_table(lambda table: table.frame["k"].to_list(), folder, gt.fit(FRAME).fitted)
    assert list(keys) == [["p q"] * 20, ["r"] * 20]
    assert xs(folder / "k=p%20q") == list(range(0, 40, 2))


def test_a_link_to_a_partition_of_a_delta_table_gives_its_live_rows(tmp_path):
    write_deltalake(tmp_path / "t", FRAME.assign(x=-1), partition_by=["k"])
    write_deltalake(tmp_path / "t", FRAME, partition_by=["k"], mode="overwrite")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "k=r").symlink_to(tmp_path / "t" / "k=r")
    assert xs(tmp_path / "mine") == list(range(1, 40, 2))


@pytest.mark.parametrize(
    ("target", "cause"),
    [("gone", "broken symbolic link"), ("k=s", "broken symbolic link"), ("k=r", "same file")],
)
def test_a_broken_or_ambiguous_link_is_refused(tmp_path, target, cause):
    FRAME.to_parquet(folder := tmp_path / "t", partition_cols=["k"])
    moved_behind_a_link(folder / "k=r", tmp_path / "elsewhere")
    (folder / "k=s").symlink_to(target)
    with pytest.raises(gt.GaintreeError, match=cause):
        gt.fit(folder)


def test_a_file_in_a_linked_partition_is_not_overwritten(tmp_path):
    FRAME.to_parquet(folder := tmp_path / "t", partition_cols=["k"])
    moved_behind_a_link(folder / "k=r", tmp_path / "elsewhere")
    with pytest.raises(gt.GaintreeError, match="overwrite the input"):
        refuse_inputs(next((folder / "k=r").iterdir()), [str(folder)])


@pytest.mark.parametrize("keys", [None, ["k"]])
@pytest.mark.parametrize(
    "added", [["u", "v"], [1.5, 2.5], [3, 4], [False, True], [date(2020, 1, 2), date(2021, 3, 4)]]
)
def test_a_column_that_a_delta_table_gained_is_missing_in_older_files(tmp_path, keys, added):
    folder = tmp_path / "t"
    write_deltalake(folder, FRAME.assign(y="old"), partition_by=keys)
    later = FRAME.assign(new=[added[label == "b"] for label in FRAME.y])
    write_deltalake(folder, later, partition_by=keys, mode="append", schema_mode="merge")
    whole = pl.read_delta(str(folder))
    assert whole["new"].null_count() == 40
    options = {"target": "y", "algorithm": "cart", "ignore": ["x", "k"]}
    model = gt.fit(folder, **options)
    assert model.to_dict() == gt.fit(whole, **options).to_dict()
    assert gt.evaluate(model, folder).score == 1
    model.save(tmp_path / "m.json")
    with pytest.raises(SystemExit, match="0"):
        main(["predict", *(str(tmp_path / name) for name in ("m.json", "t")), "-o", f"{folder}.pq"])
    scored = pl.read_parquet(f"{folder}.pq")
    assert scored["new"].sort().equals(whole["new"].sort())
    assert scored["prediction"].to_list() == scored["y"].to_list()
