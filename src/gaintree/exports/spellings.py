"""The texts that exported code knows for each category, and for a number."""

from decimal import Decimal
from math import isfinite

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.schema import MISSING, UNSEEN, Category, Column, numbers_among
from gaintree.model.wording import category_text
from gaintree.table.encoding.category_matching import matcher_of

_TRUTHS = ("true", "True", "TRUE", "1", "1.0", "false", "False", "FALSE", "0", "0.0")
MISSING_MARKERS = ("", "?", "-", "--", ".", "na", "n/a", "<na>", "nan", "nat", "null", "none")
"""Lower-case text that Python and JavaScript take for a missing number, date or time."""


def rewrites_of(column: Column) -> dict[str, str]:
    """The replacements that make a plain number, in turn, of text that has one of its `marks`."""
    marks = column.marks
    decimal = {".": "", ",": "."} if marks.get(",") else {}
    return {mark: marks[mark] for mark in marks if mark not in decimal} | decimal | {" ": ""}


def category_texts(column: Column) -> list[str]:
    texts = list(map(category_text, column.categories))
    if len(set(texts)) < len(texts):
        raise GaintreeError(
            _(
                "Column {column!r} has levels that differ only in type, such as 1 and '1', which "
                "exported code cannot tell apart. Give the column one type and fit again."
            ).format(column=column.name)
        )
    return texts


def other_spellings(column: Column) -> dict[str, int]:
    """What else a category may look like once it is text, such as 2.0 for 2, and its code.

    The empty text is among them, as MISSING. `predict`'s own matcher has the last word on each.
    """
    texts = category_texts(column)
    values = (*column.categories, *column.missing_values)
    guesses = [*column.missing_values, *column.spellings]
    guesses += [guess for value in values for guess in _guesses(value)]
    if not any(isinstance(category, str) for category in column.categories):
        guesses += ["NA", "NaN", "?"]
    known, code = set(texts), matcher_of(column).code
    found = {guess: code(guess) for guess in dict.fromkeys(guesses) if guess not in known}
    spellings = {guess: code for guess, code in found.items() if code != UNSEEN}
    return spellings if "" in known else {"": MISSING, **spellings}


def _guesses(category: Category) -> list[str]:
    text = category_text(category)
    truths = list(_TRUTHS) if text.lower() in ("true", "false", "0", "1") else []
    if len(text) == 10 and text[4::3] == "--":
        return [f"{text} 00:00:00{end}" for end in ("", ".000", ".000000")]
    try:
        number = float(text)
    except ValueError:
        return truths
    if not isfinite(number):
        return []
    shortest = repr(number)
    plain = f"{Decimal(shortest):f}".removesuffix(".0")
    return [shortest, shortest.replace("e-0", "e-"), plain, *truths]


def number_codes(column: Column) -> dict[float, int]:
    """The code of each number that means a category, or a missing value, however it is printed."""
    texts = [*category_texts(column), *column.missing_values]
    numbers = numbers_among(texts)
    if any(text.lower() in ("true", "false") for text in texts):
        numbers += [0.0, 1.0]
    code = matcher_of(column).code
    found = {number: code(number) for number in numbers if abs(number) < 2**53}
    return {number: code for number, code in found.items() if code != UNSEEN}


def all_spellings(column: Column) -> dict[str, int]:
    """Every text that has a code: the categories, then their other spellings."""
    return {text: code for code, text in enumerate(category_texts(column))} | other_spellings(
        column
    )
