"""Cut-offs: predicting the class of interest wherever its probability reaches a given rate.

A tree has only as many different probabilities as it has leaves, so only that many cut-offs differ.
`Cutoffs` lists them with what each would do on some rows, and `with_cutoff` adopts one.
"""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.learn.rows.weights import cost_matrix, positive_named
from gaintree.learn.settings import LEARNER_OPTIONS, check_for_classes
from gaintree.model.fitted import CUTOFF_TIE, Fitted
from gaintree.model.formatting import show_cutoff, show_decimals, show_share
from gaintree.model.text.labels import positive_text
from gaintree.options.checks import invalid

NEVER = 2.0
"""A cut-off that no probability reaches."""


class Cutoffs(NamedTuple):
    """Every different cut-off, from that which flags no row down to that which flags them all."""

    rates: np.ndarray
    """Each is the roundest rate that parts the flagged leaves from the others."""
    flagged: np.ndarray
    caught: np.ndarray
    """The weight of the flagged rows, and of those among them that are of the class."""
    places: np.ndarray
    """For each node that was given, the place of the first cut-off that flags it."""
    positive: int

    def costs(self, fitted: Fitted, matrix: np.ndarray) -> np.ndarray:
        """The cost per row of each cut-off, by a matrix of actual by predicted class."""
        yes, no = self.positive, fitted.rival_of(self.positive)
        false_alarms, n_yes = self.flagged - self.caught, self.caught[-1]
        total = self.caught * matrix[yes, yes] + (n_yes - self.caught) * matrix[yes, no]
        total += false_alarms * matrix[no, yes] + (false_alarms[-1] - false_alarms) * matrix[no, no]
        return np.asarray(total / self.flagged[-1])

    def cheapest(self, fitted: Fitted, matrix: np.ndarray) -> dict[str, Any]:
        """The "rate", "share" and "cost" of the cheapest. The rate is None if it flags no row."""
        costs = self.costs(fitted, matrix)
        best = int((costs <= costs.min() * (1 + 1e-12)).argmax())
        share = float(self.flagged[best] / self.flagged[-1])
        rate = float(self.rates[best]) if best else None
        return {"rate": rate, "share": share, "cost": float(costs[best])}


def has_two_classes(fitted: Fitted) -> bool:
    return int(np.count_nonzero(fitted.class_totals)) == 2


def require_two_classes(fitted: Fitted) -> None:
    if not has_two_classes(fitted):
        raise GaintreeError(
            _(
                "A cut-off needs exactly two classes, but this model has {count}. With more "
                "classes, give costs to with_cutoff (gaintree cutoff --cost); each leaf then "
                "predicts the class with the lowest expected cost."
            ).format(count=np.count_nonzero(fitted.class_totals))
        )


def cutoffs_on(
    fitted: Fitted, positive: int, nodes: np.ndarray, weight: np.ndarray, found: np.ndarray
) -> Cutoffs:
    """For rows that end at these `nodes` with this `weight`, of which `found` is of the class."""
    probabilities = fitted.outcomes.rates(positive).expected[nodes]
    order = np.argsort(-probabilities, kind="stable")
    falling = np.concatenate(
        [[max(1.0, probabilities.max() + 4 * CUTOFF_TIE)], probabilities[order], [-1]]
    )
    lasts = np.union1d([0], (-np.diff(falling) > 3 * CUTOFF_TIE).nonzero()[0])
    rates = _roundest_between(falling[lasts + 1] + 2 * CUTOFF_TIE, falling[lasts])
    flagged, caught = (np.append(0.0, each[order].cumsum())[lasts] for each in (weight, found))
    places = lasts.searchsorted(order.argsort() + 1)
    return Cutoffs(np.where(rates > 1, NEVER, rates), flagged, caught, places, positive)


def training_cutoffs(fitted: Fitted, positive: int) -> Cutoffs:
    ends = fitted.ends
    weight = fitted.observed.weight[ends]
    return cutoffs_on(fitted, positive, ends, weight, weight * fitted.rates(positive).seen[ends])


def _roundest_between(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """The greatest number of fewest decimals, from two on, with low < number <= high."""
    found = highs.copy()
    for digits in range(9, 1, -1):
        rounded = np.floor(highs * 10**digits + 10.0 ** (digits - 12)) / 10**digits
        found = np.where(rounded > lows, rounded, found)
    return found


def cheapest_text(cheapest: Mapping[str, Any]) -> str:
    """A sentence for the result of `Cutoffs.cheapest`."""
    if cheapest["rate"] is None:
        phrase = _(
            "On these rows, the cost is lowest if no row is flagged as positive: {cost} per row."
        )
    else:
        phrase = _(
            "On these rows, the cut-off with the lowest cost is a probability of {rate}. It flags "
            "{share} of the rows as positive, at a cost of {cost} per row."
        )
    figures = show_cutoff(cheapest["rate"] or 0), show_share(cheapest["share"])
    return phrase.format(rate=figures[0], share=figures[1], cost=show_decimals(cheapest["cost"]))


def checked_costs(fitted: Fitted, costs: Any) -> np.ndarray:
    """The option `costs` as a matrix of actual by predicted class."""
    check_for_classes(fitted.schema.task, "costs")
    return cost_matrix(fitted.schema, LEARNER_OPTIONS["costs"].checked("costs", costs))


def with_cutoff(fitted: Fitted, rate: Any, share: Any, costs: Any, positive: Any) -> Fitted:
    """See `Model.with_cutoff`."""
    given = {"rate": rate, "share": share, "costs": costs}
    if len(names := [name for name, value in given.items() if value is not None]) != 1:
        raise GaintreeError(
            _("Give exactly one of rate (--rate), share (--share) and costs (--cost).")
        )
    check_for_classes(fitted.schema.task, "with_cutoff")
    notes = tuple(note for note in fitted.notes if note.code != "one_answer")
    named = positive_named(fitted.schema, positive)
    policy = replace(fitted, costs=None, cutoff=None, notes=notes)
    if named not in (None, fitted.positive) and fitted.options.get("monotone"):
        raise GaintreeError(
            _(
                "The model's monotone constraint applies to the class {label}, so the cut-off must "
                "apply to the same class."
            ).format(label=positive_text(fitted))
        )
    if named is not None:
        policy = replace(policy, named_positive=named)
    if fitted.set_answers:
        notify(
            _(
                "Predictions that were set by hand stay as they are, whatever their leaves' "
                "probabilities."
            )
        )
    if costs is not None:
        return replace(policy, costs=checked_costs(fitted, costs))
    require_two_classes(fitted)
    value = given[names[0]]
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise invalid(_("{name} must be a number from 0 to 1; got {value!r}."), names[0], value)
    policy = replace(policy, named_positive=policy.positive)
    return replace(
        policy, cutoff=float(value) if share is None else _rate_for(policy, float(value))
    )


def _rate_for(fitted: Fitted, share: float) -> float:
    """The lowest cut-off that flags at most this share of the training rows."""
    assert fitted.positive is not None
    cutoffs = training_cutoffs(fitted, fitted.positive)
    shares = cutoffs.flagged / cutoffs.flagged[-1]
    best = int(shares.searchsorted(share * (1 + 1e-12), side="right")) - 1
    if not best:
        message = _(
            "No row is flagged as positive, because the leaves with the highest probability "
            "already contain {share} of the rows, which is more than the share that you asked for."
        )
        notify(message.format(share=show_share(shares[1])))
    return float(cutoffs.rates[best])
