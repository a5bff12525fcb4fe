import json
import pickle

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from scipy.stats import binomtest
from sklearn import metrics

import gaintree as gt
from gaintree.cli import main
from gaintree.evaluation.accumulator import accumulator_for
from gaintree.model.learners import LEARNERS
from gaintree.table import read_labelled
from tests import shared_data

pytestmark = pytest.mark.usefixtures("compiled")


def noisy(seed, n=150):
    """Text with rare levels, gaps, and a class of one row."""
    random = np.random.default_rng(seed)
    x, g = random.normal(size=n).round(1), random.geometric(0.25, n)
    signal = x + g % 2 + random.normal(size=n) * 0.6
    frame = pd.DataFrame({"x": x, "g": [f"g{v}" for v in g], "k": random.geometric(0.4, n)})
    frame = frame.mask(random.random(frame.shape) < 0.08)
    frame["y"] = np.array(["b", "c", "d"])[np.digitize(signal, [0, 1])]
    frame.loc[3, "y"] = "a"
    return frame, signal


def by_hand(frame, folds, **options):
    for fold in np.unique(folds):
        yield gt.fit(frame[folds != fold], "y", **options), frame[folds == fold]


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("seed", range(4))
def test_folds_equal_fits_on_their_own_rows(algorithm, seed):
    frame, _ = noisy(seed)
    options = {"algorithm": algorithm, "categorical": ["k"] if seed % 2 else None}
    if seed == 2:
        frame = frame.astype({"g": "category", "y": "category"})
    folds = np.arange(len(frame)) % 4
    result = gt.cross_validate(frame, "y", folds=folds, **options)
    confusion, loss, leaves = 0, 0, []
    for model, test in by_hand(frame, folds, **options):
        confusion += metrics.confusion_matrix(test.y, model.predict(test), labels=list("abcd"))
        given = (model.predict_proba(test) * (np.c_[test.y] == model.classes)).sum(axis=1)
        loss -= np.log(given.clip(1e-3)).sum()
        leaves.append(model.n_leaves)
    assert result.confusion == confusion.tolist()
    assert result.log_loss == pytest.approx(loss / len(frame))
    assert [fold["leaves"] for fold in result.folds] == leaves


def test_regression_folds_equal_scikit_learns_metrics():
    frame, signal = noisy(0)
    frame["y"], folds = signal + 1e9, np.arange(150) % 3
    result = gt.cross_validate(frame, folds=folds)
    answers = np.empty(150)
    for model, test in by_hand(frame, folds):
        answers[test.index] = model.predict(test)
    assert result.score == pytest.approx(metrics.r2_score(frame.y, answers))
    assert result.rmse == pytest.approx(metrics.root_mean_squared_error(frame.y, answers))
    assert result.mae == pytest.approx(metrics.mean_absolute_error(frame.y, answers))


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_class_metrics_equal_scikit_learns(algorithm, is_weighted):
    model, (test, _) = gt.fit(noisy(0)[0], algorithm=algorithm), noisy(1, 400)
    weights = np.random.default_rng(0).integers(0, 4, 400) / 3 if is_weighted else np.ones(400)
    weights[3] = 1
    result, how = gt.evaluate(model, test, weights=weights), {"sample_weight": weights}
    answers, probabilities = model.predict(test), model.predict_proba(test)
    assert result.kind == "given"
    assert result.score == pytest.approx(metrics.accuracy_score(test.y, answers, **how))
    assert np.allclose(result.confusion, metrics.confusion_matrix(test.y, answers, **how))
    expected = metrics.precision_recall_fscore_support(test.y, answers, zero_division=np.nan, **how)
    for name, values in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        found = np.array([line[name] for line in result.per_class], float)
        np.testing.assert_allclose(found, values)
    auc = metrics.roc_auc_score(test.y, probabilities, multi_class="ovr", **how)
    assert result.auc == pytest.approx(auc)
    balanced = metrics.balanced_accuracy_score(test.y, answers, **how)
    assert result.balanced_accuracy == pytest.approx(balanced)


def test_interval_is_wilsons_and_the_baseline_the_majority():
    result = gt.cross_validate("example:penguins", "species", folds=3)
    expected = binomtest(round(result.score * 344), 344).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(list(expected))
    assert (result.baseline, result.baseline_class) == (152 / 344, "Adelie")


def test_r2_interval_covers_the_truth():
    random = np.random.default_rng(0)
    model = gt.fit([[0], [1]], [0.0, 2.0], algorithm="cart", task="regression")
    covered = 0
    for _ in range(300):
        x = random.integers(0, 2, 200)
        low, high = gt.evaluate(model, x[:, None], 2 * x + random.normal(size=200)).interval
        covered += low < 0.5 < high
    assert 0.91 < covered / 300 < 0.99


def test_a_lone_leaf_has_an_auc_of_one_half():
    assert gt.cross_validate(noisy(0)[0], max_depth=0).auc == pytest.approx(0.5)


@pytest.mark.parametrize("is_regression", [False, True])
def test_chunks_add_up(is_regression):
    (train, signal), (test, truth) = noisy(0), noisy(1, 300)
    if is_regression:
        train["y"], test["y"] = signal, truth
    model = gt.fit(train, algorithm="cart" if is_regression else "c45")
    dataset = read_labelled(test, model.fitted.schema, model.fitted.used_columns)
    tally = accumulator_for(model.predictor)
    for start in range(0, 300, 70):
        chunk = dataset.take(slice(start, start + 70))
        tally.add(chunk.target, None, model.predictor.route(chunk.cells))
    found, expected = tally.evaluation().to_dict(), gt.evaluate(model, test).to_dict()
    own = ("rmse", "mae") if is_regression else ("auc", "log_loss")
    for key in ("score", "interval", "rows", *own):
        assert found[key] == pytest.approx(expected[key])
    assert sum(line["rows"] for line in found["gains"]) == 300
    assert [line["rows"] for line in found["gains"]] == [line["rows"] for line in expected["gains"]]


@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"costs": {("b", "c"): 4}}])
def test_a_training_score_is_called_one(algorithm, options):
    frame, _ = noisy(0)
    model = gt.fit(frame, algorithm=algorithm, **options)
    assert "training accuracy" in str(gt.evaluate(model, frame[::-1]))
    other = gt.evaluate(model, frame[:100])
    assert other.kind == "given" and "only if" in str(other)
    if not options:
        assert gt.evaluate(model, noisy(1)[0]).kind == "given"


def test_a_regression_training_score_is_called_one():
    frame, signal = noisy(0)
    model = gt.fit(frame, signal)
    assert gt.evaluate(model, frame, signal).kind == "training"
    assert gt.evaluate(model, frame, signal + 1).kind == "given"


def test_gains_follow_the_leaves():
    model, (test, _) = gt.fit(noisy(0)[0]), noisy(1)
    gains, nodes = gt.evaluate(model, test, positive="d").gains, model.apply(test)
    for line in gains:
        assert line["actual"] == pytest.approx((test.y[nodes == line["node"]] == "d").mean())
        assert line["lift"] == pytest.approx(line["actual"] / (test.y == "d").mean())
    promised = [line["predicted"] for line in gains]
    assert len(gains) > 1 and promised == sorted(promised, reverse=True)
    assert gains[-1]["cumulative_gain"] == pytest.approx(1)


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_size_curve_runs_from_a_leaf_to_the_grown_tree(algorithm):
    frame, _ = noisy(2)
    result = gt.cross_validate(frame, algorithm=algorithm, max_depth=2)
    assert result.sizes[0]["score"] == pytest.approx(gt.cross_validate(frame, max_depth=0).score)
    frame = frame.assign(x=np.random.default_rng(0).random(150))  # so that every leaf is pure
    result = gt.cross_validate(frame, algorithm=algorithm)
    assert result.sizes[-1]["leaves"] == pytest.approx(result.leaves)
    assert result.sizes[-1]["score"] == pytest.approx(result.score)
    assert result.sizes[-1]["training_score"] == pytest.approx(1)


def test_size_curve_goes_beyond_the_default_tree():
    result = gt.cross_validate(noisy(0, 400)[0])
    assert result.sizes[0]["leaves"] == 1 and result.sizes[-1]["leaves"] > result.leaves


def test_given_folds_line_up_with_source_rows():
    frame, _ = noisy(0)
    frame.loc[[0, 7, 8], "y"] = None
    folds, is_kept = np.random.default_rng(0).integers(5, 8, 150), frame.y.notna()
    expected = gt.cross_validate(frame[is_kept], folds=folds[is_kept]).to_dict()
    assert gt.cross_validate(frame, folds=folds).to_dict() == expected
    assert gt.cross_validate(frame.assign(site=folds), folds="site").to_dict() == expected


def test_fewer_rows_than_folds():
    with pytest.warns(gt.GaintreeWarning, match="only 5 rows"):
        result = gt.cross_validate("example:glasses")
    assert [fold["rows"] for fold in result.folds] == [1] * 5 and result.auc is None


def test_weights_and_costs_may_name_a_class_that_a_fold_lacks():
    result = gt.cross_validate(noisy(0)[0], class_weight={"a": 2}, costs={("a", "b"): 9})
    costs = 1 - np.eye(4)
    costs[0, 1] = 9
    assert result.cost == pytest.approx((costs * result.confusion).sum() / 150)


def test_a_class_that_the_model_never_met_counts_as_wrong():
    model = gt.fit({"x": [0, 1], "y": ["a", "b"]})
    with pytest.warns(gt.GaintreeWarning, match="'z'"):
        result = gt.evaluate(model, {"x": [0, 1, 1, 0], "y": ["a", "b", "z", "a"]})
    assert (result.score, result.classes) == (0.75, ["a", "b", "z"])


@pytest.mark.parametrize("labels", [["a"] * 4, [2.5] * 4, [0.0, 1e100, -1e100, 3.5]])
def test_degenerate_targets_give_plain_json(labels):
    result = gt.cross_validate({"x": [1, 2, 3, 4], "y": labels}, folds=2)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("folds", [1, 0, 2.5, True, None, [0, 1], [0] * 14, [0, None] * 7, "nope"])
def test_bad_folds(folds):
    with pytest.raises(gt.GaintreeError, match="folds"):
        gt.cross_validate("example:weather", folds=folds)


def test_compare_shares_folds_and_options():
    frame, signal = noisy(0)
    result = gt.compare(frame, folds=3, confidence=0.01, criterion="entropy")
    assert set(result) == set(LEARNERS)
    alone = gt.cross_validate(frame, folds=3, algorithm="c45", confidence=0.01, sizes=False)
    assert result["c45"].to_dict() == alone.to_dict()
    assert set(gt.compare(frame, signal, folds=2)) == {"compact", "cart"}
    with pytest.raises(gt.GaintreeError, match="is an option of c45"):
        gt.compare(frame, signal, confidence=0.1)


def test_text_is_aligned_and_inert():
    table = {"<i>": [0, 0, 1, 1], "结果": ["晴天", "晴天", "<b>\x1b", "<b>\x1b"]}
    result = gt.evaluate(gt.fit(table), table)
    assert "\x1b" not in str(result)
    confusion = next(part for part in str(result).split("\n\n") if part.startswith("Confusion"))
    assert len({cell_len(line) for line in confusion.splitlines()[1:]}) == 1
    assert "&lt;b&gt;" in result._repr_html_() and "<i>" not in result._repr_html_()


def test_command(capsys, tmp_path):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", "example:weather", *arguments])
        return stop.value.code, "".join(capsys.readouterr())

    path = str(tmp_path / "model.json")
    gt.fit("example:weather", algorithm="id3").save(path)
    expected = gt.cross_validate("example:weather", folds=3, algorithm="c45").to_dict()
    assert json.loads(run("--folds", "3", "-a", "c45", "--json")[1]) == expected
    assert "Training score" in run("--model", path)[1]
    assert all(name in run("--compare", "--folds", "2")[1] for name in ("compact", "c45"))
    code, text = run("--model", path, "--max-depth", "2")
    assert code == 2 and "--max-depth" in text


@pytest.mark.shared_data("vote")
def test_a_public_table_with_its_own_folds():
    table, folds = shared_data.table("vote"), shared_data.folds("vote")
    result = gt.cross_validate(table, folds=folds, algorithm="c45")
    for fold, found in zip(np.unique(folds), result.folds, strict=True):
        model = gt.fit(table.filter(folds != fold), algorithm="c45")
        assert found["score"] == pytest.approx(
            gt.evaluate(model, table.filter(folds == fold)).score
        )
