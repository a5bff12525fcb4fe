"""Sets of rows as bits, so that thousands of candidate rules are weighed in one array step."""

import numpy as np

from gaintree.model.ragged import owners, spans, starts_of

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

    def weigh_sparse(self, words: np.ndarray, like: "SparseSets") -> np.ndarray:
        """The same for words that are laid out like these sets, none of which is empty."""
        planes = [(w, words & plane[like.places]) for w, plane in self._planes] or [(1.0, words)]
        counts = (
            np.add.reduceat(np.bitwise_count(p), like.start[:-1], dtype=int) for _, p in planes
        )
        return np.sum([w * count for (w, _), count in zip(planes, counts, strict=True)], axis=0)


def _count(sets: np.ndarray) -> np.ndarray:
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.uint32).astype(np.float64)


class SparseSets:
    """Many sets, of which only the words that hold a row are kept."""

    def __init__(self, sizes: np.ndarray, places: np.ndarray, words: np.ndarray) -> None:
        self.sizes, self.places, self.words = sizes, places, words
        self.start = starts_of(sizes)

    @classmethod
    def of(cls, sets: np.ndarray) -> "SparseSets":
        is_held = sets != 0
        return cls(is_held.sum(axis=1), is_held.nonzero()[1], sets[is_held])

    @classmethod
    def joined(cls, parts: "list[SparseSets]") -> "SparseSets":
        fields = ("sizes", "places", "words")
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    def take(self, sets: np.ndarray) -> "SparseSets":
        _, items = spans(self.start[sets], self.sizes[sets])
        return SparseSets(self.sizes[sets], self.places[items], self.words[items])

    def dense(self, n_words: int) -> np.ndarray:
        sets = np.zeros((len(self.sizes), n_words), np.uint64)
        sets[owners(self.start), self.places] = self.words
        return sets

    def beside(self, sets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """For each word kept, the same word of the dense set chosen for its own set."""
        return sets.take((chosen * sets.shape[1]).repeat(self.sizes) + self.places)
