"""The training and validation tables as a handout prints them, with cells as they were given."""

from collections.abc import Mapping, Sequence

from gaintree.document import Grid
from gaintree.learn.validation.table import ValidationTable
from gaintree.model.column import Category
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import category_text, printable
from gaintree.model.schema import Schema
from gaintree.table import Reading
from gaintree.table.names import Finder
from gaintree.table.raw import Table
from gaintree.table.row_ids import cells_of, row_ids

Cells = Sequence[Category | None]


def training_grid(reading: Reading, id_column: str | None) -> Grid | None:
    """The predictors and the target, after each row's identifier. None if the table is large."""
    if (table := reading.small_table) is None:
        return None
    columns = _used_columns(table, reading.schema, id_column)
    return _grid(id_column, row_ids(table, id_column), columns)


def validation_grid(
    validation: ValidationTable, rows: Dataset, id_column: str | None
) -> Grid | None:
    """The same for a validation table, whose labelled and encoded `rows` have been read."""
    schema, table = rows.schema, validation._table
    if table is None or not (labelled := validation.row_ids(schema, id_column)):
        return None
    ids, columns = row_ids(table, id_column), _used_columns(table, schema, id_column)
    if Finder(table.names).get(schema.target.name) is None:  # the labels came apart, as in (X, y)
        labels = [schema.classes[code] for code in rows.target] if schema.classes else rows.target
        label_of = dict(zip(labelled, labels, strict=True))
        columns[schema.target.name] = [label_of.get(each) for each in ids]
    return _grid(id_column, ids, columns)


def _used_columns(table: Table, schema: Schema, id_column: str | None) -> dict[str, Cells]:
    used = Finder([name for name in (schema.target.name, *schema.index_of) if name != id_column])
    return {name: cells_of(table, name) for name in table.names if used.get(name) is not None}


def _grid(id_column: str | None, ids: Cells, columns: Mapping[str, Cells]) -> Grid:
    rows = [
        ["" if cell is None else printable(category_text(cell)) for cell in row]
        for row in zip(ids, *columns.values(), strict=True)
    ]
    header = [printable(name) for name in (id_column or "", *columns)]
    return Grid(header, rows, range(len(header)))
