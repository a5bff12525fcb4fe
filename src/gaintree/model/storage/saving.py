"""Writing a model as JSON, in the format that docs/reference/model-format.md describes.

The nodes are a flat list that refers to children by id, so a deep tree needs no deep nesting. Each
column, node or rule has one line, so that two files can be compared line by line. `decoding.py` is
the inverse.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from math import inf, isnan
from operator import or_
from typing import Any

from gaintree.model.column import Column
from gaintree.model.condition import Condition, Interval
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.schema import Schema
from gaintree.model.tree import BLEND, STOP, Tree

FORMAT = 3
POLICY_WORDS = {STOP: "stop", BLEND: "blend"}
"""What the file has in place of a branch's number, for a value that takes no single branch."""

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def dumps(fitted: Fitted) -> bytes:
    """The model as UTF-8 JSON, without the categories of the columns that it does not test."""
    fitted = fitted.without_unused_values()
    schema, shape = fitted.schema, fitted.shape
    head = {
        "format": FORMAT,
        "algorithm": fitted.learner.name,
        "options": fitted.options,
        "notes": [{"code": note.code, **note.values} for note in fitted.notes],
        "cautions": [
            {key: value for key, value in caution._asdict().items() if value is not None}
            for caution in fitted.cautions
        ],
        "ranges": {
            schema.columns[index].name: {
                key: value for key, value in fitted.ranges[index]._asdict().items() if value != ""
            }
            for index in fitted.used_columns
            if index in fitted.ranges
        },
        "has_counts": fitted.has_counts,
        "edited": fitted.is_edited,
        "answers": {str(node): answer for node, answer in sorted(fitted.set_answers.items())},
        "costs": None if fitted.costs is None else fitted.costs.tolist(),
        "cutoff": fitted.cutoff,
        "rows_per_observation": fitted.rows_per_observation,
        "weight_unit": fitted.weight_unit,
        "positive": fitted.named_positive,
        "kept_positive": fitted.kept_positive,
        "class_factors": None if fitted.class_factors is None else fitted.class_factors.tolist(),
        "source_names": schema.source_names,
        "appearance": asdict(schema.appearance),
        "extras": {role: _column(column) for role, column in schema.extras},
        "target": _column(schema.target),
    }
    if isinstance(shape, RuleList):
        name, tests = "rules", _rules(schema, shape)
    else:
        name, tests = "nodes", _splits(schema, shape)
    lists = {"columns": map(_column, schema.columns), name: map(or_, tests, _outcomes(fitted))}
    parts = [f' "{key}": {_encode(value)}' for key, value in head.items()]
    for key, items in lists.items():
        parts.append(f' "{key}": [\n  ' + ",\n  ".join(map(_encode, items)) + "\n ]")
    # A lone surrogate, which UTF-8 cannot hold, becomes the JSON escape for itself.
    return ("{\n" + ",\n".join(parts) + "\n}\n").encode(errors="backslashreplace")


def _column(column: Column) -> dict[str, Any]:
    optional = {
        "levels": [_category(category) for category in column.categories],
        "ordered": column.ordered,
        "bins": column.bins,
        "reading": dict(column.reading),
        "missing_values": column.missing_values,
        "spellings": column.spellings,
        "task": column.task,
        "curve_times": column.curve_times,
    }
    return {"name": column.name, "kind": column.kind} | {k: v for k, v in optional.items() if v}


def _category(category: Any) -> Any:
    """A category as a JSON value. JSON has no infinity, so that is written as {"float": "inf"}."""
    return {"float": repr(category)} if category in (inf, -inf) else category


def _outcomes(fitted: Fitted) -> Iterator[dict[str, Any]]:
    """Yield each node's training statistics."""
    outcomes = fitted.outcomes
    facts = {"rows": outcomes.rows.tolist(), **outcomes.saved()}
    if outcomes.estimates is not None:
        facts["estimate"] = outcomes.estimates.tolist()
    return (dict(zip(facts, node, strict=True)) for node in zip(*facts.values(), strict=True))


def _splits(schema: Schema, tree: Tree) -> Iterator[dict[str, Any]]:
    """Yield each node's id and, unless it is a leaf, its test and its children."""
    columns, thresholds = tree.column.tolist(), tree.threshold.tolist()
    policies = {"missing": tree.missing_to, "absent": tree.absent_to, "unseen": tree.unseen_to}
    for node, (column, threshold) in enumerate(zip(columns, thresholds, strict=True)):
        split: dict[str, Any] = {"id": node}
        if column >= 0:
            split |= {"column": schema.columns[column].name, "children": list(tree.children(node))}
            if isnan(threshold):
                listed = slice(tree.category_start[node], tree.category_start[node + 1])
                split["levels"] = tree.categories[listed].tolist()
                split["branches"] = tree.category_branch[listed].tolist()
            else:
                split["threshold"] = None if threshold == inf else threshold
            for name in policies if isnan(threshold) else ("missing",):
                branch = int(policies[name][node])
                split[name] = POLICY_WORDS.get(branch, branch)
            split["saw_missing"] = bool(tree.saw_missing[node])
        yield split


def _rules(schema: Schema, rules: RuleList) -> Iterator[dict[str, Any]]:
    for number, rule in enumerate(rules.rules):
        yield {"id": number, "conditions": [_condition(schema, condition) for condition in rule]}


def _condition(schema: Schema, condition: Condition) -> dict[str, Any]:
    saved: dict[str, Any] = {"column": schema.columns[condition.column].name}
    if not isinstance(condition, Interval):
        return saved | {"levels": sorted(condition.categories)}
    ends = {"above": condition.low, "at_most": condition.high}
    return saved | {name: end for name, end in ends.items() if abs(end) < inf}
