"""Many classes: the same splits as a slow twin, and work that stays in step with the rows."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.learn import training as context
from gaintree.learn.growth import grower, presort
from tests.learn import obvious
from tests.learn.test_against_obvious import assert_same, fit
from tests.partitioned.tables import LIMIT, as_folder, assert_same_model

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class ManyClassCART(obvious.CART):
    """For nodes that all have more than 32 classes."""

    def totals(self, rows):
        return np.bincount(self.target[list(rows)], list(rows.values()))

    def splits(self, column, rows):
        def unevenness(split):
            return round(abs(obvious.weigh(split[1][0]) - obvious.weigh(split[1][1])), 6)

        assert np.count_nonzero(self.totals(rows)) > 32
        self.n_categories = len(set(self.table[column]) - {None})
        return sorted(super().splits(column, rows), key=unevenness)

    def subsets(self, levels, rows):
        totals = self.totals(rows)
        if np.count_nonzero(totals) ** 2 * self.n_categories <= 48 * 32**2:
            yield from super().subsets(levels, rows)
            return

        def key(part):
            own = self.totals(part)
            return round(totals[own.argmax()], 9), own.argmax(), own.max() / own.sum()

        order = sorted(levels, key=key)
        for size in range(1, len(order)):
            yield None, [obvious.joined(order[:size]), obvious.joined(order[size:])]

    def gain(self, rows, parts):
        totals = self.totals(rows)
        fair = (totals.sum() - totals.max()) / 8 if np.count_nonzero(totals) > 128 else 0
        return super().gain(rows, parts) - max(fair - min(map(obvious.weigh, parts)), 0)


def random_table(seed, n_classes):
    random = np.random.default_rng([seed, n_classes])
    target = random.permutation(np.arange(n_classes).repeat(random.integers(1, 4, n_classes)))
    n_rows = len(target)
    near = np.where(random.random(n_rows) < 0.3, random.integers(0, n_classes, n_rows), target)
    table = {
        "real": (target / 3 + random.normal(size=n_rows)).round().tolist(),
        "group": [f"g{code}" for code in near % 3],
        "whole": random.integers(-2, 4, n_rows).tolist(),
        "many": [f"m{code:03}" for code in near % 70],
    }
    for values in table.values():
        for row in np.flatnonzero(random.random(n_rows) < 0.1 * (seed % 2)):
            values[row] = None
    weights = [np.ones(n_rows), random.integers(1, 4, n_rows), random.uniform(0.1, 2, n_rows)]
    return table, target, weights[seed % 3] / (weights[2].mean() if seed % 3 == 2 else 1)


@pytest.mark.usefixtures("either_mode")
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("n_classes", [80, 150])
def test_each_column_splits_as_the_twin_does(n_classes, criterion):
    for seed in range(6):
        table, target, weights = random_table(seed, n_classes)
        for only in [*table, None]:
            shown = {
                name: table[name] if only in (name, None) else [None] * len(target)
                for name in table
            }
            twin = ManyClassCART(shown, target, criterion, max_depth=1)
            model = fit(shown, target, weights, "cart", criterion=criterion, max_depth=1)
            assert_same(model, shown, twin.grow(dict(enumerate(weights))))


@pytest.mark.usefixtures("either_mode")
@pytest.mark.parametrize("seed", range(4))
def test_a_branch_per_category_as_the_twins_give(seed):
    table, target, weights = random_table(seed, 60)
    rows = dict(enumerate(weights))
    twin = obvious.RatioID3(table, target, "entropy")
    assert_same(fit(table, target, weights, "id3", criterion="gain_ratio"), table, twin.grow(rows))
    twin = obvious.ID3(table, target, "gini")
    assert_same(fit(table, target, weights, "id3", criterion="gini"), table, twin.grow(rows))
    twin = obvious.C45(table, target, 60, weights.sum())
    model = fit(table, target, weights, "c45", prune=False)
    assert_same(model, table, twin.collapse(twin.grow(rows)))


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("seed", range(4))
def test_runs_on_two_threads_give_the_tree_that_histograms_do(seed, monkeypatch):
    table, target, weights = random_table(seed, 300)
    with monkeypatch.context() as patch:
        patch.setattr(presort, "MAX_CODED_VALUES", 200)
        expected = fit(table, target, weights, "cart")
    monkeypatch.setattr(context, "count_threads", lambda _: 2)
    monkeypatch.setattr(context, "MIN_CELLS_FOR_POOL", 0)
    monkeypatch.setattr(grower, "MIN_CELLS_FOR_THREADS", 0)
    monkeypatch.setattr(grower, "MIN_CELLS_TO_SHARE_A_NODE", 0)
    assert_same_model(fit(table, target, weights, "cart"), expected)


def wide_table(n_classes, kind, is_equal=False):
    random = np.random.default_rng(0)
    sizes = 5 if is_equal else random.integers(1, 10, n_classes)
    codes = random.permutation(np.arange(n_classes).repeat(sizes))
    frame = pd.DataFrame({"y": [f"c{code}" for code in codes]})
    if kind == "per class":
        return frame.assign(t=[f"t{code}" for code in random.permutation(n_classes)[codes]])
    frame["x"] = codes + random.random(len(codes)) / 2
    return frame.assign(t=[f"t{code % 12}" for code in codes]) if kind == "few" else frame


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("kind", ["numbers", "few", "per class"])
def test_cart_grows_no_chain(kind):
    even = gt.fit(wide_table(2048, kind, is_equal=True), "y", "cart")
    assert even.n_leaves == 2048
    assert even.depth <= 32 + 8  # only the last 32 classes are peeled off one by one
    frame = wide_table(2048, kind)
    uneven = gt.fit(frame, "y", "cart")
    assert uneven.depth <= 128 + 24
    assert list(uneven.predict(frame)) == list(frame["y"])


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("algorithm", ["cart", "compact", "rules", "id3"])
@pytest.mark.parametrize("kind", ["few", "per class"])
def test_memory_is_in_step_with_the_rows(kind, algorithm):
    def use(frame):
        model = gt.fit(frame, "y", algorithm, n_jobs=1)
        gt.evaluate(model, frame)

    small, large = wide_table(1001, kind), wide_table(3003, kind)
    use(small)  # compiles
    assert peak_of(lambda: use(large)) < 4.5 * peak_of(lambda: use(small))


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("kind", ["few", "per class"])
def test_in_parts_no_table_of_categories_by_classes_is_made(kind, tmp_path):
    frame = wide_table(7000, kind)
    found = gt.fit(as_folder(frame, tmp_path / "t"), "y", "cart", memory_limit=LIMIT, max_depth=6)
    assert_same_model(found, gt.fit(frame, "y", "cart", max_depth=6))


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("kind", ["few", "per class"])
def test_rules_divide_the_rows_as_the_default_tree_does(kind):
    frame = wide_table(401, kind)
    for step, name in enumerate(frame.columns[1:], 9):
        frame.loc[::step, name] = None
    rules, tree = gt.fit(frame, "y", "rules"), gt.fit(frame, "y")
    assert rules.n_leaves == tree.n_leaves - 1 > 200
    assert list(rules.predict(frame)) == list(tree.predict(frame))
    assert list(np.bincount(rules.apply(frame))) == list(rules.fitted.outcomes.rows)
    assert gt.fit(frame, "y", "rules", max_leaves=10).n_leaves == 10


@pytest.mark.usefixtures("compiled")
def test_c45_refuses_to_prune_what_would_not_fit():
    with pytest.raises(gt.GaintreeError, match=r"too much memory to prune .* 9,000 classes"):
        gt.fit(wide_table(9000, "per class", is_equal=True), "y", "c45")
