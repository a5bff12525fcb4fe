"""The learners: each adds its rule for choosing and pruning to one grower."""
