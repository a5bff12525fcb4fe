"""Fitting a model: run the chosen learner, and wrap its tree or rule list as a `Fitted`.

The learner finds the splits. The steps around it are the same for all learners: weighting the rows,
enforcing monotone constraints, adding notes, and checking for leaks.
"""

from dataclasses import replace
from importlib import import_module

import numpy as np

from gaintree.errors import notify
from gaintree.language import _
from gaintree.learn.checks.safeguards import with_cautions_and_ranges
from gaintree.learn.growth.recounting import with_details
from gaintree.learn.pruning.cutting import cut
from gaintree.learn.rows.weights import cost_matrix, is_unweighted, positive_named
from gaintree.learn.settings import Settings
from gaintree.learn.training import Training, training_on
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.formatting import show_share
from gaintree.model.notes import Note
from gaintree.model.outcomes import of_classes
from gaintree.model.tree import Tree


def fit_dataset(dataset: Dataset, settings: Settings) -> Fitted:
    """Fit a model to a table in memory, with its cautions and training ranges."""
    with training_on(dataset, settings) as training:
        fitted = fit_training(training)
    return with_cautions_and_ranges(fitted, dataset, training.threads.count)


def fit_training(training: Training) -> Fitted:
    """Run the learner on weighted rows, and tell the user of anything surprising in the result."""
    positive_named(training.schema, training.settings.options["positive"])  # a typo fails first
    learned = import_module(training.settings.learner.module).learn(training)
    fitted = finish(training, _with_real_counts(training, learned))
    if training.settings.options["monotone"]:
        from gaintree.learn.monotone.pruning import without_redundant_splits

        fitted = without_redundant_splits(fitted, training.settings.keeps_root)
    if fitted.has_constant_target:  # the learner's own notes would blame the predictors
        fitted = replace(fitted, notes=(Note("constant_target"),))
    _check_leaf_share(fitted, training.settings)
    shape, first_split = fitted.shape, training.settings.options["first_split"]
    if not isinstance(shape, Tree):
        return fitted
    if first_split is not None and shape.n_nodes == 1:
        notify(
            _(
                "first_split={column!r} gave no split: either all rows have the same class, or "
                "that column cannot split them within limits such as max_depth and "
                "min_samples_leaf."
            ).format(column=first_split)
        )
    answers = fitted.answers[fitted.ends]
    is_unanimous = fitted.learner.pruning == "automatic" and (answers == answers[0]).all()
    if is_unanimous and np.ptp(fitted.outcomes.take(fitted.ends).expected(), axis=0).any():
        return replace(fitted, notes=(*fitted.notes, Note("one_answer")))
    return fitted


def _with_real_counts(training: Training, shape: Tree | RuleList) -> Tree | RuleList:
    """Add the details that the target needs, and undo the splits that they do not support."""
    kind = training.schema.target_kind
    if not kind.n_details or not isinstance(shape, Tree):
        return shape
    if shape.outcomes.details is None:
        shape = with_details(shape, training.excerpt(None))
    is_split = np.ones(shape.n_nodes, bool)
    is_split[shape.parent[1:][~kind.is_supported(shape.outcomes)[1:]]] = False
    return shape if is_split.all() else cut(shape, is_split)[0]


def _check_leaf_share(fitted: Fitted, settings: Settings) -> None:
    """Give a notice if class weights left a leaf with a smaller share of the rows than was asked.

    `with_leaf_weight` explains how that can happen.
    """
    shape, share = fitted.shape, settings.leaf_share
    if share is None or is_unweighted(settings) or fitted.learner.limits_two_branches:
        return
    weight = fitted.observed.weight
    ends = weight[shape.n_children == 0] if isinstance(shape, Tree) else weight
    if (smallest := ends.min() / ends.sum()) < share * (1 - 1e-6):
        notify(
            _(
                "The class weights are very unequal, so min_samples_leaf={share} was applied as a "
                "share of the total weight, not of the rows. The smallest leaf has {smallest} of "
                "the rows."
            ).format(share=share, smallest=show_share(smallest))
        )


def finish(training: Training, shape: Tree | RuleList) -> Fitted:
    """Make a model of a learned tree or rule list.

    The class weights that stood in for `costs` are divided out of the counts, since the model
    applies the cost matrix itself when it predicts. Monotone constraints are then enforced.
    """
    schema, settings, costs = training.schema, training.settings, None
    if settings.options["costs"] is not None:
        costs = cost_matrix(schema, settings.options["costs"])
        assert training.cost_factors is not None
        outcomes = of_classes(shape.outcomes).without_factors(training.cost_factors)
        shape = replace(shape, outcomes=outcomes)
    fitted = Fitted(
        schema,
        shape,
        settings.learner,
        settings.saved(),
        costs,
        tuple(training.notes),
        named_positive=positive_named(schema, settings.options["positive"]),
        class_factors=training.class_factors,
        weight_unit=training.weight_unit,
    )
    if not settings.options["monotone"]:
        return fitted
    from gaintree.learn.monotone.pooling import made_monotone

    return made_monotone(fitted)
