"""Reading new rows as a model's training table was read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.language import _, ngettext
from gaintree.model.column import MISSING, UNSEEN, Column
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.table.categories import categorised, exact_values
from gaintree.table.encoding.column import encode_column, matcher_of, notify_unseen
from gaintree.table.inference.companions import (
    TASKS,
    find_companion,
    read_companion,
    read_two_classes,
    without_unknown,
)
from gaintree.table.inference.extras import read_extras
from gaintree.table.inference.target import (
    beside,
    labelled_rows,
    pick,
    read_weights,
    type_target,
    weights_for,
)
from gaintree.table.io.sources import read_table
from gaintree.table.messages import counted, listed, option, quoted
from gaintree.table.missing import blanked
from gaintree.table.names import Finder, made_up_names
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.per_column import per_column
from gaintree.table.raw import Numbers, Raw, Table
from gaintree.table.twofold import form_for

_NO_NUMBERS, _NO_CODES = np.empty(0, np.float64), np.empty(0, np.int32)


def _names_by_position(table: Table, schema: Schema) -> tuple[str, ...]:
    """The training table's names, for a table that has none."""
    if len(table.names) == len(schema.source_names):
        return schema.source_names
    without_target = tuple(name for name in schema.source_names if name != schema.target.name)
    for names in (without_target, tuple(column.name for column in schema.columns)):
        if len(names) == len(table.names):
            return names
    raise GaintreeError(
        _(
            "The data has {columns} and no column names, but the model was fitted on {count:,}: "
            "{names}. Pass those columns in that order, or add column names."
        ).format(
            columns=counted(len(table.names), "column"),
            count=len(without_target),
            names=listed(without_target),
        )
    )


def _in_trained_case(table: Table, trained: Sequence[str]) -> Table:
    """The table, with names that differ from training's only in case spelled as they were."""
    lacking = set(trained).difference(table.names)
    new = set(table.names).difference(trained) if lacking else set()
    if not new:
        return table
    by_case = {name.casefold(): name for name in lacking}
    times = Counter(name.casefold() for name in (*lacking, *new))
    renamed = {
        n: by_case[n.casefold()]
        for n in new
        if n.casefold() in by_case and times[n.casefold()] == 2
    }
    if renamed:
        notify(
            _(
                "These columns were matched to the model's columns by ignoring upper and lower "
                "case: {renamed}."
            ).format(renamed=listed(sorted(renamed)))
        )
    return replace(table, names=tuple(renamed.get(name, name) for name in table.names))


def named_table(data: Any, schema: Schema, file_options: Mapping[str, Any]) -> Table:
    is_series = type(data).__name__ == "Series" and hasattr(data, "iloc")
    if is_series and any(label in schema.index_of for label in data.index):
        data = [dict(data)]  # one row of a pandas frame
    table = read_table(data, expected=schema, **file_options)
    if table.has_names:
        trained = schema.source_names
        is_unnamed = trained[:1] == ("x0",) and trained == made_up_names(len(trained))
        if not is_unnamed or not table.names or not set(trained).isdisjoint(table.names):
            return _in_trained_case(table, trained)
        notify(
            _(
                "The model was fitted on columns without names, so the data's columns were "
                "matched by position."
            )
        )
    return replace(table, names=_names_by_position(table, schema))


def _absent(wanted: Sequence[str], names: Sequence[str], schema: Schema) -> GaintreeError:
    others = set(names).difference(schema.source_names)
    return GaintreeError(
        ngettext(
            "The model needs the column {wanted}, which the data lacks.{hint} The data's columns "
            "are {names}.",
            "The model needs the columns {wanted}, which the data lacks.{hint} The data's columns "
            "are {names}.",
            len(wanted),
        ).format(
            wanted=listed(wanted, 12),
            hint=did_you_mean(wanted[0], sorted(others)),
            names=listed(names, 12) or _("none"),
        )
    )


def _cells(table: Table, schema: Schema, needed: Sequence[int]) -> Cells:
    columns, matrix = schema.columns, table.matrix
    if (
        matrix is not None
        and 0 < len(columns) <= matrix.shape[1]
        and table.names[: len(columns)] == tuple(schema.index_of)
        and all(column.kind == "number" and column.takes_any_number for column in columns)
        and not table.missing_values
    ):
        return Cells.of_matrix(
            matrix if matrix.shape[1] == len(columns) else matrix[:, : len(columns)]
        )
    encoded = [_NO_CODES if column.has_categories else _NO_NUMBERS for column in columns]
    if not table.names and not table.n_rows:
        return Cells(0, encoded)
    finder = Finder(table.names)
    found = {index: finder.get(columns[index].name) for index in needed}
    position = {index: at for index, at in found.items() if at is not None}
    if len(position) < len(found):
        raise _absent([columns[i].name for i in found if i not in position], table.names, schema)
    results = per_column(
        lambda index: encode_column(table.column(position[index]), columns[index], table),
        list(position),
        table.n_rows,
    )
    for index, (values, __) in zip(position, results, strict=True):
        encoded[index] = values
    notify_unseen([unseen for __, unseen in results if unseen])
    return Cells(table.n_rows, encoded)


def read_cells(data: Any, schema: Schema, needed: Sequence[int], **file_options: Any) -> Cells:
    """Encode the `needed` schema columns of every row, matched by name or else by position."""
    return _cells(named_table(data, schema, file_options), schema, needed)


def read_labelled(
    data: Any,
    schema: Schema,
    needed: Sequence[int],
    target: Any = None,
    weights: Any = None,
    is_part: bool = False,
    needs_labels: bool = True,
    **file_options: Any,
) -> Dataset:
    """Rows with labels, for evaluating a model. New classes join the returned schema's target.

    One part of a table may have no label or weight at all, and says nothing of the rows dropped.
    Unless it `needs_labels`, rows without one are kept, with MISSING or NaN. `file_options` may
    also name the target's companion.
    """
    given = {role: file_options.pop(role, None) for role in TASKS}
    table = named_table(data, schema, file_options)
    if not table.n_rows and not is_part:
        raise GaintreeError(_("The table has no rows to evaluate on."))
    is_absent = target is None and Finder(table.names).get(schema.target.name) is None
    if is_absent and needs_labels:
        raise GaintreeError(
            _(
                "The data lacks the model's target {name}. Name the column of true labels with "
                "{target}."
            ).format(name=quoted(schema.target.name), target=option("target", "NAME"))
        )
    column, kept, companion = schema.target, None, None
    named = find_companion(table, schema, given, needs_labels or not is_absent)
    if is_absent:
        labels = np.full(table.n_rows, schema.target_kind.missing)
    else:
        raw, name, at = pick(table, column.name if target is None else target, "target")
        source = table if at is not None else beside(table)
        column, labels = read_labels(raw, column, source)
        n_lost = 0
        if named:
            companion = read_companion(named, schema, labels, table)
            labels, n_lost = without_unknown(
                labels, companion, named.name, is_part or not needs_labels
            )
        kept = (
            labelled_rows(labels, name, source.n_empty + n_lost, is_part) if needs_labels else None
        )
    weights = weights_for(table, target, weights)
    raw_weights = None if weights is None else pick(table, weights, "weights")
    if not is_part:
        check_labels_match(schema.target, column, labels)
    rows = slice(None) if kept is None else kept
    table = table if kept is None else table.take(kept)
    dataset = Dataset(
        replace(schema, target=column),
        _cells(table, schema, needed),
        labels[rows],
        raw_weights and read_weights(raw_weights[0].take(rows), raw_weights[1], table, is_part),
        {} if is_part else read_extras(table, schema),
    )
    return dataset if companion is None else _working_where_known(dataset, companion[rows])


def _working_where_known(rows: Dataset, companion: np.ndarray) -> Dataset:
    """`with_working_target`, where some rows may have no label. Those stay so, and weigh 1."""
    is_known = ~np.isnan(rows.target)
    if is_known.all():
        return rows.with_working_target(companion)
    known = rows.take(is_known.nonzero()[0]).with_working_target(companion[is_known])

    def spread(values: np.ndarray, others: float) -> np.ndarray:
        whole = np.full(rows.n_rows, others)
        whole[is_known] = values
        return whole

    extras = {role: spread(values, 0.0) for role, values in known.extras.items()}
    target, weights = spread(known.target, np.nan), spread(known.row_weights, 1.0)
    return Dataset(known.schema, rows.cells, target, weights, {**extras, **rows.extras})


def check_labels_match(trained: Column, met: Column, labels: np.ndarray) -> None:
    """A score of 0% would blame the model for a spelling. `met` also has the new classes."""
    n_known = len(trained.categories)
    if len(met.categories) > n_known and not ((labels >= 0) & (labels < n_known)).any():
        raise GaintreeError(
            _(
                "No label in the data is one of the model's classes. The data has {labels}, but "
                "the model has {classes}. Spell the labels as in training, or name the column of "
                "true labels with {target}."
            ).format(
                labels=listed(met.categories[n_known:]),
                classes=listed(trained.categories),
                target=option("target", "NAME"),
            )
        )


def read_labels(raw: Raw, target: Column, table: Table) -> tuple[Column, np.ndarray]:
    raw = form_for(raw, target)
    if cuts := target.reading.get("cuts"):
        binned = replace(target, kind="binned", bins=tuple(map(float, str(cuts).split())))
        return target, encode_column(raw, binned, table)[0]
    if "positive" in target.reading:
        return target, read_two_classes(raw, target, table)
    if target.has_categories:
        return with_new_categories(raw, target, table)
    values, __ = read_quantities(raw, target, table)
    return target, type_target(
        Numbers(values), target.name, table, target.task or "regression", False
    )[1]


def with_new_categories(raw: Raw, column: Column, table: Table) -> tuple[Column, np.ndarray]:
    """The column with these cells' unseen categories after its own, and the cells encoded."""
    coded = blanked(form_for(raw, column), table.missing_values).coded()
    coded = coded.without_unused() if coded.declared else coded
    known = np.array(list(map(matcher_of(column).code, coded.values)), np.int32)
    new = np.flatnonzero(known == UNSEEN)
    if len(new):
        strangers = replace(
            coded, codes=np.arange(len(new)), values=[coded.values[i] for i in new.tolist()]
        )
        has_text = any(isinstance(category, str) for category in column.categories)
        found = exact_values(strangers, table.has_types or has_text)
        codes, categories = categorised(
            strangers, [v.strip() if isinstance(v, str) else v for v in found]
        )
        known[new] = codes + len(column.categories)
        column = replace(column, categories=column.categories + categories)
    return column, coded.spread(known, MISSING, np.int32)
