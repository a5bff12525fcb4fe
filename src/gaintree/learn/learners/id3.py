"""ID3: a branch per value, until the rows are pure or no column separates them."""

from gaintree.learn.learners.cart import method as cart
from gaintree.learn.training import Training
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    """It differs from CART only in its splits, which its entry in `model.learners` describes."""
    return cart.learn(training)
