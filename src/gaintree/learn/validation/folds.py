"""Dealing rows into folds: whatever their order, and with the copies of a row together."""

import numpy as np

from gaintree.learn.rows.repeats import Repeats, find_repeats, salted
from gaintree.model.dataset import Dataset
from gaintree.model.ragged import spans, starts_of


def each_draw(repeats: Repeats) -> tuple[np.ndarray, np.ndarray]:
    """Per separate observation: its distinct row, and a hash of its own."""
    distinct = np.arange(len(repeats.draws)).repeat(repeats.draws)
    _, numbers = spans(np.zeros_like(repeats.draws), repeats.draws)
    return distinct, salted(repeats.hashes[distinct], numbers)


def deal_like_cards(target: np.ndarray, hashes: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold for each row, so that every fold has the same mix of targets."""
    shuffled = salted(hashes, seed).argsort()
    is_class = target.dtype.kind == "i"
    keys = target[shuffled].astype(np.int16) if is_class else target[shuffled]  # for a radix sort
    folds = np.empty(len(target), np.int32)
    folds[shuffled[keys.argsort(kind="stable")]] = np.arange(len(target)) % n_folds
    return folds


def deal_by_hash(hashes: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """For a table so large that chance mixes the folds well enough."""
    return ((salted(hashes, seed) >> np.uint64(32)) % np.uint64(n_folds)).astype(np.int32)


def is_drawn(hashes: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Mark about this share of the rows, by other bits than `deal_by_hash` reads."""
    return np.asarray(salted(hashes, seed).astype(np.uint32) < share * 2**32)


def deal_rows(
    dataset: Dataset, n_folds: int, seed: int, repeats: Repeats | None = None
) -> np.ndarray:
    """A fold for each row as it stands. With too few separate rows, there are fewer folds."""
    repeats = repeats or find_repeats(dataset)
    group, sizes = repeats.group, np.bincount(repeats.group)
    repeats = repeats._replace(draws=np.minimum(repeats.draws, sizes))
    distinct, hashes = each_draw(repeats)
    folds = deal_like_cards(dataset.target[repeats.first[distinct]], hashes, n_folds, seed)
    if len(sizes) == len(group):
        return folds[group]
    order = np.lexsort((group,) if dataset.weights is None else (dataset.weights, group))
    place = np.empty(len(group), np.int64)  # among its equals
    place[order] = spans(np.zeros_like(sizes), sizes)[1]
    return folds[starts_of(repeats.draws)[group] + place * repeats.draws[group] // sizes[group]]


def deal_counts(repeats: Repeats, n_folds: int, seed: int) -> tuple[np.ndarray, ...]:
    """Divide each distinct row's observations by chance. Per piece: its row, fold and share."""
    many = (repeats.draws > 1).nonzero()[0]
    once = (repeats.draws == 1).nonzero()[0]
    dealt = np.random.default_rng(seed).multinomial(repeats.draws[many], [1 / n_folds] * n_folds)
    places, folds = dealt.nonzero()
    return (
        np.concatenate([once, many[places]]),
        np.concatenate([deal_by_hash(repeats.hashes[once], n_folds, seed), folds]),
        np.concatenate([np.ones(len(once)), dealt[places, folds] / repeats.draws[many[places]]]),
    )
