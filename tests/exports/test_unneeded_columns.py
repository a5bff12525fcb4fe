import sqlite3

import polars as pl

import gaintree as gt


def test_a_query_reads_no_column_that_cannot_change_its_prediction():
    table = pl.read_csv(gt.example("bank"))
    model = gt.fit(table, max_leaves=6).with_cutoff(rate=0.06)
    query = gt.export(model, "sql", table="calls")
    needed = [name for name in model.used_columns if name in query]
    assert 0 < len(needed) < len(model.used_columns)
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE calls ({', '.join(needed)})")
    marks = ", ".join("?" * len(needed))
    database.executemany(f"INSERT INTO calls VALUES ({marks})", table[needed].rows())
    assert [row[-1] for row in database.execute(query)] == model.predict(table).tolist()
    with_rates = gt.export(model, "sql", proba=True)
    assert all(name in with_rates for name in model.used_columns)
