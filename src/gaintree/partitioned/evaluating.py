"""Routing labelled rows a part at a time. Only each row's label, weight and leaf come back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import held_notices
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
from gaintree.predict import Predictor, Routed
from gaintree.table import read_labelled


def _route_part(part: Part, form: Form, fitted: Fitted, target: Any, weights: Any) -> Any:
    with held_notices() as notices:
        table = form.read(part)
        rows = read_labelled(table, fitted.schema, fitted.used_columns, target, weights, True)
    routed = Predictor(fitted, n_jobs=1).route(rows.cells)
    return rows.schema.classes, rows.target, rows.weights, routed, table.n_rows, notices


def route_labelled(
    source: Source,
    fitted: Fitted,
    target: Any,
    weights: Any,
    add: Callable[[np.ndarray, np.ndarray | None, Routed], object],
) -> Schema:
    """Hand `add` each part in turn. New classes join the returned schema in the order met."""
    refuse_arrays(target=target, weights=weights)
    schema, said, n_dropped = fitted.schema, [], 0
    code_of = {(type(label), label): code for code, label in enumerate(schema.classes)}
    asked = source.form, fitted, target, weights
    for result in source.runner.map("Scoring", _route_part, source.parts, *asked):
        classes, labels, row_weights, routed, n_rows, notices = result
        if len(classes) > len(schema.classes):
            codes = [code_of.setdefault((type(label), label), len(code_of)) for label in classes]
            labels = np.array(codes, np.int32)[labels]
        add(labels, row_weights, routed)
        said.append(notices)
        n_dropped += n_rows - len(labels)
    notify_dropped(n_dropped, schema.target.name if target is None else target)
    notify_for_parts(said)
    return replace(schema, target=replace(schema.target, categories=tuple(k[1] for k in code_of)))
