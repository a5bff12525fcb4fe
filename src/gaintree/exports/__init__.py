"""A fitted model as text, pictures and code: one file per format."""
