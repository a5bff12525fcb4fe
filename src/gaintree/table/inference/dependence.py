"""Finding the columns that identify a repeated subject, and those that merely track time.

A *subject* is a patient, a customer or anything else that has several rows. New rows will come from
new subjects, so its identifier must not be a predictor, and its rows must not be divided between
training and test. An ordinary category, such as a region, also repeats, but new rows will have the
same values. Three things tell the two apart:

- The name. "patient" or "id" names a subject, and "region" or "product_id" does not.
- The shape. Subjects are many and have few rows each, so there are at least sqrt(rows) of them.
- Other columns, such as sex and year of birth, are constant within each subject.

If columns are constant within the values of a measurement, such as an age in days, then subjects
repeat although no column names them.
"""

import math
import re
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gaintree.model.column import Column
from gaintree.model.dataset import Dataset, is_missing
from gaintree.table.names import names_an_identifier, words_of

_SUBJECT = (
    r"^(id|ident)$|^(subj|subject|patient|participant|individual|respondent|person|customer|client"
    r"|user|student|pupil|employee)( ?(id|code|no|nr|num|number))?$"
    r"|^(p|pt|pat|sub|cust|member|child|animal|hh|household|fam|family) ?id$"
    r"|^(病人|患者|受试者|被试|客户|顾客|用户|会员|学生|员工|个体)( ?id|代码|编号|编码|号)?$"
)
_UNCLEAR = r"^(index|idx|row|no|nr|key)$"  # each may as well name a measurement
_CODE = r"(id|code|no|nr|index|key|代码|号)$"
_ORDINARY = (
    r"region|state|country|nation|county|city|town|province|district|area|zone|zip|postal|postcode"
    r"|product|item|sku|brand|model|categ|type|class\b|industry|occup|depart|branch|store|shop|channel"
    r"|year|month|week|day|date|time|hour|period|wave|\bage\b"
    r"|地区|区域|省|市|县|国家|邮|产品|商品|品牌|型号|类|行业|职业|部门|门店|渠道|年|月|日|时间"
)
_FEWEST_NAMED, _FEWEST_UNNAMED = 5, 6  # subjects
_LEAST_SAMPLE, _MOST_COLUMNS, _MOST_CANDIDATES, _MOST_PAIRED = 4000, 100, 8, 3
_LEAST_SURPRISE = 8
"""A column is evidence only if chance would make it differ in this many pairs of rows."""
_EXCEPTIONS, _EXCEPTIONS_IF_UNNAMED = 0.03, 0.15
"""The share of those differences that a constant column may still have. A measurement is allowed
more, since two subjects can share its value."""
_TARGET_LEFT = 0.25
"""The same for the target, if subjects that no column names are to flatter a score."""
_MOST_LEFT = max(_EXCEPTIONS, _EXCEPTIONS_IF_UNNAMED, _TARGET_LEFT)
"""A column that varies more than this within a key is constant by none of those measures."""
_PAIRS, _FEWEST_PAIRS, _IN_ORDER = 5000, 100, 0.98


class Subjects(NamedTuple):
    """A column within whose values the rows are of one subject."""

    column: int
    is_identifier: bool
    """False for a measurement, which shows that subjects repeat but must stay a predictor."""
    twins: tuple[int, ...] = ()
    """Columns of text that name the same subjects in another way."""
    partner: int | None = None
    """A second measurement, where only the two together tell the subjects apart."""


def names_a_subject(name: str) -> bool:
    return bool(name) and re.search(_SUBJECT, words_of(name)) is not None


def find_subjects(rows: Dataset) -> Subjects | None:
    """The column that shows best that subjects repeat, if any does."""
    columns, cells = rows.schema.columns, rows.cells.columns
    by_name = [at for at, column in enumerate(columns) if _is_named_subject(column, cells[at])]
    sample = _sample(rows)
    repeating = _repeating_columns(sample[:-1])
    if by_name:
        chosen = min(by_name, key=lambda at: (not names_a_subject(columns[at].name), at))
        return Subjects(chosen, True, _twins(chosen, columns, repeating, sample))
    found = None
    for at in repeating[:_MOST_CANDIDATES]:
        column, are_labels = columns[at], _holds_labels(columns[at], sample[at])
        if column.kind not in ("number", "category") or (
            are_labels and _has_name(column, _ORDINARY)
        ):
            continue
        if not _may_be_subjects(sample[at], rows.n_rows, are_labels):
            continue
        left = _variation_left(sample, at, is_ordered=column.kind == "number")
        # Measurements with decimals seldom tie by chance, so there the target counts as a column.
        evidence = left[:-1] if are_labels else left
        if (evidence <= _EXCEPTIONS_IF_UNNAMED).sum() < 2 or not _are_many_and_repeat(cells[at]):
            continue
        if (left[:-1] <= _EXCEPTIONS).sum() >= 2 and _holds_codes(column, cells[at]):
            return Subjects(at, True, _twins(at, columns, repeating, sample))
        if (
            found is None
            and left[-1] <= _TARGET_LEFT
            and _are_many_and_repeat(cells[at], least_size=1.5)
        ):
            found = Subjects(at, False)
    return found or _by_two_columns(columns, repeating, sample)


def _by_two_columns(
    columns: Sequence[Column], repeating: list[int], sample: np.ndarray
) -> Subjects | None:
    """Subjects that only two coarse measurements tell apart, such as age and height.

    The pairs of values must be far fewer than if the two were independent, and the target must vary
    much less within a pair than between neighbouring ones.
    """
    able = [at for at in repeating if columns[at].kind == "number"][:_MOST_PAIRED]
    codes = {at: np.unique(sample[at], return_inverse=True)[1] for at in able}
    for first, second in combinations(able, 2):
        keys = codes[first] * len(sample[0]) + codes[second]
        sizes = np.unique(keys, return_counts=True)[1]
        if not 1.2 * codes[first].max() < len(sizes) < len(keys) / 2:
            continue
        are_alike_in_size = sizes.std() <= sizes.mean()
        if not (are_alike_in_size and _are_many_and_repeat(keys)):
            continue
        shuffled = keys - codes[second] + np.random.default_rng(0).permutation(codes[second])
        is_few = len(sizes) < len(np.unique(shuffled)) / 2
        if is_few and _variation_left(np.vstack([keys, sample]), 0, True)[-1] <= _TARGET_LEFT:
            return Subjects(first, False, partner=second)
    return None


def _has_name(column: Column, *patterns: str) -> bool:
    return any(re.search(pattern, words_of(column.name)) for pattern in patterns)


def _is_named_subject(column: Column, values: np.ndarray) -> bool:
    """Whether the name is evidence enough, and the values are labels that repeat."""
    is_subject = names_a_subject(column.name)
    is_identifier = names_an_identifier(column.name) and not _has_name(column, _UNCLEAR, _ORDINARY)
    if not (is_subject or is_identifier) or not _holds_labels(column, values):
        return False
    # A few subjects may have many rows each, unless they are words: "subject" may be a lesson.
    has_digits = all(re.search(r"\d", str(each)) for each in column.categories[:_FEWEST_UNNAMED])
    return _are_many_and_repeat(values, may_be_few=is_subject and has_digits)


def _holds_labels(column: Column, values: np.ndarray) -> bool:
    is_plain_number = column.kind == "number" and not {"signs", "unit"} & column.reading.keys()
    return column.kind == "category" or (is_plain_number and not (values > np.floor(values)).any())


def _holds_codes(column: Column, values: np.ndarray) -> bool:
    """Whether the values could only be labels: text, or the whole numbers from 1 with few gaps."""
    if not _holds_labels(column, values):
        return False
    if column.kind == "category" or _has_name(column, _CODE):
        return True
    distinct = np.unique(values[~np.isnan(values)])
    return bool(0 <= distinct[0] <= 1 and distinct[-1] <= 1.25 * len(distinct))


def _are_many_and_repeat(
    values: np.ndarray, may_be_few: bool = False, least_size: float = 1
) -> bool:
    """Whether the values have the shape of subjects, with over `least_size` rows on average."""
    known = values[~is_missing(values)]
    n_distinct = len(np.unique(known))
    fewest = _FEWEST_NAMED if may_be_few else max(_FEWEST_UNNAMED, math.sqrt(len(known)))
    return fewest <= n_distinct < len(known) / least_size and 2 * len(known) > len(values)


def _may_be_subjects(sampled: np.ndarray, n_rows: int, are_labels: bool) -> bool:
    """A lenient and quick form of `_are_many_and_repeat`, on a sample of a table of `n_rows`."""
    known = sampled[~np.isnan(sampled)]
    n_distinct = len(np.unique(known))
    repeats_enough = are_labels or len(known) - n_distinct >= len(known) ** 2 / n_rows / 8
    return repeats_enough and n_distinct >= math.sqrt(n_rows) / 4


def _sample(rows: Dataset) -> np.ndarray:
    """Columns by rows, with the target last and NaN for missing.

    A sample of 20 * sqrt(n) rows still holds about 200 pairs of rows from one subject.
    """
    size = max(_LEAST_SAMPLE, 20 * math.isqrt(rows.n_rows))
    if rows.n_rows > size:
        rows = rows.take(np.sort(np.random.default_rng(0).choice(rows.n_rows, size, replace=False)))
    columns = rows.cells.columns[:_MOST_COLUMNS]
    known = [np.where(own < 0, np.nan, own) if own.dtype.kind == "i" else own for own in columns]
    return np.array([*known, rows.target], np.float64)


def _repeating_columns(sample: np.ndarray) -> list[int]:
    """The columns that have many distinct values and many repeats, those with most values first."""
    rising = np.sort(sample, axis=1)
    n_distinct = (rising[:, 1:] > rising[:, :-1]).sum(axis=1) + 1
    n_repeats = (rising[:, 1:] == rising[:, :-1]).sum(axis=1)
    able = ((n_distinct >= _FEWEST_UNNAMED) & (n_repeats >= _LEAST_SURPRISE)).nonzero()[0]
    return sorted(able.tolist(), key=lambda at: -n_distinct[at])


def _variation_left(sample: np.ndarray, key: int, is_ordered: bool) -> np.ndarray:
    """For each column, how much it varies within the values of column `key`: 0 if it is constant.

    The rows are sorted by `key`. The figure is how often a column differs between two neighbours of
    the same key, over how often it differs between neighbours of different keys. A column that is
    computed from an ordered key, such as its square or a band of it, would pass for constant, and
    gets infinity instead. So does one that varies too little to show anything, one that is far from
    constant, and `key` itself.
    """
    order = sample[key].argsort(kind="stable")[: np.count_nonzero(~np.isnan(sample[key]))]
    # A missing value becomes a number below all others, so that two of them are equal.
    steps = np.diff(np.fmax(sample.take(order, axis=1).clip(-1e299, 1e299), -1e300))
    is_between, differs = steps[key] != 0, steps != 0
    # Each key gives at most three pairs, so that one common value, such as 0, cannot decide.
    places = np.arange(len(is_between))
    is_within = ~is_between & (
        places - np.maximum.accumulate(np.where(is_between, places, -1)) <= 3
    )
    is_within &= differs.any(axis=0)  # copies of a row share a fold already
    by_chance = differs[:, is_between].mean(axis=1) * is_within.sum()
    left = differs[:, is_within].sum(axis=1) / by_chance.clip(1)
    is_telling = (by_chance >= _LEAST_SURPRISE) & (left <= _MOST_LEFT)
    is_telling[key] = False
    if is_ordered and is_telling.any():
        between = steps[:, is_between]
        rises, falls = (between > 0).sum(axis=1), (between < 0).sum(axis=1)
        turns = (np.sign(between[:, 1:]) * np.sign(between[:, :-1]) < 0).sum(axis=1)
        is_telling &= (np.minimum(rises, falls) >= 2) & (8 * turns >= np.minimum(rises, falls))
    return np.where(is_telling, left, np.inf)


def _twins(
    key: int, columns: Sequence[Column], repeating: list[int], sample: np.ndarray
) -> tuple[int, ...]:
    """The columns of text that are constant within `key`, and within which `key` is constant."""
    return tuple(
        at
        for at in repeating[:_MOST_CANDIDATES]
        if columns[at].kind == "category"
        and key in repeating
        and _variation_left(sample, at, False)[key] <= _EXCEPTIONS
        and _variation_left(sample, key, False)[at] <= _EXCEPTIONS
    )


def time_trackers(rows: Dataset, kept: Collection[str] = ()) -> list[int]:
    """The columns that merely track time, apart from those named in `kept`.

    Later rows have other values of such a column than earlier ones did, so nothing that is learned
    from it carries over. Of random pairs of rows that differ in it and in time, nearly all are in
    the same order by both, or nearly all in opposite orders. Categories are ordered by mean time.
    """
    timed = np.isfinite(rows.extras["time"]).nonzero()[0]
    first, second = np.random.default_rng(0).choice(timed, (2, _PAIRS))
    time = rows.extras["time"]
    later, found = np.sign(time[first] - time[second]), []
    for at, (column, values) in enumerate(
        zip(rows.schema.columns, rows.cells.columns, strict=True)
    ):
        own = [values[each].astype(np.float64) for each in (first, second)]
        if column.has_categories:
            codes = values[timed] + 1
            means = np.bincount(codes, time[timed]) / np.bincount(codes).clip(1)
            means[0] = np.nan
            own = [means[values[each] + 1] for each in (first, second)]
        agreement = later * ((own[0] > own[1]).astype(int) - (own[0] < own[1]))
        n_pairs = np.count_nonzero(agreement)
        is_tracker = n_pairs >= _FEWEST_PAIRS and abs(agreement.sum()) >= _IN_ORDER * n_pairs
        if is_tracker and column.name not in kept:
            found.append(at)
    return found
