"""The `cart` learner: two-way splits, pruned by cost-complexity or on a validation table.

1. Grow a tree by the best gain at each node, within the limits of `learners/stopping.py`.
2. If `ccp_alpha` is set, prune by cost-complexity. Cross-validation can choose that alpha.
3. If `pruning` is set instead, keep the splits that help on the `validation` table.

`method.py` runs the steps, and `reduced_error.py` has step 3.
"""

from gaintree.learn.learners.cart.method import learn

__all__ = ["learn"]
