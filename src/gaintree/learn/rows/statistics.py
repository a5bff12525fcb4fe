"""The additive statistics of groups of rows."""

from typing import Any

import numpy as np


def group_statistics(
    groups: np.ndarray,
    n_groups: int,
    target: np.ndarray,
    weights: np.ndarray | None,
    n_classes: int,
) -> np.ndarray:
    """Per group, its class weights; or without classes, the weighted sums of 1, y and y².

    For precision, the caller takes y from some centre.
    """
    if n_classes:
        cells = groups * np.int64(n_classes) + target
        counts = np.bincount(cells, weights, n_groups * n_classes)
        return counts.reshape(n_groups, n_classes).astype(np.float64, copy=False)
    weights = np.ones(len(target)) if weights is None else weights
    sums = [np.bincount(groups, weights * target**power, n_groups) for power in range(3)]
    return np.stack(sums, axis=1).astype(np.float64, copy=False)


def weighted_sum(values: np.ndarray, weights: np.ndarray) -> Any:
    """`weights @ values`, without the threads that go on spinning after that and slow ours."""
    return np.einsum("n,n...->...", weights, values)
