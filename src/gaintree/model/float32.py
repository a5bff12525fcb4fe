"""Thresholds for values that are first rounded to float32, as scikit-learn rounds them.

A scikit-learn tree tests float32(x) <= t, and gaintree tests x <= t in float64. The two agree for
every x if gaintree's threshold is the greatest float64 that rounds to a float32 at or below t,
which is `last_rounding_to(at_or_below(t))`. Such a threshold has many digits, so `spelled` and
`spelled_above` find a short decimal to show for it.

In this module, `narrow` always means float32 values.
"""

import math

import numpy as np

FINEST_STEP = 0.001
"""A column with a finer step counts as continuous: its decimals tell only how it was printed."""

_UP, _DOWN = np.float32(np.inf), np.float32(-np.inf)
_PAST_THE_LARGEST = 2.0**128


def nearest(numbers: np.ndarray) -> np.ndarray:
    """The nearest float32 to each number, which is infinite if the number is too large."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32)


def at_or_below(numbers: np.ndarray) -> np.ndarray:
    """The greatest float32 that is not above each number."""
    narrow = nearest(numbers)
    return np.where(narrow > numbers, before(narrow), narrow)


def last_rounding_to(narrow: np.ndarray) -> np.ndarray:
    """The greatest float64 that rounds to each float32."""
    with np.errstate(over="ignore"):
        above = np.nextafter(narrow, _UP).astype(np.float64).clip(max=_PAST_THE_LARGEST)
    halfway = (narrow + above) / 2  # which rounds to the even one of the two
    return np.where(nearest(halfway) == narrow, halfway, np.nextafter(halfway, -np.inf))


def before(narrow: np.ndarray) -> np.ndarray:
    """The next float32 below each one."""
    return np.asarray(np.nextafter(narrow, _DOWN))


def merges_across(values: np.ndarray, thresholds: np.ndarray) -> bool:
    """Whether rounding to float32 would merge the values on the two sides of a threshold."""
    rising = np.sort(values)
    above = rising.searchsorted(thresholds, side="right")
    pairs = rising.take([above - 1, above], mode="clip")
    narrow = nearest(pairs)
    return bool(((narrow[0] == narrow[1]) & (pairs[0] < pairs[1])).any())


def spelled(threshold: float) -> float:
    """The number to show for a threshold in `x <= threshold`.

    If the threshold is the greatest number that rounds to some float32, this is that float32's
    short decimal. It is raised if need be, so that no whole number appears on the wrong side,
    however large it is. Any other threshold is returned as it is.
    """
    narrow = nearest(np.array([threshold]))
    if not np.isfinite(narrow[0]) or last_rounding_to(narrow)[0] != threshold:
        return threshold
    return max(float(str(narrow[0])), float(math.floor(threshold)))


def spelled_above(threshold: float) -> float | None:
    """The number to show in `x < number`, if it is clearly shorter than `spelled`; otherwise None.

    It is the decimal of the next float32 up: `< 2.45` reads better than `<= 2.4499998`.
    """
    if (below := spelled(threshold)) == threshold:
        return None
    with np.errstate(over="ignore"):
        above = float(str(np.nextafter(np.float32(threshold), _UP)))
    is_rounder = len(repr(above)) < len(repr(below)) - 1
    return above if is_rounder and above <= math.floor(threshold) + 1 else None
