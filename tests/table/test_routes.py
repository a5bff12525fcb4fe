"""One reader: a table, however it is saved, reads alike whole, in parts and from standard input."""

import io
import random
import sys
from datetime import date, timedelta

import dask.dataframe as dd
import pandas as pd
import pytest

import gaintree as gt
from gaintree.errors import held_notices
from gaintree.partitioned.io.csv_parts import csv_parts
from gaintree.table import read_table
from gaintree.table.io.delimited import layout as delimited
from tests.partitioned.tables import LIMIT, assert_same_model

NAMES = ["size", "town", "note", "y"]
TOWNS = {
    "utf-8": ["北京", "Köln", "Oslo"],
    "utf-8-sig": ["北京", "Köln", "Oslo"],
    "gbk": ["北京", "上海", "广州", "深圳"],
    "cp1252": ["München", "Köln", "Düsseldorf", "Zürich"],
    "cp1251": ["Москва", "Казань", "Самара"],
}


def saved_file(rng):
    """A file with some of the habits that real ones have, and the rows that it means."""

    def sometimes(chance=0.3):
        return rng.random() < chance

    encoding, mark = rng.choice(list(TOWNS)), rng.choice(",,;\t| ")
    quote = rng.choice(['"', '"', "'"])
    notes = ["p", "q", "two words", f"a{mark}b", '5" pipe']
    notes += ["two\nlines", 'said "no"'] if quote == '"' and sometimes() else []
    has_strays = mark == "\t" and quote == '"' and "two\nlines" not in notes and sometimes(0.6)
    notes = ["p", "q", '"big', '12"'] if has_strays else notes

    def written(cell):
        is_plain = has_strays or not set(cell) & {mark, "\n", quote, " "}
        if is_plain and (cell or mark != " "):
            return cell
        return quote + cell.replace(quote, 2 * quote) + quote

    def line(row):
        return (mark + " " * padding).join(map(written, row))

    padding = mark == " " and rng.randint(0, 3)
    lines, rows = [], []
    lines += ['# made by "hand, on site'] * sometimes() + ["Sales"] * sometimes()
    lines += [line(NAMES)] + [line(["cm", "name", "text", "class"])] * sometimes()
    is_untidy, trailing = sometimes(0.6), mark * (mark != " " and not has_strays and sometimes(0.2))
    for number in range(rng.randint(30, 60)):
        row = [f"{rng.uniform(0, 99):.1f}", rng.choice(TOWNS[encoding]), rng.choice(notes)]
        row.append(rng.choice("ab"))
        text = line(row) + trailing
        if is_untidy and number > 20 and sometimes(0.2):
            habit = rng.choice(["blank", "comment", "header", "empty", "short"])
            lines += {"blank": [""], "comment": ["# checked"], "header": [line(NAMES)]}.get(
                habit, []
            )
            if habit in ("empty", "short") and mark != " " and not has_strays:
                row = [*row[:2], "", ""] if habit == "short" else [""] * 4
                text = line(row[:2] if habit == "short" else row)
        lines.append(text)
        rows.append(row)
    if sometimes():  # no column adds up to it, so it is data
        rows.append(["Total", "9", "9", "9"])
        lines.append(line(rows[-1]))
    lines += [""] * rng.randint(0, 3)
    return rng.choice(["\n", "\r\n"]).join(lines).encode(encoding), rows


def rows_of(*tables):
    found = []
    for table in tables:
        assert list(table.names) == NAMES
        columns = [table.column(index).coded() for index in range(len(NAMES))]
        cells = [[[*column.values, ""][code] for code in column.codes] for column in columns]
        found += [(table.where(at), list(row)) for at, row in enumerate(zip(*cells, strict=True))]
    return found


@pytest.mark.parametrize("seed", range(6))
def test_every_route_gives_the_rows_that_were_saved(seed, write, monkeypatch):
    rng = random.Random(seed)
    for _ in range(25):
        content, rows = saved_file(rng)
        path = write(content)
        with held_notices():
            monkeypatch.setattr(delimited, "LONG_FILE", 2**20)
            whole = rows_of(read_table(path))
            assert [row for _, row in whole] == rows, content
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            assert rows_of(read_table("-")) == whole, content
            monkeypatch.setattr(delimited, "LONG_FILE", 0)
            assert rows_of(read_table(path)) == whole, content
            for size in (rng.randint(1, 80), 300):
                parts = csv_parts(str(path), size, (), {})
                assert len(parts) > 1
                assert rows_of(*(part.read() for part in parts)) == whole, content


def test_parts_keep_empty_rows_beside_blank_lines_and_mention_short_ones(write):
    path = write("u,v,y\n" + "1,2,a\n" * 5 + "\n,,\n3\n" + "4,5,b\n" * 5)
    with held_notices() as notices:
        assert sum(part.read().n_rows for part in csv_parts(str(path), 25, (), {})) == 12
    assert len(notices) == 1 and "1 row, first on line 9, had fewer" in notices[0]


def test_a_fit_in_parts_settles_what_a_whole_fit_does(write, compiled):
    rng = random.Random(0)
    lines = ["# exported", "X;power;start;region;weight;pick;notes;y", ";bhp;h;name;kg;list;text;"]
    for number in range(1, 9001):
        power, hour, region = (
            rng.randint(50, 200),
            rng.randint(0, 23),
            rng.choice(["EU", "US", "NA"]),
        )
        label = "ab"[(power > 120) ^ (hour > 17) ^ (region == "NA")] if number % 50 else "?"
        weight = "NA" if number == 8999 else rng.choice([f"{rng.random():.6f}"] * 9 + ["-99"])
        note = rng.choice(["no contact", f"rang about order {number}"])
        pick = rng.choice(["1", "2", "1,2"])
        lines.append(f"{number};{power} bhp;{hour}:30;{region};{weight};{pick};{note};{label}")
    path, models, said = write("\n".join(lines)), [], []
    for options in ({"memory_limit": LIMIT}, {}):
        with held_notices() as notices:
            options |= {"missing_values": [-99], "max_depth": 3}
            models.append(gt.fit(path, "y", "cart", ignore="weight", **options))
        said.append(sorted(notices))
    assert models[0].columns == ["power", "start", "region", "pick"]
    assert models[0].fitted.schema.columns[2].categories == ("EU", "US")
    assert models[0].fitted.schema == models[1].fitted.schema
    assert said[0] == said[1]
    assert_same_model(*models)


@pytest.fixture
def dated():
    """Sorted by date, so that the first parts hold no day above 12; and the right answers."""
    days = [date(2024, 1, 2) + timedelta(row // 4000) for row in range(52_000)]
    labels = ["late" if day.day > 6 else "early" for day in days]
    return pd.DataFrame({"day": [f"{day:%m/%d/%Y}" for day in days], "y": labels})


@pytest.mark.parametrize("trained", ["%d/%m/%Y", "%Y-%m-%d"])
def test_all_parts_of_new_rows_share_one_date_order(trained, dated, tmp_path):
    days = [date(2024, 1, day) for day in range(1, 20)]
    training = {"day": [day.strftime(trained) for day in days], "y": ["early"] * 6 + ["late"] * 13}
    model = gt.fit(training, algorithm="cart")
    dated.to_csv(path := tmp_path / "new.csv", index=False)
    with held_notices():
        assert model.predict(path, memory_limit=LIMIT).tolist() == dated["y"].tolist()
        assert gt.evaluate(model, path, memory_limit=LIMIT).accuracy == 1
        lazy = model.predict(dd.from_pandas(dated, npartitions=4))
        assert lazy.compute(scheduler="sync").tolist() == dated["y"].tolist()


def test_parts_that_disagree_are_refused_as_the_whole_file_is(dated, tmp_path):
    model = gt.fit({"day": ["13/01/2024", "14/01/2024"], "y": ["a", "b"]}, algorithm="cart")
    dated.loc[0, "day"] = "25/01/2024"
    dated.to_csv(path := tmp_path / "new.csv", index=False)
    for options in ({"memory_limit": LIMIT}, {}):
        with pytest.raises(gt.GaintreeError, match=r"must contain dates.*'25/01/2024' in line 2\b"):
            model.predict(path, **options)


def test_all_parts_of_new_rows_share_one_decimal_mark(write):
    model = gt.fit({"x": [1.5, 2.5, 3000.5, 4000.5], "y": list("aabb")}, algorithm="cart")
    path = write("x;z\n" + "3.500;p\n" * 30_000 + "1,5;p\n")
    for options in ({"memory_limit": LIMIT}, {}):
        assert model.predict(path, **options).tolist() == ["b"] * 30_000 + ["a"]
