"""Finding the one short rule that adds most rows of a class, while its rate stays above a floor."""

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
"""Per column. One more holds the values that fail every test."""
WIDTH = 3
"""Drafts kept at each length by their gain, and as many by how far they stand out."""
SET_PRICE = 0.25
"""For each further category that a test must name, as a share of the price of a test."""
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Goal:
    """What makes a rule worth having. Amounts are in rows of evidence."""

    floor: float
    break_even: float
    """The rate at which further rows add nothing to a rule."""
    base_rate: float
    shrinkage: Shrinkage
    test_price: float
    least_rows: float
    most_tests: int

    def gain(self, hits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return hits - self.break_even * rows

    def merit(self, hits: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        """The gain, of those rules that can be expected to hold."""
        expected = self.shrinkage.rates(hits, rows, self.base_rate, length)
        is_fit = (expected >= self.floor) & (rows >= self.least_rows) & (rows > 0)
        return np.where(is_fit, self.gain(hits, rows), -inf)


class Draft(NamedTuple):
    tests: tuple[Condition, ...]
    rows: np.ndarray
    price: float


class RuleFinder:
    """A beam search over binned columns. The target is 1 for the class and otherwise 0."""

    def __init__(self, table: Dataset) -> None:
        self._table, self._values = table, table.cells.columns
        self._weights = table.row_weights
        self._hits = self._weights * table.target
        columns = table.schema.columns
        self._is_nominal = np.array([c.kind == "category" and not c.ordered for c in columns], bool)
        self._codes = np.empty((table.n_rows, len(columns)), np.uint8)
        self._bins = [self._bin(index) for index in range(len(columns))]

    def _bin(self, index: int) -> np.ndarray:
        """Fill in a column's codes. Returns its commonest categories, or its bins' upper ends."""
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
        if len(bins) > N_BINS:  # half the cuts go where the class is, however rare
            own, half = values[is_known & (self._table.target == 1)], N_BINS // 2
            samples = (np.sort(each) for each in (values[is_known], own) if len(each))
            ends = [each[np.arange(1, half + 1) * len(each) // half - 1] for each in samples]
            bins = np.unique(np.concatenate(ends))
        self._codes[:, index] = np.where(is_known, bins.searchsorted(values), N_BINS)
        return bins

    def best(self, rows: np.ndarray, goal: Goal) -> tuple[Draft, float] | None:
        """The best rule among these rows, with its merit less its price."""
        beam, best, greatest = [Draft((), rows, 0.0)], None, 0.0
        for length in range(1, goal.most_tests + 1 if len(self._bins) else 0):
            orders, hits, sizes, prices = map(
                np.stack, zip(*(self._extensions(draft, goal) for draft in beam), strict=True)
            )
            merits = goal.merit(hits, sizes, length) - prices
            if merits.max() > greatest:
                best, greatest = next(self._drafts(beam, orders, prices, merits)), merits.max()
            # No narrower rule can gain more than one that keeps every hit and nothing else.
            has_hope = goal.gain(hits, hits) - prices - goal.test_price > greatest
            rate = self._hits[rows].sum() / self._weights[rows].sum()
            kept: dict[tuple[int, int], Draft] = {}
            for scores in (
                goal.gain(hits, sizes) - prices,
                (hits - rate * sizes - prices) / np.sqrt(sizes + 1),
            ):
                room = len(kept) + WIDTH
                for draft in self._drafts(beam, orders, prices, np.where(has_hope, scores, -inf)):
                    kept.setdefault((len(draft.rows), int(draft.rows.sum())), draft)
                    if len(kept) == room:
                        break
            if not (beam := list(kept.values())):
                break
        return best and self._polished(best, rows, goal)

    def _histograms(self, rows: np.ndarray) -> np.ndarray:
        """The weight of other rows and of hits, by column and bin."""
        n_columns, weights = len(self._bins), self._table.weights
        size, step = n_columns * (N_BINS + 1), max(1, _CELLS_AT_ONCE // n_columns)
        sums = np.zeros(2 * size)
        for some in (rows[start : start + step] for start in range(0, len(rows), step)):
            keys = self._codes[some] + np.arange(0, size, N_BINS + 1)
            keys += self._table.target[some, None] * size
            each = None if weights is None else weights[some].repeat(n_columns)
            sums += np.bincount(keys.ravel(), each, 2 * size)
        return sums.reshape(2, n_columns, -1)[..., :N_BINS]

    def _extensions(self, draft: Draft, goal: Goal) -> tuple[np.ndarray, ...]:
        """Every further test takes the first bins of some order: rising, falling, or by rate.

        Returns those orders, and each test's hits, rows and price, by direction, column and length.
        """
        others, hits = self._histograms(draft.rows)
        sizes, nominal = others + hits, self._is_nominal
        orders = np.empty((2, *sizes.shape), np.intp)
        orders[0], orders[1] = np.arange(N_BINS), np.arange(N_BINS)[::-1]
        rates = (hits[nominal] + goal.base_rate) / (sizes[nominal] + 1)
        orders[0, nominal] = np.where(sizes[nominal] > 0, -rates, 1).argsort(kind="stable")
        at = np.arange(len(sizes))[:, None], orders
        is_idle, taken = sizes[at] == 0, sizes[at].cumsum(axis=-1)
        is_idle[1, nominal] = True
        is_idle |= taken >= self._weights[draft.rows].sum() * (1 - 1e-9)
        prices = np.where(is_idle, inf, draft.price + goal.test_price)
        lengths, n_present = np.arange(1, N_BINS + 1), (sizes[nominal] > 0).sum(1, keepdims=True)
        named = np.minimum(lengths, n_present - lengths).clip(1)
        prices[0, nominal] += SET_PRICE * goal.test_price * (named - 1)
        return orders, hits[at].cumsum(axis=-1), taken, prices

    def _drafts(
        self, beam: list[Draft], orders: np.ndarray, prices: np.ndarray, scores: np.ndarray
    ) -> Iterator[Draft]:
        """From the best down, one for each draft, direction and column."""
        lengths, tops = scores.argmax(axis=-1), scores.max(axis=-1)
        for flat in (-tops).argsort(axis=None, kind="stable")[: 4 * WIDTH].tolist():
            place = np.unravel_index(flat, tops.shape)
            if tops[place] == -inf:
                return
            draft, length = beam[place[0]], lengths[place]
            test = self._test(int(place[2]), orders[place][: length + 1], bool(place[1]))
            rows = draft.rows[test.holds(self._values[test.column][draft.rows])]
            yield Draft((*draft.tests, test), rows, float(prices[place][length]))

    def _test(self, index: int, taken: np.ndarray, is_falling: bool) -> Condition:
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

    def _meeting(self, tests: list[Condition], rows: np.ndarray) -> np.ndarray:
        for test in tests:
            rows = rows[test.holds(self._values[test.column][rows])]
        return rows

    def _merit(self, rows: np.ndarray, goal: Goal, length: int) -> float:
        return float(goal.merit(self._hits[rows].sum(), self._weights[rows].sum(), length))

    def _polished(self, draft: Draft, rows: np.ndarray, goal: Goal) -> tuple[Draft, float] | None:
        """Without the tests that later ones made needless, and with exact, round thresholds."""
        tests, price = list(draft.tests), draft.price
        for test in draft.tests:
            length = len(tests)
            tests.remove(test)
            wider = self._meeting(tests, rows)
            if isinstance(test, Interval):
                test = self._exact(test, wider, goal, length)
            worth = self._merit(self._meeting([test], wider), goal, length) - goal.test_price
            if tests and self._merit(wider, goal, length - 1) >= worth:
                price -= goal.test_price
            else:
                tests.append(test)
        rows = self._meeting(tests, rows)
        merit = self._merit(rows, goal, len(tests)) - price
        return (Draft(tuple(tests), rows, price), merit) if merit > 0 else None

    def _exact(self, test: Interval, rows: np.ndarray, goal: Goal, length: int) -> Interval:
        values = self._values[test.column][rows]
        distinct, places = np.unique(values[values == values], return_inverse=True)
        rows, is_falling = rows[values == values], test.high == inf
        below = [np.bincount(places, each[rows]).cumsum() for each in (self._hits, self._weights)]
        hits, sizes = (each[-1] - each[:-1] if is_falling else each[:-1] for each in below)
        merits = goal.merit(hits, sizes, length)
        if not len(merits) or merits.max() < self._merit(rows, goal, length):
            return Interval(test.column)  # it asks only that the value be known
        low, high = distinct[merits.argmax() :][:2]
        cut = round_between(low, high, self._table.schema.columns[test.column].kind)
        return test._replace(low=cut) if is_falling else test._replace(high=cut)
