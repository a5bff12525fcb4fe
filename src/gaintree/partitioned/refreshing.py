"""Renewing a model's counts a part at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.refreshing import refreshed_from, with_schema
from gaintree.learn.rows.weights import Totals
from gaintree.model.fitted import Fitted
from gaintree.model.targets.records import LeafSums
from gaintree.partitioned.evaluating import route_labelled
from gaintree.partitioned.io.source import Source
from gaintree.predict import Routed

_ANY_CLASSES = 1 << 31
"""Stands for their number, which a later part may raise."""


def refreshed_in_parts(source: Source, fitted: Fitted, target: Any, weights: Any) -> Fitted:
    """The model keeps its ranges and its cautions."""
    parts: list[LeafSums] = []
    totals: list[Totals] = []
    kind = fitted.target_kind

    def add(labels: np.ndarray, given: np.ndarray | None, routed: Routed) -> None:
        if len(routed.blended):
            raise GaintreeError(
                _(
                    "This model spreads some of these rows over several branches, which cannot be "
                    "counted in parts. Give the rows as one table that fits in memory."
                )
            )
        given = np.ones(len(labels)) if given is None else given
        kept = given.nonzero()[0]
        totals.append(Totals.of(labels, given, kind)._replace(per_class=np.empty(0)))
        keys = routed.nodes[kept] * np.int64(_ANY_CLASSES)
        parts.append(kind.leaf_sums(keys, labels[kept], np.ones(len(kept)), given[kept]))

    fitted = with_schema(fitted, route_labelled(source, fitted, target, weights, add))
    whole, width = Totals.sum_of(totals), fitted.target_kind.width
    if not whole.n_weighted:
        raise GaintreeError(_("There is no row with a label and a weight to count."))
    sums = LeafSums(*map(np.concatenate, zip(*parts, strict=True)))
    scale = whole.n_weighted / whole.weight if whole.n_fractional else 1.0
    nodes, labels = np.divmod(sums.keys, _ANY_CLASSES)
    factors = np.ones(width) if fitted.class_factors is None else fitted.class_factors
    weight = sums.weight * scale * factors[labels]
    sums = sums._replace(keys=nodes * width + labels, weight=weight, errors=sums.errors * scale)
    has_counts = fitted.has_counts and weights is not None and not whole.n_fractional
    return refreshed_from(replace(fitted, has_counts=has_counts), [sums.take(weight > 0)])
