import csv
import gzip
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gaintree import GaintreeError, GaintreeWarning
from gaintree.table import (
    csv_text,
    read_cells,
    read_labelled,
    read_table,
    row_encoder,
    write_predictions,
)
from tests.table.helpers import decoded, read, score

TRAINING = {"u": [1.5, 2.5], "y": ["a", "b"], "v": ["p", "q"]}
SCHEMA = read(TRAINING, "y")[0].schema


def schema_of(values, **options):
    return read({"x": values, "y": ["a"] * len(values)}, **options)[0].schema


def test_columns_match_by_name_or_else_by_position(write):
    for data in (
        {"v": ["q"], "extra": [[0]], "u": [3]},
        {"v": "q", " u ": 3},
        pd.DataFrame({"v": ["q"], "u": ["3"]}),
        pd.Series({"u": 3, "v": "q"}),
        {"V": ["q"], "U": [3]},
        [[3, "q"]],
        [[3, "a", "q"]],
        write("v,u\nq,3\n", "named.csv"),
        write("3,q\n", "bare.csv"),
    ):
        assert score(data, SCHEMA)[0] == [[3], ["q"]]
    assert score({"a": 5, "b": 6}, read(np.eye(2), [0, 1])[0].schema)[0] == [[5], [6]]
    with pytest.raises(GaintreeError, match="1 column and no column names"):
        score([[3]], SCHEMA)


def test_only_needed_columns_are_needed():
    assert read_cells({"u": [1, 2]}, SCHEMA, [0]).n_rows == 2
    assert read_cells([], SCHEMA, [0]).n_rows == 0
    with pytest.raises(GaintreeError, match="needs the column 'v'"):
        read_cells({"u": [1]}, SCHEMA, [0, 1])
    with pytest.raises(GaintreeError, match="needs the column 'v'"):
        row_encoder(SCHEMA, [1])({"u": 1})


def test_one_notice_names_unseen_values_and_counts_them():
    values, notices = score({"u": [1] * 4, "v": ["new", "p", "new", None]}, SCHEMA)
    assert values[1] == ["unseen", "p", "unseen", None]
    assert len(notices) == 1
    assert "'v' has 'new' in 2 rows" in notices[0]
    with pytest.warns(GaintreeWarning, match="'new'"):
        row_encoder(SCHEMA, [1])({"v": "new"})


@pytest.mark.parametrize(
    ("training", "options", "cells", "expected"),
    [
        (["1", "2"], {"categorical": "x"}, [1, 2.0, "2.0", 3], ["1", "2", "2", "unseen"]),
        ([1, 2], {"categorical": "x"}, ["1", 2.0, " 2", "NA"], [1, 2, 2, None]),
        (["1", "2", "more"], {}, [1, np.int8(2), "More "], ["1", "2", "more"]),
        ([True, False], {}, ["true", "FALSE", np.True_, 0, ""], [True, False, True, False, None]),
        (["true", "maybe"], {}, [True, "TRUE"], ["true", "true"]),
        (["hid", "hId", "AA"], {}, ["hId", "HID", "aa"], ["hId", "unseen", "unseen"]),
        (["yes", "no"], {"categorical": "x"}, ["YES"], ["unseen"]),
        (["00501", "10001"], {}, [501, "00501", "501"], ["00501", "00501", "unseen"]),
        (["1.234,5", "2,5"], {}, ["1.234", "1,234", 1.5], [1234, 1.234, 1.5]),
        (["1,234.5", "2"], {}, ["1,234", "?", float("nan")], [1234, None, None]),
        (["01/13/1970"], {}, ["01/02/1970", date(1970, 1, 3)], [86400, 172800]),
        (["1", "x"], {"numeric": "x"}, ["y", "5%"], [None, 0.05]),
        ([1, 9], {"bins": {"x": [5]}}, [5, "4", 4.5, None], [">=5", "<5", "<5", None]),
    ],
)
def test_cells_are_read_as_in_training_in_tables_and_single_rows(
    training, options, cells, expected
):
    schema = schema_of(training, **options)
    assert score({"x": cells}, schema)[0] == [expected]
    encode = row_encoder(schema, [0])
    assert decoded(schema.columns[0], [encode({"x": cell})[0] for cell in cells]) == expected


def test_a_word_where_a_number_belongs_is_an_error(write):
    with pytest.raises(
        GaintreeError, match="'u' must contain numbers, but contains 'abc' in line 3"
    ):
        score(write("u,v\n1,p\nabc,q\n"), SCHEMA)


def test_a_float_array_passes_through():
    matrix = np.eye(4)
    assert read_cells(matrix, read(matrix, [0, 0, 1, 1])[0].schema, [2]).matrix is matrix


def test_labelled_rows_append_new_classes():
    data = {"u": [1, 2, 3, 4], "y": ["b", "c", None, "a"], "w": [1, 2, None, 4]}
    dataset = read_labelled(data, SCHEMA, [0], weights="w")
    assert dataset.schema.classes == ("a", "b", "c")
    assert (dataset.target.tolist(), dataset.weights.tolist()) == ([1, 2, 0], [1, 2, 4])
    assert dataset.cells.columns[0].tolist() == [1, 2, 4]
    with pytest.raises(GaintreeError, match="lacks the model's target 'y'"):
        read_labelled({"u": [1]}, SCHEMA, [0])


def chunk(data, *labels):
    return read_table(data), {"prediction": np.array(labels, object)}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_the_input_is_written_as_it_was(write, tmp_path, capfd, each_parser):
    source = write(',天气,prediction\n007,"a, ""b""",5%\n,,\n')
    write_predictions([chunk(source, "是", "否")], out := tmp_path / "out.csv")
    expected = ',天气,prediction_input,prediction\n007,"a, ""b""",5%,是\n,,,否\n'
    assert out.read_bytes() == expected.encode("utf-8-sig")
    write_predictions([chunk(source, "是", "否")], None)
    assert capfd.readouterr().out == expected


def test_formulas_become_text(tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =x", "\tx", "\rx", "＝1", "-1e3+cmd"]
    harmless = ["-5", "+1.5e-3", "-", "+", "-5%", "-1,234.5", "a=b"]
    cells, out = formulas + harmless, tmp_path / "out.csv"
    expected = ["'" + cell for cell in formulas] + harmless
    write_predictions([chunk({"=name": cells}, *cells)], out)
    assert rows_of(out) == [["'=name", "prediction"]] + [[cell, cell] for cell in expected]
    write_predictions([chunk({"=name": cells}, *cells)], out, raw=True)
    assert rows_of(out)[1:] == [[cell, cell] for cell in cells]
    out.write_bytes(csv_text([{"c": cell, "n": -1} for cell in cells]).encode())
    assert rows_of(out) == [["c", "n"]] + [[cell, "-1"] for cell in expected]


def test_chunks_stream_to_each_format(tmp_path):
    chunks = [chunk(pl.DataFrame({"x": [n], "d": [date(2024, 1, n)]}), n) for n in (1, 2, 3)]
    write_predictions(iter(chunks), tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [
        (n, date(2024, 1, n), n) for n in (1, 2, 3)
    ]
    write_predictions(iter(chunks[:2]), tmp_path / "out.tsv.gz")
    text = gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode("utf-8-sig")
    assert text == "x\td\tprediction\n1\t2024-01-01\t1\n2\t2024-01-02\t2\n"


def test_nothing_is_overwritten_by_mistake_or_by_half(write, tmp_path):
    source = write("x\n1\n")
    with pytest.raises(GaintreeError, match="overwrite the input"):
        write_predictions([chunk(source, "a")], tmp_path / "." / source.name, sources=[str(source)])

    def failing():
        yield chunk(source, "a")
        raise GaintreeError("a later chunk is bad")

    with pytest.raises(GaintreeError, match="later chunk"):
        write_predictions(failing(), source)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x\n1\n"]
