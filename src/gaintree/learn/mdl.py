"""Cutting a number into intervals by Fayyad and Irani's minimum description length rule.

The cuts are those of a tree grown on the one column, which stops wherever the best cut saves
fewer bits than it takes to describe. That tree's first cut is the best single one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.kernels.criteria import cost_of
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
    """Rising. A value equal to a cut is below it."""
    best_of: int = 0
    """For a best single cut, how many were possible. 0 for the cuts of the MDL rule."""


def cut_settings(schema: Schema) -> Settings:
    return settings_for(
        "cart", schema.is_regression, {} if schema.is_regression else {"criterion": "entropy"}
    )


def find_cuts(dataset: Dataset, rule: RankCuts, steps: float = 0) -> Cuts:
    """The cuts of a dataset's only column, from its known values.

    `steps` is the size of the whole job, which decides whether the kernel is compiled.
    """
    is_missing = np.isnan(dataset.cells.columns[0])
    if is_missing.any():
        dataset = dataset.take(np.flatnonzero(~is_missing))
    if dataset.n_rows < 2:
        return Cuts(np.empty(0))
    schema, settings = dataset.schema, cut_settings(dataset.schema)
    training, params = (
        MemoryTraining(dataset, settings, Threads(1)),
        growth_params(schema, settings),
    )
    steps = max(steps, 8 * dataset.n_rows)
    worker = Worker(training.presorted, criterion_for(settings), params, steps)
    worker.plant(worker.whole_table())
    best_of = 0
    while waiting := worker.n_tasks:
        number = worker.tree.tasks["node"][waiting - 1]
        if not worker.grow():
            continue
        node = worker.tree.nodes[number]
        if not node["n_children"] or (rule != "single" and _pays(worker, node)):
            continue
        worker.usage["tasks"] = waiting - 1
        if number == 0 and rule != "mdl":
            best_of = int(worker.space.buffers.splits["n_cuts"][0])
        else:
            node["column"], node["n_children"] = -1, 0
    tree = training.placed(assemble([worker], settings))
    return Cuts(np.sort(tree.threshold[tree.n_children > 0]), best_of)


def _pays(worker: Worker, node: np.record) -> bool:
    """Whether the split just made saves more bits than it costs."""
    gain, weight = float(worker.space.buffers.splits["gain"][0]), float(node["weight"])
    if worker.presorted.dataset.schema.is_regression:
        return regression_cut_pays(weight, float(node["errors"]), gain)
    parts = []
    for part in (node, *worker.tree.nodes[node["first_child"] :][:2]):
        counts = worker.tree.class_weights["amount"][part["class_start"] : part["class_stop"]]
        parts.append(
            (len(counts), cost_of(worker.space.criterion, counts, len(counts)) / part["weight"])
        )
    return class_cut_pays(int(worker.space.buffers.splits["n_cuts"][0]), gain, parts)


def class_cut_pays(n_cuts: int, bits_saved: float, parts: Sequence[tuple[int, float]]) -> bool:
    """`parts` are the classes present and their entropy: in the whole, then on each side.

    The cut is named among the `n_cuts` that were possible. The paper takes rows less one, which is
    the same unless values repeat.
    """
    whole, left, right = (n_classes * entropy for n_classes, entropy in parts)
    code_books = math.log2(3 ** parts[0][0] - 2) - whole + left + right
    return bits_saved > max(math.log2(n_cuts) + code_books, 0)


def regression_cut_pays(weight: float, errors: float, errors_saved: float) -> bool:
    """The same under a normal model: the cut's place and one more mean must be paid for."""
    left = max(1 - errors_saved / errors, 1e-300)
    return weight > 3 and -(weight - 2) / 2 * math.log2(left) > 1.5 * math.log2(weight)
