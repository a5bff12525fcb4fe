"""Small tables on which tree tools are known to go wrong, through every learner."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import gaintree as gt

TREES = ["compact", "id3", "c45", "cart"]
every_learner = pytest.mark.parametrize("algorithm", [*TREES, "rules"])
every_tree = pytest.mark.parametrize("algorithm", TREES)


def fit(algorithm, labels, repeats=1, options=None, **columns):
    table = {name: list(values) * repeats for name, values in columns.items()}
    return gt.fit(table, list(labels) * repeats, algorithm, **options or {})


def answers(model, **columns):
    return "".join(model.predict({name: list(values) for name, values in columns.items()}))


@every_learner
@pytest.mark.parametrize("repeats", [1, 10])
@pytest.mark.parametrize(
    "x",
    [
        range(1_700_000_001, 1_700_000_007),
        [n * 1e-7 for n in range(1, 7)],
        [1 + n * 2**-52 for n in range(6)],
        [n * 5e-324 for n in range(6)],
        [-np.inf, -np.inf, -np.inf, 0, 1, 2],
        [0, 1, 2, np.inf, np.inf, np.inf],
        [1e308, 1.1e308, 1.2e308, 1.5e308, 1.6e308, 1.7e308],
        [f"2024-01-0{day}" for day in range(1, 7)],
    ],
    ids=["large", "small", "adjacent", "subnormal", "-inf", "inf", "huge", "dates"],
)
def test_close_and_extreme_values_split_perfectly(algorithm, x, repeats, tmp_path):
    fit(algorithm, "aaabbb", repeats, x=x).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert answers(model, x=x) == "aaabbb"
    assert model.n_leaves <= 2
    assert "inf" not in str(model)
    assert ("2024-01-03" in str(model)) == isinstance(x[0], str)


@every_tree
def test_the_printed_threshold_selects_the_same_rows(algorithm):
    x = [n * 1e-5 for n in range(1, 7)]
    printed = float(str(fit(algorithm, "aaabbb", x=x)).split("x <= ")[1].split()[0])
    assert sum(value <= printed for value in x) == 3


@pytest.mark.parametrize("algorithm", ["compact", "id3", "cart"])
@pytest.mark.parametrize("repeats", [1, 10])
def test_missingness_can_be_the_signal(algorithm, repeats):
    model = fit(algorithm, "aaaabb", repeats, x=[1, 2, 3, 4, None, None])
    assert "x is missing -> b" in str(model)
    assert model.n_leaves == 2
    assert answers(model, x=[None, 1e9]) == "ba"


@every_tree
def test_an_unseen_category_gets_the_majority_and_a_notice(algorithm):
    model = fit(algorithm, "aaaaaabbb", g="pppqqqrrr")
    with pytest.warns(gt.GaintreeWarning, match="'g'.*'new'") as notices:
        assert answers(model, g=["new", "new", "r"]) == "aab"
    assert [notice.filename for notice in notices] == [__file__]


@every_learner
def test_columns_are_matched_by_name(algorithm):
    model = fit(algorithm, "aaabbb", u=[1, 2, 3, 4, 5, 6], v=[1, 2, 1, 2, 1, 2])
    assert answers(model, v=[6, 1], u=[1, 6], extra="xy") == "ab"
    with pytest.raises(gt.GaintreeError, match="'u'"):
        model.predict({"v": [1]})


@every_learner
def test_a_flag_and_an_identifier(algorithm):
    with warnings.catch_warnings(action="error"):
        model = fit(algorithm, "aaabbb", flag=["Y"] * 3 + [""] * 3)
    # C4.5 scores known values only, so to it one level is no split.
    assert answers(model, flag=["Y", ""]) == ("aa" if algorithm == "c45" else "ab")
    with pytest.warns(gt.GaintreeWarning, match="identifier"):
        assert fit(algorithm, "aaabbbbb", id="ABCDEFGH", g="ppppqqqq").used_columns == ["g"]


@every_learner
def test_equal_weights_are_no_weights(algorithm):
    weighted = gt.fit("example:penguins", algorithm=algorithm, weights=np.full(344, 1 / 344))
    assert weighted.to_dict() == gt.fit("example:penguins", algorithm=algorithm).to_dict()


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_whole_weights_are_counts_and_row_order_does_not_matter(algorithm):
    frame = pd.read_csv(gt.example("penguins"))
    counts = np.random.default_rng(0).integers(0, 4, len(frame))
    repeated = frame.loc[frame.index.repeat(counts)].sample(frac=1, random_state=0)
    weighted = gt.fit(frame, algorithm=algorithm, weights=counts)
    expected = gt.fit(repeated, algorithm=algorithm)
    assert weighted.n_leaves == expected.n_leaves
    np.testing.assert_allclose(weighted.predict_proba(frame), expected.predict_proba(frame))


@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_two_way_learners_keep_a_declared_order(algorithm):
    levels = ["low", "mid", "high", "top"]
    size = pd.Categorical(["low", "mid", "high"] * 4, levels, ordered=True)
    model = gt.fit(pd.DataFrame({"size": size}), list("aba") * 4, algorithm)
    assert model.n_leaves == 3
    assert [branch["value"] for branch in model.to_dict()["branches"]] == [["low"], levels[1:]]


@every_learner
def test_the_earlier_of_two_identical_columns_wins(algorithm):
    assert fit(algorithm, "aaabbb", 8, z=range(6), a=range(6)).used_columns == ["z"]


def test_siblings_with_one_label_show_their_rates():
    text = str(fit("compact", "aaaaab", x=[0, 0, 0, 1, 1, 1]))
    assert "a (b: 0% of 3 rows" in text
    assert "a (b: 33.3% of 3 rows" in text


@every_learner
def test_rows_and_weight_are_shown_apart(algorithm):
    model = fit(algorithm, "aaabbb", options={"class_weight": {"b": 5}}, x=range(6))
    assert "3 rows, weight 15" in str(model)


@every_learner
@pytest.mark.parametrize("n_rows", [1, 40])
def test_one_class(algorithm, n_rows):
    model = fit(algorithm, "a" * n_rows, x=range(n_rows))
    assert (model.n_leaves, model.depth) == (1, 0)
    assert len(model.rules()) == 1
    assert model.predict_proba({"x": [5]}).tolist() == [[1.0]]
    assert model.importances == {"x": 0.0}


@every_learner
def test_no_predictors(algorithm):
    assert gt.fit({"y": list("aab") * 20}, algorithm=algorithm).predict_one({}) == "a"


@pytest.mark.usefixtures("compiled")
@every_learner
def test_a_very_deep_tree(algorithm, tmp_path):
    x, labels = list(range(2400)), "aabb" * 600
    model = fit(algorithm, labels, x=x)
    model.save(tmp_path / "model.json")
    for copy in (gt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert str(copy) == str(model)
        assert answers(copy, x=x) == answers(model, x=x)
    if algorithm in ("id3", "cart"):
        assert model.depth > 1000
        assert answers(model, x=x) == labels
        assert len(str(model)) < 200_000


@every_learner
def test_one_row_needs_only_the_columns_that_decide_it(algorithm):
    model = fit(algorithm, "aaab", 20, g="ppqq", x=[1, 2, 1, 2])
    spared, needed = ("x", "g") if algorithm != "rules" else ("g", "x")
    assert model.predict_one({needed: {"g": "p", "x": 1}[needed]}) == "a"
    assert model.explain({"g": "p"}).prediction == "a"
    with pytest.raises(gt.GaintreeError, match=f"'{spared}'"):
        model.predict_one({needed: {"g": "q", "x": 2}[needed]})


def test_id3_learns_xor_and_c45_does_not():
    columns = {"p": "nnyy", "q": "nyny"}
    assert answers(fit("id3", "abba", 5, **columns), **columns) == "abba"
    assert fit("c45", "abba", 5, **columns).n_leaves == 1


@pytest.mark.usefixtures("compiled")
@every_learner
def test_a_column_with_very_many_levels(algorithm):
    random = np.random.default_rng(0)
    codes = random.integers(0, 20_000, 100_000)
    table = {"g": [f"L{code}" for code in codes], "x": random.normal(size=len(codes))}
    labels = (codes % 2 == 0) ^ (random.random(len(codes)) < 0.02)
    model = gt.fit(table, labels, algorithm, max_depth=3)
    assert np.mean(model.predict(table) == labels) > 0.95
