"""Numbers that are followed by a unit, as in 92 bhp, 125K or 36 months."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gaintree.model.column import unit_spellings
from gaintree.table.names import clean_text, plain_form
from gaintree.table.parsing.numbers import (
    has_digit,
    is_code,
    is_marker,
    parse_number,
    sample_with_digits,
)

_WORD = r"(?:[^\W\d_]|[°℃℉㎀-㏟])(?:[^\W\d_]|[°/.·]){0,11}"
_AMOUNT = rf"(.{{0,30}}?\d)\s?({_WORD}(?: {_WORD})?[23]?)"
_POWERS = {"万亿": 12, "亿": 8, "億": 8, "千万": 7, "百万": 6, "万": 4, "萬": 4}
_MULTIPLIER = re.compile(rf"(?<=\d) ?({'|'.join(_POWERS)})(?!\d)")
_NOT_UNITS = ("am", "pm", "st", "nd", "rd", "th")


def _key(unit: str) -> str:
    return unit_spellings(plain_form(unit).lower())[0]


def digit_pattern(text: str) -> str:
    """The text with 0 for each run of digits, which makes 3.45 km and 12.8 km alike."""
    return re.sub(r"\d+", "0", text)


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


def unit_reading(values: Sequence[Any]) -> dict[str, str | bool]:
    """For a column's `reading`: the unit of these values, and whether 万 and 亿 multiply them.

    Where every number has the same multiplier, that is simply part of the unit.
    """
    reading: dict[str, str | bool] = {}
    if _mixes_multipliers(values):
        reading["multipliers"] = True
    unit = commonest_unit(bare_numbers(values, reading))
    return reading | ({"unit": unit} if unit else {})


def column_unit_reading(values: Sequence[Any]) -> dict[str, str | bool]:
    """The `unit_reading` of all of a column's distinct values, from a sample if that is enough.

    A sample shows whether there is a unit, but may miss a rare 亿 among many 万.
    """
    reading = unit_reading(sample_with_digits(values))
    is_multiple = not str(reading.get("unit", "")).isascii() and "multipliers" not in reading
    return unit_reading(list(filter(has_digit, values))) if is_multiple else reading


def _mixes_multipliers(values: Sequence[Any]) -> bool:
    texts = [plain_form(str(value)) for value in values]
    matches = [match for match in map(_MULTIPLIER.search, texts) if match]
    if not matches:
        return False
    others = [text for text in texts if not _MULTIPLIER.search(text) and re.search("[1-9]", text)]
    plain = [float(text) for text in others if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text)]
    if not plain:
        return bool(others) or len({match[1] for match in matches}) > 1
    # Beside 1.2万, 9876 counts ones. Beside 350万, 420 has more likely lost its 万.
    factors = [parse_number(match.string[: match.start()]) for match in matches]
    return max(map(abs, plain)) > 100 * min(map(abs, filter(None, factors)), default=0)


def bare_numbers(values: Sequence[Any], reading: Mapping[str, str | bool]) -> Sequence[Any]:
    """The values without the column's unit, and with an exponent in place of 万 or 亿."""
    if reading.get("multipliers"):
        values = [
            _MULTIPLIER.sub(lambda match: f"e{_POWERS[match[1]]}", v) if isinstance(v, str) else v
            for v in values
        ]
    return without_unit(values, str(reading["unit"])) if reading.get("unit") else values


def without_unit(values: Sequence[Any], unit: str) -> list[Any]:
    """A value that lacks the unit stays as it is."""
    endings = unit_spellings(plain_form(unit).lower())

    def bare(value: str) -> str:
        text = plain_form(value)
        ending = None if is_marker(text) else next(filter(text.lower().endswith, endings), None)
        return text[: -len(ending)] if ending else value

    return [bare(value) if isinstance(value, str) else value for value in values]
