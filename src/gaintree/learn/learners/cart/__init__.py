"""The `cart` learner: two-way splits, pruned by cost-complexity or on a validation table."""

from gaintree.learn.learners.cart.method import learn

__all__ = ["learn"]
