"""Cutting a number into intervals by Fayyad and Irani's minimum description length rule.

The cuts are those of a tree grown on the one column, which stops wherever the best cut saves
fewer bits than it takes to describe. That tree's first cut is the best single one.
"""

from typing import NamedTuple

import numpy as np

from gaintree.learn.growth.assembly import assemble
from gaintree.learn.growth.params import criterion_for, growth_params
from gaintree.learn.growth.worker import Worker
from gaintree.learn.settings import Settings, settings_for
from gaintree.learn.training import MemoryTraining
from gaintree.model.dataset import Dataset
from gaintree.model.schema import Schema
from gaintree.options.calls import RankCuts
from gaintree.threads import Threads


class Cuts(NamedTuple):
    values: np.ndarray
    """The cuts, in rising order. A value equal to a cut is below it."""
    best_of: int = 0
    """For a best single cut, the number of cuts that it was chosen from; 0 for MDL's cuts."""


def cut_settings(schema: Schema) -> Settings:
    """The settings of the tree that finds the cuts: CART with the target's own criterion."""
    return settings_for("cart", schema.task, {"criterion": schema.target_kind.criterion_name})


def find_cuts(dataset: Dataset, rule: RankCuts, steps: float = 0) -> Cuts:
    """Find the cuts of a dataset's only column, ignoring missing values.

    `rule` is "mdl" for the cuts that the MDL rule accepts, "single" for the best single cut, or
    "mdl_or_single" for the best single cut only where MDL accepts none. `steps` is the estimated
    work of the caller's whole job, which decides whether the kernel is compiled.
    """
    is_missing = np.isnan(dataset.cells.columns[0])
    if is_missing.any():
        dataset = dataset.take(np.flatnonzero(~is_missing))
    if dataset.n_rows < 2:
        return Cuts(np.empty(0))
    schema, settings = dataset.schema, cut_settings(dataset.schema)
    training = MemoryTraining(dataset, settings, Threads(1))
    params = growth_params(schema, settings)
    steps = max(steps, 8 * dataset.n_rows)
    worker = Worker(training.presorted, criterion_for(settings), params, steps)
    worker.add_root(worker.whole_table())
    best_of = 0
    while waiting := worker.n_tasks:
        number = worker.tree.tasks["node"][waiting - 1]
        if not worker.grow():
            continue
        node = worker.tree.nodes[number]
        if not node["n_children"] or (rule != "single" and _is_justified(worker, node)):
            continue
        worker.usage["tasks"] = waiting - 1  # drop its children, so that growth stops here
        if number == 0 and rule != "mdl":
            best_of = int(worker.space.buffers.splits["n_cuts"][0])
        else:
            node["column"], node["n_children"] = -1, 0
    tree = training.placed(assemble([worker], settings))
    return Cuts(np.sort(tree.threshold[tree.n_children > 0]), best_of)


def _is_justified(worker: Worker, node: np.void) -> bool:
    """Whether the split just made saves more bits than it takes to describe."""
    split, tree = worker.space.buffers.splits[0], worker.tree
    counts = [
        tree.class_weights["amount"][part["class_start"] : part["class_stop"]]
        for part in (node, *tree.nodes[node["first_child"] :][:2])
    ]
    figures = float(split["gain"]), float(node["weight"]), float(node["errors"])
    kind = worker.presorted.dataset.schema.target_kind
    return kind.cut_is_justified(int(split["n_cuts"]), *figures, counts)
