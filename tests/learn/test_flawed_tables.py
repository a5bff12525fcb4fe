"""Ordinary flaws of a table must not mislead the learners that size themselves."""

import numpy as np
import polars as pl
import pytest

import gaintree as gt
from tests import shared_data

pytestmark = pytest.mark.usefixtures("compiled")

ROUTES = [("compact", False), ("compact", True), ("rules", False)]
each_route = pytest.mark.parametrize(("algorithm", "in_parts"), ROUTES)
each_place = pytest.mark.parametrize("in_parts", [False, True])


@pytest.fixture
def source(tmp_path, in_parts):
    """A frame as it is or as a folder that is read in parts, with the options that go with it."""

    def given(frame):
        if not in_parts:
            return {"data": frame, "target": "y"}
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        for number, part in enumerate(frame.iter_slices(len(frame) // 3 + 1)):
            part.write_parquet(folder / f"{number}.parquet")
        return {"data": folder, "target": "y", "memory_limit": "2MB"}

    return given


def uniform(n_rows, n_columns, seed):
    random = np.random.default_rng(seed)
    values = random.random((n_columns, n_rows))
    return random, values, pl.DataFrame(dict(zip("abcdef", values, strict=False)))


def one_step(seed):
    random, values, frame = uniform(400, 3, seed)
    return random, frame.with_columns(y=(values[0] > 0.5) ^ (random.random(400) < 0.25))


@each_route
@pytest.mark.parametrize("seed", range(3))
def test_copies_of_rows_are_not_evidence(source, algorithm, seed):
    random, frame = one_step(seed)
    single = gt.fit(frame, algorithm=algorithm)
    twice = gt.fit(**source(pl.concat([frame, frame])), algorithm=algorithm)
    assert (twice.predict(frame) == single.predict(frame)).all()
    np.testing.assert_allclose(twice.predict_proba(frame), single.predict_proba(frame), atol=1e-9)
    joined = frame[np.arange(400).repeat(random.integers(1, 6, 400))]
    assert gt.fit(**source(joined), algorithm=algorithm).n_leaves <= single.n_leaves + 4


@each_route
def test_copies_do_not_flatter_cross_validation(source, algorithm):
    random, _, frame = uniform(400, 3, 0)
    frame = frame.with_columns(y=random.random(400) < 0.5)
    copied = frame[random.permutation(np.arange(400).repeat(3))]
    assert gt.cross_validate(**source(copied), algorithm=algorithm).score < 0.58


@each_route
def test_a_table_of_counts_gives_the_model_of_its_rows(source, algorithm, in_parts):
    random = np.random.default_rng(0)
    a, b, c = random.choice(list("pqr"), (3, 50_000))
    rate = 0.2 + 0.3 * (a == "p") + 0.25 * ((b == "q") & (c != "r"))
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "y": random.random(50_000) < rate})
    counts = frame.group_by(pl.all()).len("n")
    expanded = gt.fit(**source(frame), algorithm=algorithm)
    counted = gt.fit(**source(counts), algorithm=algorithm, weights="n")
    assert counted.n_leaves == expanded.n_leaves >= (4 if algorithm == "compact" else 1)
    np.testing.assert_allclose(counted.predict_proba(frame), expanded.predict_proba(frame), 1e-9)
    if not in_parts:
        lows = [[line["low"] for line in gt.segments(m).to_dicts()] for m in (counted, expanded)]
        np.testing.assert_allclose(*lows)
    scores = [
        gt.cross_validate(table, "y", algorithm=algorithm, weights=weights, folds=5).score
        for table, weights in ((frame, None), (counts, "n"))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)


@each_place
def test_survey_weights_are_not_counts(source):
    random, frame = one_step(0)
    weighted = frame.with_columns(w=random.integers(100, 3000, 400))
    assert gt.fit(**source(weighted), weights="w").n_leaves <= gt.fit(frame).n_leaves + 3


def two_steps(n_rows):
    random, values, frame = uniform(n_rows, 4, 0)
    return random, frame, 150 + 80 * (values[0] > 0.5) + 40 * (values[1] > 0.3)


@each_place
@pytest.mark.parametrize(("n_rows", "n_wild"), [(5000, 1), (5000, 40), (20_000, 1)])
def test_a_wild_target_hides_nothing_and_is_named(source, n_rows, n_wild):
    random, frame, truth = two_steps(n_rows)
    target = truth + random.normal(0, 12, n_rows)
    target[:n_wild] = 99999
    with pytest.warns(gt.GaintreeWarning, match="extreme outlier.*99,?999"):
        model = gt.fit(**source(frame.with_columns(y=target)))
    assert (model.n_leaves, model.used_columns) == (4, ["a", "b"])
    assert np.median(np.abs(model.predict(frame) - truth)) < 3


@each_place
def test_a_long_tail_hides_nothing_and_counts_in_full(source):
    random, frame, truth = two_steps(5000)
    target = np.exp((truth - 150) / 80 + 1.5 * random.normal(size=5000))
    model = gt.fit(**source(frame.with_columns(y=target)))
    assert model.used_columns == ["a", "b"]
    assert model.predict(frame).mean() == pytest.approx(target.mean(), rel=0.03)


@each_place
def test_a_long_tail_that_a_column_foretells_is_followed(source):
    random, values, frame = uniform(8000, 3, 2)
    frame = frame.with_columns(y=(1 - values[0] + 0.002) ** -1 * random.normal(1, 0.1, 8000))
    assert gt.evaluate(gt.fit(**source(frame[:6000])), frame[6000:]).score > 0.95


@each_place
@pytest.mark.parametrize("n_rows", [300, 2000, 20_000])
def test_a_noisy_table_gets_no_leaf_of_a_few_rows(source, n_rows):
    for seed in range(6):
        random, values, frame = uniform(n_rows, 3, seed)
        rate = 0.1 + 0.2 * (values[0] > 0.5) + 0.2 * (values[1] > 0.5)
        labels, is_odd = random.random(n_rows) < rate, np.arange(n_rows) < 2
        frame = frame.with_columns(odd=is_odd, y=labels | is_odd)
        model = gt.fit(**source(frame), max_leaves=40)
        assert min(group.rows for group in gt.segments(model)) >= 5


@each_route
@pytest.mark.parametrize("n_rows", [5000, 100_000])
def test_a_rare_third_class_is_found(source, algorithm, n_rows):
    random, values, frame = uniform(n_rows, 6, 1)
    is_fraud = (values[2] > 0.86) & (values[3] > 0.86)
    usual = np.where(random.random(n_rows) < 0.15 + 0.7 * values[0], "p", "q")
    frame = frame.with_columns(y=np.where(is_fraud, "fraud", usual))
    found = gt.fit(**source(frame), algorithm=algorithm).predict(frame) == "fraud"
    assert (found != is_fraud).sum() < 0.1 * is_fraud.sum()


@pytest.mark.parametrize("n_rows", [100, 300, 1000])
@pytest.mark.parametrize(
    ("algorithm", "kind"), [("compact", bool), ("rules", bool), ("compact", float)]
)
def test_noise_gives_one_answer_and_says_so(n_rows, algorithm, kind):
    models = []
    for seed in range(30):
        random, _, frame = uniform(n_rows, 5, seed)
        target = random.normal(size=n_rows)
        models.append(gt.fit(frame, target > 0 if kind is bool else target, algorithm))
    lone = [model for model in models if not model.used_columns]
    assert len(lone) >= 27
    assert all("would reliably" in model.notes[0] for model in lone)


@each_place
def test_noise_in_a_large_table_gives_a_lone_leaf(source):
    random, _, frame = uniform(20_000, 5, 0)
    assert gt.fit(**source(frame.with_columns(y=random.random(20_000) < 0.5))).n_leaves == 1


@pytest.mark.parametrize(("n_rows", "rise", "share"), [(1000, 0.2, 0.5), (5000, 0.25, 0.04)])
def test_a_weak_but_real_group_is_kept(n_rows, rise, share):
    n_found = 0
    for seed in range(10):
        random, values, frame = uniform(n_rows, 6, seed)
        labels = random.random(n_rows) < 0.4 + rise * (values[0] < share)
        n_found += "a" in gt.fit(frame, labels).used_columns
    assert n_found >= 8


@pytest.mark.shared_data("mosaicData-SaratogaHouses")
def test_house_prices_have_no_tiny_leaf():
    tree = gt.fit(shared_data.table("mosaicData-SaratogaHouses")).fitted.shape
    assert tree.outcomes.rows.min() >= 5


def test_a_tiny_leaf_is_made_where_it_pays():
    model = gt.fit({"x": np.arange(200.0) ** 0.5}, np.exp(np.arange(200) / 10))
    assert model.fitted.outcomes.rows.min() < 5


@each_route
def test_a_near_identifier_is_used_only_if_it_holds(source, algorithm):
    random, frame = one_step(0)
    family = random.integers(0, 160, 400)
    frame = frame.with_columns(ticket=pl.Series([f"T{number}" for number in family]))
    model = gt.fit(**source(frame), algorithm=algorithm)
    assert "ticket" not in model.used_columns
    assert "ticket" in " ".join(model.notes)
    by_family = frame.with_columns(y=(random.random(160) < 0.5)[family])
    assert "ticket" in gt.fit(**source(by_family), algorithm=algorithm).used_columns


@pytest.mark.shared_data("bank-marketing")
@pytest.mark.parametrize("optimize", ["auto", "accuracy"])
def test_a_skewed_table_gets_a_tree_that_beats_its_majority(optimize):
    table = shared_data.table("bank-marketing")
    model = gt.fit(table[::2], optimize=optimize)
    assert not model.notes
    assert gt.evaluate(model, table[1::2]).score > 0.9


@pytest.mark.shared_data("credit-g")
@pytest.mark.parametrize("algorithm", ["compact", "rules"])
def test_expected_rates_hold_on_new_rows(algorithm):
    table, folds = shared_data.table("credit-g"), shared_data.folds("credit-g")
    expected, answers = np.empty(len(table)), np.empty(len(table), object)
    for fold in np.unique(folds):
        model, held = gt.fit(table.filter(folds != fold), algorithm=algorithm), folds == fold
        expected[held] = model.predict_proba(table.filter(held)).max(axis=1)
        answers[held] = model.predict(table.filter(held))
    is_right = answers == table[:, -1].to_numpy()
    for rows in (answers == "good", answers == "bad", slice(None)):
        assert expected[rows].mean() == pytest.approx(is_right[rows].mean(), abs=0.05)


@each_route
@pytest.mark.parametrize("n_rows", [1500, 16_000])
def test_the_order_of_rows_does_not_matter(source, algorithm, n_rows):
    random, values, frame = uniform(n_rows, 4, 0)
    frame = frame.with_columns(
        pl.col("b", "c").round(1), y=random.random(n_rows) < values[:3].mean(0)
    )
    orders = frame, frame.sort("y", "a"), frame.reverse()
    assert len({str(gt.fit(**source(each), algorithm=algorithm)) for each in orders}) == 1


@pytest.mark.parametrize("overlap", [0, 0.9])
def test_weak_effects_add_up_and_noise_does_not(overlap):
    n_found = np.zeros(2)
    for seed in range(40):
        random = np.random.default_rng(seed)
        own, shared = random.normal(size=(300, 10)), random.normal(size=(300, 1))
        values = np.sqrt(1 - overlap) * own + np.sqrt(overlap) * shared
        score, noise = values.sum(axis=1) / values.sum(axis=1).std(), random.normal(size=300)
        labels = noise > 0, 0.6 * score + noise > 0
        n_found += [gt.fit(values, each).n_leaves > 1 for each in labels]
    assert n_found[0] <= 2
    assert n_found[1] >= 38


def test_the_repeated_rows_of_a_tariff_are_not_taken_for_copies():
    table = np.random.default_rng(0).integers(0, 4, (3000, 3))
    fee = table[:, 0] * 10.5 + table[:, 1] ** 2 * 1.1 + table[:, 2] * 0.3
    assert gt.fit(table, fee).predict(table) == pytest.approx(fee, abs=0.05)
