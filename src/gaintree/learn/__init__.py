"""Learning a model from encoded rows.

`fitting.py` runs a learner from `learners/` on a `Training`, which holds the rows. Every learner
uses the one grower in `growth/`, and adds its own rules for choosing a column and for pruning.
The other folders are the steps that learners share.
"""
