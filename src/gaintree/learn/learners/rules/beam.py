"""A beam search for the one short rule that best covers a class at or above a minimum rate.

This serves the option `min_rate`. A hit is a row of that class, and a rule is scored by

    hits - break-even rate × rows covered - penalty for its tests

provided that its shrunk rate reaches the minimum. The search starts from the rule with no tests. At
each step it tries every further test on each rule in the beam, using histograms of binned columns,
and keeps the few most promising results as the next beam. The best rule seen then has its
thresholds refined on the exact values.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from gaintree.learn.growth.thresholds import round_between
from gaintree.learn.learners.rules.rates import Shrinkage
from gaintree.model.condition import CategorySet, Condition, Interval
from gaintree.model.dataset import Dataset, is_missing

N_BINS = 48
"""Bins per column. One more holds what fails every test: missing values and rarer categories."""
WIDTH = 3
"""The beam keeps this many rules by gain, and as many again by how significant their rate is."""
CATEGORY_PENALTY = 0.25
"""The penalty for each category that a test names beyond the first, as a share of a test's."""
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Goal:
    """How rules are scored and limited. Rows and hits are weights, in effective numbers of rows."""

    floor: float
    """The minimum rate of the class, which a rule's shrunk rate must reach."""
    break_even: float
    """The rate of the class at which further rows neither raise nor lower a rule's gain."""
    base_rate: float
    """The rate of the class in the whole table."""
    shrinkage: Shrinkage
    test_penalty: float
    """The penalty for each test, which is subtracted from the gain."""
    least_rows: float
    most_tests: int

    def gain(self, hits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return hits - self.break_even * rows

    def score(self, hits: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        """The gain of rules that have `length` tests.

        It is -inf for a rule whose shrunk rate, or whose weight of rows, is below the minimum.
        """
        expected = self.shrinkage.rates(hits, rows, self.base_rate, length)
        is_allowed = (expected >= self.floor) & (rows >= self.least_rows) & (rows > 0)
        return np.where(is_allowed, self.gain(hits, rows), -inf)


class BeamRule(NamedTuple):
    """A candidate rule: its tests, the indices of the rows that pass them, and their penalty."""

    tests: tuple[Condition, ...]
    rows: np.ndarray
    penalty: float


class RuleFinder:
    """Bins a table once, and then finds the best rule for any subset of its rows.

    The table's target must be 1 for the class and 0 for every other row.
    """

    def __init__(self, table: Dataset) -> None:
        self._table, self._values = table, table.cells.columns
        self._weights = table.row_weights
        self._hits = self._weights * table.target
        columns = table.schema.columns
        self._is_nominal = np.array([c.kind == "category" and not c.ordered for c in columns], bool)
        self._codes = np.empty((table.n_rows, len(columns)), np.uint8)
        self._bins = [self._bin(index) for index in range(len(columns))]

    def _bin(self, index: int) -> np.ndarray:
        """Write a column's bin numbers into `_codes`, and return what each bin stands for.

        For unordered categories, that is the codes of the commonest ones. For any other column, it
        is each bin's greatest value.
        """
        values, column = self._values[index], self._table.schema.columns[index]
        if self._is_nominal[index]:
            sizes = np.bincount(values[values >= 0], minlength=len(column.categories))
            bins = (-sizes).argsort(kind="stable")[:N_BINS]
            code_of = np.full(len(sizes) + 2, N_BINS)
            code_of[bins] = np.arange(len(bins))
            self._codes[:, index] = code_of[values]
            return bins
        is_known = ~is_missing(values)
        bins = np.unique(values[is_known])
        if len(bins) > N_BINS:
            # Half the cuts are quantiles of the class's own rows, so a rare class gets fine bins.
            own, half = values[is_known & (self._table.target == 1)], N_BINS // 2
            samples = (np.sort(each) for each in (values[is_known], own) if len(each))
            ends = [each[np.arange(1, half + 1) * len(each) // half - 1] for each in samples]
            bins = np.unique(np.concatenate(ends))
        self._codes[:, index] = np.where(is_known, bins.searchsorted(values), N_BINS)
        return bins

    def best(self, rows: np.ndarray, goal: Goal) -> tuple[BeamRule, float] | None:
        """The best rule on the rows with these indices, and its score less its penalty.

        Returns None if that is not above zero for any rule found.
        """
        beam, best, best_score = [BeamRule((), rows, 0.0)], None, 0.0
        for length in range(1, goal.most_tests + 1 if len(self._bins) else 0):
            orders, hits, sizes, penalties = map(
                np.stack, zip(*(self._extensions(rule, goal) for rule in beam), strict=True)
            )
            scores = goal.score(hits, sizes, length) - penalties
            if scores.max() > best_score:
                best = next(self._best_extensions(beam, orders, penalties, scores))
                best_score = scores.max()
            # No narrower rule can gain more than one that keeps every hit and nothing else.
            can_win = goal.gain(hits, hits) - penalties - goal.test_penalty > best_score
            rate = self._hits[rows].sum() / self._weights[rows].sum()
            kept: dict[tuple[int, int], BeamRule] = {}
            for ranking in (
                goal.gain(hits, sizes) - penalties,
                (hits - rate * sizes - penalties) / np.sqrt(sizes + 1),
            ):
                room = len(kept) + WIDTH
                ranking[~can_win] = -inf
                for rule in self._best_extensions(beam, orders, penalties, ranking):
                    # The count and sum of the row numbers identify rules with the same rows.
                    kept.setdefault((len(rule.rows), int(rule.rows.sum())), rule)
                    if len(kept) == room:
                        break
            if not (beam := list(kept.values())):
                break
        return best and self._polished(best, rows, goal)

    def _histograms(self, rows: np.ndarray) -> np.ndarray:
        """The weights of the other rows and of the hits, of shape (2, n_columns, N_BINS)."""
        n_columns, weights = len(self._bins), self._table.weights
        size, step = n_columns * (N_BINS + 1), max(1, _CELLS_AT_ONCE // n_columns)
        sums = np.zeros(2 * size)
        for some in (rows[start : start + step] for start in range(0, len(rows), step)):
            keys = self._codes[some] + np.arange(0, size, N_BINS + 1)
            keys += self._table.target[some, None] * size
            each = None if weights is None else weights[some].repeat(n_columns)
            sums += np.bincount(keys.ravel(), each, 2 * size)
        return sums.reshape(2, n_columns, -1)[..., :N_BINS]

    def _extensions(self, rule: BeamRule, goal: Goal) -> tuple[np.ndarray, ...]:
        """Evaluate every test that could be added to a rule.

        A test passes the first k bins of a column in some order. Direction 0 takes the bins in
        increasing order, or unordered categories by decreasing rate of the class. Direction 1 takes
        them in decreasing order.

        Returns four arrays of shape (2, n_columns, N_BINS), indexed by direction, column and k - 1:
        the order of the bins, and the longer rule's hits, weight and penalty. The penalty of a
        useless test is infinite.
        """
        others, hits = self._histograms(rule.rows)
        sizes, nominal = others + hits, self._is_nominal
        orders = np.empty((2, *sizes.shape), np.intp)
        orders[0], orders[1] = np.arange(N_BINS), np.arange(N_BINS)[::-1]
        rates = (hits[nominal] + goal.base_rate) / (sizes[nominal] + 1)
        orders[0, nominal] = np.where(sizes[nominal] > 0, -rates, 1).argsort(kind="stable")
        at = np.arange(len(sizes))[:, None], orders
        # A test is useless if its last bin is empty, or if it passes all the rule's rows. Unordered
        # categories have only the first direction.
        is_useless, taken = sizes[at] == 0, sizes[at].cumsum(axis=-1)
        is_useless[1, nominal] = True
        is_useless |= taken >= self._weights[rule.rows].sum() * (1 - 1e-9)
        penalties = np.where(is_useless, inf, rule.penalty + goal.test_penalty)
        # A set of categories can be worded by those in it or by those outside, whichever are fewer.
        lengths, n_present = np.arange(1, N_BINS + 1), (sizes[nominal] > 0).sum(1, keepdims=True)
        named = np.minimum(lengths, n_present - lengths).clip(1)
        penalties[0, nominal] += CATEGORY_PENALTY * goal.test_penalty * (named - 1)
        return orders, hits[at].cumsum(axis=-1), taken, penalties

    def _best_extensions(
        self, beam: list[BeamRule], orders: np.ndarray, penalties: np.ndarray, scores: np.ndarray
    ) -> Iterator[BeamRule]:
        """Yield longer rules by decreasing score, at most one per beam rule, direction and column.

        The arrays are as in `_extensions`, with a first axis for the rules of the beam.
        """
        lengths, tops = scores.argmax(axis=-1), scores.max(axis=-1)
        for flat in (-tops).argsort(axis=None, kind="stable")[: 4 * WIDTH].tolist():
            place = np.unravel_index(flat, tops.shape)
            if tops[place] == -inf:
                return
            rule, length = beam[place[0]], lengths[place]
            test = self._test(int(place[2]), orders[place][: length + 1], bool(place[1]))
            rows = self._passing([test], rule.rows)
            yield BeamRule((*rule.tests, test), rows, float(penalties[place][length]))

    def _test(self, index: int, taken: np.ndarray, is_falling: bool) -> Condition:
        """The condition on column `index` that passes the bins `taken`."""
        bins, column = self._bins[index], self._table.schema.columns[index]
        if self._is_nominal[index]:
            return CategorySet(index, frozenset(bins[taken].tolist()))
        last = int(taken[-1])
        if is_falling:
            test = Interval(index, low=float(bins[last - 1]) if last else -inf)
        else:
            test = Interval(index, high=float(bins[last]))
        if column.has_categories:
            return CategorySet(
                index, frozenset(filter(test.accepts, range(len(column.categories))))
            )
        return test

    def _passing(self, tests: list[Condition], rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that pass all the tests."""
        for test in tests:
            rows = rows[test.holds(self._values[test.column][rows])]
        return rows

    def _score(self, rows: np.ndarray, goal: Goal, length: int) -> float:
        return float(goal.score(self._hits[rows].sum(), self._weights[rows].sum(), length))

    def _polished(
        self, rule: BeamRule, rows: np.ndarray, goal: Goal
    ) -> tuple[BeamRule, float] | None:
        """Refine and round a rule's thresholds, and drop the tests that later ones made needless.

        `rows` are all the rows being searched. The result is as for `best`.
        """
        tests, penalty = list(rule.tests), rule.penalty
        for test in rule.tests:
            length = len(tests)
            tests.remove(test)
            wider = self._passing(tests, rows)
            if isinstance(test, Interval):
                test = self._refined(test, wider, goal, length)
            with_test = self._score(self._passing([test], wider), goal, length) - goal.test_penalty
            if tests and self._score(wider, goal, length - 1) >= with_test:
                penalty -= goal.test_penalty
            else:
                tests.append(test)
        rows = self._passing(tests, rows)
        score = self._score(rows, goal, len(tests)) - penalty
        return (BeamRule(tuple(tests), rows, penalty), score) if score > 0 else None

    def _refined(self, test: Interval, rows: np.ndarray, goal: Goal, length: int) -> Interval:
        """The test with its best threshold among all the distinct values, not only the bins' ends.

        `rows` are those that pass the rule's other tests, and `length` is its number of tests.
        """
        values = self._values[test.column][rows]
        distinct, places = np.unique(values[values == values], return_inverse=True)
        rows, is_falling = rows[values == values], test.high == inf
        below = [np.bincount(places, each[rows]).cumsum() for each in (self._hits, self._weights)]
        hits, sizes = (each[-1] - each[:-1] if is_falling else each[:-1] for each in below)
        scores = goal.score(hits, sizes, length)
        if not len(scores) or scores.max() < self._score(rows, goal, length):
            return Interval(test.column)  # the test asks only that the value be known
        low, high = distinct[scores.argmax() :][:2]
        cut = round_between(low, high, self._table.schema.columns[test.column].kind)
        return test._replace(low=cut) if is_falling else test._replace(high=cut)
