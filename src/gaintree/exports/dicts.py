"""A model as nested dicts, in the form that `Model.to_dict` documents."""

from math import inf, isnan
from typing import Any

from gaintree.language import ENGLISH, speaking
from gaintree.model.column import Column
from gaintree.model.condition import Condition, Interval, branch_conditions
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.text.wording import describe, plain_quantity


@speaking(ENGLISH)
def nested(fitted: Fitted) -> dict[str, Any]:
    shape, schema = fitted.shape, fitted.schema
    answers = _answers(fitted)
    if isinstance(shape, RuleList):
        rules = [
            {"conditions": [describe(condition, schema) for condition in rule], **answer}
            for rule, answer in zip(shape.rules, answers, strict=True)
        ]
        return {"rules": rules[:-1], "default": rules[-1]}
    is_two_way = not fitted.learner.is_multiway
    for node in shape.n_children.nonzero()[0].tolist():
        column, split = schema.columns[shape.column[node]], answers[node]
        del split["errors"]
        split["answer"] = split.pop("label")
        split["column"] = column.name
        split["branches"] = [
            {**_test(test, column, is_two_way), "missing": test.missing, "node": answers[child]}
            for child, test in zip(
                shape.children(node), branch_conditions(shape, node), strict=True
            )
        ]
    return answers[0]


def _answers(fitted: Fitted) -> list[dict[str, Any]]:
    outcomes = fitted.outcomes
    weights, errors = (outcomes.weight * fitted.has_rows).tolist(), fitted.errors * fitted.has_rows
    facts = fitted.labels, weights, errors.tolist(), outcomes.rows.tolist()
    answers = [
        {"id": node, "label": label, "weight": weight, "errors": errors, "rows": rows}
        for node, (label, weight, errors, rows) in enumerate(zip(*facts, strict=True))
    ]
    table = outcomes.counts() * fitted.has_rows[:, None]
    for answer, counts in zip(answers, table.tolist(), strict=True):
        answer |= {"counts": counts} if counts else {}
    for key, values in fitted.figures.items():
        for answer, figure in zip(answers, values.tolist(), strict=True):
            answer[key] = None if isnan(figure) else figure
    return answers


def _test(condition: Condition, column: Column, is_two_way: bool) -> dict[str, Any]:
    if isinstance(condition, Interval):
        op, value = ("<=", condition.high) if condition.low == -inf else (">", condition.low)
        if value == inf:
            return {"op": "is not missing" if op == "<=" else "is missing", "value": None}
        return {"op": op, "value": plain_quantity(column, value)}
    values = [column.categories[code] for code in sorted(condition.categories)]
    if not values:
        return {"op": "is missing", "value": None}
    return (
        {"op": "in", "value": values}
        if is_two_way or values[1:]
        else {"op": "=", "value": values[0]}
    )
