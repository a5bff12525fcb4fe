"""The notice that training had text which an export cannot read, and what such rows will get."""

from gaintree.errors import notify
from gaintree.exports.cell_formats import CellFormat
from gaintree.exports.pmml import inputs
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.model.fitted import Fitted
from gaintree.table.messages import listed


def notify_unread_forms(fitted: Fitted, format: str) -> None:
    columns = [fitted.schema.columns[index] for index in fitted.used_columns]
    names = [c.name for c in columns if c.kind != "category" and not _reads_all(c, format)]
    if not names:
        return
    if format == "sql":
        message = _(
            "In training, {names} had text in a form that this query cannot read. A row that needs "
            "such a cell gets a NULL prediction. Convert those cells to plain numbers or ISO dates."
        )
    elif format == "pmml":
        message = _(
            "In training, {names} had text in a form that PMML cannot read. Such a row gets an "
            "error or no prediction, but pypmml takes text in a numeric field for missing. Convert "
            "those cells to plain numbers or ISO dates."
        )
    elif format in ("c", "onnx"):
        message = _(
            "In training, {names} had numbers, dates or times written as text. This export takes "
            "only numbers there, so convert that text before you score a row."
        )
    else:
        message = _(
            "In training, {names} had text in a form that this code cannot read. A row that needs "
            "such a cell raises an error. Convert those cells to plain numbers or ISO dates."
        )
    notify(message.format(names=listed(names)))


def _reads_all(column: Column, format: str) -> bool:
    if format in ("c", "onnx"):
        return not column.spellings
    if format == "pmml":
        return all(inputs.reads(column, form) for form in column.spellings)
    return all(map(CellFormat(column).reads, column.spellings))
