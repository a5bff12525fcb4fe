"""The data that the growing kernels share. docs/architecture.md has a glossary and a drawing."""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.record import Int32, Record

BY_GAIN, BY_GAIN_RATIO, AS_C45, PENALISED = range(4)  # how a column is selected
OWN_BRANCH, SPREAD, EITHER_SIDE = range(3)  # where rows with a missing value go

# An entry of a presorted list, from the high bits to the low:
#
#     |      row      | class | IS_MISSING | IS_FRESH |
#                     ^ shift ^ FLAG_BITS
IS_FRESH = 1  # its value differs from the entry before, so a cut may fall there
IS_MISSING = 2
FLAG_BITS = 2

NO_GAIN = -np.inf
NO_BRANCH = -1
EVERY_BRANCH = -2
MISSING_CODE = -1  # in place of the code of a category

MANY_CLASSES = 32
"""With more in a node, categories are put in one order, and ties go to the most even cut."""
VERY_MANY_CLASSES = 128
"""With more in a node, a lopsided cut is charged: see `split_info.lopsidedness`."""


class GrowthParams(Record):
    selection: int
    missing_policy: int
    is_multiway: bool
    max_depth: int
    first_column: int  # forced at the root, or -1
    n_classes: int
    positive: int  # the class whose rate is held monotone, or -1
    min_leaf: float
    min_split: float
    min_errors: float  # a node with no more errors than this is a leaf
    min_gain: float  # a split must lower the cost by at least this much
    min_doubtful_gain: float  # PENALISED: and by this much if it gains less than its penalty
    min_gap: float
    category_prior: float  # weight of the node's own rate when categories are put in order
    category_bits: float  # PENALISED: see `split_selection.category_reliability`
    cut_bits: float  # PENALISED: the charge per bit that names a threshold
    ratio_damping: float  # PENALISED: added to split information before dividing


class ColumnInfo(Record):
    is_categorical: bool  # its values have no order
    is_many_valued: bool  # C4.5 keeps it out of the average gain
    coded: int  # its place in `Predictors.codes`, or -1 if it is presorted
    sorted: int  # its place in `NodeBuffers.lists`, or -1
    source: int  # a presorted column's place in `Predictors.values`, or -1
    histogram_start: int  # its first bin, for missing values; in `run_histograms` if presorted
    n_bins: int  # the others


class Task(Record):
    """A node that waits to be split. It owns this range of every list."""

    node: int
    start: int
    stop: int
    depth: int


class CurrentNode(Record):
    """The task in hand, and what the search of every column shares."""

    node: int
    start: int
    stop: int
    depth: int
    width: int  # statistics per bin: the classes present, or 2
    second_class: int
    held_slot: int  # the statistic whose rate is held monotone; -1 if the node has none of it
    weight: float
    centre: float  # numeric targets are summed relative to it: see `criteria.centre_for`
    errors: float
    cost: float
    size_cost: float  # x log x of its weight, from which split information starts
    tolerance: float  # costs that differ by less are tied
    n_branches: int  # of its split, if the presorted lists must be partitioned; else 0
    is_spread: bool  # whether some rows go down every branch
    is_heir: bool  # whether the histograms are already its own
    heir: int  # the child that will take them over, or 0
    heir_start: int
    heir_stop: int


class SplitInfo(Record):
    """A column's best split of the current node."""

    direction: int  # given: 1 if a cut's right side may not be lower, -1 if not higher; else 0
    prior_bits: float  # given, for PENALISED: the charge for choosing this column
    gain: float  # the drop in cost, or NO_GAIN
    split_cost: float  # weight times split information
    penalty: float  # what the learner subtracts from the gain, in bits
    net_bits: float  # PENALISED: the gain in bits, less the penalty
    score: float  # what the learner compares; NO_GAIN if the column is not eligible
    baseline: float  # the cost that `gain` is measured from
    cost: float
    min_side: float
    fair_side: float  # a cut is charged for what its lighter side lacks of this weight
    left_weight: float
    scanned_weight: float
    missing_weight: float
    position: int  # entries or bins on the left; 0 parts known from missing; -1 is no cut
    scan: int  # which of the column's scans found the cut
    n_cuts: int  # that were admissible
    n_known: int  # entries of a presorted number that are not missing
    n_bins: int  # of its histogram, missing aside
    n_present: int  # bins that have weight
    prefers_even: bool  # how ties between cuts are settled
    is_summarised: bool  # its bins hold summaries of runs in place of class weights


class Node(Record):
    rows: float
    weight: float
    target_mean: float
    errors: float
    column: Int32
    n_children: Int32
    first_child: Int32
    missing_to: Int32
    below: Int32  # a threshold lies between these rows of a presorted column, or these bins of a
    above: Int32  # coded one; -1 if it only parts known from missing
    category_start: Int32  # its part of `TreeBuffers.categories`
    category_stop: Int32
    class_start: Int32  # its part of `TreeBuffers.class_weights`
    class_stop: Int32


class ClassWeight(Record):
    amount: float
    label: Int32


class CategoryBranch(Record):
    code: Int32
    branch: Int32


class Usage(Record):
    """How much of each tree buffer is filled."""

    nodes: int
    class_weights: int
    categories: int
    tasks: int
    list_room: int  # the length that the lists must have before work can go on
    class_room: int  # the same for the class weights
    settled: float  # weight that has reached its leaf


class Criterion(NamedTuple):
    kind: int
    tiny: float  # weights below it carry no information
    xlogx: np.ndarray  # of 0, 1, 2, ...


class Targets(NamedTuple):
    """How to read a row's statistics from its entry."""

    shift: int
    class_mask: int  # 0 if entries have no room for the class
    labels: np.ndarray
    values: np.ndarray  # empty unless the task is regression
    weights: np.ndarray  # empty if every row weighs 1
    slot_of: np.ndarray  # a class's place among those present in the current node


class Predictors(NamedTuple):
    columns: np.ndarray  # ColumnInfo
    codes: np.ndarray  # rows by coded columns: the bin, with 0 for missing
    histogram_starts: np.ndarray  # per coded column
    values: np.ndarray  # columns by rows: codes of presorted categories, numbers for `min_gap`
    weights: np.ndarray  # before any row was spread


class NodeBuffers(NamedTuple):
    """For the current node. Threads share them while they divide its columns."""

    current: np.ndarray  # one CurrentNode
    total: np.ndarray  # its statistics
    histograms: np.ndarray  # bins by statistics, for every coded column end to end
    run_histograms: np.ndarray  # the same for presorted categories, up to MANY_CLASSES wide
    splits: np.ndarray  # SplitInfo per column
    lists: np.ndarray  # the presorted columns, then the rows in table order
    carried: np.ndarray  # where rows are spread: the weight of each entry in the last list
    branch: np.ndarray  # per row
    side: np.ndarray  # the same in one byte, which two-way partitions read
    bounds: np.ndarray  # of the children's ranges
    shares: np.ndarray  # of each branch in the rows that are spread


class Scratch(NamedTuple):
    """One thread's own."""

    sums: np.ndarray  # statistics of some rows, named in `split_info`
    order: np.ndarray  # bins, as they are scanned
    keys: np.ndarray  # per bin, the rate by which it is put in order
    branch_of: np.ndarray  # per bin
    before: np.ndarray  # statistics ahead of each block of a presorted list
    blocks: np.ndarray  # per block: its cuts, and the least and greatest second statistic
    sides: np.ndarray  # of a batch of entries
    spare: np.ndarray  # entries on their way to their child
    next_free: np.ndarray  # per child, in a many-way partition
    last_run: np.ndarray  # per child, the run of equal values that it was last given


class TreeBuffers(NamedTuple):
    """The nodes made so far, and a stack of those still to split."""

    usage: np.ndarray  # one Usage
    nodes: np.ndarray
    class_weights: np.ndarray
    categories: np.ndarray
    tasks: np.ndarray
    every_class: np.ndarray  # ClassWeight: what a root has in place of its parent's classes


class Workspace(NamedTuple):
    """All that one thread needs to grow nodes."""

    criterion: Criterion
    params: np.ndarray  # one GrowthParams
    targets: Targets
    predictors: Predictors
    buffers: NodeBuffers
    scratch: Scratch
    tree: TreeBuffers
