"""However the rows are cut up, the tree is the one that is learned in memory."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from gaintree.partitioned.growth import levelwise
from tests.partitioned.tables import LIMIT, as_folder, assert_same_model, continuous, mixed

pytestmark = pytest.mark.usefixtures("compiled")


def check(frame, tmp_path, algorithm="cart", **options):
    found = gt.fit(as_folder(frame, tmp_path / "t"), "y", algorithm, memory_limit=LIMIT, **options)
    assert_same_model(found, gt.fit(frame, "y", algorithm, **options))
    return found


@pytest.mark.parametrize(
    ("algorithm", "n_classes", "options"),
    [
        ("cart", 2, {}),
        ("cart", 5, {"criterion": "entropy", "min_samples_leaf": 7}),
        ("cart", 2, {"min_samples_leaf": 0.05}),
        ("id3", 2, {"min_samples_leaf": 0.02, "class_weight": "balanced"}),
        ("cart", 0, {"max_depth": 8}),
        ("cart", 3, {"max_leaves": 12, "first_split": "member"}),
        ("cart", 3, {"ccp_alpha": 0.002, "min_samples_split": 30}),
        ("cart", 3, {"class_weight": "balanced", "max_depth": 7}),
        ("cart", 3, {"class_weight": {"a": 0, "b": 3}}),
        ("cart", 2, {"costs": {("a", "b"): 4}, "max_depth": 7}),
        ("cart", 3, {"bins": {"amount": [-1, 0, 1]}, "categorical": ["count"], "ignore": "day"}),
        ("cart", 2, {"max_depth": 0}),
        ("id3", 3, {}),
        ("id3", 2, {"criterion": "gain_ratio", "max_depth": 9}),
    ],
)
def test_options(tmp_path, algorithm, n_classes, options):
    model = check(mixed(n_classes=n_classes), tmp_path, algorithm, **options)
    assert not any("bins" in note for note in model.notes)


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("scale", [1, 0.37])
def test_weights_and_missing_labels(tmp_path, n_classes, scale):
    frame = mixed(n_classes=n_classes)
    frame["w"] = np.random.default_rng(1).integers(0, 4, len(frame)) * scale
    frame.loc[:700, "w"] = 0
    frame.loc[::9, "y"] = None
    frame.loc[9, "town"] = "only where there is no label"
    check(frame, tmp_path, weights="w", max_depth=7)


def test_parts_with_different_categories_and_classes(tmp_path):
    check(mixed().sort_values(["town", "y"], ascending=False), tmp_path, "id3")


def test_class_labels_far_from_zero(tmp_path):
    frame = mixed(n_classes=0)
    check(frame.assign(y=frame["y"].round() + 1e9), tmp_path, max_depth=4, task="classification")


def test_a_numeric_target_far_from_zero(tmp_path):
    frame = mixed(n_classes=0)
    frame = frame.assign(y=frame["y"] + 1e9)
    frame.to_parquet(tmp_path / "t.parquet")
    parts = gt.fit(tmp_path / "t.parquet", "y", "cart", memory_limit=LIMIT, max_depth=4)
    whole = gt.fit(frame, "y", "cart", max_depth=4)
    assert (parts.apply(frame) == whole.apply(frame)).all()
    # A float near 1e9 is exact to about 1e-7, and a running mean gathers a few such errors.
    assert parts.predict(frame) == pytest.approx(whole.predict(frame), rel=0, abs=1e-4)


def test_one_table_at_a_time_and_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(levelwise, "_LEAST_FOR_HISTOGRAMS", 0)
    frame = mixed(n_classes=0)
    first = check(frame, tmp_path, max_depth=5, n_jobs=1)
    again = gt.fit(tmp_path / "t", "y", "cart", memory_limit=LIMIT, max_depth=5, n_jobs=3)
    assert again.to_dict() == first.to_dict()


def test_uncompiled(tmp_path, monkeypatch):
    monkeypatch.setenv("GAINTREE_COMPILE", "never")
    check(mixed(900)[["count", "town", "y"]], tmp_path, max_depth=3)


def test_a_folder_that_fits_is_learned_in_memory(tmp_path):
    frame = continuous(9000)
    assert_same_model(gt.fit(as_folder(frame, tmp_path / "t")), gt.fit(frame))


def test_csv_is_typed_and_described_as_it_is_in_memory(tmp_path):
    frame, path = mixed(n_classes=2), tmp_path / "t.csv"
    frame["y"] = frame["y"].map({"a": "0", "b": "1"}).mask(frame.index % 50 == 0, "NA")
    frame["town"] = frame["town"].mask(frame.index > 5900, "LYON").replace("Oslo", 'O,"s"\nlo')
    frame = frame.assign(id=range(len(frame)), same=1, code=frame["count"].map("{:03}".format))
    frame.loc[0, "code"] = "000"  # a notice quotes the first code in the file, or the least
    frame.to_csv(path, index=False)
    results = []
    for options in ({"memory_limit": LIMIT}, {}):
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            model = gt.fit(path, "y", "cart", max_depth=6, **options)
        results.append((model, sorted(str(warning.message) for warning in said)))
    assert_same_model(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]
    assert len(results[0][1]) == 6  # five on the reading, and one that the tree rests on a date


def test_identifiers_with_more_values_than_are_kept(tmp_path):
    rows = np.arange(70_000)
    frame = pd.DataFrame({"id": rows, "name": [f"n{row}" for row in rows], "x": rows % 7})
    frame["y"] = frame["x"] > 2
    folder = as_folder(frame, tmp_path / "t")
    assert gt.fit(folder, "y", "cart", memory_limit="5MB").columns == ["x"]
    with pytest.raises(gt.GaintreeError, match="'name' has more than 65,535 categories"):
        gt.fit(folder, "y", "cart", memory_limit="5MB", categorical=["name"])


def test_identifiers_below_zero_are_found_as_they_are_in_memory(tmp_path):
    rows = np.arange(70_000)
    frame = pd.DataFrame({"id": -rows, "x": rows % 7, "y": rows % 7 > 2})
    found = gt.fit(as_folder(frame, tmp_path / "t"), "y", "cart", memory_limit="5MB")
    assert found.columns == gt.fit(frame, "y", "cart").columns == ["x"]


def test_columns_in_the_names_of_folders(tmp_path):
    frame = mixed()[["amount", "y", "count"]].assign(count=lambda t: t["count"] // 10)
    frame.to_parquet(tmp_path / "t", partition_cols=["count"], index=False)
    (tmp_path / "t" / "_SUCCESS").touch()
    found = gt.fit(tmp_path / "t", "y", "cart", memory_limit=LIMIT)
    assert_same_model(found, gt.fit(frame, "y", "cart"))


def test_bins_cost_no_accuracy(tmp_path):
    frame, unseen = continuous(400_000), continuous(400_000, seed=1)
    found = gt.fit(as_folder(frame, tmp_path / "t"), "y", "cart", memory_limit="20MB", max_depth=7)
    expected = gt.fit(frame, "y", "cart", max_depth=7)
    scores = [np.mean(model.predict(unseen) == unseen["y"]) for model in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=0.001)
    assert "4,096 quantile bins" in found.notes[0]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_small_nodes_are_finished_on_exact_values(tmp_path, suffix):
    frame, path = continuous(20_000)[["a", "y"]], tmp_path / f"t.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    model = gt.fit(path, "y", "cart", memory_limit="1MB")
    assert "quantile bins" in model.notes[0]
    assert (model.predict(frame) == frame["y"]).all()


@pytest.mark.parametrize("target", ["y", "a"])
def test_compact_is_sized_on_held_out_rows(tmp_path, target):
    frame, unseen = continuous(100_000), continuous(200_000, seed=1)
    folder = as_folder(frame, tmp_path / "t")
    found, expected = gt.fit(folder, target, memory_limit="10MB"), gt.fit(frame, target)
    scores = [gt.evaluate(model, unseen).score for model in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)
    assert 0.5 < found.n_leaves / expected.n_leaves < 2
    assert "quantile bins" in " ".join(found.notes)


def test_compact_with_a_limit_on_leaves_and_weights(tmp_path):
    folder = as_folder(mixed(), tmp_path / "t")
    options = {"memory_limit": "1MB", "max_leaves": 6, "class_weight": {"a": 1.5}}
    model = gt.fit(folder, "y", **options)
    assert 3 <= model.n_leaves <= 6
    assert model.to_dict() == gt.fit(folder, "y", n_jobs=1, **options).to_dict()


def test_joined_csv_files_with_a_mark_blank_lines_and_semicolons(tmp_path):
    text = mixed(2000).to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    path = tmp_path / "t.csv"
    path.write_bytes(("\ufeff" + "\r\n".join([text] * 4)).encode())
    found = gt.fit(path, "y", "id3", memory_limit=LIMIT, max_depth=4)
    assert_same_model(found, gt.fit(path, "y", "id3", max_depth=4))


@pytest.mark.parametrize("seed", range(30))
def test_awkward_random_tables(tmp_path, seed):
    random, n_rows = np.random.default_rng(seed), 400
    pools = [
        [-np.inf, -1e300, -0.0, 0.0, 5e-324, 1.0, np.nextafter(1.0, 2), np.inf, np.nan],
        [np.nan],
        [1.0, np.nan],
        [2**62, 2**62 + 4096, -5],
        ["a", "b", " b", "", "NA", None],
        ["1", "2", "10", None],
        [True, False, None],
        list(range(60)),
    ]
    chosen = random.choice(len(pools), random.integers(1, 5))
    frame = pd.DataFrame(
        {f"c{at}": pd.Series(pools[p]).sample(n_rows, replace=True, random_state=random).array
         for at, p in enumerate(chosen)}
    )  # fmt: skip
    algorithm, n_classes = [("cart", 2), ("id3", 4), ("cart", 90), ("cart", 1)][seed % 4]
    frame["y"] = random.integers(0, n_classes, n_rows)
    folder = as_folder(frame, tmp_path / "t", np.sort(random.random(3) ** 4))
    options = {"min_samples_leaf": int(random.choice([1, 5]))}
    found = gt.fit(folder, "y", algorithm, memory_limit="10KB", **options)
    assert_same_model(found, gt.fit(frame, "y", algorithm, **options))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_huge_weights_give_the_tree_of_their_ratios(class_weight, tmp_path):
    random = np.random.default_rng(0)
    x, ratios = random.integers(0, 50, 9000), random.uniform(0.5, 2, 9000)
    frame = pl.DataFrame({"x": x, "w": ratios, "y": x + random.normal(0, 9, 9000) > 30})
    huge = frame.with_columns(pl.col("w") * 1e306)
    huge.write_parquet(path := tmp_path / "huge.parquet")
    options = {"algorithm": "cart", "max_depth": 3, "weights": "w", "class_weight": class_weight}
    expected = str(gt.fit(frame, **options))
    assert str(gt.fit(huge, **options)) == expected
    assert str(gt.fit(path, memory_limit="200KB", **options)) == expected
