"""Judging a tree's splits by what the isotonic fit leaves of them."""

from dataclasses import replace

import numpy as np

from gaintree.learn.monotone.pooling import made_monotone
from gaintree.learn.pruning.cutting import cut
from gaintree.model.fitted import Fitted
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.subtree_sums import families

_ROUNDING = 1e-14


def without_idle_splits(fitted: Fitted, keeps_root: bool) -> Fitted:
    """A split is idle if all the leaves below it answer alike, to within rounding."""
    while True:
        tree, outcomes = fitted.tree, fitted.outcomes
        is_classes = isinstance(outcomes, ClassOutcomes)
        own = outcomes.probabilities() if isinstance(outcomes, ClassOutcomes) else fitted.answers
        least, most = own.copy(), own.copy()
        for splits, children, starts in families(tree):
            least[splits] = np.minimum.reduceat(least[children], starts)
            most[splits] = np.maximum.reduceat(most[children], starts)
        differs = most - least > _ROUNDING * (1 if is_classes else np.abs(most))
        is_needed = differs.reshape(tree.n_nodes, -1).any(axis=1)
        is_needed[0] |= keeps_root
        is_idle = ~is_needed & (tree.n_children > 0)
        if not is_idle.any():
            return fitted
        if outcomes.estimates is not None:
            own = own.copy()
            own[is_idle] = least[is_idle]
            tree = replace(tree, outcomes=replace(outcomes, estimates=own))
        fitted = replace(fitted, shape=cut(tree, is_needed)[0])
        if (own == least)[is_idle].all() and (own == most)[is_idle].all():
            return fitted
        fitted = made_monotone(fitted)  # the guarantee is to the last bit
