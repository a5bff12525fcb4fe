"""Finding the table in a grid of cells: its header, and the rows that are not data."""
