"""A model as a picture: what is shown, where it goes, and each format."""
