"""The weights of `learn.weighting`, worked out from sums over the shards."""

from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.context import check_target_size
from gaintree.learn.settings import Settings
from gaintree.learn.weights import (
    LARGEST_COUNT,
    check_weightless,
    class_factors,
    cost_factors,
    cost_matrix,
)
from gaintree.partitioned.growth.passes import Selection
from gaintree.partitioned.io.local_runner import Kept
from gaintree.partitioned.prepare.shards import Encoded


class _Totals(NamedTuple):
    per_class: np.ndarray
    n_weighted: int
    n_fractional: int
    largest_target: float


def _of_shard(shard: Kept, selection: Selection, n_classes: int) -> _Totals:
    target, weights = shard["target"], selection.weights(shard)
    weights = np.ones(len(target)) if weights is None else weights
    return _Totals(
        np.bincount(target, weights, n_classes) if n_classes else weights.sum(keepdims=True),
        int(np.count_nonzero(weights)),
        int(np.count_nonzero(weights != np.floor(weights))),
        float(np.abs(target[weights > 0]).max(initial=0)),
    )


def _totals(encoded: Encoded, selection: Selection) -> _Totals:
    asked = selection, len(encoded.coding.schema.classes)
    *sums, largest = zip(
        *encoded.runner.map("Weighing", _of_shard, encoded.shards, *asked), strict=True
    )
    return _Totals(np.sum(sums[0], axis=0), sum(sums[1]), sum(sums[2]), max(largest))


def weigh(encoded: Encoded, settings: Settings) -> tuple[Selection, np.ndarray | None]:
    """The rows' weights, and the class weights among them that stand in for costs."""
    schema, has_column = encoded.coding.schema, encoded.coding.typing.weights_at is not None
    totals = _totals(encoded, Selection())
    check_target_size(totals.largest_target)
    if (
        not has_column
        and settings.options["class_weight"] is None
        and settings.options["costs"] is None
    ):
        return Selection(), None
    factors = np.ones(len(totals.per_class))
    if settings.options["class_weight"] is not None and totals.n_weighted:
        factors = class_factors(schema, settings.options["class_weight"], totals.per_class)
        totals = _totals(encoded, Selection(factors))
    check_weightless(encoded.n_rows, totals.n_weighted)
    weight, scale = totals.per_class.sum(), 1.0
    if not np.isfinite(weight):
        raise GaintreeError("The weights are too large to add up; rescale them.")
    if totals.n_fractional or weight > LARGEST_COUNT:
        scale = totals.n_weighted / weight
    for_costs = None
    if settings.options["costs"] is not None:
        for_costs = cost_factors(
            cost_matrix(schema, settings.options["costs"]), totals.per_class * scale
        )
    factors = factors * scale * (1.0 if for_costs is None else for_costs)
    return Selection(factors, has_weights=True), for_costs
