"""One estimator per learner. Their parameters are the options of `gaintree.fit`.

The base class adds the parameters to each docstring.
"""

from typing import Annotated, Any, TypedDict, Unpack

from sklearn.metrics import d2_tweedie_score

from gaintree.estimators.base import Classifier, CostComplexity, Regressor
from gaintree.estimators.inputs import check_same_rows
from gaintree.language import N_
from gaintree.options.description import Option
from gaintree.options.learning import (
    C45Options,
    CARTOptions,
    CARTRegressionOptions,
    CompactOptions,
    CompactRegressionOptions,
    ID3Options,
    RulesOptions,
)
from gaintree.options.reading import PredictorOptions


class _LeafShare(TypedDict, total=False):
    min_weight_fraction_leaf: Annotated[
        float,
        Option(
            N_(
                "Minimum fraction of the total weight per leaf. Above 0, a leaf also weighs at "
                "least 1."
            ),
            default=0.0,
            values=("0 to 0.5",),
        ),
    ]


class _Compact(CompactOptions, PredictorOptions): ...


class _CompactRegression(CompactRegressionOptions, PredictorOptions): ...


class _ID3(ID3Options, _LeafShare, PredictorOptions): ...


class _C45(C45Options, PredictorOptions): ...


class _CART(CARTOptions, _LeafShare, PredictorOptions): ...


class _CARTRegression(CARTRegressionOptions, _LeafShare, PredictorOptions): ...


class _RuleSet(RulesOptions, PredictorOptions): ...


class CompactTreeClassifier(Classifier, algorithm="compact"):
    """A small, accurate classification tree that needs no tuning.

    It chooses its own size by cross-validation.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_Compact]) -> None: ...


class CompactTreeRegressor(Regressor, algorithm="compact"):
    """A small, accurate regression tree that needs no tuning.

    It chooses its own size by cross-validation.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_CompactRegression]) -> None: ...


class PoissonTreeRegressor(Regressor, algorithm="compact"):
    """A small tree for counts and rates, which minimises the Poisson deviance.

    As with scikit-learn's `PoissonRegressor`, give an exposure as `sample_weight`, and the count
    divided by the exposure as y.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    _task = "rate"

    def __init__(self, **options: Unpack[_CompactRegression]) -> None: ...

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return D², the fraction of the Poisson deviance that is explained."""
        check_same_rows(X, y, sample_weight)
        return float(d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class ID3Classifier(Classifier, CostComplexity, algorithm="id3"):
    """An ID3 tree: one branch per category, grown until the leaves are pure.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_ID3]) -> None: ...


class C45Classifier(Classifier, algorithm="c45"):
    """A C4.5 tree: gain ratio, fractional rows for missing values, and pessimistic pruning.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_C45]) -> None: ...


class CARTClassifier(Classifier, CostComplexity, algorithm="cart"):
    """A CART classification tree: two-way splits, fully grown or pruned by cost-complexity.

    This is the counterpart of scikit-learn's `DecisionTreeClassifier`. The criteria "entropy" and
    "log_loss" are the same.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_CART]) -> None: ...


class CARTRegressor(Regressor, CostComplexity, algorithm="cart"):
    """A CART regression tree: two-way splits, fully grown or pruned by cost-complexity.

    This is the counterpart of scikit-learn's `DecisionTreeRegressor`.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_CARTRegression]) -> None: ...


class RuleSetClassifier(Classifier, algorithm="rules"):
    """A short, ordered list of if-then rules, with a default class.

    Attributes
    ----------
    model_ : gaintree.Model
        The fitted model, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_RuleSet]) -> None: ...
