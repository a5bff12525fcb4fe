"""Growing a tree depth first: search a node's columns, divide its rows, partition its lists."""

import numpy as np

from gaintree.kernels.branch_assignment import (
    describe_table_split,
    lay_out_children,
    mark_by_position,
    mark_by_run,
)
from gaintree.kernels.compiler import EntryPoint, inlined
from gaintree.kernels.histogram import clear, count_codes, count_runs, row_of
from gaintree.kernels.histogram_splitter import assign_branches, search_table
from gaintree.kernels.nodes import add_node, focus_on
from gaintree.kernels.partition import partition_in_many, partition_in_two
from gaintree.kernels.records import (
    C45,
    COMPACT,
    EVERY_BRANCH,
    NO_GAIN,
    Bench,
    Criterion,
    Growth,
    Predictors,
    Record,
    Scratch,
    Targets,
)
from gaintree.kernels.sorted_splitter import mark_gaps, search_sorted
from gaintree.kernels.split_selection import choose

PLANT, FOCUS, SEARCH, DIVIDE, PARTITION = 1, 2, 4, 8, 16
WHOLE_NODES = FOCUS | SEARCH | DIVIDE | PARTITION

_COLUMNS_PER_PASS = 64  # whose histograms stay in the cache together


@inlined
def search_columns(
    criterion: Criterion,
    rule: Record,
    rows: Targets,
    predictors: Predictors,
    bench: Bench,
    scratch: Scratch,
    task: Record,
    first: int,
    last: int,
) -> None:
    focus, columns = bench.focus[0], predictors.columns
    members = bench.lists[-1, task.start : task.stop]
    first_counted, n_counted = 0, 0
    for index in range(last - 1, first - 1, -1):
        column = columns[index]
        if column.counted >= 0:
            first_counted, n_counted = column.counted, n_counted + 1
            for category in range(column.table_start, column.table_start + column.n_categories + 1):
                clear(bench.table[category], focus.width)
    for skipped in range(0, n_counted, _COLUMNS_PER_PASS):
        place, count = first_counted + skipped, min(_COLUMNS_PER_PASS, n_counted - skipped)
        starts = predictors.table_starts[place : place + count]
        count_codes(rows, focus.centre, members, predictors.codes, place, starts, bench.table)

    # Where the highest gain wins outright, one column's gain spares the next ones work.
    is_forced = task.depth == 0 and rule.first_column >= 0
    gain_decides = not (is_forced or rule.by_ratio or rule.learner == C45)
    gain_decides = gain_decides and rule.learner != COMPACT
    gain_to_beat = NO_GAIN
    for index in range(first, last):
        column, found = columns[index], bench.candidates[index]
        entries = bench.lists[column.sorted, task.start : task.stop]
        if column.counted >= 0 or column.is_categorical:
            table = bench.table[column.table_start :]
            found.n_known = column.n_categories
            if column.counted < 0:
                found.n_known = count_runs(rows, focus, entries, table)
            is_categorical = column.is_categorical != 0
            search_table(criterion, rule, focus, bench.total, is_categorical, table, scratch, found)
        else:
            if column.source >= 0:
                mark_gaps(rows, entries, predictors.values[column.source], rule.min_gap)
            total = bench.total
            search_sorted(
                criterion, rule, rows, focus, total, entries, scratch, gain_to_beat, found
            )
        if gain_decides:
            gain_to_beat = max(gain_to_beat, found.gain)


@inlined
def mark_rows(
    criterion: Criterion,
    rule: Record,
    rows: Targets,
    predictors: Predictors,
    bench: Bench,
    scratch: Scratch,
    growth: Growth,
    task: Record,
    index: int,
) -> int:
    """Write down the split on this column and each row's branch. Returns the branches."""
    column, found = predictors.columns[index], bench.candidates[index]
    node, used = growth.nodes[task.node], growth.used[0]
    entries = bench.lists[column.sorted, task.start : task.stop]
    if column.counted < 0 and not column.is_categorical:
        return mark_by_position(rule, rows, entries, found, bench.branch, node)
    table, is_categorical = bench.table[column.table_start :], column.is_categorical != 0
    focus, branch_of, categories = (
        bench.focus[0],
        scratch.branch_of,
        growth.categories[used.categories :],
    )
    count = assign_branches(
        criterion, rule, focus, bench.total, is_categorical, table, scratch, found
    )
    node.missing_to = branch_of[0]
    if column.counted < 0:
        codes = predictors.values[column.source]
        n_listed = mark_by_run(rows, entries, codes, branch_of, bench.branch, categories)
    else:
        n_listed = describe_table_split(
            is_categorical, column.n_categories, branch_of, categories, node
        )
        place = column.counted
        for entry in entries:
            row = row_of(rows, entry)
            bench.branch[row] = branch_of[predictors.codes[row, place]]
    if is_categorical:
        node.first, node.last = used.categories, used.categories + n_listed
        used.categories += n_listed
    return count


@inlined
def partition_list(rows: Targets, bench: Bench, scratch: Scratch, task: Record, place: int) -> None:
    focus, entries = bench.focus[0], bench.lists[place]
    if focus.n_branches == 2 and not focus.is_spread:
        members = entries[task.start : task.stop]
        partition_in_two(members, rows.shift, bench.side, scratch.sides, scratch.spare)
        return
    bounds, spare, cursors = bench.bounds[: focus.n_branches + 1], scratch.spare, scratch.cursors
    branch, shares = bench.branch, bench.shares
    partition_in_many(entries, task.stop, rows.shift, branch, bounds, shares, spare, cursors)


@inlined
def take_weights(rows: Targets, bench: Bench, start: int, stop: int) -> None:
    """Where rows are spread, a row's weight depends on the node: make it this range's."""
    for place in range(start, stop if len(bench.carried) else start):
        rows.weights[row_of(rows, bench.lists[-1, place])] = bench.carried[place]


@inlined
def hand_down_weights(rows: Targets, bench: Bench, n_branches: int) -> None:
    for child in range(n_branches if len(bench.carried) else 0):
        for place in range(bench.bounds[child], bench.bounds[child + 1]):
            row = row_of(rows, bench.lists[-1, place])
            share = bench.shares[child] if bench.branch[row] == EVERY_BRANCH else 1.0
            bench.carried[place] = rows.weights[row] * share


@inlined
def add_nodes(
    rule: Record,
    rows: Targets,
    predictors: Predictors,
    bench: Bench,
    scratch: Scratch,
    growth: Growth,
    count: int,
    depth: int,
    classes: np.ndarray,
) -> None:
    """Record a node for each of the ranges in `bench.bounds`."""
    for child in range(count):
        start, stop = bench.bounds[child], bench.bounds[child + 1]
        members = bench.lists[-1, start:stop]
        take_weights(rows, bench, start, stop)
        add_node(rule, rows, members, start, depth, classes, scratch.sums, growth)
        if len(bench.carried):
            node = growth.nodes[growth.used[0].nodes - 1]
            node.rows = node.weight
            if len(predictors.weights):
                node.rows = 0.0
                for entry in members:
                    row = row_of(rows, entry)
                    node.rows += rows.weights[row] / predictors.weights[row]


@inlined
def has_room(growth: Growth, most_categories: int, width: int) -> bool:
    """Whether any one split can be recorded."""
    used = growth.used[0]
    return (
        used.nodes + most_categories <= len(growth.nodes)
        and used.tallies + most_categories * width <= len(growth.tallies)
        and used.categories + most_categories <= len(growth.categories)
        and used.tasks + most_categories < len(growth.tasks)
    )


@EntryPoint
def advance(
    criterion: Criterion,
    rules: np.ndarray,
    rows: Targets,
    predictors: Predictors,
    bench: Bench,
    scratch: Scratch,
    growth: Growth,
    stages: int,
    first: int,
    last: int,
    budget: int,
) -> bool:
    """Run some stages, over columns `first` to `last`, for the task on top of the stack.

    With WHOLE_NODES it goes on to further tasks until `budget` rows have been handled. A node's
    task waits in the stack's last place between FOCUS and PARTITION. Returns False if an array
    must be enlarged first; the task is then back on the stack.
    """
    rule, focus, used, task = rules[0], bench.focus[0], growth.used[0], growth.tasks[-1]
    while True:
        if stages & FOCUS:
            if not has_room(growth, len(scratch.order), rule.n_classes):
                return False
            used.tasks -= 1
            waiting = growth.tasks[used.tasks]
            task.node, task.depth = waiting.node, waiting.depth
            task.start, task.stop = waiting.start, waiting.stop
            node = growth.nodes[task.node]
            focus_on(criterion, rule, rows, node, growth.tallies, bench.total, focus)
            take_weights(rows, bench, task.start, task.stop)
        if stages & SEARCH:
            search_columns(criterion, rule, rows, predictors, bench, scratch, task, first, last)
        count, classes, waiting_before = 0, growth.tallies[: rule.n_classes], used.tasks
        if stages & PLANT:  # the first tallies list every class
            count, bench.bounds[0], bench.bounds[1] = 1, task.start, task.stop
            for label in range(rule.n_classes):
                rows.slot_of[label] = label
        if stages & DIVIDE:
            node = growth.nodes[task.node]
            index = choose(criterion, rule, focus, predictors.columns, bench.candidates)
            if task.depth == 0 and rule.first_column >= 0:
                is_possible = bench.candidates[rule.first_column].gain > NO_GAIN
                index = rule.first_column if is_possible else -1
            if index < 0:
                used.settled += node.weight
            else:
                count = mark_rows(
                    criterion, rule, rows, predictors, bench, scratch, growth, task, index
                )
                members = bench.lists[-1, task.start : task.stop]
                focus.is_spread = node.missing_to == EVERY_BRANCH
                lay_out_children(rows, members, task.start, count, focus.is_spread != 0, bench)
                if bench.bounds[count] > bench.lists.shape[1]:
                    used.list_room = bench.bounds[count]
                    used.tasks += 1
                    return False
                node.column, node.n_children, node.first_child = index, count, used.nodes
                classes = growth.tallies[node.tally_start : node.tally_stop]
                focus.n_branches = count
                partition_list(rows, bench, scratch, task, len(bench.lists) - 1)
                hand_down_weights(rows, bench, count)
        if stages & (PLANT | DIVIDE):
            depth = task.depth + 1
            add_nodes(rule, rows, predictors, bench, scratch, growth, count, depth, classes)
            focus.n_branches = count if used.tasks > waiting_before else 0
        if stages & PARTITION and focus.n_branches:
            for index in range(first, last):
                if predictors.columns[index].sorted >= 0:
                    partition_list(rows, bench, scratch, task, predictors.columns[index].sorted)
        budget -= task.stop - task.start + 16
        if stages != WHOLE_NODES or budget <= 0 or used.tasks == 0:
            return True
