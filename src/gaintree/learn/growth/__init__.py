"""Growing one tree in memory: presort the columns, run the kernels, assemble the nodes."""
