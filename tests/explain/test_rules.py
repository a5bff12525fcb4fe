import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main
from gaintree.model.condition import CategorySet, Interval
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.learners import LEARNERS
from gaintree.model.outcomes import ClassOutcomes
from tests import shared_data

WEATHER = gt.example("weather")
ROW = {"outlook": "sunny", "temperature": 60, "humidity": 70, "windy": False}


def test_support_confidence_and_lift():
    rules = gt.fit(WEATHER, algorithm="id3", max_depth=1).rules()
    assert [(r.premise, r.prediction, r.support) for r in rules] == [
        ("outlook = overcast", "yes", 4),
        ("outlook = rain", "yes", 5),
        ("outlook = sunny", "no", 5),
    ]
    assert (rules[2].confidence, rules[2].lift) == pytest.approx((0.6, 0.6 / (5 / 14)))
    assert [rule.node for rule in rules.otherwise] == [0]


def test_a_printed_threshold_keeps_its_digits():
    table = {"x": [n * 1e-5 for n in range(1, 7)], "y": list("aaabbb")}
    threshold = float(gt.fit(table, algorithm="cart").rules()[1].premise.split()[2])
    assert sum(x > threshold for x in table["x"]) == 3


def test_missingness_is_named():
    table = {"x": [1, 2, 3, 4, None, None], "y": list("aaaabb")}
    model = gt.fit(table, algorithm="cart")
    assert [rule.premise for rule in model.rules()] == ["x is not missing", "x is missing"]
    assert "  x is missing\n" in str(model.explain({"x": None}))


def test_dates_read_as_dates():
    table = {"day": [f"2024-01-0{n}" for n in range(1, 7)], "y": list("aaabbb")}
    model = gt.fit(table, algorithm="id3")
    assert model.rules()[0].premise == "day <= 2024-01-03"
    assert "day = 2024-01-05, so day > 2024-01-03" in str(model.explain({"day": "2024-01-05"}))


def test_rows_and_weight_are_shown_apart():
    model = gt.fit(WEATHER, algorithm="id3", class_weight={"no": 5})
    assert "[support 3, weight 15," in str(model.rules())
    assert "3 rows, weight 15" in str(model.explain({**ROW, "humidity": 95}))


def test_a_lone_leaf():
    model = gt.fit({"x": [1, 2], "y": ["a", "a"]})
    assert str(model.rules()[0]).startswith("always y = a")
    assert model.explain({}).prediction == "a"


def test_depth_does_not_lengthen_rules(compiled):
    model = gt.fit({"x": np.arange(2400), "y": list("aabb") * 600}, algorithm="cart")
    assert model.depth > 1000
    assert {len(rule.conditions) for rule in model.rules()} == {1}
    assert model.explain({"x": 2398}).prediction == "b"


@pytest.mark.shared_data("credit-g")
def test_repeated_tests_merge(compiled):
    model = gt.fit(shared_data.table("credit-g"), algorithm="cart")
    assert max(len(rule.conditions) for rule in model.rules()) < model.depth
    assert sum(rule.support for rule in model.rules()) == 1000


def test_users_text_stays_text():
    table = {"=<b>x</b>": ["<i>", "\x1b[2J"] * 4, "y": ["=1+1", "$a$"] * 4}
    model = gt.fit(table, algorithm="id3")
    results = model.rules(), model.explain({"=<b>x</b>": "<i>"}), gt.rank(table), gt.steps(table)
    for result in results:
        assert "\x1b" not in str(result)
        assert "<b>" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
        prose = [line for line in result.to_markdown().splitlines() if line[:4] != "    "]
        assert not any("<b>" in line.replace("\\<", "") or "$a$" in line for line in prose)
    for result in (model.rules(), gt.rank(table)):
        cells = [cell for row in csv.reader(io.StringIO(result.to_csv())) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
        assert any("=<b>x</b>" in cell for cell in cells)


@pytest.mark.parametrize(
    "row",
    [ROW, [ROW], list(ROW.values()), pd.Series(ROW), pd.DataFrame([ROW]), pl.DataFrame([ROW])],
)
def test_one_row_in_any_form(row):
    explanation = gt.fit(WEATHER, algorithm="c45").explain(row)
    assert [(t.value, t.condition) for t in explanation.tests] == [
        ("sunny", "outlook = sunny"),
        (70, "humidity <= 75"),
    ]


def test_explain_refuses_what_predict_would():
    model = gt.fit(WEATHER, algorithm="c45")
    with pytest.raises(gt.GaintreeError, match="one row"):
        model.explain([ROW, ROW])
    for row in ({"outlook": "sunny"}, {}):
        with pytest.raises(gt.GaintreeError, match="humidity"):
            model.explain(row)


def test_a_blend_shows_its_shares():
    text = str(gt.fit(WEATHER, algorithm="c45").explain({**ROW, "humidity": None}))
    assert "40% as if humidity <= 75" in text and "60% as if humidity > 75" in text
    assert "no 60%, yes 40%" in text


def test_an_unseen_value_is_named_once():
    model = gt.fit(WEATHER, algorithm="cart")
    with pytest.warns(gt.GaintreeWarning, match="foggy") as notices:
        text = str(model.explain({**ROW, "outlook": "foggy"}))
    assert len(notices) == 1 and "outlook = foggy, never seen in training" in text


def test_a_rule_list():
    schema = gt.fit(WEATHER).fitted.schema
    humid, windy = Interval(2, low=80.0), CategorySet(3, frozenset({1}))
    counts = np.array([[3.0, 2], [1, 3], [1, 4]])
    shape = RuleList(((humid,), (windy,), ()), ClassOutcomes.of_counts(counts, counts.sum(axis=1)))
    model = gt.Model(Fitted(schema, shape, LEARNERS["rules"]))
    assert str(model.rules()).splitlines()[1:] == [
        "1. if humidity > 80 then play = no  [support 5, confidence 60%, lift 1.68; yes: 40%]",
        "2. if windy = true then play = yes  [support 4, confidence 75%, lift 1.17; yes: 75%]",
        "3. otherwise play = yes  [support 5, confidence 80%, lift 1.24; yes: 80%]",
        "A missing value, or a category not seen in training, does not satisfy any condition.",
    ]
    text = str(model.explain({"humidity": None, "windy": True}))
    assert "rule 1 does not match: it needs humidity > 80, but humidity is missing" in text
    assert "rule 2 matches" in text


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(arguments))
    return stopped.value.code, *capsys.readouterr()


def test_commands(capsys, tmp_path):
    path = str(tmp_path / "m.json")
    gt.fit(WEATHER, algorithm="c45").save(path)
    assert "if outlook = sunny and humidity <= 75 then play = yes" in run(capsys, "rules", path)[1]
    listed = csv.DictReader(io.StringIO(run(capsys, "rules", path, "--csv")[1]))
    assert [rule["prediction"] for rule in listed] == ["yes", "yes", "no", "yes", "no"]
    code, printed, said = run(capsys, "rules", path, "--csv", "--json")
    assert (code, printed) == (2, "") and "only one of --json and --csv" in said
    assert "humidity = 85 (> 75) -> no" in run(capsys, "predict", path, str(WEATHER), "--why")[1]
    assert run(capsys, "rank", "example:churn", "--json")[1].startswith('[{"column": "活跃度"')
    assert "信息增益" in run(capsys, "steps", "example:glasses", "--lang", "zh")[1]
    assert (
        '"chosen": "outlook"' in run(capsys, "steps", "example:weather", "-a", "c45", "--json")[1]
    )
