"""The `c45` learner: Quinlan's C4.5, as Weka's J48 computes it.

1. Grow a tree. A categorical column gives a branch per category, and a numeric column two branches.
   Among the splits with at least average information gain, take the one with the best gain ratio. A
   row with a missing value goes down every branch, with a share of its weight.
2. Collapse each subtree that makes no fewer training errors than a single leaf would.
3. Prune from the leaves up, by pessimistic errors: an upper confidence bound on each leaf's errors,
   at the level `confidence`. A node is kept, made a leaf, or replaced by the subtree of its
   heaviest child, which is called subtree raising. `prune=False` skips only this step.
4. If there are more than `max_leaves` leaves, keep the splits of greatest gain.

No rows are held out. `method.py` runs the steps. Step 1 uses the grower that all learners share,
and `pruning.py` runs step 3 through `kernels/c45_pruning.py`.
"""

from gaintree.learn.learners.c45.method import learn

__all__ = ["learn"]
