"""Tables that are read a part at a time, because they need not fit in memory.

`limits` says whether a table comes this way, and is all that small tables need of this package.
`io` cuts a table into parts and maps functions over them, here or on Dask. `prepare` summarises the
columns, infers their types and encodes each part once, as a shard. `growth` splits nodes from the
shards' merged histograms, and grows the small subtrees in memory. `fitting`, `ranking`,
`predicting` and `evaluating` are the ways in.
"""
