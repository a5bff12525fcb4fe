"""Evaluating one fitted model on labelled rows, which may come in chunks.

Each chunk is added to running sums: those behind the scores, and each leaf's totals for the gains
table. No rows are kept, so the table may be larger than memory.

A class has two codes here. The model numbers the classes that it was trained on, and the evaluated
rows' target may number them differently, as when a training fold lacks a class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.evaluation.cutoffs import checked_costs, cutoffs_on, has_two_classes
from gaintree.evaluation.gains import LeafTotals, gains_by_leaf, positive_code_of
from gaintree.evaluation.results import Evaluation
from gaintree.language import _
from gaintree.learn.rows.dependence import design_effect
from gaintree.learn.validation.folds import period_starts, periods_of
from gaintree.model.ragged import distinct
from gaintree.model.schema import Schema
from gaintree.model.targets.records import NO_EXTRAS, Extras, Predicted
from gaintree.model.targets.scores import Scores
from gaintree.model.text.wording import plain_quantity
from gaintree.predict import Predictor, Routed

_PERIODS = 10


class Accumulator:
    """Running sums for one model. Its memory depends on the model, not on the number of rows.

    - `positive`: the class of interest for the gains table, as coded in the rows' target. It is
      None for a numeric target.
    - `scores`: sums to share with other models, as the folds of a cross-validation do.
    - `codes`: of shape (n_model_classes,), the code in the rows' target of each of the model's
      classes. By default the two codes are the same.
    - `costs`: a matrix of actual by predicted class, to score by in place of the model's own.
    """

    def __init__(
        self,
        predictor: Predictor,
        positive: int | None,
        scores: Scores | None = None,
        codes: np.ndarray | None = None,
        costs: np.ndarray | None = None,
    ) -> None:
        schema = predictor.fitted.schema
        self._predictor, self._positive = predictor, positive
        self._scores = scores or schema.target_kind.new_scores()
        self._codes = np.arange(len(schema.classes)) if codes is None else codes
        self._own_code = next(iter(np.flatnonzero(self._codes == positive).tolist()), None)
        self._leaves, self._costs = LeafTotals(predictor.fitted), costs
        self.errors_by_group: list[tuple[np.ndarray, np.ndarray]] = []
        """If the rows have groups: their keys, and the error of each row."""
        self.periods: list[tuple[np.ndarray, Scores]] = []
        """If the rows have a time: the least and the greatest of each period, and its own sums."""

    def add(
        self,
        target: np.ndarray,
        weights: np.ndarray | None,
        routed: Routed,
        extras: Extras = NO_EXTRAS,
        n_periods: int = _PERIODS,
    ) -> float | None:
        """Add a chunk of rows, and return the score on that chunk, or None if it has no weight.

        `target` and `weights` have the shape (n_rows,), and `routed` says where the model sends
        each row. A class that the model never saw has a code above the model's own, the same in
        every chunk. `extras` are the groups and time of rows that all come in one chunk, which is
        also scored in up to `n_periods` periods.
        """
        weights = np.ones(len(target)) if weights is None else weights
        if not weights.any():
            return None
        if not weights.all():
            is_kept = weights > 0
            target, weights, routed = target[is_kept], weights[is_kept], _only_rows(routed, is_kept)
            extras = {role: values[is_kept] for role, values in extras.items()}
        predicted, kind = self._predicted(routed), self._predictor.fitted.target_kind
        values = kind.within_leaves(routed.nodes, target, weights, extras)
        self._leaves.add(
            routed.nodes, values if self._positive is None else target == self._positive, weights
        )
        if "groups" in extras:
            errors = kind.row_errors(target, kind.decode(predicted.answers, self._codes))
            errors = errors * weights if kind.has_exposure else errors
            self.errors_by_group.append((extras["groups"], errors.astype(np.float64)))
        if (time := extras.get("time")) is not None:
            numbers = periods_of(time, period_starts(time, n_periods - 1, 1 - 1 / n_periods))
            for number in np.unique(numbers[time > -np.inf])[::-1]:
                scores, is_in = kind.new_scores(), (numbers == number) & (time > -np.inf)
                scores.add(
                    self._predicted(_only_rows(routed, is_in)),
                    target[is_in],
                    weights[is_in],
                    {role: values[is_in] for role, values in extras.items()},
                )
                self.periods.append((np.array([time[is_in].min(), time[is_in].max()]), scores))
        return self._scores.add(predicted, target, weights, extras)

    def _predicted(self, routed: Routed) -> Predicted:
        return predicted_by(self._predictor, routed, self._codes)

    def leaves(self) -> np.ndarray:
        """The totals of the nodes at which rows ended, as `LeafTotals.reached` returns them."""
        return self._leaves.reached(self._own_code)

    def evaluation(self, schema: Schema | None = None) -> Evaluation:
        """The result so far. `schema` lists the classes, if the rows brought new ones."""
        fitted = self._predictor.fitted
        schema = schema or fitted.schema
        if not self._scores.n_rows:
            raise GaintreeError(
                _("There is nothing to evaluate: no row has both a label and a weight above 0.")
            )
        kind = "training" if self._are_training_rows(schema) else "given"
        costs = fitted.costs if self._costs is None else self._costs
        self._scores.design_effect = fitted.rows_per_observation  # unless these rows show their own
        dependence = dependence_results([self], schema, self._scores, costs)
        return Evaluation(
            {
                **overview(kind, fitted.learner.name, schema, self._scores, self._positive),
                "leaves": fitted.shape.n_leaves,
                **self._scores.results(schema.classes, costs),
                **dependence,
                **self._cheapest_cutoff(costs),
                "gains": gains_by_leaf(fitted, self.leaves()),
                "sizes": [],
            }
        )

    def _cheapest_cutoff(self, costs: np.ndarray | None) -> dict[str, Any]:
        fitted = self._predictor.fitted
        if costs is None or self._positive is None or not has_two_classes(fitted):
            return {}
        nodes, _expected, _rows, weight, found = self.leaves()
        cutoffs = cutoffs_on(fitted, self._positive, nodes.astype(np.int64), weight, found)
        return {"cheapest_cutoff": cutoffs.cheapest(fitted, costs)}

    def _are_training_rows(self, schema: Schema) -> bool:
        """Whether these seem to be the training rows, because they fill the leaves as those did.

        The numbers of rows must match. If the weights are comparable, the targets' sums must too.
        """
        fitted, (rows, weights, found) = self._predictor.fitted, self._leaves.sums
        outcomes, ends = fitted.outcomes, fitted.ends
        if self._scores.n_rows != round(outcomes.rows[ends].sum()):
            return False
        is_comparable = np.isclose(self._scores.weight, outcomes.weight[ends].sum())
        is_comparable &= not fitted.options.get("class_weight")
        # C4.5 spreads rows with missing values over the leaves, so only its totals compare.
        is_spread = fitted.learner.missing == "spread" and (outcomes.rows % 1).any()
        if not is_spread and not np.allclose(rows[ends], outcomes.rows[ends]):
            return False
        if not is_comparable:
            return True
        totals = self._scores.class_totals(len(schema.classes))[0, : outcomes.n_classes]
        in_training = outcomes.rates(self._positive).seen * weights
        return bool(
            np.allclose(totals, outcomes.take(ends).class_totals())
            and (is_spread or np.allclose(found[ends], in_training[ends], 1e-7, 0))
        )


def dependence_results(
    accumulators: Sequence[Accumulator], schema: Schema, scores: Scores, costs: np.ndarray | None
) -> dict[str, Any]:
    """What an evaluation says of groups and periods. It also gives `scores` their design effect."""
    results: dict[str, Any] = {}
    if (column := schema.extra("groups")) and any(each.errors_by_group for each in accumulators):
        pairs = (pair for each in accumulators for pair in each.errors_by_group)
        keys, errors = map(np.concatenate, zip(*pairs, strict=True))
        scores.design_effect = design_effect(keys, errors)
        results |= {"groups": column.name, "n_groups": len(distinct(keys)[0])}
    if (column := schema.extra("time")) and any(each.periods for each in accumulators):
        shown = ("score", *schema.target_kind.compared_measures())
        results |= {"time": column.name, "periods": []}
        for ends, own in (period for each in accumulators for period in each.periods):
            figures = own.results(schema.classes, costs)
            start, end = (plain_quantity(column, time) for time in ends.tolist())
            line = {"start": start, "end": end, "rows": own.n_rows}
            results["periods"].append(line | {key: figures[key] for key in shown if key in figures})
    return results


def predicted_by(predictor: Predictor, routed: Routed, codes: np.ndarray) -> Predicted:
    """Collect the predictions that the scores need, with the probability of each predicted class.

    The probabilities are corrected for `class_weight`. `codes` is as in `Accumulator`.
    """
    fitted, answers = predictor.fitted, predictor.answers(routed)
    chances = fitted.rates(fitted.answers).expected.take(routed.nodes)
    if len(routed.blended):
        blends, factors = routed.blends, fitted.class_factors
        blends = blends if factors is None else blends / np.where(factors > 0, factors, 1)
        own = blends[np.arange(len(blends)), answers[routed.blended]]
        chances[routed.blended] = own / blends.sum(axis=1)
    return Predicted(answers, chances, codes, fitted.outcomes, *routed)


def _only_rows(routed: Routed, is_kept: np.ndarray) -> Routed:
    """`routed` for only the rows that the mask `is_kept` marks."""
    stays, place = is_kept[routed.blended], is_kept.cumsum() - 1
    return Routed(routed.nodes[is_kept], place[routed.blended[stays]], routed.blends[stays])


def overview(
    kind: str, algorithm: str, schema: Schema, scores: Scores, positive: int | None
) -> dict[str, Any]:
    """The entries that begin every `Evaluation`: what was evaluated, and on how many rows."""
    return {
        "kind": kind,
        "algorithm": algorithm,
        "task": schema.task,
        "target": schema.target.name,
        "rows": scores.n_rows,
        "weight": scores.weight,
        "positive": None if positive is None else schema.classes[positive],
    }


def accumulator_for(predictor: Predictor, positive: Any = None, costs: Any = None) -> Accumulator:
    """An empty tally. `positive` names the class of interest: see `positive_code_of`."""
    matrix = None if costs is None else checked_costs(predictor.fitted, costs)
    return Accumulator(predictor, positive_code_of(predictor.fitted, positive), costs=matrix)
