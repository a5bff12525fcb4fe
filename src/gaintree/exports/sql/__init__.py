"""A model as a query, in several dialects."""
