"""The default learner: a small two-way tree whose groups and rates hold on new rows."""

from typing import Protocol

import numpy as np

from gaintree.errors import notify
from gaintree.language import N_, ngettext
from gaintree.learn import forest
from gaintree.learn.association import is_associated
from gaintree.learn.context import MAX_ROWS_IN_FOLDS, MIN_ROWS_TO_VALIDATE, MemoryTraining, Training
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_GAIN, BY_RATIO
from gaintree.learn.learners.compact_large import LargeLeaves, sample_of
from gaintree.learn.learners.compact_soft import SoftLabels
from gaintree.learn.learners.compact_validated import HeldOutRows
from gaintree.learn.learners.compact_weak import SignificantSplits
from gaintree.learn.pruning import best_of_size, savings
from gaintree.learn.reshaping import cut_grown
from gaintree.learn.screening import Tails, near_identifiers, tails_of
from gaintree.learn.shrinkage import estimates_at, with_estimates
from gaintree.learn.sizing import CLEAR_SIGNAL, LOSSES, WITHIN_A_LIMIT, Loss, leaves_of
from gaintree.model.outcomes import MeanOutcomes
from gaintree.model.tree import Tree
from gaintree.model.wording import show, show_estimate

TOO_FEW_ROWS = N_(
    "With fewer than {count} rows nothing can be validated: this model only describes these rows."
).format(count=MIN_ROWS_TO_VALIDATE)
NO_SPLIT = N_(
    "No split was found that would reliably help on new rows, so the tree is a lone leaf."
)
_SCORINGS = (BY_RATIO, BY_GAIN, BY_GAIN | {"category_bits": 0.0, "cut_bits": 0.0})
_OTHER_ROOTS = 3
_FORETOLD = 0.4
"""A tree that leaves less of the held-out squared error has explained much of the tail."""


class Judge(Protocol):
    """A way to tell what would hold on new rows."""

    least_price: float
    """Growth stops where a leaf could not pay this."""

    def grow(self, again: bool, **scoring: float) -> Grown: ...

    def pruned(self, grown: Grown) -> Grown: ...

    def estimates(self, tree: Tree) -> np.ndarray | None:
        """Nodes by classes, or by 1 for a mean: what to expect on new rows."""


def learn(training: Training) -> Tree:
    rows = screened(training)
    limits = least_leaf(training, rows)
    if rows.n_draws < MIN_ROWS_TO_VALIDATE:
        training.notes.append(TOO_FEW_ROWS)
        return _describing(training, rows, limits)
    if not training.root.errors[0] or not training.schema.columns:
        return training.placed(training.grow(max_depth=0))
    tails, loss = _tails(rows), LOSSES[training.settings.options["optimize"]]
    tamed, judge = _tamed(rows, tails, loss, limits)

    def finished(grown: Grown) -> Tree:
        tree = rows.placed(grown)
        is_counted = tamed is training and isinstance(judge, HeldOutRows | LargeLeaves)
        counted = tree if is_counted else training.recounted(tree)
        estimates = judge.estimates(tree) if tamed is rows else _estimates(judge, rows, tree, tails)
        return counted if estimates is None else with_estimates(counted, estimates)

    if training.unpruned is not None:
        judge.least_price = min(judge.least_price, loss.of_leaves(rows.root)[0] / rows.n_draws)
    full = judge.grow(again=training.settings.options["max_leaves"] is not None)
    if training.unpruned is not None:
        training.unpruned.append((finished(full), loss.of_leaves(full.tree.outcomes)))
    grown = _sized(training, judge, full, loss)
    if grown.tree.n_nodes == 1 and _may_split(training):
        training.notes.append(NO_SPLIT)
    return finished(grown)


def screened(training: Training) -> Training:
    """Separate observations only, and without the columns that would only recognise them."""
    rows, columns = training.independent(), training.schema.columns
    forced = rows.schema.index_of.get(training.settings.options["first_split"] or "")
    ignored = near_identifiers(rows.schema, rows.n_draws, rows.excerpt) - {forced}
    if not ignored:
        return rows
    names = ", ".join(show(columns[index].name) for index in sorted(ignored))
    training.notes.append(
        N_("Not used, since most values are rare and tell little of new rows: {names}.").format(
            names=names
        )
    )
    return rows.altered(ignored=ignored)


def least_leaf(training: Training, rows: Training) -> dict[str, float]:
    """`min_samples_leaf`, in the weights of `rows`."""
    least = training.settings.options["min_samples_leaf"]
    if least <= 1:
        return {}
    return leaves_of(float(least * rows.root.weight[0] / training.root.weight[0]))


def _may_split(training: Training) -> bool:
    return (
        training.settings.options["max_depth"] != 0 and training.settings.options["max_leaves"] != 1
    )


def _tamed(
    rows: Training, tails: Tails | None, loss: Loss, limits: dict[str, float]
) -> tuple[Training, Judge]:
    """The rows to grow on. A long tail is clipped, unless the columns foretell it."""
    tamed = rows.altered(bounds=tails.for_estimates) if tails and tails.for_estimates else rows
    judge = _judge(tamed, loss, limits)
    if tails and tails.for_growth != tails.for_estimates:
        assert isinstance(judge, HeldOutRows | LargeLeaves)
        if judge.choice.loss > _FORETOLD:
            tamed = rows.altered(bounds=tails.for_growth)
            judge = _judge(tamed, loss, limits)
    return tamed, judge


def _judge(rows: Training, loss: Loss, limits: dict[str, float]) -> Judge:
    if (
        isinstance(rows, MemoryTraining)
        and rows.n_draws <= MAX_ROWS_IN_FOLDS
        and forest.suits(rows.dataset)
    ):
        votes = forest.vote(rows)
        if votes.significance >= CLEAR_SIGNAL or is_associated(rows.dataset):
            return SoftLabels(rows, votes, loss, limits)
        return SignificantSplits(rows, loss, limits)
    if sample := sample_of(rows):
        return LargeLeaves(rows, sample, loss, limits)
    return HeldOutRows(rows, loss, limits)


def _sized(training: Training, judge: Judge, full: Grown, loss: Loss) -> Grown:
    """Pruned at the judge's price; within `max_leaves`, the cheapest pruning of several trees."""
    keeps_root, max_leaves = training.settings.keeps_root, training.settings.options["max_leaves"]
    grown = judge.pruned(full)
    if max_leaves is None or grown.tree.n_leaves <= max_leaves:
        return grown
    loss = WITHIN_A_LIMIT if training.settings.options["optimize"] == "auto" else loss
    first = _cheapest(training, [grown], loss, max_leaves)
    if isinstance(judge, LargeLeaves):  # which has grown the one tree that suits a limit
        return first
    # A leaf that saves far less than those of the first tree will not be in a better one.
    costs, is_leaf = loss.of_leaves(first.tree.outcomes), first.tree.n_children == 0
    saved = savings(first.tree, costs)
    judge.least_price = max(judge.least_price, min(saved[~is_leaf], default=0) / 2)
    scorings = list(_SCORINGS[1:])
    if isinstance(judge, SoftLabels) and not keeps_root:  # it is small, so more can be tried
        roots = list(dict.fromkeys(grown.tree.column[grown.tree.n_children > 0].tolist()))
        scorings += [BY_GAIN | {"first_column": column} for column in roots[1 : 1 + _OTHER_ROOTS]]
    others = [judge.pruned(judge.grow(again=True, **scoring)) for scoring in scorings]
    return _cheapest(training, [first, *others], loss, max_leaves)


def _cheapest(training: Training, trees: list[Grown], loss: Loss, max_leaves: int) -> Grown:
    keeps_root = training.settings.keeps_root
    limited = [
        cut_grown(
            grown,
            best_of_size(grown.tree, loss.of_leaves(grown.tree.outcomes), max_leaves, keeps_root),
        )
        for grown in trees
    ]
    return min(limited, key=lambda grown: _cost(training, grown.tree, loss))


def _cost(training: Training, tree: Tree, loss: Loss) -> float:
    """Of the leaves on their own rows; with constraints, once they are in order."""
    if training.settings.options["monotone"]:
        from gaintree.learn.monotone_pruning import costs_in_order

        costs = costs_in_order(training, tree, loss)
    else:
        costs = loss.of_leaves(tree.outcomes)
    return float(costs[tree.n_children == 0].sum())


def _describing(training: Training, rows: Training, limits: dict[str, float]) -> Tree:
    """The smallest of several trees that are grown in full."""
    settings = training.settings
    trees = [rows.grow(again=True, **limits, **scoring) for scoring in _SCORINGS]
    grown = min(trees, key=lambda each: (each.tree.n_leaves, each.tree.depth))
    loss, max_leaves = LOSSES[settings.options["optimize"]], settings.options["max_leaves"]
    if training.unpruned is not None:
        whole = training.recounted(rows.placed(grown))
        training.unpruned.append((whole, loss.of_leaves(grown.tree.outcomes)))
    if max_leaves is not None and grown.tree.n_leaves > max_leaves:
        grown = _cheapest(training, trees, loss, max_leaves)
    tree = training.recounted(rows.placed(grown))
    if training.schema.is_regression:
        return tree
    return with_estimates(tree, estimates_at(grown.tree, np.array([0.5]))[:, 0])


def _tails(rows: Training) -> Tails | None:
    if not rows.schema.is_regression:
        return None
    tails = tails_of(rows.excerpt(None).target)
    if len(wild := tails.wild):
        low, high = map(show_estimate, tails.for_estimates or ())
        example = show_estimate(wild[np.abs(wild).argmax()])
        notify(
            ngettext(
                "The target has {count:,} wild value, such as {example}, where all others lie "
                "between {low} and {high}. The estimates take such a value as the nearer of those, "
                "except in a leaf where most are wild. If it is a code for missing, name it in "
                "missing_values.",
                "The target has {count:,} wild values, such as {example}, where all others lie "
                "between {low} and {high}. The estimates take such a value as the nearer of those, "
                "except in a leaf where most are wild. If it is a code for missing, name it in "
                "missing_values.",
                len(wild),
            ).format(count=len(wild), example=example, low=low, high=high)
        )
    return tails


def _estimates(judge: Judge, rows: Training, tree: Tree, tails: Tails | None) -> np.ndarray:
    """Of a tree grown on a clipped target. A long tail counts in full, and a wild value not."""
    assert tails is not None
    real = rows.recounted(tree)
    tamed = (
        rows.altered(bounds=tails.for_estimates).recounted(tree) if tails.for_estimates else real
    )
    estimates = judge.estimates(tamed)
    assert estimates is not None and isinstance(real.outcomes, MeanOutcomes)
    if tails.for_estimates:
        low, high = tails.for_estimates
        assert isinstance(tamed.outcomes, MeanOutcomes)
        place = (tamed.outcomes.mean - low) / (high - low)
        is_mostly_wild = ((real.outcomes.mean < low) | (real.outcomes.mean > high)) & (
            abs(place - 0.5) > 0.45
        )
        estimates[is_mostly_wild, 0] = real.outcomes.mean[is_mostly_wild]
    return estimates
