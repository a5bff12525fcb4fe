"""The saved model: writing it as JSON, and opening a file of any released format."""
