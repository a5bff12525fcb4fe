"""Sets of rows as bits, so that thousands of candidate rules are weighed in one array step."""

import numpy as np

_WEIGHT_BITS = 8


def pack(is_member: np.ndarray) -> np.ndarray:
    """Booleans along the last axis, 64 to a word."""
    packed = np.packbits(is_member, axis=-1)
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


class Scale:
    """Weighs sets of rows, as a short sum of plain counts.

    A few distinct weights are exact. More are rounded to eight bits, which only steers the search:
    the finished rules are counted exactly.
    """

    def __init__(self, weights: np.ndarray | None) -> None:
        self._planes: list[tuple[float, np.ndarray]] = []
        if weights is None:
            return
        distinct = np.unique(weights)
        if len(distinct) <= _WEIGHT_BITS:
            self._planes = [(weight, pack(weights == weight)) for weight in distinct]
            return
        unit = distinct[-1] / (2**_WEIGHT_BITS - 1)
        steps = np.maximum(np.rint(weights / unit), 1).astype(int)
        self._planes = [(unit * 2**bit, pack(steps >> bit & 1)) for bit in range(_WEIGHT_BITS)]

    def weigh(self, sets: np.ndarray) -> np.ndarray:
        if not self._planes:
            return _count(sets)
        return np.sum([weight * _count(sets & plane) for weight, plane in self._planes], axis=0)


def _count(sets: np.ndarray) -> np.ndarray:
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.uint32).astype(np.float64)
