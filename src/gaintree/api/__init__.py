"""The public functions and the Model class. Thin: the work is done in the layers below."""
