"""The option `monotone`: predictions that never fall, or never rise, as a column rises.

What is constrained is the predicted number, or the probability of the positive class.

1. `settings.py` checks the option against the table. Growth then skips any cut whose two sides are
   in the wrong order, but leaves under different splits can still be out of order.
2. `order.py` finds the pairs of leaves whose predictions break a constraint.
3. `pooling.py` replaces the predictions by the nearest that break none, using the isotonic
   regression in `isotonic.py`. This step alone gives the guarantee.
4. `pruning.py` removes the splits whose leaves now all predict the same.
"""
