"""The `c45` learner: C4.5 with its pessimistic pruning."""

from gaintree.learn.learners.c45.method import learn

__all__ = ["learn"]
