"""A model's schema, extended to all that a table offers for further splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.schema import Schema
from gaintree.table.encoding.new_rows import with_new_categories
from gaintree.table.inference.dataset import column_roles, mention_useless, type_predictors
from gaintree.table.inference.extras import time_column
from gaintree.table.inference.groups_and_time import pick_extras
from gaintree.table.inference.markers import with_missing_values
from gaintree.table.names import Finder
from gaintree.table.raw import Table


def extended_schema(
    table: Table,
    schema: Schema,
    tested: list[int],
    others: list[Any],
    *,
    ignore: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    bins: Any = None,
) -> Schema:
    """The tested columns are read as the model reads them, and gain the categories that are new.

    What training left out stays out, unless an option names it. `others` are the target, the
    weights, the groups and the time, as they were given.
    """
    names, finder = table.names, Finder(table.names)
    roles, cuts = column_roles(names, ignore, categorical, numeric, bins)
    left_out = {finder.get(name) for name in schema.source_names if name not in schema.index_of}
    left_out = {at for at in left_out if at not in roles}
    left_out |= {at for at, role in roles.items() if role == "ignore"}
    left_out |= {finder.get(schema.target.name)}
    named = (given for given in others if type(given) in (str, int))
    left_out |= {finder.find(name, "target") for name in named}

    settled, place_of = {}, {}
    for index, column in enumerate(schema.columns):
        at = finder.get(column.name)
        is_open = not (at is None or at in left_out or at in roles)
        if at is not None and is_open and column.kind == "category" and not column.categories:
            column = _with_categories_again(column, table, at)
        if index in tested or is_open:
            settled[index] = column
            if at is not None and column.kind == "category":
                settled[index] = with_new_categories(table.column(at), column, table)[0]
            left_out.add(at)
        elif at is not None:
            place_of[names[at]] = index
    fresh = [at for at in range(len(names)) if at not in left_out]
    columns, _cells, useless = type_predictors(table, fresh, roles, cuts, False)
    mention_useless(useless, ())
    for place, column in enumerate(with_missing_values(list(columns), table), len(schema.columns)):
        settled[place_of.get(column.name, place)] = column
    ordered = tuple(settled[index] for index in sorted(settled))
    added = [column.name for column in ordered if column.name not in schema.source_names]
    return replace(schema, columns=ordered, source_names=(*schema.source_names, *added))


def with_named_extras(schema: Schema, table: Table, given: Mapping[str, Any]) -> Schema:
    """The schema with the groups and time that options name in place of its own."""
    extras = dict(schema.extras)
    for role, (raw, name, at) in pick_extras(table, **given).items():
        if at is None:
            message = _(
                "When you start from an existing model, `{option}` must name a column of the table."
            )
            raise GaintreeError(message.format(option=role))
        extras[role] = (
            Column(name, "category") if role == "groups" else time_column(raw, name, table)[0]
        )
    kept = (pair for pair in extras.items() if given.get(pair[0]) is not False)
    return replace(schema, extras=tuple(kept))


def _with_categories_again(column: Column, table: Table, at: int) -> Column:
    """A saved model holds none of a column that it does not test, but knows how to read it."""
    table = replace(table, missing_values=(*column.missing_values, *table.missing_values))
    roles = {at: "categorical"} if column.reading.get("exact") else {}
    (typed,) = type_predictors(table, [at], roles, {}, True)[0]
    return replace(typed, name=column.name, missing_values=column.missing_values)
