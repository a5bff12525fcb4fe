"""`monotone` holds for every row, which grids of inputs check through prediction alone."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

import gaintree as gt
from gaintree.cli import main
from gaintree.learn.monotone.isotonic import isotonic
from gaintree.learn.monotone.pooling import made_monotone, violations
from tests import shared_data

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")

GRADES = ["poor", "fair", "good", "fine"]
WANTED = {"u": 1, "v": -1, "grade": 1, "flag": -1}
RISING = {  # every value that a tree could tell apart
    "u": [-1.0, *range(7), 99.0],
    "v": [-1.0, *np.arange(0.5, 5), 99.0],
    "grade": GRADES,
    "flag": [False, True],
    "town": list("abc"),
}
UNORDERED = {"u": [None], "v": [None], "grade": [None, "?!"], "flag": [None], "town": [None, "new"]}
GRID = pd.DataFrame(
    product(*(RISING[name] + UNORDERED[name] for name in RISING)), columns=list(RISING)
).astype({"u": float, "v": float})


def wavy(seed, n_classes=0, n_rows=300):
    """The target follows the constraints on the whole, and breaks each of them in places."""
    random = np.random.default_rng(seed)
    u, v, grade, flag, town = (random.integers(0, n, n_rows) for n in (7, 5, 4, 2, 3))
    y = u / 2 + np.sin(2 * u + town) - (v + 0.5) * (1 - town / 1.5) / 2 + grade % 3 / 2
    y += flag * (town - 1.3) + random.normal(size=n_rows) / 2
    table = pd.DataFrame(
        {
            "u": u.astype(float),
            "v": v + 0.5,
            "grade": pd.Categorical.from_codes(grade, GRADES, ordered=True),
            "flag": pd.array(flag == 1),
            "town": np.array(list("abc"))[town],
        }
    )
    table = table.mask(random.random(table.shape) < 0.08 * (seed % 2))
    if n_classes:
        edges = np.quantile(y, np.linspace(0.1, 0.9, n_classes + 1)[1:-1] + 0.1)
        y = np.array(["no", "some", "yes"][:: 4 - n_classes])[edges.searchsorted(y)]
    return table.assign(y=y)


def broken(answers, wanted=WANTED):
    """The columns along which some answer on the grid moves the wrong way, by any amount."""
    cube = np.asarray(answers, float).reshape([len(RISING[n] + UNORDERED[n]) for n in RISING])
    return {
        name
        for axis, name in enumerate(RISING)
        if (
            np.diff(cube.take(range(len(RISING[name])), axis), axis=axis) * wanted.get(name, 0) < 0
        ).any()
    }


def held(model):
    if model.fitted.schema.task == "regression":
        return model.predict(GRID)
    return model.predict_proba(GRID)[:, model.fitted.schema.classes.index("yes")]


def constrained(model, wanted):
    return replace(model.fitted, options={**model.fitted.options, "monotone": wanted})


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "compact"},
        {"algorithm": "compact", "max_leaves": 14, "weights": np.linspace(0.1, 3, 300)},
        {"algorithm": "cart"},
        {"algorithm": "cart", "ccp_alpha": 0.004, "first_split": "v"},
        {"algorithm": "cart", "pruning": "post", "validation": 1},
    ],
    ids=lambda options: "-".join([options["algorithm"], *list(options)[1:]]),
)
def test_it_holds_on_the_whole_grid(options, n_classes, compiled):
    if "validation" in options:
        options = options | {"validation": wavy(9, n_classes)}
    if n_classes:
        options = options | {"positive": "yes"}
    was_broken = set()
    for seed in range(2):
        table = wavy(seed, n_classes)
        model = gt.fit(table, monotone=WANTED, **options)
        assert not broken(held(model)) and not violations(model.fitted)
        assert len(set(held(model))) > 2
        assert not n_classes or not broken(model.predict(GRID) == "yes")
        was_broken |= broken(held(gt.fit(table, **options)))
    assert was_broken


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["compact", "cart"])
@pytest.mark.parametrize("options", [{"class_weight": {"yes": 6}}, {"costs": {("yes", "no"): 5}}])
def test_class_weights_and_costs_keep_it(options, algorithm, n_classes, compiled):
    options = options | ({"positive": "yes"} if n_classes > 2 else {})
    model = gt.fit(wavy(1, n_classes), algorithm=algorithm, monotone=WANTED, **options)
    assert not broken(held(model)) and not broken(model.predict(GRID) == "yes")
    assert np.allclose(model.predict_proba(GRID).sum(axis=1), 1)


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_violations_are_those_of_the_grid_in_any_tree(algorithm, compiled):
    """ID3 has many branches, and rows that stop at a split."""
    seen = set()
    for seed, max_leaves in product(range(4), (4, 9, 40)):
        table = wavy(seed, 2 * (algorithm == "id3"))
        model = gt.fit(table, algorithm=algorithm, max_leaves=max_leaves)
        fitted, nodes = constrained(model, WANTED), model.apply(GRID)
        found = violations(fitted)
        names = {fitted.schema.columns[column].name for column, _, _ in found}
        assert names == broken(held(model))
        seen.add(len(names))
        for column, lower, higher in found:
            name = fitted.schema.columns[column].name
            first, second = (held(model)[nodes == node][0] for node in (lower, higher))
            assert (second - first) * WANTED[name] < 0
        mended = gt.Model(made_monotone(fitted))
        assert not broken(held(mended)) and (mended.apply(GRID) == nodes).all()
    assert len(seen) > 2


def nearest_in_order(values, weights, lower, higher):
    """Isotonic regression through its dual, a least squares problem with no negative terms."""
    differences = np.eye(len(values))[:, lower] - np.eye(len(values))[:, higher]
    root = np.sqrt(weights)
    return values - differences @ nnls(differences / root[:, None], values * root)[0] / weights


@pytest.mark.parametrize("seed", range(10))
def test_isotonic_regression_is_exact_in_any_order(seed, either_mode):
    random = np.random.default_rng(seed)
    values, weights = random.normal(size=25).round(seed % 3 + 1), random.uniform(0.1, 9, 25)
    lower, higher = random.integers(0, 25, (2, 10 + 4 * seed))
    fit = isotonic(values, weights, lower, higher)
    assert (fit[lower] <= fit[higher]).all()
    assert np.allclose(fit, nearest_in_order(values, weights, lower, higher), atol=1e-9)


def test_leaves_move_no_more_than_the_grid_demands(compiled):
    model = gt.fit(wavy(1), algorithm="cart", max_leaves=30)
    nodes, pairs = model.apply(GRID), set()
    cube = nodes.reshape([len(RISING[n] + UNORDERED[n]) for n in RISING])
    for axis, name in enumerate(WANTED):
        for step in range(len(RISING[name]) - 1):
            sides = [cube.take(step + more, axis).ravel() for more in (0, 1)]
            pairs |= set(zip(*sides[:: WANTED[name]], strict=True))
    outcomes = model.fitted.outcomes
    best = nearest_in_order(outcomes.mean, outcomes.weight, *np.array(sorted(pairs)).T)
    assert np.allclose(made_monotone(constrained(model, WANTED)).answers[nodes], best[nodes])


def test_a_leaf_of_no_weight_gives_way():
    table = pd.DataFrame({"u": [1, 2, 3], "y": [0.5, 9.5, 2.5]})
    fitted = constrained(gt.fit(table, algorithm="cart", task="regression"), {"u": 1})
    weight = np.where(fitted.answers == 9.5, 1e-30, fitted.outcomes.weight)
    shape = replace(fitted.shape, outcomes=replace(fitted.outcomes, weight=weight))
    mended = gt.Model(made_monotone(replace(fitted, shape=shape)))
    assert np.allclose(mended.predict(table), [0.5, 2.5, 2.5])


def test_an_answer_set_by_hand_is_judged_but_moves_no_estimate():
    table = pd.DataFrame({"u": [1, 2, 3], "y": [0.5, 9.5, 2.5]})
    model = gt.fit(table, algorithm="cart", task="regression")
    first, second, _ = nodes = model.apply(table).tolist()
    mended = made_monotone(replace(constrained(model, {"u": 1}), set_answers={first: 70.0}))
    assert mended.learned_answers[nodes].tolist() == [0.5, 6, 6]
    assert (0, first, second) in violations(mended)


@pytest.mark.parametrize("n_values", [12, 3000], ids=["histogram", "sorted"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_cut_is_the_best_that_runs_the_right_way(n_classes, n_values, compiled):
    random = np.random.default_rng(0)
    u = random.integers(0, n_values, 3000)
    y = 1.0 * (u > 0.2 * n_values) - 2 * (u > 0.7 * n_values) + random.normal(size=len(u)) / 2
    options = {"positive": n_classes - 1} if n_classes else {"task": "regression"}
    y = np.array([0.5, -0.5][: n_classes - 1][::-1]).searchsorted(y) if n_classes else y
    columns = np.eye(n_classes)[y] if n_classes else y[:, None]

    def gain(cut):
        left, right = columns[u <= cut], columns[u > cut]
        rise = right.mean(axis=0) - left.mean(axis=0)
        return len(left) * len(right) * (rise @ rise) * (rise[-1] > 0)

    best = max(np.unique(u)[:-1], key=gain)
    model = gt.fit(u[:, None], y, "cart", max_depth=1, monotone=[1], **options)
    assert ((model.apply(u[:, None]) == 1) == (u <= best)).all()


def test_a_constraint_that_holds_anyway_changes_nothing():
    table = pd.DataFrame({"u": np.arange(40), "y": np.arange(40) ** 1.5})
    free = gt.fit(table, algorithm="cart")
    for direction in (0, 1):
        assert (
            gt.fit(table, algorithm="cart", monotone={"u": direction}).to_dict() == free.to_dict()
        )
    assert gt.fit(table, algorithm="cart", monotone={"u": -1}).n_leaves == 1


def test_no_split_is_left_whose_leaves_answer_alike(compiled):
    fitted = gt.fit(wavy(0), algorithm="cart", monotone=WANTED).fitted
    tree, last = fitted.shape, fitted.shape.n_children == 0
    firsts = tree.first_child[~last]
    twins = firsts[last[firsts] & last[firsts + 1]]
    assert len(twins) > 5 and (fitted.answers[twins] != fitted.answers[twins + 1]).all()


@pytest.mark.shared_data("mosaicData-SaratogaHouses")
@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_more_of_a_house_never_costs_less(algorithm, compiled):
    houses = shared_data.table("mosaicData-SaratogaHouses").to_pandas()
    wanted = {"livingArea": 1, "landValue": 1, "bathrooms": 1, "age": -1}

    def worst_step(model):
        steps = []
        for name, direction in wanted.items():
            values = np.unique(np.quantile(houses[name], np.linspace(0, 1, 12)))
            prices = [model.predict(houses.assign(**{name: value})) for value in values]
            steps.append((np.diff(prices, axis=0) * direction).min())
        return min(steps)

    assert worst_step(gt.fit(houses, algorithm=algorithm)) < -10_000
    assert worst_step(gt.fit(houses, algorithm=algorithm, monotone=wanted)) == 0


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("algorithm", ["compact", "cart"])
def test_a_table_in_parts(algorithm, n_classes, tmp_path, compiled):
    table = wavy(1, n_classes, 40_000)
    table.insert(0, "noise", np.random.default_rng(0).integers(0, 200, len(table)))
    for part in range(4):
        table[part::4].to_parquet(tmp_path / f"{part}.parquet", index=False)
    options = {"algorithm": algorithm, "monotone": WANTED, "max_depth": 5}
    model = gt.fit(tmp_path, "y", memory_limit="2MB", **options)
    grid = GRID.assign(noise=7)
    answers = model.predict_proba(grid)[:, 1] if n_classes else model.predict(grid)
    assert not broken(answers) and model.n_leaves > 5
    if algorithm == "cart":
        assert str(model) == str(gt.fit(table, **options))


@pytest.mark.parametrize("name", ["CompactTree", "CART"])
def test_estimators_take_names_positions_or_a_list(name, compiled):
    table = wavy(1)
    X, regressor = table.drop(columns="y"), getattr(gt, f"{name}Regressor")
    answers = regressor(monotone=WANTED).fit(X, table.y).predict(GRID)
    assert not broken(answers)
    for same in ([1, -1, 1, -1, 0], np.array([1, -1, 1, -1, 0]), {0: 1, 1: -1, 2: 1, "flag": -1}):
        assert (regressor(monotone=same).fit(X, table.y).predict(GRID) == answers).all()
    classifier = getattr(gt, f"{name}Classifier")(monotone=WANTED).fit(X, wavy(1, 2).y)
    assert not broken(classifier.predict_proba(GRID)[:, 1])


def test_the_command_saves_and_shows_it(tmp_path, capsys, compiled):
    data, saved = tmp_path / "table.csv", tmp_path / "model.json"
    wavy(1, 2).to_csv(data, index=False)
    flags = ["--monotone", "u=1,flag=-1", "--monotone", "v=-1", "--algorithm", "cart"]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(data), *flags, "-o", str(saved)])
    shown, model, wanted = capsys.readouterr().out, gt.load(saved), {"u": 1, "flag": -1, "v": -1}
    assert "Constraint: the probability of yes must not decrease when u increases." in shown
    assert "Constraint: the probability of yes must not increase when flag or v increases." in shown
    assert model.fitted.options["monotone"] == wanted and not broken(held(model), wanted)
    contents = json.loads(saved.read_text())
    contents["options"]["monotone"]["u"] = "up"
    saved.write_text(json.dumps(contents))
    with pytest.raises(gt.GaintreeError, match="a monotone constraint is invalid"):
        gt.load(saved)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_an_export_answers_with_the_pooled_leaves(n_classes, compiled):
    model, module = gt.fit(wavy(1, n_classes), algorithm="cart", monotone=WANTED), {}
    exec(gt.export(model, "python"), module)
    rows = GRID[::37]
    answers = [module["predict"](row) for row in rows.to_dict("records")]
    assert answers == model.predict(rows).tolist()


def test_the_report_names_it(tmp_path, compiled):
    gt.report(wavy(0), "y", path=tmp_path / "page.html", monotone={"u": 1}, folds=2)
    assert "y must not decrease when u increases." in (tmp_path / "page.html").read_text("utf-8")


def test_folds_keep_to_the_class_of_the_whole_table():
    """Without its first fold, the table has more of "yes" than of "no"."""
    table = pd.DataFrame({"u": [0] * 21 + [1] * 20, "y": ["no"] * 21 + ["yes"] * 20})
    options = {"algorithm": "cart", "folds": np.repeat([0, 1, 2, 0, 1, 2], [13, 4, 4, 2, 9, 9])}
    for direction, leaves in ((1, 2), (-1, 1)):
        found = gt.cross_validate(table, monotone={"u": direction}, **options).to_dict()
        assert [fold["leaves"] for fold in found["folds"]] == [leaves] * 3


def test_a_notice_says_when_it_is_about_the_first_class():
    table = pd.DataFrame({"u": [1, 2, 3, 4, 5], "y": [2, 2, 4, 4, 4]})
    with pytest.warns(gt.GaintreeWarning, match="probability of 2, the class with fewer rows"):
        assert gt.fit(table, algorithm="cart", monotone={"u": -1}).n_leaves == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"monotone": {"u": 1}, "algorithm": other}, "is an option of compact and cart")
            for other in ("id3", "c45", "rules")
        ),
        ({"monotone": {"town": 1}}, "'town', whose categories have no order"),
        ({"monotone": {"u": 1}, "categorical": ["u"]}, "'u', whose categories have no order"),
        ({"monotone": {"grades": 1}}, "'grades', which is not a predictor. Did you mean 'grade'"),
        ({"monotone": {"y": 1}}, "'y', which is not a predictor"),
        ({"monotone": {"u": 2}}, "got 2 for 'u'"),
        ({"monotone": {"u": True}}, "got True for 'u'"),
        ({"monotone": {"u": 1, 0: -1}}, "'u' two directions"),
        ({"monotone": "u"}, "must have the form"),
        ({"monotone": ["u", "v"]}, "must have the form"),
        ({"monotone": [1, 0]}, "2 directions for 5 columns"),
        ({"monotone": {"u": 1}}, "the target has 3 classes. Choose the class with positive"),
    ],
)
def test_bad_constraints_are_refused(options, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.fit(wavy(0, 3, 40), **options)
