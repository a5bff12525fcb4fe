"""Typing the columns of a table in parts, and encoding each part as a shard."""
