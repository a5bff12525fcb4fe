"""Running each export for real. A runner gives a table's labels and probabilities."""

import json
import math
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from dateutil.parser import parse

import gaintree as gt
from tests.exports.databases import DATABASES, connect


def has_classes(model):
    return model.task == "classification"


def run_program(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def scored(database, query, table):
    """The names and rows of a query over `data`, in the order of its last column, `row_id`."""
    names, rows = database.select(f"SELECT * FROM ({query}) AS scored")
    if not database.keeps_order:
        rows.sort(key=lambda row: row[table.width - 1])
    assert names[: table.width] == table.columns
    assert [row[table.width - 1] for row in rows] == list(range(table.height))
    return names[table.width :], [row[table.width :] for row in rows]


def with_row_ids(table):
    return table.with_columns(row_id=pl.int_range(pl.len()))


def run_sql(dialect, model, table, types=None):
    query = gt.export(model, "sql", dialect=dialect, proba=has_classes(model), node=True)
    with connect(dialect) as database:
        stored = with_row_ids(database.storable(table))
        database.load(stored, types)
        names, rows = scored(database, query, stored)
    assert len(names) == 2 + len(model.classes) and names[-1] == "node"
    assert [row[-1] for row in rows] == model.apply(table).tolist()
    labels = [row[0] for row in rows]
    if dialect in ("sqlite", "mysql") and set(map(type, model.classes)) == {bool}:  # they have none
        labels = [{0: False, 1: True}[label] for label in labels]
    return labels, [row[1:-1] for row in rows]


def python_module(model):
    module = {}
    exec(compile(gt.export(model, "python").encode(), "model.py", "exec"), module)
    return module


def run_python(model, table):
    module, rows = python_module(model), table.to_dicts()
    probabilities = list(map(module["predict_proba"], rows)) if has_classes(model) else None
    return list(map(module["predict"], rows)), probabilities


def run_node(source, rows, call):
    """`call` is JavaScript that uses `model` and `row`."""
    cells = json.dumps([list(row.items()) for row in rows], default=str)
    script = (
        f'import * as model from "./model.mjs"; const rows = {cells}.map(Object.fromEntries);'
        f"console.log(JSON.stringify(rows.map((row) => {call})));"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mjs").write_text(source, encoding="utf-8")
        Path(folder, "main.mjs").write_text(script, encoding="utf-8")
        return json.loads(run_program("node", "main.mjs", cwd=folder))


def run_javascript(model, table):
    call = "[model.predict(row), model.predictProba?.(row)]"
    labels, rates = zip(
        *run_node(gt.export(model, "javascript"), table.to_dicts(), call), strict=True
    )
    # JavaScript has one type of number.
    are_floats = not has_classes(model) or isinstance(model.classes[0], float)
    return list(map(float, labels) if are_floats else labels), rates


def answers_or_refusals(engine, model, table):
    """The labels, with None where SQL gives NULL in every new column or where code raises."""
    if engine == "javascript":
        call = "{ try { return model.predict(row); } catch (error) { "
        call += "if (error.message.startsWith('Column ')) return null; throw error; } }"
        return run_node(gt.export(model, "javascript"), table.to_dicts(), call)
    if engine == "python":
        answers, predict = [None] * table.height, python_module(model)["predict"]
        for place, row in enumerate(table.to_dicts()):
            with suppress(ValueError):
                answers[place] = predict(row)
        return answers
    query = gt.export(model, "sql", dialect=engine, proba=len(model.classes) < 9, node=True)
    with connect(engine) as database:
        database.load(with_row_ids(table))
        rows = scored(database, query, with_row_ids(table))[1]
    assert all(set(row) == {None} or None not in row for row in rows)
    return [row[0] for row in rows]


def plain_cells(model, table, columns):
    """As C and ONNX take them: text for a category, and else a double."""
    kinds = {column.name: column.kind for column in model.fitted.schema.columns}

    def plain(value, kind):
        if kind == "category":
            return "" if value is None or value != value else str(value)
        if kind == "date" and value:
            return (datetime.fromisoformat(str(value)) - datetime(1970, 1, 1)).total_seconds()
        if kind == "time" and value:
            clock = parse(str(value).replace("24:00", "0:00"), default=datetime(1970, 1, 1))
            return (clock - datetime(1970, 1, 1)).total_seconds() + 86_400 * (value == "24:00")
        if isinstance(value, str):  # without its unit, if it has one
            value = re.match(r" *([-+.\de]*)", value)[1]
        return math.nan if value in (None, "") else float(value)

    return [[plain(value, kinds[name]) for value in table[name]] for name in columns]


def c_literal(value):
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"' if value else "NULL"
    return value.hex().replace("nan", "NAN").replace("inf", "INFINITY")


def run_c(model, table):
    header, columns = gt.export(model, "c"), plain_cells(model, table, model.used_columns)
    rows = zip(*columns, strict=True) if columns else [[0.0]] * table.height
    cells = ",\n".join("{" + ", ".join(map(c_literal, row)) + "}" for row in rows)
    body = 'printf("%.17g\\n", gaintree_predict(rows + i));'
    if has_classes(model):
        label_type = re.search(r"typedef (.*?) ?gaintree_label;", header)[1]
        types = {"const char *": str, "long long": int, "double": float, "bool": bool}
        assert {types[label_type]} == set(map(type, model.classes))
        checks = " && ".join(
            f"!strcmp(gaintree_classes[{i}], {c_literal(c)})"
            if isinstance(c, str)
            else f"gaintree_classes[{i}] == {c + 0}"
            for i, c in enumerate(model.classes)
        )
        body = f"""
            double p[GAINTREE_N_CLASSES];
            int place = gaintree_predict_index(rows + i);
            if (gaintree_predict(rows + i) != gaintree_classes[place] || !({checks})) return 1;
            gaintree_predict_proba(rows + i, p);
            printf("%d", place);
            for (int k = 0; k < GAINTREE_N_CLASSES; k++) printf(" %.17g", p[k]);
            puts("");"""
    main = f"""#include <stdio.h>\n#include "model.h"
        static const gaintree_row rows[] = {{{cells}}};
        int main(void) {{ for (int i = 0; i < {table.height}; i++) {{ {body} }} return 0; }}\n"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.h").write_text(header, encoding="utf-8")
        Path(folder, "main.c").write_text(main, encoding="utf-8")
        flags = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Werror"
        run_program("cc", *flags.split(), "main.c", "-o", "main", cwd=folder)
        printed = np.loadtxt(run_program(str(Path(folder, "main"))).splitlines(), ndmin=2)
    if not has_classes(model):
        return printed[:, 0].tolist(), None
    return [model.classes[int(place)] for place in printed[:, 0]], printed[:, 1:]


def run_onnx(model, table):
    import onnx
    import onnxruntime

    content = gt.export(model, "onnx")
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    names = [given.name for given in session.get_inputs()]
    assert names == (model.used_columns or model.columns[:1] or ["rows"])
    columns = plain_cells(model, table, names) if model.columns else [[0.0] * table.height]
    feed = {
        name: np.array(cells, object if isinstance(cells[0], str) else float)[:, None]
        for name, cells in zip(names, columns, strict=True)
    }
    labels, *probabilities = session.run(None, feed)
    return labels.tolist(), probabilities[0] if probabilities else None


RUNNERS = {
    **{dialect: partial(run_sql, dialect) for dialect in DATABASES},
    "python": run_python,
    "javascript": run_javascript,
    "c": run_c,
    "onnx": run_onnx,
}


def assert_agrees(runner, model, table, **options):
    """No label differs, in value or in type; ONNX refuses a tree that blends."""
    if runner == "onnx" and getattr(model.fitted.shape, "blends", False):
        with pytest.raises(gt.GaintreeError, match='missing="largest"'):
            gt.export(model, "onnx")
        return
    labels, probabilities = RUNNERS[runner](model, table, **options)
    expected = model.predict(table).tolist()
    assert labels == expected
    assert list(map(type, labels)) == list(map(type, expected))
    if has_classes(model):
        np.testing.assert_allclose(probabilities, model.predict_proba(table), rtol=0, atol=1e-12)
