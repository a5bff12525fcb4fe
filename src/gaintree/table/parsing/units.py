"""Numbers that are followed by a unit, as in 92 bhp, 125K or 36 months."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from gaintree.model.schema import unit_spellings
from gaintree.table.names import clean_text, plain_form
from gaintree.table.parsing.numbers import is_code, is_marker, parse_number

_WORD = r"(?:[^\W\d_]|[°℃℉㎀-㏟])(?:[^\W\d_]|[°/.·]){0,11}"
_AMOUNT = rf"(.{{0,30}}?\d)\s?({_WORD}(?: {_WORD})?[23]?)"
_NOT_UNITS = ("am", "pm", "st", "nd", "rd", "th")


def _key(unit: str) -> str:
    return unit_spellings(plain_form(unit).lower())[0]


def commonest_unit(values: Iterable[Any]) -> str | None:
    """The unit that follows most of these values' numbers, in its first spelling."""
    texts = [clean_text(value) for value in values if isinstance(value, str)]
    texts = [text for text in texts if not is_marker(text)]
    units = sorted(
        match[2]
        for text in texts
        if (match := re.fullmatch(_AMOUNT, text))
        and not is_code(match[1])
        and any(parse_number(match[1], mark) is not None for mark in ".,")
        and all(parse_number(text, mark) is None for mark in ".,")  # as 12元 is
    )
    for key, count in Counter(map(_key, units)).most_common(1):
        if 2 * count >= len(texts) and key.removesuffix("s") not in _NOT_UNITS:
            return next(unit for unit in units if _key(unit) == key)
    return None


def without_unit(values: Sequence[Any], unit: str) -> list[Any]:
    """A value that lacks the unit stays as it is."""
    endings = unit_spellings(plain_form(unit).lower())

    def bare(value: str) -> str:
        text = plain_form(value)
        ending = None if is_marker(text) else next(filter(text.lower().endswith, endings), None)
        return text[: -len(ending)] if ending else value

    return [bare(value) if isinstance(value, str) else value for value in values]
