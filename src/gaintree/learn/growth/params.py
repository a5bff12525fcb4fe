"""A learner's description and options, as the kernels read them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.kernels import records
from gaintree.kernels.criteria import CRITERIA, ENTROPY, EPS, criterion_of
from gaintree.kernels.records import Criterion, GrowthParams
from gaintree.language import _
from gaintree.learn import tuning
from gaintree.learn.settings import Settings
from gaintree.model.schema import Schema

BY_RATIO = {
    "category_prior": 1.0,
    "category_bits": tuning.CATEGORY_BITS,
    "cut_bits": tuning.THRESHOLD_BITS,
    "ratio_damping": tuning.RATIO_DAMPING,
}
"""How penalised selection scores a split: see `kernels.split_selection.penalised_score`."""
BY_GAIN = BY_RATIO | {"ratio_damping": 100.0}
"""Even splits, which suit regression and a tight limit on leaves."""

_SELECTIONS = {"best": records.BY_GAIN, "c45": records.AS_C45, "penalised": records.PENALISED}
_MISSING_POLICIES = {
    "own_branch": records.OWN_BRANCH,
    "spread": records.SPREAD,
    "either_side": records.EITHER_SIDE,
}


def criterion_for(settings: Settings) -> Criterion:
    if settings.learner.selection == "c45":
        return criterion_of(ENTROPY, tiny=EPS)
    return criterion_of(CRITERIA[settings.options["criterion"]])


def directions_of(schema: Schema, options: Mapping[str, Any]) -> np.ndarray:
    """Per column, what `monotone` asks of it. A learner's or a model's options serve alike."""
    wanted = options.get("monotone") or {}
    return np.array([wanted.get(column.name, 0) for column in schema.columns], np.int64)


def growth_params(schema: Schema, settings: Settings, **changes: float) -> np.ndarray:
    """An array of one `GrowthParams`, with `changes` to some of its fields."""
    learner, options = settings.learner, settings.options
    first, is_c45 = options["first_split"], learner.selection == "c45"
    if first is not None and first not in schema.index_of:
        hint = did_you_mean(first, schema.index_of)
        raise GaintreeError(
            _("first_split names {name!r}, which is not a predictor.{hint}").format(
                name=first, hint=hint
            )
        )
    max_depth = 1 << 62 if options["max_depth"] is None else options["max_depth"]
    if options["max_leaves"] is not None and learner.pruning != "pessimistic":
        max_depth = min(max_depth, options["max_leaves"] - 1)  # raising may lift deeper splits
    # One row may make a leaf however little it weighs. C4.5 alone always goes by weight.
    min_leaf = options["min_samples_leaf"] if is_c45 or options["min_samples_leaf"] > 1 else 0
    min_split = options["min_samples_split"] if options["min_samples_split"] > 2 else 0
    if learner.missing == "spread":  # or ever smaller shares of rows would be split without end
        min_split = max(min_split, 1)
    penalties = BY_GAIN if schema.is_regression else BY_RATIO
    by_ratio = options["criterion"] == "gain_ratio"
    values = {
        "selection": records.BY_GAIN_RATIO if by_ratio else _SELECTIONS[learner.selection],
        "missing_policy": _MISSING_POLICIES[learner.missing],
        "is_multiway": learner.is_multiway,
        "max_depth": max_depth,
        "first_column": -1 if first is None else schema.index_of[first],
        "n_classes": len(schema.classes),
        "positive": settings.held_class,
        "min_leaf": min_leaf,
        "min_split": max(min_split, 2 * min_leaf),
        "min_errors": EPS if is_c45 else 0.0,
        "min_gain": 0.0,
        "min_doubtful_gain": 0.0,
        "min_gap": options["min_gap"],
        **(penalties if learner.selection == "penalised" else dict.fromkeys(penalties, 0.0)),
    }
    return GrowthParams.of(**values | changes)
