"""A tree's growth and pruning, worked as a textbook would."""
