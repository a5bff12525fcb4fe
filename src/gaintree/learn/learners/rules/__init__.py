"""The `rules` learner: an ordered list of if-then rules, in the manner of C4.5rules.

A rule is a few tests that must all pass, and a class. The first rule that a row meets predicts it,
and a last rule without tests, the default, predicts the rest. The list is learned as follows:

1. Grow two trees, one by gain ratio and one by gain, and prune them lightly.
2. Turn their paths into a pool of candidate rules. Drop tests from each candidate for as long as
   that does not raise its pessimistic error rate, and sort the pool by that rate.
3. For each of a range of penalties per rule, search the pool for the list that minimises training
   errors + penalty × number of rules.
4. Run steps 1 to 3 without each fold. Choose the penalty by the error rate on the held-out rows
   plus a term for the list's length, and choose how much to shrink the rules' rates. If no tree
   clearly beats a single leaf on the held-out rows, return the default alone.
5. Run steps 1 to 3 on all the rows at the chosen penalty, and drop the tests that earlier rules
   made needless. A very large table is searched on a sample, and keeps the list from step 4.
6. Count each rule's rows, shrink its class rates toward the whole table's, and remove the rules
   that are too small or whose class the shrinking changes.

`method.py` runs the steps. `pool.py` has step 2, `search.py` step 3 and `rates.py` step 6. The
pool and the search keep sets of rows as bits, which `bitsets.py` provides.

Two cases use another method. With the option `min_rate`, `min_rate.py` finds rules for one class,
one at a time, by the beam search in `beam.py`. With more than 256 classes, `leaves.py` writes the
leaves of a `compact` tree as a list.
"""

from gaintree.learn.learners.rules.method import learn

__all__ = ["learn"]
