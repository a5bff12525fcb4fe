"""Categories: which spellings are one category, and in what order."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from operator import lt
from typing import Any

import numpy as np

from gaintree.errors import notify
from gaintree.language import _
from gaintree.model.column import MISSING, Category, Column
from gaintree.model.formatting import show_date
from gaintree.table.messages import listed, quoted
from gaintree.table.moments import seconds_of
from gaintree.table.names import clean_text, plain_form
from gaintree.table.parsing.numbers import is_marker
from gaintree.table.raw import Coded

BOOLEANS = {"true": True, "false": False}
_MOST_LISTED = 1000
"""Nobody reads a longer list of categories, so its order is not worth the time."""


def as_category(value: Any) -> Category | None:
    return show_date(seconds_of(value)) if isinstance(value, date) else value


def _order(category: Category) -> tuple[int, Any]:
    return (2 if isinstance(category, str) else 0 if isinstance(category, bool) else 1), category


def categorised(coded: Coded, values: Sequence[Any]) -> tuple[np.ndarray, tuple[Category, ...]]:
    """Codes and categories, given what each distinct value stands for (None for missing)."""
    types = set(map(type, values))
    if types == {str} and all(map(lt, values, values[1:])):
        return coded.codes, tuple(values)
    is_text = types <= {str, type(None)}
    keys: Sequence[Any] = values if is_text else [v if v is None else _order(v) for v in values]
    distinct = [key for key in dict.fromkeys(keys) if key is not None]
    if not coded.declared:
        distinct.sort()
    categories = tuple(distinct if is_text else [key[1] for key in distinct])
    if distinct == keys:
        return coded.codes, categories
    code_of = {None: MISSING, **dict(zip(distinct, range(len(distinct)), strict=True))}
    return coded.spread([code_of[key] for key in keys], MISSING, np.int32), categories


def in_natural_order(
    codes: np.ndarray, categories: tuple[Category, ...]
) -> tuple[np.ndarray, tuple[Category, ...]]:
    """The same cells, with text categories ordered by the numbers in them: 5-9 before 10-14."""
    texts = [category for category in categories[:_MOST_LISTED] if isinstance(category, str)]
    if len(texts) < len(categories) or not re.search(r"\d", "".join(texts)):
        return codes, categories

    def key(code: int) -> list[Any]:
        text = plain_form(texts[code]).lstrip("<>≤≥=[($€£¥ ")
        pieces = re.split(r"((?:^-)?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)", text)
        return [float(p.replace(",", "")) if at % 2 else p for at, p in enumerate(pieces)]

    order = sorted(range(len(texts)), key=key)
    new_codes = Coded(codes, texts).spread(np.argsort(order), MISSING, np.int32)
    return new_codes, tuple(texts[code] for code in order)


def without_full_stop(text: str) -> str:
    """A word's plain form, without the full stop that some files put after their last column."""
    text = plain_form(text)
    return text[:-1] if text.endswith((".", "。")) and text[-2:-1].isalpha() else text


def _groups(texts: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    """The sets of two or more texts that share a key."""
    distinct = set(texts)
    if len(set(map(key, distinct))) == len(distinct):
        return []
    groups = defaultdict(list)
    for text in sorted(distinct):
        groups[key(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]


def is_ordinary_word(text: str) -> bool:
    """In lower, UPPER or Title case, and more than one letter repeated, as Aa is."""
    spellings = (text.lower(), text.upper(), text.title(), text.capitalize())
    return text in spellings and len(set(filter(str.isalpha, text.lower()))) > 1


def cleaned(coded: Coded, name: str, values: Sequence[Any]) -> list[Any]:
    """Each value with its text cleaned, and spellings of one word replaced by the commonest."""
    if set(map(type, values)) == {str} and "".join(values).isascii():  # the usual case, quickly
        stripped = list(map(str.strip, values))
        words = {text.lower().removesuffix(".") for text in stripped}
        if all(stripped) and len(words) == len(stripped):
            return stripped
    values = [(clean_text(value) or None) if isinstance(value, str) else value for value in values]
    texts = [value for value in values if isinstance(value, str)]
    groups = _groups(texts, lambda text: without_full_stop(text).lower())
    if not groups:
        return values
    rows: dict[Any, int] = defaultdict(int)
    for value, count in zip(values, coded.counts().tolist(), strict=True):
        rows[value] += count
    merged, kept = [], []
    for group in groups:
        forms = set(map(without_full_stop, group))
        if len(forms) == 1 or all(map(is_ordinary_word, forms)):
            merged.append(group)
        else:
            kept.append(group)
            merged += _groups(group, without_full_stop)
    commonest = {}
    for group in merged:
        best = max(group, key=lambda text: (rows[text], text == without_full_stop(text), text))
        commonest.update(dict.fromkeys(group, best))
    if merged:
        notify(
            _(
                "In column {name}, different spellings of a word were merged into one category: "
                "{examples}. To keep them apart, list the column in `categorical`."
            ).format(name=quoted(name), examples=_examples(merged)),
            column=name,
        )
    if kept:
        notify(
            _(
                "In column {name}, values that differ only in upper and lower case were kept as "
                "separate categories: {examples}."
            ).format(name=quoted(name), examples=_examples(kept)),
            column=name,
        )
    return [commonest.get(value, value) for value in values]


def replaced_spellings(texts: Sequence[str], categories: Sequence[Any]) -> tuple[str, ...]:
    """The texts that `cleaned` changed."""
    if texts == categories:
        return ()
    pairs = zip(texts, categories, strict=True)
    return tuple(sorted({text for text, category in pairs if category not in (None, text)}))


def full_stop_reading(values: Sequence[Any], categories: Sequence[Any]) -> dict[str, bool]:
    """For a column's `reading`: whether `cleaned` merged a word with and without a full stop."""
    is_merged = values != categories and any(
        isinstance(value, str)
        and isinstance(category, str)
        and plain_form(value).endswith((".", "。")) != plain_form(category).endswith((".", "。"))
        for value, category in zip(values, categories, strict=True)
    )
    return {"full_stop": True} if is_merged else {}


def _examples(groups: list[list[str]]) -> str:
    more = _("; and {count:,} more").format(count=len(groups) - 3) if len(groups) > 3 else ""
    return _("; ").join(map(listed, groups[:3])) + more


def as_booleans(values: Sequence[Any]) -> list[Any] | None:
    """The values as booleans, if some are or spell booleans, and the rest are missing markers."""
    booleans = []
    for value in values:
        if isinstance(value, str):
            value = None if is_marker(value) else BOOLEANS.get(plain_form(value).lower(), value)
        if value is not None and not isinstance(value, bool):
            return None
        booleans.append(value)
    return booleans if any(value is not None for value in booleans) else None


def as_spelled(coded: Coded, values: Sequence[Any], labels: Sequence[Any]) -> list[Any]:
    """Each cleaned label in its commonest spelling, so that predictions equal the user's own."""
    if labels == values:
        return list(labels)
    counts = coded.counts().tolist()
    rising = sorted(
        range(len(values)), key=lambda i: (counts[i], values[i] == labels[i], str(values[i]))
    )
    spelling = {labels[i]: values[i] for i in rising if isinstance(labels[i], str)}
    return [spelling.get(label, label) for label in labels]


def whole_as_int(values: Sequence[Any]) -> list[Any]:
    if all(not isinstance(v, float) or (v.is_integer() and abs(v) <= 2**53) for v in values):
        return [int(value) if isinstance(value, float) else value for value in values]
    return list(values)


def exact_values(coded: Coded, has_types: bool) -> list[Any]:
    """Values kept apart exactly. A file's text becomes numbers or booleans if nothing is lost."""
    values = [as_category(value) for value in coded.values]
    if has_types or coded.declared or not all(isinstance(value, str | None) for value in values):
        return values
    texts = [clean_text(str(value or "")) for value in values]
    typed = as_booleans(texts) or [spelled_number(text) for text in texts]
    is_whole = all(value is not None or not text for value, text in zip(typed, texts, strict=True))
    if is_whole and len(set(typed)) == len(set(texts)):
        return typed
    return [text or None for text in texts]


def spelled_number(text: str) -> int | float | None:
    """The number whose usual spelling is exactly this text."""
    for kind in (int, float):
        try:
            number = kind(text)
        except ValueError:
            continue
        return number if repr(number) == text and number - number == 0 else None
    return None


def bin_codes(values: np.ndarray, column: Column) -> np.ndarray:
    codes = np.searchsorted(np.array(column.bins), values, side="right").astype(np.int32)
    codes[np.isnan(values)] = MISSING
    return codes
