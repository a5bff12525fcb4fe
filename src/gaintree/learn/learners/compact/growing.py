"""Growing the unpruned tree, in the same way for each fold and for the whole table.

Growth is greedy, and scores a split by `kernels.split_selection.penalised_score`. This module
supplies the limits and each column's penalty. If the `Plan` fixes the top splits, a subtree is
grown under each side of them, and the subtrees are joined.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.grafting import grafted
from gaintree.learn.growth.params import Overrides, criterion_for
from gaintree.learn.learners.compact.sizing import leaf_limit
from gaintree.learn.training import Training
from gaintree.model.tree import Tree


class Plan(NamedTuple):
    """How to grow a tree."""

    min_leaf: float
    """The least weight of a leaf."""
    least_gain: float
    """The share of the root's impurity that a split must remove."""
    first_splits: tuple[Tree, ...] = ()
    """Trees of one split each, which make up the top levels: see `associations.py`."""
    first_column: int | None = None
    """A column that the root must split."""
    most_leaves: int = 0
    """If above 0, growth is best first, and may stop at this many leaves."""


def grow(training: Training, plan: Plan, depth: int = 0) -> Grown:
    """The tree for these rows. `depth` counts the levels of `first_splits` that lie above it."""
    settings, limit = training.settings, leaf_limit(training.schema, training.settings)
    max_depth = settings.options["max_depth"]
    levels_left = min(limit - 1, limit if max_depth is None else max_depth) - depth
    if plan.first_splits and levels_left > 1:
        return _below_first_split(training, plan, depth)
    root_cost = _root_cost(training)
    damping = tuning.RATIO_DAMPING + tuning.EVEN_SPLIT_LEAVES / limit
    return training.grow(
        Overrides(
            max_depth=levels_left,
            most_nodes=max(2 * plan.most_leaves - 1, 0),
            first_column=plan.first_column,
            min_leaf=plan.min_leaf,
            min_split=2 * plan.min_leaf,
            min_gain=plan.least_gain * root_cost,
            min_gain_if_penalised=plan.least_gain * root_cost * tuning.WEAK_SPLIT_FACTOR,
            ratio_damping=None if training.schema.target_kind.prefers_even_splits else damping,
            prior_bits=_column_prior(training),
        )
    )


def _root_cost(training: Training) -> float:
    return float(training.root.costs(criterion_for(training.settings))[0])


def _column_prior(training: Training) -> np.ndarray:
    """Each column's penalty in bits, which is higher the less the column gains at the root.

    Deep in a tree there are few rows, and many columns split them about equally well. The penalty
    settles such near-ties by the evidence of the whole table. It is too small to stop a clear gain.
    """
    gains = training.root_search.net_bits / training.design_effects + tuning.COLUMN_PRIOR_FLOOR
    return np.asarray(tuning.COLUMN_PRIOR * np.log2(gains.max() / gains))


def _below_first_split(training: Training, plan: Plan, depth: int) -> Grown:
    """Apply the first of `plan.first_splits`, and grow a subtree on each side.

    The split is skipped if a side would be empty, or lighter than `plan.min_leaf`.
    """
    stump, rest = plan.first_splits[0], plan._replace(first_splits=plan.first_splits[1:])
    sides = training.sides(stump)
    if len(sides) < 2 or min(side.root.weight[0] for side in sides) < plan.min_leaf:
        return grow(training, rest, depth)

    def subtree(side: Training) -> Grown:
        most_leaves = math.ceil(plan.most_leaves * side.root.weight[0] / training.root.weight[0])
        # The same gain is a larger share of a side's impurity than of the whole.
        least_gain = plan.least_gain * _root_cost(training) / (_root_cost(side) or 1)
        return grow(side, rest._replace(most_leaves=most_leaves, least_gain=least_gain), depth + 1)

    # Best-first growth has one thread, so its two sides are grown at once.
    subtrees = training.for_each(subtree, sides) if plan.most_leaves else [*map(subtree, sides)]
    stump = replace(stump, outcomes=training.root.take(np.zeros(stump.n_nodes, int)))
    is_placed = np.full(stump.n_nodes, np.nan)  # its threshold is not to be moved again
    return grafted(Grown(stump, is_placed, is_placed), np.array(stump.children(0)), subtrees)
