"""Making the effect of a treatment easier to see, by removing what the outcome would be anyway.

Most of the variance of an uplift pseudo-outcome comes from the outcome's own level, which the
predictors often tell well. With the notation of `model/targets/uplift.py`,

    adjusted z = z - a * baseline(x),   where a = (t - p) / (p * (1 - p))

has the same mean in every group, since a has the mean 0 whatever x is. It varies least if the
baseline is the regression of z / a on x, weighted by a^2. Each half of the rows gets its baseline
from a tree that was grown on the other half, so that no row's noise is taken for its level.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn.growth.params import Overrides
from gaintree.learn.learners.compact.estimates import Evidence
from gaintree.learn.settings import settings_for
from gaintree.learn.training import MemoryTraining, Training
from gaintree.learn.validation.folds import dependent_folds, folds_by_hash
from gaintree.predict import Router

_MOST_ROWS, _LEAST_LEAF, _MOST_LEAVES, _DEPTH, _STRENGTH = 8000, 20, 100, 7, 16.0


def without_baseline(rows: Training) -> Training:
    """The rows with an adjusted target, if they have a treatment. Call `as_observations` first."""
    if rows.schema.companion_role != "treatment" or not isinstance(rows, MemoryTraining):
        return rows
    data, seed = rows.dataset, rows.settings.options["random_state"]
    weights, treated = data.row_weights, data.extras["companion"]
    share, mean = (np.average(each, None, weights) for each in (treated, data.target))
    if not 0 < share < 1 or rows.hashes is None:
        return rows
    leverage = (treated - share) / (share * (1 - share))
    levels = replace(
        data, target=(data.target - mean) / leverage, weights=weights * leverage**2, extras={}
    )
    halves = folds_by_hash(rows.hashes, 2, seed + 1)
    if "groups" in data.extras:  # the rows of one group share their noise
        halves = dependent_folds(
            replace(data, extras={"groups": data.extras["groups"]}), 2, seed + 1
        )
    settings, baseline = settings_for("compact", "regression", {}), np.zeros(data.n_rows)
    for half in range(2):
        others, own = (halves != half).nonzero()[0], (halves == half).nonzero()[0]
        if min(len(others), len(own)) < 2 * _LEAST_LEAF:
            return rows
        some = levels.take(others[rows.hashes[others].argsort()[:_MOST_ROWS]])
        training = rows.on(
            replace(some, weights=some.row_weights / some.row_weights.mean()), settings
        )
        least = max(_LEAST_LEAF, some.n_rows / _MOST_LEAVES)
        tree = training.placed(training.grow(Overrides(max_depth=_DEPTH, min_leaf=least)))
        estimates = Evidence(tree, training).estimates(np.array([_STRENGTH]))[:, 0, 0]
        baseline[own] = estimates[Router(tree).route(data.cells).nodes[own]]
    adjusted = data.target - leverage * baseline
    adjusted += mean - np.average(adjusted, None, weights)
    return replace(rows, dataset=replace(data, target=adjusted), sorted_already=None)
