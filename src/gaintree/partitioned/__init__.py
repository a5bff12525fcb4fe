"""Tables that are read a part at a time, because they need not fit in memory.

`limits` says whether a table comes this way, and is the only module that small tables import.
`parts` cuts it up, and `runners` or `cluster` maps functions over the parts. `survey` and
`stand_in` type the columns, `shards` encodes them once, `passes` counts, `growing` splits from the
counts and `finishing` grows the small nodes in memory.
"""
