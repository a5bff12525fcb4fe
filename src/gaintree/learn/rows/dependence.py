"""How much less evidence rows hold when they come in groups, such as the visits of one patient.

Rows of one group resemble each other, so n of them tell as much as n / D independent rows would.
D is the *design effect* of survey sampling. For a mean or a rate (Kish, 1965),

    D = 1 + (m - 1) * rho(target)
    m = sum(group size^2) / n, the size of a typical row's group
    rho = 1 - (variance within groups) / (variance of all the rows)

If every group has one outcome, rho is 1 and the groups are what is counted. If the outcome has
nothing to do with the group, rho is 0 and the rows are. For the effect of a column (Moulton, 1990),

    D = 1 + (m - 1) * rho(target) * rho(column)

So a split on a patient's age rests on the patients, and one on the day of the visit on the visits.
"""

from dataclasses import replace

import numpy as np

from gaintree.model.column import Column
from gaintree.model.dataset import Dataset
from gaintree.model.ragged import distinct
from gaintree.model.targets import TargetKind
from gaintree.model.targets.classification import Classification
from gaintree.model.targets.regression import Regression

ROWS_SAMPLED = 30_000
"""The design effects of a larger table's columns are estimated from a sample of this size."""
TIME_BLOCKS = 100
"""Rows that are close in time share its passing conditions, such as the weather. So, for the design
effects of columns, a table with time but no groups is cut into this many consecutive groups."""
_ROWS_FOR_COLUMNS, _GROUPS_FOR_COLUMNS = 4000, 20
"""For a column's rho, a sample of whole groups is enough once it has this many rows and groups."""
_NUMBERS = Regression(Column("", "number"))


def correlation_within(
    groups: np.ndarray, values: np.ndarray, kind: TargetKind = _NUMBERS
) -> float:
    """rho, from 0 to 1, of some numbers or, if `kind` is a target of classes, of class codes."""
    places = distinct(groups)[1]
    n_rows, n_groups, ones = len(places), places.max(initial=-1) + 1, np.ones(len(places))
    if n_groups == n_rows:
        return 0.0
    within, whole = (kind.spreads(each, values, ones).sum() for each in (places, 0 * places))
    return max(1 - within / (n_rows - n_groups) / (whole / (n_rows - 1)), 0.0) if whole else 1.0


def design_effect(groups: np.ndarray, values: np.ndarray, kind: TargetKind = _NUMBERS) -> float:
    """D for the mean of `values`, or for the class shares if `kind` is a target of classes."""
    places = distinct(groups)[1]
    size = np.square(np.bincount(places)).sum() / max(len(places), 1)
    return float(1 + (size - 1) * correlation_within(places, values, kind))


def rows_per_observation(rows: Dataset, share: float = 1.0) -> float:
    """D for the target; 1 without groups. The `rows` may be a random `share` of their table."""
    if "groups" not in rows.extras:
        return 1.0
    groups, kind = rows.extras["groups"], rows.schema.target_kind
    return 1 + (target_design_effect(groups, rows.target, rows.weights, kind) - 1) / share


def target_design_effect(
    groups: np.ndarray, target: np.ndarray, weights: np.ndarray | None, kind: TargetKind
) -> float:
    """D for a target, or for its `residuals` if it has those."""
    if (residuals := kind.residuals(target, weights)) is not None:
        return design_effect(groups, residuals)
    return design_effect(groups, target, kind)


def column_design_effects(rows: Dataset, share: float) -> np.ndarray:
    """D for each column's effect on the target, from a random `share` of dependent rows."""
    if "groups" not in rows.extras:
        time = rows.extras["time"]
        blocks = np.sort(time).searchsorted(time) * TIME_BLOCKS // len(time)
        rows = replace(rows, extras={"groups": blocks})
    of_target, (keys, places) = rows_per_observation(rows, share), distinct(rows.extras["groups"])
    if (step := min(rows.n_rows // _ROWS_FOR_COLUMNS, len(keys) // _GROUPS_FOR_COLUMNS)) > 1:
        kept = (places % step == 0).nonzero()[0]
        rows, places = rows.take(kept), places[kept] // step
    correlations = []
    for column, values in zip(rows.schema.columns, rows.cells.columns, strict=True):
        known, codes = np.unique(values, return_inverse=True)  # a number goes by its order
        kind: TargetKind = _NUMBERS
        if column.has_categories:
            kind = Classification(replace(column, categories=tuple(range(len(known)))))
        correlations.append(correlation_within(places, codes, kind))
    return 1 + (of_target - 1) * np.array(correlations)
