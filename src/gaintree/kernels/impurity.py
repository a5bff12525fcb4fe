"""Costs of finished nodes and of tables of counts, for callers outside the kernels.

`list_costs` and `table_costs` apply the formulas in `criteria` to many sets of class weights at
once. A cost is weight times impurity.

`pessimistic_costs` gives C4.5's estimate of a leaf's errors on new rows, which is its weight times
the upper confidence limit of its training error rate.
"""

import math

import numpy as np

from gaintree.kernels.compiler import EntryPoint, inlined, kernel
from gaintree.kernels.criteria import EPS, class_cost, term
from gaintree.kernels.records import Criterion


@EntryPoint
def cost_lists(
    criterion: Criterion, start: np.ndarray, amounts: np.ndarray, costs: np.ndarray
) -> None:
    """The kernel of `list_costs`, which writes its results to `costs`."""
    for index in range(len(costs)):
        weight = terms = 0.0
        for amount in amounts[start[index] : start[index + 1]]:
            weight += amount
            terms += term(criterion, amount)
        costs[index] = max(class_cost(criterion, weight, terms), 0.0)


def list_costs(criterion: Criterion, start: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Weight times impurity of each list of class weights, `amounts[start[i]:start[i + 1]]`."""
    costs = np.empty(len(start) - 1)
    cost_lists.for_work(len(amounts))(criterion, start, amounts, costs)
    return costs


def table_costs(criterion: Criterion, counts: np.ndarray) -> np.ndarray:
    """Weight times impurity for each row of `counts`, of shape (n, n_classes)."""
    start = np.arange(len(counts) + 1, dtype=np.int64) * counts.shape[1]
    return list_costs(criterion, start, counts.astype(np.float64).ravel())


@inlined
def added_errors(weight: float, errors: float, z: float) -> float:
    """What C4.5 adds to a leaf's training errors, if it has at least one.

    This is weight * (upper Wilson limit of the error rate, with continuity correction) - errors.
    """
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate = (errors + 0.5) / weight
    spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight) - errors


@kernel
def pessimistic_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """C4.5's estimate of the errors that one leaf would make on new rows.

    - `weight`, `errors`: the weight of the leaf's training rows, and of the misclassified ones.
    - `confidence`: C4.5's confidence factor. A smaller one gives a higher estimate, and one above
      0.5 adds nothing to the training errors.
    - `z`: `normal_deviate(confidence)`.
    """
    if weight < EPS:
        return 0.0
    if confidence > 0.5:
        return errors
    if errors >= 1:
        return errors + added_errors(weight, errors, z)
    # With no errors the binomial limit is exact. Between no errors and one, interpolate.
    at_zero = weight * (1 - confidence ** (1 / weight))
    return errors + at_zero + errors * (added_errors(weight, 1.0, z) - at_zero)


@EntryPoint
def estimate_errors(
    weights: np.ndarray, errors: np.ndarray, confidence: float, z: float, costs: np.ndarray
) -> None:
    """The kernel of `pessimistic_costs`, which writes its results to `costs`."""
    for node in range(len(costs)):
        costs[node] = pessimistic_errors(weights[node], errors[node], confidence, z)


def normal_deviate(confidence: float) -> float:
    """The value that a standard normal variable exceeds with probability `confidence`."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - confidence)


def pessimistic_costs(weights: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """Apply `pessimistic_errors` to `weights` and `errors`, both of shape (n_leaves,)."""
    costs, z = np.empty(len(weights)), normal_deviate(confidence)
    estimate_errors.for_work(len(costs))(weights, errors, confidence, z, costs)
    return costs
