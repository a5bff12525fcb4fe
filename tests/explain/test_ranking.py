import math
from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len
from scipy import stats

import gaintree as gt
from gaintree.explain.column_score import chi_squared_tail
from gaintree.explain.ranking import rank_tables
from gaintree.learn.contingency import contingency_tables
from gaintree.table import read_dataset
from tests import shared_data
from tests.references import TABLES_WITH, each_table

BINS = {"temperature": [70, 80], "humidity": [80]}


def scores(ranking, *names):
    return [(r["column"], *(round(r[name], 6) for name in names)) for r in ranking.to_dicts()]


def test_weather():
    ranking = gt.rank(gt.example("weather"), bins=BINS)
    assert round(ranking.impurity, 6) == 0.940286
    assert scores(ranking, "gain", "split_info", "gain_ratio") == [
        ("outlook", 0.246750, 1.577406, 0.156428),
        ("humidity", 0.090276, 0.985228, 0.091630),
        ("windy", 0.048127, 0.985228, 0.048849),
        ("temperature", 0.029223, 1.556657, 0.018773),
    ]
    assert ranking[0].symmetric_uncertainty == pytest.approx(2 * 0.24675 / 2.517692, abs=1e-6)
    assert ranking[0].p_value == pytest.approx(stats.chi2_contingency([[2, 3], [4, 0], [3, 2]])[1])


@pytest.mark.parametrize("is_regression", [False, True])
def test_rare_values_come_last_unless_their_rows_agree(is_regression):
    rng = np.random.default_rng(0)
    family, noise, real = rng.integers(200, size=(3, 400))
    y = rng.normal(size=200)[family] + real / 200
    table = {"noise": [f"n{n}" for n in noise], "family": [f"f{n}" for n in family], "real": real}
    ranking = gt.rank(table, y if is_regression else y > 0.5)
    assert ranking.columns == ["family", "real", "noise"]
    assert ranking[2].note == "mostly rare values" and ranking[2].gain > ranking[1].gain


def test_glasses_ties_keep_the_tables_order():
    expected = [("眼镜", 0.419973), ("头发", 0.019973), ("体型", 0.019973)]
    assert scores(gt.rank(gt.example("glasses")), "gain") == expected


def test_churn_lists_its_identifier_last_and_aligned():
    ranking = gt.rank(gt.example("churn"))
    assert scores(ranking, "gain", "gain_ratio") == [
        ("活跃度", 0.677653, 0.432840),
        ("性别", 0.006475, 0.006496),
        ("账号", 0.918296, 0.235045),
    ]
    assert ranking[2].note == "identifier"
    lines = [line for line in str(ranking).splitlines() if line.startswith("  ") and "0." in line]
    assert len(lines) == 3 and len({cell_len(line[: line.index("0.")]) for line in lines}) == 1


@pytest.mark.parametrize(
    ("x", "y", "gain"),
    [
        ([1, 2, 3, 4, None, None], "aaaabb", gt.entropy(counts=[4, 2])),
        ([1] * 8, "aaaaaabb", 0),
        ([None] * 4, "aabb", 0),
        ([1700000001 + n for n in range(6)], "aaabbb", 1),
        ([n * 1e-7 for n in range(1, 7)], "aaabbb", 1),
        ([f"2024-01-0{n}" for n in range(1, 7)], "aaabbb", 1),
        ([-math.inf, 1, 2, 3, 4, math.inf], "aaabbb", 1),
        ([1, 2, 3], "aaa", 0),
        ([1], "a", 0),
    ],
)
def test_awkward_columns(x, y, gain, either_mode):
    found = gt.rank({"x": x, "y": list(y)})[0].gain
    assert found == (pytest.approx(gain) if gain else 0)


def test_weights_are_counts():
    random = np.random.default_rng(0)
    x, counts = random.normal(size=80).round(1), random.integers(0, 4, 80)
    y = x + random.normal(size=80) / 2 > 0
    weighted = gt.rank({"x": x}, y, weights=counts)[0]
    repeated = gt.rank({"x": x.repeat(counts)}, y.repeat(counts))[0]
    assert weighted.cuts and weighted == repeated


def test_a_numeric_target_is_ranked_by_variance_explained():
    random = np.random.default_rng(1)
    g, x = random.integers(3, size=300), random.random(300)
    y = 1e9 + g + 3 * (x > 0.5) + random.normal(size=300) / 4
    table = {"noise": random.random(300), "g": np.array(list("pqr"))[g], "x": x, "y": y}
    ranking = gt.rank(table)
    assert ranking.columns == ["x", "g", "noise"] and ranking[2].note == "best single cut"
    assert ranking[0].cuts == pytest.approx([0.5], abs=0.02)
    within = sum(y[g == level].var() * (g == level).sum() for level in range(3))
    assert ranking[1].gain == pytest.approx(1 - within / 300 / y.var())


def test_summed_tallies_rank_as_the_whole_table():
    dataset, _ = read_dataset(gt.example("weather"), bins=BINS)
    halves = (contingency_tables(dataset.take(rows), "mdl") for rows in (slice(6), slice(6, None)))
    summed = [replace(a, table=a.table + b.table) for a, b in zip(*halves, strict=True)]
    assert rank_tables(summed, dataset.schema.target) == gt.rank(gt.example("weather"), bins=BINS)


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 77, 5000, 1_000_001])
def test_chi_squared_tail(freedom):
    for chance in (1 - 1e-9, 0.9, 0.5, 1e-3, 1e-40, 1e-250):
        statistic = stats.chi2.isf(chance, freedom)
        assert chi_squared_tail(statistic, freedom) == pytest.approx(chance, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "options", [{"by": "gian"}, {"missing": "drop"}, {"cuts": "one"}, {"max_depth": 2}]
)
def test_bad_options_are_named(options):
    with pytest.raises(gt.GaintreeError, match=next(iter(options))):
        gt.rank(gt.example("weather"), **options)


@each_table(TABLES_WITH["infogain"])
def test_against_weka(name, compiled):
    reference = shared_data.reference(name, "infogain")
    ranking = gt.rank(shared_data.table(name), missing="spread", task="classification")
    assert {s.column: s.gain for s in ranking} == pytest.approx(reference["info_gain"], abs=1e-6)
    ratios = {s.column: s.gain_ratio for s in ranking}
    assert ratios == pytest.approx(reference["gain_ratio"], abs=1e-6)
