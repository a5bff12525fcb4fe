"""The headings under which help pages list the options of `fit`, the most used first."""

from gaintree.language import N_
from gaintree.options.reading import COMPANION_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS

TOPICS: dict[str, tuple[str, ...]] = {
    N_("Tree size"): (
        "max_leaves",
        "max_depth",
        "min_samples_leaf",
        "min_samples_split",
        "min_gain",
        "min_impurity_decrease",
    ),
    N_("Column types and roles"): ("ignore", "categorical", "numeric", "bins", "weights", "task"),
    N_("Classes and costs"): ("positive", "class_weight", "costs", "min_rate"),
    N_("Choosing splits"): ("criterion", "first_split", "monotone", "missing", "min_gap"),
    N_("Pruning the tree"): (
        "optimize",
        "ccp_alpha",
        "pruning",
        "validation",
        "prune",
        "confidence",
    ),
    N_("Validation folds"): ("groups", "time", "random_state"),
    N_("Rates, survival and uplift"): (*COMPANION_OPTIONS, "control"),
    N_("Reading files"): (*FILE_OPTIONS,),
    N_("Speed and large tables"): ("n_jobs", *LARGE_OPTIONS),
}
