"""Pruning on a validation table, against a twin that predicts with each tree in turn."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree.api.options import prepare
from gaintree.cli import main
from gaintree.learn.pruning.cost_complexity import survivors
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.training import training_on
from gaintree.learn.validation.held_out import arrivals, errors_by_pruning
from gaintree.table import read_labelled
from tests.explain.test_agreement import training_rows
from tests.partitioned.tables import LIMIT, as_folder, assert_same_model, mixed

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")

TRAIN, VALID = gt.example("watermelon2_train"), gt.example("watermelon2_valid")
BOOK = {"first_split": "脐部", "positive": "是", "pruning": "post"}


def obviously_pruned(whole, valid, pruning):
    tree = whole.fitted.shape
    rows = read_labelled(valid, whole.fitted.schema, tree.used_columns)

    def model(is_split):
        return gt.Model(replace(whole.fitted, shape=cut(tree, is_split)[0]))

    def loss(is_split):
        predictor = model(is_split).predictor
        answers = predictor.answers(predictor.route(rows.cells))
        is_number = whole.task == "regression"
        return ((answers - rows.target) ** 2 if is_number else answers != rows.target).sum()

    is_split = np.full(tree.n_nodes, pruning == "post")
    splits = [int(node) for node in tree.n_children.nonzero()[0]]
    for node in sorted(splits, key=lambda n: -len(tree.path_to(n)) if pruning == "post" else 0):
        other = is_split ^ (np.arange(tree.n_nodes) == node)
        if loss(other) < loss(is_split) - 1e-9:
            is_split = other
    return model(is_split)


@pytest.mark.parametrize("pruning", ["pre", "post"])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("id3", {"positive": "c"}),
        ("id3", {"missing": "blend", "max_depth": 3}),
        ("cart", {"max_depth": 5}),
        ("cart", {"task": "regression", "max_depth": 4}),
    ],
)
def test_each_split_is_judged_as_prediction_would(algorithm, options, pruning, compiled):
    leaves_cut = 0
    for seed in range(3):
        random = np.random.default_rng(seed)
        train, valid = (training_rows(random, "task" in options, 0.2) for _ in range(2))
        whole = gt.fit(train, "y", algorithm, **options)
        pruned = gt.fit(train, "y", algorithm, pruning=pruning, validation=valid, **options)
        assert pruned.to_dict() == obviously_pruned(whole, valid, pruning).to_dict()
        leaves_cut += whole.n_leaves - pruned.n_leaves
        if "task" not in options:
            score = f"{gt.evaluate(pruned, valid).score:.1%}".replace(".0%", "%")
            assert f"accuracy on the validation table is {score}," in pruned.notes[0]
    assert leaves_cut


def test_any_form_of_table_serves_and_none_is_saved(tmp_path):
    frame, expected = pd.read_csv(VALID), gt.fit(TRAIN, None, "id3", validation=VALID, **BOOK)
    forms = [
        "example:watermelon2_valid",
        frame[frame.columns[::-1]],
        pl.read_csv(VALID),
        frame.to_numpy(),
        iter(frame.to_dict("records")),
        (frame.drop(columns="好瓜"), frame["好瓜"].tolist()),
    ]
    for form in forms:
        assert str(gt.fit(TRAIN, None, "id3", validation=form, **BOOK)) == str(expected)
    expected.save(tmp_path / "model.json")
    options = json.loads((tmp_path / "model.json").read_bytes())["options"]
    assert options["pruning"] == "post" and "validation" not in options
    assert str(gt.load(tmp_path / "model.json")) == str(expected)


def test_a_file_of_the_same_kind_is_read_with_the_same_options(tmp_path):
    for path in (TRAIN, VALID):
        text = path.read_text(encoding="utf-8").replace("\n", "\n,,,,,,,否\n", 1)
        (tmp_path / path.name).write_text(text, encoding="utf-8")
    model = gt.fit(
        tmp_path / TRAIN.name, None, "id3", validation=tmp_path / VALID.name, skip=[2], **BOOK
    )
    assert "71.4%" in model.notes[0]


def test_validation_rows_weigh_as_training_rows_do():
    train = {"x": list("pppqqq"), "n": [1] * 6, "y": list("aaaabb")}
    valid = {"x": list("qqq"), "n": [1, 1, 5], "y": list("aab")}

    def leaves(**options):
        return gt.fit(train, "y", "id3", pruning="post", validation=valid, **options).n_leaves

    assert leaves(ignore="n") == 1
    assert leaves(weights="n") == 2
    train["y"], valid["y"] = list("aaaaab"), list("aaa")
    assert leaves(ignore="n", class_weight={"b": 3}) == 1
    valid["y"] = list("aab")
    assert leaves(ignore="n", class_weight={"b": 3}) == 2


def test_folds_reports_and_estimators_use_the_same_table(tmp_path):
    options = {"algorithm": "id3", "validation": VALID, **BOOK}
    frame, folds = pd.read_csv(TRAIN).drop(columns="编号"), np.arange(10) % 3
    leaves = [gt.fit(frame[folds != fold], **options).n_leaves for fold in range(3)]
    result = gt.cross_validate(frame, folds=folds, **options).to_dict()
    assert [fold["leaves"] for fold in result["folds"]] == leaves
    assert "71.4%" in gt.report(TRAIN, path=tmp_path / "r.html", folds=2, **options).read_text(
        "utf-8"
    )
    valid = pd.read_csv(VALID).drop(columns="编号")
    pair = valid.drop(columns="好瓜"), valid["好瓜"]
    tree = gt.ID3Classifier(validation=pair, **BOOK).fit(frame.drop(columns="好瓜"), frame["好瓜"])
    assert tree.score(*pair) == pytest.approx(5 / 7)


def test_a_table_in_parts(tmp_path, compiled):
    frame = mixed(n_classes=3)
    train, valid = frame[500:], frame[:500]
    folder = as_folder(train, tmp_path / "t")
    options = {"pruning": "post", "validation": valid, "min_gain": 0.01, "max_depth": 6}
    found = gt.fit(folder, "y", "id3", memory_limit=LIMIT, **options)
    assert_same_model(found, gt.fit(train, "y", "id3", **options))
    with pytest.raises(gt.GaintreeError, match="sends rows with missing values down every branch"):
        gt.fit(folder, "y", "id3", memory_limit=LIMIT, missing="blend")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pruning": "pre"}, "go together"),
        ({"validation": VALID}, "go together"),
        ({"pruning": "both", "validation": VALID}, "one of 'pre', 'post'"),
        ({"pruning": "pre", "validation": VALID, "ccp_alpha": 0.1}, "two ways to prune"),
        ({"pruning": "pre", "validation": "example:weather"}, "validation table: .* '好瓜'"),
        ({"pruning": "pre", "validation": {"好瓜": ["是"]}}, "validation table: .* needs the col"),
        ({"pruning": "pre", "validation": 0.3}, "validation table: Cannot read"),
        ({"algorithm": "c45", "pruning": "pre"}, "is an option of id3 and cart"),
        ({"algorithm": "c45", "missing": "branch"}, "one of 'blend', 'largest'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.fit(TRAIN, **{"algorithm": "id3", **options})


@pytest.mark.parametrize("command", ["fit", "report"])
def test_the_validation_table_is_never_overwritten(command, tmp_path, capsys):
    (path := tmp_path / "valid.csv").write_bytes(VALID.read_bytes())
    words = ["-a", "id3", "--pruning", "pre", "--validation", str(path), "-o", str(path)]
    with pytest.raises(SystemExit):
        main([command, str(TRAIN), *words])
    assert "Refusing" in capsys.readouterr().err and path.read_bytes() == VALID.read_bytes()


def test_a_row_that_stops_at_a_split_counts_in_choosing_alpha():
    random = np.random.default_rng(0)
    train, valid = training_rows(random, False, 0)[:40], training_rows(random, False, 0.1)
    dataset, _, settings = prepare(train, "y", "id3", {})
    with training_on(dataset, settings) as training:
        tree = training.placed(training.grow())
    rows, whole = read_labelled(valid, dataset.schema, tree.used_columns), gt.fit(train, "y", "id3")
    is_split = random.random((tree.n_nodes, 5)) < 0.9
    assert survivors(tree, is_split).sum() > 20
    for marks, errors in zip(
        is_split.T,
        errors_by_pruning(tree, arrivals(tree, rows), is_split, rows.schema.target_kind),
        strict=True,
    ):
        model = gt.Model(replace(whole.fitted, shape=cut(tree, marks)[0]))
        assert errors == sum(model.predict(valid) != [row["y"] for row in valid])
