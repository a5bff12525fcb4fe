"""Choosing the size of the tree, and the strength of shrinkage, on held-out rows.

Each fold's tree is pruned at a range of alphas, the penalty per leaf of cost-complexity pruning,
and scored on that fold. With losses as shares of a single leaf's loss, an alpha's score is

    held-out loss + SIZE_PENALTY * learnable * sqrt(noise) * ln(leaves + FREE_LEAVES)
                  + LEAF_PENALTY * noise * leaves / rows

where `noise` is the least held-out loss at any alpha, and `learnable` is 1 - noise. The penalty
on size is thus small where little can be learned, which keeps weak but real groups. It is also
small where the target can be predicted almost perfectly, which keeps rare cases. The held-out loss
is itself noisy, so the chosen alpha is not the best one but a weighted median, in which an alpha
weighs exp(-(its score - the best score) / tolerance). Alphas that leave a single leaf take no part,
since `beats_one_leaf` decides that. If the user sets `max_leaves`, the first penalty falls
to a tenth.

A "row of loss" is the mean loss per row of a single leaf. With groups or time, `rows` is the number
of independent rows that the table is worth: see `rows/dependence.py`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.kernels.criteria import EPS
from gaintree.learn import tuning
from gaintree.learn.learners.compact.associations import Associations
from gaintree.learn.learners.compact.estimates import Evidence
from gaintree.learn.learners.loss import PROBABILITY_LOSS
from gaintree.learn.pruning.cost_complexity import alphas_up_to, optimal_splits, savings, survivors
from gaintree.learn.settings import Settings
from gaintree.learn.training import N_FOLDS, Training
from gaintree.learn.validation.held_out import Trial, errors_as_leaves, has_estimates
from gaintree.model.schema import Schema
from gaintree.model.targets.records import ClassLoss
from gaintree.model.tree import Tree

_CELLS_AT_ONCE, _MOST_LEAVES_IN_ORDER = 1 << 21, 5000


class Choice(NamedTuple):
    """What validation found. Losses are shares of a single leaf's held-out loss."""

    alpha: float
    """The penalty per leaf: the loss that a leaf must save on the training rows to be kept."""
    alpha_at_limit: float
    """The least alpha at which the validated trees were within the limit on leaves. Unlike
    `alpha`, it is not rescaled from a sample to the whole table."""
    strength: float
    """How hard estimates are shrunk toward those of their ancestors."""
    noise: float
    """The least held-out loss of a tree of any size, plus one row of loss so that it is never 0."""
    penalised_loss: float
    """The least penalised loss within the limit on leaves, by which ways to grow are compared."""
    tolerance: float
    """Penalised losses that differ by less than this are about equally good."""
    rows_saved: float
    """By how many rows of loss the best tree's estimates beat a single leaf's."""
    wants_more_leaves: bool
    """Whether a tree beyond the limit on leaves did clearly better than any within it."""
    least_gain: float = 0.0
    """A split that removes less than this share of the root's impurity would only be pruned."""
    unused: frozenset[int] = frozenset()
    """The columns that would not win a split either, since none did in any fold."""


class _Curves(NamedTuple):
    """Held-out results for each alpha, in rising order. The last alpha leaves a single leaf."""

    leaves: np.ndarray
    """The mean number of leaves over the folds, of shape (n_alphas,)."""
    losses: np.ndarray
    """The loss that the options ask for / a single leaf's, of shape (n_alphas, n_strengths)."""
    probability_losses: np.ndarray
    """The same for the loss of the estimates alone, which costs and `optimize` do not alter."""
    rows: float
    """The weight of the held-out rows."""


def leaf_limit(schema: Schema, settings: Settings) -> int:
    """The most leaves allowed: `max_leaves`, or by default `LEAVES_PER_CLASS` for each class."""
    return settings.options["max_leaves"] or tuning.LEAVES_PER_CLASS * max(len(schema.classes), 2)


def size_penalty_factor(settings: Settings) -> float:
    """The factor on the size penalty. It is small if the user set their own limit on leaves."""
    return 1.0 if settings.options["max_leaves"] is None else 0.1


def validated(rows: Training, grow: Callable[[Training, float], Tree], loss: ClassLoss) -> Choice:
    """Cross-validate the trees that `grow` makes, and `choose` alpha and shrinkage by them.

    `grow` takes some rows and the share of the table that they were sampled from. Two shortcuts
    save work on a large table. With thousands of rows per leaf a tree does not overfit and the
    penalty alone decides, so a sample is enough. And once the held-out rows hold enough evidence,
    the other folds are skipped.
    """
    n_leaves = max(leaf_limit(rows.schema, rows.settings), 2 * tuning.LEAVES_PER_CLASS)
    n_categories = max(len(column.categories) for column in rows.schema.columns)
    n_rows = max(
        tuning.SAMPLE_ROWS_PER_LEAF * n_leaves, tuning.SAMPLE_ROWS_PER_CATEGORY * n_categories
    )
    share = float(max(n_rows / rows.root.rows[0], _folds_needed(rows)))
    sample = rows.sample(share) if share < 1 and rows.can_gather(share) else rows
    share = float(sample.root.weight[0] / rows.root.weight[0])
    trials: list[Trial] = []
    n_done, n_wanted = 0, min(math.ceil(_folds_needed(sample)), N_FOLDS)
    while n_done < n_wanted:
        trials += sample.validate(lambda part: grow(part, share), range(n_done, n_wanted))
        choice, n_done = choose(sample, trials, loss), n_wanted
        by_saving = n_done * tuning.HELD_OUT_EVIDENCE / max(choice.rows_saved, 1)
        n_wanted = min(math.ceil(by_saving), N_FOLDS)
    negligible = tuning.NEGLIGIBLE_ALPHA_SHARE * max(choice.alpha, choice.alpha_at_limit)
    least_gain = negligible / _root_loss(sample, loss) if share < 1 else 0.0
    trees = [tree for tree, _held_out in trials]
    least_gain = max(least_gain, min((_last_gain(tree, sample) for tree in trees), default=0.0))
    used = {column for tree in trees for column in tree.column.tolist()}
    unused = frozenset(range(len(rows.schema.columns) if least_gain else 0)) - used
    return choice._replace(alpha=choice.alpha / share, least_gain=least_gain, unused=unused)


def leaves_to_grow(training: Training) -> int:
    """At how many leaves best-first growth may stop, since pruning would remove the rest.

    It is 0 if the limit is so high that keeping the nodes in order would cost more than it saves.
    """
    limit = max(leaf_limit(training.schema, training.settings), 2 * tuning.LEAVES_PER_CLASS)
    return round(tuning.OVERGROWTH * limit) if limit <= _MOST_LEAVES_IN_ORDER else 0


def _last_gain(tree: Tree, rows: Training) -> float:
    """About the share of the root's impurity that a split gained when growth was stopped at
    `leaves_to_grow`; 0 if growth ended by itself."""
    if not 0 < leaves_to_grow(rows) <= tree.n_leaves:
        return 0.0
    costs = tree.outcomes.costs(rows.schema.target_kind.criterion)
    gains = np.sort(savings(tree, costs)[tree.n_children > 0])[::-1]
    return float(gains[leaves_to_grow(rows) * 9 // 10] / costs[0])


def _root_loss(rows: Training, loss: ClassLoss) -> float:
    return float(rows.schema.target_kind.leaf_losses(rows.root, loss)[0])


def _folds_needed(rows: Training) -> float:
    """How many folds it takes to hold out enough rows outside the largest class.

    Below 1, it is also the share of the table that a sample needs for one fold to be enough.
    """
    weight = rows.schema.target_kind.informative_weight(rows.root)
    return float(tuning.HELD_OUT_EVIDENCE * N_FOLDS / max(weight, 1))


def choose(training: Training, trials: Sequence[Trial], loss: ClassLoss) -> Choice:
    """Choose alpha and the strength of shrinkage, by the formula in the module's docstring.

    `trials` are the unpruned trees of the folds, with the statistics of their held-out rows.
    """
    n_rows = float(training.root.weight[0])
    alphas = alphas_up_to(n_rows) * _root_loss(training, loss) / n_rows
    curves = _curves(training, trials, loss, alphas)
    best_strengths = curves.probability_losses.argmin(axis=1)
    held = curves.losses[np.arange(len(alphas)), best_strengths]
    least = min(float(held.min()), 1.0)
    noise = least + 1 / n_rows  # no sample shows that a table has no noise at all

    by_log_size = tuning.SIZE_PENALTY * (1 - least) * math.sqrt(least)
    penalty = by_log_size * np.log(curves.leaves + tuning.FREE_LEAVES)
    penalised = held + size_penalty_factor(training.settings) * penalty
    design_effect = _design_effect(training)
    per_leaf = tuning.LEAF_PENALTY * training.schema.target_kind.regularisation
    penalised += per_leaf * noise * curves.leaves / n_rows * design_effect

    # The tolerance stands for the standard error of the curve. It is at least SIZE_TOLERANCE rows
    # of loss, and grows as the square root of the loss that the trees save.
    n_independent = curves.rows / design_effect
    one_row = 1 / n_independent
    is_tree = curves.leaves > curves.leaves[-1]
    is_tree[0] = True
    excess = np.where(is_tree, penalised - penalised[is_tree].min(), np.inf)
    rows_saved = (1 - float(curves.probability_losses.min())) * n_independent
    by_chance = max(tuning.SIZE_TOLERANCE, math.sqrt(max(rows_saved, 0) / 2))
    tolerance = by_chance * one_row * noise
    weights = np.exp(-excess / tolerance)
    below = (weights.cumsum() - weights / 2) / weights.sum()

    is_allowed = curves.leaves <= leaf_limit(training.schema, training.settings)
    is_allowed[-1] = True
    at_limit = int(is_allowed.argmax())
    within_limit = np.bincount(np.arange(len(alphas)).clip(at_limit), weights)
    strength = np.argmin(np.einsum("p,ps->s", within_limit, curves.probability_losses))
    least_allowed = float(held[is_allowed].min())
    margin = tuning.CLEARLY_BETTER * least_allowed + tuning.SIZE_TOLERANCE * one_row
    return Choice(
        alpha=float(np.interp(0.5, below, alphas)),
        alpha_at_limit=float(alphas[at_limit]),
        strength=tuning.SHRINKAGE_STRENGTHS[strength],
        noise=noise,
        penalised_loss=float(penalised[is_allowed].min()),
        tolerance=tolerance,
        rows_saved=rows_saved,
        wants_more_leaves=bool(held.min() < least_allowed - margin),
    )


def _design_effect(training: Training) -> float:
    """How many rows are worth one independent row, on average over the columns that matter."""
    if np.ndim(effects := training.design_effects) == 0:
        return float(effects)
    return float(np.average(effects, weights=training.root_search.net_bits / effects + EPS))


def beats_one_leaf(choice: Choice, associations: Associations, schema: Schema) -> bool:
    """Whether the table has any signal, by its held-out rows and its correlations together.

    Either alone is a weak test on a small table. Pure noise passes their sum about 3 times in 100.
    """
    evidence = choice.rows_saved + tuning.CORRELATION_WEIGHT * associations.z_score
    return evidence > tuning.LONE_LEAF_MARGIN + schema.target_kind.extra_margin


def _curves(
    training: Training, trials: Sequence[Trial], loss: ClassLoss, alphas: np.ndarray
) -> _Curves:
    """Prune each fold's tree at each of `alphas`, and add up the held-out losses of its leaves."""
    leaves, rows = np.zeros(len(alphas)), 0.0
    sums = np.zeros((2, len(alphas), len(tuning.SHRINKAGE_STRENGTHS)))
    of_one_leaf = np.zeros(2)
    for tree, held_out in trials:
        evidence = Evidence(tree, training)
        costs = evidence.pruning_costs(loss)
        is_split = optimal_splits(tree, costs, alphas, training.settings.keeps_root)
        is_leaf = survivors(tree, is_split) & ~(is_split & (tree.n_children > 0)[:, None])
        losses = _held_out_losses(evidence, held_out, loss)
        sums += np.einsum("np,kns->kps", is_leaf.astype(float), losses)
        of_one_leaf += losses[:, 0, 0]
        leaves += is_leaf.sum(axis=0) / len(trials)
        rows += float(evidence.kind.weights_of(held_out[0]))
    if not of_one_leaf.all():  # nothing was held out, or only rows that a single leaf gets right
        return _Curves(leaves.clip(1), np.ones(sums[0].shape), np.ones(sums[0].shape), 1.0)
    return _Curves(leaves, sums[0] / of_one_leaf[0], sums[1] / of_one_leaf[1], rows)


def _held_out_losses(evidence: Evidence, held_out: np.ndarray, loss: ClassLoss) -> np.ndarray:
    """The loss of the held-out rows at each node if it were a leaf, for each strength.

    `held_out` has the statistics of the held-out rows at each node. The result has the shape
    (2, n_nodes, n_strengths): first under `loss`, and then under the loss of the estimates alone.
    """
    tree, kind, strengths = evidence.tree, evidence.kind, np.array(tuning.SHRINKAGE_STRENGTHS)
    losses = np.empty((2, tree.n_nodes, len(strengths)))
    if not has_estimates(tree.outcomes):
        losses[:] = errors_as_leaves(tree, held_out, kind)[:, None]
        return losses
    step, origin = max(_CELLS_AT_ONCE // held_out.size, 1), kind.origin_at_root(tree.outcomes)
    for some in (slice(first, first + step) for first in range(0, len(strengths), step)):
        estimates = evidence.estimates(strengths[some])
        both = loss, PROBABILITY_LOSS
        losses[:, :, some] = kind.held_out_losses(held_out[:, None], estimates, origin, both)
    return losses
