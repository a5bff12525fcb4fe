"""A workbook's cell as text, under a number format such as 00000 or $#,##0.00."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

_PIECE = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[A-Za-z][^\]]*\]|[_*].|(.)', re.DOTALL
)
_PLACES = frozenset("0#?")
_UNSUPPORTED = frozenset("Ee/[@")  # exponents (and General), fractions, conditions and text
_Piece = tuple[str, bool]
"""Text, and whether it is a character of the format's own language."""


def shown_text(value: Any, number_format: str = "") -> str | None:
    """No digit is rounded away, and dates are in ISO form, since no reader can mistake that."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
        return "-" * (value.days < 0) + clock
    # A spreadsheet shows 15 digits, which hides the noise of its arithmetic.
    is_whole = abs(value) < 1e21 and value == int(value)
    number = Decimal(repr(value) if is_whole else f"{value:.15g}").normalize()
    if not number.is_finite() or not -21 < number.adjusted() < 21:
        return repr(value)
    sections = _sections(number_format)
    at = 1 if number < 0 else 2 if number == 0 else 0
    sign = "-" if number < 0 and len(sections) == 1 else ""
    text = _formatted(abs(number), sections[at if at < len(sections) else 0])
    return f"{number:f}" if text is None else sign + text


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[list[_Piece]]:
    """For positive numbers, and perhaps for negative ones and for zero."""
    sections: list[list[_Piece]] = [[]]
    for quoted, escaped, currency, symbol in _PIECE.findall(number_format):
        if symbol == ";":
            sections.append([])
        else:
            sections[-1].append((quoted or escaped or currency or symbol, bool(symbol)))
    return sections


def _formatted(number: Decimal, pieces: list[_Piece]) -> str | None:
    """None for a format that would hide or scale the number, or that is not supported."""
    symbols = "".join(text for text, is_symbol in pieces if is_symbol)
    is_scaled = re.search(r"[0#?],+(?![0#?,])", symbols)
    if not {"0", "#"} & set(symbols) or _UNSUPPORTED & set(symbols) or is_scaled:
        return None
    whole, _, fraction = f"{number.scaleb(2 * symbols.count('%')):f}".partition(".")
    before, _, after = symbols.partition(".")
    whole = whole.lstrip("0").zfill(max(before.count("0"), 1))
    fraction = fraction.ljust(after.count("0"), "0")
    places = [at for at, (text, is_symbol) in enumerate(pieces) if is_symbol and text in _PLACES]
    whole_places = places[: sum(map(before.count, _PLACES))] or places[:1]
    texts = ["" if is_symbol and text in "0#?.," else text for text, is_symbol in pieces]
    if re.search(r"[0#?],[0#?]", before):
        texts[whole_places[-1]] = re.sub(r"\B(?=(\d{3})+$)", ",", whole)
    else:  # from the right, so that 000-0000 puts its dash between the digits
        for at in reversed(whole_places[1:]):
            whole, texts[at] = whole[:-1], whole[-1:]
        texts[whole_places[0]] = whole
    texts[whole_places[-1]] += f".{fraction}" if fraction else ""
    return "".join(texts).strip()
