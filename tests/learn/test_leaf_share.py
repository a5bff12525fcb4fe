"""`min_samples_leaf` below 1 is a share of the rows."""

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from gaintree.cli import main

LEARNERS = ["compact", "id3", "c45", "cart", "rules"]


def noisy(n_rows=700, rarity=0.0):
    random = np.random.default_rng(0)
    u, v, noise = random.normal(size=(3, n_rows))
    return pl.DataFrame({"u": u, "v": v, "y": np.where(u + v + noise > 1 + rarity, "yes", "no")})


def smallest(model, table, weights=None):
    sizes = np.bincount(model.apply(table), weights)
    return sizes[sizes > 0].min() / sizes.sum()


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_share_is_that_many_rows(algorithm):
    table = noisy()
    model = gt.fit(table, algorithm=algorithm, min_samples_leaf=0.07)  # 0.07 * 700 is just over 49
    assert model.to_dict() == gt.fit(table, algorithm=algorithm, min_samples_leaf=49).to_dict()
    assert 0.07 <= smallest(model, table) < 1
    assert model.fitted.options["min_samples_leaf"] == 0.07


@pytest.mark.parametrize("algorithm", ["compact", "id3", "cart", "rules"])
@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"costs": {("yes", "no"): 3}},
        {"weights": np.arange(700) % 9 + 1},
        {"weights": np.linspace(0.001, 0.002, 700), "class_weight": {"yes": 2.5}},
    ],
)
def test_row_weights_count_and_class_weights_do_not(algorithm, options):
    table = noisy()
    model = gt.fit(table, algorithm=algorithm, min_samples_leaf=0.05, **options)
    assert smallest(model, table, options.get("weights")) >= 0.05
    assert len(set(model.apply(table))) > 1


def test_a_class_too_heavy_for_that_is_named():
    with pytest.warns(gt.GaintreeWarning, match="share of the total weight"):
        gt.fit(noisy(rarity=2.5), algorithm="cart", min_samples_leaf=0.05, class_weight="balanced")


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_numbers(algorithm):
    table = noisy().with_columns(y=pl.col("u") * 3 + pl.col("v"))
    model = gt.fit(table, algorithm=algorithm, min_samples_leaf=0.1)
    assert model.n_leaves > 4 and smallest(model, table) >= 0.1


def test_estimators_take_the_stricter_limit():
    table = noisy()
    X, y = table.drop("y"), table["y"]
    for share, fraction in [(0.1, 0), (0.1, 0.02), (0.02, 0.1)]:
        tree = gt.CARTClassifier(min_samples_leaf=share, min_weight_fraction_leaf=fraction)
        assert 0.1 <= smallest(tree.fit(X, y), X) < 0.15


def test_folds_steps_and_the_command(capsys):
    table = noisy()
    assert gt.cross_validate(table, algorithm="cart", min_samples_leaf=0.2).leaves <= 5
    assert "at least 280 rows" in str(gt.steps(table, algorithm="cart", min_samples_leaf=0.2))
    printed = []
    for least in ("0.4", "6", "1"):  # of 14 rows
        with pytest.raises(SystemExit):
            main(["fit", "example:weather", "-a", "cart", "--min-samples-leaf", least])
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != printed[2] and "2 leaves" in printed[0]


@pytest.mark.parametrize("value", [0, 0.0, -0.1, 1.5, float("nan"), True, "0.1"])
def test_other_values_are_refused(value):
    with pytest.raises(gt.GaintreeError, match="or a fraction"):
        gt.fit("example:weather", min_samples_leaf=value)
