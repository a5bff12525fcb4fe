"""Reading an option's value from the command line. Each takes the flag and what followed it."""

import re
import unicodedata
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.language import _

WIDE_COMMAS = "，、；"
"""The marks that separate the items of a list on a Chinese keyboard."""
EQUALS = "=＝："
_ANY_COMMA = f"[,{WIDE_COMMAS}]"


def half_width(text: str) -> str:
    """With full-width letters, digits and marks as the ordinary ones."""
    return unicodedata.normalize("NFKC", text).replace("。", ".")


def number(flag: str, text: str) -> float:
    try:
        return float(half_width(text))
    except ValueError:
        raise GaintreeError(
            _("{flag} needs a number in place of {text!r}.").format(flag=flag, text=text)
        ) from None


def count_or_share(flag: str, text: str) -> float:
    return int(text) if text.isdecimal() else number(flag, text)


def _pair(flag: str, text: str, example: str) -> tuple[str, str]:
    """The value is one or more numbers, so any sign before the last is part of the name."""
    at = max(map(text.rfind, EQUALS))
    if at < 0:
        raise GaintreeError(
            _("{flag} takes the form {example}; got {text!r}.").format(
                flag=flag, example=example, text=text
            )
        )
    return text[:at], text[at + 1 :]


def names(flag: str, texts: list[str]) -> list[str]:
    """Lists are split at commas; a name that holds one is put in double quotes.

    Names often hold wide commas, so a list is split at those only once the columns are known.
    """
    import csv

    return [name for text in texts for name in next(csv.reader([text], skipinitialspace=True), [])]


def words(text: str) -> list[str]:
    """A list of things that hold no comma of any kind."""
    return [word.strip() for word in re.split(_ANY_COMMA, text)]


def cells(flag: str, texts: list[str]) -> list[str]:
    """Unless it is in quotes, what holds a wide comma stands both for itself and for its parts."""
    found = names(flag, texts)
    bare = (cell for cell in found if not any(f'"{cell}"' in text for text in texts))
    return list(dict.fromkeys([*found, *(part for cell in bare for part in words(cell))]))


def lines(flag: str, texts: list[str]) -> list[int]:
    given = words(half_width(",".join(texts)))
    spans = [re.fullmatch(r"([0-9]{1,9})(?:[-~]([0-9]{1,6}))?", text) for text in given]
    if not all(span and int(span[1]) <= int(span[2] or span[1]) for span in spans):
        raise GaintreeError(
            _("{flag} takes the form 2,3 or 1-5; got {text!r}.").format(
                flag=flag, text=",".join(texts)
            )
        )
    return [n for span in spans if span for n in range(int(span[1]), int(span[2] or span[1]) + 1)]


def bins(flag: str, texts: list[str]) -> dict[str, list[float]]:
    pairs = (_pair(flag, text, "temperature=70,80") for text in texts)
    return {name: [number(flag, cut) for cut in words(cuts)] for name, cuts in pairs}


def directions(flag: str, texts: list[str]) -> dict[str, float | str]:
    """One to a flag, or several with commas between. The option's check validates the values."""
    between = rf"(?<=[{EQUALS}])([+＋－-]?[01０１]){_ANY_COMMA}\s*"
    several = (re.sub(between, "\\1\0", text).split("\0") for text in texts)
    pairs = (_pair(flag, text, "income=-1") for each in several for text in each)
    ways = {name: half_width(way) for name, way in pairs}
    return {
        name: int(way) if re.fullmatch(r"[+-]?[01]", way) else way for name, way in ways.items()
    }


def class_weight(flag: str, texts: list[str]) -> Any:
    if texts == ["balanced"]:
        return "balanced"
    pairs = (_pair(flag, text, _("yes=5, or balanced")) for text in texts)
    return {label: number(flag, weight) for label, weight in pairs}


def costs(flag: str, texts: list[str]) -> dict[tuple[str, ...], float]:
    pairs = (_pair(flag, text, _("ACTUAL,PREDICTED=5")) for text in texts)
    return {_two_classes(flag, labels): number(flag, cost) for labels, cost in pairs}


def _two_classes(flag: str, text: str) -> tuple[str, ...]:
    """A wide comma separates the two classes only if there is no ordinary comma."""
    labels = names(flag, [text])
    comma = next((comma for comma in WIDE_COMMAS if text.count(comma) == 1), None)
    return tuple(map(str.strip, text.split(comma)) if len(labels) == 1 and comma else labels)
