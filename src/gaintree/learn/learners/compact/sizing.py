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
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.kernels.criteria import EPS
from gaintree.learn import tuning
from gaintree.learn.learners.compact.associations import Associations
from gaintree.learn.learners.compact.estimates import Evidence
from gaintree.learn.learners.loss import PROBABILITY_LOSS
from gaintree.learn.pruning.cost_complexity import alphas_up_to, optimal_splits, survivors
from gaintree.learn.settings import Settings
from gaintree.learn.training import Training
from gaintree.learn.validation.held_out import Trial, errors_as_leaves, has_estimates
from gaintree.model.schema import Schema
from gaintree.model.targets.records import ClassLoss

_CELLS_AT_ONCE = 1 << 21


class Choice(NamedTuple):
    """What validation found. Losses are shares of a single leaf's held-out loss."""

    alpha: float
    """The penalty per leaf: the loss that a leaf must save on the training rows to be kept."""
    alpha_at_limit: float
    """The least alpha at which the validated trees were within the limit on leaves."""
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

    @property
    def reaches_limit(self) -> bool:
        """Whether the limit on leaves decides the size. More evidence would not change that."""
        return self.alpha < self.alpha_at_limit


class Curves(NamedTuple):
    """One fold's held-out results for each alpha, in rising order. The last leaves one leaf."""

    leaves: np.ndarray
    """The number of leaves, of shape (n_alphas,)."""
    losses: np.ndarray
    """Of shape (2, n_alphas, n_strengths): first the loss that the options ask for, and then the
    loss of the estimates alone, which costs and `optimize` do not alter."""
    of_one_leaf: np.ndarray
    """The same two losses for a single leaf."""
    rows: float
    """The weight of the held-out rows."""


def leaf_limit(schema: Schema, settings: Settings) -> int:
    """The most leaves allowed: `max_leaves`, or by default `LEAVES_PER_CLASS` for each class."""
    return settings.options["max_leaves"] or tuning.LEAVES_PER_CLASS * max(len(schema.classes), 2)


def size_penalty_factor(settings: Settings) -> float:
    """The factor on the size penalty. It is small if the user set their own limit on leaves."""
    return 1.0 if settings.options["max_leaves"] is None else 0.1


def root_loss(rows: Training, loss: ClassLoss) -> float:
    return float(rows.schema.target_kind.leaf_losses(rows.root, loss)[0])


def _alphas(training: Training, loss: ClassLoss) -> np.ndarray:
    n_rows = float(training.root.weight[0])
    return np.asarray(alphas_up_to(n_rows) * root_loss(training, loss) / n_rows)


def choose(training: Training, folds: Sequence[Curves], loss: ClassLoss) -> Choice:
    """Choose alpha and the strength of shrinkage, by the formula in the module's docstring."""
    n_rows, alphas = float(training.root.weight[0]), _alphas(training, loss)
    # These stand if nothing was held out, or only rows that a single leaf gets right.
    leaves, n_held_out = np.ones(len(alphas)), 1.0
    losses = probability_losses = np.ones((len(alphas), len(tuning.SHRINKAGE_STRENGTHS)))
    sums = [np.sum(field, axis=0) for field in zip(*folds, strict=True)]
    if sums and (total := Curves(*sums)).of_one_leaf.all():
        leaves, n_held_out = total.leaves / len(folds), float(total.rows)
        losses, probability_losses = total.losses / total.of_one_leaf[:, None, None]
    held = losses[np.arange(len(alphas)), probability_losses.argmin(axis=1)]
    least = min(float(held.min()), 1.0)
    noise = least + 1 / n_rows  # no sample shows that a table has no noise at all

    by_log_size = tuning.SIZE_PENALTY * (1 - least) * math.sqrt(least)
    penalty = by_log_size * np.log(leaves + tuning.FREE_LEAVES)
    penalised = held + size_penalty_factor(training.settings) * penalty
    design_effect = _design_effect(training)
    per_leaf = tuning.LEAF_PENALTY * training.schema.target_kind.regularisation
    penalised += per_leaf * noise * leaves / n_rows * design_effect

    # The tolerance stands for the standard error of the curve. It is at least SIZE_TOLERANCE rows
    # of loss, and grows as the square root of the loss that the trees save.
    n_independent = n_held_out / design_effect
    one_row = 1 / n_independent
    is_tree = leaves > leaves[-1]
    is_tree[0] = True
    excess = np.where(is_tree, penalised - penalised[is_tree].min(), np.inf)
    rows_saved = (1 - float(probability_losses.min())) * n_independent
    by_chance = max(tuning.SIZE_TOLERANCE, math.sqrt(max(rows_saved, 0) / 2))
    tolerance = by_chance * one_row * noise
    weights = np.exp(-excess / tolerance)
    below = (weights.cumsum() - weights / 2) / weights.sum()

    is_allowed = leaves <= leaf_limit(training.schema, training.settings)
    is_allowed[-1] = True
    at_limit = int(is_allowed.argmax())
    within_limit = np.bincount(np.arange(len(alphas)).clip(at_limit), weights)
    strength = np.argmin(np.einsum("p,ps->s", within_limit, probability_losses))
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


def curves_of(training: Training, trial: Trial, loss: ClassLoss) -> Curves:
    """Prune a fold's tree at each alpha, and add up the held-out losses of its leaves."""
    (tree, held_out), alphas = trial, _alphas(training, loss)
    evidence = Evidence(tree, training)
    is_split = optimal_splits(
        tree, evidence.pruning_costs(loss), alphas, training.settings.keeps_root
    )
    is_leaf = survivors(tree, is_split) & ~(is_split & (tree.n_children > 0)[:, None])
    losses = _held_out_losses(evidence, held_out, loss)
    which, nodes = is_leaf.T.nonzero()
    sums = np.add.reduceat(losses[:, nodes], which.searchsorted(np.arange(len(alphas))), axis=1)
    rows = float(evidence.kind.weights_of(held_out[0]))
    return Curves(is_leaf.sum(axis=0), sums, losses[:, 0, 0], rows)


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
