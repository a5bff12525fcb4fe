"""Translating a learner and its options into the `GrowthParams` that the kernels read.

There is one grower for all the learners. They differ in these parameters: how a split is selected,
how missing values are treated, and when growth stops. `Overrides` changes some for a single tree.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.kernels import records
from gaintree.kernels.criteria import CRITERIA, criterion_of
from gaintree.kernels.records import Criterion, GrowthParams
from gaintree.language import _
from gaintree.learn import tuning
from gaintree.learn.settings import Settings
from gaintree.model.schema import Schema

BY_GAIN_ALONE = 100.0
"""A `ratio_damping` so large that splits are compared by gain, which favours even ones."""

_SELECTIONS = {
    "best": records.BY_GAIN,
    "above_average": records.AS_C45,
    "penalised": records.PENALISED,
}
_MISSING_POLICIES = {
    "own_branch": records.OWN_BRANCH,
    "spread": records.SPREAD,
    "either_side": records.EITHER_SIDE,
}


class Overrides(NamedTuple):
    """Parameters to change for one tree. A field that is None keeps its value from the options.

    `GrowthParams` describes all but the last.
    """

    max_depth: int | None = None
    most_nodes: int | None = None
    first_column: int | None = None
    min_leaf: float | None = None
    min_split: float | None = None
    min_errors: float | None = None
    min_gain: float | None = None
    min_gain_if_penalised: float | None = None
    category_prior: float | None = None
    ratio_damping: float | None = None
    prior_bits: np.ndarray | None = None
    """The penalty in bits for splitting on each column, under penalised selection."""


AS_SET = Overrides()
"""No overrides: grow as the options say."""


def criterion_for(settings: Settings) -> Criterion:
    """The kernels' form of the option `criterion`, with the learner's tolerance for rounding."""
    criterion = criterion_of(CRITERIA[settings.options["criterion"]])
    return criterion._replace(tiny=max(criterion.tiny, settings.learner.tolerance))


def directions_of(schema: Schema, options: Mapping[str, Any]) -> np.ndarray:
    """Each column's direction under `monotone`: 1, -1 or 0.

    `options` may be those of `Settings` or of a fitted model.
    """
    wanted = options.get("monotone") or {}
    return np.array([wanted.get(column.name, 0) for column in schema.columns], np.int64)


def growth_params(schema: Schema, settings: Settings, overrides: Overrides = AS_SET) -> np.ndarray:
    """The kernels' parameters, as an array that holds one `GrowthParams` record."""
    learner, options = settings.learner, settings.options
    first, min_leaf = options["first_split"], options["min_samples_leaf"]
    if first is not None and first not in schema.index_of:
        hint = did_you_mean(first, schema.index_of)
        raise GaintreeError(
            _("first_split names {name!r}, which is not a predictor.{hint}").format(
                name=first, hint=hint
            )
        )
    max_depth = 1 << 62 if options["max_depth"] is None else options["max_depth"]
    # C4.5 is exempt, since its pruning may raise a deeper subtree.
    if options["max_leaves"] is not None and learner.pruning != "pessimistic":
        max_depth = min(max_depth, options["max_leaves"] - 1)  # n leaves need n - 1 levels
    if min_leaf <= 1 and not learner.limits_two_branches:
        min_leaf = 0  # one row may make a leaf, however little it weighs
    min_split = options["min_samples_split"] if options["min_samples_split"] > 2 else 0
    if learner.missing == "spread":  # or ever smaller shares of rows would be split without end
        min_split = max(min_split, 1)
    is_even = schema.target_kind.prefers_even_splits
    penalties = {  # see `kernels.split_selection.penalised_score`
        "category_prior": 1.0,
        "category_bits": tuning.CATEGORY_BITS,
        "cut_bits": tuning.THRESHOLD_BITS,
        "ratio_damping": BY_GAIN_ALONE if is_even else tuning.RATIO_DAMPING,
    }
    by_ratio = options["criterion"] == "gain_ratio"
    values = {
        "selection": records.BY_GAIN_RATIO if by_ratio else _SELECTIONS[learner.selection],
        "missing_policy": _MISSING_POLICIES[learner.missing],
        "is_multiway": learner.is_multiway,
        "max_depth": max_depth,
        "most_nodes": 0,
        "first_column": -1 if first is None else schema.index_of[first],
        "n_classes": len(schema.classes),
        "positive": settings.monotone_class,
        "min_leaf": min_leaf,
        "min_split": max(min_split, 2 * min_leaf),
        "min_errors": learner.tolerance,
        "min_gain": 0.0,
        "min_gain_if_penalised": 0.0,
        "min_gap": options["min_gap"],
        **(penalties if learner.selection == "penalised" else dict.fromkeys(penalties, 0.0)),
    }
    given = overrides._replace(prior_bits=None)._asdict()
    return GrowthParams.of(**values | {name: v for name, v in given.items() if v is not None})
