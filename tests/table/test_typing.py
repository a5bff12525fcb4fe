import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gaintree import GaintreeError
from gaintree.model.formatting import show_date
from gaintree.table import example_path, read_dataset, type_values
from tests.table.helpers import contents, one_column, read


@pytest.mark.parametrize("name", ["weather", "penguins", "glasses", "churn"])
def test_every_source_gives_the_same_dataset(name):
    path = example_path(name)
    frame = pl.read_csv(path)
    expected = read(path)[0]
    for data in (
        frame,
        frame.lazy(),
        frame.to_arrow(),
        frame.to_dicts(),
        frame.to_dict(as_series=False),
        pd.read_csv(path),
        pd.read_csv(path, dtype=object),
        pd.read_csv(path, dtype_backend="numpy_nullable"),
        pd.read_csv(path, dtype_backend="pyarrow"),
    ):
        dataset = read(data)[0]
        assert dataset.schema == expected.schema
        assert contents(dataset) == contents(expected)
    text = frame.cast(pl.String).fill_null("").to_numpy().astype(str)
    for data in (frame.rows(), pd.read_csv(path).to_numpy(), text):
        assert list(contents(read(data)[0]).values()) == list(contents(expected).values())


NUMBERS = [
    (["1", "2", "?", " 7 ", "NA", "#N/A", "#DIV/0!", "-", ""], [1, 2, None, 7] + [None] * 5),
    (["5%", "5.7 %", "-12.5%"], [0.05, 0.057, -0.125]),
    (["$1,234.50", "-$3", "($4.25)"], [1234.5, -3, -4.25]),
    (["¥7", "8元", "RMB 9"], [7, 8, 9]),
    (["€ 9", "10 EUR"], [9, 10]),
    (["1.234,5", "0,25", "1.000", "3 €"], [1234.5, 0.25, 1000, 3]),
    (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
    (["1\u202f234,5", "1\xa0000", "2,5"], [1234.5, 1000, 2.5]),
    (["１２．５", "－３", "−4", "1'000"], [12.5, -3, -4, 1000]),
    (["1.234", "2.500"], [1.234, 2.5]),
    (["1e-7", "inf", "1700000001"], [1e-7, np.inf, 1700000001]),
]


@pytest.mark.parametrize(("cells", "numbers"), NUMBERS)
@pytest.mark.parametrize("repeats", [1, 1100])
def test_numbers_as_people_write_them(cells, numbers, repeats):
    column, values, notices = one_column(pl.Series(cells * repeats))
    assert (column.kind, values, notices) == ("number", numbers * repeats, "")


def test_another_column_settles_the_convention():
    data = {"a": ["1,234", "5"], "b": ["0,5", "1"], "y": ["p", "q"]}
    assert contents(read(data)[0])["a"][2] == [1.234, 5]
    assert contents(read(data | {"b": ["0.5", "1"]})[0])["a"][2] == [1234, 5]
    for repeats in (1, 200):
        data = pl.DataFrame({"a": ["1.234", "5"] * repeats, "b": ["0,5", "1"] * repeats, "y": "p"})
        assert contents(read(data)[0])["a"][2][:2] == [1234, 5]
    data = {"a": ["01/02/1970", ""], "b": ["01/13/1970", ""], "y": ["p", "q"]}
    assert contents(read(data)[0])["a"][2] == [86400, None]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-15", "2024/3/15", "2024.03.15", "15/03/2024", "3/15/24", "15.03.2024"],
        *["2024年3月15日", "15 March 2024", "15-Mar-24", "Mar 15, 2024", "Friday, March 15th 2024"],
        *["2024-03-15T00:00:00Z", "2024-03-15 08:00:00+08:00", "3/15/2024 12:00:00 AM"],
        date(2024, 3, 15),
        datetime(2024, 3, 15, 8, tzinfo=timezone(timedelta(hours=8))),
        np.datetime64("2024-03-15T00:00:00.000000000"),
        pd.Timestamp("2024-03-15"),
    ],
)
def test_dates_as_people_write_them(cell):
    column, values, _ = one_column([cell, None])
    assert (column.kind, values) == ("date", [datetime(2024, 3, 15, tzinfo=UTC).timestamp(), None])


def test_dates_of_each_library_agree():
    moments = [datetime(2020, 1, 1) + timedelta(hours=7 * n, seconds=n / 8) for n in range(300)]
    expected = [moment.replace(tzinfo=UTC).timestamp() for moment in moments] + [None]
    series = pd.Series([*moments, None])
    for column in (
        series,
        series.dt.tz_localize("UTC").dt.tz_convert("Asia/Shanghai"),
        pl.from_pandas(series),
        pa.array(series),
        pl.Series([*(moment.isoformat() for moment in moments), None]),
    ):
        assert one_column(column)[1] == expected


def test_a_date_that_means_never_can_be_printed():
    for never in ([datetime.max], np.array(["20000-01-01"], "M8[D]")):
        assert show_date(one_column(never)[1][0]) == "9999-12-31 23:59:59"


def test_decimal_nullable_and_mixed_columns():
    decimals = [Decimal("1.10"), None, Decimal("2.25")]
    for column in (decimals, pl.Series(decimals), pa.array(decimals), pd.Series(decimals)):
        assert one_column(column)[1] == [1.1, None, 2.25]
    assert one_column(pd.array([1, None, 3], "Int64"))[1] == [1, None, 3]
    assert one_column(pd.array([True, None, False], "boolean"))[1] == [True, None, False]
    assert one_column(pd.Series([1, "2", 3.5, np.nan, pd.NA]))[1] == [1, 2, 3.5, None, None]
    assert one_column(["TRUE", "NA", "FALSE"])[1] == [True, None, False]
    assert one_column([1, True, "a", 2.0])[1] == ["1", "true", "a", "2"]
    assert one_column(np.ma.masked_array([1.0, 2.0], [False, True]))[1] == [1, None]
    with pytest.raises(GaintreeError, match="'x' contains a list"):
        one_column([[1], [2]])


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "EU", "APAC"],
        ["None", "Basic"],
        ["00501", "10001"],
        ["NA", "None"],
        ["1.2.3", "1.2.4"],
    ],
)
def test_a_marker_or_a_code_that_is_a_value_stays_text(cells, repeats):
    assert one_column(pl.Series(cells * repeats))[1] == cells * repeats


def test_leading_zeros_are_mentioned_and_mean_nothing_among_fractions():
    assert "leading zero in '01'" in one_column(["01", "12"])[2]
    assert one_column(["01", "1.5"])[1] == [1, 1.5]


def test_a_word_among_few_numbers_makes_categories():
    column, _, notices = one_column(["2", "3", "4", "5more"])
    assert column.categories == ("2", "3", "4", "5more")
    assert "'5more'" in notices


def test_spellings_of_a_word_are_one_category_unless_case_may_matter():
    column, _, notices = one_column(["yes", "yes", "YES", " Yes", "no", "no", "No"])
    assert (column.categories, "one category" in notices) == (("no", "yes"), True)
    for cells in (["AA", "Aa", "aa"], ["hId", "hid"]):
        column, _, notices = one_column(cells)
        assert (list(column.categories), "kept as separate categories" in notices) == (cells, True)
    assert one_column(["caf\xe9", "cafe\u0301", "ＡＢ", "AB"])[0].categories == ("AB", "caf\xe9")


def test_declared_columns_keep_values_and_order():
    categories = ["low", "LOW", " mid", "1", "unused"]
    series = pd.Series(pd.Categorical(["1", None, "LOW"], categories, ordered=True))
    for cells, ordered in (
        (series, True),
        (pa.array(series), True),
        (pl.Series(["1", None, "LOW"], dtype=pl.Enum(categories)), False),
    ):
        column, values, _ = one_column(cells)
        assert (list(column.categories), column.ordered, values) == (
            categories,
            ordered,
            ["1", None, "LOW"],
        )


def test_column_options(write):
    assert one_column(["yes", "Yes", ""], categorical=["x"])[0].categories == ("", "Yes", "yes")
    assert one_column([10.0, 2.0, np.nan], categorical="x")[0].categories == (2, 10)
    for cells, categories in (("10 2", (2, 10)), ("1 01 1.0", ("01", "1", "1.0"))):
        path = write("x,y\n" + "".join(f"{cell},a\n" for cell in cells.split()))
        assert read(path, categorical=["x"])[0].schema.columns[0].categories == categories
    _, values, notices = one_column(["007", "a", "b", "2"], numeric=["x"])
    assert (values, "2 cells" in notices) == ([7, None, None, 2], True)
    column, values, _ = one_column([69, 70, 80, None], bins={"x": [70, 80]})
    assert (column.ordered, values) == (True, ["<70", "[70, 80)", ">=80", None])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "paly"}, "Did you mean 'play'"),
        ({"ignore": ["Humidty"]}, "Did you mean 'humidity'"),
        ({"target": "play", "ignore": ["play"]}, "both the target and ignored"),
        ({"numeric": ["windy"], "categorical": ["windy"]}, "named in both"),
        ({"bins": {"humidity": [80, 70]}}, "increasing"),
        ({"bins": {"outlook": [1]}}, "'outlook' must contain numbers"),
        ({"task": "regression"}, "'play' must contain numbers"),
        ({"target": [1, 2]}, "2 values, but the table has 14"),
        ({"weights": [-1] * 14}, "not negative"),
        ({"weights": [0] * 14}, "all zero"),
        ({"target": [np.inf] * 14}, "infinity"),
        ({"target": [None] * 14}, "missing in every row"),
        ({"seperator": ";"}, "Did you mean 'separator'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(GaintreeError, match=message):
        read("example:weather", **options)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([1, 1, 5, 5], (1, 5)),
        ([1.0, 1.0, 5.0, 5.0], (1.0, 5.0)),
        ([True, False], (False, True)),
        (["1", "2", "3"], ("1", "2", "3")),
        ([" no", " yes", " yes", "yes"], (" no", " yes")),
        ([1, 1, None, 2**62 + 1, 2**62 + 1], (1, 2**62 + 1)),
        (list(range(10)) * 2, tuple(range(10))),
        (list(range(20)) * 5, tuple(range(20))),
        (list(range(20)) * 4, ()),
        (list(range(21)) * 5, ()),
        ([1, 1, 2, 3], ()),
        ([0.5, 0.5, 1.5, 1.5], ()),
    ],
)
def test_the_task_and_the_type_of_labels(labels, classes):
    assert repr(read({"y": labels})[0].schema.classes) == repr(classes)


def test_rows_without_a_label_go_before_typing():
    data = {"x": ["1", "total", "3"], "y": ["a", "", "b"], "w": [0.5, None, 2]}
    dataset, reading = read_dataset(data, weights="w")
    assert contents(dataset)["x"] == ("number", "()", [1, 3])
    assert (reading.kept_rows.tolist(), dataset.weights.tolist()) == ([0, 2], [0.5, 2])


def test_a_target_taken_from_the_frame_does_not_leak_into_it():
    frame = pd.DataFrame({"y": [1, 9, 2], "x": [1, 2, 3]})
    dataset, notices = read(frame, frame["y"] > 5)
    assert (list(contents(dataset)), "Column 'y' was left out" in notices) == (["x", "y"], True)
    assert list(contents(read(frame, frame["y"], numeric="y")[0])) == ["y", "x", "y_"]


def test_too_many_classes():
    with pytest.raises(GaintreeError, match="limit is 10,000"):
        read({"y": np.arange(10_001)}, task="classification")


@pytest.mark.parametrize(
    "name", ["id", "userID", "QQ", "编号", "手机", "Unnamed: 0", "", "Order No."]
)
def test_whole_numbers_under_an_identifiers_name_are_left_out(name):
    data = {name: np.arange(8), "width": np.arange(8), "y": list("aaabbbbb")}
    dataset, notices = read(data)
    assert [column.name for column in dataset.schema.columns] == ["width"]
    assert "identifiers" in notices


@pytest.mark.parametrize("last", ["", "11010119900307001X"])
def test_identifiers_too_long_for_a_float(last):
    numbers = [str(110101199003070000 + n) for n in range(30)] + [last]
    assert read_dataset({"身份证": numbers, "y": ["a"] * 31})[1].identifiers == ("身份证",)


def test_what_is_not_an_identifier():
    letters, labels = list("ABCDEFGH"), list("aaabbbbb")
    assert read_dataset({"g": letters, "y": labels})[1].left_out == {"g": "identifier"}
    for data, options in [
        ({"g": letters[:7], "y": labels[:7]}, {}),
        ({"g": letters, "y": labels}, {"categorical": ["g"]}),
        ({"g": letters, "y": labels}, {"keep_identifiers": True}),
        ({"g": pd.Categorical(letters), "y": labels}, {}),
        ({"id": range(8), "y": labels}, {"numeric": ["id"]}),
        ({"id": np.arange(8) / 3, "y": labels}, {}),
        ({"id": [f"2024-01-0{n}" for n in range(1, 9)], "y": labels}, {}),
        ({"paid": range(8), "y": letters}, {}),
        (np.arange(16).reshape(8, 2), {}),
    ]:
        assert len(read(data, **options)[0].schema.columns) == 1


def test_constants_count_missing_as_a_value():
    data = {"flag": ["Y", "", "Y"], "one": [1, 1, 1], "none": [None] * 3, "y": list("aba")}
    assert read_dataset(data)[1].constant == ("one", "none")
    matrix = np.ones((5000, 4))
    matrix[-1, 0], matrix[4000, 1], matrix[:, 2] = 2, np.nan, np.nan
    assert read_dataset(matrix, np.arange(5000))[1].constant == ("x2", "x3")


def test_float_tables_are_not_copied_and_integers_stay_exact():
    matrix = np.random.default_rng(0).random((50, 5000), np.float32)
    dataset, reading = read_dataset(matrix, np.arange(50) % 2)
    assert dataset.cells.matrix is matrix
    assert len("\n".join(reading.summary_lines())) < 200
    frame = pd.DataFrame(matrix[:, :3], columns=list("abc"), copy=False).assign(y="a")
    assert np.shares_memory(read(frame)[0].cells.matrix, matrix)
    columns = read({"a": [1, 2**24], "b": [1700000001, 1700000002], "y": [1, 2]})[0].cells.columns
    assert [column.dtype for column in columns] == [np.float32, np.float64]


def test_arrays_and_short_files_import_no_frame_library():
    code = (
        "import sys, numpy; from gaintree.table import read_dataset;"
        "read_dataset(numpy.eye(4), [0, 0, 1, 1]); read_dataset('example:weather');"
        "assert not {'polars', 'pandas', 'pyarrow', 'clevercsv'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_many_categories_in_threads():
    categories = [f"k{n:06}" for n in range(100_000)]
    frame = pl.DataFrame({"g": categories[::-1] * 2, "h": ["no", "No"] * 100_000, "y": 1})
    dataset, notices = read(frame)
    assert list(dataset.schema.columns[0].categories) == categories
    assert (dataset.cells.columns[0] == np.tile(np.arange(100_000)[::-1], 2)).all()
    assert "column 'h'" in notices


def test_type_values_keeps_values_exactly():
    codes, categories = type_values(["b", "B", None, "b", float("nan")])
    assert (codes.tolist(), categories) == ([1, 0, -1, 1, -1], ("B", "b"))
