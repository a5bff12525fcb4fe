"""The chi-squared test of independence."""

import math

import numpy as np


def chi_squared(counts: np.ndarray) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. Empty rows and columns do not count."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if not counts.size:
        return 0.0, 0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    return float(((counts - expected) ** 2 / expected).sum()), math.prod(np.array(counts.shape) - 1)


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The chance of a statistic at least this large.

    With whole degrees of freedom the tail is a finite sum of Poisson-like terms, all positive,
    so it stays accurate however small it is.
    """
    if freedom == 0 or statistic <= 0:
        return 1.0
    half, is_odd = statistic / 2, freedom % 2
    powers = np.arange(freedom // 2) + is_odd / 2
    nearest = min(half, freedom / 2)  # terms fall away on both sides of it
    powers = powers[np.abs(powers - nearest) < 40 * math.sqrt(nearest) + 40].tolist()
    terms = (math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, math.fsum(terms) + is_odd * math.erfc(math.sqrt(half)))
