"""The kernels that grow a tree from a table that does not fit in memory.

The table is stored in pieces called shards, whose numeric columns `bin_values` has binned. The code
in `partitioned/growth/` then grows the tree one level at a time:

1. `move_rows` takes each row of a shard down to its current leaf.
2. `sum_by_node` sums the targets of the new leaves.
3. `list_rows` and `add_column` add the shard's rows to the histograms of the leaves to be split.
4. `split_from_counts` finds a leaf's best split from its histograms, summed over all shards.

A shard's `codes` are bin numbers of shape (n_columns, n_rows), with 0 for missing, and its `nodes`
give each row's node. Histograms hold integer multiples of a small unit, so that they add and
subtract exactly and in any order.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.branch_assignment import record_histogram_split
from gaintree.kernels.compiler import EntryPoint, inlined, large_entry_point
from gaintree.kernels.criteria import row_cost
from gaintree.kernels.histogram import u64
from gaintree.kernels.histogram_splitter import assign_branches, search_histogram
from gaintree.kernels.nodes import describe_current
from gaintree.kernels.records import Criterion, CurrentNode, GrowthParams, Node, Scratch
from gaintree.kernels.routing import LANES, Routes, branch_for
from gaintree.kernels.split_selection import forced_or_selected

# Positions in a node's sums for a numeric target. For classes, the class weights follow ROWS.
ROWS, WEIGHT, MEAN, ERRORS = range(4)


class Labels(NamedTuple):
    """A shard's targets and weights, each of shape (n_rows,)."""

    classes: np.ndarray  # empty for regression
    target: np.ndarray  # empty for classification
    weights: np.ndarray  # empty if every row weighs 1


class Listed(NamedTuple):
    """The rows to count, with what is the same for every column worked out once."""

    rows: np.ndarray  # row numbers in the shard
    cells: np.ndarray  # each row's offset in the flat histograms, for its node and its class
    first: np.ndarray  # the weight to add there, in units; empty if every row adds 1
    second: np.ndarray  # the weighted target to add to the next cell; empty for classification


class NodeSearch(NamedTuple):
    """The arrays for searching one node. The last four are written by `split_from_counts`."""

    columns: np.ndarray  # ColumnInfo
    counts: np.ndarray  # (bins, statistics) integers, for every column end to end
    slots: np.ndarray  # (width,) which statistics of `counts` the node has
    units: np.ndarray  # (width,) what a count of 1 is worth in each
    current: np.ndarray  # one CurrentNode
    total: np.ndarray  # (width,) the node's statistics
    histograms: np.ndarray  # (bins, width) the counts times their units
    splits: np.ndarray  # SplitInfo per column
    categories: np.ndarray  # CategoryBranch: those that its split lists


@EntryPoint
def bin_values(
    values: np.ndarray, edges: np.ndarray, codes: np.ndarray, spans: np.ndarray, n_below: np.ndarray
) -> None:
    """Write each value's bin to `codes`: 0 for NaN, and otherwise 1 + the number of edges below it.

    - `edges`: rising, and padded with at least one infinity to a length that is a power of two.
    - `spans`: (bins, 2) the least and greatest value in each bin, which are updated.
    - `n_below`: (LANES,) scratch space.

    The binary searches of a batch of values advance together, so that the processor overlaps them
    and has no jump to mispredict.
    """
    for start in range(0, len(values), LANES):
        block, step = values[start : start + LANES], len(edges) >> 1
        for place in range(len(block)):
            n_below[place] = 0
        while step:
            upper = edges[step - 1 :]
            for place in range(len(block)):
                n_below[place] += step * (upper[u64(n_below[place])] < block[place])
            step >>= 1
        for place in range(len(block)):
            value = block[place]
            code = u64(n_below[place] + 1 if value == value else 0)
            codes[start + place] = code
            spans[code, 0] = value if value < spans[code, 0] else spans[code, 0]
            spans[code, 1] = value if value > spans[code, 1] else spans[code, 1]


@inlined
def weight_at(labels: Labels, row: int) -> float:
    return labels.weights[row] if len(labels.weights) else 1.0


@EntryPoint
def move_rows(routes: Routes, codes: np.ndarray, nodes: np.ndarray) -> None:
    """Move each row from its node in `nodes` down to a leaf. A row at -1 is not in the tree."""
    for row in range(len(nodes)):
        node = np.int64(nodes[row])
        while node >= 0 and routes.links[u64(node)].n_children:
            link = routes.links[u64(node)]
            value = float(codes[link.column, row]) - 1
            value = np.nan if value < 0 and link.threshold == link.threshold else value
            node = np.int64(link.first_child + branch_for(routes, link, value))
        nodes[row] = node


@EntryPoint
def sum_by_node(
    criterion: Criterion, labels: Labels, nodes: np.ndarray, first_node: int, sums: np.ndarray
) -> None:
    """Add each row to `sums[node - first_node]`, skipping rows at earlier nodes.

    A numeric target's mean and errors are updated row by row, as in Welford's method, so equal
    targets give exactly their mean and no error.
    """
    for row in range(len(nodes)):
        if nodes[row] < first_node:
            continue
        place, weight = u64(nodes[row] - first_node), weight_at(labels, row)
        sums[place, ROWS] += 1
        if len(labels.classes):
            sums[place, u64(labels.classes[row] + 1)] += weight
        else:
            before, old_mean, target = sums[place, WEIGHT], sums[place, MEAN], labels.target[row]
            mean = old_mean + (target - old_mean) * (weight / (before + weight))
            sums[place, WEIGHT], sums[place, MEAN] = before + weight, mean
            sums[place, ERRORS] += before * row_cost(criterion, old_mean, mean)
            sums[place, ERRORS] += weight * row_cost(criterion, target, mean)


@EntryPoint
def list_rows(
    labels: Labels,
    nodes: np.ndarray,
    histogram_of: np.ndarray,
    centres: np.ndarray,
    units: np.ndarray,
    histogram_size: int,
    listed: Listed,
) -> int:
    """Write to `listed` the rows whose node has a histogram, and return their number.

    - `histogram_of`: (n_nodes + 1,) each node's histogram, or -1. The last is -1, for the rows at
      node -1.
    - `centres`: per histogram, what is subtracted from a numeric target.
    - `units`: (n_histograms, 2) the units of weight and of weighted target.
    - `histogram_size`: the number of cells in one node's histograms, over all columns.
    """
    count = 0
    for row in range(len(nodes)):
        histogram = histogram_of[nodes[row]]
        listed.rows[count] = row
        listed.cells[count] = histogram * histogram_size + (
            labels.classes[row] if len(labels.classes) else 0
        )
        if len(listed.first) and histogram >= 0:
            weight = weight_at(labels, row)
            listed.first[count] = max(int(weight / units[histogram, 0] + 0.5), 1)
            if len(listed.second):
                amount = weight * (labels.target[row] - centres[histogram])
                listed.second[count] = int(np.rint(amount / units[histogram, 1]))
        count += 1 if histogram >= 0 else 0
    return count


@EntryPoint
def add_column(listed: Listed, codes: np.ndarray, width: int, histograms: np.ndarray) -> None:
    """Add the listed rows to one column's histograms, given its `codes` of shape (n_rows,).

    `histograms` is flat, with `width` cells per bin. It begins at this column's bin 0 for the first
    node.
    """
    rows, cells = listed.rows, listed.cells
    if not len(listed.first):
        for place in range(len(rows)):
            histograms[u64(cells[place] + np.int64(codes[rows[place]]) * width)] += 1
        return
    for place in range(len(rows)):
        cell = cells[place] + np.int64(codes[rows[place]]) * width
        histograms[u64(cell)] += listed.first[place]
        if len(listed.second):
            histograms[u64(cell + 1)] += listed.second[place]


@large_entry_point
def split_from_counts(
    criterion: Criterion,
    growth_params: np.ndarray,
    nodes: np.ndarray,
    search: NodeSearch,
    scratch: Scratch,
) -> None:
    """Record in `nodes[0]` its best split, if it has one, by the same search as in memory.

    `growth_params` is an array of one `GrowthParams`.
    """
    params: GrowthParams = growth_params[0]
    node: Node = nodes[0]
    current: CurrentNode = search.current[0]
    columns, counts, slots, total = search.columns, search.counts, search.slots, search.total
    current.width = len(slots)
    for slot in range(len(slots)):
        whole = np.int64(0)
        for bin in range(columns[0].n_bins + 1):
            whole += counts[bin, slots[slot]]
        total[slot] = whole * search.units[slot]
        for bin in range(len(counts)):
            search.histograms[bin, slot] = counts[bin, slots[slot]] * search.units[slot]
    describe_current(criterion, params, node, total, current)
    for index in range(len(columns)):
        column, split = columns[index], search.splits[index]
        split.n_bins, histogram = column.n_bins, search.histograms[column.histogram_start :]
        search_histogram(
            criterion, params, current, total, column.is_categorical, histogram, scratch, split
        )
    index = forced_or_selected(criterion, params, current, columns, search.splits)
    if index < 0:
        return
    column, split = columns[index], search.splits[index]
    histogram, branch_of = search.histograms[column.histogram_start :], scratch.branch_of
    node.n_children = assign_branches(
        criterion, params, current, total, column.is_categorical, histogram, scratch, split
    )
    node.column, node.missing_to = index, branch_of[0]
    node.category_stop = record_histogram_split(
        column.is_categorical, column.n_bins, branch_of, search.categories, node
    )
