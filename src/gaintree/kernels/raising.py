"""C4.5's pessimistic pruning with subtree raising.

Raising sends rows through tests that they never met, so this works from the rows, not from stored
counts. The grown tree supplies only its tests: any group of rows without a test is a leaf, which
is how an empty leaf comes to be filled. One stack of frames stands in for three recursions.
"""

import math
from typing import NamedTuple

import numpy as np

from gaintree.kernels.candidates import EPS
from gaintree.kernels.compiler import EntryPoint, inlined, kernel
from gaintree.kernels.records import Record, record_type
from gaintree.kernels.routing import Block, Routes, branch_for, value_at

PRUNE, TRY, RECORD = range(3)  # what a frame is for
NEW, DIVIDED, TRIED = range(3)  # how far it has come
NO_TEST = -1
RAISING_SLACK = 0.1

FRAME = record_type(
    purpose=np.int64,
    stage=np.int64,
    grown=np.int64,  # the node of the grown tree at this place, or NO_TEST
    key=np.int64,  # the level or side that leads here
    depth=np.int64,
    parent=np.int64,  # the frame that takes this one's errors
    start=np.int64,
    stop=np.int64,
    free=np.int64,  # where the rows of its children may go
    heaviest=np.int64,
    kept=np.float64,
    below=np.float64,  # errors reported by finished frames
)
KEPT = record_type(
    test=np.int64, key=np.int64, depth=np.int64, n_children=np.int64, rows=np.float64
)
STATE = record_type(frames=np.int64, kept=np.int64, room=np.int64)


class Pruning(NamedTuple):
    confidence: float
    z: float
    protects_root: bool
    labels: np.ndarray
    row_weights: np.ndarray
    stand_in: np.ndarray  # per grown node: the node whose test is now in its place, or NO_TEST
    compared: np.ndarray  # per grown node: its last estimates as it was, as a leaf, and raised
    state: np.ndarray
    frames: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    keys: np.ndarray  # of the rows being divided
    present: np.ndarray
    sizes: np.ndarray  # per key; zero between uses
    shares: np.ndarray
    counts: np.ndarray
    kept: np.ndarray  # the pruned tree, each node before its children
    kept_counts: np.ndarray


@inlined
def added_errors(weight: float, errors: float, z: float) -> float:
    """The upper Wilson bound, with continuity correction, less the errors seen."""
    if errors + 0.5 >= weight:
        return max(weight - errors, 0.0)
    rate = (errors + 0.5) / weight
    spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight) - errors


@kernel
def pessimistic_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    if weight < EPS:
        return 0.0
    if confidence > 0.5:
        return errors
    if errors >= 1:
        return errors + added_errors(weight, errors, z)
    at_zero = weight * (1 - confidence ** (1 / weight))
    return errors + at_zero + errors * (added_errors(weight, 1.0, z) - at_zero)


@inlined
def leaf_errors(pruning: Pruning, frame: Record) -> float:
    counts = pruning.counts
    for label in range(len(counts)):
        counts[label] = 0.0
    for place in range(frame.start, frame.stop):
        counts[np.uint64(pruning.labels[pruning.rows[place]])] += pruning.weights[place]
    weight = largest = 0.0
    for count in counts:
        weight += count
        largest = count if count - largest > EPS else largest
    return pessimistic_errors(weight, weight - largest, pruning.confidence, pruning.z)


@inlined
def group_rows(
    routes: Routes, block: Block, pruning: Pruning, frame: Record, link: Record
) -> tuple[int, int]:
    """Key each row by level or side. Returns the number of keys present, and of gaps."""
    present, sizes, shares = pruning.present, pruning.sizes, pruning.shares
    is_number, n_present, n_missing = link.threshold == link.threshold, 0, 0
    rows, weights = pruning.rows[frame.start : frame.stop], pruning.weights[frame.start :]
    for place in range(len(rows)):
        value = value_at(block, rows[place], link.column)
        key = branch_for(routes, link, value) if is_number else int(value)
        pruning.keys[place] = key
        if key < 0:
            n_missing += 1
            continue
        if sizes[key] == 0:
            present[n_present], shares[key] = key, 0.0
            n_present += 1
        sizes[key] += 1
        shares[key] += weights[place]
    return n_present, n_missing


@inlined
def push_children(routes: Routes, block: Block, pruning: Pruning, index: int, test: int) -> bool:
    """Give each group under a test a frame, if there are two or more. False if out of room."""
    frame, link, state = pruning.frames[index], routes.links[test], pruning.state[0]
    sizes, shares = pruning.sizes, pruning.shares
    n_present, n_missing = group_rows(routes, block, pruning, frame, link)
    present = pruning.present[:n_present]
    end = frame.free + frame.stop - frame.start + n_missing * (n_present - 1)
    has_room = end <= len(pruning.rows) and state.frames + n_present <= len(pruning.frames)
    if n_present < 2 or not has_room:
        for key in present:
            sizes[key] = 0
        state.room = end
        return n_present < 2
    known_weight = 0.0
    for key in present:
        known_weight += shares[key]
    free, most, heaviest_key = frame.free, -1.0, -1
    for key in present:
        child = pruning.frames[state.frames]
        state.frames += 1
        branch = key if link.threshold == link.threshold else branch_for(routes, link, float(key))
        child.grown = link.first_child + branch if branch >= 0 else NO_TEST
        child.purpose, child.stage, child.key, child.depth = (
            frame.purpose,
            NEW,
            key,
            frame.depth + 1,
        )
        child.parent, child.start, child.free, child.below = index, free, end, 0.0
        if shares[key] - most > EPS or (most - shares[key] < EPS and key > heaviest_key):
            most, heaviest_key, frame.heaviest = shares[key], key, child.grown
        shares[key] = shares[key] / known_weight if shares[key] / known_weight > EPS else 0.0
        free += sizes[key] + (n_missing if shares[key] else 0)
        child.stop, sizes[key] = free, child.start
    rows, weights = pruning.rows, pruning.weights
    for place in range(frame.start, frame.stop):
        key = pruning.keys[place - frame.start]
        if key >= 0:
            rows[sizes[key]], weights[sizes[key]] = rows[place], weights[place]
            sizes[key] += 1
            continue
        for key in present:
            if shares[key]:
                rows[sizes[key]], weights[sizes[key]] = rows[place], weights[place] * shares[key]
                sizes[key] += 1
    for key in present:
        sizes[key] = 0
    return True


@inlined
def record(pruning: Pruning, frame: Record, test: int, n_children: int) -> None:
    state = pruning.state[0]
    node, counts = pruning.kept[state.kept], pruning.kept_counts[state.kept]
    node.test, node.key, node.depth, node.n_children = test, frame.key, frame.depth, n_children
    node.rows = 0.0
    for place in range(frame.start, frame.stop):
        row = pruning.rows[place]
        counts[pruning.labels[row]] += pruning.weights[place]
        node.rows += pruning.weights[place] / pruning.row_weights[row]
    state.kept += 1


@EntryPoint
def prune(routes: Routes, block: Block, pruning: Pruning, budget: int) -> bool:
    """Work through the frames for about `budget` rows. False if an array must be enlarged."""
    state, frames, stand_in = pruning.state[0], pruning.frames, pruning.stand_in
    while state.frames and budget > 0:
        index = state.frames - 1
        frame = frames[index]
        test = stand_in[frame.grown] if frame.grown != NO_TEST else NO_TEST
        if state.frames == len(frames) or state.kept == len(pruning.kept):
            return False
        budget -= frame.stop - frame.start
        if frame.stage == NEW and test != NO_TEST:
            if not push_children(routes, block, pruning, index, test):
                return False
            if state.frames - 1 > index:
                frame.stage = DIVIDED
                if frame.purpose == RECORD:
                    record(pruning, frame, test, state.frames - 1 - index)
                continue
        errors = frame.below
        if frame.stage == NEW:
            if frame.purpose == RECORD:
                record(pruning, frame, NO_TEST, 0)
            else:
                errors = leaf_errors(pruning, frame)
        elif frame.purpose == PRUNE and not (index == 0 and pruning.protects_root):
            if frame.stage == DIVIDED:  # the children are pruned: try all rows on the heaviest
                frame.stage, frame.kept, frame.below = TRIED, frame.below, 0.0
                trial = frames[state.frames]
                trial.purpose, trial.stage, trial.grown = TRY, NEW, frame.heaviest
                trial.parent, trial.below = index, 0.0
                trial.start, trial.stop, trial.free = frame.start, frame.stop, frame.free
                state.frames += 1
                continue
            kept, raised, as_leaf = frame.kept, frame.below, leaf_errors(pruning, frame)
            compared = pruning.compared[test]
            compared[0], compared[1], compared[2] = kept, as_leaf, raised
            errors = kept
            if as_leaf - (min(kept, raised) + RAISING_SLACK) < EPS:
                stand_in[frame.grown], errors = NO_TEST, as_leaf
            elif raised - (kept + RAISING_SLACK) < EPS:
                stand_in[frame.grown] = stand_in[frame.heaviest]
                frame.stage, frame.below = NEW, 0.0
                continue
        state.frames -= 1
        if index:
            frames[frame.parent].below += errors
    return True
