"""Removing the splits that isotonic regression has made redundant.

Enforcing a monotone constraint gives groups of leaves one common prediction. A split whose leaves
all fall in one such group no longer changes any prediction, so it becomes a leaf.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn.monotone.pooling import made_monotone
from gaintree.learn.pruning.cutting import cut
from gaintree.model.fitted import Fitted
from gaintree.model.subtree_sums import families

_ROUNDING = 1e-14


def without_redundant_splits(fitted: Fitted, keeps_root: bool) -> Fitted:
    """The model without the splits below which all leaves predict the same, to within rounding.

    For classes, every probability must be the same. With `keeps_root`, the root's split stays.
    """
    while True:
        tree, outcomes = fitted.tree, fitted.outcomes
        values = outcomes.expected()
        # The least and the greatest prediction among each node's leaves.
        least, most = values.copy(), values.copy()
        for splits, children, starts in families(tree):
            least[splits] = np.minimum.reduceat(least[children], starts)
            most[splits] = np.maximum.reduceat(most[children], starts)
        differs = most - least > _ROUNDING * np.abs(most).sum(axis=1, keepdims=True)
        is_needed = differs.any(axis=1)
        is_needed[0] |= keeps_root
        is_redundant = ~is_needed & (tree.n_children > 0)
        if not is_redundant.any():
            return fitted
        if outcomes.estimates is not None:
            values = values.copy()
            values[is_redundant] = least[is_redundant]
            tree = replace(tree, outcomes=outcomes.with_estimates(values))
        fitted = replace(fitted, shape=cut(tree, is_needed)[0])
        if (values == least)[is_redundant].all() and (values == most)[is_redundant].all():
            return fitted
        # Merging leaves that differed by rounding may have broken a constraint by as little.
        fitted = made_monotone(fitted)
