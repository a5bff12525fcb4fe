"""Every impurity formula, over statistics that add up over rows.

The statistics of some rows are their weight in each class or, for a numeric target, their weight
and their weighted sum. Their cost is weight times impurity, which for entropy is in bits.

A criterion for a numeric target is a loss whose best constant prediction is the mean, as squared
error and Poisson deviance are. To add one, give it a number from SQUARED_ERROR on, a name in
CRITERIA, and a case in each of `row_cost`, `centre_for` and `pair_cost`. `row_cost` must be finite
for every target and prediction that can occur, zeros included. `pair_cost` must be finite and
concave, even for sums that no real cut gives, since the sorted scan bounds it at the corners of a
box. So a criterion cannot forbid a branch by giving it an infinite cost: see
`split_info.is_barred` for that.
"""

import math
from typing import Any

import numpy as np

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.records import Criterion

GINI, ENTROPY, SQUARED_ERROR, POISSON = range(4)
CRITERIA = {"gini": GINI, "squared_error": SQUARED_ERROR, "poisson": POISSON}
CRITERIA |= dict.fromkeys(("entropy", "gain", "gain_ratio", "log_loss"), ENTROPY)

EPS = 1e-6
"""C4.5's tolerance, which also serves wherever a weight must reach a limit."""

_BITS_PER_NAT = 1 / math.log(2)  # the natural logarithm is much the quicker
_LEAST_RATE = 1e-150  # what stands for 0 in a logarithm
_WHOLE = np.arange(1 << 14, dtype=np.float64)
_XLOGX = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


def criterion_of(kind: int, tiny: float = 1e-300) -> Criterion:
    return Criterion(kind, tiny, _XLOGX)


@inlined
def is_numeric(criterion: Criterion) -> bool:
    return criterion.kind >= SQUARED_ERROR


@inlined
def row_cost(criterion: Criterion, target: Any, prediction: Any) -> Any:
    """The loss of a prediction for a numeric target. Both are numbers, or arrays of numbers."""
    if criterion.kind == POISSON:
        ratio = (target + _LEAST_RATE) / (np.abs(prediction) + _LEAST_RATE)
        return 2 * np.abs(target * np.log(np.abs(ratio) + _LEAST_RATE) - target + prediction)
    return (target - prediction) ** 2


@inlined
def centre_for(criterion: Criterion, mean: Any) -> Any:
    """What is subtracted from a node's targets before they are summed.

    Squared error does not change with such a shift, and the sums are more precise for it. A loss
    that does change must return 0.
    """
    return 0.0 * mean if criterion.kind == POISSON else mean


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
def least_row_cost(criterion: Criterion, most_share: float, other_squares: float) -> float:
    """A lower bound on what one row adds to the cost of a node with classes.

    The cost is the sum over rows of the log loss, or for Gini the Brier score, of the node's class
    shares. The row's own class has at most `most_share`, and the squares of the other classes'
    shares add up to at least `other_squares`.
    """
    if criterion.kind == ENTROPY:
        return -math.log(most_share) * _BITS_PER_NAT
    return (1 - most_share) ** 2 + other_squares


@inlined
def pair_weight(criterion: Criterion, first: float, second: float) -> float:
    return first if is_numeric(criterion) else first + second


@inlined
def pair_cost(criterion: Criterion, first: float, second: float) -> float:
    """The cost of two statistics: two class weights, or a weight and a weighted sum.

    Terms that add up over rows, such as the sum of squares, are left out: no split changes them.
    """
    if criterion.kind == SQUARED_ERROR:
        return -second * second / first if first > 0 else 0.0
    if criterion.kind == POISSON:
        return -2 * second * math.log(second / max(first, _LEAST_RATE)) if second > 0 else 0.0
    return class_cost(criterion, first + second, term(criterion, first) + term(criterion, second))


@inlined
def weight_of(criterion: Criterion, stats: np.ndarray, width: int) -> float:
    weight = stats[0]
    if not is_numeric(criterion):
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


@inlined
def ordering_slot(criterion: Criterion) -> int:
    """Of two statistics, the one by whose share of the weight categories are put in order."""
    return 1 if is_numeric(criterion) else 0


@inlined
def cheapest_corners(criterion: Criterion) -> range:
    """Which of the four corners of a box of two statistics can have the lowest cost.

    Moving the rows of one of two classes across a cut always helps, so then two corners are enough.
    """
    return range(4) if is_numeric(criterion) else range(1, 3)


@inlined
def is_bounded_at_the_ends(criterion: Criterion) -> bool:
    """Whether the cost has a lower bound where one side of a cut may be empty."""
    return not is_numeric(criterion)


@inlined
def minority_weight(criterion: Criterion, errors: Any) -> Any:
    """The weight outside a node's largest class, given its errors. A numeric target has none."""
    return 0.0 * errors if is_numeric(criterion) else errors


@inlined
def gain_in_bits(criterion: Criterion, gain: Any, errors: Any, weight: Any) -> Any:
    """A split's gain as a log-likelihood ratio in bits, given its node's errors and weight.

    A gain of entropy is that already. For a numeric target it is
    weight / 2 * log2(loss before / loss after). The arguments may be numbers or arrays.
    """
    if is_numeric(criterion):
        return -weight / 2 * np.log2(np.maximum(1 - gain / errors, EPS))
    return gain


@inlined
def gain_for_bits(criterion: Criterion, bits: float, errors: float, weight: float) -> float:
    """The inverse of `gain_in_bits`."""
    if is_numeric(criterion):
        return errors * (1 - 4.0 ** (-bits / weight)) if bits > 0 else -np.inf
    return bits
