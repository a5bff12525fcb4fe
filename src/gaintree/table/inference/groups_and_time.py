"""Giving a training table its groups and its time, as the user named them or as they are found."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, held_notices, notify
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.table.inference.column_types import infer_column
from gaintree.table.inference.dependence import find_subjects, names_a_subject, time_trackers
from gaintree.table.inference.extras import (
    NO_GROUPS,
    check_extra,
    extent_of,
    group_keys,
    time_column,
)
from gaintree.table.inference.identifiers import IDENTIFIER
from gaintree.table.inference.target import beside, pick
from gaintree.table.messages import listed, quoted
from gaintree.table.missing import blanked
from gaintree.table.names import names_an_identifier
from gaintree.table.raw import Numbers, Raw, Table

TRACKS_TIME = "tracks_time"


class Named(NamedTuple):
    """The column that was given as `groups`, `time` or a companion of the target."""

    raw: Raw
    name: str
    at: int | None
    """Its position in the table; None if its values were given beside the table."""


def pick_extras(table: Table, **given: Any) -> dict[str, Named]:
    """By role, the columns that were given. One that was taken from the table is found there."""
    found = {}
    for role, value in given.items():
        if value is not None and not isinstance(value, bool | np.bool_):
            raw, name, at = pick(table, value, role)
            is_from_table = at is None and getattr(value, "name", None) in table.names
            found[role] = Named(raw, name, table.names.index(name) if is_from_table else at)
        elif value is not None and role != "groups":
            raise GaintreeError(
                _("`{option}` must name a column, or give one value per row.").format(option=role)
            )
    return found


def with_extras(
    rows: Dataset, named: Mapping[str, Named], table: Table, kept: np.ndarray | None
) -> Dataset:
    """The rows with the groups and time that were given. `kept` are the table's labelled rows."""
    for role, (raw, name, at) in named.items():
        raw, source = (
            raw if kept is None else raw.take(kept),
            beside(table) if at is None else table,
        )
        if role == "groups":
            column, values = (
                Column(name, "category"),
                group_keys(blanked(raw, source.missing_values)),
            )
        else:
            column, values = time_column(raw, name, source)
        check_extra(role, name, [extent_of(values)])
        rows = _with_extra(rows, role, values, column)
    return rows


def _with_extra(rows: Dataset, role: str, values: np.ndarray, column: Column | None) -> Dataset:
    described = rows.schema.extras + (() if column is None else ((role, column),))
    schema = replace(rows.schema, extras=described)
    return replace(rows, schema=schema, extras={**rows.extras, role: values})


def _without(rows: Dataset, dropped: Collection[int]) -> Dataset:
    kept = [at for at in range(len(rows.schema.columns)) if at not in dropped]
    schema = replace(rows.schema, columns=tuple(rows.schema.columns[at] for at in kept))
    cells = Cells(rows.n_rows, [rows.cells.columns[at] for at in kept])
    return replace(rows, schema=schema, cells=cells) if dropped else rows


def with_dependence_found(
    rows: Dataset, kept: Collection[str], groups: Any, ignored: Dataset | None = None
) -> tuple[Dataset, dict[str, str]]:
    """The rows with the groups that their columns show, and without columns that track their time.

    The second result says why each column was left out. One that is named in `kept` stays a
    predictor. `groups` is that option, and `ignored` is the result of `ignored_identifiers`.
    """
    reasons: dict[str, str] = {}
    if "groups" not in rows.extras:
        rows, reasons = _with_found_groups(rows, kept, groups is not False, ignored)
    if "time" in rows.extras and (trackers := time_trackers(rows, kept)):
        names = [rows.schema.columns[at].name for at in trackers]
        message = _(
            "These columns were left out, because they only track time, so later rows will have "
            "values not seen in training: {names}. To keep one, list it in `numeric` or "
            "`categorical`."
        )
        notify(message.format(names=listed(names)), subject=TRACKS_TIME)
        rows, reasons = _without(rows, trackers), reasons | dict.fromkeys(names, TRACKS_TIME)
    return rows, reasons


def _with_found_groups(
    rows: Dataset, kept: Collection[str], is_wanted: bool, ignored: Dataset | None
) -> tuple[Dataset, dict[str, str]]:
    """Subjects that no free column identifies are only noted, which gives the model a caution."""
    source, found = rows, find_subjects(rows)
    if ignored and not (found and found.is_identifier) and (hidden := find_subjects(ignored)):
        source, found = ignored, hidden._replace(is_identifier=False)
    if found is None:
        return rows, {}
    name, keys = source.schema.columns[found.column].name, _keys_of(source, found.column)
    if found.partner is not None:
        keys = keys * 2 * rows.n_rows + _keys_of(source, found.partner)
    if not (is_wanted and found.is_identifier) or name in kept:
        return _with_extra(
            rows, "subjects", keys, Column(name, "category") if is_wanted else None
        ), {}
    message = _(
        "The column {name} identifies subjects (such as customers or patients) that have several "
        "rows. It is used as `groups` and not as a predictor, so that the scores apply to new "
        "subjects. To treat the rows as independent, pass {option}."
    )
    notify(message.format(name=quoted(name), option=NO_GROUPS), subject="groups")
    twins = [at for at in found.twins if rows.schema.columns[at].name not in kept]
    reasons = {name: "groups"} | {rows.schema.columns[at].name: IDENTIFIER for at in twins}
    rows = _without(rows, [found.column, *twins])
    return _with_extra(rows, "groups", keys, Column(name, "category")), reasons


def _keys_of(rows: Dataset, column: int) -> np.ndarray:
    values = rows.cells.columns[column]
    return group_keys(Numbers(values, values < 0 if values.dtype.kind == "i" else None))


def ignored_identifiers(rows: Dataset, table: Table, ignored: Collection[int]) -> Dataset | None:
    """The same rows with other predictors: the ignored columns whose names suggest a subject."""
    names = {at: table.names[at] for at in ignored}
    named = [at for at, n in names.items() if names_a_subject(n) or names_an_identifier(n)]
    try:
        with held_notices():
            typed = [infer_column(table.column(at), names[at], table) for at in named]
    except GaintreeError:  # it may have been ignored because it cannot be read
        return None
    schema = replace(rows.schema, columns=tuple(column for column, __ in typed))
    cells = Cells(rows.n_rows, [values for __, values in typed])
    return replace(rows, schema=schema, cells=cells) if typed else None
