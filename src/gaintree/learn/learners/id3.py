"""The `id3` learner: Quinlan's ID3.

Each node splits on the column with the best criterion, which is information gain by default. A
categorical column gives a branch per category, and a numeric column is cut in two. Growth goes on
until a node's rows are all of one class, or no column separates them.
"""

from gaintree.learn.learners.cart import method as cart
from gaintree.learn.training import Training
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    """Run CART's steps: only the splits differ, and the entry in `model.learners` sets those."""
    return cart.learn(training)
