"""Cross-validating one way to grow a tree, with no more rows, folds and leaves than it takes.

Four shortcuts save work on a large table:

- With many rows per leaf a tree does not overfit and the penalty alone decides its size, so a
  sample of the rows is enough.
- Once the held-out rows hold enough evidence, or support the limit on leaves, the
  other folds are skipped.
- The folds' trees are grown best first, and stop some way beyond the limit on leaves.
- The final tree then needs no split that gains less than their last ones did, and no column that
  none of them used.
"""

import math

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.learners.compact.growing import Plan, grow
from gaintree.learn.learners.compact.sizing import (
    Choice,
    Curves,
    choose,
    curves_of,
    leaf_limit,
    root_loss,
)
from gaintree.learn.pruning.cost_complexity import savings
from gaintree.learn.training import N_FOLDS, Training
from gaintree.model.targets.records import ClassLoss
from gaintree.model.tree import Tree

_MOST_LEAVES_IN_ORDER = 1000
"""Best-first growth has one thread. With a higher limit, that costs more than stopping saves."""


class Validation:
    """The trees that `plan` grows in the folds of `sample`, which is `rows` or a sample of them.

    It begins with about half the folds that it needs, which are enough to compare plans.
    """

    def __init__(self, rows: Training, sample: Training, plan: Plan, loss: ClassLoss) -> None:
        self.rows, self.sample, self.plan, self._loss = rows, sample, plan, loss
        self._share = float(sample.root.weight[0] / rows.root.weight[0])
        limit = _leaves_to_allow_for(rows)
        self._most_leaves = round(tuning.OVERGROWTH * limit) * (limit <= _MOST_LEAVES_IN_ORDER)
        self._trees: list[Tree] = []
        self._curves: list[Curves] = []
        self._n_done = 0
        needed = _folds_needed(sample)
        self.choice = self._after(max(needed / 2, min(needed, 2)))
        """What the folds so far have found. Its alphas are in the units of the sample."""

    def _after(self, n_folds: float) -> Choice:
        """Validate further folds, until this many are done or none is left."""
        min_leaf, wanted = self.plan.min_leaf * self._share, min(math.ceil(n_folds), N_FOLDS)
        plan = self.plan._replace(min_leaf=min_leaf, most_leaves=self._most_leaves)
        trials = self.sample.validate(
            lambda part: grow(part, plan).tree, range(self._n_done, wanted)
        )
        self._trees += [tree for tree, _held_out in trials]
        self._curves += [curves_of(self.sample, trial, self._loss) for trial in trials]
        self._n_done = wanted
        return choose(self.sample, self._curves, self._loss)

    def completed(self) -> Choice:
        """Validate as many folds as the evidence calls for. Its alpha is for all the rows."""
        while not self.choice.reaches_limit:
            by_saving = self._n_done * tuning.HELD_OUT_EVIDENCE / max(self.choice.rows_saved, 1)
            if self._n_done >= (wanted := min(max(by_saving, _folds_needed(self.sample)), N_FOLDS)):
                break
            self.choice = self._after(wanted)
        return self.choice._replace(alpha=self.choice.alpha / self._share)

    def least_gain(self) -> float:
        """A split that removes less than this share of the root's impurity would only be pruned."""
        least = min(map(self._last_gain, self._trees), default=0.0)
        if self._share == 1:
            return least
        alpha = max(self.choice.alpha, self.choice.alpha_at_limit)
        return max(
            least, tuning.NEGLIGIBLE_ALPHA_SHARE * alpha / root_loss(self.sample, self._loss)
        )

    def _last_gain(self, tree: Tree) -> float:
        """About what a fold's last splits gained, as that share; 0 if growth ended by itself."""
        if not 0 < self._most_leaves <= tree.n_leaves:
            return 0.0
        costs = tree.outcomes.costs(self.rows.schema.target_kind.criterion)
        return float(np.quantile(savings(tree, costs)[tree.n_children > 0], 0.1) / costs[0])

    def unused_columns(self) -> frozenset[int]:
        used = {column for tree in self._trees for column in tree.column.tolist()}
        return frozenset(range(len(self.rows.schema.columns))) - used


def validated(rows: Training, plan: Plan, loss: ClassLoss) -> Validation:
    """Begin to validate a plan, on as small a sample as will do.

    If even a small sample supports more leaves than the limit allows, a larger one would too.
    """
    small, large = (_share_for(rows, per_leaf) for per_leaf in tuning.SAMPLE_ROWS_PER_LEAF)
    if small < large / 2:
        found = Validation(rows, rows.sample(small), plan, loss)
        if found.choice.reaches_limit:
            return found
    return Validation(rows, rows.sample(large) if large < 1 else rows, plan, loss)


def _leaves_to_allow_for(rows: Training) -> int:
    return max(leaf_limit(rows.schema, rows.settings), 2 * tuning.LEAVES_PER_CLASS)


def _share_for(rows: Training, rows_per_leaf: int) -> float:
    """The share of the rows to sample. It is 1 if sorting a sample as well would not save time."""
    n_categories = max(len(column.categories) for column in rows.schema.columns)
    n_rows = max(
        rows_per_leaf * _leaves_to_allow_for(rows), tuning.SAMPLE_ROWS_PER_CATEGORY * n_categories
    )
    share = float(max(n_rows / rows.root.rows[0], _folds_needed(rows)))
    return share if share < 0.75 and rows.can_gather(share) else 1.0


def _folds_needed(rows: Training) -> float:
    """How many folds it takes to hold out enough rows outside the largest class.

    Below 1, it is also the share of the table that a sample needs for one fold to be enough.
    """
    weight = rows.schema.target_kind.informative_weight(rows.root)
    return float(tuning.HELD_OUT_EVIDENCE * N_FOLDS / max(weight, 1))
