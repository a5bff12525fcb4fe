import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

import gaintree as gt
from gaintree.exports.sql import case, dialects, recursive_cte, values
from tests.exports.cases import AWKWARD, NAMES, blending, chain, random_case, special_case
from tests.exports.runners import assert_agrees, connect, load_table

RUN = ("sqlite", "duckdb", "postgres")
UNRUN = ("mysql", "spark", "bigquery", "snowflake")


@pytest.mark.parametrize("dialect", UNRUN)
@pytest.mark.parametrize("name", ["c45-costs", "cart-costs", "compact-regression", "rules"])
def test_unrun_dialects_parse(dialect, name):
    model, _ = random_case(name)
    query = gt.export(model, "sql", dialect=dialect, proba=name == "c45-costs", node=True)
    (parsed,) = sqlglot.parse(query, dialect)
    assert (parsed.named_selects[1], parsed.named_selects[-1]) == ("prediction", "node")
    read = {column.name for column in parsed.find_all(exp.Column) if column.table == "source"}
    assert read - {"*"} == set(model.used_columns)


@pytest.mark.parametrize("dialect", UNRUN)
@pytest.mark.parametrize("name", ["awkward text", "awkward text, blended"])
def test_unrun_dialects_keep_awkward_text(dialect, name):
    query = gt.export(special_case(name)[0], "sql", dialect=dialect)
    if dialect == "spark":
        assert "${" not in query
        assert not any(line.endswith("\\") for line in query.split("\n"))
    (parsed,) = sqlglot.parse(query.replace("$\\u007b", "${"), dialect)
    assert set(AWKWARD) <= {text.this for text in parsed.find_all(exp.Literal)}
    assert set(NAMES) <= {name.this for name in parsed.find_all(exp.Identifier)}


def test_mysql_compares_text_exactly():
    model, _ = special_case("absent level, no blend")
    parsed = sqlglot.parse_one(gt.export(model, "sql", dialect="mysql"), "mysql")
    collations = [found.expression.name for found in parsed.find_all(exp.Collate)]
    n_reads = sum(
        found.table == "source" and not found.is_star for found in parsed.find_all(exp.Column)
    )
    assert n_reads >= len(model.used_columns)
    assert collations == ["utf8mb4_0900_bin"] * n_reads


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_case_blind_column_is_compared_exactly(dialect):
    model = gt.fit({"g": ["AA", "Aa", "aa"] * 2, "y": list("pqrpqr")}, algorithm="id3")
    with closing(connect(dialect)) as database:
        database.execute("CREATE TABLE data (g TEXT COLLATE NOCASE)")
        database.execute("INSERT INTO data VALUES ('aa'), ('Aa'), ('AA')")
        rows = database.execute(gt.export(model, "sql", dialect=dialect)).fetchall()
    assert [row[1] for row in rows] == ["r", "q", "p"]


def test_sparks_walk_without_recursion(monkeypatch):
    unrolled = replace(dialects.DIALECTS["duckdb"], has_recursion=False)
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
@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
def test_large_trees_are_walked(monkeypatch, dialect, name):
    eager = replace(dialects.DIALECTS[dialect], max_case_nodes=0)
    monkeypatch.setitem(dialects.DIALECTS, dialect, eager)
    model, table = random_case(name)
    assert "gt_walk" in gt.export(model, "sql", dialect=dialect)
    assert_agrees(dialect, model, table)


def test_sqlites_form_for_large_trees(monkeypatch):
    monkeypatch.setattr(values, "_MANY_NODES", 0)
    assert_agrees("sqlite", *random_case("cart"))


def test_sqlites_form_for_large_blends(monkeypatch):
    monkeypatch.setattr(recursive_cte, "_SQLITE_LIST", 100)
    assert_agrees("sqlite", *random_case("c45"))


def test_sqlite_reads_every_threshold_exactly():
    rng, dialect = np.random.default_rng(0), dialects.DIALECTS["sqlite"]
    numbers = [*(rng.normal(size=4000) * 10.0 ** rng.integers(-20, 20, 4000)).tolist()]
    numbers += rng.random(12000).round(6).tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("VALUES " + ", ".join(f"({dialect.real(n)})" for n in numbers))
        assert [row[0] for row in rows] == numbers


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_markers_in_a_text_column_are_missing(dialect):
    assert_agrees(dialect, special_case("gaps")[0], pl.DataFrame({"x": ["1", "", "NA", "9", "?"]}))


@pytest.mark.parametrize("dialect", RUN)
@pytest.mark.parametrize("name", ["gaps", "a blend that ties"])
def test_views_schemas_and_an_earlier_prediction(dialect, name):
    model, table = special_case(name)
    schema = "pg_temp" if dialect == "postgres" else "temp"
    first = gt.export(model, "sql", dialect=dialect)
    second = gt.export(model, "sql", dialect=dialect, table=f"{schema}.my view", column="a'2")
    with closing(connect(dialect)) as database:
        load_table(database, dialect, table.select("x"))
        database.execute(f'CREATE TEMPORARY VIEW "my view" AS {first}')
        result = database.execute(second)
        assert [column[0] for column in result.description] == ["x", "prediction", "a'2"]
        assert [row[1:] for row in result.fetchall()] == [(y, y) for y in model.predict(table)]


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


@pytest.mark.parametrize("dialect", ["mysql", "spark", "bigquery"])
def test_a_blend_too_deep_for_an_engine_is_refused(dialect):
    with pytest.raises(gt.GaintreeError, match="max_depth"):
        gt.export(blending(chain(1200)[0]), "sql", dialect=dialect)


def test_a_name_that_spark_would_substitute_is_refused():
    model = gt.fit({"${x}": [1, 2, 3, 4], "y": list("aabb")}, algorithm="cart")
    with pytest.raises(gt.GaintreeError, match="Rename"):
        gt.export(model, "sql", dialect="spark")
