"""Deciding which splits of a grown tree to keep, and cutting off the others."""
