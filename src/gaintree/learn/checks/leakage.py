"""Columns that give the answer away, as those do that were recorded after the outcome.

Each is judged alone, on a sample, by how well a row's answer follows from the other rows that
have its value or, failing those, the nearest values.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from gaintree.learn.checks.leaking_pairs import leaking_pair, pair_candidates
from gaintree.learn.rows.repeats import find_repeats
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE
from gaintree.model.cautions import Caution
from gaintree.model.dataset import Dataset, is_missing

_ROWS_SAMPLED, _LEAST_PER_CLASS = 3000, 10
_SPARSE = 0.1
_LEAST_ROWS = 10  # that a column must set apart, or chance could have done it
_ERRORS_LEFT, _VARIANCE_LEFT = 0.05, 0.02
_STRONG, _STRONG_IF_PURE = 0.8, 0.4  # squared correlations of being filled with a class
_IMPURITY_LEFT = 0.02
_LARGE_CLASS = 0.15  # of the rows outside the largest: one class of twenty is not the answer
_JUDGED_BY_VALUE = 3
"""Of a model's columns, the first so many: a learner takes such a column at once."""


def sampling_rates(sizes: np.ndarray) -> np.ndarray:
    """Per class, or in one entry for numbers. Rare classes are kept whole."""
    each = max(_ROWS_SAMPLED / np.count_nonzero(sizes), _LEAST_PER_CLASS)
    return np.minimum(each / np.maximum(sizes, 1), 1.0)


def sampled_rows(target: np.ndarray, rates: np.ndarray) -> np.ndarray:
    random, most = np.random.default_rng(len(target)), rates.max()
    if most >= _SPARSE:
        rows = np.arange(len(target))
    else:  # it is quicker to draw the gaps between rows than a chance for each
        rows = random.geometric(most, int(2 * most * len(target)) + 64).cumsum() - 1
        rows, rates = rows[rows < len(target)], rates / most
    chances = random.random(len(rows), np.float32)
    return rows[chances < (rates.astype(np.float32)[target[rows]] if len(rates) > 1 else rates)]


def class_sizes(target: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(target, minlength=n_classes) if n_classes else np.array([len(target)])


def find_leaks(rows: Dataset, suspects: Sequence[int] | None = None) -> list[Caution]:
    """`suspects` are a model's columns, from the top down. The rest are judged if one leaks.

    Pairs are sought only among the suspects, since a wide table has too many to try.
    """
    rates = np.ones(max(len(rows.schema.classes), 1))
    if rows.n_rows > _ROWS_SAMPLED:
        rates = sampling_rates(class_sizes(rows.target, len(rows.schema.classes)))
        rows = rows.take(sampled_rows(rows.target, rates))
    candidates = pair_candidates(rows.schema, suspects or ())
    return leaks_in_sample(rows, rates, suspects) + leaking_pair(rows, rates, candidates)


def leaks_in_sample(
    rows: Dataset, rates: np.ndarray, suspects: Sequence[int] | None
) -> list[Caution]:
    everything = range(len(rows.schema.columns))
    if len(everything) < 2:  # leaving it out would leave nothing
        return []
    if rows.weights is not None:
        rows = rows.take(rows.weights.nonzero()[0])
    elif suspects is not None:
        # Copies only flatter a column, so the work of finding them can wait for a suspicion.
        first_look = _Sample(rows, np.ones(rows.n_rows), rates)
        if not first_look.leaks(suspects, _JUDGED_BY_VALUE):
            return []
    if not rows.n_rows:
        return []
    repeats = find_repeats(rows)
    sample = _Sample(rows.take(repeats.first), repeats.draws.astype(np.float64), rates)
    if suspects is not None and not sample.leaks(suspects, _JUDGED_BY_VALUE):
        return []
    return sample.leaks(everything, len(everything))


class _Sample:
    def __init__(self, rows: Dataset, draws: np.ndarray, rates: np.ndarray) -> None:
        """`draws` are the observations that each row is, and `rates` the sampling rates."""
        self._rows, self._draws = rows, draws
        self._has_classes = rows.schema.target_kind.has_classes
        self._weights = draws / rates[rows.target] if self._has_classes else draws

    def leaks(self, columns: Iterable[int], n_by_value: int) -> list[Caution]:
        if self._draws.sum() < MIN_ROWS_TO_VALIDATE:
            return []
        found = []
        for place, index in enumerate(columns):
            column, values = self._rows.schema.columns[index], self._rows.cells.columns[index]
            is_filled = ~is_missing(values)
            if not is_filled.all() and self._tells_by_being_filled(is_filled):
                found.append(Caution("filled", column.name))
            elif place < n_by_value and self._tells_by_value(values, not column.has_categories):
                found.append(Caution("leak", column.name))
        return found

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the distinct targets, and the weight of each of those."""
        target = self._rows.target
        places = target if self._has_classes else np.unique(target, return_inverse=True)[1]
        return places, np.bincount(places, self._weights)

    def _tells_by_being_filled(self, is_filled: np.ndarray) -> bool:
        """Whether that marks out one class; or one number, such as a claim of zero."""
        places, totals = self._levels
        n_filled = self._draws @ is_filled
        if min(n_filled, self._draws.sum() - n_filled) < _LEAST_ROWS:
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

    def _tells_by_value(self, values: np.ndarray, is_ordered: bool) -> bool:
        places, totals = self._levels
        if self._draws @ (places != totals.argmax()) < _LEAST_ROWS:
            return False
        groups = np.unique(values, return_inverse=True)[1]
        sizes = np.bincount(groups, self._draws)
        if len(sizes) < 2:
            return False
        if not self._has_classes:
            return self._variance_left(groups, sizes, is_ordered) <= _VARIANCE_LEFT
        return self._errors_left(groups, sizes, is_ordered) <= _ERRORS_LEFT

    def _errors_left(self, groups: np.ndarray, sizes: np.ndarray, is_ordered: bool) -> float:
        """As a share of those of answering the largest class."""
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
        """Of the target's ranks, so that a long tail neither hides a leak nor feigns one."""
        places, totals = self._levels
        ranks = (totals.cumsum() - totals / 2 - totals.sum() / 2)[places]
        means = np.bincount(groups, self._draws * ranks) / sizes
        within = np.bincount(groups, self._draws * (ranks - means[groups]) ** 2)
        alone = means**2
        if is_ordered:
            beside = np.pad(means, 1, "reflect")
            alone = (means - (beside[2:] + beside[:-2]) / 2) ** 2 / 1.5  # theirs is noisy too
        left = np.where(sizes > 1, within * sizes / np.maximum(sizes - 1, 1), alone)
        return float(left.sum() / (self._draws @ ranks**2))
