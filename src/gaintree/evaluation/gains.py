"""The gains table: groups of rows, from the highest predicted rate down, with their actual rates.

A group is a leaf or, after cross-validation, a band of leaves with similar predictions. Its `found`
is the weight of the class of interest in it, or the weighted sum of a numeric target. Then:

    rate            = found / weight
    lift            = rate / the rate of all the groups together
    cumulative gain = found in this group and those before it / found in all the groups
"""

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
"""Only this many leaves, the first in the table, are given the text of their rule."""


def positive_code(schema: Schema, totals: np.ndarray, positive: Any) -> int | None:
    """The code of the class of interest, or None for a numeric target.

    It is the class that the label `positive` names; or else `default_positive` of two classes, or
    the rarest of more. `totals` holds each class's weight.
    """
    if positive is not None:
        return positive_named(schema, positive)
    return schema.target_kind.default_class_of_interest(totals)


def positive_code_of(fitted: Fitted, positive: Any) -> int | None:
    """Like `positive_code` for a fitted model, whose own class of interest is the default."""
    if positive is None and fitted.positive is not None:
        return fitted.positive
    return positive_code(fitted.schema, fitted.class_totals, positive)


class LeafTotals:
    """Running sums of the rows that end at each node.

    `sums` has the shape (3, n_nodes), and holds the number of rows, their weight and `found`.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self.sums = np.zeros((3, len(fitted.outcomes.rows)))

    def add(self, nodes: np.ndarray, values: np.ndarray, weights: np.ndarray | None) -> None:
        """Add rows, given the node at which each ends. All the arrays have the shape (n_rows,).

        `values` is a numeric target, or whether each row is of the class of interest.
        """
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
        """The totals of the nodes at which some row ended, of shape (5, n_reached).

        The five are the node, its predicted rate, and the three `sums`. `positive` is the model's
        own code for the class of interest, or None if the model lacks that class.
        """
        nodes = self.sums[0].nonzero()[0]
        expected = self._fitted.observed.rates(positive).expected[nodes]
        return np.vstack([nodes, expected, self.sums[:, nodes]])


class GainsTable:
    """The figures of a gains table, from arrays with an entry per group, in the table's order.

    A figure that is undefined, such as the rate of an empty group, is NaN. Shares go by weight,
    or `by_rows` where the weights are exposures.
    """

    def __init__(
        self, rows: np.ndarray, weight: np.ndarray, found: np.ndarray, by_rows: bool
    ) -> None:
        self.rows, self.weight, self.found = rows, weight, found
        weight_so_far, found_so_far = weight.cumsum(), found.cumsum()
        self.overall_rate = ratio(found_so_far[-1], weight_so_far[-1])
        sizes = rows if by_rows else weight
        self.share = _ratios(sizes, sizes.sum())
        self.rate = _ratios(found, weight)
        self.lift = _ratios(self.rate, self.overall_rate or 0.0)
        self.cumulative_share = _ratios(sizes.cumsum(), sizes.cumsum()[-1])
        self.cumulative_gain = _ratios(found_so_far, found_so_far[-1])


def _ratios(parts: np.ndarray, wholes: np.ndarray | float) -> np.ndarray:
    return np.asarray(parts / np.where(wholes > 0, wholes, np.nan))


def records(columns: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Turn named columns into a dict per line, of plain Python values with None for NaN."""
    cells = ([None if v != v else v for v in values.tolist()] for values in columns.values())
    return [dict(zip(columns, line, strict=True)) for line in zip(*cells, strict=True)]


def _best_first(leaves: np.ndarray) -> np.ndarray:
    """Sort leaves by predicted rate. Sorting by the actual rate would flatter the model."""
    return leaves[:, np.argsort(-leaves[1], kind="stable")]


def _columns(
    by_rows: bool, expected: np.ndarray, rows: np.ndarray, weight: np.ndarray, found: np.ndarray
) -> dict[str, np.ndarray]:
    table = GainsTable(rows, weight, found, by_rows)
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
    """The gains table with a line per leaf. `leaves` comes from `LeafTotals.reached`."""
    nodes, *columns = _best_first(leaves)
    nodes, rules = nodes.astype(np.int64), np.full(len(nodes), None)
    first = slice(_LINES_WITH_RULES)
    rules[first] = [Phrase(partial(_rule_text, fitted, node)) for node in nodes[first].tolist()]
    return records(
        {"node": nodes, "rule": rules, **_columns(fitted.target_kind.has_exposure, *columns)}
    )


def _rule_text(fitted: Fitted, node: int) -> str:
    return rule_texts(fitted, [node], max_categories=6)[0]


def gains_by_band(leaves: np.ndarray, by_rows: bool) -> list[dict[str, Any]]:
    """The gains table for the leaves of several trees, with about a tenth of the weight per line.

    `leaves` holds their `LeafTotals.reached` side by side. Leaves that predict the same rate stay
    in one band.
    """
    estimates, rows, weights, found = _best_first(leaves)[1:]
    runs = np.diff(estimates, prepend=np.inf).nonzero()[0]
    sizes = np.add.reduceat(rows if by_rows else weights, runs)
    bands = ((sizes.cumsum() - sizes / 2) / sizes.sum() * N_BANDS).astype(int)
    starts = runs[np.diff(bands, prepend=-1) > 0]
    weighted_estimates, rows, weights, found = np.add.reduceat(
        [estimates * weights, rows, weights, found], starts, axis=1
    )
    return records(_columns(by_rows, weighted_estimates / weights, rows, weights, found))


def rule_texts(
    fitted: Fitted, nodes: Iterable[int], max_categories: int | None = None
) -> list[str]:
    """For each node or rule, describe exactly the rows that end there.

    Each text is true on its own, so that the lines of a table can be in any order.
    """
    shape, nodes, texts = fitted.shape, list(nodes), []
    for node, text in zip(nodes, premise_texts(fitted, nodes, max_categories), strict=True):
        if not isinstance(shape, RuleList):
            phrase = _("{rule}, but no branch matches") if shape.n_children[node] else "{rule}"
        elif node:
            phrase = _("{rule}, if no earlier rule matches") if text else _("no rule matches")
        else:
            phrase = "{rule}"
        texts.append(phrase.format(rule=text or _("any row")))
    return texts
