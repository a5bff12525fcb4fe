"""Every impurity formula, over additive statistics.

The statistics of some rows are their class weights or, for regression, their weight and weighted
sum. Their cost is weight times impurity: bits for entropy. Squared error leaves out the sum of
squares, which no split changes.
"""

import math

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import Criterion

GINI, ENTROPY, SQUARED_ERROR = range(3)
CRITERIA = {"gini": GINI, "squared_error": SQUARED_ERROR}
CRITERIA |= dict.fromkeys(("entropy", "gain", "gain_ratio"), ENTROPY)

_BITS_PER_NAT = 1 / math.log(2)  # the natural logarithm is much the quicker
_WHOLE = np.arange(1 << 14, dtype=np.float64)
_XLOGX = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


def criterion_of(kind: int, tiny: float = 1e-300) -> Criterion:
    return Criterion(kind, tiny, _XLOGX)


@inlined
def xlogx(criterion: Criterion, amount: float) -> float:
    if amount < len(criterion.xlogx):
        whole = int(amount)
        if whole == amount and whole >= 0:
            return criterion.xlogx[whole]
    return amount * math.log(amount) * _BITS_PER_NAT if amount >= criterion.tiny else 0.0


@inlined
def term(criterion: Criterion, amount: float) -> float:
    """One class's part of the sum that `class_cost` takes."""
    return xlogx(criterion, amount) if criterion.kind == ENTROPY else amount * amount


@inlined
def class_cost(criterion: Criterion, weight: float, terms: float) -> float:
    if criterion.kind == ENTROPY:
        return xlogx(criterion, weight) - terms
    return weight - terms / weight if weight > 0 else 0.0


@inlined
def pair_weight(criterion: Criterion, first: float, second: float) -> float:
    return first if criterion.kind == SQUARED_ERROR else first + second


@inlined
def pair_cost(criterion: Criterion, first: float, second: float) -> float:
    """The cost of two statistics: two classes, or regression."""
    if criterion.kind == SQUARED_ERROR:
        return -second * second / first if first > 0 else 0.0
    return class_cost(criterion, first + second, term(criterion, first) + term(criterion, second))


@inlined
def weight_of(criterion: Criterion, stats: np.ndarray, width: int) -> float:
    weight = stats[0]
    if criterion.kind != SQUARED_ERROR:
        for slot in range(1, width):
            weight += stats[slot]
    return weight


@kernel
def cost_of(criterion: Criterion, stats: np.ndarray, width: int) -> float:
    if width == 2:
        return pair_cost(criterion, stats[0], stats[1])
    weight = terms = 0.0
    for slot in range(width):
        weight += stats[slot]
        terms += term(criterion, stats[slot])
    return class_cost(criterion, weight, terms)


@kernel
def rest_cost(criterion: Criterion, total: np.ndarray, part: np.ndarray, width: int) -> float:
    """The cost of what is left of `total` without `part`."""
    if width == 2:
        return pair_cost(criterion, total[0] - part[0], total[1] - part[1])
    weight = terms = 0.0
    for slot in range(width):
        weight += total[slot] - part[slot]
        terms += term(criterion, total[slot] - part[slot])
    return class_cost(criterion, weight, terms)
