"""The scoring formulas, applied to finished nodes and to tables of counts."""

import numpy as np

from gaintree.kernels.compiler import EntryPoint
from gaintree.kernels.criteria import class_cost, term
from gaintree.kernels.pessimistic_error import pessimistic_errors
from gaintree.kernels.records import Criterion


@EntryPoint
def cost_lists(
    criterion: Criterion, start: np.ndarray, amounts: np.ndarray, costs: np.ndarray
) -> None:
    for index in range(len(costs)):
        weight = terms = 0.0
        for amount in amounts[start[index] : start[index + 1]]:
            weight += amount
            terms += term(criterion, amount)
        costs[index] = max(class_cost(criterion, weight, terms), 0.0)


@EntryPoint
def estimate_errors(
    weights: np.ndarray, errors: np.ndarray, confidence: float, z: float, costs: np.ndarray
) -> None:
    for node in range(len(costs)):
        costs[node] = pessimistic_errors(weights[node], errors[node], confidence, z)


def normal_deviate(confidence: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - confidence)


def pessimistic_costs(weights: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """C4.5's estimate of the errors that each leaf would make on new rows."""
    costs, z = np.empty(len(weights)), normal_deviate(confidence)
    estimate_errors.for_work(len(costs))(weights, errors, confidence, z, costs)
    return costs


def list_costs(criterion: Criterion, start: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Weight times impurity of each list of class weights, `amounts[start[i]:start[i + 1]]`."""
    costs = np.empty(len(start) - 1)
    cost_lists.for_work(len(amounts))(criterion, start, amounts, costs)
    return costs


def table_costs(criterion: Criterion, counts: np.ndarray) -> np.ndarray:
    """Weight times impurity for each row of class weights."""
    start = np.arange(len(counts) + 1, dtype=np.int64) * counts.shape[1]
    return list_costs(criterion, start, counts.astype(np.float64).ravel())
