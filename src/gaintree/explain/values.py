"""Rows' own values, for setting beside the tests that they met."""

import numpy as np

from gaintree.errors import held_notices
from gaintree.language import _
from gaintree.model.column import MISSING, UNSEEN, Category, Column
from gaintree.model.dataset import Cells
from gaintree.model.formatting import show, show_number
from gaintree.model.schema import Schema
from gaintree.table import Table
from gaintree.table.categories import as_category
from gaintree.table.encoding.new_rows import named_table
from gaintree.table.names import Finder
from gaintree.table.parsing.quantities import read_quantities
from gaintree.table.raw import Raw


class OwnValues:
    """Encoding forgets an unseen category's name and a binned number; the table still has them."""

    def __init__(self, schema: Schema, table: Table, cells: Cells) -> None:
        self._schema, self._cells = schema, cells
        with held_notices():  # encoding has given them already
            self._table = named_table(table, schema, {})
        self._finder = Finder(self._table.names)

    def _raw(self, column: Column) -> Raw:
        return self._table.column(self._finder.find(column.name, "data"))

    def numbers(self, index: int) -> np.ndarray:
        """Of a number, a date, a time or a binned number."""
        column = self._schema.columns[index]
        numbers = self._cells.columns[index]
        if column.kind == "binned":
            with held_notices():
                numbers = read_quantities(self._raw(column), column, self._table)[0]
        elif not column.reading.get("rounded"):
            return numbers.astype(np.float64)
        # These are cut in the values' own precision, so a float32 is shown in that precision too.
        return numbers.astype(str).astype(np.float64) if numbers.dtype == np.float32 else numbers

    def categories(self, index: int) -> tuple[np.ndarray, list[Category | None]]:
        """The trained categories, any others, then None; and each row's place among them."""
        column, codes = self._schema.columns[index], self._cells.columns[index]
        categories: list[Category | None] = list(column.categories)
        if (codes == UNSEEN).any():
            coded = self._raw(column).coded()
            codes = np.where(codes == UNSEEN, coded.codes + len(categories), codes)
            categories += map(as_category, coded.values)
        return np.where(codes == MISSING, len(categories), codes), [*categories, None]


def stated(column: Column, value: Category | None, is_unseen: bool = False) -> str:
    """For example "humidity = 70", or "humidity is missing"."""
    if value is None:
        return _("{name} is missing").format(name=show(column.name))
    text = show_number(value) if isinstance(value, float) else show(value)
    fact = f"{show(column.name)} = {text}"
    return _("{fact}, never seen in training").format(fact=fact) if is_unseen else fact
