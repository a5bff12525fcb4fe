"""Assigning rows to cross-validation folds.

Folds come from a hash of each row's values and a seed, so they do not depend on the order of the
table. Copies of one observation, as made by a join or by oversampling, stay in one fold: otherwise
a model would be tested on rows that it was trained on.

Equal rows can also be separate observations, as in a table of few categories or of counts, and
those may go to different folds. `Repeats.observations`, from `learn/rows/repeats.py`, says how many
separate observations each distinct row stands for.

With `groups`, a whole group goes to one fold. With `time`, the folds are periods, and each is
tested on a model of the rows before it. `fold_sides` says which rows a fold trains and tests on.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gaintree.learn.rows.repeats import Repeats, find_repeats, salted
from gaintree.model.dataset import Dataset
from gaintree.model.ragged import distinct, spans, starts_of

TESTED_SHARE = 0.5
"""With `time`, this last share of the rows is tested. So no model has under half the table."""
_GROUPS_PER_TESTED = 3


def each_observation(repeats: Repeats) -> tuple[np.ndarray, np.ndarray]:
    """List the separate observations: for each, the index of its distinct row and its own hash."""
    distinct = np.arange(len(repeats.observations)).repeat(repeats.observations)
    _, numbers = spans(np.zeros_like(repeats.observations), repeats.observations)
    return distinct, salted(repeats.hashes[distinct], numbers)


def stratified_folds(target: np.ndarray, hashes: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Stratified folds: a fold number for each row, so that each fold has the same mix of targets.

    The rows are shuffled by their `hashes`, sorted by target, and assigned to the folds in turn.
    """
    shuffled = salted(hashes, seed).argsort()
    is_class = target.dtype.kind == "i"
    # NumPy sorts 16-bit integers by radix sort, which is faster.
    keys = target[shuffled].astype(np.int16) if is_class else target[shuffled]
    folds = np.empty(len(target), np.int32)
    folds[shuffled[keys.argsort(kind="stable")]] = np.arange(len(target)) % n_folds
    return folds


def folds_by_hash(hashes: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold number for each row, from its hash alone.

    This is not stratified. It is for tables so large that chance balances the folds well enough.
    """
    return ((salted(hashes, seed) >> np.uint64(32)) % np.uint64(n_folds)).astype(np.int32)


def is_sampled(hashes: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Mark a random sample of about `share` of the rows.

    It reads other bits of the hash than `folds_by_hash` does, so the sample spans all the folds.
    """
    return np.asarray(salted(hashes, seed).astype(np.uint32) < share * 2**32)


def assign_folds(
    dataset: Dataset, n_folds: int, seed: int, repeats: Repeats | None = None
) -> np.ndarray:
    """A stratified fold number for each row of `dataset`, without dividing any row's weight.

    Equal rows are shared evenly among the separate observations that they stand for. With fewer
    observations than `n_folds`, some folds are empty. `repeats` is `find_repeats(dataset)`, if that
    is known already.
    """
    repeats = repeats or find_repeats(dataset)
    group, sizes = repeats.group, np.bincount(repeats.group)
    repeats = repeats._replace(observations=np.minimum(repeats.observations, sizes))
    distinct, hashes = each_observation(repeats)
    folds = stratified_folds(dataset.target[repeats.first[distinct]], hashes, n_folds, seed)
    # If no row repeats, each row is one observation.
    if len(sizes) == len(group):
        return folds[group]
    order = np.lexsort((group,) if dataset.weights is None else (dataset.weights, group))
    place = np.empty(len(group), np.int64)  # each row's rank among the rows equal to it
    place[order] = spans(np.zeros_like(sizes), sizes)[1]
    return folds[
        starts_of(repeats.observations)[group] + place * repeats.observations[group] // sizes[group]
    ]


def divide_counts(repeats: Repeats, n_folds: int, seed: int) -> tuple[np.ndarray, ...]:
    """Divide each distinct row's observations among the folds at random, without listing them.

    Returns three arrays with an entry for each piece, which is one distinct row's part of one fold:
    the index of the distinct row, the fold, and the piece's share of that row's observations.
    """
    many = (repeats.observations > 1).nonzero()[0]
    once = (repeats.observations == 1).nonzero()[0]
    counts = np.random.default_rng(seed).multinomial(
        repeats.observations[many], [1 / n_folds] * n_folds
    )
    places, folds = counts.nonzero()
    return (
        np.concatenate([once, many[places]]),
        np.concatenate([folds_by_hash(repeats.hashes[once], n_folds, seed), folds]),
        np.concatenate(
            [np.ones(len(once)), counts[places, folds] / repeats.observations[many[places]]]
        ),
    )


def dependent_folds(rows: Dataset, n_folds: int, seed: int) -> np.ndarray:
    """A fold number for each of some rows that have groups or time. Some folds may be empty."""
    if "time" in rows.extras:
        return periods_of(rows.extras["time"], period_starts(rows.extras["time"], n_folds))
    keys, places = distinct(rows.extras["groups"])
    means = np.bincount(places, rows.target) / np.bincount(places)
    return stratified_folds(means, keys.astype(np.uint64), n_folds, seed)[places]


def period_starts(time: np.ndarray, n_periods: int, share: float = TESTED_SHARE) -> np.ndarray:
    """The first time of each period, rising. Together they hold about the last `share` of the rows.

    Rows of one time are never divided, so there may be fewer periods, or none for a single time.
    """
    rising = np.sort(time)
    places = len(time) * (1 - share * np.arange(n_periods, 0, -1) / n_periods)
    second = rising.searchsorted(rising[0], side="right")
    if second == len(time):
        return np.empty(0)
    return np.unique(rising[np.rint(places).astype(int).clip(second, len(time) - 1)])


def periods_of(time: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each row's fold, counted back from the latest period, which is fold 0.

    The rows before the first period get the highest number, and are never tested.
    """
    return (len(starts) - starts.searchsorted(time, side="right")).astype(np.int32)


def fold_sides(
    extras: Mapping[str, np.ndarray],
    folds: np.ndarray,
    held_out: Any,
    seed: int,
    is_part: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the training and the test rows, when one fold or an array of them is held out.

    With both groups and time, a group may have rows on both sides. One in three of those groups is
    then tested, without its earlier rows, and the others are trained on, without their later ones.
    One part of a table cannot see which groups those are, and so treats all its groups that way.
    """
    is_test = np.isin(folds, held_out)
    if "time" not in extras:
        return ~is_test, is_test
    is_training = folds > np.max(held_out)
    if "groups" in extras:
        keys, places = distinct(extras["groups"])
        on_both = is_part or (np.bincount(places, is_training) * np.bincount(places, is_test) > 0)
        turns = folds_by_hash(keys.astype(np.uint64), _GROUPS_PER_TESTED, seed)
        is_tested = turns == np.max(held_out) % _GROUPS_PER_TESTED
        is_training &= ~(on_both & is_tested)[places]
        is_test &= ~(on_both & ~is_tested)[places]
    return is_training, is_test
