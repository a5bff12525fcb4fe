"""The learners against J48, Id3, rpart and scikit-learn."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree as gt
from tests import shared_data
from tests.learn.obvious import cost
from tests.references import TABLES_WITH, each_table

pytestmark = pytest.mark.usefixtures("compiled")


def fit(name, algorithm, **options):
    task = shared_data.about(name)["task"]
    return gt.fit(shared_data.table(name), algorithm=algorithm, task=task, **options)


def rows_passing(column, branch):
    op, value = branch["op"], branch["value"]
    if op in ("=", "in"):
        return np.isin(column, value)
    return {"<=": np.less_equal, "<": np.less, ">": np.greater, ">=": np.greater_equal}[op](
        column, value
    )


@pytest.mark.parametrize("kind", ["j48", "j48-unpruned"])
@each_table(TABLES_WITH["j48"])
def test_c45_equals_j48(name, kind):
    reference = shared_data.reference(name, kind)
    model = fit(name, "c45", min_gap=1e-5, prune=kind == "j48")
    pairs = [(model.to_dict(), reference["tree"])]
    for ours, theirs in pairs:
        assert ours.get("column") == theirs.get("column")
        assert ours["weight"] == pytest.approx(theirs["weight"], abs=1e-6, rel=0)
        if "column" not in theirs:
            assert ours["label"] == theirs["label"]
            assert ours["errors"] == pytest.approx(theirs["errors"], abs=1e-6)
            continue
        filled = [branch for branch in theirs["branches"] if branch["node"]["weight"] > 0]
        for mine, other in zip(ours["branches"], filled, strict=True):
            assert (mine["op"], mine["value"]) == (other["op"], other["value"])
            pairs.append((mine["node"], other["node"]))
    assert model.n_leaves == reference["nonempty_leaves"]
    assert model.predict(shared_data.table(name)).tolist() == reference["predictions"]


@each_table(["adult", "letter", "soybean", "hypothyroid", "segment"])
def test_c45_needs_no_gap_where_values_are_far_apart(name):
    assert fit(name, "c45").to_dict() == fit(name, "c45", min_gap=1e-5).to_dict()


def assert_makes_every_split(name, reference, criterion, algorithm, **options):
    """Where our split differs it must be a tie; the comparison then restarts below theirs."""
    frame, task = shared_data.table(name), shared_data.about(name)["task"]
    columns = {c.name: c.to_physical().to_numpy() for c in frame}
    target = columns[frame.columns[-1]]

    def parts(node, rows):
        column = frame[node["column"]]
        found = {}
        for branch in node["branches"]:
            if column.dtype == pl.Enum:
                levels = column.dtype.categories.to_list()
                codes = [levels.index(value) for value in np.atleast_1d(branch["value"])]
                branch = branch | {"value": codes}
            passing = rows[rows_passing(columns[column.name][rows], branch)]
            if len(passing):
                found[passing.tobytes()] = passing, branch["node"]
        return found

    todo = [(None, reference["tree"], np.arange(len(frame)))]
    for ours, theirs, rows in todo:
        if "column" not in theirs:
            continue
        ours = ours or gt.fit(frame[rows], algorithm=algorithm, task=task, **options).to_dict()
        mine, other = parts(ours, rows), parts(theirs, rows)
        if mine.keys() != other.keys():
            costs = [
                sum(cost(criterion, target[part], np.ones(len(part))) for part, _ in split.values())
                for split in (mine, other)
            ]
            assert costs[0] == pytest.approx(costs[1], rel=1e-10, abs=1e-10)
        for key, (part, node) in other.items():
            todo.append((mine[key][1] if key in mine else None, node, part))
    n_leaves_reached = sum("column" not in theirs for _, theirs, _ in todo)
    assert n_leaves_reached == reference["nonempty_leaves"] > 1


@each_table(TABLES_WITH["id3"])
def test_id3_makes_every_split_of_weka(name):
    assert_makes_every_split(name, shared_data.reference(name, "id3"), "entropy", "id3")


@each_table(TABLES_WITH["rpart"])
def test_cart_makes_every_split_of_rpart(name):
    criterion = "gini" if shared_data.about(name)["task"] == "classification" else "squared_error"
    reference = shared_data.reference(name, "rpart")
    limits = {"min_samples_split": 20, "min_samples_leaf": 7}
    assert_makes_every_split(name, reference, criterion, "cart", **limits)


@pytest.mark.parametrize(
    ("options", "is_weighted"),
    [
        *product([{"max_depth": 5}, {"ccp_alpha": 0.003}, {"max_leaves": 17}, {}], [False, True]),
        ({"min_samples_leaf": 25}, False),  # with weights, theirs counts rows and ours weight
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("gini", 2), ("entropy", 2), ("gini", 7), ("entropy", 7), ("squared_error", 0)],
)
def test_cart_equals_scikit_learn(criterion, n_classes, options, is_weighted):
    random = np.random.default_rng(n_classes)
    table = random.normal(size=(12_000, 6)).round(5).astype(np.float32)  # they need gaps of 1e-7
    table[:, 4:] = np.round(table[:, 4:] * [3, 40])
    target = np.sin(2 * table[:, 0]) + table[:, 1] * table[:, 2] + table[:, 4] / 5
    target = target + random.normal(size=len(table)) / 2
    if n_classes:
        target = np.digitize(target, np.quantile(target, np.arange(1, n_classes) / n_classes))
    weights = random.uniform(0.2, 2, len(table)) if is_weighted else np.ones(len(table))
    named = {name.replace("max_leaves", "max_leaf_nodes"): value for name, value in options.items()}
    peer = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    theirs = peer(criterion=criterion, random_state=0, **named).fit(table, target, weights).tree_
    model = gt.fit(table, target, "cart", criterion=criterion, weights=weights, **options)

    n_compared, todo = 0, [(model.to_dict(), 0, np.arange(len(table)))]
    for ours, node, rows in todo:
        is_pure = np.ptp(target[rows]) == 0  # rounding makes them split some pure nodes
        assert ("column" in ours) == (theirs.feature[node] >= 0 and not is_pure)
        if "column" not in ours:
            continue
        left = table[rows, int(ours["column"][1:])] <= np.float64(ours["branches"][0]["value"])
        their_left = table[rows, theirs.feature[node]] <= theirs.threshold[node]
        if (left != their_left).any():
            costs = [
                sum(cost(criterion, target[part], weights[part]) for part in (rows[s], rows[~s]))
                for s in (left, their_left)
            ]
            assert costs[0] == pytest.approx(costs[1], rel=1e-9, abs=1e-9)
            continue
        n_compared += 1
        todo.append((ours["branches"][0]["node"], theirs.children_left[node], rows[left]))
        todo.append((ours["branches"][1]["node"], theirs.children_right[node], rows[~left]))
    assert n_compared >= 0.5 * (theirs.n_leaves - 1) > 0
