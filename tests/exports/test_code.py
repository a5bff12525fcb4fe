"""What Python, JavaScript, C and Markdown promise beyond the same answers."""

import ast
import sys
from datetime import UTC, datetime, timedelta, timezone
from html import escape

import numpy as np
import pandas as pd
import polars as pl
import pytest
from markdown_it import MarkdownIt

import gaintree as gt
from gaintree.model.formatting import show
from tests.exports.cases import AWKWARD, chain, random_case, special_case
from tests.exports.runners import assert_agrees, python_module, run_node, run_program


@pytest.mark.parametrize("blends", [False, True])
@pytest.mark.parametrize("runner", ["sqlite", "python", "javascript"])
def test_a_very_deep_tree(runner, blends):
    assert_agrees(runner, *chain(1200, blends))


@pytest.mark.parametrize("blends", [False, True])
@pytest.mark.parametrize("format", ["sql", "python", "javascript", "c", "markdown"])
def test_size_is_linear_in_the_tree(format, blends):
    small, large = (len(gt.export(chain(depth, blends)[0], format)) for depth in (200, 1200))
    assert large < 7 * small


def test_python_imports_only_the_standard_library():
    tree = ast.parse(gt.export(random_case("c45")[0], "python"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    modules = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert modules <= sys.stdlib_module_names


@pytest.mark.parametrize("gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, ""])
def test_every_kind_of_gap_in_python(gap):
    model, _ = random_case("id3")
    expected = model.predict_proba([dict.fromkeys(model.columns)])[0].tolist()
    predict_proba = python_module(model)["predict_proba"]
    assert predict_proba(dict.fromkeys(model.columns, gap)) == predict_proba({}) == expected


def test_absent_keys_in_javascript():
    model, _ = special_case("awkward text")
    gaps = dict.fromkeys(model.columns)
    found = run_node(gt.export(model, "javascript"), [{}, gaps], "model.predictProba(row)")
    assert found == model.predict_proba([gaps, gaps]).tolist()


def test_text_that_is_no_number_is_an_error():
    model, _ = special_case("gaps")
    with pytest.raises(ValueError, match="'1,5' in column 'x'"):
        python_module(model)["predict"]({"x": "1,5"})
    call = "{ try { return model.predict(row); } catch (error) { return error.message; } }"
    found = run_node(gt.export(model, "javascript"), [{"x": "1,5"}], call)
    assert found == ["Column x needs a number, not 1,5."]


@pytest.mark.parametrize(
    ("known", "impossible"),
    [
        (["1", "20"], "0x10"),
        (["2023-01-05", "2023-03-05"], "2023-02-31"),
        (["9:30", "17:00"], "24:30"),
    ],
)
def test_javascript_refuses_what_predict_refuses(known, impossible):
    model = gt.fit({"x": known * 3}, list("ab") * 3, "cart")
    with pytest.raises(gt.GaintreeError):
        model.predict({"x": [impossible]})
    call = "{ try { return model.predict(row); } catch (error) { return error.name; } }"
    rows = [{"x": value} for value in (*known, impossible)]
    assert run_node(gt.export(model, "javascript"), rows, call) == ["a", "b", "TypeError"]


def test_time_zones():
    model, _ = special_case("dates as text")  # a up to 2024-03-01
    moments = [
        datetime(2024, 3, 1, 8, tzinfo=zone) for zone in (timezone(timedelta(0, 28800)), UTC)
    ]
    rows = [{"x": moment} for moment in moments]
    assert list(map(model.predict_one, rows)) == ["a", "b"]
    assert list(map(python_module(model)["predict"], rows)) == ["a", "b"]
    call = "model.predict(row) + model.predict({x: new Date(row.x)})"
    assert run_node(gt.export(model, "javascript"), rows, call) == ["aa", "bb"]


@pytest.mark.parametrize("format", ["sql", "python", "javascript", "markdown"])
def test_a_date_is_written_as_a_date(format):
    assert "2024-03-01" in gt.export(special_case("dates as text")[0], format)


def test_a_float32_on_a_bins_edge():
    table = pl.DataFrame({"x": pl.Series([0.6, 0.7] * 2, dtype=pl.Float32), "y": list("abab")})
    model = gt.fit(table, algorithm="id3", bins={"x": [0.7]})
    assert python_module(model)["predict"]({"x": np.float32(0.7)}) == "b"
    assert_agrees("duckdb", model, table)
    assert_agrees("postgres", model, table)


@pytest.mark.parametrize("name", ["c45", "id3", "cart-regression", "rules"])
def test_trace_tells_where_a_row_ended(name):
    model, table = random_case(name)
    traces = run_node(
        gt.export(model, "javascript", trace=True), table.to_dicts(), "model.trace(row)"
    )
    for trace, node, label in zip(traces, model.apply(table), model.predict(table), strict=True):
        shares = dict(trace["nodes"])
        assert trace["label"] == label
        assert sum(shares.values()) == pytest.approx(1)
        assert shares[node] == pytest.approx(max(shares.values()))


def test_javascript_is_safe_in_a_script_element():
    source = gt.export(special_case("awkward text")[0], "javascript")
    assert "</script" not in source
    assert "<!--" not in source
    assert r'"\u003c/script>\u003c!--"' in source


def test_two_c_models_share_a_program(tmp_path):
    for prefix, name in (("first", "gaps"), ("second", "dates as text")):
        header = gt.export(special_case(name)[0], "c", prefix=prefix)
        (tmp_path / f"{prefix}.h").write_text(header, encoding="utf-8")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "first.h"\n#include "second.h"\n'
        "int main(void) { first_row a = {1}; second_row b = {second_date(2024, 3, 1, 0, 0, 1)};\n"
        'printf("%s%s %.0f", first_predict(&a), second_predict(&b), b.x); }\n'
    )
    run_program("cc", "-Wall", "-Werror", "main.c", "-o", "main", cwd=tmp_path)
    seconds = datetime(2024, 3, 1, 0, 0, 1, tzinfo=UTC).timestamp()
    assert run_program(str(tmp_path / "main")) == f"ab {seconds:.0f}"


def test_markdown_shows_text_literally():
    levels = [*AWKWARD, "*a*", "_b_", "[c](d)", "<b>", "&amp;", "~~e~~", "<http://f>", "![g](h)"]
    for name in ("# x", "1. x", "- x", "> x", "x_y", "    x"):
        table = {name: levels * 2, "y": levels[::-1] * 2}
        model = gt.fit(table, algorithm="id3", categorical=list(table))
        html = MarkdownIt().enable("strikethrough").render(gt.export(model, "markdown"))
        for level, label in zip(levels, levels[::-1], strict=True):
            test, answer = f"{show(name.strip())} = {show(level)}", show(label)
            item = f"<li>{escape(test)} → <strong>{escape(answer)} (100% of 2 rows)</strong></li>"
            assert item.replace("&#x27;", "'") in html


def test_markdown_nests_cuts_and_numbers():
    model = gt.fit(gt.example("weather"), algorithm="id3")
    nested = "- outlook = rain (yes: 60% of 5 rows)\n  - windy = false → **yes"
    assert nested in gt.export(model, "markdown")
    assert gt.export(model, "markdown", max_depth=1).count("splits further") == 2
    deep = chain(200)[0]
    assert MarkdownIt().render(gt.export(deep, "markdown")).count("<strong>") == deep.n_leaves + 1
    rules = random_case("rules")[0]
    assert f"\n{rules.n_leaves + 1}. otherwise → " in gt.export(rules, "markdown")
