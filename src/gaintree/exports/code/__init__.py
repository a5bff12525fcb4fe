"""A model as Python, JavaScript or C."""
