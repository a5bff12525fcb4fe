"""The constants of the default learner, `compact`. Its method is in `learners/compact/`.

docs/accuracy.md says how they were chosen. Three terms recur:

- A "row of loss" is a unit of loss: the average loss per row of a tree with one leaf.
- "Noise" is the best tree's held-out loss / a single leaf's. It is 0 if the target can be predicted
  perfectly, and 1 if it cannot be predicted at all.
- "Alpha" is the penalty per leaf in cost-complexity pruning.
"""

# Choosing a split.

THRESHOLD_BITS = 0.75
"""A numeric split's penalty, in bits, is this × log2(number of thresholds tried)."""
CATEGORY_BITS = 0.45
"""The gain in bits, per category, of the best grouping of a column that is pure noise."""
COLUMN_PRIOR = 1.75
"""A column's penalty, in bits, is this × log2(best gain at the root / its gain at the root)."""
COLUMN_PRIOR_FLOOR = 3.0
"""Bits added to each column's gain at the root, so that gains near zero count as alike."""
RATIO_DAMPING = 0.15
"""Added to the split information in the gain ratio, so that tiny branches are not overrated."""
EVEN_SPLIT_LEAVES = 4.0
"""This / the limit on leaves is added to the damping, so a tight limit favours even splits."""
NEGLIGIBLE_SHARE = 2e-5
"""Growth makes no split that removes less than this share of the root's impurity."""
WEAK_SPLIT_FACTOR = 15
"""`NEGLIGIBLE_SHARE` is multiplied by this for a split that gains no more than chance would."""
NEGLIGIBLE_ALPHA_SHARE = 0.1
"""On a table that was validated on a sample, a split must also gain this share of alpha."""
OVERGROWTH = 2.0
"""The folds' trees are grown best first, to this many times the limit on leaves. If they get that
far, later trees make no split that gains less than their last ones did."""
PAIR_CHI_SQUARED = 10.0
"""Two of p columns interact if their chi-squared statistic exceeds this plus 4 ln(p)."""

# Choosing the size.

HELD_OUT_EVIDENCE = 2000
"""Folds are validated until all five are done, or until their held-out rows have both this many
rows outside the largest class and this many rows of loss saved by the best tree."""
SAMPLE_ROWS_PER_LEAF, SAMPLE_ROWS_PER_CATEGORY = (250, 1500), 50
"""A larger table is validated on a sample with this many rows for each leaf that is allowed, and
for each category of the column that has most. The smaller sample serves if it reaches the limit."""
LOSS_WEIGHTS = {
    "auto": (0.25, 0.75, 0.2),
    "accuracy": (1.0, 0.0, 0.0),
    "log_loss": (0.0, 0.0, 1.0),
}
"""By `optimize`: the weights of misclassification, Brier score and log loss in bits."""
SIZE_PENALTY = 0.08
"""The weight of the penalty on ln(leaves): see the formula in `learners/compact/sizing.py`."""
FREE_LEAVES = 16
"""The size penalty is on ln(leaves + this), so the first few leaves add little to it."""
LEAF_PENALTY = 0.4
"""Each leaf adds a further penalty of this × noise, in rows of loss."""
SIZE_TOLERANCE = 10.0
"""Sizes count as about equally good if their penalised losses are within a tolerance.

The tolerance is at least this × noise, in rows of loss.
"""
LONE_LEAF_MARGIN, CORRELATION_WEIGHT = 11.0, 4.0
"""A tree needs: rows of loss saved + CORRELATION_WEIGHT * z-score > LONE_LEAF_MARGIN."""
NOISY_LEAF_ROWS = 5.0
"""A leaf needs this many rows times min(noise / full_noise, 1)^4, divided by (classes - 1).
`full_noise` belongs to the kind of target."""
LEAVES_PER_CLASS = 32
"""The default limit on leaves. A numeric target gets as many as two classes."""
CLEARLY_BETTER = 0.02
"""A note suggests `max_leaves` if twice the default limit saves this share of the held-out loss."""
LOSS_WITHIN_A_LIMIT = (1.0, 0.3, 0.02)
"""The weights for "auto" when `max_leaves` binds: the few leaves go to predicting the class."""
FEW_LEAVES, OTHER_ROOTS = 16, 3
"""If `max_leaves` is at most FEW_LEAVES, this many other columns are tried at the root."""
UNEXPLAINED_TAIL = 0.4
"""The long tail of a numeric target is clipped while splits are chosen if noise exceeds this."""

# Estimating rates and means.

SHRINKAGE_STRENGTHS = (0.01, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
"""The strengths among which validation chooses: see `learners/compact/estimates.py`."""
UNSEEN_CLASS_ROWS = 0.3
"""No class is estimated below what this many extra rows, at the table's rates, would give it."""
