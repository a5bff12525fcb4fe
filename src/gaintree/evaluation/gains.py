"""The gains table: leaves from the most promising down, and what their rows turned out to be."""

from typing import Any

import numpy as np

from gaintree.evaluation.scores import ratio
from gaintree.learn.weights import positive_named
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.labels import premise_text
from gaintree.model.outcomes import MeanOutcomes
from gaintree.model.schema import Schema

N_BANDS = 10
_LINES_WITH_RULES = 200


def positive_code(schema: Schema, totals: np.ndarray, positive: Any) -> int | None:
    """The class that is sought: the one named, or else the rarest, the later of equals."""
    if positive is not None or schema.is_regression:
        return positive_named(schema, positive)
    return len(totals) - 1 - int(np.where(totals > 0, totals, np.inf)[::-1].argmin())


class LeafTotals:
    """Per node, the rows that it answered, their weight, and their weighted sum of the target.

    For classes, that target is 1 for the class with the code `positive` in the model's own schema.
    """

    def __init__(self, fitted: Fitted, positive: int | None) -> None:
        self._fitted, self._positive = fitted, positive
        self.sums = np.zeros((3, len(fitted.outcomes.rows)))

    def add(self, nodes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> None:
        for sums, amounts in zip(self.sums, (None, weights, weights * values), strict=True):
            sums += np.bincount(nodes, amounts, len(sums))

    def reached(self) -> np.ndarray:
        """Rows of node, estimate and the three sums, for the nodes that answered some row."""
        nodes, outcomes = self.sums[0].nonzero()[0], self._fitted.outcomes
        if isinstance(outcomes, MeanOutcomes):
            estimates = self._fitted.answers[nodes]
        elif self._positive is None:
            estimates = np.zeros(len(nodes))
        else:
            places, classes, rates = outcomes.sparse_probabilities(nodes)
            estimates = np.bincount(places, rates * (classes == self._positive), len(nodes))
        return np.vstack([nodes, estimates, self.sums[:, nodes]])


def _best_first(leaves: np.ndarray) -> np.ndarray:
    """By the model's own estimate: ordering by the outcome would flatter it."""
    return leaves[:, np.argsort(-leaves[1], kind="stable")]


def _lines(
    estimates: np.ndarray, rows: np.ndarray, weights: np.ndarray, found: np.ndarray
) -> list[dict[str, Any]]:
    weight_so_far, found_so_far = weights.cumsum(), found.cumsum()
    total, all_found = weight_so_far[-1], found_so_far[-1]
    return [
        {
            "rows": int(rows[i]),
            "weight": float(weights[i]),
            "predicted": float(estimates[i]),
            "actual": float(found[i] / weights[i]),
            "lift": ratio(found[i] / weights[i], all_found / total),
            "cumulative_rows": float(weight_so_far[i] / total),
            "cumulative_gain": ratio(found_so_far[i], all_found),
        }
        for i in range(len(rows))
    ]


def gains_by_leaf(fitted: Fitted, leaves: np.ndarray) -> list[dict[str, Any]]:
    nodes, *columns = _best_first(leaves)
    return [
        {"node": node, "rule": rule_text(fitted, node) if at < _LINES_WITH_RULES else None, **line}
        for at, (node, line) in enumerate(zip(map(int, nodes), _lines(*columns), strict=True))
    ]


def gains_by_band(leaves: np.ndarray) -> list[dict[str, Any]]:
    """For the leaves of several trees: about a tenth of the rows a line. Equals stay together."""
    _, estimates, rows, weights, found = _best_first(leaves)
    runs = np.diff(estimates, prepend=np.inf).nonzero()[0]
    sizes = np.add.reduceat(weights, runs)
    bands = ((sizes.cumsum() - sizes / 2) / sizes.sum() * N_BANDS).astype(int)
    starts = runs[np.diff(bands, prepend=-1) > 0]
    promised, rows, weights, found = np.add.reduceat(
        [estimates * weights, rows, weights, found], starts, axis=1
    )
    return _lines(promised / weights, rows, weights, found)


def rule_text(fitted: Fitted, node: int, *, is_whole_node: bool = False) -> str:
    """The rows that a node answers or, with `is_whole_node`, all that reach it."""
    shape = fitted.shape
    otherwise = "otherwise" if isinstance(shape, RuleList) else "any row"
    text = premise_text(fitted, node, max_categories=6) or otherwise
    has_stopped = not isinstance(shape, RuleList) and shape.n_children[node]
    return f"{text}, but no branch fits" if has_stopped and not is_whole_node else text
