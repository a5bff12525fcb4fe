"""From the user's row weights, class weights and costs to the weights that a learner sees."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.schema import Schema
from gaintree.model.wording import category_text
from gaintree.options.checks import non_negative

LARGEST_COUNT = 2**52


def class_code(schema: Schema, label: Any, option: str) -> int:
    """A class named by its value or, as on the command line, by its text."""
    texts = [category_text(category) for category in schema.classes]
    if label in schema.classes:
        return schema.classes.index(label)
    if category_text(label) in texts:
        return texts.index(category_text(label))
    hint = did_you_mean(label, texts) or f" The classes are {', '.join(texts[:20])}."
    raise GaintreeError(f"{option} names the class {label!r}, which the target lacks.{hint}")


def class_totals(dataset: Dataset) -> np.ndarray:
    return np.bincount(dataset.target, dataset.weights, len(dataset.schema.classes))


def class_factors(
    schema: Schema, class_weight: Mapping[Any, float] | str, totals: np.ndarray
) -> np.ndarray:
    if isinstance(class_weight, str):
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
    factors = np.ones(len(totals))
    for label, weight in class_weight.items():
        factors[class_code(schema, label, "class_weight")] = non_negative("class_weight", weight)
    return factors


def check_weightless(n_rows: int, n_weighted: int) -> None:
    if n_weighted == 0:
        raise GaintreeError("Every weight is zero, so there is no row to learn from.")
    if n_weighted < n_rows:
        notify(f"{n_rows - n_weighted:,} of {n_rows:,} rows weigh 0 and are not used.")


def weighted(dataset: Dataset, settings: Settings) -> Dataset:
    """The rows that have weight. Whole weights are counts; others are rescaled to mean 1."""
    weights = dataset.weights
    if settings.options["class_weight"] is not None:
        factors = class_factors(
            dataset.schema, settings.options["class_weight"], class_totals(dataset)
        )
        weights = factors[dataset.target] * (1.0 if weights is None else weights)
    if weights is None:
        return dataset
    if not weights.all():
        kept = np.flatnonzero(weights)
        check_weightless(len(weights), len(kept))
        dataset, weights = dataset.take(kept), weights[kept]
    if (weights != np.floor(weights)).any() or weights.sum() > LARGEST_COUNT:
        weights = weights / weights.max()
        weights /= weights.mean()
    return replace(dataset, weights=None if (weights == 1).all() else weights)


def cost_matrix(schema: Schema, costs: Mapping[tuple[Any, Any], float]) -> np.ndarray:
    """Actual by predicted class. A mistake that is not listed costs 1."""
    matrix = 1 - np.eye(len(schema.classes))
    for pair, cost in costs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise GaintreeError(f"Each key of costs must be (actual, predicted); got {pair!r}.")
        actual, predicted = (class_code(schema, label, "costs") for label in pair)
        matrix[actual, predicted] = non_negative("A cost", cost)
    return matrix


def cost_factors(costs: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Class weights under which counting errors approximates counting costs (exact for two)."""
    at_stake = (costs - costs.diagonal()[:, None]).clip(0).sum(axis=1)
    at_stake = np.maximum(at_stake, 1e-6 * (at_stake.max() or 1.0))
    return at_stake * totals.sum() / (at_stake @ totals)


def without_factors(outcomes: ClassOutcomes, factors: np.ndarray) -> ClassOutcomes:
    """Undo class weights, so that counts and probabilities describe the rows as they are."""
    estimates = outcomes.estimates
    if estimates is not None:
        estimates = estimates / factors
        estimates /= estimates.sum(axis=1, keepdims=True)
    amounts = outcomes.amounts / factors[outcomes.classes]
    whole = np.round(amounts)
    amounts = np.where(np.isclose(amounts, whole, rtol=1e-9, atol=0), whole, amounts)
    return replace(outcomes, amounts=amounts, estimates=estimates)
