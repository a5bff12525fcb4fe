"""The grower's two shortcuts give the trees that the slow and obvious ways would."""

import numpy as np
import pytest

from gaintree.api.options import prepare
from gaintree.learn.growth.params import Overrides, criterion_for
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.learn.training import training_on


def table_for(seed, task):
    random = np.random.default_rng(seed)
    x = random.normal(size=(400, 4))
    x[:, 3] = random.integers(0, 5, 400)
    signal = x[:, 0] + x[:, 1] * x[:, 3] + random.normal(size=400)
    return x, signal if task == "regression" else np.digitize(signal, [-1, 1])


def splits_of(tree, nodes):
    return sorted((tree.column[node], tree.outcomes.rows[node]) for node in nodes)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("seed", range(4))
def test_a_limited_tree_has_the_best_splits_of_the_full_one(seed, task):
    """`cart` takes the split of most gain, so the full tree shows each node's priority."""
    dataset, _, settings = prepare(*table_for(seed, task), "cart", {"task": task})
    with training_on(dataset, settings) as training:
        full = training.grow(Overrides()).tree
    with training_on(dataset, settings) as training:
        limited = training.grow(Overrides(most_nodes=2 * 9 - 1)).tree
    gains = savings(full, full.outcomes.costs(criterion_for(settings)))
    waiting, taken = [0], []
    for _ in range(8):
        taken.append(max(waiting, key=gains.__getitem__))
        waiting.remove(taken[-1])
        waiting += [child for child in full.children(taken[-1]) if full.n_children[child]]
    assert splits_of(limited, np.flatnonzero(limited.n_children)) == splits_of(full, taken)


@pytest.mark.parametrize("is_sorted_already", [False, True])
def test_skipping_unused_columns_changes_nothing(is_sorted_already):
    dataset, _, settings = prepare(*table_for(0, "regression"), "compact", {})
    with training_on(dataset, settings) as training:
        whole = training.grow(Overrides(max_depth=2)).tree
    unused = frozenset(range(4)) - set(whole.column.tolist())
    assert unused
    with training_on(dataset, settings) as training:
        if is_sorted_already:
            assert training.root_search is not None
        quick = training.skipping(unused).grow(Overrides(max_depth=2)).tree
    assert splits_of(quick, range(quick.n_nodes)) == splits_of(whole, range(whole.n_nodes))
