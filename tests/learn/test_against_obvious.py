"""Each learner against its slow twin, on random tables with gaps and weights."""

import math

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn import training as context
from gaintree.learn.growth import grower, presort
from gaintree.learn.learners.c45 import pruning as c45_pruning
from tests.learn import obvious

pytestmark = pytest.mark.usefixtures("either_mode", "any_layout")
SEEDS = range(8)


@pytest.fixture(params=["one thread, sorted", "two threads, counted", "two threads, sorted"])
def any_layout(request, monkeypatch):
    """Take small tables down the paths that large ones take."""
    if "two threads" in request.param:
        monkeypatch.setattr(context, "count_threads", lambda _: 2)
        monkeypatch.setattr(context, "MIN_CELLS_FOR_POOL", 0)
        monkeypatch.setattr(grower, "MIN_CELLS_FOR_THREADS", 0)
        monkeypatch.setattr(grower, "MIN_CELLS_TO_SHARE_A_NODE", 0)
        monkeypatch.setattr(c45_pruning, "MIN_ROWS_FOR_THREADS", 0)
        monkeypatch.setattr(grower, "CELLS_PER_CALL", 1)
        monkeypatch.setattr(grower, "CELLS_PER_LONE_CALL", 1)
    if "counted" in request.param:
        monkeypatch.setattr(presort, "MIN_ROWS_TO_COUNT_NUMBERS", 0)
        monkeypatch.setattr(presort, "ENTRY_BITS", 0)
    else:
        monkeypatch.setattr(presort, "MAX_CODED_VALUES", 0)


def random_table(seed, n_classes):
    random = np.random.default_rng([seed, n_classes])
    n_rows = 150 if seed == 0 else int(random.integers(8, 60))
    table = {
        "real": random.normal(size=n_rows).round(2).tolist(),
        "group": random.choice(list("pqr"), n_rows).tolist(),
        "whole": random.integers(-2, 4, n_rows).tolist(),
        "many": random.choice(list("stuvwx"), n_rows).tolist(),
    }
    signal = np.array(table["real"]) + np.array(table["whole"]) / 3 + random.normal(size=n_rows) / 2
    signal += (np.array(table["group"]) == "q") - 1.0 * np.isin(table["many"], ["s", "v"])
    for values in table.values():
        for row in np.flatnonzero(random.random(n_rows) < random.choice([0, 0.1, 0.3])):
            values[row] = None
    if n_classes:
        signal = np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))
    weights = [np.ones(n_rows), random.integers(1, 4, n_rows), random.uniform(0.1, 2, n_rows)]
    weights = weights[seed % 3] / (weights[2].mean() if seed % 3 == 2 else 1)
    return table, signal, weights


def fit(table, target, weights, algorithm, **options):
    task = "regression" if target.dtype == float else "classification"
    kinds = {"categorical": ["group", "many"], "numeric": ["real", "whole"]}
    return gt.fit(table, target, algorithm, weights=weights, task=task, **kinds, **options)


def assert_same(model, table, expected):
    """Same tests and weights; without blending, the same rows at every leaf too."""
    ends, pairs = model.apply(table), [(model.to_dict(), expected)]
    for ours, node in pairs:
        assert ours.get("column") == node.column
        assert ours["weight"] == pytest.approx(node.weight)
        if not node.children:
            if model.algorithm != "c45":
                assert set(np.flatnonzero(ends == ours["id"])) == set(node.rows)
            continue
        children = list(node.children.values()) if model.algorithm == "c45" else node.children
        if node.threshold is not None:
            value = ours["branches"][0]["value"]
            assert (math.inf if value is None else value) == pytest.approx(node.threshold)
        elif model.algorithm == "cart":
            first = ours["branches"][0]["value"][0]
            values = table[node.column]
            children = sorted(children, key=lambda c: first not in {values[row] for row in c.rows})
        pairs += zip([branch["node"] for branch in ours["branches"]], children, strict=True)


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio", "gini"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_id3(n_classes, criterion):
    for seed in SEEDS:
        table, target, weights = random_table(seed, n_classes)
        min_leaf = 3 if seed > 5 else 0
        twin = (obvious.RatioID3 if criterion == "gain_ratio" else obvious.ID3)(
            table, target, "gini" if criterion == "gini" else "entropy", min_leaf
        )
        model = fit(
            table, target, weights, "id3", criterion=criterion, min_samples_leaf=min_leaf or 1
        )
        assert_same(model, table, twin.grow(dict(enumerate(weights))))


@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 2), ("entropy", 4), ("squared_error", 0)]
)
def test_cart(criterion, n_classes):
    for seed in SEEDS:
        table, target, weights = random_table(seed, n_classes)
        min_leaf, max_depth = (3 if seed > 5 else 0), (3 if seed == 0 else None)
        twin = obvious.CART(table, target, criterion, min_leaf, max_depth)
        limits = {"min_samples_leaf": min_leaf or 1, "max_depth": max_depth}
        model = fit(table, target, weights, "cart", criterion=criterion, **limits)
        assert_same(model, table, twin.grow(dict(enumerate(weights))))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_c45(n_classes):
    for seed in SEEDS:
        table, target, weights = random_table(seed, n_classes)
        min_leaf, confidence = (1, 0.1) if seed > 5 else (2, 0.25)
        twin = obvious.C45(table, target, n_classes, weights.sum(), min_leaf, confidence)
        options = {"min_samples_leaf": min_leaf, "confidence": confidence}
        collapsed = twin.collapse(twin.grow(dict(enumerate(weights))))
        assert_same(fit(table, target, weights, "c45", prune=False, **options), table, collapsed)
        assert_same(fit(table, target, weights, "c45", **options), table, twin.prune(collapsed))
