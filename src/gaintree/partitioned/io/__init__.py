"""Cutting a table into parts, and mapping functions over them here or on Dask."""
