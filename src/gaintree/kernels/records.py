"""The records and arrays that the growing kernels share, and the terms that describe them.

Kernels allocate nothing, so all that they read or write is in a `Workspace`, which
`learn/growth/worker.py` builds. docs/architecture.md has a drawing of the lists. The terms are:

- Statistics: the sums that describe a set of rows. They are the weight of each class or, for a
  numeric target, the weight and the weighted sum of the target.
- Slot, width: the position of one statistic, and their number. Only the classes present in the
  current node have slots, so the width differs between nodes.
- Cost: weight times impurity. A split's gain is the drop in cost from a node to its children.
- Errors: the weight outside a node's largest class or, for a numeric target, the summed loss of
  predicting the node's mean.
- Coded column: a column of few values, stored as one-byte bin numbers and searched through a
  histogram, which holds the statistics of each bin. Bin 0 is for missing values.
- Presorted column: any other column. It is stored as a list of entries, one per row, sorted by
  value with missing values last.
- Run: consecutive entries that have the same value.
- Cut: a place between two runs or bins at which a node could be split.
- Spread row: a row with a missing value that goes down every branch with a share of its weight, as
  in C4.5.
"""

from typing import NamedTuple

import numpy as np

from gaintree.kernels.record import Int32, Record

# How a node's column is selected; `split_selection` describes each rule.
BY_GAIN, BY_GAIN_RATIO, AS_C45, PENALISED = range(4)
# Where rows with a missing value go: to a branch of their own, down every branch, or to whichever
# side of a two-way split gains more.
OWN_BRANCH, SPREAD, EITHER_SIDE = range(3)

# An entry of a presorted list is a uint32. From the high bits to the low, it holds:
#
#     |      row      | class | IS_MISSING | STARTS_RUN |
#                     ^ shift ^ FLAG_BITS
#
# STARTS_RUN is set if the value differs from that of the entry before, so that a cut may fall
# between the two.
STARTS_RUN = 1
IS_MISSING = 2
FLAG_BITS = 2

# The gain of a column that cannot split the node.
NO_GAIN = -np.inf
# These stand in for a branch number: the value has no branch, or it goes down all of them.
NO_BRANCH = -1
EVERY_BRANCH = -2
MISSING_CODE = -1  # in place of the code of a category

# In a node with more classes than this, categories may be tried in one order instead of one per
# class, and ties go to the most even cut.
MANY_CLASSES = 32
# In a node with more classes than this, uneven cuts are penalised: see `split_info.uneven_penalty`.
VERY_MANY_CLASSES = 128


class GrowthParams(Record):
    """The learner's settings. Sizes are weights of rows, and gains are in units of cost."""

    selection: int  # BY_GAIN, BY_GAIN_RATIO, AS_C45 or PENALISED
    missing_policy: int  # OWN_BRANCH, SPREAD or EITHER_SIDE
    is_multiway: bool  # one branch per category, instead of two groups of categories
    max_depth: int
    # If above 0, growth is best first and stops at this many nodes: see `growing.wait_for_turn`.
    most_nodes: int
    first_column: int  # the column that the root must split on, or -1
    n_classes: int  # in the whole table; 0 for a numeric target
    positive: int  # the class whose rate monotone constraints apply to, or -1
    min_leaf: float  # the least weight of a child
    min_split: float  # the least weight of a node that may be split
    min_errors: float  # a node with no more errors than this is a leaf
    min_gain: float  # a split must lower the cost by at least this much
    # PENALISED: the least gain of a split that gains less than its penalty.
    min_gain_if_penalised: float
    min_gap: float  # a cut may fall only between values that differ by more than this
    # Pseudo-count that pulls a category's rate toward the node's, for ordering.
    category_prior: float
    category_bits: float  # PENALISED: see `split_selection.category_reliability`
    cut_bits: float  # PENALISED: a threshold's penalty is cut_bits * log2(number of cuts)
    ratio_damping: float  # PENALISED: added to split information before dividing


class ColumnInfo(Record):
    """How one predictor column is stored."""

    is_categorical: bool  # its values have no order
    is_many_valued: bool  # it has so many categories that C4.5 leaves it out of the average gain
    coded: int  # its index in `Predictors.codes`, or -1 if it is presorted
    sorted: int  # its index in `NodeBuffers.lists`, or -1 if it is coded
    source: int  # a presorted column's index in `Predictors.values`, or -1
    # Its bin 0 in `NodeBuffers.histograms`, or in `run_histograms` if presorted.
    histogram_start: int
    n_bins: int  # not counting bin 0; 0 for a presorted numeric column
    is_skipped: bool  # no node may split on it, so it need be neither coded nor presorted


class Task(Record):
    """A node that waits to be split. Its rows are entries `start` up to `stop` of every list."""

    node: int  # its index in `TreeBuffers.nodes`
    start: int
    stop: int
    depth: int
    # In best-first growth, once the node has been searched: the column that was selected, and the
    # greatest gain of any column. Until then they are -1 and infinity.
    column: int
    gain: float


class CurrentNode(Record):
    """The node being split: the fields of its `Task`, and what every column's search shares."""

    node: int
    start: int
    stop: int
    depth: int
    column: int
    width: int  # the number of statistics: that of the classes present, or 2 for a numeric target
    second_class: int  # the class in slot 1
    monotone_slot: int  # the statistic that monotone constraints apply to; -1 if the node has none
    weight: float
    centre: float  # numeric targets are summed relative to it: see `criteria.centre_for`
    errors: float
    cost: float
    weight_xlogx: float  # weight * log2(weight), the first term of split information
    tolerance: float  # costs that differ by less are tied
    n_branches: int  # of its split, if the presorted lists must be partitioned; else 0
    is_spread: bool  # whether its split sends some rows down every branch
    has_histograms: bool  # whether its histograms are ready: see `growing.plan_subtraction`
    large_child: int  # the child whose histograms will be found by subtraction, or 0 for none
    large_start: int  # that child's range of the lists
    large_stop: int


class SplitInfo(Record):
    """One column's best split of the current node, and the state of the search for it.

    The caller sets `direction` and `prior_bits`. `split_selection` fills in `penalty`, `net_bits`
    and `score`, and the splitters fill in the rest.
    """

    direction: int  # monotone constraint: 1 for increasing, -1 for decreasing, 0 for none
    prior_bits: float  # PENALISED: the penalty for choosing this column
    gain: float  # the drop in cost, or NO_GAIN
    split_cost: float  # the node's weight times the split information, in bits
    penalty: float  # what the learner subtracts from the gain, in bits
    net_bits: float  # PENALISED: the gain in bits, less the penalty
    score: float  # what the learner compares; NO_GAIN if the column is not eligible
    baseline: float  # the cost that `gain` is measured from
    cost: float  # the cost of both sides of the best cut so far, plus its `uneven_penalty`
    min_side: float  # each side of a cut must weigh more than this
    min_sum: float  # if above 0, the targets on each side must add up to at least this
    is_constrained: bool  # whether `direction` or `min_sum` is set
    balanced_side: float  # a side lighter than this incurs `split_info.uneven_penalty`; 0 for none
    left_weight: float  # the weight left of the best cut
    scanned_weight: float  # the weight of the rows that the cuts divide
    missing_weight: float  # the weight of the rows with a missing value
    # The number of entries or bins left of the best cut; 0 for the split of known from missing
    # values, and -1 if no cut has been found.
    position: int
    # Which pass found the cut. For a numeric column, 0 has missing values on the right and 1 on the
    # left; for categories, it is the slot by which they were ordered.
    scan: int
    n_cuts: int  # the number of cuts that left enough weight on both sides
    n_known: int  # the entries of a presorted numeric column that are not missing
    n_bins: int  # the bins of its histogram, not counting bin 0
    n_present: int  # the bins that have weight
    prefers_even: bool  # whether a tie goes to the more even cut, instead of the leftmost
    is_weight_only: bool  # its bins hold no class weights: see `run_splitter`


class Node(Record):
    """A node of the growing tree. `learn/growth/assembly.py` turns these into a `Tree`."""

    rows: float  # a spread row counts as its share of a row
    weight: float
    target_mean: float  # for a numeric target only
    errors: float
    column: Int32  # the column that it splits on, or -1 for a leaf
    n_children: Int32
    first_child: Int32  # its children are consecutive nodes
    missing_to: Int32  # the branch for missing values, or NO_BRANCH or EVERY_BRANCH
    # The values on either side of a threshold, given as rows for a presorted column and as bin - 1
    # for a coded one. Both are -1 if the split only separates known from missing values.
    below: Int32
    above: Int32
    category_start: Int32  # its part of `TreeBuffers.categories`
    category_stop: Int32
    class_start: Int32  # its part of `TreeBuffers.class_weights`
    class_stop: Int32


class ClassWeight(Record):
    """The weight of one class in one node. Classes that a node lacks are not recorded."""

    amount: float
    label: Int32


class CategoryBranch(Record):
    """The branch that one category takes at one node."""

    code: Int32
    branch: Int32


class Usage(Record):
    """How many elements of each array in `TreeBuffers` are filled, and requests for more room."""

    nodes: int
    class_weights: int
    categories: int
    tasks: int
    list_room: int  # the length that the lists must have before work can go on
    class_room: int  # the same for the class weights
    leaf_weight: float  # the weight that has reached a final leaf, which measures progress


class Criterion(NamedTuple):
    """An impurity measure, as `criteria.criterion_of` makes it."""

    kind: int  # one of the constants in `criteria`
    tiny: float  # x * log2(x) is taken as 0 for weights below this
    xlogx: np.ndarray  # a table of x * log2(x) for x = 0, 1, 2, ...


class Targets(NamedTuple):
    """How to read a row's statistics from its entry."""

    shift: int  # entry >> shift is the row
    class_mask: int  # (entry >> FLAG_BITS) & class_mask is the class; 0 if entries do not hold it
    labels: np.ndarray  # (n_rows,) class codes; empty for a numeric target
    values: np.ndarray  # (n_rows,) numeric targets; empty for classification
    weights: np.ndarray  # (n_rows,) weights in the current node; empty if every row weighs 1
    class_slots: np.ndarray  # (n_classes,) the slot of each class that is in the current node


class Predictors(NamedTuple):
    """The predictor columns. Growing does not change these arrays."""

    columns: np.ndarray  # (n_columns,) ColumnInfo
    codes: np.ndarray  # (n_rows, n_coded) uint8 bin numbers, with 0 for missing
    histogram_starts: np.ndarray  # (n_coded,) each coded column's `histogram_start`
    # (n, n_rows) the values of the presorted columns that need them: categorical ones for their
    # codes, and numeric ones if `min_gap` is set.
    values: np.ndarray
    weights: np.ndarray  # (n_rows,) before any row was spread; empty if every row weighs 1


class NodeBuffers(NamedTuple):
    """Arrays for the current node. Threads share them while each works on some of its columns."""

    current: np.ndarray  # one CurrentNode
    total: np.ndarray  # (width,) the node's statistics
    histograms: np.ndarray  # (bins, width) for every coded column, end to end
    # The same for presorted categorical columns, up to MANY_CLASSES wide.
    run_histograms: np.ndarray
    splits: np.ndarray  # (n_columns,) SplitInfo
    lists: np.ndarray  # (n_presorted + 1, length) entries; the last list is in table order
    entry_weights: np.ndarray  # the weight of each entry of the last list; empty if none is spread
    branch: np.ndarray  # (n_rows,) each row's branch under the chosen split
    side: np.ndarray  # the same in one byte, which two-way partitions read
    bounds: np.ndarray  # child i has entries bounds[i] up to bounds[i + 1] of every list
    shares: np.ndarray  # per branch, its share of the weight of a spread row


class Scratch(NamedTuple):
    """Temporary arrays, of which each thread has its own."""

    sums: np.ndarray  # (N_SUMS, width) statistics of the sets of rows that `split_info` names
    order: np.ndarray  # bin numbers, in the order in which they are scanned
    keys: np.ndarray  # per bin, the rate by which it is put in order
    branch_of: np.ndarray  # per bin, its branch under the chosen split
    before: np.ndarray  # (blocks, width) statistics of all entries before each block of a list
    blocks: np.ndarray  # (blocks, 3) the figures that `sorted_splitter.add_blocks` describes
    sides: np.ndarray  # the side of each entry of a batch, in a two-way partition
    spare: np.ndarray  # entries that are being reordered
    next_free: np.ndarray  # per child, where its next entry goes in a many-way partition
    last_run: np.ndarray  # per child, the run of equal values that it was last given


class TreeBuffers(NamedTuple):
    """The nodes made so far, and a stack of those still to split."""

    usage: np.ndarray  # one Usage
    nodes: np.ndarray  # Node
    class_weights: np.ndarray  # ClassWeight
    categories: np.ndarray  # CategoryBranch
    tasks: np.ndarray  # Task; the last is split next
    # ClassWeight for every class: a root's stand-in for a parent's classes.
    root_classes: np.ndarray


class Workspace(NamedTuple):
    """All that one thread needs to grow nodes."""

    criterion: Criterion
    params: np.ndarray  # one GrowthParams
    targets: Targets
    predictors: Predictors
    buffers: NodeBuffers
    scratch: Scratch
    tree: TreeBuffers
