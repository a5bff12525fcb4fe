"""From any table to a labelled, encoded dataset and its schema."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.language import N_, _
from gaintree.model.column import Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.options.checks import is_sequence, one_or_several
from gaintree.options.description import checked
from gaintree.options.reading import COLUMN_OPTIONS
from gaintree.table.inference.class_codes import is_skewed_count
from gaintree.table.inference.column_types import infer_column
from gaintree.table.inference.companions import (
    TASKS,
    check_learnable,
    read_companion,
    task_with,
    uplift_target,
    with_companion,
    without_unknown,
)
from gaintree.table.inference.groups_and_time import (
    ignored_identifiers,
    pick_extras,
    with_dependence_found,
    with_extras,
)
from gaintree.table.inference.identifiers import (
    CONSTANT_COLUMNS,
    FREE_TEXT,
    IDENTIFIER,
    NUMBERS_IN_TEXT,
    ROW_COUNTER,
    ROW_NAMES,
    constant_columns,
    may_hold_identifiers,
    suspect_names,
    why_useless,
)
from gaintree.table.inference.markers import with_missing_values
from gaintree.table.inference.stated_types import (
    Typed,
    binned,
    exact_category,
    forced_quantity,
    stated_quantity,
)
from gaintree.table.inference.summary import MOST_ROWS_NAMED, Reading
from gaintree.table.inference.target import (
    beside,
    check_default_target,
    labelled_rows,
    pick,
    read_weights,
    refuse_class_per_row,
    type_target,
    weights_for,
)
from gaintree.table.inference.written_forms import with_written_forms
from gaintree.table.io.sources import read_table
from gaintree.table.messages import listed, option, quoted
from gaintree.table.missing import are_empty
from gaintree.table.names import Finder
from gaintree.table.per_column import per_column
from gaintree.table.raw import Numbers, Table

_USELESS = {
    IDENTIFIER: (
        N_(
            "These columns were left out as identifiers, because nearly every row has its own "
            "value: {names}. To keep one, pass {option}, or list it in `numeric`."
        ),
        "categorical",
    ),
    ROW_COUNTER: (
        N_(
            "These columns were left out as row counters, because they only number the rows in "
            "order: {names}. To keep one, pass {option}."
        ),
        "numeric",
    ),
    ROW_NAMES: (
        N_(
            "The first column was left out as row names, because the header has no name for it: "
            "{names}. To keep it, pass {option}."
        ),
        "categorical",
    ),
    NUMBERS_IN_TEXT: (
        N_(
            "These columns were left out, because their numbers or dates are mixed with other "
            "text and cannot be read: {names}. Put each number in a column of its own, or pass "
            "{option} to keep the text."
        ),
        "categorical",
    ),
    FREE_TEXT: (
        N_(
            "These columns were left out as free text, because most of their phrases occur in "
            "only one row: {names}. To keep one, pass {option}."
        ),
        "categorical",
    ),
}


def read_dataset(
    data: Any,
    target: Any = None,
    *,
    keep_identifiers: bool = False,
    keep_numbers: bool = False,
    needs_classes: bool = False,
    finds_counts: bool = False,
    ignore: Any = None,
    categorical: Any = None,
    numeric: Any = None,
    bins: Any = None,
    weights: Any = None,
    groups: Any = None,
    time: Any = None,
    exposure: Any = None,
    event: Any = None,
    treatment: Any = None,
    control: Any = None,
    positive: Any = None,
    task: str | None = None,
    **file_options: Any,
) -> tuple[Dataset, Reading]:
    """Type and encode a table for learning.

    Parameters
    ----------
    data : path, frame, array, list of rows or dicts, dict of columns, or Table
    target : str or array, optional
        A column's name, or one label per row. By default the last column that is not ignored
        and not the weights.
    keep_identifiers : bool
        Keep identifier columns in the schema, as ranking does.
    keep_numbers : bool
        Keep every numeric column that no option leaves out, as scikit-learn's estimators do.
    needs_classes : bool
        The caller cannot use a numeric target, so take any few whole numbers as classes.
    finds_counts : bool
        Take a skewed count as the target of a rate, unless the options say what it is.
    positive : optional
        For uplift, the class of interest of an outcome of two classes.
    ignore, categorical, numeric, bins, weights, groups, time,
    exposure, event, treatment, control, task
        See docs/reference/input.md.
    **file_options
        As for `read_table`.
    """
    table = read_table(data, expected=[target] if isinstance(target, str) else (), **file_options)
    if not table.n_rows or not table.names:
        raise GaintreeError(
            _("The table has no rows to learn from.")
            if table.names
            else _("The table has no columns to learn from.")
        )
    checked({"task": task}, COLUMN_OPTIONS)
    given = {"exposure": exposure, "event": event, "treatment": treatment}
    task = task_with(given, task, control)
    names, n_source_rows = table.names, table.n_rows - (0 if is_sequence(target) else table.n_empty)
    roles, cuts = column_roles(names, ignore, categorical, numeric, bins)
    left_out = {index: "ignored" for index, role in roles.items() if role == "ignore"}
    weights = weights_for(table, target, weights)
    if weights is not None:
        raw_weights, weights_name, weights_at = pick(table, weights, "weights")
        if weights_at is not None:
            left_out[weights_at] = "weights"
    extras = pick_extras(table, groups=groups, time=time, **given)
    ignored = [at for at, why in left_out.items() if why == "ignored"]
    left_out |= {named.at: role for role, named in extras.items() if named.at is not None}
    is_default = target is None
    raw, name, target_at = pick(
        table, last_column(names, left_out) if is_default else target, "target"
    )
    if is_default:
        check_default_target(name, int((~are_empty(raw)).sum()), n_source_rows)
    if target_at in left_out:
        messages = {
            "ignored": _("Column {name} cannot be both the target and ignored."),
            "weights": _("Column {name} cannot be both the target and the weights."),
        }
        message = messages.get(
            left_out[target_at], _("Column {name} cannot be both the target and `{option}`.")
        )
        raise GaintreeError(message.format(name=quoted(name), option=left_out[target_at]))
    if target_at is None and name in names:
        twin = names.index(name)
        is_source = getattr(target, "name", None) == name and not keep_numbers
        if is_source and twin not in roles and twin not in left_out:
            left_out[twin] = "target"
            notify(
                _(
                    "Column {name} was left out, because the labels that you passed have the same "
                    "name and probably come from it. If it is a different column, list it in "
                    "`numeric` or `categorical`."
                ).format(name=quoted(name))
            )
        while name in names and twin not in left_out:
            name += "_"
    source = table if target_at is not None else beside(table)
    if treatment is not None and roles.get(target_at) != "numeric":  # type: ignore[arg-type]
        label_column, labels = uplift_target(raw, name, source, positive)
    elif target_at is not None and roles.get(target_at) in ("numeric", "bins"):
        label_column, labels = _numeric_target(table, target_at, roles[target_at], cuts, task)
    else:
        is_exact = target_at is not None and target_at in roles
        label_column, labels = type_target(raw, name, source, task, is_exact, needs_classes)
        is_open = finds_counts and task is None and not label_column.has_categories
        if is_open and is_skewed_count(labels, table.target_counts):
            label_column = replace(label_column, task="rate")
    of_target, companion, n_lost = Schema((), label_column, ()), None, 0
    for role in TASKS.keys() & extras.keys():
        named = extras.pop(role)
        of_target = with_companion(of_target, role, named, table, control)
        companion = read_companion(named, of_target, labels, table)
        labels, n_lost = without_unknown(labels, companion, named.name)
    as_read, kept = table, labelled_rows(labels, name, source.n_empty + n_lost)
    if kept is not None:
        table, labels = table.take(kept), labels[kept]
    if task is None and not label_column.reading.get("exact") and target_at not in roles:
        refuse_class_per_row(label_column, len(labels))
    row_weights = None
    if weights is not None:
        raw_weights = raw_weights if kept is None else raw_weights.take(kept)
        row_weights = read_weights(raw_weights, weights_name, table)

    used = [index for index in range(len(names)) if index != target_at and index not in left_out]
    columns, cells, useless = type_predictors(
        table, used, roles, cuts, keep_identifiers, keep_numbers
    )
    constant = tuple(columns[index].name for index in constant_columns(cells))
    reasons = {names[index]: reason for index, reason in left_out.items()}
    kept_names = {column.name for column in columns} if useless else set()
    reasons |= {n: why for n, why in useless.items() if n not in kept_names}
    *known, label_column = with_missing_values([*columns, of_target.target], table)
    mention_useless(reasons, constant if table.n_rows > 1 else ())
    small = as_read if as_read.n_rows <= MOST_ROWS_NAMED else None
    schema = Schema(tuple(known), label_column, names, table.appearance, of_target.extras)
    dataset = with_extras(Dataset(schema, cells, labels, row_weights), extras, table, kept)
    if not keep_identifiers:
        stated = {names[at] for at in roles}
        stated |= {each.name for each in known if keep_numbers and not each.has_categories}
        hidden = None if "groups" in extras else ignored_identifiers(dataset, table, ignored)
        dataset, more = with_dependence_found(dataset, stated, groups, hidden)
        reasons |= more
    if companion is not None:
        dataset = dataset.with_working_target(companion if kept is None else companion[kept])
    check_learnable(dataset)
    return dataset, Reading(dataset.schema, n_source_rows, reasons, useless, constant, kept, small)


def last_column(names: Sequence[str], unused: Container[int]) -> str:
    """The target where none is named."""
    return next((names[i] for i in reversed(range(len(names))) if i not in unused), names[-1])


def mention_useless(left_out: Mapping[str, str], constant: Sequence[str]) -> None:
    for reason, (words, mend) in _USELESS.items():
        if names := [name for name, why in left_out.items() if why == reason]:
            notify(
                _(words).format(names=listed(names), option=option(mend, names[:1])),
                subject=reason,
            )
    if constant:
        notify(
            _("Constant columns, with the same value in every row: {names}.").format(
                names=listed(constant)
            ),
            subject=CONSTANT_COLUMNS,
        )


def _numeric_target(
    table: Table, index: int, role: str, cuts: Mapping[int, Any], task: str | None
) -> Typed:
    """A target that is named in `numeric`, or in `bins`, whose intervals are then its classes."""
    column, values = _type_named(table, index, role, cuts)
    if column.kind == "binned":
        reading = {**column.reading, "cuts": " ".join(map(repr, column.bins))}
        return Column(column.name, "category", column.categories, reading=reading), values
    target, labels = type_target(Numbers(values), column.name, table, task or "regression", False)
    return replace(target, reading=column.reading), labels


def column_roles(
    names: Sequence[str], ignore: Any, categorical: Any, numeric: Any, bins: Any
) -> tuple[dict[int, str], dict[int, Any]]:
    """Which option names each column, and the cut points of those with bins."""
    roles: dict[int, str] = {}
    cuts: dict[int, Any] = {}
    if ignore is None and categorical is None and numeric is None and bins is None:
        return roles, cuts
    if bins is not None and not isinstance(bins, Mapping):
        raise GaintreeError(
            _('`bins` must map column names to cut points, as in {{"age": [18, 65]}}.').format()
        )
    finder = Finder(names)
    given: dict[str, Any] = {
        "ignore": ignore,
        "categorical": categorical,
        "numeric": numeric,
        "bins": bins,
    }
    for role, named in given.items():
        each = one_or_several(named)
        for name in each if role == "bins" else finder.apart(each):
            index = finder.find(name, role)
            if role == "bins":
                cuts[index] = named[name]
            first = roles.setdefault(index, role)
            if first != role and (first, role) != ("numeric", "bins"):
                raise GaintreeError(
                    _(
                        "Column {name} is named in both `{first}` and `{second}`. Keep one of them."
                    ).format(name=quoted(name), first=first, second=role)
                )
    return roles, cuts


def _type_named(table: Table, index: int, role: str | None, cuts: Mapping[int, Any]) -> Typed:
    raw, name = table.column(index), table.names[index]
    if role is None:
        typed = infer_column(raw, name, table)
    elif role == "categorical":
        typed = exact_category(raw, name, table)
    elif role == "numeric":
        typed = forced_quantity(raw, name, table)
    else:
        typed = stated_quantity(raw, Column(name, "number"), table)
    typed = with_written_forms(*typed, raw, table), typed[1]
    return binned(typed, cuts[index]) if index in cuts else typed


@lru_cache(maxsize=4)
def _number_columns(names: tuple[str, ...]) -> tuple[Column, ...]:
    return tuple(Column(name, "number") for name in names)


def type_predictors(
    table: Table,
    used: list[int],
    roles: Mapping[int, str],
    cuts: Mapping[int, Any],
    keep_identifiers: bool,
    keep_numbers: bool = False,
) -> tuple[tuple[Column, ...], Cells, dict[str, str]]:
    """The columns, their cells, and why nothing can be learned from some."""
    suspects = suspect_names(table)
    matrix = table.matrix
    if matrix is not None and used and used[-1] - used[0] + 1 == len(used):
        start, stop = used[0], used[-1] + 1
        names = table.names[start:stop]
        is_plain = suspects.isdisjoint(names) and not any(start <= at < stop for at in roles)
        if is_plain and stop <= matrix.shape[1] and not table.missing_values:
            whole = matrix if len(used) == matrix.shape[1] else matrix[:, start:stop]
            if not may_hold_identifiers(whole):
                return _number_columns(names), Cells.of_matrix(whole), {}
    typed = per_column(lambda i: _type_named(table, i, roles.get(i), cuts), used, table.n_rows)
    useless = {
        column.name: reason
        for index, (column, values) in zip(used, typed, strict=True)
        if index not in roles
        and (reason := why_useless(column, values, table, index, column.name in suspects))
    }
    if len(useless) == len(used):  # then a counter is meant as the x of a series
        useless.pop(next((name for name in useless if useless[name] == ROW_COUNTER), ""), None)
    dropped = {name for name, why in useless.items() if why == FREE_TEXT or not keep_identifiers}
    if keep_numbers:
        dropped &= {column.name for column, __ in typed if column.kind == "category"}
    typed = [(column, values) for column, values in typed if column.name not in dropped]
    cells = Cells(table.n_rows, [values for __, values in typed])
    return tuple(column for column, __ in typed), cells, useless
