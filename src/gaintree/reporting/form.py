"""The form for trying a row, and the exported model that answers it.

Both keep a table's values out of the page, except those that the model's tests name.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.exports.code.javascript import as_javascript
from gaintree.language import ENGLISH, _, speaking
from gaintree.model.condition import CategorySet, Condition
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import category_text, show


def form_parts(fitted: Fitted) -> tuple[list[dict[str, Any]], str]:
    """One field per column that the model tests, and the script that sets `exportedModel`."""
    tested, public = tested_categories(fitted), without_untested_categories(fitted)
    fields = []
    for index in public.used_columns:
        column = public.schema.columns[index]
        field: dict[str, Any] = {
            "name": column.name,
            "label": show(column.name),
            "kind": column.kind,
        }
        if column.reading.get("decimal") == ",":
            field["hasDecimalComma"] = True
        if index in tested:
            values = tuple(map(category_text, column.categories))
            choices = list(map(show, column.categories[: len(tested[index])]))
            if len(choices) < len(values):
                choices.append(_("(another known value)"))
            field["values"] = [*values, _stand_in("(unseen)", values)]
            field["choices"] = [*choices, _("(a value never seen)")]
        fields.append(field)
    names = "trace, classes" if fitted.schema.classes else "trace"
    with speaking(ENGLISH):  # code is the same in every language
        script = as_javascript(public, trace=True)
    return fields, f"{script}\nwindow.exportedModel = {{ {names} }};\n"


def tested_categories(fitted: Fitted) -> dict[int, list[int]]:
    """Per category column, the codes of the categories that some test names, rising."""
    shape, columns = fitted.shape, fitted.schema.columns
    tested: dict[int, set[int]] = {i: set() for i, c in enumerate(columns) if c.kind == "category"}
    if isinstance(shape, RuleList):
        for condition in (c for rule in shape.rules for c in rule if c.column in tested):
            assert isinstance(condition, CategorySet)
            tested[condition.column] |= condition.categories | (condition.barred or set())
    else:
        owners = shape.column.repeat(np.diff(shape.category_start))
        for column in tested.keys() & fitted.used_columns:
            tested[column].update(shape.categories[owners == column].tolist())
    return {column: sorted(codes) for column, codes in tested.items()}


def _stand_in(word: str, taken: tuple[object, ...]) -> str:
    """Text that is none of a column's categories."""
    while word in taken:
        word += "*"
    return word


def without_untested_categories(fitted: Fitted) -> Fitted:
    """The same model, in which one last category stands for all that a column's tests never name.

    The model treats those alike, but not always as it treats a category that it never met.
    """
    tested, columns, shape = tested_categories(fitted), list(fitted.schema.columns), fitted.shape
    for index, codes in tested.items():
        categories = tuple(columns[index].categories[code] for code in codes)
        if len(categories) < len(columns[index].categories):
            columns[index] = replace(
                columns[index], categories=(*categories, _stand_in("(other)", categories))
            )

    def recoded(condition: Condition) -> Condition:
        if not isinstance(condition, CategorySet) or condition.column not in tested:
            return condition
        categories, barred = (
            frozenset(np.searchsorted(tested[condition.column], list(codes or ())).tolist())
            for codes in (condition.categories, condition.barred)
        )
        return condition._replace(
            categories=categories, barred=None if condition.barred is None else barred
        )

    if isinstance(shape, RuleList):
        shape = replace(shape, rules=tuple(tuple(map(recoded, rule)) for rule in shape.rules))
    else:
        owners = shape.column.repeat(np.diff(shape.category_start))
        new_codes = shape.categories.copy()
        for index in tested.keys() & fitted.used_columns:
            new_codes[owners == index] = np.searchsorted(tested[index], new_codes[owners == index])
        shape = replace(shape, categories=new_codes)
    return replace(fitted, schema=replace(fitted.schema, columns=tuple(columns)), shape=shape)
