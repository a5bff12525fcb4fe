"""From one column's contingency table to its scores, and the p-value of a chi-squared test."""

import math
from dataclasses import dataclass, field

import numpy as np

from gaintree.explain.evidence import Bin, evidence
from gaintree.kernels.criteria import ENTROPY, GINI, criterion_of
from gaintree.kernels.impurity import table_costs
from gaintree.language import N_
from gaintree.learn.contingency import Contingency
from gaintree.learn.rows.screening import are_mostly_rare, explain_little_spread
from gaintree.model.formatting import SHOW_CLOCK
from gaintree.model.targets import TargetKind
from gaintree.options.calls import RankMissing

# The values of `note`. Programs rely on them, so they are translated only for display.
IDENTIFIER, SINGLE_CUT = N_("identifier"), N_("best single cut")
NO_CUT, _EMPTY, _CONSTANT = N_("no useful cut"), N_("empty"), N_("constant")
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
    return explain_little_spread(sizes, sizes, spreads[:-1], spreads[-1])


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The chance of a statistic at least this large.

    With whole degrees of freedom the tail is a finite sum of Poisson-like terms, all positive,
    so it stays accurate however small it is.
    """
    if freedom == 0 or statistic <= 0:
        return 1.0
    half, is_odd = statistic / 2, freedom % 2
    powers = np.arange(freedom // 2) + is_odd / 2
    nearest = min(half, freedom / 2)  # terms fall away on both sides of it
    powers = powers[np.abs(powers - nearest) < 40 * math.sqrt(nearest) + 40].tolist()
    terms = (math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, math.fsum(terms) + is_odd * math.erfc(math.sqrt(half)))


def best_cut_tail(statistic: float, freedom: int, n_cuts: int) -> float:
    """The chance that the best of so many evenly spaced cuts has a statistic at least this large.

    Neighbouring cuts give nearly the same statistic, so they are far fewer tests than `n_cuts`.
    Against the logit of the share of rows below the cut, the statistic is a stationary process.
    This counts its rises above the level seen (Miller and Siegmund, 1982), less those that would
    fall between two cuts.
    """
    alone = chi_squared_tail(statistic, freedom)
    if alone == 1:
        return alone
    level, half = max(statistic, freedom), freedom / 2  # below its mean, rises are no rarer
    rate = math.exp(half * math.log(level / 2) - level / 2 - math.lgamma(half))
    places = np.geomspace(1, (n_cuts + 1) / 2, 12)  # from one end to the middle
    spans = np.diff(np.log(places / (n_cuts + 1 - places)))
    rises = sum(
        2 * rate * span * _share_seen(math.sqrt(level * span / n_steps))
        for span, n_steps in zip(spans.tolist(), np.diff(places).tolist(), strict=True)
        if n_steps
    )
    return float(alone - (1 - alone) * math.expm1(-rises))


def _share_seen(step: float) -> float:
    """Siegmund's correction for a process that is looked at only in steps."""
    half = step / 2
    below, density = (1 + math.erf(half / 2**0.5)) / 2, math.exp(-(half**2) / 2) / math.tau**0.5
    return (below - 0.5) / half / (half * below + density)
