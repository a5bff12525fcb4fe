"""The textbook tables, whose every figure is known."""

import polars as pl
import pytest

import gaintree as gt

BINS = {"temperature": [70, 80], "humidity": [80]}


def table(name):
    return pl.read_csv(gt.example(name))


def near(value):
    return pytest.approx(value, abs=5e-7)


def branches(node):
    return {branch["value"]: branch["node"] for branch in node["branches"]}


def test_glasses():
    glasses = table("glasses")
    assert gt.entropy(glasses["性别"]) == near(0.970951)
    for column, gain in {"眼镜": 0.419973, "头发": 0.019973, "体型": 0.019973}.items():
        assert gt.information_gain(glasses[column], glasses["性别"]) == near(gain)
    wearers = glasses.filter(眼镜="有眼镜")
    for column in ("头发", "体型"):
        assert gt.information_gain(wearers[column], wearers["性别"]) == near(0.251629)
    model = gt.fit(gt.example("glasses"), "性别", "id3")
    root = model.to_dict()
    assert root["column"] == "眼镜"
    assert branches(root)["没眼镜"]["label"] == "男"
    assert branches(root)["有眼镜"]["column"] == "头发"
    hair = branches(branches(root)["有眼镜"])
    assert hair["长发"]["label"] == "女"
    assert (hair["短发"]["label"], hair["短发"]["weight"], hair["短发"]["errors"]) == ("女", 2, 1)
    assert "".join(model.predict(glasses)) == "女女女男男"


@pytest.mark.parametrize(
    ("column", "gain", "split", "ratio"),
    [
        ("outlook", 0.246750, 1.577406, 0.156428),
        ("humidity", 0.090276, 0.985228, 0.091630),
        ("windy", 0.048127, 0.985228, 0.048849),
        ("temperature", 0.029223, 1.556657, 0.018773),
    ],
)
def test_weather_gains(column, gain, split, ratio):
    weather = table("weather")
    values, play = weather[column].to_list(), weather["play"]
    if column in BINS:
        values = [sum(value >= cut for cut in BINS[column]) for value in values]
    assert gt.entropy(play) == gt.entropy(counts=[9, 5]) == near(0.940286)
    assert gt.information_gain(values, play) == near(gain)
    assert gt.conditional_entropy(values, play) == pytest.approx(0.940286 - gain, abs=1e-6)
    assert gt.split_information(values) == near(split)
    assert gt.gain_ratio(values, play) == near(ratio)


@pytest.mark.parametrize(("algorithm", "options"), [("id3", {"bins": BINS}), ("c45", {})])
def test_weather_trees(algorithm, options):
    model = gt.fit(gt.example("weather"), "play", algorithm, **options)
    root = model.to_dict()
    below = {value: node.get("column") for value, node in branches(root).items()}
    assert (root["column"], model.n_leaves) == ("outlook", 5)
    assert below == {"overcast": None, "rain": "windy", "sunny": "humidity"}
    assert ("humidity <= 75 " if algorithm == "c45" else "humidity < 80 ") in str(model)


def test_weather_gains_below_the_root():
    weather = table("weather")
    sunny, rain = weather.filter(outlook="sunny"), weather.filter(outlook="rain")
    assert gt.information_gain(sunny["humidity"] >= 80, sunny["play"]) == near(0.970951)
    assert gt.information_gain(rain["windy"], rain["play"]) == near(0.970951)


@pytest.mark.parametrize(
    ("column", "gain", "ratio"),
    [("活跃度", 0.677653, 0.432840), ("性别", 0.006475, 0.006496), ("账号", 0.918296, 0.235045)],
)
def test_churn(column, gain, ratio):
    churn = table("churn")
    assert gt.entropy(churn["流失"]) == near(0.918296)
    assert gt.information_gain(churn[column], churn["流失"]) == near(gain)
    assert gt.gain_ratio(churn[column], churn["流失"]) == near(ratio)


def test_missing_is_a_value_and_a_constant_gains_exactly_nothing():
    assert gt.information_gain([1, 1, None, float("nan")], list("aabb")) == 1
    assert gt.information_gain([1] * 8, list("aaaaaabb")) == 0
    assert gt.gain_ratio([1] * 8, list("aaaaaabb")) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gt.entropy([]), "at least one value"),
        (lambda: gt.entropy(), "either labels or class counts"),
        (lambda: gt.entropy(counts=[0, 0]), "not all zero"),
        (lambda: gt.entropy(counts=[3, -1]), "none negative"),
        (lambda: gt.entropy(counts=["many"]), "list of numbers"),
        (lambda: gt.information_gain([1, 2], ["a"]), "2 values but 1 label"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(gt.GaintreeError, match=message):
        call()
