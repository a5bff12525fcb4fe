"""Names, numbers and dates as text for a person to read.

Counts, shares and predictions are rounded, but `show_number` is exact. A name or a category goes
through `show`, which escapes control characters, and quotes it if it could be mistaken for part of
a condition, as "salt and pepper" could. Words and punctuation are in the current language.
"""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache, reduce
from itertools import accumulate

from gaintree.language import N_, _, in_other_languages, ngettext, pgettext
from gaintree.model.column import Category

_ENGLISH_SYNTAX = re.compile(
    r"""^$|^\s|\s$|[,{}"]|: |(^|\s)(<=?|>=?|!?=)(\s|$)|\s(and|or|in|is|then)\s"""
    r"|^(missing|unseen)$|^(and|or)\s|\s(and|or|not|is)$|\s->(\s|$)|; |^\.\.\. "
)
"""Matches text that is empty or padded, or has the words or punctuation of a condition."""
OR_MISSING, OR_UNSEEN = N_("{test} or missing"), N_("{test} or unseen")
AND, _SMALLEST_IN_FULL = N_("{first} and {second}"), 1e-9
EPOCH = datetime(1970, 1, 1)
remembered = lru_cache(4096)
"""A cache for text that is the same in every language. A large tree repeats a few figures often."""


def printable(text: str) -> str:
    """Text with its control characters escaped, so that it cannot send commands to a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def show_number(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def in_full(text: str) -> str:
    """Rewrite "8e-05" as "0.00008", unless the zeros would be too many to count."""
    return f"{Decimal(text):f}" if "e-" in text and abs(float(text)) >= _SMALLEST_IN_FULL else text


@remembered
def show_amount(amount: float) -> str:
    """A count or a weight, rounded for reading."""
    if 0 < amount < 0.005:
        return in_full(f"{amount:.1g}")
    return f"{amount:,.2f}".rstrip("0").rstrip(".")


@remembered
def plural_count(amount: float) -> int:
    """The integer that tells `ngettext` which form of a noun follows `show_amount(amount)`.

    A fraction takes a plural.
    """
    shown = round(amount, 2)
    return int(shown) if shown == int(shown) else max(int(shown), 2)


def join_sentences(sentences: Iterable[str]) -> str:
    pair = pgettext("two sentences", "{first} {second}")
    return reduce(lambda first, second: pair.format(first=first, second=second), sentences)


def join_names(names: Iterable[str]) -> str:
    return pgettext("between names", ", ").join(names)


def join_clauses(clauses: Iterable[str]) -> str:
    return pgettext("between clauses", ", ").join(clauses)


def aside(remark: str) -> str:
    """A remark in parentheses, with any space that separates it from the words before."""
    return _(" ({remark})").format(remark=remark)


def show_estimate(number: float) -> str:
    """A predicted number, rounded for reading."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else in_full(f"{number:,.5g}")


def show_roughly(number: float, digits: int = 3) -> str:
    """An uncertain number, to so many significant digits or else to a whole number."""
    is_whole = 10 ** (digits - 1) <= abs(number) < 1e15
    return f"{number:,.0f}" if is_whole else in_full(f"{number:,.{digits}g}")


def show_date(seconds: float) -> str:
    """ISO 8601, with a time of day only where there is one."""
    return (EPOCH + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")


def show_time(seconds: float) -> str:
    """A time of day, with as many decimals of a second as it takes to read back exactly."""
    minutes, rest = divmod(seconds, 60)
    clock = "{:02}:{:02}".format(*divmod(int(minutes), 60))
    digits = next((n for n in range(20) if minutes * 60 + round(rest, n) == seconds), 20)
    return f"{clock}:{rest:0{2 + digits + bool(digits)}.{digits}f}" if rest else clock


SHOW_CLOCK = {"date": show_date, "time": show_time}
"""The function that shows a value, for each kind of column that is encoded as seconds."""


def category_text(category: Category) -> str:
    """A category as it would be written in a table's cell, without quotes."""
    if isinstance(category, bool):
        return "true" if category else "false"
    return show_number(category) if isinstance(category, float) else str(category)


@cache
def _foreign_connectives() -> list[str]:
    """The translations of "and", "or missing" and "or unseen" in every catalogue.

    All are checked, so that a name is quoted alike in every language.
    """
    phrases = (*in_other_languages(OR_MISSING), *in_other_languages(OR_UNSEEN))
    endings = [phrase.format(test="").strip() for phrase in phrases]
    return endings + [phrase.format(first="", second="") for phrase in in_other_languages(AND)]


def _has_stray_bracket(text: str) -> bool:
    if "(" not in text and ")" not in text:
        return False
    depths = list(accumulate((c == "(") - (c == ")") for c in text))
    return min(depths) < 0 or depths[-1] > 0


def _could_be_misread(text: str) -> bool:
    if _ENGLISH_SYNTAX.search(text) or _has_stray_bracket(text):
        return True
    # Plain ASCII is let through, so that showing it never loads a catalogue.
    return not text.isascii() and any(words in text for words in _foreign_connectives())


@lru_cache(4096, typed=True)
def show(value: Category) -> str:
    """A name or a category, in quotes if it could be taken for part of the sentence around it."""
    text = category_text(value)
    if text.isprintable() and not _could_be_misread(text):
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


@remembered
def show_share(share: float) -> str:
    """A share from 0 to 1 as a percentage, which is never rounded to 0% or 100%."""
    if 1e-9 < share < 0.001 or 1e-9 < 1 - share < 0.001:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def show_gain(gain: float) -> str:
    """A split's gain to three decimals or, from 100 up, to four significant digits."""
    if abs(gain) >= 100:
        return show_estimate(float(f"{gain:.4g}"))
    return "<0.001" if 0 < gain < 0.0005 else f"{gain:.3f}"


def rows_text(count: float) -> str:
    phrase = ngettext("{count} row", "{count} rows", plural_count(count))
    return phrase.format(count=show_amount(count))


def leaves_text(count: float) -> str:
    phrase = ngettext("{count} leaf", "{count} leaves", plural_count(count))
    return phrase.format(count=show_amount(count))


def class_text(label: Category) -> str:
    """A class's label, to go before its rate.

    "1" becomes "class 1", so as not to look like a figure.
    """
    text = show(label)
    return text if any(map(str.isalpha, text)) else _("class {label}").format(label=text)


def show_decimals(score: float) -> str:
    return f"{round(score, 3) + 0:.3f}"  # never -0.000


def or_dash(value: float | None, form: Callable[[float], str] = show_decimals) -> str:
    """The value as `form` shows it, or a dash for None."""
    return "-" if value is None else form(value)


def show_percent(share: float) -> str:
    """As `show_share`, but always with one decimal, so that a column of them lines up."""
    text = f"{share:.1%}"
    return show_share(share) if text in ("0.0%", "100.0%") else text


def weighed_rows_text(rows: float, weight: float | None) -> str:
    """A number of rows and, if they are weighted, their weight."""
    if weight is None:
        return rows_text(rows)
    return _("{rows}, weight {weight}").format(rows=rows_text(rows), weight=show_amount(weight))


def show_cutoff(rate: float) -> str:
    """A percentage with all its digits, since rounding could move a leaf to the other side."""
    return in_full(f"{100 * rate:.10g}") + "%"
