"""A Gomoku player that searches a game tree, and a decision tree that learns from it."""
