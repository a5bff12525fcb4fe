"""Growing a tree, from a stack of nodes that wait to be split.

`add_root` puts the first node on the stack. Each node then goes through four steps:

1. `open_node` takes it off the stack and makes it the current node.
2. `search_columns` finds each column's best split.
3. `split_node` selects one, marks each row with its branch, and records the children. Those that
   may be split in turn go on the stack.
4. `partition_columns` divides the presorted lists among the children.

Growth is depth first, unless the tree has a limit on its nodes: see `wait_for_turn`.

`take_steps` does all four on one thread. For a large node, Python asks for them one by one and
gives each thread some of the columns in steps 2 and 4. One entry point serves both, since each
entry point is compiled with all that it calls.

Throughout, `first` and `last` are a range of columns that excludes `last`, and `members` are a
node's entries in the list that is in table order. `records` defines the other terms.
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
from gaintree.kernels.split_selection import forced_or_selected, score_to_beat, select_column

_COLUMNS_PER_PASS = 64  # whose histograms stay in the cache together
# A child with more than this share of its parent's rows gets its histograms by subtraction.
_SHARE_TO_SUBTRACT = 0.55
# The fixed work of one node, counted in rows, for the budget of `take_steps`.
_ROWS_PER_NODE = 16


ADD_ROOT, OPEN, SEARCH, SPLIT, PARTITION = (1 << bit for bit in range(5))
EVERY_STEP = OPEN | SEARCH | SPLIT | PARTITION


@large_entry_point
def take_steps(space: Workspace, steps: int, first: int, last: int, budget: int) -> bool:
    """Run some steps on the next waiting node, and on more nodes until the budget is spent.

    - `steps`: a union of the flags ADD_ROOT, OPEN, SEARCH, SPLIT and PARTITION.
    - `first`, `last`: the range of columns to search and to partition.
    - `budget`: roughly how many rows to handle before returning; 0 handles one node.

    Returns False if a buffer must be enlarged first. The node is then back on the stack.
    """
    current: CurrentNode = space.buffers.current[0]
    if steps & ADD_ROOT:
        add_root(space)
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
def add_root(space: Workspace) -> None:
    """Record a root node, whose range of the lists and depth the caller has put in `current`."""
    current: CurrentNode = space.buffers.current[0]
    space.buffers.bounds[0], space.buffers.bounds[1] = current.start, current.stop
    for label in range(len(space.tree.root_classes)):
        space.targets.class_slots[label] = label
    one = int(np.int64(1))  # for a literal 1, Numba would compile the callee again
    add_nodes(space, one, current.depth, space.tree.root_classes)


@inlined
def open_node(space: Workspace) -> bool:
    """Make the top task the current node. Returns False if there is no room to record its split."""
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
    current.node, current.depth, current.column = task.node, task.depth, task.column
    current.start, current.stop = task.start, task.stop
    current.has_histograms, current.large_child = 0 < current.large_child == task.node, 0
    node, classes = tree.nodes[task.node], tree.class_weights
    make_current(space.criterion, params, space.targets, node, classes, buffers.total, current)
    load_weights(space, task.start, task.stop)
    return True


@inlined
def search_columns(space: Workspace, first: int, last: int) -> None:
    """Write the best split of each of these columns to `buffers.splits`.

    The splitter depends on the column:

        presorted, numeric                       search_sorted
        presorted, categorical, many classes     search_runs
        any other                                search_histogram
    """
    criterion, targets, scratch = space.criterion, space.targets, space.scratch
    buffers, total = space.buffers, space.buffers.total
    params: GrowthParams = space.params[0]
    current: CurrentNode = buffers.current[0]
    if current.column >= 0:  # the other columns have lost already
        first, last = max(first, current.column), min(last, current.column + 1)
    if not current.has_histograms:
        build_histograms(space, first, last)
    # The best score so far lets later columns skip cuts that cannot beat it. A forced column must
    # have its true best split, whatever the others gain.
    is_forced = current.depth == 0 and params.first_column >= 0
    to_beat = np.nan if is_forced else NO_GAIN
    for index in range(first, last):
        column: ColumnInfo = space.predictors.columns[index]
        split: SplitInfo = buffers.splits[index]
        if column.is_skipped:
            split.gain = NO_GAIN
            continue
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
        needed = score_to_beat(criterion, params, current, column.is_categorical, split)
        if not is_forced:
            to_beat = max(to_beat, needed)


@inlined
def split_node(space: Workspace) -> bool:
    """Split the current node on the selected column and record its children, or leave it a leaf.

    Only the list in table order is partitioned here. Returns False, with the node back on the
    stack, if there is no room for the rows that it spreads or for its children's class weights.
    """
    buffers, tree = space.buffers, space.tree
    current: CurrentNode = buffers.current[0]
    usage: Usage = tree.usage[0]
    node: Node = tree.nodes[current.node]
    columns, current.n_branches = space.predictors.columns, 0
    params: GrowthParams = space.params[0]
    index = current.column
    if index < 0:
        index = forced_or_selected(space.criterion, params, current, columns, buffers.splits)
        if index < 0:
            usage.leaf_weight += node.weight
        elif params.most_nodes:
            wait_for_turn(space, index)
        if index < 0 or params.most_nodes:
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
    store_child_weights(space, count)
    classes = tree.class_weights[node.class_start : node.class_stop]
    add_nodes(space, count, current.depth + 1, classes)
    if usage.tasks == waiting_before:  # every child is a leaf, and leaves need no lists
        current.n_branches = 0
    if not params.most_nodes:
        plan_subtraction(space, waiting_before)
    elif usage.nodes >= params.most_nodes:
        usage.tasks = 0
    return True


@inlined
def wait_for_turn(space: Workspace, column: int) -> None:
    """Put the current node, which has been searched, back on the stack in the order of its gain.

    New nodes lie on top of the stack, so they are searched first. Below them the nodes wait with
    the greatest gain uppermost, which makes growth best first. When a node's turn comes, only the
    `column` that was selected is searched again.
    """
    tasks, current = space.tree.tasks, space.buffers.current[0]
    usage: Usage = space.tree.usage[0]
    gain, place = NO_GAIN, usage.tasks
    for split in space.buffers.splits:
        gain = max(gain, split.gain)
    while place > 0 and tasks[place - 1].gain > gain:
        tasks[place] = tasks[place - 1]
        place -= 1
    task: Task = tasks[place]
    task.node, task.start, task.stop = current.node, current.start, current.stop
    task.depth, task.column, task.gain = current.depth, column, gain
    usage.tasks += 1


@inlined
def plan_subtraction(space: Workspace, first_task: int) -> None:
    """Let a child that has most of the rows get its histograms by subtraction.

        the child's histograms = its parent's - those of its siblings' rows

    This reads fewer rows than counting afresh; `partition_columns` does the subtraction. The child
    moves to the top of the stack, so that no other node overwrites the histograms first. It must
    have all its parent's classes, so that the slots agree, and the statistics must be plain counts,
    which subtract exactly. The children's tasks begin at `first_task`.
    """
    current: CurrentNode = space.buffers.current[0]
    targets, tasks, stop = space.targets, space.tree.tasks, space.tree.usage[0].tasks
    if not has_whole_counts(targets):
        return
    for task in tasks[first_task:stop]:
        child: Node = space.tree.nodes[task.node]
        has_most = child.rows > _SHARE_TO_SUBTRACT * (current.stop - current.start)
        if has_most and child.class_stop - child.class_start == current.width:
            node, start, end = task.node, task.start, task.stop
            current.large_child, current.large_start, current.large_stop = node, start, end
            last: Task = tasks[stop - 1]
            task.node, task.start, task.stop = last.node, last.start, last.stop
            last.node, last.start, last.stop = node, start, end
            return


@inlined
def partition_columns(space: Workspace, first: int, last: int) -> None:
    """Divide these columns' lists among the children, and subtract histograms if planned."""
    current: CurrentNode = space.buffers.current[0]
    # The range is empty if no child needs the lists.
    for column in space.predictors.columns[first : last if current.n_branches else first]:
        if column.sorted >= 0 and not column.is_skipped:
            partition_list(space, column.sorted)
    # Subtract the siblings' rows: first those before the large child, then those after it.
    for side in range(2 if current.large_child else 0):
        start = current.large_stop if side else current.start
        stop = current.stop if side else current.large_start
        count_rows(space, first, last, start, stop, -1.0)


@EntryPoint
def record_each_split(space: Workspace, nodes: np.ndarray) -> int:
    """In place of steps 3 and 4, write column i's best split to `nodes[i]`, for every column.

    This serves callers that compare the candidate splits. Returns the column that the learner would
    select, or -1.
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
    """Count the current node's histograms from scratch, for the coded columns among these."""
    predictors, histograms = space.predictors, space.buffers.histograms
    current: CurrentNode = space.buffers.current[0]
    for column in predictors.columns[first:last]:
        for bin in range(column.n_bins + 1 if column.coded >= 0 else 0):
            clear(histograms[column.histogram_start + bin], current.width)
    count_rows(space, first, last, current.start, current.stop, 1.0)


@inlined
def count_rows(space: Workspace, first: int, last: int, start: int, stop: int, sign: float) -> None:
    """Add entries `start` up to `stop` to the histograms of the coded columns among these.

    `sign` is 1 to add the rows, or -1 to subtract them.
    """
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
    """Write the best split of column `index` to `node`, and its rows' branches to `buffers.branch`.

    Returns the number of branches.
    """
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
    """Divide the current node's range of `buffers.lists[place]` among its children."""
    buffers, scratch, shift = space.buffers, space.scratch, space.targets.shift
    current: CurrentNode = buffers.current[0]
    entries = buffers.lists[place]
    if current.n_branches == 2 and not current.is_spread:
        members = entries[current.start : current.stop]
        partition_in_two(members, shift, buffers.side, scratch.sides, scratch.spare)
    else:
        partition_in_many(entries, shift, current, buffers, scratch)


@inlined
def load_weights(space: Workspace, start: int, stop: int) -> None:
    """Set `targets.weights` to the weights that the rows have in this range of the lists.

    A spread row has a different weight in each node. If no row is spread, this does nothing.
    """
    targets, buffers = space.targets, space.buffers
    for place in range(start, stop if len(buffers.entry_weights) else start):
        targets.weights[row_of(targets, buffers.lists[-1, place])] = buffers.entry_weights[place]


@inlined
def store_child_weights(space: Workspace, n_branches: int) -> None:
    """Fill the children's `entry_weights`: a spread row keeps its branch's share of its weight.

    If no row is spread, this does nothing.
    """
    targets, buffers = space.targets, space.buffers
    for child in range(n_branches if len(buffers.entry_weights) else 0):
        for place in range(buffers.bounds[child], buffers.bounds[child + 1]):
            row = row_of(targets, buffers.lists[-1, place])
            share = buffers.shares[child] if buffers.branch[row] == EVERY_BRANCH else 1.0
            buffers.entry_weights[place] = targets.weights[row] * share


@inlined
def add_nodes(space: Workspace, count: int, depth: int, classes: np.ndarray) -> None:
    """Record a node at `depth` for each of the first `count` ranges in `buffers.bounds`.

    `classes` holds the parent's `ClassWeight` records.
    """
    targets, buffers, tree = space.targets, space.buffers, space.tree
    whole_weights = space.predictors.weights
    for child in range(count):
        start, stop = buffers.bounds[child], buffers.bounds[child + 1]
        members = buffers.lists[-1, start:stop]
        load_weights(space, start, stop)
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
        if len(buffers.entry_weights):  # a spread row counts as its share of a row
            node: Node = tree.nodes[tree.usage[0].nodes - 1]
            node.rows = node.weight
            if len(whole_weights):
                node.rows = 0.0
                for entry in members:
                    row = row_of(targets, entry)
                    node.rows += targets.weights[row] / whole_weights[row]
