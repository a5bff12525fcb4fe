"""Conditions and numbers as every view words them."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.explain.reasons import reasons
from gaintree.model.formatting import leaves_text, show, show_amount, show_estimate
from gaintree.model.text.labels import fallback_text
from gaintree.table import read_cells, read_table

PLANS = {
    "plan": ["monthly"] * 8 + ["one year", "two year"] * 2,
    "months": [1, 2, 3, 4, 5, 20, 21, 22, 1, 2, 3, 4],
    "y": list("aaaaabbbcccc"),
}


def test_rules_speak_as_the_tree_does_and_records_stay_exact():
    rules = gt.fit(PLANS, algorithm="cart").rules()
    assert rules[0].premise == "plan = monthly and months <= 12.5"
    assert str(rules).count("missing") == 1 and "the branch with the most training rows" in str(
        rules
    )
    assert rules.to_dicts()[0]["conditions"] == [
        "plan not in {one year, two year} or missing",
        "months <= 12.5 or missing",
    ]
    assert "or missing) and (months <= 12.5 or missing)" in rules.to_csv()


def test_alternatives_keep_their_brackets_in_every_view():
    table = PLANS | {"months": [None, *PLANS["months"][1:]]}
    model = gt.fit(table, algorithm="cart")
    for view in (model.rules(), gt.evaluate(model, table), gt.steps(table, algorithm="cart")):
        assert "plan = monthly and (months <= 12.5 or missing)" in str(view)


def test_a_reason_says_when_a_value_had_no_branch_of_its_own():
    model = gt.fit(PLANS, algorithm="cart")
    table = read_table({"plan": ["monthly", None], "months": [None, 3]})
    cells = read_cells(table, model.fitted.schema, model.fitted.used_columns)
    lines = reasons(model.predictor, table, cells, model.predictor.route(cells))
    assert [line.partition(" ->")[0] for line in lines] == [
        "plan = monthly; months is missing (treated as <= 12.5)",
        "plan is missing (treated as monthly); months = 3 (<= 12.5)",
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"algorithm": "id3"}, "gets the node's prediction"),
        ({"algorithm": "c45"}, "weighted average"),
        ({"algorithm": "c45", "missing": "largest"}, "most training rows"),
        ({"algorithm": "cart", "class_weight": {"c": 9}}, "most weight"),
    ],
)
def test_each_learner_says_where_other_values_go(options, words):
    assert words in fallback_text(gt.fit(PLANS, **options).fitted)


def test_a_category_without_rows_at_a_node_keeps_its_rule():
    table = {"g": list("uuuuvvv"), "x": list("ppqqpqr"), "y": list("aabbccc")}
    rules = gt.fit(table, algorithm="id3", first_split="g").rules()
    assert "4. otherwise, if g = u and x = r then" in str(rules)
    assert "5." not in str(rules) and len(rules.to_dicts()) == 5


@pytest.mark.parametrize("text", ["a)", "(0-5]", "or b", "x not", "a -> b", "a; b", "甲 且 乙"])
def test_text_that_could_be_misread_is_quoted(text):
    assert show(text) == f'"{text}"'
    assert show("Bank transfer (automatic)") == "Bank transfer (automatic)"


def test_numbers_have_one_form():
    numbers = [81912.4, 356212.0, 99999.7, 9999.99, 1234.56, -0.00008, 1e-12]
    assert list(map(show_estimate, numbers)) == [
        "81,912", "356,212", "100,000", "10,000", "1,234.6", "-0.00008", "1e-12",
    ]  # fmt: skip
    assert show_amount(0.00008) == "0.00008"
    assert [leaves_text(n) for n in (1, 1.5, np.int64(2000))] == [
        "1 leaf",
        "1.5 leaves",
        "2,000 leaves",
    ]
