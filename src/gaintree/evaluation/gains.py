"""The gains table: groups from the most promising down, and what their rows turned out to be."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from gaintree.language import Phrase, _
from gaintree.learn.rows.weights import positive_named
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.schema import Schema
from gaintree.model.targets.scores import ratio
from gaintree.model.text.labels import premise_texts

N_BANDS = 10
_LINES_WITH_RULES = 200


def positive_code(schema: Schema, totals: np.ndarray, positive: Any) -> int | None:
    """The class that is sought: the one named, the default of two, or the rarest of more."""
    if positive is not None:
        return positive_named(schema, positive)
    return schema.target_kind.sought_class(totals)


def sought_by(fitted: Fitted, positive: Any) -> int | None:
    """The same for a fitted model, whose own class of interest is the default."""
    if positive is None and fitted.positive is not None:
        return fitted.positive
    return positive_code(fitted.schema, fitted.class_totals, positive)


class LeafTotals:
    """Per node, the rows that it answered, their weight, and their weighted sum of some values."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self.sums = np.zeros((3, len(fitted.outcomes.rows)))

    def add(self, nodes: np.ndarray, values: np.ndarray, weights: np.ndarray | None) -> None:
        """`values` is a numeric target, or whether each row is of the class sought."""
        n_nodes = self.sums.shape[1]
        if weights is not None:
            amounts = (weights > 0, weights, weights * values)
            self.sums += [np.bincount(nodes, each, n_nodes) for each in amounts]
        elif values.dtype == bool:  # in one pass
            others, found = np.bincount(nodes * 2 + values, None, 2 * n_nodes).reshape(-1, 2).T
            self.sums += [others + found, others + found, found]
        else:
            rows = np.bincount(nodes, None, n_nodes)
            self.sums += [rows, rows, np.bincount(nodes, values, n_nodes)]

    def reached(self, positive: int | None) -> np.ndarray:
        """Rows of node, expected rate and the three sums, for the nodes that answered some row.

        `positive` is a code among the model's own classes; None if it lacks the class sought.
        """
        nodes = self.sums[0].nonzero()[0]
        expected = self._fitted.observed.rates(positive).expected[nodes]
        return np.vstack([nodes, expected, self.sums[:, nodes]])


class GainsTable:
    """Some groups' sums in a given order, and the figures that follow. NaN is undefined."""

    def __init__(self, rows: np.ndarray, weight: np.ndarray, found: np.ndarray) -> None:
        self.rows, self.weight, self.found = rows, weight, found
        weight_so_far, found_so_far = weight.cumsum(), found.cumsum()
        self.overall_rate = ratio(found_so_far[-1], weight_so_far[-1])
        self.share = _ratios(weight, weight_so_far[-1])
        self.rate = _ratios(found, weight)
        self.lift = _ratios(self.rate, self.overall_rate or 0.0)
        self.cumulative_share = _ratios(weight_so_far, weight_so_far[-1])
        self.cumulative_gain = _ratios(found_so_far, found_so_far[-1])


def _ratios(parts: np.ndarray, wholes: np.ndarray | float) -> np.ndarray:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan))


def records(columns: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Plain values, with None for NaN."""
    cells = ([None if v != v else v for v in values.tolist()] for values in columns.values())
    return [dict(zip(columns, line, strict=True)) for line in zip(*cells, strict=True)]


def _best_first(leaves: np.ndarray) -> np.ndarray:
    """By the model's own estimate: ordering by the outcome would flatter it."""
    return leaves[:, np.argsort(-leaves[1], kind="stable")]


def _columns(expected: np.ndarray, *sums: np.ndarray) -> dict[str, np.ndarray]:
    table = GainsTable(*sums)
    return {
        "rows": table.rows.astype(np.int64),
        "weight": table.weight,
        "predicted": expected,
        "actual": table.rate,
        "lift": table.lift,
        "cumulative_rows": table.cumulative_share,
        "cumulative_gain": table.cumulative_gain,
    }


def gains_by_leaf(fitted: Fitted, leaves: np.ndarray) -> list[dict[str, Any]]:
    nodes, *columns = _best_first(leaves)
    nodes, rules = nodes.astype(np.int64), np.full(len(nodes), None)
    first = slice(_LINES_WITH_RULES)
    rules[first] = [Phrase(partial(_rule_text, fitted, node)) for node in nodes[first].tolist()]
    return records({"node": nodes, "rule": rules, **_columns(*columns)})


def _rule_text(fitted: Fitted, node: int) -> str:
    return rule_texts(fitted, [node], max_categories=6)[0]


def gains_by_band(leaves: np.ndarray) -> list[dict[str, Any]]:
    """For the leaves of several trees: about a tenth of the rows a line. Equals stay together."""
    estimates, rows, weights, found = _best_first(leaves)[1:]
    runs = np.diff(estimates, prepend=np.inf).nonzero()[0]
    sizes = np.add.reduceat(weights, runs)
    bands = ((sizes.cumsum() - sizes / 2) / sizes.sum() * N_BANDS).astype(int)
    starts = runs[np.diff(bands, prepend=-1) > 0]
    promised, rows, weights, found = np.add.reduceat(
        [estimates * weights, rows, weights, found], starts, axis=1
    )
    return records(_columns(promised / weights, rows, weights, found))


def rule_texts(
    fitted: Fitted, nodes: Iterable[int], max_categories: int | None = None
) -> list[str]:
    """Just the rows that each node answers, in words that hold in whatever order they stand."""
    shape, nodes, texts = fitted.shape, list(nodes), []
    for node, text in zip(nodes, premise_texts(fitted, nodes, max_categories), strict=True):
        if not isinstance(shape, RuleList):
            phrase = _("{rule}, but no branch fits") if shape.n_children[node] else "{rule}"
        elif node:
            phrase = _("{rule}, if no earlier rule holds") if text else _("no rule holds")
        else:
            phrase = "{rule}"
        texts.append(phrase.format(rule=text or _("any row")))
    return texts
