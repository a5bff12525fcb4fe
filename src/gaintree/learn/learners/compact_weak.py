"""Sizing `compact` where a forest finds nothing: keep only splits that chance would hardly give.

One weak split is lost in the noise of a forest's other splits, but a test on all the rows shows it.
"""

import math

import numpy as np

from gaintree.learn.context import Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_GAIN
from gaintree.learn.reshaping import pruned_at
from gaintree.learn.shrinkage import estimates_at
from gaintree.learn.sizing import BITS, Loss
from gaintree.model.tree import Tree

_ODDS = 200
"""With the count of columns and of a column's distinct cuts, it leaves noise a 1-in-50 chance."""
_BITS_PER_CLASS = 2.0
_LEAST_ERRORS = 1 / 100  # of the root's, in a node that is split


class SignificantSplits:
    def __init__(self, training: Training, loss: Loss, limits: dict[str, float]) -> None:
        self._training, self._loss, self._limits = training, loss, limits
        self.least_price = 0.0

    def grow(self, again: bool, **scoring: float) -> Grown:
        least = _LEAST_ERRORS * float(self._training.root.errors[0])
        changes = BY_GAIN | {"cut_bits": 0.4} | scoring | self._limits
        return self._training.grow(again=again, min_errors=least, **changes)

    def pruned(self, grown: Grown) -> Grown:
        tree, training = grown.tree, self._training
        choices = len(training.schema.columns) * math.log(training.n_draws)
        n_classes = len(training.schema.classes)
        price = math.log2(_ODDS * choices) + _BITS_PER_CLASS * (n_classes - 2)
        # Naming a set of categories costs a bit for each, which the leaves below share.
        named = np.where(tree.n_children > 0, np.diff(tree.category_start) - 4, 0).clip(0)
        borne = np.zeros(tree.n_nodes)
        for nodes in tree.generations[1:]:
            parents = tree.parent[nodes]
            borne[nodes] = (borne[parents] + named[parents]) / 2
        costs, keeps_root = BITS.of_leaves(tree.outcomes) + borne, training.settings.keeps_root
        grown = pruned_at(grown, costs, price, keeps_root)
        return pruned_at(grown, self._loss.of_leaves(grown.tree.outcomes), 0.5, keeps_root)

    def estimates(self, tree: Tree) -> np.ndarray:
        """A split that only just stands out was helped by chance."""
        return estimates_at(tree, np.array([self._training.n_draws / 8]))[:, 0]
