"""Telling whether equal rows are separate observations, or copies of one.

Where few distinct rows are possible, as with a few categorical columns, rows repeat by chance and
each is a real observation. Elsewhere repeats come from a join or from oversampling. Counting those
would overstate the sample size, and put the same row on both sides of a validation split. The test
compares a row's count with the count expected if the columns were independent.

Rows are identified by a hash of their values, which also gives them an order that does not depend
on the table's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.learn.rows.weights import LARGEST_COUNT
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.threads import Threads

_GOLDEN, _MULTIPLIER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_CELLS_AT_ONCE, _STEPS_PER_JOB = 1 << 16, 8
_BY_CHANCE = 0.15
"""Repeats are separate observations if expected count >= this × actual count."""
_COMMON_SHARE, _COMMON_COUNT = 0.05, 5
"""They also are if the row makes up this share of the table and occurs at least this often."""
_FEW_VALUES = 32  # a numeric column with more distinct values is taken for a measurement
_ROWS_TO_SHOW_A_FACTOR = 30  # distinct rows needed to trust a common factor of their counts


def mixed(keys: np.ndarray) -> np.ndarray:
    """Scramble unsigned 64-bit integers in place."""
    for _ in range(2):
        keys ^= keys >> np.uint64(32)
        keys *= _MULTIPLIER
    return keys


def salted(keys: np.ndarray, salt: np.ndarray | int) -> np.ndarray:
    """New hashes from `keys`, which are different for each `salt`, such as a random seed."""
    return mixed(keys + np.atleast_1d(salt).astype(np.uint64) * _GOLDEN)


def _bits(values: np.ndarray) -> np.ndarray:
    """The bit patterns of float64 `values`, which are overwritten.

    Zero and NaN each have several patterns, so those are made uniform first.
    """
    values += 0.0
    values[values != values] = np.nan
    return values.view(np.uint64)


def hash_predictors(
    cells: Cells, threads: Threads | None = None, columns: Sequence[int] | None = None
) -> np.ndarray:
    """A 64-bit hash of each row's values in `columns`, by default all; of shape (n_rows,)."""
    columns = range(len(cells.columns)) if columns is None else columns
    hashes, step = np.empty(cells.n_rows, np.uint64), _CELLS_AT_ONCE // (len(columns) + 1) + 64
    salts = np.arange(1, len(columns) + 1, dtype=np.uint64)[:, None] * _GOLDEN

    def hash_from(first: int) -> None:
        for start in range(first, min(first + _STEPS_PER_JOB * step, cells.n_rows), step):
            rows = slice(start, start + step)
            bits = _bits(cells.stack(columns, rows))
            bits += salts
            hashes[rows] = mixed(bits).sum(axis=0)

    (threads or Threads(1)).map(hash_from, range(0, cells.n_rows, _STEPS_PER_JOB * step))
    return hashes


def hash_rows(of_predictors: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A hash of each whole row, from the hash of its predictors and from its target."""
    return mixed(of_predictors + mixed(_bits(target.astype(np.float64))))


class Repeats(NamedTuple):
    """A table's distinct rows, in the order of their hashes.

    `group` has shape (n_rows,), and the other arrays (n_distinct,).
    """

    first: np.ndarray
    """For each distinct row, the index of its first occurrence in the table."""
    group: np.ndarray
    """For each row of the table, the index of its distinct row."""
    hashes: np.ndarray
    observations: np.ndarray
    """The number of separate observations that each distinct row stands for."""
    evidence: float
    """The effective sample size: how many rows of equal weight would be as informative."""
    has_counts: bool
    """Whether the weights are frequencies, so that a weight of 3 means three rows."""


def find_repeats(
    dataset: Dataset, of_predictors: np.ndarray | None = None, merged: np.ndarray | None = None
) -> Repeats:
    """Group the equal rows, and decide how many separate observations each group is.

    - `dataset`: the rows, with the user's own weights.
    - `of_predictors`: its `hash_predictors`, if that is known already.
    - `merged`: if equal rows were merged already, how many rows each one stands for.
    """
    if of_predictors is None:
        of_predictors = hash_predictors(dataset.cells)
    hashes, first, group, sizes = np.unique(
        hash_rows(of_predictors, dataset.target),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    weights, sizes = dataset.weights, sizes if merged is None else merged[first]
    # With a numeric target, a weight never counts copies: the n values behind it would differ.
    has_classes = dataset.schema.target_kind.has_classes
    has_counts = weights is not None and has_classes and _are_counts(weights, sizes)
    counts = np.bincount(group, weights).astype(np.int64) if has_counts else sizes
    observations = counts
    if counts.max() > 1:
        observations = _observations_per_row(dataset.take(first), of_predictors[first], counts)
    amounts = sizes if weights is None else np.bincount(group, weights / weights.max())
    evidence = effective_sample_size(amounts, observations, dataset.target[first], dataset.schema)
    return Repeats(first, group, hashes, observations, evidence, has_counts)


def counts_observations(dataset: Dataset) -> bool:
    """Whether the user's weights make it a table of counts, rather than of copies or a survey."""
    weights = dataset.weights
    if weights is None or (weights % 1).any():
        return False
    repeats = find_repeats(dataset.take(weights.nonzero()[0]))
    return repeats.has_counts and repeats.evidence >= 0.9 * float(weights.sum())


def _are_counts(weights: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether `weights` look like frequencies. `sizes` says how often each distinct row is listed.

    A table of counts lists each row once, or equally often if a column was left out. A survey lists
    a row as often as chance gave it.
    """
    is_whole = weights.max() < LARGEST_COUNT / len(weights) and not (weights % 1).any()
    return bool(is_whole and (sizes == sizes.max()).mean() >= 0.5)


def _observations_per_row(
    distinct: Dataset, of_predictors: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The number of separate observations behind each of the `distinct` rows.

    `counts` says how often each occurs, and `of_predictors` is the hash of its predictors. A row's
    probability is taken as the product of its values' frequencies. Its repeats are natural, and all
    count, if that probability explains them, if they are too many to be copies, or if the same
    predictors also occur with another class. Otherwise they count as one. A factor common to all
    the counts suggests that the whole table was duplicated, and is divided out.
    """
    total, chances = counts.sum(), np.ones(len(counts))
    has_classes = distinct.schema.target_kind.has_classes

    def chance_of(values: np.ndarray) -> np.ndarray:
        is_number = values.dtype.kind == "f"
        codes = np.unique(values, return_inverse=True)[1] if is_number else values + 1
        alike = np.bincount(codes, counts)
        # A measurement's frequency omits the row's own repeats, or they would explain themselves.
        return np.asarray(
            (alike[codes] - counts * (is_number and len(alike) > _FEW_VALUES)) / total
        )

    for values in distinct.cells.columns:
        chances *= chance_of(values)
    _, same_predictors, n_targets = np.unique(
        of_predictors, return_inverse=True, return_counts=True
    )
    # In a lookup table, such as a tariff, most combinations of values occur, and each has one
    # target. The target then follows from the predictors, and does not make a repeat less likely.
    is_lookup_table = n_targets.max() == 1 and chances.sum() >= 0.5 and np.gcd.reduce(counts) == 1
    if not has_classes and not is_lookup_table:
        chances *= chance_of(distinct.target)
    is_natural = chances >= _BY_CHANCE * counts / total
    is_natural |= counts >= max(_COMMON_SHARE * total, _COMMON_COUNT)
    if has_classes:  # copies agree on their class
        is_natural |= n_targets[same_predictors] > 1
        chances /= n_targets[same_predictors]
    factor = 1
    if len(counts) >= _ROWS_TO_SHOW_A_FACTOR and chances.sum() < 0.9:  # not every possible row
        factor = int(np.gcd.reduce(counts))
    return np.where(is_natural, counts // factor, 1)


def effective_sample_size(
    amounts: np.ndarray, observations: np.ndarray, target: np.ndarray, schema: Schema
) -> float:
    """The effective sample size of weighted rows.

    Per distinct row, `amounts` is its total weight and `observations` its number of separate
    observations. With w the weight of each observation, the result is Kish's sum(w)^2 / sum(w^2).
    The few largest weights are capped first, so that they cannot decide it. If the target is a
    number and its heavier rows vary less, the rows are averages, and each counts in full.
    """
    each = amounts / observations
    is_number = not schema.target_kind.has_classes
    if each.min() == each.max() or (is_number and _are_averages(target, each)):
        return float(observations.sum())
    capped = np.minimum(each, np.sort(each)[-min(len(each), 5 + len(each) // 500)])
    kish = (capped * observations).sum() ** 2 / (capped**2 * observations).sum()
    return float(min(kish, observations.sum()))


def _are_averages(values: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a variance that falls with the weight, as w^-0.5, is likelier than a constant one.

    Averages of w values have a variance in 1 / w, but real differences between rows dilute that.
    """
    squares, precisions = (values - np.average(values, weights=weights)) ** 2, np.sqrt(weights)
    return bool((squares * precisions).mean() < squares.mean() * np.exp(np.log(precisions).mean()))
