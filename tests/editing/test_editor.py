import datetime as dt
import math
import warnings
from collections import Counter

import numpy as np
import pytest

import gaintree as gt
from tests.editing.tables import nodes_of, rows_of


@pytest.fixture
def editor():
    return gt.edit(rows_of(0), "y", holdout=0, ignore=["w"])


def shape(model):
    return [
        (node.get("column"), [branch["value"] for branch in node.get("branches", ())])
        for node in nodes_of(model)
    ]


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def best_gain(rows, column):
    def left_after(cut):
        sides = [[r["y"] for r in rows if (r[column] <= cut) == side] for side in (True, False)]
        return sum(len(side) * entropy(side) for side in sides if side) / len(rows)

    return entropy([r["y"] for r in rows]) - min(map(left_after, {r[column] for r in rows}))


def test_candidates_are_the_textbooks_gains():
    editor = gt.edit("example:watermelon2", holdout=0, algorithm="id3")
    gains = {each["column"]: each["gain"] for each in editor.candidates(0).to_dicts()}
    assert list(gains)[:2] == ["纹理", "脐部"]
    assert [gains[name] for name in ("纹理", "根蒂", "触感")] == pytest.approx(
        [0.381, 0.143, 0.006], abs=1e-3
    )


def test_candidates_below_the_root_are_those_of_a_search_of_its_rows():
    rows = rows_of(1, gaps=0)
    editor = gt.edit(rows, "y", holdout=0, algorithm="cart", criterion="entropy")
    gains = {each.column: each.gain for each in editor.split(0, "age", 45).candidates(2)}
    older = [row for row in rows if row["age"] > 45]
    for column in ("age", "score", "day", "w"):
        assert gains[column] == pytest.approx(best_gain(older, column))


@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "c45"])
def test_growing_from_the_root_is_a_fit(algorithm):
    rows = rows_of(2)
    grown = gt.edit(rows, "y", holdout=0, algorithm=algorithm).grow().model
    fitted = gt.fit(rows, "y", algorithm=algorithm)
    assert shape(grown) == shape(fitted)
    assert grown.predict_proba(rows) == pytest.approx(fitted.predict_proba(rows))


@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "c45"])
def test_a_saved_tree_opens_with_its_own_answers(algorithm, tmp_path):
    rows = rows_of(3)
    model = gt.fit(rows, "y", algorithm=algorithm)
    model.save(tmp_path / "m.json")
    opened = gt.edit(rows, model=tmp_path / "m.json", holdout=0).model
    assert opened.predict_proba(rows) == pytest.approx(model.predict_proba(rows))
    assert "dited" not in str(opened)


def test_a_saved_tree_still_knows_how_to_read_the_columns_that_it_does_not_test(tmp_path):
    table = {"x": [1, 2, 3, 4] * 3, "zone": [10, 20, 30] * 4, "note": ["a", "b", "tbd"] * 4}
    table["y"] = list("aabb" * 3)
    gt.fit(table, categorical="zone", missing_values="tbd").save(tmp_path / "model.json")
    editor = gt.edit(table, model=tmp_path / "model.json", holdout=0)
    editor.split(1, "zone", [[10, 30], [20]]).split(2, "note", [["a"]], missing=0)
    assert shape(editor.model)[1:3] == [("zone", [[10, 30], [20]]), ("note", [["a"], ["b"]])]


def test_a_column_of_rare_values_is_the_last_candidate():
    rows = [row | {"ticket": f"t{n % 150}"} for n, row in enumerate(rows_of(0))]
    first, *_, last = found = gt.edit(rows, "y", holdout=0).candidates(0)
    assert (last.column, last.is_mostly_rare) == ("ticket", True) and last.gain > first.gain
    assert "ticket (mostly rare values)" in str(found)


def test_a_changed_threshold_keeps_the_subtrees(editor):
    before = shape(editor.split(0, "age", 40).split(1, "owner").split(2, "score", 0).model)
    assert shape(editor.split(0, "age", 50).model) == [("age", [50, 50]), *before[1:]]


def test_a_split_that_no_longer_divides_any_rows_gives_way(editor):
    editor.split(0, "age", 50).split(1, "age", 30).split(3, "owner").split(0, "age", 25)
    assert [column for column, _ in shape(editor.model)] == ["age", "owner", None, None, None]


def test_a_kept_split_names_the_categories_that_now_reach_it():
    rows = [{"x": x, "c": "abc"[x % 2 if x < 20 else x % 3], "y": "pq"[x % 2]} for x in range(40)]
    editor = gt.edit(rows, "y", holdout=0, algorithm="cart", numeric=["x"])
    editor.split(0, "x", 15).split(1, "c").split(0, "x", 30)
    assert sorted(np.concatenate(shape(editor.model)[1][1])) == ["a", "b", "c"]


def test_groups_missing_values_and_dates(editor):
    editor.split(0, "colour", [["red", None], ["黑"]])
    branches = editor.model.to_dict()["branches"]
    assert [sorted(b["value"]) for b in branches] == [["red"], ["黑"], ["blue", "green", "o'brien"]]
    assert [b["missing"] for b in branches] == [True, False, False]
    assert editor.send_missing(0, "own").model.n_leaves == 4
    assert "day <= 2024-06-01" in str(editor.split(3, "day", dt.date(2024, 6, 1)).model)


def test_a_set_answer_is_said_to_be_set(editor):
    model = editor.split(0, "age", 45).answer(1, "yes").model
    row = {"age": 20}
    assert model.predict_one(row) == "yes"
    assert "age <= 45 -> yes (set by hand" in str(model)
    assert "set by hand" in str(model.explain(row))
    assert model.notes == ["This tree was edited by hand."]
    assert editor.answer(1, None).model.predict_one(row) == "no"


def test_a_set_number_far_from_every_mean_is_drawn():
    editor = gt.edit(rows_of(0, n_classes=0), "y").split(0, "age").answer(1, -500)
    assert ">&#45;500<" in gt.export(editor.model, "svg")


def test_undo_and_redo(editor):
    first = editor.split(0, "age").model.to_dict()
    second = editor.grow(2, max_depth=2).model.to_dict()
    assert editor.undo().model.to_dict() == first
    assert editor.redo().model.to_dict() == second
    with pytest.raises(gt.GaintreeError, match="no edit to redo"):
        editor.undo().prune(0).redo()


def test_scores_stand_side_by_side():
    rows, later = rows_of(4), rows_of(5)
    editor = gt.edit(rows, "y", holdout=later).grow()
    for scores, table in ((editor.scores.training, rows), (editor.scores.held_out, later)):
        right = editor.model.predict(table) == np.array([row["y"] for row in table])
        assert scores["accuracy"] == pytest.approx(right.mean())
    shared = gt.edit(rows, "y").scores
    assert (shared.training["rows"], shared.held_out["rows"]) == (180, 60)


def test_an_editor_shows_its_tree_with_numbers(editor):
    editor.split(0, "age", 45)
    assert "\n[0] All rows" in repr(editor) and "\n[2] age > 45 -> " in repr(editor)
    assert "<svg" in editor._repr_html_()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda e: e.split(7, "age"), "no node 7"),
        (lambda e: e.split(0, "agee"), "Did you mean 'age'"),
        (lambda e: e.split(0, "age", 200), "ranges from 18 to 79"),
        (lambda e: e.split(0, "age", "old"), "one threshold"),
        (lambda e: e.split(0, "age", math.nan), "one threshold"),
        (lambda e: e.split(0, "colour", [["red"], ["red"]]), "two groups"),
        (lambda e: e.split(0, "colour", [["rd"]]), "no category 'rd'"),
        (lambda e: e.send_missing(0, 0), "is a leaf"),
        (lambda e: e.answer(0, "perhaps"), "perhaps"),
        (lambda e: e.grow(0, costs={("no", "yes"): 2}), "whole tree"),
        (lambda e: e.grow(0, algorithm="rules"), "not rule lists"),
        (lambda e: e.undo(), "no edit to undo"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(editor, call, cause):
    with pytest.raises(gt.GaintreeError, match=cause):
        call(editor)
    assert editor.n_edits == 0


def test_an_edit_that_breaks_a_constraint_is_flagged(tmp_path):
    editor = gt.edit(rows_of(6, n_classes=0), "y", holdout=0, monotone={"age": -1})
    with pytest.warns(gt.GaintreeWarning, match="violates the monotone constraint on 'age'"):
        editor.split(0, "age")
    editor.model.save(tmp_path / "m.json")
    assert gt.Caution("monotone", "age") in gt.load(tmp_path / "m.json").cautions
    assert editor.prune(0).model.cautions == []


@pytest.mark.parametrize("n_classes", [0, 2])
def test_growing_and_refreshing_keep_a_constraint(n_classes):
    editor = gt.edit(rows_of(7, n_classes=n_classes), "y", algorithm="cart", monotone={"age": 1})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = editor.split(0, "score", 0).grow(1).grow(2).model
    grid = [row | {"age": age} for row in rows_of(8, 40) for age in range(18, 80, 3)]
    for each in (model, model.refresh(rows_of(9, n_classes=n_classes))):
        held = (
            each.predict_proba(grid)[:, each.fitted.positive] if n_classes else each.predict(grid)
        )
        assert (np.diff(held.reshape(40, -1)) >= -1e-12).all()


def test_the_script_of_a_file_runs_alone(tmp_path):
    editor = gt.edit("example:penguins", "species", algorithm="cart")
    editor.split(0, "island", [["Biscoe"]]).grow(1, max_depth=1).answer(2, "Gentoo").prune(2)
    repeated = {}
    exec(editor.undo().script(), repeated)
    assert repeated["model"].to_dict() == editor.model.to_dict()


@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "c45"])
def test_a_preview_has_its_candidates_gain_and_changes_nothing(algorithm):
    editor = gt.edit(rows_of(0), "y", algorithm=algorithm, weights="w").split(0, "owner")
    for each in editor.candidates(1):
        stated = editor.preview(1, each.column, each.at, missing=each.missing)
        assert stated.gain == editor.preview(1, each.column).gain == pytest.approx(each.gain)
    assert editor.n_edits == 1


def test_the_learners_notes_on_growing_follow_the_language(monkeypatch):
    monkeypatch.setenv("GAINTREE_LANG", "zh")
    editor = gt.edit("example:weather")
    with pytest.warns(gt.GaintreeWarning, match="样本不足"):
        editor.grow(0)
