"""Pieces of the errors and notices about tables."""

from collections.abc import Sequence
from typing import Literal

from gaintree.errors import GaintreeError
from gaintree.language import _, ngettext
from gaintree.model.formatting import join_names

MAX_COLUMNS = 100_000
MAX_CLASSES = 10_000
Noun = Literal["row", "line", "column", "cell", "value", "class", "comment"]


def quoted(value: object) -> str:
    """A user's value, short and unable to drive a terminal."""
    text = repr(value)
    return text if len(text) <= 60 else text[:56] + "..." + text[-1]


def quoted_cause(error: BaseException) -> str:
    """The first line of a library's error, quoted since it may hold text from the user's file."""
    return quoted(str(error).partition("\n")[0])


def listed(values: Sequence[object], limit: int = 5) -> str:
    limit += len(values) == limit + 1  # as short as "and 1 more"
    return with_more(join_names(map(quoted, values[:limit])), len(values) - limit)


def with_more(shown: str, n_more: int) -> str:
    more = _("{names} and {count:,} more")
    return more.format(names=shown, count=n_more) if n_more > 0 else shown


def counted(count: int, noun: Noun) -> str:
    phrases = {
        "row": ngettext("{count:,} row", "{count:,} rows", count),
        "line": ngettext("{count:,} line", "{count:,} lines", count),
        "column": ngettext("{count:,} column", "{count:,} columns", count),
        "cell": ngettext("{count:,} cell", "{count:,} cells", count),
        "value": ngettext("{count:,} value", "{count:,} values", count),
        "class": ngettext("{count:,} class", "{count:,} classes", count),
        "comment": ngettext("{count:,} comment", "{count:,} comments", count),
    }
    return phrases[noun].format(count=count)


def contents(kind: str, unit: object = None) -> str:
    """What a column of this kind holds, as in "it must hold dates"."""
    if unit is not None:
        return _("numbers of {unit}").format(unit=quoted(unit))
    words = {
        "number": _("numbers"),
        "date": _("dates"),
        "time": _("times of day"),
        "text": _("text"),
    }
    return words.get(kind) or _("categories")


def in_row(row: int) -> str:
    return _("row {row}").format(row=row + 1)


def on_line(line: int) -> str:
    return _("line {line}").format(line=line)


def option(name: str, value: object) -> str:
    """An option as it is written in Python, then on the command line."""
    word = value[0] if isinstance(value, list) else value
    is_bare = str(word).replace("_", "").replace("-", "").isalnum()
    return f"{name}={value!r} (--{name.replace('_', '-')} {word if is_bare else repr(word)})"


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise GaintreeError(
            _(
                "The table has {n_columns:,} columns, and the limit is {limit:,}. Check that the "
                "table is not transposed (each row should be one sample), or keep fewer columns."
            ).format(n_columns=n_columns, limit=MAX_COLUMNS)
        )
