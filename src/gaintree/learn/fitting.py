"""Running a learner on a dataset."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from gaintree.errors import notify
from gaintree.learn.context import training_on
from gaintree.learn.settings import Settings
from gaintree.learn.weights import (
    cost_matrix,
    without_factors,
)
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.schema import Schema
from gaintree.model.tree import Tree


def fit_dataset(dataset: Dataset, settings: Settings) -> Fitted:
    with training_on(dataset, settings) as training:
        shape = import_module(settings.learner.module).learn(training)
    return finish(dataset.schema, settings, shape, training.cost_factors, training.notes)


def finish(
    schema: Schema,
    settings: Settings,
    shape: Tree | RuleList,
    factors: np.ndarray | None,
    notes: list[str],
) -> Fitted:
    costs = None
    if settings.options["costs"] is not None:
        costs = cost_matrix(schema, settings.options["costs"])
        shape = replace(shape, outcomes=without_factors(shape.outcomes, factors))  # type: ignore[arg-type]
    first_split = settings.options["first_split"]
    if first_split is not None and isinstance(shape, Tree) and shape.n_nodes == 1:
        notify(
            f"first_split={first_split!r} gave no split: the rows are of one class, or "
            "that column cannot divide them within the limits on size."
        )
    return Fitted(schema, shape, settings.learner, settings.saved(), costs, tuple(notes))
