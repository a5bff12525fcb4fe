"""Keeping a few extreme values of a numeric target from deciding the tree.

`learn/rows/screening.py` says where to clip (winsorise) the target. Wild values, such as 99999 for
"unknown", are clipped for the splits and the estimates alike. A long tail is real, so it counts in
full in the estimates, and is clipped only while the splits are chosen.
"""

from dataclasses import replace

import numpy as np

from gaintree.errors import notify
from gaintree.language import ngettext
from gaintree.learn.rows.screening import Bounds, Tails, tails_of
from gaintree.learn.training import Training
from gaintree.model.formatting import show_estimate
from gaintree.model.outcomes import of_means
from gaintree.model.tree import Tree


def tails_in(rows: Training) -> Tails:
    """Where to clip the target, if at all. Wild values are named in a notice."""
    if not rows.schema.target_kind.clips_tails:
        return Tails(None, None, np.empty(0))
    tails = tails_of(rows.excerpt(None).target)
    if len(wild := tails.wild):
        low, high = map(show_estimate, tails.for_estimates or ())
        example = show_estimate(wild[np.abs(wild).argmax()])
        notify(
            ngettext(
                "The target has {count:,} extreme outlier, {example}, while all other values lie "
                "between {low} and {high}. It is clipped to that range when predictions are "
                "computed, except in a leaf where most values are outliers. If it is a code for a "
                "missing value, list it in missing_values.",
                "The target has {count:,} extreme outliers, such as {example}, while all other "
                "values lie between {low} and {high}. They are clipped to that range when "
                "predictions are computed, except in a leaf where most values are outliers. If "
                "they are codes for missing values, list them in missing_values.",
                len(wild),
            ).format(count=len(wild), example=example, low=low, high=high)
        )
    return tails


def clipped(rows: Training, bounds: Bounds | None) -> Training:
    """The rows with their target clipped to `bounds`, if there are any."""
    return rows.altered(bounds=bounds) if bounds else rows


def with_wild_leaves_restored(tree: Tree, of_clipped: Tree, bounds: Bounds) -> Tree:
    """The tree with its unclipped mean restored at each node where nearly every value is wild.

    `of_clipped` is the same tree, counted on the target clipped to `bounds`.
    """
    real, clipped = of_means(tree.outcomes), of_means(of_clipped.outcomes)
    assert real.estimates is not None
    low, high = bounds
    is_at_a_bound = abs((clipped.mean - low) / (high - low) - 0.5) > 0.45
    is_wild = is_at_a_bound & ((real.mean < low) | (real.mean > high))
    estimates = np.where(is_wild, real.mean, real.estimates)
    return replace(tree, outcomes=replace(real, estimates=estimates))
