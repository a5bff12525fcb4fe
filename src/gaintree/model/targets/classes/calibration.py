"""Calibration: whether a class that is predicted with probability p is right in that share of rows.

Rows are put into bands of p. The calibration error is the mean, over rows, of the gap between
their band's mean p and its accuracy.
"""

from typing import Any

import numpy as np

BANDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.0)
"""Edges of the expected rate. A rate on an edge belongs to the band below it."""


class Calibration:
    """Running sums per band. Single leaves have too few held-out rows to tell bias from chance."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, len(BANDS) - 1))

    def add(self, expected: np.ndarray, is_right: np.ndarray, weights: np.ndarray) -> None:
        bands = np.searchsorted(BANDS[1:-1], expected)
        for sums, values in zip(self._sums, (1, expected, is_right), strict=True):
            sums += np.bincount(bands, weights * values, len(sums))

    def results(self) -> dict[str, Any]:
        weights, expected, right = self._sums
        total = weights.sum()
        return {
            "error": float(np.abs(expected - right).sum() / total),
            "overstated": float((expected - right).sum() / total),
            "bands": [
                {
                    "low": BANDS[band],
                    "high": BANDS[band + 1],
                    "share": float(weights[band] / total),
                    "expected": float(expected[band] / weights[band]),
                    "actual": float(right[band] / weights[band]),
                }
                for band in weights.nonzero()[0]
            ],
        }
