"""Reading the column that goes with a target: an exposure, an event or a treatment.

A companion is no predictor. It is read in the same way for a training table, for one part of a
large table and for later rows, and then joins the target: see `model/targets/companions.py`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _, both
from gaintree.model.column import Category, Column
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import category_text
from gaintree.model.schema import Schema
from gaintree.model.targets.classes.positive import as_flag, default_positive
from gaintree.model.targets.companions import raise_first
from gaintree.table.inference.groups_and_time import Named, pick_extras
from gaintree.table.inference.stated_types import Typed
from gaintree.table.inference.target import beside, type_target
from gaintree.table.messages import counted, listed, option, quoted
from gaintree.table.names import Finder
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Raw, Table

TASKS = {"exposure": "rate", "event": "survival", "treatment": "uplift"}
"""By the option that names a companion, the task that it asks for."""


def task_with(given: Mapping[str, Any], task: str | None, control: Any) -> str | None:
    """The task that the options ask for. `given` has the value of each companion's option."""
    roles = [role for role in TASKS if given.get(role) is not None]
    if len(roles) > 1:
        message = _("{options} ask for different kinds of tree. Pass only one of them.")
        raise GaintreeError(message.format(options=both(f"`{role}`" for role in roles)))
    if control is not None and roles != ["treatment"]:
        raise GaintreeError(
            _(
                "`control` says which value of `treatment` is the control group, so pass "
                "`treatment` too."
            )
        )
    if roles and task not in (None, TASKS[roles[0]]):
        message = _("`{option}` is for the task {own}, not for {task}.")
        raise GaintreeError(message.format(option=roles[0], own=TASKS[roles[0]], task=task))
    for role in (role for role in ("event", "treatment") if TASKS[role] == task and not roles):
        message = _("The task {task} needs {option}.")
        raise GaintreeError(message.format(task=task, option=option(role, "COLUMN")))
    return TASKS[roles[0]] if roles else task


def _labels_of(raw: Raw, name: str, table: Table) -> tuple[list[Category], np.ndarray]:
    """The labels that occur in a column, and each row's place among them; -1 if it is missing."""
    column, codes = type_target(raw, name, table, "classification", False)
    present = np.bincount(codes + 1, minlength=len(column.categories) + 1)[1:] > 0
    places = np.append(present.cumsum() - 1, -1)[codes]
    return [column.categories[code] for code in present.nonzero()[0]], places


def _is_same(label: Any, other: Any) -> bool:
    """Whether two labels are spelled alike, or are both a yes or both a no."""
    texts = (category_text(each).strip().casefold() for each in (label, other))
    return len(set(texts)) == 1 or as_flag(label) is as_flag(other) is not None


def _as_zero_or_one(raw: Raw, name: str, table: Table, pair: Any, problem: str) -> np.ndarray:
    """0 for the first of a `pair` of labels, 1 for the second and NaN for a missing cell."""
    labels, places = _labels_of(raw, name, table)
    if strays := [label for label in labels if not any(_is_same(label, own) for own in pair)]:
        raise GaintreeError(
            problem.format(name=quoted(name), labels=listed(strays), pair=listed(pair))
        )
    return np.array([*(_is_same(label, pair[1]) for label in labels), np.nan])[places]


def _pair_with(labels: list[Category], chosen: Any, role: str, name: str) -> list[Category]:
    """Two labels, beginning with the one that the option `role` names."""
    if not (found := [label for label in labels if _is_same(label, chosen)]):
        message = _("`{option}` names {label}, but {name} contains {labels}.")
        raise GaintreeError(
            message.format(
                option=role, label=quoted(chosen), name=quoted(name), labels=listed(labels)
            )
        )
    return sorted(labels, key=lambda label: label != found[0])


def _arms(raw: Raw, name: str, table: Table, control: Any) -> tuple[Category, ...]:
    """The labels of the control arm and of the treated arm."""
    labels = _labels_of(raw, name, table)[0]
    if len(labels) != 2:
        message = _(
            "Uplift compares exactly two groups, treated and control, but {name} has {count}: "
            "{labels}."
        )
        raise GaintreeError(
            message.format(name=quoted(name), count=len(labels), labels=listed(labels) or "-")
        )
    if control is None and False not in map(as_flag, labels):
        message = _(
            "It is unclear which value of {name} is the control group: {labels}. Pass {option}."
        )
        hint = option("control", category_text(labels[0]))
        raise GaintreeError(message.format(name=quoted(name), labels=listed(labels), option=hint))
    return tuple(_pair_with(labels, 0 if control is None else control, "control", name))


def uplift_target(raw: Raw, name: str, table: Table, positive: Any) -> Typed:
    """An outcome of two classes, as 1 for the class of interest and 0; or else one of numbers."""
    column, codes = type_target(raw, name, table, None, False)
    labels, places = _labels_of(raw, name, table) if column.has_categories else ([], codes)
    is_flag = len(labels) == 1 and as_flag(labels[0]) is not None
    labels = [*labels, not as_flag(labels[0])] if is_flag else labels
    are_numbers = not any(isinstance(label, str | bool) for label in labels)
    if are_numbers and positive is None and set(labels) != {0, 1}:
        return type_target(raw, name, table, "uplift", False)
    if len(labels) != 2:
        message = _(
            "For uplift the target must have two classes or be numeric, but {name} is neither."
        )
        raise GaintreeError(message.format(name=quoted(name)))
    if positive is None:
        positive = labels[default_positive(labels, np.bincount(places + 1, None, 3)[1:] + 1) or 0]
    pair = map(category_text, _pair_with(labels, positive, "positive", name))
    reading = dict(zip(("positive", "negative"), pair, strict=True))
    column = Column(name, "number", reading=reading, task="uplift")
    return column, read_two_classes(raw, column, table)


def read_two_classes(raw: Raw, target: Column, table: Table) -> np.ndarray:
    """The cells of an `uplift_target` that has two classes."""
    problem = _("The target {name} contains {labels}, but the model's classes are {pair}.")
    pair = target.reading["negative"], target.reading["positive"]
    return _as_zero_or_one(raw, target.name, table, pair, problem)


def with_companion(schema: Schema, role: str, named: Named, table: Table, control: Any) -> Schema:
    """A training table's schema, with the description of its companion."""
    column, target = Column(named.name, "number"), schema.target
    if role == "treatment":
        source = beside(table) if named.at is None else table
        column = Column(named.name, "category", _arms(named.raw, named.name, source, control))
    elif role == "exposure":
        target = replace(target, reading={**target.reading, "exposure": named.name})
    return replace(schema, target=target, extras=(*schema.extras, (role, column)))


def find_companion(
    table: Table, schema: Schema, given: Mapping[str, Any], is_needed: bool = True
) -> Named | None:
    """A model's companion in other rows: the one that is `given`, or else that of its own name."""
    role = schema.companion_role
    for other in (other for other in given if given[other] is not None and other != role):
        raise GaintreeError(_("The model was fitted without `{option}`.").format(option=other))
    if role is None:
        return None
    name = dict(schema.extras)[role].name
    if given.get(role) is not None or Finder(table.names).get(name) is not None:
        return pick_extras(table, **{role: name if given.get(role) is None else given[role]})[role]
    if is_needed:
        message = _(
            "The data lacks the column {name}, which the model needs together with the target. "
            "Pass {option}."
        )
        raise GaintreeError(message.format(name=quoted(name), option=option(role, "COLUMN")))
    return None


def read_companion(named: Named, schema: Schema, labels: np.ndarray, table: Table) -> np.ndarray:
    """Each row's exposure, or its event or treatment as 1 or 0; NaN where that is missing."""
    raw, name, role = named.raw, named.name, schema.companion_role
    table, column = beside(table) if named.at is None else table, schema.extra(role or "")
    assert column
    if role == "exposure":
        values = read_quantities(raw, replace(column, name=name), table)[0].astype(np.float64)
    elif role == "event":
        problem = _(
            "The event column {name} contains {labels}, whose meaning is unclear. Write 1, true "
            "or yes where the event happened, and 0, false or no where follow-up ended without it."
        )
        values = _as_zero_or_one(raw, name, table, (0, 1), problem)
    else:
        problem = _(
            "The treatment {name} contains {labels}, but the model's control and treated groups "
            "are {pair}."
        )
        values = _as_zero_or_one(raw, name, table, column.categories, problem)
    raise_first(schema.target_kind.refusals_with(labels, values), quoted(name), table.where)
    return values


def without_unknown(
    labels: np.ndarray, companion: np.ndarray, name: str, is_silent: bool = False
) -> tuple[np.ndarray, int]:
    """The labels with NaN also where the companion is missing, and in how many rows that is."""
    is_lost = np.isnan(companion) & ~np.isnan(labels)
    if (n_lost := int(is_lost.sum())) and not is_silent:
        message = _("Dropped {rows} in which {name} is missing.")
        notify(message.format(rows=counted(n_lost, "row"), name=quoted(name)))
    return np.where(is_lost, np.nan, labels), n_lost


def check_learnable(rows: Dataset) -> None:
    """Refuse rows without any event, or with only one arm."""
    schema, weights = rows.schema, rows.row_weights
    if weights.any() and (
        why := schema.target_kind.why_unlearnable(rows.target, weights, rows.extras)
    ):
        column = schema.extra(schema.companion_role or "")
        raise GaintreeError(why.format(companion=quoted(column and column.name)))
