"""One HTML page that shows a model, how good it is, and why it splits as it does."""
