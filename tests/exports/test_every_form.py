"""For every form of cell that `predict` reads, an export gives the same answer or refuses the row.

Each model has one class per training value, and one for a missing value, so that a cell which is
misread, or taken for missing, changes the answer.
"""

import random
import warnings
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import polars as pl
import pytest

import gaintree as gt
from tests.exports.cases import blending
from tests.exports.databases import DATABASES, marked
from tests.exports.runners import answers_or_refusals

ENGINES = marked([*DATABASES, "python", "javascript"])
_WIDE = str.maketrans("0123456789.", "０１２３４５６７８９．")


def number(template, group="", decimal=".", negative=None):
    def write(rng):
        size = rng.randrange(1, 10 ** rng.randint(1, 9)) / 100
        digits = f"{size:,.2f}".removesuffix(".00" if rng.random() < 0.5 and not negative else "")
        digits = digits.translate({ord(","): group, ord("."): decimal})
        return (negative if negative and rng.random() < 0.5 else template).format(digits)

    return write


def date(template):
    def write(rng):
        at = datetime(1975, 1, 1) + timedelta(
            days=rng.randrange(18000), minutes=rng.randrange(1440)
        )
        at += timedelta(seconds=rng.randrange(60), milliseconds=rng.randrange(1000))
        unpadded = {"m": at.month, "d": at.day, "H": at.hour, "I": (at.hour - 1) % 12 + 1}
        return at.strftime(template.format(**unpadded))

    return write


def either(*writers):
    return lambda rng: rng.choice(writers)(rng)


def thousands(rng):
    return f"{rng.randint(1, 999)}.{rng.randrange(1000):03}"


def lakhs(rng):
    return f"{rng.randint(1, 99)},{rng.randrange(100):02},{rng.randrange(1000):03}"


_DATES = [
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+0800"),
    *("%Y-%m-%d %H:%M -03:30", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %I:%M %p", "%Y-{m}-{d} {H}:%M"),
    *("%m/%d/%Y", "%d/%m/%Y", "{m}/{d}/%y", "{m}/{d}/%Y, {I}:%M:%S %p", "%d.%m.%Y", "%d-%m-%y"),
    *("{d}. {m}. %Y", "%Y/{m}/{d}", "%Y.%m.%d", "%d-%b-%y", "%d%b%Y", "%B {d}, %Y", "%b %Y"),
    *("%Y-%m", "%Y年{m}月{d}日", "%Y年{m}月", "%y年%m月%d日 %H:%M", "%Y年{m}月{d}日{H}时%M分"),
    *("%a, %d %b %Y", "%Y년 {m}월 {d}일", "\t%d/%m/%Y\u00a0"),
]
READ = {
    "plain": number("{}", negative="-{}"),
    "exponents": lambda rng: f"{rng.uniform(-9, 9):.3f}E{rng.randint(-20, 20):+03}",
    "infinite": either(number("{}"), lambda rng: rng.choice(["inf", "-Infinity"])),
    "padded": number("\u00a0{}\t"),
    "commas": number("{}", ","),
    "lakhs": either(lakhs, number("{}", ",")),
    "apostrophes": number("{}", "'"),
    "dollars": number("${}", ",", negative="-${}"),
    "brackets": number("${}", ",", negative="(${})"),
    "minus sign": number("{}", negative="\u2212{}"),
    "minus last": number("{}", negative="{}-"),
    "percent": number("{}%", negative="-{} %"),
    "yuan": number("￥{}", ","),
    "euros": number("{} €", " ", ","),
    "narrow spaces": number("{}\u00a0€", "\u202f", ","),
    "points": either(number("{}", ".", ","), thousands),
    "a unit": number("{} m2"),
    "a unit in capitals": number("{} МБ", ".", ","),
    "ten thousands": number("{}万元"),
    "wan and yi": either(number("{}万"), number("{}亿"), number("{}")),
    **{template: date(template) for template in _DATES},
    "compact timestamps": date("%Y%m%d%H%M%S"),
    "two layouts": either(date("%d/%m/%Y"), date("%Y-%m-%d {H}:%M")),
    "times": either(date("{H}:%M"), date("%H:%M:%S.%f"), date("{I}:%M %p")),
    "words, named in numeric": either(number("{}"), lambda rng: rng.choice(["ask us", "面议"])),
}
UNREAD = {
    "full-width digits": either(number("{}"), lambda rng: number("{}")(rng).translate(_WIDE)),
    "afternoon": date("%Y/{m}/{d} 下午 {I}:%M"),
    "a zone after PM": date("%Y-%m-%d %I:%M %p +01:00"),
    "ranges, named in numeric": either(number("{}"), number("{}"), lambda rng: "3 to 5"),
}
FORMS = READ | UNREAD
_MARKERS = ["", " ", "NA", "#N/A", "缺失", "\\N", None]
_ODD = [
    "now", "1_000", "0x10", "1d", "1e999", "1,2,3", "1,23", "12,3456", "0,123", "5,", "1 2", "∞",
    "1.5", "1.234", "1,234", "43-", "--5", "(-5)", "$", "1.2万", "3亿", "20220831045100", "2459000",
    "2023-02-29", "2024-02-29", "1900-02-29", "0000-01-01", "31/04/2022", "31-08-22", "1850-08",
    "2022-08-31 24:00", "2022-08-31 4:61", "2022-08-31 13:00 pm", "2022-08-31 0:30 am", "24:00",
    "2022-08-31 04:51 EST", "2022-08-31 04:51:00 GMT+8", "2022-08-31+08", "24:30", "13:00 pm",
]  # fmt: skip


def with_a_typo(rng, cell):
    at = rng.randrange(len(cell))
    return cell[:at] + rng.choice(["", *"0139 ,.-+:/e%t"]) + cell[at + rng.randint(0, 1) :]


def alone(model, cell):
    """As one row, since `predict` may read a cell by what the other cells of its column show."""
    try:
        return model.predict(pl.DataFrame({"x": [cell]}, {"x": pl.String}))[0]
    except gt.GaintreeError:
        return None


@cache
def case(name):
    """A model, its training cells, and other cells of every form with `predict`'s answers."""
    rng = random.Random(name)
    cells = [*dict.fromkeys(FORMS[name](rng) for _ in range(40)), None]
    table = pl.DataFrame({"x": cells * 3, "y": [f"c{at}" for at in range(len(cells))] * 3})
    model = gt.fit(table, "y", "cart", numeric=["x"] * ("numeric" in name))
    assert model.fitted.schema.columns[0].kind != "category" and model.n_leaves > 15
    others = [write(rng) for write in FORMS.values()] + [FORMS[name](rng) for _ in range(10)]
    others += [with_a_typo(rng, rng.choice(cells[:-1])) for _ in range(80)] + _ODD
    return model, cells + _MARKERS, others, [alone(model, cell) for cell in others]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", FORMS)
def test_the_answer_of_predict_or_a_refusal(engine, name):
    model, own, others, expected = case(name)
    if list(FORMS).index(name) % 4 == 0:  # SQL walks such a tree, where it has a CASE for others
        model = blending(model)
        expected = [alone(model, cell) for cell in others]
    with warnings.catch_warnings(record=True, action="always") as said:
        answers = answers_or_refusals(engine, model, pl.DataFrame({"x": own + others}))
    pairs = zip(own + others, answers, [*model.predict({"x": own}), *expected], strict=True)
    assert [(cell, got, right) for cell, got, right in pairs if got not in (None, right)] == []
    refused = [cell for cell, answer in zip(own, answers, strict=False) if answer is None]
    assert bool(refused) == (name in UNREAD), refused
    assert any("cannot read" in str(notice.message) for notice in said) == (name in UNREAD)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("algorithm", ["cart", "c45", "rules"])
@pytest.mark.parametrize("options", [{}, {"bins": {"x": [5]}}], ids=["number", "bins"])
def test_only_a_row_that_needs_the_cell_is_refused(engine, algorithm, options):
    table = {"g": list("ppppqqqq") * 9, "x": [1, 1, 9, 9] * 18, "y": list("aaaabbcc") * 9}
    model = gt.fit(table, "y", algorithm, **options)
    new = pl.DataFrame({"g": list("pqqq"), "x": ["oops", "oops", "1", "9"]})
    answers = answers_or_refusals(engine, model, new)
    assert answers[1:] == [None, "b", "c"]
    assert answers[0] == "a" or (algorithm == "rules" and answers[0] is None)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("blends", [False, True])
def test_padded_and_recased_categories(engine, blends):
    levels = ["New York", "rome", "晴", "Genève", "其他(含A)", None]
    model = gt.fit({"x": levels * 3, "y": list("abcdef") * 3}, "y", "cart")
    model = blending(model) if blends else model
    cells = ["\tNew York", "rome\u00a0", "\u3000晴\r\n", "\ufeffGenève", "\t", "NEW YORK", "Rome"]
    table = pl.DataFrame({"x": [*cells, "GENÈVE", "Gene\u0300ve", "其他（含A）", "Oslo"]})
    assert answers_or_refusals(engine, model, table) == model.predict(table).tolist()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bare_number_beyond_the_percentages_is_refused(engine):
    model = gt.fit({"x": ["1%", "98%"] * 3}, list("ab") * 3, "cart").fitted
    column = model.schema.columns[0]
    column = replace(column, reading={**column.reading, "percent_limit": "1"})
    model = gt.Model(replace(model, schema=replace(model.schema, columns=(column,))))
    for cells in (["0.01", "500%", "5"], [0.01, 0.98, 5.0]):
        assert answers_or_refusals(engine, model, pl.DataFrame({"x": cells})) == ["a", "b", None]


@pytest.mark.parametrize("engine", ENGINES)
def test_text_among_numeric_categories_is_not_missing(engine):
    model = gt.fit({"x": [2, 7, 1000, None] * 3}, list("abcd") * 3, "cart", categorical=["x"])
    table = pl.DataFrame({"x": ["7", "7.00", "n/A", "1,000", "007"]})
    assert answers_or_refusals(engine, model, table) == ["b", "b", "d", None, None]
