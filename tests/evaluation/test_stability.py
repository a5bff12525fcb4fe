"""Firm trees are told from fragile ones, and expected rates are held to the actual ones."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.model.targets.classes.calibration import BANDS
from tests.evaluation.test_evaluation import by_hand, noisy

pytestmark = pytest.mark.usefixtures("compiled")


def rows_at(model, frame):
    """Each node's rows, and each split's column and children."""
    tree, ends = model.fitted.shape, model.apply(frame)
    rows = [set() for _ in range(tree.n_nodes)]
    for row, end in enumerate(ends):
        for node in tree.path_to(end):
            rows[node].add(row)
    splits = [node for node, _ in tree.walk(5) if tree.n_children[node]]
    return rows, {n: (model.columns[tree.column[n]], tree.children(n)) for n in splits}


def alike(one, other):
    return 3 * len(one & other) >= 2 * len(one | other) > 0


@pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")
@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "c45"])
@pytest.mark.parametrize("seed", range(3))
def test_recurrence_equals_a_count_with_sets(algorithm, seed):
    frame, folds = noisy(seed, 300)[0], np.arange(300) % 4
    model = gt.fit(frame, algorithm=algorithm)
    lines = gt.cross_validate(frame, folds=folds, algorithm=algorithm, sizes=False).top_splits
    counts = np.zeros((len(lines), 2), int)
    for other, test in by_hand(frame, folds, algorithm=algorithm):
        training = frame.drop(test.index)
        (ours, splits), (theirs, rivals) = rows_at(model, training), rows_at(other, training)
        for count, line in zip(counts, lines, strict=True):
            column, branches = splits[line["node"]]
            same = [
                children
                for node, (tested, children) in rivals.items()
                if tested == column and alike(ours[line["node"]], theirs[node])
            ]
            count += (
                bool(same),
                any(
                    all(
                        any(alike(ours[b], theirs[c]) for c in children)
                        for b in branches
                        if ours[b]
                    )
                    for children in same
                ),
            )
    assert lines and [[x["same_column"], x["same_split"]] for x in lines] == counts.tolist()


def planted(noise):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((600, 5)), columns=list("abcde"))
    is_yes = (frame.a > 0.5) & (frame.b > 0.3)
    return frame.assign(y=np.where(is_yes ^ (random.random(600) < noise), "yes", "no"))


# One fold's list says the same through rules for "no", which are other rules.
@pytest.mark.parametrize(("algorithm", "n_folds"), [("compact", 10), ("rules", 9)])
def test_planted_splits_are_firm(algorithm, n_folds):
    result = gt.cross_validate(planted(0.02), algorithm=algorithm)
    assert result.stability == pytest.approx(n_folds / 10)
    assert f"{n_folds} of 10" in str(result) and f"{n_folds} of 10" in result._repr_html_()


def test_splits_of_noise_are_fragile():
    result = gt.cross_validate(planted(0.5), algorithm="cart", max_depth=3, folds=3)
    assert result.stability < 0.5
    assert any(line["instead"] for line in result.top_splits)


def test_a_lone_leaf_has_no_stability():
    result = gt.cross_validate(planted(0), max_depth=0)
    assert (result.stability, result.top_splits) == (None, [])
    assert "stability" not in str(result).lower()


@pytest.mark.parametrize("folds", [3, np.arange(600) % 3])
def test_rows_of_no_weight_join_no_fold(folds):
    frame, is_kept = planted(0.2), np.arange(600) % 7 > 0
    with pytest.warns(gt.GaintreeWarning, match="^86 of 600 rows have a weight of 0"):
        result = gt.cross_validate(frame, folds=folds, weights=is_kept * 1.0)
    alone = gt.cross_validate(frame[is_kept], folds=folds[is_kept] if np.ndim(folds) else folds)
    assert (result.rows, result.confusion) == (alone.rows, alone.confusion)


def test_folds_ignore_row_order_and_keep_copies_together():
    frame = planted(0.5)[:200]
    result = gt.cross_validate(frame, algorithm="cart", sizes=False)
    shuffled = gt.cross_validate(frame.sample(frac=1, random_state=0), algorithm="cart")
    assert (shuffled.confusion, shuffled.top_splits) == (result.confusion, result.top_splits)
    doubled = gt.cross_validate(pd.concat([frame, frame]), algorithm="cart", sizes=False)
    assert doubled.score == pytest.approx(result.score)
    assert doubled.interval == pytest.approx(result.interval)


@pytest.mark.filterwarnings("ignore::gaintree.GaintreeWarning")
@pytest.mark.parametrize("algorithm", ["compact", "rules", "c45"])
def test_calibration_equals_the_rows_own(algorithm):
    frame, folds, parts = noisy(1, 300)[0], np.arange(300) % 3, []
    for model, test in by_hand(frame, folds, algorithm=algorithm):
        answers = model.predict(test)
        rates = (model.predict_proba(test) * (answers[:, None] == model.classes)).sum(axis=1)
        parts.append(test.assign(answer=answers, expected=rates, actual=answers == test.y))
    rows, result = pd.concat(parts), gt.cross_validate(frame, folds=folds, algorithm=algorithm)
    bands = rows.groupby(pd.cut(rows.expected.clip(upper=1), BANDS), observed=True)
    found = pd.DataFrame(result.calibration["bands"])
    np.testing.assert_allclose(found[["expected", "actual"]], bands[["expected", "actual"]].mean())
    distance = (bands.expected.sum() - bands.actual.sum()).abs().sum()
    assert result.calibration["error"] == pytest.approx(distance / 300)
    assert result.calibration["overstated"] == pytest.approx(rows.expected.mean() - result.score)
    promised = {line["class"]: line["expected_precision"] for line in result.per_class}
    for label, rate in rows.groupby("answer").expected.mean().items():
        assert promised[label] == pytest.approx(rate)


@pytest.mark.parametrize("options", [{}, {"class_weight": {"yes": 5}}])
def test_seen_rates_hold_on_the_training_rows_whatever_the_class_weights(options):
    frame = planted(0.2)
    model = gt.fit(frame, algorithm="cart", max_depth=3, **options)
    assert gt.evaluate(model, frame).calibration["error"] == pytest.approx(0, abs=1e-9)
