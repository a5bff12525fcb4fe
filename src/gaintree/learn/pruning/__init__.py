"""Pruning: deciding which splits of a grown tree to keep, and cutting off the others.

`cost_complexity.py` decides, and gives a boolean mask `is_split` with an entry per node.
`cutting.py` builds the smaller tree from such a mask. C4.5's own pruning is in `learners/c45/`.
"""
