"""Evaluating and ranking in parts give what they give in memory."""

import pytest

import gaintree as gt
from tests.partitioned.tables import LIMIT, as_folder, continuous, mixed

pytestmark = pytest.mark.usefixtures("compiled")


def assert_close(found, expected):
    pairs = [(found, expected)]
    for ours, theirs in pairs:
        if isinstance(theirs, dict):
            assert ours.keys() == theirs.keys()
            pairs += [(ours[key], theirs[key]) for key in theirs]
        elif isinstance(theirs, list):
            pairs += zip(ours, theirs, strict=True)
        else:
            assert ours == (pytest.approx(theirs, rel=1e-7) if type(theirs) is float else theirs)


@pytest.mark.parametrize(("algorithm", "n_classes"), [("c45", 3), ("cart", 0)])
def test_evaluate(tmp_path, algorithm, n_classes):
    model = gt.fit(mixed(800, n_classes=n_classes), "y", algorithm, max_depth=4)
    frame = mixed(seed=1, n_classes=n_classes).assign(w=lambda table: table["count"] / 7)
    frame.loc[:650, "y"] = None
    if n_classes:
        frame.loc[1000, "y"], frame.loc[5000, "y"] = "new", "newer"
    with pytest.warns(gt.GaintreeWarning, match="Dropped 651 rows"):
        found = gt.evaluate(
            model, as_folder(frame, tmp_path / "t"), weights="w", memory_limit=LIMIT
        )
    assert_close(found.to_dict(), gt.evaluate(model, frame, weights="w").to_dict())


def test_cross_validation_needs_the_rows_to_fit(tmp_path):
    frame = mixed(1500)
    folder, options = as_folder(frame, tmp_path / "t"), {"folds": 2, "algorithm": "id3"}
    assert gt.cross_validate(folder, **options).score == gt.cross_validate(frame, **options).score
    with pytest.raises(gt.GaintreeError, match="all 1,500 rows in memory"):
        gt.cross_validate(folder, memory_limit=LIMIT, **options)


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize(
    "options",
    [{}, {"weights": "narrow", "missing": "spread"}, {"missing": "known", "cuts": "single"}],
)
def test_rank(tmp_path, n_classes, options):
    frame = mixed(n_classes=n_classes).assign(id=range(6000), same=1.0, empty=None)
    frame["id"], frame["noise"] = frame["id"].map("n{}".format), frame["id"] * 37 % 101 / 2
    found = gt.rank(as_folder(frame, tmp_path / "t"), "y", memory_limit=LIMIT, **options)
    assert_close(found.to_dicts(), gt.rank(frame, "y", **options).to_dicts())
    (noise,) = (score for score in found if score.column == "noise")
    assert noise.note == ("no useful cut" if "weights" in options else "best single cut")


def test_rank_on_bins_says_so(tmp_path):
    frame = continuous(50_000)
    with pytest.warns(gt.GaintreeWarning, match="quantile bins"):
        found = gt.rank(as_folder(frame, tmp_path / "t"), memory_limit="4MB")
    gains = [{score.column: score.gain for score in each} for each in (found, gt.rank(frame))]
    assert gains[0] == pytest.approx(gains[1], abs=0.002)
