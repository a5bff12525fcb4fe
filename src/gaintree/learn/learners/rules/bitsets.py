"""Sets of rows as bits, so that thousands of candidate rules are evaluated in one array step.

A set is an array of uint64 words with one bit per row. Intersection is then `&`, union is `|`, and
a set's size is its number of one bits. Several sets form an array of shape (n_sets, n_words), which
is called dense here. `SparseSets` stores the same without the words that are zero.
"""

import numpy as np

from gaintree.model.ragged import owners, spans, starts_of

_WEIGHT_BITS = 8


def _count_bits_by_adding(words: np.ndarray) -> np.ndarray:
    """The number of one bits in each word: add them up in pairs, fours, bytes and whole words."""
    pairs = words - (words >> 1 & 0x5555555555555555)
    fours = (pairs & 0x3333333333333333) + (pairs >> 2 & 0x3333333333333333)
    eights = (fours + (fours >> 4)) & 0x0F0F0F0F0F0F0F0F
    return (eights * 0x0101010101010101 >> 56).astype(np.uint8)


# NumPy 2 has a faster function for this.
_count_bits = getattr(np, "bitwise_count", _count_bits_by_adding)


def pack(is_member: np.ndarray) -> np.ndarray:
    """Turn booleans of shape (..., n_rows) into sets of shape (..., ceil(n_rows / 64))."""
    packed = np.packbits(is_member, axis=-1)
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


class RowWeights:
    """Sums the row weights of sets of rows, using only counts of bits.

    The weights are split into planes, each a factor and a set of rows, so that

        weight of a set = sum over planes of factor × size of (set & plane)

    Up to eight distinct weights get a plane each, and the sums are exact. More are rounded to eight
    bits, with a plane per bit. That only steers the search: the finished rules are counted exactly.
    """

    def __init__(self, weights: np.ndarray | None) -> None:
        """`weights` has one entry per row, or is None if every row weighs 1."""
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
        """The total weight of each dense set: shape (..., n_words) gives shape (...)."""
        if not self._planes:
            return _count(sets)
        return np.sum([weight * _count(sets & plane) for weight, plane in self._planes], axis=0)

    def weigh_sparse(self, words: np.ndarray, like: "SparseSets") -> np.ndarray:
        """The total weight of each sparse set, with `words` in place of `like.words`.

        Every set of `like` must have at least one stored word.
        """
        planes = [(w, words & plane[like.places]) for w, plane in self._planes] or [(1.0, words)]
        counts = (np.add.reduceat(_count_bits(p), like.start[:-1], dtype=int) for _, p in planes)
        return np.sum([w * count for (w, _), count in zip(planes, counts, strict=True)], axis=0)


def _count(sets: np.ndarray) -> np.ndarray:
    return _count_bits(sets).sum(axis=-1, dtype=np.uint32).astype(np.float64)


class SparseSets:
    """Many sets of rows, of which only the nonzero words are stored, end to end.

    Set i has `sizes[i]` stored words, `words[start[i]:start[i + 1]]`. The same slice of `places`
    gives the position of each of those words in the dense form of the set.
    """

    def __init__(self, sizes: np.ndarray, places: np.ndarray, words: np.ndarray) -> None:
        self.sizes, self.places, self.words = sizes, places, words
        self.start = starts_of(sizes)

    @classmethod
    def of(cls, sets: np.ndarray) -> "SparseSets":
        """Compress dense sets of shape (n_sets, n_words)."""
        is_nonzero = sets != 0
        return cls(is_nonzero.sum(axis=1), is_nonzero.nonzero()[1], sets[is_nonzero])

    @classmethod
    def joined(cls, parts: "list[SparseSets]") -> "SparseSets":
        """All the sets of `parts`, in order."""
        fields = ("sizes", "places", "words")
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    def take(self, sets: np.ndarray) -> "SparseSets":
        """The sets with these indices, in the order given."""
        _, items = spans(self.start[sets], self.sizes[sets])
        return SparseSets(self.sizes[sets], self.places[items], self.words[items])

    def dense(self, n_words: int) -> np.ndarray:
        """Expand to shape (n_sets, n_words)."""
        sets = np.zeros((len(self.sizes), n_words), np.uint64)
        sets[owners(self.start), self.places] = self.words
        return sets

    def beside(self, sets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Pair each sparse set i with the dense set `sets[chosen[i]]`, and align their words.

        The result has the shape of `self.words`, so `self.words & result` holds the intersection of
        every pair.
        """
        return sets.take((chosen * sets.shape[1]).repeat(self.sizes) + self.places)
