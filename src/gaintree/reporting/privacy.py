"""Keeping a table's values out of the page, except those that the model's tests name."""

from dataclasses import replace

import numpy as np

from gaintree.model.condition import Condition, LevelSet
from gaintree.model.fitted import Fitted, RuleList


def tested_levels(fitted: Fitted) -> dict[int, list[int]]:
    """Per category column, the codes of the levels that some test names, rising."""
    shape, columns = fitted.shape, fitted.schema.columns
    tested: dict[int, set[int]] = {i: set() for i, c in enumerate(columns) if c.kind == "category"}
    if isinstance(shape, RuleList):
        for condition in (c for rule in shape.rules for c in rule if c.column in tested):
            assert isinstance(condition, LevelSet)
            tested[condition.column] |= condition.levels | (condition.barred or set())
    else:
        owners = shape.column.repeat(np.diff(shape.level_start))
        for column in tested.keys() & fitted.used_columns:
            tested[column].update(shape.levels[owners == column].tolist())
    return {column: sorted(codes) for column, codes in tested.items()}


def stand_in(word: str, taken: tuple[object, ...]) -> str:
    """Text that is none of a column's levels."""
    while word in taken:
        word += "*"
    return word


def without_untested_levels(fitted: Fitted) -> Fitted:
    """The same model, in which one last level stands for all that a column's tests never name.

    The model treats those alike, but not always as it treats a level that it never met.
    """
    tested, columns, shape = tested_levels(fitted), list(fitted.schema.columns), fitted.shape
    for index, codes in tested.items():
        levels = tuple(columns[index].levels[code] for code in codes)
        if len(levels) < len(columns[index].levels):
            columns[index] = replace(columns[index], levels=(*levels, stand_in("(other)", levels)))

    def recoded(condition: Condition) -> Condition:
        if not isinstance(condition, LevelSet) or condition.column not in tested:
            return condition
        levels, barred = (
            frozenset(np.searchsorted(tested[condition.column], list(codes or ())).tolist())
            for codes in (condition.levels, condition.barred)
        )
        return replace(
            condition, levels=levels, barred=None if condition.barred is None else barred
        )

    if isinstance(shape, RuleList):
        shape = replace(shape, rules=tuple(tuple(map(recoded, rule)) for rule in shape.rules))
    else:
        owners, new_codes = shape.column.repeat(np.diff(shape.level_start)), shape.levels.copy()
        for index in tested.keys() & fitted.used_columns:
            new_codes[owners == index] = np.searchsorted(tested[index], new_codes[owners == index])
        shape = replace(shape, levels=new_codes)
    return replace(fitted, schema=replace(fitted.schema, columns=tuple(columns)), shape=shape)
