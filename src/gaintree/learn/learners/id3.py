"""ID3: a branch per value, until the rows are pure or no column separates them."""

from gaintree.learn.context import Training
from gaintree.learn.reshaping import within_max_leaves
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    return training.placed(within_max_leaves(training.grow(), training.settings))
