"""Pieces of the errors and notices about tables."""

from collections.abc import Sequence

from gaintree.errors import GaintreeError

MAX_COLUMNS = 100_000
MAX_CLASSES = 10_000


def quoted(value: object) -> str:
    """A user's value, short and unable to drive a terminal."""
    text = repr(value)
    return text if len(text) <= 60 else text[:56] + "..." + text[-1]


def listed(values: Sequence[object], limit: int = 5) -> str:
    shown = ", ".join(map(quoted, values[:limit]))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def option(name: str, value: object) -> str:
    """An option as it is written in Python, then on the command line."""
    word = value[0] if isinstance(value, list) else value
    is_bare = str(word).replace("_", "").replace("-", "").isalnum()
    return f"{name}={value!r} (--{name.replace('_', '-')} {word if is_bare else repr(word)})"


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise GaintreeError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check that each row is one case, or keep fewer columns."
        )
