"""Conditions in words, such as "age <= 35 or missing", in the current language.

The words say exactly which values pass, and can be read in only one way. Names and categories come
from the user's table, so they go through `show`, which keeps them from being mistaken for part of
the wording or acting as control characters.
"""

from collections.abc import Container, Sequence
from math import inf
from typing import Any, NamedTuple

from gaintree.language import _, pgettext
from gaintree.model import float32
from gaintree.model.column import Column
from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.formatting import (
    AND,
    OR_MISSING,
    OR_UNSEEN,
    SHOW_CLOCK,
    in_full,
    show,
    show_number,
)
from gaintree.model.schema import Schema

CATEGORIES_PRINTED = 20
"""The most categories that a printed tree or rule lists in one condition."""


class Wording(NamedTuple):
    """A condition in words, and what a sentence around them needs to know."""

    text: str
    has_alternatives: bool = False
    """Whether it is several tests joined by "or", and so needs brackets beside an "and"."""
    is_one_value: bool = False
    """Whether it names a single category, or only the missing value."""


def show_threshold(column: Column, threshold: float) -> str:
    """A threshold as text: a date or time for such a column, and otherwise a number.

    A column that is marked as "rounded" comes from a scikit-learn tree; see `model/float32.py`.
    """
    if column.reading.get("rounded"):
        threshold = float32.spelled(threshold)
    show_clock = SHOW_CLOCK.get(column.kind)
    return show_clock(threshold) if show_clock else in_full(show_number(threshold))


def word(
    condition: Condition,
    schema: Schema,
    *,
    with_name: bool = True,
    max_categories: int | None = None,
    flags: Container[int] = (),
) -> Wording:
    """Put a condition into words.

    Without `with_name`, the column's name is left out, as in "<= 35". A list of categories is cut
    to `max_categories` and a count of the rest, if that hides at least two. A cut of one of the
    `flags`, the columns that hold only 0 and 1, reads "= 0" or "= 1": for people, not for code.

    A missing value passes only where the words say so, and an unseen category passes `!=`, `not in`
    and "or unseen". To word a tree's branches by what their training rows had, take the conditions
    from `labels.training_conditions`.
    """
    column = schema.columns[condition.column]
    name = show(column.name) if with_name else ""
    if isinstance(condition, Interval):
        known = _interval(condition, column, name)
        if condition.column in flags and condition.accepts(0) != condition.accepts(1):
            known = Wording(f"{name} = {int(condition.accepts(1))}", is_one_value=True)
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
        whole = Wording(_(OR_MISSING).format(test=known.text), has_alternatives=True)
    else:
        whole = known
    return whole._replace(text=whole.text.strip())


def plain_quantity(column: Column, number: float) -> float | str:
    """A value for a result or a JSON file: a number as it is, and a date or a time as text."""
    return show_threshold(column, number) if column.kind in SHOW_CLOCK else number


def describe(condition: Condition, schema: Schema, **style: Any) -> str:
    """The text of `word(condition, schema, **style)`."""
    return word(condition, schema, **style).text


def bracketed(wordings: Sequence[Wording]) -> list[str]:
    """The texts of tests that will be joined by "and", with brackets round any that has an "or"."""
    is_several = len(wordings) > 1
    return [f"({w.text})" if is_several and w.has_alternatives else w.text for w in wordings]


def join_tests(wordings: Sequence[Wording]) -> str:
    """Join tests with "and", in brackets where needed. The text is empty if there are none."""
    return _(AND).format(first="", second="").join(bracketed(wordings))


# `_interval`, `_bins` and `_categories` describe the values that pass, missing values aside.
# Each returns None if all values pass, and an empty text if none does.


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
    """The number to show for a threshold, and whether that number itself lies above the threshold.

    If it does, `<=` must be written as `<`, and `>` as `>=`.
    """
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
    is_long = max_categories is not None and len(codes) > max_categories + 1
    words = [show(column.categories[code]) for code in codes[: max_categories if is_long else None]]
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
        return Wording(_(OR_UNSEEN).format(test=test), has_alternatives=True)
    return Wording(test, is_one_value=barred is None and len(codes) == 1)
