"""Explanations, reasons and printed rules against `predict`, on awkward rows."""

import csv
import io
import re

import numpy as np
import pytest

import gaintree as gt
from gaintree.explain.reasons import reasons
from gaintree.model.formatting import show, show_estimate
from gaintree.model.text.labels import premise_text
from gaintree.table import read_cells, read_table
from tests.explain.printed import parse

LEVELS = ["p", "q", "a, b", "kid's", "x and y", "missing"]
ODD = 'R&D <"k">'
LEARNERS = [
    ("compact", {}),
    ("compact", {"task": "regression"}),
    ("id3", {}),
    ("id3", {"bins": {"u": [-0.5, 0, 0.5]}, "max_depth": 3}),
    ("c45", {}),
    ("c45", {"prune": False, "missing": "largest", "bins": {"u": [-0.5, 0, 0.5]}}),
    ("c45", {"prune": False, "costs": {("a", "b"): 4}}),
    ("cart", {"bins": {"u": [-0.5, 0, 0.5]}}),
    ("cart", {"task": "regression", "max_depth": 4}),
    ("rules", {}),
    ("rules", {"bins": {"u": [-0.5, 0, 0.5]}}),
]


def training_rows(random, is_regression, gaps):
    rows = []
    for _ in range(120):
        u, v, g, h = random.normal(), random.integers(6), random.integers(6), random.integers(3)
        signal = u + v / 3 + g % 3 - 2 * (h == 1) + random.normal() / 2
        row = {"u": round(u, 1), "v": int(v), ODD: LEVELS[g], "h": "rst"[h]}
        row = {name: None if random.random() < gaps else value for name, value in row.items()}
        rows.append({**row, "y": signal if is_regression else "abc"[np.digitize(signal, [0.5, 2])]})
    return rows


def exact_text(rules):
    """The conditions of the CSV, set out as printed rules."""
    records = csv.DictReader(io.StringIO(rules.to_csv(raw=True)))
    starts = [f"if {r['conditions']} then" if r["conditions"] else "always" for r in records]
    return "\n".join(
        f"1. {start} y = {rule.answer}  []"
        for start, rule in zip(starts, (*rules, *rules.otherwise), strict=True)
    )


def awkward_rows(random, text):
    numbers = [float(n) for n in re.findall(r"-?\d+\.?\d*", re.sub(r"\[.*|(?m:^\d+\.)", "", text))]
    numbers += [0.0, *np.nextafter(numbers, np.inf).tolist()]
    pools = {"u": numbers, "v": numbers, ODD: [*LEVELS, "new"], "h": [*"rst", "new"]}
    return [
        {
            name: None if random.random() < 0.15 else pool[random.integers(len(pool))]
            for name, pool in pools.items()
        }
        for _ in range(100)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("algorithm", "options"), LEARNERS)
def test_every_account_of_a_row_agrees_with_predict(algorithm, options, seed):
    random, is_regression = np.random.default_rng(seed), "task" in options
    training = training_rows(random, is_regression, gaps=0.08 * seed)
    model = gt.fit(training, "y", algorithm, **options)
    rules, text = model.rules(), exact_text(model.rules())
    assert len(rules) == model.n_leaves > 1
    rows, printed = awkward_rows(random, text), parse(text)
    seen = {name: {row[name] for row in training} for name in rows[0]}
    seen["u"] = {row["u"] for row in rows}
    table = read_table(rows)
    cells = read_cells(table, model.fitted.schema, model.fitted.used_columns)
    routed = model.predictor.route(cells)
    lines, records = reasons(model.predictor, table, cells, routed), rules.to_dicts()
    for place, (row, answer) in enumerate(zip(rows, model.predict(rows).tolist(), strict=True)):
        explanation = model.explain(row)
        assert explanation.prediction == answer
        assert all(test.value == row[test.column] for test in explanation.tests)
        assert explanation.is_blended == (place in routed.blended)
        shown = show_estimate(answer) if is_regression else show(answer)
        assert f"-> {shown} (" in lines[place]
        if explanation.is_blended:
            assert sum(ending.share for ending in explanation.endings) == pytest.approx(1)
            for label, rate in explanation.probabilities.items():
                parts = (e.share * e.counts[label] / e.weight for e in explanation.endings)
                assert sum(parts) == pytest.approx(rate)
            assert "blend" in lines[place]
            continue
        met = [number for number, (holds, _) in enumerate(printed) if holds(row, seen)]
        assert len(met) == 1 or algorithm == "rules", (row, met)
        assert printed[met[0]][1] == shown
        assert records[met[0]]["node"] == explanation.endings[0].node == routed.nodes[place]
        for test in explanation.tests:
            value = "is missing" if test.value is None else f"= {show(test.value)}"
            assert f"{show(test.column)} {value}" in lines[place]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("algorithm", "options"), LEARNERS)
def test_printed_rules_name_their_own_rows_and_no_others(algorithm, options, seed):
    random = np.random.default_rng(seed)
    training = training_rows(random, "task" in options, gaps=0.08 * seed)
    model = gt.fit(training, "y", algorithm, **options)
    rules, printed = model.rules(), parse(str(model.rules()))
    nodes = [record["node"] for record in rules.to_dicts()]
    assert [premise_text(model.fitted, rule.node) for rule in rules] == [r.premise for r in rules]
    assert seed or not re.search("or missing|is missing|unseen", "".join(map(str, rules)))
    rows = training + awkward_rows(random, exact_text(rules))
    seen = {name: {row[name] for row in training} for name in training[0]}
    for place, (row, node) in enumerate(zip(rows, model.apply(rows), strict=True)):
        met = [nodes[at] for at, (holds, _) in enumerate(printed) if holds(row, seen)]
        if algorithm == "rules":
            assert met[0] == node
        elif place < len(training) and not (algorithm == "c45" and seed):  # it spreads rows
            assert met == [node]
        elif not model.explain(row).is_blended:
            assert met in ([], [node])
