"""95% intervals for rates and means."""

from typing import Any

import numpy as np

Z95 = 1.959963984540054
_T95 = (12.706204736, 4.302652730, 3.182446305, 2.776445105)
"""Student's t for one to four degrees of freedom, where the series below is too rough."""


def wilson_intervals(rates: Any, n_rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of Wilson's score interval, for shares of `n_rows` rows each."""
    pull = Z95**2 / n_rows
    half = np.sqrt(pull * np.maximum(rates * (1 - rates), 0) + pull**2 / 4)
    low, high = ((rates + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return np.minimum(low, rates).clip(0, 1), np.maximum(high, rates).clip(0, 1)


def mean_intervals(
    means: np.ndarray, variances: np.ndarray, n_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Student's t intervals. `variances` are divided by n, not n - 1. NaN for under two rows."""
    freedom = np.where(n_rows >= 2, np.floor(n_rows) - 1, np.nan)
    half = _t95(freedom) * np.sqrt(variances / freedom)
    return means - half, means + half


def _t95(freedom: np.ndarray) -> np.ndarray:
    """Fisher's expansion in powers of 1 / freedom."""
    z = Z95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    series = np.polyval(terms[::-1], 1 / freedom)
    return np.select([freedom == n for n in range(1, len(_T95) + 1)], _T95, series)
