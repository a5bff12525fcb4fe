"""Exported code compares categories as text. These are the texts that it knows for each level."""

from decimal import Decimal
from math import isfinite

from gaintree.errors import GaintreeError
from gaintree.model.schema import MISSING, UNSEEN, Column, Level
from gaintree.model.wording import level_text
from gaintree.table.matching import matcher_of

_TRUTHS = ("true", "True", "TRUE", "1", "1.0", "false", "False", "FALSE", "0", "0.0")
GAP_MARKERS = ("", "?", "-", "--", ".", "na", "n/a", "<na>", "nan", "nat", "null", "none")
"""Lower-case text that Python and JavaScript take for a missing number or date."""


def level_texts(column: Column) -> list[str]:
    texts = list(map(level_text, column.levels))
    if len(set(texts)) < len(texts):
        raise GaintreeError(
            f"Column {column.name!r} has levels that differ only in type, such as 1 and '1', which "
            "exported code cannot tell apart. Give the column one type and fit again."
        )
    return texts


def other_spellings(column: Column) -> dict[str, int]:
    """What else a level may look like once it is text, such as 2.0 for 2, and its code.

    The empty text is among them, as MISSING. `predict`'s own matcher has the last word on each.
    """
    texts = level_texts(column)
    guesses = [guess for level in column.levels for guess in _guesses(level)]
    if not any(isinstance(level, str) for level in column.levels):
        guesses += ["NA", "NaN", "?"]
    known, code = set(texts), matcher_of(column).code
    found = {guess: code(guess) for guess in dict.fromkeys(guesses) if guess not in known}
    spellings = {guess: level for guess, level in found.items() if level != UNSEEN}
    return spellings if "" in known else {"": MISSING, **spellings}


def _guesses(level: Level) -> list[str]:
    text = level_text(level)
    truths = list(_TRUTHS) if text.lower() in ("true", "false", "0", "1") else []
    if len(text) == 10 and text[4::3] == "--":
        return [f"{text} 00:00:00"]
    try:
        number = float(text)
    except ValueError:
        return truths
    if not isfinite(number):
        return []
    shortest = repr(number)
    plain = f"{Decimal(shortest):f}".removesuffix(".0")
    return [shortest, shortest.replace("e-0", "e-"), plain, *truths]


def all_spellings(column: Column) -> dict[str, int]:
    """Every text that has a code: the levels, then their other spellings."""
    return {text: code for code, text in enumerate(level_texts(column))} | other_spellings(column)
