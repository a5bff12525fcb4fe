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
            "In the training data, {names} had text in a format that this query cannot read. A row "
            "whose prediction depends on such a cell gets NULL. Convert those cells to plain "
            "numbers or ISO dates."
        )
    elif format == "pmml":
        message = _(
            "In the training data, {names} had text in a format that PMML cannot read. A row with "
            "such a cell gets an error or no prediction, except that pypmml treats text in a "
            "numeric field as missing. Convert those cells to plain numbers or ISO dates."
        )
    elif format in ("c", "onnx"):
        message = _(
            "In the training data, {names} had numbers, dates or times written as text. This "
            "export accepts only numbers as those inputs, so convert the text before you predict."
        )
    else:
        message = _(
            "In the training data, {names} had text in a format that this code cannot read. A row "
            "whose prediction depends on such a cell raises an error. Convert those cells to plain "
            "numbers or ISO dates."
        )
    notify(message.format(names=listed(names)))


def _reads_all(column: Column, format: str) -> bool:
    if format in ("c", "onnx"):
        return not column.spellings
    if format == "pmml":
        return all(inputs.reads(column, form) for form in column.spellings)
    return all(map(CellFormat(column).reads, column.spellings))
