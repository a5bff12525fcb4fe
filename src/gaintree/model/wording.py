"""Names, values and conditions as a person reads them: literal, unambiguous and inert."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache, reduce
from itertools import accumulate
from math import inf
from typing import Any, NamedTuple

from gaintree.language import N_, _, in_other_languages, pgettext
from gaintree.model import float32
from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.schema import Category, Column, Schema

_ENGLISH_SYNTAX = re.compile(
    r"""^$|^\s|\s$|[,{}"]|: |(^|\s)(<=?|>=?|!?=)(\s|$)|\s(and|or|in|is|then)\s"""
    r"|^(missing|unseen)$|^(and|or)\s|\s(and|or|not|is)$|\s->(\s|$)|; |^\.\.\. "
)
_OR_MISSING, _OR_UNSEEN = N_("{test} or missing"), N_("{test} or unseen")
_AND, _SMALLEST_IN_FULL = N_("{first} and {second}"), 1e-9
EPOCH = datetime(1970, 1, 1)

remembered = lru_cache(4096)
"""For wording that is the same in every language. A large tree repeats a few counts and shares."""


class Wording(NamedTuple):
    """A condition in words, and what a sentence around them needs to know."""

    text: str
    has_alternatives: bool = False
    """Whether it is several tests, of which one must hold."""
    is_one_value: bool = False
    """Whether it names a single category, or only the missing value."""


def printable(text: str) -> str:
    """Text with control characters spelled out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def show_number(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def _in_full(text: str) -> str:
    """0.00008 for 8e-05, unless the zeros would be too many to count."""
    return f"{Decimal(text):f}" if "e-" in text and abs(float(text)) >= _SMALLEST_IN_FULL else text


@remembered
def show_amount(amount: float) -> str:
    """A count or a weight, rounded for reading."""
    if 0 < amount < 0.005:
        return _in_full(f"{amount:.1g}")
    return f"{amount:,.2f}".rstrip("0").rstrip(".")


@remembered
def plural_count(amount: float) -> int:
    """The count that chooses a noun's form after `show_amount`. A fraction takes a plural."""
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
    """In brackets, to follow other words."""
    return _(" ({remark})").format(remark=remark)


def show_estimate(number: float) -> str:
    """A predicted number, rounded for reading."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else _in_full(f"{number:,.5g}")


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
"""For the kinds of column that hold seconds."""


def category_text(category: Category) -> str:
    """A category as it would stand in a cell."""
    if isinstance(category, bool):
        return "true" if category else "false"
    return show_number(category) if isinstance(category, float) else str(category)


@cache
def _foreign_connectives() -> list[str]:
    """Those of every catalogue, so that a name is quoted alike in all languages."""
    phrases = (*in_other_languages(_OR_MISSING), *in_other_languages(_OR_UNSEEN))
    endings = [phrase.format(test="").strip() for phrase in phrases]
    return endings + [phrase.format(first="", second="") for phrase in in_other_languages(_AND)]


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


def show_threshold(column: Column, threshold: float) -> str:
    if column.reading.get("rounded"):
        threshold = float32.spelled(threshold)
    show_clock = SHOW_CLOCK.get(column.kind)
    return show_clock(threshold) if show_clock else _in_full(show_number(threshold))


def word(
    condition: Condition,
    schema: Schema,
    *,
    with_name: bool = True,
    max_categories: int | None = None,
) -> Wording:
    """A condition in words.

    A missing value passes only where the words say so, and an unseen category passes `!=`,
    `not in` and "or unseen". For a tree's own words, take its conditions from `labels`.
    """
    column = schema.columns[condition.column]
    name = show(column.name) if with_name else ""
    if isinstance(condition, Interval):
        known = _interval(condition, column, name)
    elif column.kind == "binned":
        known = _bins(condition, column, name)
    else:
        known = _categories(condition, column, name, max_categories)
    if known is None:
        phrase = _("{name} is anything") if condition.missing else _("{name} is not missing")
        whole = Wording(phrase.format(name=name))
    elif not known.text:
        whole = Wording(_("{name} is missing").format(name=name), is_one_value=True)
    elif condition.missing:
        whole = Wording(_(_OR_MISSING).format(test=known.text), has_alternatives=True)
    else:
        whole = known
    return whole._replace(text=whole.text.strip())


def plain_quantity(column: Column, number: float) -> float | str:
    """A number as it is; a date or a time as text."""
    return show_threshold(column, number) if column.kind in SHOW_CLOCK else number


def describe(condition: Condition, schema: Schema, **style: Any) -> str:
    """The text alone of `word`."""
    return word(condition, schema, **style).text


def bracketed(wordings: Sequence[Wording]) -> list[str]:
    """Tests that must all hold, each safe to set beside an "and"."""
    is_several = len(wordings) > 1
    return [f"({w.text})" if is_several and w.has_alternatives else w.text for w in wordings]


def join_tests(wordings: Sequence[Wording]) -> str:
    """Tests that must all hold, in words that have one reading. Empty if there are none."""
    return _(_AND).format(first="", second="").join(bracketed(wordings))


# The three below word the known values that pass: None if all do, and no text if none does.


def _interval(interval: Interval, column: Column, name: str) -> Wording | None:
    if not interval.admits_known:
        return Wording("")
    low, has_low = _end(column, interval.low) if interval.low > -inf else ("", False)
    high, lacks_high = _end(column, interval.high) if interval.high < inf else ("", False)
    up_to_high = f"{'<' if lacks_high else '<='} {high}"
    if low and high:
        return Wording(f"{low} {'<=' if has_low else '<'} {name or 'x'} {up_to_high}")
    if low:
        return Wording(f"{name} {'>=' if has_low else '>'} {low}")
    return Wording(f"{name} {up_to_high}") if high else None


def _end(column: Column, threshold: float) -> tuple[str, bool]:
    """The number to show for a threshold, and whether that number itself lies above it."""
    if column.reading.get("rounded") and (above := float32.spelled_above(threshold)) is not None:
        return show_threshold(column, above), True
    return show_threshold(column, threshold), False


def bin_ranges(condition: CategorySet, column: Column) -> list[tuple[float, float]]:
    """The bins that pass, with neighbours joined: each range is low <= x < high."""
    edges = (-inf, *column.bins, inf)
    ranges: list[tuple[float, float]] = []
    for code in filter(condition.admits, range(len(column.categories))):
        low = ranges.pop()[0] if ranges and ranges[-1][1] == edges[code] else edges[code]
        ranges.append((low, edges[code + 1]))
    return ranges


def _bins(condition: CategorySet, column: Column, name: str) -> Wording | None:
    tests = []
    for low, high in bin_ranges(condition, column):
        if low > -inf and high < inf:
            tests.append(f"{show_number(low)} <= {name or 'x'} < {show_number(high)}")
        elif low > -inf:
            tests.append(f"{name} >= {show_number(low)}")
        elif high < inf:
            tests.append(f"{name} < {show_number(high)}")
        else:
            return None
    between = pgettext("tests", "{first} or {second}").format(first="", second="")
    return Wording(between.join(tests), has_alternatives=len(tests) > 1)


def _categories(
    condition: CategorySet,
    column: Column,
    name: str,
    max_categories: int | None,
) -> Wording | None:
    barred = condition.barred
    codes = sorted(condition.categories if barred is None else barred)
    is_cut = max_categories is not None and len(codes) > max_categories + 1
    words = [show(column.categories[code]) for code in codes[: max_categories if is_cut else None]]
    if len(words) < len(codes):
        words.append(_("... {count} more").format(count=len(codes) - len(words)))
    if barred is not None and not codes:
        return None
    or_unseen = barred is None and condition.unseen
    if not codes:
        return Wording(_("{name} is unseen").format(name=name) if or_unseen else "")
    if len(codes) == 1:
        test = f"{name} {'=' if barred is None else '!='} {words[0]}"
    else:
        phrase = (
            _("{name} in {{{categories}}}")
            if barred is None
            else _("{name} not in {{{categories}}}")
        )
        test = phrase.format(name=name, categories=", ".join(words))
    if or_unseen:
        return Wording(_(_OR_UNSEEN).format(test=test), has_alternatives=True)
    return Wording(test, is_one_value=barred is None and len(codes) == 1)
