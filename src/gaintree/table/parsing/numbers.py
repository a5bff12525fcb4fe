"""Numbers as people write them: one cell at a time, given the decimal mark."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from math import nan
from typing import Any

from gaintree.table.names import plain_form

MARKERS = frozenset(
    {"", "?", "??", "-", "--", "---", "—", "——", "–", ".", "..", "...", "/", "\\n", "*"}
    | {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil"}
    | {"missing", "(blank)", "无", "空", "缺失", "缺", "暂无", "空值", "無"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"}
    | {"#calc!"}
)
CURRENCY = r"(?:(?:US|HK|NT|R|A|C)?\$|[€£¥₹₩₽₺₫฿元円]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
# Thousands come in threes, or as in India.
DIGITS = {
    ".": r"(?:[1-9][0-9]{0,2}(?:(?:[, '’][0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})|[0-9]+)(?:\.[0-9]*)?"
    r"|\.[0-9]+",
    ",": r"(?:[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+|[0-9]+)(?:,[0-9]+)?|,[0-9]+",
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_LONGEST = 400
_SAMPLE = 200


@cache
def _pattern(decimal: str) -> re.Pattern[str]:
    return re.compile(
        rf"([-+]?) ?(?:{CURRENCY} ?)?([-+(]?)({DIGITS[decimal]})(?:[eE]([-+]?[0-9]{{1,4}}))?"
        rf" ?(%|‰|{CURRENCY})?([-)]?)"
    )


def signs_in(text: str) -> dict[str, str]:
    """For a column's `reading`: the currencies, percent signs and brackets, longest first."""
    signs = sorted(set(re.findall(rf"{CURRENCY}|[￥%％‰()]", text)), key=lambda s: (-len(s), s))
    return {"signs": " ".join(signs)} if signs else {}


def is_marker(text: str) -> bool:
    """Whether this stands for a missing value when it is among numbers or dates."""
    return plain_form(text).lower() in MARKERS


def has_digit(value: Any) -> bool:
    """Whether a cell is text with a digit in it, or any other value that is not missing."""
    return any(map(str.isdigit, value)) if isinstance(value, str) else value is not None


def sample_with_digits(values: Sequence[Any]) -> list[Any]:
    """The values that have digits, from an evenly spaced sample of a column's distinct values."""
    return list(filter(has_digit, values[:: len(values) // _SAMPLE + 1]))


def is_code(text: str) -> bool:
    """Digits whose leading zero would be lost in a number, as in 00501."""
    text = plain_form(text)
    return len(text) > 1 and text[0] == "0" and text.isdigit()


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number, NaN for a missing marker, or None for anything else."""
    text = plain_form(text)
    if decimal == "." and text.isascii() and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    if text.lower() in MARKERS:
        return nan
    if len(text) > _LONGEST:
        return None
    text = text.replace("−", "-").replace("–", "-").replace("∞", "inf")
    if text.lower().removeprefix("-").removeprefix("+") in ("inf", "infinity"):
        return float(text.lower())
    if text[0] == "(" and text[-1] == ")":  # an accountant's negative
        text = "-" + text[1:-1].strip()
    match = _pattern(decimal).fullmatch(text)
    if match is None:
        return None
    before, within, digits, exponent, unit, after = match.groups()
    signs = before + within + after
    if signs not in ("", "+", "-", "()") or (after == "-" and digits.isdigit()):
        return None
    # Moving the exponent gives exactly the float that 0.057 does, which dividing 5.7 does not.
    power = int(exponent or 0) - {"%": 2, "‰": 3}.get(unit, 0)
    number = float(f"{digits.translate(_TO_PLAIN[decimal])}e{power}")
    return -number if signs in ("-", "()") else number


def choices_in(texts: Iterable[str]) -> list[list[int]]:
    """The texts as lists of distinct small numbers, as in "1,3"; none if some text is not one."""
    lists = []
    for text in texts:
        if re.fullmatch(r" *[1-9]?[0-9](, ?[1-9]?[0-9])* *", text):
            lists.append(list(map(int, text.split(","))))
            if len(set(lists[-1])) < len(lists[-1]):
                return []
        elif not is_marker(text):
            return []
    return lists if any(len(choices) > 1 for choices in lists) else []


def is_list_of_choices(texts: Iterable[str], separator: str | None) -> bool:
    """Whether the cells show that their commas part a survey's choices, and not decimals.

    Where commas mark decimals they seldom part cells too, so that takes less evidence.
    """
    lists = choices_in(texts)
    pairs = [choices for choices in lists if len(choices) > 1]
    alone = {choices[0] for choices in lists if len(choices) == 1}
    return any(len(choices) > 2 for choices in pairs) or (
        len({last for _, last in pairs}) > 1
        and all(
            first < last and (separator == "," or {first, last} <= alone) for first, last in pairs
        )
    )


def decimal_shown_by(text: str) -> str | None:
    """The only decimal mark under which this is a number, if there is just one."""
    if "." not in text and "," not in text:
        return None
    marks = [mark for mark in ".," if parse_number(text, mark) is not None]
    return marks[0] if len(marks) == 1 else None
