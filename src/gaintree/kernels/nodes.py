"""Recording a new node, and preparing a recorded one to be split.

`add_node` sums a node's rows, stores it as a leaf, and queues it if the stopping rules allow a
split. When it leaves the queue, `make_current` works out the figures that the search of every
column shares. `records` defines the terms.
"""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import EPS, centre_for, cost_of, is_numeric, row_cost, xlogx
from gaintree.kernels.histogram import clear, pair_of, row_of, row_weight, slot_of
from gaintree.kernels.records import (
    AS_C45,
    NO_BRANCH,
    Criterion,
    CurrentNode,
    GrowthParams,
    Node,
    Targets,
    Task,
    TreeBuffers,
    Usage,
)
from gaintree.kernels.split_info import LEFT

# Costs are tied if they differ by less than this share of the node's weight, or of its errors for a
# numeric target. That allows for rounding in sums.
_TIE_TOLERANCE = 4e-12


@kernel
def may_split(params: GrowthParams, node: Node, depth: int) -> bool:
    """Whether a node is shallow, heavy and impure enough to be searched for a split.

    A root with a forced column ignores `min_errors`, and needs only to be impure.
    """
    if depth >= params.max_depth or params.min_split - node.weight > EPS:
        return False
    return node.errors > (0.0 if depth == 0 and params.first_column >= 0 else params.min_errors)


@kernel
def sum_targets(criterion: Criterion, targets: Targets, entries: np.ndarray, node: Node) -> None:
    """Set a node's weight, mean and errors from the numeric targets of its entries."""
    # Summing differences from one of the targets gives equal targets exactly their own mean, and so
    # no error.
    anchor = targets.values[row_of(targets, entries[0])]
    weight = amount = errors = 0.0
    for entry in entries:
        more_weight, more_amount = pair_of(targets, entry, anchor)
        weight += more_weight
        amount += more_amount
    mean = anchor + amount / weight
    for entry in entries:
        errors += row_weight(targets, entry) * row_cost(
            criterion, targets.values[row_of(targets, entry)], mean
        )
    node.weight, node.target_mean, node.errors = weight, mean, errors


@kernel
def sum_classes(
    targets: Targets,
    entries: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    tree: TreeBuffers,
    node: Node,
) -> None:
    """Set a node's weight and errors, and append its class weights to `tree.class_weights`.

    - `classes`: the parent's `ClassWeight` records, in the order of `targets.class_slots`.
    - `counts`: (width,) scratch space.
    """
    width, usage = len(classes), tree.usage[0]
    clear(counts, width)
    if width == 2:
        first = second = 0.0
        for entry in entries:
            more_first, more_second = pair_of(targets, entry, 0.0)
            first += more_first
            second += more_second
        counts[0], counts[1] = first, second
    else:
        for entry in entries:
            counts[slot_of(targets, entry)] += row_weight(targets, entry)
    largest = errors = 0.0
    for slot in range(width):
        if counts[slot] > 0:
            present = tree.class_weights[usage.class_weights]
            present.label, present.amount = classes[slot].label, counts[slot]
            usage.class_weights += 1
            errors += min(largest, counts[slot])
            largest = max(largest, counts[slot])
    node.weight, node.errors = largest + errors, errors


@kernel
def add_node(
    criterion: Criterion,
    params: GrowthParams,
    targets: Targets,
    entries: np.ndarray,
    start: int,
    depth: int,
    classes: np.ndarray,
    sums: np.ndarray,
    tree: TreeBuffers,
) -> None:
    """Record a leaf for these entries, and a task to split it if `may_split` allows.

    - `start`: where `entries` begin in the lists.
    - `classes`: the parent's `ClassWeight` records.
    - `sums`: `Scratch.sums`.
    """
    usage: Usage = tree.usage[0]
    node: Node = tree.nodes[usage.nodes]
    node.column, node.n_children, node.first_child, node.missing_to = -1, 0, 0, NO_BRANCH
    node.below = node.above = node.category_start = node.category_stop = 0
    node.rows, node.class_start = len(entries), usage.class_weights
    if len(targets.values):
        sum_targets(criterion, targets, entries, node)
    else:
        sum_classes(targets, entries, classes, sums[LEFT], tree, node)
    node.class_stop = usage.class_weights
    if may_split(params, node, depth):
        task: Task = tree.tasks[usage.tasks]
        task.node, task.start, task.stop = usage.nodes, start, start + len(entries)
        task.depth, task.column, task.gain = depth, -1, np.inf
        usage.tasks += 1
    else:
        usage.leaf_weight += node.weight
    usage.nodes += 1


@kernel
def describe_current(
    criterion: Criterion, params: GrowthParams, node: Node, total: np.ndarray, current: CurrentNode
) -> None:
    """Fill in the weight, cost and tolerance of `current`, given `total` and `current.width`."""
    current.weight, current.errors = node.weight, node.errors
    current.centre = centre_for(criterion, node.target_mean)
    current.cost = cost_of(criterion, total, current.width)
    current.weight_xlogx = xlogx(criterion, node.weight)
    scale = node.errors if is_numeric(criterion) else node.weight
    current.tolerance = scale * (EPS if params.selection == AS_C45 else _TIE_TOLERANCE)


@kernel
def make_current(
    criterion: Criterion,
    params: GrowthParams,
    targets: Targets,
    node: Node,
    class_weights: np.ndarray,
    total: np.ndarray,
    current: CurrentNode,
) -> None:
    """Write a node's statistics to `total`, and describe the node in `current`.

    Only the classes present get a slot, so that the work in a small node does not grow with the
    number of classes in the table. `class_weights` is `TreeBuffers.class_weights`.
    """
    if len(targets.values):
        current.width, current.monotone_slot = 2, 1
        total[0] = node.weight
        total[1] = node.weight * (node.target_mean - centre_for(criterion, node.target_mean))
    else:
        current.monotone_slot = -1
        current.width = node.class_stop - node.class_start
        current.second_class = class_weights[node.class_start + 1].label
        for slot in range(current.width):
            present = class_weights[node.class_start + slot]
            total[slot], targets.class_slots[present.label] = present.amount, slot
            if present.label == params.positive:
                current.monotone_slot = slot
    describe_current(criterion, params, node, total, current)
