"""Every impurity formula, over additive statistics.

The statistics of some rows are their class weights or, for regression, their weight and weighted
sum. Their cost is weight times impurity: bits for entropy. Squared error leaves out the sum of
squares, which no split changes.
"""

import math

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import Measure

GINI, ENTROPY, SQUARED_ERROR = range(3)
CRITERIA = {"gini": GINI, "entropy": ENTROPY, "squared_error": SQUARED_ERROR}

_BITS_PER_NAT = 1 / math.log(2)  # the natural logarithm is much the quicker
_WHOLE = np.arange(1 << 14, dtype=np.float64)
_XLOGX = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


def measure_of(criterion: int, tiny: float = 1e-300) -> Measure:
    return Measure(criterion, tiny, _XLOGX)


@inlined
def xlogx(measure: Measure, amount: float) -> float:
    if amount < len(measure.xlogx):
        whole = int(amount)
        if whole == amount and whole >= 0:
            return measure.xlogx[whole]
    return amount * math.log(amount) * _BITS_PER_NAT if amount >= measure.tiny else 0.0


@inlined
def term(measure: Measure, amount: float) -> float:
    """One class's part of the sum that `class_cost` takes."""
    return xlogx(measure, amount) if measure.criterion == ENTROPY else amount * amount


@inlined
def class_cost(measure: Measure, weight: float, terms: float) -> float:
    if measure.criterion == ENTROPY:
        return xlogx(measure, weight) - terms
    return weight - terms / weight if weight > 0 else 0.0


@inlined
def pair_weight(measure: Measure, first: float, second: float) -> float:
    return first if measure.criterion == SQUARED_ERROR else first + second


@inlined
def pair_cost(measure: Measure, first: float, second: float) -> float:
    """The cost of two statistics: two classes, or regression."""
    if measure.criterion == SQUARED_ERROR:
        return -second * second / first if first > 0 else 0.0
    return class_cost(measure, first + second, term(measure, first) + term(measure, second))


@inlined
def weight_of(measure: Measure, stats: np.ndarray, width: int) -> float:
    weight = stats[0]
    if measure.criterion != SQUARED_ERROR:
        for slot in range(1, width):
            weight += stats[slot]
    return weight


@kernel
def cost_of(measure: Measure, stats: np.ndarray, width: int) -> float:
    if width == 2:
        return pair_cost(measure, stats[0], stats[1])
    weight = terms = 0.0
    for slot in range(width):
        weight += stats[slot]
        terms += term(measure, stats[slot])
    return class_cost(measure, weight, terms)


@kernel
def rest_cost(measure: Measure, total: np.ndarray, part: np.ndarray, width: int) -> float:
    """The cost of what is left of `total` without `part`."""
    if width == 2:
        return pair_cost(measure, total[0] - part[0], total[1] - part[1])
    weight = terms = 0.0
    for slot in range(width):
        weight += total[slot] - part[slot]
        terms += term(measure, total[slot] - part[slot])
    return class_cost(measure, weight, terms)
