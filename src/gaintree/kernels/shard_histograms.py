"""Binning, routing and counting one part of a large table, and searching the merged counts.

Codes are columns by rows, with 0 for missing. Counts are whole multiples of a small unit, so that
they add up, and subtract, exactly and in any order.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.branch_assignment import describe_table_split
from gaintree.kernels.compiler import EntryPoint, inlined
from gaintree.kernels.histogram import u64
from gaintree.kernels.histogram_splitter import assign_branches, search_table
from gaintree.kernels.nodes import set_focus
from gaintree.kernels.records import NO_GAIN, Criterion, Scratch
from gaintree.kernels.routing import LANES, Routes, branch_for
from gaintree.kernels.split_selection import choose

ROWS, WEIGHT, MEAN, ERRORS = range(4)  # of a node's tally; class weights follow ROWS


class Labels(NamedTuple):
    classes: np.ndarray  # empty for regression
    target: np.ndarray  # empty for classification
    weights: np.ndarray  # empty if every row weighs 1


class Listed(NamedTuple):
    """The rows to count: each one's first cell in the tables, and what it adds there and next."""

    rows: np.ndarray
    cells: np.ndarray
    first: np.ndarray  # empty if every row adds 1
    second: np.ndarray  # empty for classification


class Search(NamedTuple):
    """One node's search. `slots` are its classes, and `units` what a count of 1 is worth."""

    columns: np.ndarray
    slots: np.ndarray
    units: np.ndarray
    focus: np.ndarray
    total: np.ndarray
    table: np.ndarray
    candidates: np.ndarray
    categories: np.ndarray


@EntryPoint
def bin_values(
    values: np.ndarray, edges: np.ndarray, codes: np.ndarray, spans: np.ndarray, lanes: np.ndarray
) -> None:
    """Code each value, and widen its bin's least and greatest. Infinity pads `edges` to 2**n.

    Values are searched for in step, so that the processor overlaps them and never guesses.
    """
    for start in range(0, len(values), LANES):
        block, step = values[start : start + LANES], len(edges) >> 1
        for lane in range(len(block)):
            lanes[lane] = 0
        while step:
            upper = edges[step - 1 :]
            for lane in range(len(block)):
                lanes[lane] += step * (upper[u64(lanes[lane])] < block[lane])
            step >>= 1
        for lane in range(len(block)):
            value = block[lane]
            code = u64(lanes[lane] + 1 if value == value else 0)
            codes[start + lane] = code
            spans[code, 0] = value if value < spans[code, 0] else spans[code, 0]
            spans[code, 1] = value if value > spans[code, 1] else spans[code, 1]


@inlined
def weight_at(labels: Labels, row: int) -> float:
    return labels.weights[row] if len(labels.weights) else 1.0


@EntryPoint
def move_rows(routes: Routes, codes: np.ndarray, nodes: np.ndarray) -> None:
    """Take each row from the node that it had reached to a leaf. A row at -1 is not in the tree."""
    for row in range(len(nodes)):
        node = np.int64(nodes[row])
        while node >= 0 and routes.links[u64(node)].n_children:
            link = routes.links[u64(node)]
            value = float(codes[link.column, row]) - 1
            value = np.nan if value < 0 and link.threshold == link.threshold else value
            node = np.int64(link.first_child + branch_for(routes, link, value))
        nodes[row] = node


@EntryPoint
def tally_rows(labels: Labels, nodes: np.ndarray, first_node: int, tallies: np.ndarray) -> None:
    """Tally the nodes from `first_node` on. Equal targets give exactly their mean, and no error."""
    for row in range(len(nodes)):
        if nodes[row] < first_node:
            continue
        place, weight = u64(nodes[row] - first_node), weight_at(labels, row)
        tallies[place, ROWS] += 1
        if len(labels.classes):
            tallies[place, u64(labels.classes[row] + 1)] += weight
        else:
            before, offset = tallies[place, WEIGHT], labels.target[row] - tallies[place, MEAN]
            share = weight / (before + weight)
            tallies[place, WEIGHT] += weight
            tallies[place, MEAN] += offset * share
            tallies[place, ERRORS] += offset * offset * before * share


@EntryPoint
def list_rows(
    labels: Labels,
    nodes: np.ndarray,
    table_of: np.ndarray,
    centres: np.ndarray,
    units: np.ndarray,
    table_size: int,
    listed: Listed,
) -> int:
    """List the rows whose node has a table, and count them. The last of `table_of` is -1."""
    count = 0
    for row in range(len(nodes)):
        table = table_of[nodes[row]]
        listed.rows[count] = row
        listed.cells[count] = table * table_size + (
            labels.classes[row] if len(labels.classes) else 0
        )
        if len(listed.first) and table >= 0:
            weight = weight_at(labels, row)
            listed.first[count] = max(int(weight / units[table, 0] + 0.5), 1)
            if len(listed.second):
                amount = weight * (labels.target[row] - centres[table])
                listed.second[count] = int(np.rint(amount / units[table, 1]))
        count += 1 if table >= 0 else 0
    return count


@EntryPoint
def add_column(listed: Listed, codes: np.ndarray, width: int, tables: np.ndarray) -> None:
    """`tables` is flat, and begins at this column's part of the first table."""
    rows, cells = listed.rows, listed.cells
    if not len(listed.first):
        for place in range(len(rows)):
            tables[u64(cells[place] + np.int64(codes[rows[place]]) * width)] += 1
        return
    for place in range(len(rows)):
        cell = cells[place] + np.int64(codes[rows[place]]) * width
        tables[u64(cell)] += listed.first[place]
        if len(listed.second):
            tables[u64(cell + 1)] += listed.second[place]


@EntryPoint
def split_node(
    criterion: Criterion,
    rules: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
    is_root: bool,
    search: Search,
    scratch: Scratch,
) -> None:
    """Record in `nodes[0]` its best split, if it has one. Its categories begin `search.levels`."""
    rule, node, focus, total = rules[0], nodes[0], search.focus[0], search.total
    columns, slots = search.columns, search.slots
    focus.width = len(slots)
    for slot in range(len(slots)):
        whole = np.int64(0)
        for category in range(columns[0].n_categories + 1):
            whole += counts[category, slots[slot]]
        total[slot] = whole * search.units[slot]
        for category in range(len(counts)):
            search.table[category, slot] = counts[category, slots[slot]] * search.units[slot]
    set_focus(criterion, rule, node, total, focus)
    for index in range(len(columns)):
        column, found = columns[index], search.candidates[index]
        found.n_known, table = column.n_categories, search.table[column.table_start :]
        search_table(
            criterion, rule, focus, total, column.is_categorical != 0, table, scratch, found
        )
    index = choose(criterion, rule, focus, columns, search.candidates)
    if is_root and rule.first_column >= 0:
        index = rule.first_column if search.candidates[rule.first_column].gain > NO_GAIN else -1
    if index < 0:
        return
    column, found = columns[index], search.candidates[index]
    table, is_categorical = search.table[column.table_start :], column.is_categorical != 0
    count = assign_branches(criterion, rule, focus, total, is_categorical, table, scratch, found)
    node.column, node.n_children, node.missing_to = index, count, scratch.branch_of[0]
    count = describe_table_split(
        is_categorical, column.n_categories, scratch.branch_of, search.categories, node
    )
    if is_categorical:
        node.first, node.last = 0, count
