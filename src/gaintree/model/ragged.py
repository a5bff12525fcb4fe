"""Lists of uneven length, stored end to end in one array, like the rows of a CSR matrix.

List i is `items[start[i]:start[i + 1]]`, so `start` has one more entry than there are lists.
"""

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """The `start` array of lists with these lengths.

    >>> starts_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    start = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=start[1:])
    return start


def spans(first: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lay the ranges from `first[i]` to `first[i] + lengths[i]` end to end.

    Returns their `start` array and the indices in them, with which to gather the items.

    >>> [each.tolist() for each in spans(np.array([7, 1]), np.array([2, 3]))]
    [[0, 2, 5], [7, 8, 1, 2, 3]]
    """
    start = starts_of(lengths)
    return start, (first - start[:-1]).repeat(lengths) + np.arange(start[-1])


def owners(start: np.ndarray) -> np.ndarray:
    """For each item, the index of the list that holds it.

    >>> owners(np.array([0, 2, 2, 5])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.arange(len(start) - 1).repeat(start[1:] - start[:-1])


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(keys, return_inverse=True)` for integers >= 0, but faster if they are small."""
    if keys.max(initial=0) > 4 * len(keys) + 1000:
        return np.unique(keys, return_inverse=True)
    is_present = np.bincount(keys) > 0  # counting avoids a sort
    return is_present.nonzero()[0], (is_present.cumsum() - 1).take(keys)
