"""Rows from JSON: one object per line, a list of objects, or an object that wraps such a list."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.table.io.arrays import table_of_rows
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.messages import listed, on_line, quoted
from gaintree.table.names import plain_form
from gaintree.table.raw import Table

_NOT_SPACE = re.compile(r"\S")


def read_json(text: str, name: str, options: GridOptions) -> Table:
    values = list(_values(text, name))
    if len(values) == 1 and isinstance(values[0][1], dict):
        values = [(values[0][0], _unwrapped(values[0][1], name, options))]
    rows, lines = [], []
    for line, value in values:
        found = value if isinstance(value, list) else [value]
        if not all(isinstance(row, dict) for row in found):
            raise GaintreeError(
                _(
                    "The JSON that starts on line {line} of {name!r} is neither an object nor a "
                    'list of objects. Each row must be an object, such as {{"outlook": "sunny", '
                    '"humidity": 70}}.'
                ).format(line=line, name=name)
            )
        rows += found
        lines += [line] * len(found)
    table = table_of_rows(rows)
    return table if len(values) == 1 else replace(table, place=lambda row: on_line(lines[row]))


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value in the text, with the line on which it starts."""
    decode, line, start, end = json.JSONDecoder().raw_decode, 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _syntax_error(text, start, getattr(error, "pos", start), name) from None
        yield line, value


def _syntax_error(text: str, start: int, position: int, name: str) -> GaintreeError:
    """The parser stops at the token after a missing or extra mark, perhaps on a later line."""
    last_read = start + max(len(text[start:position].rstrip()) - 1, 0)
    if text.startswith(("//", "/*", "#"), position):
        cause, last_read = _("JSON does not allow comments"), position
    elif re.match(r"\S?\s*,\s*[\]}]", text[last_read : position + 200]):
        cause = _("JSON does not allow a comma before a closing bracket")
    elif position == len(text):
        cause = _("the file ends before its brackets are closed")
    else:
        rest = text[position : position + 30].partition("\n")[0]
        cause = _("it is not valid JSON just before {text}").format(text=quoted(rest))
    return GaintreeError(
        _("Cannot read line {line} of {name!r}: {error}.").format(
            line=text.count("\n", 0, last_read) + 1, name=name, error=cause
        )
    )


def _unwrapped(document: dict[str, Any], name: str, options: GridOptions) -> Any:
    """The one list of rows in a lone object, or else the object itself, as a single row."""
    nested = [key for key, value in document.items() if isinstance(value, list | dict)]
    if not nested or any(plain_form(key) in options.names for key in document.keys() - nested):
        return document
    lists = [key for key in nested if isinstance(document[key], list)]
    tables = [key for key in lists if set(map(type, document[key])) == {dict}]
    if len(tables) != 1:
        raise GaintreeError(
            _(
                "{name!r} is one JSON object with nested values under {keys}, and does not "
                "contain exactly one list of rows. Save the table as a list with one object for "
                'each row, as pandas does with to_json(orient="records").'
            ).format(name=name, keys=listed(tables or nested))
        )
    notify(_("Read the rows listed under the key {key}.").format(key=quoted(tables[0])))
    return document[tables[0]]
