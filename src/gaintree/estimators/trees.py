"""One estimator per learner. Their parameters are the options of `gaintree.fit`."""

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
    """A small, accurate tree that needs no tuning.

    Parameters
    ----------
    optimize : {"auto", "accuracy", "log_loss"}
        The loss by which validation sizes the tree.
    first_split : str, optional
        The column to split on first.
    monotone : dict or list, optional
        By column, 1 if the probability of `positive` (or the number) may never fall as it rises,
        or -1 if it may never rise. CART has it too. By default `positive` is 1, true or yes, and
        for other labels the rarer class.
    max_depth, max_leaves, min_samples_leaf, positive, class_weight, costs, n_jobs, random_state
        As for `gaintree.fit`. Every classifier has them.
    ignore, categorical, numeric, bins
        How to read the columns, as for `gaintree.fit`. Every estimator has them.

    Attributes
    ----------
    model_ : gaintree.Model
        The tree, to print, explain, save or export.
    classes_, n_features_in_, feature_names_in_, feature_importances_
        As in scikit-learn.
    """

    def __init__(self, **options: Unpack[_Compact]) -> None: ...


class CompactTreeRegressor(Regressor, algorithm="compact"):
    """A small, accurate regression tree. See `CompactTreeClassifier` for the parameters."""

    def __init__(self, **options: Unpack[_CompactRegression]) -> None: ...


class PoissonTreeRegressor(Regressor, algorithm="compact"):
    """A small tree for counts and rates. See `CompactTreeClassifier` for the parameters.

    As with scikit-learn's `PoissonRegressor`, an exposure is given as `sample_weight`, and y is
    then the count divided by it.
    """

    _task = "rate"

    def __init__(self, **options: Unpack[_CompactRegression]) -> None: ...

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """D², the share of the Poisson deviance that is explained."""
        check_same_rows(X, y, sample_weight)
        return float(d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class ID3Classifier(Classifier, CostComplexity, algorithm="id3"):
    """ID3: one branch per value, grown until the leaves are pure.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio", "gini"}
    missing : {"branch", "blend", "largest"}
        A branch for missing values, or C4.5's spreading of those rows.
    min_gain, ccp_alpha : float
    pruning : {"pre", "post"}, optional
        Judge each split on `validation`, which is a pair `(X, y)` or a table with the target.
    ccp_alpha, min_weight_fraction_leaf : float
        As for `CARTClassifier`. See `CompactTreeClassifier` for the other parameters.
    """

    def __init__(self, **options: Unpack[_ID3]) -> None: ...


class C45Classifier(Classifier, algorithm="c45"):
    """C4.5: gain ratio, fractional rows for missing values, and pessimistic pruning.

    Parameters
    ----------
    confidence : float
        Lower prunes more.
    prune : bool
    min_gap : float
        Never cut between values that are closer than this.
    missing : {"blend", "largest"}
        Where a missing value goes in prediction. See `CompactTreeClassifier` for the others.
    """

    def __init__(self, **options: Unpack[_C45]) -> None: ...


class CARTClassifier(Classifier, CostComplexity, algorithm="cart"):
    """CART: two-way splits, grown in full or pruned by cost-complexity.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}
        The last two are the same.
    min_samples_split : int
    min_impurity_decrease : float
        Make no split whose gain, times its node's share of the weight, is lower.
    min_weight_fraction_leaf : float
        If above 0, a leaf holds at least this share of the weight, and at least a weight of 1.
    ccp_alpha : float or "cv"
        The price of a leaf, as in scikit-learn, or "cv" to choose it by validation. See
        `CompactTreeClassifier` for the other parameters.
    """

    def __init__(self, **options: Unpack[_CART]) -> None: ...


class CARTRegressor(Regressor, CostComplexity, algorithm="cart"):
    """CART for numbers. See `CARTClassifier` for the other parameters.

    Parameters
    ----------
    criterion : {"squared_error", "poisson"}
    """

    def __init__(self, **options: Unpack[_CARTRegression]) -> None: ...


class RuleSetClassifier(Classifier, algorithm="rules"):
    """A short rule list with a default class. See `CompactTreeClassifier` for the parameters."""

    def __init__(self, **options: Unpack[_RuleSet]) -> None: ...
