"""How differently two sets of rows are spread over the same groups.

One formula gives two standard measures. If p and q are a group's shares of the two sets, it is

    sum over groups of (p - q) × ln(p / q)

For the rows outside and inside a class, this is the information value, and ln(p / q) is a group's
weight of evidence. For new rows and training rows, it is the population stability index (PSI).
"""

import numpy as np


def divergence(
    first: np.ndarray, second: np.ndarray, n_first: float, n_second: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each group, ln(p / q) and the term (p - q) × ln(p / q).

    `first` and `second` are the shares p and q, of shape (n_groups,). `n_first` and `n_second` are
    the numbers of rows in the two sets.

    Inside the logarithm, a share of zero is replaced by the share of half a row, or by the group's
    share of the other set if that is less. So the terms are finite, and never negative.
    """
    top, bottom = (
        np.where(own > 0, own, np.minimum(0.5 / n_rows, other))
        for own, other, n_rows in ((first, second, n_first), (second, first, n_second))
    )
    logarithms = np.log(np.divide(top, bottom, out=np.ones(len(top)), where=bottom > 0))
    return logarithms, np.abs((first - second) * logarithms)
