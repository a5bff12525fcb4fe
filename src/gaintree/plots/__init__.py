"""Plots on matplotlib Axes. Only `api/plotting.py` imports these, once it has found matplotlib."""
