"""A model's leaves or rules as groups of rows: how large, at what rate, and whether that holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.document import Block, ListDocument, to_html, to_text
from gaintree.errors import GaintreeError
from gaintree.evaluation.gains import GainsTable, LeafTotals, records, rule_texts
from gaintree.evaluation.gains_chart import gains_chart
from gaintree.evaluation.segments_display import Summary, segment_blocks, sought_text
from gaintree.language import ENGLISH, _, speaking
from gaintree.learn.divergence import divergence
from gaintree.model.column import Category
from gaintree.model.dataset import is_missing
from gaintree.model.fitted import Fitted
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
    """Of the class sought, as seen in training; for a numeric target, the mean."""
    low: float | None
    high: float | None
    """A 95% interval for the rate."""
    lift: float | None
    expected: float
    """The rate that the model expects on new rows."""
    cumulative_share: float
    cumulative_gain: float | None
    """The share of all that is sought, down to this line."""
    new_rows: int | None = None
    new_share: float | None = None
    new_rate: float | None = None
    new_low: float | None = None
    new_high: float | None = None
    new_lift: float | None = None
    psi: float | None = None
    """This group's part of the population stability index."""
    holds: bool | None = None
    """False if the two intervals do not meet."""


class LaterRows:
    """Running sums by node, of rows that may come in chunks and need have no label."""

    def __init__(self, fitted: Fitted, positive: int | None) -> None:
        self._fitted, self._positive = fitted, positive
        self.labelled, self.unlabelled = LeafTotals(fitted), LeafTotals(fitted)
        self.errors = np.zeros(len(fitted.outcomes.rows))
        """For a numeric target, the loss of each node's training mean on these rows."""
        self.n_blended = 0

    @property
    def sums(self) -> np.ndarray:
        return self.labelled.sums + self.unlabelled.sums

    def add(self, target: np.ndarray, weights: np.ndarray | None, routed: Routed) -> None:
        nodes, outcomes = routed.nodes, self._fitted.outcomes
        self.n_blended += len(routed.blended)
        is_known = ~is_missing(target)
        if not is_known.all():
            lacking, known = (~is_known).nonzero()[0], is_known.nonzero()[0]
            nothing = np.zeros(len(lacking), bool)
            self.unlabelled.add(nodes[lacking], nothing, _taken(weights, lacking))
            nodes, target, weights = nodes[known], target[known], _taken(weights, known)
        self.errors += self._fitted.target_kind.errors_about_means(outcomes, nodes, target, weights)
        self.labelled.add(
            nodes, target if self._positive is None else target == self._positive, weights
        )


def _taken(weights: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if weights is None else weights[rows]


class Segments(ListDocument[Segment]):
    """One line per leaf or rule, from the highest rate in training down.

    Attributes
    ----------
    positive : label or None
        The class whose rates these are. None for a numeric target.
    rate, new_rate : float or None
        Of all the training rows, and of all the later ones.
    ks, new_ks : float or None
        How well this order parts the class from the rest, from 0 to 1: the Kolmogorov-Smirnov
        statistic, in training and on the later rows.
    psi : float or None
        The population stability index, which compares the groups' shares in the two.
    """

    def __init__(self, fitted: Fitted, positive: int | None, later: LaterRows | None) -> None:
        self._fitted, observed = fitted, fitted.observed
        self.positive: Category | None = (
            None if positive is None else fitted.schema.classes[positive]
        )
        seen, expected = fitted.rates(positive)
        is_end = np.zeros(len(seen), bool)
        is_end[fitted.ends] = True
        # A later row that fits no branch ends at an inner node, where no training row did.
        nodes = np.flatnonzero(is_end if later is None else is_end | (later.sums[0] > 0))
        self._nodes = nodes = nodes[
            np.lexsort((-observed.rows[nodes], -expected[nodes], -seen[nodes]))
        ]
        rows, weights = observed.rows[nodes], observed.weight[nodes]
        low, high = self._intervals(seen[nodes], rows, weights, observed.errors[nodes])
        rows, weights = rows * is_end[nodes], weights * is_end[nodes]
        self._training = table = GainsTable(rows, weights, weights * seen[nodes])
        self._later: GainsTable | None = None
        self._columns = {
            "rows": rows if (rows % 1).any() else rows.astype(np.int64),
            "share": table.share,
            "rate": seen[nodes],
            "low": low,
            "high": high,
            "lift": table.lift,
            "expected": expected[nodes],
            "cumulative_share": table.cumulative_share,
            "cumulative_gain": table.cumulative_gain,
        }
        self.rate, self.ks = table.overall_rate, self._ks(table)
        self.new_rate: float | None = None
        self.new_ks: float | None = None
        self.psi: float | None = None
        self._n_unlabelled = self._n_blended = 0
        if later is not None:
            self._set_beside(later)

    def _set_beside(self, later: LaterRows) -> None:
        nodes, ours = self._nodes, self._columns
        everyone = GainsTable(*later.sums[:, nodes])
        if not everyone.rows.any():
            raise GaintreeError(_("The data has no rows to set beside the training rows."))
        table, kind = GainsTable(*later.labelled.sums[:, nodes]), self._fitted.target_kind
        errors = later.errors[nodes] - table.weight * kind.row_errors(table.rate, ours["rate"])
        low, high = self._intervals(table.rate, table.rows, table.weight, errors)
        slack = 1e-9 * np.abs(ours["rate"])  # a constant mean's interval has no width
        apart = np.maximum(low - ours["high"], ours["low"] - high)
        sizes = everyone.rows.sum(), self._training.rows.sum()
        psi = divergence(everyone.share, self._training.share, *sizes)[1]
        self._columns |= {
            "new_rows": everyone.rows.astype(np.int64),
            "new_share": everyone.share,
            "new_rate": table.rate,
            "new_low": low,
            "new_high": high,
            "new_lift": table.lift,
            "psi": psi,
            "holds": np.where(np.isnan(apart), np.array(None), apart <= slack),
        }
        self.psi, self._n_blended = float(psi.sum()), later.n_blended
        self._n_unlabelled = int(later.unlabelled.sums[0].sum())
        if table.rows.any():
            self._later, self.new_rate, self.new_ks = table, table.overall_rate, self._ks(table)

    def _intervals(
        self, rates: np.ndarray, rows: np.ndarray, weights: np.ndarray, errors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A survey's weights are no count of observations, so there they go by the rows."""
        sizes = weights if self._fitted.has_counts else rows
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._fitted.target_kind.intervals(rates, sizes, weights, errors)

    def _ks(self, table: GainsTable) -> float | None:
        """Groups of one rate are in no order, so the two shares are compared only between rates."""
        others = (table.weight - table.found).clip(0).cumsum()
        if (
            self.positive is None
            or not table.found.any()
            or others[-1] < 1e-12 * table.weight.sum()
        ):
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
        """The gains chart: how much of what is sought lies in the best groups.

        Empty if there is nothing to find, or if some group's mean is below zero.
        """
        tables = {_("training rows"): self._training, _("later rows"): self._later}
        curves = {
            name: (table.cumulative_share, table.cumulative_gain)
            for name, table in tables.items()
            if table is not None
        }
        return gains_chart(curves, sought_text(self._fitted.schema.target.name, self.positive))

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
        )
        return segment_blocks(summary, self._records(limit, max_categories=6))

    def _picture(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return to_text(self.blocks(_LINES_IN_A_PREVIEW))

    def _repr_html_(self) -> str:
        return to_html(self.blocks(_LINES_IN_A_PREVIEW)) + self.to_svg()
