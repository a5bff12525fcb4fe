"""C4.5's pessimistic pruning with subtree raising.

From the leaves up, each node compares three estimates of its errors on new rows (see
`impurity.pessimistic_errors`): with its subtree kept, as a leaf, and with the subtree of its
heaviest child raised into its place. A raised subtree receives all the node's rows, and is pruned
again.

Raising sends rows through tests that they never met, so this works from the rows, not from stored
counts. The grown tree supplies only its tests: any group of rows without a test is a leaf, which is
how an empty leaf comes to be filled. Decisions are stored in `Pruning.stand_in`, and a last pass
writes out the pruned tree.

Trees can be too deep for recursion, so `prune` keeps a stack of frames. A frame is one visit to a
node, with the rows that reach it. `learn/learners/c45/pruning.py` prepares the arrays.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.compiler import inlined, kernel, large_entry_point
from gaintree.kernels.criteria import EPS
from gaintree.kernels.histogram import u64
from gaintree.kernels.impurity import pessimistic_errors
from gaintree.kernels.record import Record
from gaintree.kernels.routing import Link, Routes, branch_for

# The purpose of a frame:
# - PRUNE: decide what becomes of the node.
# - TRY: estimate the errors of a subtree as if it were raised, which is called a trial.
# - RECORD: write out the pruned tree.
# - SEEK: go down to the subtrees that this thread is to prune.
PRUNE, TRY, RECORD, SEEK = range(4)
# The stage of a frame: not begun; its rows divided among its children; its trial begun or skipped.
NEW, DIVIDED, TRIED = range(3)
# What may become of a node.
KEEP, MAKE_LEAF, RAISE = range(3)
NO_TEST = NO_OWNER = -1
# The simpler tree wins if its estimated errors are higher by no more than this.
RAISING_SLACK = 0.1


class Frame(Record):
    """One visit to a node. All errors here are pessimistic estimates, in units of weight."""

    purpose: int
    stage: int
    grown: int  # the node of the grown tree at this position
    key: int  # the category or side that leads here
    depth: int
    parent: int  # the frame to whose errors this one's are added
    start: int  # its rows are `start` up to `stop` of `PruningBuffers.rows` and `weights`
    stop: int
    free: int  # the first unused position in those arrays, after which its children's rows go
    heaviest: int  # the grown node of its heaviest child, or NO_TEST if that child is a leaf
    weight: float
    as_leaf: float  # its errors if it is made a leaf
    as_subtree: float  # its errors if its pruned subtree is kept
    errors: float  # the sum so far over the finished leaves and subtrees below, or over its trial


class KeptNode(Record):
    """A node of the pruned tree."""

    test: int  # the grown node whose test it has, or NO_TEST for a leaf
    key: int  # the category or side that leads here
    depth: int
    n_children: int
    rows: float  # a row with a missing value counts as its share of a row


class PruningState(Record):
    """One thread's counters."""

    frames: int  # the number of frames on the stack
    kept: int  # the number of nodes written to `PruningBuffers.kept`
    room: int  # the length of `PruningBuffers.rows` that the top frame needs
    thread: int  # this thread's number, as in `Pruning.owner`


class Pruning(NamedTuple):
    """What the threads share. Each writes only to the nodes of its own subtrees."""

    confidence: float  # C4.5's confidence factor
    z: float  # its normal deviate
    protects_root: bool  # whether the root's test must stay
    finishes_trials: bool  # finish even a trial that has already lost, so that `compared` is exact
    labels: np.ndarray  # (n_rows,) class codes
    row_weights: np.ndarray  # (n_rows,)
    codes: np.ndarray  # (n_rows, n_coded) bin numbers, as in `Predictors.codes`
    lowest: np.ndarray  # (n_coded,) the value of each coded column's bin 1
    values: np.ndarray  # (n, n_rows) the other columns, which links number after the coded ones
    stand_in: np.ndarray  # per grown node: the node whose test is now in its place, or NO_TEST
    owner: np.ndarray  # per grown node: the thread that prunes its subtree ahead, or NO_OWNER
    settled: np.ndarray  # per owned node: its errors once pruned, until they are used; else NaN
    compared: np.ndarray  # (n_nodes, 3) each grown node's last errors: kept, as a leaf, and raised


class PruningBuffers(NamedTuple):
    """Arrays of which each thread has its own. A key identifies a group of rows under one test."""

    state: np.ndarray  # one PruningState
    frames: np.ndarray  # the stack of Frame
    rows: np.ndarray  # the row numbers of every frame on the stack
    weights: np.ndarray  # their weights, which are fractions after a missing value
    keys: np.ndarray  # per row being divided: 0 if missing, else 1 + the category or side
    present: np.ndarray  # the distinct keys that those rows have
    sizes: np.ndarray  # per key, its number of rows; zero between uses
    group_weights: np.ndarray  # per key, their weight
    shares: np.ndarray  # per key, its share of the rows with a missing value
    steps: np.ndarray  # per key: 1 if its rows go on to a further test, and 0 at a leaf
    next_free: np.ndarray  # per key with a further test, where its next row goes
    leaf_of: np.ndarray  # per key at a leaf, that leaf's index in `kept`
    counts: np.ndarray  # (keys + 1, n_classes) weights; the last is the node's. Zero between uses
    kept: np.ndarray  # KeptNode: the pruned tree, each node before its children
    kept_counts: np.ndarray  # (len(kept), n_classes) their class weights


@kernel
def leaf_errors(confidence: float, z: float, counts: np.ndarray) -> float:
    """The pessimistic errors of a leaf whose class weights are `counts`."""
    weight = largest = 0.0
    for count in counts:
        weight += count
        largest = count if count - largest > EPS else largest
    return pessimistic_errors(weight, weight - largest, confidence, z)


@inlined
def group_rows(
    routes: Routes, pruning: Pruning, buffers: PruningBuffers, frame: Frame, link: Link
) -> int:
    """Group a frame's rows by the test in `link`: fill `keys`, `present`, `sizes` and `counts`.

    Returns the number of keys present, not counting that of missing values.
    """
    rows, weights = buffers.rows[frame.start : frame.stop], buffers.weights[frame.start :]
    keys, column, n_coded = buffers.keys, link.column, pruning.codes.shape[1]
    is_number = link.threshold == link.threshold  # false for NaN
    if column < n_coded and not is_number:  # a category's bin is its key
        for place in range(len(rows)):
            keys[place] = pruning.codes[rows[place], u64(column)]
    else:
        for place in range(len(rows)):
            if column >= n_coded:
                value = pruning.values[column - n_coded, rows[place]]
            else:
                code = pruning.codes[rows[place], u64(column)]
                value = pruning.lowest[column] + (code - 1.0) if code else np.nan
            keys[place] = max(branch_for(routes, link, value) if is_number else int(value), -1) + 1
    n_present = 0
    for place in range(len(rows)):
        key = keys[place]
        buffers.present[n_present] = key
        n_present += 1 if buffers.sizes[key] == 0 and key else 0
        buffers.sizes[key] += 1
        buffers.counts[key, u64(pruning.labels[rows[place]])] += weights[place]
    return n_present


@inlined
def record_node(
    buffers: PruningBuffers, test: int, key: int, depth: int, n_children: int, row: int
) -> None:
    """Append a `KeptNode` whose class weights are `buffers.counts[row]`."""
    state = buffers.state[0]
    node = buffers.kept[state.kept]
    node.test, node.key, node.depth, node.n_children, node.rows = test, key, depth, n_children, 0.0
    for label in range(buffers.counts.shape[1]):
        buffers.kept_counts[state.kept, label] = buffers.counts[row, label]
    state.kept += 1


@inlined
def count_recorded_rows(
    pruning: Pruning, buffers: PruningBuffers, frame: Frame, first: int
) -> None:
    """Set `rows`, as opposed to weight, for `kept[first]` and for its leaves, which follow it."""
    for place in range(frame.start, frame.stop):
        key = buffers.keys[place - frame.start]
        rows = buffers.weights[place] / pruning.row_weights[buffers.rows[place]]
        buffers.kept[first].rows += rows
        if key == 0:
            for leaf in range(first + 1, buffers.state[0].kept):
                buffers.kept[leaf].rows += rows * buffers.shares[buffers.kept[leaf].key + 1]
        elif not buffers.steps[key]:
            buffers.kept[buffers.leaf_of[key]].rows += rows


@inlined
def copy_to_children(buffers: PruningBuffers, frame: Frame, present: np.ndarray) -> None:
    """Copy a frame's rows to those of its children that have tests.

    A row with a missing value goes to each of them, with a share of its weight. Rows that end at a
    leaf are all written to the unused position `frame.free`, which saves a jump.
    """
    rows, weights, free, steps = buffers.rows, buffers.weights, buffers.next_free, buffers.steps
    keys, members, amounts = buffers.keys, rows[frame.start : frame.stop], weights[frame.start :]
    for place in range(len(members)):
        key = keys[place]
        if key:
            target = u64(free[key] if steps[key] else frame.free)
            rows[target], weights[target] = members[place], amounts[place]
            free[key] += steps[key]
            continue
        for other in present:
            if steps[other] and buffers.shares[other]:
                target = u64(free[other])
                rows[target], weights[target] = (
                    members[place],
                    amounts[place] * buffers.shares[other],
                )
                free[other] += 1


@inlined
def visit_children(
    routes: Routes,
    pruning: Pruning,
    buffers: PruningBuffers,
    index: int,
    test: int,
    present: np.ndarray,
) -> None:
    """Handle each group of rows that `group_rows` found for frame `index`, and find the heaviest.

    A group that meets a further test gets a frame. Any other is a leaf, whose errors are added to
    the frame's, or which is written out if the purpose is RECORD. `test` is the grown node whose
    test made the groups, and `present` holds their keys.
    """
    frame, link, state, counts = (
        buffers.frames[index],
        routes.links[test],
        buffers.state[0],
        buffers.counts,
    )
    sizes, shares, known_weight = buffers.sizes, buffers.shares, 0.0
    for key in present:
        known_weight += buffers.group_weights[key]
    first_frame, first_kept = state.frames, state.kept - 1
    free, most, heaviest_key = frame.free + 1, -1.0, 0
    for key in present:
        branch = key - 1
        if link.threshold != link.threshold:
            branch = branch_for(routes, link, key - 1.0)
        grown = link.first_child + branch if branch >= 0 else NO_TEST
        grown = grown if grown != NO_TEST and pruning.stand_in[grown] != NO_TEST else NO_TEST
        share = buffers.group_weights[key] / known_weight
        weight = share * frame.weight
        if weight - most > EPS or (most - weight < EPS and key > heaviest_key):
            most, heaviest_key, frame.heaviest = weight, key, grown
        shares[key] = share if share > EPS else 0.0
        buffers.steps[key] = 0 if grown == NO_TEST else 1
        if grown != NO_TEST:
            child = buffers.frames[state.frames]
            state.frames += 1
            child.purpose, child.stage, child.grown, child.key = frame.purpose, NEW, grown, key - 1
            child.depth, child.parent, child.start, child.errors = frame.depth + 1, index, free, 0.0
            free += sizes[key] + (sizes[0] if shares[key] else 0)
            child.stop, buffers.next_free[key] = free, child.start
            continue
        for label in range(counts.shape[1] if sizes[0] else 0):
            counts[key, label] += shares[key] * counts[0, label]
        if frame.purpose == RECORD:
            buffers.leaf_of[key] = state.kept
            record_node(buffers, NO_TEST, key - 1, frame.depth + 1, 0, key)
        else:
            frame.errors += leaf_errors(pruning.confidence, pruning.z, counts[key])
    for place in range(first_frame, state.frames):
        buffers.frames[place].free = free
    if frame.purpose == RECORD:
        count_recorded_rows(pruning, buffers, frame, first_kept)
    if state.frames > first_frame:
        copy_to_children(buffers, frame, present)


@inlined
def divide(
    routes: Routes, pruning: Pruning, buffers: PruningBuffers, index: int, test: int
) -> bool:
    """Send the rows of frame `index` through the test of grown node `test`.

    Returns False if an array must be enlarged first. The call can then be repeated.
    """
    frame, state, counts = buffers.frames[index], buffers.state[0], buffers.counts
    n_present = group_rows(routes, pruning, buffers, frame, routes.links[test])
    buffers.present[n_present] = 0
    state.room = (
        frame.free + 1 + frame.stop - frame.start + buffers.sizes[0] * max(n_present - 1, 0)
    )
    has_room = (
        state.room <= len(buffers.rows)
        and state.frames + n_present < len(buffers.frames)
        and state.kept + n_present < len(buffers.kept)
    )
    frame.weight = 0.0
    for key in buffers.present[: n_present + 1]:
        buffers.group_weights[key] = 0.0
        for label in range(counts.shape[1]):
            buffers.group_weights[key] += counts[key, label]
            counts[-1, label] += counts[key, label]
        frame.weight += buffers.group_weights[key]
    if has_room:
        if frame.purpose == PRUNE or n_present < 2:
            frame.as_leaf = leaf_errors(pruning.confidence, pruning.z, counts[-1])
        n_children = n_present if n_present > 1 else 0
        if frame.purpose == RECORD:
            kept_test = test if n_children else NO_TEST
            record_node(buffers, kept_test, frame.key, frame.depth, n_children, len(counts) - 1)
        if n_children:
            visit_children(routes, pruning, buffers, index, test, buffers.present[:n_present])
        else:  # the test does not divide these rows
            frame.errors, frame.heaviest = frame.as_leaf, NO_TEST
    for key in buffers.present[: n_present + 1]:
        buffers.sizes[key] = 0
        for label in range(counts.shape[1]):
            counts[key, label] = counts[-1, label] = 0.0
    return has_room


@inlined
def best_action(kept: float, as_leaf: float, raised: float) -> int:
    """Return MAKE_LEAF, RAISE or KEEP, given a node's estimated errors in each case.

    They are preferred in that order, unless worse by more than RAISING_SLACK.
    """
    if as_leaf - (min(kept, raised) + RAISING_SLACK) < EPS:
        return MAKE_LEAF
    return RAISE if raised - (kept + RAISING_SLACK) < EPS else KEEP


@inlined
def decide(pruning: Pruning, frame: Frame, raised: float) -> bool:
    """Keep a node, make it a leaf, or raise its heaviest child, whose trial gave `raised` errors.

    Returns True if the child was raised, since the node must then be pruned again.
    """
    stand_in, kept, as_leaf = pruning.stand_in, frame.as_subtree, frame.as_leaf
    compared = pruning.compared[stand_in[frame.grown]]
    compared[0], compared[1], compared[2] = kept, as_leaf, raised
    frame.errors, action = kept, best_action(kept, as_leaf, raised)
    if action == MAKE_LEAF:
        stand_in[frame.grown], frame.errors = NO_TEST, as_leaf
    elif action == RAISE:
        stand_in[frame.grown], frame.stage, frame.errors = stand_in[frame.heaviest], NEW, 0.0
    return frame.stage == NEW


@large_entry_point
def prune(routes: Routes, pruning: Pruning, buffers: PruningBuffers, budget: int) -> bool:
    """Work through the stack of frames until it is empty or about `budget` rows have been divided.

    `routes` holds the tests of the grown tree. Returns False if an array must be enlarged.
    """
    state, frames = buffers.state[0], buffers.frames
    while state.frames and budget > 0:
        index = state.frames - 1
        frame = frames[index]
        grown, may_change = frame.grown, index > 0 or not pruning.protects_root
        if frame.purpose == SEEK and pruning.owner[grown] == state.thread:
            frame.purpose = PRUNE
        # Skip a subtree that is another thread's, or that has been pruned ahead. Otherwise a frame
        # is visited to divide its rows, again after its children, and again after its trial.
        if frame.purpose == SEEK and pruning.owner[grown] != NO_OWNER:
            pass
        elif frame.purpose == PRUNE and pruning.settled[grown] >= 0:
            frame.errors, pruning.settled[grown] = pruning.settled[grown], np.nan
        elif frame.stage == NEW:
            if not divide(routes, pruning, buffers, index, pruning.stand_in[grown]):
                return False
            frame.stage, budget = DIVIDED, budget - (frame.stop - frame.start)
            if frame.purpose == TRY:  # every frame of a trial reports to the node on trial
                on_trial = frames[frame.parent]
                on_trial.errors, frame.errors = on_trial.errors + frame.errors, 0.0
                for place in range(index + 1, state.frames):
                    frames[place].parent = frame.parent
                # Errors only add up, so a trial that has already lost can be abandoned.
                has_lost = on_trial.errors > on_trial.as_subtree + 2 * RAISING_SLACK
                if has_lost and not pruning.finishes_trials:
                    state.frames = frame.parent + 1
            continue
        elif frame.purpose == PRUNE and may_change:
            if frame.stage == DIVIDED:
                frame.stage, frame.as_subtree, frame.errors = TRIED, frame.errors, frame.as_leaf
                if frame.heaviest != NO_TEST and pruning.stand_in[frame.heaviest] != NO_TEST:
                    trial = frames[index + 1]
                    trial.purpose, trial.stage, trial.grown = TRY, NEW, frame.heaviest
                    trial.start, trial.stop, trial.free = frame.start, frame.stop, frame.free
                    trial.parent, trial.errors, frame.errors = index, 0.0, 0.0
                    state.frames += 1
                    continue
            if decide(pruning, frame, frame.errors):
                continue
            if index and frames[frame.parent].purpose == SEEK:
                pruning.settled[grown] = frame.errors
        state.frames -= 1
        if index:
            frames[frame.parent].errors += frame.errors
    return True
