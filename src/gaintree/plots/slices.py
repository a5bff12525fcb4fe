"""The rows that a plot of regions draws, and the model's predictions over its one or two columns.

Any other column that the model tests is held at a typical value of the given rows: the median, or
the commonest category. The regions are thus a slice through the model, and are what `predict`
gives for a row with those values.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import MISSING, Column
from gaintree.model.dataset import Cells, is_missing
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import show, show_date, show_number, show_time
from gaintree.model.schema import Schema
from gaintree.plots.scales import MAX_CATEGORIES, Scale, category_scale, number_scale
from gaintree.predict import Predictor, Routed
from gaintree.table import Table, read_cells, read_labelled
from gaintree.table.encoding.new_rows import named_table, with_new_categories
from gaintree.table.names import Finder

_MAX_ROWS = 5000
_MAX_HELD_NAMED = 8


@dataclass(frozen=True)
class Slice:
    scales: list[Scale]
    """That of x, and then that of y if there is one."""
    routed: Routed
    """Where the model sends each cell of the grid of bands, with x changing fastest."""
    target: np.ndarray
    """Per drawn row, its class code or its number; MISSING or NaN if it has none."""
    remarks: list[str]
    """What a reader must know about the columns that are held, and about what is left out."""


def slice_of(
    predictor: Predictor, data: Any, names: dict[str, Any], target: Any, file_options: Any
) -> Slice:
    """`names` holds the columns that the user gave, by the name of the argument."""
    fitted, trained = predictor.fitted, predictor.fitted.schema
    finder = Finder(list(trained.index_of))
    plotted = [finder.find(name, argument) for argument, name in names.items()]
    if len(set(plotted)) < len(plotted):
        raise GaintreeError(_("x and y must be different columns. For a step plot, give only x."))
    table = named_table(data, trained, file_options)
    if not table.n_rows:
        raise GaintreeError(_("The table has no rows to plot."))
    schema = _with_all_categories(trained, plotted, table)
    cells, labels = _read(table, schema, sorted({*plotted, *fitted.used_columns}), target)

    random, drawn = np.random.default_rng(0), np.arange(cells.n_rows)
    remarks = []
    if cells.n_rows > _MAX_ROWS:
        drawn = random.choice(cells.n_rows, _MAX_ROWS, replace=False)
        remark = _("The plot shows a random sample of {count:,} of the {total:,} rows.")
        remarks.append(remark.format(count=_MAX_ROWS, total=cells.n_rows))
    scales = []
    for index in plotted:
        column, values = trained.columns[index], cells.columns[index][drawn]
        spread = random.uniform(-0.5, 0.5, len(drawn))
        if column.has_categories:
            scales.append(category_scale(column, schema.columns[index].categories, values, spread))
        else:
            scales.append(number_scale(fitted, index, values, spread))
        if scales[-1].n_hidden:
            remark = _("Only the {count} most common categories of {column} are shown.")
            remarks.append(remark.format(count=MAX_CATEGORIES, column=show(column.name)))

    held = {i: _typical(cells.columns[i]) for i in fitted.used_columns if i not in plotted}
    grids = [grid.ravel() for grid in np.meshgrid(*(scale.values for scale in scales))]
    columns = dict(zip(plotted, grids, strict=True))
    columns |= {index: np.broadcast_to(value, len(grids[0])) for index, value in held.items()}
    grid = Cells(len(grids[0]), [columns.get(i, np.empty(0)) for i in range(len(schema.columns))])
    return Slice(
        scales, predictor.route(grid), labels[drawn], _held_remarks(fitted, held) + remarks
    )


def _with_all_categories(schema: Schema, plotted: Sequence[int], table: Table) -> Schema:
    """The schema, with every category that the table has in the plotted columns.

    A model knows neither the unseen categories, nor any of a column that it does not test.
    """
    columns, finder = list(schema.columns), Finder(table.names)
    for index in plotted:
        at = finder.get(columns[index].name)
        if at is not None and columns[index].kind == "category":
            columns[index] = with_new_categories(table.column(at), columns[index], table)[0]
    return replace(schema, columns=tuple(columns))


def _read(table: Table, schema: Schema, needed: list[int], target: Any) -> tuple[Cells, np.ndarray]:
    if schema.target.task:
        # A target such as a survival time is not on the scale of what the model predicts.
        return read_cells(table, schema, needed), np.full(table.n_rows, np.nan)
    rows = read_labelled(table, schema, needed, target, needs_labels=False)
    return rows.cells, rows.target


def _typical(values: np.ndarray) -> np.generic:
    """The lower median, or the commonest category. It is missing only if all the values are."""
    known = values[~is_missing(values)]
    if values.dtype.kind == "f":
        return np.quantile(known, 0.5, method="lower") if len(known) else np.float64(np.nan)
    return np.int32(np.bincount(known).argmax() if len(known) else MISSING)


def _held_remarks(fitted: Fitted, held: dict[int, np.generic]) -> list[str]:
    if not held:
        return []
    columns = fitted.schema.columns
    texts = [f"{show(columns[i].name)} = {_value_text(columns[i], v)}" for i, v in held.items()]
    if (n_more := len(texts) - _MAX_HELD_NAMED) > 0:
        texts[_MAX_HELD_NAMED:] = [_("... {count:,} more").format(count=n_more)]
    remark = _("The model's other columns are fixed at their median or most common value:")
    return [remark, ", ".join(texts)]  # a caption's lines break after these commas


def _value_text(column: Column, value: Any) -> str:
    if is_missing(value):
        return _("(missing)")
    if column.has_categories:
        return show(column.categories[value])
    form = {"date": show_date, "time": show_time}.get(column.kind)
    return form(float(value)) if form else show_number(float(f"{value:.6g}"))
