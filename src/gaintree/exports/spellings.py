"""The texts that exported code knows for each category."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.model.column import UNSEEN, Category, Column, numbers_among
from gaintree.model.formatting import category_text
from gaintree.table.encoding.column import matcher_of
from gaintree.table.names import clean_text
from gaintree.table.parsing.numbers import MARKERS

_TRUTHS = ("true", "True", "TRUE", "1", "1.0", "false", "False", "FALSE", "0", "0.0")
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_WIDE_PUNCTUATION = {code: wide for code, wide in _WIDE.items() if not chr(code).isalnum()}
PADDING = (
    *((0x9, 0xD), (0x1C, 0x20), (0x85, 0x85), (0xA0, 0xA0), (0x1680, 0x1680), (0x2000, 0x200B)),
    *((0x200E, 0x200F), (0x2028, 0x2029), (0x202F, 0x202F), (0x205F, 0x205F), (0x3000, 0x3000)),
    (0xFEFF, 0xFEFF),
)
"""The ranges of the characters that `predict` trims from a cell."""
PADDING_CHARACTERS = "".join(chr(code) for low, high in PADDING for code in range(low, high + 1))
MARKER_SPELLINGS = sorted({case(m) for m in MARKERS for case in (str, str.upper, str.title)})
MARKER_SPELLINGS += ["NaN", "NaT"]


def padding_pattern(escape: str) -> str:
    """A regular expression for the padding at either end. `escape` formats a character's code."""
    ranges = ("-".join(map(escape.format, dict.fromkeys(ends))) for ends in PADDING)
    return "^[{0}]+|[{0}]+$".format("".join(ranges))


def category_texts(column: Column) -> list[str]:
    texts = list(map(category_text, column.categories))
    if len(set(texts)) < len(texts):
        raise GaintreeError(
            _(
                "Column {column!r} has categories that differ only in type, such as 1 and '1', "
                "which exported code cannot tell apart. Give the column one type and fit again."
            ).format(column=column.name)
        )
    return texts


def told_apart_by_padding(column: Column) -> list[str]:
    """The trimmed texts that several categories share. Such a cell must not be trimmed."""
    counts = Counter(map(clean_text, category_texts(column)))
    return [text for text, count in counts.items() if count > 1]


def takes_markers(column: Column) -> bool:
    """Whether NA and its like are missing here, as among numbers. Among text they may be levels."""
    return not any(isinstance(category, str) for category in column.categories)


def other_spellings(column: Column) -> dict[str, int]:
    """What else a trimmed cell may look like, such as 2.0 for 2 or PARIS for Paris, and its code.

    The empty text is among them, as MISSING. `predict`'s own matcher has the last word on each.
    """
    guesses = ["", *column.missing_values]
    guesses += [guess for value in (*column.categories, *guesses) for guess in _guesses(value)]
    for text in map(clean_text, (*category_texts(column), *column.spellings)):
        guesses += [text, text.lower(), text.upper(), text.title(), text.capitalize()]
        guesses += [unicodedata.normalize("NFD", text), unicodedata.normalize("NFKC", text)]
        if not text.isascii():  # a Chinese keyboard may type its brackets or letters in full width
            guesses += [text.translate(_WIDE_PUNCTUATION), text.translate(_WIDE)]
    return _coded(column, [*guesses, *(t.strip(PADDING_CHARACTERS) for t in column.spellings)])


def _coded(column: Column, guesses: Iterable[str]) -> dict[str, int]:
    known, code = set(category_texts(column)), matcher_of(column).code
    found = {guess: code(guess) for guess in dict.fromkeys(guesses) if guess not in known}
    return {guess: code for guess, code in found.items() if code != UNSEEN}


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
    """Every text that has a code, for exports that can only look a cell up.

    So the markers of missing values are listed too, and the padded cells that training had.
    """
    categories = {text: code for code, text in enumerate(category_texts(column))}
    # A CSV file's reader drops the space after a comma, so training cannot have recorded it.
    spaced = [f" {text}" for text in ("", *categories, *column.missing_values, *column.spellings)]
    listed = [*spaced, *column.spellings, *MARKER_SPELLINGS * takes_markers(column)]
    return categories | other_spellings(column) | _coded(column, listed)
