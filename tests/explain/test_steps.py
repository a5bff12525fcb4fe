import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import gaintree as gt
from gaintree.api.options import prepare
from gaintree.document import Formulas
from gaintree.explain.competing_splits import node_candidates
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.params import criterion_for
from tests import shared_data
from tests.explain.test_agreement import training_rows
from tests.references import each_table

WEATHER = gt.example("weather")


def gains(step):
    return {c["column"]: round(c["gain"], 6) for c in step["candidates"]}


def test_weather_by_id3():
    steps = gt.steps(WEATHER, bins={"temperature": [70, 80], "humidity": [80]}).to_dicts()
    assert round(steps[0]["impurity"], 6) == 0.940286
    assert gains(steps[0]) == {
        "outlook": 0.246750,
        "temperature": 0.029223,
        "humidity": 0.090276,
        "windy": 0.048127,
    }
    splits = {tuple(s["path"]): (s["chosen"], gains(s)[s["chosen"]]) for s in steps if s["chosen"]}
    assert splits == {
        (): ("outlook", 0.246750),
        ("outlook = rain",): ("windy", 0.970951),
        ("outlook = sunny",): ("humidity", 0.970951),
    }


def test_glasses_names_its_ties_in_chinese():
    steps = gt.steps(gt.example("glasses"), lang="zh")
    assert gains(steps.to_dicts()[1]) == {"头发": 0.251629, "体型": 0.251629}
    assert steps[1].chosen == "头发" and "与 体型 并列" in steps[1].reason
    assert steps[2].prediction == "女" and "取值相同" in steps[2].reason
    assert r"H(D) = -\frac{2}{5} \log_2\frac{2}{5} - \frac{3}{5}" in steps.to_markdown()
    words = set(re.findall("[A-Za-z]+", str(steps)))
    assert words == {"ID", "H", "D", "A", "log", "Gain", "GainRatio", "SplitInfo"}


def calculated(formula):
    formula = re.sub(r"\) log2", ") * log2", formula).replace("×", "*").replace("²", "**2")
    return eval(formula, {"log2": math.log2})


def assert_the_best_cut_is_the_split(candidate):
    """The cuts are scored apart from the kernel, which must then have found their best."""
    if not candidate.cuts:
        return
    (best,) = (cut for cut in candidate.cuts if cut.is_best)
    assert best.gain == pytest.approx(candidate.gain, abs=1e-9)
    assert best.weighted_impurity == pytest.approx(candidate.weighted_impurity, abs=1e-9)
    assert best.branches[0].weight in [pytest.approx(b.weight) for b in candidate.branches]
    assert not (candidate.is_threshold and any(c.barred_by == "search" for c in candidate.cuts))


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("id3", {"max_depth": 3}),
        ("id3", {"criterion": "gain_ratio", "max_leaves": 9, "first_split": "h"}),
        ("id3", {"criterion": "gini", "missing": "blend", "max_depth": 2}),
        ("c45", {}),
        ("c45", {"missing": "largest", "class_weight": {"a": 2.5}, "max_leaves": 6}),
        ("cart", {"ccp_alpha": 0.01, "max_depth": 4}),
        ("cart", {"criterion": "entropy", "min_samples_leaf": 9, "bins": {"u": [-1, 0, 1]}}),
        ("cart", {"task": "regression", "ccp_alpha": "cv", "max_depth": 3}),
    ],
)
def test_the_work_adds_up(algorithm, options, gaps):
    rows = training_rows(np.random.default_rng(3), "task" in options, gaps)
    steps = gt.steps(rows, "y", algorithm, levels=4, lang="zh" if gaps else "en", **options)
    assert json.loads(json.dumps(steps.to_dicts())) == steps.to_dicts()
    for step in steps:
        for candidate in step.candidates:
            parts = [part for part in (*candidate.branches, candidate.set_aside) if part]
            assert sum(part.weight for part in parts) == pytest.approx(step.weight)
            assert candidate.is_chosen == (candidate.column == step.chosen)
            assert_the_best_cut_is_the_split(candidate)
        named = [candidate.column for candidate in step.candidates] + list(step.excluded)
        assert sorted(named) in ([], sorted(steps.final.schema.index_of))
        if step.chosen and (step.node or "first_split" not in options):
            assert step.candidates[0].column == step.chosen
    formulas = [line for b in steps.blocks() if isinstance(b, Formulas) for line in b.lines]
    assert len(formulas) > 20
    for line in formulas:
        _, working, result = line.split(" = ")
        assert calculated(working) == pytest.approx(float(result), abs=0.006), line
    assert steps.to_markdown().count("$$") == 2 * len(formulas)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_depth": 1}, "max_depth=1"),
        ({"max_leaves": 3}, "max_leaves=3"),
        ({"min_samples_leaf": 4}, "at least 8 rows"),
        ({"min_gain": 0.3}, "on outlook, gains 0.2467, which is below min_gain=0.3"),
        ({"algorithm": "cart", "min_impurity_decrease": 0.2}, "below min_impurity_decrease=0.2"),
    ],
)
def test_why_a_leaf_stopped(options, words):
    assert words in gt.steps(WEATHER, **options)[-1].reason


def test_why_a_column_or_a_cut_is_passed_over():
    table = {"x": [1, 2, 3, 4, 5, 6], "g": list("pppppq"), "z": [0] * 5 + [1], "y": list("abbbba")}
    root = gt.steps(table, min_samples_leaf=2)[0]
    assert root.excluded == {
        "g": "the branches would have 5, 1 rows, and each needs at least 2",
        "z": "no cut leaves at least 2 rows in each branch",
    }
    barred = [cut.barred_by for cut in root.candidates[0].cuts]
    assert barred == ["min_samples_leaf", None, None, None, "min_samples_leaf"]
    table = {"x": [1, 2, 3, 4, 5, 6], "z": [1, 1, 1, 1, 1, 2], "y": [9, 9, 1, 1, 1, 12.5]}
    root = gt.steps(table, "y", "cart", task="regression", monotone={"x": -1, "z": -1})[0]
    assert root.excluded == {"z": "every cut violates the monotone constraint"}
    assert root.candidates[0].cuts[-1].barred_by == "monotone"


def test_rows_keep_their_names_when_some_are_dropped():
    frame = pd.DataFrame(
        {"g": list("ppqqq"), "y": ["a", None, "b", "b", "a"], "n": [1, 1, 0, 2, 1]}
    )
    with pytest.warns(gt.GaintreeWarning):
        assert "D = {1, 4 (2), 5}" in str(gt.steps(frame, "y", weights="n"))
    named = frame.dropna().set_index(pd.Index([7, 8, 9, 12], name="case"))
    assert gt.steps(named, "y").to_dicts()[0]["members"] == [7, 8, 9, 12]
    assert gt.steps("example:penguins", "species", levels=1)[0].members == ()


def test_the_sequence_of_alphas_is_that_of_scikit_learn():
    frame = pd.read_csv(gt.example("lihang_regression"))
    page = str(gt.steps(frame, "y", "cart", ccp_alpha=0.01))
    rounds = re.findall(r"^  T\d+ +\d+ +(\(.*\)) +(\S+) +(\d+) +(\S+) *(\w*)$", page, re.MULTILINE)
    path = DecisionTreeRegressor().cost_complexity_pruning_path(frame[["x"]], frame["y"])
    for place, expected in ((1, path.ccp_alphas), (3, path.impurities)):
        assert [float(r[place]) for r in rounds] == pytest.approx(expected[1:], rel=1e-4)
    assert [calculated(r[0]) for r in rounds] == pytest.approx(path.ccp_alphas[1:], rel=1e-3)
    n_leaves = gt.fit(frame, "y", "cart", ccp_alpha=0.01).n_leaves
    assert [int(r[2]) for r in rounds if r[4] == "chosen"] == [n_leaves]


def test_xor():
    table = {"p": list("ffttfftt"), "q": list("ftftftft"), "y": list("abbaabba")}
    assert "the tree keeps growing" in gt.steps(table)[0].reason
    assert "any gain" in gt.steps(table, algorithm="c45")[0].reason


def test_what_c45_compared():
    table = {"g": list("ppppppqqqqq"), "y": list("aaaabbaabbb")}
    verdict = gt.steps(table, algorithm="c45")[0].pruning
    assert verdict.outcome == "leaf" and verdict.as_leaf < verdict.as_subtree + 0.1
    assert gt.fit(table, algorithm="c45").n_leaves == 1
    table["y"] = list("aaaaaaaaabb")
    assert gt.steps(table, algorithm="c45")[0].pruning[:3] == ("collapse", 2, 2)


def test_cost_complexity_verdicts_give_the_fitted_tree():
    rows = training_rows(np.random.default_rng(0), False, 0)
    steps = {s.node: s for s in gt.steps(rows, "y", "cart", ccp_alpha=0.015, levels=99)}
    reached = [0]
    for node in reached:
        if steps[node].pruning and steps[node].pruning.outcome == "keep":
            assert steps[node].pruning.as_subtree < steps[node].pruning.as_leaf
            reached += steps[node].children
    n_leaves = gt.fit(rows, "y", "cart", ccp_alpha=0.015).n_leaves
    assert 1 < len(reached) == 2 * n_leaves - 1 < len(steps)


def test_a_large_tree_shows_its_top_or_one_node():
    rows = training_rows(np.random.default_rng(0), False, 0)
    top = gt.steps(rows, "y", "cart")
    assert len(top) <= 40 < top.n_nodes and "--levels" in str(top)
    assert gt.steps(rows, "y", "cart", node=5).to_dicts() == [
        step for step in top.to_dicts() if step["node"] == 5
    ]
    for options, message in [
        ({"node": 10**6}, "no node 1,000,000"),
        ({"levels": 0}, "levels must be"),
        ({"lang": "fr"}, "lang must be"),
        ({"algorithm": "rules"}, "got 'rules'"),
    ]:
        with pytest.raises(gt.GaintreeError, match=message):
            gt.steps(rows, "y", **options)


@each_table(["labor", "soybean", "colic", "autos"])
@pytest.mark.parametrize(("algorithm", "options"), [("c45", {"prune": False}), ("cart", {})])
def test_the_best_candidate_is_the_split_that_fitting_made(name, algorithm, options, compiled):
    options = {**options, "task": "classification"}
    dataset, _, settings = prepare(shared_data.table(name), None, algorithm, options)
    fitted = fit_dataset(dataset, settings)
    splits = fitted.shape.n_children.nonzero()[0].tolist()
    assert len(splits) > 1
    found = node_candidates(dataset, settings, fitted, splits, top=1)
    assert sorted(found) == splits and all(best.is_chosen for (best,) in found.values())


@pytest.mark.parametrize("is_regression", [False, True])
def test_compacts_candidates_come_best_first(is_regression):
    rows = training_rows(np.random.default_rng(0), is_regression, 0.1)
    dataset, _, settings = prepare(rows, "y", "compact", {})
    found = node_candidates(dataset, settings, fit_dataset(dataset, settings), [0], top=3)[0]
    assert found[0].score >= found[1].score >= found[2].score


@each_table(["labor", "colic", "autoMpg"])
def test_the_split_that_was_made_is_always_a_candidate(name, compiled):
    dataset, _, settings = prepare(shared_data.table(name), None, "compact", {})
    fitted = fit_dataset(dataset, settings)
    tree, costs = fitted.shape, fitted.outcomes.costs(criterion_for(settings))
    found = node_candidates(dataset, settings, fitted, tree.n_children.nonzero()[0], top=1)
    for node, candidates in found.items():
        (own,) = (candidate for candidate in candidates if candidate.is_chosen)
        assert own.column == fitted.schema.columns[tree.column[node]].name
        drop = costs[node] - costs[tree.children(node)].sum()
        assert own.gain == pytest.approx(drop / fitted.outcomes.weight[node])
