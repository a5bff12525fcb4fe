"""Loops over plain arrays, run as Python on small work and compiled by Numba on large."""
