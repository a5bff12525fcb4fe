"""Marking each row of a node with its branch under the chosen split."""

import numpy as np

from gaintree.kernels.compiler import kernel
from gaintree.kernels.histogram import row_of, weigh
from gaintree.kernels.records import (
    EVERY_BRANCH,
    IS_FRESH,
    IS_MISSING,
    NO_BRANCH,
    Bench,
    Record,
    Targets,
)
from gaintree.kernels.split_info import EPS, missing_branch


@kernel
def mark_by_position(
    rule: Record,
    rows: Targets,
    entries: np.ndarray,
    found: Record,
    branch: np.ndarray,
    node: Record,
) -> int:
    """A sorted number. Returns the number of branches."""
    n_known, missing_child = found.n_known, missing_branch(rule, found)
    cut = found.position if found.position else n_known
    for place in range(len(entries)):
        chosen = missing_child if place >= n_known else 0 if place < cut else 1
        branch[row_of(rows, entries[place])] = chosen
    node.missing_to, node.first, node.last = missing_child, -1, -1
    if found.position:
        node.first, node.last = row_of(rows, entries[cut - 1]), row_of(rows, entries[cut])
    return max(2, missing_child + 1)


@kernel
def mark_by_run(
    rows: Targets,
    entries: np.ndarray,
    codes: np.ndarray,
    branch_of: np.ndarray,
    branch: np.ndarray,
    categories: np.ndarray,
) -> int:
    """A sorted category. Lists its categories and returns their number."""
    run = 0
    for entry in entries:
        row = row_of(rows, entry)
        if entry & IS_MISSING:
            branch[row] = branch_of[0]
            continue
        if entry & IS_FRESH or run == 0:
            categories[run].code, categories[run].branch = int(codes[row]), branch_of[run + 1]
            run += 1
        branch[row] = branch_of[run]
    return run


@kernel
def describe_table_split(
    is_categorical: bool,
    n_categories: int,
    branch_of: np.ndarray,
    categories: np.ndarray,
    node: Record,
) -> int:
    """List a counted category's categories and return their number, or note a threshold's codes."""
    count, below, above = 0, -1, -1
    for code in range(n_categories):
        chosen = branch_of[code + 1]
        if is_categorical and chosen != NO_BRANCH:
            categories[count].code, categories[count].branch = code, chosen
            count += 1
        below = code if chosen == 0 else below
        above = code if chosen == 1 and above < 0 else above
    node.first, node.last = below if above >= 0 else -1, above
    return count


@kernel
def lay_out_children(
    rows: Targets, members: np.ndarray, start: int, n_branches: int, is_spread: bool, bench: Bench
) -> None:
    """Find each child's range in the lists and, if rows are spread, its share of them."""
    bounds, shares, branch = bench.bounds, bench.shares, bench.branch
    if n_branches == 2 and not is_spread:
        n_right = np.int64(0)
        for entry in members:
            row = row_of(rows, entry)
            bench.side[row] = branch[row]
            n_right += np.int64(branch[row])
        bounds[0], bounds[2] = start, start + len(members)
        bounds[1] = bounds[2] - n_right
        return
    for child in range(n_branches):
        bounds[child + 1], shares[child] = 0, 0.0
    n_spread, known_weight = 0, 0.0
    for entry in members:
        chosen = branch[row_of(rows, entry)]
        if chosen == EVERY_BRANCH:
            n_spread += 1
            continue
        bounds[chosen + 1] += 1
        if is_spread:
            shares[chosen] += weigh(rows, entry)
            known_weight += weigh(rows, entry)
    bounds[0] = start
    for child in range(n_branches):
        share = shares[child] / known_weight if is_spread else 0.0
        shares[child] = share if share > EPS else 0.0
        bounds[child + 1] += bounds[child] + (n_spread if share > EPS else 0)
