"""What pandas, Parquet and ARFF say about rows and columns, beyond their values."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gaintree as gt
from gaintree.model.column import Column
from gaintree.model.schema import Schema
from gaintree.table import read_table, write_predictions
from tests.table.helpers import contents, read, score

X = pd.DataFrame({"x": np.arange(20.0)})
Y = (X["x"] > 9).astype(int).rename("y")
TURNED = Y[::-1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: gt.fit(X, TURNED),
        lambda: gt.fit(X, TURNED.to_frame()),
        lambda: gt.fit(X, Y, weights=TURNED),
        lambda: gt.fit(X.to_numpy(), Y, weights=TURNED),
        lambda: gt.fit({"x": X["x"], "y": TURNED}),
        lambda: gt.fit({"x": X["x"]}, TURNED),
        lambda: gt.rank(X, TURNED),
        lambda: gt.cross_validate(X, Y, folds=TURNED),
        lambda: gt.cross_validate(X, TURNED),
        lambda: gt.evaluate(gt.fit(X, Y), X, TURNED),
        lambda: gt.information_gain(X["x"], TURNED),
        lambda: gt.CARTClassifier().fit(X, TURNED),
        lambda: gt.CARTClassifier().fit(X, Y, sample_weight=TURNED),
        lambda: gt.CARTClassifier().fit(X, Y).score(X, TURNED),
        lambda: gt.CARTRegressor().fit(X, Y).score(X, TURNED),
        lambda: gt.MDLDiscretizer().fit(X, TURNED),
    ],
)
def test_one_index_in_two_orders_is_refused(call):
    with pytest.raises(gt.GaintreeError, match="in another order"):
        call()


def test_unrelated_indexes_go_by_position_and_dicts_by_key():
    expected = contents(read(X, Y)[0])
    assert contents(read(X.set_index(X.index + 1), Y)[0]) == expected
    assert contents(read(X.set_index([X.index, X.index]), Y)[0]) == expected
    assert contents(read({"x": X["x"].to_dict(), "y": TURNED.to_dict()})[0]) == expected


@pytest.mark.parametrize("frequency", ["M", "Q", "Q-MAR", "Y", "W", "D", "h"])
def test_a_period_is_the_date_of_its_start(tmp_path, frequency):
    periods = pd.Series([*pd.period_range("2020-01-01", periods=3, freq=frequency), None])
    frame = pd.DataFrame({"p": periods, "y": list("aabb")})
    frame.to_parquet(path := tmp_path / "t.parquet")
    expected = contents(read(frame.assign(p=periods.dt.start_time))[0])
    for data in (frame, path, pa.table(frame), pl.read_parquet(path), frame.to_dict("records")):
        assert contents(read(data)[0]) == expected
    assert gt.fit(frame, "y", "cart").predict_one({"p": periods[0]}) == "a"
    assert str(gt.fit(tmp_path, "y", "cart")) == str(gt.fit(frame, "y", "cart"))
    write_predictions([(read_table(path), {})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text("utf-8").split("\n")[1] == f"{periods[0]},a"


def test_a_model_that_learned_periods_otherwise_still_reads_them_so(tmp_path):
    frame = pd.DataFrame({"p": pd.period_range("2020-01", periods=2, freq="Q")})
    frame.to_parquet(path := tmp_path / "t.parquet")

    def cells(data, column):
        return score(data, Schema((column,), Column("y", "number"), ("p", "y")))[0][0]

    assert cells(path, Column("p", "number")) == [200, 201]
    assert cells(path, Column("p", "category", (200, 201))) == [200, 201]
    assert cells(frame, Column("p", "category", ("2020Q1", "2020Q2"))) == ["2020Q1", "2020Q2"]


@pytest.mark.parametrize("ordered", [True, False])
def test_categories_that_are_numbers_stay_categories(tmp_path, ordered):
    frame = pd.DataFrame(
        {"c": pd.Categorical([30, 10, None, 20], ordered=ordered), "y": list("abab")}
    )
    frame.to_parquet(tmp_path / "pandas")
    pq.write_table(pa.table(frame).replace_schema_metadata(), tmp_path / "arrow")
    for name in ("pandas", "arrow"):
        dataset = read(tmp_path / name)[0]
        assert contents(dataset) == contents(read(frame)[0])
        assert dataset.schema.columns[0].ordered == ordered
        as_numbers = read(frame.astype({"c": float}))[0].schema
        assert score(tmp_path / name, as_numbers)[0] == [[30, 10, None, 20]]


def arff(attribute, *rows):
    head = f"@relation r\n@attribute x {attribute}\n@attribute y {{a,b}}\n@data\n"
    return io.StringIO(head + "\n".join(rows))


def test_arff_weights():
    rows = ("1,a,{2.5}", "2,?,{9}", "3,b", "{0 4, 1 b}, {3}")
    dataset, notices = read(arff("numeric", *rows))
    assert dataset.weights.tolist() == [2.5, 1, 3] and "weights" in notices
    assert read(arff("numeric", *rows), weights=[1, 2, 3, 4])[0].weights.tolist() == [1, 3, 4]
    model = gt.fit({"x": [1, 2], "y": ["a", "a"]})
    assert gt.evaluate(model, arff("numeric", *rows)).score == pytest.approx(2.5 / 6.5)
    with pytest.raises(gt.GaintreeError, match=r"line 5 .* weight"):
        read(arff("numeric", "1,a,{-1}"))


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("M/d/yy h:mm a", "3/5/24 2:30 PM"),
        ("yyyy-MM-dd HH:mm z", "2024-03-05 06:30 PST"),
        ("yyyy-MM-dd HH:mm z", "2024-03-05 22:30 GMT+08:00"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Tue Mar 05 15:30:00 CET 2024"),
        ("EEEE, d MMMM y 'at' k:m", "Tuesday, 5 March 2024 at 14:30"),
        ("yyyy-DDD'T'HH:mm:ss.SSSX", "2024-065T16:30:00.000+02"),
        ("yyyy年M月d日 H时m分", "2024年3月5日 14时30分"),
    ],
)
def test_arff_dates(pattern, cell):
    found = contents(read(arff(f'date "{pattern}"', f'"{cell}",a'))[0])["x"]
    assert found[2] == [pd.Timestamp("2024-03-05 14:30").timestamp()]
