"""Preparing the rows that a learner sees: their weights, copies and outliers."""
