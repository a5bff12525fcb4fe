"""The target and the weights: which task the labels mean, and which rows have none."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.dataset import is_missing
from gaintree.model.schema import Schema
from gaintree.model.targets import kind_named
from gaintree.options.checks import is_sequence
from gaintree.table.categories import (
    as_booleans,
    as_category,
    as_spelled,
    categorised,
    cleaned,
    exact_values,
    full_stop_reading,
    whole_as_int,
)
from gaintree.table.inference.class_codes import needs_regression
from gaintree.table.inference.column_types import FEW_VALUES, infer_amount, infer_quantity
from gaintree.table.inference.identifiers import IDENTIFIER_SHARE
from gaintree.table.inference.markers import unmarked
from gaintree.table.inference.stated_types import Typed, stated_quantity
from gaintree.table.io.arrays import check_row_order, column_of, row_labels_of
from gaintree.table.messages import MAX_CLASSES, counted, listed, option, quoted
from gaintree.table.missing import blanked
from gaintree.table.names import Finder
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.parsing.units import unit_reading
from gaintree.table.raw import Coded, Dates, Numbers, Raw, Table

_REMARKS = r"(?i)(?:remarks?|comments?|notes|memo|[备備][注註]|附[注註]|[说說]明)\W*"
_LEAST_FILLED = 0.25


def pick(table: Table, given: Any, purpose: str) -> tuple[Raw, str, int | None]:
    """The column that is named or given beside the table: its cells, name and position."""
    if not is_sequence(given) and not (hasattr(given, "__array__") and np.ndim(np.asarray(given))):
        index = Finder(table.names).find(given, purpose)
        return table.column(index), table.names[index], index
    name = getattr(given, "name", None)
    name = name if isinstance(name, str) and name else purpose
    raw, length = column_of(given, name)
    if length != table.n_rows:
        raise GaintreeError(
            _(
                "`{purpose}` has {values}, but the table has {rows}. Give a column's name, or one "
                "value per row."
            ).format(
                purpose=purpose, values=counted(length, "value"), rows=counted(table.n_rows, "row")
            )
        )
    check_row_order({_("the table"): table.row_labels, f"`{purpose}`": row_labels_of(given)})
    return raw, name, None


def weights_for(table: Table, target: Any, weights: Any) -> Any:
    """The weights that are given, or else those in the file."""
    check_row_order({"`target`": row_labels_of(target), "`weights`": row_labels_of(weights)})
    if weights is not None or table.weights is None:
        return weights
    notify(_("The rows are weighted by the weights that the file gives in braces."))
    return table.weights


def beside(table: Table) -> Table:
    """The setting of a column that is given apart from the table."""
    if table.has_types and not table.place:
        return table
    return Table((), table.n_rows, table.column, missing_values=table.missing_values)


def type_target(
    raw: Raw,
    name: str,
    table: Table,
    task: str | None,
    is_exact: bool,
    needs_classes: bool = False,
) -> Typed:
    """The target, with MISSING or NaN where a row has no label.

    With `needs_classes`, a few whole numbers are classes even if they look like a quantity.
    """
    if task is not None and not kind_named(task).has_classes:
        column, values = stated_quantity(raw, Column(name, "number"), table)
        column = replace(column, task="" if task == "regression" else task)
        return column, checked_numbers(values, column, table)
    raw = blanked(raw, table.missing_values)
    if isinstance(raw, Numbers):
        return _from_numbers(
            raw, name, table, "classification" if is_exact else task, needs_classes
        )
    if is_exact or (isinstance(raw, Coded) and raw.declared):
        coded = raw.coded()
        return _classes(coded, exact_values(coded, table.has_types), name, {"exact": True})
    if table.has_types and not isinstance(raw, Dates):
        coded = raw.coded()
        # Text that came as text stays so, unless it is plainly a measurement.
        has_numbers = any(type(value) in (int, float) for value in coded.values)
        is_measured = len(coded.values) > FEW_VALUES and (
            any("." in str(v) for v in coded.values) or unit_reading(coded.values[:FEW_VALUES])
        )
        if task or not (has_numbers or is_measured):
            given = unmarked([as_category(value) for value in coded.values], name, table)
            return _classes(coded, as_spelled(coded, given, cleaned(coded, name, given)), name)
    found = infer_quantity(raw, name, table)
    is_many = isinstance(found, Coded) and len(found.values) > FEW_VALUES and not task
    if is_many and (amount := infer_amount(raw.coded(), name, table)):
        return amount[0], _numeric(amount[1], name, table)[1]
    if not isinstance(found, Coded) and found[0].kind == "number":
        numbers = Numbers(found[1].astype(np.float64))
        column, values = _from_numbers(numbers, name, table, task, needs_classes)
        if column.kind == "number":
            return replace(column, reading=found[0].reading), values
        if all(abs(float(category)) < 2**53 for category in column.categories):
            categories = tuple(whole_as_int(column.categories))
            return replace(column, categories=categories, reading=found[0].reading), values
        return type_target(raw, name, table, task, is_exact=True)
    if not isinstance(found, Coded) and not task:
        raise GaintreeError(
            _(
                "The target {name} contains dates. Choose another target, or pass {task} to treat "
                "each date as a class."
            ).format(name=quoted(name), task=option("task", "classification"))
        )
    coded = found if isinstance(found, Coded) else raw.coded()
    labels = as_booleans(coded.values) or cleaned(
        coded, name, unmarked([as_category(v) for v in coded.values], name, table)
    )
    return _classes(coded, labels, name)


def _from_numbers(
    raw: Numbers, name: str, table: Table, task: str | None, needs_classes: bool
) -> Typed:
    values = raw.values
    if values.dtype.kind == "f":
        checked_numbers(values, Column(name, "number"), table)
    if task is None and len(values) > 1000:
        head = raw.take(slice(1000)).coded()
        if len(head.values) > FEW_VALUES:
            return _numeric(raw.floats(), name, table)
    coded = raw.coded()
    n_classes = len(coded.values)
    if task is None and not (
        n_classes <= FEW_VALUES
        and all(value % 1 == 0 for value in coded.values)
        and 2 * n_classes <= np.count_nonzero(coded.codes != MISSING)
        and (needs_classes or not _holds_quantity(coded, table.target_counts))
    ):
        return _numeric(raw.floats(), name, table)
    _check_classes(n_classes, name)
    return Column(name, "category", tuple(coded.values)), coded.codes


def _holds_quantity(coded: Coded, row_counts: np.ndarray | None) -> bool:
    is_known = coded.codes != MISSING
    counts = np.bincount(
        coded.codes[is_known], None if row_counts is None else row_counts[is_known]
    )
    return needs_regression(np.array(coded.values, np.float64), counts)


def _numeric(values: np.ndarray, name: str, table: Table) -> Typed:
    column = Column(name, "number")
    return column, checked_numbers(values, column, table)


def checked_numbers(values: np.ndarray, target: Column, table: Table) -> np.ndarray:
    """A numeric target as float64, unless its kind refuses some value."""
    Schema((), target, ()).target_kind.check(values, quoted(target.name), table.where)
    return np.ascontiguousarray(values, np.float64)


def _classes(coded: Coded, labels: list[Any], name: str, reading: Any = None) -> Typed:
    codes, categories = categorised(coded, labels)
    _check_classes(len(categories), name)
    reading = reading or full_stop_reading(coded.values, labels)
    return Column(name, "category", categories, reading=reading), codes


def _check_classes(n_classes: int, name: str) -> None:
    if n_classes > MAX_CLASSES:
        raise GaintreeError(
            _(
                "The target {name} has {n_classes:,} classes, and the limit is {limit:,}. Choose "
                "another target or, if it is numeric, pass {task}."
            ).format(
                name=quoted(name),
                n_classes=n_classes,
                limit=MAX_CLASSES,
                task=option("task", "regression"),
            )
        )


def check_default_target(name: str, n_filled: int, n_rows: int) -> None:
    """Where no target is named, refuse a last column that is plainly not meant as one."""
    if n_filled < _LEAST_FILLED * n_rows:
        message = _(
            "No target was named, and the last column, {name}, is empty in {n_empty:,} of "
            "{n_rows:,} rows. Name the column to predict with {target}."
        )
    elif re.fullmatch(_REMARKS, name):
        message = _(
            "No target was named, and the last column, {name}, seems to contain free-text "
            "remarks. Name the column to predict with {target}."
        )
    else:
        return
    raise GaintreeError(
        message.format(
            name=quoted(name),
            n_empty=n_rows - n_filled,
            n_rows=n_rows,
            target=option("target", "NAME"),
        )
    )


def refuse_class_per_row(target: Column, n_rows: int) -> None:
    """Among a few rows it may be meant, as in a guessing game."""
    n_classes = len(target.categories)
    if n_rows >= FEW_VALUES and n_classes >= IDENTIFIER_SHARE * n_rows:
        raise GaintreeError(
            _(
                "The target {name} looks wrong: it has {n_classes:,} classes in {n_rows:,} rows, "
                "such as {examples}, so a tree could not generalise to new rows. Name the right "
                "column with {target}, or check the `separator`. If the target is right, pass "
                "{task}."
            ).format(
                name=quoted(target.name),
                n_classes=n_classes,
                n_rows=n_rows,
                examples=listed(target.categories[:3]),
                target=option("target", "NAME"),
                task=option("task", "classification"),
            )
        )


def labelled_rows(
    labels: np.ndarray, name: str, n_empty: int, is_part: bool = False
) -> np.ndarray | None:
    """The rows that have a label, or None if all do."""
    missing = is_missing(labels)
    n_missing = int(np.count_nonzero(missing))
    if not n_missing:
        return None
    if n_missing == len(labels) and not is_part:
        raise GaintreeError(
            _("The target {name} is missing in every row. Choose another target.").format(
                name=quoted(name)
            )
        )
    if n_missing > n_empty and not is_part:
        rows = counted(n_missing - n_empty, "row")
        notify(
            _("Dropped {rows} in which the target {name} is missing.").format(
                rows=rows, name=quoted(name)
            )
        )
    return np.flatnonzero(~missing)


def read_weights(raw: Raw, name: str, table: Table, is_part: bool = False) -> np.ndarray:
    values = np.ascontiguousarray(
        read_quantities(raw, Column(name, "number"), table)[0], np.float64
    )
    is_good = np.isfinite(values) & (values >= 0)
    if not is_good.all():
        row = int(is_good.argmin())
        found = _("missing") if np.isnan(values[row]) else values[row]
        raise GaintreeError(
            _(
                "Weights must be finite and not negative, but {name} is {found} in {place}. "
                "Correct it; a weight of 0 leaves a row out."
            ).format(name=quoted(name), found=found, place=table.where(row))
        )
    if not is_part and not values.any():
        raise GaintreeError(_("The weights are all zero. Give some row a weight above zero."))
    return values


def type_values(values: Any) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Codes and categories of a sequence whose values are kept exactly. Missing is MISSING."""
    coded = column_of(values, "values")[0].coded()
    return categorised(coded, exact_values(coded, has_types=True))
