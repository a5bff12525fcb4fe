"""Deciding what each column of a training table is."""
