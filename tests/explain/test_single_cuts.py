"""The best single cut where MDL finds none, and the textbooks' gain with missing values."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gaintree as gt
from gaintree.explain.column_score import best_cut_tail
from gaintree.language import speaking

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")
SINGLE = "best single cut"


def by_name(ranking):
    return {score.column: score for score in ranking}


def test_watermelons_have_the_books_gains_and_cuts():
    ranking = gt.rank(gt.example("watermelon3"))
    assert ranking.columns[:4] == ["纹理", "含糖率", "脐部", "密度"]
    records = {record["column"]: record for record in ranking.to_dicts()}
    for name, gain, cut in [("密度", 0.262, 0.3815), ("含糖率", 0.349, 0.126)]:
        assert round(records[name]["gain"], 3) == gain and records[name]["note"] == SINGLE
        assert records[name]["cuts"] == pytest.approx([cut])
        for text in (str(ranking), ranking._repr_html_(), ranking.to_markdown()):
            assert f"best single cut at {cut}" in text
    assert round(records["编号"]["gain"], 3) == 0.998
    assert records["编号"]["split_info"] == pytest.approx(np.log2(17))


def test_the_selector_keeps_what_the_tree_relies_on():
    X = pd.read_csv(gt.example("watermelon3"))
    y = X.pop("好瓜")
    assert list(gt.GainSelector(2).fit_transform(X, y)) == ["纹理", "含糖率"]
    assert list(gt.GainSelector(threshold=0.2).fit_transform(X, y))[-2:] == ["密度", "含糖率"]
    assert list(gt.GainSelector(2, cuts="mdl").fit_transform(X, y)) == ["纹理", "脐部"]
    assert not gt.MDLDiscretizer().fit(X, y).cuts_["含糖率"].size


def test_wekas_setting_leaves_a_number_whole_and_says_so():
    table = gt.example("watermelon3")
    ranking = gt.rank(table, missing="spread")
    assert by_name(ranking)["密度"].gain == 0 and "--cuts mdl_or_single" in str(ranking)
    assert by_name(gt.rank(table, missing="spread", cuts="mdl_or_single"))["密度"].note == SINGLE


def test_the_report_marks_a_single_cut(tmp_path):
    page = gt.report(gt.example("watermelon3"), path=tmp_path / "page.html", folds=2)
    table = re.search('(?s)<table class="ranking">.*?</table>', page.read_text("utf-8"))[0]
    marked = [re.search('"row">(.*?)<', row)[1] for row in table.split("<tr>") if SINGLE in row]
    assert marked == ["含糖率", "密度"]


@pytest.mark.parametrize("seed", range(12))
def test_the_single_cut_is_the_best_of_all_tried_in_turn(seed, either_mode):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=40).round(seed % 3), random.integers(2 + seed % 2, size=40)
    x += y * (seed > 8) * 3
    x[: seed % 4] = np.nan
    values = np.unique(x[~np.isnan(x)])
    gains = [
        gt.information_gain(np.where(np.isnan(x), np.nan, x > cut), y, missing="known")
        for cut in values[:-1]
    ]
    options = {"missing": "known", "task": "classification", "numeric": ["x"]}
    (score,) = gt.rank({"x": x}, y, cuts="single", **options)
    assert score.gain == pytest.approx(max(gains)) and score.note == SINGLE
    assert gains[values.searchsorted(score.cuts[0]) - 1] == pytest.approx(max(gains))
    (by_mdl,) = gt.rank({"x": x}, y, cuts="mdl", **options)
    assert gt.rank({"x": x}, y, **options)[0] == (by_mdl if by_mdl.cuts else score)


@pytest.mark.parametrize(("freedom", "n_cuts"), [(1, 1), (1, 4), (1, 200), (4, 30)])
def test_the_tail_of_the_best_cut_against_simulation(freedom, n_cuts):
    walks = np.random.default_rng(0).normal(size=(8000, freedom, n_cuts + 1)).cumsum(axis=2)
    shares = np.arange(1, n_cuts + 1) / (n_cuts + 1)
    bridges = walks[..., :-1] - shares * walks[..., -1:]
    best = ((bridges**2).sum(axis=1) / (shares * (1 - shares) * (n_cuts + 1))).max(axis=1)
    for chance in (0.5, 0.1, 0.02):
        found = best_cut_tail(np.quantile(best, 1 - chance), freedom, n_cuts)
        assert found == pytest.approx(chance, rel=0.3)


@pytest.mark.parametrize("target", ["even", "rare", "number"])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_noise_is_significant_about_one_time_in_twenty(target, missing, compiled):
    random = np.random.default_rng(0)
    X = np.where(random.random((200, 300)) < missing, np.nan, random.random((200, 300)))
    y = random.normal(size=200)
    ranking = gt.rank(X, {"even": y > 0, "rare": y > 1.5, "number": y}[target])
    assert 0.01 < np.mean([score.p_value < 0.05 for score in ranking]) < 0.1


@pytest.mark.parametrize("by", ["gain", "gain_ratio", "symmetric_uncertainty", "iv"])
def test_noise_that_gains_more_does_not_displace_a_weak_real_column(by, compiled):
    y = np.arange(400) % 2 == 0
    X = pd.DataFrame(np.random.default_rng(0).random((400, 12))).add_prefix("noise")
    X["weak"] = np.where(y == (np.arange(400) < 224), "p", "q")  # right for 56% of the rows
    selector = gt.GainSelector(1, by=by).fit(X, y)
    assert selector.scores_[:-1].max() > selector.scores_[-1]
    assert list(selector.get_feature_names_out()) == ["weak"]
    assert "after every significant column that has a lower p-value" in str(selector.ranking_)
    above_weak = (selector.scores_[:-1].max() + selector.scores_[-1]) / 2
    assert not gt.GainSelector(threshold=above_weak, by=by).fit(X, y).get_support().any()
    assert gt.rank(X, y, by, cuts="single")[0].column != "weak"


def test_doubtful_columns_go_by_gain_and_the_selector_follows_the_ranking():
    X = pd.read_csv(gt.example("weather"))
    y = X.pop("play")
    ranking = gt.rank(X, y)
    assert ranking.columns == ["outlook", "temperature", "humidity", "windy"]
    assert ranking[2].p_value > ranking[3].p_value > 0.05
    for k in range(1, 5):
        assert set(gt.GainSelector(k).fit(X, y).get_feature_names_out()) == set(ranking.columns[:k])


def test_known_rows_give_the_books_gains():
    table = pd.read_csv(gt.example("watermelon2a"), na_values="-")
    scores = by_name(gt.rank(gt.example("watermelon2a"), missing="known"))
    for name, gain in zip(
        table.columns[1:-1], [0.252, 0.171, 0.145, 0.424, 0.289, 0.006], strict=True
    ):
        pair, score = (table[name], table["好瓜"]), scores[name]
        assert round(score.gain, 3) == gain
        assert gt.information_gain(*pair, missing="known") == pytest.approx(score.gain)
        assert gt.gain_ratio(*pair, missing="known") == pytest.approx(score.gain_ratio)
        assert score.p_value == pytest.approx(stats.chi2_contingency(pd.crosstab(*pair), False)[1])


def test_known_rows_give_quinlans_figures():
    table = pd.read_csv(gt.example("weather"))
    table.loc[11, "outlook"] = None  # an overcast day
    score = by_name(gt.rank(table, missing="known"))["outlook"]
    assert [score.gain, score.split_info, score.gain_ratio] == pytest.approx(
        [0.199, 1.809, 0.110], abs=5e-4
    )


def test_known_rows_of_a_numeric_target_or_of_an_empty_column():
    table = {"g": ["p", "p", "q", "q", None, None], "y": [1.0, 2, 5, 6, 0.5, 9]}
    (score,) = gt.rank(table, missing="known", task="regression")
    assert score.gain == pytest.approx(16 / (6 * np.var(table["y"])))
    assert gt.gain_ratio([None, None], ["a", "b"], missing="known") == 0
    with pytest.raises(gt.GaintreeError, match="missing must be"):
        gt.information_gain(["p"], ["a"], missing="drop")


@pytest.mark.parametrize("options", [{"by": "iv"}, {"missing": "known"}, {"cuts": "mdl"}])
def test_a_ranking_speaks_chinese_and_its_records_do_not_change(options):
    table = pd.read_csv(gt.example("watermelon3")).assign(常量=1.0, 空=None)
    table.loc[3, ["色泽", "常量"]] = None
    english = gt.rank(table, "好瓜", **options)
    records = english.to_dicts(), english.to_csv(), english.woe().to_csv()
    with speaking("zh"):
        ranking = gt.rank(table, "好瓜", **options)
        assert (ranking.to_dicts(), ranking.to_csv(), ranking.woe().to_csv()) == records
        words = set(re.findall("[A-Za-z_]{2,}", f"{ranking}{ranking.woe()}"))
    assert words <= {"IV", "WoE", "Weka", "cuts", "mdl_or_single"}
