"""Choosing from a pool the rule list that minimises training errors + penalty × number of rules.

The pool fixes the order of the rules, so a list is a subset of the pool and a default class. The
search is local: it adds the rules that save more errors than the penalty, removes those that no
longer do, and repeats. The penalties are taken from high to low, and each search starts from the
list that the last one found.

Errors and penalties are in units of row weight. Sets of rows are bits, as in `bitsets.py`.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.learn.learners.rules.bitsets import SparseSets
from gaintree.learn.learners.rules.pool import Candidate, Pool, without_each

_DEFAULTS_TRIED = 2
_MAX_SWEEPS = 4


class RuleChoice(NamedTuple):
    """A rule list chosen from a pool."""

    members: tuple[int, ...]
    """The indices of its rules in the pool, in increasing order."""
    default: int
    """The class code for rows that meet no rule."""
    errors: float
    """The weight of the training rows that it misclassifies."""


class ListState(NamedTuple):
    """Two sets of rows for each place in a list, with the default's place last.

    Both have shape (n_rules + 1, n_words). They give the effect of adding or removing a rule at any
    place without running the list again. The list's errors are `unmatched[0] & ~right[0]`.
    """

    unmatched: np.ndarray
    """The rows that meet no earlier rule."""
    right: np.ndarray
    """The rows that would be classified correctly if the list started at this place."""


def list_state(
    covers: np.ndarray, labels: np.ndarray, default: int, of_class: np.ndarray
) -> ListState:
    """The state of the list whose rules cover the rows `covers` and predict the classes `labels`.

    `covers` has shape (n_rules, n_words). `of_class` holds the rows of each class, and has shape
    (n_classes, n_words).
    """
    unmatched = np.empty((len(covers) + 1, of_class.shape[1]), np.uint64)
    unmatched[0], unmatched[1:] = np.bitwise_or.reduce(of_class), ~covers
    np.bitwise_and.accumulate(unmatched, out=unmatched)
    right = np.empty_like(unmatched)
    right[:-1], right[-1] = covers & of_class[labels], of_class[default]
    for place in reversed(range(len(covers))):
        right[place] |= right[place + 1] & ~covers[place]
    return ListState(unmatched, right)


def _state_of(pool: Pool, members: np.ndarray, default: int) -> ListState:
    covers = pool.covers.take(members).dense(pool.of_class.shape[1])
    return list_state(covers, pool.labels[members], default, pool.of_class)


class ListSearch:
    """The local search for one default class. It starts with no rules, and keeps its last list."""

    def __init__(self, pool: Pool, default: int) -> None:
        self._pool, self._default = pool, int(default)
        self._own_class = pool.covers.beside(pool.of_class, pool.labels)
        self._set_members(np.empty(0, np.int64))

    def _set_members(self, members: np.ndarray) -> None:
        self._members, self._state = members, _state_of(self._pool, members, self._default)
        self._gains: np.ndarray | None = None

    def _errors_saved(
        self, covers: SparseSets, own_class: np.ndarray, places: np.ndarray, skip: int
    ) -> np.ndarray:
        """For each rule, how many fewer errors the list makes with it at its place than without it.

        `covers` holds the rules' rows, and `own_class` the rows of their classes, aligned by
        `covers.beside`. `skip` is 0 for rules that would be inserted at `places`, and 1 for rules
        that are there already, whose rows would otherwise go on to the next place.
        """
        taken = covers.words & covers.beside(self._state.unmatched, places)
        was_right = covers.beside(self._state.right, places + skip)
        weigh = self._pool.scale.weigh_sparse
        return weigh(taken & own_class, covers) - weigh(taken & was_right, covers)

    def _disjoint(self, rules: np.ndarray, places: np.ndarray) -> list[int]:
        """Go through `rules` in order, and pick each that shares no row with one picked before.

        Only the rows that reach a rule's place in the list count. Such rules do not affect each
        other, so they can all be added or removed in one step.
        """
        covers = self._pool.covers.take(rules)
        taken = covers.words & covers.beside(self._state.unmatched, places)
        touched, chosen = np.zeros_like(self._state.right[0]), []
        for rule, (start, stop) in zip(
            rules.tolist(), pairwise(covers.start.tolist()), strict=True
        ):
            words, where = taken[start:stop], covers.places[start:stop]
            if not np.count_nonzero(touched[where] & words):
                touched[where] |= words
                chosen.append(rule)
        return chosen

    def _add(self, penalty: float) -> bool:
        """Add disjoint rules that each save more than `penalty`, best first; False if none does."""
        covers = self._pool.covers
        places = self._members.searchsorted(np.arange(len(covers.sizes)))
        if self._gains is None:
            self._gains = self._errors_saved(covers, self._own_class, places, 0)
        useful = (self._gains > penalty).nonzero()[0]
        if len(useful):
            useful = useful[(-self._gains[useful]).argsort(kind="stable")]
            self._set_members(np.union1d(self._members, self._disjoint(useful, places[useful])))
        return len(useful) > 0

    def _saved_by_members(self) -> np.ndarray:
        pool, members = self._pool, self._members
        covers = pool.covers.take(members)
        own_class = covers.beside(pool.of_class, pool.labels[members])
        return self._errors_saved(covers, own_class, np.arange(len(members)), 1)

    def _remove(self, penalty: float) -> None:
        """Remove rules, weakest first, until each one left saves more errors than `penalty`."""
        while len(members := self._members):
            saved = self._saved_by_members()
            useless = (saved <= penalty).nonzero()[0]
            if not len(useless):
                return
            useless = useless[saved[useless].argsort(kind="stable")]
            # A rule may be useless only because another would take over its rows, so those removed
            # together must share no rows at all. Place 0 compares all their rows.
            removed = self._disjoint(members[useless], np.zeros_like(useless))
            self._set_members(np.setdiff1d(members, removed))

    def at_penalty(self, penalty: float) -> RuleChoice:
        """Improve the current list for this penalty per rule, and return it."""
        for _ in range(_MAX_SWEEPS if len(self._pool.candidates) else 0):
            if not self._add(penalty):
                break
            self._remove(penalty)
        return self.choice()

    def keep_at_most(self, members: np.ndarray, count: int) -> RuleChoice:
        """Start from `members`, and remove the rules that save least until `count` are left."""
        self._set_members(members)
        while (excess := len(self._members) - count) > 0:
            weakest = self._saved_by_members().argsort(kind="stable")[: excess // 8 + 1]
            self._set_members(np.delete(self._members, weakest))
        return self.choice()

    def choice(self) -> RuleChoice:
        errors = self._pool.scale.weigh(self._state.unmatched[0] & ~self._state.right[0])
        return RuleChoice(tuple(self._members.tolist()), self._default, float(errors))


def _least_covered_class(pool: Pool) -> list[int]:
    """The class with the most weight that no rule for it covers, in a list; empty if there is none.

    Only the default can classify such rows correctly, as when their values are missing.
    """
    covers, reached = pool.covers, np.zeros_like(pool.of_class)
    np.bitwise_or.at(reached, (pool.labels.repeat(covers.sizes), covers.places), covers.words)
    uncovered = pool.scale.weigh(pool.of_class & ~reached)
    return [int(uncovered.argmax())] if uncovered.any() else []


def choices(pool: Pool, penalties: np.ndarray) -> Iterator[RuleChoice]:
    """Yield the best list found at each penalty per rule. The penalties must be decreasing.

    The two largest classes and the least covered class are each tried as the default.
    """
    totals = pool.scale.weigh(pool.of_class)
    largest = (-totals).argsort(kind="stable")[: min(_DEFAULTS_TRIED, np.count_nonzero(totals))]
    defaults = dict.fromkeys([*largest, *_least_covered_class(pool)])
    searches = [ListSearch(pool, default) for default in defaults]
    for penalty in penalties:
        found = [search.at_penalty(penalty) for search in searches]
        yield min(found, key=lambda choice: choice.errors + penalty * len(choice.members))


def shortened(pool: Pool, choice: RuleChoice, count: int) -> RuleChoice:
    """The list without its weakest rules, so that at most `count` are left."""
    return ListSearch(pool, choice.default).keep_at_most(np.array(choice.members, np.int64), count)


def simplified(pool: Pool, choice: RuleChoice) -> list[Candidate]:
    """The list's rules, without the tests that save no errors at their place in the list.

    A test is often needless because earlier rules take the rows that it would exclude. A rule that
    is left with no rows of its own is dropped.
    """
    members, weigh = choice.members, pool.scale.weigh
    state = _state_of(pool, np.array(members, np.int64), choice.default)
    unmatched, rules = state.unmatched[0], []
    for place, member in enumerate(members):
        label, tests = pool.candidates[member]
        own_class, right = pool.of_class[label], state.right[place + 1]
        taken = np.bitwise_and.reduce(pool.passing[list(tests)]) & unmatched
        while len(tests) > 1:
            wider = without_each(pool.passing[list(tests)], unmatched)
            gains = weigh(wider & ~taken & own_class) - weigh(wider & ~taken & right)
            dropped = int(gains.argmax())
            if gains[dropped] < 0:
                break
            tests, taken = tests[:dropped] + tests[dropped + 1 :], wider[dropped]
        if taken.any():
            rules.append((label, tests))
            unmatched = unmatched & ~taken
    return rules
