"""Refreshing a model: keep its splits or rules, and recount its nodes on other rows.

The new rows are routed through the model, and each node's counts are replaced by theirs. The
default learner's estimates are then shrunk again, from the root down:

    estimate = observed + (parent's estimate - observed) × PRIOR_ROWS / (rows + PRIOR_ROWS)

Training ranges are renewed too, and a monotone constraint that held before still holds.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gaintree.learn.checks.safeguards import ranged_columns, values_for_ranges, with_safeguards
from gaintree.learn.growth.recounting import (
    Shape,
    leaf_sums,
    recounted,
    with_details,
    with_outcomes,
)
from gaintree.learn.monotone.pooling import made_monotone, violations
from gaintree.learn.rows.dependence import rows_per_observation
from gaintree.learn.rows.repeats import counts_observations
from gaintree.learn.rows.weights import weighted
from gaintree.learn.settings import settings_for
from gaintree.learn.validation.held_out import has_estimates
from gaintree.model.cautions import Caution
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.outcomes import Outcomes, choose_classes, of_classes
from gaintree.model.schema import Schema
from gaintree.model.targets.records import LeafSums
from gaintree.model.tree import Tree

PRIOR_ROWS = 4.0
"""The pseudo-count that pulls a recounted node's estimate toward its parent's."""
_STEPS_BACK = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 0.9, 1])
"""The shares of the way back to the observed rates that `agreeing` tries, in turn."""


def refreshed(fitted: Fitted, rows: Dataset) -> Fitted:
    """The model recounted on `rows`, which hold the tested columns and may bring new classes."""
    rows, _given, weighing = weighted(rows, settings_for("cart", rows.schema.task, {}))
    fitted = replace(with_schema(fitted, rows.schema), weight_unit=weighing.unit(rows.schema))
    tested = Cells(rows.n_rows, [rows.cells.columns[index] for index in fitted.used_columns])
    fitted = replace(fitted, has_counts=counts_observations(replace(rows, cells=tested)))
    if "groups" in rows.extras:
        fitted = replace(fitted, rows_per_observation=rows_per_observation(rows))
    values = values_for_ranges(rows.cells, ranged_columns(fitted))
    if fitted.class_factors is not None:
        weights = fitted.class_factors[rows.target] * (1 if rows.weights is None else rows.weights)
        rows = replace(rows, weights=weights).take(weights.nonzero()[0])
    leaks = [caution for caution in fitted.cautions if caution.kind not in ("date", "monotone")]
    fitted = with_safeguards(fitted, lambda suspects: leaks, values)
    return refreshed_from(fitted, [leaf_sums(fitted.shape, rows)], rows)


def refreshed_from(
    fitted: Fitted, parts: Iterable[LeafSums], rows: Dataset | None = None
) -> Fitted:
    """The model recounted from `parts`, the `leaf_sums` of each part of the new table."""
    after = replace(fitted, shape=renewed(fitted, fitted.shape, parts, rows), notes=())
    if after.positive != fitted.positive is not None:  # it may no longer be the rarer of two
        after = replace(after, named_positive=fitted.positive)
    return with_monotone_cautions(as_monotone(fitted, after))


def as_monotone(before: Fitted, after: Fitted) -> Fitted:
    """`after`, made monotone unless `before` already broke a constraint."""
    return after if violations(before) else made_monotone(after)


def with_monotone_cautions(fitted: Fitted) -> Fitted:
    """The model with a caution for each monotone constraint that it breaks, and for no other."""
    broken = dict.fromkeys(fitted.schema.columns[breach[0]].name for breach in violations(fitted))
    cautions = [caution for caution in fitted.cautions if caution.kind != "monotone"]
    return replace(fitted, cautions=(*cautions, *(Caution("monotone", name) for name in broken)))


def with_schema(fitted: Fitted, schema: Schema) -> Fitted:
    """The model, with room for the classes that this schema adds to its own."""
    n_new = len(schema.classes) - len(fitted.schema.classes)
    if not n_new:
        return replace(fitted, schema=schema)
    outcomes, costs, factors = of_classes(fitted.outcomes), fitted.costs, fitted.class_factors
    estimates = outcomes.estimates
    if estimates is not None:
        estimates = np.pad(estimates, ((0, 0), (0, n_new)))
    if costs is not None:  # a mistake that is not listed costs 1
        costs = np.pad(costs, (0, n_new), constant_values=1)
        np.fill_diagonal(costs[-n_new:, -n_new:], 0)
    if factors is not None:
        factors = np.pad(factors, (0, n_new), constant_values=1)
    outcomes = replace(outcomes, n_classes=len(schema.classes), estimates=estimates)
    shape = replace(fitted.shape, outcomes=outcomes)
    return replace(fitted, schema=schema, shape=shape, costs=costs, class_factors=factors)


def renewed(fitted: Fitted, shape: Shape, parts: Iterable[LeafSums], rows: Dataset | None) -> Shape:
    """`shape` recounted from `parts`, with its estimates brought up to date.

    A node keeps its old estimate if its counts are unchanged, or if no row reaches it. Any other
    takes its observed rates, shrunk if the learner and the kind of target call for that. `rows`
    are those behind `parts`, if they are in memory.
    """
    before: Outcomes = shape.outcomes
    shape = recounted(shape, parts, fitted.target_kind)
    shape = shape if rows is None else with_details(shape, rows)
    after: Outcomes = shape.outcomes
    shrinks = fitted.learner.pruning == "automatic" and fitted.target_kind.shrinks_on_refresh
    is_blended = isinstance(shape, Tree) and shape.blends  # a blend is of the counts themselves
    if is_blended or not has_estimates(after):
        return shape
    if before.estimates is None and not shrinks:
        return shape
    estimates, is_kept = after.expected().copy(), _is_unchanged(before, after) | (after.rows == 0)
    is_kept &= before.estimates is not None
    estimates[is_kept] = before.expected()[is_kept]
    if shrinks:
        evidence = fitted.observations_in(after.rows, after.weight)
        _shrink(shape, after, estimates, ~is_kept, PRIOR_ROWS / (evidence + PRIOR_ROWS))
    return with_outcomes(shape, after.with_estimates(estimates))


def _is_unchanged(before: Outcomes, after: Outcomes) -> np.ndarray:
    """Mark the nodes whose weight and observed rates are the same, apart from rounding."""
    old, new = (np.column_stack([each.weight, each.seen()]) for each in (before, after))
    return np.asarray((np.abs(new - old) <= 1e-9 * np.abs(old)).all(axis=1))


def _shrink(
    shape: Shape, counted: Outcomes, rates: np.ndarray, is_due: np.ndarray, pull: np.ndarray
) -> None:
    """Shrink `rates`, in place, toward each node's parent's, without changing its predicted class.

    `rates` has shape (n_nodes, n_classes). Only the nodes marked in `is_due` change, and `pull` is
    the share of the way that each moves. A rule has no parent, and moves toward the rates of all
    the rows in `counted`.
    """
    if isinstance(shape, Tree):
        groups = [is_due[each].nonzero()[0] + each.start for each in shape.generations[1:]]
    else:
        groups = [is_due.nonzero()[0]]
    for nodes in filter(len, groups):
        if isinstance(shape, Tree):
            above = rates[shape.parent[nodes]]
        else:
            above = counted.counts().sum(axis=0) / counted.weight.sum()
        seen = rates[nodes]
        shrunk = seen + (above - seen) * pull[nodes, None]
        rates[nodes] = agreeing(shrunk, seen)


def agreeing(estimates: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Move each estimate, in place, toward the observed rates until both predict the same class.

    Both arrays have shape (n_nodes, n_classes); `seen` holds the observed rates.
    """
    answers = choose_classes(seen)
    if len(wrong := (choose_classes(estimates) != answers).nonzero()[0]):
        start, end = estimates[wrong, None], seen[wrong, None]
        choices = start * (1 - _STEPS_BACK[:, None]) + end * _STEPS_BACK[:, None]
        agrees = choose_classes(choices) == answers[wrong, None]
        estimates[wrong] = choices[np.arange(len(wrong)), agrees.argmax(axis=1)]
    return estimates
