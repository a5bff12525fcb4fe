"""Recording a new node, and taking one up to be split."""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.criteria import SQUARED_ERROR, cost_of, xlogx
from gaintree.kernels.histogram import clear, pair_of, row_of, slot_of, weigh
from gaintree.kernels.records import C45, NO_BRANCH, Criterion, Growth, Record, Targets
from gaintree.kernels.split_info import EPS, LEFT

_ROUNDING = 4e-12


@kernel
def may_split(rule: Record, node: Record, depth: int) -> bool:
    """Whether a node is worth searching."""
    if depth >= rule.max_depth or rule.min_split - node.weight > EPS:
        return False
    return node.errors > (0.0 if depth == 0 and rule.first_column >= 0 else rule.min_errors)


@kernel
def tally_means(rows: Targets, entries: np.ndarray, node: Record) -> None:
    # Relative to one of them, equal targets have exactly their own mean and no error.
    anchor = rows.target[row_of(rows, entries[0])]
    weight = amount = errors = 0.0
    for entry in entries:
        more_weight, more_amount = pair_of(rows, entry, anchor)
        weight += more_weight
        amount += more_amount
    mean = anchor + amount / weight
    for entry in entries:
        errors += weigh(rows, entry) * (rows.target[row_of(rows, entry)] - mean) ** 2
    node.weight, node.centre, node.errors = weight, mean, errors


@kernel
def tally_classes(
    rows: Targets,
    entries: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    growth: Growth,
    node: Record,
) -> None:
    """`classes` are the tallies of the parent, whose order `rows.slot_of` follows."""
    width, used = len(classes), growth.used[0]
    clear(counts, width)
    if width == 2:
        first = second = 0.0
        for entry in entries:
            more_first, more_second = pair_of(rows, entry, 0.0)
            first += more_first
            second += more_second
        counts[0], counts[1] = first, second
    else:
        for entry in entries:
            counts[slot_of(rows, entry)] += weigh(rows, entry)
    largest = errors = 0.0
    for slot in range(width):
        if counts[slot] > 0:
            tally = growth.tallies[used.tallies]
            tally.label, tally.amount = classes[slot].label, counts[slot]
            used.tallies += 1
            errors += min(largest, counts[slot])
            largest = max(largest, counts[slot])
    node.weight, node.errors = largest + errors, errors


@kernel
def add_node(
    rule: Record,
    rows: Targets,
    entries: np.ndarray,
    start: int,
    depth: int,
    classes: np.ndarray,
    sums: np.ndarray,
    growth: Growth,
) -> None:
    """Record a leaf for these rows, and a task to split it if that may be done."""
    used = growth.used[0]
    node = growth.nodes[used.nodes]
    node.column, node.n_children, node.first_child, node.missing_to = -1, 0, 0, NO_BRANCH
    node.rows, node.first, node.last, node.tally_start = len(entries), 0, 0, used.tallies
    if len(rows.target):
        tally_means(rows, entries, node)
    else:
        tally_classes(rows, entries, classes, sums[LEFT], growth, node)
    node.tally_stop = used.tallies
    if may_split(rule, node, depth):
        task = growth.tasks[used.tasks]
        task.node, task.start, task.stop = used.nodes, start, start + len(entries)
        task.depth = depth
        used.tasks += 1
    else:
        used.settled += node.weight
    used.nodes += 1


@kernel
def set_focus(
    criterion: Criterion, rule: Record, node: Record, total: np.ndarray, focus: Record
) -> None:
    """Given `total` and `focus.width`, work out what every column's search shares."""
    focus.weight, focus.centre, focus.errors = node.weight, node.centre, node.errors
    focus.cost = cost_of(criterion, total, focus.width)
    focus.size_cost = xlogx(criterion, node.weight)
    scale = node.errors if criterion.criterion == SQUARED_ERROR else node.weight
    focus.tolerance = scale * (EPS if rule.learner == C45 else _ROUNDING)


@kernel
def focus_on(
    criterion: Criterion,
    rule: Record,
    rows: Targets,
    node: Record,
    tallies: np.ndarray,
    total: np.ndarray,
    focus: Record,
) -> None:
    """Number the classes present, so that a small node's work does not grow with all classes."""
    focus.width = 2
    total[0], total[1] = node.weight, 0.0
    if len(rows.target) == 0:
        focus.width = node.tally_stop - node.tally_start
        focus.second_class = tallies[node.tally_start + 1].label
        for slot in range(focus.width):
            tally = tallies[node.tally_start + slot]
            total[slot], rows.slot_of[tally.label] = tally.amount, slot
    set_focus(criterion, rule, node, total, focus)
