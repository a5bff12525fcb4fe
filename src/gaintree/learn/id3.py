"""ID3: a branch per value, until the rows are pure or no column separates them."""

from gaintree.learn.thresholds import at_midpoints
from gaintree.learn.training import Training
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    return at_midpoints(training.within_max_leaves(training.grow()), training.dataset.schema)
