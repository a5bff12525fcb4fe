"""How two sets of rows differ over the same groups: weights of evidence, and PSI."""

import numpy as np


def divergence(
    first: np.ndarray, second: np.ndarray, n_first: float, n_second: float
) -> tuple[np.ndarray, np.ndarray]:
    """From the groups' shares of each set, and the sets' rows: ln(first / second) per group, and
    that times first - second, whose sum is the information value or the PSI.

    In the logarithm an empty group counts as half a row, or as no difference if its share of the
    other set would come to less. So the terms are finite, and never negative.
    """
    top, bottom = (
        np.where(own > 0, own, np.minimum(0.5 / n_rows, other))
        for own, other, n_rows in ((first, second, n_first), (second, first, n_second))
    )
    logarithms = np.log(np.divide(top, bottom, out=np.ones(len(top)), where=bottom > 0))
    return logarithms, np.abs((first - second) * logarithms)
