"""The `rules` learner: an ordered list of if-then rules."""

from gaintree.learn.learners.rules.method import learn

__all__ = ["learn"]
