"""Seeded noise for every parser: only GaintreeError comes out, and short cuts change nothing."""

import io
import random
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gaintree import GaintreeError, GaintreeWarning
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS
from gaintree.table import read_dataset
from gaintree.table.io.delimited import layout as delimited
from gaintree.table.parsing import columns, polars_casts
from gaintree.table.parsing.dates import parse_date, parse_time
from gaintree.table.parsing.numbers import parse_number
from tests.table.helpers import contents, one_column, read, score
from tests.table.test_files import ARFF, CLEAN

NOISE = [
    *"0123456789.,;\t|\"'-+/:%$€(){}?@\\ \n\n\reE年月日１²٣",
    "NA",
    "inf",
    "Mar",
    "2024",
    "pm",
    "000",
]


def mutated(rng, text):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice([*NOISE, ""]) + text[at + rng.choice([0, 0, 1, 6]) :]
    return text


def outcome(data, **options):
    try:
        return contents(read(data, **options)[0])
    except GaintreeError:
        return "refused"


@pytest.mark.parametrize("text", [ARFF, CLEAN, "Title\n\n" + CLEAN, '{"x": 1, "y": "a"}\n' * 3])
def test_damaged_files(text):
    rng = random.Random(0)
    outcomes = [outcome(io.BytesIO(mutated(rng, text).encode())) for _ in range(300)]
    assert 0 < outcomes.count("refused") < len(outcomes)


def test_both_csv_parsers_agree(monkeypatch):
    rng, n_read = random.Random(1), 0
    for _ in range(400):
        text = mutated(rng, CLEAN)
        outcomes = []
        for size in (0, 2**20):
            monkeypatch.setattr(delimited, "LONG_FILE", size)
            outcomes.append(outcome(io.StringIO(text), separator=","))
        assert outcomes[0] == outcomes[1], text
        n_read += outcomes[0] != "refused"
    assert 100 < n_read < 400


def test_random_grids():
    rng = random.Random(6)
    cells = ["", "", " ", "a", "b", "1", "2", "2020", "2021", "1e999", "?", "2024-01-02", "total"]
    n_read = 0
    for _ in range(1000):
        rows = [rng.choices(cells, k=rng.choice([0, 1, 3, 3, 3])) for _ in range(rng.randint(0, 6))]
        text = "\n".join(map(rng.choice(",;\t").join, rows))
        header = rng.choice([None, None, None, True, False, 2])
        n_read += outcome(io.StringIO(text), header=header) != "refused"
    assert n_read > 200


def test_single_cells():
    rng = random.Random(2)
    seeds = [
        "-$1,234.50",
        "1.234,5 %",
        "2024-03-15 10:30:05+08:00",
        "15 Mar 24",
        "1/2/2024",
        "9:30",
        "",
    ]
    n_read = np.zeros(6, int)
    for _ in range(5000):
        text = mutated(rng, rng.choice(seeds))
        results = [parse_number(text, mark) for mark in ".,"]
        results += [parse_date(text, order) for order in ("dmy", "mdy", "ymd")]
        results.append(parse_time(text))
        assert all(result is None or type(result) is float for result in results)
        n_read += [result is not None and result == result for result in results]
    assert ((n_read > 10) & (n_read < 2500)).all(), n_read


def test_formatted_numbers_read_back():
    rng = random.Random(3)
    for _ in range(1000):
        number = round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 9), 2)
        assert parse_number(f"{number:,.2f}") == number
        assert parse_number(f"{number:,.2f} €".translate(str.maketrans(",.", ".,")), ",") == number


def test_long_columns_read_as_short_ones(monkeypatch):
    monkeypatch.setattr(polars_casts, "MANY", 0)
    rng, kinds = random.Random(4), Counter()
    for _ in range(900):
        seed = rng.choice(
            [
                "12",
                "1.5",
                "1,5",
                "1.234",
                "1,234.5",
                "5%",
                "$7",
                "2024-01-13",
                "NA",
                "13/1/2024 9:30",
                "1.2.2024",
                "2024/1/2",
                "2024-01-13T09:30:05.25Z",
                "2024-01-13 23:30:59.123456789-03:30",
                "1/13/24 12:05:09 AM",
                "13-Mar-2024 9:30 pm",
                "2024年1月13日 下午 12:30:05",
            ]
        )
        cells = [seed] * 201 + [mutated(rng, seed), None]
        labels = ["a"] * len(cells)
        expected = outcome({"x": cells, "y": labels})
        assert outcome({"x": pl.Series(cells), "y": labels}) == expected, cells[-3:]
        kinds[expected if expected == "refused" else expected["x"][0]] += 1
    assert set(kinds) >= {"number", "date", "category"} and kinds["refused"] < 300, kinds


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M:%S %p",
        "%d-%b-%Y %H:%M:%S+08:00",
    ],
)
@pytest.mark.parametrize("source", [dict, pd.DataFrame, pa.table, pl.DataFrame])
def test_many_timestamps_are_not_parsed_one_by_one(spelling, source, monkeypatch):
    seconds = 1.6e9 + np.random.default_rng(0).random(6000) * 1e6
    moments = [datetime.fromtimestamp(second, UTC) for second in seconds]
    cells = [moment.strftime(spelling) for moment in moments]
    written = [datetime.strptime(cell, spelling.replace("+08:00", "%z")) for cell in cells]
    expected = [each.replace(tzinfo=each.tzinfo or UTC).timestamp() for each in written]
    table = source({"x": [*cells, None, "NA"], "y": ["a", "b"] * 3001})
    date_of = Mock(wraps=columns.date_of)
    monkeypatch.setitem(columns.CONVENTIONS, "date_order", (date_of, ("dmy", "mdy")))
    dataset = read(table)[0]
    assert dataset.schema.columns[0].kind == "date"
    np.testing.assert_array_equal(dataset.cells.columns[0], [*expected, np.nan, np.nan])
    assert date_of.call_count < 1000


def test_many_amounts_beside_text_that_polars_cannot_hold():
    cells = [f"${amount:,.2f}" for amount in range(0, 60_000, 10)]
    with pytest.warns(GaintreeWarning, match="1 cell could not be read"):
        dataset, _ = read_dataset({"x": [*cells, "\ud800"], "y": [0] * 6001}, "y", numeric=["x"])
    np.testing.assert_array_equal(dataset.cells.columns[0], [*range(0, 60_000, 10), np.nan])


def test_odd_cells_and_options():
    rng = random.Random(5)
    odd = [None, True, 0, -1, 2.5, 10**400, np.nan, np.inf, "", "x", "1", "windy", b"\xff", 1j]
    odd += [date(2024, 1, 1), np.float32(1), [], ["windy"], [None], [[1]], {}, {"humidity": 3}]
    odd += [{"humidity": ["a"]}, np.eye(2), np.array(1), object(), "utf-16", "hex", "\0"]
    n_read = 0
    for _ in range(1500):
        name = rng.choice(["target", *COLUMN_OPTIONS, *FILE_OPTIONS])
        cells = rng.choices(odd, k=2)
        options = rng.choice([{}, {"numeric": "x"}, {"categorical": "x"}])
        with suppress(GaintreeError):
            read_dataset("example:weather", **{name: rng.choice(odd)})
        with suppress(GaintreeError):
            read_dataset(cells, rng.choice(odd))
        with suppress(GaintreeError):
            read_dataset({"y": cells * 2}, task=rng.choice([None, "regression", "classification"]))
        with suppress(GaintreeError):
            schema = read({"x": cells, "y": [1, 2]}, **options)[0].schema
            # A training table, scored, is encoded as it was for learning.
            assert score({"x": cells}, schema)[0] == [one_column(cells, **options)[1]], cells
            n_read += 1
    assert n_read > 200
