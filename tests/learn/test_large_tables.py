"""On a large table, `compact` validates on one fold of a sample, and grows no negligible split."""

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from gaintree.learn import tuning
from gaintree.learn.learners.compact import growing
from tests import planted

pytestmark = pytest.mark.usefixtures("compiled")

N_ROWS = 110_000
RANDOM = np.random.default_rng(0)
TABLE, NOISE = RANDOM.normal(size=(N_ROWS + 20_000, 6)), RANDOM.normal(size=N_ROWS + 20_000)
A, B, C, D = TABLE.T[:4]
TARGETS = {
    "sum": A + B / 2 + NOISE > 0,
    "product": A + B * C + NOISE / 2 > 0,
    "xor": (A > 0) ^ (B > 0) ^ (NOISE > 1.3),
    "rare class": np.where((A > 1.1) & (B > 1.05), 2, C + NOISE > 0),
    "number": 3 * A + B * C + 3 * NOISE,
}


def fit_and_score(target, **options):
    model = gt.fit(TABLE[:N_ROWS], target[:N_ROWS], **options)
    result = gt.evaluate(model, TABLE[N_ROWS:], target[N_ROWS:]).to_dict()
    return model, result["score"]


@pytest.mark.parametrize("max_leaves", [None, 16])
@pytest.mark.parametrize("name", TARGETS)
def test_it_scores_as_a_tree_that_is_grown_and_validated_in_full(name, max_leaves, monkeypatch):
    score = fit_and_score(TARGETS[name], max_leaves=max_leaves)[1]
    monkeypatch.setattr(tuning, "HELD_OUT_EVIDENCE", N_ROWS)
    monkeypatch.setattr(tuning, "NEGLIGIBLE_SHARE", 0)
    assert score >= fit_and_score(TARGETS[name], max_leaves=max_leaves)[1] - 0.006


def test_a_surveys_weights_count_at_any_scale():
    weights = np.random.default_rng(1).uniform(0.2, 3, N_ROWS)
    small, large = (fit_and_score(TARGETS["sum"], weights=weights * s) for s in (1e-3, 1e3))
    assert small[0].n_leaves == large[0].n_leaves > 4 and small[1] == large[1]


@pytest.mark.parametrize("name", planted.TABLES)
def test_validating_a_sample_finds_what_validating_every_row_does(name, monkeypatch):
    table = planted.TABLES[name](np.random.default_rng(0), 400_000)
    quick = gt.fit(table)
    monkeypatch.setattr(tuning, "SAMPLE_ROWS_PER_LEAF", (len(table), len(table)))
    full = gt.fit(table)
    assert set(quick.used_columns) == set(full.used_columns)
    assert quick.n_leaves == pytest.approx(full.n_leaves, rel=0.34)


def test_many_classes_that_need_many_leaves_get_them():
    from sklearn.datasets import make_classification

    table, labels = make_classification(130_000, n_informative=10, n_classes=30, random_state=0)
    model = gt.fit(table[:N_ROWS], labels[:N_ROWS], task="classification")
    assert (model.predict(table[N_ROWS:]) == labels[N_ROWS:]).mean() > 0.3


def test_rules_are_found_on_a_sample_of_a_large_table():
    assert fit_and_score(TARGETS["sum"], algorithm="rules")[1] > 0.73


def test_noise_gives_a_lone_leaf():
    assert fit_and_score(NOISE > 0)[0].n_leaves == 1


@pytest.mark.parametrize("options", [{}, {"max_depth": 5}, {"min_samples_leaf": 2000}])
def test_it_keeps_true_counts_and_the_limits(options):
    model = fit_and_score(TARGETS["product"], **options)[0]
    tree = model.fitted.shape
    counts = np.bincount(model.apply(TABLE[:N_ROWS]), minlength=tree.n_nodes)
    assert (counts == tree.outcomes.rows * (tree.n_children == 0)).all()
    assert model.depth <= options.get("max_depth", 99)
    assert counts[tree.n_children == 0].min() >= options.get("min_samples_leaf", 1)


def test_neither_the_order_of_the_rows_nor_the_threads_matter():
    order, target = RANDOM.permutation(N_ROWS), TARGETS["product"]
    shuffled = gt.fit(TABLE[order], target[order], n_jobs=1)
    assert shuffled.to_dict() == gt.fit(TABLE[:N_ROWS], target[:N_ROWS], n_jobs=3).to_dict()


def test_in_parts_it_scores_as_in_memory(tmp_path):
    frame = pl.DataFrame(TABLE).with_columns(y=TARGETS["sum"])
    for number, part in enumerate(frame[:N_ROWS].iter_slices(40_000)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    models = gt.fit(frame[:N_ROWS]), gt.fit(tmp_path, memory_limit="4MB")
    whole, parts = (gt.evaluate(model, frame[N_ROWS:]).to_dict()["score"] for model in models)
    assert parts == pytest.approx(whole, abs=0.006)


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_folds_that_share_a_presort_are_fitted_as_if_alone(algorithm):
    table, target = TABLE[:40_000].round(2), TARGETS["sum"][:40_000]
    folds, options = np.arange(40_000) % 3, {"algorithm": algorithm, "max_depth": 6}
    found = gt.cross_validate(table, target, folds=folds, **options).to_dict()["folds"]
    for number, fold in enumerate(found):
        alone = gt.fit(table[folds != number], target[folds != number], **options)
        right = alone.predict(table[folds == number]) == target[folds == number]
        assert (fold["leaves"], fold["score"]) == (alone.n_leaves, pytest.approx(right.mean()))


@pytest.mark.parametrize("unit", [1.0, 2.0**-40])
def test_growth_below_an_opening_split_stops_early_in_any_unit(unit, monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(40_000, 8))
    y = 2 * np.sign(X[:, 0] * X[:, 1]) + X[:, 2] + random.normal(size=len(X))
    below, sizes = growing._below_first_split, []

    def counted(*arguments):
        grown = below(*arguments)
        sizes.append(grown.tree.n_leaves)
        return grown

    monkeypatch.setattr(growing, "_below_first_split", counted)
    assert gt.fit(X, y * unit).n_leaves == 32
    assert sizes and max(sizes) < 200
