"""Growing a tree from a table that does not fit in memory, and is stored in pieces called shards.

- `context.py` offers the shards to the learners as a `Training`.
- `levelwise.py` grows the top of the tree a level at a time, from histograms summed over shards.
- `passes.py` holds the work that is done on each shard for that.
- `subtrees.py` finishes the nodes that are small enough in memory, on their exact values.
"""
