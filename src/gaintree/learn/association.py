"""One test of whether a table's columns, taken together, tell anything of its classes.

Several weak effects add up in it, where each alone, or a forest on few rows, could pass for chance.
"""

import numpy as np

from gaintree.model.dataset import Dataset

LEAST_DEVIATE = 2.5  # which noise passes in one table of 160
_LEAST_ROWS = 5  # of a category or a class that is tested
_MOST_CATEGORIES = 8
_MOST_CELLS = 1 << 20
_ROWS_FOR_CORRELATIONS = 500


def is_associated(rows: Dataset) -> bool:
    """By the sum of squared correlations with the classes, as a scaled chi-squared variable."""
    rows = rows.take(np.arange(min(rows.n_rows, _MOST_CELLS // len(rows.schema.columns) + 100)))
    pairs = zip(rows.schema.columns, rows.cells.columns, strict=True)
    classes = _contrasts(rows.target)
    columns = np.hstack(
        [
            _contrasts(values) if column.has_categories and not column.ordered else _trend(values)
            for column, values in pairs
        ]
    )
    if not classes.size or not columns.size:
        return False
    statistic = ((columns.T @ classes) ** 2).sum() / rows.n_rows
    # Columns that repeat each other widen its spread.
    some = columns[:_ROWS_FOR_CORRELATIONS]
    products = np.triu(some @ some.T, 1)
    overlap = max(2 * (products**2).sum() / (len(some) * (len(some) - 1)), columns.shape[1])
    mean, variance = np.array([columns.shape[1], 2 * overlap]) * classes.shape[1]
    spread = variance / (9 * mean**2)  # Wilson and Hilferty's cube root makes it normal
    return bool((np.cbrt(statistic / mean) - 1 + spread) / np.sqrt(spread) >= LEAST_DEVIATE)


def _contrasts(codes: np.ndarray) -> np.ndarray:
    """Rows by uncorrelated scores of variance 1, which tell the commonest codes apart."""
    values, counts = np.unique(codes, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    common = common[counts[common] >= _LEAST_ROWS]
    if len(codes) - counts[common].sum() < _LEAST_ROWS:
        common = common[1:]
    flags = codes[:, None] == values[common]
    return np.asarray(np.linalg.qr(flags - flags.mean(axis=0))[0] * np.sqrt(len(codes)))


def _trend(values: np.ndarray) -> np.ndarray:
    """Rows by one score of variance 1, the rank; or by none, if nearly all values are equal."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) - counts.max() < _LEAST_ROWS:
        return np.empty((len(values), 0))
    ranks = (counts.cumsum() - counts / 2)[places, None]
    return np.asarray((ranks - ranks.mean()) / ranks.std())
