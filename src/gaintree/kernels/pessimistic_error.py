"""C4.5's estimate of the errors that a leaf would make on new rows."""

import math

from gaintree.kernels.compiler import inlined, kernel
from gaintree.kernels.criteria import EPS


@inlined
def added_errors(weight: float, errors: float, z: float) -> float:
    """The upper Wilson bound, with continuity correction, less the errors seen."""
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate = (errors + 0.5) / weight
    spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight) - errors


@kernel
def pessimistic_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    if weight < EPS:
        return 0.0
    if confidence > 0.5:
        return errors
    if errors >= 1:
        return errors + added_errors(weight, errors, z)
    at_zero = weight * (1 - confidence ** (1 / weight))
    return errors + at_zero + errors * (added_errors(weight, 1.0, z) - at_zero)
