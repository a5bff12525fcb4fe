"""Passing labelled rows through a model a part at a time, to evaluate it or to refresh it.

Only each row's label, weight and leaf come back from a part.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, held_notices
from gaintree.extrapolation import Beyond, count_beyond
from gaintree.language import _
from gaintree.learn.refreshing import refreshed_from, with_schema
from gaintree.learn.rows.weights import Totals
from gaintree.model.column import MISSING
from gaintree.model.fitted import Fitted
from gaintree.model.schema import Schema
from gaintree.model.targets.records import LeafSums
from gaintree.partitioned.io.parts import Part
from gaintree.partitioned.io.source import (
    Form,
    Source,
    notify_dropped,
    notify_for_parts,
    refuse_arrays,
    refuse_in_parts,
)
from gaintree.partitioned.prepare.conventions import with_conventions
from gaintree.predict import Predictor, Routed
from gaintree.table import read_labelled
from gaintree.table.encoding.new_rows import check_labels_match

_ANY_CLASSES = 1 << 31
"""Stands for the number of classes in a leaf's key, since a later part may bring new classes."""


def _route_part(
    part: Part,
    form: Form,
    fitted: Fitted,
    target: Any,
    weights: Any,
    needs_labels: bool,
    companions: dict[str, Any],
) -> Any:
    with held_notices() as notices:
        table = form.read(part)
        rows = read_labelled(
            table,
            fitted.schema,
            fitted.used_columns,
            target,
            weights,
            True,
            needs_labels,
            **companions,
        )
    routed = Predictor(fitted, n_jobs=1).route(rows.cells)
    counts = table.n_rows, count_beyond(fitted, rows.cells)
    return rows.schema.classes, rows.target, rows.weights, routed, counts, notices


def route_labelled(
    source: Source,
    fitted: Fitted,
    target: Any,
    weights: Any,
    add: Callable[[np.ndarray, np.ndarray | None, Routed], object],
    needs_labels: bool = True,
    **companions: Any,
) -> Schema:
    """Call `add(labels, weights, routed)` for each part in turn, and return the table's schema.

    Classes that the model lacks are added to that schema, in the order in which they were met.
    """
    refuse_arrays(target=target, weights=weights, **companions)
    refuse_in_parts(fitted.schema.companion_role)
    schema, said, n_dropped = fitted.schema, [], 0
    code_of = {(type(label), label): code for code, label in enumerate(schema.classes)}
    lowest, beyond = [], Beyond(fitted)
    columns = [*(schema.columns[index] for index in fitted.used_columns), schema.target]
    each = partial(source.runner.map, _("Reading"))
    form = with_conventions(source.form, source.parts, schema, columns, each)
    asked = form, fitted, target, weights, needs_labels, companions
    for result in source.runner.map(_("Scoring"), _route_part, source.parts, *asked):
        classes, labels, row_weights, routed, (n_rows, n_beyond), notices = result
        if len(classes) > len(schema.classes):
            codes = [code_of.setdefault((type(label), label), len(code_of)) for label in classes]
            labels = np.array([*codes, MISSING], np.int32)[labels]
        lowest += [known.min()] if len(known := labels[labels >= 0]) else []
        add(labels, row_weights, routed)
        beyond.add_counts(len(labels), n_beyond)
        said.append(notices)
        n_dropped += n_rows - len(labels)
    notify_dropped(n_dropped, schema.target.name if target is None else target)
    notify_for_parts(said)
    beyond.notify()
    met = replace(schema.target, categories=tuple(label for __, label in code_of))
    check_labels_match(schema.target, met, np.array(lowest))
    return replace(schema, target=met)


def refreshed_in_parts(
    source: Source, fitted: Fitted, target: Any, weights: Any, **companions: Any
) -> Fitted:
    """The model with its counts renewed from a table in parts.

    Unlike `refreshed`, which has all the rows at once, this keeps the model's ranges and cautions.
    """
    parts: list[LeafSums] = []
    totals: list[Totals] = []
    kind = fitted.target_kind

    def add(labels: np.ndarray, given: np.ndarray | None, routed: Routed) -> None:
        if len(routed.blended):
            raise GaintreeError(
                _(
                    "This model sends some of these rows down several branches, so it cannot be "
                    "evaluated on a table that is read one part at a time. Pass the rows as one "
                    "table that fits in memory."
                )
            )
        given = np.ones(len(labels)) if given is None else given
        kept = given.nonzero()[0]
        totals.append(Totals.of(labels, given, kind)._replace(per_class=np.empty(0)))
        keys = routed.nodes[kept] * np.int64(_ANY_CLASSES)
        parts.append(kind.leaf_sums(keys, labels[kept], np.ones(len(kept)), given[kept]))

    fitted = with_schema(fitted, route_labelled(source, fitted, target, weights, add, **companions))
    whole, width = Totals.sum_of(totals), fitted.target_kind.width
    if not whole.n_weighted:
        raise GaintreeError(
            _("There is no row to evaluate on: every row has a missing target or a weight of 0.")
        )
    sums = LeafSums(*map(np.concatenate, zip(*parts, strict=True)))
    scale = whole.n_weighted / whole.weight if whole.n_fractional or kind.has_exposure else 1.0
    nodes, labels = np.divmod(sums.keys, _ANY_CLASSES)
    factors = np.ones(width) if fitted.class_factors is None else fitted.class_factors
    weight = sums.weight * scale * factors[labels]
    sums = sums._replace(keys=nodes * width + labels, weight=weight, errors=sums.errors * scale)
    has_counts = fitted.has_counts and weights is not None and not whole.n_fractional
    fitted = replace(
        fitted, has_counts=has_counts, weight_unit=1 / scale if kind.has_exposure else 1.0
    )
    return refreshed_from(fitted, [sums.take(weight > 0)])
