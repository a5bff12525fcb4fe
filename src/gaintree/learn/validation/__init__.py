"""Holding rows out of growth, and measuring a tree's loss on them."""
