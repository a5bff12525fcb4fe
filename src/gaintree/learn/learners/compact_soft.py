"""Growing and sizing `compact` on soft labels: each row's classes as a forest expects them.

Noise is averaged out of these, so the tree follows what is real, and needs no folds.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn import sizing
from gaintree.learn.context import MemoryTraining
from gaintree.learn.forest import Votes
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_RATIO
from gaintree.learn.pruning import savings
from gaintree.learn.reshaping import cut_grown
from gaintree.learn.shrinkage import estimates_at
from gaintree.learn.sizing import Loss
from gaintree.model.dataset import Dataset
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.subtree_sums import sum_over_leaves
from gaintree.model.tree import Tree
from gaintree.predict import Router

NAMING_SHARE = 0.3
"""Soft labels leave less to chance, so naming a split is charged less than on real ones."""
LEAF_PRICE = 0.55
WEAKEST_PRICE, WEAK_SKILL = 0.15, 0.4
"""The weaker the signal, the more the votes are shrunk, and so the less a real group gains."""
OUT_OF_BAG_PART = 0.5
OWN_PART, OWN_STRENGTH, ROWS_TO_TRUST = 0.35, 12.0, 400
"""The part of an estimate that is the node's own shrunk rates, which rises with its rows."""
FIRM_BITS, FIRM_ERRORS = 40.0, 8.0
_CLASSES_PER_ROW, _LEAST_DOUBT = 3, 0.05


class SoftLabels:
    def __init__(
        self, training: MemoryTraining, votes: Votes, loss: Loss, limits: dict[str, float]
    ) -> None:
        self._training, self._loss = training, loss
        self._limits = limits or sizing.leaves_at(votes.skill, training.root)
        rows, self._votes = training.dataset, votes
        self._price = LEAF_PRICE * min(1, WEAKEST_PRICE + votes.skill / WEAK_SKILL)
        self.least_price = self._price
        self._labels = np.eye(len(rows.schema.classes))[rows.target]
        self._weights = rows.row_weights
        # Where the forest is nearly always right, its few doubts are its own flaws and not noise.
        self._trust = votes.skill**4
        self._soft = self._trust * self._labels + (1 - self._trust) * self._votes.of_all
        self._student = self._in_pieces()

    def _in_pieces(self) -> MemoryTraining:
        """Each row once for each of its likely classes, with that share of its weight."""
        rows, shares = self._training.dataset, self._soft.copy()
        if shares.shape[1] > _CLASSES_PER_ROW:
            least = np.partition(shares, -_CLASSES_PER_ROW)[:, -_CLASSES_PER_ROW, None]
            shares[shares < least] = 0
        shares[shares <= np.minimum(0.01, 0.2 * shares.mean(axis=0))] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        sources, labels = shares.nonzero()
        shares = shares[sources, labels]
        weights = shares * self._weights[sources]
        pieces = Dataset(rows.schema, rows.cells.take(sources), labels.astype(np.int32), weights)
        student = self._training.on(pieces)
        student.sorted_already = replace(student.presorted, floors=weights * (1 - shares))
        return student

    def grow(self, again: bool, **scoring: float) -> Grown:
        changes = BY_RATIO | scoring | self._limits | {"min_reducible": self.least_price}
        for name in ("cut_bits", "category_bits"):
            changes[name] *= NAMING_SHARE
        return self._student.grow(again=again, **changes)

    def pruned(self, grown: Grown) -> Grown:
        settings, costs = self._training.settings, self._loss.of_leaves(grown.tree.outcomes)
        charge = sizing.size_charge(sizing.CHARGE, self._votes.skill, self._training.dataset.n_rows)
        charge *= sizing.thrift(settings) * costs[0]
        is_split = sizing.cheapest(grown.tree, costs, self._price, charge, settings.keeps_root)
        return cut_grown(grown, is_split)

    def estimates(self, tree: Tree) -> np.ndarray:
        """Between the votes for a node's rows and those rows' own rates."""
        votes = (1 - OUT_OF_BAG_PART) * self._soft + OUT_OF_BAG_PART * self._votes.out_of_bag
        leaves = Router(tree).route(self._training.dataset.cells, 1).nodes
        columns = np.hstack([votes, self._labels]).T * self._weights
        sums = np.stack([np.bincount(leaves, column, tree.n_nodes) for column in columns], axis=1)
        voted, counts = np.hsplit(sum_over_leaves(tree, sums), 2)
        weight = counts.sum(axis=1, keepdims=True)
        counted = replace(tree, outcomes=ClassOutcomes.of_counts(counts, weight[:, 0]))
        strength = OWN_STRENGTH * max(1 - self._trust, _LEAST_DOUBT)
        own = estimates_at(counted, np.array([strength]))[:, 0].clip(0)
        part = (1 - OWN_PART) * ROWS_TO_TRUST / (weight + ROWS_TO_TRUST)
        part *= 1 - _firmness(counted)[:, None]
        return np.asarray((1 - part) * own + part * voted / weight)


def _firmness(tree: Tree) -> np.ndarray:
    """From 0 to 1 per node: how little its rates can owe to the search, or to having no errors."""
    bits, errors = sizing.BITS.of_leaves(tree.outcomes), tree.outcomes.errors
    gains = savings(tree, bits)[tree.parent]
    return np.asarray(gains**2 / (gains**2 + FIRM_BITS**2) * errors / (errors + FIRM_ERRORS))
