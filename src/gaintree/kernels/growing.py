"""Growing a tree depth first. Each node goes through four steps:

1. `open_node` takes it off the stack and makes it the current node.
2. `search_columns` finds each column's best split.
3. `split_node` selects one, marks each row with its branch, and records the children.
4. `partition_columns` divides the presorted lists among the children.

`take_steps` does all four on one thread. For a large node, Python asks for them one by one and
gives each thread some of the columns in steps 2 and 4. One entry point serves both, since each
is compiled with all that it calls.
"""

import numpy as np

from gaintree.kernels.branch_assignment import (
    lay_out_children,
    mark_by_position,
    mark_by_run,
    record_histogram_split,
)
from gaintree.kernels.compiler import EntryPoint, inlined, large_entry_point
from gaintree.kernels.histogram import clear, count_codes, count_runs, has_whole_counts, row_of
from gaintree.kernels.histogram_splitter import assign_branches, search_histogram
from gaintree.kernels.nodes import add_node, make_current
from gaintree.kernels.partition import partition_in_many, partition_in_two
from gaintree.kernels.records import (
    EVERY_BRANCH,
    MANY_CLASSES,
    NO_GAIN,
    ColumnInfo,
    CurrentNode,
    GrowthParams,
    Node,
    SplitInfo,
    Task,
    Usage,
    Workspace,
)
from gaintree.kernels.run_splitter import search_runs
from gaintree.kernels.sorted_splitter import forbid_close_cuts, search_sorted
from gaintree.kernels.split_selection import forced_or_selected, gain_to_rival, select_column

_COLUMNS_PER_PASS = 64  # whose histograms stay in the cache together
_HEIRS_SHARE = 0.55
_ROWS_PER_NODE = 16  # what a node costs beyond its rows, for the budget


PLANT, OPEN, SEARCH, SPLIT, PARTITION = (1 << bit for bit in range(5))
EVERY_STEP = OPEN | SEARCH | SPLIT | PARTITION


@large_entry_point
def take_steps(space: Workspace, steps: int, first: int, last: int, budget: int) -> bool:
    """On these columns of one waiting node, and of more until `budget` rows have been handled.

    False means that a buffer must be enlarged first. The node is then back on the stack.
    """
    current: CurrentNode = space.buffers.current[0]
    if steps & PLANT:
        plant(space)
    while True:
        if steps & OPEN and not open_node(space):
            return False
        if steps & SEARCH:
            search_columns(space, first, last)
        if steps & SPLIT and not split_node(space):
            return False
        if steps & PARTITION:
            partition_columns(space, first, last)
        budget -= current.stop - current.start + _ROWS_PER_NODE
        if budget <= 0 or space.tree.usage[0].tasks == 0:
            return True


@inlined
def plant(space: Workspace) -> None:
    """Record a root, for the range and at the depth that the current node has been given."""
    current: CurrentNode = space.buffers.current[0]
    space.buffers.bounds[0], space.buffers.bounds[1] = current.start, current.stop
    for label in range(len(space.tree.every_class)):
        space.targets.slot_of[label] = label
    one = int(np.int64(1))  # a plain 1 would compile the callee once more
    add_nodes(space, one, current.depth, space.tree.every_class)


@inlined
def open_node(space: Workspace) -> bool:
    """False if there is no room to record its split."""
    tree, buffers = space.tree, space.buffers
    params: GrowthParams = space.params[0]
    usage: Usage = tree.usage[0]
    most_branches = len(space.scratch.order)
    if (
        usage.nodes + most_branches > len(tree.nodes)
        or usage.categories + most_branches > len(tree.categories)
        or usage.tasks + most_branches > len(tree.tasks)
    ):
        return False
    usage.tasks -= 1
    task: Task = tree.tasks[usage.tasks]
    current: CurrentNode = buffers.current[0]
    current.node, current.depth = task.node, task.depth
    current.start, current.stop = task.start, task.stop
    current.is_heir, current.heir = 0 < current.heir == task.node, 0
    node, classes = tree.nodes[task.node], tree.class_weights
    make_current(space.criterion, params, space.targets, node, classes, buffers.total, current)
    take_weights(space, task.start, task.stop)
    return True


@inlined
def search_columns(space: Workspace, first: int, last: int) -> None:
    """Find the best split of each column from `first` up to `last`."""
    criterion, targets, scratch = space.criterion, space.targets, space.scratch
    buffers, total = space.buffers, space.buffers.total
    params: GrowthParams = space.params[0]
    current: CurrentNode = buffers.current[0]
    if not current.is_heir:
        build_histograms(space, first, last)
    # One column's gain spares the next ones work.
    is_forced = current.depth == 0 and params.first_column >= 0
    to_beat = params.min_gain if params.min_gain > 0 and not is_forced else NO_GAIN
    for index in range(first, last):
        column: ColumnInfo = space.predictors.columns[index]
        split: SplitInfo = buffers.splits[index]
        entries = buffers.lists[column.sorted, current.start : current.stop]
        histograms = buffers.histograms if column.coded >= 0 else buffers.run_histograms
        histogram = histograms[column.histogram_start :]
        if column.coded < 0 and column.is_categorical and current.width > MANY_CLASSES:
            search_runs(
                criterion, params, targets, current, total, entries, histogram, scratch, split
            )
        elif column.coded >= 0 or column.is_categorical:
            split.n_bins = column.n_bins
            if column.coded < 0:
                split.n_bins = count_runs(targets, current, entries, histogram)
            search_histogram(
                criterion, params, current, total, column.is_categorical, histogram, scratch, split
            )
        else:
            if column.source >= 0:
                values = space.predictors.values[column.source]
                forbid_close_cuts(targets, entries, values, params.min_gap)
            search_sorted(
                criterion, params, targets, current, total, entries, scratch, to_beat, split
            )
        rival = gain_to_rival(criterion, params, current, column.is_categorical, split)
        if not is_forced:
            to_beat = max(to_beat, rival)


@inlined
def split_node(space: Workspace) -> bool:
    """False if there is no room for the rows that it spreads, or for its children's classes."""
    buffers, tree = space.buffers, space.tree
    current: CurrentNode = buffers.current[0]
    usage: Usage = tree.usage[0]
    node: Node = tree.nodes[current.node]
    columns, current.n_branches = space.predictors.columns, 0
    index = forced_or_selected(space.criterion, space.params[0], current, columns, buffers.splits)
    if index < 0:
        usage.settled += node.weight
        return True
    members = buffers.lists[-1, current.start : current.stop]
    count = mark_rows(space, index, node, members)
    current.is_spread = node.missing_to == EVERY_BRANCH
    lay_out_children(space.targets, members, current.start, count, current.is_spread, buffers)
    end = buffers.bounds[count]
    usage.class_room = usage.class_weights + min(count * current.width, end - current.start)
    if end > buffers.lists.shape[1] or usage.class_room > len(tree.class_weights):
        usage.list_room = end if end > buffers.lists.shape[1] else 0
        usage.tasks += 1
        return False
    node.column, node.n_children, node.first_child = index, count, usage.nodes
    current.n_branches, waiting_before = count, usage.tasks
    partition_list(space, len(buffers.lists) - 1)
    hand_down_weights(space, count)
    classes = tree.class_weights[node.class_start : node.class_stop]
    add_nodes(space, count, current.depth + 1, classes)
    if usage.tasks == waiting_before:  # every child is a leaf, and leaves need no lists
        current.n_branches = 0
    choose_heir(space, waiting_before)
    return True


@inlined
def choose_heir(space: Workspace, first_task: int) -> None:
    """A child with most of the rows goes next, and takes the histograms less its siblings' rows.

    That is only for plain counts, which subtract exactly.
    """
    current: CurrentNode = space.buffers.current[0]
    targets, tasks, stop = space.targets, space.tree.tasks, space.tree.usage[0].tasks
    if not has_whole_counts(targets):
        return
    for task in tasks[first_task:stop]:
        child: Node = space.tree.nodes[task.node]
        has_most = child.rows > _HEIRS_SHARE * (current.stop - current.start)
        if has_most and child.class_stop - child.class_start == current.width:
            current.heir, current.heir_start, current.heir_stop = task.node, task.start, task.stop
            last: Task = tasks[stop - 1]
            task.node, task.start, task.stop = last.node, last.start, last.stop
            last.node, last.start, last.stop = current.heir, current.heir_start, current.heir_stop
            return


@inlined
def partition_columns(space: Workspace, first: int, last: int) -> None:
    current: CurrentNode = space.buffers.current[0]
    for column in space.predictors.columns[first : last if current.n_branches else first]:
        if column.sorted >= 0:
            partition_list(space, column.sorted)
    for side in range(2 if current.heir else 0):
        start = current.heir_stop if side else current.start
        stop = current.stop if side else current.heir_start
        count_rows(space, first, last, start, stop, -1.0)


@EntryPoint
def record_each_split(space: Workspace, nodes: np.ndarray) -> int:
    """In place of steps 3 and 4, write each column's best split to its own of these nodes.

    Returns the column that the learner would select, or -1.
    """
    buffers, columns = space.buffers, space.predictors.columns
    current: CurrentNode = buffers.current[0]
    selected = select_column(space.criterion, space.params[0], current, columns, buffers.splits)
    for index in range(len(columns)):
        if buffers.splits[index].gain > NO_GAIN:
            node: Node = nodes[index]
            node.column = index
            node.n_children = mark_rows(space, index, node, buffers.lists[-1, :0])
    return selected


@inlined
def build_histograms(space: Workspace, first: int, last: int) -> None:
    """Of the coded columns among these."""
    predictors, histograms = space.predictors, space.buffers.histograms
    current: CurrentNode = space.buffers.current[0]
    for column in predictors.columns[first:last]:
        for bin in range(column.n_bins + 1 if column.coded >= 0 else 0):
            clear(histograms[column.histogram_start + bin], current.width)
    count_rows(space, first, last, current.start, current.stop, 1.0)


@inlined
def count_rows(space: Workspace, first: int, last: int, start: int, stop: int, sign: float) -> None:
    """Add a range of rows to the histograms of the coded columns among these, or take it out."""
    predictors, histograms, first_coded, n_coded = space.predictors, space.buffers.histograms, 0, 0
    for column in predictors.columns[first:last]:
        if column.coded >= 0:
            first_coded, n_coded = first_coded if n_coded else column.coded, n_coded + 1
    members, centre = space.buffers.lists[-1, start:stop], space.buffers.current[0].centre
    for skipped in range(0, n_coded, _COLUMNS_PER_PASS):
        place, count = first_coded + skipped, min(_COLUMNS_PER_PASS, n_coded - skipped)
        starts = predictors.histogram_starts[place : place + count]
        count_codes(
            space.targets, centre, sign, members, predictors.codes, place, starts, histograms
        )


@inlined
def mark_rows(space: Workspace, index: int, node: Node, members: np.ndarray) -> int:
    """Write down the split on this column and its members' branches. Returns the branches."""
    targets, buffers, scratch, params = space.targets, space.buffers, space.scratch, space.params[0]
    current: CurrentNode = buffers.current[0]
    column: ColumnInfo = space.predictors.columns[index]
    usage: Usage = space.tree.usage[0]
    split, is_categorical = buffers.splits[index], column.is_categorical
    entries = buffers.lists[column.sorted, current.start : current.stop]
    if column.coded < 0 and not is_categorical:
        return mark_by_position(params, targets, entries, split, buffers.branch, node)
    histograms = buffers.histograms if column.coded >= 0 else buffers.run_histograms
    histogram, branch_of = histograms[column.histogram_start :], scratch.branch_of
    count = assign_branches(
        space.criterion, params, current, buffers.total, is_categorical, histogram, scratch, split
    )
    node.missing_to, listed = branch_of[0], space.tree.categories[usage.categories :]
    if column.coded < 0:
        codes = space.predictors.values[column.source]
        n_listed = mark_by_run(targets, entries, codes, branch_of, buffers.branch, listed)
    else:
        n_listed = record_histogram_split(is_categorical, column.n_bins, branch_of, listed, node)
        place = column.coded
        for entry in members:
            row = row_of(targets, entry)
            buffers.branch[row] = branch_of[space.predictors.codes[row, place]]
    node.category_start, node.category_stop = usage.categories, usage.categories + n_listed
    usage.categories += n_listed
    return count


@inlined
def partition_list(space: Workspace, place: int) -> None:
    buffers, scratch, shift = space.buffers, space.scratch, space.targets.shift
    current: CurrentNode = buffers.current[0]
    entries = buffers.lists[place]
    if current.n_branches == 2 and not current.is_spread:
        members = entries[current.start : current.stop]
        partition_in_two(members, shift, buffers.side, scratch.sides, scratch.spare)
    else:
        partition_in_many(entries, shift, current, buffers, scratch)


@inlined
def take_weights(space: Workspace, start: int, stop: int) -> None:
    """Where rows are spread, a row's weight depends on the node: make it this range's."""
    targets, buffers = space.targets, space.buffers
    for place in range(start, stop if len(buffers.carried) else start):
        targets.weights[row_of(targets, buffers.lists[-1, place])] = buffers.carried[place]


@inlined
def hand_down_weights(space: Workspace, n_branches: int) -> None:
    targets, buffers = space.targets, space.buffers
    for child in range(n_branches if len(buffers.carried) else 0):
        for place in range(buffers.bounds[child], buffers.bounds[child + 1]):
            row = row_of(targets, buffers.lists[-1, place])
            share = buffers.shares[child] if buffers.branch[row] == EVERY_BRANCH else 1.0
            buffers.carried[place] = targets.weights[row] * share


@inlined
def add_nodes(space: Workspace, count: int, depth: int, classes: np.ndarray) -> None:
    """Record a node for each of the ranges in `bounds`."""
    targets, buffers, tree = space.targets, space.buffers, space.tree
    whole_weights = space.predictors.weights
    for child in range(count):
        start, stop = buffers.bounds[child], buffers.bounds[child + 1]
        members = buffers.lists[-1, start:stop]
        take_weights(space, start, stop)
        add_node(
            space.criterion,
            space.params[0],
            targets,
            members,
            start,
            depth,
            classes,
            space.scratch.sums,
            tree,
        )
        if len(buffers.carried):  # a spread row counts as its share of a row
            node: Node = tree.nodes[tree.usage[0].nodes - 1]
            node.rows = node.weight
            if len(whole_weights):
                node.rows = 0.0
                for entry in members:
                    row = row_of(targets, entry)
                    node.rows += targets.weights[row] / whole_weights[row]
