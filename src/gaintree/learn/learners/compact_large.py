"""Sizing `compact` on a table so large that a leaf's own rows tell what it is worth.

A sample is validated first, which shows about what a leaf must save. The one tree on all the rows
then makes no split that gains far less, or no more than chance would. Such a split can lead to
good ones, so growth goes on regardless wherever the sample shows that there is more to find.
"""

import math

import numpy as np

from gaintree.learn import sizing
from gaintree.learn.context import LARGE_TABLE, MemoryTraining, Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.interactions import explained_by_pairs
from gaintree.learn.learners.compact_validated import (
    HeldOutRows,
    charge_for,
    held_loss,
    within_price,
)
from gaintree.learn.pruning import weakest_links
from gaintree.learn.reshaping import cut, cut_grown
from gaintree.learn.sizing import Loss
from gaintree.learn.validation import arrivals
from gaintree.model.dataset import Dataset
from gaintree.model.tree import Tree
from gaintree.predict import Router

_SAMPLE_ROWS, _SAMPLE_ERRORS, _LARGEST_SHARE, _MOST_CELLS = 20_000, 1000, 0.3, 1 << 24
_BY_CHANCE, _BY_SEARCH = 8.0, 14.0
"""What a leaf saves by chance, in rows' worth of a lone leaf's loss; and of its parent's, as the
best of a thousand cuts."""
_GAIN_PER_PRICE, _GAIN_TOO_HIGH = 0.4, 2.0
"""The least gain of a split, and the least that would hold the tree back, in prices."""
_LEAVES_FOR_A_PAIR, _ROUNDS = 2, 4
_MIDDLE = 0.45
"""The least share on each side of a split that opens the way for a pair."""
_SETBACK = 0.01
"""The share of a lone leaf's loss by which the sample's tree must win to overrule every stop."""
_ANY_GAIN = 1e-300


def sample_of(training: Training) -> MemoryTraining | None:
    """None if the table is not far larger than a sample with enough rows outside its main class."""
    root = training.root
    n_rows, wanted = float(root.rows[0]), float(_SAMPLE_ROWS)
    if not training.schema.is_regression:
        wanted = max(wanted, _SAMPLE_ERRORS * root.weight[0] / root.errors[0])
    is_large = n_rows >= LARGE_TABLE and wanted <= _LARGEST_SHARE * n_rows
    fits = wanted * len(training.schema.columns) <= _MOST_CELLS
    if not (is_large and fits):
        return None
    sample = training.sample(wanted / n_rows)
    target = sample.dataset.target
    # Weights can make a class of few rows look large.
    is_thin = (
        not training.schema.is_regression
        and len(target) - np.bincount(target).max() < _SAMPLE_ERRORS / 2
    )
    return None if is_thin or not sample.root.errors[0] else sample


class LargeLeaves:
    def __init__(
        self, training: Training, sample: MemoryTraining, loss: Loss, limits: dict[str, float]
    ) -> None:
        self._training, self._sample, self._loss = training, sample, loss
        scale = float(training.root.weight[0] / sample.root.weight[0])
        self._pilot = HeldOutRows(sample, loss, {name: w / scale for name, w in limits.items()})
        self.choice = choice = self._pilot.choice
        max_leaves = training.settings.options["max_leaves"]
        (tree, held), price = choice.trials[0], choice.price
        if max_leaves is not None and tree.n_leaves > max_leaves:
            links = weakest_links(tree, loss.of_leaves(tree.outcomes))
            n_cut = int((links.leaves > max_leaves).sum())
            price = float(links.alphas[n_cut] * sample.root.weight[0])
            tree, old = cut(tree, ~np.isin(np.arange(tree.n_nodes), links.nodes[: n_cut + 1]))
            held = held[old]
        self._rival = tree, held
        self._pruned: tuple[Grown, Grown] | None = None  # the last tree, and its pruning
        chance = _BY_CHANCE * float(loss.of_leaves(sample.root)[0] / sample.root.weight[0])
        self._luck = chance * choice.loss
        self._price = scale * max(price - chance, 0) * (not choice.is_noise)
        self.least_price = self._price * _GAIN_PER_PRICE
        self._limits = within_price(training, loss, limits or self._pilot.limits, self.least_price)
        self._stopping = self._limits | {"min_gain": max(self.least_price, _ANY_GAIN)}

    def grow(self, again: bool, **scoring: float) -> Grown:
        training = self._training
        grown, rows = training.grow(again=False, **self._stopping), self._sample.dataset
        grown = self._deep_enough(grown)
        for _round in range(_ROUNDS):
            ends = Router(grown.tree).route(rows.cells, 1).nodes
            leaves, columns = self._with_pairs(grown, rows, ends)
            if not len(leaves):
                break
            column = int(np.bincount(columns, grown.tree.outcomes.weight[leaves]).argmax())
            rows, leaves = rows.take(np.isin(ends, leaves).nonzero()[0]), leaves[columns == column]
            forced = self._stopping | {"first_column": column, "first_share": _MIDDLE}
            if (larger := training.grow_on(grown, leaves, **forced)) is None:
                return training.grow(again=False, **self._limits)
            grown = self._deep_enough(larger)
        return training.grow(again=False, **self._limits) if self._is_beaten(grown) else grown

    def _deep_enough(self, grown: Grown) -> Grown:
        """A sample that is too small for the tree overstates the price. The tree then shows it."""
        price = self._price_in(grown) + self._luck
        if self._stopping["min_gain"] <= _GAIN_TOO_HIGH * price:
            return grown
        self._price, tree = price, grown.tree
        self._limits = within_price(self._training, self._loss, self._limits, price / 2)
        self._stopping = self._limits | {"min_gain": max(price / 2, _ANY_GAIN)}
        leaves = np.flatnonzero(self._with_room(tree, 1) & (self._costs(tree) > price))
        if not len(leaves):
            return grown
        larger = self._training.grow_on(grown, leaves, first_column=-1, **self._stopping)
        return larger or self._training.grow(again=False, **self._stopping)

    def _price_in(self, grown: Grown) -> float:
        """What the charge for size comes to, for one more leaf of the best pruning."""
        tree, n_leaves = grown.tree, self.pruned(grown).tree.n_leaves
        if n_leaves >= (self._training.settings.options["max_leaves"] or math.inf):
            return self._price
        return float(self._charge(tree) * self._costs(tree)[0] / (n_leaves + 1))

    def _with_room(self, tree: Tree, n_splits: int) -> np.ndarray:
        """Mark the leaves below which `max_depth` allows so many splits."""
        has_room, most = tree.n_children == 0, self._training.settings.options["max_depth"]
        for too_deep in tree.generations[max(most + 1 - n_splits, 0) :] if most is not None else ():
            has_room[too_deep] = False
        return has_room

    def _with_pairs(
        self, grown: Grown, rows: Dataset, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The leaves in which a pair of columns would pay its way, and one column of each."""
        costs = self._costs(grown.tree)
        least = _LEAVES_FOR_A_PAIR * max(self._price_in(grown), self._price)
        is_open = self._with_room(grown.tree, 2) & (costs > least)
        shares, columns = explained_by_pairs(rows, ends, is_open)
        leaves = np.flatnonzero(shares * costs > least)
        return leaves, columns[leaves]

    def _is_beaten(self, grown: Grown) -> bool:
        """By the sample's own tree, on the rows that it held out."""
        sample, tree, charge = self._sample, self.pruned(grown).tree, self._charge(grown.tree)
        held = arrivals(tree, sample.dataset.take(np.flatnonzero(sample.folds == 0)))
        ours, theirs = (
            held_loss(*trial, self._loss) + charge * math.log(trial[0].n_leaves)
            for trial in ((tree, held), self._rival)
        )
        return not self.choice.is_noise and theirs < ours - _SETBACK

    def _costs(self, tree: Tree) -> np.ndarray:
        return self._loss.of_leaves(tree.outcomes)

    def _fair_costs(self, tree: Tree) -> np.ndarray:
        """With what each node saves by luck, which is more where its parent is more mixed."""
        costs = self._costs(tree)
        per_row = (costs / tree.outcomes.weight)[tree.parent.clip(0)]
        return costs + np.maximum(_BY_SEARCH * self.choice.loss * per_row, self._luck)

    def _charge(self, tree: Tree) -> float:
        """For e times the leaves, as a share of a lone leaf's loss."""
        costs = self._fair_costs(tree)
        # What leaves save by luck is no skill. A charge on that could outweigh the whole tree.
        left = min(costs[tree.n_children == 0].sum() / costs[0], self.choice.loss)
        return charge_for(self._training, 1 - left, float(tree.outcomes.rows[0]))

    def pruned(self, grown: Grown) -> Grown:
        if self._pruned is None or self._pruned[0] is not grown:
            tree, costs = grown.tree, self._fair_costs(grown.tree)
            charge, keeps_root = self._charge(tree) * costs[0], self._training.settings.keeps_root
            is_split = sizing.cheapest(tree, costs, 0.0, charge, keeps_root)
            self._pruned = grown, cut_grown(grown, is_split)
        return self._pruned[1]

    def estimates(self, tree: Tree) -> np.ndarray | None:
        return self._pilot.estimates(tree)
