"""A plot of regions shows what `predict` gives, and the rows where they are."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.collections import PathCollection, QuadMesh

import gaintree as gt

PENGUINS = pd.read_csv(gt.example("penguins"))


def painted(ax, x, y):
    """The number or the colour of the region at a point."""
    (mesh,) = (each for each in ax.collections if isinstance(each, QuadMesh))
    corners = mesh.get_coordinates()
    column, row = np.searchsorted(corners[0, :, 0], x), np.searchsorted(corners[:, 0, 1], y)
    return mesh.get_array()[row - 1, column - 1]


def dots(ax):
    return [each.get_offsets() for each in ax.collections if isinstance(each, PathCollection)]


def ticks(axis):
    pairs = zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
    return {label.get_text(): at for label, at in pairs}


def test_regions_of_a_number_and_a_category_are_the_predictions():
    data = PENGUINS[["bill_length_mm", "sex", "body_mass_g"]].copy()
    data.loc[::9, "bill_length_mm"] = np.nan
    data = data.dropna(subset="body_mass_g")
    model = gt.fit(data, algorithm="cart", max_leaves=30)
    data.loc[data.index[:5], "sex"] = "did not occur in training"
    ax = gt.plot_regions(model, data, "bill_length_mm", "sex")
    bands = ticks(ax.yaxis)
    assert list(bands) == ["female", "male", "did not occur in training", "(missing)"]
    x = data.bill_length_mm.fillna(ticks(ax.xaxis)["(missing)"])
    y = data.sex.fillna("(missing)").map(bands)
    assert painted(ax, x, y).tolist() == model.predict(data).tolist()
    assert painted(ax, *dots(ax)[0].T).tolist() == model.predict(data).tolist()


@pytest.mark.parametrize("algorithm", ["compact", "id3", "c45", "cart", "rules"])
def test_steps_are_the_probabilities_with_other_columns_held(algorithm):
    data = PENGUINS.dropna()
    model = gt.fit(data, algorithm=algorithm)
    name = next(each for each in model.used_columns if each.endswith("_mm"))
    ax = gt.plot_regions(model, data, name)
    held = {
        column: values.mode()[0] if column in ("island", "sex") else sorted(values)[len(data) // 2]
        for column, values in data[model.used_columns].drop(columns=name).items()
    }
    assert held and all(column in ax.texts[0].get_text() for column in held)
    expected = model.predict_proba(data.assign(**held))
    for code, label in enumerate(model.classes):
        edges, heights = ax.lines[code].get_data()
        is_of_class = data.species == label
        at = dots(ax)[code][:, 0]
        assert heights[np.searchsorted(edges, at) - 1] == pytest.approx(expected[is_of_class, code])


def test_a_region_is_a_tint_of_its_class_and_follows_a_cutoff():
    data = {"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10, "y": ["no", "yes"] * 16 + ["no"] * 8}
    model = gt.fit(data, algorithm="cart", max_depth=1)
    for each, is_yes in ((model, True), (model.with_cutoff(rate=0.9), False)):
        ax = gt.plot_regions(each, data, "a", "b")
        red, _green, blue = painted(ax, ax.get_xlim()[1], ax.get_ylim()[1])
        assert (red > blue) == is_yes
        assert [text.get_text() for text in ax.get_legend().get_texts()] == ["no", "yes"]


def test_dates_are_matplotlibs_own_and_times_are_labelled():
    days = [date(2024, 1, 1) + timedelta(n) for n in range(200)]
    data = {"day": days, "at": [f"{n % 24}:30" for n in range(200)], "y": [0.5] * 60 + [9.5] * 140}
    model = gt.fit(data, algorithm="cart", task="regression")
    ax = gt.plot_regions(model, data, "day", "at")
    noon = ticks(ax.yaxis)["12:00"]
    assert painted(ax, dates.date2num(days[59:61]), noon).tolist() == [0.5, 9.5]
    assert ticks(ax.xaxis)["2024-03-01"] == dates.date2num(date(2024, 3, 1))


@pytest.mark.parametrize(
    "values",
    [
        [7.0] * 3,
        [None] * 3,
        [1.0, np.inf, -np.inf],
        [date(2024, 1, 1)] * 3,
        [date(2024, 1, 1), None, date(9999, 12, 31)],
        [date(9999, 12, 31)] * 3,
    ],
    ids=str,
)
def test_every_row_of_an_awkward_column_is_within_the_axis(values):
    is_date = isinstance(values[0], date)
    trained = [date(2024, 1, n + 1) if is_date else n + 0.5 for n in range(20)]
    model = gt.fit({"x": trained, "y": list("a" * 10 + "b" * 10)}, algorithm="cart")
    ax = gt.plot_regions(model, {"x": values, "y": list("aab")}, "x")
    ax.figure.canvas.draw()
    (low, high), at = ax.get_xlim(), np.concatenate(dots(ax))[:, 0]
    assert len(at) == 3 and ((low <= at) & (at <= high)).all()


def test_a_large_table_is_sampled_and_says_so():
    random = np.random.default_rng(0)
    x, shop = random.normal(size=20_000), random.integers(0, 50, 20_000)
    data = {"x": x, "shop": [f"s{n}" for n in shop], "y": x > 0}
    model = gt.fit(data, algorithm="cart", max_depth=1)
    assert sum(map(len, dots(gt.plot_regions(model, data, "x")))) == 5000
    ax = gt.plot_regions(model, data, "x", "shop")  # the model holds no category of shop
    assert len(ticks(ax.yaxis)) == 30
    assert ax.texts[0].get_text().splitlines() == [
        "The plot shows a random sample of 5,000 of the 20,000 rows.",
        "Only the 30 most common categories of shop are shown.",
    ]


def test_an_estimator_takes_positions_and_separate_labels():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    labels = rows[:, 0] > 0
    estimator = gt.CARTClassifier().fit(rows, labels)
    ax = gt.plot_regions(estimator, rows, 0, 1, target=labels)
    assert dots(ax)[1].tolist() == rows[labels].tolist()
    ax = gt.plot_regions(estimator, rows, 0, 1)
    assert ax.get_legend().get_texts()[-1].get_text() == "no label" and len(dots(ax)[-1]) == 60


@pytest.mark.parametrize(
    ("data", "columns", "message"),
    [
        (PENGUINS, ["iland"], "no column 'iland' for `x`. Did you mean 'island'"),
        (PENGUINS, ["sex", "sex"], "different columns"),
        (PENGUINS.drop(columns="sex"), ["sex"], "needs the column 'sex'"),
        (PENGUINS[:0], ["sex"], "no rows"),
    ],
)
def test_bad_input_is_refused(data, columns, message):
    with pytest.raises(gt.GaintreeError, match=message):
        gt.plot_regions(gt.fit(PENGUINS, algorithm="cart"), data, *columns)
