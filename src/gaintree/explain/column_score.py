"""From one column's contingency table to its scores."""

import math
from dataclasses import dataclass, field

import numpy as np

from gaintree.explain.chi_squared import best_cut_tail, chi_squared_tail
from gaintree.explain.evidence import Bin, evidence
from gaintree.kernels.criteria import ENTROPY, GINI, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.language import N_
from gaintree.learn.contingency import Contingency
from gaintree.learn.rows.screening import are_mostly_rare, tell_little
from gaintree.model.formatting import SHOW_CLOCK
from gaintree.model.targets import TargetKind
from gaintree.options.calls import RankMissing

# The values of `note`. Programs rely on them, so they are translated only for display.
IDENTIFIER, SINGLE_CUT = N_("identifier"), N_("best single cut")
NO_CUT, _EMPTY, _CONSTANT = N_("no cut is worthwhile"), N_("empty"), N_("constant")
RARE_VALUES = N_("mostly rare values")
_ROUNDING = 1e-13


@dataclass(frozen=True)
class ColumnScore:
    """How much one column, taken alone, says about the target."""

    column: str
    gain: float
    """In bits. For a numeric target, the share of its variance explained."""
    split_info: float
    gain_ratio: float
    symmetric_uncertainty: float | None
    """None for a numeric target."""
    p_value: float
    """For a best single cut, it allows for the search among the cuts."""
    cuts: list[float] | list[str] | None
    """Where a number or a date was cut. None for a category."""
    missing: float
    """The rows, by weight, that have no value."""
    note: str
    iv: float | None = None
    """The information value, for the class of interest. None if there is none."""
    bins: list[Bin] = field(default_factory=list)
    """With their weights of evidence. Empty without a class of interest, and for an identifier."""

    @property
    def is_inflated(self) -> bool:
        """Whether the gain comes of telling the rows apart, and says nothing about new ones."""
        return self.note in (IDENTIFIER, RARE_VALUES)


def score_column(
    contingency: Contingency,
    kind: TargetKind,
    missing: RankMissing,
    is_identifier: bool,
    positive: int | None,
) -> ColumnScore:
    table, weights = contingency.table, kind.weights_of(contingency.table)
    weight, missing_weight = float(weights.sum()), float(weights[0])
    parts = branches = observed = table[weights > 0]
    if missing != "value" and missing_weight and len(observed) > 1:
        parts = observed = observed[1:]
        if missing == "spread":
            shares = kind.weights_of(observed) / weights[1:].sum()
            parts = branches = observed + np.outer(shares, table[0])
    # What the known rows save, over the weight of all rows, is their gain times their share.
    whole, saved = _saving(branches, kind)[0], _saving(parts, kind)[1]
    gain = kind.ranking_gain(saved, whole, weight)
    gain = gain if gain > _ROUNDING and len(parts) > 1 else 0.0
    sizes = kind.weights_of(branches)[None, :]
    split_info = float(table_costs(criterion_of(ENTROPY), sizes)[0]) / weight
    uncertainty = 2 * gain / (split_info + whole / weight) if gain else 0.0
    iv, bins = (
        (None, []) if positive is None else evidence(contingency, positive, not is_identifier)
    )
    return ColumnScore(
        contingency.column.name,
        gain,
        split_info,
        gain / split_info if gain and split_info else 0.0,
        uncertainty if "symmetric_uncertainty" in kind.words().ranking else None,
        _p_value(observed, kind, contingency.best_of),
        _cuts(contingency),
        int(missing_weight) if missing_weight.is_integer() else missing_weight,
        IDENTIFIER if is_identifier else _note(contingency, weights, kind),
        iv,
        bins,
    )


def _p_value(observed: np.ndarray, kind: TargetKind, best_of: int) -> float:
    """With a best single cut, the last two rows are its sides, after any of missing values."""
    if best_of <= 1:
        return chi_squared_tail(*kind.chi_squared(observed))
    sides = observed[-2:]
    chance = best_cut_tail(*kind.chi_squared(sides, is_best_cut=True), best_of)
    if len(observed) == 2:
        return chance
    missing_or_not = np.stack([observed[0], sides.sum(axis=0)])
    both = chance * chi_squared_tail(*kind.chi_squared(missing_or_not))
    return both and both * (1 - math.log(both))  # Fisher's, of two independent tests


def _saving(parts: np.ndarray, kind: TargetKind) -> tuple[float, float]:
    """The cost of all the rows together, and how much of it the parts save."""
    whole = float(kind.costs_of(parts.sum(axis=0), kind.criterion))
    return whole, whole - float(kind.costs_of(parts, kind.criterion).sum())


def _cuts(contingency: Contingency) -> list[float] | list[str] | None:
    column = contingency.column
    if show_clock := SHOW_CLOCK.get(column.kind):
        return list(map(show_clock, contingency.cuts))
    return None if column.kind == "category" else list(column.bins or contingency.cuts)


def _note(contingency: Contingency, weights: np.ndarray, kind: TargetKind) -> str:
    if not weights[1:].any():
        return _EMPTY
    if contingency.best_of:
        return SINGLE_CUT
    if not contingency.column.has_categories and not contingency.cuts:
        return _CONSTANT if contingency.is_constant and not weights[0] else NO_CUT
    column = contingency.column
    is_free = column.kind == "category" and not (column.ordered or column.reading.get("exact"))
    if is_free and _is_near_identifier(contingency.table[1:][weights[1:] > 0], kind):
        return RARE_VALUES
    return _CONSTANT if np.count_nonzero(weights) == 1 else ""


def _is_near_identifier(table: np.ndarray, kind: TargetKind) -> bool:
    sizes = kind.weights_of(table)
    if not are_mostly_rare(sizes, sizes):
        return False
    table = np.vstack([table, table.sum(axis=0)])
    spreads = kind.costs_of(table, criterion_of(GINI))
    return tell_little(sizes, sizes, spreads[:-1], spreads[-1])
