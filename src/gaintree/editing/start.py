"""What an editor starts from: its rows, its settings and its first tree."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gaintree.editing.edits import lone_leaf, taken_over
from gaintree.editing.rows import EditedRows, held_out_share, subtree_of
from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.learn.refreshing import with_schema
from gaintree.learn.rows.weights import class_totals
from gaintree.learn.settings import (
    Settings,
    applies_to,
    check_names,
    settings_for,
    settle_target,
)
from gaintree.model.cautions import notify_unweighted
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.learners import Learner
from gaintree.model.targets.classes.positive import default_positive
from gaintree.options.description import described
from gaintree.options.reading import (
    CELL_OPTIONS,
    COMPANION_OPTIONS,
    FILE_OPTIONS,
    TABLE_OPTIONS,
    PredictorOptions,
)
from gaintree.table import read_dataset, read_labelled
from gaintree.table.encoding.extended_schema import extended_schema, with_named_extras
from gaintree.table.encoding.new_rows import named_table
from gaintree.table.inference.companions import check_learnable
from gaintree.table.inference.dataset import column_roles
from gaintree.table.inference.extras import ROLES
from gaintree.table.messages import quoted
from gaintree.table.names import Finder

_OF_ONE_FIT = ("max_depth", "max_leaves", "first_split", "pruning")
"""A model's options that would only keep it from growing further."""

_OF_THE_WHOLE_TREE = ("positive", "class_weight", "costs", "monotone")
_OF_ONE_LEARNER = ("criterion", "min_samples_leaf", "missing")


class Opening(NamedTuple):
    rows: EditedRows
    fitted: Fitted
    options: dict[str, Any]
    """The learner's, as given or as the first model had them."""
    barred: frozenset[int]
    """Columns that the first model tests, but `ignore` names."""


def tree_learner(algorithm: str, options: Mapping[str, Any]) -> Learner:
    learner = check_names(algorithm, options, (*TABLE_OPTIONS, "algorithm", "holdout", "model"))
    if learner.is_rule_list:
        raise GaintreeError(_("The editor can edit trees, but not rule lists."))
    return learner


def start_of(
    data: Any, target: Any, first: Fitted | None, holdout: Any, given: Mapping[str, Any]
) -> Opening:
    options = {name: value for name, value in given.items() if value is not None}
    reading = {name: options.pop(name) for name in TABLE_OPTIONS if name in options}
    algorithm = options.pop("algorithm", first.learner.name if first else "compact")
    learner = tree_learner(algorithm, options)
    if first and isinstance(first.shape, RuleList):
        tree_learner(first.learner.name, {})
    is_share = isinstance(holdout, Real | None)
    if (is_share and not 0 <= (holdout or 0) <= 0.99) or holdout is True:
        message = _("holdout must be a share such as 0.25, a table, or 0; got {given}.")
        raise GaintreeError(message.format(given=quoted(holdout)))
    barred: frozenset[int] = frozenset()
    if first is None:
        implied = dict(reading)
        settle_target(learner.name, options, implied)
        dataset = read_dataset(data, target, **implied)[0]
    else:
        dataset, first, barred = _read_for(first, data, target, reading)
        options = _options_of(first, learner, dataset) | options
    settings = settings_for(learner.name, dataset.schema.task, options)
    if is_share:
        training, held_out = held_out_share(
            dataset, float(holdout or 0), settings.options["random_state"]
        )
    else:
        training, held_out = dataset, _read_held_out(holdout, dataset, target, reading)
    rows = EditedRows(training, held_out, settings)
    if first is None:
        return Opening(rows, lone_leaf(rows), options, barred)
    if is_share and held_out and round(first.n_rows) == dataset.n_rows:
        rows.held_out_caution = _(
            "The model seems to have been fitted on all these rows, so the held-out scores are too "
            "optimistic. For unbiased scores, give a table of new rows as holdout."
        )
        notify(rows.held_out_caution)
    elif is_share and held_out and first.used_columns:  # a model does not record its rows
        rows.held_out_caution = _(
            "The editor started from a saved tree. If the held-out rows were used to choose any of "
            "its splits, the held-out scores are too optimistic."
        )
    return Opening(rows, taken_over(rows, first), options, barred)


def _read_for(
    first: Fitted, data: Any, target: Any, reading: dict[str, Any]
) -> tuple[Dataset, Fitted, frozenset[int]]:
    """The table, the model with that table's schema, and the columns that are barred."""
    old, weights, task = first.schema, reading.get("weights"), reading.get("task")
    if task not in (None, old.task):
        raise GaintreeError(
            _(
                "The model was not fitted for the task {task}. Leave out task to use the "
                "model's own."
            ).format(task=quoted(task))
        )
    table = named_table(data, old, {k: v for k, v in reading.items() if k in FILE_OPTIONS})
    roles = {k: v for k, v in reading.items() if k in described(PredictorOptions)}
    extras = {role: reading.get(role) for role in ROLES}
    companions: dict[str, Any] = {role: reading.get(role) for role in COMPANION_OPTIONS}
    others = [target, weights, *extras.values(), *companions.values()]
    schema = extended_schema(table, old, first.used_columns, others, **roles)
    schema = with_named_extras(schema, table, extras)
    dataset = read_labelled(
        table, schema, range(len(schema.columns)), target, weights, **companions
    )
    check_learnable(dataset)
    if dataset.weights is None and first.is_weighted:
        notify_unweighted()
    places = [schema.index_of.get(column.name, -1) for column in old.columns]
    tree = first.tree
    tree = replace(tree, column=np.array([*places, -1], np.int32)[tree.column])
    ignored = column_roles(table.names, roles.get("ignore"), None, None, None)[0]
    finder = Finder(table.names)
    barred = frozenset(
        i for i in tree.used_columns if finder.get(schema.columns[i].name) in ignored
    )
    return dataset, with_schema(replace(first, shape=tree, ranges={}), dataset.schema), barred


def _options_of(first: Fitted, learner: Learner, rows: Dataset) -> dict[str, Any]:
    """Those of a model's options that this learner takes."""
    options, classes = dict(first.options), first.schema.classes
    if (positive := first.positive) is not None and (
        first.named_positive is not None
        or positive != default_positive(rows.schema.classes, class_totals(rows))
    ):
        options["positive"] = classes[positive]
    if first.costs is not None:
        pairs = np.argwhere(first.costs != 1 - np.eye(len(classes))).tolist()
        options["costs"] = {(classes[a], classes[p]): float(first.costs[a, p]) for a, p in pairs}
    kept = {name: option for name, option in described(learner.options).items() if name in options}
    dropped = (*_OF_ONE_FIT, *_OF_ONE_LEARNER * (learner.name != first.learner.name))
    return {
        name: options[name]
        for name, option in kept.items()
        if name not in dropped and applies_to(option, first.schema.task)
    }


def _read_held_out(table: Any, training: Dataset, target: Any, reading: dict[str, Any]) -> Dataset:
    schema, weights = training.schema, reading.get("weights")
    is_pair = isinstance(table, tuple) and len(table) == 2 and not isinstance(target, str | None)
    table, labels = table if is_pair else (table, target if isinstance(target, str) else None)
    cell_options = {name: reading[name] for name in CELL_OPTIONS if name in reading}
    weights = weights if isinstance(weights, str) else None
    rows = read_labelled(table, schema, range(len(schema.columns)), labels, weights, **cell_options)
    return rows if rows.weights is None else rows.take(rows.weights.nonzero()[0])


def settings_below(start: Opening, fitted: Fitted, node: int, given: Mapping[str, Any]) -> Settings:
    """For growing from a node. The editor's limits are on the whole tree; these, on the part."""
    given = {name: value for name, value in given.items() if value is not None}
    own, tree = start.rows.settings.learner, fitted.tree
    learner = tree_learner(given.pop("algorithm", own.name), given)
    if fixed := [name for name in _OF_THE_WHOLE_TREE if name in given]:
        message = _("{option} applies to the whole tree, so give it when you open the editor.")
        raise GaintreeError(message.format(option=fixed[0]))
    options = {k: v for k, v in start.options.items() if k in described(learner.options)}
    if learner.name != own.name:
        options.pop("criterion", None)
        options.pop("missing", None)
    if options.get("monotone") and fitted.positive is not None:  # a node's default class may differ
        options["positive"] = fitted.schema.classes[fitted.positive]
    if node:
        options.pop("first_split", None)
        if "pruning" in options | given:
            raise GaintreeError(
                _(
                    "The pruning option applies to a whole tree, so it can be used only when you "
                    "grow from the root (node 0)."
                )
            )
    if "max_depth" in options:
        options["max_depth"] = max(options["max_depth"] - len(tree.path_to(node)) + 1, 0)
    if "max_leaves" in options:
        elsewhere = np.count_nonzero(~subtree_of(tree, node) & (tree.n_children == 0))
        options["max_leaves"] = max(options["max_leaves"] - int(elsewhere), 1)
    return settings_for(learner.name, fitted.schema.task, options | given)
