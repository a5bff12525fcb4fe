"""The shapes of the data that the growing kernels share.

Scalars live in NumPy records, which a compiled kernel receives as one pointer.
"""

from typing import Any, NamedTuple

import numpy as np

Record = Any

ID3, C45, CART, COMPACT = range(4)

# An entry of a row list is row << shift | class << FLAG_BITS | flags.
IS_FRESH = 1  # its value differs from the entry before, so a cut may fall there
IS_MISSING = 2
FLAG_BITS = 2

NO_GAIN = -np.inf
NO_BRANCH = -1
EVERY_BRANCH = -2


def record_type(**fields: type) -> np.dtype:
    assert not set(fields).intersection(dir(np.record)), "uncompiled, NumPy's own name would win"
    return np.dtype((np.record, list(fields.items())), align=True)


RULE = record_type(
    learner=np.int64,
    by_ratio=np.int64,
    max_depth=np.int64,
    first_column=np.int64,  # forced at the root, or -1
    n_classes=np.int64,
    min_leaf=np.float64,
    min_split=np.float64,
    min_errors=np.float64,  # a node with no more errors than this is a leaf
    min_gap=np.float64,
    category_prior=np.float64,  # weight of the node's own rate when categories are put in order
    category_bits=np.float64,  # compact: the charge per category beyond two
    cut_bits=np.float64,  # compact: the charge per bit that names a threshold
    ratio_damping=np.float64,  # compact: added to split information before dividing
)

COLUMN = record_type(
    is_categorical=np.int64,  # its categories have no order
    is_many_valued=np.int64,  # C4.5 keeps it out of the average gain
    counted=np.int64,  # its place in `codes`, or -1 if it has a sorted list
    sorted=np.int64,  # its place in `lists`, or -1
    source=np.int64,  # a sorted column's place in `values`, or -1 if kernels need no values
    table_start=np.int64,  # its rows of the histogram: missing, then each category
    n_categories=np.int64,
)

FOCUS = record_type(  # the node being split
    width=np.int64,  # statistics per row of a histogram: the classes present, or 2
    second_class=np.int64,
    weight=np.float64,
    centre=np.float64,  # its mean: targets are taken relative to it, for precision
    errors=np.float64,
    cost=np.float64,
    size_cost=np.float64,  # x log x of its weight, from which split information starts
    tolerance=np.float64,  # costs that differ by less are tied
    n_branches=np.int64,  # of the split whose sorted lists await partition, else 0
    is_spread=np.int64,  # whether some rows go down every branch
)

CANDIDATE = record_type(  # a column's best split
    gain=np.float64,  # the drop in cost, or NO_GAIN
    split_cost=np.float64,  # weight times split information
    penalty=np.float64,
    score=np.float64,  # what the learner compares; NO_GAIN if the column is not eligible
    baseline=np.float64,  # the cost that `gain` is measured from
    cost=np.float64,
    min_side=np.float64,
    left_weight=np.float64,
    scanned_weight=np.float64,
    missing_weight=np.float64,
    position=np.int64,  # entries or categories on the left; 0 parts known from missing; -1 is none
    variant=np.int64,  # 1 if missing goes left; for a subset, the class that ordered the categories
    tried=np.int64,  # admissible cuts, or categories present
    n_known=np.int64,  # entries of a sorted number, or rows of a histogram
)

NODE = record_type(
    rows=np.float64,
    weight=np.float64,
    centre=np.float64,
    errors=np.float64,
    column=np.int32,
    n_children=np.int32,
    first_child=np.int32,
    missing_to=np.int32,
    first=np.int32,  # a threshold lies between these two rows or codes; -1 parts missing off.
    last=np.int32,  # For a category they bound its part of `categories`.
    tally_start=np.int32,
    tally_stop=np.int32,
)

TALLY = record_type(amount=np.float64, label=np.int32)
CATEGORY = record_type(code=np.int32, branch=np.int32)
TASK = record_type(node=np.int64, start=np.int64, stop=np.int64, depth=np.int64)

USED = record_type(
    nodes=np.int64,
    tallies=np.int64,
    categories=np.int64,
    tasks=np.int64,
    list_room=np.int64,  # the length that `lists` must have before work can go on
    settled=np.float64,  # rows that have reached their leaf
)


class Criterion(NamedTuple):
    criterion: int
    tiny: float  # weights below it carry no information
    xlogx: np.ndarray  # of 0, 1, 2, ...


class Targets(NamedTuple):
    """How to read a row's statistics from its entry."""

    shift: int
    class_mask: int  # 0 if entries have no room for the class
    labels: np.ndarray
    target: np.ndarray  # empty unless the task is regression
    weights: np.ndarray  # empty if every row weighs 1
    slot_of: np.ndarray  # a class's place among those present in the node


class Predictors(NamedTuple):
    columns: np.ndarray
    codes: np.ndarray  # rows by counted columns; 0 is missing
    table_starts: np.ndarray  # per counted column
    values: np.ndarray  # columns by rows: codes of sorted categories, and numbers for `min_gap`
    weights: np.ndarray  # before any row was spread


class Bench(NamedTuple):
    """The node being split, which threads share while they divide its columns."""

    focus: np.ndarray
    total: np.ndarray
    table: np.ndarray
    candidates: np.ndarray
    lists: np.ndarray  # the sorted columns, then the rows in table order; a node owns a range
    carried: np.ndarray  # where C4.5 spreads rows: the weight of each entry in the last list
    branch: np.ndarray  # per row
    side: np.ndarray  # the same in one byte, which two-way partitions read
    bounds: np.ndarray  # of the children's ranges
    shares: np.ndarray  # of each branch in the rows that are spread


class Scratch(NamedTuple):
    """One thread's own."""

    sums: np.ndarray
    order: np.ndarray
    keys: np.ndarray
    branch_of: np.ndarray  # per row of a histogram
    before: np.ndarray  # statistics ahead of each block of a sorted list
    blocks: np.ndarray  # per block: its cuts, and the least and greatest second statistic
    sides: np.ndarray  # of a batch of entries
    spare: np.ndarray
    cursors: np.ndarray


class Growth(NamedTuple):
    """The nodes made so far, and a stack of those still to split."""

    used: np.ndarray
    nodes: np.ndarray
    tallies: np.ndarray
    categories: np.ndarray
    tasks: np.ndarray
