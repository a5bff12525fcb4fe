"""The two graph searches that enforce monotone constraints on a finished tree.

`find_pairs` finds pairs of leaves whose predictions violate a constraint. `send_excess` computes a
maximum flow, whose minimum cut tells isotonic regression which leaves to pool. Their callers are
`order.py` and `isotonic.py` in `learn/monotone/`.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.compiler import EntryPoint, inlined, kernel

# The Lehmer random number generator: state = state * multiplier % modulus.
_MODULUS, _RNG_MULTIPLIER = 2**31 - 1, 48271


class Regions(NamedTuple):
    """A tree in breadth-first order, with the values that lead to each node.

    Every row ends at a leaf of this tree. For the column that its parent tests, a node gives the
    values that pass every test on the path so far. The arrays have one element per node unless they
    say otherwise.
    """

    parent: np.ndarray
    first_child: np.ndarray
    n_children: np.ndarray
    column: np.ndarray  # the column that its parent tests
    low: np.ndarray  # a number is above this; a category's code is at least this
    high: np.ndarray  # both are at most this. If no known value passes, low is inf and high is -inf
    word_start: np.ndarray  # (n_nodes + 1,) where each node's part of `words` begins
    words: np.ndarray  # bit sets: a bit for missing, one for unseen, and one for each category
    is_number: np.ndarray  # (n_columns,) whether the column is numeric
    direction: np.ndarray  # (n_columns,) 1 for increasing, -1 for decreasing, 0 for no constraint


class PairSearch(NamedTuple):
    """The predictions to check, scratch space, and room for the result of `find_pairs`."""

    values: np.ndarray  # (n_nodes,) the greatest prediction among each node's leaves
    region_of: np.ndarray  # (n_columns,) the current leaf's deepest node for each column, or -1
    stack: np.ndarray  # (n_nodes,) nodes to visit
    pairs: np.ndarray  # (room, 3) a column, a leaf that must not exceed another, and that other


@inlined
def overlap(regions: Regions, one: int, other: int) -> bool:
    """Whether two nodes that describe the same column have a value in common."""
    low, high = regions.low, regions.high
    if regions.is_number[regions.column[one]] and low[one] < high[other] and low[other] < high[one]:
        return True
    start, other_start = regions.word_start[one], regions.word_start[other]
    for word in range(regions.word_start[one + 1] - start):
        if regions.words[start + word] & regions.words[other_start + word]:
            return True
    return False


@kernel
def list_violations(
    regions: Regions, search: PairSearch, leaf: int, fork: int, count: int, limit: int, state: int
) -> int:
    """Append to `search.pairs` the leaves under the siblings of `fork` that wrongly exceed `leaf`.

    - `fork`: `leaf` or an ancestor of it, whose parent tests a constrained column.
    - `count`, `limit`: the number of pairs listed so far, and the number at which to stop.
    - `state`: the state of the random number generator.

    Returns the new count. Branches are taken in a random order, so that the leaves of one round do
    not all find the same partners.
    """
    column, stack, waiting = regions.column[fork], search.stack, 1
    stack[0] = regions.parent[fork]
    while waiting and count < limit:
        waiting -= 1
        node = stack[waiting]
        n_children = regions.n_children[node]
        if n_children == 0:
            search.pairs[count, 0], search.pairs[count, 1] = column, node
            search.pairs[count, 2] = leaf
            count += 1
        state = state * _RNG_MULTIPLIER % _MODULUS
        for offset in range(n_children):
            child = regions.first_child[node] + (offset + state) % n_children
            if child == fork or search.values[child] <= search.values[leaf]:
                continue
            own = search.region_of[regions.column[child]]
            if regions.column[child] != column:
                is_reached = own < 0 or overlap(regions, child, own)
            elif regions.direction[column] > 0:
                is_reached = regions.low[child] < regions.high[own]
            else:
                is_reached = regions.low[own] < regions.high[child]
            if is_reached:
                stack[waiting] = child
                waiting += 1
    return count


@EntryPoint
def find_pairs(regions: Regions, search: PairSearch, leaves: np.ndarray, seed: int) -> int:
    """List violated pairs for these `leaves` in `search.pairs`, and return their number.

    Two leaves must be in order if a row gets from one to the other by a change in one constrained
    column. Their paths then diverge at a test of that column, and they share values in all other
    columns. Each of `leaves` may fill an equal part of `search.pairs`.
    """
    count, each = int(np.int64(0)), len(search.pairs) // len(leaves)
    for leaf in leaves:
        # Walk up to the root three times: to note the leaf's region, to search from each
        # constrained test, and to clear the notes.
        node, limit = leaf, count + each
        while node:
            if search.region_of[regions.column[node]] < 0:
                search.region_of[regions.column[node]] = node
            node = regions.parent[node]
        node = leaf
        while node:
            if regions.direction[regions.column[node]]:
                state = 1 + (leaf * 7919 + seed) % _MODULUS * _RNG_MULTIPLIER % (_MODULUS - 1)
                count = list_violations(regions, search, leaf, node, count, limit, state)
            node = regions.parent[node]
        node = leaf
        while node:
            search.region_of[regions.column[node]] = -1
            node = regions.parent[node]
    return count


class Network(NamedTuple):
    """A flow network, with its arcs sorted by the vertex that they leave."""

    start: np.ndarray  # (n_vertices + 1,) where each vertex's arcs begin
    head: np.ndarray  # per arc, the vertex that it enters
    twin: np.ndarray  # per arc, the arc that runs the other way
    room: np.ndarray  # per arc, its residual capacity: how much more it can carry
    excess: np.ndarray  # per vertex: what it has to send or, if negative, can absorb
    # Per vertex: a lower bound on its distance to one that can absorb, or CUT_OFF.
    height: np.ndarray
    queue: np.ndarray  # (n_vertices,) scratch space


# The height of a vertex from which no flow can reach a vertex that can absorb it.
CUT_OFF = 1 << 40


@kernel
def measure_heights(network: Network) -> int:
    """Set exact heights, by a breadth-first search backward from the vertices that can absorb.

    Queues the vertices reached that have excess to send, and returns their number.
    """
    height, queue, count = network.height, network.queue, 0
    for vertex in range(len(height)):
        height[vertex] = CUT_OFF
        if network.excess[vertex] < 0:
            height[vertex], queue[count] = 0, vertex
            count += 1
    done = n_senders = 0
    while done < count:
        vertex = queue[done]
        done += 1
        if network.excess[vertex] > 0:
            queue[n_senders] = vertex
            n_senders += 1
        for arc in range(network.start[vertex], network.start[vertex + 1]):
            other = network.head[arc]
            if height[other] == CUT_OFF and network.room[network.twin[arc]] > 0:
                height[other], queue[count] = height[vertex] + 1, other
                count += 1
    return n_senders


@EntryPoint
def send_excess(network: Network) -> bool:
    """Run one phase of a maximum flow by push and relabel (Goldberg and Tarjan, 1988).

    Call it until it returns False. All the excess that is left then lies at vertices whose height
    is CUT_OFF, and those vertices are one side of a minimum cut.
    """
    waiting = measure_heights(network)
    if not waiting:
        return False
    head, room, excess, height = network.head, network.room, network.excess, network.height
    queue, first, steps = network.queue, 0, 0
    while waiting and steps < 2 * len(head):
        vertex, lowest = queue[first], CUT_OFF
        for arc in range(network.start[vertex], network.start[vertex + 1]):
            other = head[arc]
            steps += 1
            if room[arc] == 0:
                continue
            if height[other] >= height[vertex]:
                lowest = min(lowest, height[other])
                continue
            amount = min(excess[vertex], room[arc])
            if excess[other] <= 0 < excess[other] + amount:
                queue[(first + waiting) % len(queue)] = other
                waiting += 1
            room[arc] -= amount
            room[network.twin[arc]] += amount
            excess[vertex] -= amount
            excess[other] += amount
            if excess[vertex] == 0:
                break
        first, waiting = (first + 1) % len(queue), waiting - 1
        if excess[vertex] > 0:
            height[vertex] = min(lowest + 1, CUT_OFF)
            if lowest < CUT_OFF:
                queue[(first + waiting) % len(queue)] = vertex
                waiting += 1
    return True
