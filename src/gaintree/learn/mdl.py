"""Cutting a number into intervals by Fayyad and Irani's minimum description length rule.

The cuts are those of a tree grown on the one column, which stops wherever the best cut saves
fewer bits than it takes to describe.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.kernels.criteria import cost_of
from gaintree.kernels.growing import WHOLE_NODES
from gaintree.learn.growth.assembly import assemble
from gaintree.learn.growth.grower import criterion_for, growth_params
from gaintree.learn.growth.presort import presort
from gaintree.learn.growth.thresholds import at_midpoints
from gaintree.learn.growth.worker import Workshop
from gaintree.learn.settings import Settings, settings_for
from gaintree.model.dataset import Cells, Dataset
from gaintree.model.schema import Schema
from gaintree.threads import Threads


def cut_settings(schema: Schema) -> Settings:
    return settings_for(
        "cart", schema.is_regression, {} if schema.is_regression else {"criterion": "entropy"}
    )


def one_column(dataset: Dataset, index: int) -> Dataset:
    schema = replace(dataset.schema, columns=(dataset.schema.columns[index],))
    values = np.ascontiguousarray(dataset.cells.columns[index])
    return replace(dataset, schema=schema, cells=Cells(dataset.n_rows, [values]))


def mdl_cuts(dataset: Dataset, steps: float = 0) -> np.ndarray:
    """The rising cuts of a dataset's only column, from its known values. A cut's own is below.

    `steps` is the size of the whole job, which decides whether the kernel is compiled.
    """
    is_missing = np.isnan(dataset.cells.columns[0])
    if is_missing.any():
        dataset = dataset.take(np.flatnonzero(~is_missing))
    if dataset.n_rows < 2:
        return np.empty(0)
    schema, settings = dataset.schema, cut_settings(dataset.schema)
    presorted = presort(dataset, settings, Threads(1))
    shop = Workshop(
        presorted,
        criterion_for(settings),
        growth_params(schema, settings),
        max(steps, 8 * dataset.n_rows),
    )
    shop.plant(shop.whole_table())
    while waiting := shop.n_tasks:
        number = shop.growth.tasks["node"][waiting - 1]
        if not shop.run(WHOLE_NODES):
            continue
        node = shop.growth.nodes[number]
        if node["n_children"] and not _pays(shop, node):
            node["column"], node["n_children"] = -1, 0
            shop.used["tasks"] = waiting - 1
    tree = at_midpoints(assemble([shop], settings), schema)
    return np.sort(tree.threshold[tree.n_children > 0])


def _pays(shop: Workshop, node: np.record) -> bool:
    """Whether the split just made saves more bits than it costs."""
    gain, weight = float(shop.bench.candidates["gain"][0]), float(node["weight"])
    if shop.presorted.dataset.schema.is_regression:
        return regression_cut_pays(weight, float(node["errors"]), gain)
    parts = []
    for part in (node, *shop.growth.nodes[node["first_child"] :][:2]):
        counts = shop.growth.tallies["amount"][part["tally_start"] : part["tally_stop"]]
        parts.append((len(counts), cost_of(shop.criterion, counts, len(counts)) / part["weight"]))
    return class_cut_pays(int(shop.bench.candidates["tried"][0]), gain, parts)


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
