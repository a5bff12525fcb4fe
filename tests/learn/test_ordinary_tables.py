"""With no options, the default learner finds what was planted, at every size, and nothing else."""

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from tests import planted, shared_data

pytestmark = pytest.mark.usefixtures("compiled")


def tables(make, n_rows, n_seeds=3):
    return [make(np.random.default_rng(seed), n_rows) for seed in range(n_seeds)]


def new_rows(make):
    return make(np.random.default_rng(1000), 20_000)


def in_parts(frame, folder):
    for number, part in enumerate(frame.iter_slices(len(frame) // 3 + 1)):
        part.write_parquet(folder / f"{number}.parquet")
    return {"data": folder, "target": "y", "memory_limit": "4MB"}


def accuracy(model, frame):
    return (model.predict(frame) == frame["y"].to_numpy()).mean()


@pytest.mark.parametrize("n_rows", [3000, 10_000, 15_100, 101_000])
def test_a_rare_class_gets_its_exact_threshold(n_rows):
    for table in tables(planted.rare_threshold, n_rows):
        model = gt.fit(table)
        assert (model.n_leaves, accuracy(model, table)) == (2, 1)


@pytest.mark.shared_data("bank-marketing")
@pytest.mark.parametrize("n_rows", [10_000, 15_100])
def test_a_rare_threshold_is_exact_among_real_columns(n_rows):
    for seed in range(3):
        table = shared_data.table("bank-marketing").sample(n_rows, seed=seed)
        table = table.with_columns(y=pl.col("duration") > 1500)
        model = gt.fit(table)
        assert (model.n_leaves, accuracy(model, table)) == (2, 1)


@pytest.mark.parametrize("n_rows", [5000, 14_000, 50_000, 101_000, 300_000])
def test_a_small_pure_group_gets_its_own_leaf(n_rows):
    flagged = new_rows(planted.pure_group).filter("flag")
    for table in tables(planted.pure_group, n_rows):
        model = gt.fit(table)
        assert model.n_leaves <= 4
        assert model.predict(flagged).all() and model.predict_proba(flagged)[:, 1].mean() > 0.75


@pytest.mark.parametrize("n_rows", [5000, 14_000, 50_000])
def test_a_pure_third_class_is_predicted(n_rows):
    rare = new_rows(planted.pure_third_class).filter(y="rare")
    for table in tables(planted.pure_third_class, n_rows):
        assert accuracy(gt.fit(table), rare) > 0.85


@pytest.mark.parametrize("n_rows", [500, 1000, 2000])
def test_a_pure_flag_among_noise_gives_two_leaves(n_rows):
    models = [gt.fit(table) for table in tables(planted.noise_and_flag, n_rows, 10)]
    assert all("flag" in model.used_columns and model.n_leaves <= 4 for model in models)
    # Five flagged rows tell little more than the luckiest split of the noise does.
    assert sum(model.n_leaves == 2 for model in models) >= (8 if n_rows == 500 else 10)


@pytest.mark.parametrize("make", [planted.xor_of_numbers, planted.xor_of_flags])
@pytest.mark.parametrize("n_rows", [2000, 20_000, 120_000])
def test_xor_gets_four_leaves(make, n_rows):
    for table in tables(make, n_rows):
        model = gt.fit(table)
        assert model.n_leaves <= 5 and accuracy(model, new_rows(make)) > 0.935


def test_rare_flags_that_meet_in_one_row_are_not_taken_for_a_pair():
    for seed in range(10):
        random = np.random.default_rng(seed)
        size, flags = random.random(3000), random.random((40, 3000)) < 0.004
        table = {"size": size} | {f"flag {number}": flag for number, flag in enumerate(flags)}
        model = gt.fit(table, size + random.normal(0, 0.3, 3000))
        assert model.fitted.tree.column[0] == 0


@pytest.mark.parametrize(
    ("make", "most_leaves"),
    [(planted.xor_of_numbers, 8), (planted.pure_group, 4), (planted.noise, 1)],
)
@pytest.mark.parametrize("options", [{}, {"class_weight": {True: 2}}])
def test_a_table_in_parts_gets_the_same_structure(make, most_leaves, options, tmp_path):
    table = make(np.random.default_rng(0), 40_000)
    parts, whole = gt.fit(**in_parts(table, tmp_path), **options), gt.fit(table, **options)
    assert parts.n_leaves <= most_leaves and set(parts.used_columns) == set(whole.used_columns)
    test = new_rows(make)
    assert accuracy(parts, test) == pytest.approx(accuracy(whole, test), abs=0.005)


def test_large_survey_weights_in_parts_do_not_turn_noise_into_a_tree(tmp_path):
    random = np.random.default_rng(0)
    table = planted.noise(random, 20_000).with_columns(w=random.integers(100, 3000, 20_000))
    assert gt.fit(**in_parts(table, tmp_path), weights="w").n_leaves == 1


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_noise_gives_one_leaf_in_95_of_100_tables(n_rows):
    assert sum(gt.fit(each).n_leaves == 1 for each in tables(planted.noise, n_rows, 100)) >= 95


@pytest.mark.parametrize("n_rows", [14_000, 28_000, 95_000])
def test_a_few_more_rows_make_no_jump_in_size(n_rows):
    sizes = [
        np.median([gt.fit(table).n_leaves for table in tables(planted.weak_effects, count, 5)])
        for count in (n_rows, round(n_rows * 1.14))
    ]
    assert max(sizes) <= 1.5 * min(sizes)


@pytest.mark.shared_data("connect-4")
def test_the_limit_on_leaves_is_named_when_it_binds_and_can_be_lifted():
    table = shared_data.table("connect-4").sample(25_000, shuffle=True, seed=0)
    first, second = gt.fit(table[:15_000]), gt.fit(table[:15_001])
    assert 80 < first.n_leaves <= 3 * 32 and 80 < second.n_leaves <= 3 * 32
    assert [note for note in first.notes if "max_leaves" in note]
    lifted = gt.fit(table[:15_000], max_leaves=500)
    assert not [note for note in lifted.notes if "max_leaves" in note]
    assert gt.evaluate(lifted, table[15_001:]).score > gt.evaluate(first, table[15_001:]).score


def test_a_numeric_target_gets_at_most_64_leaves():
    table = np.random.default_rng(0).random((5000, 3))
    model = gt.fit(table, table.sum(axis=1))
    assert model.n_leaves == 64 and "max_leaves" in model.notes[0]
    assert not gt.fit(table, 2.5 * (table[:, 0] > 0.5) + table[:, 1] / 1e3, max_depth=2).notes


def loans(random, n_rows):
    """One loan in twenty goes bad, by three weak effects and beside many columns of noise."""
    values = random.normal(size=(n_rows, 12))
    odds = np.exp(-3.3 + 0.7 * values[:, 0] + 0.4 * values[:, 1] + 0.2 * values[:, 2])
    is_bad = random.random(n_rows) < odds / (1 + odds)
    return pl.DataFrame(values).with_columns(y=np.where(is_bad, "bad", "good"))


@pytest.mark.parametrize("n_rows", [2000, 10_000, 30_000])
@pytest.mark.parametrize(
    "options", [{"costs": {("bad", "good"): 10}}, {"class_weight": "balanced"}]
)
def test_costs_change_the_predictions_but_not_the_size(n_rows, options):
    test, sizes, costs = new_rows(loans), [], []
    is_bad = (test["y"] == "bad").to_numpy()
    for table in tables(loans, n_rows, 5):
        plain, costed = gt.fit(table), gt.fit(table, **options)
        ratio = 10 if "costs" in options else 1 / (table["y"] == "bad").mean() - 1
        flags = plain.predict_proba(test)[:, 0] > 1 / (1 + ratio), costed.predict(test) == "bad"
        costs.append([np.where(is_bad, ratio * ~each, each).mean() for each in flags])
        sizes.append([plain.n_leaves, costed.n_leaves])
    (plain_size, size), (plain_cost, cost) = np.mean(sizes, axis=0), np.mean(costs, axis=0)
    assert size <= 1.25 * plain_size + 1 and cost <= 1.01 * plain_cost


def averages(random, n_rows, effect):
    """Each row's target is the mean of `n` noisy values."""
    values, n = random.random((n_rows, 3)), np.ceil(np.exp(random.normal(4, 1, n_rows)))
    target = effect * (values[:, 0] > 0.5) + random.normal(size=n_rows) / np.sqrt(n)
    return pl.DataFrame(values).with_columns(n=n, y=target)


@pytest.mark.parametrize("n_rows", [64, 300])
def test_a_weighted_average_is_held_out_whole(n_rows):
    for seed in range(3):
        random = np.random.default_rng(seed)
        assert gt.cross_validate(averages(random, n_rows, 0), weights="n").score < 0.05
        result = gt.cross_validate(averages(random, n_rows, 0.3), weights="n")
        assert 0.3 < result.score < 0.85 and result.leaves < 6


def test_averages_of_noise_give_one_leaf():
    frames = tables(lambda random, n_rows: averages(random, n_rows, 0), 200, 100)
    assert sum(gt.fit(frame, weights="n").n_leaves == 1 for frame in frames) >= 95


@pytest.mark.parametrize(("n_rows", "n_levels"), [(3000, 250), (3000, 400), (200_000, 30_000)])
def test_expected_rates_hold_after_a_split_on_many_categories(n_rows, n_levels):
    def shops(random, count):
        shop = random.integers(n_levels, size=count)
        labels = random.random(count) < np.where(shop % 2, 0.67, 0.33)
        return pl.DataFrame({"shop": np.char.add("S", shop.astype(str)), "y": labels})

    test, gaps = new_rows(shops), []
    for table in tables(shops, n_rows):
        expected = gt.fit(table).predict_proba(test)[:, 1]
        for side in (expected > 0.5, expected <= 0.5):
            assert abs(expected[side].mean() - 0.5) > 0.04
            gaps.append(abs(expected[side].mean() - test["y"].filter(side).mean()))
    assert np.mean(gaps) < 0.03


def test_an_effect_of_many_categories_is_not_lost_by_sampling():
    """With under seven rows per shop, half of the table would show too little of it."""
    for seed in range(2):
        random = np.random.default_rng(seed)
        shop = random.integers(30_000, size=200_000)
        table = {"shop": np.char.add("S", shop.astype(str)), "x": random.random(200_000)}
        labels = random.random(200_000) < np.where(shop % 2, 0.65, 0.35)
        assert gt.fit(table, labels).used_columns == ["shop"]


def test_a_column_of_thousands_of_codes_stays_out_of_a_large_tree():
    random = np.random.default_rng(0)
    plane, hour = random.integers(4000, size=100_000), random.integers(24, size=100_000)
    rate = 0.1 + hour / 80 + random.normal(0, 0.02, 4000)[plane]
    table = {"plane": np.char.add("N", plane.astype(str)), "hour": hour}
    assert gt.fit(table, random.random(100_000) < rate).used_columns == ["hour"]


def test_a_tiny_table_gets_a_small_tree_with_modest_rates():
    model = gt.fit("example:weather")
    assert model.n_leaves <= 4 and model.predict_proba("example:weather").max() < 0.8
    assert "-a id3" in model.notes[1]
    for seed in range(3):
        area = np.random.default_rng(seed).uniform(40, 180, 27)
        assert 3 <= gt.fit({"area": area}, 5 * area + 20 * np.sin(area)).n_leaves <= 6
