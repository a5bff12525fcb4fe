"""Segments against pandas and SciPy on the rows themselves."""

import io
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gaintree as gt
from gaintree.cli import main
from gaintree.language import speaking
from gaintree.model.targets.intervals import mean_intervals
from tests.evaluation.test_evaluation import noisy
from tests.partitioned.tables import LIMIT, as_folder, mixed
from tests.partitioned.test_evaluating import assert_close

pytestmark = [
    pytest.mark.usefixtures("compiled"),
    pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning"),
]


def churn(seed, n=600):
    frame, signal = noisy(seed, n)
    return frame.assign(y=np.where(signal > 1.2, "left", "stayed"))


@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "rules"])
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_lines_describe_the_rows_that_apply_gives_them(algorithm, options):
    training, later = churn(0), churn(1, 400)
    model = gt.fit(training, algorithm=algorithm, max_depth=3, **options)
    result = gt.segments(model, later)
    assert result.positive == "left" and len(result) > 2
    rate_at, lines = {line.node: line.rate for line in result}, result.to_dicts()
    assert list(rate_at.values()) == sorted(rate_at.values(), reverse=True)
    for frame, new in ((training, ""), (later, "new_")):
        nodes, has_left = model.apply(frame), frame.y == "left"
        assert sum(line[f"{new}rows"] for line in lines) == len(frame)
        for line in lines:
            own = has_left[nodes == line["node"]]
            assert (line[f"{new}rows"], line[f"{new}share"]) == (len(own), len(own) / len(frame))
            if len(own):
                ends = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
                found = [line[new + key] for key in ("rate", "lift", "low", "high")]
                assert found == pytest.approx([own.mean(), own.mean() / has_left.mean(), *ends])
        scores = np.array([rate_at[node] for node in nodes])
        expected = stats.ks_2samp(scores[has_left], scores[~has_left], method="asymp").statistic
        assert getattr(result, f"{new}ks") == pytest.approx(expected)


def test_later_rows_give_the_figures_of_evaluations_gains():
    model, later = gt.fit(churn(0), algorithm="c45"), churn(1)
    gains = {line["node"]: line for line in gt.evaluate(model, later).gains}
    reached = [line for line in gt.segments(model, later) if line.new_rows]
    assert len(reached) == len(gains)
    for line in reached:
        theirs = [gains[line.node][key] for key in ("rule", "rows", "predicted", "actual", "lift")]
        assert theirs == [line.rule, line.new_rows, line.expected, line.new_rate, line.new_lift]


def test_psi_is_the_sum_of_the_two_divergences():
    training = churn(0)
    model = gt.fit(training, max_leaves=4)
    assert gt.segments(model).psi is None
    assert gt.segments(model, training).psi == 0
    result = gt.segments(model, churn(1).assign(x=lambda frame: frame.x + 1))
    before, after = np.array([(line.share, line.new_share) for line in result]).T
    assert result.psi == pytest.approx(stats.entropy(before, after) + stats.entropy(after, before))
    assert result.psi > 0.25 and "changed a lot" in str(result)
    assert "could be due to chance" in str(gt.segments(model, training[:3]))


def test_a_group_that_gets_no_rows_stays():
    training = churn(0)
    model = gt.fit(training)
    best = gt.segments(model)[0].node
    result = gt.segments(model, training[model.apply(training) != best])
    assert [line.node for line in result] == [line.node for line in gt.segments(model)]
    assert (result[0].new_rows, result[0].new_rate, result[0].holds) == (0, None, None)
    assert 0.25 < result.psi < np.inf
    assert json.loads(json.dumps(result.to_dicts(), allow_nan=False)) == result.to_dicts()


def test_a_rate_that_has_moved_is_marked():
    training = churn(0)
    model = gt.fit(training, max_leaves=3)
    in_best = model.apply(training) == gt.segments(model)[0].node
    result = gt.segments(model, training.assign(y=training.y.mask(in_best, "stayed")))
    assert [line.holds for line in result] == [False, True, True] and "* 0%" in str(result)


def test_rows_without_a_label_count_only_in_the_shares():
    model, later = gt.fit(churn(0)), churn(1)
    whole, first = gt.segments(model, later), gt.segments(model, later[:200])
    partly = gt.segments(model, later.assign(y=later.y[:200]))
    assert partly.psi == whole.psi
    assert [line.new_rate for line in partly] == [line.new_rate for line in first]
    for table in (later.drop(columns="y"), later.assign(y=None)):
        result = gt.segments(model, table)
        assert (result.psi, result.new_rate, result.new_ks) == (whole.psi, None, None)
        assert "without labels" in str(result)


def test_weights_count_as_repeated_rows():
    frame, counts = churn(0), np.arange(600) % 4
    model = gt.fit(frame, algorithm="cart", max_depth=2, weights=counts)
    result = gt.segments(model, frame, weights=counts)
    repeated = gt.segments(model, frame.loc[frame.index.repeat(counts)])
    for line, twin in zip(result, repeated, strict=True):
        assert (line.share, line.rate) == pytest.approx((twin.new_share, twin.new_rate))
        assert (line.rows, line.share, line.rate) == (line.new_rows, line.new_share, line.new_rate)
    with pytest.warns(gt.GaintreeWarning, match="trained with row weights"):
        gt.segments(model, frame)


def test_a_row_that_fits_no_branch_gets_a_line():
    model = gt.fit({"g": list("aabb"), "y": list("ppqq")}, algorithm="id3")
    result = gt.segments(model, {"g": list("az"), "y": list("pq")})
    assert [(s.node, s.rows, s.new_rows) for s in result] == [(2, 2, 0), (0, 0, 1), (1, 2, 1)]
    assert "no branch matches" in result[1].rule and len(gt.segments(model)) == 2


def test_a_later_rule_does_not_claim_an_earlier_ones_rows():
    model = gt.fit(churn(0), algorithm="rules")
    first, *others, default = (s.rule for s in sorted(gt.segments(model), key=lambda s: s.node))
    assert (first, default) == (model.rules()[0].premise, "no rule matches")
    assert others and all(rule.endswith("if no earlier rule matches") for rule in others)


def test_means_and_their_intervals():
    training, later = (frame.assign(y=y + 1e6) for frame, y in (noisy(0, 400), noisy(1, 300)))
    model = gt.fit(training, max_leaves=5)
    result = gt.segments(model, later)
    assert result.positive is None and result.ks is None
    for frame, new in ((training, ""), (later, "new_")):
        for line in result.to_dicts():
            own = frame.y[model.apply(frame) == line["node"]]
            expected = own.mean(), *stats.ttest_1samp(own, 0).confidence_interval()
            found = [line[new + key] for key in ("rate", "low", "high")]
            assert found == pytest.approx(expected, abs=1e-4)


def test_students_t_at_every_size():
    n_rows = np.arange(1.0, 200)
    half = mean_intervals(np.zeros(199), n_rows - 1, n_rows)[1]
    np.testing.assert_allclose(half, stats.t.ppf(0.975, n_rows - 1), rtol=2e-4)


@pytest.mark.parametrize("labels", [["a"] * 4, [2.5] * 4, [0.0] * 4, [-1.5, 1e100, -1e100, 3.5]])
def test_degenerate_targets(labels):
    table = {"x": [1, 2, 3, 4], "y": labels}
    result = gt.segments(gt.fit(table, algorithm="cart"), table)
    assert json.dumps(result.to_dicts(), allow_nan=False) and result.psi == 0
    assert pickle.loads(pickle.dumps(result))._repr_html_() == result._repr_html_()


@pytest.mark.parametrize("n_classes", [0, 3])
def test_in_parts(tmp_path, n_classes):
    model = gt.fit(mixed(800, n_classes=n_classes), "y", "cart", max_depth=3)
    frame = mixed(seed=1, n_classes=n_classes)
    frame.loc[:1100, "y"] = None
    if n_classes:
        frame.loc[1101, "y"] = "new"
    found = gt.segments(model, as_folder(frame, tmp_path / "t"), memory_limit=LIMIT)
    assert_close(found.to_dicts(), gt.segments(model, frame).to_dicts())
    assert sum(line.new_rows for line in found) == len(frame)


def test_the_chart_follows_the_table():
    model, later = gt.fit(churn(0)), churn(1)
    result = gt.segments(model, later)
    training, _, diagonal = (
        np.array([point.split(",") for point in line.get("points").split()], float)
        for line in ElementTree.fromstring(result.to_svg()).findall("{*}polyline")
    )
    shares = (training[1:] - diagonal[0]) / (diagonal[1] - diagonal[0])
    expected = [(line.cumulative_share, line.cumulative_gain) for line in result]
    np.testing.assert_allclose(shares, expected, atol=0.003)
    assert all(r.to_svg() in r._repr_html_() != "" for r in (result, gt.evaluate(model, later)))


def test_users_text_stays_text():
    table = {"=<i>": [0, 0, 1, 1], "<结果>": ["晴天", "晴天", "<b>\x1b", "<b>\x1b"]}
    result = gt.segments(gt.fit(table, algorithm="cart"), positive="<b>\x1b")
    page = result._repr_html_()
    assert "\x1b" not in str(result) + page and "<b>" not in page and "<i>" not in page
    assert "<结果>" in ElementTree.fromstring(result.to_svg()).get("aria-label")
    assert not any(rule.startswith("=") for rule in pd.read_csv(io.StringIO(result.to_csv())).rule)
    with speaking("zh"):
        assert "占比" in str(result)


def test_bad_input():
    model = gt.fit(churn(0))
    for arguments, options, message in [
        ((churn(0),), {}, "takes a fitted model"),
        ((model,), {"positive": "lef"}, "Did you mean 'left'"),
        ((model,), {"weights": "k"}, "Give the new rows too"),
        ((model,), {"positve": "left"}, "positive"),
        ((model, churn(1)[:0]), {}, "no rows"),
        ((model, churn(1), "nope"), {}, "nope"),
        ((model, churn(1).assign(y="LEFT!")), {}, "Spell the labels as in training"),
    ]:
        with pytest.raises(gt.GaintreeError, match=message):
            gt.segments(*arguments, **options)


def test_the_commands(tmp_path, capsys, monkeypatch):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        assert not stop.value.code
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    model, later = gt.fit(churn(0)), churn(1)
    model.save("m.json")
    later.to_csv("later.csv", index=False)
    result = gt.segments(model, later)
    assert run("segments", "m.json") == f"{gt.segments(model)}\n"
    assert json.loads(run("segments", "m.json", "later.csv", "--json")) == result.to_dicts()
    table = run("segments", "m.json", "later.csv", "--csv", "--chart", "g.svg")
    assert pd.read_csv(io.StringIO(table)).rule.tolist() == [line.rule for line in result]
    assert (tmp_path / "g.svg").read_text(encoding="utf-8") == result.to_svg()
    placed = pd.read_csv(io.StringIO(run("predict", "m.json", "later.csv", "--node")))
    assert placed.node.tolist() == model.apply(later).tolist()
