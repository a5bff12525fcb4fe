"""Options, edits, sources and languages at random: every account of a row gives one answer."""

import csv
import datetime as dt
import io
import os
import random
import re
import warnings
from collections import Counter
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.document import to_html
from gaintree.language import speaking
from gaintree.model.storage.saving import dumps
from tests.exports import pmml_runner
from tests.exports.runners import assert_agrees

pytestmark = pytest.mark.usefixtures("compiled")

REGIONS = ["华北", "华东", "o'west", "a, b", "南"]
CUTS = {
    "term": ["24 months", 40],
    "opens": ["12:30", dt.time(9)],
    "day": ["2024-06-01"],
    "收入": [0, 0.5, "missing"],
    "region": [[REGIONS[:2], REGIONS[2:]], [[None], ["南"]], [[name] for name in REGIONS]],
    "owner": [None],
}
CELL = "<t[dh] [^>]*>([^<]*)"
RISING = {
    "term": [f"{months} months" for months in range(0, 80, 4)],
    "opens": [f"{hour}:10" for hour in range(24)],
    "收入": np.linspace(-3, 3, 40).tolist(),
}
RUNNERS = ["duckdb", "postgres", "mysql", "javascript", "c", "onnx", "pmml"]


def loans(seed, n_rows, n_classes, is_new=False):
    """Units, times, dates and a code for missing, as a person would save them."""
    rng = np.random.default_rng([seed, is_new])
    months, minutes = rng.choice([1, 12, 24, 36, 60], n_rows), rng.integers(6 * 60, 22 * 60, n_rows)
    income, days = rng.normal(size=n_rows).round(2), rng.integers(0, 330, n_rows)
    region = rng.integers(0, 5 + is_new, n_rows)
    risk = months / 30 + minutes / 500 - income + (region < 2) + rng.normal(0, 0.7, n_rows)
    edges = np.quantile(risk, [0.65, 0.9][: max(n_classes - 1, 0)])
    table = pl.DataFrame(
        {
            "term": [f"{n} month{'s' * (n > 1)}" for n in months.tolist()],
            "opens": [f"{n // 60}:{n % 60:02}" for n in minutes.tolist()],
            "day": [dt.date(2024, 1, 1) + dt.timedelta(n) for n in days.tolist()],
            "收入": np.where(rng.random(n_rows) < 0.05, 999, income),
            "region": [[*REGIONS, "new"][code] for code in region],
            "owner": rng.random(n_rows) < 0.4,
        }
    )
    gaps = (table[c].scatter(rng.choice(n_rows, n_rows // 12), None) for c in table.columns[:5])
    labels = np.array(["好", "bad", "worse"])[edges.searchsorted(risk)] if n_classes else risk
    weights = rng.integers(1, 4, n_rows) if seed % 2 else rng.exponential(size=n_rows) + 0.01
    return table.with_columns(*gaps, w=weights, y=labels)


def random_options(rng, algorithm, n_classes):
    choices = {
        "weights": ["w"],
        "max_leaves": [3, 12],
        "min_samples_leaf": [0.03, 7],
        "bins": [{"收入": [-0.5, 0.7]}],
        "missing_values": [[999]],
    }
    if n_classes:
        choices |= {
            "positive": ["好", "bad"],
            "costs": [{("bad", "好"): 4}],
            "class_weight": ["balanced", {"bad": 3}],
        }
    if algorithm in ("compact", "cart"):
        choices["monotone"] = [{"收入": -1}, {"term": 1, "opens": -1, "收入": 1}]
    if algorithm in ("id3", "c45"):
        choices["missing"] = ["blend", "largest"]
    options = {name: rng.choice(each) for name, each in choices.items() if rng.random() < 0.45}
    if "monotone" in options and n_classes > 2:
        options["positive"] = "bad"
    if algorithm == "rules" and rng.random() < 0.4:
        options |= {"min_rate": 0.4, "positive": "bad", "costs": None, "class_weight": None}
    limits = {"max_depth": 5} if algorithm in ("id3", "cart") else {}
    return options | limits | ({} if "weights" in options else {"ignore": ["w"]})


def stored(table, form, folder):
    """The table as a frame, a CSV file or a folder of parts, and the options that go with it."""
    folder.mkdir()
    if form == "csv":
        table.write_csv(folder / "table.csv")
        return folder / "table.csv", {}
    if form == "frame":
        return table, {}
    for number, part in enumerate(table.iter_slices(len(table) // 3 + 1)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder, {"memory_limit": "40kB"}


def edited(editor, rng):
    for _ in range(8):
        node, column = rng.randrange(editor.model.fitted.shape.n_nodes), rng.choice(list(CUTS))
        with suppress(gt.GaintreeError):
            match rng.randrange(7):
                case 0 | 1 | 2:
                    editor.split(node, column, rng.choice([None, *CUTS[column]]))
                case 3:
                    editor.send_missing(node, rng.choice([0, 1, "own", "blend"]))
                case 4:
                    editor.grow(node, max_leaves=4)
                case 5:
                    editor.answer(node, rng.choice(editor.model.classes or [1.5]))
                case 6:
                    editor.prune(node)
    return editor.model


def check_accounts(model, rows, source, reading, tmp_path):
    answers, nodes = model.predict(rows).tolist(), model.apply(rows).tolist()
    assert model.predict(source, **reading).tolist() == answers
    by_rule = {rule["node"]: rule["prediction"] for rule in model.rules().to_dicts()}
    for row, answer, node in zip(rows.to_dicts()[:25], answers, nodes, strict=False):
        why = model.explain(row)
        assert model.predict_one(row) == why.prediction == answer
        assert why.is_blended or by_rule[node] == answer
        for other in why.what_if:
            assert model.predict_one(row | other.changes) == other.prediction != answer

    groups = gt.segments(model, source, **reading)
    assert {g.node: g.new_rows for g in groups if g.new_rows} == Counter(nodes)
    sought = (rows["y"] == groups.positive if model.classes else rows["y"]).to_numpy()
    for group in groups:
        if group.new_rows:
            assert group.new_rate == pytest.approx(sought[np.equal(nodes, group.node)].mean())
    if model.classes:
        right = np.mean(np.array(answers) == rows["y"].to_numpy())
        assert gt.evaluate(model, source, **reading).score == pytest.approx(right)

    saved, scored = tmp_path / "model.json", tmp_path / "scored.csv"
    model.save(saved)
    rows.write_csv(tmp_path / "new.csv")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["predict", str(saved), str(tmp_path / "new.csv"), "--node", "--why", f"-o{scored}"])
    written = list(csv.DictReader(io.StringIO(scored.read_text(encoding="utf-8-sig"))))
    assert [type(answers[0])(row["prediction"]) for row in written] == answers
    assert [int(row["node"]) for row in written] == nodes
    assert dumps(gt.load(saved).fitted) == dumps(model.fitted)
    assert str(gt.load(saved)) == str(model)


def check_directions(model, rows, monotone):
    broken = {caution.column for caution in model.cautions if caution.kind == "monotone"}
    sought = gt.segments(model).positive
    for column in monotone.keys() - broken:
        grid = rows.head(30).drop(column).join(pl.DataFrame({column: RISING[column]}), how="cross")
        held = model.predict_proba(grid)[:, model.classes.index(sought)] if sought else None
        curves = (model.predict(grid) if held is None else held).reshape(30, -1)
        assert (np.diff(curves) * monotone[column] >= 0).all(), column


def check_languages(model):
    texts = {}
    for lang in ("en", "zh"):
        with speaking(lang):
            results = model.rules(), gt.segments(model)
            same = [gt.export(model, "sql"), gt.export(model, "python"), dumps(model.fitted)]
            texts[lang] = [*same, *(result.to_dicts() for result in results)]
            texts[lang].append(re.findall(r"[<>]=? ([-\d.:]+)", str(model)))
            assert gt.export(model, "svg").count("<svg") == 1
            for result in results:  # a page sets a wide table in parts, so that it fits on paper
                whole, page = to_html(result.blocks()), result.to_html()
                assert whole.count("<table") == 1
                assert page.count("<tr>") == whole.count("<tr>") * page.count("<table")
                assert set(re.findall(CELL, page)) == set(re.findall(CELL, whole))
    assert texts["en"] == texts["zh"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("GAINTREE_FUZZ", 35))))
def test_one_answer(seed, tmp_path):
    rng, algorithm = random.Random(seed), ["compact", "cart", "id3", "c45", "rules"][seed % 5]
    n_classes = rng.choice([2, 2, 3, 0] if algorithm in ("compact", "cart") else [2, 3])
    options = random_options(rng, algorithm, n_classes)
    table, rows = loans(seed, rng.choice([40, 400, 2500]), n_classes), loans(seed, 90, n_classes, 1)
    forms = ["frame", "csv", "parts"]
    is_whole = algorithm in ("c45", "rules") or "missing" in options
    data, reading = stored(table, rng.choice(forms[: 3 - is_whole]), tmp_path / "training")
    later = stored(rows, rng.choice(forms), tmp_path / "later")

    with (
        warnings.catch_warnings(action="error", category=RuntimeWarning),
        speaking(rng.choice(["en", "zh"])),
    ):
        model = gt.fit(data, "y", algorithm, **options, **reading)
        if not reading or algorithm != "compact":
            assert str(model) == str(gt.fit(table, "y", algorithm, **options))
        if algorithm != "rules" and rng.random() < 0.6:
            kept = {name: options[name] for name in ("weights",) if name in options}
            editor = gt.edit(table, "y", model, rng.choice([0, 0.25]), **kept)
            model, repeated = edited(editor, rng), {"data": table, "model": model}
            exec(editor.script(), repeated)
            assert dumps(repeated["model"].fitted) == dumps(model.fitted)
        if rng.random() < 0.3:
            source, reading = (rows, {}) if getattr(model.fitted.shape, "blends", 0) else later
            model = model.refresh(source, **reading)
        check_accounts(model, rows, *later, tmp_path)
        check_directions(model, rows, options.get("monotone", {}))
        check_languages(model)
        cells = rows.drop("w", "y")
        for runner in ("python", "sqlite", RUNNERS[seed // 5 % len(RUNNERS)]):
            if runner == "pmml":
                pmml_runner.assert_agrees(model, cells)
            else:
                assert_agrees(runner, model, cells)


def test_a_blend_above_a_split_that_gives_way_loses_no_row():
    options = {"weights": "w", "bins": {"收入": [-0.5, 0.7]}, "missing_values": [999]}
    options |= {"min_samples_leaf": 0.03, "max_leaves": 12}
    editor = gt.edit(loans(585, 12, 2), "y", algorithm="id3", costs={("bad", "好"): 4}, **options)
    editor.grow().split(0, "region", [["a, b"], ["o'west"]], missing="blend")
    root = gt.load(io.BytesIO(dumps(editor.model.fitted))).to_dict()
    assert sum(branch["node"]["rows"] for branch in root["branches"]) == pytest.approx(root["rows"])
