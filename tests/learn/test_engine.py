"""The fast paths against the plain ones, on tables large enough to take them."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.growth import presort
from gaintree.learn.growth.params import Overrides, growth_params
from gaintree.learn.settings import settings_for
from gaintree.table import read_dataset

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize(
    ("algorithm", "n_classes"),
    [
        ("cart", 0),
        ("cart", 2),
        ("cart", 60),
        ("id3", 3),
        ("c45", 2),
        ("c45", 5),
        ("compact", 2),
        ("compact", 0),
    ],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_blocks_of_sorted_rows_equal_count_tables(algorithm, n_classes, is_weighted, monkeypatch):
    """Count tables score every cut, so they show that no skipped block held a better one."""
    random = np.random.default_rng(n_classes)
    table = random.integers(0, 240, (9000, 4)).astype(float)
    target = np.sin(table[:, 0] / 30) + table[:, 1] / 200 + random.normal(size=9000) / 2
    if n_classes:
        target = np.digitize(target, np.quantile(target, np.arange(1, n_classes) / n_classes))
    table[random.random(table.shape) < [0.1, 0, 0.02, 0]] = np.nan
    options = {"weights": random.uniform(0.1, 3, 9000)} if is_weighted else {"min_samples_leaf": 4}
    task, texts = "classification" if n_classes else "regression", []
    for few in (0, 254):
        monkeypatch.setattr(presort, "MAX_CODED_VALUES", few)
        texts.append(str(gt.fit(table, target, algorithm, task=task, **options)))
    assert texts[0] == texts[1]


def test_numbers_too_close_for_their_sort_keys_are_still_ordered():
    steps = np.random.default_rng(0).permutation(5000)
    x = np.where(steps % 50 == 0, np.nan, 1 + steps * 2.0**-52)
    labels = (steps > 3210) | np.isnan(x)
    model = gt.fit(x[:, None], labels, "cart")
    assert model.n_leaves == 2
    assert (model.predict(x[:, None]) == labels).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_memory_layout_gives_the_same_answers(dtype):
    random = np.random.default_rng(0)
    wide = random.normal(size=(60_000, 12)).astype(dtype)
    table = wide[:, ::2]
    labels = table[:, 0] * table[:, 3] + table[:, 5] > 0
    frozen = table.copy()
    frozen.flags.writeable = False
    forms = [table, frozen, np.asfortranarray(table), {f"x{i}": table[:, i] for i in range(6)}]
    models = [gt.fit(form, labels, "cart") for form in forms]
    assert len({str(model) for model in models}) == 1
    for form in forms:
        assert (models[0].predict(form) == labels).all()


def test_c45_refuses_to_spread_gaps_over_very_many_branches(monkeypatch):
    monkeypatch.setattr("gaintree.learn.growth.worker.MAX_SPREAD_CELLS", 10_000)
    codes = np.random.default_rng(0).integers(0, 500, 5000)
    table = {"g": [f"L{code}" if row % 2 else None for row, code in enumerate(codes)]}
    with pytest.raises(gt.GaintreeError, match="very many categories and many missing values"):
        gt.fit(table, codes % 2, "c45")


def test_each_override_replaces_its_own_growth_parameter_and_no_other():
    schema, settings = (
        read_dataset("example:weather")[0].schema,
        settings_for("cart", "classification", {}),
    )
    usual = growth_params(schema, settings)
    for name in set(Overrides._fields) - {"prior_bits"}:
        params = growth_params(schema, settings, Overrides(**{name: 7}))
        assert params[name] == 7
        assert [each for each in params.dtype.names if params[each] != usual[each]] == [name]


def test_a_midpoint_across_zero_has_no_binary_noise():
    model = gt.fit({"x": [-0.5, 0.7], "y": ["a", "b"]}, algorithm="cart")
    assert model.to_dict()["branches"][0]["value"] == 0.1
