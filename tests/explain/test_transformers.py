import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import gaintree as gt


@pytest.fixture
def penguins():
    frame = pd.read_csv(gt.example("penguins"))
    return frame, frame.pop("species")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [lambda: gt.GainSelector(k=2), gt.MDLDiscretizer])
def test_scikit_learns_own_checks(make):
    sparse = {"check_sample_weight_equivalence_on_sparse_data": "1.6 ignores the `sparse` tag"}
    results = estimator_checks.check_estimator(make(), on_fail=None, expected_failed_checks=sparse)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert "check_transformer_general" in {
        r["check_name"] for r in results if r["status"] == "passed"
    }
    for name in (
        "dataframe_column_names_consistency",
        "transformer_get_feature_names_out",
        "transformer_get_feature_names_out_pandas",
        "get_feature_names_out_error",
        "set_output_transform",
        "set_output_transform_pandas",
        "set_output_transform_polars",
        "global_output_transform_pandas",
    ):
        getattr(estimator_checks, f"check_{name}")(type(make()).__name__, make())


def test_selector_keeps_the_best_columns_as_they_were(penguins):
    X, y = penguins
    selector = gt.GainSelector(k=5).fit(X, y)
    best = gt.rank(X, y).columns[:5]
    assert "island" in best
    pd.testing.assert_frame_equal(selector.transform(X), X[[c for c in X if c in best]])
    assert set(selector.get_feature_names_out()) == set(best)
    assert make_pipeline(selector, gt.C45Classifier()).fit(X, y).score(X, y) > 0.95


def test_selector_thresholds_and_identifiers():
    X = pl.read_csv(gt.example("churn"))
    X, y = X.drop("流失"), X["流失"]
    assert gt.GainSelector("all").fit_transform(X, y).columns == ["性别", "活跃度"]
    assert gt.GainSelector(threshold=0.1).fit_transform(X, y).columns == ["活跃度"]
    assert gt.GainSelector(by="p_value", threshold=0.05).fit_transform(X, y).columns == ["活跃度"]
    assert gt.GainSelector(0).fit(X, y).scores_[0] == pytest.approx(0.918296, abs=1e-6)
    with pytest.raises(gt.GaintreeError, match="k must"):
        gt.GainSelector(-1).fit(X, y)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("encode", "expected"), [("ordinal", [0, 1, None]), ("label", ["<=5", ">5", None])]
)
def test_discretizer_cuts_numbers_and_passes_text(kind, encode, expected):
    cutter = gt.MDLDiscretizer(encode)
    cutter.fit(kind({"g": list("pqpqpq"), "x": [1.0, 2, 3, 7, 8, 9]}), list("aaabbb"))
    new = kind({"g": ["p", "new", "q"], "x": [5.0, 5.1, None]})
    result = cutter.transform(new)
    assert type(result) is type(new)
    assert pa.table(result).to_pydict() == {"g": ["p", "new", "q"], "x": expected}


def test_discretizer_has_the_cuts_of_the_ranking(penguins):
    X, y = penguins
    cutter = gt.MDLDiscretizer().set_output(transform="pandas").fit(X, y)
    ranked = {s.column: s.cuts for s in gt.rank(X, y) if s.cuts is not None}
    assert {name: cuts.tolist() for name, cuts in cutter.cuts_.items()} == ranked
    as_array = gt.MDLDiscretizer().fit_transform(X.to_numpy(), y)
    np.testing.assert_array_equal(as_array[:, 1].astype(float), cutter.transform(X).iloc[:, 1])
