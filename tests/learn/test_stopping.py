"""The least gain and the weakest links, against scikit-learn and against the worked steps."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree as gt
from gaintree.api.options import prepare
from gaintree.learn.fitting import fit_dataset
from gaintree.learn.growth.params import criterion_for
from gaintree.learn.pruning.cost_complexity import optimal_splits, weakest_links
from gaintree.model.subtree_sums import sum_over_leaves


def table(criterion):
    """Weights vary, so no splits tie. They are whole, or rounding has sklearn split pure nodes."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=(150, 3)).astype(np.float32)
    y = x[:, 0] + x[:, 1] ** 2 + rng.normal(size=150)
    is_regression = criterion == "squared_error"
    kind = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
    return x, y if is_regression else np.digitize(y, [0, 1.5]), rng.integers(1000, 2000, 150), kind


def route(step):
    return tuple(test.strip("()") for test in step.path)


def grown(x, y, algorithm, **options):
    dataset, _, settings = prepare(x, y, algorithm, options)
    tree = fit_dataset(dataset, settings).shape
    return tree, tree.outcomes.costs(criterion_for(settings))


@pytest.mark.parametrize("criterion", ["gini", "log_loss", "squared_error"])
def test_least_decrease_and_weakest_links_are_scikit_learns(criterion):
    x, y, weights, kind = table(criterion)
    options = {"criterion": criterion, "min_impurity_decrease": 0.012}
    theirs = kind(**options, random_state=0).fit(x, y, weights)
    ours = gt.fit(x, y, "cart", weights=weights, **options)
    assert 3 < ours.n_leaves == theirs.get_n_leaves()
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x))

    options = {"criterion": criterion, "max_depth": 5}
    path = kind(**options, random_state=0).cost_complexity_pruning_path(x, y, weights)
    links = weakest_links(*grown(x, y, "cart", weights=weights, **options))
    np.testing.assert_allclose(links.alphas, path.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(links.impurities, path.impurities, atol=1e-12)


@pytest.mark.parametrize("keeps_root", [False, True])
def test_each_weakest_link_gives_the_best_pruning_up_to_the_next(keeps_root):
    rng = np.random.default_rng(0)
    tree, costs = grown(rng.choice(list("abc"), (120, 4)), rng.choice(list("xy"), 120), "id3")
    links = weakest_links(tree, costs, keeps_root)
    last = np.diff(links.alphas, append=9).round(10).nonzero()[0]
    is_split = optimal_splits(tree, costs, (links.alphas[last] + 1e-8) * 120, keeps_root)
    assert 5 < len(last) < len(links.alphas)
    assert (
        sum_over_leaves(tree, np.ones((tree.n_nodes, 1)), is_split)[0] == links.leaves[last]
    ).all()
    np.testing.assert_allclose(
        sum_over_leaves(tree, costs[:, None] / 120, is_split)[0], links.impurities[last]
    )


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_a_split_is_made_only_if_its_worked_gain_reaches_min_gain(algorithm):
    rng = np.random.default_rng(1)
    x = rng.choice(["a", "b", "c", ""], (60, 4))
    y = np.where((x[:, 0] == "a") ^ (rng.random(60) < 0.25), "yes", "no")
    gains = {
        route(step): next(c.gain for c in step.candidates if c.is_chosen)
        for step in gt.steps(x, y, algorithm, levels=9)
        if step.chosen
    }
    for least in [gains[()], gains[()] * 1.001, *sorted(gains.values())[:3]]:
        made = {route(s) for s in gt.steps(x, y, algorithm, levels=9, min_gain=least) if s.chosen}
        assert made == {
            path
            for path in gains
            if all(gains[path[:depth]] >= least - 1e-12 for depth in range(len(path) + 1))
        }


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_max_leaves_keeps_the_same_splits_at_any_scale_of_the_target(algorithm, scale):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 4))
    y = x[:, 0] + 3 * (x[:, 1] > 0) * x[:, 2] + 0.1 * random.normal(size=400)
    usual, scaled = (gt.fit(x, y * by, algorithm, max_leaves=5) for by in (1, scale))
    assert usual.n_leaves == 5
    assert np.allclose(scaled.predict(x) / scale, usual.predict(x))
