"""The inner loops of growing, pruning and prediction, written over plain arrays.

A kernel is an ordinary Python function that Numba can compile. It runs as Python on small tables
and is compiled for large ones. Kernels allocate nothing: their callers pass in every array,
including those for results. "Compiling" in docs/architecture.md gives the rules.

To follow how a tree grows, read `records` (the data and the terms) and then `growing` (the steps).

    Measure impurity          criteria, impurity
    Prepare columns           presort
    Find a column's split     histogram, histogram_splitter, sorted_splitter, run_splitter,
                              split_info
    Choose among columns      split_selection
    Apply a split             branch_assignment, partition, nodes
    Grow beyond memory        shard_histograms
    Prune and constrain       c45_pruning, monotone
    Predict                   routing
    Compile                   compiler, whole_program, record
"""
