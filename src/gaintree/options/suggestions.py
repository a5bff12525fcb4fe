"""What to suggest for an unknown option: our name for one of scikit-learn's, or a near spelling."""

from collections.abc import Callable, Iterable

from gaintree.errors import did_you_mean
from gaintree.language import N_, _

_RENAMED = N_(" In gaintree it is called {option}.")
_FOLDS = N_(
    " Cross-validation is done by gaintree.cross_validate and `gaintree evaluate`, where it is "
    "called {option}."
)
_SCORING = N_(
    " An evaluation always includes all the usual metrics. To choose the loss that the compact "
    "learner minimises, use {option}."
)
_SHARE = N_(" Give {option} a fraction below 1 instead, such as 0.05.")
_NAMES = N_(
    " Column names come from the training table, so fit on a DataFrame, a dict of columns or a "
    "file with a header."
)
_CLASS_NAMES = N_(" Class names come from the target, so fit on the labels that you want to see.")
_ALL_COLUMNS = N_(" Every split considers all the columns. To leave some out, use {option}.")
_BEST_SPLIT = N_(" gaintree always takes the best split, so leave this option out.")
_ONE_TREE = N_(
    " gaintree fits a single tree. For an ensemble, put one of its estimators in scikit-learn's "
    "BaggingClassifier or AdaBoostClassifier."
)
SCIKIT_LEARN_NAMES = {
    "sample_weight": (_RENAMED, "weights"),
    "max_leaf_nodes": (_RENAMED, "max_leaves"),
    "monotonic_cst": (_RENAMED, "monotone"),
    "categorical_features": (_RENAMED, "categorical"),
    "pos_label": (_RENAMED, "positive"),
    "cv": (_FOLDS, "folds"),
    "n_splits": (_FOLDS, "folds"),
    "scoring": (_SCORING, "optimize"),
    "min_weight_fraction_leaf": (_SHARE, "min_samples_leaf"),
    "max_features": (_ALL_COLUMNS, "ignore"),
    "feature_names": (_NAMES, ""),
    "class_names": (_CLASS_NAMES, ""),
    "splitter": (_BEST_SPLIT, ""),
    "n_estimators": (_ONE_TREE, ""),
}
"""For each name, the advice and the option of ours that stands for {option} in it."""


def advice_for(name: str, spelled: Callable[[str], str] = repr) -> str:
    """Advice, with a leading space, for one of scikit-learn's names; empty for any other name."""
    advice, ours = SCIKIT_LEARN_NAMES.get(name, ("", ""))
    return _(advice).format(option=spelled(ours))


def suggestion_for(name: str, known: Iterable[str]) -> str:
    """As `advice_for`, or else the known option that is spelled nearly the same, if any is."""
    return advice_for(name) or did_you_mean(name, known, likeness=0.7)
