"""What to call the rows of a small table, in a worked solution."""

from gaintree.model.column import Category
from gaintree.table.inference.identifiers import suspect_names
from gaintree.table.inference.summary import Reading
from gaintree.table.raw import Table


def id_column_of(reading: Reading) -> str | None:
    """The column, or the named index of a frame, that tells a small table's rows apart."""
    if (table := reading.small_table) is None:
        return None
    is_suspect = table.names[0] in suspect_names(table) - {reading.schema.target.name}
    names = [*reading.identifiers, *table.names[:is_suspect], _index_name(table)]
    return next((name for name in names if _own_ids(table, name)), None)


def row_ids(table: Table, column: str | None) -> list[Category]:
    """That column's values if they will serve, or else 1, 2, 3 and so on."""
    return _own_ids(table, column) or list(range(1, table.n_rows + 1))


def cells_of(table: Table, column: str) -> list[Category | None]:
    coded = table.column(table.names.index(column)).coded()
    return [coded.values[code] if code >= 0 else None for code in coded.codes.tolist()]


def _index_name(table: Table) -> str | None:
    name = getattr(table.row_labels, "name", None)
    return None if name is None else str(name)


def _own_ids(table: Table, column: str | None) -> list[Category]:
    if column is not None and column in table.names:
        cells = [cell for cell in cells_of(table, column) if cell is not None]
    else:
        cells = list(table.row_labels) if column and column == _index_name(table) else []
    texts = [str(cell).strip().removesuffix(".0") for cell in cells]
    if len(set(texts)) < table.n_rows:
        return []
    are_numbers = all(t.isdecimal() and len(t) < 16 and str(int(t)) == t for t in texts)
    return [int(text) if are_numbers else text for text in texts]
