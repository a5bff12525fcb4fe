"""Every view gives the same rates, and they are those of the rows and of `predict_proba`."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import gaintree as gt
from gaintree.cli.show import summary_lines
from gaintree.exports.pictures.node_labels import Cards
from gaintree.model.formatting import show_estimate, show_share


def table_of(kind):
    random = np.random.default_rng(0)
    u, v = random.integers(0, 5, (2, 500))
    signal = u + v + random.normal(size=500) * 1.5
    targets = {
        "two": np.where(signal > 5.5, "left", "stayed"),
        "many": np.array(["low", "mid", "left"])[np.digitize(signal, [3, 5.5])],
        "number": signal,
    }
    return {"u": u, "v": v, "y": targets[kind]}


def whole_views(model):
    svg = " ".join(ElementTree.fromstring(gt.export(model, "svg")).itertext())
    return [str(model), gt.export(model, "markdown"), gt.export(model, "mermaid"), svg]


def leaves(model, table):
    """Per leaf: its rule, a row in it, which rows are in it, and every view's text."""
    nodes, rules = model.apply(table), model.rules()
    views = [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), view) for view in whole_views(model)]
    assert len(rules) > 1
    for rule in rules:
        here = nodes == rule.node
        row = {name: table[name][here][0].item() for name in "uv"}
        yield rule, row, here, [*views, str(model.explain(row))]


@pytest.mark.parametrize("algorithm", ["compact", "rules", "cart"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [("two", {}), ("two", {"class_weight": {"left": 4}}), ("many", {"positive": "left"})],
)
def test_the_class_of_interest(algorithm, kind, options):
    table = table_of(kind)
    model, n_differing = gt.fit(table, "y", algorithm, max_leaves=8, **options), 0
    for rule, row, here, views in leaves(model, table):
        labels = table["y"][here]
        seen, expected = show_share(np.mean(labels == "left")), show_share(rule.expected)
        assert rule.confidence == pytest.approx(np.mean(labels == rule.prediction))
        assert rule.lift == pytest.approx(rule.confidence / np.mean(table["y"] == rule.prediction))
        answered = model.explain(row).probabilities["left"]
        factor = options.get("class_weight", {"left": 1})["left"]
        assert rule.expected == pytest.approx(answered / (answered + factor * (1 - answered)))
        assert all(f"left: {seen} of {here.sum()} rows" in view for view in views)
        assert f"left: {seen}" in str(rule)
        if seen != expected:
            n_differing += 1
            assert all(f"{expected} expected" in view for view in (*views, str(rule)))
    assert bool(n_differing) == ("expected" in str(model)) == (algorithm != "cart")
    accuracy = show_share(np.mean(model.predict(table) == table["y"]))
    assert f"accuracy: {accuracy}" in summary_lines(model)[0]


def test_splits_give_the_rate_too():
    table = table_of("two")
    model = gt.fit(table, "y", "cart", max_depth=2)
    top = model.to_dict()
    here = table[top["column"]] <= top["branches"][0]["value"]
    words = f"{show_share(np.mean(table['y'][here] == 'left'))} of {here.sum()} rows"
    assert all(words in view for view in whole_views(model))
    assert words in str(model.explain({"u": 0, "v": 0}))


def test_without_one_the_rate_is_the_answers():
    table = table_of("many")
    for rule, _, here, views in leaves(gt.fit(table, "y"), table):
        seen = show_share(np.mean(table["y"][here] == rule.prediction))
        assert all(f"{seen} of {here.sum()} rows" in view for view in views)
        assert show_share(rule.expected) in str(rule)


def test_means():
    table = table_of("number")
    for rule, _, here, views in leaves(gt.fit(table, "y", max_leaves=8), table):
        seen, expected = show_estimate(table["y"][here].mean()), show_estimate(rule.prediction)
        assert f"mean: {seen} observed, {expected} expected" in str(rule)
        for view in views:
            assert expected in view and f"mean {seen} in {here.sum()} rows" in view
            assert f"{expected} expected" not in view  # the prediction is that very number
        assert f"-> {expected} (mean {seen} in {here.sum()} rows)" in views[0]


def test_a_higher_rate_is_shaded_darker_whatever_the_answer():
    model = gt.fit(table_of("two"), "y", max_leaves=8)
    cards, rates = Cards(model.fitted), model.fitted.rates().expected
    shades = [cards.card(node).shade for node in rates.argsort().tolist()]
    lightness = [sum(bytes.fromhex(shade[1:])) for shade in shades]
    assert lightness == sorted(lightness, reverse=True) and len(set(shades)) > 5
    assert all(shade in gt.export(model, form) for shade in shades for form in ("dot", "mermaid"))


def test_a_class_that_is_a_number_is_called_one():
    model = gt.fit({"x": [1, 2, 3], "y": [0, 0, 1]}, "y", "cart", task="classification")
    assert "-> 0 (class 1: 0% of 2 rows)" in str(model)
