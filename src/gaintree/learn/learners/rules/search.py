"""Choosing from a pool the ordered list with the fewest errors plus a price per rule."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.learn.learners.rules.bitsets import SparseSets
from gaintree.learn.learners.rules.pool import Draft, Pool, without_each

_DEFAULTS_TRIED = 2
_MAX_SWEEPS = 4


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


def standing_of(pool: Pool, members: np.ndarray, default: int) -> Standing:
    covers = pool.covers.take(members).dense(pool.of_class.shape[1])
    return standing(covers, pool.labels[members], default, pool.of_class)


class ListSearch:
    """Climbs from the bare default, adding and removing rules as the price falls."""

    def __init__(self, pool: Pool, default: int) -> None:
        self._pool, self._default = pool, int(default)
        self._own_class = pool.covers.beside(pool.of_class, pool.labels)
        self._settle(np.empty(0, np.int64))

    def _settle(self, members: np.ndarray) -> None:
        self._members, self._now = members, standing_of(self._pool, members, self._default)
        self._gains: np.ndarray | None = None

    def _worth(
        self, covers: SparseSets, own_class: np.ndarray, places: np.ndarray, skip: int
    ) -> np.ndarray:
        """The errors that rules save at these places, against the list `skip` places further on."""
        taken = covers.words & covers.beside(self._now.unmatched, places)
        was_right = covers.beside(self._now.right, places + skip)
        weigh = self._pool.scale.weigh_sparse
        return weigh(taken & own_class, covers) - weigh(taken & was_right, covers)

    def _apart(self, rules: np.ndarray, places: np.ndarray) -> list[int]:
        """Those of the rules, taken in turn, that can change together as they share no rows."""
        covers = self._pool.covers.take(rules)
        taken = covers.words & covers.beside(self._now.unmatched, places)
        touched, chosen = np.zeros_like(self._now.right[0]), []
        for rule, (start, stop) in zip(
            rules.tolist(), pairwise(covers.start.tolist()), strict=True
        ):
            words, where = taken[start:stop], covers.places[start:stop]
            if not np.count_nonzero(touched[where] & words):
                touched[where] |= words
                chosen.append(rule)
        return chosen

    def _add(self, price: float) -> bool:
        covers = self._pool.covers
        places = self._members.searchsorted(np.arange(len(covers.sizes)))
        if self._gains is None:
            self._gains = self._worth(covers, self._own_class, places, 0)
        hopeful = (self._gains > price).nonzero()[0]
        if len(hopeful):
            hopeful = hopeful[(-self._gains[hopeful]).argsort(kind="stable")]
            self._settle(np.union1d(self._members, self._apart(hopeful, places[hopeful])))
        return len(hopeful) > 0

    def _members_worth(self) -> np.ndarray:
        pool, members = self._pool, self._members
        covers = pool.covers.take(members)
        own_class = covers.beside(pool.of_class, pool.labels[members])
        return self._worth(covers, own_class, np.arange(len(members)), 1)

    def _remove(self, price: float) -> None:
        while len(members := self._members):
            worth = self._members_worth()
            idle = (worth <= price).nonzero()[0]
            if not len(idle):
                return
            idle = idle[worth[idle].argsort(kind="stable")]
            # Whole covers must be apart here: one rule may be idle only because another backs it.
            self._settle(np.setdiff1d(members, self._apart(members[idle], np.zeros_like(idle))))

    def at_price(self, price: float) -> Choice:
        for _ in range(_MAX_SWEEPS if len(self._pool.drafts) else 0):
            if not self._add(price):
                break
            self._remove(price)
        return self.choice()

    def keep_at_most(self, members: np.ndarray, count: int) -> Choice:
        self._settle(members)
        while (excess := len(self._members) - count) > 0:
            weakest = self._members_worth().argsort(kind="stable")[: excess // 8 + 1]
            self._settle(np.delete(self._members, weakest))
        return self.choice()

    def choice(self) -> Choice:
        errors = self._pool.scale.weigh(self._now.unmatched[0] & ~self._now.right[0])
        return Choice(tuple(self._members.tolist()), self._default, float(errors))


def _out_of_reach(pool: Pool) -> list[int]:
    """The class with most rows that no rule answers rightly, as where its values are missing."""
    covers, reached = pool.covers, np.zeros_like(pool.of_class)
    np.bitwise_or.at(reached, (pool.labels.repeat(covers.sizes), covers.places), covers.words)
    left = pool.scale.weigh(pool.of_class & ~reached)
    return [int(left.argmax())] if left.any() else []


def choices(pool: Pool, prices: np.ndarray) -> Iterator[Choice]:
    """The best list at each of these falling prices, trying the largest classes as default."""
    totals = pool.scale.weigh(pool.of_class)
    defaults = (-totals).argsort(kind="stable")[: min(_DEFAULTS_TRIED, np.count_nonzero(totals))]
    searches = [
        ListSearch(pool, default) for default in dict.fromkeys([*defaults, *_out_of_reach(pool)])
    ]
    for price in prices:
        found = [search.at_price(price) for search in searches]
        yield min(found, key=lambda choice: choice.errors + price * len(choice.members))


def shortened(pool: Pool, choice: Choice, count: int) -> Choice:
    """The list without its weakest rules, so that at most `count` are left."""
    return ListSearch(pool, choice.default).keep_at_most(np.array(choice.members, np.int64), count)


def simplified(pool: Pool, choice: Choice) -> list[Draft]:
    """Drop each test that, in its place in the list, saves no errors."""
    members, weigh = choice.members, pool.scale.weigh
    now = standing_of(pool, np.array(members, np.int64), choice.default)
    unmatched, drafts = now.unmatched[0], []
    for place, member in enumerate(members):
        label, tests = pool.drafts[member]
        own_class, right = pool.of_class[label], now.right[place + 1]
        taken = np.bitwise_and.reduce(pool.passing[list(tests)]) & unmatched
        while len(tests) > 1:
            wider = without_each(pool.passing[list(tests)], unmatched)
            gains = weigh(wider & ~taken & own_class) - weigh(wider & ~taken & right)
            dropped = int(gains.argmax())
            if gains[dropped] < 0:
                break
            tests, taken = tests[:dropped] + tests[dropped + 1 :], wider[dropped]
        if taken.any():
            drafts.append((label, tests))
            unmatched = unmatched & ~taken
    return drafts
