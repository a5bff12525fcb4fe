"""One decimal mark and one order of day and month per column, for all the parts of new rows.

A part that holds only the first twelve days of each month cannot show its order, but another may.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gaintree.errors import held_notices
from gaintree.model.column import Column
from gaintree.model.schema import Schema
from gaintree.partitioned.io.csv_parts import CsvPart
from gaintree.partitioned.io.parts import Part
from gaintree.partitioned.io.source import Form
from gaintree.table import Table
from gaintree.table.encoding.new_rows import named_table
from gaintree.table.missing import blanked
from gaintree.table.names import Finder
from gaintree.table.parsing.columns import CONVENTIONS, notify_other_convention
from gaintree.table.parsing.units import bare_numbers
from gaintree.table.raw import Coded, Raw, Text

_KEYS = {"number": "decimal", "binned": "decimal", "date": "date_order"}
Misfits = Counter[tuple[str, str]]
"""By column and convention, the distinct values that cannot be read."""


def written_columns(table: Table, schema: Schema, columns: Iterable[Column]) -> list[Column]:
    """Those that come as text, in a convention that no option has settled."""
    with held_notices():
        table = named_table(table, schema, {})
    finder = Finder(table.names)
    return [
        column
        for column in columns
        if column.kind in _KEYS
        and not getattr(table, _KEYS[column.kind])
        and (at := finder.get(column.name)) is not None
        and isinstance(table.column(at), Coded | Text)
    ]


def count_misfits(table: Table, schema: Schema, columns: Sequence[Column]) -> Misfits:
    with held_notices():
        table = named_table(table, schema, {})
    misfits, finder = Misfits(), Finder(table.names)
    for column in columns:
        raw = table.column(finder.find(column.name, "data"))
        values = _shapes(blanked(raw, column.missing_values + table.missing_values), column)
        values = bare_numbers(values, column.reading)
        read, choices = CONVENTIONS[_KEYS[column.kind]]
        for choice in choices:
            misfits[column.name, choice] = sum(read(value, choice) is None for value in values)
    return misfits


def _shapes(raw: Raw, column: Column) -> Sequence[Any]:
    """The distinct values, which are few once all that cannot show a convention is dropped."""
    if isinstance(raw, Text):
        texts = raw.series.str
        is_date = column.kind == "date"
        raw = Text(
            texts.replace(r"[T ]\d\d?:.*", "") if is_date else texts.replace_all(r"[2-9]|\B0", "1")
        )
    return raw.coded().values if isinstance(raw, Coded | Text) else ()


def settle(per_part: Iterable[Misfits], columns: Sequence[Column]) -> dict[str, dict[str, str]]:
    """Where both conventions fit every part, each part falls back on the same one by itself."""
    misfits, settled = sum(per_part, Misfits()), {}
    for column in columns:
        key = _KEYS[column.kind]
        counts = {choice: misfits[column.name, choice] for choice in CONVENTIONS[key][1]}
        trained = column.reading.get(key)
        if any(counts.values()) and trained != "ymd":
            best = min(counts, key=lambda choice: (counts[choice], choice != trained))
            settled[column.name] = {key: best}
            if trained not in (None, best) and not counts[best]:
                notify_other_convention(column.name, key, best)
    return settled


def _misfits_of_part(part: Part, form: Form, schema: Schema, columns: Sequence[Column]) -> Misfits:
    with held_notices():
        return count_misfits(form.read(part), schema, columns)


def _written_in_part(
    part: Part, form: Form, schema: Schema, columns: Sequence[Column]
) -> list[Column]:
    if isinstance(part, CsvPart) and not part.may_hold_commas:  # which saves most files a pass
        is_hinted = form.fields["findings"].conventions["decimal"] == {","}
        columns = [
            c for c in columns if is_hinted or c.kind == "date" or c.reading.get("decimal") == ","
        ]
    with held_notices():
        return written_columns(form.read(part), schema, columns) if columns else []


def with_conventions(
    form: Form,
    parts: Sequence[Any],
    schema: Schema,
    columns: Sequence[Column],
    each: Callable[..., Iterable[Any]],
) -> Form:
    """The form, with a convention settled for each of these columns that comes as text.

    `each(function, parts, *arguments)` maps a function over parts, wherever they are.
    """
    if len(parts) < 2:
        return form
    (written,) = each(_written_in_part, parts[:1], form, schema, columns)
    if not written:
        return form
    misfits = each(_misfits_of_part, parts, form, schema, written)
    return form.knowing(settled=settle(misfits, written))
