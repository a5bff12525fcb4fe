"""Detecting target leakage: columns that reveal the target, often because they were recorded later.

Each column is tested alone, on a sample of the rows, in two ways:

- By value: predict each row's target from the other rows with the same value or, failing those, the
  nearest values. The column leaks if almost no error is left.
- By being filled: the column leaks if whether it is missing is strongly correlated with one class.

`leaking_pairs.py` tests formulas of two columns.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from gaintree.learn.checks.confounding import confounders
from gaintree.learn.checks.leaking_pairs import leaking_pair, pair_candidates
from gaintree.learn.rows.dependence import correlation_within
from gaintree.learn.rows.repeats import find_repeats
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE
from gaintree.model.cautions import Caution
from gaintree.model.dataset import Dataset, is_missing
from gaintree.model.schema import Schema

_ROWS_SAMPLED, _LEAST_PER_CLASS = 3000, 10
_CONSTANT = 0.9  # a correlation within groups
_SPARSE = 0.1
_LEAST_ROWS = 10
"""A column must set at least this many rows apart, or chance could have done it."""
_ERRORS_LEFT, _VARIANCE_LEFT = 0.05, 0.02
"""A column leaks if it leaves at most this share of a constant prediction's errors or variance."""
_STRONG, _STRONG_IF_PURE = 0.8, 0.4
"""The squared correlation between being filled and a class at which a column leaks.

The second applies if the filled rows are nearly all of that class: see `_IMPURITY_LEFT`.
"""
_IMPURITY_LEFT = 0.02
"""The filled rows are pure if other classes have at most this × their usual share of them."""
_LARGE_CLASS = 0.15
"""A class counts only if it has this share of the rows outside the largest class.

To reveal one class of twenty is not to reveal the target.
"""
_TESTED_BY_VALUE = 3
"""Only a model's first few columns are tested by value, since a learner uses a leak at once."""


def sampling_rates(sizes: np.ndarray) -> np.ndarray:
    """The probability of sampling a row of each class, given the `class_sizes`.

    Each class gets about the same number of rows, so rare classes are kept whole.
    """
    each = max(_ROWS_SAMPLED / np.count_nonzero(sizes), _LEAST_PER_CLASS)
    return np.minimum(each / np.maximum(sizes, 1), 1.0)


def sampled_rows(target: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The indices of a random sample, in which each class is sampled at its entry of `rates`."""
    random, most = np.random.default_rng(len(target)), rates.max()
    if most >= _SPARSE:
        rows = np.arange(len(target))
    else:  # it is quicker to draw the gaps between rows than a chance for each
        rows = random.geometric(most, int(2 * most * len(target)) + 64).cumsum() - 1
        rows, rates = rows[rows < len(target)], rates / most
    chances = random.random(len(rows), np.float32)
    return rows[chances < (rates.astype(np.float32)[target[rows]] if len(rates) > 1 else rates)]


def class_sizes(target: np.ndarray, n_classes: int) -> np.ndarray:
    """The number of rows of each class. A numeric target counts as a single class."""
    return np.bincount(target, minlength=n_classes) if n_classes else np.array([len(target)])


def find_leaks(rows: Dataset, suspects: Sequence[int] | None = None) -> list[Caution]:
    """A caution for each column, or pair of columns, that leaks the target.

    `suspects` are the indices of a model's columns, from the root down. The other columns are
    tested only if one of those leaks, or if `suspects` is None. Pairs are sought only among the
    suspects, since a wide table has too many to try. If subjects seem to repeat although no groups
    are used, that gets a caution too.
    """
    found = _leaks(rows, suspects)
    keys = rows.extras.get("groups", rows.extras.get("subjects"))
    if keys is not None and (traits := _constant_within(rows, keys, found)):
        # A trait of the subjects recognises them, so it leaks only if it does so across subjects.
        across = _leaks(rows.take(np.unique(keys, return_index=True)[1]), None)
        found = [caution for caution in found if caution not in traits or caution in across]
    return found + repeated_subjects(rows.schema) + confounders(rows)


def repeated_subjects(schema: Schema) -> list[Caution]:
    column = schema.extra("subjects")
    return [] if column is None else [Caution("subjects", column.name)]


def _constant_within(rows: Dataset, keys: np.ndarray, cautions: list[Caution]) -> list[Caution]:
    """Those of the cautions whose columns have one value for nearly every key."""

    def is_constant(caution: Caution) -> bool:
        values = rows.cells.columns[rows.schema.index_of[caution.column]]
        return correlation_within(keys, np.unique(values, return_inverse=True)[1]) > _CONSTANT

    return list(filter(is_constant, cautions))


def _leaks(rows: Dataset, suspects: Sequence[int] | None) -> list[Caution]:
    rates = np.ones(max(len(rows.schema.classes), 1))
    if rows.n_rows > _ROWS_SAMPLED:
        rates = sampling_rates(class_sizes(rows.target, len(rows.schema.classes)))
        rows = rows.take(sampled_rows(rows.target, rates))
    candidates = pair_candidates(rows.schema, suspects or ())
    return leaks_in_sample(rows, rates, suspects) + leaking_pair(rows, rates, candidates)


def leaks_in_sample(
    rows: Dataset, rates: np.ndarray, suspects: Sequence[int] | None
) -> list[Caution]:
    """As `find_leaks`, for single columns, on `rows` that were sampled at `rates` per class."""
    everything = range(len(rows.schema.columns))
    if len(everything) < 2:  # leaving it out would leave nothing
        return []
    if rows.weights is not None:
        rows = rows.take(rows.weights.nonzero()[0])
    elif suspects is not None:
        # Copies can only make a column look more like a leak, so first test without merging them.
        first_look = _Sample(rows, np.ones(rows.n_rows), rates)
        if not first_look.leaks(suspects, _TESTED_BY_VALUE):
            return []
    if not rows.n_rows:
        return []
    repeats = find_repeats(rows)
    sample = _Sample(rows.take(repeats.first), repeats.observations.astype(np.float64), rates)
    if suspects is not None and not sample.leaks(suspects, _TESTED_BY_VALUE):
        return []
    return sample.leaks(everything, len(everything))


class _Sample:
    """Sampled rows, on which columns are tested for leakage."""

    def __init__(self, rows: Dataset, counts: np.ndarray, rates: np.ndarray) -> None:
        """`counts` is the observations per row, and `rates` the sampling rate per class."""
        self._rows, self._observations = rows, counts
        self._has_classes = rows.schema.target_kind.has_classes
        self._weights = counts / rates[rows.target] if self._has_classes else counts

    def leaks(self, columns: Iterable[int], n_by_value: int) -> list[Caution]:
        """Test all `columns` by being filled, and the first `n_by_value` of them by value too."""
        if self._observations.sum() < MIN_ROWS_TO_VALIDATE:
            return []
        found = []
        for place, index in enumerate(columns):
            column, values = self._rows.schema.columns[index], self._rows.cells.columns[index]
            is_filled = ~is_missing(values)
            if not is_filled.all() and self._leaks_by_being_filled(is_filled):
                found.append(Caution("filled", column.name))
            elif place < n_by_value and self._leaks_by_value(values, not column.has_categories):
                found.append(Caution("leak", column.name))
        return found

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's index among the distinct target values, and the total weight of each value."""
        target = self._rows.target
        places = target if self._has_classes else np.unique(target, return_inverse=True)[1]
        return places, np.bincount(places, self._weights)

    def _leaks_by_being_filled(self, is_filled: np.ndarray) -> bool:
        """Whether `is_filled` singles out one class, or one number such as a claim of zero."""
        places, totals = self._levels
        n_filled = self._observations @ is_filled
        if min(n_filled, self._observations.sum() - n_filled) < _LEAST_ROWS:
            return False
        shares = totals / totals.sum()
        both = np.bincount(places, self._weights * is_filled) / totals.sum()
        filled = both.sum()
        spread = filled * (1 - filled) * shares * (1 - shares)
        strength = (both - filled * shares) ** 2 / np.maximum(spread, 1e-300)
        # A column that only one class fills may miss some of its rows, as when a reason is not
        # always given. One that is merely empty in part of a class has an ordinary gap.
        is_pure = (filled < 0.5) & (1 - both / filled <= _IMPURITY_LEFT * (1 - shares))
        is_large = shares >= _LARGE_CLASS * (1 - shares.max())
        return bool((is_large & (strength >= np.where(is_pure, _STRONG_IF_PURE, _STRONG))).any())

    def _leaks_by_value(self, values: np.ndarray, is_ordered: bool) -> bool:
        """Whether a column's `values` predict the target almost perfectly."""
        places, totals = self._levels
        if self._observations @ (places != totals.argmax()) < _LEAST_ROWS:
            return False
        groups = np.unique(values, return_inverse=True)[1]
        sizes = np.bincount(groups, self._observations)
        if len(sizes) < 2:
            return False
        if not self._has_classes:
            return self._variance_left(groups, sizes, is_ordered) <= _VARIANCE_LEFT
        return self._errors_left(groups, sizes, is_ordered) <= _ERRORS_LEFT

    def _errors_left(self, groups: np.ndarray, sizes: np.ndarray, is_ordered: bool) -> float:
        """The errors of predicting each group's majority class / those of one constant class.

        Rows with equal values form a group. `groups` is each row's group, in order of value, and
        `sizes` each group's number of observations. A group of one cannot vouch for itself: it is
        right only if a neighbouring group agrees or, if unordered, if it is of the largest class.
        """
        labels, totals = self._levels
        pairs, places = np.unique(groups * len(totals) + labels, return_inverse=True)
        amounts, owners = np.bincount(places, self._weights), pairs // len(totals)
        best = np.lexsort((amounts, owners))[np.bincount(owners).cumsum() - 1]
        answers = pairs[best] % len(totals)
        if is_ordered:
            agrees = answers[1:] == answers[:-1]
            is_foreseen = np.append(agrees, False) | np.append(False, agrees)
        else:
            is_foreseen = answers == totals.argmax()
        right = amounts[best] @ (is_foreseen | (sizes > 1))
        return float((totals.sum() - right) / (totals.sum() - totals.max()))

    def _variance_left(self, groups: np.ndarray, sizes: np.ndarray, is_ordered: bool) -> float:
        """The share of the target's variance that is left within the groups; see `_errors_left`.

        It is measured on ranks, so that a long tail neither hides a leak nor imitates one. A group
        of one is predicted by its neighbours' mean or, if unordered, by the overall mean.
        """
        places, totals = self._levels
        ranks = (totals.cumsum() - totals / 2 - totals.sum() / 2)[places]
        means = np.bincount(groups, self._observations * ranks) / sizes
        within = np.bincount(groups, self._observations * (ranks - means[groups]) ** 2)
        alone = means**2
        if is_ordered:
            beside = np.pad(means, 1, "reflect")
            alone = (means - (beside[2:] + beside[:-2]) / 2) ** 2 / 1.5  # theirs is noisy too
        left = np.where(sizes > 1, within * sizes / np.maximum(sizes - 1, 1), alone)
        return float(left.sum() / (self._observations @ ranks**2))
