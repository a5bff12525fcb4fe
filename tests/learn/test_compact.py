import itertools
from decimal import Decimal

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.growth.thresholds import shortest_between
from gaintree.learn.importance import importances
from gaintree.learn.pruning.cost_complexity import best_of_size
from gaintree.learn.pruning.cutting import cut
from tests import shared_data

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1, 3, 2),
        (1, 2, 1),
        (2.449, 2.46, 2.45),
        (-3.2, 7, 0),
        (95, 180, 100),
        (-2, -1, -2),
        (3e-5, 4e-5, 3e-5),
    ],
)
def test_shortest_decimals(low, high, expected):
    assert shortest_between(float(low), float(high)) == expected


def test_no_shorter_decimal_separates_the_same_values():
    random = np.random.default_rng(0)

    def digits(number):
        return len(Decimal(repr(number)).normalize().as_tuple().digits)

    for low, high in np.sort(random.integers(1, 3000, (200, 2)) + np.array([0, 0.5])).round():
        if low < high:
            between = [whole / 100 for whole in range(int(low), int(high))]
            found = shortest_between(float(low) / 100, float(high) / 100)
            assert found in between
            assert digits(found) == min(map(digits, between))


def test_a_float32_value_and_its_decimal_fall_on_one_side():
    model = gt.fit(np.array([[0.1], [0.2]] * 3, np.float32), list("ab") * 3)
    assert "".join(model.predict(np.array([[0.1], [0.2]]))) == "ab"


@pytest.mark.parametrize("name", ["weather", "glasses"])
def test_a_tiny_table_gives_a_real_tree_that_says_what_it_is(name):
    model = gt.fit(gt.example(name))
    assert model.n_leaves >= 3
    assert "describes these rows and may not generalise" in str(model)


def test_a_tied_leaf_answers_the_earlier_class_despite_shrinking():
    assert "".join(gt.fit(gt.example("glasses")).predict(gt.example("glasses"))) == "女女女男男"


def test_a_rare_class_gets_its_segment_and_rate():
    random = np.random.default_rng(0)
    group = random.choice(list("pqrs"), 5000, p=[0.05, 0.35, 0.3, 0.3])
    labels = random.random(5000) < np.where(group == "p", 0.2, 0.0105)
    model = gt.fit({"noise": random.normal(size=5000), "g": group}, labels)
    assert (model.used_columns, model.n_leaves) == (["g"], 2)
    assert "differ in their rates" in model.notes[0]
    rate = model.predict_proba({"g": ["p"]})[0, 1]
    assert rate == pytest.approx(labels[group == "p"].mean(), abs=0.01)
    assert gt.fit({"g": group}, labels, optimize="accuracy").n_leaves == 1
    assert gt.fit({"g": group}, labels, optimize="log_loss").n_leaves == 2


@pytest.mark.parametrize("is_regression", [False, True])
def test_noise_gives_next_to_no_tree(is_regression):
    sizes = []
    for seed in range(7):
        random = np.random.default_rng(seed)
        target = random.normal(size=2000) if is_regression else random.random(2000) < 0.3
        sizes.append(gt.fit(random.normal(size=(2000, 5)), target).n_leaves)
    assert np.median(sizes) == 1


@pytest.mark.parametrize("algorithm", ["compact", "rules"])
def test_a_planted_rule_is_found_under_noise(algorithm):
    random = np.random.default_rng(0)
    table = random.integers(0, 10, (4000, 6)).astype(float)
    truth = (table[:, 1] > 6) | ((table[:, 3] < 3) & (table[:, 4] > 4))
    model = gt.fit(table, truth ^ (random.random(4000) < 0.1), algorithm)
    assert (model.predict(table) == truth).all()
    assert model.n_leaves == {"compact": 4, "rules": 2}[algorithm]


def test_probabilities_are_shrunk_but_answer_as_the_rows_do():
    model = gt.fit("example:penguins")
    probabilities = model.predict_proba("example:penguins")
    assert 0 < probabilities.min() < probabilities.max() < 1
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(model.fitted.errors, model.fitted.outcomes.errors)


def test_the_best_pruning_of_a_size_is_the_best_of_all():
    tree = gt.fit("example:penguins", algorithm="cart", max_depth=4).fitted.shape
    costs, splits = tree.outcomes.errors, np.flatnonzero(tree.n_children)

    def size_and_cost(is_split):
        smaller, old = cut(tree, is_split)
        return smaller.n_leaves, costs[old][smaller.n_children == 0].sum()

    everything = []
    for marks in itertools.product([False, True], repeat=len(splits)):
        is_split = np.zeros(tree.n_nodes, bool)
        is_split[splits] = marks
        everything.append(size_and_cost(is_split))
    for limit in range(1, tree.n_leaves + 1):
        size, cost = size_and_cost(best_of_size(tree, costs, limit, False))
        assert (cost, size) == min((cost, size) for size, cost in everything if size <= limit)


TABLES = ["autos", "colic", "credit-g", "diabetes", "heart-c", "ionosphere", "splice", "vowel"]


@pytest.mark.shared_data(*TABLES)
@pytest.mark.parametrize(("algorithm", "share"), [("compact", 0.8), ("rules", 0.6)])
def test_as_accurate_as_j48_and_smaller(algorithm, share):
    scores = {}
    for learner in (algorithm, "c45"):
        runs = [
            gt.cross_validate(
                shared_data.table(name),
                folds=shared_data.folds(name),
                algorithm=learner,
                sizes=False,
            )
            for name in TABLES
        ]
        scores[learner] = np.mean([(run.score, np.log(run.leaves)) for run in runs], axis=0)
    assert scores[algorithm][0] > scores["c45"][0] - 0.005
    assert np.exp(scores[algorithm][1] - scores["c45"][1]) < share


def test_a_rule_is_credited_with_its_gain_over_the_later_rules():
    model = gt.fit("example:penguins", algorithm="rules")
    shape, expected = model.fitted.shape, np.zeros(len(model.fitted.schema.columns))
    counts = shape.outcomes.counts()

    def bits(rows):
        return rows.sum() * gt.entropy(counts=rows.sum(axis=0))

    for place, rule in enumerate(shape.rules[:-1]):
        gain = bits(counts[place:]) - bits(counts[place : place + 1]) - bits(counts[place + 1 :])
        for condition in rule:
            expected[condition.column] += gain / len(rule)
    assert len(shape.rules) > 2
    np.testing.assert_allclose(importances(model.fitted), expected / expected.sum())
