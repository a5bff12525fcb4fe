"""Names, values and conditions as a person reads them: literal, unambiguous and inert."""

import re
from datetime import datetime, timedelta
from math import inf
from typing import Literal

from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.schema import Category, Column, Schema

Language = Literal["en", "zh"]

_PHRASES = {
    "en": {
        "in": "{name} in {{{categories}}}",
        "not in": "{name} not in {{{categories}}}",
        "missing": "{name} is missing",
        "known": "{name} is not missing",
        "unseen": "{name} is unseen",
        "any": "{name} is anything",
        "or missing": "{test} or missing",
        "or unseen": "{test} or unseen",
        "more": "... {count} more",
    },
    "zh": {
        "in": "{name} 属于 {{{categories}}}",
        "not in": "{name} 不属于 {{{categories}}}",
        "missing": "{name} 缺失",
        "known": "{name} 不缺失",
        "unseen": "{name} 为未见值",
        "any": "{name} 为任意值",
        "or missing": "{test} 或缺失",
        "or unseen": "{test} 或未见值",
        "more": "... 另 {count} 个",
    },
}
_COULD_BE_MISREAD = re.compile(
    r"""^$|^\s|\s$|[,{}"]|: |(^|\s)(<=?|>=?|!?=)(\s|$)|\s(and|or|in|is|then)\s"""
    r"|^(missing|unseen)$|或缺失|或未见值"
)
_EPOCH = datetime(1970, 1, 1)


def printable(text: str) -> str:
    """Text with control characters spelled out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def show_number(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def show_amount(amount: float) -> str:
    """A count or a weight, rounded for reading."""
    if 0 < amount < 0.005:
        return f"{amount:.1g}"
    return f"{amount:,.2f}".rstrip("0").rstrip(".")


def show_estimate(number: float) -> str:
    """A predicted number, rounded for reading."""
    return f"{number:,.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.5g}"


def show_date(seconds: float) -> str:
    """ISO 8601, with a time of day only where there is one."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")


def category_text(category: Category) -> str:
    """A category as it would stand in a cell."""
    if isinstance(category, bool):
        return "true" if category else "false"
    return show_number(category) if isinstance(category, float) else str(category)


def show(category: Category) -> str:
    """A name or a category, in quotes if it could be taken for part of the sentence around it."""
    text = category_text(category)
    if text.isprintable() and not _COULD_BE_MISREAD.search(text):
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def show_threshold(column: Column, threshold: float) -> str:
    return show_date(threshold) if column.kind == "date" else show_number(threshold)


def describe(
    condition: Condition,
    schema: Schema,
    lang: Language = "en",
    *,
    exact: bool = True,
    with_name: bool = True,
    max_categories: int | None = None,
) -> str:
    """A condition in words.

    Read exactly, a missing value passes only where the words say so, and an unseen category passes
    `!=`, `not in` and "or unseen". With `exact=False` the words name only the categories that
    training rows brought this way.
    """
    column, phrases = schema.columns[condition.column], _PHRASES[lang]
    name = show(column.name) if with_name else ""
    if isinstance(condition, Interval):
        test = _interval(condition, column, name, phrases)
    elif column.kind == "binned":
        test = _bins(condition, column, name, phrases)
    else:
        test = _categories(condition, column, name, phrases, exact, max_categories)
    if not test:
        test = phrases["missing"].format(name=name)
    elif condition.missing:
        is_any = test == phrases["known"].format(name=name)
        test = phrases["any" if is_any else "or missing"].format(name=name, test=test)
    return test.strip()


def _interval(interval: Interval, column: Column, name: str, phrases: dict[str, str]) -> str:
    if not interval.admits_known:
        return ""
    low = show_threshold(column, interval.low) if interval.low > -inf else ""
    high = show_threshold(column, interval.high) if interval.high < inf else ""
    if low and high:
        return f"{low} < {name or 'x'} <= {high}"
    if low or high:
        return f"{name} > {low}" if low else f"{name} <= {high}"
    return phrases["known"].format(name=name)


def bin_ranges(condition: CategorySet, column: Column) -> list[tuple[float, float]]:
    """The bins that pass, with neighbours joined: each range is low <= x < high."""
    edges = (-inf, *column.bins, inf)
    ranges: list[tuple[float, float]] = []
    for category in filter(condition.admits, range(len(column.categories))):
        low = ranges.pop()[0] if ranges and ranges[-1][1] == edges[category] else edges[category]
        ranges.append((low, edges[category + 1]))
    return ranges


def _bins(condition: CategorySet, column: Column, name: str, phrases: dict[str, str]) -> str:
    tests = []
    for low, high in bin_ranges(condition, column):
        if low > -inf and high < inf:
            tests.append(f"{show_number(low)} <= {name or 'x'} < {show_number(high)}")
        elif low > -inf:
            tests.append(f"{name} >= {show_number(low)}")
        elif high < inf:
            tests.append(f"{name} < {show_number(high)}")
        else:
            tests.append(phrases["known"].format(name=name))
    return " or ".join(tests)


def _categories(
    condition: CategorySet,
    column: Column,
    name: str,
    phrases: dict[str, str],
    exact: bool,
    max_categories: int | None,
) -> str:
    barred = condition.barred if exact else None
    codes = sorted(condition.categories if barred is None else barred)
    words = [show(column.categories[code]) for code in codes[:max_categories]]
    if len(words) < len(codes):
        words.append(phrases["more"].format(count=len(codes) - len(words)))
    if barred is not None and not codes:
        return phrases["known"].format(name=name)
    or_unseen = exact and barred is None and condition.unseen
    if not codes:
        return phrases["unseen"].format(name=name) if or_unseen else ""
    if len(codes) == 1:
        test = f"{name} {'=' if barred is None else '!='} {words[0]}"
    else:
        phrase = phrases["in" if barred is None else "not in"]
        test = phrase.format(name=name, categories=", ".join(words))
    return phrases["or unseen"].format(test=test) if or_unseen else test
