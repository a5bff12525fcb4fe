"""One estimator per learner. Their parameters are the options of `gaintree.fit`."""

from dataclasses import dataclass

from gaintree.estimators.base import Classifier, Regressor


@dataclass(kw_only=True, repr=False, eq=False)
class CompactTreeClassifier(Classifier):
    """A small, accurate tree that needs no tuning.

    Parameters
    ----------
    optimize : {"auto", "accuracy", "log_loss"}
        The loss by which validation sizes the tree.
    first_split : str, optional
        The column to split on first.
    max_depth, max_leaves, min_samples_leaf, class_weight, costs, n_jobs, random_state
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

    _algorithm = "compact"
    optimize: str = "auto"
    first_split: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class CompactTreeRegressor(Regressor):
    """A small, accurate regression tree. See `CompactTreeClassifier` for the parameters."""

    _algorithm = "compact"
    first_split: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(Classifier):
    """ID3: one branch per value, grown until the leaves are pure.

    Parameters
    ----------
    criterion : {"gain", "gain_ratio"}
    min_weight_fraction_leaf : float
        As for `CARTClassifier`. See `CompactTreeClassifier` for the other parameters.
    """

    _algorithm = "id3"
    criterion: str = "gain"
    min_weight_fraction_leaf: float = 0.0
    first_split: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(Classifier):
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

    _algorithm = "c45"
    min_samples_leaf: int = 2
    confidence: float = 0.25
    prune: bool = True
    min_gap: float = 0.0
    missing: str = "blend"
    first_split: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class _CART:
    _algorithm = "cart"
    min_samples_split: int = 2
    min_weight_fraction_leaf: float = 0.0
    ccp_alpha: float | str = 0.0
    first_split: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(_CART, Classifier):
    """CART: two-way splits, grown in full or pruned by cost-complexity.

    Parameters
    ----------
    criterion : {"gini", "entropy"}
    min_samples_split : int
    min_weight_fraction_leaf : float
        If above 0, a leaf holds at least this share of the weight, and at least a weight of 1.
    ccp_alpha : float or "cv"
        The price of a leaf, as in scikit-learn, or "cv" to choose it by validation. See
        `CompactTreeClassifier` for the other parameters.
    """

    criterion: str = "gini"


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(_CART, Regressor):
    """CART for numbers. See `CARTClassifier` for the parameters."""

    criterion: str = "squared_error"


@dataclass(kw_only=True, repr=False, eq=False)
class RuleSetClassifier(Classifier):
    """A short rule list with a default class. See `CompactTreeClassifier` for the parameters."""

    _algorithm = "rules"
