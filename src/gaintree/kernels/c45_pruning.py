"""C4.5's pessimistic pruning with subtree raising.

Raising sends rows through tests that they never met, so this works from the rows, not from stored
counts. The grown tree supplies only its tests: any group of rows without a test is a leaf, which
is how an empty leaf comes to be filled. One stack of frames stands in for the recursions.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.compiler import inlined, kernel, large_entry_point
from gaintree.kernels.criteria import EPS
from gaintree.kernels.histogram import u64
from gaintree.kernels.pessimistic_error import pessimistic_errors
from gaintree.kernels.record import Record
from gaintree.kernels.routing import Link, Routes, branch_for

# What a frame is for: pruning; trying rows on a raised subtree; writing the pruned tree down; or
# finding the way down to the subtrees that one thread is to prune.
PRUNE, TRY, RECORD, SEEK = range(4)
NEW, DIVIDED, TRIED = range(3)  # how far it has come
KEEP, MAKE_LEAF, RAISE = range(3)
NO_TEST = NO_OWNER = -1
RAISING_SLACK = 0.1


class Frame(Record):
    purpose: int
    stage: int
    grown: int  # the node of the grown tree at this place
    key: int  # the category or side that leads here
    depth: int
    parent: int  # the frame that takes this one's errors
    start: int
    stop: int
    free: int  # where the rows of its children may go
    heaviest: int
    weight: float
    as_leaf: float
    kept: float
    below: float  # errors of the finished leaves and subtrees below


class KeptNode(Record):
    test: int
    key: int
    depth: int
    n_children: int
    rows: float


class PruningState(Record):
    frames: int
    kept: int
    room: int  # for rows, that the frame in hand needs
    thread: int


class Pruning(NamedTuple):
    """What the threads share. Each writes only to the nodes of its own subtrees."""

    confidence: float
    z: float
    protects_root: bool
    finishes_trials: bool  # even those that are lost already, so that `compared` is exact
    labels: np.ndarray
    row_weights: np.ndarray
    codes: np.ndarray  # rows by coded columns, as in growth
    lowest: np.ndarray  # per coded column, the value of its first category
    values: np.ndarray  # the other columns, by rows; links number them after the coded ones
    stand_in: np.ndarray  # per grown node: the node whose test is now in its place, or NO_TEST
    owner: np.ndarray  # per grown node: the thread that prunes its subtree ahead, or NO_OWNER
    settled: np.ndarray  # that subtree's errors once pruned, until they are used; else NaN
    compared: np.ndarray  # per grown node: its last estimates as it was, as a leaf, and raised


class PruningBuffers(NamedTuple):
    """One thread's own."""

    state: np.ndarray  # one PruningState
    frames: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    keys: np.ndarray  # of the rows being divided: 0 if missing, else 1 + the category or side
    present: np.ndarray  # the keys that they have
    sizes: np.ndarray  # per key, its rows; zero between uses
    group_weights: np.ndarray  # per key, their weight
    shares: np.ndarray  # per key, its share of the rows with a missing value
    steps: np.ndarray  # per key: 1 if its rows go on to a further test
    next_free: np.ndarray  # per such key, where its next row goes
    leaf_of: np.ndarray  # per other key, its place in `kept`
    counts: np.ndarray  # keys by classes, and one more row for the node; zero between uses
    kept: np.ndarray  # KeptNode: the pruned tree, each node before its children
    kept_counts: np.ndarray


@kernel
def leaf_errors(confidence: float, z: float, counts: np.ndarray) -> float:
    weight = largest = 0.0
    for count in counts:
        weight += count
        largest = count if count - largest > EPS else largest
    return pessimistic_errors(weight, weight - largest, confidence, z)


@inlined
def group_rows(
    routes: Routes, pruning: Pruning, buffers: PruningBuffers, frame: Frame, link: Link
) -> int:
    """Key and count a frame's rows. Returns the number of keys present, missing values aside."""
    rows, weights = buffers.rows[frame.start : frame.stop], buffers.weights[frame.start :]
    keys, column, n_coded = buffers.keys, link.column, pruning.codes.shape[1]
    is_number = link.threshold == link.threshold
    if column < n_coded and not is_number:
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
def record(
    buffers: PruningBuffers, test: int, key: int, depth: int, n_children: int, row: int
) -> None:
    """Write down a node whose class weights are in this row of `buffers.counts`."""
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
    """Count rows, as opposed to weight, for the node at `first` and for its leaves after it."""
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
def deal_rows(buffers: PruningBuffers, frame: Frame, present: np.ndarray) -> None:
    """Copy rows to the children that have tests. The others all land on one spare place."""
    rows, weights, free, steps = buffers.rows, buffers.weights, buffers.next_free, buffers.steps
    keys, members, carried = buffers.keys, rows[frame.start : frame.stop], weights[frame.start :]
    for place in range(len(members)):
        key = keys[place]
        if key:
            target = u64(free[key] if steps[key] else frame.free)
            rows[target], weights[target] = members[place], carried[place]
            free[key] += steps[key]
            continue
        for other in present:
            if steps[other] and buffers.shares[other]:
                target = u64(free[other])
                rows[target], weights[target] = (
                    members[place],
                    carried[place] * buffers.shares[other],
                )
                free[other] += 1


@inlined
def settle_groups(
    routes: Routes,
    pruning: Pruning,
    buffers: PruningBuffers,
    index: int,
    test: int,
    present: np.ndarray,
) -> None:
    """Score, or record, the groups that are leaves; give each of the others a frame."""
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
            child.depth, child.parent, child.start, child.below = frame.depth + 1, index, free, 0.0
            free += sizes[key] + (sizes[0] if shares[key] else 0)
            child.stop, buffers.next_free[key] = free, child.start
            continue
        for label in range(counts.shape[1] if sizes[0] else 0):
            counts[key, label] += shares[key] * counts[0, label]
        if frame.purpose == RECORD:
            buffers.leaf_of[key] = state.kept
            record(buffers, NO_TEST, key - 1, frame.depth + 1, 0, key)
        else:
            frame.below += leaf_errors(pruning.confidence, pruning.z, counts[key])
    for place in range(first_frame, state.frames):
        buffers.frames[place].free = free
    if frame.purpose == RECORD:
        count_recorded_rows(pruning, buffers, frame, first_kept)
    if state.frames > first_frame:
        deal_rows(buffers, frame, present)


@inlined
def divide(
    routes: Routes, pruning: Pruning, buffers: PruningBuffers, index: int, test: int
) -> bool:
    """Send a frame's rows through a test. False if an array must be enlarged first."""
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
            record(buffers, kept_test, frame.key, frame.depth, n_children, len(counts) - 1)
        if n_children:
            settle_groups(routes, pruning, buffers, index, test, buffers.present[:n_present])
        else:  # the test does not divide these rows
            frame.below, frame.heaviest = frame.as_leaf, NO_TEST
    for key in buffers.present[: n_present + 1]:
        buffers.sizes[key] = 0
        for label in range(counts.shape[1]):
            counts[key, label] = counts[-1, label] = 0.0
    return has_room


@inlined
def best_course(kept: float, as_leaf: float, raised: float) -> int:
    """Of a node's three estimates, the simpler course wins unless it is clearly worse."""
    if as_leaf - (min(kept, raised) + RAISING_SLACK) < EPS:
        return MAKE_LEAF
    return RAISE if raised - (kept + RAISING_SLACK) < EPS else KEEP


@inlined
def decide(pruning: Pruning, frame: Frame, raised: float) -> bool:
    """Keep a node, make it a leaf, or raise its heaviest child. True if it must be pruned again."""
    stand_in, kept, as_leaf = pruning.stand_in, frame.kept, frame.as_leaf
    compared = pruning.compared[stand_in[frame.grown]]
    compared[0], compared[1], compared[2] = kept, as_leaf, raised
    frame.below, course = kept, best_course(kept, as_leaf, raised)
    if course == MAKE_LEAF:
        stand_in[frame.grown], frame.below = NO_TEST, as_leaf
    elif course == RAISE:
        stand_in[frame.grown], frame.stage, frame.below = stand_in[frame.heaviest], NEW, 0.0
    return frame.stage == NEW


@large_entry_point
def prune(routes: Routes, pruning: Pruning, buffers: PruningBuffers, budget: int) -> bool:
    """Work through the frames for about `budget` rows. False if an array must be enlarged."""
    state, frames = buffers.state[0], buffers.frames
    while state.frames and budget > 0:
        index = state.frames - 1
        frame = frames[index]
        grown, is_judged = frame.grown, index > 0 or not pruning.protects_root
        if frame.purpose == SEEK and pruning.owner[grown] == state.thread:
            frame.purpose = PRUNE
        if frame.purpose == SEEK and pruning.owner[grown] != NO_OWNER:
            pass
        elif frame.purpose == PRUNE and pruning.settled[grown] >= 0:
            frame.below, pruning.settled[grown] = pruning.settled[grown], np.nan
        elif frame.stage == NEW:
            if not divide(routes, pruning, buffers, index, pruning.stand_in[grown]):
                return False
            frame.stage, budget = DIVIDED, budget - (frame.stop - frame.start)
            if frame.purpose == TRY:  # every frame of a trial reports to the node on trial
                judged = frames[frame.parent]
                judged.below, frame.below = judged.below + frame.below, 0.0
                for place in range(index + 1, state.frames):
                    frames[place].parent = frame.parent
                if judged.below > judged.kept + 2 * RAISING_SLACK and not pruning.finishes_trials:
                    state.frames = frame.parent + 1
            continue
        elif frame.purpose == PRUNE and is_judged:
            if frame.stage == DIVIDED:
                frame.stage, frame.kept, frame.below = TRIED, frame.below, frame.as_leaf
                if frame.heaviest != NO_TEST and pruning.stand_in[frame.heaviest] != NO_TEST:
                    trial = frames[index + 1]
                    trial.purpose, trial.stage, trial.grown = TRY, NEW, frame.heaviest
                    trial.start, trial.stop, trial.free = frame.start, frame.stop, frame.free
                    trial.parent, trial.below, frame.below = index, 0.0, 0.0
                    state.frames += 1
                    continue
            if decide(pruning, frame, frame.below):
                continue
            if index and frames[frame.parent].purpose == SEEK:
                pruning.settled[grown] = frame.below
        state.frames -= 1
        if index:
            frames[frame.parent].below += frame.below
    return True
