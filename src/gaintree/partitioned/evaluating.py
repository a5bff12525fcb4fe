"""Routing labelled rows a part at a time. Only each row's label, weight and leaf come back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gaintree.errors import held_notices
from gaintree.extrapolation import Beyond, count_beyond
from gaintree.language import _
from gaintree.model.column import MISSING
from gaintree.model.fitted import Fitted
from gaintree.model.schema import Schema
from gaintree.partitioned.io.parts import Part
from gaintree.partitioned.io.source import (
    Form,
    Source,
    notify_dropped,
    notify_for_parts,
    refuse_arrays,
)
from gaintree.partitioned.prepare.conventions import with_conventions
from gaintree.predict import Predictor, Routed
from gaintree.table import read_labelled
from gaintree.table.encoding.new_rows import check_labels_match


def _route_part(
    part: Part, form: Form, fitted: Fitted, target: Any, weights: Any, needs_labels: bool
) -> Any:
    with held_notices() as notices:
        table = form.read(part)
        rows = read_labelled(
            table, fitted.schema, fitted.used_columns, target, weights, True, needs_labels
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
) -> Schema:
    """Hand `add` each part in turn. New classes join the returned schema in the order met."""
    refuse_arrays(target=target, weights=weights)
    schema, said, n_dropped = fitted.schema, [], 0
    code_of = {(type(label), label): code for code, label in enumerate(schema.classes)}
    lowest, beyond = [], Beyond(fitted)
    columns = [*(schema.columns[index] for index in fitted.used_columns), schema.target]
    each = partial(source.runner.map, _("Reading"))
    form = with_conventions(source.form, source.parts, schema, columns, each)
    asked = form, fitted, target, weights, needs_labels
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
