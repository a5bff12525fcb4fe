import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

import gaintree as gt
from gaintree.exports.sql import case, dialects, join_walk, values
from gaintree.language import speaking
from tests.exports.cases import AWKWARD, NAMES, blending, chain, random_case, special_case
from tests.exports.databases import DATABASES, connect, marked
from tests.exports.runners import assert_agrees, scored, with_row_ids

each_dialect = pytest.mark.parametrize("dialect", marked(DATABASES))


def always_walk(monkeypatch, dialect):
    eager = replace(dialects.DIALECTS[dialect], max_case_nodes=0)
    monkeypatch.setitem(dialects.DIALECTS, dialect, eager)


@pytest.mark.parametrize("name", ["c45-costs", "cart-costs", "compact-regression", "rules"])
def test_snowflake_parses_and_tries_only_text(name):
    model, _ = random_case(name)
    query = gt.export(model, "sql", dialect="snowflake", proba=name == "c45-costs", node=True)
    (parsed,) = sqlglot.parse(query, "snowflake")
    assert (parsed.named_selects[1], parsed.named_selects[-1]) == ("prediction", "node")
    read = [c for c in parsed.find_all(exp.Column) if c.table == "source" and not c.is_star]
    assert {column.name for column in read} == set(model.used_columns)
    # Only these take a value of any type, and empty text, without raising.
    uses = re.findall(r'(TO_VARIANT\()?source\."\w+"(::VARCHAR| IS NOT NULL)?', query)
    assert len(uses) == len(read) and all(map(any, uses))


@pytest.mark.parametrize("name", ["awkward text", "awkward text, blended"])
def test_snowflake_keeps_awkward_text(name):
    query = gt.export(special_case(name)[0], "sql", dialect="snowflake")
    (parsed,) = sqlglot.parse(query, "snowflake")
    assert set(AWKWARD) <= {text.this for text in parsed.find_all(exp.Literal)}
    assert set(NAMES) <= {name.this for name in parsed.find_all(exp.Identifier)}


@pytest.mark.parametrize(
    ("dialect", "type"),
    [
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("duckdb", "TEXT COLLATE NOCASE"),
        ("mysql", "VARCHAR(2) COLLATE utf8mb4_general_ci"),
        pytest.param("spark", "STRING COLLATE UTF8_LCASE", marks=pytest.mark.slow_engine),
    ],
)
def test_a_case_blind_column_is_compared_exactly(dialect, type):
    model = gt.fit({"g": ["AA", "Aa", "aa"] * 2, "y": list("pqrpqr")}, algorithm="id3")
    assert_agrees(dialect, model, pl.DataFrame({"g": ["aa", "Aa", "AA"]}), types={"g": type})


def test_bigquerys_walk_without_recursion(monkeypatch):
    unrolled = replace(dialects.DIALECTS["duckdb"], walk="joins")
    monkeypatch.setitem(dialects.DIALECTS, "duckdb", unrolled)
    model, table = special_case("absent level")
    assert "RECURSIVE" not in gt.export(model, "sql", dialect="duckdb")
    assert_agrees("duckdb", model, table)


@pytest.mark.parametrize("name", ["cart", "id3", "c45-largest"])
@pytest.mark.parametrize("nesting", [1, 2])
def test_flattened_cases(monkeypatch, name, nesting):
    monkeypatch.setattr(case, "_MAX_NESTING", nesting)
    assert_agrees("sqlite", *random_case(name))


@pytest.mark.parametrize("name", ["compact", "id3", "cart-costs", "c45-largest"])
def test_many_probabilities_are_walked(monkeypatch, name):
    monkeypatch.setattr("gaintree.exports.sql.query._MAX_COPIED_NODES", 0)
    model, table = random_case(name)
    assert "gt_walk" in gt.export(model, "sql", proba=True)
    assert_agrees("sqlite", model, table)


@pytest.mark.parametrize("name", ["cart-regression", "id3"])
@pytest.mark.parametrize("dialect", marked(["postgres", "duckdb", "mysql", "spark"]))
def test_large_trees_are_walked(monkeypatch, dialect, name):
    always_walk(monkeypatch, dialect)
    model, table = random_case(name)
    assert "if_missing" in gt.export(model, "sql", dialect=dialect)
    assert_agrees(dialect, model, table)


@each_dialect
def test_a_walk_gives_answers_that_do_not_follow_the_rates(monkeypatch, dialect):
    always_walk(monkeypatch, dialect)
    model, table = special_case("on the threshold")
    fitted = replace(model.fitted, set_answers={1: 1, 2: 0})
    assert gt.Model(fitted).predict(table).tolist() == list("bba")
    assert_agrees(dialect, gt.Model(fitted), table)


def test_sqlites_form_for_large_trees(monkeypatch):
    monkeypatch.setattr(values, "_MANY_NODES", 0)
    assert_agrees("sqlite", *random_case("cart"))


def test_sqlites_form_for_large_blends(monkeypatch):
    monkeypatch.setattr(join_walk, "_SQLITE_LIST", 100)
    assert_agrees("sqlite", *random_case("c45"))


def test_sqlite_reads_every_threshold_exactly():
    rng, dialect = np.random.default_rng(0), dialects.DIALECTS["sqlite"]
    numbers = [*(rng.normal(size=4000) * 10.0 ** rng.integers(-20, 20, 4000)).tolist()]
    numbers += rng.random(12000).round(6).tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("VALUES " + ", ".join(f"({dialect.real(n)})" for n in numbers))
        assert [row[0] for row in rows] == numbers


@pytest.mark.parametrize("dialect", marked(["sqlite", "duckdb", "postgres", "mysql", "spark"]))
@pytest.mark.parametrize("name", ["gaps", "a blend that ties"])
def test_views_schemas_and_an_earlier_prediction(dialect, name):
    model, table = special_case(name)
    table = with_row_ids(table.select("x"))
    with connect(dialect) as database:
        database.load(table)
        view = database.create_view("my view", gt.export(model, "sql", dialect=dialect))
        second = gt.export(model, "sql", dialect=dialect, table=view, column="a'2")
        names, rows = scored(database, second, table)
    assert names == ["prediction", "a'2"]
    assert rows == [(y, y) for y in model.predict(table)]


@each_dialect
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_long_names(dialect, algorithm):
    name, labels = "n" * 63, ["类" * 300 + "a", "类" * 300 + "b", "😀 ", "${x}"]
    table = pl.DataFrame({name: [1, 2, 3, 4] * 3, "y": labels * 3})
    model = gt.fit(table, algorithm=algorithm)
    assert_agrees(dialect, model, table)
    if dialect == "mysql":  # only here is an alias held to the limit
        query = gt.export(model, "sql", dialect=dialect, proba=True, column="c" * 70)
        with connect(dialect) as database:
            database.load(table)
            database.execute(f"CREATE TABLE kept AS {query}")
            assert max(map(len, database.select("SELECT * FROM kept")[0])) == 63


@pytest.mark.parametrize("dialect", dialects.DIALECTS)
def test_a_query_is_the_same_in_every_language(dialect):
    model, _ = random_case("c45")
    with speaking("zh"):
        query = gt.export(model, "sql", dialect=dialect)
    assert query == gt.export(model, "sql", dialect=dialect)


def test_a_test_that_cannot_change_the_answer_is_left_out():
    table = pl.DataFrame({"x": [1, 1, 2, 2, 2, 3, 3], "y": list("aaaabbb")})
    model = gt.fit(table, algorithm="cart")
    assert model.n_leaves == 3
    assert gt.export(model, "sql").count("THEN 'a'") == 1 and "1.5" not in gt.export(model, "sql")
    assert_agrees("sqlite", model, table)


def test_a_name_of_the_training_table_is_not_used_again():
    model = gt.fit({"x": [1, 2, 3, 4], "Prediction": list("aabb")}, algorithm="cart")
    with pytest.warns(gt.GaintreeWarning, match="prediction_2"):
        assert sqlglot.parse_one(gt.export(model, "sql")).named_selects[-1] == "prediction_2"


def test_columns_named_like_the_cleaned_values():
    table = pl.DataFrame({"x": [1, 2, 3, 4], "gt_x": [4, 4, 1, 1], "y": list("aabb")})
    assert_agrees("duckdb", gt.fit(table, algorithm="cart", numeric=["x"]), table)


def test_an_absent_column_is_an_error_in_sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data (other)")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(gt.export(special_case("gaps")[0], "sql"))


@pytest.mark.parametrize("dialect", ["mysql", "bigquery"])
def test_a_blend_too_deep_for_an_engine_is_refused(dialect):
    with pytest.raises(gt.GaintreeError, match="max_depth"):
        gt.export(blending(chain(1200)[0]), "sql", dialect=dialect)


@pytest.mark.parametrize("dialect", marked(["mysql", "spark", "bigquery"]))
def test_the_deepest_blend(dialect):
    depth = dialects.DIALECTS[dialect].max_steps or 1200
    x = np.arange(2.0 * depth + 4)
    model = blending(gt.fit({"x": x}, x // 2 % 2 == 0, "cart", max_depth=depth))
    assert model.depth == depth
    assert_agrees(dialect, model, pl.DataFrame({"x": [x[0], x[depth], x[-1], None]}))


def test_a_query_too_long_for_bigquery_is_refused(monkeypatch):
    short = replace(dialects.DIALECTS["bigquery"], max_length=2000)
    monkeypatch.setitem(dialects.DIALECTS, "bigquery", short)
    with pytest.raises(gt.GaintreeError, match=r"at most 2,000\. .*max_leaves"):
        gt.export(random_case("cart")[0], "sql", dialect="bigquery")


@pytest.mark.parametrize(
    ("dialect", "name"),
    [("spark", "${x}"), ("mysql", "n" * 65), ("mysql", "😀"), ("snowflake", "n" * 256)],
)
def test_a_name_that_an_engine_cannot_have_is_refused(dialect, name):
    model = gt.fit({name: [1, 2, 3, 4], "y": list("aabb")}, algorithm="cart")
    with pytest.raises(gt.GaintreeError, match="Rename"):
        gt.export(model, "sql", dialect=dialect)


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_sqlites_parser_has_room_for_the_users_own_query(algorithm):
    model = gt.fit({"x": ["1/13/20 4:00", "1/14/22 5:00"] * 5}, list("ab") * 5, algorithm)
    query = "SELECT * FROM (" * 5 + gt.export(model, "sql") + ")" * 5
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data AS SELECT '1/15/22' AS x")
        assert database.execute(query).fetchall() == [("1/15/22", "b")]
