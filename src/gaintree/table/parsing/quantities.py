"""Reading a column that must hold numbers or dates."""

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.model.schema import Column
from gaintree.table.messages import counted, quoted
from gaintree.table.parsing.columns import Settled, parse_dates, parse_numbers
from gaintree.table.raw import ROWS_FOR_POLARS, Dates, Numbers, Raw, Table, Text
from gaintree.table.twofold import form_for


def read_quantities(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, Settled]:
    """The cells of a column that must be numbers or dates, and how they were written."""
    raw, is_date = form_for(raw, column), column.kind == "date"
    if isinstance(raw, Dates) and is_date:
        return raw.seconds, {}
    if isinstance(raw, Numbers) and not is_date:
        return raw.floats(), {}
    if isinstance(raw, Text) and table.n_rows > ROWS_FOR_POLARS:
        from gaintree.table.parsing.polars_casts import cast_dates, cast_numbers

        if cast := (cast_dates if is_date else cast_numbers)(raw.series, table, column.reading):
            return cast
    coded = raw.coded()
    if coded.declared:
        coded = coded.without_unused()
    parsed = (parse_dates if is_date else parse_numbers)(coded, column.name, table, column.reading)
    if parsed.words:
        what = "dates" if is_date else "numbers"
        if not column.reading.get("lenient"):
            raise GaintreeError(
                f"Column {quoted(column.name)} must hold {what}, but holds "
                f"{parsed.first_word(table)}. Correct that cell, or leave it empty."
            )
        notify(
            f"In column {quoted(column.name)}, "
            f"{counted(len(coded.rows_holding(parsed.words)), 'cell')} could not be read as "
            f"{what} and became missing, such as {parsed.first_word(table)}.",
            column=column.name,
        )
    return parsed.per_row(), parsed.reading
