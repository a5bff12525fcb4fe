"""Reading a column that must hold numbers, dates or times."""

from dataclasses import replace

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.model.column import Column
from gaintree.table.messages import contents, counted, quoted
from gaintree.table.missing import blank_numbers, blanked
from gaintree.table.parsing.ambiguities import check_centuries, checked_numbers
from gaintree.table.parsing.columns import Settled, parse_dates, parse_numbers, parse_times
from gaintree.table.raw import ROWS_FOR_POLARS, Dates, Numbers, Raw, Table, Text
from gaintree.table.twofold import form_for

_PARSERS = {"number": parse_numbers, "date": parse_dates, "time": parse_times}


def read_quantities(raw: Raw, column: Column, table: Table) -> tuple[np.ndarray, Settled]:
    """The cells of a column that must be numbers, dates or times, and how they were written."""
    kind = column.kind if column.kind in _PARSERS else "number"
    markers = column.missing_values + table.missing_values
    if settled := table.findings.settled.get(column.name):
        table = replace(table, **settled)
    raw = blanked(form_for(raw, column), markers)
    values, reading = _read(raw, kind, column, table)
    if kind != "number":
        return values, reading
    values = blank_numbers(values, markers)
    return values, checked_numbers(raw, values, column.name, table, reading, column.reading)


def _read(raw: Raw, kind: str, column: Column, table: Table) -> tuple[np.ndarray, Settled]:
    if isinstance(raw, Dates) and kind == "date":
        return raw.seconds, {}
    if isinstance(raw, Numbers) and kind == "number":
        return raw.floats(), {}
    is_long = table.n_rows > ROWS_FOR_POLARS
    if isinstance(raw, Text) and is_long and kind != "time" and not column.units:
        from gaintree.table.parsing.polars_casts import cast_dates, cast_numbers

        if kind == "date":
            found = cast_dates(raw.series, column.name, table, column.reading)
        else:
            found = cast_numbers(raw.series, table, column.reading)
        if found:
            return found
    coded = raw.coded()
    if coded.declared:
        coded = coded.without_unused()
    parsed = _PARSERS[kind](coded, column.name, table, column.reading)
    if kind == "date":
        check_centuries(parsed, column.name, table, is_settled=True)
    if parsed.words:
        what = contents(kind, column.reading["unit"] if column.units else None)
        if not column.reading.get("lenient"):
            raise GaintreeError(
                _(
                    "Column {name} must contain {what}, but contains {cell}. Correct that cell, "
                    "or leave it empty."
                ).format(name=quoted(column.name), what=what, cell=parsed.first_word(table))
            )
        notify(
            _(
                "In column {name}, {cells} could not be read as {what} and became missing, such as "
                "{cell}."
            ).format(
                name=quoted(column.name),
                cells=counted(len(coded.rows_holding(parsed.words)), "cell"),
                what=what,
                cell=parsed.first_word(table),
            ),
            column=column.name,
        )
    return parsed.per_row(), parsed.reading
