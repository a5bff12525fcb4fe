"""The default learner: a small two-way tree whose size and rates are checked on held-out rows.

One method serves every number of rows, classes and numbers, in memory and in parts:

1. Assign the rows to five folds, keeping copies of a row and the rows of a group together. With
   `time`, the folds are periods, and each is predicted from the rows before it.
2. Without each fold, grow a tree. A split is scored by its gain, less what a search of that many
   candidates would gain on noise, less a penalty on columns that are weak on the whole table.
3. Prune each tree at a range of alphas (penalties per leaf), and measure its held-out loss.
4. Choose alpha by that loss plus a penalty on size, and choose how much to shrink estimates.
5. If two columns predict only together, repeat 2 to 4 with one at the root, and keep the better.
6. If no tree clearly beats a single leaf on the held-out rows, return a single leaf.
7. Grow a tree on all the rows, and prune it at the chosen alpha, to at most 32 leaves per class.
8. Estimate each leaf's rates or mean, shrunk toward its ancestors' by the chosen amount.

`method.py` runs the steps. `growing.py` has step 2, `sizing.py` steps 3 and 4, `associations.py`
the tests of steps 5 and 6, `limiting.py` the limit of step 7, and `estimates.py` step 8.
`validation.py` runs the folds, with shortcuts for large tables. The constants are in
`learn/tuning.py`.
"""

from gaintree.learn.learners.compact.method import learn

__all__ = ["learn"]
