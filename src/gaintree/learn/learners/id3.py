"""ID3: a branch per value, until the rows are pure or no column separates them."""

from gaintree.learn.context import Training
from gaintree.learn.growth.thresholds import at_midpoints
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    return at_midpoints(training.within_max_leaves(training.grow()), training.dataset.schema)
