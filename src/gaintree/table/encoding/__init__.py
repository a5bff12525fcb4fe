"""Encoding new rows as the columns of a model ask."""
