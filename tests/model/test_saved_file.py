import json
import os
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.model.notes import OLD_SENTENCES

ALGORITHMS = ["compact", "id3", "c45", "cart", "rules", "regression"]
RELEASED = sorted((Path(__file__).parent / "released").glob("*.json"))
WITH_TABLES = sorted((Path(__file__).parent / "released" / "habits").glob("*.json"))
"""Models of untidy files, each beside its file and the answers that it gave when it was saved."""


def penguins():
    frame = pd.read_csv(gt.example("penguins"))
    days = pd.to_timedelta(frame["bill_depth_mm"] * 10, "D").dt.round("D")
    return frame.drop(columns="bill_depth_mm").assign(seen=pd.Timestamp("2020-01-01") + days)


def fitted(algorithm):
    if algorithm == "regression":
        return gt.fit(penguins(), "body_mass_g", max_leaves=5)
    bins = {"flipper_length_mm": [190, 207]}
    costs = {("Chinstrap", "Adelie"): 2}
    return gt.fit(penguins(), "species", algorithm, bins=bins, costs=costs, max_depth=3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_comes_back_whole(algorithm, path):
    model = fitted(algorithm)
    model.save(path)
    saved, copy = path.read_bytes(), gt.load(path)
    assert json.loads(saved)["format"] == 3
    assert (copy.to_dict(), copy.importances) == (model.to_dict(), model.importances)
    assert copy.predict(penguins()).tolist() == model.predict(penguins()).tolist()
    copy.save(path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_released_files_still_open(file):
    expected = file.with_suffix(".txt").read_text(encoding="utf-8").split()
    assert list(map(str, gt.load(file).predict(penguins()[::8]).tolist())) == expected


def test_each_format_has_its_files():
    formats = [json.loads(file.read_bytes())["format"] for file in (*RELEASED, *WITH_TABLES)]
    assert Counter(formats) == {1: 16, 2: 11}


@pytest.mark.parametrize("file", WITH_TABLES, ids=lambda file: file.stem)
def test_released_files_read_new_rows_as_they_did_even_when_saved_again(file, path):
    expected = file.with_suffix(".txt").read_text(encoding="utf-8").split()
    gt.load(file).save(path)
    for model in (gt.load(file), gt.load(path)):
        assert model.predict(file.with_suffix(".csv")).tolist() == expected


def test_a_file_holds_no_value_of_a_column_that_is_not_used(path):
    data = {"x": [1, 2] * 6, "doctor": ["Dr Who", "Dr who", "Dr No"] * 4, "y": ["a", "b"] * 6}
    gt.fit(data, algorithm="cart").save(path)
    assert "Dr " not in path.read_text(encoding="utf-8")
    assert gt.load(path).columns == ["x", "doctor"]
    assert gt.load(path).predict(data).tolist() == data["y"]


@pytest.mark.parametrize("labels", [[1, 2], [0.5, 1.5], [False, True], ["是", "否"]], ids=str)
def test_labels_keep_their_type(labels, path):
    gt.fit({"x": [1, 2] * 3}, labels * 3, task="classification").save(path)
    model = gt.load(path)
    for found in (
        model.predict({"x": [1, 2]}).tolist(),
        [model.predict_one({"x": x}) for x in (1, 2)],
    ):
        assert [(type(label), label) for label in found] == [(type(x), x) for x in labels]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda saved: saved.update(format=4), "format 4, but .* only up to 3"),
        (lambda saved: saved.pop("format"), "not a saved gaintree model"),
        (lambda saved: saved["nodes"][0].update(children=[1, 999]), "child is out of range"),
        (lambda saved: saved["nodes"][1].update(children=[0, 1]), "cycle"),
        (lambda saved: saved["nodes"][0].update(column="nothing"), "'nothing'"),
        (lambda saved: saved["nodes"][0].update(missing=7), "branch is out of range"),
        (
            lambda saved: saved["nodes"][-1].update(classes=[9], weights=[1]),
            "class is out of range",
        ),
        (lambda saved: saved["nodes"].pop(), "child is out of range"),
    ],
)
def test_an_edited_file_is_refused_with_the_cause(edit, message, path):
    fitted("cart").save(path)
    saved = json.loads(path.read_bytes())
    edit(saved)
    path.write_text(json.dumps(saved))
    with pytest.raises(gt.GaintreeError, match=message):
        gt.load(path)


@pytest.mark.parametrize(
    "content", [b"", b'{"format": 1, "alg', b"\x80\x04\x95", b"[" * 100_000, b"[]"]
)
def test_what_is_no_model_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(gt.GaintreeError, match="not a saved"):
        gt.load(path)


STRAYS = [None, True, -1, 0, 1, 2, 7, 2**31, 10**400, 0.5, 1e308, float("nan"), "", "stop", "blend"]
STRAYS += [
    "date",
    "binned",
    "number",
    "category",
    "rules",
    "%",
    "island",
    [],
    [0],
    [[]],
    {},
    {"a": 1},
]


def assert_works(model, rows):
    """Every account of the model has its leaves, and every way to ask it gives one answer."""
    n_endings = len(model.fitted.shape.rules) if "rules" in model.to_dict() else model.n_leaves
    assert str(model).count(" -> ") == n_endings
    assert str(model.rules()).count("[support ") >= n_endings
    assert list(model.importances) == model.columns
    answers, records, exported = model.predict(rows).tolist(), rows.to_dict("records"), {}
    exec(gt.export(model, "python"), exported)
    assert list(map(exported["predict"], records)) == answers
    explanation = model.explain(records[0])
    assert explanation.prediction == answers[0] and " -> " in str(explanation)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_any_edit_gives_a_working_model_or_a_clear_error(algorithm, path, monkeypatch):
    monkeypatch.setenv("GAINTREE_COMPILE", "never")  # so that a stray index raises
    fitted(algorithm).save(path)
    original, rows, chance = path.read_bytes(), penguins()[::40], random.Random(0)
    n_edits, n_refused = int(os.environ.get("GAINTREE_FUZZ", 250)), 0
    for _ in range(n_edits):
        saved = json.loads(original)
        holders = [saved]
        for holder in holders:
            members = holder.values() if isinstance(holder, dict) else holder
            holders += [member for member in members if member and isinstance(member, dict | list)]
        holder = chance.choice(holders)
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(STRAYS)
        path.write_text(json.dumps(saved))
        try:
            assert_works(gt.load(path), rows)
        except gt.GaintreeError:
            n_refused += 1
    assert 0 < n_refused < n_edits


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    fitted("cart").save(path)
    before = path.read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(gt.GaintreeError, match="No space left"):
        fitted("id3").save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_one_row_and_many_rows_get_the_same_answers():
    frame = penguins().mask(np.random.default_rng(0).random((344, 7)) < 0.2)
    for algorithm in ALGORITHMS:
        model = fitted(algorithm)
        assert [model.predict_one(row) for row in frame.to_dict("records")] == model.predict(
            frame
        ).tolist()


@pytest.mark.parametrize("name", ["edited", "min-rate", "converted"])
def test_every_key_of_format_2_is_kept(name, path):
    file = Path(__file__).parent / "released" / "habits" / f"format-2-{name}.json"
    gt.load(file).save(path)
    before, after = (json.loads(each.read_bytes()) for each in (file, path))
    before["appearance"]["n_subheaders"] = len(before["appearance"].pop("subheaders"))
    assert gt.load(path).notes[: len(after["notes"])] == before.pop("notes")  # now kept as codes
    assert before | {"format": after["format"]} == {key: after[key] for key in before}


def test_every_note_that_was_saved_as_a_sentence_gets_its_code(path):
    gt.fit(gt.example("weather"), algorithm="id3").save(path)
    sentences = [sentence.format_map(defaultdict(lambda: "7")) for _, sentence in OLD_SENTENCES]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2, "notes": sentences}))
    gt.load(path).save(path)
    notes = json.loads(path.read_text())["notes"]
    assert [note.pop("code") for note in notes] == [code for code, _ in OLD_SENTENCES]
    assert {value for note in notes for value in note.values()} == {"7"}


def test_export_takes_the_path_of_a_saved_model(path):
    model = gt.fit(gt.example("weather"), algorithm="id3")
    model.save(path)
    assert gt.export(path, "sql") == gt.export(model, "sql")
