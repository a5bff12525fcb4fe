"""With `costs`, the size curve is of cost per row."""

import re

import numpy as np
import pandas as pd
import pytest

import gaintree as gt

COSTS = {("bad", "good"): 10}


def loans(n_rows, seed=0):
    """No group is mostly bad, so one leaf is as accurate as any tree, but costs more."""
    random = np.random.default_rng(seed)
    grade, term = random.integers(0, 4, n_rows), random.integers(0, 3, n_rows)
    is_bad = random.random(n_rows) < np.where(grade == 3, 0.25, 0.01)
    return pd.DataFrame({"grade": grade, "term": term, "y": np.where(is_bad, "bad", "good")})


def cost_per_row(model, rows, weights):
    is_wrong = model.predict(rows) != rows.y
    return np.average(is_wrong * np.where(rows.y == "bad", 10, 1), weights=weights[rows.index])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("class_weight", [None, {"bad": 2}])
def test_the_ends_of_the_curve_equal_fits_on_each_fold(seed, class_weight):
    table, folds = loans(900, seed), np.arange(900) % 3
    table.loc[7, "y"] = "absent from one fold"
    weights = np.random.default_rng(seed).uniform(0.5, 2, 900)
    options = {"algorithm": "cart", "costs": COSTS, "class_weight": class_weight}
    sizes = gt.cross_validate(table, "y", folds, weights=weights, **options).sizes
    for point, max_depth in ((sizes[0], 0), (sizes[-1], None)):
        held_out, training = [], []
        for fold in range(3):
            rows, test = table[folds != fold], table[folds == fold]
            model = gt.fit(rows, "y", weights=weights[rows.index], max_depth=max_depth, **options)
            held_out.append(cost_per_row(model, test, weights))
            training.append(cost_per_row(model, rows, weights))
        assert point["cost"] == pytest.approx(
            np.average(held_out, weights=np.bincount(folds, weights))
        )
        assert point["training_cost"] == pytest.approx(np.mean(training))


@pytest.mark.parametrize("algorithm", ["compact", "id3", "cart"])
def test_one_leaf_is_the_most_accurate_but_not_the_cheapest(algorithm):
    result = gt.cross_validate(loans(3000), "y", 3, algorithm, costs=COSTS)
    first, *others = result.sizes
    assert first["score"] > max(point["score"] for point in others)
    assert first["cost"] == pytest.approx(result.baseline_cost)
    assert min(point["cost"] for point in others) < 0.6 * first["cost"]
    for text in (str(result), result.to_html()):
        curve = text[text.index("Cost by tree size (lower is better)") :]
        assert f"{first['cost']:.3f}" in curve and "accuracy" not in curve


def test_without_costs_the_points_have_no_cost():
    point = gt.cross_validate(loans(300), "y", 3, "cart").sizes[0]
    assert point.keys() == {"leaves", "score", "training_score"}


@pytest.mark.parametrize("unit", [0.001, 1, 5000])
def test_the_report_draws_cost_in_any_unit(unit, tmp_path):
    costs = {("bad", "good"): 10 * unit, ("good", "bad"): unit}
    path = gt.report(loans(3000), "y", tmp_path / "page.html", algorithm="cart", costs=costs)
    page = path.read_text(encoding="utf-8")
    chart = page[page.index('aria-label="Cost by tree size') :].split("</svg>")[0]
    ticks = [float(tick.replace(",", "")) for tick in re.findall(r'"end">(.*?)<', chart)]
    assert 3 <= len(ticks) <= 7 and ticks[0] < 0.4 * unit and 0.6 * unit < ticks[-1] <= unit
    heights = [float(y) for y in re.findall(r'cy="(.*?)" r="3"', chart)]
    assert heights[0] == min(heights)  # one leaf costs most, so it is drawn highest
