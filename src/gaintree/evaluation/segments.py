"""A model's leaves or rules as groups of rows: their sizes and rates, and whether those generalise.

The training figures come from the model itself, so they need no data. Given later rows, each group
also gets its share and rate among those, and two checks:

- Its rate `holds` if the 95% intervals in training and on the later rows overlap.
- The population stability index (PSI) measures how far the groups' shares have moved. It is the sum
  over the groups of (new share - share) × ln(new share / share).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.document import Block, ListDocument, to_html, to_text
from gaintree.errors import GaintreeError
from gaintree.evaluation.cutoffs import cutoffs_on
from gaintree.evaluation.gains import GainsTable, LeafTotals, records, rule_texts
from gaintree.evaluation.gains_chart import gains_chart
from gaintree.evaluation.segments_display import Summary, rate_subject_text, segment_blocks
from gaintree.language import ENGLISH, _, speaking
from gaintree.learn.divergence import divergence
from gaintree.learn.rows.dependence import target_design_effect
from gaintree.model.column import Category
from gaintree.model.dataset import is_missing
from gaintree.model.fitted import Fitted
from gaintree.model.targets.records import NO_EXTRAS, Extras, Groups
from gaintree.predict import Routed

_LINES_IN_A_PREVIEW = 60


@dataclass(frozen=True)
class Segment:
    """The rows of one leaf or rule. The fields from `new_rows` on are None without later rows."""

    node: int
    """The id that `Model.apply` gives them."""
    rule: str
    rows: float
    share: float
    rate: float
    """The training rate of the class of interest; for a numeric target, the mean."""
    low: float | None
    high: float | None
    """A 95% interval for the rate."""
    lift: float | None
    """The rate divided by that of all the training rows."""
    expected: float
    """The rate that the model expects on new rows."""
    cumulative_share: float
    cumulative_gain: float | None
    """The share of the class of interest, or of the target's sum, in this line and those above."""
    new_rows: int | None = None
    new_share: float | None = None
    new_rate: float | None = None
    new_low: float | None = None
    new_high: float | None = None
    new_lift: float | None = None
    psi: float | None = None
    """This group's part of the population stability index."""
    holds: bool | None = None
    """False if the intervals in training and on the later rows do not overlap."""
    cutoff: float | None = None
    """With `costs`, the `rate` for `with_cutoff` that flags this group and all above it."""
    cost: float | None = None
    new_cost: float | None = None
    """The cost per row of that cut-off, in training and on the later rows."""
    is_cheapest: bool | None = None
    """Whether the cheapest cut-off ends with this line. Later rows decide, if they have labels."""
    events: float | None = None
    exposure: float | None = None
    median: float | None = None
    """The training counts of a rate or a survival tree, and the latter's median time."""
    treated_rows: float | None = None
    treated_rate: float | None = None
    control_rows: float | None = None
    control_rate: float | None = None
    """Those of an uplift tree, whose `rate` is the difference between these two."""


class LaterRows:
    """Running sums by node for new rows, which may come in chunks and may lack labels.

    `positive` is the code of the class of interest, or None for a numeric target.
    """

    def __init__(self, fitted: Fitted, positive: int | None) -> None:
        self._fitted, self._positive = fitted, positive
        self.labelled, self.unlabelled = LeafTotals(fitted), LeafTotals(fitted)
        self.errors = np.zeros(len(fitted.outcomes.rows))
        """For a numeric target, the loss of each node's training mean on these rows."""
        self.n_blended = 0
        self.rows_per_observation = fitted.rows_per_observation
        """As in training, unless these rows show their own groups."""

    @property
    def sums(self) -> np.ndarray:
        """`LeafTotals.sums` for all the rows, labelled or not."""
        return self.labelled.sums + self.unlabelled.sums

    def add(
        self,
        target: np.ndarray,
        weights: np.ndarray | None,
        routed: Routed,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        nodes, outcomes = routed.nodes, self._fitted.outcomes
        self.n_blended += len(routed.blended)
        is_known = ~is_missing(target)
        if not is_known.all():
            lacking, known = (~is_known).nonzero()[0], is_known.nonzero()[0]
            nothing = np.zeros(len(lacking), bool)
            self.unlabelled.add(nodes[lacking], nothing, _weights_of(weights, lacking))
            nodes, target, weights = nodes[known], target[known], _weights_of(weights, known)
            extras = {role: values[known] for role, values in extras.items()}
        if not len(target):
            return
        kind = self._fitted.target_kind
        if "groups" in extras:
            self.rows_per_observation = target_design_effect(
                extras["groups"], target, weights, kind
            )
        if kind.n_details:
            target = kind.within_leaves(nodes, target, extras["own_weights"], extras)
        self.errors += self._fitted.target_kind.errors_about_means(outcomes, nodes, target, weights)
        self.labelled.add(
            nodes, target if self._positive is None else target == self._positive, weights
        )


def _weights_of(weights: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if weights is None else weights[rows]


def _intervals(fitted: Fitted, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of each line's 95% interval."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return fitted.target_kind.intervals(groups)


class Segments(ListDocument[Segment]):
    """One line per leaf or rule, from the highest rate in training down.

    Attributes
    ----------
    positive : label or None
        The class of interest. None for a numeric target.
    rate, new_rate : float or None
        Its overall rate in the training rows, and in the later rows.
    ks, new_ks : float or None
        The Kolmogorov-Smirnov statistic, in training and on the later rows. It measures how well
        this order of the groups separates the class from the rest, from 0 to 1.
    psi : float or None
        The population stability index, which compares the groups' shares in the two tables.
    cost : float or None
        With `costs`, the cost per row of the model's own predictions.
    cheapest_cutoff : dict or None
        With `costs`, the "rate", "share" and "cost" of the cut-off with the lowest cost. Costs are
        measured on the later rows, if those have labels.
    """

    def __init__(
        self,
        fitted: Fitted,
        positive: int | None,
        later: LaterRows | None,
        costs: np.ndarray | None = None,
    ) -> None:
        self._fitted, observed = fitted, fitted.observed
        self.positive: Category | None = (
            None if positive is None else fitted.schema.classes[positive]
        )
        seen, expected = fitted.rates(positive)
        is_end = np.zeros(len(seen), bool)
        is_end[fitted.ends] = True
        # A later row that fits no branch ends at an inner node, where no training row did.
        nodes = np.flatnonzero(is_end if later is None else is_end | (later.sums[0] > 0))
        # A cut-off goes by probability, so with costs the lines must do so too.
        first = seen if costs is None else fitted.outcomes.rates(positive).expected
        keys = [-each[nodes] for each in (observed.rows, expected, seen, first)]
        self._nodes = nodes = nodes[np.lexsort(keys)]
        rows, weights = observed.rows[nodes], observed.weight[nodes]
        low, high = (end[nodes] for end in _intervals(fitted, fitted.groups_at(seen)))
        rows, weights = rows * is_end[nodes], weights * is_end[nodes]
        self._training = table = GainsTable(
            rows, weights, weights * seen[nodes], fitted.target_kind.has_exposure
        )
        self._later: GainsTable | None = None
        self._columns = {
            "rows": rows if (rows % 1).any() else rows.astype(np.int64),
            "share": table.share,
            **{key: values[nodes] for key, values in fitted.figures.items()},
            "rate": seen[nodes],
            "low": low,
            "high": high,
            "lift": table.lift,
            "expected": expected[nodes],
            "cumulative_share": table.cumulative_share,
            "cumulative_gain": table.cumulative_gain,
        }
        self.rate, self.ks = table.overall_rate, self._ks(table)
        if not fitted.target_kind.has_lift:  # the groups' figures need not average to the whole's
            self.rate = float(seen[0])
        self.new_rate: float | None = None
        self.new_ks: float | None = None
        self.psi: float | None = None
        self._n_unlabelled = self._n_blended = 0
        if later is not None:
            self._compare_with(later)
        self.cost: float | None = None
        self.cheapest_cutoff: dict[str, Any] | None = None
        if costs is not None and positive is not None:
            self._add_costs(positive, costs)

    def _add_costs(self, positive: int, matrix: np.ndarray) -> None:
        fitted, nodes = self._fitted, self._nodes
        tables = {"cost": self._training} | ({"new_cost": self._later} if self._later else {})
        for name, table in tables.items():
            cutoffs = cutoffs_on(fitted, positive, nodes, table.weight, table.found)
            costs = cutoffs.costs(fitted, matrix)[cutoffs.places]
            self._columns |= {"cutoff": cutoffs.rates[cutoffs.places], name: costs}
        self.cheapest_cutoff = cutoffs.cheapest(fitted, matrix)
        ends_a_cutoff = np.diff(cutoffs.places, append=0) != 0
        is_cheapest = self._columns["cutoff"] == self.cheapest_cutoff["rate"]
        self._columns["is_cheapest"] = is_cheapest & ends_a_cutoff
        of_class, of_rival = matrix[[positive, fitted.rival_of(positive)]][:, fitted.answers[nodes]]
        total = table.found * of_class + (table.weight - table.found) * of_rival
        self.cost = float(total.sum() / table.weight.sum())

    def _compare_with(self, later: LaterRows) -> None:
        """Add the later rows' figures. Shares count every row, and rates only the labelled ones."""
        nodes, training = self._nodes, self._columns
        kind = self._fitted.target_kind
        all_later, table = (
            GainsTable(rows, weight, found, kind.has_exposure)
            for rows, weight, found in (later.sums[:, nodes], later.labelled.sums[:, nodes])
        )
        if not all_later.rows.any():
            raise GaintreeError(_("The data has no rows to compare with the training rows."))
        errors = later.errors[nodes] - table.weight * kind.row_errors(table.rate, training["rate"])
        as_later = replace(self._fitted, rows_per_observation=later.rows_per_observation)
        sizes = as_later.observations_in(table.rows, table.weight)
        low, high = _intervals(
            as_later, Groups(table.rate, table.rows, sizes, table.weight, errors)
        )
        slack = 1e-9 * np.abs(training["rate"])  # a constant mean's interval has no width
        gap = np.maximum(low - training["high"], training["low"] - high)
        totals = all_later.rows.sum(), self._training.rows.sum()
        psi = divergence(all_later.share, self._training.share, *totals)[1]
        self._columns |= {
            "new_rows": all_later.rows.astype(np.int64),
            "new_share": all_later.share,
            "new_rate": table.rate,
            "new_low": low,
            "new_high": high,
            "new_lift": table.lift,
            "psi": psi,
            "holds": np.where(np.isnan(gap), np.array(None), gap <= slack),
        }
        self.psi, self._n_blended = float(psi.sum()), later.n_blended
        self._n_unlabelled = int(later.unlabelled.sums[0].sum())
        if table.rows.any():
            self._later, self.new_rate, self.new_ks = table, table.overall_rate, self._ks(table)

    def _ks(self, table: GainsTable) -> float | None:
        """The Kolmogorov-Smirnov statistic; None without both the class of interest and another.

        It is the largest gap between the cumulative share of that class and that of the others.
        Groups with the same training rate have no order, so the gap is taken only after the last of
        them.
        """
        others = (table.weight - table.found).clip(0).cumsum()
        has_both = table.found.any() and others[-1] >= 1e-12 * table.weight.sum()
        if self.positive is None or not has_both:
            return None
        is_last = np.diff(self._columns["rate"], append=-1) != 0
        return float(np.abs(table.cumulative_gain - others / others[-1])[is_last].max())

    def _records(self, limit: int | None = None, **style: Any) -> list[dict[str, Any]]:
        nodes = self._nodes[:limit]
        rules = np.array(rule_texts(self._fitted, nodes.tolist(), **style), object)
        figures = {name: values[:limit] for name, values in self._columns.items()}
        return records({"node": nodes, "rule": rules, **figures})

    @cached_property
    def entries(self) -> tuple[Segment, ...]:  # type: ignore[override]
        """Made when first asked for, since wording a large tree costs more than counting rows."""
        return tuple(Segment(**record) for record in self.to_dicts())

    def __len__(self) -> int:
        return len(self._nodes)

    def to_dicts(self) -> list[dict[str, Any]]:
        """One record per line, with the fields of `Segment`. What is undefined is None."""
        with speaking(ENGLISH):
            return self._records()

    def to_csv(self, raw: bool = False) -> str:
        """The records as CSV. Unless `raw`, text that a spreadsheet would run is marked as text."""
        from gaintree.table import csv_text

        return csv_text(self._records(), raw)

    def to_svg(self) -> str:
        """The gains chart: how much of the class of interest, or the target, is in the best groups.

        Empty if there is nothing to find, if some group's mean is below zero, or if the target is a
        rate, survival or uplift, whose figures do not add up row by row.
        """
        if self._fitted.target_kind.companion:
            return ""
        tables = {_("training rows"): self._training, _("new data"): self._later}
        curves = {
            name: (table.cumulative_share, table.cumulative_gain)
            for name, table in tables.items()
            if table is not None
        }
        return gains_chart(
            curves, rate_subject_text(self._fitted.schema.target.name, self.positive)
        )

    def blocks(self, limit: int | None = None) -> Iterator[Block]:
        figures = self._columns
        n_later = int(figures["new_rows"].sum()) if "new_rows" in figures else 0
        summary = Summary(
            self._fitted,
            len(self),
            float(figures["rows"].sum()),
            n_later,
            self._n_unlabelled,
            self._n_blended,
            self.positive,
            self.rate,
            self.new_rate,
            self.ks,
            self.new_ks,
            self.psi,
            self.cost,
            self.cheapest_cutoff,
        )
        return segment_blocks(summary, self._records(limit, max_categories=6))

    _picture = to_svg

    def __repr__(self) -> str:
        return to_text(self.blocks(_LINES_IN_A_PREVIEW))

    def _repr_html_(self) -> str:
        return to_html(self.blocks(_LINES_IN_A_PREVIEW)) + self.to_svg()
