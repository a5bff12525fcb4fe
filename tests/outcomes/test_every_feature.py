"""Rates, survival and uplift work through every feature, and give one answer everywhere."""

import csv
import io
import pickle
import re
from collections import Counter
from functools import cache

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.language import speaking
from gaintree.model.storage.saving import dumps
from tests.exports import pmml_runner
from tests.exports.databases import marked
from tests.exports.runners import assert_agrees
from tests.outcomes.tables import OPTIONS, table_for

pytestmark = [pytest.mark.usefixtures("compiled"), pytest.mark.parametrize("task", OPTIONS)]
LEAST_SCORE = {"rate": 0.2, "survival": 0.65, "uplift": 0.1}


@cache
def fitted(task, algorithm="compact"):
    limits = {"max_depth": 3} if algorithm == "cart" else {}
    return gt.fit(table_for(task), "y", algorithm, **OPTIONS[task], **limits)


def run(capsys, *arguments, status=0):
    with pytest.raises(SystemExit, match=f"^{status}$"):
        main([str(each) for each in arguments])
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_every_account_of_a_row_agrees(task, algorithm, tmp_path):
    model, rows = fitted(task, algorithm), table_for(task, 400, seed=1)
    assert model.task == task and str(model).splitlines()[1].startswith("x <=")
    answers, nodes = model.predict(rows.select("x", "plan", "noise")), model.apply(rows)
    by_rule = {rule.node: rule.prediction for rule in model.rules()}
    for row, answer, node in zip(rows.to_dicts()[:30], answers, nodes, strict=False):
        assert model.predict_one(row) == model.explain(row).prediction == by_rule[node] == answer
    assert {g.node: g.new_rows for g in gt.segments(model, rows) if g.new_rows} == Counter(nodes)
    model.save(tmp_path / "model.json")
    for copy in (gt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert dumps(copy.fitted) == dumps(model.fitted) and str(copy) == str(model)
        assert gt.evaluate(copy, rows).to_dict() == gt.evaluate(model, rows).to_dict()


@pytest.mark.parametrize(
    "runner", marked(["python", "javascript", "c", "sqlite", "duckdb", "postgres", "onnx", "pmml"])
)
def test_exports(task, runner):
    model = fitted(task)
    rows = table_for(task, 200, seed=1).select(model.used_columns)
    if runner == "pmml":
        pmml_runner.assert_agrees(model, rows)
    else:
        assert_agrees(runner, model, rows)


def test_a_rule_says_what_it_predicts(task):
    what = {"rate": "rate", "survival": "relative hazard", "uplift": "difference"}[task]
    rule = fitted(task).rules()[0]
    assert f"then {what} = " in str(rule) and rule.weight == rule.support
    assert str(fitted(task).explain({"x": 1, "plan": "basic", "noise": 0})).startswith(what)


def test_ranking_and_validation_find_the_signal(task):
    table = table_for(task)
    assert gt.rank(table, "y", **OPTIONS[task])[0].column == "x"
    result = gt.cross_validate(table, "y", folds=3, **OPTIONS[task])
    low, high = result.interval
    assert LEAST_SCORE[task] < low < result.score < high
    assert low - 0.02 < gt.evaluate(fitted(task), table_for(task, 20_000, seed=2)).score < high
    compared = gt.compare(table, "y", folds=2, max_depth=3, **OPTIONS[task])
    assert set(compared) == {"compact", "cart"}


def test_the_same_rows_later_show_the_training_figures(task):
    model, table = fitted(task), table_for(task)
    for group in gt.segments(model, table):
        assert (group.new_rows, group.new_rate) == (group.rows, pytest.approx(group.rate))
        assert group.low < group.rate < group.high
    assert [g.rate for g in gt.segments(model.refresh(table))] == pytest.approx(
        [g.rate for g in gt.segments(model)]
    )


def test_refresh_counts_the_new_rows(task):
    model, later = fitted(task), table_for(task, 1500, seed=3)
    expected = {group.node: (group.new_rows, group.new_rate) for group in gt.segments(model, later)}
    for group in gt.segments(model.refresh(later)):
        assert (group.rows, group.rate) == pytest.approx(expected[group.node])


def test_an_edited_tree_has_the_figures_of_a_refreshed_one(task):
    editor = gt.edit(table_for(task), "y", holdout=0, **OPTIONS[task])
    assert editor.candidates(0)[0].column == "x"
    editor.split(0, "plan")
    editor.grow(1, max_leaves=2)
    edited, again = editor.model, editor.model.refresh(table_for(task))
    assert set(edited.used_columns) == {"plan", "x"}
    for own, other in zip(*(gt.segments(m).to_dicts() for m in (edited, again)), strict=True):
        assert own == pytest.approx(other)
    reopened = gt.edit(table_for(task), model=fitted(task), holdout=0)
    assert str(reopened.model).splitlines()[1:] == str(fitted(task)).splitlines()[1:]


def test_whole_weights_count_as_rows(task):
    table, model = table_for(task), fitted(task)
    weights = np.random.default_rng(0).integers(0, 4, len(table))
    copied = table[np.repeat(np.arange(len(table)), weights)]
    assert gt.evaluate(model, table, weights=weights).score == pytest.approx(
        gt.evaluate(model, copied).score
    )
    weighted, repeated = model.refresh(table, weights=weights), model.refresh(copied)
    assert sorted(g.rate for g in gt.segments(weighted)) == pytest.approx(
        sorted(g.rate for g in gt.segments(repeated))
    )
    assert "x" in gt.fit(table, "y", weights=weights, **OPTIONS[task]).used_columns


def test_groups_and_time(task):
    table = table_for(task).with_columns(who=np.arange(3000) // 3, day=np.arange(3000) // 30)
    for option in ({"groups": "who", "ignore": "day"}, {"time": "day", "ignore": "who"}):
        result = gt.cross_validate(table, "y", folds=3, **option, **OPTIONS[task])
        assert result.score > LEAST_SCORE[task]
    assert len(result.periods) == 3


def test_monotone(task):
    model = gt.fit(
        table_for(task), "y", "cart", max_depth=5, monotone={"noise": 1}, **OPTIONS[task]
    )
    grid = table_for(task, 40).drop("noise").join(pl.DataFrame({"noise": range(50)}), how="cross")
    assert "noise" in model.used_columns
    assert (np.diff(model.predict(grid).reshape(40, 50)) >= 0).all()


def test_a_missing_companion_drops_its_row(task):
    (name,) = OPTIONS[task].values()
    table = table_for(task)
    with pytest.warns(gt.GaintreeWarning, match=f"Dropped 2 rows in which '{name}' is missing"):
        model = gt.fit(table.with_columns(table[name].scatter([0, 1], None)), "y", **OPTIONS[task])
    assert str(model) == str(gt.fit(table[2:], "y", **OPTIONS[task]))


def test_the_companion_may_be_an_array_and_the_order_of_rows_is_nothing(task):
    ((role, name),) = OPTIONS[task].items()
    table = table_for(task).sample(fraction=1, shuffle=True, seed=0)
    model = gt.fit(table.drop(name), "y", **{role: table[name].to_numpy()})
    assert model.predict(table) == pytest.approx(fitted(task).predict(table))
    with pytest.raises(gt.GaintreeError, match=f"--{role}"):
        gt.evaluate(fitted(task), table.drop(name))


def test_what_cannot_serve_the_kind_says_so(task):
    table = table_for(task, 200)
    for algorithm in ("id3", "c45", "rules"):
        with pytest.raises(
            gt.GaintreeError, match=f"cannot be used for the task {task}. Use compact or cart"
        ):
            gt.fit(table, "y", algorithm, **OPTIONS[task])
    with pytest.raises(gt.GaintreeError, match="Worked steps"):
        gt.steps(table, "y", "cart", **OPTIONS[task])
    with pytest.raises(gt.GaintreeError, match="classification"):
        gt.fit(table, "y", class_weight="balanced", **OPTIONS[task])
    with pytest.raises(gt.GaintreeError, match="class"):
        fitted(task).with_cutoff(rate=0.5)


def test_in_parts(task, tmp_path):
    table = table_for(task)
    for number, part in enumerate(table.iter_slices(1000)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    small = {"memory_limit": "40kB"}
    assert (fitted(task).predict(tmp_path, **small) == fitted(task).predict(table)).all()
    if task != "rate":
        with pytest.raises(gt.GaintreeError, match="all the rows must be in memory"):
            gt.fit(tmp_path, "y", **OPTIONS[task], **small)
        with pytest.raises(gt.GaintreeError, match="all the rows must be in memory"):
            gt.evaluate(fitted(task), tmp_path, **small)
        return
    for algorithm, limits in (("cart", {"max_depth": 3}), ("compact", {})):
        model = gt.fit(tmp_path, "y", algorithm, **OPTIONS[task], **small, **limits)
        assert model.predict(table) == pytest.approx(
            fitted(task, algorithm).predict(table), rel=0.1
        )
        assert sum(group.exposure for group in gt.segments(model)) == pytest.approx(
            table["years"].sum()
        )
    assert gt.evaluate(model, tmp_path, **small).score == pytest.approx(
        gt.evaluate(model, table).score
    )
    assert str(model.refresh(tmp_path, **small)) == str(model.refresh(table))
    assert gt.rank(tmp_path, "y", **OPTIONS[task], **small)[0].column == "x"
    assert gt.cross_validate(tmp_path, "y", folds=3, **OPTIONS[task]).score > 0.2


def test_the_command_line_in_both_languages(task, tmp_path, capsys):
    ((role, name),) = OPTIONS[task].items()
    data, saved, flag = tmp_path / "rows.csv", tmp_path / "model.json", (f"--{role}", name)
    table_for(task).write_csv(data)
    assert str(fitted(task)) in run(capsys, "fit", data, *flag, "-o", saved)
    written = csv.DictReader(io.StringIO(run(capsys, "predict", saved, data)))
    assert [float(row["prediction"]) for row in written] == list(fitted(task).predict(data))
    own = {"plan", "noise", "basic", "pro", "Qini", "PSI", "compact", "gaintree", "evaluate", name}
    for command in (
        ["fit", data, *flag],
        ["rank", data, *flag],
        ["evaluate", data, *flag, "--folds", 2],
        ["segments", saved, data],
        ["rules", saved],
        ["refresh", saved, data],
    ):
        text = run(capsys, *command, "--lang", "zh").replace("Compact", "compact")
        assert set(re.findall("[A-Za-z]{3,}", text)) <= own, command
    with speaking("zh"):
        assert dumps(gt.fit(data, "y", **OPTIONS[task]).fitted) == dumps(gt.load(saved).fitted)
