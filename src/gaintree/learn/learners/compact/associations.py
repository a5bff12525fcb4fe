"""Two quick tests for signal that greedy growth and validation are poor at seeing.

Both cut every column of a sample at its median, and correlate the halves with the target. A
numeric target is cut at its mean, unless it has `residuals`.

- Several weak effects add up in a test of all the columns together, although a tree that uses any
  one of them hardly beats a single leaf.
- Two columns may predict the target only together, as in XOR. Greedy growth misses them, since
  the first split gains nothing, but the product of their halves is correlated with the target.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.settings import settings_for
from gaintree.learn.training import MemoryTraining, Training
from gaintree.model.column import Column
from gaintree.model.dataset import Dataset
from gaintree.model.tree import Tree
from gaintree.predict import Router

# These bound the work. The test of all pairs takes rows times columns squared.
_MOST_PRODUCTS, _MOST_ROWS, _FEWEST_ROWS, _MOST_PAIRS = 20_000_000, 10_000, 200, 3
_TINY = 1e-12


class Associations(NamedTuple):
    """What the two tests found."""

    z_score: float
    """How strongly the columns together correlate with the target; about N(0, 1) for noise."""
    opening_splits: Iterable[Tree]
    """For each interacting pair, the strongest first, a tree of one split on one of its columns.

    Each is searched for only when it is reached, and they can be iterated once.
    """


def find_associations(training: Training) -> Associations:
    """Run both tests on a sample of the rows.

    A table of more than about 300 columns would take too long, so nothing is found in one.
    """
    n_columns = len(training.schema.columns)
    n_rows = min(_MOST_PRODUCTS // n_columns**2, _MOST_ROWS) if n_columns else 0
    if n_rows < _FEWEST_ROWS:
        return Associations(0.0, [])
    sample = training.sample(min(n_rows / float(training.root.rows[0]), 1.0))
    rows = sample.dataset
    if rows.n_rows < 2:
        return Associations(0.0, [])
    kind = rows.schema.target_kind
    residuals, labels = kind.residuals(rows.target, rows.weights), None
    if residuals is not None or training.n_observations <= training.root.rows[0]:
        # These weights do not count observations, and would make chance look like signal.
        rows = replace(rows, weights=None)
    halves, weights = _upper_halves(rows), rows.row_weights
    if residuals is None:
        classes = kind.as_classes(rows.target, rows.weights)
        labels = np.unique(classes, return_inverse=True)[1]  # numbered without gaps
        is_commonest = labels == np.bincount(labels, weights).argmax()
        residuals = is_commonest - np.average(is_commonest, weights=weights)
    else:
        residuals = residuals / (np.abs(residuals).max() or 1)  # within the range of float32
    scores = _standardised(halves, weights)
    alone, together = _chi_squared(scores, residuals, weights)
    effects = np.broadcast_to(sample.design_effects, alone.shape)
    alone, together = alone / effects, together / np.minimum(effects[:, None], effects)
    stumps = (
        _opening_split(sample, first, second, residuals, halves[second])
        for first, second in _hidden_pairs(alone, together)
    )
    splits = (stump for stump in stumps if stump.n_nodes > 1)
    if labels is None:
        return Associations(_z_score(alone, 1, scores, weights), splits)
    totals = np.bincount(labels, weights)
    by_column = [(np.bincount(labels, each * weights) ** 2 / totals).sum() for each in scores]
    return Associations(_z_score(by_column / effects, len(totals) - 1, scores, weights), splits)


def _upper_halves(rows: Dataset) -> np.ndarray:
    """Mark the values in the upper half of their column, in shape (n_columns, n_rows).

    Values equal to the median join the smaller half.
    """
    values, middle = rows.cells.stack(range(len(rows.schema.columns))), rows.n_rows // 2
    medians = np.partition(values, middle)[:, middle, None]
    is_above, is_below = values > medians, values < medians
    takes_ties = is_above.sum(axis=1, keepdims=True) < is_below.sum(axis=1, keepdims=True)
    return np.asarray(is_above | (takes_ties & (values == medians)))


def _standardised(halves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1, or all 0 if it is constant."""
    rates = np.average(halves, axis=1, weights=weights)[:, None]
    spreads = np.sqrt((rates * (1 - rates)).clip(0))
    return np.asarray((halves - rates) / np.where(spreads > 1e-6, spreads, np.inf), np.float32)


def _chi_squared(
    scores: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Score tests against the residuals: of each column, and of the product of each two.

    Each is (sum of terms)^2 / (sum of terms^2). The product of two rare flags is huge in a few
    rows, and this form, unlike n * correlation^2, does not take those few for strong evidence.

    `scores` are the standardised halves, of shape (n_columns, n_rows), and `residuals` the centred
    indicator of the largest class. The results have shapes (n_columns,) and (n_columns, n_columns).
    """
    terms = scores * (weights * residuals).astype(np.float32)
    squares = scores**2 * (weights * residuals**2).astype(np.float32)
    alone = terms.sum(axis=1) ** 2 / squares.sum(axis=1).clip(_TINY)
    of_pairs = np.einsum("an,bn->ab", squares, scores**2).clip(_TINY)
    return alone, np.einsum("an,bn->ab", terms, scores) ** 2 / of_pairs


def _z_score(
    chi_squared: np.ndarray, freedom: int, scores: np.ndarray, weights: np.ndarray
) -> float:
    """The sum of the columns' statistics, each of `freedom` degrees, as a z-score.

    It uses the Wilson-Hilferty cube-root approximation. `scores` is as in `_chi_squared`.
    """
    observed = float(chi_squared.sum())
    shares = (weights / weights.sum()).astype(np.float32)
    correlations = np.einsum("an,bn->ab", scores * shares, scores)
    if not (expected := float(correlations.trace()) * freedom):
        return 0.0
    # Columns that repeat each other count as fewer degrees of freedom.
    variance = 2 * float((correlations**2).sum()) * freedom / (9 * expected**2)
    return (math.cbrt(observed / expected) - 1 + variance) / math.sqrt(variance)


def _hidden_pairs(alone: np.ndarray, together: np.ndarray) -> list[tuple[int, int]]:
    """Pairs that share no column, beat chance, and tell far more than their columns do alone.

    `alone` and `together` are the results of `_chi_squared`. The strongest pair comes first.
    """
    by_chance = tuning.PAIR_CHI_SQUARED + 4 * math.log(len(alone))
    visible = np.maximum(4 * np.maximum(alone[:, None], alone), alone.max() / 10)
    together = np.triu(np.where(together > np.maximum(visible, by_chance), together, 0), 1)
    pairs: list[tuple[int, int]] = []
    while together.any() and len(pairs) < _MOST_PAIRS:
        first, second = divmod(int(together.argmax()), len(alone))
        pairs.append((first, second))
        together[[first, second]] = together[:, [first, second]] = 0
    return pairs


def _opening_split(
    sample: MemoryTraining, first: int, second: int, residuals: np.ndarray, is_upper: np.ndarray
) -> Tree:
    """A tree of one split on the column `first`, placed to expose its interaction with `second`.

    `is_upper` marks the rows in the upper half of `second`. Flipping the sign of the residuals in
    the other half turns an XOR into an effect of one column, which a plain split can find. The two
    columns are cut in turn this way, each given the other's last cut.
    """
    for column in (first, second, first):
        stump = _best_split(sample, column, np.where(is_upper, residuals, -residuals))
        is_upper = Router(stump).route(sample.dataset.cells, 1).nodes == 2
    return stump


def _best_split(sample: MemoryTraining, column: int, target: np.ndarray) -> Tree:
    """The regression tree of one split on this column, for other values in place of the target."""
    rows = sample.dataset.only(column)
    schema = replace(rows.schema, target=Column(rows.schema.target.name, "number"))
    settings = settings_for("compact", "regression", {"max_depth": 1})
    settings = settings.changed(monotone=sample.settings.options["monotone"])
    training = sample.on(replace(rows, schema=schema, target=target), settings)
    stump = training.placed(training.grow())
    return replace(
        stump,
        column=np.where(stump.n_children > 0, column, stump.column).astype(stump.column.dtype),
    )
