"""Choosing from a pool the ordered list with the fewest errors plus a price per rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaintree.learn.rowsets import Scale
from gaintree.learn.rule_pool import Draft, Pool, without_each

TEST_PRICE = 0.0
_MAX_SWEEPS = 4
_WORDS_AT_ONCE = 1 << 16


class Choice(NamedTuple):
    members: tuple[int, ...]
    """Places in the pool, rising."""
    default: int
    errors: float


class Standing(NamedTuple):
    """For each place in a list, and one past its end, two sets of rows."""

    unmatched: np.ndarray
    """Those that no earlier rule takes."""
    right: np.ndarray
    """Those that the list answers rightly if it starts there."""


def standing(
    covers: np.ndarray, labels: np.ndarray, default: int, of_class: np.ndarray
) -> Standing:
    unmatched = np.empty((len(covers) + 1, of_class.shape[1]), np.uint64)
    unmatched[0], unmatched[1:] = np.bitwise_or.reduce(of_class), ~covers
    np.bitwise_and.accumulate(unmatched, out=unmatched)
    right = np.empty_like(unmatched)
    right[:-1], right[-1] = covers & of_class[labels], of_class[default]
    for place in reversed(range(len(covers))):
        right[place] |= right[place + 1] & ~covers[place]
    return Standing(unmatched, right)


def _gains(scale: Scale, taken: np.ndarray, own_class: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The errors saved by answering a class for some rows, of which `right` were right anyway."""
    return scale.weigh(taken & own_class) - scale.weigh(taken & right)


class Search:
    """Climbs from the bare default, adding and removing rules as the price falls."""

    def __init__(self, pool: Pool, default: int) -> None:
        self._pool, self._default = pool, default
        self._extra = TEST_PRICE * np.array([len(tests) for _, tests in pool.drafts])
        self._settle(np.empty(0, np.int64))

    def _settle(self, members: np.ndarray) -> None:
        pool = self._pool
        self._members, self._pool_gains = members, None
        self._now = standing(
            pool.covers[members], pool.labels[members], self._default, pool.of_class
        )

    def _worth(
        self, rules: np.ndarray | slice, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        pool = self._pool
        taken = pool.covers[rules] & self._now.unmatched[before]
        gains = _gains(pool.scale, taken, pool.of_class[pool.labels[rules]], self._now.right[after])
        return gains - self._extra[rules]

    def _apart(self, rules: np.ndarray, places: np.ndarray) -> list[int]:
        """Those of the rules, taken in turn, that can change together as they share no rows."""
        touched, chosen = np.zeros_like(self._now.right[0]), []
        for rule, place in zip(rules.tolist(), places.tolist(), strict=True):
            taken = self._pool.covers[rule] & self._now.unmatched[place]
            if not (taken & touched).any():
                touched |= taken
                chosen.append(rule)
        return chosen

    def _add(self, price: float) -> bool:
        n_rules, n_words = self._pool.covers.shape
        places = self._members.searchsorted(np.arange(n_rules))
        if self._pool_gains is None:
            step = max(1, _WORDS_AT_ONCE // n_words)
            batches = [slice(start, start + step) for start in range(0, n_rules, step)]
            self._pool_gains = np.concatenate(
                [self._worth(b, places[b], places[b]) for b in batches]
            )
        gains = self._pool_gains
        hopeful = (gains > price).nonzero()[0]
        hopeful = hopeful[(-gains[hopeful]).argsort(kind="stable")]
        if len(hopeful):
            self._settle(np.union1d(self._members, self._apart(hopeful, places[hopeful])))
        return len(hopeful) > 0

    def _remove(self, price: float) -> None:
        while len(self._members):
            places = np.arange(len(self._members))
            worth = self._worth(self._members, places, places + 1)
            idle = (worth <= price).nonzero()[0]
            if not len(idle):
                return
            idle = idle[worth[idle].argsort(kind="stable")]
            # Whole covers must be apart here: one rule may be idle only because another backs it.
            dropped = self._apart(self._members[idle], np.zeros_like(idle))
            self._settle(np.setdiff1d(self._members, dropped))

    def at_price(self, price: float) -> Choice:
        for _ in range(_MAX_SWEEPS if len(self._pool.drafts) else 0):
            if not self._add(price):
                break
            self._remove(price)
        errors = self._pool.scale.weigh(self._now.unmatched[0] & ~self._now.right[0])
        return Choice(tuple(self._members.tolist()), self._default, float(errors))


def choices(pool: Pool, prices: np.ndarray, n_defaults: int) -> Iterator[Choice]:
    """The best list found at each of these falling prices, trying the largest classes as default."""
    totals = pool.scale.weigh(pool.of_class)
    defaults = (-totals).argsort(kind="stable")[: min(n_defaults, np.count_nonzero(totals))]
    searches = [Search(pool, default) for default in defaults.tolist()]
    for price in prices:
        found = [search.at_price(price) for search in searches]
        yield min(found, key=lambda choice: choice.errors + price * len(choice.members))


def simplified(pool: Pool, choice: Choice) -> list[Draft]:
    """Drop each test that, in its place in the list, saves no errors."""
    members, scale = list(choice.members), pool.scale
    now = standing(pool.covers[members], pool.labels[members], choice.default, pool.of_class)
    unmatched, drafts = now.unmatched[0], []
    for place, member in enumerate(members):
        label, tests = pool.drafts[member]
        own_class, right = pool.of_class[label], now.right[place + 1]
        taken = pool.covers[member] & unmatched
        while len(tests) > 1:
            wider = without_each(pool.passing[list(tests)], unmatched)
            gains = _gains(scale, wider & ~taken, own_class, right)
            dropped = int(gains.argmax())
            if gains[dropped] < 0:
                break
            tests, taken = tests[:dropped] + tests[dropped + 1 :], wider[dropped]
        if taken.any():
            drafts.append((label, tests))
            unmatched = unmatched & ~taken
    return drafts
