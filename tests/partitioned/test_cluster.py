"""Dask: in this process, and on worker processes that start with nothing compiled."""

import os

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import gaintree as gt
from gaintree.partitioned.growth.levelwise import Grower
from tests.partitioned.tables import LIMIT, as_folder, assert_same_model, continuous, mixed


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder),
        env={"NUMBA_CACHE_DIR": str(folder / "cold")},
    ) as running:
        running.cache = folder / "cold"
        yield running


def in_partitions(frame):
    """One is empty, and the others hold different categories."""
    frame = frame.sort_values("town")
    pieces = [
        frame.iloc[start:stop] for start, stop in [(0, 900), (0, 0), (900, 4000), (4000, None)]
    ]
    return dd.from_delayed([dask.delayed(piece) for piece in pieces], frame.iloc[:0])


def test_without_a_cluster_each_partition_is_computed_once(compiled):
    frame, calls = mixed(), []

    def piece(start):
        calls.append(start)
        return frame.iloc[start : start + 2000]

    lazy = dd.from_delayed(list(map(dask.delayed(piece), [0, 2000, 4000])), frame.iloc[:0])
    assert_same_model(gt.fit(lazy, "y", "id3", memory_limit=LIMIT), gt.fit(frame, "y", "id3"))
    assert sorted(calls) == [0, 2000, 4000]

    model = gt.fit(frame, "y", "cart", max_depth=4)
    calls.clear()
    labels, shares = model.predict(lazy), model.predict_proba(lazy)
    assert isinstance(labels, dd.Series) and not calls
    assert labels.compute().tolist() == model.predict(frame).tolist()
    pd.testing.assert_index_equal(labels.compute().index, frame.index)
    assert list(shares.columns) == model.classes
    np.testing.assert_array_equal(shares.compute(), model.predict_proba(frame))
    with pytest.raises(gt.GaintreeError, match="lacks"):
        model.predict(lazy.drop(columns="amount"))


def test_a_frame_on_the_cluster_in_use(cluster, compiled):
    frame = mixed()
    with Client(cluster) as client:
        found = gt.fit(in_partitions(frame), "y", "cart", memory_limit=LIMIT, max_depth=4)
        assert client.submit(abs, -1).result() == 1
        assert found.predict(dd.from_pandas(frame, 3)).compute().tolist() == list(
            found.predict(frame)
        )
    assert_same_model(found, gt.fit(frame, "y", "cart", max_depth=4))


def test_files_give_the_same_tree_here_and_there(cluster, compiled, tmp_path):
    folder = as_folder(continuous(300_000), tmp_path / "t")
    options = {"target": "y", "algorithm": "cart", "max_depth": 3, "memory_limit": "8MB"}
    found = gt.fit(folder, scheduler=cluster.scheduler_address, **options)
    assert found.to_dict() == gt.fit(folder, **options).to_dict()
    assert any(cluster.cache.rglob("*add_column*.nbi"))
    mixed(10).to_parquet(folder / "part-9.parquet")
    with pytest.raises(gt.GaintreeError, match=r"part-9\.parquet.* differ from the columns"):
        gt.fit(folder, scheduler=cluster.scheduler_address, **options)


def test_ending_a_worker_changes_nothing(cluster, compiled, monkeypatch):
    frame, split, ended = mixed(), Grower._split, []

    def split_after_a_loss(grower, *arguments):
        if grower.depth == 2:
            client = grower.encoded.runner._client
            (worker, *_), *_ = client.who_has(grower.encoded.shards).values()
            ended.append(client.run(os.getpid, workers=[worker])[worker])
            os.kill(ended[0], 9)
        split(grower, *arguments)

    monkeypatch.setattr(Grower, "_split", split_after_a_loss)
    options = {"memory_limit": LIMIT, "scheduler": cluster.scheduler_address, "max_depth": 4}
    found = gt.fit(in_partitions(frame), "y", "cart", **options)
    assert len(ended) == 1
    assert_same_model(found, gt.fit(frame, "y", "cart", max_depth=4))


def test_workers_clean_up_a_csv_file_and_each_notice_comes_once(cluster, compiled, tmp_path):
    path, rows = tmp_path / "t.csv", "".join(f"a,{row % 9},{row % 2}\n" for row in range(3000))
    path.write_text(f"shop,sold,y\n{rows}" * 10 + "Total,119880,15000\n", encoding="utf-8")
    options = {"memory_limit": LIMIT, "scheduler": cluster.scheduler_address, "max_depth": 2}
    with pytest.warns(gt.GaintreeWarning) as said:
        model = gt.fit(path, "y", "cart", **options)
    assert model.to_dict()["weight"] == 30_000
    for words in ("of the header", "row of totals", "Constant columns"):
        assert sum(words in str(warning.message) for warning in said) == 1
