"""SPSS, Stata and SAS files, written by pyreadstat and pandas."""

import io
import sys
from contextlib import suppress
from datetime import date, datetime

import pandas as pd
import pyreadstat
import pytest

import gaintree as gt
from gaintree.table import read_table, write_predictions
from tests.table.helpers import contents, read, score

FRAME = pd.DataFrame(
    {
        "grade": [3.0, 1, 9, 2],
        "age": [20.0, 999, 30, 41],
        "town": ["a", "", "Z", "b"],
        "day": [date(2020, 1, n) for n in (1, 2, 3, 4)],
        "y": [1.0, 0, 0, 1],
    }
)
LABELS = {"grade": {1: "低", 2: "中", 3: "高", 9: "refused"}, "y": {0: "no", 1: "yes"}}
DAYS = [pd.Timestamp(day).timestamp() for day in FRAME["day"]]


def values(data, **options):
    return {name: cells for name, (_, _, cells) in contents(read(data, **options)[0]).items()}


@pytest.mark.parametrize("packing", [{}, {"compress": True}, {"row_compress": True}])
def test_spss(tmp_path, packing):
    pyreadstat.write_sav(
        FRAME,
        path := tmp_path / "t.sav",
        variable_value_labels=LABELS | {"town": {"a": "Ayr"}, "age": {999: "unknown"}},
        missing_ranges={"grade": [9], "age": [{"lo": 900, "hi": 1000}], "town": ["Z"]},
        variable_measure={"grade": "ordinal"},
        **packing,
    )
    assert values(io.BytesIO(path.read_bytes())) == {
        "grade": ["高", "低", None, "中"],
        "age": [20, None, 30, 41],
        "town": ["Ayr", None, None, "b"],
        "day": DAYS,
        "y": ["yes", "no", "no", "yes"],
    }
    grade = read(path)[0].schema.columns[0]
    assert grade.ordered and grade.categories == ("低", "中", "高")
    write_predictions([(read_table(path), {})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text("utf-8").split()[1] == "高,20,Ayr,2020-01-01,yes"


@pytest.mark.parametrize("version", [13, 14, 15])
def test_stata(tmp_path, version):
    pyreadstat.write_dta(
        FRAME.assign(grade=[3, 1, "a", 2]),
        path := tmp_path / "t.dta",
        version=version,
        variable_value_labels={"grade": {1: "low", 2: "same", 3: "same", "a": "refused"}},
        missing_user_values={"grade": ["a"]},
    )
    found = values(path)
    assert found["grade"] == ["same (3)", "low", None, "same (2)"]
    assert (found["day"], found["y"]) == (DAYS, [1, 0, 0, 1])


def test_stata_periods_are_the_dates_that_pandas_reads(tmp_path):
    units = ["tw", "tm", "tq", "th", "td", "tc"]
    days = pd.Series([datetime(2020, 8, 20), datetime(1955, 12, 31), None])
    frame = pd.DataFrame(dict.fromkeys(units, days)).assign(y=list("aba"))
    frame.to_stata(
        path := tmp_path / "t.dta", convert_dates={u: u for u in units}, write_index=False
    )
    assert contents(read(path)[0]) == contents(read(pd.read_stata(path))[0])


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(FRAME, tmp_path / "t.xpt")
    assert values(tmp_path / "t.xpt") == values(FRAME)


def test_sas_transport_that_would_lose_rows_or_letters_is_refused(tmp_path):
    pyreadstat.write_xport(FRAME.assign(town="Quay"), path := tmp_path / "t.xpt")
    whole = path.read_bytes()
    for content, cause in (
        (whole[:-70], "record is incomplete"),
        (whole.replace(b"Qu", b"Q\xfc"), "UTF-8"),
    ):
        with pytest.raises(gt.GaintreeError, match=cause):
            read_table(io.BytesIO(content))


def test_a_damaged_file_ends_no_process_and_prints_nothing(tmp_path, capfd):
    pyreadstat.write_sav(FRAME, path := tmp_path / "t.sav", column_labels={"y": "Bought it"})
    whole = path.read_bytes()
    length = whole.index(b"Bought it") - 4
    for at, damage in ((length, b"\xff\xff\xff\x7f"), (whole.index(b"TOWN"), b"\0")):
        with suppress(gt.GaintreeError):
            read_table(io.BytesIO(whole[:at] + damage + whole[at + len(damage) :]))
    with pytest.raises(gt.GaintreeError, match="not a complete SPSS file"):
        read_table(io.BytesIO(whole[: length + 6]))
    assert capfd.readouterr().err == ""


def test_sas_labels_come_from_a_catalog(tmp_path, monkeypatch):
    pyreadstat.write_xport(FRAME, path := tmp_path / "t.xpt", variable_format={"y": "YESNO8."})
    (tmp_path / "formats.sas7bcat").touch()  # no free library writes one
    catalog = {"YESNO": {0.0: "no", 1.0: "yes"}}
    monkeypatch.setattr("polars_readstat._read_sas7bcat_rs", lambda path: catalog)
    assert values(path)["y"] == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize("version", [114, 117])
def test_old_stata_is_decoded_as_text_is(tmp_path, version):
    def stored(*texts):
        return [text.encode("gbk").decode("latin-1") for text in texts]

    towns, labels = ["北京市朝阳区", "上海市\n浦东新区"], ["非常满意", "不太满意"]
    frame = pd.DataFrame(
        {"town": stored(*towns), "y": pd.Categorical.from_codes([0, 1], stored(*labels))}
    )
    frame.to_stata(path := tmp_path / "t.dta", version=version, write_index=False)
    assert values(path) == values(path, encoding="gbk") == {"town": towns, "y": labels}


def test_new_rows_take_the_form_that_was_learned(tmp_path):
    def save(answers):
        frame = pd.DataFrame({"q": answers, "y": ["a"] * len(answers)})
        path = tmp_path / f"{answers}.sav"
        pyreadstat.write_sav(frame, path, variable_value_labels={"q": {1: "never", 7: "always"}})
        return path

    scale, notices = read(save([1, 2, 3, 4, 7]))
    assert "only some of its values have labels: '1 = never', '7 = always'" in notices
    assert score(save([7, 1]), scale.schema)[0] == [[7, 1]]
    ends = read(save([1, 7]))[0]
    assert score(save([7, 2, 3]), ends.schema)[0] == [["always", "unseen", "unseen"]]
    assert values(save([1, 7]), numeric=["q"])["q"] == [1, 7]


def test_a_cut_file_and_an_absent_extra_are_named(tmp_path, monkeypatch):
    pyreadstat.write_sav(FRAME, path := tmp_path / "t.sav")
    for length in (100, -30):
        with pytest.raises(gt.GaintreeError, match="not a complete SPSS file"):
            read_table(io.BytesIO(path.read_bytes()[:length]))
    monkeypatch.setitem(sys.modules, "polars_readstat", None)
    with pytest.raises(gt.GaintreeError, match="SPSS files needs the `stats` extra"):
        read_table(path)
