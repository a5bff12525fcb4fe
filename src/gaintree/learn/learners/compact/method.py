"""The steps of the default learner, in order. The package's docstring describes them."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.grower import expect_trees
from gaintree.learn.growth.params import Overrides
from gaintree.learn.learners.compact.associations import find_associations
from gaintree.learn.learners.compact.baseline import without_baseline
from gaintree.learn.learners.compact.estimates import Evidence
from gaintree.learn.learners.compact.growing import Plan, grow
from gaintree.learn.learners.compact.limiting import within_limit
from gaintree.learn.learners.compact.sizing import (
    beats_one_leaf,
    leaf_limit,
)
from gaintree.learn.learners.compact.tails import clipped, tails_in, with_wild_leaves_restored
from gaintree.learn.learners.compact.validation import Validation, validated
from gaintree.learn.learners.loss import loss_for
from gaintree.learn.learners.observations import TOO_FEW_ROWS, min_leaf_weight, observations_of
from gaintree.learn.pruning.cutting import pruned_at
from gaintree.learn.refreshing import agreeing
from gaintree.learn.rows.screening import Tails
from gaintree.learn.rows.weights import is_unweighted
from gaintree.learn.settings import criteria_for
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, N_FOLDS, Training, all_class_factors
from gaintree.learn.validation.held_out import has_estimates
from gaintree.model.learners import LEARNERS
from gaintree.model.notes import Note
from gaintree.model.outcomes import Outcomes
from gaintree.model.targets.records import ClassLoss
from gaintree.model.tree import Tree


def learn(training: Training) -> Tree:
    """Learn a tree: validate ways to grow it, then grow, prune and estimate it on all the rows."""
    own = training.without_class_weights()
    rows, options = without_baseline(observations_of(own)), training.settings.options
    if not rows.root.errors[0] or not training.schema.columns:
        return training.placed(training.grow(Overrides(max_depth=0)))
    expect_trees(N_FOLDS + 1, rows.root.rows[0], len(rows.schema.columns))
    loss, tails = loss_for(training, rows.root), tails_in(rows)
    found = _plain_growth(rows, Plan(_min_leaf(own, rows), tuning.NEGLIGIBLE_SHARE), loss, tails)
    associations = find_associations(clipped(rows, tails.for_growth))
    if not training.settings.keeps_root:
        found = _with_pairs(found, associations.opening_splits, loss)
    choice, validated_rows = found.completed(), found.rows
    if found.least_gain() or choice.reaches_limit:  # so the folds' trees had splits to spare
        validated_rows = validated_rows.skipping(found.unused_columns())
    is_tiny = rows.n_observations < MIN_ROWS_TO_VALIDATE
    limit = leaf_limit(training.schema, training.settings)
    if is_tiny:
        # So few held-out rows cannot choose a size. The tree summarises the rows, and says so.
        choice = choice._replace(alpha=0.0, noise=0.0)
        by_rows = max(math.ceil(math.sqrt(rows.n_observations)), 2 * len(rows.schema.classes))
        limit = options["max_leaves"] or by_rows

    def finished(grown: Grown) -> Tree:
        """Round the thresholds, count the table as it was given, and add the shrunk estimates."""
        tree = rows.placed(grown)
        counted = tree if found.rows is training else training.recounted(tree)
        if not has_estimates(tree.outcomes):
            return counted
        if tails.for_growth:
            tree = clipped(rows, tails.for_estimates).recounted(tree)
        estimates = Evidence(tree, validated_rows).estimates(np.array([choice.strength]))[:, 0]
        estimates = _for_predictions(training, counted.outcomes, estimates, is_tiny)
        counted = replace(counted, outcomes=counted.outcomes.with_estimates(estimates))
        if tails.for_estimates:
            return with_wild_leaves_restored(counted, tree, tails.for_estimates)
        return counted

    keeps_root, final_plan = training.settings.keeps_root, _for_final_tree(found, choice.noise)
    has_signal = is_tiny or beats_one_leaf(choice, associations, rows.schema)
    if has_signal or keeps_root or training.unpruned is not None:
        full = grow(validated_rows, final_plan)
    else:
        full = validated_rows.grow(Overrides(max_depth=0))
    costs = Evidence(full.tree, validated_rows).pruning_costs(loss)
    if training.unpruned is not None:
        training.unpruned.append((finished(full), costs))
    alpha = choice.alpha if has_signal else costs[0] + 1
    grown = pruned_at(full, costs, alpha, keeps_root)
    if is_over_limit := grown.tree.n_leaves > limit:
        grown = within_limit(validated_rows, grown, limit, final_plan, loss)

    if is_tiny:
        training.notes.append(TOO_FEW_ROWS)
        if criteria_for(LEARNERS["id3"], training.schema.task):
            training.notes.append(Note("try_id3"))
    elif grown.tree.n_nodes == 1 and options["max_depth"] != 0 and options["max_leaves"] != 1:
        training.notes.append(Note("no_split"))
    elif is_over_limit and choice.wants_more_leaves and options["max_leaves"] is None:
        training.notes.append(Note("limited", {"limit": str(limit)}))
    return finished(grown)


def _min_leaf(own: Training, rows: Training) -> float:
    """The user's `min_samples_leaf` as a weight of `rows`, the separate observations of `own`.

    A share is converted afresh, since these rows carry no class weights.
    """
    if (share := own.settings.leaf_share) is not None:
        return share * float(rows.root.weight[0])
    return min_leaf_weight(own, rows)


def _plain_growth(rows: Training, plan: Plan, loss: ClassLoss, tails: Tails) -> Validation:
    """Validate greedy growth.

    If the target has a long tail and the trees leave much of it unexplained, the tail is clipped
    and validation runs again.
    """
    best = validated(clipped(rows, tails.for_estimates), plan, loss)
    if tails.for_growth != tails.for_estimates and best.choice.noise > tuning.UNEXPLAINED_TAIL:
        best = validated(clipped(rows, tails.for_growth), plan, loss)
    return best


def _with_pairs(best: Validation, opening_splits: Iterable[Tree], loss: ClassLoss) -> Validation:
    """Try each of `opening_splits` at the top of the tree, and keep it unless it validates worse.

    Each is a split that exposes two interacting columns: see `associations.py`.
    """
    for stump in opening_splits:
        plan = best.plan._replace(first_splits=(*best.plan.first_splits, stump))
        other = Validation(best.rows, best.sample, plan, loss)
        # A tie goes to the pair: the folds may have found it by luck, which the last tree may lack.
        if other.choice.penalised_loss > best.choice.penalised_loss + best.choice.tolerance:
            break  # the other pairs are weaker still
        best = other
    return best


def _for_final_tree(found: Validation, noise: float) -> Plan:
    """The validated plan, adjusted to the noise that validation found.

    With much noise a few rows agree by chance, so they get no leaf of their own. With little, even
    the smallest gains are real.
    """
    schema = found.rows.schema
    least_gain = max(found.plan.least_gain * math.sqrt(noise), found.least_gain())
    plan = found.plan._replace(least_gain=least_gain)
    if plan.min_leaf:
        return plan
    most = tuning.NOISY_LEAF_ROWS / max(len(schema.classes) - 1, 1)
    least = most * min(noise / schema.target_kind.full_noise, 1) ** 4
    return plan._replace(min_leaf=least * (1 - 1e-6) if least > 1 else 0.0)


def _for_predictions(
    training: Training, counted: Outcomes, estimates: np.ndarray, is_tiny: bool
) -> np.ndarray:
    """Convert `estimates`, of shape (n_nodes, n_classes), to the form that a model keeps.

    They were made without class weights, but a model's probabilities include those, as its counts
    do. `counted` holds those counts.
    """
    if not is_unweighted(training.settings):
        estimates = estimates * all_class_factors(training)
        estimates /= estimates.sum(axis=1, keepdims=True)
    if is_tiny:  # the tree only describes its rows, so each leaf predicts its own majority
        return agreeing(estimates, counted.seen())
    return estimates
